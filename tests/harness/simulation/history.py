"""One seeded history: workers, their calls, the clock and the faults take turns at random."""

import random
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, TypeVar, cast

from orthoner._transport.settings import WorkerSettings
from orthoner._transport.transport import Message, Record
from orthoner._worker.loop import Worker
from orthoner._worker.replies import Reply, Replying
from tests.harness.simulation.cluster import Cluster, Connection, GuaranteeError

T = TypeVar("T")

_STEPS, _STEPS_TO_RECOVER = 250, 5000
_MOST_WORKERS = 3


class Host:
    """A worker's process. It is the worker's scheduler, and its replier."""

    def __init__(self, history: "History") -> None:
        self._history, self._cluster = history, history.cluster
        self.calls: list[tuple[Callable[[], Any], Future[Any]]] = []
        self.connections: list[Connection] = []
        self.model = "none"
        replier, is_watched = cast(Replying, self), history.chance.random() < 0.2
        self.worker = Worker(
            self._connect, replier, self._cluster.settings, is_watched, scheduler=self
        )

    def now(self) -> float:
        return self._history.now

    def start(self, thread: str, call: Callable[[], T]) -> Future[T]:
        self.calls.append((call, Future()))
        return self.calls[-1][1]

    def wait(self, seconds: float = 0) -> None:
        """The history decides when the worker next turns."""

    wake = close = wait

    def run_call(self, index: int) -> None:
        call, future = self.calls.pop(index)
        try:
            future.set_result(call())
        except GuaranteeError:
            raise
        except Exception as error:
            future.set_exception(error)

    def check(self) -> None:
        self._cluster.maybe_fail("checking the engine")

    def reply(self, records: Sequence[Record], max_bytes: object) -> list[Reply]:
        self._cluster.maybe_fail("tagging")
        return [
            Reply(
                "result" if each.value else "invalid_json",
                Message(
                    "out" if each.value else "dead",
                    each.key,
                    each.place.encode(),
                    [],
                    each.partition,
                ),
            )
            for each in records
        ]

    def _connect(self) -> Connection:
        self._cluster.maybe_fail("connecting")
        self.connections.append(Connection(self._cluster))
        return self.connections[-1]


class History:
    def __init__(self, seed: int) -> None:
        random.seed(seed)  # for the jitter of retries
        self.chance = chance = random.Random(seed)
        settings = WorkerSettings(
            input=["in"],
            group="g",
            guarantee=chance.choice(["at-least-once", "exactly-once"]),
            batch_records=chance.choice([1, 2, 3, 8]),
            batch_bytes=chance.choice([250, 10_000]),
        )
        self.cluster = Cluster(settings, chance)
        self.now = 0.0
        # In a gentle one workers only come and go in good order, and nothing may be repeated.
        self._is_gentle = chance.random() < 0.25
        self._hosts = [Host(self)]
        self._dead: list[Connection] = []

    def run(self) -> None:
        """Raises GuaranteeError."""
        chance, events = self.chance, [self._produce] * 4 + [self._scale_up, self._stop]
        if not self._is_gentle:
            self.cluster.failure_rate = chance.choice([0, 0.01, 0.05])
            events += [self._crash, self._evict, self._stall]
        for _ in range(_STEPS):
            if chance.random() < 0.08:
                chance.choice(events)()
            self._step()
        self._recover()
        self._check_replies()

    def _step(self) -> None:
        """Calls end in any order, those that a worker has abandoned too."""
        if not self._hosts:
            self._scale_up()
        host = self.chance.choice(self._hosts)
        if host.calls and self.chance.random() < 0.45:
            host.run_call(self.chance.randrange(len(host.calls)))
        elif not host.worker.turn():
            self._hosts.remove(host)
        is_busy = any(each.calls for each in self._hosts)
        self.now += 0.003 if is_busy else 0.05 if self._is_gentle else 0.2
        if self._dead and self.chance.random() < 0.1:
            self.cluster.remove(self._dead.pop())

    def _produce(self) -> None:
        chance, partitions = self.chance, self.cluster.partitions
        keys, values = [None, None, b"a", b"b"], [b"sound"] * 5 + [b""]
        self.cluster.append(
            [
                Message(
                    "in",
                    chance.choice(keys),
                    chance.choice(values),
                    [],
                    chance.randrange(partitions),
                )
                for _ in range(chance.randint(1, 6))
            ]
        )

    def _scale_up(self) -> None:
        if len(self._hosts) < _MOST_WORKERS:
            self._hosts.append(Host(self))

    def _stop(self) -> None:
        if self._hosts:
            self.chance.choice(self._hosts).worker.stop()

    def _crash(self) -> None:
        """The group finds out later."""
        if self._hosts:
            self._dead += self._hosts.pop(self.chance.randrange(len(self._hosts))).connections

    def _evict(self) -> None:
        if self.cluster.members:
            self.cluster.remove(self.chance.choice(self.cluster.members))

    def _stall(self) -> None:
        """Whatever is under way has then taken that long."""
        self.now += self.chance.choice([3, 15, 30, 150])

    def _recover(self) -> None:
        cluster = self.cluster
        cluster.failure_rate, end = 0, len(cluster.records("in"))
        for _ in range(_STEPS_TO_RECOVER):
            if sum(cluster.committed.values()) == end:
                return
            self._step()
        raise GuaranteeError("The workers did not catch up once the faults had ended.")

    def _check_replies(self) -> None:
        cluster, seen = self.cluster, set()
        latest: dict[tuple[str, int, bytes], int] = {}
        for reply in cluster.records("out") + cluster.records("dead"):
            place = reply.value or b""
            source, _, offset = place.rpartition(b":")
            route = reply.topic, reply.partition, source
            if place in seen:
                if self._is_gentle or cluster.settings.guarantee == "exactly-once":
                    raise GuaranteeError(f"{place.decode()} has two replies.")
            elif int(offset) < latest.get(route, -1):
                raise GuaranteeError(f"{place.decode()} was overtaken.")
            else:
                latest[route] = int(offset)
                seen.add(place)
        if lost := [
            each.place for each in cluster.records("in") if each.place.encode() not in seen
        ]:
            raise GuaranteeError(f"{lost[0]} is lost.")


def first_failure(seeds: range) -> str | None:
    for seed in seeds:
        try:
            History(seed).run()
        except GuaranteeError as error:
            return f"Seed {seed}: {error}"
    return None
