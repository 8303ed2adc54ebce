"""A vector table: a memory-mapped matrix, and a rule from a word to row numbers."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class VectorTable(Protocol):
    @property
    def matrix(self) -> Vectors:
        """[rows, dimension]"""

    def rows(self, words: Sequence[str]) -> list[list[int]]:
        """Each word's rows, trying its other cases if needed. No rows means unknown."""


def case_variants(word: str) -> tuple[str, ...]:
    """The spellings to try, best first."""
    if word.isupper():
        return word, word.lower(), word.capitalize()
    if word.islower():
        return word, word.capitalize()
    return word, word.lower()


def unit_length(vectors: Vectors) -> Vectors:
    """Zero rows stay zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    scaled: Vectors = vectors / np.maximum(lengths, 1e-12)[:, None]
    return scaled


def look_up(table: VectorTable, words: Sequence[str]) -> Vectors:
    """[words, dimension]: the mean of each word's rows at unit length, or zeros if unknown."""
    rows = table.rows(words)
    counts = np.fromiter(map(len, rows), np.int64, len(rows))
    sums = np.zeros((len(rows), table.matrix.shape[1]), np.float32)
    for count in np.unique(counts[counts > 0]):
        chosen = np.flatnonzero(counts == count)
        sums[chosen] = table.matrix[[rows[index] for index in chosen.tolist()]].sum(axis=1)
    return unit_length(sums)
