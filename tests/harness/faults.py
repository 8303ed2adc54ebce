"""Real Kafka, Triton and workers, and the ways in which the fault run breaks them."""

import random
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from itertools import count, cycle
from pathlib import Path
from typing import Any

import orjson
import psutil
from kafka import errors

from orthoner._ops.local.kafka import local_cluster
from tests.harness import stalls
from tests.harness.proxy import Proxy
from tests.harness.servers import ORTHONER, Process, Topics, small_triton, wait_until

GUARANTEES = ("at-least-once", "exactly-once")
FAULTS = (
    *("sigkill", "sigterm", "sigstop", "join", "kill_tagging", "slow_record"),
    *("broker_restart", "triton_restart", "freeze_triton", "add_partition", "cut_connections"),
)
CLUSTER_FAULTS = (
    *("kill_leader", "freeze_leader", "kill_group_coordinator", "freeze_group_coordinator"),
    *("kill_transaction_coordinator", "freeze_transaction_coordinator"),
)
REDACTION_KEY = "the fault run's own key"
SLOW_RECORDS = [orjson.dumps({"text": name}) for name in stalls.STALLS]
_SESSION_SECONDS = 4
_RECORD_SECONDS = 2
ELECTION_SECONDS = 6  # A local cluster gives a node up after this long.
_PARTITIONS = 4
_CATCH_UP_SECONDS = 150
_GROUPS, _TRANSACTIONS = "__consumer_offsets", "__transaction_state"  # one partition each
# Stalls are read off the brokers' clock, so that a slow feeder adds none and a slow send counts.
_STAMPED = {
    role: {"message.timestamp.type": "LogAppendTime"} for role in ("input", "output", "dead_letter")
}


@dataclass(frozen=True)
class Plan:
    """Each guarantee has its own topics and `workers`, and every fault strikes them all at once.

    Triton and the proxy are used if a fault needs them. A `bootstrap` broker is never harmed.
    """

    faults: Sequence[str]
    guarantees: Sequence[str] = GUARANTEES
    seed: int = 1
    workers: int = 2
    rate: int = 50  # documents a second, for each guarantee
    commit_first: bool = False
    brokers: int = 1
    bootstrap: str = ""
    redacts: bool = False  # with `--redact personal --emit record`


