"""Listed names with case endings and attached particles. A span takes in what is attached."""

import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from orthoner._text.folding import folded
from orthoner._text.words import Words

_SHORTEST_STEM = 3  # letters; two will do where a letter is a syllable
_CACHED_WORDS = 100_000
_ARTICLE, _TO_THE = "ال", "لل"


class _Affixes(NamedTuple):
    """Folded. Each ending has pairs of an end of a name and what it may become before it."""

    endings: dict[str, list[tuple[str, str]]]
    assimilating: frozenset[str]
    sizes: dict[str, list[int]]  # of both kinds of ending, by their last letter
    prefixes: tuple[str, ...]


class InflectedNames:
    def __init__(self, names: Iterable[tuple[Sequence[str], int]]) -> None:
        """Each name's folded words, and its label. Of two for one name, the first counts."""
        self._labels: dict[tuple[str, ...], int | None] = {}  # None for the start of a name
        for words, label in names:
            for count in range(1, len(words)):
                self._labels.setdefault(tuple(words[:count]), None)
            if self._labels.get(tuple(words)) is None:
                self._labels[tuple(words)] = label
        self._words = {name[-1] for name in self._labels}
        self._bases = lru_cache(_CACHED_WORDS)(self._find_bases)

    def find(self, words: Sequence[str], lang: str) -> Iterator[tuple[int, int, int]]:
        """The start, end and label of each match in one text's folded words."""
        begun: list[tuple[str, ...]] = []
        for end, word in enumerate(words, 1):
            bases = self._bases(word, lang)
            longer = ((*name, base) for name in (*begun, ()) for base in bases)
            begun = [name for name in longer if name in self._labels] if bases else []
            for name in begun:
                if (label := self._labels[name]) is not None:
                    yield end - len(name), end, label

    def _find_bases(self, word: str, lang: str) -> list[str]:
        return [form for form in base_forms(word, lang) if form in self._words]


def base_forms(word: str, lang: str) -> list[str]:
    """The folded word, and then whatever it may be an inflected form of, the likeliest first."""
    affixes = _affixes(lang)
    shortest = 2 if "\uac00" <= word[0] <= "\ud7a3" else _SHORTEST_STEM
    bare = [word]
    if word.startswith(affixes.prefixes):
        bare += (word[len(each) :] for each in affixes.prefixes if word.startswith(each))
    if _TO_THE in word[:3]:  # The article loses its first letter after "to".
        bare.append(_ARTICLE + word.partition(_TO_THE)[2])
    elif not bare[1:] and word[-1].lower() not in affixes.sizes:
        return bare
    forms = [*bare, *(base for each in bare for base in _without_ending(each, affixes))]
    return [form for form in dict.fromkeys(forms) if form == word or len(form) >= shortest]


def _without_ending(word: str, affixes: _Affixes) -> Iterator[str]:
    for size in affixes.sizes.get(word[-1:].lower(), ()):
        if (cut := len(word) - size) < 2:
            break
        stem, ending = word[:cut], word[cut:].lower()
        if ending in affixes.assimilating and stem[-1] == stem[-2]:
            yield stem[:-1]
        if ending in affixes.endings:
            yield stem
            for old, new in affixes.endings[ending] if len(stem) >= _SHORTEST_STEM else ():
                if stem.lower().endswith(new):
                    yield stem[: cut - len(new)] + (old.upper() if word.isupper() else old)


@lru_cache(maxsize=256)
def _affixes(lang: str) -> _Affixes:
    endings: dict[str, list[tuple[str, str]]] = {}
    assimilating, prefixes = [], []
    for table in _tables():
        if lang in table.get("for", [lang]):
            texts = {key: _folded(text) for key, text in table.items() if isinstance(text, str)}
            own = defaultdict(list, texts)
            both = [ending + clitic for clitic in own["clitics"] for ending in own["endings"]]
            changes = [change.partition(">")[::2] for change in own["changes"]]
            endings |= dict.fromkeys(own["endings"] + own["clitics"] + both, changes)
            assimilating += own["assimilating"]
            prefixes += own["prefixes"]
    sizes = defaultdict(list)
    for size, last in sorted({(len(each), each[-1]) for each in (*endings, *assimilating)}):
        sizes[last].append(size)
    return _Affixes(endings, frozenset(assimilating), sizes, tuple(prefixes))


@cache
def _folded(items: str) -> list[str]:
    return folded(Words.of(items.split()).normal_forms()).strings()


@cache
def _tables() -> list[dict[str, str | list[str]]]:
    text = files(__package__).joinpath("inflections.toml").read_text("utf-8")
    return list(tomllib.loads(text).values())
