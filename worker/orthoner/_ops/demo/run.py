"""Starts the servers and a worker, sends documents through, and prints what came back."""

import logging
import time
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing
from pathlib import Path

import orjson
from rich.console import Console
from rich.text import Text

from orthoner._base.background import in_background
from orthoner._base.errors import SetupError
from orthoner._base.terminal import console, printable
from orthoner._data.sources.file import DocumentFile
from orthoner._messages.documents import MAX_RECORD_BYTES, Decoder, Document
from orthoner._messages.settings import MessageSettings
from orthoner._model.folder import find_model
from orthoner._ops.demo import brokers
from orthoner._ops.demo.brokers import BROKER_PROPERTIES, SETTINGS, DemoBroker
from orthoner._ops.highlighting import highlighted
from orthoner._ops.local.kafka import local_cluster, missing_tools
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.settings import PipelineSettings
from orthoner._transport.settings import SourceSettings
from orthoner._transport.transport import Message
from orthoner._worker.loop import Worker
from orthoner._worker.replies import Replier

_SAMPLES = Path(__file__).with_name("samples.jsonl")
_SAMPLE_COPIES = 500
_SHOWN_DOCUMENTS = 30
_SHOWN_CHARACTERS = 400

_progress = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


def run_demo(file: Path | None, model: str, through_triton: bool) -> None:
    decoder = Decoder()
    items = DocumentFile(file or _SAMPLES, SourceSettings(), decoder).items
    # Cut just past the limit, so that the broker takes it and the worker explains it.
    values = [(item.value or b"")[: MAX_RECORD_BYTES + 1] for item in items]
    if not values:
        raise SetupError(f"{file} holds no documents. Give one on each line.")
    logging.getLogger("orthoner._worker").setLevel(logging.WARNING)
    logging.getLogger("orthoner._transport.kafka").setLevel(logging.WARNING)
    logging.getLogger("kafka").setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        triton = _start_triton(stack, model) if through_triton else ""
        pipeline = load_pipeline(PipelineSettings.of(model=model, triton=triton), MessageSettings())
        stack.enter_context(closing(pipeline))
        broker = _start_broker(stack)
        replier = Replier(pipeline, decoder, SETTINGS.output, SETTINGS.dead_letter)
        worker = Worker(broker.connect, replier, SETTINGS)
        running = in_background(worker.run)
        stack.callback(wait, [running])
        stack.callback(worker.stop)

        seconds = _send(broker, values, worker, running)
        _show(broker, values, decoder)
        timed = f"{len(values):,} documents, start-up included"
        if file is None:
            values *= _SAMPLE_COPIES
            seconds = _send(broker, values, worker, running)
            timed = f"these samples {_SAMPLE_COPIES} times over, so with warm caches"
        console.print(f"\n{len(values) / seconds:,.0f} documents a second, end to end ({timed}).")


def _start_triton(stack: ExitStack, model: str) -> str:
    from orthoner._ops.local.triton import local_triton

    _progress.print("Starting NVIDIA Triton...")
    server = stack.enter_context(local_triton(find_model(model).absolute().parent.parent))
    _progress.print(f"Triton is ready on {server.address}.")
    return server.address


def _start_broker(stack: ExitStack) -> DemoBroker:
    if missing := missing_tools():
        _progress.print(
            f"Kafka needs {' and '.join(missing)}, which this machine lacks. "
            "Running the same worker on the in-memory transport instead."
        )
        return brokers.in_memory()
    _progress.print("Starting Apache Kafka...")
    server = stack.enter_context(local_cluster(overrides=BROKER_PROPERTIES))[0].server
    _progress.print(f"Kafka is ready on {server.address}.")
    return brokers.on_kafka(stack, server.address)


def _send(broker: DemoBroker, values: list[bytes], worker: Worker, running: Future[None]) -> float:
    """The seconds from publishing the first value to the worker's commit of the last."""
    started, goal = time.perf_counter(), worker.committed + len(values)
    broker.publish([Message(SETTINGS.input[0], None, value, []) for value in values])
    while worker.committed < goal:
        if wait([running], 0.02).done:
            running.result()
    return time.perf_counter() - started


def _show(broker: DemoBroker, values: list[bytes], decoder: Decoder) -> None:
    results = [orjson.loads(each.value or b"") for each in broker.records(SETTINGS.output)]
    letters = [dict(each.headers) for each in broker.records(SETTINGS.dead_letter)]
    console.print()
    for result in results[:_SHOWN_DOCUMENTS]:
        document = decoder.from_bytes(values[result["source"]["offset"]], "")
        if isinstance(document, Document):
            label = Text(f"{result['lang']:<4}{result['lang_source']:<10}", "dim")
            console.print(label, highlighted(document.text, result, _SHOWN_CHARACTERS), sep="")
    for headers in letters[:_SHOWN_DOCUMENTS]:
        number, detail = int(headers["orthoner-offset"]) + 1, headers["orthoner-detail"].decode()
        console.print(f"Document {number} became a dead letter. {printable(detail)}", style="red")
    entities = sum(len(result["entities"]) for result in results)
    console.print(
        f"\n{len(results):,} results with {entities:,} entities, {len(letters):,} dead letters."
        + (" `orthoner tag` prints them all." if len(values) > _SHOWN_DOCUMENTS else "")
    )
