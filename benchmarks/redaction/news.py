"""How much of persons' names `--redact PER` removes from news and tweets, and what else goes."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import orjson
import typer

from benchmarks.accuracy import pipeline_for
from benchmarks.described import DescribedSet, described_sets
from benchmarks.tables import print_table
from orthoner._annotators.redaction.settings import RedactionSettings
from orthoner._messages.documents import Document
from orthoner._pipeline.pipeline import Pipeline

_NAME, _OTHER, _UNCOUNTED = range(3)
_FLOOR = 0.95


def _sets(data: Path, part: str) -> Iterator[tuple[str, DescribedSet]]:
    """Those of news or tweets in which every person is marked."""
    for path in sorted(data.glob("corpora/*/about.json")):
        about = orjson.loads(path.read_bytes())
        genre = "Tweets" if about["genre"].startswith("tweets") else "News"
        if genre.lower() in about["genre"] and "PER" in about["complete"]:
            yield from ((genre, each) for each in described_sets(data, part, path.parent.name))


def _counts(pipeline: Pipeline, gold: DescribedSet, most: int) -> np.ndarray:
    """[removed or all, name or other], in characters without spaces."""
    chosen = np.unique(np.linspace(0, len(gold.texts) - 1, most).astype(int)).tolist()
    results = pipeline.process([Document(at, gold.texts[at], gold.lang) for at in chosen])
    counts = np.zeros((2, 3), int)
    for at, result in zip(chosen, results, strict=True):
        text = gold.texts[at]
        kinds, is_removed = np.full(len(text), _OTHER), np.zeros(len(text), bool)
        for start, end, label in gold.spans[at]:
            kinds[start:end] = {"PER": _NAME, "?": _UNCOUNTED}.get(label, _OTHER)
        kinds[np.fromiter(map(str.isspace, text), bool)] = _UNCOUNTED
        for entity in result["entities"]:
            is_removed[entity["start"] : entity["end"]] = entity["label"] == "PER"
        counts += [np.bincount(each, minlength=3) for each in (kinds[is_removed], kinds)]
    return counts[:, :_UNCOUNTED]


def main(
    data: Path,
    part: str = "test",
    model: str = "",
    threshold: list[float] | None = None,
    sentences: int = 1000,
) -> None:
    """DATA is the folder of corpora. Try thresholds with `--part dev`, and never on the tests.

    Of a set of news it takes `sentences`, evenly spread. Each is a document of its own.
    """
    sets = list(_sets(data, part))
    for bar in threshold or [RedactionSettings().redact_threshold]:
        pipeline = pipeline_for(model, redact="PER", redact_threshold=bar)
        totals, rows, short = defaultdict(int), [], []
        for genre, gold in sets:
            counts = _counts(pipeline, gold, sentences if genre == "News" else len(gold.texts))
            name, recall = f"{gold.corpus} {gold.lang}", counts[0, _NAME] / counts[1, _NAME]
            totals[genre] += counts
            rows += [(name, counts)] if genre == "Tweets" else []
            short += [f"{name} {recall:.1%}"] if recall < _FLOOR else []
        print(f"{pipeline.model} at {bar}, on {len(sets)} {part} sets.")
        print(f"Under {_FLOOR:.0%}: {', '.join(short) or 'none'}.\n")
        print_table(
            ["Text", "Characters of names", "Removed", "Other text lost"],
            (
                [name, f"{every[_NAME]:,}", *(f"{share:.1%}" for share in removed / every)]
                for name, (removed, every) in [*sorted(totals.items()), *rows]
            ),
        )


if __name__ == "__main__":
    typer.run(main)
