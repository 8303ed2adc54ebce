"""The emission network: a stack of BiLSTM layers over word vectors and spelling features."""

import math

import torch
from torch import Tensor, nn

from orthoner._text.features import FEATURE_COLUMNS, SHAPE_CLASSES
from orthoner_train.recipe import NetworkRecipe

_SHAPE_WIDTH = 16


class BiLstmLayer(nn.Module):
    """Reverses each sentence within its own length, so that padding never precedes a word.

    Packed sequences do the same, but need their lengths on the CPU and lose the fused kernels.
    """

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.ahead = nn.LSTM(width, hidden)
        self.back = nn.LSTM(width, hidden)

    def forward(self, inputs: Tensor, mirror: Tensor) -> Tensor:
        """`inputs` is [time, batch, width]. `mirror` is the flat index that reverses sentences."""
        ahead, _ = self.ahead(inputs)
        back, _ = self.back(inputs.flatten(0, 1).index_select(0, mirror).view_as(inputs))
        return torch.cat([ahead, back.flatten(0, 1).index_select(0, mirror).view_as(back)], 2)


class Spelling(nn.Module):
    """Learned vectors for the hashes of a word, its start and its end."""

    def __init__(self, recipe: NetworkRecipe) -> None:
        super().__init__()
        self.rows = max(recipe.spelling_rows, 1)
        self.dropout = recipe.spelling_dropout if recipe.spelling_rows else 1.0
        # Zeros at first, so that a spelling never seen in training says nothing.
        self.table = nn.Parameter(
            torch.zeros((FEATURE_COLUMNS - 1) * self.rows, recipe.spelling_width)
        )

    def forward(self, hashes: Tensor) -> Tensor:
        rows = hashes % self.rows + self.rows * torch.arange(hashes.size(2), device=hashes.device)
        found = nn.functional.embedding(rows, self.table).float()
        if self.training:
            # Whole vectors are dropped, and the rest not scaled: unseen words look just like this.
            found = found * (torch.rand(rows.shape, device=rows.device) >= self.dropout).unsqueeze(
                3
            )
        return found.flatten(2)


class BiLstm(nn.Module):
    def __init__(self, recipe: NetworkRecipe, dimension: int, tags: int) -> None:
        super().__init__()
        self.scale = math.sqrt(dimension)  # from unit length to unit variance
        self.shapes = nn.Embedding(SHAPE_CLASSES, _SHAPE_WIDTH)
        self.spelling = Spelling(recipe)
        width = dimension + _SHAPE_WIDTH + (FEATURE_COLUMNS - 1) * recipe.spelling_width
        self.projection = nn.Linear(width, recipe.projection)
        self.layers = nn.ModuleList(
            BiLstmLayer(2 * recipe.hidden if depth else recipe.projection, recipe.hidden)
            for depth in range(recipe.layers)
        )
        self.dropout = nn.Dropout(recipe.dropout)
        self.output = nn.Linear(2 * recipe.hidden, tags)

    def forward(self, vectors: Tensor, features: Tensor, lengths: Tensor) -> Tensor:
        """The tensors of `orthoner._engines.engine.Batch`, to emissions [batch, time, tags]."""
        features = features.long()
        words = [
            self.dropout(vectors.float() * self.scale),
            self.shapes(features[:, :, 0]),
            self.spelling(features[:, :, 1:]),
        ]
        hidden = self.projection(torch.cat(words, 2)).relu().transpose(0, 1).contiguous()

        batch, time = vectors.size(0), vectors.size(1)
        ends = lengths.to(vectors.device).long().transpose(0, 1)  # [1, batch]
        steps = torch.arange(time, device=vectors.device).unsqueeze(1)  # [time, 1]
        mirrored = torch.where(steps < ends, ends - 1 - steps, steps)
        mirror = (mirrored * batch + torch.arange(batch, device=vectors.device)).flatten()
        for layer in self.layers:
            hidden = self.dropout(layer(hidden, mirror))
        emissions: Tensor = self.output(hidden)
        return emissions.transpose(0, 1).contiguous()
