"""Offsets in the unit that the consumer's language counts in."""

from collections.abc import Iterable, Iterator
from typing import Literal

OffsetUnit = Literal["codepoint", "utf16", "utf8"]

_CODECS = {"utf16": ("utf-16-le", 2), "utf8": ("utf-8", 1)}


def convert_offsets(text: str, offsets: Iterable[int], unit: OffsetUnit) -> Iterator[int]:
    """`offsets` are code points, in ascending order."""
    if unit == "codepoint" or text.isascii():
        yield from offsets
        return
    codec, unit_bytes = _CODECS[unit]
    previous = converted = 0
    for offset in offsets:
        converted += len(text[previous:offset].encode(codec)) // unit_bytes
        previous = offset
        yield converted
