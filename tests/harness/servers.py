"""Real servers and workers as processes, and a plain Kafka client. Tests use these too."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.structs import TopicPartition

from orthoner._model.folder import SMALL_MODEL, find_model
from orthoner._ops.local.server import claim_port
from orthoner._transport.kafka.patches import PatchedClient

T = TypeVar("T")

ORTHONER = (sys.executable, "-m", "orthoner")
BROKER_VARIABLE = "ORTHONER_TEST_KAFKA"
LARGEST_MESSAGE = 64 * 1024 * 1024


def wait_until(condition: Callable[[], T], what: object, seconds: float = 120) -> T:
    deadline, pause = time.monotonic() + seconds, 0.01
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(pause)
        pause = min(1.3 * pause, 0.2)
    return value


def measured(*arguments: object) -> tuple[float, float]:
    """The CPU seconds and peak resident megabytes of one `orthoner` command, on Linux."""
    with subprocess.Popen([*ORTHONER, *map(str, arguments)], stdout=subprocess.DEVNULL) as command:
        _, status, usage = os.wait4(command.pid, 0)
    if status:
        raise RuntimeError(f"{arguments[0]} ended with status {status}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def private_megabytes(pid: int) -> float:
    """Of a process and its children, without the mapped files that all workers of a host share."""
    kilobytes = 0
    for each in _with_children(pid):
        with suppress(OSError):  # A process that has ended has none.
            status = Path(f"/proc/{each.pid}/status").read_text()
            kilobytes += sum(map(int, re.findall(r"RssAnon:\s+(\d+)", status)))
    return kilobytes / 1024


def cpu_seconds(pid: int) -> float:
    """Of a process and its children, also those that have ended."""
    return float(sum(sum(each.cpu_times()[:4]) for each in _with_children(pid)))


def _with_children(pid: int) -> list[psutil.Process]:
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


class Process:
    """A command whose output goes to `log`. It can be started again after it has ended."""

    def __init__(
        self, command: Sequence[object], log: Path, environment: Mapping[str, str] | None = None
    ) -> None:
        self._command = [str(part) for part in command]
        self._environment = {**os.environ, **(environment or {})}
        self._log = log
        self.start()

    def start(self) -> None:
        with self._log.open("ab") as log:
            self._log_start = log.tell()
            self.popen = subprocess.Popen(
                self._command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self._environment,
            )

    @property
    def output(self) -> str:
        """Since the last start."""
        return self._log.read_bytes()[self._log_start :].decode(errors="replace")

    def wait_for(self, text: str, seconds: float = 240) -> Self:
        wait_until(lambda: text in self.output or self.popen.poll() is not None, self, seconds)
        if text not in self.output:
            raise RuntimeError(f"ended without printing {text!r}: {self}")
        return self

    def stop(self, with_signal: int = signal.SIGTERM) -> int:
        self.popen.send_signal(with_signal)
        self.popen.send_signal(signal.SIGCONT)
        try:
            return self.popen.wait(60)
        finally:
            self.popen.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __str__(self) -> str:
        return f"{self._log.name}, whose output ends:\n{self.output[-4000:]}"


class LocalServer(Process):
    """`orthoner local kafka` or `orthoner local triton`, on a port that it keeps when restarted."""

    def __init__(self, kind: str, folder: Path, *arguments: object) -> None:
        port = claim_port()
        self.address = f"127.0.0.1:{port}"
        command = [*ORTHONER, "local", kind, "--port", port, *arguments]
        super().__init__(command, folder / f"{kind}-{port}.log")

    def ready(self) -> Self:
        return self.wait_for("is ready on")


def small_triton(folder: Path) -> LocalServer:
    """With the small model alone, as each model adds seconds to every start."""
    repository = Path(tempfile.mkdtemp(dir=folder))
    shutil.copytree(find_model(SMALL_MODEL).parent, repository / SMALL_MODEL)
    return LocalServer("triton", folder, "--repository", repository)


@contextmanager
def broker(folder: Path) -> Iterator[str]:
    """A broker's address: the one in BROKER_VARIABLE, or else of one started here."""
    if named := os.environ.get(BROKER_VARIABLE):
        yield named
        return
    with LocalServer("kafka", folder) as server:
        yield server.ready().address


