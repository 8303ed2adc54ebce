"""What rules, a list of names and fine-tuning give and cost."""

import random
import tempfile
import time
from pathlib import Path

import typer

from benchmarks.scoring import corpus_items, score
from benchmarks.speed.texts import write_texts
from benchmarks.tables import print_table
from orthoner._evaluation.predictions import ModelPredictor
from orthoner._messages.settings import MessageSettings
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.settings import PipelineSettings
from tests.harness.servers import measured

_RULED = {
    ("turkish-wiki/tr-test.tsv.gz", "tr", 0): ["DATE", "TIME", "MONEY", "PERCENT"],
    ("thainer/th.tsv.gz", "th", 0.9): ["DATE", "TIME", "MONEY", "PERCENT"],
    ("masakhaner/sw-test.txt.gz", "sw", 0): ["DATE"],
    ("masakhaner/yo-test.txt.gz", "yo", 0): ["DATE"],
}
_NAMES = 100_000


def _predictor(**settings: object) -> ModelPredictor:
    return ModelPredictor(load_pipeline(PipelineSettings.of(**settings), MessageSettings()))


def _rules(data: Path) -> None:
    predictor, rows = _predictor(rules=True), []
    for (name, lang, start), labels in _RULED.items():
        report = score(predictor, corpus_items(data / "ner" / name, lang, start), lang, labels)
        for label, exact in report["entity"]["labels"].items():
            tokens = report["token"]["labels"][label]
            figures = (exact["f1"], tokens["precision"], tokens["recall"])
            rows.append([lang, label, str(exact["support"]), *(f"{x:.2f}" for x in figures)])
    print_table(["Language", "Label", "Gold", "Entity F1", "Token P", "Token R"], rows)


def _costs(data: Path, folder: Path) -> None:
    texts = write_texts(data, 1_000_000, folder)["usual"]
    # Names begin with words of the text, so that look-ups do not fail at once.
    words = sorted({w for w in texts.path.read_text().split() if w.isalpha() and w.istitle()})
    chance, names, one = random.Random(0), folder / "names.csv", folder / "one.jsonl"
    chosen = {" ".join(chance.sample(words, chance.randint(2, 3))) for _ in range(_NAMES)}
    names.write_text("".join(f"{name},ORG\n" for name in sorted(chosen)))
    one.write_bytes(texts.lines()[0])
    rows = []
    for flags in ((), ("--names", names), ("--rules",)):
        start_up, whole = (measured("tag", path, *flags)[0] for path in (one, texts.path))
        each = 1e6 * (whole - start_up) / texts.total
        rows.append([flags[0] if flags else "none", f"{start_up:.1f}", f"{each:.1f}"])
    print_table(["Flag", "Start-up, s", "CPU µs a word"], rows)


def _fine_tuning(data: Path, folder: Path) -> None:
    """Turkish Wiki NER has 19 types, most of them new to the model."""
    began = time.perf_counter()
    labels = data / "ner/turkish-wiki/tr-dev.tsv.gz"
    measured("train", labels, "--from", "multilingual-small", "--lang", "tr", "--run", folder / "run")
    print(f"Fine-tuning took {time.perf_counter() - began:.0f} s.\n")
    measured("export", folder / "run", "--repository", folder)
    models = [_predictor(model="multilingual-small"), _predictor(model=str(folder / "custom"))]
    tests = [
        ("turkish-wiki/tr-test.tsv.gz", "tr", ["DATE", "TITLE", "MONEY", "CARDINAL"]),
        ("turkish-wiki/tr-test.tsv.gz", "tr", ["PER", "LOC", "ORG"]),
        ("wikigold/en-test.txt.gz", "en", ["PER", "LOC", "ORG"]),
    ]
    rows = []
    for name, lang, scored in tests:
        items = corpus_items(data / "ner" / name, lang)
        f1 = (score(each, items, lang, scored)["entity"]["micro"]["f1"] for each in models)
        rows.append([name, ", ".join(scored), *(f"{each:.3f}" for each in f1)])
    print_table(["Test", "Labels", "Before", "After"], rows)


def main(data: Path) -> None:
    """DATA is the folder of corpora that docs/training.md describes."""
    with tempfile.TemporaryDirectory() as scratch:
        _rules(data)
        _costs(data, Path(scratch))
        _fine_tuning(data, Path(scratch))


if __name__ == "__main__":
    typer.run(main)
