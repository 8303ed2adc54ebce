"""The Kafka transport, and how it is connected."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, errors
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor

from orthoner._kafka.errors import sorting_errors
from orthoner._kafka.listener import check_listeners, parse_bootstrap
from orthoner._kafka.options import parse_options
from orthoner._kafka.reader import Reader, offsets_after
from orthoner._kafka.security import security_config
from orthoner._kafka.topics import check_topics, size_limits
from orthoner._kafka.writer import ACKNOWLEDGE_SECONDS, Writer
from orthoner._settings import ConnectionSettings, WorkerSettings
from orthoner._stream.transport import Message, Record

_LARGEST_MESSAGE = 96 * 1024 * 1024  # under the 100 MiB at which brokers drop a connection
_PRODUCER_BATCH_BYTES = 256 * 1024


class KafkaTransport:
    def __init__(self, reader: Reader, writer: Writer, limits: dict[str, int]) -> None:
        self._reader = reader
        self._writer = writer
        self._limits = limits

    def receive(self, seconds: float) -> list[Record]:
        with sorting_errors("reading"):
            return self._reader.receive(seconds)

    def keep_alive(self, seconds: float) -> bool:
        with sorting_errors("polling"):
            return self._reader.keep_alive(seconds)

    def max_message_bytes(self, topic: str) -> int:
        return min(self._limits.get(topic, _LARGEST_MESSAGE), _LARGEST_MESSAGE)

    def publish(self, messages: Sequence[Message]) -> None:
        self._reader.membership()
        with sorting_errors("publishing"):
            self._writer.publish(messages)

    def commit(self, records: Sequence[Record]) -> None:
        offsets = offsets_after(records)
        with sorting_errors("committing"):
            if self._writer.is_transactional:
                self._writer.commit_transaction(offsets, self._reader.membership())
                self._reader.note_committed(offsets)
            else:
                self._reader.commit(offsets)

    def close(self) -> None:
        self._writer.close()
        with suppress(errors.KafkaError):
            self._reader.close()


class KafkaConnector:
    """Makes one transport after another for one worker, which `name` identifies."""

    def __init__(self, connection: ConnectionSettings, settings: WorkerSettings, name: str) -> None:
        self._connection = connection
        self._settings = settings
        self._name = name
        self._servers = [f"{host}:{port}" for host, port in parse_bootstrap(connection.bootstrap)]
        self._consumer_options = parse_options(
            "--consumer-option", connection.consumer_option, KafkaConsumer.DEFAULT_CONFIG
        )
        self._producer_options = parse_options(
            "--producer-option", connection.producer_option, KafkaProducer.DEFAULT_CONFIG
        )
        self._limits: dict[str, int] = {}

    def connect(self) -> KafkaTransport:
        """Blocks. Raises SetupError or UnavailableError."""
        common = security_config(self._connection) | {
            "bootstrap_servers": self._servers,
            "client_id": "orthoner",
            "bootstrap_timeout_ms": 10_000,
            "reconnect_backoff_max_ms": 3000,
        }
        with sorting_errors("connecting"), ExitStack() as undo:
            with self._admin(common) as admin:
                check_topics(admin, self._settings)
                outputs = [self._settings.output, self._settings.dead_letter]
                self._limits |= size_limits(admin, outputs)
            is_transactional = self._settings.guarantee == "exactly-once"
            producer = self._client(KafkaProducer, common | self._producer_config(is_transactional))
            writer = Writer(producer, self._limits, is_transactional)
            undo.callback(writer.close)
            if is_transactional:
                producer.init_transactions()
            consumer = self._client(KafkaConsumer, common | self._consumer_config())
            transport = KafkaTransport(Reader(consumer, self._settings), writer, self._limits)
            undo.pop_all()
        return transport

    def _admin(self, common: dict[str, Any]) -> Any:
        known = KafkaAdminClient.DEFAULT_CONFIG
        config = common | {
            key: each for key, each in self._consumer_options.items() if key in known
        }
        if not config.get("proxy_url"):
            check_listeners(self._connection.bootstrap, common)
        return KafkaAdminClient(**config)

    @staticmethod
    def _client(kind: Any, config: dict[str, Any]) -> Any:
        try:
            return kind(allow_auto_create_topics=False, **{"metrics_enabled": False} | config)
        except (ValueError, TypeError) as error:
            raise errors.KafkaConfigurationError(str(error)) from error

    def _producer_config(self, is_transactional: bool) -> dict[str, Any]:
        return {
            "acks": "all",
            "enable_idempotence": True,
            "transactional_id": f"{self._settings.group}-{self._name}"
            if is_transactional
            else None,
            "transaction_timeout_ms": 30_000,
            # We give up first. If the client did, later messages could overtake the expired ones.
            "delivery_timeout_ms": int(5 * 1000 * ACKNOWLEDGE_SECONDS),
            "max_request_size": _LARGEST_MESSAGE + 1024,
            "batch_size": min([_PRODUCER_BATCH_BYTES, *self._limits.values()]),
            "linger_ms": 50,  # Each batch ends with a flush, so this adds no latency.
        } | self._producer_options

    def _consumer_config(self) -> dict[str, Any]:
        session_ms = self._consumer_options.get("session_timeout_ms", 30_000)
        return {
            "group_id": self._settings.group,
            "group_instance_id": self._settings.instance_id or None,
            "enable_auto_commit": False,
            "auto_offset_reset": "none",  # The reader decides, and says so.
            "isolation_level": "read_committed",
            "partition_assignment_strategy": [CooperativeStickyAssignor],
            "session_timeout_ms": session_ms,
            "heartbeat_interval_ms": min(3000, session_ms // 6),
            "fetch_max_bytes": self._settings.batch_bytes,
            "metadata_max_age_ms": 30_000,  # how soon new partitions and topics are noticed
        } | self._consumer_options
