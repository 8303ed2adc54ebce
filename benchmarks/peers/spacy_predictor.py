"""spaCy behind the interface that `orthoner evaluate` scores."""

import subprocess
from collections.abc import Sequence

import orjson

from benchmarks.peers import spacy_command
from orthoner._base.errors import DocumentError
from orthoner._evaluation.gold import Gold
from orthoner._evaluation.predictions import Prediction, prediction_of


class SpacyPredictor:
    name = "xx_ent_wiki_sm"
    labels = ("PER", "LOC", "ORG", "MISC")

    def __init__(self) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._spacy = subprocess.Popen(spacy_command("tag"), **pipes)

    def predict(self, batch: Sequence[Gold]) -> list[Prediction | DocumentError]:
        texts = [gold.document.text for gold in batch]
        self._spacy.stdin.write(orjson.dumps(texts) + b"\n")
        self._spacy.stdin.flush()
        found = orjson.loads(self._spacy.stdout.readline())
        return [
            prediction_of({"lang": "und", "entities": entities}, text)
            for text, entities in zip(texts, found, strict=True)
        ]

    def close(self) -> None:
        self._spacy.communicate()
