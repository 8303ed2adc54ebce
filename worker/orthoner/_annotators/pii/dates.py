"""Dates of birth: a date in any usual form, which a cue marks."""

import re
from collections.abc import Iterator
from functools import cache

from babel import localedata
from babel.dates import get_month_names

from orthoner._annotators.pii.cues import folded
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
    rf"""(?<![0-9A-Za-z]) (?:
        (?: {NUMERIC_DATE} ) (?:T[\d:.]{{5,15}}Z?)?
      | (?:(?:[明大昭平令][治正和成]|民[國国])\d{{1,3}} | \d{{4}} | \d\d(?=년)) \ ?[年년]
            (?:\ ?\d\d?\ ?[月월] (?:\ ?\d\d?\ ?[日号號일])?)?
      | \d\d?\ ?[月월]\ ?\d\d?\ ?[日号號일]
      | {_DAY}\ tháng\ {_DAY},?(?:\ năm)?\ {_YEAR}
      | {_NTH}{_OF} [ /-]? {_WORD} ,? {_OF}
            (?:\ พ\.ศ\.)? [ /-]? {_YEAR}
      | {_YEAR}\.\ {_WORD}\ {_DAY}
      | (?P<first>{_WORD}) [ -] (?:(?:the\ )?{_NTH} (?:,?[ -]?{_YEAR})? | (?:de\ |of\ )?{_YEAR})
      | {_DAY}\ {_DAY}\ {_YEAR} | {_YEAR}[01]\d[0-3]\d | [0-3]\d[0-3]\d{_YEAR}
      | {_DAY}[./]{_YEAR} | {_YEAR}
      | {_NTH}{_OF} [ -]? (?P<last>{_WORD}) (?:[ -]'?\d\d)?
      | {_DAY}[./]{_DAY}\.? | (?P<bare>\d{{6}})
    ) (?!\d)""",
    re.VERBOSE | re.IGNORECASE,
)
# German and its neighbours write a star for "born".
AFTER_STAR = re.compile(rf"\*(?:(?<=[(,].)|(?<=[\w,] .)) ?(?P<value>{NUMERIC_DATE})(?![\d*])")
_YEAR_AT_END = re.compile(rf"{_YEAR}$")
_LANGUAGES = "en de es fr it pt nl pl cs ro tr sv da nb fi hu id ru uk el ar fa he hi th"
BIRTH = frozenset({"birth"})


def birth_date(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    start, end = match.span()
    month = match["first"] or match["last"]
    if month and folded(month).rstrip(".") not in _months():
        # No month, but the date may start at the next word.
        if match["first"] and (rest := DATE.search(scan.text, match.end("first"), end + 30)):
            yield from birth_date(scan, rest) if rest.start() < end else ()
        return
    link, is_full = scan.before(start, BIRTH), end - start > len("1980") and not match["bare"]
    # A place may stand between: "born in Den Haag on".
    others = [word for word in link.others if not word[0].isupper()]
    is_near = len(others) <= is_full and len(link.others) <= (4 if is_full else 1)
    is_next = is_full and not others and link.has(BIRTH)
    after = scan.after(end - match[0].endswith(tuple("年日년일")))  # as these may open the cue
    is_marked = (link.has(BIRTH) and is_near) or is_next or after.has(BIRTH, int(is_full))
    if is_marked and (is_full or not scan.is_measured(end) or _YEAR_AT_END.match(match[0])):
        yield start, end - match[0].endswith(".")


@cache
def _months() -> frozenset[str]:
    """Only a date without its day or year needs them, so they are loaded late."""
    return frozenset(
        folded(name).rstrip(".")
        for lang in filter(localedata.exists, _LANGUAGES.split())
        for width in ("wide", "abbreviated")
        for name in get_month_names(width, "format", lang).values()
    ) | {"sept"}
