"""Streams documents through real Kafka, Triton and workers while breaking all three."""

import random
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import asdict
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated, Any, Literal

import orjson
import typer
from kafka import errors

import orthoner
from orthoner._base.background import in_background
from orthoner._base.settings import listed
from tests.harness import traffic
from tests.harness.audit import Audit, Strike, audit, essence
from tests.harness.faults import CLUSTER_FAULTS, FAULTS, GUARANTEES, Deployment, Plan
from tests.harness.servers import Topics, wait_until

_POISON_SHARE = 0.01
_DISTINCT_DOCUMENTS = 2000
_SENDS_A_SECOND = 5
_LONGEST_STALL_SECONDS = 30
# From the fault itself, as the broker stays away until the workers have caught up.
_STALL_LIMITS = dict.fromkeys(CLUSTER_FAULTS, _LONGEST_STALL_SECONDS) | {
    "kill_transaction_coordinator": 15
}
# Times in a round, for the faults that take seconds. Losing a server takes most of a minute.
_OFTEN = {
    "cut_connections": 25,
    "sigstop": 12,
    "sigkill": 10,
    "sigterm": 6,
    "join": 4,
    "add_partition": 2,
}


def fault_run(plan: Plan, folder: Path, enough: threading.Event | None = None) -> dict[str, Audit]:
    """By guarantee. Logs stay in `folder`. Raises if a worker ends unasked, or never catches up."""
    records = list(traffic.records(_DISTINCT_DOCUMENTS, _POISON_SHARE, plan.seed))
    expected = _expected([record["value"] for record in records])
    with ExitStack() as stack:
        cluster = Deployment(plan, folder, stack)
        with _feeding(list(cluster.topics.values()), cycle(records), plan.rate):
            strikes = list(_strikes(plan, cluster, enough or threading.Event()))
        cluster.catch_up()
        for worker in cluster.workers:
            worker.stop()
        # A killed worker's transaction hides what follows it, until it times out.
        is_open = Topics.has_open_transaction
        wait_until(lambda: not any(map(is_open, cluster.topics.values())), "transactions to end")
        return {name: audit(each, expected, strikes) for name, each in cluster.topics.items()}


def _strikes(plan: Plan, cluster: Deployment, enough: threading.Event) -> Iterator[Strike]:
    """The workers catch up after each, so that every stall has one cause."""
    pauses = random.Random(plan.seed)
    wait_until(lambda: all(each.committed() for each in cluster.topics.values()), "first results")
    cluster.catch_up()
    for number, fault in enumerate(plan.faults, 1):
        if enough.wait(pauses.uniform(0.2, 1)):
            return
        began = time.time()
        print(f"{time.strftime('%X')} fault {number}/{len(plan.faults)}: {fault}", file=sys.stderr)
        getattr(cluster, fault)()
        yield Strike(fault, began, time.time())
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


def _expected(values: Iterable[bytes]) -> dict[bytes, object]:
    """From the in-process engine, which shares neither Kafka nor Triton with the run."""
    sound = [value for value in values if value not in traffic.POISON]
    results = orthoner.load(precision="float32").tag(map(orjson.loads, sound))
    return {**traffic.POISON, **dict(zip(sound, map(essence, results), strict=True))}


def main(
    guarantee: Literal["both", "at-least-once", "exactly-once"] = "both",
    faults: int = 200,
    brokers: int = 3,
    workers: Annotated[int, typer.Option(help="For each guarantee.")] = 2,
    rate: Annotated[int, typer.Option(help="Documents a second, for each guarantee.")] = 20,
    seed: int = 1,
    commit_first: bool = False,
    only: Annotated[
        str, typer.Option(help="These kinds of fault alike, with commas between.")
    ] = "",
) -> None:
    """Exits with 1 if a guarantee is broken, or a stall is over its limit.

    After SIGTERM it deals no more faults, and reports on those so far.
    """
    known = FAULTS + CLUSTER_FAULTS if brokers >= 3 else FAULTS
    kinds = listed(only) or [each for each in known for _ in range(_OFTEN.get(each, 1))]
    if not set(kinds) <= set(known):
        raise typer.BadParameter(f"choose from {', '.join(known)}.", param_hint="--only")
    chance = random.Random(seed)
    rounds = (chance.sample(kinds, len(kinds)) for _ in range(faults))
    schedule = list(islice((fault for each in rounds for fault in each), faults))
    folder, enough = Path(tempfile.mkdtemp(prefix="orthoner-faults-")), threading.Event()
    print(f"Logs are in {folder}", file=sys.stderr)
    signal.signal(signal.SIGTERM, lambda *_: enough.set())
    guarantees = GUARANTEES if guarantee == "both" else [guarantee]
    plan = Plan(schedule, guarantees, seed, workers, rate, commit_first, brokers)
    harm = 0
    for name, found in fault_run(plan, folder, enough).items():
        print(orjson.dumps({"guarantee": name, **asdict(found)}).decode())
        harm += found.lost + found.reordered + found.wrong
        harm += found.duplicated * (name == "exactly-once")
        harm += found.longest_stall_when_whole > _LONGEST_STALL_SECONDS
        stalls = found.longest_stalls
        harm += any(stalls.get(fault, 0) > limit for fault, limit in _STALL_LIMITS.items())
    raise typer.Exit(int(harm > 0))


if __name__ == "__main__":
    typer.run(main)
