"""The spans of a text that are to be replaced."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from orthoner._messages.results import Entity


class Finding(NamedTuple):
    """A redacted entity. Its `identity` is the same for every spelling of it."""

    entity: Entity
    identity: str


class Cut(NamedTuple):
    start: int
    end: int
    finding: Finding


def joined(cuts: Iterable[Cut]) -> list[Cut]:
    """Sorted and apart. Those that overlap become one, with the finding of the longest."""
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


def spared_in(found: Sequence[Entity], labels: Collection[str], size: int) -> bytearray:
    """Where the user's list says that a name is something else, or nothing."""
    others = (e for e in found if e["origin"] == "list" and e["label"] not in labels)
    return covered(map(span_of, others), size)


def lies_within(marks: bytearray, start: int, end: int) -> bool:
    return marks.find(0, start, end) < 0
