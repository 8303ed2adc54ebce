"""The in-process engine: ONNX Runtime on the CPU."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orthoner._base.arrays import Ints
from orthoner._engines.engine import Codes, Emissions, computed
from orthoner._engines.padding import Padding, Plan

SENTENCE_INPUTS = ("codes", "lengths")
_RECTANGLE_TOKENS = 512  # Their gates fit the processor's second-level cache.


def _by_length(lengths: Ints) -> Plan:
    """Neighbours in length, with next to no padding."""
    order, start = np.argsort(-lengths), 0
    while start < len(order):
        width = lengths.item(order.item(start))
        size = max(6, _RECTANGLE_TOKENS // width)
        yield order[start : start + size], width
        start += size


def of_equal_length(lengths: Ints) -> Plan:
    """For a graph that knows no padding. Under a mask, rounding would depend on the batch."""
    for width in np.unique(lengths).tolist():
        members, size = np.flatnonzero(lengths == width), max(1, _RECTANGLE_TOKENS // width)
        for start in range(0, len(members), size):
            yield members[start : start + size], width


class OnnxEngine:
    def __init__(self, graph: bytes | Path, plan: Callable[[Ints], Plan] = _by_length) -> None:
        """The graph takes codes, [sentences, width, ...], and lengths, [sentences, 1]."""
        self._session, self._plan = Session(graph, SENTENCE_INPUTS), plan
        self.is_quantised = "tensor(uint8)" in self._session.input_types.values()

    def check(self) -> None:
        """Nothing can change the graph once it is loaded."""

    def submit(self, codes: Codes, lengths: Ints) -> Future[Emissions]:
        return computed(lambda: self._emissions(codes, lengths))

    def close(self) -> None:
        """The session holds nothing but memory."""

    def _emissions(self, codes: Codes, lengths: Ints) -> Emissions:
        padding, run = Padding(lengths, self._plan(lengths)), self._session.run
        return padding.flattened(
            [run(codes.take(tokens, axis=0), own) for tokens, own in padding.rectangles()]
        )


class Session:
    def __init__(self, graph: bytes | Path, input_names: Sequence[str]) -> None:
        # ONNX Runtime would otherwise report to its maker, and keep a device id in the home folder.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # More workers use more cores better than threads do.
        options.enable_mem_pattern = False  # It would keep a plan for every shape of batch.
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self.input_types = {each.name: each.type for each in self._session.get_inputs()}
        self._input_names = input_names

    def run(self, *arrays: NDArray[Any]) -> NDArray[np.float32]:
        """An input that the network never reads is not part of its graph."""
        named = zip(self._input_names, arrays, strict=True)
        inputs = {name: array for name, array in named if name in self.input_types}
        output: NDArray[np.float32] = self._session.run(None, inputs)[0]
        return output
