"""What an example says about each word's tag, as log weights: one form for all kinds of label."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from orthoner._base.arrays import starts_of
from orthoner._data.corpora.labelled import Span
from orthoner._model.crf import Crf
from orthoner_train.examples import Example

_TEACHER_FLOOR = 1e-4
# The loss multiplies these by the student's own belief, which would outvote a mild teacher.
_SHARPNESS = 2


def tag_evidence(example: Example, labels: Sequence[str]) -> NDArray[np.float32]:
    """[words, tags]: 0 where a tag is allowed and -inf where not, or a teacher's log probability.

    Tag 0 is O; label i has B at 2i + 1 and I at 2i + 2.
    """
    if example.soft is not None:
        weights = np.log(np.maximum(example.soft.astype(np.float32), _TEACHER_FLOOR))
        sharpened: NDArray[np.float32] = _SHARPNESS * (weights - weights.max(axis=1, keepdims=True))
        return sharpened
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


def with_soft_labels(
    examples: Sequence[Example], soft: NDArray[np.float16], labels: Sequence[str]
) -> list[Example]:
    """`soft` is [all their words, tags]. The spans become those of the likeliest legal path."""
    lengths = np.array([len(example.words) for example in examples])
    firsts, tags = starts_of(lengths), soft.shape[1]
    scores = np.log(np.maximum(soft.astype(np.float32), _TEACHER_FLOOR))
    found = Crf(np.zeros(tags), np.zeros(tags), np.zeros((tags, tags))).spans(scores, lengths)
    owners = np.searchsorted(firsts, found.starts, side="right") - 1
    columns = (owners, found.starts - firsts[owners], found.ends - firsts[owners], found.labels)
    spans: list[list[Span]] = [[] for _ in examples]
    for owner, start, end, label in zip(*(each.tolist() for each in columns), strict=True):
        spans[owner].append(Span(start, end, labels[label]))
    parts = zip(examples, spans, np.split(soft, firsts[1:]), strict=True)
    return [replace(example, spans=own, soft=rows) for example, own, rows in parts]