@dataclass(frozen=True)
class Topics:
    """One worker group's three topics, under names that no other run has."""

    bootstrap: str
    group: str

    @classmethod
    def create(cls, bootstrap: str, partitions: int = 1, **configs: Mapping[str, str]) -> "Topics":
        """`configs` are topic settings, for `input`, `output` or `dead_letter`."""
        topics = cls(bootstrap, f"orthoner-{uuid.uuid4().hex[:10]}")
        specifications = {
            getattr(topics, role): {"num_partitions": partitions, "configs": configs.get(role, {})}
            for role in ("input", "output", "dead_letter")
        }
        with topics.admin() as admin:
            admin.create_topics(specifications, wait_for_metadata=True)
        return topics

    @property
    def input(self) -> str:
        return f"{self.group}-in"

    @property
    def output(self) -> str:
        return f"{self.group}-out"

    @property
    def dead_letter(self) -> str:
        return f"{self.group}-dead"

    def flags(self) -> list[str]:
        return [
            *("--bootstrap", self.bootstrap, "--group", self.group, "--input", self.input),
            *("--output", self.output, "--dead-letter", self.dead_letter),
        ]

    def admin(self) -> Any:
        return KafkaAdminClient(**self._reaching())

    def producer(self, **config: object) -> Any:
        defaults = {"max_request_size": LARGEST_MESSAGE, "reconnect_backoff_max_ms": 1000}
        return KafkaProducer(**self._reaching() | defaults | config)

    def publish(self, records: Iterable[bytes | Mapping[str, Any]], **config: object) -> None:
        """A record is a value, or the arguments of `KafkaProducer.send`."""
        with self.producer(linger_ms=20, **config) as producer:
            sends = [
                producer.send(
                    **{"topic": self.input, **({"value": r} if isinstance(r, bytes) else r)}
                )
                for r in records
            ]
            for send in sends:
                send.get(120)

    def read(self, topic: str) -> list[Any]:
        """All committed records, partition by partition."""
        with closing(self._consumer()) as consumer:
            ends = _end_offsets(consumer, topic)
            consumer.assign(list(ends))
            records = []
            deadline = time.monotonic() + 300
            while any(consumer.position(partition) < end for partition, end in ends.items()):
                if time.monotonic() > deadline:
                    raise TimeoutError(f"could not read {topic} to its end")
                for fetched in consumer.poll(100, 5000).values():
                    records += fetched
        return sorted(records, key=lambda record: (record.partition, record.offset))

    def end_offset(self) -> int:
        """The sum of the input's end offsets."""
        with closing(self._consumer()) as consumer:
            return sum(_end_offsets(consumer, self.input).values())

    def committed(self) -> int:
        """The sum of the group's offsets."""
        with closing(self._consumer(group_id=self.group)) as consumer:
            return _committed(consumer, _end_offsets(consumer, self.input))

    def wait_until_committed(self, context: object = "", seconds: float = 120) -> None:
        """Until the group's offsets reach what is now the end of the input."""
        with closing(self._consumer(group_id=self.group)) as consumer:
            left = list(_end_offsets(consumer, self.input).items())

            def has_caught_up() -> bool:
                while left and _committed(consumer, [left[-1][0]]) >= left[-1][1]:
                    left.pop()
                return not left

            wait_until(has_caught_up, context or left, seconds)

    def has_open_transaction(self) -> bool:
        with (
            closing(self._consumer()) as stable,
            closing(self._consumer("read_uncommitted")) as written,
        ):
            topics = (self.output, self.dead_letter)
            return any(_end_offsets(stable, t) != _end_offsets(written, t) for t in topics)

    def _reaching(self) -> dict[str, object]:
        brokers = self.bootstrap.split(",")
        # A new client pauses like this before its first request. A cluster may be electing.
        pause_ms = 10 if len(brokers) == 1 else 100
        return {
            "bootstrap_servers": brokers,
            "request_timeout_ms": 10_000,
            "retry_backoff_ms": pause_ms,
            **({"kafka_client": PatchedClient} if len(brokers) > 1 else {}),  # for frozen ones
        }

    def _consumer(self, isolation: str = "read_committed", **config: object) -> Any:
        return KafkaConsumer(
            **self._reaching(),
            auto_offset_reset="earliest",
            isolation_level=isolation,
            enable_auto_commit=False,
            fetch_max_wait_ms=50,
            **config,
        )


def _committed(consumer: Any, partitions: Iterable[TopicPartition]) -> int:
    return sum(consumer.committed(partition) or 0 for partition in partitions)


def _end_offsets(consumer: Any, topic: str) -> dict[TopicPartition, int]:
    consumer.end_offsets([TopicPartition(topic, 0)])  # Or the next line would list all topics.
    partitions = [TopicPartition(topic, index) for index in consumer.partitions_for_topic(topic)]
    return dict(consumer.end_offsets(partitions))
