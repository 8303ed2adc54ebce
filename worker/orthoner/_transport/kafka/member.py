"""A worker's place in its group, and the group's offsets.

Batches belong to one generation of the group. After each joining, every partition goes back to its
committed offset. That needs no rebalance listener, which kafka-python does not call for every way
of losing a partition.
"""

import logging
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from kafka import errors
from kafka.structs import MemberState, OffsetAndMetadata, TopicPartition

from orthoner._base.errors import UnavailableError
from orthoner._transport.kafka.crashes import CrashCounts, Notes, without_note
from orthoner._transport.kafka.identity import TopicStamps
from orthoner._transport.kafka.patches import ConsumerSteps
from orthoner._transport.settings import WorkerSettings
from orthoner._transport.transport import Lag, Offsets, Position

log = logging.getLogger(__name__)

REQUEST_MS = 15_000
_POSITION_MS = 1000
_BRIEF_MS = 2000
_JOINING_GRACE_SECONDS = 30  # for a former owner's transaction to time out


class Member:
    def __init__(
        self, consumer: Any, settings: WorkerSettings, first_stamps: dict[str, str], notes: Notes
    ) -> None:
        """The last two outlive the connection. `first_stamps` has each topic as first seen."""
        self._consumer = consumer
        self._settings = settings
        self._steps = ConsumerSteps(consumer)
        self._stamps = TopicStamps(consumer, first_stamps)
        self._membership: Any = None  # the generation that `committed` was read in
        self.committed: Offsets = {}
        self._new_crashes = partial(CrashCounts, self.commit, settings.batch_records, notes)
        self.crashes = self._new_crashes()
        self._commit_ms = REQUEST_MS
        self._joining_since: float | None = None
        if settings.input_pattern:
            consumer.subscribe(pattern=rf"(?:{settings.input_pattern})\Z")
        else:
            consumer.subscribe(settings.input_topics)
        self._stamps.pin(settings.input_topics)

    def join(self, seconds: float) -> bool:
        """After True, `committed` has an entry for each of this member's partitions."""
        if self._is_current():
            self.crashes.end()
        self._membership, self.crashes = None, self._new_crashes()
        self._stamps.check()
        self._check_joining_time()
        if not self._steps.join(seconds):
            return False
        membership, partitions = self._consumer.group_metadata(), self._consumer.assignment()
        if membership.state != MemberState.STABLE:
            return False
        self._stamps.pin({*self._settings.input_topics, *(each.topic for each in partitions)})
        try:
            # This waits for a former owner's open transaction to end.
            found = {
                each: self._consumer.committed(each, True, _POSITION_MS) for each in partitions
            }
            self.committed = self._starts(found)
        except (errors.KafkaTimeoutError, errors.CommitFailedError):
            return False
        self._membership, self._joining_since = membership, None
        names = _names(partitions) or "nothing"
        log.info("Generation %d: reading %s.", membership.generation_id, names)
        return True

    def keep_alive(self) -> bool:
        self._steps.note_alive()
        if self._settings.instance_id and self._steps.is_replaced():
            raise errors.FencedInstanceIdError(self._settings.instance_id)
        self._stamps.check()
        return self._is_current() and not self._steps.must_join()

    def lag(self) -> Lag | None:
        """A member without partitions is as well as its place in the group."""
        committed = self.committed
        if not (self._is_current() and committed):
            return {} if self._consumer.group_metadata().generation_id >= 0 else None
        try:
            ends = self._consumer.end_offsets(
                [TopicPartition(*each) for each in committed], _BRIEF_MS
            )
        except errors.KafkaError:
            return None
        return {each: max(end - committed[each].offset, 0) for each, end in ends.items()}

    def membership(self) -> Any:
        """For the broker to fence a commit with.

        Checked here, because an evicted consumer says "no generation", which brokers accept.
        """
        if not self._is_current():
            raise UnavailableError("This worker lost its partitions before it could commit.")
        return self._membership

    def stamped(self, offsets: Offsets, note: str = "") -> dict[TopicPartition, OffsetAndMetadata]:
        stamps = self._stamps.pinned
        return {
            TopicPartition(topic, number): OffsetAndMetadata(offset, stamps[topic] + note, epoch)
            for (topic, number), (offset, epoch) in offsets.items()
        }

    def commit(self, offsets: Offsets, note: str = "") -> None:
        self.membership()
        self._consumer.commit(self.stamped(offsets, note), self._commit_ms)

    def close(self) -> None:
        self._commit_ms = _BRIEF_MS
        with suppress(errors.KafkaError, UnavailableError):
            self.crashes.end()
        self._consumer.close(autocommit=False, timeout_ms=_BRIEF_MS)

    def _is_current(self) -> bool:
        return self._membership is not None and self._membership == self._consumer.group_metadata()

    def _check_joining_time(self) -> None:
        """A group may wait a session for a dead member, and one more for our former self."""
        self._joining_since = self._joining_since or time.monotonic()
        limit = 2 * self._consumer.config["session_timeout_ms"] / 1000 + _JOINING_GRACE_SECONDS
        if time.monotonic() - self._joining_since > limit:
            raise UnavailableError(f"This worker could not join its group in {limit:g} s.")

    def _starts(self, found: dict[TopicPartition, OffsetAndMetadata | None]) -> Offsets:
        starts: Offsets = {}
        made_anew: list[TopicPartition] = []
        without_offset: list[TopicPartition] = []
        for partition, each in found.items():
            topic = partition.topic
            noted = (each.metadata or "") if each else self._stamps.first_seen.get(topic, "")
            stamp = without_note(noted)
            if self._stamps.is_of_predecessor(topic, stamp):
                log.error(
                    "The topic of %s:%d was deleted and made anew. Reading the new one from its "
                    "start. What the old one held untagged is gone.",
                    *partition,
                )
                made_anew.append(partition)
            elif each:
                is_ours = stamp == self._stamps.pinned[topic]
                starts[partition] = Position(each.offset, each.leader_epoch if is_ours else -1)
                if is_ours:
                    self.crashes.read(partition, each.offset, noted)
            else:
                without_offset.append(partition)
        new = self._consumer.beginning_offsets(made_anew, REQUEST_MS)
        new |= self._first_offsets(without_offset)
        pinned: Offsets = {partition: Position(offset) for partition, offset in new.items()}
        # "Latest" moves on, and a partition with no offset shows as lag, even if it is empty.
        self._consumer.commit(self.stamped(pinned), REQUEST_MS)
        return starts | pinned

    def _first_offsets(self, partitions: list[TopicPartition]) -> dict[TopicPartition, int]:
        """Where `--start` leads. To a client, a new group and an expired one look alike."""
        firsts: dict[TopicPartition, int] = self._consumer.beginning_offsets(partitions, REQUEST_MS)
        ends: dict[TopicPartition, int] = self._consumer.end_offsets(partitions, REQUEST_MS)
        is_earliest = self._settings.start == "earliest"
        if filled := [each for each in partitions if ends[each] > firsts[each]]:
            log.warning(
                "The group %s has no offset for %s: it is new there, or its offsets have expired "
                "(the broker's offsets.retention.minutes). By --start %s, the %s offsets that "
                "are there already are %s.",
                self._settings.group,
                _names(filled),
                self._settings.start,
                f"{sum(ends[each] - firsts[each] for each in filled):,}",
                "all tagged" if is_earliest else "skipped",
            )
        return firsts if is_earliest else ends


def _names(partitions: Iterable[TopicPartition]) -> str:
    return ", ".join(f"{each.topic}:{each.partition}" for each in sorted(partitions))
