"""Publishing outside a worker, to topics that are checked as they come up."""

from collections.abc import Iterable, Sequence

from orthoner._transport.kafka.clients import Clients
from orthoner._transport.kafka.errors import sorting_errors
from orthoner._transport.kafka.topics import TopicRules, check_topics
from orthoner._transport.settings import ConnectionSettings
from orthoner._transport.transport import Message


class Publisher:
    """Raises SetupError or UnavailableError."""

    def __init__(
        self, settings: ConnectionSettings, topics: Sequence[str], may_create: bool
    ) -> None:
        self._clients = Clients(settings)
        self._may_create = may_create
        self._checked: set[str] = set()
        self._rules = TopicRules()
        with sorting_errors("connecting"):
            self._check(topics)
            self._writer = self._clients.writer(self._rules)
        self.max_message_bytes = self._writer.max_message_bytes
        self.compacted = self._rules.compacted

    def publish(self, messages: Sequence[Message]) -> None:
        """Blocks until the broker has acknowledged every one."""
        with sorting_errors("publishing"):
            if new := {message.topic for message in messages} - self._checked:
                self._check(new)
            self._writer.publish(messages)

    def close(self) -> None:
        self._writer.close()

    def _check(self, topics: Iterable[str]) -> None:
        rights = dict.fromkeys(topics, "WRITE")
        with self._clients.admin() as admin:
            if rights:
                check_topics(admin, rights, self._may_create)
                self._rules.read(admin, list(rights))
        self._checked |= rights.keys()
