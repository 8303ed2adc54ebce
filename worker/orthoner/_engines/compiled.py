"""The in-process engine for a BiLSTM on codes, in int8: a kernel of our own, on x86 with AVX2."""

from concurrent.futures import Future
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orthoner._base.arrays import (
    Floats,
    Ints,
    aligned,
    aligned_zeros,
    padded,
    rounded_up,
    starts_of,
)
from orthoner._base.kernels.library import Kernel
from orthoner._engines.code_input import CODE_STEPS, CODE_ZERO, PINS
from orthoner._engines.engine import Codes, Emissions, computed
from orthoner._model.word_inputs import Arrays

_PANEL, _QUAD, _RUN, _LANES = 64, 4, 16, 16
# AVX2 sums eight products in 16 bits. So eight weights of one sign may come to 128, once rounded.
_MOST_STEPS = 128 - 8 / 2
_GATE_SHARES = np.array([0.5, 0.5, 1, 0.5])  # A sigmoid is worked out as the tanh of half.
_CACHE_BITS = 13  # 8,192 projections are 17 MB. More would be fetched as slowly as made.

_MODEL = (np.int64, np.int8, np.float32, np.float32, np.float32)
_CACHE = (np.uint8, np.uint8, np.int16)
READ = Kernel("read_sentences", *_MODEL, *_CACHE, np.uint8, np.int64, np.int64, int, np.float32)


class CompiledEngine:
    def __init__(self, weights: Arrays) -> None:
        """`weights` are those of the folder's reader file."""
        layers = sum(name.endswith("ahead.weight_hh_l0") for name in weights)
        hidden = rounded_up(weights["layers.0.ahead.weight_hh_l0"].shape[1], _LANES)
        self._code = weights["layers.0.ahead.weight_ih_l0"].shape[1] + len(PINS)
        self._padded_code = rounded_up(self._code, _RUN)
        self._tags = len(weights["head.output.bias"])
        head = rounded_up(len(weights["head.inner.bias"]), _PANEL)
        matrices = [
            each
            for depth in range(layers)
            for each in _layer(weights, depth, hidden, self._padded_code)
        ]
        inner = padded(_reading_states(weights["head.inner.weight"], hidden, layers), head)
        matrices.append(_packed(inner, padded(weights["head.inner.bias"], head)))
        output = np.vstack(
            [padded(weights["head.output.weight"].T, head), weights["head.output.bias"]]
        )
        output = padded(output, head + 1, rounded_up(self._tags, _LANES))
        shape = [self._padded_code, hidden, layers, head, self._tags, output.shape[1], _CACHE_BITS]
        places = 1 << _CACHE_BITS
        self._state = (
            np.array(shape, np.int64),
            *(aligned(np.concatenate(each)) for each in zip(*matrices, strict=True)),
            aligned(output.astype(np.float32)),
            aligned_zeros(places * self._padded_code, np.uint8),
            aligned_zeros(places, np.uint8),
            aligned_zeros(places * len(matrices[0].scales), np.int16),
        )

    def check(self) -> None:
        """Nothing can change the weights once they are loaded."""

    def submit(self, codes: Codes, lengths: Ints) -> Future[Emissions]:
        return computed(lambda: self._emissions(codes, lengths))

    def close(self) -> None:
        """It holds nothing but memory."""

    def _emissions(self, codes: Codes, lengths: Ints) -> Emissions:
        if codes.shape != (lengths.sum(), self._code) or lengths.min() < 1:
            raise ValueError("the codes are not those of this model and these sentences")
        order = np.argsort(-lengths)
        emissions = np.empty((len(codes), self._tags), np.float32)
        codes = np.ascontiguousarray(padded(codes, len(codes), self._padded_code))
        READ(*self._state, codes, starts_of(lengths)[order], lengths[order], len(order), emissions)
        return emissions


class _Packed(NamedTuple):
    weights: NDArray[np.int8]
    scales: NDArray[np.float32]
    biases: NDArray[np.float32]


def _layer(weights: Arrays, depth: int, hidden: int, code: int) -> list[_Packed]:
    """The projection for both directions, then each direction's recurrent matrix."""

    def gates(name: str) -> list[Floats]:
        ways = (weights[f"layers.{depth}.{way}.{name}_l0"] for way in ("ahead", "back"))
        by_gate = (each.reshape(len(_GATE_SHARES), len(each) // 4, -1) for each in ways)
        halved = (padded(each * _GATE_SHARES[:, None, None], 4, hidden) for each in by_gate)
        return [each.reshape(4 * hidden, -1) for each in halved]

    inputs = np.vstack(gates("weight_ih"))
    inputs = _reading_states(inputs, hidden, depth) if depth else padded(inputs, 8 * hidden, code)
    biases = (np.vstack(gates("bias_ih")) + np.vstack(gates("bias_hh"))).ravel()
    recurrent = (padded(each, 4 * hidden, hidden) for each in gates("weight_hh"))
    return [_packed(inputs, biases), *(_packed(each, np.zeros(len(each))) for each in recurrent)]


def _reading_states(matrix: Floats, hidden: int, layers: int) -> Floats:
    """It is given the mean of that many layers' states, with each direction padded."""
    by_direction = padded(matrix.reshape(len(matrix), 2, -1), len(matrix), 2, hidden)
    scaled: Floats = by_direction.reshape(len(matrix), -1) * layers
    return scaled


def _packed(matrix: Floats, biases: Floats) -> _Packed:
    """[outputs, inputs], for inputs that are bytes as a code's are."""
    runs = matrix.reshape(len(matrix), -1, _RUN // _QUAD, 2, 2).swapaxes(2, 3).reshape(-1, 8)
    of_one_sign = (np.abs(runs) @ np.ones(8) + np.abs(runs @ np.ones(8))) / 2
    sizes = np.maximum(of_one_sign.reshape(len(matrix), -1).max(axis=1), 1e-12) / _MOST_STEPS
    steps, scales = (matrix / sizes[:, None]).round(), sizes / CODE_STEPS
    panels = steps.reshape(len(steps) // _PANEL, _PANEL, -1, _QUAD).transpose(0, 2, 1, 3)
    biases = biases - CODE_ZERO * steps.sum(axis=1) * scales
    return _Packed(
        panels.astype(np.int8).ravel(), scales.astype(np.float32), biases.astype(np.float32)
    )
