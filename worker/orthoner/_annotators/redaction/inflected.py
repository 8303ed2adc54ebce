"""A redacted name's words in their other cases: Ольга and Ольге, Pekka and Pekan."""

from collections.abc import Iterator
from functools import cached_property

import regex

from orthoner._annotators.linking.spelling import bases_of, words_of
from orthoner._annotators.redaction.cuts import Finding

_CAPITALISED = regex.compile(r"\p{Lu}[\p{L}\p{M}]{2,40}")
_STEADY_LETTERS = 3


class InflectedMentions:
    """In one text. Only a word with a capital counts, as a stem may be a common word's."""

    def __init__(self, text: str, lang: str) -> None:
        self._text, self._lang = text, lang
        self._by_base: dict[str, Finding] = {}
        self._added: set[str] = set()  # first letters

    def may_hold(self, name: str) -> bool:
        """False if no word of the text begins as one of the name does."""
        if self._lang == "en" and name.isascii():
            return False
        return not self._beginnings.isdisjoint(map(_beginning, name.split()))

    def add(self, word: str, finding: Finding) -> None:
        if word[0].isupper() and self.may_hold(word):
            self._added.add(_beginning(word))
            for base in self._bases(word):
                self._by_base.setdefault(base, finding)

    def find(self) -> Iterator[tuple[int, int, Finding]]:
        for word in _CAPITALISED.finditer(self._text) if self._added else ():
            if _beginning(word[0]) in self._added:
                findings = (self._by_base.get(base) for base in self._bases(word[0]))
                if finding := next(filter(None, findings), None):
                    yield word.start(), word.end(), finding

    @cached_property
    def _beginnings(self) -> set[str]:
        return set(map(_beginning, _CAPITALISED.findall(self._text)))

    def _bases(self, word: str) -> list[str]:
        return [base for each in words_of(word) for base in bases_of(each, self._lang)]


def _beginning(word: str) -> str:
    return word[:_STEADY_LETTERS].lower()
