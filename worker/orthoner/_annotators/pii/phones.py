"""Phone numbers, by their countries' plans, by how they are written, and by the words around."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import accumulate

import phonenumbers

from orthoner._annotators.pii.accounts import is_inside_account
from orthoner._annotators.pii.plans import Plan, international_readings, national_readings
from orthoner._annotators.pii.scan_text import Link, ScanText, Span
from orthoner._text.words import word_set

_DIGITS = range(7, 18)  # with a prefix for calls abroad
_MOST_CHUNKS = 9
_MOST_BEFORE = 4  # groups of digits. With more before it, a 0 is in a table of figures.
_GROUP = r"(?:\( ?\+?[0-9]{1,5}(?: [0-9]{1,3})? ?\)|[0-9]++)"
# A run of groups may hold a number beside a date, or several numbers.
RUN = re.compile(
    r"[0-9+(](?<!\d.)(?=(?:[ ()+./-]{0,4}[0-9]){5})"
    r"(?:(?<=\()[ +]{0,2}[0-9]{1,5}(?: [0-9]{1,3})? ?\)|(?<=[0-9])[0-9]*+\)?"
    rf"|(?<=\+) {{0,2}}{_GROUP})(?:(?: {{1,3}}| ?[./-] ?)?{_GROUP})*+"
)
# A part of a run that no number starts or ends in. A slash after a whole number ends one.
_CHUNK = re.compile(r"\([^)]*\)[\d.-]*(?<![.-])|[\d+][\d().+-]{6,}(?<=\d)(?=/)|[\d+(](?:\S*[\d)])?")
_WHOLE_CHUNK = re.compile(r"\d{1,5}(?:[./-]\d{2,8}){2,4}|\d{10,12}")
_EXTENSION = re.compile(
    r"(?i)(?:-?x| x ?|,? ?\(?(?:ext|extn|extension|доб|poste|ramal|durchwahl|dw)[.:]{0,2} ?)"
    r"\d{1,6}\b| ?/ ?\d{2,4}(?![ ./-]?\d)"
)
_INSIDE_CODE = re.compile(
    r"(?<=[A-Za-z_#№$€£¥₹])|(?<=[A-Za-z\d][-_])|(?<=[A-Za-z]/)|(?<=\d[.:])|(?<=[#№$€£] )"
    r"|(?<=\d,)(?<!\d{3},)\d{7}"  # after a decimal comma
)
_GOES_ON = re.compile(r"[,:]\d{1,3}(?![ ./-]?\d)| ?(?:[%€$£₽円元]|EUR|USD)")
_MORE_FIGURES = re.compile(r" [1-9]")
_WORD_GOES_ON = re.compile(r"[A-Za-z_]|-(?![A-Za-z][a-z]{2,12}\b)[A-Za-z]")
_DAY, _YEAR = r"(?:[0-2]?\d|3[01])", r"(?:19|20)\d\d"
_OTHER_NUMBER = re.compile(
    rf"""(?: {_DAY} \ ?([./-])\ ? {_DAY} \ ?\1\ ? (?:{_YEAR}|\d\d)
           | {_DAY} [./] {_DAY} \.? \ ?-\ ? {_DAY} [./] {_DAY} (?:[./]\d{{2,4}})?
           | {_YEAR} ([./-]) {_DAY} \2 {_DAY}
           | {_YEAR} (?:0[1-9]|1[0-2]) [0-3]\d
           | {_YEAR} \ ?[/-]\ ? {_YEAR}
           | [0-2]?\d\.[0-5]\d \ ?-\ ? [0-2]?\d\.[0-5]\d  # opening hours
           | \d{{3}}-\d\d-\d{{4}}                    # a social security number
           | (?:\d{{1,5}}\.){{2,4}} \d (?:\.\d{{1,5}}){{0,3}}  # a version
           | [1-9] (?:\.\d\d?){{2}} \.\d{{3,5}}      # and its build
           | 0 \. \d{{1,20}}
           | [1-9]\d{{3}} (?:[ -]\d{{4}}){{3}}       # a card with a wrong checksum
         ) (?![./-]?\d)
    """,
    re.VERBOSE,
)
_DECIMAL = re.compile(r"\+?[1-9]\d*\.\d+|[1-9][\d ]* \d\d?\.\d+")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[ .]\d{3})*[ .]000|\+[1-9]\d{0,2}(?:[ .]000)+")
_IN_THREES = re.compile(r"\d{1,3}(?:[ .]\d{3})+")
# Hardly anything else is written so. Mistyped and newly opened numbers are personal data too.
_AMERICAN = re.compile(
    r"(?:(?:001|1)[ .-]?)?"
    r"(?:\(\d{3}\)[ -]?\d{3}[ .-]{1,2}|\d{3}(?:- ?\d{3}- ?|\.\d{3}\.|/\d{3}-))\d{4}"
)
_AMERICAN_LOCAL = re.compile(r"[2-9]\d\d-(?!19|20)\d{4}(?<![05]0)")  # but no range
_AFTER_TRUNK = re.compile(
    r"(?:0[1-9]\d{0,3}[ -]|\(0[1-9]\d{0,3}(?: \d{1,2})?\) ?)\d{2,8}(?:[ -]\d{2,4}){0,3}"
    r"|0[1-9]\d?-\d{3,4}-\d{4}|0[1-9](?:\.\d\d){4}|\(\d{2,3}\) ?\d{3,5}[ -]\d{2,4}(?:[ -]\d\d)?"
)
_NO_DIGIT = re.compile(r"\D+")
_NEXT_IN_LIST = re.compile(r"(?: ?[,;/] ?| (?:or|oder|ou|o|of|lub|или|and|und|et|y|e) )\Z")
_AGAINST = word_set("reference holder document acronym version id postcode card")


class _Look(IntEnum):
    """How far digits look like a phone number, before any cue is weighed."""

    NONE = 0
    DIGITS = 1  # They are of a length that one could have.
    POSSIBLE = 2  # They are of a length that the country's numbers have, or in groups.
    IN_USE = 3  # A plan has the number.
    USUAL = 4  # It is also written as the country writes it.
    UNMISTAKABLE = 5  # Other numbers are not written so.


def phones(scan: ScanText, run: re.Match[str]) -> Iterator[Span]:
    text = scan.text
    if len(run[0]) < _DIGITS.start - 1:
        return
    chunks = [chunk.span() for chunk in _CHUNK.finditer(text, *run.span())]
    done, misses = 0, 0
    for index, (start, own_end) in enumerate(chunks):
        if start < done:
            continue
        is_whole = _WHOLE_CHUNK.fullmatch(text, start, own_end)
        may_open = text[start] in "+(" or (text[start] == "0" and misses < _MOST_BEFORE)
        end = 0
        if is_whole or may_open or not misses:
            ends = _ends_from(text, chunks[index : index + _MOST_CHUNKS])
            is_apart = bool(is_whole) or text[start] in "+(0"
            end = _end_of_number(scan, start, ends, is_apart, is_listed=start - done <= 3 < done)
        if end:
            extension = _EXTENSION.match(text, end)
            yield start, (done := extension.end() if extension else end)
        misses = 0 if end else misses + 1


def dialled_forms(written: str, regions: Sequence[str]) -> list[str]:
    """The digits of a number that is in use: with its country's code first, then at home."""
    extension = _EXTENSION.search(written, _DIGITS.start)
    digits = _NO_DIGIT.sub("", written[: extension.start()] if extension else written)
    is_international = "+" in written or digits.startswith("00")
    ways = [] if is_international else [(digits, region) for region in regions]
    if is_international or len(digits) > 10:
        ways.append(("+" + digits.removeprefix("00"), ""))
    for dialled, region in ways:
        try:
            number = phonenumbers.parse(dialled, region or None)
        except phonenumbers.NumberParseException:
            continue
        if phonenumbers.is_valid_number(number):
            significant = phonenumbers.national_significant_number(number)
            return [f"{number.country_code}{significant}", f"0{significant}", significant]
    return []


