"""The worker's latency through a real broker, beside that of a loop that only copies records.

The load comes from librdkafka, which takes little CPU from either. Each sentence is sent once to
each, with no language, and the two take turns.
"""

import gc
import random
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from typing import Annotated

import numpy as np
import orjson
import typer
from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition

from benchmarks.tables import print_table
from orthoner._data.corpora.read import read_corpus
from tests.harness.servers import ORTHONER, Process, Topics, broker, cpu_seconds

_PARTITIONS = 4
_WARM_SECONDS = 5
_ALLOWANCES = {50: 5, 99: 10}  # by percentile: the milliseconds over twice the copy loop's


def _documents(data: Path, count: int) -> list[bytes]:
    paths = sorted(data.glob("ner/wikineural/*.tsv.gz"))
    share = 2 * count // max(len(paths), 1)
    texts = [each.joined(None).text for path in paths for each in islice(read_corpus(path), share)]
    distinct = list(dict.fromkeys(texts))
    if len(distinct) < count:
        raise typer.BadParameter(f"{data} has {len(distinct):,} of {count:,} sentences.")
    return [orjson.dumps({"text": text}) for text in random.Random(0).sample(distinct, count)]


class Subject:
    """A process between two topics, and what has been measured of it."""

    def __init__(self, topics: Topics, process: Process, linger_ms: int, stack: ExitStack) -> None:
        self._topics, self._process = topics, process
        servers = {"bootstrap.servers": topics.bootstrap, "socket.nagle.disable": True}
        self._producer = Producer(servers | {"linger.ms": linger_ms})
        self._consumer = Consumer(servers | {"group.id": "unused", "enable.auto.commit": False})
        stack.enter_context(closing(self._consumer))
        self._consumer.assign(
            [TopicPartition(topics.output, n, OFFSET_BEGINNING) for n in range(_PARTITIONS)]
        )
        self.milliseconds: list[float] = []
        self.cpu_seconds = 0.0

    def measure(self, values: Sequence[bytes], rate: float) -> None:
        before = cpu_seconds(self._process.popen.pid)
        self.milliseconds += self.latencies(values, rate)
        self.cpu_seconds += cpu_seconds(self._process.popen.pid) - before

    def latencies(self, values: Sequence[bytes], rate: float) -> list[float]:
        """From when each was due, so that a late send counts too, to when its reply was read."""
        due = (time.perf_counter() + np.arange(len(values)) / rate).tolist()
        waited: dict[int, float] = {}
        sent = 0
        while len(waited) < len(values):
            while sent < len(values) and due[sent] <= time.perf_counter():
                self._producer.produce(
                    self._topics.input, values[sent], b"%d" % sent, sent % _PARTITIONS
                )
                sent += 1
            self._producer.poll(0)
            if (reply := self._consumer.poll(0.001)) is not None and not reply.error():
                number = int(reply.key() or b"")
                waited.setdefault(number, 1000 * (time.perf_counter() - due[number]))
            elif time.perf_counter() > due[-1] + 60:
                raise TimeoutError(f"replies are missing from {self._process}")
        return list(waited.values())


def main(
    data: Path,
    rate: int = 1000,
    seconds: int = 8,
    rounds: int = 3,
    linger_ms: Annotated[int, typer.Option(help="The sender's. Kafka's default is 5.")] = 5,
    flags: Annotated[str, typer.Option(help="Further flags for the worker.")] = "",
) -> None:
    """DATA is the folder of corpora that docs/training.md describes. Exits with 1 on a miss."""
    documents = _documents(data, rate * (_WARM_SECONDS + rounds * seconds))
    warm, measured = documents[: rate * _WARM_SECONDS], documents[rate * _WARM_SECONDS :]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        address = stack.enter_context(broker(folder))
        plain, ours = (Topics.create(address, _PARTITIONS) for _ in range(2))
        copying = ["-m", "benchmarks.peers.copy_loop", address, plain.group, plain.input]
        commands = {
            "A copy loop": (plain, [sys.executable, *copying, plain.output]),
            "Worker": (ours, [*ORTHONER, "worker", *ours.flags(), *flags.split()]),
        }
        subjects = {}
        for name, (topics, command) in commands.items():
            process = stack.enter_context(Process(command, folder / topics.group))
            subjects[name] = Subject(topics, process, linger_ms, stack)
        gc.freeze()
        for subject in subjects.values():
            subject.latencies(warm[:1], rate)
            subject.latencies(warm[1:], rate)
        for number in range(rounds):
            for subject in subjects.values():
                subject.measure(measured[number::rounds], rate)
    points = list(_ALLOWANCES)
    found = {name: np.percentile(each.milliseconds, points) for name, each in subjects.items()}
    limits = 2 * found["A copy loop"] + list(_ALLOWANCES.values())
    loads = [f"{each.cpu_seconds / (rounds * seconds):.0%}" for each in subjects.values()]
    rows = zip([*found.items(), ("The worker's limit", limits)], [*loads, ""], strict=True)
    print(f"{len(measured):,} sentences, {rate:,} a second.\n")
    print_table(
        ["System", "p50 ms", "p99 ms", "Of a core"],
        [[name, *(f"{each:.1f}" for each in figures), load] for (name, figures), load in rows],
    )
    raise typer.Exit(int((found["Worker"] > limits).any()))


if __name__ == "__main__":
    typer.run(main)
