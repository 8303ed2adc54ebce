"""What Triton runs for a transformer: windows of pieces, end to end, to their emissions.

Its weights are in half precision. A GPU computes in that too, and a CPU in float32.
"""

from collections.abc import Mapping
from typing import Final

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence

from orthoner._engines import code_input, piece_encoder
from orthoner._model.base_weights import AdaptedBase
from orthoner._model.manifest import Base
from orthoner._model.vectors.table import Vectors
from orthoner._model.word_inputs import Arrays
from orthoner_train.export.ragged import flatten_weights, packing, places_in_sentences


class Linear(nn.Module):
    def __init__(self, weight: Vectors, bias: Vectors) -> None:
        super().__init__()
        self.weight, self.bias = _half(weight), _half(bias)

    def forward(self, states: Tensor) -> Tensor:
        return functional.linear(states, self.weight.to(states.dtype), self.bias.to(states.dtype))


class Norm(nn.Module):
    def __init__(self, weight: Vectors, bias: Vectors, epsilon: float) -> None:
        super().__init__()
        self.weight, self.bias, self.epsilon = _half(weight), _half(bias), epsilon

    def forward(self, states: Tensor) -> Tensor:
        weight, bias = self.weight.to(states.dtype), self.bias.to(states.dtype)
        return functional.layer_norm(states, [len(weight)], weight, bias, self.epsilon)


class Layer(nn.Module):
    def __init__(self, parts: Mapping[str, nn.Module], prefix: str, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.attend, self.mix = parts[f"{prefix}.attend"], parts[f"{prefix}.mix"]
        self.widen, self.narrow = parts[f"{prefix}.widen"], parts[f"{prefix}.narrow"]
        self.first_norm = parts[f"{prefix}.first_norm"]
        self.second_norm = parts[f"{prefix}.second_norm"]

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """`mask` is [blocks, 1, block, 3 * block]: which pieces around a block each may see."""
        block = mask.shape[2]
        projected = self.attend(states).reshape(len(states), 3, self.heads, -1)
        around = _with_neighbours(projected, block).permute(1, 0, 2, 4, 3)
        queries = around[0][:, :, block : 2 * block]
        seen = functional.scaled_dot_product_attention(queries, around[1], around[2], mask)
        seen = seen.transpose(1, 2).reshape(-1, states.shape[1])[: len(states)]
        states = self.first_norm(states + self.mix(seen))
        result: Tensor = self.second_norm(states + self.narrow(functional.gelu(self.widen(states))))
        return result


class RaggedTransformer(nn.Module):
    """Attention runs on blocks as long as the longest window, each with the two beside it.

    So memory grows with the pieces alone. Padding would multiply it for a batch of short windows
    with one long one.
    """

    start_column: Final[int] = code_input.START_COLUMN
    id_column: Final[int] = piece_encoder.ID_COLUMN

    def __init__(self, base: Base, weights: AdaptedBase, reader: Arrays) -> None:
        super().__init__()
        self.pieces = _half(torch.cat([_half(rows) for rows in weights.embeddings()]))
        self.positions = _half(weights.positions())
        parts = {
            name: Linear(weight, bias) if weight.ndim == 2 else Norm(weight, bias, base.epsilon)
            for name, weight, bias in weights.others()
        }
        self.norm = parts["norm"]
        self.layers = nn.ModuleList(
            Layer(parts, f"layers.{n}", base.heads) for n in range(base.layers)
        )
        self.reader = _Reader(reader)

    def forward(self, codes: Tensor) -> Tensor:
        """From [pieces, 2], whose first is a start, to [pieces, 2 * tags]."""
        # A window too long or an id too large is another client's fault, and must stop nothing.
        places = places_in_sentences(codes[:, self.start_column] != 0) % len(self.positions)
        ids = codes[:, self.id_column].clamp(0, len(self.pieces) - 1)
        kind = torch.float16 if codes.is_cuda else torch.float32
        states = self.norm(self.pieces[ids].to(kind) + self.positions[places].to(kind))
        block = (int(places.max()) // 8 + 1) * 8
        owners = _with_neighbours((places == 0).cumsum(0), block)
        mask = (owners[:, block : 2 * block, None] == owners[:, None])[:, None]
        for layer in self.layers:
            states = layer(states, mask)
        emissions: Tensor = self.reader(states.float(), places)
        return emissions


class _Reader(nn.Module):
    def __init__(self, weights: Arrays) -> None:
        super().__init__()
        inner, width = weights["project.weight"].shape
        self.norm, self.project = nn.LayerNorm(width), nn.Linear(width, inner)
        self.lstm = nn.LSTM(inner, inner // 2, bidirectional=True)
        self.output = nn.Linear(inner, len(weights["output.bias"]))
        self.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})
        flatten_weights(self.lstm)

    def forward(self, states: Tensor, places: Tensor) -> Tensor:
        order, sizes = packing(places)
        states = self.project(self.norm(states))[order]
        states = states + self.lstm(PackedSequence(states, sizes, None, None))[0].data
        emissions: Tensor = self.output(states)[order.argsort()]
        return emissions


def _with_neighbours(rows: Tensor, block: int) -> Tensor:
    """From [pieces, ...] to [blocks, ..., 3 * block], with zeros beyond both ends."""
    padded = rows.new_zeros([len(rows) + 2 * block + -len(rows) % block] + list(rows.shape[1:]))  # noqa: RUF005
    padded[block : block + len(rows)] = rows
    return padded.unfold(0, 3 * block, block)


def _half(array: Vectors | Tensor) -> nn.Parameter:
    return nn.Parameter(torch.as_tensor(array).half(), requires_grad=False)
