"""The trainable side of `orthoner._model.word_encoder`."""

from collections.abc import Collection

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from orthoner._base.arrays import starts_of
from orthoner._model.word_encoder import CODE_SIZE, EPSILON, vector_scale
from orthoner._model.word_inputs import COUNT_CLASSES, SPELLINGS, Arrays, WordInputs, fact_count
from orthoner._text.features import SHAPE_CLASSES, SPELLING_COLUMNS
from orthoner_train.networks.crf import array_of
from orthoner_train.networks.vectors.encoder import MAX_LANGUAGES
from orthoner_train.recipe import CodesRecipe

_PIECE_HIDDEN = 256
_STEPS = 6  # to a root mean square: finer ones only make the file compress worse
_BLOCK = 20_000
_PIECE_SIZE = 0.5  # Left free, these vectors grow until they drown the other inputs.


class PieceVectors(nn.Module):
    """A network on a piece's frozen embedding, which reaches unseen pieces too, and its own row."""

    inputs: Tensor

    def __init__(self, inputs: Tensor, width: int) -> None:
        super().__init__()
        self.register_buffer("inputs", inputs, persistent=False)
        self.inner = nn.Linear(inputs.size(1), _PIECE_HIDDEN)
        self.outer = nn.Linear(_PIECE_HIDDEN, width)
        self.own = nn.Parameter(torch.zeros(len(inputs), width))

    def forward(self, pieces: Tensor, row_dropout: float = 0.0) -> Tensor:
        own = functional.embedding(pieces, self.own, sparse=True)
        is_kept = torch.rand(len(pieces), 1, device=pieces.device) >= row_dropout
        return self.general(pieces) + own * is_kept

    def general(self, pieces: Tensor) -> Tensor:
        vectors = self.outer(functional.gelu(self.inner(self.inputs[pieces].float())))
        return functional.rms_norm(vectors, vectors.shape[1:]) * _PIECE_SIZE


class FixedPieces(nn.Module):
    """A finished model's vectors, to be tuned as they are."""

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.own = nn.Parameter(vectors)

    def forward(self, pieces: Tensor, row_dropout: float = 0.0) -> Tensor:
        return functional.embedding(pieces, self.own, sparse=True)


class Encoder(nn.Module):
    """Words to codes between -1 and 1. `pieces` takes rows of the table to their vectors."""

    used: Tensor

    def __init__(
        self, recipe: CodesRecipe, pieces: PieceVectors | FixedPieces, lists: Arrays
    ) -> None:
        super().__init__()
        self.pieces, spelling_rows = pieces, len(lists["spelling_keys"])
        self.spellings = nn.Parameter(torch.zeros(spelling_rows + 1, recipe.spelling_width))
        self.shapes = nn.Parameter(torch.zeros(SHAPE_CLASSES, recipe.hidden))
        self.counts = nn.Parameter(torch.zeros(COUNT_CLASSES, recipe.hidden))
        self.languages = nn.Parameter(torch.zeros(MAX_LANGUAGES, recipe.hidden))
        nn.init.normal_(self.shapes, std=0.1)
        widths = _widths(recipe, fact_count(lists))
        self.inner = nn.Linear(sum(widths.values()), recipe.hidden)
        self.outer = nn.Linear(recipe.hidden, recipe.code)
        self.register_buffer("used", _used(widths, recipe.without), persistent=False)
        self.knows_language = "language" not in recipe.without

    def forward(self, words: WordInputs, dropout: float = 0.0, row_dropout: float = 0.0) -> Tensor:
        def tensor(array: np.typing.ArrayLike) -> Tensor:
            return torch.as_tensor(array, device=self.shapes.device)

        distinct, places = np.unique(words.pieces, return_inverse=True)
        # A last row of zeros, for words without a piece.
        pieces = functional.pad(self.pieces(tensor(distinct), row_dropout), (0, 0, 0, 1))
        firsts, padded = starts_of(words.counts), np.append(places, len(distinct))
        edges = np.where(words.counts > 0, [firsts, firsts + words.counts - 1], -1)
        spellings = tensor(words.spellings)
        # Whole rows are dropped, and the rest not scaled: unseen words look just like this.
        spellings = spellings * (torch.rand(spellings.shape, device=pieces.device) >= row_dropout)
        parts = [
            tensor(words.vectors) * vector_scale(words.vectors.shape[1]),
            functional.embedding_bag(tensor(places), pieces, tensor(firsts), mode="mean"),
            functional.embedding(tensor(padded[edges.T]), pieces).flatten(1),
            functional.embedding(spellings, self.spellings, 0, sparse=True).flatten(1),
            tensor(words.facts).float(),
        ]
        hidden = self.inner(torch.cat(parts, 1) * self.used)
        hidden = hidden + functional.embedding(tensor(words.shapes), self.shapes)
        counts = tensor(np.minimum(words.counts, COUNT_CLASSES - 1))
        hidden = hidden + functional.embedding(counts, self.counts)
        languages = tensor(words.languages * self.knows_language)
        hidden = hidden + functional.embedding(languages, self.languages)
        codes = self.outer(dropped(hidden.relu(), dropout))
        return (functional.rms_norm(codes, codes.shape[1:], eps=EPSILON) * CODE_SIZE).tanh()

    @torch.no_grad()
    def arrays(self) -> dict[str, np.ndarray]:
        """Each piece's vector is worked out once, and the two large tables are rounded to bytes."""
        blocks = torch.arange(len(self.pieces.own), device=self.shapes.device).split(_BLOCK)
        pieces = torch.cat([self.pieces(block) for block in blocks])
        dense = {
            name: array_of(weights)
            for name, weights in self.named_parameters()
            if not name.startswith(("pieces.", "spellings"))
        }
        dense["inner.weight"] *= array_of(self.used)
        if not self.knows_language:
            dense["languages"][:] = dense["languages"][0]
        return dense | _rounded("piece", pieces) | _rounded("spelling", self.spellings)


def _rounded(name: str, table: Tensor) -> dict[str, np.ndarray]:
    values = array_of(table)
    step = np.float32(max(np.sqrt(np.square(values).mean()), 1e-6) / _STEPS)
    steps = (values / step).round().clip(-127, 127).astype(np.int8)
    return {f"{name}_steps": steps, f"{name}_step": np.array([step])}


def dropped(values: Tensor, dropout: float) -> Tensor:
    """Dropout from a few masks that rows share, as a CPU draws random numbers slowly."""
    if not dropout:
        return values
    masks = functional.dropout(values.new_ones(64, values.size(-1)), dropout)
    return values * masks[torch.randint(len(masks), values.shape[:-1], device=values.device)]


def _widths(recipe: CodesRecipe, facts: int) -> dict[str, int]:
    return {
        "vectors": recipe.dimension,
        "pieces": 3 * recipe.piece_width,
        "spelling": SPELLING_COLUMNS * recipe.spelling_width,
        "romanised": (SPELLINGS - SPELLING_COLUMNS) * recipe.spelling_width,
        "gazetteer": facts,
    }


def _used(widths: dict[str, int], without: Collection[str]) -> Tensor:
    return torch.cat(
        [torch.full([size], float(name not in without)) for name, size in widths.items()]
    )
