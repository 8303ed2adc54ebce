"""Which sentences training sees, and in what altered forms."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from random import Random

import numpy as np

from orthoner._language.codes import UNDETERMINED
from orthoner_train.augment import style
from orthoner_train.augment.names import NamePool
from orthoner_train.distil.recipe import MixRecipe
from orthoner_train.distil.shards import Shard
from orthoner_train.examples import Example
from orthoner_train.recipe import AugmentRecipe

_SWAPPED = ("PER", "LOC", "ORG")
_WORDS_FOR_NAMES = 30_000  # of each shard


class Mixture:
    """A shard's share of the words is its weight times a power of its size."""

    def __init__(
        self,
        shards: Sequence[tuple[Shard, float]],
        mix: MixRecipe,
        augment: AugmentRecipe,
        knows_language: bool = False,
    ) -> None:
        self._anonymous = 0 if knows_language else mix.anonymous
        self._shards = [shard for shard, _ in shards]
        self._mix, self._augment = mix, augment
        shares = [w * mix.languages.get(s.lang, 1) * s.size**mix.size_power for s, w in shards]
        self._shares = np.array(shares) / sum(shares)
        self._names = NamePool(
            (
                replace(example, spans=[span for span in example.spans if span.label in _SWAPPED])
                for shard in self._shards
                for example in shard.leading(_WORDS_FOR_NAMES)
            ),
            {},
        )

    def draw(self, words: int, chance: np.random.Generator) -> list[Example]:
        """About that many words. Sentences without a name teach less, and come less often."""
        examples: list[Example] = []
        for shard, share in zip(self._shards, self._shares, strict=True):
            odds = np.where(shard.has_names, 1, self._mix.nameless + 1e-9)
            odds /= odds.sum()
            count = chance.poisson(words * share / (odds @ shard.lengths))
            examples += (shard[n] for n in chance.choice(len(shard), count, p=odds).tolist())
        random = Random(int(chance.integers(2**63)))
        runs = (list(run) for _, run in groupby(examples, lambda e: (e.lang, e.unmarked)))
        return [self._altered(each, random.choice(run), random) for run in runs for each in run]

    def _altered(self, example: Example, other: Example, chance: Random) -> Example:
        shares = self._augment
        if example.spans and chance.random() < shares.swapped_names:
            example = self._names.swapped(example, chance)
        if example.lang == "ar" and chance.random() < shares.particles:
            example = style.with_particles(example, chance)
        if self._mix.as_xhosa and chance.random() < self._mix.as_xhosa:
            example = style.as_xhosa(example, chance)
        if chance.random() < shares.joined:
            example = style.joined(example, other)
        if chance.random() < shares.decorated:
            example = style.decorated(example, self._names, chance)
        if chance.random() < shares.recased:
            example = style.recased(example, chance)
        # So that the network also learns what a language means that it was not trained on.
        is_anonymous = chance.random() < self._anonymous
        return replace(example, lang=UNDETERMINED) if is_anonymous else example