def _ends_from(text: str, chunks: Sequence[Span]) -> list[int]:
    """Where a number that starts with the first chunk could end."""
    ends, digits = [], 0
    for index, (start, end) in enumerate(chunks):
        own = len(_NO_DIGIT.sub("", text[start:end]))
        opens_next = text[start] == "+" or ((text[start] == "(" or own > 9) and digits > 3)
        digits += own
        if digits >= _DIGITS.stop or (index and opens_next):
            break
        if digits >= _DIGITS.start - 1:
            ends.append(end)
    return ends


def _end_of_number(
    scan: ScanText, start: int, ends: Sequence[int], may_stop: bool, is_listed: bool
) -> int:
    """The one of `ends` that gives the likeliest number, or 0 if none is likely enough.

    Without `may_stop` or a cue only the last counts, and only at the end of the run. Else any row
    of figures would hold a number.
    """
    text = scan.text
    if not ends or _OTHER_NUMBER.match(text, start):
        return 0
    needed, regions = _needed(scan, start, ends[-1]), scan.regions_at(start)
    needed = min(needed, _Look.IN_USE) if is_listed else needed
    if not may_stop and needed >= _Look.USUAL:
        ends = [] if _MORE_FIGURES.match(text, ends[-1]) else ends[-1:]
    best, best_look = 0, _Look.NONE
    for end in reversed(ends):
        look = _look_of(text[start:end], regions, is_called=needed < _Look.USUAL)
        if look < needed or look <= best_look or _GOES_ON.match(text, end):
            continue
        is_in_word = _WORD_GOES_ON.match(text, end) and not _EXTENSION.match(text, end)
        is_sure = look == _Look.UNMISTAKABLE
        if is_sure or not (is_in_word or (needed < _Look.USUAL and scan.is_measured(end))):
            best, best_look = end, look
            if look >= _Look.IN_USE:
                break
    return best


