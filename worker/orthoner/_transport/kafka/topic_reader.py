"""Reads ranges of a topic outside any group, so that no group's offsets are touched."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing

from kafka import errors
from kafka.structs import TopicPartition

from orthoner._base.errors import SetupError, UnavailableError
from orthoner._transport.kafka.clients import Clients
from orthoner._transport.kafka.cut import Cut
from orthoner._transport.kafka.errors import sorting_errors
from orthoner._transport.kafka.identity import TopicStamps, are_of_two_topics
from orthoner._transport.kafka.reader import record_of
from orthoner._transport.kafka.topics import check_topics
from orthoner._transport.settings import ConnectionSettings
from orthoner._transport.transport import Record

log = logging.getLogger(__name__)

_STALL_SECONDS = 60
_POLL_MS = 100
_NEARBY_RECORDS, _NEARBY_BYTES = 200, 512 * 1024

Ranges = dict[int, tuple[int, int]]  # by partition: the first offset, and the end


class TopicReader:
    """Sees committed records only. Raises SetupError or UnavailableError."""

    def __init__(self, settings: ConnectionSettings, topic: str) -> None:
        self.topic = topic
        self._clients = clients = Clients(settings)
        with sorting_errors("connecting"):
            with clients.admin() as admin:
                check_topics(admin, {topic: "READ"})
            self._consumer = clients.consumer(fetch_max_wait_ms=50)
        self._held: Ranges = {}
        self._nearby: dict[tuple[int, int], Record] = {}

    def ranges(self, cut: Cut) -> Ranges:
        """Fixed now: what arrives later is not part of them."""
        with sorting_errors("listing offsets"):
            existing = self._consumer.partitions_for_topic(self.topic)
            if absent := sorted(set(cut.partitions) - existing):
                raise SetupError(
                    f"{self.topic} has no partition {absent[0]}. Choose from 0-{len(existing) - 1}."
                )
            partitions = [TopicPartition(self.topic, n) for n in sorted(cut.partitions or existing)]
            firsts = self._consumer.beginning_offsets(partitions)
            ends = self._consumer.end_offsets(partitions)
            since = firsts if cut.since is None else self._offsets_at(cut.since, ends)
            until = ends if cut.until is None else self._offsets_at(cut.until, ends)
        ranges = {}
        for each in partitions:
            end = min(ends[each], until[each], cut.end_offset)
            ranges[each.partition] = (min(max(since[each], cut.first_offset), end), end)
        return ranges

    def stamp(self) -> str:
        """What tells this topic from another of its name. Call `ranges` first."""
        stamps = TopicStamps(self._consumer)
        stamps.pin([self.topic])
        return stamps.pinned[self.topic]

    def still_has(self, stamp: str, ranges: Ranges) -> bool:
        """False if the topic was made anew or cut back since it gave these."""
        ends = {number: end for number, (_, end) in self.ranges(Cut()).items()}
        is_shorter = any(ends.get(number, 0) < end for number, (_, end) in ranges.items())
        return not (is_shorter or are_of_two_topics(stamp, self.stamp()))

    def record_at(self, partition: int, offset: int) -> Record | None:
        """None if there is none. Those after it are kept, as they are often asked for next."""
        if (partition, offset) not in self._nearby:
            if offset >= self._held.get(partition, (0, 0))[1]:
                self._held = self.ranges(Cut())
            first, end = self._held.get(partition, (0, 0))
            if not first <= offset < end:
                return None
            self._nearby, size = {}, 0
            for record in self.read({partition: (offset, min(end, offset + _NEARBY_RECORDS))}):
                self._nearby[partition, record.offset] = record
                if (size := size + record.size) > _NEARBY_BYTES:
                    break
        return self._nearby.get((partition, offset))

    def committed_part(self, ranges: Ranges, group: str) -> Ranges:
        """What a group has finished of them."""
        with (
            sorting_errors("listing offsets"),
            closing(self._clients.consumer(group_id=group)) as own,
        ):
            offsets = {
                number: own.committed(
                    TopicPartition(self.topic, number), False, 1000 * _STALL_SECONDS
                )
                for number in ranges
            }
        if set(offsets.values()) == {None}:
            raise SetupError(f"The group {group!r} has no offset in {self.topic}. Check --group.")
        return {
            number: (first, max(first, min(end, offsets[number] or 0)))
            for number, (first, end) in ranges.items()
        }

    def outwait_transactions(self) -> None:
        """One that is open hides all that follows it, committed or not."""
        deadline = time.monotonic() + _STALL_SECONDS
        numbers = self.ranges(Cut())
        with (
            sorting_errors("listing offsets"),
            closing(self._clients.consumer(isolation_level="read_uncommitted")) as writer_side,
        ):
            written = writer_side.end_offsets([TopicPartition(self.topic, n) for n in numbers])
            while any(
                end < written[each] for each, end in self._consumer.end_offsets(written).items()
            ):
                if time.monotonic() > deadline:
                    raise UnavailableError(
                        f"A transaction on {self.topic} has been open for {_STALL_SECONDS} s. "
                        "Look for it with `kafka-transactions.sh find-hanging`."
                    )
                time.sleep(_POLL_MS / 1000)

    def read(self, ranges: Ranges) -> Iterator[Record]:
        """One partition after another, so that the order is the same each time."""
        for number, (first, end) in ranges.items():
            if first >= end:
                continue
            partition = TopicPartition(self.topic, number)
            self._seek({partition: first})
            position, moved_at = first, time.monotonic()
            # By position, as markers and compaction leave offsets that hold no record.
            while position < end:
                yield from (record for record in self._poll() if record.offset < end)
                with sorting_errors("reading"):
                    reached = self._consumer.position(partition, _POLL_MS)
                if reached not in (None, position):
                    position, moved_at = reached, time.monotonic()
                elif time.monotonic() > moved_at + _STALL_SECONDS:
                    raise UnavailableError(
                        f"Kafka sent nothing of {self.topic}:{number} for {_STALL_SECONDS} s."
                    )

    def follow(self, ranges: Ranges) -> Iterator[Record]:
        """What comes after the ranges, without end."""
        self._seek({TopicPartition(self.topic, number): end for number, (_, end) in ranges.items()})
        while True:
            yield from self._poll()

    def close(self) -> None:
        self._consumer.close(timeout_ms=1000)

    def _offsets_at(
        self, moment: int, ends: dict[TopicPartition, int]
    ) -> dict[TopicPartition, int]:
        found = self._consumer.offsets_for_times(dict.fromkeys(ends, moment))
        return {each: found[each].offset if found[each] else end for each, end in ends.items()}

    def _seek(self, offsets: dict[TopicPartition, int]) -> None:
        self._consumer.assign(list(offsets))
        for partition, offset in offsets.items():
            self._consumer.seek(partition, offset)

    def _poll(self) -> list[Record]:
        with sorting_errors("reading"):
            try:
                fetched = self._consumer.poll(_POLL_MS).values()
                return [record_of(each) for records in fetched for each in records]
            except errors.OffsetOutOfRangeError as error:
                positions = error.args[0]
            for partition, first in self._consumer.beginning_offsets(list(positions)).items():
                place = f"{self.topic}:{partition.partition}"
                if first <= positions[partition]:
                    raise SetupError(f"{place} has no offset {positions[partition]}. Start anew.")
                log.warning(
                    "Offsets %d to %d of %s are deleted.", positions[partition], first - 1, place
                )
                self._consumer.seek(partition, first)
        return []
