"""Words that stand where a letter, a form or a record has a name.

The model takes April for a month even after "Hi", and has no context at all in a record's member.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import regex

from orthoner._annotators.document_batch import DocumentBatch
from orthoner._annotators.name_words import TITLES as OFFICES
from orthoner._annotators.redaction.members import is_any_name, role_of
from orthoner._annotators.redaction.words import (
    EVERYDAY_NAMES,
    LEGAL_FORMS,
    NO_NAMES,
    PARTICLES,
    TITLES,
    may_be_name,
    words,
)
from orthoner._base.arrays import Ints
from orthoner._text.characters import lowered, points_of, traits_of


class Cued(NamedTuple):
    """Offsets into the batch's joined text. A cue that is not `certain` may mark a company."""

    start: int
    end: int
    is_certain: bool


_GREETINGS, _FAREWELLS, _INTRODUCTIONS = (
    words("phrases", key) for key in ("greetings", "farewells", "introductions")
)
_TELLING_TITLES = TITLES - words("titles", "weak")
_NOT_CUED = NO_NAMES | TITLES | OFFICES
_REACH = 24  # characters
_LONGEST_NAME = 100

_NAME = r"\p{L}[\p{L}\p{M}]{0,40}+(?:[-'’]\p{L}[\p{L}\p{M}]{1,40}+){0,3}+(?![\w@])"
_CAPITALISED = rf"(?:\p{{Lu}}\.|(?=[\p{{Lu}}\p{{Lo}}]){_NAME})(?! ?:)"
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")


def _after(phrases: frozenset[str], gap: str, rest: str = "") -> "regex.Pattern[str]":
    """It matches from the phrase's last word."""
    return regex.compile(rf"\w++(?<=\b(?i:\L<phrases>)){gap}({_NAME}){rest}", phrases=phrases)


_GREETED = _after(_GREETINGS, ",? ", r"(?= ?[,!:\n])")
_SIGNED = _after(_FAREWELLS, r"(?:[,!.]\s{0,4}| ?\n\s{0,4})", r"(?=[ .!]{0,4}(?:\n|\Z))")
_INTRODUCED = _after(_INTRODUCTIONS, " ")
_TITLED = regex.compile(rf"(\.?) (?:(?i:\L<particles>) ){{0,2}}({_NAME})", particles=PARTICLES)
_LAST_WORDS = {
    re.split(r"\W", each)[-1] if each.isascii() or "’" in each else each.split()[-1]
    for each in (*_GREETINGS, *_FAREWELLS, *_INTRODUCTIONS, *_TELLING_TITLES)
}

_LABEL_END = re.compile(r"""[:=：][ \t]{0,20}(["']?)(?=[^\W\d_])""")
_REVERSED_LABEL = re.compile(r""" ?["']?([\w.-]+(?: \w+){0,2})""")
_CAPITALISED_RUN = regex.compile(
    rf"{_CAPITALISED}(?:(?: |(?<=\.))(?:\L<particles> ){{0,2}}{_CAPITALISED}){{0,5}}",
    particles=PARTICLES,
)
_ONE_WORD = regex.compile(rf"{_NAME}(?![./]\w)")
_WHOLE_VALUE = regex.compile(rf"""{_NAME}(?: {_NAME}){{0,3}}(?= ?(?:["'\n,;&|<]|\.?$|\.\s))""")
_VALUE_END = re.compile(r"""\.? ?(?:["'\n&|<]|$)""")


def cued_names(batch: DocumentBatch, langs: Sequence[str]) -> Iterator[Cued]:
    """In any order. They may overlap."""
    text, cues = batch.tokens.text, _possible_cues(batch)
    text_ends = batch.offsets + [len(each) for each in batch.plain_texts]
    columns = (*batch.tokens.edges(cues), batch.document_of(cues))
    for start, end, index in zip(*(each.data for each in columns), strict=True):
        if text[start:end].lower() in _LAST_WORDS:
            yield from _after_phrase(text, start, end, int(text_ends[index]), langs[index])
    texts = zip(batch.passages, batch.offsets.data, text_ends.data, langs, strict=True)
    for passage, start, end, lang in texts:
        if passage.role in ("name", "person") and end - start <= _LONGEST_NAME:
            yield from _in_member(text, start, end, passage.role == "name", lang)
        for label_end in _LABEL_END.finditer(text, start, end):
            yield from _after_label(text, label_end, start, end, lang)


