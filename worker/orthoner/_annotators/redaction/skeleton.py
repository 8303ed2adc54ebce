"""A text's letters and digits alone, without case, accents or spacing, and the way back."""

import unicodedata
from functools import cached_property

import numpy as np

from orthoner._base.arrays import Ints
from orthoner._text.characters import points_of, text_of
from orthoner._text.normal_form import normal_letters

GAP, UNSEEN = " ", "\0"  # between words, and within one
_ALIKE = str.maketrans("ıςłøđىیکة", "iσlodييكه")
_ACCENTS = {*map(chr, range(0x300, 0x370)), "\u3099", "\u309a"}


class _Folding(dict[int, str]):
    """One character for each. It fills up as they are first seen."""

    def __missing__(self, point: int) -> str:
        character = chr(point)
        if character in _ACCENTS or normal_letters(f"-{character}") == "-":
            plain = UNSEEN
        elif character.isdecimal():
            plain = str(int(character))
        elif "\uac00" <= character <= "\ud7a3":  # A Korean syllable would fall apart.
            plain = character
        elif unicodedata.category(character)[0] in "LM":
            plain = unicodedata.normalize("NFKD", character)[0].lower()[0].translate(_ALIKE)
        else:
            plain = GAP
        self[point] = plain
        return plain


_FOLDING = _Folding()
_FOLDED_POINTS = np.zeros(0x110000, np.uint32)  # one more than in `_FOLDING`, or 0 until it is seen
_FOLDED_ASCII = bytes(ord(_FOLDING[point % 128]) for point in range(256))
_LONG_TEXT = 200


def folded(text: str) -> str:
    """As long as the text, with `GAP` and `UNSEEN` for what is no letter or digit."""
    if text.isascii():
        return text.encode().translate(_FOLDED_ASCII).decode()
    if len(text) < _LONG_TEXT:
        return text.translate(_FOLDING)
    points = points_of(text)
    if not (found := _FOLDED_POINTS.take(points)).all():
        for point in np.unique(points[found == 0]).tolist():
            _FOLDED_POINTS[point] = ord(_FOLDING[point]) + 1
        found = _FOLDED_POINTS.take(points)
    return text_of(found - 1)


def words_in(folded_text: str) -> list[str]:
    return folded_text.replace(UNSEEN, "").split()


class Skeleton:
    """`folded` is as long as `text`, and `letters` is what stays of it."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.folded = folded(text)
        self.letters = self.folded.replace(GAP, "").replace(UNSEEN, "")

    def span(self, start: int, end: int) -> tuple[int, int]:
        """In `text`, of a range of `letters`."""
        return self._places.item(start), self._places.item(end - 1) + 1

    @cached_property
    def _places(self) -> Ints:
        return np.flatnonzero(points_of(self.folded) > ord(GAP))
