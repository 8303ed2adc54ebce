from typing import Annotated

import orjson
import typer

from orthoner._cli import groups
from orthoner._cli.options import require
from orthoner._cli.shared import AsJson, SourceName
from orthoner._service.process import exit_on_termination


def bench(
    source: SourceName,
    model: groups.Pipeline,
    messages: groups.Messages,
    cut: groups.UnscoredSource,
    connection: groups.Connection,
    processes: Annotated[int, typer.Option(min=1, max=256, help="Workers to start.")] = 1,
    exactly_once: Annotated[bool, typer.Option("--exactly-once", help="Use transactions.")] = False,
    load: Annotated[
        float, typer.Option(min=0.01, max=1, help="The share of full speed to time latency at.")
    ] = 0.5,
    as_json: AsJson = False,
) -> None:
    """Measure throughput and latency with your documents, broker and Triton.

    It creates three topics named orthoner-bench-*, runs workers here, and deletes the topics.
    Each document is sent once, as a repeated one would only measure the cache.

    `orthoner bench topic:documents --limit 20000 --bootstrap localhost:9092 --processes 2`
    """
    from orthoner._ops.bench import Bench, read_sample

    require(connection, "bootstrap")
    exit_on_termination(1)
    sample = read_sample(source, cut, connection, messages)
    report = Bench(connection, model, messages, processes, exactly_once).run(sample, load)
    if as_json:
        print(orjson.dumps(report).decode())
        return
    print(
        f"Full speed: {report['documents_per_second']:,.0f} documents and "
        f"{report['words_per_second']:,.0f} words a second, over {report['seconds']:.1f} s.\n"
        f"Latency at {report['paced_documents_per_second']:,.0f} documents a second: "
        + ", ".join(f"{name} {value:.0f} ms" for name, value in report["latency_ms"].items())
    )
