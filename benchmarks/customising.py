"""How well `--rules` finds dates, times, money and percentages."""

from pathlib import Path

import typer

from benchmarks.scoring import corpus_items, score
from benchmarks.tables import print_table
from orthoner._evaluation.predictions import ModelPredictor
from orthoner._messages.settings import MessageSettings
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.settings import PipelineSettings

# Each corpus with its file, its language, where its test part begins, and the labels that it has
# more than a few of.
_CORPORA = {
    "Turkish Wiki NER": ("turkish-wiki/tr-test.tsv.gz", "tr", 0, ["DATE"]),
    "Thai NER": ("thainer/th.tsv.gz", "th", 0.9, ["DATE", "TIME", "MONEY"]),
    "MasakhaNER, Swahili": ("masakhaner/sw-test.txt.gz", "sw", 0, ["DATE"]),
    "MasakhaNER, Yoruba": ("masakhaner/yo-test.txt.gz", "yo", 0, ["DATE"]),
}


def main(data: Path) -> None:
    """DATA is the folder of corpora that docs/training.md describes."""
    predictor = ModelPredictor(load_pipeline(PipelineSettings.of(rules=True), MessageSettings()))
    rows = []
    for corpus, (name, lang, start, labels) in _CORPORA.items():
        report = score(predictor, corpus_items(data / "ner" / name, lang, start), lang, labels)
        for label in labels:
            exact, tokens = (report[each]["labels"][label] for each in ("entity", "token"))
            figures = (exact["f1"], tokens["precision"], tokens["recall"])
            rows.append([corpus, label, str(exact["support"]), *(f"{x:.2f}" for x in figures)])
    print("`--rules` mostly finds part of a longer gold span, so its recall is the lower.\n")
    columns = ["Corpus", "Label", "Gold spans", "Entity F1", "Token precision", "Token recall"]
    print_table(columns, rows)


if __name__ == "__main__":
    typer.run(main)
