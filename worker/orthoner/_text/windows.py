"""Sentences cut to a length that the network takes."""

from typing import NamedTuple

import numpy as np

from orthoner._base.arrays import Ints, ranges

WINDOW_TOKENS = 128
CONTEXT_TOKENS = 16


class Windows(NamedTuple):
    """Token indices, in order. The network sees start to end; entities must touch the core."""

    starts: Ints
    ends: Ints
    core_starts: Ints
    core_ends: Ints


def windows(
    sentence_bounds: Ints, size: int = WINDOW_TOKENS, context: int = CONTEXT_TOKENS
) -> Windows:
    """The cores cover every token once. A long sentence's windows overlap around them."""
    stride = size - 2 * context
    excess = np.maximum(np.diff(sentence_bounds) - size, 0)
    counts = 1 + (excess + stride - 1) // stride
    firsts, lasts = np.repeat(sentence_bounds[:-1], counts), np.repeat(sentence_bounds[1:], counts)
    starts = firsts + stride * ranges(np.zeros_like(counts), counts)
    ends = np.minimum(starts + size, lasts)
    return Windows(
        starts,
        ends,
        starts + context * (starts > firsts),
        ends - context * (ends < lasts),
    )
