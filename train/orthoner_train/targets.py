"""What an example says about each word's tag, as log weights: one form for all kinds of label."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from orthoner_train.examples import Example

_TEACHER_FLOOR = 1e-4


def tag_evidence(example: Example, labels: Sequence[str]) -> NDArray[np.float32]:
    """[words, tags]: 0 where a tag is allowed and -inf where not, or a teacher's log probability.

    Tag 0 is O; label i has B at 2i + 1 and I at 2i + 2.
    """
    if example.soft is not None:
        return np.log(np.maximum(example.soft.astype(np.float32), _TEACHER_FLOOR))
    evidence = np.full((len(example.words), 2 * len(labels) + 1), -np.inf, np.float32)
    evidence[:, 0] = 0
    for label in example.unmarked:
        begin = 2 * labels.index(label) + 1
        evidence[:, begin : begin + 2] = 0
    for start, end, label in example.spans:
        begin = 2 * labels.index(label) + 1
        evidence[start:end] = -np.inf
        evidence[start, begin] = 0
        evidence[start + 1 : end, begin + 1] = 0
    return evidence
