"""`orthoner audit`: finds the input records that have no reply, and those that have several."""

import logging
import mmap
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal

from orthoner._base.errors import DocumentError
from orthoner._messages.documents import Decoder, DeletionError
from orthoner._ops.originals import place_in_headers
from orthoner._transport.kafka.cut import Cut
from orthoner._transport.kafka.topic_reader import Ranges, TopicReader
from orthoner._transport.registry.codecs import decoder_of
from orthoner._transport.settings import ConnectionSettings, WorkerSettings
from orthoner._transport.transport import Record

log = logging.getLogger(__name__)

_CLOCK_SKEW_MS = 3_600_000  # how far a producer's clock may be ahead of a worker's
_NO_SOURCE = (DocumentError, KeyError, TypeError, ValueError)

Verdict = Literal["answered", "doubled", "missing", "tombstone"]


@dataclass(frozen=True)
class Run:
    """Neighbouring records with one verdict."""

    verdict: Verdict
    partition: int
    first: int
    end: int


class _ReplyCounts:
    """A byte for each offset, in a temporary file, so that memory does not grow with the range."""

    def __init__(self, ranges: Ranges, stack: ExitStack) -> None:
        self._ranges, self._starts, size = ranges, {}, 0
        for partition, (first, end) in ranges.items():
            self._starts[partition], size = size - first, size + end - first
        file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        file.truncate(size + 1)
        self._counts = stack.enter_context(mmap.mmap(file.fileno(), size + 1))

    def add(self, partition: int, offset: int) -> None:
        first, end = self._ranges.get(partition, (0, 0))
        if first <= offset < end:
            self._counts[self._starts[partition] + offset] = min(self.at(partition, offset) + 1, 2)

    def at(self, partition: int, offset: int) -> int:
        return self._counts[self._starts[partition] + offset]


class Auditor:
    """Raises SetupError or UnavailableError. It commits nothing, and joins no group."""

    def __init__(
        self,
        connection: ConnectionSettings,
        settings: WorkerSettings,
        documents: Decoder,
        results: Decoder,
    ) -> None:
        self._connection, self._settings = connection, settings
        self._documents, self._results = documents, results
        self.totals: Counter[Verdict] = Counter()

    def faults(self, topic: str, cut: Cut) -> Iterator[Run]:
        """The gaps and doubles, in order. With a group, only among what it has committed."""
        with ExitStack() as stack:
            reader = stack.enter_context(closing(TopicReader(self._connection, topic)))
            ranges = reader.ranges(cut)
            if self._settings.group:
                ranges = reader.committed_part(ranges, self._settings.group)
            counts = _ReplyCounts(ranges, stack)
            for place in self._answered(topic, cut):
                counts.add(*place)
            judged = groupby(
                reader.read(ranges), lambda each: (self._verdict(each, counts), each.partition)
            )
            for (verdict, partition), records in judged:
                first = last = next(records).offset
                self.totals[verdict] += 1
                for record in records:
                    last = record.offset
                    self.totals[verdict] += 1
                if verdict in ("missing", "doubled"):
                    yield Run(verdict, partition, first, last + 1)

    def _verdict(self, record: Record, counts: _ReplyCounts) -> Verdict:
        if count := counts.at(record.partition, record.offset):
            return "answered" if count == 1 else "doubled"
        is_tombstone = record.value is None or isinstance(
            decoder_of(record, self._documents).from_bytes(record.value, ""), DeletionError
        )
        return "tombstone" if is_tombstone else "missing"

    def _answered(self, topic: str, cut: Cut) -> Iterator[tuple[int, int]]:
        since = cut.since and max(cut.since - _CLOCK_SKEW_MS, 0)
        for name in (self._settings.output, self._settings.dead_letter):
            unread = 0
            for reply in self._replies(name, Cut(since=since)):
                try:
                    source, partition, offset = self._source_of(reply, topic)
                    if source == topic:
                        yield int(partition), int(offset)
                except _NO_SOURCE:
                    unread += reply.value is not None
            if unread:
                log.warning(
                    "%d records of %s name no source. Avro or JSON Schema needs --registry-url.",
                    *(unread, name),
                )

    def _replies(self, topic: str, cut: Cut) -> Iterable[Record]:
        with closing(TopicReader(self._connection, topic)) as reader:
            reader.outwait_transactions()
            yield from reader.read(reader.ranges(cut))

    def _source_of(self, reply: Record, topic: str) -> tuple[Any, Any, Any]:
        """Dead letters and records that were given back name it in headers, and results within."""
        named = place_in_headers(reply)
        # A result may have copied such headers from its document, if that was another's reply.
        if named and (named[0] == topic or reply.topic == self._settings.dead_letter):
            return named
        try:
            return self._source_of_result(reply)
        except _NO_SOURCE:
            if named is None:
                raise
            return named

    def _source_of_result(self, reply: Record) -> tuple[Any, Any, Any]:
        value = reply.value or b""
        decoder = decoder_of(reply, self._results) if value.startswith(b"\0") else Decoder()
        result: Any = decoder.parsed(value)
        return result["source"]["topic"], result["source"]["partition"], result["source"]["offset"]
