"""The sentences that a model is least sure of, on which a slow teacher's time is best spent."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from orthoner._base.arrays import Floats
from orthoner._engines.loading import load_model
from orthoner._model.folder import ModelFolder
from orthoner._model.label_set import LabelSet
from orthoner._model.settings import ModelSettings
from orthoner._pipeline.cascade import expected_mistakes
from orthoner._pipeline.reading import ChunkReader
from orthoner._pipeline.spans import Group, chunks_of
from orthoner._pipeline.statistics import Statistics
from orthoner._text.batch import TextBatch
from orthoner_train.recipe import digest

_MISTAKES_THAT_COUNT = 2  # or lists and tables would always win
_SENTENCE_COST = 20  # in words, or fragments would
_BLOCK = 2000  # sentences


class UncertaintyRanker:
    def __init__(self, model: ModelFolder) -> None:
        self.identity = digest(model.manifest.checksums)
        self._labels = LabelSet(model.manifest, "coarse")
        self._model = cache(lambda: load_model(ModelSettings(), model))

    def doubts(self, lang: str, sentences: Sequence[str]) -> Floats:
        """The expected number of wrong and missed names for each word to be read."""
        reader = ChunkReader(self._model(), self._labels, Statistics(), with_odds=True)
        mistakes, words = np.zeros((2, len(sentences)))
        for first in range(0, len(sentences), _BLOCK):
            batch = TextBatch(sentences[first : first + _BLOCK])
            chunks = chunks_of(Group(batch, [lang] * len(batch.texts)))
            for chunk, _, reading in reader.read(each for each in chunks if len(each[0].lengths)):
                owners = first + batch.document_of(chunk.windows.starts)
                np.add.at(mistakes, owners, expected_mistakes(chunk, reading, self._labels))
                np.add.at(words, owners, chunk.lengths)
        doubts: Floats = mistakes.clip(max=_MISTAKES_THAT_COUNT) / (words + _SENTENCE_COST)
        return doubts
