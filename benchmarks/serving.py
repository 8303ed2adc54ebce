"""`orthoner serve` against `orthoner tag`, on the same paragraphs. Pin it to one core, on Linux."""

import re
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Annotated

import typer

from benchmarks.speed.texts import Texts, write_texts
from benchmarks.tables import print_table
from tests.harness.servers import ORTHONER, Process, cpu_seconds, measured

_PARAGRAPHS = 32
_FIRST = b'{"text": "It is raining in Lisbon.", "lang": "en"}'

Seconds = tuple[float, float]  # by the clock, and of CPU


def _tag_seconds(path: Path) -> Seconds:
    began = time.perf_counter()
    cpu = measured("tag", path)[0]
    return time.perf_counter() - began, cpu


def _tagging(texts: Texts) -> Seconds:
    """Without start-up."""
    one = texts.path.with_name("one.jsonl")
    one.write_bytes(_FIRST)
    fixed, whole = _tag_seconds(one), _tag_seconds(texts.path)
    return whole[0] - fixed[0], whole[1] - fixed[1]


def _post(port: int, bodies: Sequence[bytes]) -> None:
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for body in bodies:
            connection.request("POST", "/v1/tag", body)
            response = connection.getresponse()
            if b'"entities"' not in response.read():
                raise RuntimeError(f"the server answered {response.status}")


def _serving(texts: Texts, size: int, clients: int) -> Seconds:
    """A new server each time, so that its cache of words starts empty as that of `tag` does."""
    lines = texts.lines()
    bodies = [b"[%b]" % b",".join(lines[n : n + size]) for n in range(0, len(lines), size)]
    with Process([*ORTHONER, "serve", "--port", 0], texts.path.with_name("serve.log")) as server:
        port = int(re.search(r"ready on .*:(\d+)", server.wait_for("is ready on").output)[1])
        _post(port, [_FIRST])
        began, used = time.perf_counter(), cpu_seconds(server.popen.pid)
        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(_post, [port] * clients, [bodies[n::clients] for n in range(clients)]))
        return time.perf_counter() - began, cpu_seconds(server.popen.pid) - used


def main(
    data: Annotated[Path, typer.Argument(help="The folder of corpora.")],
    words: int = 300_000,
    repeats: int = 3,
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        texts = write_texts(data, words, Path(scratch))["usual"]
        runs = {
            "`tag`": lambda: _tagging(texts),
            f"`serve`, {_PARAGRAPHS} a request, 1 client": lambda: _serving(texts, _PARAGRAPHS, 1),
            "`serve`, 1 a request, 16 clients": lambda: _serving(texts, 1, 16),
        }
        rounds = [[run() for run in runs.values()] for _ in range(repeats)]
    rates = [
        [texts.total / median(seconds) for seconds in zip(*own, strict=True)]
        for own in zip(*rounds, strict=True)
    ]
    rows = [
        [
            name,
            f"{wall:,.0f}",
            f"{wall / rates[0][0]:.0%}",
            f"{cpu:,.0f}",
            f"{cpu / rates[0][1]:.0%}",
        ]
        for name, (wall, cpu) in zip(runs, rates, strict=True)
    ]
    print_table(
        ["Paragraphs", "Words a second", "Of `tag`", "Words a CPU second", "Of `tag`"], rows
    )


if __name__ == "__main__":
    typer.run(main)
