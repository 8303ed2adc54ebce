"""What each part of the distilling recipe adds: short runs of the small reader, on dev data."""

from collections.abc import Iterator
from dataclasses import replace as with_fields
from pathlib import Path
from statistics import fmean

import typer
from msgspec.structs import replace

from benchmarks.agreement import RECIPE
from orthoner_train import scoring
from orthoner_train.data.datasets import AGREEMENT
from orthoner_train.recipe import Recipe, StageRecipe
from orthoner_train.recipe_file import read_recipe
from orthoner_train.training import Training

_READER = "multilingual-small"
_DEV_WORDS = 5000


def _variants(whole: Recipe) -> Iterator[tuple[str, Recipe]]:
    def without(*inputs: str) -> Recipe:
        return replace(whole, encoder=replace(whole.encoder, without=list(inputs)))

    def unaltered(**shares: float) -> Recipe:
        return replace(whole, augment=replace(whole.augment, **shares))

    yield "All parts", whole
    yield "No matrices", without("matrices")
    yield "No gazetteer or case counts", without("gazetteer")
    yield "No romanised spelling", without("romanised")
    yield "No swapped names", unaltered(swapped_names=0)
    yield "No recasing or tweets", unaltered(recased=0, decorated=0)
    yield "No balancing", replace(whole, mix=replace(whole.mix, size_power=1, languages={}))
    yield "No teacher's labels", replace(whole, text=[replace(t, weight=1e-9) for t in whole.text])
    yield (
        "Adam, not Muon",
        replace(whole, stage=[replace(whole.stage[0], orthogonal_updates=False)]),
    )
    yield "All parts, another seed", replace(whole, seed=whole.seed + 1)


def _figures(training: Training) -> list[float]:
    gold, agreement, organisations, lower = [], [], [], []
    model, labels = training.model, scoring.main_labels(training.recipe.labels)
    for dataset in (each for each in training.datasets if each.use == "dev"):
        examples = dataset.shard.leading(_DEV_WORDS)
        made = scoring.predictions(model, examples)[_READER]
        (agreement if dataset.group == AGREEMENT else gold).append(scoring.f1(made, labels))
        if dataset.group != AGREEMENT and scoring.counted(made).gold["ORG"]:
            organisations.append(scoring.f1(made, ["ORG"]))
        if dataset.group != AGREEMENT and dataset.shard.lang == "en":
            recased = [with_fields(e, words=[w.lower() for w in e.words]) for e in examples]
            lower.append(scoring.f1(scoring.predictions(model, recased)[_READER], labels))
    return list(map(fmean, (gold, organisations, lower, agreement)))


def main(data: Path, run: Path, words: int = 800_000) -> None:
    """DATA is the folder that docs/training.md describes. RUN may be that of the real recipe."""
    recipe = read_recipe(RECIPE)
    stage = StageRecipe(words=words, learning_rate=0.008, orthogonal_updates=True)
    labelled = [each for each in recipe.text if not each.teacher]
    readers = {_READER: recipe.readers[_READER]}
    print("| Recipe | Gold | Its ORG | English in lower case | Agreement |\n|---|--:|--:|--:|--:|")
    for title, variant in _variants(replace(recipe, stage=[stage], text=labelled, readers=readers)):
        training = Training(variant, data, run)
        training.fit()
        print(f"| {title} | {' | '.join(f'{f1:.3f}' for f1 in _figures(training))} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
