"""What speaks against a word being a person's name: code, dates, headers and companies."""

import math
import re
from collections.abc import Iterable, Iterator

from orthoner._annotators.redaction.members import role_of
from orthoner._annotators.redaction.words import (
    LEGAL_FORMS,
    NO_NAMES,
    OFFICES_AND_TITLES,
    is_common,
    words,
)
from orthoner._messages.results import Entity

# How many times the threshold's odds a word needs. At the default of 0.02, these are chances of
# 0.04, 0.3, 0.5 and 0.9. The last is reached only by a word within a full name.
COMMON, UNLIKELY, EVEN, HARDLY, NOT_ALONE = 2, 20, 50, 450, 1e12

_MONTHS, _BEFORE_MONTHS = words("names", "months"), words("names", "before_months")
_REACH = 12  # characters
_LOGIN = re.compile(r"\w[a-z]{2,}\d{1,4}")
_SERIAL = re.compile(r"\d{3}|\d\D+\d\D+\d|^[\da-f]{4,}$")
_PREFIXING = ("xh", "zu", "ss", "nr", "nd", "sn", "ga")  # These write noZuma, or an tAthair.
_EXCEPTION = re.compile(r".+(?:Error|Exception|Warning)")
_HUMPS = re.compile(r"[a-z]{2,}[A-Z]|[A-Z]{2,}[a-z]{3}|(?:[A-Z][a-z]+){3}")
# Each with what stands before such a word in lower case, and what after it.
_IN_CODE = [
    (math.inf, re.compile(r"(?:@|\w\.\w+\.)\Z"), re.compile(r"\(\)|@\d|\.\w+[.(]\w")),
    (HARDLY, re.compile(r"[`$]\Z"), re.compile(r"[(=`]|\":|:/")),
    (UNLIKELY, re.compile(r"\w[._/\\]\Z"), re.compile("_")),
]
_DATE_AFTER = re.compile(r"[.,]? \d")
_WORD_BEFORE = re.compile(r"(\w+)[. -]{1,2}\Z")
_DOMAIN = re.compile(r"@(?<=\w@)(\w[\w-]{1,40})(?:\.(\w[\w-]{1,40})(?=\.\w))?")
_LIKELY_COMPANY, _SURE_COMPANY = 0.5, 0.95  # scores. The first counts if it is given twice.


def odds_against(text: str, start: int, end: int, lang: str) -> float:
    """How many times the threshold's odds the word from `start` to `end` needs."""
    word = text[start:end]
    lower = word.lower()
    if not word.isalpha() and any(map(str.isdigit, word)):
        return math.inf if _SERIAL.search(word) and not _LOGIN.fullmatch(word) else UNLIKELY
    if lower in _MONTHS and _is_date(text, start, end):
        return math.inf
    is_label = text.startswith(":", end)
    if lower in NO_NAMES or (is_label and role_of(word) != "value"):
        return NOT_ALONE
    if lower in OFFICES_AND_TITLES or (is_label and is_common(word, lang)):
        return EVEN
    if word.isupper() and word.isascii():
        # Two capitals are often initials, and three an acronym.
        return UNLIKELY if len(word) == 3 else COMMON if len(word) < 3 else 1
    is_prefixed = lang in _PREFIXING and not word.islower()
    is_plain = word.istitle() or is_prefixed or not word.isascii()
    return 1 if is_plain else _odds_against_code(text, start, end)


def _odds_against_code(text: str, start: int, end: int) -> float:
    word, before = text[start:end], text[max(start - _REACH, 0) : start]
    if _EXCEPTION.fullmatch(word):
        return math.inf
    is_odd = len(word) < 3 or (_HUMPS.match(word) and not before.endswith("#"))
    signs = (
        odds for odds, left, right in _IN_CODE if left.search(before) or right.match(text, end)
    )
    return max(next(signs, 1) if word[0].islower() else 1, EVEN if is_odd else 1)


def _is_date(text: str, start: int, end: int) -> bool:
    if _DATE_AFTER.match(text, end):
        return True
    match = _WORD_BEFORE.search(text[max(start - _REACH, 0) : start])
    before = match[1].lower() if match else ""
    after = text[end : end + 2]  # It may be "in April's office", or "on May Roe".
    goes_on = after.startswith(("'", "’")) or (after.startswith(" ") and after.isupper())
    return (before[:1].isdigit() or before in _BEFORE_MONTHS) and not goes_on


def company_words(text: str, entities: Iterable[Entity]) -> Iterator[str]:
    """In lower case, those that this text shows to be a company's name."""
    for domain in _DOMAIN.finditer(text):
        yield from (each.lower() for each in domain.groups() if each)
    likely = set()
    for entity in entities:
        if entity["label"] == "ORG" and (own := entity["text"].lower().split()):
            is_likely = len(own) == 1 and entity["score"] >= _LIKELY_COMPANY
            is_sure = is_likely and (own[0] in likely or entity["score"] >= _SURE_COMPANY)
            if is_sure or own[-1].rstrip(".") in LEGAL_FORMS:
                yield own[0]
            if is_likely:
                likely.add(own[0])
