"""Section 3.2 of Rakha and Abbas: two tasks share the encoder, and each has its output and CRF."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from orthoner_train.data.batches import Batch
from orthoner_train.data.examples import Example
from orthoner_train.networks.tagger import Tagger
from orthoner_train.networks.vectors.tagger import VectorsTagger
from orthoner_train.objectives import label_loss
from orthoner_train.recipe import StageRecipe
from orthoner_train.stages import Loss


def add_task(
    model: VectorsTagger, labels: list[str], examples: Sequence[Example], batch_words: int
) -> Loss:
    """Gives the loss of both tasks, which adds a batch of so many words of the second to each."""
    second = VectorsTagger(labels, model.readers, model.network.words, model.lexicon, {})
    second.network.context.layers = model.network.context.layers
    model.add_module("second", second)
    batches = second.batches(examples, batch_words, np.random.default_rng(0))

    def loss(first: Tagger, batch: Batch, stage: StageRecipe) -> Tensor:
        other = batches[torch.randint(len(batches), ())]
        return label_loss(first, batch, stage) + label_loss(second, other, stage)

    return loss
