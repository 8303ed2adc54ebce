"""Bank accounts and payment cards, with their checksums."""

import re
from collections.abc import Iterator
from functools import lru_cache
from string import ascii_uppercase

from stdnum import numdb

from orthoner._annotators.pii.scan_text import ScanText, Span

_GAP = r"(?:[ \t]{1,2}| ?- ?|\.)"
# It matches the check digits, as `re` skips to a digit quickly.
IBAN = re.compile(
    r"[0-9](?:(?<=[A-Za-z]{2}.)|(?<=[A-Za-z]{2}[ -].))[0-9]"
    rf"(?=(?:{_GAP}?[0-9A-Za-z]){{11}})"
)
_AS_DIGITS = {ord(letter): str(int(letter, 36)) for letter in ascii_uppercase}
# The lengths of IBANs that countries use without an entry in SWIFT's registry.
_UNREGISTERED = {
    25: "AO CV GW MZ",
    26: "DZ IR",
    27: "CF CG CM GA GQ KM MG TD",
    28: "BF BJ CI HN MA ML NE SN TG",
}
# Poland writes its IBANs without the country.
POLISH_ACCOUNT = re.compile(r"[0-9](?<![\dA-Za-z].)[0-9](?:[ -]?[0-9]{4}){6}(?!\d)")

CARD = re.compile(r"[0-9](?<![\d+].)(?<!\d[.-].)(?=(?:[ \t./_-]{0,3}[0-9]){11})")
_ANY_GROUP = re.compile(r"[ \t./_-]{0,3}([0-9]{1,19}+)")
_CARD_LENGTHS = range(12, 20)
_CARD_LAYOUTS = [
    re.compile(
        _GAP.join(rf"[0-9]{{{size}}}" for size in sizes.split())
        + r"(?:\.0)?(?![\dA-Za-z]|[.-]\d)"  # A spreadsheet makes it a float.
    )
    for sizes in (
        "13,19",
        "4 4 4 4 1,3",
        "4 4 4 4",
        "4 6 4,5",
        "4 4 4 1,3",
        "4 3 3 3",
        "6 13",
        "8 8",
    )
]
_LAID_OUT = re.compile(
    rf"(?<![A-Za-z])[2-689]\d{{3}}(?:{_GAP}\d{{3}}|\d{{9}}|\d\d{_GAP}\d{{13}}|\d{{4}}{_GAP}\d{{8}})"
)
_ISSUED = re.compile(
    r"""4\d{12}(?:\d{3}){0,2}                          # Visa
      | (?:5[1-5]|2[2-7])\d{14}                        # Mastercard, Mir
      | 3[47]\d{13} | 3[0689]\d{12}(?:\d\d)?           # American Express, Diners Club
      | (?:35|5[06-8]|6\d)\d{14,17}                    # JCB, Maestro, Discover, UnionPay, RuPay
      | (?:8[12]\d\d|8600|9704|9792|9860)\d{12}        # RuPay, Uzcard, Napas, Troy, Humo
    """,
    re.VERBOSE,
)
# What stands before the later groups of a longer account number, right or wrong.
_INSIDE_ACCOUNT = re.compile(r"(?<![\dA-Za-z])[A-Z]{2}\d\d(?: [\dA-Z]{4}){0,6} \Z")
_WORD_BEFORE = re.compile(r"(?i)(?<=[a-z])(?<!iban)")
_IN_LAYOUT = {"n": "0-9", "a": "A-Za-z", "c": "0-9A-Za-z"}
_NO_LETTER = re.compile(r"\W")
_NO_DIGIT = re.compile(r"\D")
_DOUBLED = str.maketrans("0123456789", "0246813579")


def iban(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    """Its country gives its length, so a word may follow without a space."""
    start = match.start() - 2 - (scan.text[match.start() - 1] in " -")
    country = scan.text[start : start + 2].upper()
    layout = _iban_layout(country)
    is_in_word = _WORD_BEFORE.match(scan.text, start)
    if layout and not is_in_word and (rest := layout.match(scan.text, match.end())):
        account = _NO_LETTER.sub("", rest[0]).upper()
        is_prose = sum(map(str.isdigit, account)) < len(account) / 2 and " " in rest[0]
        if not is_prose and _holds_mod_97(account + country + match[0]):
            yield start, rest.end()


def polish_account(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    digits = _NO_DIGIT.sub("", match[0])
    if _holds_mod_97(f"{digits[2:]}PL{digits[:2]}"):
        yield match.span()


def card(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    """One number in ten passes the checksum by chance, so its layout and the words count too."""
    text, start = scan.text, match.start()
    link = scan.before(start)
    is_called = link.has({"card"})
    if not (is_called or _LAID_OUT.match(text, start)) or is_inside_account(text, start):
        return
    ends = [each.end() for layout in _CARD_LAYOUTS if (each := layout.match(text, start))]
    for end in [*ends, *_ends_of_groups(text, start)] if is_called else ends:
        written = text[start:end].removesuffix(".0")
        digits = _NO_DIGIT.sub("", written)
        is_reference = written == digits and link.has({"reference", "id"}, 1)
        is_issued = _ISSUED.fullmatch(digits) and not is_reference
        if (is_called or is_issued) and _holds_luhn(digits):
            yield start, end
            return


def is_inside_account(text: str, start: int) -> bool:
    """Whether the digits from `start` on continue an IBAN, right or wrong."""
    is_group = text[start - 1 : start] == " " and text[start : start + 4].isdigit()
    return is_group and bool(_INSIDE_ACCOUNT.search(text, max(start - 36, 0), start))


def _ends_of_groups(text: str, end: int) -> Iterator[int]:
    """However the digits from `end` on are grouped."""
    digits = 0
    while digits < _CARD_LENGTHS.stop and (group := _ANY_GROUP.match(text, end)):
        digits, end = digits + len(group[1]), group.end()
        if digits in _CARD_LENGTHS:
            yield end


@lru_cache(maxsize=1024)
def _iban_layout(country: str) -> re.Pattern[str] | None:
    """Of what follows the check digits. None for a country that has no IBANs."""
    layout = numdb.get("iban").info(country)[0][1].get("bban") or "".join(
        f"{length - 4}!c" for length, own in _UNREGISTERED.items() if country in own.split()
    )
    parts = re.findall(r"(\d+)!([nac])", layout)
    pattern = "".join(f"(?:{_GAP}?[{_IN_LAYOUT[kind]}]){{{size}}}" for size, kind in parts)
    return re.compile(f"{pattern}(?![0-9])") if parts else None


# Most candidates fail their checksum, and these are many times as quick as the library's.
def _holds_mod_97(rotated: str) -> bool:
    return int(rotated.translate(_AS_DIGITS)) % 97 == 1


def _holds_luhn(digits: str) -> bool:
    return sum(map(int, digits[::-2] + digits[-2::-2].translate(_DOUBLED))) % 10 == 0
