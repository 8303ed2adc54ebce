"""A redacted name's words in their other cases: Ольга and Ольге, Pekka and Pekan."""

from collections import defaultdict
from collections.abc import Iterator

import regex

from orthoner._annotators.linking.spelling import bases_of, words_of
from orthoner._annotators.redaction.cuts import Finding, lies_within

_CAPITALISED = regex.compile(r"\p{Lu}[\p{L}\p{M}]{2,40}")
_STEADY_LETTERS = 3


class InflectedMentions:
    """Of one document. Only a word with a capital counts, as a stem may be a common word's."""

    def __init__(self, lang: str) -> None:
        self._lang = lang
        self._words: dict[str, dict[str, Finding]] = defaultdict(dict)  # by their first letters
        self._by_base: dict[str, Finding] = {}
        self._analysed: set[str] = set()  # first letters. Most are never needed.

    def add(self, name: str, finding: Finding) -> None:
        if self._lang == "en" and name.isascii():
            return
        for word in _CAPITALISED.findall(name):
            self._words[word[:_STEADY_LETTERS].lower()].setdefault(word, finding)

    def find(self, text: str, known: bytearray) -> Iterator[tuple[int, int, Finding]]:
        for word in _CAPITALISED.finditer(text) if self._words else ():
            start = word[0][:_STEADY_LETTERS].lower()
            if start in self._words and not lies_within(known, *word.span()):
                self._analyse(start)
                findings = (self._by_base.get(base) for base in self._bases(word[0]))
                if finding := next(filter(None, findings), None):
                    yield word.start(), word.end(), finding

    def _analyse(self, start: str) -> None:
        if start not in self._analysed:
            self._analysed.add(start)
            for word, finding in self._words[start].items():
                for base in self._bases(word):
                    self._by_base.setdefault(base, finding)

    def _bases(self, word: str) -> list[str]:
        return [base for each in words_of(word) for base in bases_of(each, self._lang)]
