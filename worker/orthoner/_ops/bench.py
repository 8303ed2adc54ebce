"""`orthoner bench`: real workers on scratch topics, first at full speed and then at a set pace."""

import gc
import logging
import multiprocessing
import time
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from multiprocessing.process import BaseProcess
from typing import Any, NamedTuple, TypedDict

import numpy as np
from kafka import errors
from kafka.structs import TopicPartition

from orthoner._base.background import in_background
from orthoner._base.errors import OrthonerError, SetupError, UnavailableError
from orthoner._data.sources.source import open_source
from orthoner._messages.documents import Document
from orthoner._messages.settings import MessageSettings
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.settings import PipelineSettings
from orthoner._service.settings import MonitoringSettings
from orthoner._text.tokens import tokenize
from orthoner._transport.kafka.clients import Clients
from orthoner._transport.kafka.errors import sorting_errors
from orthoner._transport.kafka.topic_writer import Publisher
from orthoner._transport.output_settings import OutputSettings
from orthoner._transport.registry.codecs import decoder_for
from orthoner._transport.settings import ConnectionSettings, SourceSettings, WorkerSettings
from orthoner._transport.transport import Message
from orthoner._worker.service import Service

log = logging.getLogger(__name__)

REPORT_SCHEMA = 1
_MIN_DOCUMENTS, _MAX_DOCUMENTS, _MAX_BYTES = 100, 500_000, 512 * 1024 * 1024
_PARTITIONS_EACH = 2
_PUBLISHED_AT_ONCE = 1000
_LINGER_SECONDS = 0.005  # as in Kafka's own producer
_STALL_SECONDS = 120
_TRUSTED_SECONDS = 3
_PERCENTILES = {"p50": 50, "p90": 90, "p99": 99, "max": 100}


class Sampled(NamedTuple):
    value: bytes
    words: int


class BenchReport(TypedDict):
    schema: int
    documents_per_second: float
    words_per_second: float
    seconds: float
    paced_documents_per_second: float
    latency_ms: dict[str, float]


def read_sample(
    name: str, cut: SourceSettings, connection: ConnectionSettings, messages: MessageSettings
) -> list[Sampled]:
    decoder, sample, size = decoder_for(messages), [], 0
    with open_source(name, cut, connection, decoder) as source:
        for item in islice(source.documents(), _MAX_DOCUMENTS):
            if isinstance(document := item.decoded(decoder), Document) and item.value:
                sample.append(Sampled(item.value, len(tokenize(document.text))))
                if (size := size + len(item.value)) > _MAX_BYTES:
                    break
    if len(sample) < _MIN_DOCUMENTS:
        raise SetupError(
            f"{name} has {len(sample)} good documents. Give at least {_MIN_DOCUMENTS}."
        )
    return sample


