"""The `codes` encoder: all that is known of a word, to its code. It runs in the worker."""

import math

import numpy as np
from numpy.typing import NDArray

from orthoner._base.arrays import Floats, aligned, padded, rounded_up, starts_of
from orthoner._base.kernels.library import Kernel
from orthoner._model.vectors.table import Vectors
from orthoner._model.word_inputs import COUNT_CLASSES, SPELLINGS, Arrays, WordInputs, fact_count

# The root mean square of a code before tanh. Left free, it grows until the encoder stops learning.
CODE_SIZE, EPSILON = 0.8, 1e-6

_PANEL, _STEPS, _BYTE_STEPS = 64, 4096, 32  # as in the kernel
_MODEL = (np.int64, np.int16, np.float32, np.int8, np.int8, np.float32)
_WORDS = (np.float32, np.int64, np.int64, np.int64, np.uint8, np.int64)
_ENCODE = Kernel("encode_words", *_MODEL, *_WORDS, int, np.float32)


class WordEncoder:
    def __init__(self, weights: Arrays) -> None:
        """`weights` are those of the folder's encoder file."""
        pieces, spellings = weights["piece_steps"], weights["spelling_steps"]
        inner, outer = weights["inner.weight"], weights["outer.weight"]
        widths = [3 * pieces.shape[1], SPELLINGS * spellings.shape[1], fact_count(weights)]
        dimension, self._code = inner.shape[1] - sum(widths), len(outer)
        # The inputs' scales go into the matrix, so that a word's bytes are read as they are.
        steps = np.concatenate([weights["piece_step"], weights["spelling_step"]]) / _BYTE_STEPS
        scales = [vector_scale(dimension) / _STEPS, *steps, 1 / _STEPS]
        inner = inner * np.repeat(scales, [dimension, *widths])
        inputs = rounded_up(inner.shape[1], 2)
        hidden, code = (rounded_up(len(each), _PANEL) for each in (inner, outer))
        layers = _packed(padded(inner, hidden, inputs)), _packed(padded(outer, code, hidden))
        numbers = [each for _, each in layers] + [padded(weights["outer.bias"], code)]
        kinds = [weights["shapes"] + weights["inner.bias"], weights["counts"], weights["languages"]]
        self._class_starts = starts_of(np.array(list(map(len, kinds))))
        classes = np.vstack(kinds)
        self._rows = len(pieces), len(spellings), len(classes)
        self._dimension = dimension
        of_inputs = [dimension, pieces.shape[1], SPELLINGS, spellings.shape[1], widths[-1]]
        self._model = (
            np.array([*of_inputs, inputs, hidden, code, self._code], np.int64),
            aligned(np.concatenate([each for each, _ in layers])),
            np.concatenate([*numbers, [CODE_SIZE, EPSILON]]).astype(np.float32),
            np.ascontiguousarray(pieces),
            np.ascontiguousarray(spellings),
            padded(classes, len(classes), hidden).astype(np.float32),
        )

    def encoded(self, words: WordInputs) -> Vectors:
        """[words, code], between -1 and 1."""
        size, count_classes = len(words.counts), np.minimum(words.counts, COUNT_CLASSES - 1)
        classes = np.array([words.shapes, count_classes, words.languages]).T + self._class_starts
        given = words.vectors, words.pieces, words.counts, words.spellings, words.facts, classes
        inputs = [np.ascontiguousarray(e, kind) for e, kind in zip(given, _WORDS, strict=True)]
        rows = zip(inputs[1::2], self._rows, strict=True)
        if words.vectors.shape != (size, self._dimension) or any(
            each.view(np.uint64).max(initial=0) >= most for each, most in rows
        ):
            raise IndexError("these are not the inputs of this encoder")
        codes = np.empty((size, self._code), np.float32)
        _ENCODE(*self._model, *inputs, size, codes)
        return codes


def _packed(matrix: Floats) -> tuple[NDArray[np.int16], Floats]:
    """From [outputs, inputs], the kernel's steps and each output's size of a step."""
    most_steps = 2**31 // _STEPS - matrix.shape[1]  # in a row, so that no sum overflows
    sizes = np.maximum(abs(matrix).max(1) / 32767, abs(matrix).sum(1) / most_steps).clip(min=1e-30)
    panels = (matrix / sizes[:, None]).round().reshape(len(matrix) // _PANEL, _PANEL, -1, 2)
    return panels.transpose(0, 2, 1, 3).astype(np.int16).ravel(), sizes


def vector_scale(dimension: int) -> float:
    """Brings the numbers of a unit vector to the size of the other inputs."""
    return math.sqrt(dimension) / 2
