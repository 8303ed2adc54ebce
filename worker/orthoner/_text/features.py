"""What a word's spelling says beside its vector."""

from collections.abc import Sequence
from enum import IntEnum
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

FEATURE_COLUMNS = 4
_LENGTH_CLASSES = 8
_AFFIX_LENGTH = 3


class Shape(IntEnum):
    LOWER = 0
    TITLE = 1
    UPPER = 2
    MIXED = 3
    CASELESS = 4  # Apart from LOWER, which in English says "not a name".
    LETTERS_AND_DIGITS = 5
    NUMBER = 6
    SYMBOL = 7


SHAPE_CLASSES = len(Shape) * _LENGTH_CLASSES


def shape_of(word: str) -> Shape:
    if not word[0].isalnum():
        return Shape.SYMBOL
    if not word.isalpha():
        if not any(map(str.isalpha, word)):
            return Shape.NUMBER
        if any(map(str.isdigit, word)):
            return Shape.LETTERS_AND_DIGITS
    if word.islower():
        # Georgian is lower case to Unicode, but has no capitals in running text.
        return Shape.CASELESS if "\u10d0" <= word[0] <= "\u10ff" else Shape.LOWER
    if word.istitle():
        return Shape.TITLE
    if word.isupper():
        return Shape.UPPER
    return Shape.CASELESS if word.lower() == word else Shape.MIXED


def word_features(words: Sequence[str]) -> NDArray[np.int32]:
    """[words, 4]: shape and length as one class, then hashes of the word, its start and its end.

    The hashes have 31 bits, and each network folds them to the size of its own table.
    """
    values: list[int] = []
    for word in words:
        lower = word.lower()
        values += (
            shape_of(word) * _LENGTH_CLASSES + min(len(word), _LENGTH_CLASSES) - 1,
            crc32(lower.encode(), 0) >> 1,
            crc32(lower[:_AFFIX_LENGTH].encode(), 1) >> 1,
            crc32(lower[-_AFFIX_LENGTH:].encode(), 2) >> 1,
        )
    return np.array(values, np.int32).reshape(-1, FEATURE_COLUMNS)


def shapes_in(features: NDArray[np.int32]) -> NDArray[np.int32]:
    return features[:, 0] // _LENGTH_CLASSES
