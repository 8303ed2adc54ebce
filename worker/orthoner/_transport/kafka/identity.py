"""Tells a topic from an earlier one of the same name, whose offsets mean nothing in it.

A stamp is the text `orthoner/1 CLUSTER_ID TOPIC_ID`. Brokers before Kafka 2.8 and Redpanda 25.2
give topics no id, and topics gain one in an upgrade. So an unknown id proves nothing.
"""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from orthoner._base.errors import UnavailableError
from orthoner._transport.kafka.patches import metadata_of

_FORMAT = "orthoner/1"
_UNKNOWN = "None"
_WAIT_SECONDS = 10.0


def are_of_two_topics(stamp: str, other: str) -> bool:
    """Whether they differ in an id that both know."""
    pairs = zip(stamp.split(), other.split(), strict=False)
    return any(ours != theirs and _UNKNOWN not in (ours, theirs) for ours, theirs in pairs)


class TopicStamps:
    """Each topic's stamp, as it was when `pin` was called.

    A stamp is committed with every offset, so that it outlives the worker.
    """

    def __init__(self, client: Any, first_seen: dict[str, str] | None = None) -> None:
        """`first_seen` gets each topic's first stamp that has all its ids."""
        self._metadata = metadata_of(client)
        self.first_seen = {} if first_seen is None else first_seen
        self.pinned: dict[str, str] = {}

    def pin(self, topics: Iterable[str]) -> None:
        """Blocks until the client knows them all."""
        deadline, pinned = time.monotonic() + _WAIT_SECONDS, {}
        for topic in topics:
            while (stamp := self._stamp(topic)) is None:
                if time.monotonic() > deadline:
                    raise UnavailableError(f"Kafka does not list the topic {topic!r}.")
                self._metadata.request_update()
                time.sleep(0.02)
            pinned[topic] = stamp
        self.pinned = pinned

    def check(self) -> None:
        """Raises UnavailableError if a pinned topic is gone, or is another one now."""
        for topic, pinned in self.pinned.items():
            if (stamp := self._stamp(topic)) == pinned:
                continue
            if stamp is None or are_of_two_topics(stamp, pinned):
                change = "deleted" if stamp is None else "deleted and made anew"
                raise UnavailableError(f"The topic {topic!r} was {change}.")
            if _UNKNOWN not in stamp.split():
                self.pinned[topic] = stamp

    def is_of_predecessor(self, topic: str, stamp: str) -> bool:
        """Not so an offset that a tool set, or that was mirrored from another cluster."""
        pinned = self.pinned[topic]
        return stamp.split()[:2] == pinned.split()[:2] and are_of_two_topics(stamp, pinned)

    def _stamp(self, topic: str) -> str | None:
        with suppress(KeyError):  # The network thread may drop the topic during the call.
            if self._metadata.partitions_for_topic(topic) is not None:
                ids = self._metadata.cluster_id, self._metadata.topic_id(topic)
                stamp = " ".join([_FORMAT, *map(str, ids)])
                if None not in ids:
                    self.first_seen.setdefault(topic, stamp)
                return stamp
        return None
