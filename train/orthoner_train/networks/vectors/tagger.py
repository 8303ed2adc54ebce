"""The tagger on word vectors: the network that Triton runs, and its CRF."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from orthoner._model import folder as layout
from orthoner._model.lexicon import Lexicon
from orthoner._model.vectors.bert_import import Projection
from orthoner._model.word_inputs import Arrays
from orthoner._text.features import LANGUAGE_COLUMN
from orthoner._text.words import Words
from orthoner_train.data.batches import Batch, embedded_once, on_device
from orthoner_train.data.examples import Example
from orthoner_train.networks.readers import Lstm, Window
from orthoner_train.networks.tagger import Tagger
from orthoner_train.networks.vectors.encoder import WordEncoder, lists_in, set_dropout
from orthoner_train.recipe import ReaderRecipe, StageRecipe, VectorsRecipe
from orthoner_train.run_folder import NETWORK_FILE, Weights

# Sentences shown as in an untrained language, so that the network also learns what that means.
_ANONYMOUS_SHARE = 0.25


class Network(nn.Module):
    def __init__(self, words: WordEncoder, reader: ReaderRecipe, tags: int) -> None:
        super().__init__()
        self.words = words
        kind = Window if reader.kind == "window" else Lstm
        self.context = kind(reader, words.projection.out_features, tags)

    def forward(self, vectors: Tensor, features: Tensor, lengths: Tensor) -> Tensor:
        """The tensors that Triton takes, to emissions [batch, time, tags]."""
        codes = self.words(vectors.flatten(0, 1), features.flatten(0, 1))
        emissions: Tensor = self.context(codes.view(vectors.size(0), vectors.size(1), -1), lengths)
        return emissions


class VectorsTagger(Tagger):
    def __init__(
        self,
        labels: Sequence[str],
        readers: Mapping[str, ReaderRecipe],
        words: WordEncoder,
        lexicon: Lexicon,
        projections: dict[str, Projection],
    ) -> None:
        super().__init__(labels, readers, lexicon)
        [reader] = readers.values()
        self.network, self._projections = Network(words, reader, len(self.crf.start)), projections

    @classmethod
    def restored(
        cls, weights: Weights, recipe: VectorsRecipe, reader: ReaderRecipe
    ) -> "VectorsTagger":
        manifest, alignment = weights.manifest, dict(weights.arrays(layout.ALIGNMENT_FILE))
        state = {name: torch.from_numpy(a) for name, a in weights.arrays(NETWORK_FILE).items()}
        words = WordEncoder(recipe, manifest.dimension, lists_in(state))
        lexicon = layout.lexicon_of(manifest, alignment)
        _, projections = layout.unpack_alignment(alignment, manifest)
        model = cls(manifest.labels, {manifest.name: reader}, words, lexicon, projections)
        model.load_state_dict(state)
        return model

    @property
    def output(self) -> nn.Linear:
        return self.network.context.output

    def look_up(self, examples: Sequence[Example]) -> tuple[np.ndarray, ...]:
        """The distinct words' vectors and features, and each token's row among them."""
        tokens = Words.of([word for example in examples for word in example.words])
        embedded, rows = embedded_once(tokens, examples, self.lexicon)
        return embedded.vectors.astype(np.float16), embedded.features, rows  # as Triton gets them

    def tensors(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The vectors and the features, each [sentences, time, width]."""
        vectors, features, token_rows = batch.pool.inputs
        rows = token_rows[batch.places()]
        return on_device(vectors[rows]), on_device(features[rows])

    def forward(self, batch: Batch, stage: StageRecipe | None = None) -> dict[str, Tensor]:
        vectors, features = self.tensors(batch)
        self.network.train(stage is not None)
        if stage:
            set_dropout(self.network, stage.dropout, stage.row_dropout)
            features[torch.rand(len(features)) < _ANONYMOUS_SHARE, :, LANGUAGE_COLUMN] = 0
        emissions = self.network(vectors, features, batch.lengths()[:, None])
        return dict.fromkeys(self.readers, emissions.float())

    def files(self, reader: str) -> dict[str, Arrays]:
        alignments = dict(self.lexicon.alignments)
        return {
            NETWORK_FILE: {name: each.cpu().numpy() for name, each in self.state_dict().items()},
            layout.ALIGNMENT_FILE: layout.pack_alignment(alignments, self._projections),
        }
