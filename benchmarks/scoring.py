"""Scoring a corpus from raw text, as `orthoner evaluate` does."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from orthoner._data.sources.file import DocumentFile
from orthoner._data.sources.item import Item
from orthoner._engines.loading import Model, load_network
from orthoner._evaluation.evaluate import evaluate
from orthoner._evaluation.gold import GoldReader, LabelMap
from orthoner._evaluation.predictions import Predictor
from orthoner._evaluation.report import Report
from orthoner._language.langid import LangidIdentifier
from orthoner._messages.documents import Decoder
from orthoner._model.folder import ModelFolder
from orthoner._model.lexicon import Lexicon
from orthoner._model.settings import ModelSettings
from orthoner._model.vectors.embedder import Alignment
from orthoner._pipeline.pipeline import Pipeline
from orthoner._transport.settings import SourceSettings


def corpus_items(path: Path, lang: str, start: float = 0, end: float = 1) -> list[Item]:
    items = list(DocumentFile(path, SourceSettings(), Decoder(default_lang=lang)).items)
    return items[round(start * len(items)) : round(end * len(items))]


def score(
    predictor: Predictor, items: Sequence[Item], lang: str | None, labels: Sequence[str] = ()
) -> Report:
    """Without `lang` it is detected, unless the items name theirs."""
    reader = GoldReader(Decoder(default_lang=lang), LabelMap({}, predictor.labels))
    return evaluate(items, reader, predictor, labels)[0]


def unrotated(lexicon: Lexicon, languages: Collection[str]) -> dict[str, Alignment]:
    return {lang: replace(lexicon.alignments[lang], matrix=None) for lang in languages}


def pipeline_with(folder: ModelFolder, changed: Mapping[str, Alignment]) -> Pipeline:
    """In float32, with some languages aligned otherwise than the model has them."""
    lexicon = folder.lexicon()
    lexicon = lexicon.with_alignments(lexicon.languages, {**lexicon.alignments, **changed})
    network = load_network(ModelSettings(precision="float32"), folder, lexicon)
    return Pipeline(Model(folder.manifest, lexicon, folder.crf(), network), LangidIdentifier())
