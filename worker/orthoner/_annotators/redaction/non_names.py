"""What speaks against a word being a person's name: code, dates, headers and companies."""

import math
import re
from collections.abc import Iterable, Iterator

from orthoner._annotators.name_words import TITLES as OFFICES
from orthoner._annotators.redaction.members import role_of
from orthoner._annotators.redaction.words import LEGAL_FORMS, NO_NAMES, TITLES, is_common, words
from orthoner._messages.results import Entity

# How many times the usual odds a word needs. At the default threshold of 0.02, these are chances
# of 0.04, 0.3 and 0.5. The last is reached only by a word within a full name.
COMMON, UNLIKELY, MOST_UNLIKELY, NOT_ALONE = 2, 20, 50, 1e12

_MONTHS, _BEFORE_MONTHS = words("names", "months"), words("names", "before_months")
_BESIDE_NAMES = TITLES | OFFICES
_CODE = re.compile(r".*\d{3}|[^\W\d]*\d+[^\W\d]|.+(?:Error|Exception|Warning)$")
_HUMPS = re.compile(r"[a-z]{2,}[A-Z]|[A-Z]{2,}[a-z]{3}|(?:[A-Z][a-z]+){3}")
_CODE_AFTER = re.compile(r"\(|=|`|\":|:/|@\d|\.\w+[.(]\w")
_CODE_BEFORE = re.compile(r"(?:[`$<@]|--|\w\.\w+\.|\.(?=(?:py|js|java|yaml|json|txt|log)\b))\Z")
_JOINED = re.compile(r"\w[._/\\]\Z")
_DATE_AFTER = re.compile(r"[.,]? \d")
_WORD_BEFORE = re.compile(r"(\w+)[. -]{1,2}\Z")
_COMPANY = re.compile(r"(?<=\w)@(\w[\w-]{1,40})(?:\.(\w[\w-]{1,40})(?=\.\w))?")
_LIKELY_COMPANY, _SURE_COMPANY = 0.5, 0.95  # scores. The first counts if it is given twice.


def odds_against(text: str, start: int, end: int, first: int, lang: str) -> float:
    """For the word from `start` to `end`, in a text that begins at `first`. 1 is the usual."""
    word = text[start:end]
    lower, before = word.lower(), text[max(first, start - 12) : start]
    if not word.isalpha() and any(map(str.isdigit, word)):
        return math.inf if _CODE.match(word) else MOST_UNLIKELY
    if lower in _MONTHS and _is_date(text, before, end):
        return math.inf
    if lower in NO_NAMES:
        return NOT_ALONE
    if text.startswith(":", end) and role_of(word) != "value":
        return NOT_ALONE  # a form's label
    if text.startswith(":", end) and is_common(word, lang):
        return MOST_UNLIKELY
    if lower in _BESIDE_NAMES:
        return MOST_UNLIKELY
    if word.istitle() and len(word) > 1:
        return COMMON if is_common(word, lang) else 1
    if word.isascii():
        return _odds_against_ascii(text, word, before, end, lang)
    return COMMON if is_common(word, lang) else 1


def _odds_against_ascii(text: str, word: str, before: str, end: int, lang: str) -> float:
    if word.isupper():
        return UNLIKELY if len(word) <= 3 or is_common(word, lang) else 1
    if _CODE.match(word) or _CODE_AFTER.match(text, end) or _CODE_BEFORE.search(before):
        return math.inf if word[0].islower() or _CODE.match(word) else 1
    if len(word) < 3 or (_HUMPS.match(word) and not before.endswith("#")):
        return MOST_UNLIKELY
    if _JOINED.search(before) or text.startswith("_", end):
        return NOT_ALONE if is_common(word, lang) else UNLIKELY
    return COMMON if is_common(word, lang) else 1


def _is_date(text: str, before: str, end: int) -> bool:
    if _DATE_AFTER.match(text, end):
        return True
    word = match[1].lower() if (match := _WORD_BEFORE.search(before)) else ""
    after = text[end : end + 2]  # It may be "in April's office", or "on May Roe".
    goes_on = after.startswith(("'", "’")) or (after.startswith(" ") and after.isupper())
    return (word[:1].isdigit() or word in _BEFORE_MONTHS) and not goes_on


def company_words(text: str, entities: Iterable[Entity]) -> Iterator[str]:
    """In lower case, those that this text shows to be a company's name."""
    for address in _COMPANY.finditer(text) if "@" in text else ():
        yield from (each.lower() for each in address.groups() if each)
    likely = set()
    for entity in entities:
        if entity["label"] == "ORG" and (own := entity["text"].lower().split()):
            is_likely = len(own) == 1 and entity["score"] >= _LIKELY_COMPANY
            is_sure = is_likely and (own[0] in likely or entity["score"] >= _SURE_COMPANY)
            if is_sure or own[-1].rstrip(".") in LEGAL_FORMS:
                yield own[0]
            if is_likely:
                likely.add(own[0])
