"""Tuning on some sentences of a described corpus, scored on its test part."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.described import LABELS, DescribedSet, described_sets
from orthoner._model.folder import SMALL_MODEL, ModelFolder
from orthoner_train.data.datasets import dataset_of
from orthoner_train.data.examples import LabelledText, document_examples
from orthoner_train.data.tags import UNKNOWN, TagScheme
from orthoner_train.finetune.effect import Row
from orthoner_train.finetune.tune import tune, usual_recipe


def part(data: Path, corpus: str, name: str) -> DescribedSet:
    return next(described_sets(data, name, corpus))


def marked(own: DescribedSet) -> list[LabelledText]:
    return [
        LabelledText(own.lang, text, [span for span in spans if span.label in (*LABELS, UNKNOWN)])
        for text, spans in zip(own.texts, own.spans, strict=True)
    ]


def words_in(documents: Iterable[LabelledText]) -> int:
    return sum(len(each.text.split()) for each in documents)


def tuned_f1(taught: Sequence[LabelledText], test: Sequence[LabelledText]) -> Row:
    """As `train` tunes and scores. Nothing is held out, and `test` decides nothing."""
    base = ModelFolder.open(SMALL_MODEL)
    labels = base.manifest.labels
    unmarked, scheme = frozenset(labels) - set(LABELS), TagScheme(labels)
    with tempfile.TemporaryDirectory() as run:
        datasets = [
            dataset_of(list(document_examples(own, unmarked)), use, "trial", scheme, Path(run))
            for use, own in (("train", taught), ("test", test))
        ]
        recipe = usual_recipe(base.manifest, "trial", labels, datasets)
        return tune(base, recipe, datasets, Path(run)).held_out[0]
