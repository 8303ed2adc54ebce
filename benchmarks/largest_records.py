"""The largest legal record of each costly shape, through a worker under the chart's memory limit.

Linux only. The limit is set with RLIMIT_DATA, which also counts pages that are never touched.
"""

import os
import random
import re
import resource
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
from orthoner._worker.replies import MOST_ENTITIES
from tests.harness.servers import LARGEST_MESSAGE, ORTHONER, Process, Topics, broker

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


def _measured(address: str, value: bytes, folder: Path) -> str:
    """The CPU time from a warm start, the peak of resident memory, and what the record became."""
    topics = Topics.create(address, input=_ROOMY, output=_ROOMY, dead_letter=_ROOMY)
    with Process([*ORTHONER, "worker", *topics.flags()], folder / topics.group) as worker:
        process = psutil.Process(worker.popen.pid)
        process.rlimit(resource.RLIMIT_DATA, (_chart_limit(),) * 2)
        topics.publish([_document("Oslo")])
        topics.wait_until_committed(worker)
        before = sum(process.cpu_times()[:2])
        topics.publish([value])
        topics.wait_until_committed(worker, 900)
        seconds = sum(process.cpu_times()[:2]) - before
        status = Path(f"/proc/{process.pid}/status").read_text()
    peak = int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) / 1024
    errors = [dict(each.headers)["orthoner-error"] for each in topics.read(topics.dead_letter)]
    with topics.admin() as admin:
        admin.delete_topics([topics.input, topics.output, topics.dead_letter])
    return f"{seconds:.1f} s, {peak:,.0f} MiB, {errors[0].decode() if errors else 'a result'}"


def main(only: str = "") -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    print("| Shape | A tenth of the largest | The largest |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch, broker(Path(scratch)) as address:
        for name in listed(only) or _SHAPES:
            cells = (_measured(address, _SHAPES[name](share), Path(scratch)) for share in (0.1, 1))
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
