"""Tuning as a user does it: a file of labels, `train`, `export`, and the served model."""

import shutil
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import orjson

from benchmarks.accuracy import pipeline_for
from orthoner._data.corpora.labelled import Span
from orthoner._pipeline.pipeline import Pipeline
from tests.harness.servers import ORTHONER


class Tuned(NamedTuple):
    pipeline: Pipeline
    seconds: float  # of `train`, by the clock
    printed: str


def written(path: Path, lang: str, texts: Iterable[str], spans: Iterable[list[Span]] = ()) -> Path:
    marks = iter(spans)
    records = (
        {"text": text, "lang": lang, "entities": [each._asdict() for each in next(marks, [])]}
        for text in texts
    )
    path.write_bytes(b"\n".join(map(orjson.dumps, records)))
    return path


@contextmanager
def tuned(run: Path, *arguments: object) -> Iterator[Tuned]:
    """`arguments` are those of `train`. The run folder stays, and the exported model does not."""
    began = time.perf_counter()
    printed = _output("train", *arguments, "--run", run)
    seconds, repository = time.perf_counter() - began, run / "repository"
    (run / "printed.txt").write_text(printed)
    model = _output("export", run, "--repository", repository).strip()
    try:
        yield Tuned(pipeline_for(model), seconds, printed)
    finally:
        shutil.rmtree(repository)


def _output(*arguments: object) -> str:
    return subprocess.check_output([*ORTHONER, *map(str, arguments)], text=True)
