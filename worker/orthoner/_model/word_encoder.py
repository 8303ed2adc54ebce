"""The `codes` encoder: all that is known of a word, to its code. It runs in the worker."""

import math

import numpy as np

from orthoner._base.arrays import starts_of
from orthoner._model.vectors.table import Vectors, row_sums
from orthoner._model.word_inputs import COUNT_CLASSES, FACTS, SPELLINGS, Arrays, WordInputs

# The root mean square of a code before tanh. Left free, it grows until the encoder stops learning.
CODE_SIZE, EPSILON = 0.8, 1e-6


class WordEncoder:
    def __init__(self, weights: Arrays) -> None:
        """`weights` are those of the folder's encoder file."""
        self._pieces, self._spellings = weights["piece_steps"], weights["spelling_steps"]
        inner = weights["inner.weight"].T.copy()
        widths = [3 * self._pieces.shape[1], SPELLINGS * self._spellings.shape[1], FACTS]
        dimension = len(inner) - sum(widths)
        # The inputs' scales go into the matrix, so that a word's bytes are read as they are.
        scales = [vector_scale(dimension), *weights["piece_step"], *weights["spelling_step"], 1]
        inner *= np.repeat(scales, [dimension, *widths]).astype(np.float32)[:, None]
        self._inner, self._outer = inner, weights["outer.weight"].T.copy()
        self._outer_bias = weights["outer.bias"]
        classes = [
            weights["shapes"] + weights["inner.bias"],
            weights["counts"],
            weights["languages"],
        ]
        self._classes = np.vstack(classes)
        self._class_starts = starts_of(np.array(list(map(len, classes))))

    def encoded(self, words: WordInputs) -> Vectors:
        """[words, code], between -1 and 1."""
        counts, size = words.counts, len(words.counts)
        firsts, has_pieces = starts_of(counts), counts > 0
        edges = np.stack([firsts, firsts + counts - 1], axis=1)[has_pieces]
        means = row_sums(self._pieces, words.pieces, counts)
        means /= np.maximum(counts, 1, dtype=np.float32)[:, None]
        parts = [
            words.vectors,
            means,
            row_sums(self._pieces, words.pieces[edges].ravel(), has_pieces.repeat(2)),
            self._spellings.take(words.spellings, axis=0),
            words.facts,
        ]
        hidden = np.hstack([e.reshape(size, -1) for e in parts], dtype=np.float32) @ self._inner
        classes = np.stack(
            [words.shapes, np.minimum(counts, COUNT_CLASSES - 1), words.languages], 1
        )
        hidden += row_sums(self._classes, (classes + self._class_starts).ravel(), np.full(size, 3))
        codes: Vectors = np.maximum(hidden, 0, out=hidden) @ self._outer
        codes += self._outer_bias
        codes *= CODE_SIZE / np.sqrt(np.vecdot(codes, codes) / codes.shape[1] + EPSILON)[:, None]
        return np.tanh(codes, out=codes)


def vector_scale(dimension: int) -> float:
    """Brings the numbers of a unit vector to the size of the other inputs."""
    return math.sqrt(dimension) / 2
