"""A name as the words that decide whether it is the same as another."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice, product

import regex

from orthoner._annotators.lists.inflections import base_forms
from orthoner._text.folding import folded
from orthoner._text.normal_form import normal_form
from orthoner._text.words import Words

CACHED_NAMES = 20_000
_MOST_FORMS, _MOST_WORDS = 100, 4

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+[+#]*")  # C++ is not C#.
_ASCII_WORD = re.compile(r"[a-z0-9]+[+#]*")  # the same, and several times as fast
_AFTER_APOSTROPHE = regex.compile(r"(?<=\w\w)['’:]\p{Ll}{0,7}$")  # Merkel's, İzmir'den, EU:n
_ADJECTIVE = re.compile(r"(\w{3,}e)[mnrs]?")
_ACCENT = re.compile("[\u0300-\u036f]")
_MARKED = re.compile("[\u0300-\u036fłøđħ]")
_FOLDED_POINTS = range(0xDF, 0x2000)
_ALSO_SAME = {"\u0307": "", "ى": "ي", "\u0640": "", "ʻ": "", "ʼ": " "}
_STROKED = str.maketrans("łøđħ", "lodh")
_SHORTENED = {"saint": "st", "sainte": "ste", "mount": "mt", "fort": "ft"}
_FIRST_LOOSELY_SPACED = "\u0590"  # From Hebrew on, writers put spaces in a name as they like.


def words_of(name: str) -> tuple[str, ...]:
    """In lower case and folded, without punctuation."""
    is_letters = name.replace(" ", "").isalpha()
    if name.isascii():
        return tuple(name.lower().split() if is_letters else _ASCII_WORD.findall(name.lower()))
    is_plain = is_letters and unicodedata.is_normalized("NFKC", name)
    letters = (name if is_plain else normal_form(name)).lower().translate(_folding())
    return tuple(letters.split() if is_plain else _WORD.findall(letters))


def spelling_of(words: Sequence[str]) -> str:
    """The form in which tables hold a name. "De Kalb" is "DeKalb", but "Casa Blanca" two words."""
    is_spaced = False
    if len(words) > 1:
        words = list(map(_SHORTENED.get, words, words))
        is_spaced = words[0] < _FIRST_LOOSELY_SPACED and min(map(len, words)) > 2
    joined = (" " if is_spaced else "").join(words)
    return joined if joined.isascii() else without_accents(joined)


def without_accents(word: str) -> str:
    if word.isascii() or (unicodedata.is_normalized("NFD", word) and not _MARKED.search(word)):
        return word
    bare = _ACCENT.sub("", unicodedata.normalize("NFD", word)).translate(_STROKED)
    return unicodedata.normalize("NFC", bare)


def without_possessive(name: str) -> str:
    has_mark = "'" in name or "’" in name or ":" in name
    return _AFTER_APOSTROPHE.sub("", name) if has_mark else name


def stable_part(word: str) -> str:
    """What all forms of a word share, so that few words need a closer look."""
    if word < "\u0590":
        return word[:3]
    if word < "\u0780" or "\u1200" <= word < "\u1380":  # Hebrew, Arabic and Ethiopic add prefixes.
        return word[-2:]
    return word[0]


@lru_cache(CACHED_NAMES)
def bases_of(word: str, lang: str) -> tuple[str, ...]:
    """The word first. In English a bare `s` makes another name: Midlands, Williams."""
    return (word,) if lang == "en" and word.isascii() else tuple(base_forms(word, lang))


def bases_in_name(words: Sequence[str], lang: str) -> Iterator[tuple[str, ...]]:
    """Of each word. In German those before the last may be adjectives: der Deutschen Bank."""
    for number, word in enumerate(words, 1):
        stem = _ADJECTIVE.fullmatch(word) if lang == "de" and number < len(words) else None
        others = (stem[1] + ending for ending in ("", "s", "r")) if stem else ()
        yield (*bases_of(word, lang), *others)


def uninflected_spellings(
    words: Sequence[str], lang: str, is_known: Callable[[str], bool]
) -> Iterable[str]:
    """Of the names that these words may be a form of. `is_known` tells the words of such names."""
    if not 0 < len(words) <= _MOST_WORDS:
        return ()
    if len(words) == 1:
        return map(without_accents, bases_of(words[0], lang)[1:])
    choices = []
    for bases in bases_in_name(words, lang):  # Each may have dozens.
        choices.append([each for each in bases if is_known(without_accents(each))])
        if not choices[-1]:
            return ()
    return map(spelling_of, islice(product(*choices), _MOST_FORMS))


@cache
def _folding() -> list[str]:
    """What `folded` does to arrays, as a table for `str.translate`."""
    letters = [chr(point) for point in _FOLDED_POINTS]
    pairs = dict(zip(letters, folded(Words.of(letters)).strings(), strict=True)) | _ALSO_SAME
    return [pairs.get(chr(point), chr(point)) for point in range(_FOLDED_POINTS.stop)]
