"""A transformer in-process: its folder's graph, which has no weights, joined to them in the cache.

Each weight is a file of raw numbers, under the name by which the graph refers to it.

In int8, a few channels of XLM-R's states are huge, and would leave no steps for the others. So the
graph centres and scales each channel, and the matrix here undoes that (SmoothQuant, Xiao et al.
2023). Each piece then gets a scale of its own, so that a result never depends on its batch.
"""

import hashlib
import logging
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orthoner._base.cache import cache_root, cached_folder
from orthoner._base.errors import SetupError
from orthoner._engines.onnx import OnnxEngine, of_equal_length
from orthoner._model.base_weights import AdaptedBase
from orthoner._model.folder import (
    ADAPTER_FILE,
    CHANNELS_FILE,
    INT8_FILE,
    ONNX_FILE,
    READER_FILE,
    ModelFolder,
)
from orthoner._model.vectors.table import Vectors
from orthoner._model.word_inputs import Arrays

log = logging.getLogger(__name__)

INPUT_STEPS = 127
# Seven bits: without VNNI, a processor's sum of two eight-bit products can saturate.
_WEIGHT_STEPS = 63


def transformer_engine(folder: ModelFolder, is_int8: bool) -> OnnxEngine:
    """The first call on a host may download, and take minutes."""
    cached = cached_folder(_cache_name(folder, is_int8), partial(_write_graph, folder, is_int8))
    try:
        return OnnxEngine(cached / ONNX_FILE, of_equal_length)
    except Exception as error:  # ONNX Runtime's errors have no common base.
        raise SetupError(
            f"Cannot load {cached}: {str(error)[:300]} Delete it, and run `orthoner prepare`."
        ) from error


def is_prepared(folder: ModelFolder, is_int8: bool) -> bool:
    return (cache_root() / _cache_name(folder, is_int8)).is_dir()


def _cache_name(folder: ModelFolder, is_int8: bool) -> str:
    files = (INT8_FILE if is_int8 else ONNX_FILE, ADAPTER_FILE, READER_FILE, CHANNELS_FILE)
    parts = [folder.base.sha256, *(folder.manifest.checksums.get(name, "") for name in files)]
    return f"transformers/v1-{hashlib.sha256(' '.join(parts).encode()).hexdigest()[:32]}"


def _write_graph(folder: ModelFolder, is_int8: bool, target: Path) -> None:
    log.info("Preparing %s. This happens once.", folder.manifest.name)
    base = AdaptedBase(folder.base, folder.arrays(ADAPTER_FILE))
    channels = folder.arrays(CHANNELS_FILE) if is_int8 else None
    write_weights(target, base, folder.arrays(READER_FILE), channels)
    (target / ONNX_FILE).write_bytes(folder.read(INT8_FILE if is_int8 else ONNX_FILE))


def write_weights(target: Path, base: AdaptedBase, reader: Arrays, channels: Arrays | None) -> None:
    """Into the folder `target`. With `channels` they are for the int8 graph."""

    def append(name: str, **arrays: NDArray[Any]) -> None:
        for part, array in arrays.items():
            with (target / f"{name}.{part}").open("ab") as file:
                file.write(array.tobytes())

    for rows in base.embeddings():
        append("pieces", **(_in_steps(rows, INPUT_STEPS) if channels else {"weight": rows}))
    append("positions", weight=base.positions())
    for name, weight, bias in base.others():
        if weight.ndim == 2 and channels:
            centre, spread = (
                channels[f"{name}.{each}"].astype(np.float32) for each in ("centre", "spread")
            )
            steps = _in_steps(weight * spread, _WEIGHT_STEPS)
            append(
                name, weight=steps["weight"].T, scale=steps["scale"], bias=bias + weight @ centre
            )
            append(name, centre=centre, factor=1 / spread)
        else:
            append(name, weight=weight.T, bias=bias)
    for name, array in reader.items():
        append("reader", **{name: array.astype(np.float32)})


def _in_steps(matrix: Vectors, most: int) -> dict[str, NDArray[Any]]:
    """Each row as whole numbers up to `most`, and the size of its step."""
    scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / most
    return {"weight": (matrix / scales[:, None]).round().astype(np.int8), "scale": scales}
