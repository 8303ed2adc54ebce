"""A hash table inside a network, so that Triton needs no word list beside the model."""

from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

_PROBES = 4
_EMPTY = -1


def index_buffers(hashes: NDArray[np.int32], slots_each: float) -> dict[str, Tensor]:
    """`hashes` are distinct, and get the rows from 1 on. In a crowd, a late one may be left out."""
    size = int(slots_each * len(hashes)) + _PROBES
    keys, rows = [_EMPTY] * size, [0] * size
    for row, key in enumerate(hashes.tolist(), 1):
        for step in range(_PROBES):
            if keys[slot := (key + step) % size] == _EMPTY:
                keys[slot], rows[slot] = key, row
                break
    return {"keys": torch.tensor(keys).int(), "rows": torch.tensor(rows).int()}


class WordIndex(nn.Module):
    """From hashes to row numbers. Row 0 is for all that it does not know."""

    keys: Tensor
    rows: Tensor

    def __init__(self, buffers: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.register_buffer("keys", buffers["keys"])
        self.register_buffer("rows", buffers["rows"])
        self.row_count = int(self.rows.max()) + 1
        self.probes = _PROBES

    def forward(self, hashes: Tensor) -> Tensor:
        wanted = hashes.unsqueeze(-1)
        slots = (wanted + torch.arange(self.probes, device=hashes.device)) % self.keys.size(0)
        return (self.rows[slots].long() * (self.keys[slots].long() == wanted)).sum(-1)
