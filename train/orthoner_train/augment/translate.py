"""English examples in another language, word by word."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from random import Random

from orthoner._text.tokens import tokenize
from orthoner_train.alignment.dictionaries import Pair
from orthoner_train.augment.edits import regrouped
from orthoner_train.examples import Example

_MAX_WORDS = 4


class Translator:
    def __init__(self, lang: str, pairs: Iterable[Pair]) -> None:
        self._lang = lang
        self._options = defaultdict(list)
        for english, foreign in pairs:
            self._options[english].append(foreign)

    def translated(self, example: Example, chance: Random) -> Example:
        """A word that the dictionary lacks stays English."""
        groups = [self._word(word, chance) for word in example.words]
        return replace(regrouped(example, groups), lang=self._lang)

    def _word(self, word: str, chance: Random) -> list[str]:
        options = self._options.get(word) or self._options.get(word.lower())
        if not options:
            return [word]
        foreign = chance.choice(options)
        if word.istitle():
            foreign = foreign[0].title() + foreign[1:]
        return tokenize(foreign).words[:_MAX_WORDS] or [word]
