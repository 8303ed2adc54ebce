"""What 300 labelled documents gain, and what they cost elsewhere."""

import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

import orjson

from benchmarks.accuracy import MAIN, TestSet, pipeline_for
from benchmarks.described import LABELS, DescribedSet
from benchmarks.tables import print_table
from benchmarks.tuning.support_tickets import tickets
from benchmarks.tuning.trials import marked, part
from orthoner._data.corpora.labelled import Span
from orthoner._evaluation.predictions import ModelPredictor
from orthoner._model.folder import SMALL_MODEL
from orthoner_train.data.examples import LabelledText
from tests.harness.servers import measured

_DOCUMENTS = 300


def _tickets(name: str, labels: list[str]) -> list[LabelledText]:
    return [
        LabelledText(
            "en", each["text"], [Span(**e) for e in each["entities"] if e["label"] in labels]
        )
        for each in tickets(_DOCUMENTS, name)
    ]


def _tuned(name: str, documents: Iterable[LabelledText], folder: Path) -> str:
    """With the command's defaults: the language is detected, and a tenth is held out."""
    records = ({"text": d.text, "entities": [s._asdict() for s in d.spans]} for d in documents)
    labels, run = folder / f"{name}.jsonl", folder / f"{name}-run"
    labels.write_bytes(b"\n".join(map(orjson.dumps, records)))
    began = time.perf_counter()
    seconds = measured("train", labels, "--from", SMALL_MODEL, "--name", name, "--run", run)[0]
    print(f"{name}: {time.perf_counter() - began:.0f} s, and {seconds:.0f} s of CPU.", flush=True)
    measured("export", run, "--repository", folder)
    return str(folder / name)


def forgetting(data: Path) -> None:
    """Tunes with the command, and scores from raw text through the served pipeline."""
    taught = {
        "smartdata": marked(part(data, "smartdata", "dev"))[:_DOCUMENTS],
        "tickets": _tickets("train", ["PLAN"]),
    }
    test = _tickets("test", [*LABELS, "PLAN"])
    texts, spans = [each.text for each in test], [list(each.spans) for each in test]
    plans = DescribedSet("tickets", "en", "measure", [*LABELS, "PLAN"], texts, spans)
    domain, news = part(data, "smartdata", "test"), part(data, "worldwide", "test")
    sets = [TestSet.read(data, name) for name in MAIN]
    titles = ["smartdata", "Tickets, PLAN", "Tickets, the rest", "English news", "The 16 sets"]
    columns = []
    with tempfile.TemporaryDirectory() as scratch:
        tuned = [_tuned(name, documents, Path(scratch)) for name, documents in taught.items()]
        for pipeline in map(pipeline_for, [SMALL_MODEL, *tuned]):
            each_set = [each.f1(ModelPredictor(pipeline)) for each in sets]
            on_tickets = plans.scored(pipeline)
            own = [domain.scored(pipeline).f1(), on_tickets.f1("PLAN"), on_tickets.f1()]
            columns.append([*own, news.scored(pipeline).f1(), fmean(each_set), *each_set])
    rows = zip([*titles, *MAIN], *columns, strict=True)
    cells = [[title, *(f"{f1:.4f}" for f1 in own)] for title, *own in rows]
    print_table(["Test", "Before", *taught], cells)
