"""Phone numbers. libphonenumber knows the numbering plans, and the rest tells look-alikes apart."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, starmap

import phonenumbers
from phonenumbers import PhoneNumber, PhoneNumberFormat, PhoneNumberType

from orthoner._annotators.pii.cues import DISMISSING, cue_after, cue_before
from orthoner._base.errors import SetupError
from orthoner._language.codes import likely_territory

# Where a language is widely written, besides its likeliest country.
_FURTHER_REGIONS = {
    "ar": "SA AE MA",
    "de": "AT CH",
    "en": "GB AU IN",
    "es": "MX AR CO",
    "fr": "BE CH CA",
    "nl": "BE",
    "pt": "PT",
    "ru": "KZ",
    "zh": "TW",
}
_DIGITS = range(7, 18)  # with a prefix for calls abroad
_MOST_BEFORE = 4  # groups of digits. With more before it, a 0 is in a table of figures.
_GROUP = r"(?:\( ?\+?\d{1,5} ?\)|\d{1,17}+)"
_RUN = re.compile(
    rf"(?=[\d+(])(?<!\d)(?:\+ {{0,2}})?{_GROUP}(?:(?: {{1,3}}| ?[./-] ?)?{_GROUP}){{0,40}}"
)
_CHUNK = re.compile(r"[\d+(](?:\S*[\d)])?")
_WHOLE_CHUNK = re.compile(r"\d{2,5}(?:[./-]\d{2,8}){2,4}")
_INSIDE_CODE = re.compile(
    r"(?<=[A-Za-z_#№$€£¥₹])|(?<=[A-Za-z\d][-_/])|(?<=\d[.:])|(?<=[#№$€£] )"
    r"|(?<=\d,)(?<!\d{3},)\d{7}"  # after a decimal comma
)
_GOES_ON = re.compile(
    r"(?!x\d|ext)[A-Za-z_]|[,:]\d{1,3}(?![ ./-]?\d)|-[A-Za-z\d]| ?(?:[%€$£₽円元]|EUR|USD)"
)
_DAY, _YEAR = r"(?:[0-2]?\d|3[01])", r"(?:19|20)\d\d"
_OTHER_NUMBER = re.compile(
    rf"""(?: {_DAY} \ ?([./-])\ ? {_DAY} \ ?\1\ ? (?:{_YEAR}|\d\d)
           | {_YEAR} ([./-]) {_DAY} \2 {_DAY}
           | {_YEAR} (?:0[1-9]|1[0-2]) [0-3]\d
           | {_YEAR} \ ?[/-]\ ? {_YEAR}
           | [0-2]?\d\.[0-5]\d \ ?-\ ? [0-2]?\d\.[0-5]\d  # opening hours
           | \d{{3}}-\d\d-\d{{4}}                    # a social security number
           | \d+ \. \d+ (?:\.\d+)* \.\d(?:\.\d+)*    # a version
           | [1-9] (?:\.\d\d?){{2}} \.\d{{3,5}}      # and its build
           | 0 \. \d+
         ) (?![./-]?\d)
    """,
    re.VERBOSE,
)
_THOUSANDS = re.compile(r"\+?[1-9]\d{0,2}(?:[ .]\d{3})*[ .]000|\+?[1-9]\d*\.\d+")
_IN_THREES = re.compile(r"\d{1,3}(?:[ .]\d{3})+")
# Hardly anything else is written so. Mistyped and newly opened numbers are personal data too.
_AMERICAN = re.compile(r"(?:1[ .-])?(?:\(\d{3}\) ?\d{3}[ .-]|\d{3}([.-])\d{3}\1)\d{4}")
_AFTER_TRUNK = re.compile(
    r"(?:0[1-9]\d{0,3} |\(0[1-9]\d{0,3}\) ?)\d{2,8}(?: \d{2,4}){0,3}|0[1-9]\d?-\d{3,4}-\d{4}"
)
_FOREIGN = re.compile(r"\(?0[1-9](?:\D{0,3}\d){7,10}")  # national, but of any country
_NO_DIGIT = re.compile(r"\D")


def checked_regions(regions: Sequence[str]) -> tuple[str, ...]:
    codes = tuple({"UK": "GB"}.get(each.upper(), each.upper()) for each in regions)
    for code in sorted(set(codes) - phonenumbers.SUPPORTED_REGIONS):
        raise SetupError(f"--phone-regions: {code!r} is no country. Give codes such as DE,AT,US.")
    return codes


@lru_cache(maxsize=256)
def regions_of(lang: str) -> tuple[str, ...]:
    regions = [likely_territory(lang), *_FURTHER_REGIONS.get(lang, "").split()]
    return tuple(each for each in regions if each and each in phonenumbers.SUPPORTED_REGIONS)


def phones(text: str, regions: Sequence[str]) -> Iterator[tuple[int, int]]:
    """A run of digit groups may hold a number beside a date, or two numbers."""
    for run in _RUN.finditer(text):
        if len(run[0]) < _DIGITS.start:
            continue
        chunks = [chunk.span() for chunk in _CHUNK.finditer(text, *run.span())]
        done, misses = 0, 0
        for index, (start, own_end) in enumerate(chunks):
            is_whole = _WHOLE_CHUNK.fullmatch(text, start, own_end)
            may_open = text[start] in "+(" or (text[start] == "0" and misses < _MOST_BEFORE)
            if start < done or not (is_whole or may_open or not misses):
                misses += start >= done
                continue
            ends = [end for _, end in chunks[index : index + _DIGITS.stop]]
            end = _end_of_number(text, start, ends, regions)
            if is_whole and ends[1:] and not end:
                end = _end_of_number(text, start, ends[:1], regions)
            if end:
                yield start, (done := end)
            misses = 0 if end else misses + 1


def dialled_forms(written: str, regions: Sequence[str]) -> list[str]:
    """The digits of a number that is in use: with its country's code first, then at home."""
    for number in (number for number, is_in_use in _readings(written, regions) if is_in_use):
        significant = phonenumbers.national_significant_number(number)
        return [f"{number.country_code}{significant}", f"0{significant}", significant]
    return []


