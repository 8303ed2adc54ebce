"""Facts about code points, in tables that fill up as characters are first seen."""

import string
import unicodedata

import numpy as np
import regex
from numpy.typing import NDArray

from orthoner._text.normal_form import normal_form

Points = NDArray[np.uint32]
Traits = NDArray[np.uint16]

HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_KANA = "\u3041-\u309a\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9f"
_SOUTHEAST_ASIAN = "\u0e01-\u0e3a\u0e40-\u0eff\u1000-\u1049\u1050-\u109f\u1780-\u17d3"
NEEDS_DICTIONARY = _KANA + _SOUTHEAST_ASIAN
IN_WORD = rf"[[\p{{L}}\p{{M}}\p{{Nd}}\p{{Nl}}]--[{HAN}]]"
VISIBLE = r"[^\s\p{Cc}\p{Cf}]"

(
    _SEEN,
    SPACE,
    JOINS,  # with its like, into one token
    ALONE,  # a token by itself
    IRREGULAR,  # only the full token rule can tell
    MARK,
    LETTER,  # features.c has the bits from here to UPPER.
    DIGIT,
    NUMERIC,
    LOWER,
    UPPER,
    NOT_ASCII,
    UNUSUAL,  # the normal form may differ
    OWN_PIECE,  # BERT never joins it to a neighbour
    HAN_LETTER,
) = (1 << bit for bit in range(15))

_PATTERNS = {
    trait: regex.compile(pattern, regex.VERSION1)
    for trait, pattern in {
        SPACE: r"\s",
        JOINS: IN_WORD,
        ALONE: f"[{VISIBLE}--{IN_WORD}]",
        IRREGULAR: rf"[\p{{Cf}}{NEEDS_DICTIONARY}]",
        MARK: r"\p{M}",
        LETTER: r"\p{L}",
        DIGIT: r"\d",
        NUMERIC: r"\p{N}",
        # Georgian is lower case to Unicode, but has no capitals in running text.
        LOWER: r"[\p{Ll}--\p{Georgian}]",
        UPPER: r"[\p{Lu}\p{Lt}]",
        NOT_ASCII: r"\P{ASCII}",
        UNUSUAL: r"[\p{M}\u1100-\u11ff]",  # These may compose with the character before.
        OWN_PIECE: rf"[\s\p{{P}}{regex.escape(string.punctuation)}[{HAN}--\u3005-\u3007]]",
        HAN_LETTER: f"[{HAN}]",
    }.items()
}
_CODE_POINTS = 0x110000
_traits = np.zeros(_CODE_POINTS, np.uint16)
_lower = np.zeros(_CODE_POINTS, np.uint32)
_title = np.zeros(_CODE_POINTS, np.uint32)


def points_of(text: str) -> Points:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def text_of(points: Points) -> str:
    return points.tobytes().decode("utf-32-le", "surrogatepass")


def traits_of(points: Points) -> Traits:
    found = _traits[points]
    if found.all():
        return found
    for point in np.flatnonzero(np.bincount(points[found == 0])).tolist():
        _learn(point)
    return _traits[points]


def lowered(points: Points) -> Points:
    """One character for each. Like `titled`, it is for points that `traits_of` has seen."""
    return _lower.take(points)


def titled(points: Points) -> Points:
    return _title.take(points)


def _learn(point: int) -> None:
    character = chr(point)
    traits = sum(trait for trait, pattern in _PATTERNS.items() if pattern.match(character))
    if unicodedata.category(character) != "Cn" and normal_form(f"-{character}") != f"-{character}":
        traits |= UNUSUAL
    _lower[point], _title[point] = ord(character.lower()[0]), ord(character.title()[0])
    _traits[point] = traits | _SEEN  # Last, so that other threads never see half of it.
