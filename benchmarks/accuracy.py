"""Entity F1 over PER, LOC and ORG on every test set, from raw text through the pipeline."""

from pathlib import Path

import typer

from orthoner._documents import Decoder
from orthoner._evaluation.evaluate import evaluate
from orthoner._evaluation.gold import GoldReader, LabelMap
from orthoner._evaluation.predictions import ModelPredictor
from orthoner._loading import load_pipeline
from orthoner._settings import MessageSettings, ModelSettings, SourceSettings
from orthoner._sources.file import DocumentFile

_LABELS = ["PER", "LOC", "ORG"]
# These have no test file. The default recipe leaves their last tenth alone.
_UNSPLIT = ["hiner/hi.tsv.gz", "stockmark/ja.json.gz", "thainer/th.tsv.gz"]


def main(data: Path, model: str = "multilingual") -> None:
    """DATA is the folder of corpora that docs/training.md describes."""
    pipeline = load_pipeline(ModelSettings(model=model), MessageSettings())
    root = data / "ner"
    print("| Corpus | Language | Sentences | F1 | F1, language detected |\n|---|---|--:|--:|--:|")
    for path in sorted([*root.glob("*/*-test.*"), *(root / name for name in _UNSPLIT)]):
        lang = path.name[:2]
        items = list(DocumentFile(path, SourceSettings(), Decoder(default_lang=lang)).items)
        if "-test" not in path.name:
            items = items[round(0.9 * len(items)) :]
        scores = []
        for given in (lang, None):
            reader = GoldReader(Decoder(default_lang=given), LabelMap({}, pipeline.labels))
            report, _ = evaluate(items, reader, ModelPredictor(pipeline), _LABELS)
            scores.append(f"{report['entity']['micro']['f1']:.3f}")
        print(
            f"| {path.parent.name} | {lang} | {len(items):,} | {' | '.join(scores)} |", flush=True
        )


if __name__ == "__main__":
    typer.run(main)
