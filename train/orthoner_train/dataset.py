"""Examples as flat arrays, embedded by the code that serves, and cut into padded batches."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from orthoner._data.corpora.labelled import Span
from orthoner._model.lexicon import Lexicon
from orthoner._text.features import Features
from orthoner._text.windows import WINDOW_TOKENS
from orthoner._text.words import Words
from orthoner_train.examples import Example
from orthoner_train.targets import tag_evidence


class TrainingBatch(NamedTuple):
    vectors: Tensor  # [batch, time, dimension]
    features: Tensor  # [batch, time, FEATURE_COLUMNS]
    lengths: Tensor  # [batch, 1]
    evidence: Tensor  # [batch, time, tags]


class Dataset:
    def __init__(self, examples: Sequence[Example], labels: list[str], lexicon: Lexicon) -> None:
        self.examples = [part for example in examples for part in within_window(example)]
        self.lengths = np.array([len(example.words) for example in self.examples])
        self._firsts = self.lengths.cumsum() - self.lengths
        self._evidence = np.concatenate([tag_evidence(each, labels) for each in self.examples])

        vocabularies: dict[str, dict[str, int]] = {}
        for example in self.examples:
            vocabularies.setdefault(example.lang, {}).update(dict.fromkeys(example.words, 0))
        embedded, rows = [], 0
        for lang, row_of in vocabularies.items():
            words = list(row_of)
            vectors, features, *_ = lexicon.embedder(lang).embed(Words.of(words))
            embedded.append((vectors.astype(np.float16), features))  # as Triton receives them
            row_of.update(zip(words, range(rows, rows + len(words)), strict=True))
            rows += len(words)
        self._vectors, self._features = map(np.concatenate, zip(*embedded, strict=True))
        self._rows = np.array(
            [vocabularies[each.lang][word] for each in self.examples for word in each.words]
        )

    @property
    def dimension(self) -> int:
        return int(self._vectors.shape[1])

    def features(self) -> Features:
        """[tokens, FEATURE_COLUMNS]"""
        features: Features = self._features[self._rows]
        return features

    def plan(self, batch_words: int, chance: np.random.Generator) -> list[NDArray[np.int64]]:
        """Batches of examples of like length, in random order."""
        order = np.lexsort((chance.random(len(self.lengths)), self.lengths))
        batch_of = self.lengths[order].cumsum() // batch_words
        batches = np.split(order, np.flatnonzero(np.diff(batch_of)) + 1)
        return [batches[index] for index in chance.permutation(len(batches))]

    def batch(self, members: NDArray[np.int64], device: torch.device) -> TrainingBatch:
        lengths = self.lengths[members, None]
        # The last word stands in as padding, which neither the network nor the loss reads.
        tokens = self._firsts[members, None] + np.minimum(np.arange(lengths.max()), lengths - 1)
        rows = self._rows[tokens]
        arrays = (self._vectors[rows], self._features[rows], lengths, self._evidence[tokens])
        return TrainingBatch(*(torch.from_numpy(array).to(device) for array in arrays))


def within_window(example: Example) -> Iterator[Example]:
    """Cuts a long example, between names where it can."""
    if len(example.words) <= WINDOW_TOKENS:
        yield example
        return
    start = 0
    while start < len(example.words):
        end = start + WINDOW_TOKENS
        end = next((s.start for s in example.spans if start < s.start < end < s.end), end)
        spans = [
            Span(max(span.start - start, 0), min(span.end, end) - start, span.label)
            for span in example.spans
            if span.start < end and span.end > start
        ]
        soft = None if example.soft is None else example.soft[start:end]
        yield replace(example, words=example.words[start:end], spans=spans, soft=soft)
        start = end
