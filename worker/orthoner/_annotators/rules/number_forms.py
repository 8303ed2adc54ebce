"""Ways of writing numbers that are the same in every language."""

import re
from collections.abc import Iterator

_ZONE = r"(?:Z|[+-][01]\d(?::?[0-5]\d)?)"
_CLOCK = r"(?:[01]\d|2[0-4]):[0-5]\d"
_SECONDS = r":(?:[0-5]\d|60)(?:[.,]\d{1,9})?"
ISO_TIMESTAMP = (
    rf"[12]\d{{3}}-[01]\d-[0-3]\dT{_CLOCK}(?:{_SECONDS})?{_ZONE}?"
    rf"|[12]\d{{3}}[01]\d[0-3]\dT[0-2]\d[0-5]\d(?:[0-5]\d)?{_ZONE}?"
)
# Not with a minus, which as often opens the end of a range.
ISO_TIME = rf"{_CLOCK}:[0-5]\d(?:\.\d{{1,9}}{_ZONE}?|(?!-){_ZONE})"

_FULL_WIDTH_NUMBER = re.compile("[０-９]+(?:[，．：／－][０-９]+)*％?")
_TO_ASCII = {point: point - 0xFEE0 for point in range(0xFF01, 0xFF5F)}
_PHONE = re.compile(
    r"""(?<![\d:])(?<!\d[.,])(?:
        \+\d{1,3}(?:[ ./-]?\(\d{1,4}\)[ ./-]?\d{1,8})?(?:[ ./-]?\d{1,8}){1,6}
      | \((?:0\d{1,4}|\d{2,3})\)[ ]?\d{2,5}(?:[ -]\d{2,5}){1,3}
      | (?<!\d[ ])0\d{2,4}(?:[ ]?[ /-][ ]?\d{2,8}){1,4}
      | 0\d(?:[ ]\d{4}){2}
      | \d{3}[ .]\d{3}[ .-]\d{4} | \d{1,5}(?:-\d{1,5}){2,5} | \d{3}-\d{4}
    )(?![\d:])""",
    re.VERBOSE,
)
_PHONE_DIGITS = range(7, 16)
_YEARS = re.compile(r"(?:(?:1[5-9]|20)\d\d-?)+")


def with_plain_digits(text: str) -> str:
    """Of the same length."""
    return _FULL_WIDTH_NUMBER.sub(lambda number: number[0].translate(_TO_ASCII), text)


def phone_numbers(text: str) -> Iterator[tuple[int, int]]:
    """What may be one. A whole date may be among them, but no part of a date."""
    for match in _PHONE.finditer(text):
        if sum(map(str.isdigit, match[0])) in _PHONE_DIGITS and not _YEARS.fullmatch(match[0]):
            yield match.span()
