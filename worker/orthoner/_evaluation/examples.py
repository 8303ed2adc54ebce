"""The documents that a report lists: all that have a finding, up to a size, and a few others."""

import heapq
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from hashlib import blake2b
from itertools import count
from typing import NamedTuple, TypedDict

import msgspec

from orthoner._base.terminal import printable
from orthoner._data.corpora.labelled import Span
from orthoner._evaluation.gold import Gold

MAX_LISTED_BYTES = 25_000_000
GOLD = "gold"
_MOST_WITHOUT_FINDINGS = 20

Finding = tuple[str, str]  # a kind of error or change, and its label


class KeptDocument(NamedTuple):
    """Spans are by reading: "gold", or a model's name. `units` has them as they are scored."""

    id: str
    lang: str
    text: str
    spans: dict[str, list[Span]]
    units: dict[str, list[Span]]


class Example(TypedDict):
    """A document as the page's script takes it. A span ends with whether readings differ on it."""

    id: str
    lang: str
    text: str
    findings: list[Finding]
    readings: dict[str, list[tuple[int, int, str, bool]]]


class ExampleKeeper:
    """Past its size it keeps the lowest hashes of ids: a fair sample, the same in any order."""

    def __init__(self) -> None:
        # Documents are packed, so that the memory they take is close to the size that is counted.
        self._heaps: dict[bool, list[tuple[int, int, bytes]]] = {True: [], False: []}
        self._bytes = 0
        self._serials = count()

    def offer(self, gold: Gold, lang: str, differs: bool, spans: dict[str, list[Span]]) -> None:
        if not any(spans.values()):
            return
        own_id, heap = str(gold.document.id), self._heaps[differs]
        units = {name: gold.in_units(each) for name, each in spans.items()}
        packed = msgspec.msgpack.encode((own_id, lang, gold.document.text, spans, units))
        rank = -int.from_bytes(blake2b(own_id.encode(), digest_size=8).digest())
        heapq.heappush(heap, (rank, next(self._serials), packed))
        if differs:
            self._bytes += len(packed)
            while self._bytes > MAX_LISTED_BYTES:
                self._bytes -= len(heapq.heappop(heap)[2])
        elif len(heap) > _MOST_WITHOUT_FINDINGS:
            heapq.heappop(heap)

    def __iter__(self) -> Iterator[KeptDocument]:
        """In the order of the source."""
        kept = sorted((*self._heaps[True], *self._heaps[False]), key=lambda each: each[1])
        return (msgspec.msgpack.decode(packed, type=KeptDocument) for _, _, packed in kept)


@dataclass(frozen=True)
class Examples:
    """Unpacks the kept documents when it is iterated over. Those with findings come first."""

    kept: ExampleKeeper
    scored: Collection[str]
    findings_in: Callable[[KeptDocument], Collection[Finding]]
    with_findings: int  # in the whole source, so also those for which there was no room

    def __iter__(self) -> Iterator[Example]:
        others: list[KeptDocument] = []
        for document in self.kept:
            if findings := self.findings_in(document):
                yield self._example(document, findings)
            elif len(others) < _MOST_WITHOUT_FINDINGS:
                others.append(document)
        yield from (self._example(document, ()) for document in others)

    def _example(self, document: KeptDocument, findings: Collection[Finding]) -> Example:
        """A span with an unscored label is shown only where two models differ on it."""
        in_all = set.intersection(*map(set, document.units.values()))
        in_all_models = set.intersection(*(set(v) for k, v in document.spans.items() if k != GOLD))
        readings: dict[str, list[tuple[int, int, str, bool]]] = {}
        for name, spans in document.spans.items():
            readings[name] = []
            for span, units in zip(spans, document.units[name], strict=True):
                is_change = name != GOLD and span not in in_all_models
                if is_change or span.label in self.scored:
                    readings[name].append((*span, is_change or units not in in_all))
        return Example(
            id=printable(document.id),
            lang=document.lang,
            text="\n".join(map(printable, document.text.split("\n"))),
            findings=sorted(findings),
            readings=readings,
        )
