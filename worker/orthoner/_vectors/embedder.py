"""Words to the network's inputs. Training and serving both come through here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orthoner._text.features import Shape, shapes_in, word_features
from orthoner._text.normal_form import normal_form
from orthoner._vectors.table import Vectors, VectorTable, look_up, unit_length


@dataclass(frozen=True)
class Alignment:
    """`unit(x - centre) @ matrix`. None stands for no centring, and for the identity."""

    centre: Vectors | None = None
    matrix: Vectors | None = None

    def apply(self, vectors: Vectors) -> Vectors:
        """Unknown words are zeros, and stay so."""
        if self.centre is not None:
            vectors = unit_length(vectors - self.centre) * vectors.any(axis=1, keepdims=True)
        return vectors if self.matrix is None else vectors @ self.matrix


class Embedded(NamedTuple):
    vectors: NDArray[np.float16]  # [words, dimension]
    features: NDArray[np.int32]  # [words, FEATURE_COLUMNS]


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

    def embed(self, words: Sequence[str]) -> Embedded:
        forms = [normal_form(word) for word in words]
        features = word_features(forms)
        vectors = look_up(self.table, forms)
        if self.english is None:
            return Embedded(self.alignment.apply(vectors).astype(np.float16), features)
        own = shapes_in(features) < Shape.NUMBER
        if not self.latin_script:
            own &= ~np.fromiter(map(str.isascii, forms), bool, len(forms))
        vectors[own] = self.alignment.apply(vectors[own])
        vectors[~own] = self.english.apply(vectors[~own])
        return Embedded(vectors.astype(np.float16), features)
