"""A text's letters and digits alone, without case, accents or spacing, and the way back."""

import unicodedata
from functools import cached_property

import numpy as np

from orthoner._base.arrays import Ints
from orthoner._text.characters import points_of
from orthoner._text.normal_form import normal_letters

GAP, UNSEEN = " ", "\0"  # between words, and within one
_ALIKE = str.maketrans("ıςłøđىیکة", "iσlodييكه")
_ACCENTS = {*map(chr, range(0x300, 0x370)), "\u3099", "\u309a"}


class _Folding(dict[int, str]):
    """One character for each. It fills up as they are first seen."""

    def __missing__(self, point: int) -> str:
        character = chr(point)
        if character in _ACCENTS or normal_letters(f"-{character}") == "-":
            folded = UNSEEN
        elif character.isdecimal():
            folded = str(int(character))
        elif "\uac00" <= character <= "\ud7a3":  # A Korean syllable would fall apart.
            folded = character
        elif unicodedata.category(character)[0] in "LM":
            folded = unicodedata.normalize("NFKD", character)[0].lower()[0].translate(_ALIKE)
        else:
            folded = GAP
        self[point] = folded
        return folded


_FOLDING = _Folding()


def words_in(folded: str) -> list[str]:
    return folded.replace(UNSEEN, "").split()


class Skeleton:
    """`folded` is as long as `text`, and `letters` is what stays of it."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.folded = text.translate(_FOLDING)
        self.letters = self.folded.replace(GAP, "").replace(UNSEEN, "")

    def span(self, start: int, end: int) -> tuple[int, int]:
        """In `text`, of a range of `letters`."""
        return self._places.item(start), self._places.item(end - 1) + 1

    @cached_property
    def _places(self) -> Ints:
        return np.flatnonzero(points_of(self.folded) > ord(GAP))
