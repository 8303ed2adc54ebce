"""Offsets in the unit that the consumer's language counts in."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import numpy as np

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


def to_code_points(text: str, offsets: Sequence[int], unit: OffsetUnit) -> list[int]:
    """The reverse, for offsets in any order. One past the end stays past the end."""
    if unit == "codepoint" or text.isascii():
        return list(offsets)
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    steps = [0x10000] if unit == "utf16" else [0x80, 0x800, 0x10000]
    edges = np.append(0, (1 + np.searchsorted(steps, points, side="right")).cumsum())
    found: list[int] = np.searchsorted(edges, offsets).tolist()
    return found
