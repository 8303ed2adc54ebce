"""The recipe for tuning on a user's files."""

import math
from collections.abc import Sequence
from dataclasses import replace as changed
from typing import NamedTuple

from msgspec.structs import replace

from orthoner._model.manifest import EncoderKind
from orthoner_train.data.datasets import Dataset
from orthoner_train.recipe import AugmentRecipe, CorpusRecipe, Recipe, StageRecipe


class _Usual(NamedTuple):
    """The first stage keeps its rate. The last also learns what was held out, at a falling one."""

    first: StageRecipe
    last_epochs: int
    least_words: int  # of an epoch. Shorter files are repeated.
    augment: AugmentRecipe = AugmentRecipe(recased=0.1, swapped_names=0.5)


_USUAL: dict[EncoderKind, _Usual] = {
    "codes": _Usual(
        StageRecipe(epochs=30, patience=3, batch_words=400, learning_rate=0.003), 4, 6000
    ),
    "vectors": _Usual(
        StageRecipe(epochs=30, patience=3, batch_words=150, learning_rate=0.002), 3, 3000
    ),
    # Scoring would take a third of its time. Unaltered sentences need the start's answers but once.
    "transformer": _Usual(
        StageRecipe(epochs=2, batch_words=150, learning_rate=0.0006, dropout=0),
        last_epochs=2,
        least_words=2000,
        augment=AugmentRecipe(),
    ),
}
_LATE_WEIGHT = 2.0  # of what only the last stage learns
_GOLD_SHARE, _MOST_GOLD_WEIGHT = 0.25, 10  # beside a teacher's labels


def usual_recipe(
    encoder: EncoderKind,
    name: str,
    labels: list[str],
    datasets: Sequence[Dataset],
    epochs: int | None = None,
    learning_rate: float | None = None,
) -> tuple[Recipe, list[Dataset]]:
    """The recipe, and the datasets with their weights. Given `epochs`, all are read so often."""
    usual = _USUAL[encoder]
    first = replace(usual.first, learning_rate=learning_rate or usual.first.learning_rate)
    last = replace(first, epochs=usual.last_epochs, patience=0)
    if not epochs:
        stages, datasets = [replace(first, schedule=(1, 1)), last], _weighted(datasets, usual)
    elif epochs > 1 and any(each.from_stage > 1 for each in datasets):
        late = math.ceil(epochs / 3)
        stages = [replace(last, epochs=epochs - late, schedule=(1, 1)), replace(last, epochs=late)]
        datasets = [changed(e, weight=epochs / late) if e.from_stage > 1 else e for e in datasets]
    else:
        stages = [replace(last, epochs=epochs)]
        datasets = [each for each in datasets if each.from_stage == 1]
    trained = (each for each in datasets if each.use == "train")
    corpus = [CorpusRecipe(path=e.origin.name, lang=e.shard.lang, train=True) for e in trained]
    recipe = Recipe(name=name, labels=labels, corpus=corpus, stage=stages, augment=usual.augment)
    return recipe, list(datasets)


def _weighted(datasets: Sequence[Dataset], usual: _Usual) -> list[Dataset]:
    early = [each for each in datasets if each.use == "train" and each.from_stage == 1]
    gold = sum(each.shard.size for each in early if each.origin.use == "labels")
    taught = sum(each.shard.size for each in early) - gold
    of_gold = min(max(1, _GOLD_SHARE * taught / max(gold, 1)), _MOST_GOLD_WEIGHT)
    repeats = max(1, usual.least_words / (of_gold * gold + taught))

    def weight(each: Dataset) -> float:
        own = of_gold if each.origin.use == "labels" else 1
        return repeats * own * (_LATE_WEIGHT if each.from_stage > 1 else 1)

    return [changed(each, weight=weight(each)) for each in datasets]
