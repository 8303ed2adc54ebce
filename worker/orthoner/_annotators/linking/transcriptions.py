"""Spellings of foreign names that differ from writer to writer, and that GeoNames lists in part."""

import regex

_SHORTEST_OUTLINE = 4
# Letters that transcriptions choose freely between. The first of a group stands for the others.
_ALIKE = """иіїыйеєэ гґ ιηυ οω טת קכך פף סש מם נן צץ تط سصث زذظض كقغگج بپ هح وڤ
तटथठ दडधढ नणं सशष कख \u093f\u0940 \u0941\u0942 \u0947\u0948 \u094b\u094c\u0949
ブヴ アァヤャ イィ ウゥ エェ オォ ユュ ヨョ"""
# Vowels that abjads may or may not write, and signs of length and softness.
_OPTIONAL = regex.compile("(?<=.)[ ьъאויاويءئؤーッ\u093c\u094d]")
_OUTLINE = str.maketrans({other: group[0] for group in _ALIKE.split() for other in group[1:]})
_DOUBLED = regex.compile(r"(.)\1+")
_LATIN_OR_HAN = regex.compile(r"[\p{Latin}\p{Han}]")


def outline(spelling: str) -> str:
    """What transcriptions of a name have in common, or nothing if that says too little.

    `spelling` is folded, and without accents.
    """
    if _LATIN_OR_HAN.match(spelling):
        return ""
    letters = _DOUBLED.sub(r"\1", _OPTIONAL.sub("", spelling).translate(_OUTLINE))
    return f"~{letters}" if len(letters) >= _SHORTEST_OUTLINE else ""
