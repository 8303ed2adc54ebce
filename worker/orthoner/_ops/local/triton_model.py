"""Runs inside Triton's Python backend, as model.py, and does what pytorch_libtorch would do."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import triton_python_backend_utils as backend


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        import torch

        config = json.loads(arguments["model_config"])
        self._inputs = [tensor["name"] for tensor in config["input"]]
        self._is_ragged = bool(config["input"][0].get("allow_ragged_batch"))
        self._output = config["output"][0]["name"]
        on_gpu = arguments["model_instance_kind"] == "GPU" and torch.cuda.is_available()
        self._device = f"cuda:{arguments['model_instance_device_id']}" if on_gpu else "cpu"
        self._model = torch.jit.load(Path(__file__).with_name("model.pt"), self._device).eval()
        # Workers share these cores, and threads that wait for each other would crawl.
        torch.set_num_threads(1)

    def execute(self, requests: list[Any]) -> list[Any]:
        """The dynamic batcher has merged the requests, so they are ragged or of one width."""
        import torch

        parts = [
            [backend.get_input_tensor_by_name(request, name).as_numpy() for request in requests]
            for name in self._inputs
        ]
        if self._is_ragged:  # Each is [1, tokens, code].
            parts = [[array[0] for array in arrays] for arrays in parts]
        inputs = [torch.from_numpy(np.concatenate(arrays)).to(self._device) for arrays in parts]
        with torch.inference_mode(), torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
            emissions = self._model(*inputs).cpu().numpy()
        replies = np.split(emissions, np.cumsum([len(array) for array in parts[0]])[:-1])
        if self._is_ragged:
            replies = [each[None] for each in replies]
        return [backend.InferenceResponse([backend.Tensor(self._output, each)]) for each in replies]
