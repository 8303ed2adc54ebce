"""Sentences cut to a length that the network takes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

WINDOW_TOKENS = 128
CONTEXT_TOKENS = 16


class Window(NamedTuple):
    """Token indices. The network sees `start` to `end`; entities must touch the core."""

    start: int
    end: int
    core_start: int
    core_end: int


def windows(sentence_bounds: Sequence[int]) -> Iterator[Window]:
    """The cores cover every token once. A long sentence's windows overlap around them."""
    for first, last in pairwise(sentence_bounds):
        core_start = first
        while core_start < last:
            start = max(first, core_start - CONTEXT_TOKENS)
            end = min(last, start + WINDOW_TOKENS)
            core_end = last if end == last else end - CONTEXT_TOKENS
            yield Window(start, end, core_start, core_end)
            core_start = core_end
