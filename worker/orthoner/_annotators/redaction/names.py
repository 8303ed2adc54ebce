"""Where people's names are, by the model's chances, by cues, and with their titles and initials."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from orthoner._annotators.document_batch import DocumentBatch
from orthoner._annotators.redaction.cues import Cued
from orthoner._annotators.redaction.non_names import (
    MOST_UNLIKELY,
    NOT_ALONE,
    UNLIKELY,
    odds_against,
)
from orthoner._annotators.redaction.settings import DEFAULT_THRESHOLD
from orthoner._annotators.redaction.words import PARTICLES, SUFFIXES, TITLES, is_common
from orthoner._base.arrays import Bools, Floats, ranges
from orthoner._messages.records import Role
from orthoner._text.characters import LETTER, UPPER, points_of, traits_of

LIKELY, SURE, VERY_SURE = 0.2, 0.5, 0.9
_LONGEST_CODE = 200  # characters
_SHORT_VALUE = 3  # words. The model has too little context in these.

_MANY_FAINT, _FAINT_SHARE = 10, 0.01  # words, and of a text's words
_IN_JARGON, _BESIDE_NAME, _WITH_CAPITAL = 0.1, 10, 1.5  # times a faint chance
_ATTACHED = points_of(".-#123456789")
_PARTICLE = "|".join(sorted(PARTICLES))
_BETWEEN = re.compile(rf"(?:\.? ?|[-'’_])(?:(?:(?i:{_PARTICLE})|[^\W\d_]\.?) ){{0,3}}")
_IN_ENTITY = re.compile(r"\W{0,4}")
_REVERSED_WORD = re.compile(r"( ?\.| )([^\W\d_]{1,10})(?![\w@])")
_AFTER = re.compile(
    rf"(?:,? (?:{'|'.join(map(str.title, SUFFIXES))}|II|III|IV)\b\.?| (?:\w\.){{1,2}}(?!\w))"
)
_WORD = re.compile(r"[^\W\d_]+")
_AND = ("and", "und", "et")  # Mr. and Mrs. Roe


class Word(NamedTuple):
    """`entity` numbers the model's entity or the cue that it is part of, or is -1."""

    start: int
    end: int
    chance: float
    entity: int
    cue: Cued | None = None


@dataclass(slots=True)
class Name:
    """Offsets into the batch's joined text.

    The core is what the model or a cue found, without the doubtful words and titles around it.
    """

    start: int
    end: int
    chance: float
    entity: int
    core_start: int
    core_end: int
    is_cued: bool


def likely_words(
    batch: DocumentBatch,
    langs: Sequence[str],
    label: str,
    chances: Floats,
    threshold: float,
    cued: Iterable[Cued],
) -> list[list[Word]]:
    """For each text, in order: the words that pass the threshold, and what `cued` marks.

    `chances` decide, and the model's own are reported.
    """
    spans, tokens = batch.spans[label], batch.tokens
    sizes, entities = spans.ends - spans.starts, np.full(len(tokens), -1)
    tagged = ranges(spans.starts, sizes)
    entities[tagged] = np.repeat(np.arange(len(sizes)), sizes)
    own = batch.odds[label].astype(np.float64).clip(max=1)
    own[tagged] = np.maximum(own[tagged], np.repeat(spans.scores, sizes))
    chances = _in_context(batch, np.maximum(chances, own), entities >= 0)
    bars = np.where(entities < 0, threshold, min(threshold, DEFAULT_THRESHOLD))
    chosen = np.flatnonzero(chances >= bars)
    is_word = traits_of(batch.points[tokens.starts[chosen]]) & LETTER > 0
    # The stop of an initial, or the number of Henry 8
    is_attached = (entities[chosen] >= 0) & np.isin(batch.points[tokens.starts[chosen]], _ATTACHED)
    chosen = chosen[is_word | is_attached]
    # How many times the bar's odds each word has.
    leads = _odds(chances[chosen]) / _odds(bars[chosen])
    texts = batch.document_of(chosen)
    columns = (*tokens.edges(chosen), own[chosen], entities[chosen], leads, texts)
    found: list[list[Word]] = [[] for _ in batch.texts]
    firsts = batch.offsets.tolist()
    for start, end, chance, entity, lead, index in zip(*(e.data for e in columns), strict=True):
        against = odds_against(tokens.text, start, end, firsts[index], langs[index])
        # Within a full name, even "May" or "My" is one.
        if lead >= against or (
            entity >= 0 and sizes[entity] > 1 and _is_part(tokens.text[start:end], lead, against)
        ):
            found[index].append(Word(start, end, chance, entity))
    for number, cue in enumerate(cued, len(sizes)):
        found[bisect_right(firsts, cue.start) - 1].append(Word(*cue[:2], SURE, number, cue))
    return [sorted(each) for each in found]


def _in_context(batch: DocumentBatch, chances: Floats, is_tagged: Bools) -> Floats:
    """Raises the chance of a capital beside a name, and lowers faint ones in a text full of them.

    A clinical letter or a log has so many words that the model does not know, that few are names.
    """
    traits = traits_of(batch.points[batch.tokens.starts])
    is_open = np.ones(len(chances) + 1, bool)  # between each token and the one before
    is_open[batch.sentence_bounds()] = False

    def beside(marks: Bools) -> Bools:
        padded = np.pad(marks, 1)
        return (padded[:-2] & is_open[:-1]) | (padded[2:] & is_open[1:])

    is_faint = (chances >= DEFAULT_THRESHOLD) & (chances < LIKELY) & (traits & LETTER > 0)
    is_faint &= ~is_tagged & ~beside(chances >= LIKELY)
    counts, sizes = np.diff(np.append(0, is_faint.cumsum())[batch.bounds]), np.diff(batch.bounds)
    is_jargon = np.repeat(counts >= np.maximum(_MANY_FAINT, _FAINT_SHARE * sizes), sizes)
    is_capital = (traits & UPPER > 0) & is_open[:-1]
    cases = [is_faint & is_jargon, is_capital & beside(is_tagged), is_capital]
    factors = np.select(cases, [_IN_JARGON, _BESIDE_NAME, _WITH_CAPITAL], 1)
    return np.where(chances < LIKELY, (chances * factors).clip(max=LIKELY), chances)


