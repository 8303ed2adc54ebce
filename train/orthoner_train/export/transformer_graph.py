"""A transformer as an ONNX graph with no weights. `_engines/transformer.py` writes those beside it.

It takes windows of equal length, so it has no mask.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from orthoner._engines.onnx import SENTENCE_INPUTS
from orthoner._engines.piece_encoder import CODE_WIDTH, ID_COLUMN
from orthoner._engines.transformer import INPUT_STEPS
from orthoner._model.manifest import Base
from orthoner_train.export.lstm_graph import OPSET
from orthoner_train.export.ragged_transformer import RaggedTransformer

_ONNX_GATES = np.array([0, 3, 1, 2])  # torch orders them input, forget, cell, output
_ONE, _ZERO_POINT = np.array(1, np.float32), np.array(128, np.uint8)


def transformer_graph(base: Base, network: RaggedTransformer, is_int8: bool) -> bytes:
    """Only the shapes of `network` count."""
    graph = _TransformerGraph(network, is_int8)
    states = graph.norm("norm", graph.embedded(), base.epsilon)
    for depth in range(base.layers):
        layer = f"layers.{depth}"
        seen = graph.attention(graph.linear(f"{layer}.attend", states), base.heads)
        states = graph.node("Add", [states, graph.linear(f"{layer}.mix", seen)])
        states = graph.norm(f"{layer}.first_norm", states, base.epsilon)
        wide = graph.node("Gelu", [graph.linear(f"{layer}.widen", states)], domain="com.microsoft")
        states = graph.node("Add", [states, graph.linear(f"{layer}.narrow", wide)])
        states = graph.norm(f"{layer}.second_norm", states, base.epsilon)
    states = graph.norm("reader.norm", states, network.reader.norm.eps)
    states = graph.reader_linear("reader.project", states)
    states = graph.node("Add", [states, graph.lstm(states)])
    return graph.serialised(graph.reader_linear("reader.output", states))


class _TransformerGraph:
    """Values are the names of nodes' outputs, as [windows, pieces, width]."""

    def __init__(self, network: RaggedTransformer, is_int8: bool) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._shapes = {name: list(each.shape) for name, each in network.named_parameters()}
        self._is_int8 = is_int8

    def embedded(self) -> str:
        ids = self.node("Gather", [SENTENCE_INPUTS[0], np.array(ID_COLUMN)], axis=2)
        shape = self._shapes["pieces"]
        if self._is_int8:
            steps = self.node("Gather", [self._file("pieces.weight", shape, TensorProto.INT8), ids])
            scales = self.node("Gather", [self._file("pieces.scale", [shape[0], 1]), ids])
            pieces = self.node("Mul", [self.node("Cast", [steps], to=TensorProto.FLOAT), scales])
        else:
            pieces = self.node("Gather", [self._file("pieces.weight", shape), ids])
        positions = self._file("positions.weight", self._shapes["positions"])
        length = self.node("Shape", [ids], start=1)
        return self.node("Add", [pieces, self.node("Slice", [positions, np.array([0]), length])])

    def norm(self, name: str, states: str, epsilon: float) -> str:
        weights = [self._file(f"{name}.{part}") for part in ("weight", "bias")]
        return self.node("LayerNormalization", [states, *weights], epsilon=epsilon)

    def linear(self, name: str, states: str) -> str:
        outputs, inputs = self._shapes[f"{name}.weight"]
        if not self._is_int8:
            product = self.node("MatMul", [states, self._file(f"{name}.weight", [inputs, outputs])])
            return self.node("Add", [product, self._file(f"{name}.bias")])
        states = self.node("Sub", [states, self._file(f"{name}.centre", [inputs])])
        states = self.node("Mul", [states, self._file(f"{name}.factor", [inputs])])
        largest = self.node("ReduceMax", [self.node("Abs", [states])], axes=[-1])
        step = self.node("Div", [largest, np.array(INPUT_STEPS, np.float32)])
        steps = self.node("QuantizeLinear", [self.node("Div", [states, step]), _ONE, _ZERO_POINT])
        weight = self._file(f"{name}.weight", [inputs, outputs], TensorProto.INT8)
        operands: list[Any] = [
            steps,
            weight,
            _ONE,
            self._file(f"{name}.scale", [outputs]),
            _ZERO_POINT,
        ]
        product = self.node("MatMulIntegerToFloat", operands, domain="com.microsoft")
        return self.node("Add", [self.node("Mul", [product, step]), self._file(f"{name}.bias")])

    def attention(self, projected: str, heads: int) -> str:
        size = self._shapes["pieces"][1] // heads
        parts = self.node("Reshape", [projected, np.array([0, 0, 3, heads, size])])
        by_head = self.node("Transpose", [parts], perm=[2, 0, 3, 1, 4])
        queries, keys, values = (self.node("Gather", [by_head, np.array(n)]) for n in range(3))
        scores = self.node(
            "FusedMatMul", [queries, keys], domain="com.microsoft", transB=1, alpha=size**-0.5
        )
        seen = self.node("MatMul", [self.node("Softmax", [scores]), values])
        return self._side_by_side(seen, [0, 2, 1, 3])

    def reader_linear(self, name: str, states: str) -> str:
        weight = self.node("Transpose", [self._file(f"{name}.weight")])
        return self.node("Add", [self.node("MatMul", [states, weight]), self._file(f"{name}.bias")])

    def lstm(self, states: str) -> str:
        hidden = self._shapes["reader.lstm.weight_hh_l0"][1]
        rows = (_ONNX_GATES[:, None] * hidden + np.arange(hidden)).reshape(1, -1)

        def both_ways(kind: str) -> str:
            ways = (self._file(f"reader.lstm.{kind}_l0{way}") for way in ("", "_reverse"))
            return self.node("Concat", [self.node("Gather", [each, rows]) for each in ways], axis=0)

        biases = self.node("Concat", [both_ways("bias_ih"), both_ways("bias_hh")], axis=1)
        by_time = self.node("Transpose", [states], perm=[1, 0, 2])
        operands = [by_time, both_ways("weight_ih"), both_ways("weight_hh"), biases]
        found = self.node("LSTM", operands, direction="bidirectional", hidden_size=hidden)
        return self._side_by_side(found, [2, 0, 1, 3])

    def node(self, kind: str, inputs: Sequence[str | NDArray[Any]], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def serialised(self, output: str) -> bytes:
        describe = helper.make_tensor_value_info
        inputs = [
            describe(SENTENCE_INPUTS[0], TensorProto.INT32, ["windows", "pieces", CODE_WIDTH])
        ]
        outputs = [describe(output, TensorProto.FLOAT, ["windows", "pieces", "tags"])]
        graph = helper.make_graph(self._nodes, "windows", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("com.microsoft", 1)]
        serialised: bytes = helper.make_model(
            graph, opset_imports=opsets, ir_version=8
        ).SerializeToString()
        return serialised

    def _constant(self, array: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return str(self._constants[-1].name)

    def _side_by_side(self, states: str, order: list[int]) -> str:
        """Puts the axes in that order, and joins the last two."""
        ordered = self.node("Transpose", [states], perm=order)
        return self.node("Reshape", [ordered, np.array([0, 0, -1])])

    def _file(self, name: str, shape: Sequence[int] = (), kind: int = TensorProto.FLOAT) -> str:
        """A weight in a file of that name. Without `shape` it has the network's."""
        weight = TensorProto(
            name=name,
            dims=shape or self._shapes[name],
            data_type=kind,
            data_location=TensorProto.EXTERNAL,
        )
        weight.external_data.add(key="location", value=name)
        self._constants.append(weight)
        return name
