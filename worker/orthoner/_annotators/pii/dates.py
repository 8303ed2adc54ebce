"""Dates of birth: a date in any usual form, which a cue marks."""

import re
from collections.abc import Iterator
from functools import cache

from babel import localedata
from babel.dates import get_month_names

from orthoner._annotators.pii.cues import folded, words
from orthoner._annotators.pii.scan_text import ScanText, Span

_DAY, _YEAR = r"(?:3[01]|[0-2]?\d)", r"(?:1[3489]|2[05])\d\d"  # also in Muslim and Thai years
NUMERIC_DATE = (
    rf"{_DAY}(?:\.[ ]?{_DAY}\.[ ]?|/{_DAY}/|-{_DAY}-)(?:{_YEAR}|\d\d)"
    rf"|{_YEAR}(?:[./-][ ]?{_DAY}){{2}}"
)
_WORD = r"[^\s\d!-/:-@\0]{1,14}+\.?"
_NTH = rf"{_DAY}(?:st|nd|rd|th|er|º|°|\.|-?го|:e)?"
_OF = r"(?:[ ](?:of|de|del|di))?"
DATE = re.compile(
    rf"""(?=[0-9]) (?<![0-9]) (?:
        (?: {NUMERIC_DATE} ) (?:T[\d:.]{{5,15}}Z?)?
      | (?: \d{{4}} | \d\d(?=년) | (?P<era>(?<=[治正和成國国])\d{{1,3}}) ) \ ?[年년]
            (?:\ ?\d\d?\ ?[月월] (?:\ ?\d\d?\ ?[日号號일])?)?
      | \d\d?\ ?[月월]\ ?\d\d?\ ?[日号號일]
      | {_DAY}\ tháng\ {_DAY},?(?:\ năm)?\ {_YEAR}
      | {_NTH}{_OF} [ /-]? {_WORD} ,? {_OF} (?:\ พ\.ศ\.)? [ /-]? {_YEAR}
      | {_YEAR}\.\ [a-zá-ú]{{3,10}}\.?\ {_DAY}
      | {_DAY}\ {_DAY}\ {_YEAR} | {_YEAR}[01]\d[0-3]\d | [0-3]\d[0-3]\d{_YEAR} | {_DAY}[./]{_YEAR}
      | (?P<short>\d{{6}}) | (?P<year>{_YEAR}) | {_DAY}[./]{_DAY}\.?
      # These need the name of a month, before or after.
      | (?P<day>{_NTH} (?:(?:,\ ?|[ /-])(?:{_YEAR}|'\d\d))?) (?!\d)
            (?: {_OF} [ -]? (?P<month>{_WORD}) (?:(?:{_OF}[ ]'?|-)\d\d)? )?
    ) (?!\d)""",
    re.VERBOSE | re.IGNORECASE,
)
_WORD_BEFORE = re.compile(r"([^\W\d]{3,14})\.?[ /-](?:the |de |of )?\Z")
# German and its neighbours write a star for "born".
AFTER_STAR = re.compile(rf"\*(?:(?<=[(,].)|(?<=[\w,] .)) ?(?P<value>{NUMERIC_DATE})(?![\d*])")
_LANGUAGES = "en de es fr it pt nl pl cs ro tr sv da nb fi hu id ru uk el ar fa he hi th"
BIRTH = frozenset({"birth"})


def birth_date(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    if not (span := _whole_date(scan.text, match)):
        return
    start, end = span
    link = scan.before(start, BIRTH)
    if match["short"] or (match["year"] and start == match.start()):
        is_near = link.has(BIRTH, 1) and all(word[0].isupper() for word in link.others)
        is_marked = is_near or scan.after(end).has(BIRTH, 0)
    else:
        # A place may stand between: "born in Den Haag on".
        others = [word for word in link.others if not word[0].isupper()]
        is_near = link.has(BIRTH, 4) and len(others) <= 1
        # The sign for "day" or "year" may open the cue.
        is_marked = is_near or scan.after(end - (scan.text[end - 1] in "年日년일")).has(BIRTH, 1)
    if is_marked:
        yield start, end - (scan.text[end - 1] == ".")


def _whole_date(text: str, match: re.Match[str]) -> Span | None:
    """With its month or era. None for a day without a month."""
    start, end = match.span()
    if match["era"]:
        return start - 2, end
    if not (match["day"] or match["year"]) or (match["month"] and _is_month(match["month"])):
        return start, end
    before = _WORD_BEFORE.search(text, max(start - 20, 0), start)
    if before and _is_month(before[1]):
        return before.start(), match.end("day" if match["day"] else "year")
    return (start, end) if match["year"] else None


def _is_month(word: str) -> bool:
    key = folded(word).rstrip(".")
    is_known = key in words("filler") or key in words("stop")  # These spare the loading.
    return not is_known and key in _months()


@cache
def _months() -> frozenset[str]:
    """Only a date without its day or year needs them, so they are loaded late."""
    return frozenset(
        folded(name).rstrip(".")
        for lang in filter(localedata.exists, _LANGUAGES.split())
        for width in ("wide", "abbreviated")
        for name in get_month_names(width, "format", lang).values()
    ) | {"sept"}
