"""What the word encoder reads of a word, in training and in serving."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orthoner._base.arrays import Ints
from orthoner._model.vectors.embedder import Embedded
from orthoner._model.vectors.hash_index import ranks_among
from orthoner._model.vectors.table import Vectors
from orthoner._text import features as columns
from orthoner._text.features import folded
from orthoner._text.words import Words

Arrays = Mapping[str, NDArray[Any]]

LISTS = ("sounds", "spelling_keys", "fact_keys", "facts")  # what `word_inputs` reads
_SOUND_PREFIX = 4
SPELLINGS = columns.SPELLING_COLUMNS + 2  # and the word's consonants: all, and the first few
FACTS = 16  # eight of the word itself, and eight of its stems
COUNT_CLASSES = 8
_SHORTEST_STEM = 4


class WordInputs(NamedTuple):
    """`counts` cuts `pieces` into each word's. All else has a row for each word."""

    vectors: Vectors  # rotated into English space
    pieces: Ints
    counts: Ints
    spellings: Ints  # [words, SPELLINGS]: rows of the spelling table, where 0 is for the unknown
    facts: NDArray[np.uint8]  # [words, FACTS]: 0 or 1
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
    consonants = sounds.take(words.points, mode="clip").astype(np.uint32)
    is_kept = consonants > 0
    is_repeat = np.append(False, consonants[1:] == consonants[:-1])
    is_repeat[words.starts] = False
    is_kept &= ~is_repeat
    kept = Words(consonants[is_kept], np.add.reduceat(is_kept, words.starts, dtype=np.int64))
    ends = np.stack([kept.ends, np.minimum(kept.starts + _SOUND_PREFIX, kept.ends)], axis=1)
    salts = np.arange(columns.SPELLING_COLUMNS, SPELLINGS, dtype=np.uint64) << 32
    by_sound = folded(kept.hashes_between(kept.starts[:, None].repeat(2, axis=1), ends) + salts)
    return np.hstack([features[:, columns.WORD_COLUMN :], by_sound.astype(np.int32)])


def _facts(lower: Words, lists: Arrays) -> NDArray[np.uint8]:
    """A stem is the word without a particle of one letter, or an ending of up to three."""
    starts, ends = lower.starts[:, None] + [0, 1, 0, 0, 0], lower.ends[:, None] - [0, 0, 1, 2, 3]
    is_tried = ends - starts >= _SHORTEST_STEM
    is_tried[:, 0] = True
    keys = folded(lower.hashes_between(starts[is_tried], ends[is_tried])).astype(np.int32)
    flags = np.zeros(is_tried.shape, np.uint8)
    flags[is_tried] = lists["facts"][ranks_among(lists["fact_keys"], keys)]
    of_stems = np.bitwise_or.reduce(flags[:, 1:], axis=1)
    return np.unpackbits(np.stack([flags[:, 0], of_stems], axis=1), axis=1)
