"""Viterbi decoding and span probabilities for a linear-chain CRF, over many sentences at once.

Tag 0 is O. Label i has B at 2i + 1 and I at 2i + 2. An I may only follow its own B or I.
Sentences come as flat arrays: `emissions` is [tokens, tags], and `lengths` (all above 0) cuts it.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from orthoner._base.arrays import Bools, Floats, Ints
from orthoner._base.kernels.library import Kernel

_LANES = 8
_SENTENCES = (np.float32, np.int64, int)
_DECODE = Kernel("decode", np.float64, int, int, *_SENTENCES, np.int64, np.float64, int, np.float32)


class Spans(NamedTuple):
    """Flat token indices, end exclusive, in order. A score is that exact span's probability."""

    starts: Ints
    ends: Ints
    labels: Ints
    scores: Floats

    def take(self, chosen: Ints | Bools) -> "Spans":
        starts, ends, labels, scores = self
        return Spans(starts[chosen], ends[chosen], labels[chosen], scores[chosen])


_NONE = np.empty(0, np.int64)
NO_SPANS = Spans(_NONE, _NONE, _NONE, np.empty(0))


def joined(parts: Iterable[Spans]) -> Spans:
    return Spans._make(map(np.concatenate, zip(*parts, strict=True)))


def legal_moves(tags: int) -> tuple[Bools, Bools]:
    """Which tags may come first, [tags], and which may follow which, [from, to]."""
    index = np.arange(tags)
    is_inside = (index > 0) & (index % 2 == 0)
    label = (index - 1) // 2
    return ~is_inside, ~is_inside | (label[:, None] == label)


class Crf:
    def __init__(self, start: Floats, end: Floats, transitions: Floats) -> None:
        """Scores: `start` and `end` are [tags], `transitions` is [from, to]."""
        self.start, self.end, self.transitions = start, end, transitions
        self._labels = len(start) // 2
        self._half = half = (self._labels // _LANES + 1) * _LANES
        # The kernel's order of the tags, in which -1 is padding that no path may take.
        order = np.full(2 * half, -1)
        order[0], order[1 : self._labels + 1] = 0, np.arange(1, len(start), 2)
        order[half + 1 : half + self._labels + 1] = np.arange(2, len(start), 2)
        may_start, may_follow = legal_moves(len(start))
        starts, ends, moves = (
            np.pad(np.where(is_legal, scores, -np.inf), (0, 1), constant_values=-np.inf)
            for scores, is_legal in ((start, may_start), (end, True), (transitions, may_follow))
        )
        to_open, to_inside = moves[order][:, order[:half]], moves[order, np.tile(order[half:], 2)]
        weights = [np.exp(each, dtype=np.float64) for each in (to_open, to_inside, to_open.T)]
        arrays = (starts[order], ends[order], to_open, to_inside, *weights)
        self._numbers = np.concatenate(arrays, axis=None, dtype=np.float64)

    def spans(self, emissions: Floats, lengths: Ints) -> Spans:
        """The entities on the best paths."""
        return self.decoded(emissions, lengths, with_odds=False)[0]

    def decoded(self, emissions: Floats, lengths: Ints, with_odds: bool) -> tuple[Spans, Floats]:
        """The spans, and [tokens, labels]: how likely a token lies in an entity of each label."""
        if emissions.shape != (lengths.sum(), len(self.start)) or (lengths < 1).any():
            raise ValueError("the emissions are not those of these tags and sentences")
        spans, scores = np.empty((len(emissions), 3), np.int64), np.empty(len(emissions))
        odds = np.empty((len(emissions) * with_odds, self._labels), np.float32)
        model = (self._numbers, self._labels, self._half)
        sentences = (np.ascontiguousarray(emissions, np.float32), lengths.astype(np.int64))
        count = _DECODE(*model, *sentences, len(lengths), spans, scores, with_odds, odds)
        starts, ends, labels = spans[:count].T.copy()
        return Spans(starts, ends, labels, scores[:count].copy()), odds
