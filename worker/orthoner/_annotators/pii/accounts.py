"""Bank accounts and payment cards, with their checksums."""

import re
from collections.abc import Iterator
from string import ascii_uppercase

from stdnum import iban, luhn

from orthoner._annotators.pii.cues import cue_before

_GAP = r"(?:\s{1,2}| ?- ?|\.)"
_OPENS = r"(?<![\dA-Za-z])"
_IBAN_START = re.compile(rf"(?:{_OPENS}|(?<=IBAN))[A-Za-z]{{2}} ?\d\d")
_IBAN_GROUP = re.compile(rf"{_GAP}?([\dA-Za-z]{{1,30}}+)")
_IBAN_LENGTHS = range(15, 35)
_AS_DIGITS = {ord(letter): str(int(letter, 36)) for letter in ascii_uppercase}

_CARD_START = re.compile(r"[2-689](?<![\d+].)(?<!\d[.-].)(?=(?:[\s./_-]{0,3}\d){12})")
_IN_WORD = re.compile("(?<=[A-Za-z])")
_ANY_GROUP = re.compile(r"[\s./_-]{0,3}\d{1,19}+")
_CARD_LENGTHS = range(13, 20)
_CARD_LAYOUTS = [
    re.compile(_GAP.join(rf"\d{{{size}}}" for size in sizes.split()) + r"(?![\dA-Za-z]|[.-]\d)")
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
_ISSUED = re.compile(
    r"""4\d{12}(?:\d{3}){0,2}                          # Visa
      | (?:5[1-5]|2[2-7])\d{14}                        # Mastercard, Mir
      | 3[47]\d{13} | 3[0689]\d{12}(?:\d\d)?           # American Express, Diners Club
      | (?:35|5[06-8]|6\d)\d{14,17}                    # JCB, Maestro, Discover, UnionPay, RuPay
      | (?:8[12]\d\d|8600|9704|9792|9860)\d{12}        # RuPay, Uzcard, Napas, Troy, Humo
    """,
    re.VERBOSE,
)
_LIKE_AN_ACCOUNT = re.compile(
    rf"{_OPENS}(?:[A-Z]{{2}}\d\d(?: [\dA-Z]{{4}}){{2,7}}(?: \d{{1,3}})?"
    r"|(?<!\+)[1-9]\d{3}(?:(?:[ -]\d{4}){3,7}|[ -]\d{6}[ -]\d{5}))(?!\d)"
)


def ibans(text: str) -> Iterator[tuple[int, int]]:
    done = 0
    while opening := _IBAN_START.search(text, done):
        compact, end = opening[0].replace(" ", ""), (done := opening.end())
        while len(compact) < _IBAN_LENGTHS.stop and (group := _IBAN_GROUP.match(text, end)):
            compact, end = compact + group[1], group.end()
            if len(compact) in _IBAN_LENGTHS and _is_iban(compact.upper()):
                yield opening.start(), (done := end)
                break


def cards(text: str) -> Iterator[tuple[int, int]]:
    """One number in ten passes the checksum by chance, so its layout and the words count too."""
    done = 0
    for start in (opening.start() for opening in _CARD_START.finditer(text)):
        if start < done:
            continue
        cue = cue_before(text, start)
        ends = [each.end() for layout in _CARD_LAYOUTS if (each := layout.match(text, start))]
        if cue == "card":
            ends += _ends_of_groups(text, start)
        elif _IN_WORD.match(text, start):
            continue
        for end in (end for end in ends if _is_card(text[start:end])):
            is_reference = cue == "reference" and text[start:end].isdigit()
            others = _LIKE_AN_ACCOUNT.finditer(text, max(start - 30, done), end)
            if not (is_reference or any(each.start() < start < each.end() for each in others)):
                yield start, (done := end)
                break


def without_accounts(text: str, filler: str) -> str:
    """Whatever is grouped like one, right or wrong."""
    return _LIKE_AN_ACCOUNT.sub(lambda match: filler * len(match[0]), text)


def _ends_of_groups(text: str, end: int) -> Iterator[int]:
    """However the digits from `end` on are grouped."""
    digits = 0
    while digits < _CARD_LENGTHS.stop and (group := _ANY_GROUP.match(text, end)):
        digits, end = digits + sum(map(str.isdigit, group[0])), group.end()
        if digits in _CARD_LENGTHS:
            yield end


def _is_iban(compact: str) -> bool:
    """Most candidates fail the checksum, which is far quicker here than in the library."""
    number = (compact[4:] + compact[:4]).translate(_AS_DIGITS)
    # The countries' own checks would miss accounts at banks that are new.
    return int(number) % 97 == 1 and iban.is_valid(compact, check_country=False)


def _is_card(written: str) -> bool:
    digits = re.sub(r"\D", "", written)
    return bool(_ISSUED.fullmatch(digits) and luhn.is_valid(digits))
