"""`--report`: one HTML file, without scripts. The template escapes users' text."""

import math
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import jinja2
import numpy as np

from orthoner._base.arrays import Ints
from orthoner._base.terminal import printable
from orthoner._ops.top.periods import period_of
from orthoner._ops.top.ranking import Ranking

# Okabe and Ito's, which stay apart under colour blindness.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777"]
_DAY = 86_400
# Each unit with its seconds, and the longest span of time that it is used for.
_UNITS = [
    ("hour", 3600, _DAY - 1),
    ("day", _DAY, 120 * _DAY),
    ("week", 7 * _DAY, 730 * _DAY),
    ("month", 28 * _DAY, 3650 * _DAY),
    ("year", 365 * _DAY, math.inf),
]
_QUARTER_HOUR = 900  # No time zone's hours begin at a finer step.
_WIDTH, _HEIGHT, _STEPS, _MOST_TICKS = 840, 300, 4, 6


@dataclass(frozen=True)
class _Chart:
    unit: str
    periods: list[str]
    lines: list[list[int]]

    @property
    def step(self) -> int:
        """Between the lines of the grid: 1, 2 or 5 times a power of ten."""
        least = max(1, max(map(max, self.lines))) / _STEPS
        power = 10 ** max(0, math.floor(math.log10(least)))
        return int(next(each * power for each in (1, 2, 5, 10) if each * power >= least))

    @property
    def ticks(self) -> range:
        return range(0, len(self.periods), math.ceil(len(self.periods) / _MOST_TICKS))

    def x(self, period: int) -> float:
        return round(_WIDTH * (period + 0.5) / len(self.periods), 1)

    def y(self, value: int) -> float:
        return round(_HEIGHT * (1 - value / (_STEPS * self.step)), 1)


def render_page(ranking: Ranking, most: int, by: str) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    grouped = ranking.report(most, is_grouped=True).entities if by else []
    return environment.get_template("page.html").render(
        report=ranking.report(most, with_forms=True),
        measure=ranking.measure,
        chart=_chart(ranking, min(most, len(_COLOURS))),
        undated=int(np.isnan(ranking.times).sum()),
        by=by,
        groups=[(group, list(own)) for group, own in groupby(grouped, lambda each: each.group)],
        colours=_COLOURS,
        width=_WIDTH,
        height=_HEIGHT,
        steps=_STEPS,
    )


def _chart(ranking: Ranking, most: int) -> _Chart | None:
    rows = [each[1] for each in ranking.leading(np.zeros_like(ranking.groups), most)]
    if not rows or np.isnan(ranking.times).all():
        return None
    unit, names, periods = _periods(ranking.times)
    return _Chart(unit, names, [ranking.by_period(row, periods, len(names)) for row in rows])


def _periods(times: np.ndarray) -> tuple[str, list[str], Ints]:
    """The unit, the names of all periods from the first to the last, and each time's or -1."""
    is_dated = ~np.isnan(times)
    moments, places = np.unique(
        times[is_dated] // _QUARTER_HOUR * _QUARTER_HOUR, return_inverse=True
    )
    unit, seconds, _ = next(each for each in _UNITS if moments[-1] - moments[0] <= each[2])
    own = [period_of(each, unit) for each in moments.tolist()]
    between = np.arange(moments[0], moments[-1], seconds / 2).tolist()
    names = sorted({*own, *(period_of(each, unit) for each in between)})
    periods = np.full(len(times), -1)
    periods[is_dated] = np.searchsorted(names, own)[places]
    return unit, names, periods
