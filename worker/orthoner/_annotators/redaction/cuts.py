"""The spans of a text that are to be replaced."""

from collections.abc import Iterable
from typing import NamedTuple

from orthoner._messages.results import Entity

PEOPLE = ("PER", "PERSON")


class Finding(NamedTuple):
    """An entity that must go. `name` is how it reads without markup, escapes and titles."""

    entity: Entity
    name: str
    with_titles: str = ""


class Cut(NamedTuple):
    start: int
    end: int
    finding: Finding


def joined(cuts: Iterable[Cut]) -> list[Cut]:
    """Sorted and apart. Those that overlap become one, with the finding of the longest or first."""
    kept: list[Cut] = []
    longest = 0
    for cut in sorted(cuts, key=lambda each: each.start):
        size = cut.end - cut.start
        if not kept or cut.start >= kept[-1].end:
            kept.append(cut)
            longest = size
        else:
            last = kept[-1]
            finding = cut.finding if size > longest else last.finding
            kept[-1], longest = Cut(last.start, max(last.end, cut.end), finding), max(longest, size)
    return kept


def covered(spans: Iterable[tuple[int, int]], size: int) -> bytearray:
    """1 for each character in a span."""
    marks = bytearray(size)
    for start, end in spans:
        marks[start:end] = b"\1" * (end - start)
    return marks


def span_of(entity: Entity) -> tuple[int, int]:
    return entity["start"], entity["end"]


def lies_within(marks: bytearray, start: int, end: int) -> bool:
    return marks.find(0, start, end) < 0
