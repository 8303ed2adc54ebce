"""Streams documents through real Kafka, Triton and workers while breaking all three."""

import random
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import orjson
from kafka import errors

import orthoner
from orthoner._base.background import in_background
from tests.harness import traffic
from tests.harness.audit import Audit, Fault, audit, essence
from tests.harness.faults import (
    CLUSTER_FAULTS,
    ELECTION_SECONDS,
    REDACTION_KEY,
    SLOW_RECORDS,
    Deployment,
    Plan,
)
from tests.harness.servers import Topics, wait_until

_POISON_SHARE = 0.01
_DISTINCT_DOCUMENTS = 1000
_SENDS_A_SECOND = 5


def fault_run(plan: Plan, folder: Path, enough: threading.Event | None = None) -> dict[str, Audit]:
    """By guarantee. Logs stay in `folder`. Raises if a worker ends unasked, or never catches up.

    Once `enough` is set it deals no more faults, and audits those so far.
    """
    poison = traffic.UNREADABLE if plan.redacts else traffic.POISON
    records = list(traffic.records(_DISTINCT_DOCUMENTS, _POISON_SHARE, plan.seed, poison))
    expected = _expected([record["value"] for record in records], plan.redacts)
    with ExitStack() as stack:
        cluster = Deployment(plan, folder, stack)
        with _feeding(list(cluster.topics.values()), cycle(records), plan.rate):
            faults = list(_dealt_faults(plan, cluster, enough or threading.Event()))
        cluster.catch_up()
        for worker in cluster.workers:
            worker.stop()
        # A killed worker's transaction hides what follows it, until it times out.
        is_open = Topics.has_open_transaction
        wait_until(lambda: not any(map(is_open, cluster.topics.values())), "transactions to end")
        key = REDACTION_KEY.encode() if plan.redacts else b""
        return {
            name: audit(each, expected, faults, cluster.logs(name), key)
            for name, each in cluster.topics.items()
        }


def _dealt_faults(plan: Plan, cluster: Deployment, enough: threading.Event) -> Iterator[Fault]:
    """The workers catch up after each, so that every stall has one cause."""
    pauses = random.Random(plan.seed)
    wait_until(lambda: all(each.committed() for each in cluster.topics.values()), "first results")
    cluster.catch_up()
    for number, fault in enumerate(plan.faults, 1):
        if enough.wait(pauses.uniform(0.1, 0.6)):
            return
        began = time.time()
        print(f"{time.strftime('%X')} fault {number}/{len(plan.faults)}: {fault}", file=sys.stderr)
        getattr(cluster, fault)()
        # A node that is taken out stays away, but the cluster can do without it after an election.
        yield Fault(
            fault, began, began + ELECTION_SECONDS if fault in CLUSTER_FAULTS else time.time()
        )
        cluster.catch_up()
        for worker in cluster.workers:
            if worker.popen.poll() is not None:
                raise RuntimeError(f"a worker ended by itself: {worker}")


@contextmanager
def _feeding(
    groups: Sequence[Topics], records: Iterator[dict[str, Any]], rate: int
) -> Iterator[None]:
    """Without a pause, so that each fault strikes work in flight. The audit reads what arrived."""
    done = threading.Event()

    def feed() -> None:
        with closing(groups[0].producer(linger_ms=20, metadata_max_age_ms=3000)) as producer:
            while not done.wait(1 / _SENDS_A_SECOND):
                for record in islice(records, -(-rate // _SENDS_A_SECOND)):
                    for topics in groups:
                        with suppress(errors.KafkaTimeoutError):
                            producer.send(topics.input, **record)

    feeding = in_background(feed)
    try:
        yield
    finally:
        done.set()
        feeding.result()


def _expected(values: Iterable[bytes], redacts: bool) -> dict[bytes, object]:
    """From the in-process engine, which shares neither Kafka nor Triton with the run."""
    sound = [value for value in values if value not in traffic.POISON]
    documents = map(orjson.loads, sound)
    if redacts:
        replies = orthoner.load(precision="float32", redact="personal").redact(documents)
    else:
        replies = map(essence, orthoner.load(precision="float32").tag(documents))
    slow = dict.fromkeys(SLOW_RECORDS, "processing_failed")
    return {**traffic.POISON, **slow, **dict(zip(sound, replies, strict=True))}
