"""What the figures of a tuning run mean for its user."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

_NOTABLE_LOSS = 0.02
_WIDE_INTERVAL = 0.3
_FITTED_F1 = 0.5  # on the very sentences that it was taught
_USELESS_F1, _ENOUGH_TO_TELL = 0.15, 15  # held out, and of so many entities
_REMEDY = (
    "Mark every mention in the same way, and in more documents: `orthoner pick` chooses them. Or "
    "allow more --epochs, tune multilingual-xl, or for known names and codes use --names or "
    "--patterns."
)


class Row(NamedTuple):
    """`interval` is that of `after`, at 95%."""

    title: str
    entities: int
    before: float
    after: float
    interval: tuple[float, float] = (0, 1)


@dataclass(frozen=True)
class Verdict:
    """Each list of rows begins with its total. `f1` is by file.

    `by_label` has the held-out row of each label that was to be learned, and `fit` the F1 on its
    own training sentences for those that are in doubt.
    """

    held_out: list[Row]
    general: list[Row]
    f1: dict[str, float] = field(default_factory=dict)
    by_label: dict[str, Row] = field(default_factory=dict)
    fit: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def warnings(self) -> Iterator[str]:
        rough = [
            f"{label} ({row.entities} held out)"
            for label, row in self.by_label.items()
            if not row.entities or row.interval[1] - row.interval[0] > _WIDE_INTERVAL
        ]
        if not self.held_out:
            yield "No entity was held out, so the gain is not measured. Give more labels."
        elif rough:
            yield f"More labels are needed to tell how good it is at {', '.join(rough)}."
        if any(row.after < row.before for row in self.held_out[:1]):
            yield "The model got worse on your held-out part. Check that the labels are consistent."
        if any(row.after < row.before - _NOTABLE_LOSS for row in self.general[:1]):
            yield (
                "The model got worse on general text. Check that the files mark every entity of "
                "each label that they use, or give --keep a sample of your other text."
            )

    def failure(self) -> str:
        """Empty if every label was learned."""
        faults = []
        for label, row in self.by_label.items():
            if (fit := self.fit.get(label, 1)) < _FITTED_F1:
                faults.append(f"{label} (F1 {fit:.2f} on its own training text)")
            elif row.entities >= _ENOUGH_TO_TELL and row.after < _USELESS_F1:
                faults.append(f"{label} (F1 {row.after:.2f} on {row.entities} held-out entities)")
        return f"The model has not learned {', '.join(faults)}. {_REMEDY}" if faults else ""
