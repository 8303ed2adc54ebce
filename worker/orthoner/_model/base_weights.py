"""The weights of a transformer model: its pretrained base, with our adapter added in.

The base is not ours to ship. It comes from the hub or from a folder, and must have the checksum
that the manifest records.
"""

import hashlib
import logging
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from safetensors import safe_open

from orthoner._base.errors import SetupError, require_extra
from orthoner._model.manifest import Base
from orthoner._model.vectors.table import Vectors
from orthoner._model.word_inputs import Arrays

log = logging.getLogger(__name__)

BASE_FILE = "model.safetensors"
EMBEDDINGS = "embeddings.word_embeddings.weight"
# A layer's matrices, and the base's own that make up each.
MATRICES = {
    "attend": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "mix": ("attention.output.dense",),
    "widen": ("intermediate.dense",),
    "narrow": ("output.dense",),
}
NORMS = {"first_norm": "attention.output.LayerNorm", "second_norm": "output.LayerNorm"}


def locate_base(source: str, revision: str) -> Path:
    """The base's file of weights. It may download gigabytes."""
    named = os.environ.get("ORTHONER_BASE")
    if (local := Path(named or source).expanduser() / BASE_FILE).is_file():
        return local
    if named:
        raise SetupError(
            f"ORTHONER_BASE: {named} holds no {BASE_FILE}. Copy that of {source} there."
        )
    require_extra("xl", "huggingface_hub")
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(source, BASE_FILE, revision=revision or None))
    except Exception as error:  # The hub's client raises many unrelated types.
        raise SetupError(
            f"Cannot fetch {BASE_FILE} of {source} from the model hub ({type(error).__name__}). "
            "Check the network, or set ORTHONER_BASE to a folder that holds that file."
        ) from error


def checksum(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}. Check its rights.") from error


class AdaptedBase:
    """Reads one array at a time, in float32, as the whole base takes gigabytes."""

    def __init__(self, base: Base, adapter: Arrays) -> None:
        log.info("Reading the weights of %s.", base.source)
        self._path, self._base, self._adapter = (
            locate_base(base.source, base.revision),
            base,
            adapter,
        )
        if (found := checksum(self._path)) != base.sha256:
            raise SetupError(
                f"{self._path} is not the base that this model was trained on: its SHA-256 begins "
                f"{found[:12]}, not {base.sha256[:12]}. Fetch {BASE_FILE} of {base.source} again"
                + (f", at revision {base.revision}." if base.revision else ".")
            )
        with safe_open(self._path, "numpy") as tensors:
            names = list(tensors.keys())
        self._prefix = next(each for each in names if each.endswith(EMBEDDINGS))[: -len(EMBEDDINGS)]

    def embeddings(self, rows: int = 16_384) -> Iterator[Vectors]:
        """The table of pieces, so many rows at a time."""
        with safe_open(self._path, "numpy") as tensors:
            size = tensors.get_slice(self._prefix + EMBEDDINGS).get_shape()[0]
        for start in range(0, size, rows):
            yield self._read(EMBEDDINGS, slice(start, min(start + rows, size)))

    def others(self) -> Iterator[tuple[str, Vectors, Vectors]]:
        """The name, weight and bias of each norm and matrix. Matrices are [outputs, inputs]."""
        yield "norm", *self._pair("embeddings.LayerNorm")
        for depth in range(self._base.layers):
            layer = f"encoder.layer.{depth}"
            for name, parts in MATRICES.items():
                weights, biases = zip(
                    *(self._pair(f"{layer}.{each}") for each in parts), strict=True
                )
                yield f"layers.{depth}.{name}", np.vstack(weights), np.hstack(biases)
            for name, part in NORMS.items():
                yield f"layers.{depth}.{name}", *self._pair(f"{layer}.{part}")

    def positions(self) -> Vectors:
        """[window, width]: what is added to the piece at each place."""
        first = self._base.first_position
        places = slice(first, first + self._base.window)
        kind = self._read("embeddings.token_type_embeddings.weight", slice(1))
        positions: Vectors = self._read("embeddings.position_embeddings.weight", places) + kind
        return positions

    def _pair(self, name: str) -> tuple[Vectors, Vectors]:
        weight = self._read(f"{name}.weight")
        if f"{name}.lora_A.weight" in self._adapter:
            down, up = (self._adapter[f"{name}.lora_{each}.weight"] for each in "AB")
            weight = weight + up.astype(np.float32) @ down.astype(np.float32)
        return weight, self._read(f"{name}.bias")

    def _read(self, name: str, rows: slice = slice(None)) -> Vectors:
        # Opened each time, or all that was read would stay mapped.
        with safe_open(self._path, "numpy") as tensors:
            return np.asarray(tensors.get_slice(self._prefix + name)[rows], np.float32)
