"""Entity F1 over PER, LOC and ORG on every test set, from raw text through the pipeline."""

from pathlib import Path

import typer

from orthoner._corpora.read import read_corpus
from orthoner._evaluation import evaluate
from orthoner._loading import load_pipeline
from orthoner._settings import MessageSettings, ModelSettings

_LABELS = ["PER", "LOC", "ORG"]
# These have no test file. The default recipe leaves their last tenth alone.
_UNSPLIT = ["hiner/hi.tsv.gz", "stockmark/ja.json.gz", "thainer/th.tsv.gz"]


def main(data: Path, model: str = "multilingual") -> None:
    """DATA is the folder of corpora that docs/training.md describes."""
    pipeline = load_pipeline(ModelSettings(model=model), MessageSettings())
    root = data / "ner"
    print("| Corpus | Language | Sentences | F1 | F1, language detected |\n|---|---|--:|--:|--:|")
    for path in sorted([*root.glob("*/*-test.*"), *(root / name for name in _UNSPLIT)]):
        lang, sentences = path.name[:2], read_corpus(path)
        if "-test" not in path.name:
            sentences = sentences[round(0.9 * len(sentences)) :]
        reports = (evaluate(pipeline, sentences, each, _LABELS) for each in (lang, None))
        scores = " | ".join(f"{report['entity']['micro']['f1']:.3f}" for report in reports)
        print(f"| {path.parent.name} | {lang} | {len(sentences):,} | {scores} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
