import os
import tempfile
from pathlib import Path
from statistics import median
from typing import Annotated

import typer

from benchmarks.speed import files
from benchmarks.speed.streams import Streams
from benchmarks.speed.texts import write_texts
from benchmarks.speed.trade_off import trade_off
from tests.harness.servers import LocalServer, broker


def main(
    data: Path,
    words: int = 1_000_000,
    repeats: int = 3,
    plot: Path = Path("docs/images/speed.png"),
    details: Annotated[bool, typer.Option(help="Also accuracy, stages and start-up.")] = False,
    kafka: Annotated[bool, typer.Option(help="Also from Kafka to Kafka.")] = False,
) -> None:
    """DATA is the folder of corpora that docs/training.md describes. Needs Linux and two cores."""
    core, other, *_ = sorted(os.sched_getaffinity(0), reverse=True)
    os.sched_setaffinity(0, {core})
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sizes = write_texts(data, words, folder)
        usual = sizes["usual"]
        spacy, small_rate = files.throughput(sizes, repeats)
        if details:
            trade_off(data, usual, median(spacy.rates), small_rate, plot)
            files.stages(usual)
            files.start_up(usual, repeats)
            files.two_processes(usual, (core, other))
        if kafka:
            os.sched_setaffinity(0, {other})
            with broker(folder) as bootstrap, LocalServer("triton", folder) as triton:
                streams = Streams(bootstrap, triton.ready().address, core, folder)
                streams.costs(usual, spacy, repeats)
                streams.merging(sizes["short"])
                streams.idle()


typer.run(main)
