"""Spellings of foreign names that differ from writer to writer, and that GeoNames lists in part."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import permutations

import regex

_SHORTEST_OUTLINE = 4
# Letters that transcriptions choose freely between. The first of a group stands for the others.
_ALIKE = """иіїыйеєэ гґ ιηυ οω טת קכך פף סש מם נן צץ تط سصث زذظض كقغگج بپ هح وڤ
तटथठ दडधढ नणं सशष कख \u093f\u0940 \u0941\u0942 \u0947\u0948 \u094b\u094c\u0949
ブヴ アァヤャ イィ ウゥ エェ オォ ユュ ヨョ"""
# Vowels that abjads may or may not write, and signs of length and softness.
_OPTIONAL = regex.compile("(?<=.)[ьъאויاويءئؤーッ\u093c\u094d]")
_OUTLINE = str.maketrans({other: group[0] for group in _ALIKE.split() for other in group[1:]})
_DOUBLED = regex.compile(r"(.)\1+")
_LATIN_OR_HAN = regex.compile(r"[\p{Latin}\p{Han}]")
_HAN = regex.compile(r"\p{Han}+")
_LEAST_VOTES = 2


def outline(spelling: str) -> str:
    """What transcriptions of a name have in common, or nothing if that says too little.

    `spelling` is folded, and without accents.
    """
    if _LATIN_OR_HAN.match(spelling):
        return ""
    letters = _DOUBLED.sub(r"\1", _OPTIONAL.sub("", spelling).translate(_OUTLINE))
    return f"~{letters}" if len(letters) >= _SHORTEST_OUTLINE else ""


def han_conversions(places: Iterable[Sequence[str]]) -> list[dict[int, str]]:
    """To simplified characters and to traditional ones, learnt from places that have both names."""
    votes: Counter[tuple[str, str]] = Counter()
    for names in places:
        for one, other in permutations(filter(_HAN.fullmatch, names), 2):
            if len(one) == len(other):
                differing = [(a, b) for a, b in zip(one, other, strict=True) if a != b]
                if not any(_is_simplified(a) or not _is_simplified(b) for a, b in differing):
                    votes.update(differing)
    pairs = [pair for pair, count in reversed(votes.most_common()) if count >= _LEAST_VOTES]
    simplified = dict(pairs)  # The commonest comes last, and wins.
    traditional = {new: old for old, new in pairs if simplified[old] == new}
    return [str.maketrans(simplified), str.maketrans(traditional)]


def _is_simplified(character: str) -> bool:
    return bool(character.encode("gb2312", "ignore"))
