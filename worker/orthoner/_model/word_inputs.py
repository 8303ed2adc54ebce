"""What the word encoder reads of a word, in training and in serving."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orthoner._base.arrays import Ints
from orthoner._base.kernels.library import Kernel
from orthoner._model.vectors.embedder import Embedded
from orthoner._model.vectors.hash_index import ranks_among
from orthoner._model.vectors.table import Vectors
from orthoner._text import features as columns
from orthoner._text.words import FEATURE_BASE, Words

Arrays = Mapping[str, NDArray[Any]]

LISTS = ("sounds", "spelling_keys", "fact_keys", "facts")  # what `word_inputs` reads
SPELLINGS = columns.SPELLING_COLUMNS + 2  # and the word's consonants: all, and the first few
COUNT_CLASSES = 8

_SOUND_KEYS = Kernel("sound_keys", np.uint8, int, np.uint32, np.int64, int, int, int, np.int32)
_STEM_KEYS = Kernel("stem_keys", np.uint32, np.int64, int, int, np.int32)


class WordInputs(NamedTuple):
    """`counts` cuts `pieces` into each word's. All else has a row for each word."""

    vectors: Vectors  # rotated into English space
    pieces: Ints
    counts: Ints
    spellings: Ints  # [words, SPELLINGS]: rows of the spelling table, where 0 is for the unknown
    facts: NDArray[np.uint8]  # [words, facts]: 0 or 1
    shapes: Ints
    languages: Ints


def word_inputs(embedded: Embedded, lists: Arrays) -> WordInputs:
    words, rows = embedded.forms, embedded.rows
    assert words is not None
    assert rows is not None
    hashes = spelling_hashes(words, embedded.features, lists["sounds"])
    features = embedded.features.astype(np.int64)
    return WordInputs(
        embedded.vectors,
        rows.numbers,
        rows.counts,
        ranks_among(lists["spelling_keys"], hashes),
        _facts(words.lower, lists),
        features[:, columns.SHAPE_COLUMN],
        features[:, columns.LANGUAGE_COLUMN],
    )


def spelling_hashes(
    words: Words, features: columns.Features, sounds: NDArray[np.uint8]
) -> columns.Features:
    """[words, SPELLINGS]. `sounds` has a consonant or 0 for each code point up to its end.

    By their consonants, Putin, Путин and بوتين are one word.
    """
    by_sound = np.empty((len(words), SPELLINGS - columns.SPELLING_COLUMNS), np.int32)
    spelled = words.points, words.lengths, len(words), FEATURE_BASE
    _SOUND_KEYS(sounds, len(sounds), *spelled, columns.SPELLING_COLUMNS, by_sound)
    return np.concatenate([features[:, columns.WORD_COLUMN :], by_sound], axis=1)


def fact_count(lists: Arrays) -> int:
    """Each bit of a row of `facts` is one of the word itself, and one of its stems."""
    return 2 * 8 * lists["facts"].itemsize


def _facts(lower: Words, lists: Arrays) -> NDArray[np.uint8]:
    """A stem is the word without a particle of one letter, or an ending of up to three."""
    keys = np.empty((len(lower), 5), np.int32)
    _STEM_KEYS(lower.points, lower.lengths, len(lower), FEATURE_BASE, keys)
    flags = lists["facts"][ranks_among(lists["fact_keys"], keys)]
    flags[:, 1] |= flags[:, 2] | flags[:, 3] | flags[:, 4]
    return np.unpackbits(flags[:, :2].view(np.uint8)).reshape(len(lower), fact_count(lists))