def _needed(scan: ScanText, start: int, end: int) -> int:
    """The look that a number must have here."""
    text = scan.text
    if text.startswith(("+", "(+"), start):
        return _Look.POSSIBLE
    link = scan.before(start)
    if link.has({"phone"}, 1):
        return _Look.DIGITS
    if is_inside_account(text, start) or (text[start] != "(" and _INSIDE_CODE.match(text, start)):
        may_be_one = link.has({"phone", "call"}) or text[start - 1] == "#"
        return _Look.UNMISTAKABLE if may_be_one else _Look.UNMISTAKABLE + 1
    return _needed_by_cues(scan, link, start, end) if scan.kinds else _Look.USUAL


def _needed_by_cues(scan: ScanText, link: Link, start: int, end: int) -> _Look:
    text = scan.text
    if link.has({"phone", "call"}):
        return _Look.POSSIBLE
    if link.has(_AGAINST, 0):
        return _Look.UNMISTAKABLE
    after = scan.after(end)
    if after.has({"phone", "call"}):
        return _Look.POSSIBLE
    if after.has(_AGAINST, 0):
        return _Look.UNMISTAKABLE
    if link.has({"reference"}, 2) and text[start:end].isdigit():
        return _Look.UNMISTAKABLE
    # The second number of "Tel. 5550147 or 5550148" has the first one's cue.
    listed = "phone" in scan.kinds and _NEXT_IN_LIST.search(text, max(start - 6, 0), start)
    earlier = listed and scan.before(max(listed.start() - (end - start), scan.span_at(start)[0]))
    return _Look.POSSIBLE if earlier and earlier.has({"phone"}, 1) else _Look.USUAL


@lru_cache(maxsize=4096)
def _look_of(written: str, regions: Sequence[str], is_called: bool) -> _Look:
    """Unless a cue calls it one, it is not asked how likely a number is that is not usual."""
    groups = _NO_DIGIT.sub(" ", written.replace("(0)", " ")).split()
    digits = "".join(groups)
    if not _DIGITS.start - 1 <= len(digits) < _DIGITS.stop or _DECIMAL.fullmatch(written):
        return _Look.NONE
    if _THOUSANDS.fullmatch(written):
        return _Look.DIGITS
    if _AMERICAN.fullmatch(written):  # No area code opens with 0 or 1.
        return _Look.UNMISTAKABLE if digits[-10] > "1" or "(" in written else _Look.USUAL
    if "+" in written or digits.startswith("00") or (groups[0] == "011" and len(digits) > 12):
        return _international_look(digits, groups, "+" in written)
    look = _national_look(written, groups, regions)
    may_be_foreign = len(digits) > 9 and (is_called or len(groups) in (3, 4))
    if may_be_foreign and look < _Look.IN_USE:  # without its plus, or of another country
        for plan, number in international_readings(digits):
            if plan.is_in_use(number):
                is_code_apart = groups[0] + number == digits and not _IN_THREES.fullmatch(written)
                return _Look.USUAL if is_code_apart and len(groups) in (3, 4) else _Look.IN_USE
        return _Look.POSSIBLE if len(digits) < 13 else look
    return look


def _national_look(written: str, groups: Sequence[str], regions: Sequence[str]) -> _Look:
    digits = "".join(groups)
    look = _Look.POSSIBLE if len(groups) > 1 and 6 < len(digits) < 14 else _Look.DIGITS
    for plan, number in national_readings(digits, regions):
        if not plan.is_in_use(number):
            look = max(look, _Look.POSSIBLE)
        elif _is_usual(written, groups, plan, number):
            return _Look.UNMISTAKABLE if written[0] in "(0" and " " in written else _Look.USUAL
        else:
            look = _Look.IN_USE
    is_local = "US" in regions and _AMERICAN_LOCAL.fullmatch(written)
    is_foreign = 9 <= len(digits) <= 11 and _AFTER_TRUNK.fullmatch(written)
    return _Look.USUAL if is_local or is_foreign else look


def _international_look(digits: str, groups: Sequence[str], has_plus: bool) -> _Look:
    readings = list(international_readings(re.sub("^00|^011", "", digits)))
    if any(plan.is_in_use(number) for plan, number in readings):
        return _Look.UNMISTAKABLE if has_plus or len(groups) > 1 else _Look.USUAL
    is_long = len(digits) > 9 and len(groups) > 1
    return _Look.POSSIBLE if readings or is_long else _Look.DIGITS


def _is_usual(written: str, groups: Sequence[str], plan: Plan, number: str) -> bool:
    digits = "".join(groups)
    if digits.startswith("0"):
        return len(digits) >= (9 if len(groups) == 1 else 8)
    usual, has_trunk = plan.usual_form(number)
    if len(groups) == 1:
        return digits != number if has_trunk else digits == number and plan.is_mobile(number)
    cuts, usual_cuts = (set(accumulate(map(len, each[:0:-1]))) for each in (groups, usual))
    if has_trunk and digits == number:  # India and Turkey leave it out before mobile numbers.
        return plan.is_mobile(number) and cuts == usual_cuts and not _IN_THREES.fullmatch(written)
    return 2 * len(cuts & usual_cuts) >= len(cuts)
