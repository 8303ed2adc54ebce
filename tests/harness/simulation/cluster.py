"""The in-memory broker with a consumer group and transactions, and requests that can fail."""

import random
from collections.abc import Callable, Sequence

from orthoner._base.errors import UnavailableError
from orthoner._transport.memory import MemoryBroker, MemoryTransport
from orthoner._transport.settings import WorkerSettings
from orthoner._transport.transport import Batch, Message, Offsets
from orthoner._worker.flow import BATCHES_IN_FLIGHT


class GuaranteeError(Exception):
    """A guarantee does not hold."""


class Cluster(MemoryBroker):
    def __init__(self, settings: WorkerSettings, chance: random.Random) -> None:
        super().__init__(partitions=chance.randint(1, 3))
        self.settings = settings
        self.chance = chance
        self.failure_rate = 0.0
        self.generation = 0
        self.members: list[Connection] = []
        self.is_rebalancing = False
        self.answered: set[bytes | None] = set()  # the places that have a visible reply

    def maybe_fail(self, doing: str) -> None:
        if self.chance.random() < self.failure_rate:
            raise UnavailableError(f"A fault while {doing}.")

    def join(self, member: "Connection") -> None:
        """The partitions are dealt anew once every member has asked."""
        if member not in self.members:
            self.members.append(member)
        self.is_rebalancing = member.is_waiting = True
        if all(each.is_waiting for each in self.members):
            self.generation, self.is_rebalancing = self.generation + 1, False
            owners = self.chance.choices(self.members, k=self.partitions)
            for each in self.members:
                each.is_waiting = False
                each.dealt = self.generation, [n for n, its in enumerate(owners) if its is each]

    def remove(self, member: "Connection") -> None:
        if member in self.members:
            self.members.remove(member)
            self.is_rebalancing = True

    def show(self, messages: Sequence[Message]) -> None:
        self.append(messages)
        self.answered.update(message.value for message in messages)

    def check_commits(self) -> None:
        """A crash may come at any moment, so nothing committed may ever lack its reply."""
        for (_, topic, partition), offset in self.committed.items():
            for record in self.read(topic, partition, 0, offset):
                if record.place.encode() not in self.answered:
                    raise GuaranteeError(f"{record.place} is committed, and has no reply.")


class Connection(MemoryTransport):
    """A member learns late, or never, that it was evicted. Only its commits are fenced."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster, cluster.settings)
        self._cluster = cluster
        self._generation = -1
        self._transaction: list[Message] | None = None
        self.dealt: tuple[int, list[int]] | None = None  # a generation, and its partitions
        self.is_waiting = False

    def join(self, seconds: float) -> bool:
        self._cluster.maybe_fail("joining")
        if self.dealt is None:
            self._cluster.join(self)
            return False
        (self._generation, partitions), self.dealt = self.dealt, None
        self._places = [(self._settings.input_topics[0], number) for number in partitions]
        return super().join(seconds)

    def keep_alive(self) -> bool:
        is_told = self._cluster.chance.random() < 0.3
        return not is_told or (self._is_current() and not self._cluster.is_rebalancing)

    def receive(self, wake: Callable[[], None]) -> Batch | None:
        self._cluster.maybe_fail("reading")
        batch, committed = super().receive(wake), self._committed()
        in_flight = sum(at - committed[place] for place, at in self._positions.items())
        if self._is_current() and in_flight > BATCHES_IN_FLIGHT * self._settings.batch_records:
            raise GuaranteeError(f"{in_flight} records are in flight.")
        return batch

    def publish(self, messages: Sequence[Message]) -> None:
        cluster = self._cluster
        if self._settings.guarantee == "exactly-once":
            if self._transaction is not None:
                raise GuaranteeError("A transaction began inside another.")
            self._transaction = list(messages)
        elif cluster.chance.random() < cluster.failure_rate:
            # Each partition may have taken any number of its first messages.
            room = [cluster.chance.randint(0, len(messages)) for _ in range(cluster.partitions)]
            route = [each.partition(cluster.partitions) for each in messages]
            cluster.show([each for n, each in enumerate(messages) if n < room[route[n]]])
            raise UnavailableError("A fault in the middle of publishing.")
        else:
            cluster.show(messages)
        cluster.maybe_fail("acknowledging")

    def commit(self, offsets: Offsets) -> None:
        self._cluster.maybe_fail("committing")
        if not self._is_current():
            raise UnavailableError("The commit was fenced.")
        self._cluster.show(self._transaction or [])
        self._transaction = None
        super().commit(offsets)
        self._cluster.check_commits()
        self._cluster.maybe_fail("confirming a commit")

    def close(self) -> None:
        self._cluster.remove(self)

    def _is_current(self) -> bool:
        return self in self._cluster.members and self._generation == self._cluster.generation
