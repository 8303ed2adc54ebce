"""Joins likely and cued words into people's names, with their titles and initials."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from orthoner._annotators.redaction.chances import LIKELY, NO_ENTITY, SURE, VERY_SURE, Word
from orthoner._annotators.redaction.cues import Cued
from orthoner._annotators.redaction.words import PARTICLES, SUFFIXES, TITLES, WEAK_TITLES, is_common
from orthoner._messages.records import Role

_CUED = 2**62  # The numbers of cued words as entities start here.
_BEYOND_DOUBT = 0.97
_LONGEST_GAP, _LONGEST_VALUE, _REACH = 16, 200, 40  # characters
_SHORT_VALUE, _SHORT_PRODUCT = 3, 6  # words

_PARTICLE = "|".join(sorted(PARTICLES))
_BETWEEN = re.compile(rf"(?:\.? ?|[-'’_])(?:(?:(?i:{_PARTICLE})|[^\W\d_]\.?) ){{0,3}}")
_IN_ENTITY = re.compile(r"\W{0,4}")
_REVERSED_WORD = re.compile(r"( ?\.| )([^\W\d_]{1,10})(?![\w@])")
_SUFFIX = "|".join(each.upper() if "i" in each else each.title() for each in sorted(SUFFIXES))
_AFTER = re.compile(rf",? (?:{_SUFFIX})\b\.?| (?:[^\W\d]\.){{1,2}}(?!\w)")
_WORD = re.compile(r"[^\W\d_]+")
_NO_TITLES = WEAK_TITLES | {"ms", "MS"}
_AFTER_TITLES = PARTICLES | {"and", "und", "et"}  # Mme de Sá, Mr. and Mrs. Roe


@dataclass(slots=True)
class Name:
    """The core is what the model or a cue found, without doubtful words and titles around it."""

    start: int
    end: int
    core_start: int
    core_end: int
    chance: float
    entity: int


def names_in(
    text: str,
    role: Role,
    lang: str,
    words: Sequence[Word],
    cued: Sequence[Cued],
    companies: set[str],
) -> Iterator[Name]:
    """In order. `companies` has the names of the document's companies in lower case."""
    certain: list[Word] = []
    others: list[Word] = []
    for number, (start, end, is_certain) in enumerate(cued, _CUED):
        (certain if is_certain else others).append(Word(start, end, SURE, number))
    if companies:
        others = [each for each in others if not _is_company([each], 0, text, companies)]
        words = [e for at, e in enumerate(words) if not _is_company(words, at, text, companies)]
    for name in _runs(sorted([*words, *certain, *others]) if cued else words, text):
        if _WORD.search(text, name.start, name.end) and _fits_role(name, text, role, lang):
            _widen(name, text)
            yield name


def _is_company(words: Sequence[Word], at: int, text: str, companies: set[str]) -> bool:
    """A founder keeps the name where it stands with a given name."""
    word = words[at]
    if text[word.start : word.end].lower() not in companies:
        return False
    if text.endswith("@", 0, word.start):
        return True
    beside = (*words[max(at - 1, 0) : at], *words[at + 1 : at + 2])
    is_in_name = any(e.entity == word.entity != NO_ENTITY and e.chance >= SURE for e in beside)
    return not is_in_name and word.chance < _BEYOND_DOUBT


def _runs(words: Iterable[Word], text: str) -> list[Name]:
    """Neighbours become one name, unless each is in an entity of its own."""
    names: list[Name] = []
    for start, end, chance, entity in words:
        if not (names and _goes_on(last := names[-1], text, start, entity)):
            names.append(Name(start, end, start, end, chance, entity))
            continue
        if entity != NO_ENTITY == last.entity:
            last.core_start = start
        if entity != NO_ENTITY or last.entity == NO_ENTITY:
            last.core_end = max(last.core_end, end)
            last.entity = max(entity, last.entity) if start < last.end else entity
        last.end, last.chance = max(last.end, end), max(last.chance, chance)
    return names


def _goes_on(name: Name, text: str, start: int, entity: int) -> bool:
    if not name.end <= start <= name.end + _LONGEST_GAP:
        return start < name.end
    gap = text[name.end : start]
    if NO_ENTITY != entity == name.entity and (gap == " " or _IN_ENTITY.fullmatch(gap)):
        return True
    if len(gap) <= 1 and NO_ENTITY not in (entity, name.entity):
        return name.entity >= _CUED and gap in " -"
    if not _BETWEEN.fullmatch(gap):
        return False
    if gap.startswith(". "):  # after an initial, and not at a sentence's end
        return not text[name.end - 2 : name.end - 1].isalpha()
    return all(len(word) > 1 or word.isupper() for word in _WORD.findall(gap))


def _fits_role(name: Name, text: str, role: Role, lang: str) -> bool:
    """In a key or a short value the model has no context, so it must be surer."""
    if role in ("text", "name") or name.entity >= _CUED:
        return True
    written = text[name.start : name.end]
    own = _WORD.findall(written)
    rare = sum(not is_common(word, lang) for word in own)
    if role == "key":  # A change breaks whatever reads the record, or joins on the id.
        is_full = rare > 1 or (rare > 0 and " " in written)
        is_alone = rare > 0 and name.chance >= VERY_SURE and written.istitle()
        return is_alone or (is_full and name.chance >= SURE)
    size = len(text.split()) if len(text) <= _LONGEST_VALUE else _LONGEST_VALUE
    if role == "thing" and size <= _SHORT_PRODUCT:  # "Gift for Ada Roe", not "Calvin Klein Jeans"
        return name.chance >= SURE and any(map(str.islower, text[: name.start].split()[1:]))
    if size > _SHORT_VALUE or (" " in written and (role == "person" or name.chance >= SURE)):
        return True
    if size == 1 and rare == 1 and text.isascii() and not text.istitle():  # a code: stripe, web-01
        return name.chance >= VERY_SURE and not any(map(str.isdigit, text))
    return rare > 0 and name.chance >= LIKELY


def _widen(name: Name, text: str) -> None:
    """Takes in the titles and initials before it, and the initials or Jr. after it."""
    start, at = name.start, 0
    before = text[max(start - _REACH, 0) : start][::-1]
    while match := _REVERSED_WORD.match(before, at):
        word, has_stop = match[2][::-1], "." in match[1]
        is_initial = len(word) == 1 and word.isupper() and has_stop
        is_title = word.lower() in TITLES and word not in _NO_TITLES
        if is_initial or (is_title and name.chance >= LIKELY and (len(word) < 5 or not has_stop)):
            name.start = start - match.end()
        elif word not in WEAK_TITLES and (has_stop or word.lower() not in _AFTER_TITLES):
            break
        at = match.end()
    if (after := _AFTER.match(text, name.end)) and not after[0].islower():
        name.end = after.end()
