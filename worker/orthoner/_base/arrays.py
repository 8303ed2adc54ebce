"""Helpers for ragged data that is held as flat arrays, and for arrays that kernels read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.floating]
Bools = NDArray[np.bool_]
Hashes = NDArray[np.uint64]

_CACHE_LINE = 64


def starts_of(lengths: Ints) -> Ints:
    starts: Ints = lengths.cumsum() - lengths
    return starts


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The numbers from each start on, as many as its length says, one range after another."""
    shifts = (starts - starts_of(lengths)).repeat(lengths)
    shifts += np.arange(len(shifts))
    return shifts


def rounded_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit


def padded(array: NDArray[Any], *sizes: int) -> NDArray[Any]:
    """With zeros, up to these sizes of its leading axes."""
    shape = (*sizes, *array.shape[len(sizes) :])
    if shape == array.shape:
        return array
    return np.pad(array, [(0, want - have) for want, have in zip(shape, array.shape, strict=True)])


def aligned_zeros(size: int, kind: Any) -> NDArray[Any]:
    """Starting on a cache line, as a vector that lies across two is loaded twice."""
    memory = np.zeros(size * np.dtype(kind).itemsize + _CACHE_LINE, np.uint8)
    first: int = -memory.ctypes.data % _CACHE_LINE
    zeros: NDArray[Any] = memory[first : first + len(memory) - _CACHE_LINE].view(kind)
    return zeros


def aligned(array: NDArray[Any]) -> NDArray[Any]:
    copy = aligned_zeros(array.size, array.dtype)
    copy[:] = array.ravel()
    return copy
