"""Spark's column function from Parquet to Parquet, beside `orthoner tag`. Needs Linux and Java."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import orjson
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import typer
from pyspark.sql import SparkSession

from benchmarks.speed.files import tag_rates
from benchmarks.speed.texts import Texts, write_texts
from benchmarks.tables import print_table
from orthoner._ops.local.server import LOOPBACK
from orthoner.spark import tag
from tests.harness.servers import ORTHONER

_FILES = 2
_WARM_ROWS = 2000


def _write_parquet(rows: list[dict[str, Any]], folder: Path) -> Path:
    folder.mkdir()
    for number in range(_FILES):
        pq.write_table(pa.Table.from_pylist(rows[number::_FILES]), folder / f"{number}.parquet")
    return folder


def _seconds(
    executors: int, warm: Path, source: Path, target: Path, cores: list[int]
) -> list[float]:
    """Of a job with next to no text, and of the real one, on a new cluster.

    Earlier jobs start Python and load the model, but show it no words.
    """
    seconds = []
    options = {"spark.ui.enabled": False, "spark.ui.showConsoleProgress": False}
    builder = SparkSession.builder.master(f"local-cluster[{executors},1,1024]").config(map=options)
    with builder.getOrCreate() as spark:
        for process in psutil.Process().children(recursive=True):
            for thread in process.threads():
                os.sched_setaffinity(thread.id, cores[:executors])
        for folder in (warm, warm, warm, source):
            began, frame = time.perf_counter(), spark.read.parquet(str(folder))
            frame.select("id", tag("text", "lang").alias("ner")).write.parquet(
                str(target), "overwrite"
            )
            seconds.append(time.perf_counter() - began)
    return seconds[-2:]


def _differing(texts: Texts, target: Path) -> int:
    def spans(entities: list[dict[str, Any]]) -> list[object]:
        return [(each["start"], each["end"], each["label"]) for each in entities]

    found = {row["id"]: spans(row["ner"]["entities"]) for row in pq.read_table(target).to_pylist()}
    results = map(
        orjson.loads, subprocess.check_output([*ORTHONER, "tag", texts.path]).splitlines()
    )
    return sum(found[each["id"]] != spans(each["entities"]) for each in results)


def main(data: Path, words: int = 1_000_000, repeats: int = 3) -> None:
    """DATA is the folder of corpora that docs/training.md describes."""
    os.environ.update(dict.fromkeys(["SPARK_LOCAL_IP", "SPARK_LOCAL_HOSTNAME"], LOOPBACK))
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_HOME=pyspark.__path__[0])
    os.environ.update(SPARK_SCALA_VERSION="2.13", JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1")
    cores = sorted(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        texts, target = write_texts(data, words, folder)["usual"], folder / "tagged"
        source = _write_parquet(list(map(orjson.loads, texts.lines())), folder / "source")
        greetings = [{"id": n, "lang": "en", "text": "Hello from Oslo."} for n in range(_WARM_ROWS)]
        warm = _write_parquet(greetings, folder / "warm")
        alone, rows = median(tag_rates(texts, (), repeats)), []
        for title, executors in {"Spark, one executor core": 1, "Spark, two": 2}.items():
            runs = [_seconds(executors, warm, source, target, cores) for _ in range(repeats)]
            rates = (
                texts.total / median(whole - fixed for fixed, whole in runs),
                texts.total / median(whole for _, whole in runs),
            )
            rows.append([title, *(f"{each:,.0f}, {each / alone:.0%}" for each in rates)])
        differing = _differing(texts, target)
    print(
        f"{texts.total:,} words in paragraphs, from Parquet to Parquet on a local cluster, which "
        "shares its executors' cores with the driver. The word cache starts empty. As `tag`'s "
        "start-up is left out, the first figure leaves out what a job takes with next to no text. "
        f"Medians of {repeats}. {differing} documents get other spans than `tag`'s.\n"
    )
    heading = ["Words a second, and share of `tag`'s", "The text alone", "The whole job"]
    print_table(heading, [["`tag`", f"{alone:,.0f}", ""], *rows])


if __name__ == "__main__":
    typer.run(main)
