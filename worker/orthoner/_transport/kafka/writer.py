"""The producing half of the transport."""

import hashlib
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from kafka import errors
from kafka.structs import OffsetAndMetadata, TopicPartition

from orthoner._base.errors import SetupError, UnavailableError
from orthoner._transport.kafka.identity import TopicStamps
from orthoner._transport.kafka.patches import close_producer
from orthoner._transport.kafka.topics import TopicRules
from orthoner._transport.transport import Message

ACKNOWLEDGE_SECONDS = 120.0
_SMALLEST_LIMIT = 1024  # room for a dead letter's own headers
_MADE_KEY_BYTES = 32
_TOO_LARGE = (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError)


def flush(producer: Any, seconds: float) -> None:
    """`KafkaProducer.flush` raises when a batch is split for its size, though both halves go on."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            producer.flush(max(deadline - time.monotonic(), 0))
            return
        except errors.UnknownError:
            if time.monotonic() > deadline:
                raise


class Writer:
    def __init__(
        self, producer: Any, rules: TopicRules, largest: int, is_transactional: bool
    ) -> None:
        """`largest` bounds a message in bytes. A refusal by the broker adds to `rules`."""
        self._producer = producer
        self._rules = rules
        self._largest = largest
        self._is_transactional = is_transactional
        self.is_in_transaction = False
        self.stamps = TopicStamps(producer)

    def prepare(self, topics: Iterable[str]) -> None:
        """Fences a predecessor with the same transactional id, and aborts what it left open."""
        if self._is_transactional:
            self._producer.init_transactions()
        self.stamps.pin(topic for topic in topics if self._producer.partitions_for(topic))

    def max_message_bytes(self, topic: str) -> int:
        limit = min(self._rules.size_limits.get(topic, self._largest), self._largest)
        return limit - _MADE_KEY_BYTES * (topic in self._rules.compacted)

    def publish(self, messages: Sequence[Message]) -> None:
        if messages and self._is_transactional:
            self._producer.begin_transaction()
            self.is_in_transaction = True
        topics = {message.topic for message in messages}
        partitions = {topic: len(self._producer.partitions_for(topic)) for topic in topics}
        sends = []
        try:
            for each in messages:
                sends.append(self._send(each, each.partition(partitions[each.topic])))
            flush(self._producer, ACKNOWLEDGE_SECONDS)
            # flush() does not raise for a refused record, so each send is checked.
            deadline = time.monotonic() + ACKNOWLEDGE_SECONDS
            for send in sends:
                if not send.succeeded():
                    send.get(max(deadline - time.monotonic(), 0))
        except errors.KafkaError:
            pairs = zip(messages, sends, strict=False)
            for message, send in sorted(pairs, key=lambda pair: pair[0].size):
                self._learn_from(message, send.exception)
            raise

    def commit_transaction(
        self, offsets: Mapping[TopicPartition, OffsetAndMetadata], membership: Any
    ) -> None:
        """Would wait for ever on a broker that is gone."""
        self._producer.send_offsets_to_transaction(offsets, membership)
        self._producer.commit_transaction()
        self.is_in_transaction = False

    def close(self) -> None:
        """Drops what is unsent. An open transaction is left to our successor, or to time out."""
        close_producer(self._producer)

    def _send(self, message: Message, partition: int) -> Any:
        key = message.key
        if key is None and message.topic in self._rules.compacted:
            # A reply names its source, so only its own repeat can displace it.
            content = (message.value or b"") + repr(message.headers).encode()
            key = hashlib.sha256(content).hexdigest()[:_MADE_KEY_BYTES].encode()
        try:
            return self._producer.send(
                message.topic, message.value, key, message.headers, partition
            )
        except ValueError as error:
            raise UnavailableError(f"The topic {message.topic!r} has lost partitions.") from error

    def _learn_from(self, message: Message, refusal: Exception | None) -> None:
        """For a rule that changed, or that we may not read. The batch is then done again."""
        topic = message.topic
        if isinstance(refusal, _TOO_LARGE):
            if message.size <= _SMALLEST_LIMIT:
                raise SetupError(
                    f"The topic {topic!r} refuses even {message.size} bytes. "
                    "Raise its max.message.bytes."
                ) from refusal
            self._rules.size_limits[topic] = message.size - 1
            raise UnavailableError(
                f"The topic {topic!r} refused {message.size:,} bytes."
            ) from refusal
        is_keyless = message.key is None and topic not in self._rules.compacted
        if is_keyless and isinstance(refusal, errors.InvalidRecordError):
            self._rules.compacted.add(topic)
            raise UnavailableError(
                f"The topic {topic!r} refused a record with no key."
            ) from refusal
