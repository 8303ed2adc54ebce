"""What the worker needs from a broker."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from msgspec import Struct

# At least what Kafka's batch and record formats add to a record, and to each header.
_RECORD_OVERHEAD = 100
_HEADER_OVERHEAD = 10
LARGEST_MESSAGE = 96 * 1024 * 1024  # under the 100 MiB at which brokers drop a connection

Headers = list[tuple[str, bytes]]
Lag = dict[tuple[str, int], int]  # by topic and partition


class Position(NamedTuple):
    offset: int  # of the next record
    epoch: int = -1  # of the leader that wrote the record before it, if known


Offsets = dict[tuple[str, int], Position]


def wire_size(key: bytes | None, value: bytes | None, headers: Headers) -> int:
    size = _RECORD_OVERHEAD + len(key or b"") + len(value or b"")
    for name, data in headers:
        size += len(name.encode()) + len(data) + _HEADER_OVERHEAD
    return size


class Record(Struct, frozen=True, gc=False):
    """As consumed. A null header value has become empty."""

    topic: str
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: Headers

    @property
    def size(self) -> int:
        return wire_size(self.key, self.value, self.headers)

    @property
    def place(self) -> str:
        return f"{self.topic}:{self.partition}:{self.offset}"


class Message(Struct, frozen=True, gc=False):
    """To be published. A `partition_key` chooses the partition in place of the key."""

    topic: str
    key: bytes | None
    value: bytes | None
    headers: Headers
    source_partition: int = 0
    partition_key: bytes | None = None

    @property
    def size(self) -> int:
        return wire_size(self.key, self.value, self.headers)

    def partition(self, partitions: int) -> int:
        """The Java client's choice for a key. Without one, the input's order is kept."""
        key = self.key if self.partition_key is None else self.partition_key
        if key is None:
            return self.source_partition % partitions
        from kafka.partitioner.default import murmur2  # Slow to import, and files never need it.

        return int(murmur2(key) & 0x7FFFFFFF) % partitions


@dataclass(slots=True)
class Batch:
    """`ends` is what to commit once it is done.

    That may name partitions that gave no record, since transaction markers take offsets too.
    """

    records: list[Record] = field(default_factory=list)
    ends: Offsets = field(default_factory=dict)
    size: int = 0
    is_isolated: bool = False  # It is one record, and no other comes until it is committed.
    is_poison: bool = False  # Worker after worker has died on that record.

    def add(self, record: Record, max_bytes: int, epoch: int = -1) -> bool:
        """False if the record does not fit. The first always does."""
        size = self.size + record.size
        if self.records and size > max_bytes:
            return False
        self.records.append(record)
        self.ends[record.topic, record.partition] = Position(record.offset + 1, epoch)
        self.size = size
        return True


class Transport(Protocol):
    """One connection. Several batches may be in flight, and the caller keeps them in order.

    One thread calls `join`, `keep_alive`, `receive` and `close`. The other methods may run beside
    those and each other, except that in exactly-once mode `publish` and `commit` take turns.

    Every method may raise SetupError, or UnavailableError. After that the transport is only good
    for `close`, and the next one starts at the committed offsets.
    """

    def join(self, seconds: float) -> bool:
        """True once this member has its partitions, each set back to its committed offset.

        Blocks for about `seconds` at most. No batch may be in flight.
        """

    def keep_alive(self) -> bool:
        """Stays in the group, and does not block.

        False while the group waits for this member to `join` again. Until then it can still commit.
        """

    def receive(self, wake: Callable[[], None]) -> Batch | None:
        """The next batch, without blocking. After None, `wake` says when to ask again."""

    def lag(self) -> Lag | None:
        """Of this member's partitions. None if the broker does not answer within a few seconds."""

    def max_message_bytes(self, topic: str) -> int:
        """The largest `Message.size` that the topic is known to take."""

    def publish(self, messages: Sequence[Message]) -> None:
        """Blocks until the broker has acknowledged every one."""

    def commit(self, offsets: Offsets) -> None:
        """Marks all before them as done, and ends the transaction if there is one. Blocks."""

    def close(self) -> None:
        """Leaves the group. Commits nothing."""
