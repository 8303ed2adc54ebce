"""Words to the network's inputs. Training and serving both come through here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from orthoner._base.arrays import Bools
from orthoner._model.vectors.table import Rows, Vectors, VectorTable, mean_directions, unit_length
from orthoner._text import features as columns
from orthoner._text.characters import NOT_ASCII
from orthoner._text.features import LENGTH_CLASSES, Features, Shape, spelling_features
from orthoner._text.words import Words


@dataclass(frozen=True)
class Alignment:
    """`unit(x - centre) @ matrix`. None stands for no centring, and for the identity."""

    centre: Vectors | None = None
    matrix: Vectors | None = None

    def apply(self, vectors: Vectors) -> Vectors:
        """Unknown words are zeros, and stay so."""
        if self.centre is not None:
            is_unknown = np.vecdot(vectors, vectors) == 0
            vectors = unit_length(vectors - self.centre)
            vectors[is_unknown] = 0
        return vectors if self.matrix is None else vectors @ self.matrix


class Embedded(NamedTuple):
    vectors: Vectors  # [words, dimension]
    features: Features  # [words, FEATURE_COLUMNS]
    is_unknown: Bools  # [words]
    rows: Rows | None = None  # and the normal forms that were looked up, for the word encoder
    forms: Words | None = None


@dataclass(frozen=True)
class Embedder:
    """One language's table and alignment.

    `english` is given where English shares the table. Digits and punctuation, and ASCII words
    amid another script, are then in English space already, and are not rotated.
    """

    table: VectorTable
    alignment: Alignment
    english: Alignment | None = None
    latin_script: bool = True
    language_number: int = 0

    def embed(self, words: Words) -> Embedded:
        return embed_runs(words, [(self, len(words))])

    def aligned(self, plain: Vectors, is_wordless: Bools, is_ascii: Bools) -> Vectors:
        vectors = self.alignment.apply(plain)
        if self.english is not None:
            is_shared = is_wordless if self.latin_script else is_wordless | is_ascii
            if is_shared.any():
                vectors[is_shared] = self.english.apply(plain[is_shared])
        return vectors


def embed_runs(words: Words, runs: Sequence[tuple[Embedder, int]]) -> Embedded:
    """Each run is an embedder and its number of words. They share a table, so one look-up does."""
    table, forms = runs[0][0].table, words.normal_forms()
    rows = table.rows(forms)
    features = spelling_features(forms)
    features[:, columns.TABLE_COLUMN] = rows.classes()
    vectors = mean_directions(table.matrix, rows)
    is_wordless = features[:, columns.SHAPE_COLUMN] >= Shape.NUMBER * LENGTH_CLASSES
    is_ascii, start = forms.traits & NOT_ASCII == 0, 0
    for embedder, count in runs:
        own = slice(start, start + count)
        features[own, columns.LANGUAGE_COLUMN] = embedder.language_number
        vectors[own] = embedder.aligned(vectors[own], is_wordless[own], is_ascii[own])
        start += count
    return Embedded(vectors, features, rows.is_unknown, rows, forms)
