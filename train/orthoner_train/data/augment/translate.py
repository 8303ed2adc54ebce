"""English examples in another language, word by word."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from random import Random

from orthoner._text.tokens import tokenize
from orthoner_train.alignment.dictionaries import Pair
from orthoner_train.data.augment.edits import regrouped, word_labels
from orthoner_train.data.examples import Example

_MAX_WORDS = 4


class Translator:
    """A word that the dictionary lacks yields to one that `english` has under the same label.

    With no such word it stays English, which amid another script gives names away.
    """

    def __init__(self, lang: str, pairs: Iterable[Pair], english: Iterable[Example]) -> None:
        self._lang = lang
        self._options = defaultdict(list)
        for word, foreign in pairs:
            self._options[word].append(foreign)
        self._stand_ins: dict[str, list[str]] = defaultdict(list)
        seen = (zip(each.words, word_labels(each), strict=True) for each in english)
        for word, label in dict.fromkeys(pair for own in seen for pair in own):
            if word.islower() == (label == "O") and self._translations(word):
                self._stand_ins[label].append(word)

    def translated(self, example: Example, chance: Random) -> Example:
        labelled = zip(example.words, word_labels(example), strict=True)
        groups = [self._word(word, label, chance) for word, label in labelled]
        return replace(regrouped(example, groups), lang=self._lang)

    def _translations(self, word: str) -> list[str]:
        return self._options.get(word) or self._options.get(word.lower(), [])

    def _word(self, word: str, label: str, chance: Random) -> list[str]:
        options = self._translations(word)
        if not options and word.isalpha() and self._stand_ins[label]:
            options = self._translations(chance.choice(self._stand_ins[label]))
        if not options:
            return [word]
        foreign = chance.choice(options)
        if word.istitle():
            foreign = foreign[0].title() + foreign[1:]
        return tokenize(foreign).words[:_MAX_WORDS] or [word]
