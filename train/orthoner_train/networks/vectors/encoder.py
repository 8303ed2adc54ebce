"""From a word's vector and features to a short code that does not depend on its context.

Each part takes vectors, [words, dimension], and features, [words, FEATURE_COLUMNS].
"""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from orthoner._engines.vector_input import CODE_LIMIT
from orthoner._model.vectors.table import TABLE_CLASSES
from orthoner._text import features as columns
from orthoner_train.networks.vectors.word_index import WordIndex
from orthoner_train.recipe import VectorsRecipe

MAX_LANGUAGES = 256
_CLASS_WIDTH = 16

Buffers = Mapping[str, Tensor]
# By a part's name: its WordIndex's buffers, and for a fixed list its `values`.
WordLists = Mapping[str, Buffers]


class Learned(nn.Module):
    """A learned vector for each known hash in some columns, and zeros for the others."""

    def __init__(self, buffers: Buffers, count: int, width: int) -> None:
        super().__init__()
        self.index = WordIndex(buffers)
        self.table = nn.Parameter(torch.zeros(self.index.row_count, width))
        self.first, self.end = columns.WORD_COLUMN, columns.WORD_COLUMN + count
        self.dropout, self.width = 0.0, count * width

    def forward(self, vectors: Tensor, features: Tensor) -> Tensor:
        rows = self.index(features[:, self.first : self.end])
        if self.training:
            # Whole vectors are dropped, and the rest not scaled: unseen words look just like this.
            rows = rows * (torch.rand(rows.shape, device=rows.device) >= self.dropout)
        return nn.functional.embedding(rows, self.table, 0).float().flatten(1)


class LookUp(nn.Module):
    """The aligned vector, a learned one, or their sum, which fine-tunes the training words."""

    def __init__(self, recipe: VectorsRecipe, dimension: int, lists: WordLists) -> None:
        super().__init__()
        self.width = dimension
        self.scale = 0.0 if recipe.lookup == "random" else math.sqrt(dimension)  # to unit variance
        self.learned = None
        if recipe.lookup != "pretrained":
            self.learned = Learned(lists["lookup"], 1, dimension)
            if recipe.lookup == "random":
                nn.init.normal_(self.learned.table[1:])
        self.dropout = nn.Dropout(0.0)

    def forward(self, vectors: Tensor, features: Tensor) -> Tensor:
        found = vectors * self.scale
        if self.learned is not None:
            found = found + self.learned(vectors, features)
        dropped: Tensor = self.dropout(found)
        return dropped


class Classes(nn.Module):
    def __init__(self, column: int, classes: int) -> None:
        super().__init__()
        self.column, self.width = column, _CLASS_WIDTH
        self.table = nn.Embedding(classes, _CLASS_WIDTH)

    def forward(self, vectors: Tensor, features: Tensor) -> Tensor:
        found: Tensor = self.table(features[:, self.column])
        return found


class Listed(nn.Module):
    """Fixed numbers for the words of a list."""

    values: Tensor

    def __init__(self, buffers: Buffers) -> None:
        super().__init__()
        self.index = WordIndex(buffers)
        self.register_buffer("values", buffers["values"])
        self.column, self.width = columns.WORD_COLUMN, self.values.size(1)
        self.dropout = 0.0

    def forward(self, vectors: Tensor, features: Tensor) -> Tensor:
        rows = self.index(features[:, self.column])
        if self.training:
            # A list may hold every word of the training data, but it will not hold all later ones.
            rows = rows * (torch.rand(rows.shape, device=rows.device) >= self.dropout)
        return nn.functional.embedding(rows, self.values).float()


class WordEncoder(nn.Module):
    def __init__(self, recipe: VectorsRecipe, dimension: int, lists: WordLists) -> None:
        super().__init__()
        parts: dict[str, LookUp | Classes | Learned | Listed] = {
            "lookup": LookUp(recipe, dimension, lists)
        }
        if recipe.shapes:
            parts["shapes"] = Classes(columns.SHAPE_COLUMN, columns.SHAPE_CLASSES)
        if recipe.table_facts:
            parts["table_facts"] = Classes(columns.TABLE_COLUMN, TABLE_CLASSES)
        if recipe.language:
            parts["language"] = Classes(columns.LANGUAGE_COLUMN, MAX_LANGUAGES)
        if recipe.spelling_rows:
            sizes = (columns.SPELLING_COLUMNS, recipe.spelling_width)
            parts["spelling"] = Learned(lists["spelling"], *sizes)
        for name in ("gazetteer", "capitals"):
            if name in lists:
                parts[name] = Listed(lists[name])
        self.parts = nn.ModuleDict(parts)
        self.projection = nn.Linear(sum(part.width for part in parts.values()), recipe.projection)
        self.limit = CODE_LIMIT

    def forward(self, vectors: Tensor, features: Tensor) -> Tensor:
        vectors, features = vectors.float(), features.long()
        found = [part(vectors, features) for part in self.parts.values()]
        # Bounded, so that int8 needs no scale that depends on the batch.
        codes: Tensor = self.projection(torch.cat(found, 1)).clamp(0.0, self.limit)
        return codes


def set_dropout(network: nn.Module, dropout: float, row_dropout: float) -> None:
    """The second hides whole rows of the tables, but those of the look-up only half as often."""
    for name, module in network.named_modules():
        if isinstance(module, nn.Dropout):
            module.p = dropout
        elif isinstance(module, Learned | Listed):
            module.dropout = row_dropout / 2 if ".lookup." in name else row_dropout


def lists_in(weights: Mapping[str, Tensor]) -> WordLists:
    """What it takes to build the encoder again for weights that were saved."""
    lists: dict[str, dict[str, Tensor]] = {}
    for name, tensor in weights.items():
        if path := name.partition("words.parts.")[2].split("."):
            lists.setdefault(path[0], {})[path[-1]] = tensor
    return lists
