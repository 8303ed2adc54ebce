"""The in-process engine: ONNX Runtime on the CPU."""

from collections.abc import Sequence

import onnxruntime

from orthoner._engines.engine import INPUT_NAMES, OUTPUT_NAME, Batch, Emissions


class OnnxEngine:
    def __init__(self, model: bytes) -> None:
        options = onnxruntime.SessionOptions()
        # More workers use more cores better than more threads do.
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def emissions(self, batches: Sequence[Batch]) -> list[Emissions]:
        return [
            self._session.run([OUTPUT_NAME], dict(zip(INPUT_NAMES, batch, strict=True)))[0]
            for batch in batches
        ]

    def close(self) -> None:
        """The session holds nothing but memory."""
