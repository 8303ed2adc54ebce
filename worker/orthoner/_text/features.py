"""What a word's spelling says beside its vector. docs/models.md lists the columns."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from orthoner._base.arrays import Hashes
from orthoner._base.kernels.library import Kernel
from orthoner._text.words import FEATURE_BASE, Words, mixed

SHAPE_COLUMN, TABLE_COLUMN, LANGUAGE_COLUMN, WORD_COLUMN = range(4)
SPELLING_COLUMNS = 5  # the word, two prefixes and two suffixes
FEATURE_COLUMNS = WORD_COLUMN + SPELLING_COLUMNS
LENGTH_CLASSES = 8

Features = NDArray[np.int32]

_SPELL = Kernel("spell_words", np.uint32, np.uint16, np.int64, int, int, np.int32)


class Shape(IntEnum):
    LOWER = 0
    TITLE = 1
    UPPER = 2
    MIXED = 3
    CASELESS = 4  # Apart from LOWER, which in English says "not a name".
    LETTERS_AND_DIGITS = 5
    NUMBER = 6
    SYMBOL = 7


SHAPE_CLASSES = len(Shape) * LENGTH_CLASSES


def spelling_features(words: Words) -> Features:
    """[words, FEATURE_COLUMNS], with the table's and the language's columns left at 0."""
    features = np.zeros((len(words), FEATURE_COLUMNS), np.int32)
    letters = words.lower.points, words.point_traits
    _SPELL(*letters, words.lengths, len(words), FEATURE_BASE, features)
    return features


def folded(hashes: Hashes) -> Hashes:
    """To 31 bits."""
    return mixed(hashes) >> np.uint64(33)
