"""The examples of one epoch. Samples and copies are drawn anew each time."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from random import Random

from orthoner._model.manifest import PIVOT
from orthoner_train.alignment.dictionaries import Pair
from orthoner_train.augment import style
from orthoner_train.augment.edits import is_sure
from orthoner_train.augment.names import NamePool
from orthoner_train.augment.translate import Translator
from orthoner_train.examples import Example, first_words
from orthoner_train.recipe import AugmentRecipe

Weighted = tuple[Sequence[Example], float]  # examples, and how many times over an epoch has them


class Epochs:
    def __init__(
        self,
        parts: Sequence[Weighted],
        recipe: AugmentRecipe,
        dictionaries: Mapping[str, Sequence[Pair]],
        seed: int,
    ) -> None:
        self._parts, self._recipe, self._seed = parts, recipe, seed
        self.originals = [example for examples, _ in parts for example in examples]
        self._names = NamePool(self.originals, dictionaries)
        self._english = [e for e in self.originals if e.lang == PIVOT and e.spans and is_sure(e)]
        lacking = dictionaries.keys() - {example.lang for example in self.originals}
        chosen = dictionaries.keys() & recipe.translated_languages or lacking
        self.translators = {
            lang: Translator(lang, dictionaries[lang], self._english if recipe.stand_ins else [])
            for lang in sorted(chosen)
            if recipe.translated_words and self._english
        }

    def examples(self, epoch: int) -> list[Example]:
        chance = Random(f"{self._seed} {epoch}")
        drawn = [each for part in self._parts for each in _drawn(*part, chance)]
        copies = [
            copy
            for example, following in pairwise([*drawn, drawn[0]])
            for copy in self._copies(example, following, chance)
            if (copy.lang, copy.words) != (example.lang, example.words)
        ]
        return [*drawn, *copies, *self._translations(chance)]

    def _copies(self, example: Example, following: Example, chance: Random) -> Iterator[Example]:
        recipe = self._recipe
        if chance.random() < recipe.joined:
            yield style.joined(example, following)
        if chance.random() < recipe.recased:
            yield style.recased(example, chance)
        if example.spans and chance.random() < recipe.swapped_names and is_sure(example):
            yield self._names.swapped(example, chance)
        if chance.random() < recipe.decorated and is_sure(example):
            yield style.decorated(example, self._names, chance)
        if example.lang == "ar" and chance.random() < recipe.particles and is_sure(example):
            yield style.with_particles(self._names.swapped(example, chance), chance)

    def _translations(self, chance: Random) -> Iterator[Example]:
        words = self._recipe.translated_words
        for lang, translator in self.translators.items():
            sample = chance.sample(self._english, min(words, len(self._english)))
            for example in first_words(sample, words):
                copy = translator.translated(example, chance)
                if chance.random() < self._recipe.swapped_names:
                    copy = self._names.swapped(copy, chance)
                if lang == "ar" and chance.random() < self._recipe.particles:
                    copy = style.with_particles(copy, chance, on_any_word=True)
                yield copy


def _drawn(examples: Sequence[Example], times: float, chance: Random) -> list[Example]:
    share, whole = math.modf(times)
    return [*examples] * int(whole) + [each for each in examples if chance.random() < share]
