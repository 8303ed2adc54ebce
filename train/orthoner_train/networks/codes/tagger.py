"""The tagger on word codes: an encoder, a stack of BiLSTM layers, and a head for each reader.

A shallow reader is the first layers of a deeper one, so training the deep one trains both.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from orthoner._base.arrays import Ints, ranges, starts_of
from orthoner._model import folder as layout
from orthoner._model.lexicon import Lexicon
from orthoner._model.manifest import PIVOT
from orthoner._model.vectors.unigram_table import STORED, UnigramTable
from orthoner._model.word_inputs import LISTS, Arrays, WordInputs, word_inputs
from orthoner._text.words import Words
from orthoner_train.data.batches import Batch, embedded_once, on_device
from orthoner_train.data.examples import Example
from orthoner_train.networks.codes.encoder import Encoder, FixedPieces, dropped
from orthoner_train.networks.crf import array_of
from orthoner_train.networks.readers import LstmLayer, mirror_of
from orthoner_train.networks.tagger import Tagger
from orthoner_train.optimisers import WeightKind
from orthoner_train.recipe import CodesRecipe, ReaderRecipe, StageRecipe
from orthoner_train.run_folder import Weights


class Vocabulary(NamedTuple):
    """What is known of words before training. `lists` go into the model as they are."""

    lexicon: Lexicon
    lists: Arrays

    @classmethod
    def of(cls, weights: Weights) -> "Vocabulary":
        table, encoder = weights.arrays(layout.TABLE_FILE), weights.arrays(layout.ENCODER_FILE)
        alignments = dict(weights.arrays(layout.ALIGNMENT_FILE))
        lexicon = layout.lexicon_of(weights.manifest, alignments, UnigramTable.stored(table))
        return cls(lexicon, {**table, **{name: encoder[name] for name in LISTS}})


class Head(nn.Module):
    """Its hidden layer lets what stands before a word be weighed against what follows it."""

    def __init__(self, width: int, hidden: int, tags: int) -> None:
        super().__init__()
        self.inner = nn.Linear(width, hidden)
        self.output = nn.Linear(hidden, tags)

    def forward(self, states: Tensor) -> Tensor:
        emissions: Tensor = self.output(self.inner(states).relu())
        return emissions


class CodesTagger(Tagger):
    def __init__(
        self,
        labels: Sequence[str],
        readers: Mapping[str, ReaderRecipe],
        encoder: Encoder,
        vocabulary: Vocabulary,
    ) -> None:
        super().__init__(labels, readers, vocabulary.lexicon)
        self.encoder, self.lists = encoder, vocabulary.lists
        [hidden], tags = {each.hidden for each in readers.values()}, len(self.crf.start)
        self.layers = nn.ModuleList(
            LstmLayer(2 * hidden if depth else encoder.outer.out_features, hidden, True)
            for depth in range(max(each.layers for each in readers.values()))
        )
        self.heads = nn.ModuleList(Head(2 * hidden, each.head, tags) for each in readers.values())

    @classmethod
    def restored(cls, weights: Weights, recipe: CodesRecipe, reader: ReaderRecipe) -> "CodesTagger":
        manifest, words = weights.manifest, weights.arrays(layout.ENCODER_FILE)
        pieces, spellings = (
            words[f"{n}_steps"] * words[f"{n}_step"] for n in ("piece", "spelling")
        )
        encoder = Encoder(recipe, FixedPieces(torch.from_numpy(pieces)), words)
        model = cls(manifest.labels, {manifest.name: reader}, encoder, Vocabulary.of(weights))
        own = weights.arrays(layout.READER_FILE)
        given = {
            **{f"encoder.{name}": array for name, array in words.items()},
            "encoder.pieces.own": pieces,
            "encoder.spellings": spellings,
            **{re.sub("^head", "heads.0", name): array for name, array in own.items()},
            **{f"crf.{name}": array for name, array in weights.arrays(layout.CRF_FILE).items()},
        }
        model.load_state_dict({name: torch.from_numpy(given[name]) for name in model.state_dict()})
        return model

    @property
    def output(self) -> nn.Linear:
        return self.heads[0].output  # type: ignore[return-value]

    def look_up(self, examples: Sequence[Example]) -> tuple[WordInputs, Ints, Ints]:
        """The distinct words, where the pieces of each start, and each token's row among them."""
        table = self.lexicon.embedder(PIVOT).table
        assert isinstance(table, UnigramTable)
        tokens = Words.of([word for example in examples for word in example.words])
        tokens = table.in_context(tokens, np.array([len(each.words) for each in examples]))
        embedded, rows = embedded_once(tokens, examples, self.lexicon)
        words = word_inputs(embedded, self.lists)
        return words, starts_of(words.counts), rows

    def forward(self, batch: Batch, stage: StageRecipe | None = None) -> dict[str, Tensor]:
        """Each distinct word is encoded once a batch."""
        (vectors, pieces, counts, *others), piece_starts, token_rows = batch.pool.inputs
        places = batch.places()
        rows, tokens = np.unique(token_rows[places], return_inverse=True)
        own = pieces[ranges(piece_starts[rows], counts[rows])]
        words = WordInputs(vectors[rows], own, counts[rows], *(each[rows] for each in others))
        dropout, row_dropout = (stage.dropout, stage.row_dropout) if stage else (0, 0)
        codes = self.encoder(words, dropout, row_dropout)
        states = nn.functional.embedding(on_device(tokens.reshape(places.shape)).T, codes)
        readers = (stage and stage.readers) or self.readers
        return self.read(states, mirror_of(batch.lengths()[:, None], states), readers, dropout)

    def read(
        self, states: Tensor, mirror: Tensor, readers: Collection[str], dropout: float = 0.0
    ) -> dict[str, Tensor]:
        """From the codes, [time, batch, code]."""
        emissions = {}
        for depth in range(max(self.readers[name].layers for name in readers)):
            above = dropped(self.layers[depth](states, mirror), dropout)
            states = states + above if depth else above
            for (name, reader), head in zip(self.readers.items(), self.heads, strict=True):
                if name in readers and reader.layers == depth + 1:
                    emissions[name] = head(states).transpose(0, 1).float()
        return emissions

    def weight_kind(self, name: str) -> WeightKind:
        last = name.rpartition(".")[2]
        if last in ("own", "spellings"):
            return "sparse"
        if last in ("shapes", "counts", "languages") or name.startswith("crf."):
            return "fast"
        return "matrix" if last.startswith("weight") and ".output." not in name else "plain"

    def files(self, reader: str) -> dict[str, Arrays]:
        head = self.heads[list(self.readers).index(reader)]
        own = nn.ModuleDict({"layers": self.layers[: self.readers[reader].layers], "head": head})
        return {
            layout.TABLE_FILE: {name: self.lists[name] for name in STORED},
            layout.ENCODER_FILE: self.encoder.arrays() | {name: self.lists[name] for name in LISTS},
            layout.ALIGNMENT_FILE: layout.pack_alignment(dict(self.lexicon.alignments), {}),
            layout.READER_FILE: {name: array_of(each) for name, each in own.state_dict().items()},
            layout.CRF_FILE: self.crf.arrays(),
        }
