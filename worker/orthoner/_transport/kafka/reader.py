"""Cuts what the consumer fetches into batches, and reports every offset that it has to skip."""

import logging
import time
from collections.abc import Callable
from typing import Any

from kafka import errors
from kafka.structs import TopicPartition

from orthoner._transport.kafka.member import REQUEST_MS, Member
from orthoner._transport.kafka.patches import ConsumerSteps
from orthoner._transport.settings import WorkerSettings
from orthoner._transport.transport import Batch, Offsets, Position, Record

log = logging.getLogger(__name__)

_CATCH_UP_SECONDS = 1.0


def record_of(consumed: Any) -> Record:
    return Record(
        consumed.topic,
        consumed.partition,
        consumed.offset,
        consumed.timestamp,
        consumed.key,
        consumed.value,
        [(name, value or b"") for name, value in consumed.headers],
    )


class Reader:
    """Lasts for one generation of the group."""

    def __init__(self, consumer: Any, member: Member, settings: WorkerSettings) -> None:
        self._consumer = consumer
        self._member = member
        self._settings = settings
        self._steps = ConsumerSteps(consumer)
        self._handed = dict(member.committed)  # where the batches so far end
        self._left_over: Any = None  # the record that did not fit the last batch
        self._catch_up_at = 0.0
        self._is_isolating = False
        for place, position in self._handed.items():
            self._steps.seek(TopicPartition(*place), *position)

    def receive(self, wake: Callable[[], None]) -> Batch | None:
        if self._is_isolating and self._handed != self._member.committed:
            return None
        self._validate_positions()
        batch = self._filled()
        if not (batch.records or self._left_over):
            self._steps.fetch(wake)
        self._handed |= batch.ends
        self._is_isolating = batch.is_isolated
        if time.monotonic() > self._catch_up_at:
            self._catch_up_at = time.monotonic() + _CATCH_UP_SECONDS
            batch.ends |= self._moved_without_records()
        return batch if batch.ends else None

    def _filled(self) -> Batch:
        """Record by record, so that no more is decompressed than the batch can hold."""
        batch, most_bytes, crashes = Batch(), self._settings.batch_bytes, self._member.crashes
        while len(batch.records) < self._settings.batch_records and batch.size < most_bytes:
            consumed = self._left_over = self._left_over or self._take()
            if consumed is None:
                break
            record = record_of(consumed)
            # One that may kill the process goes alone, once all before it are committed.
            is_suspect = crashes.is_suspect(record)
            if is_suspect and (batch.records or self._handed != self._member.committed):
                break
            if not batch.add(record, most_bytes, consumed.leader_epoch):
                break
            self._left_over = None
            if is_suspect:
                batch.is_isolated, batch.is_poison = (
                    True,
                    crashes.begin(record, self._start(record)),
                )
                break
            if not crashes.is_claimed(record):
                crashes.claim(record, self._start(record))
        return batch

    def _start(self, record: Record) -> Position:
        handed = self._handed[record.topic, record.partition]
        return handed if handed.offset == record.offset else Position(record.offset)

    def _moved_without_records(self) -> Offsets:
        """Transaction markers take offsets but are no records, and would show as lag for ever."""
        moved: Offsets = {}
        waiting = self._left_over and (self._left_over.topic, self._left_over.partition)
        for place, handed in self._handed.items():
            position = self._steps.position(TopicPartition(*place))
            if position.offset != handed.offset and place != waiting:
                moved[place] = Position(position.offset, position.leader_epoch)
        self._handed |= moved
        return moved

    def _take(self) -> Any:
        while True:
            try:
                return self._steps.take()
            except errors.OffsetOutOfRangeError as error:
                for partition in error.args[0]:
                    self._restart(partition)

    def _validate_positions(self) -> None:
        try:
            self._steps.validate_positions()
        except errors.LogTruncationError as error:
            for partition, cut in error.divergent_offsets.items():
                if cut is None:
                    self._restart(partition)
                    continue
                log.error(
                    "Kafka cut %s:%d back from offset %d to %d, as after an unclean election. "
                    "Going on from there, so those offsets will name other records.",
                    *(*partition, self._steps.position(partition).offset, cut.offset),
                )
                self._steps.seek(partition, cut.offset, cut.leader_epoch)

    def _restart(self, partition: TopicPartition) -> None:
        offset = self._steps.position(partition).offset
        first = self._consumer.beginning_offsets([partition], REQUEST_MS)[partition]
        fault = (
            f"{first - offset:,} offsets were deleted before they were tagged. "
            "Keep the topic's retention longer than the workers' lag"
            if offset < first
            else "the topic was truncated or made anew"
        )
        log.error(
            "Offset %d of %s:%d is out of range: %s. Going on from offset %d.",
            *(offset, *partition, fault, first),
        )
        self._steps.seek(partition, first)
