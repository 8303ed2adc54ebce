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


def embed_runs(words: Words, runs: Sequence[tuple[Embedder, int]]) -> Embedded:
    """Each run is an embedder and its number of words. They share a table, so one look-up does."""
    table, forms = runs[0][0].table, words.normal_forms()
    rows = table.rows(forms)
    features = spelling_features(forms)
    features[:, columns.TABLE_COLUMN] = rows.classes()
    plain = mean_directions(table.matrix, rows)
    embedders, counts = zip(*runs, strict=True)
    parts = np.split(plain, np.cumsum(counts[:-1], dtype=int))
    aligned = (each.alignment.apply(own) for each, own in zip(embedders, parts, strict=True))
    vectors = np.concatenate(list(aligned))
    facts = [(e.language_number, e.english is not None, e.latin_script) for e in embedders]
    features[:, columns.LANGUAGE_COLUMN], shares, is_latin = np.repeat(facts, counts, axis=0).T
    if english := next((each.english for each in embedders if each.english), None):
        is_wordless = features[:, columns.SHAPE_COLUMN] >= Shape.NUMBER * LENGTH_CLASSES
        is_foreign = (forms.traits & NOT_ASCII == 0) & (is_latin == 0)
        shared = np.flatnonzero(shares & (is_wordless | is_foreign))
        vectors[shared] = english.apply(plain[shared])
    return Embedded(vectors, features, rows.is_unknown, rows, forms)
