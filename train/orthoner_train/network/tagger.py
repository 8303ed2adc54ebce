"""The whole emission network, and with its CRF the trainable tagger."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from orthoner._base.arrays import starts_of
from orthoner._data.corpora.labelled import Span
from orthoner._evaluation.scoring import EntityCounts
from orthoner_train.crf_loss import CrfLoss
from orthoner_train.dataset import Dataset
from orthoner_train.network.context import Lstm, Window
from orthoner_train.network.encoder import WordEncoder, WordLists
from orthoner_train.recipe import NetworkRecipe

_SCORING_BATCH_WORDS = 4000


class Network(nn.Module):
    def __init__(self, recipe: NetworkRecipe, dimension: int, tags: int, lists: WordLists) -> None:
        super().__init__()
        self.words = WordEncoder(recipe, dimension, lists)
        self.context = Window(recipe, tags) if recipe.kind == "window" else Lstm(recipe, tags)

    def forward(self, vectors: Tensor, features: Tensor, lengths: Tensor) -> Tensor:
        """The tensors that Triton takes, to emissions [batch, time, tags]."""
        codes = self.words(vectors.flatten(0, 1), features.flatten(0, 1))
        emissions: Tensor = self.context(codes.view(vectors.size(0), vectors.size(1), -1), lengths)
        return emissions


class CrfTagger(nn.Module):
    def __init__(
        self, recipe: NetworkRecipe, dimension: int, labels: list[str], lists: WordLists
    ) -> None:
        super().__init__()
        self.labels = labels
        self.network = Network(recipe, dimension, 2 * len(labels) + 1, lists)
        self.crf = CrfLoss(2 * len(labels) + 1)

    def predictions(self, data: Dataset) -> Iterator[tuple[int, dict[Span, float]]]:
        """Each example's index, and its spans with their probabilities."""
        self.eval()
        decoder = self.crf.decoder()
        for members in data.plan(_SCORING_BATCH_WORDS, np.random.default_rng(0)):
            with torch.no_grad():
                batch = data.batch(members, self.crf.start.device)
                emissions = self.network(*batch[:3]).cpu().numpy()
            lengths = data.lengths[members]
            spans = decoder.spans(emissions[np.arange(lengths.max()) < lengths[:, None]], lengths)
            owners = np.searchsorted(lengths.cumsum(), spans.starts, side="right")
            shifts = starts_of(lengths)[owners]
            columns = (owners, spans.starts - shifts, spans.ends - shifts, *spans[2:])
            found: list[dict[Span, float]] = [{} for _ in members]
            for owner, start, end, label, score in zip(*(c.tolist() for c in columns), strict=True):
                found[owner][Span(start, end, self.labels[label])] = score
            yield from zip(members.tolist(), found, strict=True)

    def f1(self, data: Dataset) -> float:
        """Entity F1, over the labels that the data marks."""
        counts = EntityCounts()
        for index, spans in self.predictions(data):
            counts.add(data.examples[index].spans, spans)
        return counts.figures(set(self.labels) - data.examples[0].unmarked)["f1"]
