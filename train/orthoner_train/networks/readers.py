"""From word codes, [batch, time, width], to emissions, [batch, time, tags]."""

import torch
from torch import Tensor, nn

from orthoner_train.recipe import ReaderRecipe


class LstmLayer(nn.Module):
    """Reverses each sentence within its own length, so that padding never precedes a word.

    Packed sequences do the same, but need their lengths on the CPU and lose the fused kernels.
    """

    def __init__(self, width: int, hidden: int, is_bidirectional: bool) -> None:
        super().__init__()
        self.ahead = nn.LSTM(width, hidden)
        self.back = nn.LSTM(width, hidden) if is_bidirectional else None

    def forward(self, inputs: Tensor, mirror: Tensor) -> Tensor:
        """`inputs` is [time, batch, width]. `mirror` is the flat index that reverses sentences."""
        states: Tensor = self.ahead(inputs)[0]
        if self.back is not None:
            back, _ = self.back(inputs.flatten(0, 1).index_select(0, mirror).view_as(inputs))
            back = back.flatten(0, 1).index_select(0, mirror).view_as(back)
            states = torch.cat([states, back], 2)
        return states


def mirror_of(lengths: Tensor, inputs: Tensor) -> Tensor:
    """For `LstmLayer`. `lengths` is [batch, 1], and `inputs` [time, batch, width]."""
    time, batch = inputs.size(0), inputs.size(1)
    ends = lengths.to(inputs.device).long().transpose(0, 1)  # [1, batch]
    steps = torch.arange(time, device=inputs.device).unsqueeze(1)  # [time, 1]
    mirrored = torch.where(steps < ends, ends - 1 - steps, steps)
    return (mirrored * batch + torch.arange(batch, device=inputs.device)).flatten()


class Lstm(nn.Module):
    def __init__(self, recipe: ReaderRecipe, code: int, tags: int) -> None:
        super().__init__()
        is_bidirectional = recipe.kind == "bilstm"
        width = recipe.hidden * (1 + is_bidirectional)
        self.layers = nn.ModuleList(
            LstmLayer(width if depth else code, recipe.hidden, is_bidirectional)
            for depth in range(recipe.layers)
        )
        self.dropout = nn.Dropout(0.0)
        self.output = nn.Linear(width, tags)

    def forward(self, codes: Tensor, lengths: Tensor) -> Tensor:
        hidden = codes.transpose(0, 1).contiguous()
        mirror = mirror_of(lengths, hidden)
        for layer in self.layers:
            hidden = self.dropout(layer(hidden, mirror))
        emissions: Tensor = self.output(hidden)
        return emissions.transpose(0, 1).contiguous()


class Window(nn.Module):
    """Collobert et al.'s feed-forward net, on a word and its neighbours."""

    def __init__(self, recipe: ReaderRecipe, code: int, tags: int) -> None:
        super().__init__()
        size = 2 * recipe.neighbours + 1
        self.hidden = nn.Conv1d(code, recipe.hidden, size, padding=recipe.neighbours)
        self.dropout = nn.Dropout(0.0)
        self.output = nn.Linear(recipe.hidden, tags)

    def forward(self, codes: Tensor, lengths: Tensor) -> Tensor:
        is_word = torch.arange(codes.size(1), device=codes.device) < lengths.to(codes.device)
        hidden = self.hidden((codes * is_word.unsqueeze(2)).transpose(1, 2)).transpose(1, 2)
        emissions: Tensor = self.output(self.dropout(hidden.clamp(-1.0, 1.0)))
        return emissions
