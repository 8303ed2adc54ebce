"""A bounded choice of documents to show."""

import heapq
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import count
from unicodedata import bidirectional

from orthoner._data.corpora.labelled import Span
from orthoner._messages.documents import Document

_MOST_WITH_FINDINGS = 200
_MOST_WITHOUT = 20
_EXCERPT_CHARACTERS = 500
_LEAD_CHARACTERS = 150


@dataclass(frozen=True)
class Piece:
    text: str
    label: str = ""
    differs: bool = False


@dataclass(frozen=True)
class ShownDocument:
    id: str
    lang: str
    findings: Collection[tuple[str, str]]  # kind and label
    readings: dict[str, list[Piece]]

    @property
    def direction(self) -> str:
        """By most letters. A browser goes by the first, which may be in a Latin name."""
        pieces = next(iter(self.readings.values()))
        kinds = Counter(bidirectional(letter) for piece in pieces for letter in piece.text)
        return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


class ExampleKeeper:
    """Keeps those with the lowest hashes: a fair sample that is the same in any order."""

    def __init__(self) -> None:
        self._heaps: dict[bool, list[tuple[int, int, ShownDocument]]] = {True: [], False: []}
        self._serials = count()

    def offer(
        self,
        document: Document,
        lang: str,
        findings: Collection[tuple[str, str]],
        readings: Mapping[str, Sequence[Span]],
    ) -> None:
        heap = self._heaps[bool(findings)]
        is_full = len(heap) >= (_MOST_WITH_FINDINGS if findings else _MOST_WITHOUT)
        rank = -int.from_bytes(blake2b(str(document.id).encode(), digest_size=8).digest())
        if not any(readings.values()) or (is_full and rank <= heap[0][0]):
            return
        every = [set(spans) for spans in readings.values()]
        shared = set.intersection(*every)
        focus = min(set.union(*every) - shared or shared).start
        start = 0 if len(document.text) <= _EXCERPT_CHARACTERS else max(focus - _LEAD_CHARACTERS, 0)
        pieces = {name: _pieces(document.text, start, s, shared) for name, s in readings.items()}
        entry = (
            rank,
            next(self._serials),
            ShownDocument(str(document.id)[:80], lang, findings, pieces),
        )
        (heapq.heapreplace if is_full else heapq.heappush)(heap, entry)

    def examples(self) -> list[ShownDocument]:
        return [each[2] for heap in self._heaps.values() for each in sorted(heap, reverse=True)]


def _pieces(text: str, start: int, spans: Sequence[Span], shared: set[Span]) -> list[Piece]:
    end = min(start + _EXCERPT_CHARACTERS, len(text))
    pieces, position = [Piece("…" if start else "")], start
    for span in spans:
        left, right = max(span.start, position), min(span.end, end)
        if left < right:
            pieces += [
                Piece(text[position:left]),
                Piece(text[left:right], span.label, span not in shared),
            ]
            position = right
    return [*pieces, Piece(text[position:end] + ("…" if end < len(text) else ""))]
