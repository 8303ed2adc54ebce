"""`pick` against a random choice, with a corpus's gold standing in for the labeller."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

from benchmarks.accuracy import pipeline_for
from benchmarks.tables import print_table
from benchmarks.tuning.trials import marked, part, tuned_f1, words_in
from orthoner._evaluation.picking.choice import Candidate, choose
from orthoner._messages.documents import Document
from orthoner._model.folder import SMALL_MODEL
from orthoner_train.data.examples import LabelledText

_CORPORA = ("smartdata", "nerel")  # never trained on, and with a dev part to choose from


def picked(pool: Sequence[LabelledText], count: int) -> list[LabelledText]:
    results = pipeline_for(SMALL_MODEL).process([Document(0, e.text, e.lang) for e in pool])
    candidates = (Candidate(at, pool[at].text, each) for at, each in enumerate(results))
    return [pool[each.number] for each in choose(candidates, count)]


def _at_random(
    pool: Sequence[LabelledText], like: Sequence[LabelledText], seed: int
) -> list[LabelledText]:
    """At least as many sentences, and at least as many words."""
    shuffled, count = Random(seed).sample(pool, len(pool)), len(like)
    while words_in(shuffled[:count]) < words_in(like):
        count += 1
    return shuffled[:count]


def picking(data: Path, count: int = 100, draws: int = 3, corpus: list[str] | None = None) -> None:
    """Chooses from a dev part, and scores on its test part."""
    rows = []
    for name in corpus or _CORPORA:
        pool, test = (marked(part(data, name, each)) for each in ("dev", "test"))
        best = picked(pool, count)
        choices = {"pick": best} | {f"random {n}": _at_random(pool, best, n) for n in range(draws)}
        for title, own in choices.items():
            row = tuned_f1(own, test)
            sizes = [f"{len(own)} of {len(pool)}", str(words_in(own))]
            rows.append([name, title, *sizes, f"{row.before:.3f}", f"{row.after:.3f}"])
            print(*rows[-1], flush=True)
    print_table(["Corpus", "Choice", "Sentences", "Words", "Before", "After"], rows)
