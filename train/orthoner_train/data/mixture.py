"""Which sentences training sees, and in what altered forms."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from random import Random

import numpy as np

from orthoner._base.arrays import Floats
from orthoner._language.codes import UNDETERMINED
from orthoner._model.manifest import PIVOT
from orthoner._text.windows import WINDOW_TOKENS
from orthoner_train.alignment.dictionaries import Pair
from orthoner_train.data.augment import style
from orthoner_train.data.augment.edits import chained
from orthoner_train.data.augment.names import NamePool
from orthoner_train.data.augment.technical import as_technical
from orthoner_train.data.augment.translate import Translator
from orthoner_train.data.examples import Example, within_window
from orthoner_train.data.shards import Shard
from orthoner_train.data.tags import UNKNOWN
from orthoner_train.recipe import AugmentRecipe, MixRecipe

_WORDS_FOR_NAMES = 30_000  # of each shard
_SENTENCE_COST = 10  # in words, or fragments would always be the richest in names
_RICHEST = 0.2  # names for each word, or lists would
_MOST_NEIGHBOURS = 3


class Mixture:
    """Draws examples from weighted shards. `dictionaries` serve to translate English ones."""

    def __init__(
        self,
        shards: Sequence[tuple[Shard, float]],
        mix: MixRecipe,
        augment: AugmentRecipe,
        dictionaries: Mapping[str, Sequence[Pair]],
    ) -> None:
        self._shards = [(shard, w * mix.languages.get(shard.lang, 1)) for shard, w in shards]
        self._mix, self._augment = mix, augment
        sample = [each for shard, _ in shards for each in shard.leading(_WORDS_FOR_NAMES)]
        labels = set(augment.swapped_labels or (s.label for each in sample for s in each.spans))
        labels.discard(UNKNOWN)
        named = (replace(e, spans=[s for s in e.spans if s.label in labels]) for e in sample)
        self._names = NamePool(named, dictionaries)
        self._english = [shard for shard, _ in shards if shard.lang == PIVOT]
        lacking = dictionaries.keys() - {shard.lang for shard, _ in shards}
        stand_ins = [each for shard in self._english if augment.stand_ins for each in shard]
        self.translators = {
            lang: Translator(lang, dictionaries[lang], stand_ins)
            for lang in sorted(dictionaries.keys() & augment.translated_languages or lacking)
            if augment.translated_words and self._english
        }

    def draw(self, words: int, chance: np.random.Generator) -> list[Example]:
        """About so many words, some of them altered. For 0, an epoch and altered copies."""
        random = Random(int(chance.integers(2**63)))
        drawn = list(self._sample(words, chance) if words else self._epoch(chance))
        runs = (list(run) for _, run in groupby(drawn, lambda e: (e.lang, e.unmarked)))
        altered = [self._altered(e, random.choice(run), random) for run in runs for e in run]
        if not words:
            altered = drawn + [new for new, old in zip(altered, drawn, strict=True) if new != old]
        return [
            # So that the network also learns what a language means that it was not trained on.
            replace(part, lang=UNDETERMINED) if random.random() < self._augment.anonymous else part
            for example in [*altered, *self._translations(random)]
            for part in within_window(example)
        ]

    def epochs(self, words: int, chance: np.random.Generator) -> list[Example]:
        """Whole epochs, and a part of one more, to make so many words. For 0, one epoch."""
        if not words:
            return self.draw(0, chance)
        chosen: list[Example] = []
        while words > 0:
            epoch = self.draw(0, chance)
            for number in chance.permutation(len(epoch)):
                if words > 0:
                    chosen.append(epoch[number])
                    words -= len(epoch[number].words)
        return chosen

    def _epoch(self, chance: np.random.Generator) -> Iterator[Example]:
        """Each shard as many times over as its weight says."""
        for shard, weight in self._shards:
            share, whole = math.modf(weight)
            times = int(whole) + (chance.random(len(shard)) < share)
            yield from (shard[n] for n in np.repeat(np.arange(len(shard)), times).tolist())

    def _sample(self, words: int, chance: np.random.Generator) -> Iterator[Example]:
        """A shard's share of the words is its weight times a power of its size."""
        shares = np.array([w * shard.size**self._mix.size_power for shard, w in self._shards])
        for (shard, _), share in zip(self._shards, shares / shares.sum(), strict=True):
            odds = self._odds(shard)
            neighbours = self._mix.context * (1 + _MOST_NEIGHBOURS) / 2
            size = odds @ shard.lengths + neighbours * shard.lengths.mean()
            for number in chance.choice(len(shard), chance.poisson(words * share / size), p=odds):
                is_alone = chance.random() >= self._mix.context
                yield shard[number] if is_alone else _with_neighbours(shard, number, chance)

    def _odds(self, shard: Shard) -> Floats:
        """Of drawing each sentence. Those without a name teach less, and come less often."""
        if self._mix.labels:
            names = shard.name_weights(self._mix.labels).clip(min=self._mix.nameless + 1e-9)
            odds = (names / (shard.lengths + _SENTENCE_COST)).clip(max=_RICHEST)
        else:
            odds = np.where(shard.has_names, 1, self._mix.nameless + 1e-9)
        normalised: Floats = odds / odds.sum()
        return normalised

    def _altered(self, example: Example, other: Example, chance: Random) -> Example:
        shares = self._augment
        if example.spans and chance.random() < shares.swapped_names:
            example = self._names.swapped(example, chance)
        if example.lang in shares.planted_names:
            example = style.with_planted_names(example, self._names, chance)
        if example.lang == "ar" and chance.random() < shares.particles:
            example = style.with_particles(example, chance)
        if example.lang != "xh" and chance.random() < shares.as_xhosa:
            example = style.as_xhosa(example, chance)
        if shares.ciphered and chance.random() < shares.ciphered:
            return style.ciphered(example, chance)
        if shares.technical and chance.random() < shares.technical:
            return as_technical(example, self._names, chance)
        if chance.random() < shares.joined:
            example = style.joined(example, other)
        if chance.random() < shares.decorated:
            example = style.decorated(example, self._names, chance)
        return style.recased(example, chance) if chance.random() < shares.recased else example

    def _translations(self, chance: Random) -> Iterator[Example]:
        named = [
            (s, n) for s in self._english if self.translators for n in s.has_names.nonzero()[0]
        ]
        for lang, translator in self.translators.items():
            left = self._augment.translated_words
            for shard, number in chance.sample(named, min(left, len(named))):
                if (left := left - shard.lengths[number]) < 0:
                    break
                copy = translator.translated(shard[int(number)], chance)
                if chance.random() < self._augment.swapped_names:
                    copy = self._names.swapped(copy, chance)
                if lang == "ar" and chance.random() < self._augment.particles:
                    copy = style.with_particles(copy, chance, on_any_word=True)
                yield copy


def _with_neighbours(shard: Shard, number: int, chance: np.random.Generator) -> Example:
    """The sentence amid those before and after it, as far as they fit one example."""
    count = int(chance.integers(1, _MOST_NEIGHBOURS + 1))
    first = max(0, number - int(chance.integers(count + 1)))
    run = range(first, min(first + count + 1, len(shard)))
    if shard.lengths[run].sum() > WINDOW_TOKENS:
        return shard[number]
    return chained(shard[number], *map(shard.__getitem__, run))
