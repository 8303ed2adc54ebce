"""Listed names with case endings and attached particles. A span takes in what is attached."""

from collections.abc import Sequence
from itertools import pairwise

from orthoner._annotators.lists.entries import MAX_NAME_TOKENS
from orthoner._annotators.lists.inflections import base_forms
from orthoner._annotators.lists.name_index import ABSENT, PART, NameIndex, salted
from orthoner._text.words import Words

_CACHED_WORDS = 100_000


class InflectedNames:
    def __init__(self, index: NameIndex) -> None:
        self._index = index
        self._bases: dict[tuple[str, str], list[str]] = {}  # those that are a word of any name

    def find(
        self, words: Sequence[str], bounds: Sequence[int], languages: Sequence[str]
    ) -> list[tuple[int, int, int]]:
        """The start, end and meaning of each match. `bounds` cuts the folded words into texts."""
        texts = list(zip(pairwise(bounds), languages, strict=True))
        bases = self._bases_of([(w, lang) for (a, b), lang in texts for w in words[a:b]])
        # The start of each beginning of a name, the end of its text, and its joined words.
        begun = [
            (at, end, "") for (first, end), _ in texts for at in range(first, end) if bases[at]
        ]
        found = []
        for count in range(1, MAX_NAME_TOKENS + 1):
            longer = [
                (start, end, joined + base)
                for start, end, joined in begun
                if start + count <= end
                for base in bases[start + count - 1]
            ]
            if not longer:
                break
            valued = list(
                zip(longer, self._values([each[2] for each in longer], count), strict=True)
            )
            found += [(each[0], each[0] + count, value) for each, value in valued if value > PART]
            begun = [each for each, value in valued if value != ABSENT]
        return found

    def _bases_of(self, words: Sequence[tuple[str, str]]) -> list[list[str]]:
        if len(self._bases) > _CACHED_WORDS:
            self._bases.clear()
        forms = {word: base_forms(*word) for word in set(words) - self._bases.keys()}
        values = iter(self._values([form for own in forms.values() for form in own], 0))
        for word, own in forms.items():
            self._bases[word] = [form for form in own if next(values) != ABSENT]
        return [self._bases[word] for word in words]

    def _values(self, texts: Sequence[str], count: int) -> list[int]:
        return self._index.find(salted(Words.of(texts).hashes(), count)).tolist() if texts else []
