"""A tagger that reads several tables' vectors, and cues beside them."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from orthoner._model.folder import ModelFolder
from orthoner._model.lexicon import Lexicon
from orthoner._model.vectors.table import Vectors
from orthoner._text.words import Words
from orthoner_train.alignment.dictionaries import Pair
from orthoner_train.alignment.lexicon import fit_lexicon
from orthoner_train.alignment.tables import Tables, load_tables
from orthoner_train.data.batches import Batch, embedded_once, on_device
from orthoner_train.data.examples import Example
from orthoner_train.networks.tagger import dimension_of
from orthoner_train.networks.vectors.encoder import WordEncoder, lists_in
from orthoner_train.networks.vectors.tagger import VectorsTagger
from orthoner_train.recipe import Recipe, TableRecipe

Cue = Callable[[Sequence[Example]], Vectors]  # gives [all their words, its width]

_CUE_SCALE = 3  # A rare flag would otherwise be lost among hundreds of numbers of unit variance.
# A list may hold every name of the training data, but it will not hold all later ones.
_CUELESS_SHARE = 0.3


def aligned_table(
    table: str | TableRecipe, recipe: Recipe, dictionaries: Mapping[str, list[Pair]], data: Path
) -> Lexicon:
    """Of a model only the table is taken, which no label has shaped. Matrices are fitted anew."""
    if isinstance(table, TableRecipe):
        tables = load_tables({"table": table}, data)
    else:
        own = ModelFolder.open(table).lexicon()
        tables = Tables(dict(own.tables), {}, {each: own.table(each) for each in own.tables})
    return fit_lexicon(tables, dict(dictionaries), recipe.alignment, data)


class WideTagger(VectorsTagger):
    """Like `plain`, which gives the shapes and spellings. The `others` only widen the vectors."""

    def __init__(
        self, plain: VectorsTagger, recipe: Recipe, others: Sequence[Lexicon], cues: Sequence[Cue]
    ) -> None:
        width = sum(map(dimension_of, [plain.lexicon, *others]))
        width += sum(cue([Example("en", ["a"], [])]).shape[1] for cue in cues)
        words = WordEncoder(recipe.encoder, width, lists_in(plain.state_dict()))
        super().__init__(plain.labels, plain.readers, words, plain.lexicon, {})
        self._others, self._cues = others, cues

    def look_up(self, examples: Sequence[Example]) -> tuple:
        tokens = Words.of([word for example in examples for word in example.words])
        tables = [embedded_once(tokens, examples, each) for each in (self.lexicon, *self._others)]
        none = np.empty((len(tokens), 0), np.float32)
        return tables, np.hstack([none, *(cue(examples) for cue in self._cues)])

    def tensors(self, batch: Batch) -> tuple[Tensor, Tensor]:
        (tables, cues), places = batch.pool.inputs, batch.places()
        parts = [on_device(own.vectors[rows[places]]) for own, rows in tables]
        is_shown = torch.rand(len(places), 1, 1).numpy() >= _CUELESS_SHARE * self.training
        parts = [each * each.size(2) ** 0.5 for each in parts]
        vectors = torch.cat([*parts, on_device(cues[places] * is_shown * _CUE_SCALE)], 2)
        (first, rows), *_ = tables
        # The network expects unit length, and scales by the root of the whole width.
        return vectors / vectors.size(2) ** 0.5, on_device(first.features[rows[places]])
