"""The largest legal record of each costly shape, in a worker, beside the chart's memory limit.

Linux only. It adds up the peaks of the worker's two processes, which need not coincide, and exits
with 1 if the sum is over the limit.
"""

import os
import random
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

import orjson
import psutil
import typer
import yaml

from orthoner._base.bundled import bundled
from orthoner._base.settings import listed
from orthoner._messages.documents import MAX_RECORD_BYTES, MAX_TEXT_CHARACTERS
from orthoner._service.tagging_process import MOST_ENTITIES
from tests.harness.servers import LARGEST_MESSAGE, ORTHONER, Process, Topics, broker, cpu_seconds

_ROOM = MAX_RECORD_BYTES - 100
_ROOMY = {"max.message.bytes": str(LARGEST_MESSAGE)}
_MOST_NAMES_SHARE = MOST_ENTITIES * len("Oslo, ") / MAX_TEXT_CHARACTERS
_NAMES = ["Oslo", "Lima", "Anna", "Rome", "NATO", "Omar", "Sony", "Iran"]


def _document(text: str) -> bytes:
    return orjson.dumps({"text": text, "lang": "en"})


def _names(share: float) -> bytes:
    count = int(share * MAX_TEXT_CHARACTERS) // len("Oslo, ")
    return _document(", ".join(random.Random(0).choices(_NAMES, k=count)))


def _ligatures(share: float) -> bytes:
    """Each is 18 letters once it is normalised."""
    return _document("\ufdfa" * (int(share * _ROOM) // 3))


def _ignored(item: bytes) -> Callable[[float], bytes]:
    def record(share: float) -> bytes:
        items = (item + b",") * (int(share * _ROOM) // (len(item) + 1) - 1) + item
        return b'{"text": "Oslo", "lang": "en", "ignored": [%s]}' % items

    return record


_SHAPES = {
    "names": _names,
    "a million names": lambda share: _names(share * _MOST_NAMES_SHARE),
    "ligatures": _ligatures,
    "nested arrays": _ignored(b"[" * 100 + b"]" * 100),
    "nested objects": _ignored(b'{"":' * 100 + b"0" + b"}" * 100),
}


def _chart_limit() -> int:
    values = yaml.safe_load(bundled("deploy/helm/orthoner/values.yaml").read_text())
    return int(values["worker"]["resources"]["limits"]["memory"].removesuffix("Mi")) * 2**20


def _peak_bytes(pid: int) -> int:
    processes = (pid, *(each.pid for each in psutil.Process(pid).children()))
    statuses = (Path(f"/proc/{each}/status").read_text() for each in processes)
    return 1024 * sum(int(re.findall(r"VmHWM:\s+(\d+)", each)[0]) for each in statuses)


def _measured(address: str, value: bytes, folder: Path) -> tuple[float, int, str]:
    """The CPU time from a warm start, the peak of resident memory, and what the record became."""
    topics = Topics.create(address, input=_ROOMY, output=_ROOMY, dead_letter=_ROOMY)
    with Process([*ORTHONER, "worker", *topics.flags()], folder / topics.group) as worker:
        topics.publish([_document("Oslo")])
        topics.wait_until_committed(worker)
        before = cpu_seconds(worker.popen.pid)
        topics.publish([value])
        topics.wait_until_committed(worker, 900)
        seconds, peak = cpu_seconds(worker.popen.pid) - before, _peak_bytes(worker.popen.pid)
    errors = [dict(each.headers)["orthoner-error"] for each in topics.read(topics.dead_letter)]
    with topics.admin() as admin:
        admin.delete_topics([topics.input, topics.output, topics.dead_letter])
    return seconds, peak, errors[0].decode() if errors else "a result"


def main(only: str = "") -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    print("| Shape | A tenth of the largest | The largest |\n|---|---|---|")
    peaks = []
    with tempfile.TemporaryDirectory() as scratch, broker(Path(scratch)) as address:
        for name in listed(only) or _SHAPES:
            found = [_measured(address, _SHAPES[name](share), Path(scratch)) for share in (0.1, 1)]
            cells = (f"{cpu:.1f} s, {peak / 2**20:,.0f} MiB, {kind}" for cpu, peak, kind in found)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
            peaks += [peak for _, peak, _ in found]
    raise typer.Exit(int(max(peaks) > _chart_limit()))


if __name__ == "__main__":
    typer.run(main)
