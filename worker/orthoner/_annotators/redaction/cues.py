"""Words that stand where a letter, a form or a record has a name.

The model takes April for a month even after "Hi", and has no context at all in a record's member.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import regex

from orthoner._annotators.document_batch import DocumentBatch
from orthoner._annotators.redaction.members import is_any_name, role_of
from orthoner._annotators.redaction.words import (
    EVERYDAY_NAMES,
    LEGAL_FORMS,
    NO_NAMES,
    OFFICES_AND_TITLES,
    PARTICLES,
    TITLES,
    WEAK_TITLES,
    may_be_name,
    words,
)
from orthoner._base.arrays import Ints
from orthoner._text.characters import Points, lowered, traits_of
from orthoner._text.words import Words


class Cued(NamedTuple):
    """Offsets into its plain text. A cue that is not certain may as well mark a company."""

    start: int
    end: int
    is_certain: bool


_GREETINGS = words("phrases", "greetings")
_FAREWELLS = words("phrases", "farewells")
_INTRODUCTIONS = words("phrases", "introductions")
_TELLING_TITLES = TITLES - WEAK_TITLES
_NOT_ADDRESSED = OFFICES_AND_TITLES | words("titles", "not_names")
_PLACEHOLDERS = words("members", "placeholders")
_LAST_WORDS = {
    re.split("[ '’]", each)[-1]
    for each in (*_GREETINGS, *_FAREWELLS, *_INTRODUCTIONS, *_TELLING_TITLES)
}
_LONGEST_LABEL, _LONGEST_NAME = 48, 100  # characters
_MOST_WORDS = 5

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

_LABEL_END = re.compile(r"""[:=：][ \t]{0,20}(["']?)(?=[^\W\d_])""")
_REVERSED_LABEL = re.compile(r""" ?["']?([\w.-]+(?: \w+){0,2})""")
_CAPITALISED_RUN = regex.compile(
    rf"{_CAPITALISED}(?:(?: |(?<=\.))(?:\L<particles> ){{0,2}}{_CAPITALISED}){{0,5}}",
    particles=PARTICLES,
)
_ONE_WORD = regex.compile(rf"{_NAME}(?![./]\w)")
_WHOLE_VALUE = regex.compile(rf"""{_NAME}(?: {_NAME}){{0,3}}(?= ?(?:["'\n,;&|<]|\.?$|\.\s))""")
_VALUE_END = re.compile(r"""\.? ?(?:["'\n&|<]|$)""")
_IN_CODES = re.compile(r"[\d_/:@]")


def cued_names(batch: DocumentBatch, langs: Sequence[str]) -> list[list[Cued]]:
    """For each text, in any order. They may overlap."""
    found: list[list[Cued]] = [[] for _ in batch.texts]
    cues = _possible_cues(batch)
    texts = batch.document_of(cues)
    starts, ends = (edges - batch.offsets[texts] for edges in batch.tokens.edges(cues))
    for start, end, index in zip(starts.data, ends.data, texts.data, strict=True):
        text = batch.plain_texts[index]
        if (cue := text[start:end].lower()) in _TELLING_TITLES:
            found[index] += _after_title(text, start, end, langs[index])
        elif cue in _LAST_WORDS:
            found[index] += _after_phrase(text, start, langs[index])
    for text, passage, lang, own in zip(
        batch.plain_texts, batch.passages, langs, found, strict=True
    ):
        if passage.role in ("name", "person") and len(text) <= _LONGEST_NAME:
            own.extend(_as_value(text, 0, len(text), passage.role == "name", lang))
        for label_end in _LABEL_END.finditer(text):
            own.extend(_after_label(text, label_end, lang))
    return found


def _possible_cues(batch: DocumentBatch) -> Ints:
    """The tokens that have the length and the first and last letter of a phrase's last word."""
    known = Words.of(list(_LAST_WORDS))
    wanted = _keys(known.points, known.starts, known.ends)
    own = _keys(batch.points, batch.tokens.starts, batch.tokens.ends)
    return np.flatnonzero(np.isin(own, wanted, kind="table"))


def _keys(points: Points, starts: Ints, ends: Ints) -> Ints:
    firsts, lasts = points[starts], points[ends - 1]
    traits_of(np.append(firsts, lasts))  # `lowered` knows only what this has seen.
    keys: Ints = (lowered(firsts) * 8191 + lowered(lasts) * 61 + ends - starts) % 65521
    return keys


def _after_title(text: str, start: int, end: int, lang: str) -> Iterator[Cued]:
    """Not MS Teams, nor 5 ms, nor the sentence after one that ends in "Frau"."""
    title, match = text[start:end], _TITLED.match(text, end)
    if not match or title in ("ms", "MS", "mx", "MX") or match[2].lower() in _NOT_ADDRESSED:
        return
    has_stop, name = match.groups()
    is_usual = name.istitle() and (len(title) <= 3 or not has_stop)
    if is_usual or (may_be_name(name, lang) and (title.islower() or not name.islower())):
        yield Cued(*match.span(2), True)


def _after_phrase(text: str, start: int, lang: str) -> Iterator[Cued]:
    for frame in (_GREETED, _SIGNED, _INTRODUCED):
        match = frame.match(text, start)
        if match and (lower := match[1].lower()) not in NO_NAMES and lower not in _NOT_ADDRESSED:
            is_certain = frame is _INTRODUCED
            is_told = may_be_name(match[1], lang) if is_certain else lower in EVERYDAY_NAMES
            if is_told or match[1][0].isupper():
                yield Cued(*match.span(1), is_certain)


def _after_label(text: str, label_end: re.Match[str], lang: str) -> Iterator[Cued]:
    """As in `Surname: Roe`, `"author": "ada"` and `name=Ada`."""
    before = text[max(label_end.start() - _LONGEST_LABEL, 0) : label_end.start()]
    label = match[1][::-1] if (match := _REVERSED_LABEL.match(before[::-1])) else ""
    role, at = role_of(label), label_end.end()
    if role not in ("name", "person"):
        return
    is_bare = label_end[0] == "="  # In a log's line the next word is another label.
    value = _CAPITALISED_RUN.match(text, at)
    if not (value := value or (_ONE_WORD if is_bare else _WHOLE_VALUE).match(text, at)):
        return
    # In a chat, "Customer:" opens any sentence.
    is_field = is_bare or label_end[1] or is_any_name(label) or " " in value[0]
    is_whole = is_bare or value[0][0].isupper() or _VALUE_END.match(text, value.end())
    if role == "name" or (is_field and is_whole):
        yield from _as_value(text, *value.span(), role == "name", lang)


def _as_value(text: str, start: int, end: int, is_certain: bool, lang: str) -> Iterator[Cued]:
    value = text[start:end].strip()
    own = _WORD.findall(value)
    if not own or value.lower() in _PLACEHOLDERS or (own[1:] and own[-1].lower() in LEGAL_FORMS):
        return
    if is_certain or (not _IN_CODES.search(value) and _reads_as_name(own, lang)):
        first = text.index(value, start)
        yield Cued(first, first + len(value), is_certain)


def _reads_as_name(own: list[str], lang: str) -> bool:
    """With capitals most words must be rare ones, and without them all."""
    own = [e for e in own if len(e) > 1 and e.lower() not in PARTICLES and e.lower() not in TITLES]
    if not 0 < len(own) <= _MOST_WORDS or any(word.lower() in NO_NAMES for word in own):
        return False
    rare = sum(may_be_name(word, lang) for word in own)
    return 2 * rare > len(own) if all(map(str.istitle, own)) else rare == len(own)
