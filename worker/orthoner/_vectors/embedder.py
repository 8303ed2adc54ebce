"""Words to the network's inputs. Training and serving both come through here."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from orthoner._arrays import Bools
from orthoner._text import features as columns
from orthoner._text.characters import NOT_ASCII
from orthoner._text.features import LENGTH_CLASSES, Features, Shape, spelling_features
from orthoner._text.words import Words
from orthoner._vectors.table import Vectors, VectorTable, mean_directions, unit_length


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
        forms = words.normal_forms()
        rows = self.table.rows(forms)
        features = spelling_features(forms)
        features[:, columns.TABLE_COLUMN] = rows.classes()
        features[:, columns.LANGUAGE_COLUMN] = self.language_number
        plain = mean_directions(self.table.matrix, rows)
        vectors = self.alignment.apply(plain)
        if self.english is not None:
            is_shared = features[:, columns.SHAPE_COLUMN] >= Shape.NUMBER * LENGTH_CLASSES
            if not self.latin_script:
                is_shared |= forms.traits & NOT_ASCII == 0
            vectors[is_shared] = self.english.apply(plain[is_shared])
        return Embedded(vectors, features, rows.is_unknown)
