"""What training needs of a network, whatever its encoder."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from orthoner._model.lexicon import Lexicon
from orthoner._model.manifest import PIVOT
from orthoner._model.word_inputs import Arrays
from orthoner_train.data.batches import Batch, Pool
from orthoner_train.data.examples import Example
from orthoner_train.data.tags import TagScheme
from orthoner_train.networks.crf import CrfLoss
from orthoner_train.optimisers import WeightKind
from orthoner_train.recipe import ReaderRecipe, StageRecipe

_NEW_TAG_BIAS = -3.0


class Tagger(nn.Module):
    """An encoder, one or more named readers, and their CRF. Each reader becomes a model."""

    pads_batches = True  # so it wants sentences of like length together

    def __init__(
        self, labels: Sequence[str], readers: Mapping[str, ReaderRecipe], lexicon: Lexicon
    ) -> None:
        super().__init__()
        self.labels, self.readers, self.tags = list(labels), dict(readers), TagScheme(labels)
        self.lexicon, self.crf = lexicon, CrfLoss(2 * len(labels) + 1)

    def batches(
        self, examples: Sequence[Example], words: int, chance: np.random.Generator
    ) -> list[Batch]:
        """Batches of about so many words, in a random order."""
        if not examples:
            return []
        pool = Pool(examples, self.look_up(examples), self.tags)
        return pool.batches(words, chance, self.pads_batches)

    def with_labels(self, labels: Sequence[str]) -> "Tagger":
        """A copy of a tagger of one reader, with more labels after its own.

        A new label begins as an unlikely kind of organisation, or else of the first label.
        """
        frozen = (each for each in self.parameters() if not each.requires_grad)
        model = copy.deepcopy(self, {id(each): each for each in (*frozen, self.lexicon, self.tags)})
        old, like = len(self.crf.start), self.labels.index("ORG") if "ORG" in self.labels else 0
        new = [2 * like + 1, 2 * like + 2] * (len(labels) - len(self.labels))
        copied = torch.tensor([*range(old), *new])
        model.labels, model.crf = list(labels), CrfLoss(len(copied))
        model.tags = TagScheme(labels, labels[len(self.labels) :])
        scores = {name: each[copied] for name, each in self.crf.state_dict().items()}
        model.crf.load_state_dict(scores | {"transitions": scores["transitions"][:, copied]})
        output = model.output
        weight, bias = (e.data.unflatten(0, (-1, old))[:, copied] for e in output.parameters())
        bias[:, old:] += _NEW_TAG_BIAS
        output.weight, output.bias = (
            nn.Parameter(weight.flatten(0, 1)),
            nn.Parameter(bias.flatten()),
        )
        return model

    @property
    def output(self) -> nn.Linear:
        """The first reader's last layer, which gives one or more sets of emissions."""
        raise NotImplementedError

    def look_up(self, examples: Sequence[Example]) -> Any:
        """All that `forward` reads of the examples' words, by the code that serves."""
        raise NotImplementedError

    def forward(self, batch: Batch, stage: StageRecipe | None = None) -> dict[str, Tensor]:
        """Emissions, [sentences, time, tags], by reader and the shallowest first.

        With a stage, they are those of its readers and have its dropout.
        """
        raise NotImplementedError

    def weight_kind(self, name: str) -> WeightKind:
        """How the weights of that name are best updated."""
        return "plain"

    def files(self, reader: str) -> dict[str, Arrays]:
        """The weights of that reader's model, by the name of their file."""
        raise NotImplementedError


def dimension_of(lexicon: Lexicon) -> int:
    """Of its vectors, or 0 if it has no table."""
    return int(lexicon.embedder(PIVOT).table.matrix.shape[1]) if lexicon.tables else 0
