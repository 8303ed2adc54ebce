"""`pick` against other choices, with a corpus's gold standing in for the labeller."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from random import Random
from statistics import fmean

import typer

from benchmarks.accuracy import pipeline_for
from benchmarks.described import LABELS, DescribedSet, Entities, described_sets
from benchmarks.tables import print_table
from benchmarks.tuning.trials import tuned, written
from orthoner._evaluation.picking.choice import Candidate, choose
from orthoner._model.folder import SMALL_MODEL, XL_MODEL

_CORPORA = ("smartdata", "nerel")  # never trained on, and with a dev part


@dataclass(frozen=True)
class _Disputed(Candidate):
    """A name is in doubt where the two models differ."""

    second: Entities = ()

    @cached_property
    def doubts(self) -> dict[str, float]:
        ours, theirs = (
            {(e["start"], e["text"], e["label"]) for e in each if e["label"] in LABELS}
            for each in (self.result["entities"], self.second)
        )
        return {text.casefold(): 1 / self.cost for _, text, _ in ours ^ theirs}


def _choices(pool: DescribedSet, count: int, draws: int) -> dict[str, list[list[int]]]:
    """A random one has at least as many sentences and words as the others."""
    small, xl = (pool.tagged(pipeline_for(each)) for each in (SMALL_MODEL, XL_MODEL))
    given = [(at, text, {"entities": small[at]}) for at, text in enumerate(pool.texts)]
    doubted = choose((Candidate(*each) for each in given), count)
    disputed = choose((_Disputed(*each, xl[each[0]]) for each in given), count)
    picks = [[each.number for each in own] for own in (doubted, disputed)]

    def words(numbers: Sequence[int]) -> int:
        return sum(len(pool.texts[at].split()) for at in numbers)

    def at_random(seed: int) -> list[int]:
        order, size = Random(seed).sample(range(len(given)), len(given)), count
        while words(order[:size]) < min(map(words, picks)):
            size += 1
        return sorted(order[:size])

    random = list(map(at_random, range(draws)))
    return {"Random": random, "`pick`": picks[:1], "Where small and XL differ": picks[1:]}


def _f1_after(pool: DescribedSet, numbers: list[int], scored: DescribedSet, epochs: int) -> float:
    spans = ([s for s in pool.spans[at] if s.label in (*LABELS, "?")] for at in numbers)
    with tempfile.TemporaryDirectory() as scratch:
        texts = (pool.texts[at] for at in numbers)
        labels = written(Path(scratch) / "labels.jsonl", pool.lang, texts, spans)
        flags = "--from", SMALL_MODEL, "--held-out", 0, "--epochs", epochs
        with tuned(Path(scratch) / "run", labels, *flags) as (pipeline, *_):
            return scored.scored(pipeline).f1()


def main(data: Path, count: int = 100, draws: int = 2, epochs: int = 10) -> None:
    """DATA is the folder of corpora. Only dev parts are used."""
    rows = []
    for name in _CORPORA:
        dev = next(described_sets(data, "dev", name))
        halves = slice(len(dev.texts) // 2), slice(len(dev.texts) // 2, None)
        pool, scored = (replace(dev, texts=dev.texts[h], spans=dev.spans[h]) for h in halves)
        choices = _choices(pool, count, draws)
        after = (fmean(_f1_after(pool, e, scored, epochs) for e in own) for own in choices.values())
        before = scored.scored(pipeline_for(SMALL_MODEL)).f1()
        rows.append([name, *(f"{each:.3f}" for each in (before, *after))])
    print(
        f"The small model learns {count} sentences of the first half of a dev part, for {epochs} "
        f"epochs, and is scored on the second half. The random figure is the mean of {draws}.\n"
    )
    print_table(["Entity F1", "Before", *choices], rows)


if __name__ == "__main__":
    typer.run(main)
