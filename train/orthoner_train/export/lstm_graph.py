"""An ONNX graph of LSTM layers over codes of bytes, whose results do not depend on the batch.

ONNX Runtime's int8 LSTM scales its input and its state by their extremes over the batch. Here the
extremes are pinned: the codes end with constant columns, and each direction gets two more units,
which stay at 1 and -1 and feed nothing.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from orthoner._engines.onnx import SENTENCE_INPUTS
from orthoner_train.networks.crf import array_of

OPSET, _IR_VERSION = 17, 8
_ONNX_GATES = [0, 3, 1, 2]  # torch orders them input, forget, cell, output
_PINS = 2
_SATURATED = 30.0
# Seven bits: without VNNI, a processor's sum of two eight-bit products can saturate.
_WEIGHT_STEPS = 63

Array = NDArray[Any]


class LstmGraph:
    """Values are the names of nodes' outputs, with time first. `codes` is the input as floats."""

    def __init__(self, layers: Sequence[Any], is_int8: bool) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._is_int8 = is_int8
        self._layers = [[each for each in (layer.ahead, layer.back) if each] for layer in layers]
        self.directions, self._hidden = len(self._layers[0]), layers[0].ahead.hidden_size
        codes, lengths = SENTENCE_INPUTS
        by_time = self.node("Transpose", [codes], perm=[1, 0, 2])
        self.codes = self.node("Cast", [by_time], to=TensorProto.FLOAT)
        self._lengths = self.node("Reshape", [lengths, np.array([-1])])
        count = self.node("Shape", [self._lengths])
        shape = self.node("Concat", [np.array([1]), count, np.array([1])], axis=0)
        start = np.zeros((self.directions, 1, self._hidden + _PINS), np.float32)
        start[:, :, -_PINS:] = 1, -1
        self._initial = [self.node("Expand", [start * size, shape]) for size in (1, _SATURATED)]

    def layer(self, depth: int, inputs: str, step: float = 1.0, code_pins: int = 0) -> str:
        """[time, directions, sentences, units]. At depth 0, one of `inputs` stands for `step`."""
        arrays = []
        for lstm in self._layers[depth]:
            weights = array_of(lstm.weight_ih_l0) * step
            pinned = np.pad(weights, ((0, 0), (0, code_pins)))
            arrays.append(_in_onnx_layout(lstm, self.reading_states(weights) if depth else pinned))
        ahead, recurrent, biases = map(np.stack, zip(*arrays, strict=True))
        rest: list[str | Array] = [biases, self._lengths, *self._initial]
        direction = "bidirectional" if self.directions == 2 else "forward"
        shape = {"direction": direction, "hidden_size": self._hidden + _PINS}
        if not self._is_int8:
            return self.node("LSTM", [inputs, ahead.mT, recurrent.mT, *rest], **shape)
        (ahead, *ahead_scales), (recurrent, *recurrent_scales) = map(_int8, (ahead, recurrent))
        operands: list[str | Array] = [
            inputs,
            ahead,
            recurrent,
            *rest,
            "",
            *ahead_scales,
            *recurrent_scales,
        ]
        return self.node("DynamicQuantizeLSTM", operands, domain="com.microsoft", **shape)

    def side_by_side(self, states: str) -> str:
        """[time, sentences, the units of all directions]"""
        by_sentence = self.node("Transpose", [states], perm=[0, 2, 1, 3])
        return self.node("Reshape", [by_sentence, np.array([0, 0, -1])])

    def reading_states(self, weights: Array) -> Array:
        """A matrix that reads a layer's states, with columns for the pins."""
        return _with_pin_columns(weights, self.directions)

    def node(self, kind: str, inputs: Sequence[str | Array], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def serialised(self, scores: str) -> bytes:
        output = self.node("Transpose", [scores], perm=[1, 0, 2])
        describe = helper.make_tensor_value_info
        inputs = [
            describe(SENTENCE_INPUTS[0], TensorProto.UINT8, ["sentences", "width", "code"]),
            describe(SENTENCE_INPUTS[1], TensorProto.INT32, ["sentences", 1]),
        ]
        outputs = [describe(output, TensorProto.FLOAT, ["sentences", "width", "tags"])]
        graph = helper.make_graph(self._nodes, "sentences", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        serialised: bytes = model.SerializeToString()
        return serialised

    def _constant(self, array: Array) -> str:
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return str(self._constants[-1].name)


def _with_pin_columns(weights: Array, directions: int) -> Array:
    by_direction = weights.reshape(len(weights), directions, -1)
    return np.pad(by_direction, ((0, 0), (0, 0), (0, _PINS))).reshape(len(weights), -1)


def _in_onnx_layout(lstm: Any, inputs: Array) -> tuple[Array, ...]:
    """One direction's input weights, recurrent weights and biases."""

    def gates(values: Array) -> Array:
        by_gate = values.reshape(4, lstm.hidden_size, -1)[_ONNX_GATES]
        return np.pad(by_gate, ((0, 0), (0, _PINS), (0, 0)))

    recurrent = _with_pin_columns(array_of(lstm.weight_hh_l0), 1)
    biases = gates(array_of(lstm.bias_ih_l0 + lstm.bias_hh_l0))
    biases[:, -_PINS:] = _SATURATED
    biases[-1, -1] = -_SATURATED
    flat = (gates(each).reshape(-1, each.shape[1]).T for each in (inputs, recurrent))
    return *flat, np.append(biases, np.zeros_like(biases))


def _int8(weights: Array) -> tuple[Array, Array, Array]:
    """[directions, inputs, gates] to whole numbers, and each gate's scale and zero point."""
    scales = np.maximum(np.abs(weights).max(axis=1), 1e-12) / _WEIGHT_STEPS
    steps = (weights / scales[:, None]).round().astype(np.int8)
    return steps, scales.astype(np.float32), np.zeros(scales.shape, np.int8)
