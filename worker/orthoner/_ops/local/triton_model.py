"""Runs inside Triton's Python backend, as model.py, and does what pytorch_libtorch would do."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import triton_python_backend_utils as backend
from numpy.typing import NDArray

Array = NDArray[Any]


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
        self._takes_counts = len(self._model.forward.schema.arguments) == 3
        # Workers share these cores, and threads that wait for each other would crawl.
        torch.set_num_threads(1)

    def execute(self, requests: list[Any]) -> list[Any]:
        """The dynamic batcher has merged the requests, so they are ragged or of one width."""
        tensors = [
            [backend.get_input_tensor_by_name(request, name).as_numpy() for name in self._inputs]
            for request in requests
        ]
        full = [each for each in tensors if each[0].size]
        replies = iter(self._replies(full) if full else ())
        return [
            backend.InferenceResponse([backend.Tensor(self._output, next(replies))])
            if each[0].size
            else backend.InferenceResponse(error=backend.TritonError("The request has no tokens."))
            for each in tensors
        ]

    def _replies(self, requests: list[list[Array]]) -> list[Array]:
        if not self._is_ragged:
            emissions = self._run(*map(np.concatenate, zip(*requests, strict=True)))
            return np.split(emissions, np.cumsum([len(each[0]) for each in requests])[:-1])
        every = [codes for [codes] in requests]  # Each is [1, tokens, code].
        if self._takes_counts:
            counts = np.array([[codes.size] for codes in every], np.int32)
            emissions = self._run(np.concatenate(every, axis=None), counts)
            parts = np.split(emissions, counts.cumsum()[:-1] // every[0].shape[2])
        else:  # It cannot tell where a request ends.
            parts = [self._run(codes.flatten()) for codes in every]
        return [
            part.reshape(*codes.shape[:2], -1) for part, codes in zip(parts, every, strict=True)
        ]

    def _run(self, *arrays: Array) -> Array:
        import torch

        inputs = [torch.from_numpy(each).to(self._device) for each in arrays]
        with torch.inference_mode(), torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
            emissions: Array = self._model(*inputs).cpu().numpy()
        return emissions
