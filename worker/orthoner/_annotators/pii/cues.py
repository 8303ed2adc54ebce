"""Cues: the words that say what a value is. One automaton finds them all in a batch."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
import re2

from orthoner._text.characters import (
    DIGIT,
    HAN,
    LETTER,
    MARK,
    NEEDS_DICTIONARY,
    lowered,
    points_of,
    text_of,
    traits_of,
)

# Scripts in which a word does not end at a space. Korean joins particles to it.
UNSPACED = f"{HAN}{NEEDS_DICTIONARY}\uac00-\ud7a3"
UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
# Letters that capitals or keyboards do not keep apart.
_ALIKE = tuple(zip("ıςёάέήίόύώأإآیکşţ", "iσеαεηιουωااايكșț", strict=True))
_WITHOUT_STROKES = str.maketrans({"ł": "l", "ø": "o", "đ": "d"})
_SHORTEST_UNACCENTED = 6  # letters. Without its accent, the Vietnamese for "card" is "the".
_LONGEST_WORD = 48
_SIGNS = ".:=#/"
_NUMBERED = {"phone", "card", "reference", "document", "holder", "user", "login", "acronym"}


class Cue(NamedTuple):
    """`kinds` are keys of the tables of cues. `number` is among them for "Kundennummer"."""

    start: int
    end: int
    kinds: frozenset[str]


@cache
def table(name: str) -> dict[str, Any]:
    """A TOML file of this package."""
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text("utf-8"))


@cache
def words(name: str) -> frozenset[str]:
    """A list under [words] in cues.toml or streets.toml, folded."""
    return frozenset(folded((table("cues")["words"] | table("streets")["words"])[name]).split())


def folded(text: str) -> str:
    """In lower case, and as cues are compared."""
    text = text.replace("İ", "i").lower()
    if not text.isascii():
        for letter, alike in _ALIKE:
            text = text.replace(letter, alike)
    return text


def cues_in(text: str) -> list[Cue]:
    """In order and apart."""
    points = points_of(text)
    is_in_word = traits_of(points) & (LETTER | MARK | DIGIT) > 0
    letters = folded(text_of(np.where(is_in_word, lowered(points), np.uint32(ord(" ")))))
    if text.isascii() or not UNSPACED_RUN.search(letters):
        return list(_spaced_cues(letters, text))
    vocabulary = _vocabulary()
    unspaced = (
        Cue(match.start(), match.end(), frozenset(vocabulary.whole[match[0]]))
        for match in vocabulary.unspaced.finditer(letters)
    )
    rest = UNSPACED_RUN.sub(lambda run: " " * len(run[0]), letters)
    return sorted((*_spaced_cues(rest, text), *unspaced))


def _spaced_cues(letters: str, text: str) -> Iterator[Cue]:
    """A match has a space before it, and a space or a digit after it, which the next may need."""
    data, search = f" {letters} ".encode(), _vocabulary().spaced.search
    is_ascii, done, offset = data.isascii(), 0, 0
    while match := search(data, done):
        start, end = match.span()
        cue = data[start + 1 : end - 1].decode()
        offset += start - done if is_ascii else len(data[done:start].decode())
        sign = text[offset + len(cue) : offset + len(cue) + 2].lstrip()[:1]
        if kinds := _kinds_of(cue[-_LONGEST_WORD:], sign if sign in _SIGNS else ""):
            yield Cue(offset, offset + len(cue), kinds)
        done, offset = end - 1, offset + 1 + len(cue)


@lru_cache(maxsize=20_000)
def _kinds_of(written: str, sign: str) -> frozenset[str]:
    """`sign` is the one that follows it, if any."""
    vocabulary, cue = _vocabulary(), written.replace(" ", "")
    if sign and cue + sign in vocabulary.whole:
        return frozenset(vocabulary.whole[cue + sign])
    if written.rpartition(" ")[2] in words("number") and cue in vocabulary.whole and cue != "id":
        return frozenset({*vocabulary.whole[cue], "number"})
    for ending in words("number_endings"):
        stem = cue.removesuffix(ending)
        if stem and stem != cue:
            kinds = vocabulary.whole.get(cue) or vocabulary.kinds_of(stem)
            if kinds & _NUMBERED:  # Else "signo" would be a signature's number.
                return frozenset({*kinds, "number"})
    return frozenset(vocabulary.kinds_of(cue))


class _Vocabulary:
    """Each table maps a cue, without its stars and spaces, to its kinds."""

    def __init__(self, listed: Iterable[tuple[str, str]]) -> None:
        """`listed` has kinds, each with its cues."""
        self.whole, self._openings, self._endings, self._parts = (
            defaultdict[str, set[str]](set) for _ in range(4)
        )
        spaced, unspaced = set[str](), set[str]()
        for kind, cues in listed:
            for cue in (each for own in folded(cues).split() for each in _spellings(own)):
                tables = (
                    (self._endings, self._parts) if cue[0] == "*" else (self.whole, self._openings)
                )
                tables[cue[-1] == "*"][cue.strip("*").replace("_", "")].add(kind)
                (unspaced if UNSPACED_RUN.match(cue) else spaced).add(cue.rstrip(_SIGNS))
        options = re2.Options()
        options.longest_match, options.max_mem, options.log_errors = True, 64 << 20, False
        inside = _any_of(cue[1:] for cue in spaced if cue[0] == "*")
        opening = _any_of(cue for cue in spaced if cue[0] != "*")
        ending = _any_of(words("number_endings"))
        pattern = f" (?:{opening}|[^ 0-9]*(?:{inside}))(?:{ending})?[ 0-9]"
        self.spaced = re2.compile(pattern.encode(), options)
        self.unspaced = re2.compile(_any_of(unspaced), options)

    def kinds_of(self, word: str) -> set[str]:
        """A whole word counts first, then the end of a compound, then its start, then any part."""
        sizes = range(len(word), 1, -1)
        for known, parts in (
            (self.whole, [word]),
            (self._endings, (word[-size:] for size in sizes)),
            (self._openings, (word[:size] for size in sizes)),
            (self._parts, filter(word.__contains__, self._parts)),
        ):
            for part in filter(known.__contains__, parts):
                return known[part]
        return set()


@cache
def _vocabulary() -> _Vocabulary:
    national = table("national_ids").values()
    return _Vocabulary(
        [
            *table("cues")["cues"].items(),
            *table("streets")["cues"].items(),
            *(("document", row.get("names", "")) for row in national),
            *(("acronym", row.get("words", "")) for row in national),
        ]
    )


def _spellings(cue: str) -> set[str]:
    if cue.isascii() or len(cue) < _SHORTEST_UNACCENTED:
        return {cue}
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", cue))
    bare = bare.translate(_WITHOUT_STROKES)
    return {cue, bare} if bare.isascii() else {cue}


def _any_of(cues: Iterable[str]) -> str:
    """Sorted, so that RE2 shares their first letters."""
    return "|".join(sorted(cues)).replace("*", "[^ 0-9]*").replace("_", " {0,2}")
