"""Our tokens as a transformer's pieces. Training and serving must both go through here."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import regex

from orthoner._base.arrays import Bools, Ints
from orthoner._text.characters import HAN, NEEDS_DICTIONARY

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_UNSPACED = f"{HAN}{NEEDS_DICTIONARY}\u3001-\u303f\uff01-\uff65"
_JOINING = r"\-'’/_"
# The spaces that ordinary text does not have. The last two stand in a Hebrew acronym.
_NO_SPACE = regex.compile(
    rf"""(?<=[{_UNSPACED}{_JOINING}(\[{{«„¿¡#@$£]) |"""
    rf""" (?=[{_UNSPACED}{_JOINING})\]}}»”.,;:!?%…،؛؟۔।።፣])|"""
    r"""(?<=\p{Hebrew}) (?=["״] \p{Hebrew}\b)|(?<=\p{Hebrew} ["״]) (?=\p{Hebrew}\b)"""
)
# XLM-R has each of these as one piece, from which a model cannot tell where the name is.
_CUTS = """在|中国 在|北京 在|上海 在|香港 在|台灣 在|美国 在|美國 在|日本 的|中国 是|中国 对|中国
与|中国 中国|的 美国|的 台灣|的 日本|的 日本|の 日本|で"""
_PLACES_WITH_PARTICLE = {each.replace("|", ""): each.split("|") for each in _CUTS.split()}


class Pieces(NamedTuple):
    """`firsts` is each word's first piece. A word `is_inner` if an earlier one shares that."""

    ids: Ints
    firsts: Ints
    is_inner: Bools


def pieces_of(tokenizer: "Tokenizer", words: Sequence[str]) -> Pieces:
    """Cuts the words as running text, whatever their first spacing. Adds no special piece."""
    spaced = " ".join(words)
    starts = np.cumsum([0, *(len(word) + 1 for word in words[:-1])])
    starts -= np.searchsorted([gap.start() for gap in _NO_SPACE.finditer(spaced)], starts)
    encoded = tokenizer.encode(_NO_SPACE.sub("", spaced), add_special_tokens=False)
    if not encoded.ids:  # Only characters that the tokenizer drops.
        encoded = tokenizer.encode("?", add_special_tokens=False)
    ids, piece_starts = encoded.ids, [start for start, _ in encoded.offsets]
    for at, piece in reversed(list(enumerate(encoded.tokens))):
        parts = _PLACES_WITH_PARTICLE.get(piece, [])
        own = [number for number in map(tokenizer.token_to_id, parts) if number is not None]
        if len(own) == 2:
            ids[at : at + 1] = own
            piece_starts.insert(at + 1, piece_starts[at] + len(parts[0]))
    firsts = (np.searchsorted(piece_starts, starts, side="right") - 1).clip(min=0)
    return Pieces(np.array(ids), firsts, np.diff(firsts, prepend=-1) == 0)
