"""The sentences that a model is least sure of, on which a slow teacher's time is best spent."""

from collections.abc import Sequence
from functools import cache

import numpy as np

import orthoner
from orthoner._base.arrays import Floats, Ints
from orthoner._messages.results import Entity
from orthoner._model.folder import ModelFolder
from orthoner_train.recipe import digest

_NAMES_THAT_COUNT = 3  # or lists and tables would always win
_SENTENCE_COST = 60  # in characters, or fragments would
_MISC_WORTH = 0.3


class UncertaintyRanker:
    def __init__(self, model: ModelFolder) -> None:
        self.identity = digest(model.manifest.checksums)
        self._tagger = cache(lambda: orthoner.load(model.path))

    def doubts(self, lang: str, sentences: Sequence[str]) -> Floats:
        """The expected number of wrong names for each character to be read."""
        results = self._tagger().tag({"text": text, "lang": lang} for text in sentences)
        wrong = [
            sum(sorted(map(_doubt, own["entities"]), reverse=True)[:_NAMES_THAT_COUNT])
            for own in results
        ]
        doubts: Floats = np.divide(wrong, [len(text) + _SENTENCE_COST for text in sentences])
        return doubts

    def hardest(self, lang: str, sentences: Sequence[str], share: float) -> Ints:
        """The numbers of that share of them, the hardest first."""
        order = np.argsort(-self.doubts(lang, sentences), kind="stable")
        return order[: round(share * len(sentences))]


def _doubt(entity: Entity) -> float:
    return (1 - entity["score"]) * (_MISC_WORTH if entity["label"] == "MISC" else 1)
