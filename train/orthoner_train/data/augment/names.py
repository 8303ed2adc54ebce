"""Other names of the same label, so that context is learned and not only the names."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from random import Random

import regex

from orthoner._model.manifest import PIVOT
from orthoner._text.tokens import tokenize
from orthoner_train.alignment.dictionaries import Pair
from orthoner_train.data.augment.edits import Name, regrouped
from orthoner_train.data.examples import Example

_LATIN = regex.compile(r"\p{Latin}")
_LONGEST_NAME = 12
_AGREEMENT = 0.8
_DICTIONARY_SHARE = 0.3
# Latin-script names travel unchanged between languages, and turn up amid other scripts.
_BORROWED_SHARE = {True: 0.2, False: 0.06}


class NamePool:
    def __init__(
        self, examples: Iterable[Example], dictionaries: Mapping[str, Sequence[Pair]]
    ) -> None:
        """A dictionary adds the translations of the examples' English names."""
        self._own: dict[tuple[str, str], list[Name]] = defaultdict(list)
        self._latin: dict[str, list[Name]] = defaultdict(list)
        english = {}
        for lang, name, label in _unambiguous_names(examples):
            self._own[lang, label].append(name)
            if _LATIN.match(name[0]) and not name[0].islower():
                self._latin[label].append(name)
                if lang == PIVOT:
                    english[" ".join(name)] = label
        self._translated: dict[tuple[str, str], list[Name]] = defaultdict(list)
        for lang, pairs in dictionaries.items():
            for source, foreign in pairs:
                if source in english and not foreign[0].islower() and foreign[0].isalpha():
                    self._translated[lang, english[source]].append(tuple(tokenize(foreign).words))

    def choose(self, lang: str, label: str, chance: Random) -> Name:
        """Empty if there is none."""
        own, translated = self._own[lang, label], self._translated[lang, label]
        # A short list from the dictionary must not crowd out the rest.
        share = min(_DICTIONARY_SHARE, len(translated) / (len(own) + 200))
        names = translated if chance.random() < share * (1 if own else 2) else own
        name = chance.choice(names) if names else ()
        is_latin = not name or bool(_LATIN.match(name[0]))
        if self._latin[label] and own and chance.random() < _BORROWED_SHARE[is_latin]:
            return self.in_latin(label, chance)
        return name

    def in_latin(self, label: str, chance: Random) -> Name:
        """Of any language in that script. Empty if there is none."""
        return chance.choice(self._latin[label]) if self._latin[label] else ()

    def swapped(self, example: Example, chance: Random) -> Example:
        groups: list[Name] = [(word,) for word in example.words]
        for start, end, label in example.spans:
            if name := self.choose(example.lang, label, chance):
                groups[start:end] = [name] + [()] * (end - start - 1)
        return regrouped(example, groups)


def _unambiguous_names(examples: Iterable[Example]) -> Iterator[tuple[str, Name, str]]:
    """Each distinct name once, between its language and its label."""
    labels: dict[tuple[str, Name], Counter[str]] = defaultdict(Counter)
    for example in examples:
        for start, end, label in example.spans:
            if end - start <= _LONGEST_NAME:
                labels[example.lang, tuple(example.words[start:end])][label] += 1
    for (lang, name), counts in labels.items():
        [(label, count)] = counts.most_common(1)
        if count >= _AGREEMENT * counts.total():
            yield lang, name, label
