"""Every use of kafka-python's private parts, for release 3.0.

tests/transport/test_patches.py and test_rejoining.py show the library's faults. When such a test
fails, a release has mended the fault, and its patch can go.
"""

import gzip
import io
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import as_completed
from contextlib import closing, suppress
from functools import partial
from typing import IO, Any

from kafka import KafkaProducer, codec, errors
from kafka.net.compat import KafkaNetClient
from kafka.protocol.metadata import MetadataRequest
from kafka.record.default_records import DefaultRecord, DefaultRecordBatch
from kafka.record.util import decode_varint
from kafka.structs import OffsetAndMetadata, TopicPartition

from orthoner._base.background import in_background
from orthoner._transport.transport import LARGEST_MESSAGE

_SILENT_SECONDS = 1.0  # A fetch of an idle topic is answered in half that.
_CHUNK_BYTES = 64 * 1024
_HEAD_BYTES = 32  # enough for a record's length, attributes, time and offset
# Snappy is left to the library, as it shrinks nothing much below a twentieth.
_STREAMS: dict[int, Callable[[IO[bytes]], Any]] = {
    DefaultRecordBatch.CODEC_GZIP: gzip.open,
    DefaultRecordBatch.CODEC_LZ4: lambda packed: codec.lz4.open(packed),
    DefaultRecordBatch.CODEC_ZSTD: lambda packed: codec.zstd.ZstdDecompressor().stream_reader(
        packed, read_across_frames=True
    ),
}


class PatchedClient(KafkaNetClient):  # type: ignore[misc]
    def __init__(self, **config: Any) -> None:
        super().__init__(**config)
        # The setting is not passed on, so a deleted topic would come back empty, and unnoticed.
        may_create = config.get("allow_auto_create_topics", False)
        self.cluster.config["allow_auto_create_topics"] = may_create
        self._once_listed: set[int] = set()
        self.cluster.add_listener(self._note_brokers)
        self._net.call_soon(self._watch_silent_brokers)

    def await_ready(self, node_id: object, timeout_ms: float = 30_000) -> bool:
        """On an error the sender drops its request to the coordinator, and the caller hangs."""
        try:
            return bool(super().await_ready(node_id, timeout_ms))
        except errors.KafkaConnectionError:
            return False

    def close(self, node_id: object = None) -> None:
        """The caller's thread would close sockets that the network thread is still reading."""
        if self._net._io_thread and self._net._io_thread.is_alive():
            self._net.run(self._manager.close, node_id)
        super().close(node_id)

    def _note_brokers(self, cluster: Any) -> None:
        self._once_listed.update(each.node_id for each in cluster.brokers())

    async def _watch_silent_brokers(self) -> None:
        """Asks another broker whether the cluster has fenced one that does not answer.

        The client would wait out a time-out for each request to a frozen broker, one after another,
        and may even ask that broker who has taken over.
        """
        while not self._manager.closed:
            await self._net.sleep(_SILENT_SECONDS / 2)
            silent = {_broker_of(each) for each in self._manager._conns.values() if _waits(each)}
            others = [each.node_id for each in self.cluster.brokers() if each.node_id not in silent]
            if silent and others:
                request = MetadataRequest(topics=MetadataRequest.NO_TOPICS)
                with suppress(errors.KafkaError):
                    self._manager.send(request, random.choice(others)).add_callback(self._hang_up)

    def _hang_up(self, metadata: Any) -> None:
        fenced = self._once_listed - {each.node_id for each in metadata.brokers}
        for each in list(self._manager._conns.values()):
            if _broker_of(each) in fenced:
                each.close(errors.KafkaConnectionError("The cluster has given this broker up."))


def _broker_of(connection: Any) -> object:
    """A coordinator has a connection of its own, named as in `coordinator-2`."""
    number = str(connection.node_id).removeprefix("coordinator-")
    return int(number) if number.isdecimal() else connection.node_id


def _waits(connection: Any) -> bool:
    since = time.monotonic() - _SILENT_SECONDS
    is_late = any(sent_at < since for _, _, sent_at, *_ in connection.in_flight_requests)
    return bool(connection.initializing) or is_late


def first_to_answer(addresses: Sequence[str], config: Mapping[str, Any]) -> str:
    """Given all, a client picks one at random, and spends its whole time on a frozen one."""

    def greet(address: str) -> str:
        # A public client that fails to start leaves its thread behind.
        with closing(KafkaNetClient(**{**config, "bootstrap_servers": [address]})) as client:
            client.check_version(timeout_ms=config["bootstrap_timeout_ms"])
        return address

    greetings = [in_background(partial(greet, each)) for each in addresses]
    answered = (each for each in as_completed(greetings) if each.exception() is None)
    return next(answered, greetings[0]).result()


def metadata_of(client: Any) -> Any:
    """What a consumer or producer knows of the cluster. Only this has the ids of topics."""
    return client._metadata if isinstance(client, KafkaProducer) else client._cluster


def close_producer(producer: Any) -> None:
    """Drops what is unsent. `close` gives up when its flush does, and the sender goes on."""
    try:
        producer.close(0)
    except errors.KafkaError:
        producer._sender.force_close()


