"""The fault run: real Kafka, Triton and workers, broken again and again.

It runs in parts, each with its own seed and servers. Even parts redact and give records back. A
finished part is kept in FOLDER and not run again, so a run can be resumed, or shared out. After
SIGTERM it deals no more faults, and keeps the part as far as it got.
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
"""
# Times in 100 faults, for those that take seconds. Each of the others comes once.
_OFTEN = {
    "cut_connections": 30,
    "sigkill": 13,
    "sigstop": 12,
    "kill_tagging": 12,
    "sigterm": 10,
    "slow_record": 5,
    "join": 4,
    "add_partition": 3,
    "freeze_triton": 3,
}


def _schedule(kinds: list[str], count: int, seed: int) -> list[str]:
    chance, schedule = random.Random(seed), []
    while len(schedule) < count:
        schedule += chance.sample(kinds, len(kinds))
    return schedule[:count]


def _run_part(number: int, schedule: list[str], folder: Path, enough: threading.Event) -> None:
    logs = folder / f"part-{number}"
    shutil.rmtree(logs, ignore_errors=True)
    logs.mkdir(parents=True)
    plan = Plan(schedule, seed=number, rate=20, brokers=3, redacts=number % 2 == 0)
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
    faults: Annotated[int, typer.Option(help="In each part.")] = 100,
    only: Annotated[str, typer.Option(help="These kinds alike, with commas between.")] = "",
) -> None:
    """Sums up all parts in FOLDER. Exits with 1 if a guarantee is broken or a stall is too long."""
    known = FAULTS + CLUSTER_FAULTS
    kinds = listed(only) or [each for each in known for _ in range(_OFTEN.get(each, 1))]
    if not set(kinds) <= set(known):
        raise typer.BadParameter(f"choose from {', '.join(known)}.", param_hint="--only")
    enough = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: enough.set())
    for number in range(first_part, first_part + parts):
        if not (enough.is_set() or (folder / f"part-{number}.json").exists()):
            print(f"Part {number}", file=sys.stderr)
            _run_part(number, _schedule(kinds, faults, number), folder, enough)
    stored = [orjson.loads(each.read_bytes()) for each in folder.glob("part-*.json")]
    found = {name: [Audit(**each[name]) for each in stored] for name in GUARANTEES}
    first, second = map(_column, found.values())
    print(_METHOD)
    print_table(["", "At least once", "Exactly once"], ([n, first[n], second[n]] for n in first))
    raise typer.Exit(any(_is_harmed(name, each) for name in found for each in found[name]))


if __name__ == "__main__":
    typer.run(main)
