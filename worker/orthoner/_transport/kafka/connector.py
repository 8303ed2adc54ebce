"""The Kafka transport, and how it is connected."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from kafka import errors
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor

from orthoner._base.errors import UnavailableError
from orthoner._transport.kafka.clients import METADATA_MS, Clients
from orthoner._transport.kafka.crashes import Notes
from orthoner._transport.kafka.errors import sorting_errors
from orthoner._transport.kafka.member import Member
from orthoner._transport.kafka.reader import Reader
from orthoner._transport.kafka.topics import TopicRules, check_topics
from orthoner._transport.kafka.writer import Writer
from orthoner._transport.settings import ConnectionSettings, WorkerSettings
from orthoner._transport.transport import Batch, Lag, Message, Offsets

_PATTERN_METADATA_MS = 30_000  # A pattern makes the client list every topic of the cluster.
_TWIN_SECONDS = 8.0  # for a twin to join, and a heartbeat to tell us


class KafkaTransport:
    def __init__(
        self, consumer: Any, member: Member, writer: Writer, settings: WorkerSettings
    ) -> None:
        self._consumer = consumer
        self._member = member
        self._writer = writer
        self._settings = settings
        self._reader = Reader(consumer, member, settings)
        self.max_message_bytes = writer.max_message_bytes

    def join(self, seconds: float) -> bool:
        with sorting_errors("joining the group"):
            if is_joined := self._member.join(seconds):
                self._reader = Reader(self._consumer, self._member, self._settings)
        return is_joined

    def keep_alive(self) -> bool:
        with sorting_errors("polling"):
            self._writer.stamps.check()
            return self._member.keep_alive()

    def receive(self, wake: Callable[[], None]) -> Batch | None:
        with sorting_errors("reading"):
            return self._reader.receive(wake)

    def lag(self) -> Lag | None:
        with sorting_errors("listing offsets"):
            return self._member.lag()

    def publish(self, messages: Sequence[Message]) -> None:
        self._member.membership()
        with self._writing("publishing"):
            self._member.crashes.end()
            self._writer.publish(messages)

    def commit(self, offsets: Offsets) -> None:
        member = self._member
        with self._writing("committing"):
            if self._writer.is_in_transaction:
                self._writer.commit_transaction(member.stamped(offsets), member.membership())
            else:
                member.commit(offsets)
        member.committed = member.committed | offsets

    def close(self) -> None:
        self._writer.close()
        with suppress(errors.KafkaError):
            self._member.close()

    @contextmanager
    def _writing(self, doing: str) -> Iterator[None]:
        try:
            with sorting_errors(doing):
                yield
        except UnavailableError:
            # A twin fences our producer before it joins. To connect again at once would fence it
            # in turn, for ever, so `keep_alive` is given the time to find out.
            if self._settings.instance_id and self._writer.is_in_transaction:
                time.sleep(_TWIN_SECONDS)
            raise


class KafkaConnector:
    """Makes one transport after another for one worker, which `name` identifies."""

    def __init__(
        self,
        connection: ConnectionSettings,
        settings: WorkerSettings,
        name: str,
        check_compacted: Callable[[Collection[str]], None] = lambda topics: None,
    ) -> None:
        """`check_compacted` is given the compacted outputs at each connection, and may raise."""
        self._check_compacted = check_compacted
        self._clients = Clients(connection)
        self._settings = settings
        is_transactional = settings.guarantee == "exactly-once"
        self._transactional_id = f"{settings.group}-{name}" if is_transactional else None
        self._rules = TopicRules()
        self._first_stamps: dict[str, str] = {}
        self._notes: Notes = {}

    def connect(self) -> KafkaTransport:
        """Blocks. Raises SetupError or UnavailableError."""
        settings = self._settings
        outputs = [settings.output, settings.dead_letter]
        rights = dict.fromkeys(settings.input_topics, "READ") | dict.fromkeys(outputs, "WRITE")
        with sorting_errors("connecting"), ExitStack() as undo:
            with self._clients.admin() as admin:
                check_topics(admin, rights, settings.create_topics)
                self._rules.read(admin, outputs)
            self._check_compacted(self._rules.compacted)
            writer = self._clients.writer(self._rules, self._transactional_id)
            undo.callback(writer.close)
            writer.prepare(outputs)
            consumer = self._consumer()
            undo.callback(consumer.close, False, 0)
            member = Member(consumer, settings, self._first_stamps, self._notes)
            undo.pop_all()
        return KafkaTransport(consumer, member, writer, settings)

    def _consumer(self) -> Any:
        session_ms = self._clients.consumer_options.get("session_timeout_ms", 30_000)
        return self._clients.consumer(
            group_id=self._settings.group,
            group_instance_id=self._settings.instance_id or None,
            partition_assignment_strategy=[CooperativeStickyAssignor],
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=min(3000, session_ms // 6),
            fetch_max_bytes=self._settings.batch_bytes,
            metadata_max_age_ms=_PATTERN_METADATA_MS
            if self._settings.input_pattern
            else METADATA_MS,
        )
