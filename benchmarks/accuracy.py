"""The model card's figures: entity F1 over PER, LOC and ORG, from raw text, beside spaCy's."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import orjson
import typer

from benchmarks.agreement import held_out_sets
from benchmarks.described import LABELS, DescribedSet, calibration_error, described_sets
from benchmarks.peers.spacy_predictor import SpacyPredictor
from benchmarks.scoring import corpus_items, score
from benchmarks.tables import print_table
from orthoner._data.sources.item import Item
from orthoner._evaluation.predictions import ModelPredictor, Predictor
from orthoner._messages.documents import Decoder
from orthoner._messages.settings import MessageSettings
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.pipeline import Pipeline
from orthoner._pipeline.settings import PipelineSettings
from orthoner._text.tokens import tokenize

CASES = {"As written": str, "lower": str.lower, "UPPER": str.upper, "Title": str.title}
_MODELS = ["multilingual-small", "multilingual-large", "multilingual:1"]
_WIKINEURAL = ("de", "en", "es", "fr", "it", "nl", "pl", "pt", "ru")
MAIN = [
    *(f"wikineural/{lang}-test.tsv.gz" for lang in _WIKINEURAL),
    "wikigold/en-test.txt.gz",
    "germeval/de-test.tsv.gz",
    *(f"uner/{lang}-test.iob2.gz" for lang in ("en", "da", "zh")),
    "anercorp/ar-test.txt.gz",
    "masakhaner/sw-test.txt.gz",
]
_FURTHER = [
    "wikiner/en-test.txt.gz",
    "turkish-wiki/tr-test.tsv.gz",
    "masakhaner/yo-test.txt.gz",
    # These have no test file. Our recipes leave their last tenth alone.
    "hiner/hi.tsv.gz",
    "stockmark/ja.json.gz",
    "thainer/th.tsv.gz",
]
_LONG_WORDS = 10
_GOOD_AGREEMENT = 0.65


@dataclass(frozen=True)
class TestSet:
    corpus: str
    lang: str
    items: list[Item]

    @classmethod
    def read(cls, data: Path, name: str) -> "TestSet":
        path = data / "ner" / name
        lang, start = path.name[:2], 0 if "-test" in name else 0.9
        items = _edited(corpus_items(path, lang, start), "lang", lambda _: lang)
        return cls(path.parent.name, lang, items)

    def f1(self, predictor: Predictor, is_detected: bool = False) -> float:
        items = _edited(self.items, "lang", lambda _: None) if is_detected else self.items
        return score(predictor, items, None, LABELS)["entity"]["micro"]["f1"]


def _edited(items: list[Item], key: str, edit: Callable[[str], str | None]) -> list[Item]:
    values = (orjson.loads(item.value) for item in items)
    return [
        replace(item, value=orjson.dumps(value | {key: edit(value.get(key))}))
        for item, value in zip(items, values, strict=True)
    ]


def _words_in(text: str) -> int:
    return sum(any(map(str.isalpha, word)) for word in tokenize(text).words)


def _detection(sets: list[TestSet], pipeline: Pipeline) -> None:
    right = total = 0
    for test in sets:
        documents = (item.decoded(Decoder(lang_field="absent")) for item in test.items)
        long = [each for each in documents if _words_in(each.text) >= _LONG_WORDS]
        own = sum(result["lang"] == test.lang for result in pipeline.process(long))
        if own < 0.98 * len(long):
            print(f"Detection on {test.corpus} {test.lang}: {own / len(long):.1%}")
        right, total = right + own, total + len(long)
    print(f"Detection: {right / total:.2%} of {total:,} sentences of ten words or more.\n")


def _by_set(sets: list[TestSet], predictors: list[Predictor]) -> None:
    figures = [[each.f1(predictor) for predictor in predictors] for each in sets]
    names = [[each.corpus, each.lang] for each in sets]
    _print_with_mean(names, figures, [each.name for each in predictors])


def _print_with_mean(names: list[list[str]], figures: list[list[float]], models: list[str]) -> None:
    means = list(map(fmean, zip(*figures, strict=True)))
    rows = zip([*names, ["Mean", ""]], [*figures, means], strict=True)
    cells = [[*name, *(f"{f1:.3f}" for f1 in own)] for name, own in rows]
    print_table(["Corpus", "Language", *models], cells)


def _described(sets: list[DescribedSet], pipelines: list[Pipeline]) -> None:
    scored = [[each.scored(pipeline) for pipeline in pipelines] for each in sets]
    names = [[each.corpus, each.lang] for each in sets]
    figures = [[each.f1() for each in own] for own in scored]
    _print_with_mean(names, figures, [each.model for each in pipelines])
    for pipeline, own in zip(pipelines, zip(*scored, strict=True), strict=True):
        with_org = [each for each in own if each.counts.gold["ORG"]]
        verdicts = [verdict for each in own for verdict in each.verdicts]
        sure = [is_right for score, is_right in verdicts if score >= 0.9]
        print(
            f"{pipeline.model}: ORG {fmean(each.f1('ORG') for each in with_org):.3f}. "
            f"Calibration error {calibration_error(verdicts):.3f}. At 0.9 or more, "
            f"{fmean(sure):.0%} are right, of {len(sure) / len(verdicts):.0%} of the spans.\n"
        )


def _recased(news: DescribedSet, pipelines: list[Pipeline]) -> None:
    rows = [
        [title, *(f"{news.recased(change).scored(each).f1():.3f}" for each in pipelines)]
        for title, change in CASES.items()
    ]
    print_table([news.corpus, *(each.model for each in pipelines)], rows)


def _agreement(sets: list[DescribedSet], pipeline: Pipeline) -> None:
    f1 = {each.lang: each.scored(pipeline).f1() for each in sets}
    low = [f"{lang} {own:.2f}" for lang, own in f1.items() if own < _GOOD_AGREEMENT]
    print(
        f"{pipeline.model} agrees with the teacher at {fmean(f1.values()):.3f}, and under "
        f"{_GOOD_AGREEMENT} in {len(low)} of {len(f1)} languages: {', '.join(low)}.\n"
    )


def _variants(sets: list[TestSet], default: Predictor) -> None:
    exact = ModelPredictor(pipeline_for(default.name, precision="float32"))
    pooled = score(default, [item for each in sets for item in each.items], None, LABELS)
    print(
        f"{default.name}: {fmean(each.f1(default, is_detected=True) for each in sets):.4f} with "
        f"the language detected, and {fmean(each.f1(exact) for each in sets):.4f} in float32. "
        f"Calibration error {pooled['calibration']['micro']['expected_error']:.3f}."
    )


def pipeline_for(model: str, **settings: Any) -> Pipeline:
    return load_pipeline(PipelineSettings.of(model=model, **settings), MessageSettings())


def main(data: Path, model: list[str] | None = None, spacy: bool = True) -> None:
    """DATA is the folder of corpora that docs/training.md describes. spaCy needs `make peers`."""
    pipelines = list(map(pipeline_for, model or _MODELS))
    ours: list[Predictor] = [ModelPredictor(each) for each in pipelines]
    described = list(described_sets(data))
    for role in ("measure", "train"):
        _described([each for each in described if each.role == role], pipelines)
    _recased(next(each for each in described if each.corpus == "worldwide"), pipelines)
    held_out = list(held_out_sets(data))
    for pipeline in pipelines:
        _agreement(held_out, pipeline)
    first, further = ([TestSet.read(data, name) for name in own] for own in (MAIN, _FURTHER))
    with ExitStack() as stack:
        peers = [stack.enter_context(closing(SpacyPredictor()))] if spacy else []
        for sets in (first, further):
            _by_set(sets, ours + peers)
    _variants(first, ours[0])
    _detection(first + further, pipelines[0])


if __name__ == "__main__":
    typer.run(main)
