"""Many words in one array, so that no step needs a Python object for each."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from orthoner._base.arrays import Hashes, Ints, ranges, starts_of
from orthoner._base.kernels.library import Kernel
from orthoner._text import characters
from orthoner._text.characters import Points, Traits
from orthoner._text.normal_form import normal_form

# Part of the model format: trained networks know words by these hashes.
FEATURE_BASE = 0x9E3779B97F4A7C15
_SIGMA, _FINAL_SIGMA = ord("Σ"), ord("ς")
_HASH = Kernel("hash_ranges", np.uint32, int, np.int64, np.int64, int, int, np.uint64)


class Words:
    """`lengths`, all above 0, cuts `points` into words."""

    def __init__(self, points: Points, lengths: Ints) -> None:
        self.points, self.lengths = np.ascontiguousarray(points), np.ascontiguousarray(lengths)
        self.starts = starts_of(lengths)
        self.ends = self.starts + lengths

    @classmethod
    def of(cls, words: Sequence[str]) -> "Words":
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        return cls(characters.points_of("".join(words)), lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    def take(self, chosen: Ints) -> "Words":
        lengths = self.lengths[chosen]
        return Words(self.points[ranges(self.starts[chosen], lengths)], lengths)

    def strings(self) -> list[str]:
        text = characters.text_of(self.points)
        return [text[a:b] for a, b in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]

    @cached_property
    def point_traits(self) -> Traits:
        return characters.traits_of(self.points)

    @cached_property
    def traits(self) -> Traits:
        """[words]: what any of a word's characters has."""
        return np.bitwise_or.reduceat(self.point_traits, self.starts)

    @cached_property
    def lower(self) -> "Words":
        is_upper = self.point_traits & characters.UPPER > 0
        points = np.where(is_upper, characters.lowered(self.points), self.points)
        lasts = self.ends[self.lengths > 1] - 1
        points[lasts[self.points[lasts] == _SIGMA]] = _FINAL_SIGMA
        return Words(points, self.lengths)

    @cached_property
    def capitalized(self) -> "Words":
        points = self.lower.points.copy()
        points[self.starts] = characters.titled(self.points[self.starts])
        return Words(points, self.lengths)

    def normal_forms(self, only: Ints | None = None) -> "Words":
        unusual = np.flatnonzero(self.traits & characters.UNUSUAL) if only is None else only
        if not len(unusual):
            return self
        forms = Words.of([normal_form(word) for word in self.take(unusual).strings()])
        return self.replaced(unusual, forms)

    def replaced(self, places: Ints, others: "Words") -> "Words":
        points, lengths = np.append(self.points, others.points), (self.lengths, others.lengths)
        chosen = np.arange(len(self))
        chosen[places] = len(self) + np.arange(len(places))
        return Words(points, np.concatenate(lengths)).take(chosen)

    def hashes(self, base: int = FEATURE_BASE) -> Hashes:
        """`base` is any odd multiplier. It is the caller's, so no derived words can lose it."""
        return self.hashes_between(self.starts, self.ends, base)

    def hashes_between(self, starts: Ints, ends: Ints, base: int = FEATURE_BASE) -> Hashes:
        """Of any ranges of `points`. The same characters have the same hash wherever they are."""
        if starts.shape != ends.shape:
            starts, ends = np.broadcast_arrays(starts, ends)
        starts, ends = np.ascontiguousarray(starts, np.int64), np.ascontiguousarray(ends, np.int64)
        hashes = np.empty(starts.shape, np.uint64)
        _HASH(self.points, len(self.points), starts, ends, hashes.size, base, hashes)
        return hashes


def mixed(hashes: Hashes) -> Hashes:
    """With the high bits depending on all others, as short words' hashes differ only low down."""
    scrambled: Hashes = (hashes ^ (hashes >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return scrambled


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())
