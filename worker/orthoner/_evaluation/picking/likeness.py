"""Near-duplicates, by MinHash over pairs of neighbouring words. Case and digits do not count."""

import re

import numpy as np
from numpy.typing import NDArray

from orthoner._base.arrays import Bools
from orthoner._text.tokens import tokenize
from orthoner._text.words import Words

Sketch = NDArray[np.uint32]

SKETCH_SIZE = 128
_ALIKE = 0.5  # the share of their pairs that two texts have in common
_DIGITS = re.compile(r"\d+")
_MIXERS = np.random.default_rng(0).integers(2**64, size=(2, SKETCH_SIZE), dtype=np.uint64) | 1


def sketch_of(text: str) -> Sketch:
    words = Words.of(["^", *tokenize(_DIGITS.sub("0", text.casefold())).words, "$"])
    hashes = words.hashes().astype(np.uint64)[:, None]
    mixed = hashes[:-1] * _MIXERS[0] + hashes[1:] * _MIXERS[1]
    sketch: Sketch = (mixed.min(0) >> 16).astype(np.uint32)
    return sketch


def are_alike(sketches: Sketch, sketch: Sketch) -> Bools:
    """`sketches` is [texts, SKETCH_SIZE]."""
    alike: Bools = np.count_nonzero(sketches == sketch, axis=1) >= _ALIKE * SKETCH_SIZE
    return alike
