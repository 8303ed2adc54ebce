"""Our scores beside seqeval's, in both modes, on every corpus with its tags partly scrambled."""

import random
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import typer
from seqeval import scheme as schemes
from seqeval.metrics import classification_report

from orthoner._base.errors import SetupError
from orthoner._data.corpora.labelled import Sentence
from orthoner._data.corpora.read import read_corpus
from orthoner._data.corpora.tags import PREFIXED_TAG, Scheme, scheme_of
from orthoner._data.sources.file import DocumentFile
from orthoner._evaluation.evaluate import evaluate
from orthoner._evaluation.gold import GoldReader, LabelMap, Mode
from orthoner._evaluation.predictions import PublishedPredictor
from orthoner._messages.documents import Decoder
from orthoner._transport.settings import SourceSettings

SEQEVAL_SCHEMES = {
    "IO": schemes.IOB1,  # which it is, where no two names touch
    "IOB1": schemes.IOB1,
    "IOB2": schemes.IOB2,
    "BIOES": schemes.IOBES,
    "BILOU": schemes.BILOU,
}
_SCRAMBLED_SHARE = 0.05


def as_bioes(tags: Sequence[str]) -> list[str]:
    """seqeval's default mode knows no other letters."""
    return [{"L": "E", "U": "S"}.get(tag[0], tag[0]) + tag[1:] for tag in tags]


def largest_difference(path: Path, mode: Mode, scheme: Scheme | None = None) -> float:
    """Over precision, recall, F1 and support, for each label and their micro average."""
    sentences = read_corpus(path)
    gold = [_prefixed_tags(sentence) for sentence in sentences]
    scheme = scheme or scheme_of(gold)
    chance, choices = random.Random(0), sorted({tag for tags in gold for tag in tags})
    predicted = [
        [chance.choice(choices) if chance.random() < _SCRAMBLED_SHARE else tag for tag in tags]
        for tags in gold
    ]
    with tempfile.TemporaryDirectory() as scratch:
        files = [path, _write(Path(scratch) / "predicted", sentences, predicted)]
        # Spans over characters have no tags to be ill formed. Blanks we trim, and seqeval does not.
        has_blanks = any(not token.strip() for each in sentences for token in each.tokens)
        if has_blanks or not sentences[0].tags:
            files[0] = _write(Path(scratch) / "gold", sentences, gold)
        ours = _our_scores(files, scheme, mode)
    with warnings.catch_warnings(action="ignore"):
        if mode == "strict":
            options = {"mode": "strict", "scheme": SEQEVAL_SCHEMES[scheme]}
        else:
            options, gold, predicted = {}, [*map(as_bioes, gold)], [*map(as_bioes, predicted)]
        theirs = classification_report(gold, predicted, output_dict=True, **options)
    return max(
        float(abs(ours[label][name.removesuffix("-score")] - value))
        for label in theirs.keys() - {"macro avg", "weighted avg"}
        for name, value in theirs[label].items()
    )


def _prefixed_tags(sentence: Sentence) -> list[str]:
    if sentence.tags:
        return [tag if PREFIXED_TAG.fullmatch(tag) else f"I-{tag}" for tag in sentence.tags]
    tags = ["O"] * len(sentence.tokens)
    for start, end, label in sentence.spans:
        tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    return tags


def _write(path: Path, sentences: Sequence[Sentence], tags: Sequence[Sequence[str]]) -> Path:
    with path.open("w") as file:
        for sentence, own in zip(sentences, tags, strict=True):
            words = (token.strip() or "_" for token in sentence.tokens)
            file.writelines(f"1\t{w}\t{t}\n" for w, t in zip(words, own, strict=True))
            file.write("\n")
    return path


def _our_scores(files: list[Path], scheme: Scheme, mode: Mode) -> dict[str, Any]:
    decoder, settings = Decoder(default_lang="en"), SourceSettings(scheme=scheme)
    gold, predicted = (DocumentFile(path, settings, decoder, "s").items for path in files)
    reader = GoldReader(decoder, LabelMap({}, []), mode)
    scores = evaluate(gold, reader, PublishedPredictor(predicted, reader))[0]["entity"]
    return {**scores["labels"], "micro avg": scores["micro"]}


def main(data: Path) -> None:
    """DATA is the folder of corpora. Exits with 1 if any figure differs."""
    differences = []
    for path in sorted(data.glob("ner/*/*")):
        try:
            found = [largest_difference(path, "conlleval"), largest_difference(path, "strict")]
        except SetupError as error:
            print(f"refused: {error}", flush=True)
            continue
        print(f"{path.parent.name}/{path.name}: {found[0]:.1g}, strict {found[1]:.1g}", flush=True)
        differences += found
    raise typer.Exit(int(max(differences) > 1e-12))


if __name__ == "__main__":
    typer.run(main)
