"""Sentences of any lengths through an engine, in padded batches."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from orthoner._engines.engine import Batch, Emissions, Engine
from orthoner._text.windows import WINDOW_TOKENS
from orthoner._vectors.word_cache import PADDING_SLOT, WordCache

# Triton merges only requests of equal shape, so all workers pad to the same few widths.
BUCKETS = np.array([8, 16, 24, 32, 40, 48, 64, 96, WINDOW_TOKENS])
# A quarter of the model's max_batch_size: Triton never splits a request, and needs room to merge.
MAX_REQUEST_SENTENCES = 128
MAX_REQUEST_BYTES = 2 * 1024 * 1024

Ints = NDArray[np.int64]


def plan_batches(lengths: Ints, token_bytes: int) -> Iterator[tuple[Ints, int]]:
    """For each batch, the indices of its sentences and their padded width."""
    widths = BUCKETS[np.searchsorted(BUCKETS, lengths)]
    for width in np.unique(widths).tolist():
        members = np.flatnonzero(widths == width)
        size = max(1, min(MAX_REQUEST_SENTENCES, MAX_REQUEST_BYTES // (width * token_bytes)))
        for start in range(0, len(members), size):
            yield members[start : start + size], width


def emissions_for(engine: Engine, words: WordCache, slots: Ints, lengths: Ints) -> Emissions:
    """[tokens, tags] for the sentences that `lengths` cuts `slots` into."""
    firsts = lengths.cumsum() - lengths
    batches, layouts = [], []
    for members, width in plan_batches(lengths, words.vectors[0].nbytes + words.features[0].nbytes):
        is_token = np.arange(width) < lengths[members, None]
        tokens = (firsts[members, None] + np.arange(width))[is_token]
        padded = np.full(is_token.shape, PADDING_SLOT)
        padded[is_token] = slots[tokens]
        own_lengths = lengths[members, None].astype(np.int32)
        batches.append(Batch(words.vectors[padded], words.features[padded], own_lengths))
        layouts.append((tokens, is_token))
    outputs = engine.emissions(batches)
    flat = np.empty((len(slots), outputs[0].shape[2]), np.float32)
    for (tokens, is_token), output in zip(layouts, outputs, strict=True):
        flat[tokens] = output[is_token]
    return flat
