"""The forms that a word may have without its case ending or attached particle."""

import tomllib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from orthoner._text.folding import folded
from orthoner._text.words import Words

_SHORTEST_STEM = 3  # letters; two will do where a letter is a syllable
_ARTICLE, _TO_THE = "ال", "لل"


class _Affixes(NamedTuple):
    """Folded. Each ending has pairs of an end of a name and what it may become before it."""

    endings: dict[str, list[tuple[str, str]]]
    assimilating: frozenset[str]
    sizes: dict[str, list[int]]  # of both kinds of ending, by their last letter
    prefixes: tuple[str, ...]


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