@dataclass(frozen=True)
class Bench:
    connection: ConnectionSettings
    tagging: PipelineSettings
    messages: MessageSettings
    processes: int = 1
    is_exactly_once: bool = False

    def run(self, sample: Sequence[Sampled], load: float) -> BenchReport:
        """A tenth of the sample warms up, six tenths go at full speed, and the rest are paced."""
        with closing(load_pipeline(self.tagging, self.messages)) as pipeline:
            pipeline.check_engine()
        warm_end, full_end = len(sample) // 10, 7 * len(sample) // 10
        with sorting_errors("measuring"), self._running() as run:
            gc.freeze()  # A collection here would count as the workers' latency.
            run.latencies(sample[:warm_end], np.inf)
            log.info("Measuring throughput.")
            began, full = time.perf_counter(), sample[warm_end:full_end]
            run.latencies(full, np.inf)
            seconds = time.perf_counter() - began
            log.info("Measuring latency.")
            began, paced = time.perf_counter(), sample[full_end:]
            latencies = 1000 * run.latencies(paced, load * len(full) / seconds)
            paced_seconds = time.perf_counter() - began
        if seconds < _TRUSTED_SECONDS:
            log.warning(
                "Full speed lasted %.1f s, too short to trust. Give more documents.", seconds
            )
        return BenchReport(
            schema=REPORT_SCHEMA,
            documents_per_second=round(len(full) / seconds, 1),
            words_per_second=round(sum(each.words for each in full) / seconds),
            seconds=round(seconds, 2),
            paced_documents_per_second=round(len(paced) / paced_seconds, 1),
            latency_ms={
                k: round(float(np.percentile(latencies, p)), 1) for k, p in _PERCENTILES.items()
            },
        )

    @contextmanager
    def _running(self) -> Iterator["_Run"]:
        group, partitions = (
            f"orthoner-bench-{uuid.uuid4().hex[:8]}",
            _PARTITIONS_EACH * self.processes,
        )
        settings = WorkerSettings(
            input=[f"{group}-in"],
            output=f"{group}-out",
            dead_letter=f"{group}-dead",
            group=group,
            processes=self.processes,
            guarantee="exactly-once" if self.is_exactly_once else "at-least-once",
        )
        outputs, clients = [settings.output, settings.dead_letter], Clients(self.connection)
        with ExitStack() as stack:
            admin = stack.enter_context(clients.admin())
            topics = {name: {"num_partitions": partitions} for name in [*settings.input, *outputs]}
            try:
                admin.create_topics(topics, wait_for_metadata=True)
            except errors.AuthorizationError as error:
                raise SetupError(
                    "Grant this user ALL on topics and groups orthoner-bench-*."
                ) from error
            stack.callback(admin.delete_topics, list(topics))
            defaults = (OutputSettings(), MonitoringSettings())
            service = Service(settings, self.connection, self.tagging, self.messages, *defaults)
            workers = multiprocessing.get_context("spawn").Process(target=_serve, args=(service,))
            workers.start()
            stack.callback(workers.join)
            stack.callback(workers.terminate)
            publisher = stack.enter_context(
                closing(Publisher(self.connection, settings.input, False))
            )
            consumer = stack.enter_context(closing(clients.consumer(auto_offset_reset="earliest")))
            consumer.assign(
                [TopicPartition(name, n) for name in outputs for n in range(partitions)]
            )
            _wait_for_members(admin, group, self.processes, workers)
            yield _Run(publisher, consumer, settings.input[0], workers)


def _serve(service: Service) -> None:
    try:
        service.run()
    except OrthonerError as error:
        raise SystemExit(f"Error: {error}") from None


def _wait_for_members(admin: Any, name: str, count: int, workers: BaseProcess) -> None:
    deadline = time.monotonic() + _STALL_SECONDS
    while workers.is_alive() and time.monotonic() < deadline:
        with suppress(errors.KafkaError):  # The group does not exist at first.
            group = admin.describe_groups([name])[name]
            if group["group_state"] == "Stable" and len(group["members"]) == count:
                return
        time.sleep(0.3)
    raise UnavailableError("The workers did not start. Run `orthoner doctor` with these flags.")


@dataclass(frozen=True)
class _Run:
    publisher: Publisher
    consumer: Any
    topic: str
    workers: BaseProcess

    def latencies(self, sample: Sequence[Sampled], rate: float) -> np.ndarray:
        """Seconds from when each was due, so that a late send counts too, to its reply."""
        due = time.perf_counter() + np.arange(len(sample)) / rate
        sending: Future[None] = in_background(lambda: self._send(sample, due))
        arrived, waiting, heard_at = np.zeros(len(sample)), len(sample), time.perf_counter()
        while waiting:
            for records in self.consumer.poll(200).values():
                heard_at = time.perf_counter()
                for record in records:
                    index = int(dict(record.headers)["n"])
                    waiting -= not arrived[index]
                    arrived[index] = heard_at
            if sending.done():
                sending.result()
            if not self.workers.is_alive() or time.perf_counter() > heard_at + _STALL_SECONDS:
                raise UnavailableError("The workers stopped answering. See their log above.")
        sending.result()
        latencies: np.ndarray = arrived - due
        return latencies

    def _send(self, sample: Sequence[Sampled], due: np.ndarray) -> None:
        sent = 0
        while sent < len(sample):
            time.sleep(max(0, due[sent] + _LINGER_SECONDS - time.perf_counter()))
            ready = int(np.searchsorted(due, time.perf_counter(), side="right"))
            numbers = range(sent, min(ready, sent + _PUBLISHED_AT_ONCE))
            self.publisher.publish(
                [Message(self.topic, None, sample[n].value, [("n", b"%d" % n)], n) for n in numbers]
            )
            sent += len(numbers)
