"""Codes that stand for a person: national numbers by their form, and any code by its cue."""

import re
import string
from collections.abc import Callable, Iterator, Sequence, Set
from functools import cache, lru_cache
from importlib import import_module

from orthoner._annotators.pii.cues import folded, table, words
from orthoner._annotators.pii.dates import NUMERIC_DATE
from orthoner._annotators.pii.scan_text import REACH, Link, ScanText, Span

_OPENS = r"(?<![A-Za-z0-9])(?!(?<=[\u00c0-\u052f])\D)"  # nor inside a word of other letters
_PART = r"(?:[A-Za-z]{0,20}+[0-9][A-Za-z0-9]{0,40}+)"
_TIME_OR_DATE = rf"(?:\d\d?:\d\d(?!-[a-z])|(?:{NUMERIC_DATE})(?![\d./-]*\d))"
# Letters, then groups with digits. After a space, only digits or a few capitals go on with it.
_CODE = (
    r"(?:[A-Za-z]{1,10}+[-_/]|[A-Z]{1,3}+ |[А-Я]{2} ?){0,3}"
    rf"{_PART}(?:[-_/.:+][A-Za-z0-9]{{1,40}}+(?<!\.[A-Z][a-z])(?<![.:][A-Za-z]{{3}})(?<![a-z]{{4}})"
    rf"| {{1,2}}(?:№ ?)?(?!{_TIME_OR_DATE})(?:{_PART}(?<![a-z]{{2}})"
    r"|[A-Z]{1,2}(?= ?\d|[.,;)]| \||[^ -~]|$)|[A-Z]{4}(?= [A-Z\d]\b)"
    r"|(?<=\b\d\d )[a-z]{2}(?= \d{5}))"
    r"|- \d++){0,9}+"
)
# These are matched at the end of a cue.
CODE_AFTER_CUE = re.compile(rf"(?:(?=\d{{4}})|[^\d\0]{{0,{REACH}}}?{_OPENS})(?P<value>{_CODE})")
LETTERS_AFTER_CUE = re.compile(r"[^\d\0]{0,16}?[:=#] ?\"?(?P<value>[A-Z]{6,20})\b(?! [A-Z])")
CODE = re.compile(_OPENS + _CODE)
_NEXT_IN_LIST = re.compile(rf"(?:, ?| (?:and|und|et|y|e|en|i|и) )(?P<value>{_CODE})")
_NO_CODE = re.compile(
    rf"{_TIME_OR_DATE}|(?:19|20)\d\d(?:s|-[a-z]{{1,4}}|[/-](?:19|20)?\d\d)?$|\d+[.,]\d\d?$"
    r"|\d{1,3}(?:[ .]000)+$|v?\d\d?(?:\.\d\d?){2,3}$"
    r"|(?i:covid|sha-?\d{1,3}$)|[A-Za-z-]+\d\d?\.\d+$|[1-9]0{3,5}$"
    r"|\d{1,3}(?:st|nd|rd|th|[a-z]{1,2})?(?:-[a-z]+)+$"
)
_IN_AMOUNT = re.compile(r"(?<=[$€£¥₹])|(?<=[$€£] )|[\d .]+,\d{2,3}(?![\d,])")

# It matches from the first digit, as `re` skips to one quickly. Letters may stand before it.
NATIONAL_NUMBER = re.compile(
    r"[0-9](?<![0-9].)(?<![0-9][./-].)(?!\d{0,4}+(?![A-Za-z]|[ ./+-]?\d))"
    r"(?=(?:[A-Za-z]?[ ./+-]?[0-9]){3})"
    r"[0-9A-Za-z]{0,20}+(?:[./+-][0-9A-Za-z]{1,20}+| (?:[0-9][0-9A-Z]{0,9}+|[A-Z]{1,2}\d?\b)){0,9}+"
)
_LETTERS_BEFORE = re.compile(r"(?<![0-9A-Za-z_/-])(?:[A-Za-z]{1,6}-?|[A-Z]{4} )?\Z")
_SHAPE = str.maketrans(string.digits + string.ascii_letters, "9" * 10 + "A" * 52)
_SHORTEST_NATIONAL = 8

# For RE2.
MAC_ADDRESS = r"(?i)\b(?:[\da-f]{2}(?:[:-][\da-f]{2}){5,}|[\da-f]{4}(?:\.[\da-f]{4}){2,})\b"
# Britain's national insurance number and a vehicle's VIN, which python-stdnum lacks.
OTHER_FORMS = r"\b(?:[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]|[A-HJ-NPR-Z\d]{11}\d{6})\b"

DOCUMENTS = frozenset({"document"})
HOLDERS = frozenset({"holder", "acronym", "user", "id", "card"})