def _end_of_number(text: str, start: int, ends: Sequence[int], regions: Sequence[str]) -> int:
    """The last of `ends` that makes a number in use, or else one of a fitting length. Else 0."""
    is_international = text.startswith(("+", "(+"), start)
    if not is_international and _OTHER_NUMBER.match(text, start):
        return 0
    cue = "phone" if is_international else cue_before(text, start)
    if cue != "phone" and _INSIDE_CODE.match(text, start):
        return 0
    ends = [end for end in ends if not _GOES_ON.match(text, end)]
    if cue != "phone" and text[start] not in "(0":  # Else any row of figures would hold one.
        ends = ends[-1:]
    possible = 0
    for end in reversed(ends):
        written, called = text[start:end], cue or cue_after(text, end)
        if called in DISMISSING and not (" " in written and written[0] in "(0"):
            continue
        possible = possible or end * bool(cue == "phone" and _FOREIGN.fullmatch(written))
        for number, is_in_use in _readings(written, regions, may_lack_plus=called == "phone"):
            if not is_in_use:
                if called not in DISMISSING and _could_be_one(written, number, cue):
                    possible = possible or end
            elif called == "phone" or _is_written_as_one(written, number):
                return end
    return possible


def _readings(
    written: str, regions: Sequence[str], may_lack_plus: bool = True
) -> Iterator[tuple[PhoneNumber, bool]]:
    """Those of a length that their country has, and whether each is in use."""
    digits = _NO_DIGIT.sub("", written)
    digits = digits if digits.isascii() else phonenumbers.normalize_digits_only(digits)
    if len(digits) not in _DIGITS:
        return
    is_international = "+" in written or "＋" in written or digits.startswith("00")
    ways = [] if is_international else [(digits, region) for region in regions]
    if is_international or (may_lack_plus and len(digits) > 10):
        ways.append(("+" + digits.removeprefix("00"), ""))
    yield from filter(None, starmap(_reading, ways))


@lru_cache(maxsize=4096)  # Redaction asks again for each number of a batch.
def _reading(dialled: str, region: str) -> tuple[PhoneNumber, bool] | None:
    try:
        number = phonenumbers.parse(dialled, region or None)
    except phonenumbers.NumberParseException:
        return None
    if not phonenumbers.is_possible_number(number):
        return None
    return number, phonenumbers.is_valid_number(number)


def _could_be_one(written: str, number: PhoneNumber, cue: str) -> bool:
    """For a number of a fitting length that is not in use."""
    if cue == "phone":
        return not _THOUSANDS.fullmatch(written)
    if number.country_code == 1:
        return bool(_AMERICAN.fullmatch(written))
    return sum(map(str.isdigit, written)) in (10, 11) and bool(_AFTER_TRUNK.fullmatch(written))


def _is_written_as_one(written: str, number: PhoneNumber) -> bool:
    """With no word to call it a phone number, it must look as its country writes one."""
    groups = re.findall(r"\d+", written)
    digits, significant = "".join(groups), phonenumbers.national_significant_number(number)
    usual = re.findall(r"\d+", phonenumbers.format_number(number, PhoneNumberFormat.NATIONAL))
    if digits.startswith("0"):
        return len(groups) > 1 or len(digits) >= 9
    if _THOUSANDS.fullmatch(written):
        return False
    is_mobile = phonenumbers.number_type(number) == PhoneNumberType.MOBILE
    if len(groups) == 1:
        return digits == "".join(usual) and (is_mobile or digits != significant)
    cuts, usual_cuts = (set(accumulate(map(len, each[:0:-1]))) for each in (groups, usual))
    if usual[0].startswith("0"):  # India and Turkey leave it out before mobile numbers.
        return is_mobile and cuts == usual_cuts and not _IN_THREES.fullmatch(written)
    return 2 * len(cuts & usual_cuts) >= len(cuts)
