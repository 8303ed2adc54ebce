"""Runs a recipe's stages: draws from the datasets, and hands a tagger's batches to the loop."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from statistics import fmean

import numpy as np
from torch import Tensor

from orthoner._base.errors import SetupError
from orthoner_train import scoring
from orthoner_train.alignment.dictionaries import Pair
from orthoner_train.data.batches import Batch
from orthoner_train.data.datasets import Dataset
from orthoner_train.data.examples import Example
from orthoner_train.data.mixture import Mixture
from orthoner_train.data.shards import Shard
from orthoner_train.devices import best_device
from orthoner_train.loop import Loop, Stage
from orthoner_train.networks.tagger import Tagger
from orthoner_train.objectives import label_loss
from orthoner_train.optimisers import Optimisers
from orthoner_train.recipe import Recipe, StageRecipe, digest

Loss = Callable[[Tagger, Batch, StageRecipe], Tensor]
Draw = Callable[[Mixture, int, np.random.Generator], list[Example]]


@dataclass(frozen=True)
class Stages:
    """`start` stands for whatever else than the recipe and the datasets shapes the result."""

    recipe: Recipe
    datasets: Sequence[Dataset]
    run: Path
    start: object = None
    dictionaries: Mapping[str, Sequence[Pair]] = field(default_factory=dict)

    def shards(self, number: int) -> list[tuple[Shard, float]]:
        """Those that a stage draws from, with their weights. The first stage is number 0."""
        own = (each for each in self.datasets if each.use == "train")
        return [(each.shard, each.weight) for each in own if each.from_stage <= number + 1]

    def mixture(self, number: int) -> Mixture:
        augment = self.recipe.stage[number].augment or self.recipe.augment
        return Mixture(self.shards(number), self.recipe.mix, augment, self.dictionaries)

    def checkpoints(self) -> list[Path]:
        """Each is named after the stages before it too, so later stages may be changed."""
        recipe, paths = self.recipe, []
        network = (recipe.labels, recipe.encoder, recipe.readers, recipe.alignment)
        name = digest(recipe.seed, self.start, network, recipe.mix, recipe.augment)
        for number, stage in enumerate(recipe.stage):
            data = [(s.identity, sorted(s.unmarked), weight) for s, weight in self.shards(number)]
            dev = [each.shard.identity for each in self._dev() if stage.patience]
            name = digest(name, stage, data, dev)
            paths.append(self.run / f"stage-{name}.pt")
        return paths

    def fit(self, model: Tagger, loss: Loss = label_loss, draw: Draw = Mixture.draw) -> None:
        """Resumes from the checkpoints in the run folder."""
        list(self.steps(model, loss, draw))

    def steps(
        self, model: Tagger, loss: Loss, draw: Draw, score: Callable[[Tagger], float] | None = None
    ) -> Iterator[int]:
        """Fits a stage at a time, and gives its number. `score` replaces the dev sets' F1."""
        recipe, mixture = self.recipe, cache(self.mixture)
        if any(stage.patience for stage in recipe.stage) and not (score or self._dev()):
            raise SetupError(
                "Early stopping needs a dev set with entities. Give a corpus `dev = true`, "
                "or cut one: `train = [0, 0.9]` and `dev = [0.9, 1]`."
            )

        def batches(number: int, words: int, chance: np.random.Generator) -> list[Batch]:
            examples = draw(mixture(number), words, chance)
            return model.batches(examples, recipe.stage[number].batch_words, chance)

        model.to(best_device())
        optimisers = Optimisers(model, model.weight_kind, recipe.stage[0].orthogonal_updates)
        loop = Loop(
            model,
            optimisers,
            partial(loss, model),
            recipe.seed,
            partial(score or self.score, model),
        )
        for number, path in enumerate(self.checkpoints()):
            loop.fit(Stage(recipe.stage[number], partial(batches, number), number, path))
            yield number

    def score(self, model: Tagger) -> float:
        """The mean F1 over the dev sets and the readers."""
        sets = (each.shard.leading(self.recipe.measured_words) for each in self._dev())
        made = (own for examples in sets for own in scoring.predictions(model, examples).values())
        return fmean(scoring.f1(each, model.labels) for each in made)

    def _dev(self) -> list[Dataset]:
        return [each for each in self.datasets if each.use == "dev" and each.shard.has_names.any()]