def _odds(chances: Floats) -> Floats:
    return chances / (1 - chances).clip(min=1e-9)


def _is_part(word: str, lead: float, against: float) -> bool:
    if against == NOT_ALONE:
        return word.istitle() and lead >= 2 * MOST_UNLIKELY
    return lead >= UNLIKELY and against <= MOST_UNLIKELY


def names_of(
    words: Sequence[Word],
    text: str,
    first: int,
    last: int,
    role: Role,
    lang: str,
    companies: set[str],
) -> Iterator[Name]:
    """Of the text from `first` to `last`. `companies` has their names in lower case."""
    if companies:
        words = [
            each for at, each in enumerate(words) if not _is_company(words, at, text, companies)
        ]
    for name in _runs(words, text):
        if _fits_role(name, text, first, last, role, lang):
            _widen(name, text, first, last)
            yield name


def _is_company(words: Sequence[Word], at: int, text: str, companies: set[str]) -> bool:
    """A founder keeps the name where it stands with a given name, or after a title."""
    word = words[at]
    if (word.cue and word.cue.is_certain) or text[word.start : word.end].lower() not in companies:
        return False
    if text[word.start - 1 : word.start] == "@":
        return True
    beside = (*words[max(at - 1, 0) : at], *words[at + 1 : at + 2])
    is_in_name = any(e.entity == word.entity >= 0 and e.chance >= SURE for e in beside)
    return not is_in_name and word.chance < 0.97


def _runs(words: Iterable[Word], text: str) -> list[Name]:
    """Neighbours become one name, unless each is in an entity of its own."""
    names: list[Name] = []
    for start, end, chance, entity, cue in words:
        last = names[-1] if names else None
        if last is None or not _goes_on(last, text, start, entity):
            names.append(Name(start, end, chance, entity, start, end, bool(cue)))
            continue
        if entity >= 0 > last.entity:
            last.core_start = start
        if entity >= 0 or last.entity < 0:
            last.core_end, last.entity = max(last.core_end, end), entity
        last.is_cued |= bool(cue)
        last.end, last.chance = max(last.end, end), max(last.chance, chance)
    return names


def _goes_on(name: Name, text: str, start: int, entity: int) -> bool:
    if start < name.end:
        return True
    if entity >= 0 and name.entity >= 0:
        gaps = (_IN_ENTITY, _BETWEEN) if entity == name.entity else ()
        is_joined = any(gap.fullmatch(text, name.end, start) for gap in gaps)
        return is_joined or (start > name.end + 1 and _is_bridged(text, name.end, start))
    return _is_bridged(text, name.end, start)


def _is_bridged(text: str, end: int, start: int) -> bool:
    gap = text[end:start]
    if not _BETWEEN.fullmatch(gap):
        return False
    if gap.startswith(". "):  # after an initial, and not at a sentence's end
        return not text[end - 2 : end - 1].isalpha()
    return all(len(word) > 1 or word.isupper() for word in _WORD.findall(gap))


def _fits_role(name: Name, text: str, first: int, last: int, role: Role, lang: str) -> bool:
    own = _WORD.findall(text, name.start, name.end)
    if not own or role in ("text", "name") or name.is_cued:
        return bool(own)
    rare = sum(not is_common(word, lang) for word in own)
    if role == "key":  # A change breaks whatever reads the record, or joins on the id.
        is_full = rare > 1 or (rare > 0 and " " in text[name.start : name.end])
        is_alone = rare > 0 and name.chance >= VERY_SURE and text[name.start : name.end].istitle()
        return is_alone or (is_full and name.chance >= SURE)
    value = text[first:last].split() if last - first <= _LONGEST_CODE else []
    if not value or len(value) > (2 * _SHORT_VALUE if role == "thing" else _SHORT_VALUE):
        return True
    if role == "thing":  # "Approved by Ada Roe", but not "Calvin Klein Jeans"
        return name.chance >= SURE and any(map(str.islower, text[first : name.start].split()[1:]))
    if role == "person" and len(own) > 1:
        return True
    is_code = len(value) == 1 and value[0].isascii() and not value[0].istitle()
    return rare > 0 and name.chance >= (VERY_SURE if is_code and rare == 1 else LIKELY)


def _widen(name: Name, text: str, first: int, last: int) -> None:
    """Takes in the titles and initials before it, and the initials or Jr. after it."""
    start, at = name.start, 0
    before = text[max(first, start - 40) : start][::-1]
    while match := _REVERSED_WORD.match(before, at):
        word, has_stop = match[2][::-1], "." in match[1]
        is_initial = len(word) == 1 and word.isupper() and has_stop
        is_title = (
            word.lower() in TITLES and word not in ("ms", "MS") and (len(word) < 5 or not has_stop)
        )
        is_particle = (word.lower() in PARTICLES or word in _AND) and not has_stop
        if is_initial or (is_title and name.chance >= LIKELY):
            name.start = start - match.end()
        elif not is_particle:
            break
        at = match.end()
    if (after := _AFTER.match(text, name.end, last)) and not after[0].islower():
        name.end = after.end()
