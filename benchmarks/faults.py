"""The fault run: real Kafka, Triton and workers, broken again and again.

It runs in parts, each with its own seed and servers. The first two have three brokers, and the
others one. Even parts redact and give records back. A finished part is kept in FOLDER and not run
again, so a run can be resumed, or shared out. After SIGTERM it deals no more faults, and keeps the
part as far as it got.
"""

import random
import shutil
import signal
import sys
import threading
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import orjson
import typer

from benchmarks.tables import print_table
from orthoner._base.settings import listed
from tests.harness.audit import Audit
from tests.harness.fault_run import fault_run
from tests.harness.faults import CLUSTER_FAULTS, FAULTS, GUARANTEES, Plan

_LONGEST_STALL_SECONDS = 15
_METHOD = """\
Each fault strikes the workers of both guarantees at once. They have session and transaction
time-outs of 4 s, and `--record-timeout 2`. A stall runs from a record's arrival to its
reply's, by the brokers' clock. The loss of a broker ends after 6 s, when the cluster gives it up.
Two parts have three brokers, and lose leaders and coordinators. Half of all faults cut connections.
"""
_CLUSTER_PARTS = 2
# How often each fault comes in a part. Quick ones come most.
_ON_THREE_BROKERS = dict.fromkeys(CLUSTER_FAULTS, 4) | {"broker_restart": 2, "cut_connections": 6}
_ON_ONE_BROKER = {
    "cut_connections": 62,
    "sigstop": 14,
    "sigkill": 12,
    "kill_tagging": 8,
    "sigterm": 6,
    "slow_record": 3,
    "join": 2,
    "add_partition": 2,
    "freeze_triton": 4,
    "triton_restart": 2,
    "broker_restart": 2,
}


def _plan(number: int, only: list[str]) -> Plan:
    is_cluster = number <= _CLUSTER_PARTS
    times = _ON_THREE_BROKERS if is_cluster else _ON_ONE_BROKER
    faults = only or [kind for kind, count in times.items() for _ in range(count)]
    shuffled = random.Random(number).sample(faults, len(faults))
    brokers = 3 if is_cluster else 1
    return Plan(shuffled, seed=number, rate=20, brokers=brokers, redacts=number % 2 == 0)


def _run_part(number: int, plan: Plan, folder: Path, enough: threading.Event) -> None:
    logs = folder / f"part-{number}"
    shutil.rmtree(logs, ignore_errors=True)
    logs.mkdir(parents=True)
    found = fault_run(plan, logs, enough)
    shutil.rmtree(logs / "data")
    audits = {guarantee: asdict(each) for guarantee, each in found.items()}
    (folder / f"part-{number}.json").write_bytes(orjson.dumps(audits))


def _column(parts: list[Audit]) -> dict[str, str]:
    def total(name: str) -> str:
        return f"{sum(getattr(each, name) for each in parts):,}"

    when_whole = max(each.longest_stall_when_whole for each in parts)
    seconds, fault = max((s, fault) for each in parts for fault, s in each.longest_stalls.items())
    return {
        "Faults": total("faults"),
        "Records": total("inputs"),
        "Lost": total("lost"),
        "Reordered": total("reordered"),
        "Wrong": total("wrong"),
        "Leaked": total("leaked"),
        "Doubled": total("duplicated"),
        "The longest stall after a fault had ended": f"{when_whole:.1f} s",
        "The longest with the fault's own time": f"{seconds:.1f} s, {fault.replace('_', ' ')}",
    }


def _is_harmed(guarantee: str, part: Audit) -> bool:
    doubled = part.duplicated if guarantee == "exactly-once" else 0
    is_slow = part.longest_stall_when_whole > _LONGEST_STALL_SECONDS
    return any((part.lost, part.reordered, part.wrong, part.leaked, doubled, is_slow))


def main(
    folder: Path,
    parts: int = 10,
    first_part: int = 1,
    only: Annotated[str, typer.Option(help="Each part's faults, with commas between.")] = "",
) -> None:
    """Sums up all parts in FOLDER. Exits with 1 if a guarantee is broken or a stall is too long."""
    known = FAULTS + CLUSTER_FAULTS
    kinds = listed(only)
    if not set(kinds) <= set(known):
        raise typer.BadParameter(f"choose from {', '.join(known)}.", param_hint="--only")
    enough = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: enough.set())
    for number in range(first_part, first_part + parts):
        if not (enough.is_set() or (folder / f"part-{number}.json").exists()):
            print(f"Part {number}", file=sys.stderr)
            _run_part(number, _plan(number, kinds), folder, enough)
    stored = [orjson.loads(each.read_bytes()) for each in folder.glob("part-*.json")]
    found = {name: [Audit(**each[name]) for each in stored] for name in GUARANTEES}
    first, second = map(_column, found.values())
    print(_METHOD)
    print_table(["", "At least once", "Exactly once"], ([n, first[n], second[n]] for n in first))
    raise typer.Exit(any(_is_harmed(name, each) for name in found for each in found[name]))


if __name__ == "__main__":
    typer.run(main)
