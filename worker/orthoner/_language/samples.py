"""The part of a text that tells its language: its first words, without addresses or numbers."""

import re
from collections.abc import Sequence

import numpy as np

from orthoner._text.characters import LETTER, MARK, UNUSUAL, points_of, text_of, traits_of
from orthoner._text.normal_form import normal_letters
from orthoner._text.opaque import opaque_spans

_SAMPLE_CHARACTERS = 400
_SEARCHED_CHARACTERS = 20_000
_HANDLE = re.compile(r"@\w+")
_INVISIBLE = "\u00ad\u2060\ufeff"  # They would split their word.
_PUNCTUATION = points_of("'\u2019.,\u3001\u3002")


def prose_samples(texts: Sequence[str]) -> list[str]:
    samples = _prose([text[: 2 * _SAMPLE_CHARACTERS] for text in texts])
    for index, text in enumerate(texts):
        if len(text) > 2 * _SAMPLE_CHARACTERS and len(samples[index]) < _SAMPLE_CHARACTERS // 2:
            [samples[index]] = _prose([text[:_SEARCHED_CHARACTERS]])
    return [sample.strip()[:_SAMPLE_CHARACTERS] for sample in samples]


def _prose(texts: Sequence[str]) -> list[str]:
    """In normal letters, with a space for each run of all but letters and common punctuation."""
    joined = " ".join(texts) + " "
    if any(mark in joined for mark in _INVISIBLE):
        return _prose([text.translate(dict.fromkeys(map(ord, _INVISIBLE))) for text in texts])
    points = points_of(joined)
    traits = traits_of(points)
    is_prose = traits & (LETTER | MARK) > 0
    for mark in _PUNCTUATION:
        is_prose |= points == mark
    handles = (each.span() for each in _HANDLE.finditer(joined))
    for start, end in (*opaque_spans(joined), *handles):
        is_prose[start:end] = False
    is_kept = is_prose.copy()
    is_kept[1:] |= is_prose[:-1]
    spaced = np.where(is_prose, points, np.uint32(ord(" ")))
    ends = (np.fromiter(map(len, texts), np.int64, len(texts)) + 1).cumsum() - 1
    spaced[ends], is_kept[ends] = ord("\n"), True
    found = text_of(spaced[is_kept]).split("\n")[:-1]
    for index in set(ends.searchsorted(np.flatnonzero(is_prose & (traits & UNUSUAL > 0))).tolist()):
        found[index] = normal_letters(found[index])
    return found
