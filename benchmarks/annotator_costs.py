"""The speed and memory of `tag` with personal data, redaction and linking, against none."""

import tempfile
from collections import defaultdict
from itertools import product
from pathlib import Path

import orjson
import typer

from benchmarks.redaction.gold import documents
from benchmarks.speed.texts import Texts, write_texts
from benchmarks.tables import print_table
from tests.harness.servers import measured

_REDACTING = ("--redact", "personal")
_FLAGS = {
    "none": (),
    "`--pii`": ("--pii",),
    "`--redact personal`": _REDACTING,
    "`--redact personal --link`": (*_REDACTING, "--link"),
}


def _figures(texts: Texts, runs: int) -> dict[str, tuple[float, float]]:
    """Words a CPU second, and peak megabytes. The flags take turns, and the fastest run counts.

    The time of the first twentieth is taken off, as start-up and what each language loads once.
    """
    first = texts.start(texts.total // 20)
    times = defaultdict(list)
    for _, (name, flags), each in product(range(runs), _FLAGS.items(), (first, texts)):
        times[name, each.path].append(measured("tag", each.path, *flags))
    figures = {}
    for name in _FLAGS:
        (start_up, _), (whole, memory) = (min(times[name, each.path]) for each in (first, texts))
        figures[name] = (texts.total - first.total) / (whole - start_up), memory
    return figures


def main(data: Path, words: int = 1_000_000, runs: int = 1) -> None:
    """DATA is the folder of corpora that docs/training.md describes."""
    with tempfile.TemporaryDirectory() as scratch:
        prose = write_texts(data, words, Path(scratch))["usual"]
        cases = documents(data, "meddocan", "train")
        dense = [{"lang": each.lang, "text": each.text} for each in cases]
        path = Path(scratch) / "cases.jsonl"
        path.write_bytes(b"\n".join(map(orjson.dumps, dense)))
        inputs = {
            "Wikipedia, in documents of 200 words": prose,
            "Clinical cases, full of personal data": Texts(
                path, [len(each["text"].split()) for each in dense]
            ),
        }
        for title, texts in inputs.items():
            figures = _figures(texts, runs)
            plain_speed, plain_memory = figures["none"]
            print_table(
                [title, "Words a CPU second", "Of plain", "More memory, MB"],
                (
                    [
                        name,
                        f"{speed:,.0f}",
                        f"{speed / plain_speed:.0%}",
                        f"{mb - plain_memory:.0f}",
                    ]
                    for name, (speed, mb) in figures.items()
                ),
            )


if __name__ == "__main__":
    typer.run(main)