def _possible_cues(batch: DocumentBatch) -> Ints:
    """The tokens that have the length and the first and last letter of a phrase's last word."""
    known = "".join(word[0] + word[-1] for word in _LAST_WORDS)
    wanted = _keys(*points_of(known).reshape(-1, 2).T, np.array(list(map(len, _LAST_WORDS))))
    starts, ends = batch.tokens.starts, batch.tokens.ends
    own = _keys(batch.points[starts], batch.points[ends - 1], ends - starts)
    return np.flatnonzero(np.isin(own, wanted, kind="table"))


def _keys(firsts: np.ndarray, lasts: np.ndarray, lengths: Ints) -> Ints:
    traits_of(np.append(firsts, lasts))  # `lowered` knows only what this has seen.
    keys: Ints = (lowered(firsts) * 8191 + lowered(lasts) * 61 + lengths) % 65521
    return keys


def _after_phrase(text: str, start: int, end: int, limit: int, lang: str) -> Iterator[Cued]:
    cue = text[start:end]
    if cue.lower() in _TELLING_TITLES:
        # Not MS Teams, nor 5 ms, nor a sentence that ends in "Frau".
        match = _TITLED.match(text, end, limit) if cue not in ("ms", "MS", "mx", "MX") else None
        if match and match[2].lower() not in _NOT_CUED:
            is_plain = match[2].istitle() and (len(cue) <= 3 or not match[1])
            if is_plain or (may_be_name(match[2], lang) and cue.islower() >= match[2].islower()):
                yield Cued(*match.span(2), True)
        return
    for frame in (_GREETED, _SIGNED, _INTRODUCED):
        match = frame.match(text, start, limit)
        if match and (name := match[1]).lower() not in _NOT_CUED:
            is_told = may_be_name(name, lang) if frame is _INTRODUCED else name in EVERYDAY_NAMES
            if is_told or name[0].isupper():
                yield Cued(*match.span(1), frame is _INTRODUCED)


def _in_member(text: str, start: int, end: int, is_certain: bool, lang: str) -> Iterator[Cued]:
    value = text[start:end].strip()
    own = _WORD.findall(value)
    if is_certain:
        is_blank = all(word.lower() in NO_NAMES or value.lower() == "n/a" for word in own)
        is_name = not is_blank and own[-1].lower() not in LEGAL_FORMS
    else:
        is_name = (
            not re.search(r"[\d_/:@]", value) and 0 < len(own) <= 5 and _reads_as_name(own, lang)
        )
    if is_name:
        first = text.index(value, start)
        yield Cued(first, first + len(value), is_certain)


def _after_label(
    text: str, label_end: re.Match[str], start: int, end: int, lang: str
) -> Iterator[Cued]:
    before = text[max(start, label_end.start() - 2 * _REACH) : label_end.start()]
    label = match[1][::-1] if (match := _REVERSED_LABEL.match(before[::-1])) else ""
    role, at = role_of(label), label_end.end()
    if role not in ("name", "person"):
        return
    is_bare = label_end[0] == "="  # In a log's line the next word is another label.
    value = _CAPITALISED_RUN.match(text, at, end)
    value = value or (_ONE_WORD if is_bare else _WHOLE_VALUE).match(text, at, end)
    if not value:
        return
    own = _WORD.findall(value[0])
    if role == "name":
        yield from _in_member(text, *value.span(), True, lang)
    # In a chat, "Customer:" opens any sentence.
    elif (
        _reads_as_name(own, lang)
        and (own[1:] or is_bare or label_end[1] or is_any_name(label))
        and (value[0][0].isupper() or is_bare or _VALUE_END.match(text, value.end(), end))
    ):
        yield Cued(*value.span(), False)


def _reads_as_name(own: list[str], lang: str) -> bool:
    """With capitals most words must be rare ones, and without them all."""
    own = [word for word in own if len(word) > 1 and word.lower() not in PARTICLES | TITLES]
    if not own or any(word.lower() in NO_NAMES or word.lower() in LEGAL_FORMS for word in own):
        return False
    if all(word.istitle() for word in own):
        return 2 * sum(may_be_name(word, lang) for word in own) > len(own)
    return all(may_be_name(word, lang) for word in own)
