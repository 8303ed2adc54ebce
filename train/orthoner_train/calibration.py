"""Fits scores to how often they are right."""

import logging
from collections.abc import Iterable

import numpy as np

from orthoner._model.manifest import Calibration, log_odds

log = logging.getLogger(__name__)

_MIN_OF_EACH = 30  # right spans, and wrong ones
_NEWTON_STEPS = 25


def fitted(sets: Iterable[list[tuple[float, bool]]]) -> Calibration:
    """Logistic regression from spans' log odds to whether they are right. Sets weigh the same."""
    rows = [(score, is_right, 1 / len(own)) for own in sets for score, is_right in own]
    scores, truths, weights = np.array(rows).reshape(-1, 3).T
    if min(truths.sum(), (1 - truths).sum()) < _MIN_OF_EACH:
        log.warning("The dev sets have too few right and wrong spans to calibrate the scores.")
        return Calibration()
    inputs, line = np.column_stack([log_odds(scores), np.ones(len(scores))]), np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        found = (1 + np.tanh(inputs @ line / 2)) / 2
        curvature = inputs.T * (weights * found * (1 - found)) @ inputs + 1e-9 * np.eye(2)
        line -= np.linalg.solve(curvature, inputs.T @ (weights * (found - truths)))
    slope, bias = line.round(4).tolist()
    return Calibration(slope=slope, bias=bias) if slope > 0 else Calibration()
