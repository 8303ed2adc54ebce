"""Names that are also everyday words, such as Shell. scripts/gazetteer writes the table of them."""

from bisect import bisect_left
from functools import cache
from importlib.resources import as_file, files
from zlib import crc32

import numpy as np

PACKED = files(__package__) / "common_words.npz"

# Below this score the model is itself unsure whether such a word is a name.
LEAST_AGREEMENT = 0.75


def is_common_word(word: str, lang: str) -> bool:
    """In any case, by a dictionary of that language."""
    keys, key = _keys(), key_of(word.lower(), lang)
    at = bisect_left(keys, key)
    return at < len(keys) and keys[at] == key


def key_of(word: str, lang: str) -> int:
    return crc32(f"{lang} {word}".encode())


@cache
def _keys() -> memoryview:
    with as_file(PACKED) as path, np.load(path) as packed:
        steps = np.ascontiguousarray(packed["steps"].T).view("<u4")
    return np.cumsum(steps, dtype=np.uint32).data
