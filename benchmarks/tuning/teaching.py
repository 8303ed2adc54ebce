"""Adapting with no labels: a teacher labels a dev part's text, and the test part scores."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

from benchmarks.accuracy import pipeline_for
from benchmarks.described import LABELS
from benchmarks.tables import print_table
from benchmarks.tuning.trials import marked, part, tuned_f1, words_in
from orthoner._data.corpora.labelled import Sentence, Span
from orthoner._data.corpora.read import read_corpus
from orthoner._data.corpora.tags import spans_of_tags
from orthoner._messages.documents import Document
from orthoner._model.folder import LARGE_MODEL
from orthoner_train.distil.tagging import UNKNOWN
from orthoner_train.tuning.sentences import Marked

Teacher = Callable[[Marked], list[tuple[Span, float]]]

_HUB_MODEL = "dslim/bert-base-NER"  # English only
_SURE = 0.7  # A span below it is masked.


def _large(document: Marked) -> list[tuple[Span, float]]:
    [result] = _loaded(LARGE_MODEL).process([Document(0, document.text, document.lang)])
    return [(Span(e["start"], e["end"], e["label"]), e["score"]) for e in result["entities"]]


@torch.inference_mode()
def _bert(document: Marked) -> list[tuple[Span, float]]:
    tokenizer, model = _loaded(_HUB_MODEL)
    words = document.text.split(" ")
    pieces = tokenizer(words, is_split_into_words=True, truncation=True, return_tensors="pt")
    owners = pieces.word_ids()
    firsts = [owners.index(at) if at in owners else 0 for at in range(len(words))]
    scores, tags = model(**pieces).logits[0, firsts].softmax(1).max(1)
    sentence = Sentence(words, spans_of_tags([model.config.id2label[t] for t in tags.tolist()]))
    spans = sentence.character_spans(sentence.joined(document.lang))
    least = (float(scores[span.start : span.end].min()) for span in sentence.spans)
    return list(zip(spans, least, strict=True))


@cache
def _loaded(name: str) -> Any:
    if name == LARGE_MODEL:
        return pipeline_for(name)
    classes = (AutoTokenizer, AutoModelForTokenClassification)
    return [each.from_pretrained(name) for each in classes]


def _model_labelled(documents: Sequence[Marked], teacher: Teacher) -> list[Marked]:
    def spans(document: Marked) -> list[Span]:
        found = [(span, score) for span, score in teacher(document) if span.label in LABELS]
        return [span if score >= _SURE else span._replace(label=UNKNOWN) for span, score in found]

    return [replace(each, spans=spans(each)) for each in documents]


def _web_text(data: Path, name: str) -> list[Marked]:
    sentences = read_corpus(data / f"ner/uner/en-{name}.iob2.gz")
    joined = ((each, each.joined("en")) for each in sentences)
    return [Marked("en", own.text, each.character_spans(own)) for each, own in joined]


def teaching(data: Path, sentences: int = 800) -> None:
    """Downloads a BERT of 430 MB."""
    rows = []
    trials = [
        *((name, LARGE_MODEL, _large) for name in ("smartdata", "nerel")),
        ("uner en", _HUB_MODEL, _bert),
    ]
    for name, title, teacher in trials:
        stream, test = (
            _web_text(data, each) if teacher is _bert else marked(part(data, name, each))
            for each in ("dev", "test")
        )
        stream = stream[:: max(1, len(stream) // sentences)][:sentences]
        row = tuned_f1(_model_labelled(stream, teacher), test)
        rows.append([name, title, str(words_in(stream)), f"{row.before:.3f}", f"{row.after:.3f}"])
        print(*rows[-1], flush=True)
    print_table(["Corpus", "Teacher", "Words", "Before", "After"], rows)