class ConsumerSteps:
    """The steps of `KafkaConsumer.poll`, one by one.

    `poll` itself may rebalance under our batches, decompresses with no bound in bytes, and fetches
    at once, so that the next batch is a round old.
    """

    def __init__(self, consumer: Any) -> None:
        self._coordinator = consumer._coordinator
        self._fetcher = consumer._fetcher
        self._subscription = consumer._subscription
        self._run = consumer._manager.run
        self._known: dict[TopicPartition, OffsetAndMetadata] = {}

    def join(self, seconds: float) -> bool:
        """The only step in which the assignment changes."""
        # A joining for new partitions or topics clears its own cause halfway through. If a
        # time-out or a lost connection interrupts it after that, the client never finishes it.
        if self._coordinator.rejoining:
            self._coordinator.request_rejoin()
        return bool(self._coordinator.poll(1000 * seconds)) and not self.must_join()

    def must_join(self) -> bool:
        return bool(self._coordinator.need_rejoin())

    def note_alive(self) -> None:
        self._coordinator.poll_heartbeat()

    def is_replaced(self) -> bool:
        """The client's only reaction to a twin's joining is to stop its heartbeats."""
        return not (self._coordinator._heartbeat_enabled or self.must_join())

    def position(self, partition: TopicPartition) -> OffsetAndMetadata:
        """Also restores its epoch, which a full fetch with no records makes the client forget."""
        state, known = self._subscription.assignment[partition], self._known[partition]
        if state.position.leader_epoch < 0 and state.position.offset == known.offset:
            state.position = known
        self._known[partition] = state.position
        return state.position

    def seek(self, partition: TopicPartition, offset: int, epoch: int = -1) -> None:
        """With the epoch of the record before, by which a broker tells that its log was cut."""
        self._known[partition] = OffsetAndMetadata(offset, "", epoch)
        self._subscription.seek(partition, self._known[partition])

    def validate_positions(self) -> None:
        """Raises LogTruncationError."""
        # Before Kafka 2.7, only a new leader's epoch gives cause to ask.
        self._fetcher.maybe_validate_positions()
        self._fetcher.validate_offsets_if_needed()

    def take(self) -> Any:
        """The next record that has been fetched, or None. Raises OffsetOutOfRangeError."""
        for (record,) in self._fetcher.fetched_records(1)[0].values():
            return record
        return None

    def fetch(self, wake: Callable[[], None]) -> None:
        """For when `take` has nothing. `wake` is called for each broker's answer."""

        async def send() -> None:
            # A fetch leaves out partitions with records in hand, and would keep them waiting.
            if self._fetcher._completed_fetches:
                return wake()
            for partition in self._subscription.assigned_partitions():
                self.position(partition)
            for answer in await self._fetcher._send_fetches_async():
                answer.add_both(lambda _: wake())
            return None

        self._run(send)


def _inflate_by_record(batch: Any) -> Any:
    """Brokers limit a batch by its compressed size, so one that they take can hold gigabytes."""
    if batch._decompressed or batch.compression_type not in _STREAMS:
        return inflate_whole(batch)
    batch._assert_has_codec(batch.compression_type)
    stream = _STREAMS[batch.compression_type](io.BytesIO(batch._buffer[batch._pos :]))
    batch._buffer, batch._pos, batch._decompressed = bytearray(), 0, True
    return _inflated_records(batch, stream)


def _inflated_records(batch: Any, stream: IO[bytes]) -> Iterator[Any]:
    def have(size: int) -> None:
        if (missing := size - len(batch._buffer) + batch._pos) > 0:
            del batch._buffer[: batch._pos]
            batch._buffer += stream.read(max(missing, _CHUNK_BYTES))
            batch._pos = 0

    with stream:
        for _ in range(batch.records_count):
            have(_HEAD_BYTES)
            length, body = decode_varint(batch._buffer, batch._pos)
            if length <= LARGEST_MESSAGE:
                have(body - batch._pos + length)
                yield next(batch)
            else:
                yield _oversized_record(batch, length, body)
                stream.seek(body + length - len(batch._buffer), io.SEEK_CUR)
                batch._buffer, batch._pos = bytearray(), 0


def _oversized_record(batch: Any, length: int, body: int) -> Any:
    """Its value is too large to be tagged or published, and takes no memory, being all zeros."""
    time_delta, at = decode_varint(batch._buffer, body + 1)
    offset = batch.base_offset + decode_varint(batch._buffer, at)[0]
    value, timestamp = bytes(LARGEST_MESSAGE + 1), batch.first_timestamp + time_delta
    return DefaultRecord(length, offset, timestamp, batch.timestamp_type, None, value, [])


class _LenientBuffer(bytearray):
    def __getitem__(self, at: Any) -> Any:
        item = super().__getitem__(at)
        return _LenientBuffer(item) if isinstance(at, slice) else item

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


def _read_leniently(batch: Any) -> Any:
    """Brokers take a header name that is not UTF-8, and the client never gets past its record."""
    try:
        return read_strictly(batch)
    except UnicodeDecodeError:
        batch._buffer = _LenientBuffer(batch._buffer)
        return read_strictly(batch)


inflate_whole, DefaultRecordBatch.__iter__ = DefaultRecordBatch.__iter__, _inflate_by_record
read_strictly, DefaultRecordBatch._read_msg = DefaultRecordBatch._read_msg, _read_leniently
