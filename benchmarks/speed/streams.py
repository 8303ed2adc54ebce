"""Speed from Kafka to Kafka. Workers are pinned to one core, and the servers to another."""

import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

import tritonclient.grpc as triton

from benchmarks.peers import spacy_command
from benchmarks.speed.files import Spacy
from benchmarks.speed.texts import Texts
from benchmarks.tables import print_table
from orthoner._model.folder import LARGE_MODEL, SMALL_MODEL
from tests.harness.servers import (
    ORTHONER,
    Process,
    Topics,
    cpu_seconds,
    private_megabytes,
    wait_until,
)

_FIRST = b'{"id": 0, "text": "It is raining in Lisbon.", "lang": "en"}'
_IDLE_SECONDS = 20
_MERGING_WORKERS = 4
_SLOW_WORDS = 200_000  # for spaCy


class Cost(NamedTuple):
    microseconds: float  # of CPU time, for a word
    megabytes: float


@dataclass(frozen=True)
class Streams:
    bootstrap: str
    triton: str
    core: int
    folder: Path

    def costs(self, texts: Texts, spacy: Spacy, repeats: int) -> None:
        part, peer = texts.start(_SLOW_WORDS), 1e6 / median(spacy.rates)
        systems = {
            "A kafka-python loop around spaCy": [self._cost(part, spacy_batch=spacy.batch_size)],
            "`orthoner worker`": [self._cost(texts) for _ in range(repeats)],
            "With `--guarantee exactly-once`": [self._cost(texts, "--guarantee", "exactly-once")],
            "The small model on Triton": [self._cost(texts, *self._served(SMALL_MODEL))],
            "The large model on Triton": [self._cost(texts, *self._served(LARGE_MODEL))],
        }
        rows = [["spaCy alone", f"{peer:.1f}", "1", ""]]
        for name, runs in systems.items():
            cost, megabytes = map(median, zip(*runs, strict=True))
            rows.append([name, f"{cost:.1f}", f"{peer / cost:.1f}", f"{megabytes:.0f}"])
        print_table(["System", "CPU µs a word", "Times spaCy", "Private MB"], rows)

    def idle(self) -> None:
        with self._warm(Topics.create(self.bootstrap, 4)) as worker:
            before = cpu_seconds(worker.popen.pid)
            time.sleep(_IDLE_SECONDS)
            print(
                f"Idle: {(cpu_seconds(worker.popen.pid) - before) / _IDLE_SECONDS:.2%} of a core.\n"
            )

    def merging(self, texts: Texts) -> None:
        """A small batch is one request, which only other workers' can merge with."""
        few = ("--batch-records", "20")
        rows = [
            ["The default", *self._merged(texts.lines())],
            ["20 sentences", *self._merged(texts.start(_SLOW_WORDS).lines(), *few)],
        ]
        print_table([f"Batches of {_MERGING_WORKERS} workers", "Requests", "Executions"], rows)

    def _merged(self, lines: list[bytes], *flags: str) -> list[str]:
        groups = [Topics.create(self.bootstrap) for _ in range(_MERGING_WORKERS)]
        with ExitStack() as stack:
            flags += self._served(SMALL_MODEL)
            workers = [stack.enter_context(self._warm(topics, *flags)) for topics in groups]
            before = self._triton_counts()
            with _held(workers):
                for number, topics in enumerate(groups):
                    topics.publish(lines[number::_MERGING_WORKERS])
            for topics in groups:
                topics.wait_until_committed()
        return [f"{b - a:,}" for a, b in zip(before, self._triton_counts(), strict=True)]

    def _served(self, model: str) -> tuple[str, ...]:
        return "--triton", self.triton, "--model", model

    def _cost(self, texts: Texts, *flags: str, spacy_batch: int = 0) -> Cost:
        topics = Topics.create(self.bootstrap, 4)
        with self._warm(topics, *flags, spacy_batch=spacy_batch) as worker:
            with _held([worker]):
                topics.publish(texts.lines())
                before = cpu_seconds(worker.popen.pid)
            end = topics.end_offset()
            wait_until(lambda: time.sleep(1) or topics.committed() == end, worker, 600)
            seconds = cpu_seconds(worker.popen.pid) - before
            return Cost(1e6 * seconds / texts.total, private_megabytes(worker.popen.pid))

    @contextmanager
    def _warm(self, topics: Topics, *flags: str, spacy_batch: int = 0) -> Iterator[Process]:
        """A worker that has tagged one document."""
        command = [*ORTHONER, "worker", *topics.flags(), *flags]
        if spacy_batch:
            names = (topics.group, topics.input, topics.output)
            command = spacy_command("loop", self.bootstrap, *names, spacy_batch)
        log = self.folder / f"{topics.group}.log"
        with Process(["taskset", "-c", self.core, *command], log) as worker:
            topics.publish([_FIRST])
            topics.wait_until_committed(worker)
            yield worker

    def _triton_counts(self) -> tuple[int, int]:
        with triton.InferenceServerClient(self.triton) as client:
            [statistics] = client.get_inference_statistics(SMALL_MODEL).model_stats
        return statistics.inference_stats.success.count, statistics.execution_count


@contextmanager
def _held(workers: Sequence[Process]) -> Iterator[None]:
    """Lets a backlog build up."""
    for worker in workers:
        worker.popen.send_signal(signal.SIGSTOP)
    yield
    for worker in workers:
        worker.popen.send_signal(signal.SIGCONT)