def document_number(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    """After "passport" or the like."""
    start, end = _trimmed(match)
    link = scan.before(start)
    if link.has(HOLDERS | {"address", "ip"}):  # "passport of the customer"
        link = scan.before(start, DOCUMENTS)
    fewest = 3 if link.has(DOCUMENTS, 0) else 5 if link.has(DOCUMENTS, 2) else 7
    if link.has(DOCUMENTS, 5) and _is_code(scan, start, end, fewest):
        yield from _with_listed(scan, start, end)


def holder_number(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    """After "customer" or the like, which is often followed by other numbers."""
    start, end = _trimmed(match)
    fewest = _fewest_digits(scan, scan.before(start), match.start())
    if fewest and _is_code(scan, start, end, fewest):
        yield from _with_listed(scan, start, end)


def letters_as_number(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    """After "account id:", a code may have no digit at all."""
    link = scan.before(match.start("value"))
    is_word = folded(match["value"]) in words("states")
    if link.is_numbered and link.has({"holder", "document", "user"}, 0) and not is_word:
        yield match.span("value")


def number_before_cue(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    """As in "123456 is my customer number"."""
    link = scan.after(match.end())
    is_marked = link.has(DOCUMENTS, 0) or (link.has({"holder"}, 0) and link.is_numbered)
    is_other = is_marked and scan.before(match.start()).has({"reference"}, 0)
    if is_marked and not is_other and _is_code(scan, *match.span(), 6):
        yield match.span()


def national_number(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    """Without a cue, it needs a telling layout and its checksum."""
    text, end = scan.text, match.end()
    letters = _LETTERS_BEFORE.search(text, max(match.start() - 7, 0), match.start())
    starts = {letters.start()} if letters else set()
    if letters and letters[0].endswith(" "):
        starts.add(match.start())
    for start in sorted(starts):
        # A short number may follow it.
        for written in dict.fromkeys((text[start:end], text[start:end].rpartition(" ")[0])):
            if len(written) < _SHORTEST_NATIONAL or text[start - 1 : start] == "+":
                continue
            checks = _checks_for(written.translate(_SHAPE), scan.regions_at(start))
            if any(check(written) for check in checks) and not _is_other(scan, start, written):
                yield start, start + len(written)
                return


def mac_address(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    """Not the longer fingerprint of a key, nor a date with its time."""
    is_decimal = not any(map(str.isalpha, match[0]))
    if len(match[0]) in (14, 17) and (":" in match[0] or not is_decimal):
        yield match.span()


def other_form(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    has_letters = sum(map(str.isalpha, match[0])) >= 3
    if has_letters and not scan.before(match.start()).has({"reference", "id"}, 1):
        yield match.span()


def _fewest_digits(scan: ScanText, link: Link, cue_end: int) -> int:
    """How many a code needs after this cue. 0 if none will do."""
    if link.has({"holder"}, 0):
        return 3 if link.is_numbered else 4
    if link.has({"holder"}, 2) and link.is_numbered:
        return 6
    if link.has({"acronym"}, 0):
        return 5
    if link.has({"user"}, 0):
        return 3 if link.is_numbered else 0
    if link.has({"card"}, 0):
        return 6 if link.is_numbered else 12
    # In capitals and on its own, as in "Anna Berg (ID 4455667)".
    is_alone = re.search(r"(?<![\w-])(?<!\w )ID\Z", scan.text[max(cue_end - 4, 0) : cue_end])
    return 5 if is_alone and link.has({"id"}, 0) else 0


def _trimmed(match: re.Match[str]) -> Span:
    """The value without a word such as "NO" or "IS" that passed for its letters."""
    start, end = match.span("value")
    for word in re.split("[ _-]", folded(match["value"]))[:-1]:
        if len(word) < 2 or (word not in words("number") and word != "is"):
            break
        start += len(word) + 1
    return start, end


def _is_code(scan: ScanText, start: int, end: int, fewest_digits: int) -> bool:
    written = scan.text[start:end]
    digits, capitals = sum(map(str.isdigit, written)), sum(map(str.isupper, written))
    is_mixed = digits > 1 and len(written) >= 8 and " " not in written
    size = max(digits + min(capitals, digits + 2), 6 * is_mixed)
    is_month = fewest_digits > 3 and re.fullmatch(r"[01]?\d/20\d\d", written)
    if size < fewest_digits or is_month or _NO_CODE.match(written):
        return False
    return not (_IN_AMOUNT.match(scan.text, start, end + 5) or (size < 7 and scan.is_measured(end)))


def _with_listed(scan: ScanText, start: int, end: int) -> Iterator[Span]:
    """It, and the codes of its shape that follow: "nos. 30562/04 and 30566/04"."""
    yield start, end
    shape = scan.text[start:end].translate(_SHAPE)
    while (listed := _NEXT_IN_LIST.match(scan.text, end)) and len(shape) > 5:
        if listed["value"].translate(_SHAPE) != shape:
            return
        end = listed.end()
        yield listed.span("value")


def _is_other(scan: ScanText, start: int, written: str) -> bool:
    """Whether a word calls it another kind of number. The plainer it is, the more words do."""
    against: Set[str] = {"reference", "phone", "call", "version"}
    if written.isdigit():
        against = {*against, "id", "card"}
    return scan.before(start).has(against, 1) or scan.is_measured(start + len(written))


@lru_cache(maxsize=4096)
def _checks_for(shape: str, regions: Sequence[str]) -> list[Callable[[str], bool]]:
    """Those of the numbers that have this layout."""
    return [
        import_module(f"stdnum.{module}").is_valid
        for module, is_anywhere, layout in _layouts()
        if (is_anywhere or module[:2].upper() in regions) and layout.fullmatch(shape)
    ]


@cache
def _layouts() -> list[tuple[str, bool, re.Pattern[str]]]:
    return [
        (module, key == "form", re.compile(row[key]))
        for module, row in table("national_ids").items()
        for key in ("form", "plain")
        if key in row
    ]
