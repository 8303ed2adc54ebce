"""From counts to figures."""

from typing import NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray

from orthoner._evaluation.scoring import Figures, figures
from orthoner._evaluation.tally import CORRECT, GOLD, PREDICTED, SCORE_BINS, Cell

# With less, resampling has too little to draw from, and its interval is far too narrow.
MIN_ENTITIES, MIN_DOCUMENTS = 30, 10
_RESAMPLES = 1000
_CALIBRATION_BINS = 10
_SIGNIFICANCE = 0.05

Counts = NDArray[np.int64]
Floats = NDArray[np.float64]


class EntityFigures(Figures):
    f1_interval: list[float]
    too_few: bool


class CalibrationBin(TypedDict):
    mean_score: float
    precision: float
    count: int


class CalibrationReport(TypedDict):
    """The ROC curve is of predicted spans: how well the score tells right ones from wrong."""

    expected_error: float
    best_threshold: float
    f1_at_best_threshold: float
    auc: float | None
    bins: list[CalibrationBin]
    roc: NotRequired[list[list[float]]]


class Difference(TypedDict):
    f1: float
    interval: list[float]
    p_value: float
    significant: bool


def entity_figures(cell: Cell) -> EntityFigures:
    blocks = cell.entities[cell.entities.any(axis=1)]
    spread = _f1(_resampled(blocks))
    return EntityFigures(
        **figures(*blocks.sum(axis=0).tolist()),
        f1_interval=_interval(spread),
        too_few=_has_too_few(cell),
    )


def f1_difference(first: Cell, second: Cell) -> Difference:
    """The second's F1 minus the first's, by a paired bootstrap."""
    both = np.hstack([first.entities, second.entities])
    totals = np.vstack([both.sum(axis=0), _resampled(both[both.any(axis=1)])])
    differences = _f1(totals[:, 3:]) - _f1(totals[:, :3])
    observed, spread = differences[0], differences[1:]
    # A sign-flip test, since a bootstrap is too sure of itself on a few documents.
    gaps = (second.entities - first.entities)[(second.entities != first.entities).any(axis=1)]
    swapped = np.random.default_rng(0).integers(2, size=(_RESAMPLES, len(gaps))) @ gaps
    by_chance = _f1(totals[0, 3:] - swapped) - _f1(totals[0, :3] + swapped)
    p_value = (1 + int((np.abs(by_chance) >= abs(observed) - 1e-12).sum())) / (1 + _RESAMPLES)
    return Difference(
        f1=float(observed),
        interval=_interval(spread),
        p_value=p_value,
        significant=p_value < _SIGNIFICANCE,
    )


def calibration(cell: Cell, with_curve: bool) -> CalibrationReport:
    coarse = cell.bins.reshape(_CALIBRATION_BINS, -1, 3).sum(axis=1)
    coarse = coarse[coarse[:, 0] > 0]
    # What is left at each threshold, from 0 upward.
    kept, right = cell.bins[::-1, :2].cumsum(axis=0)[::-1].T
    f1 = 2 * right / np.maximum(kept + cell.entities[:, GOLD].sum(), 1)
    wrong = kept - right
    has_both = bool(right[0] and wrong[0])
    rates = np.stack([wrong / max(wrong[0], 1), right / max(right[0], 1)], axis=1)
    curve = np.unique(np.vstack([[0, 0], rates]), axis=0) if has_both else np.empty((0, 2))
    found = CalibrationReport(
        expected_error=round(float(np.abs(coarse[:, 1] - coarse[:, 2]).sum() / max(kept[0], 1)), 6),
        best_threshold=int(f1.argmax()) / SCORE_BINS,
        f1_at_best_threshold=float(f1.max()),
        auc=float(np.trapezoid(curve[:, 1], curve[:, 0])) if has_both else None,
        bins=[
            CalibrationBin(mean_score=round(total / n, 6), precision=correct / n, count=int(n))
            for n, correct, total in coarse.tolist()
        ],
    )
    if with_curve:
        found["roc"] = curve.round(4).tolist()
    return found


def _has_too_few(cell: Cell) -> bool:
    gold = cell.entities[:, GOLD]
    return bool(gold.sum() < MIN_ENTITIES or np.count_nonzero(gold) < MIN_DOCUMENTS)


def _resampled(blocks: Counts) -> Floats:
    """[resamples, columns]: totals of as many blocks, drawn with replacement."""
    if not len(blocks):
        return np.zeros((1, blocks.shape[1]))
    shares = np.full(len(blocks), 1 / len(blocks))
    draws = np.random.default_rng(0).multinomial(len(blocks), shares, _RESAMPLES)
    return draws.astype(np.float64) @ blocks


def _f1(totals: Floats) -> Floats:
    scores: Floats = 2 * totals[:, CORRECT] / np.maximum(totals[:, GOLD] + totals[:, PREDICTED], 1)
    return scores


def _interval(spread: Floats) -> list[float]:
    """The middle 95%."""
    bounds: list[float] = np.quantile(spread, [0.025, 0.975]).round(4).tolist()
    return bounds