class Deployment:
    """Each name in FAULTS and CLUSTER_FAULTS is a method. All leave the deployment whole again."""

    def __init__(self, plan: Plan, folder: Path, stack: ExitStack) -> None:
        self._plan, self._folder, self._stack = plan, folder, stack
        self._chance = random.Random(plan.seed)
        self._numbers = count(1)
        self._flags = ["--precision", "float32"]
        self._proxy = stack.enter_context(Proxy())
        self._slow_records = cycle(SLOW_RECORDS)
        uses_triton = any("triton" in fault for fault in plan.faults)
        if uses_triton:
            self._triton = stack.enter_context(small_triton(folder))
            self._flags = ["--triton", self._triton.address]
        if not plan.bootstrap:
            self._nodes = stack.enter_context(local_cluster(plan.brokers, data=folder / "data"))
        address = plan.bootstrap or ",".join(node.server.address for node in self._nodes)
        self.topics = {
            each: Topics.create(address, _PARTITIONS, **_STAMPED) for each in plan.guarantees
        }
        self._any = self.topics[plan.guarantees[0]]
        if uses_triton:
            self._triton.ready()
        is_proxied = "cut_connections" in plan.faults
        self._groups = [
            [self._new_worker(each, is_proxied and n % 2 == 0) for n in range(plan.workers)]
            for each in plan.guarantees
        ]
        self.workers = [worker.wait_for("Generation") for each in self._groups for worker in each]

    def catch_up(self, bootstrap: str = "") -> None:
        """Until all that the inputs hold now is committed. Raises TimeoutError."""

        def is_done(topics: Topics) -> bool:
            with suppress(errors.KafkaError):  # This client has to find the new leaders too.
                topics.wait_until_committed(topics.group, _CATCH_UP_SECONDS)
                return True
            return False

        for each in self.topics.values():
            reached = replace(each, bootstrap=bootstrap or each.bootstrap)
            wait_until(lambda: is_done(reached), "Kafka")  # noqa: B023

    def logs(self, guarantee: str) -> bytes:
        return b"".join(each.read_bytes() for each in self._folder.glob(f"{guarantee}-*.log"))

    def sigkill(self) -> None:
        self._replace(signal.SIGKILL)

    def sigterm(self) -> None:
        self._replace(signal.SIGTERM)

    def sigstop(self) -> None:
        victims = self._victims(signal.SIGSTOP)
        time.sleep(_SESSION_SECONDS + self._chance.uniform(1, 3))
        for each in victims:
            each.popen.send_signal(signal.SIGCONT)

    def join(self) -> None:
        extras = [self._new_worker(each) for each in self._plan.guarantees]
        for each in extras:
            each.wait_for("Generation")
        time.sleep(self._chance.uniform(0, 2))
        for each in extras:
            each.stop()

    def kill_tagging(self) -> None:
        for group in self._groups:
            worker = self._chance.choice(group).wait_for("Generation")
            for child in psutil.Process(worker.popen.pid).children():
                child.kill()

    def slow_record(self) -> None:
        value = next(self._slow_records)
        for each in self.topics.values():
            each.publish([value])

    def broker_restart(self) -> None:
        node = self._chance.choice(self._nodes)
        node.server.process.send_signal(self._ending())
        node.server.process.wait()
        node.start()
        node.await_ready()
        wait_until(self._is_in_sync, "every replica to catch up")

    def triton_restart(self) -> None:
        self._triton.stop(self._ending())
        self._triton.start()
        self._triton.ready()

    def freeze_triton(self) -> None:
        """For longer than a record's time limit, which must not make it a dead letter."""
        [server] = psutil.Process(self._triton.popen.pid).children()
        server.suspend()
        time.sleep(_RECORD_SECONDS + 2)
        server.resume()

    def add_partition(self) -> None:
        for each in self.topics.values():
            with each.admin() as admin:
                admin.create_partitions({each.input: len(self._partitions(each.input)) + 1})

    def cut_connections(self) -> None:
        for _ in range(3):
            self._proxy.cut()
            time.sleep(self._chance.uniform(0.1, 1))

    def kill_leader(self) -> None:
        self._take_out(self._some_topic(), signal.SIGKILL)

    def freeze_leader(self) -> None:
        self._take_out(self._some_topic(), signal.SIGSTOP)

    def kill_group_coordinator(self) -> None:
        self._take_out(_GROUPS, signal.SIGKILL)

    def freeze_group_coordinator(self) -> None:
        self._take_out(_GROUPS, signal.SIGSTOP)

    def kill_transaction_coordinator(self) -> None:
        self._take_out(_TRANSACTIONS, signal.SIGKILL)

    def freeze_transaction_coordinator(self) -> None:
        self._take_out(_TRANSACTIONS, signal.SIGSTOP)

    def _take_out(self, topic: str, with_signal: signal.Signals) -> None:
        """The leader of one of its partitions stays away until the workers have coped without."""
        partitions = self._partitions(topic) or self._partitions(_GROUPS)
        node = self._nodes[self._chance.choice(partitions)["leader_id"] - 1]
        node.server.process.send_signal(with_signal)
        try:
            time.sleep(ELECTION_SECONDS + 1)
            self.catch_up(",".join(n.server.address for n in self._nodes if n is not node))
        finally:
            node.server.process.send_signal(signal.SIGCONT)
            if with_signal == signal.SIGKILL:
                node.start()
                node.await_ready()
        wait_until(self._is_in_sync, "every replica to catch up")

    def _some_topic(self) -> str:
        topics = self._chance.choice(list(self.topics.values()))
        return self._chance.choice([topics.input, topics.output])

    def _is_in_sync(self) -> bool:
        own = [name for t in self.topics.values() for name in (t.input, t.output, t.dead_letter)]
        partitions = self._partitions(*own, _GROUPS, _TRANSACTIONS)
        return all(len(each["isr_nodes"]) == min(len(self._nodes), 3) for each in partitions)

    def _partitions(self, *topics: str) -> list[dict[str, Any]]:
        def described() -> Any:
            with suppress(errors.KafkaError), self._any.admin() as admin:
                return admin.describe_topics(topics)

        return [each for topic in wait_until(described, "Kafka") for each in topic["partitions"]]

    def _ending(self) -> signal.Signals:
        return self._chance.choice([signal.SIGTERM, signal.SIGKILL])

    def _new_worker(self, guarantee: str, is_proxied: bool = False) -> Process:
        buggy = (sys.executable, "-m", "tests.harness.commit_first_worker")
        command = [
            *(buggy if self._plan.commit_first else ORTHONER),
            *("worker", *self.topics[guarantee].flags(), *self._flags, "--guarantee", guarantee),
            *("--consumer-option", f"session_timeout_ms={_SESSION_SECONDS * 1000}"),
            *("--producer-option", f"transaction_timeout_ms={_SESSION_SECONDS * 1000}"),
            *("--record-timeout", _RECORD_SECONDS),
        ]
        environment = dict(stalls.ENVIRONMENT)
        if self._plan.redacts:
            command += ["--redact", "personal", "--emit", "record"]
            environment["ORTHONER_REDACT_KEY"] = REDACTION_KEY
        for client in ("consumer", "producer") if is_proxied else ():
            command += [f"--{client}-option", f"proxy_url={self._proxy.url}"]
        log = self._folder / f"{guarantee}-{next(self._numbers)}.log"
        return self._stack.enter_context(Process(command, log, environment))

    def _victims(self, with_signal: signal.Signals) -> list[Process]:
        """One of each group that has joined, so that the fault has something to break."""
        victims = [self._chance.choice(each).wait_for("Generation") for each in self._groups]
        for each in victims:
            each.popen.send_signal(with_signal)
        return victims

    def _replace(self, with_signal: signal.Signals) -> None:
        for worker in self._victims(with_signal):
            status = worker.popen.wait(60)
            if status != (0 if with_signal == signal.SIGTERM else -with_signal):
                raise RuntimeError(f"status {status} from {worker}")
            worker.start()
