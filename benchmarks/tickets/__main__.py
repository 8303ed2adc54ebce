import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import orjson
import typer

from benchmarks.tables import print_table
from benchmarks.tickets.generated import PHRASES, tickets
from orthoner._annotators.pii import PII
from orthoner._annotators.pii.finder import PersonalData
from orthoner._data.corpora.labelled import Span
from orthoner._evaluation.scoring import EntityCounts

Found = tuple[list[list], float]  # each ticket's spans, and the CPU seconds of finding them


def _ours(every: list[dict]) -> Found:
    finder = PersonalData()
    for _ in ("warming up", "timed"):
        began = time.process_time()
        found = [list(finder.matches(ticket["text"], ticket["lang"])) for ticket in every]
    return found, time.process_time() - began


def _presidio(every: list[dict], python: Path) -> Found:
    job = {"tickets": every, "regions": {lang: own["regions"] for lang, own in PHRASES.items()}}
    script = Path(__file__).parents[1] / "peers" / "run_presidio.py"
    return orjson.loads(subprocess.check_output([python, script], input=orjson.dumps(job)))


def _cells(every: list[dict], found: list[list], shows_errors: bool) -> Iterator[str]:
    exact, touching = EntityCounts(), EntityCounts()
    for ticket, own in zip(every, found, strict=True):
        gold, spans = [Span(**each) for each in ticket["entities"]], [Span(*each) for each in own]
        exact.add(gold, spans)
        touching.add(gold, list({_touched(span, gold) for span in spans}))
        for span in set(gold) ^ set(spans) if shows_errors else ():
            around = ticket["text"][max(span.start - 20, 0) : span.end]
            print("missed" if span in gold else "wrong", span.label, ticket["lang"], repr(around))
    for label in PII:
        figures = (counts.figures([label]) for counts in (exact, touching))
        yield " | ".join(f"{each['recall']:.3f}, {each['precision']:.3f}" for each in figures)


def _touched(span: Span, gold: list[Span]) -> Span:
    own = (g for g in gold if g.label == span.label and g.start < span.end and span.start < g.end)
    return next(own, span)


def main(
    presidio: Path | None = None, count: int = 3000, seed: int = 0, errors: bool = False
) -> None:
    """PRESIDIO is a Python with presidio-analyzer. Seed 0 is the test: work on others."""
    every = list(tickets(count, seed))
    systems = {"orthoner": _ours(every)}
    if presidio:
        systems["Presidio"] = _presidio(every, presidio)
    for name, (found, seconds) in systems.items():
        print(f"{name}: {count / seconds:,.0f} tickets a CPU second.\n")
        rows = zip(PII, _cells(every, found, errors), strict=True)
        print_table(["Recall, precision", "Exact spans", "Any overlap"], rows)


typer.run(main)
