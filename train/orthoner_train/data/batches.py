"""Sentences that are looked up together, and their batches."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from orthoner._base.arrays import Bools, Ints, starts_of
from orthoner._model.lexicon import Lexicon
from orthoner._model.vectors.embedder import Embedded, embed_runs
from orthoner._text.words import Words
from orthoner_train.data.examples import Example
from orthoner_train.data.tags import TagScheme
from orthoner_train.devices import best_device


class Pool:
    """Examples, with the `inputs` that a tagger looked up for them."""

    def __init__(self, examples: Sequence[Example], inputs: Any, tags: TagScheme) -> None:
        self.examples, self.inputs = examples, inputs
        self.lengths = np.array([len(example.words) for example in examples])
        self.firsts = starts_of(self.lengths)
        self.evidence = tags.evidence_of(examples)

    def batches(self, words: int, chance: np.random.Generator, by_length: bool) -> list["Batch"]:
        """Batches of about so many words, in a random order."""
        order = np.lexsort((chance.random(len(self.lengths)), self.lengths * by_length))
        plan = np.split(order, np.flatnonzero(np.diff(self.lengths[order].cumsum() // words)) + 1)
        return [Batch(self, plan[index]) for index in chance.permutation(len(plan))]


class Batch(NamedTuple):
    pool: Pool
    members: Ints  # the sentences' numbers in the pool

    def lengths(self) -> Tensor:
        return on_device(self.pool.lengths[self.members])

    def places(self) -> Ints:
        """[sentences, time]: the numbers of their words among all of the pool."""
        lengths = self.pool.lengths[self.members, None]
        # The last word stands in as padding, which neither the network nor the loss reads.
        steps: Ints = np.minimum(np.arange(lengths.max()), lengths - 1)
        return self.pool.firsts[self.members, None] + steps

    def is_word(self) -> Bools:
        """[sentences, time]: false for padding."""
        lengths = self.pool.lengths[self.members, None]
        is_word: Bools = np.arange(lengths.max()) < lengths
        return is_word

    def evidence(self) -> Tensor:
        """[sentences, time, tags]: 0 where the labels allow a tag, and -inf where not."""
        return on_device(self.pool.evidence[self.places()])


def embedded_once(
    tokens: Words, examples: Sequence[Example], lexicon: Lexicon
) -> tuple[Embedded, Ints]:
    """Each language's distinct words among the examples' `tokens`, and each token's row in them."""
    languages, numbers = np.unique([each.lang for each in examples], return_inverse=True)
    language_of = np.repeat(numbers, [len(each.words) for each in examples])
    _, kinds = np.unique(tokens.hashes(), return_inverse=True)
    _, chosen, rows = np.unique(
        language_of * len(tokens) + kinds, return_index=True, return_inverse=True
    )
    embedders = map(lexicon.embedder, languages.tolist())
    runs = list(zip(embedders, np.bincount(language_of[chosen]).tolist(), strict=True))
    return embed_runs(tokens.take(chosen), runs), rows


def on_device(array: np.typing.ArrayLike) -> Tensor:
    return torch.as_tensor(array, device=best_device())
