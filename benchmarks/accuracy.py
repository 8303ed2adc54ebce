"""Entity F1 over PER, LOC and ORG, from raw text through the served pipeline."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import orjson
import typer

from benchmarks.described import (
    LABELS,
    DescribedSet,
    Scored,
    calibration_error,
    described_sets,
    evenly,
)
from benchmarks.scoring import corpus_items, score
from benchmarks.tables import print_table
from orthoner._base.arrays import Ints
from orthoner._data.sources.item import Item
from orthoner._engines.engine import Codes, Emissions, computed
from orthoner._engines.loading import Model, load_model
from orthoner._engines.network import Encoded, Network, Sentences
from orthoner._evaluation.predictions import ModelPredictor, Predictor
from orthoner._language.langid import LangidIdentifier
from orthoner._messages.settings import MessageSettings
from orthoner._model.folder import LARGE_MODEL, SMALL_MODEL, XL_MODEL, ModelFolder
from orthoner._model.settings import ModelSettings
from orthoner._pipeline.cascade import Cascade, threshold_for
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.pipeline import Pipeline
from orthoner._pipeline.settings import PipelineSettings

_WIKINEURAL = ("de", "en", "es", "fr", "it", "nl", "pl", "pt", "ru")
MAIN = [
    *(f"wikineural/{lang}-test.tsv.gz" for lang in _WIKINEURAL),
    "wikigold/en-test.txt.gz",
    "germeval/de-test.tsv.gz",
    *(f"uner/{lang}-test.iob2.gz" for lang in ("en", "da", "zh")),
    "anercorp/ar-test.txt.gz",
    "masakhaner/sw-test.txt.gz",
]
_SHARES = (0.25, 0.4)


@dataclass(frozen=True)
class TestSet:
    corpus: str
    lang: str
    items: list[Item]

    @classmethod
    def read(cls, data: Path, name: str) -> "TestSet":
        path = data / "ner" / name
        lang, start = path.name[:2], 0 if "-test" in name else 0.9
        items = corpus_items(path, lang, start)
        values = (orjson.dumps(orjson.loads(item.value) | {"lang": lang}) for item in items)
        return cls(
            path.parent.name,
            lang,
            [replace(a, value=b) for a, b in zip(items, values, strict=True)],
        )

    def f1(self, predictor: Predictor, sentences: int = 0) -> float:
        return score(predictor, evenly(self.items, sentences), None, LABELS)["entity"]["micro"][
            "f1"
        ]


class Remembering:
    """A slow network that reads each window once, and counts the tokens that it is given.

    A window's emissions depend on nothing else, so a cascade may reuse them.
    """

    def __init__(self, network: Network) -> None:
        self._network, self._known, self.tokens = network, dict[bytes, Emissions](), 0

    def encode(self, sentences: Sentences) -> Encoded:
        self.tokens += len(sentences.words)
        return self._network.encode(sentences)

    def submit(self, codes: Codes, lengths: Ints) -> Future[Emissions]:
        windows = np.split(codes, lengths.cumsum()[:-1])
        if new := {key: each for each in windows if (key := each.tobytes()) not in self._known}:
            sizes = np.array([len(each) for each in new.values()])
            found = self._network.engine.submit(np.concatenate([*new.values()]), sizes).result()
            self._known.update(zip(new, np.split(found, sizes.cumsum()[:-1]), strict=True))
        return computed(lambda: np.concatenate([self._known[each.tobytes()] for each in windows]))


def pipeline_for(model: str, **settings: Any) -> Pipeline:
    return load_pipeline(PipelineSettings.of(model=model, **settings), MessageSettings())


def unfamiliar_sets(data: Path, part: str = "test") -> list[DescribedSet]:
    """Of the corpora that no model was trained on. Tweebank is left out: version 1 saw it."""
    sets = described_sets(data, part)
    return [each for each in sets if each.role == "measure" and each.corpus != "tweebank"]


def _summary(scored: Sequence[Scored]) -> list[str]:
    verdicts = [verdict for each in scored for verdict in each.verdicts]
    figures = (
        fmean(each.f1() for each in scored),
        fmean(each.f1("ORG") for each in scored if each.counts.gold["ORG"]),
        calibration_error(verdicts),
    )
    return [f"{each:.3f}" for each in figures]


def _pipelines(xl: Model) -> dict[str, Pipeline]:
    small, identifier = (
        load_model(ModelSettings(), ModelFolder.open(SMALL_MODEL)),
        LangidIdentifier(),
    )
    pipelines = {
        "Small": Pipeline(small, identifier),
        "Large": pipeline_for(LARGE_MODEL),
        "XL": Pipeline(xl, identifier),
    }
    for share in _SHARES:
        cascade = Cascade(xl, threshold_for(small.manifest, share))
        pipelines[f"Cascade at {share}"] = Pipeline(small, identifier, cascade=cascade)
    return pipelines


def main(
    data: Path, xl: str = XL_MODEL, part: str = "test", sentences: int = 0, familiar: int = 150
) -> None:
    """DATA is the folder of corpora. `sentences` samples each unfamiliar file, and `familiar` each
    of the 16 other sets, which 0 leaves out.
    """
    model = load_model(ModelSettings(), ModelFolder.open(xl))
    memory = Remembering(model.network)
    pipelines = _pipelines(model._replace(network=Network(memory.encode, memory)))
    sets = [each.sampled(sentences) for each in unfamiliar_sets(data, part)]
    scored, read = {}, {}
    for name, pipeline in pipelines.items():
        memory.tokens = 0
        scored[name], read[name] = [each.scored(pipeline) for each in sets], memory.tokens
    extent = (
        f"At most {sentences:,} sentences, evenly spread, of each of" if sentences else "All of"
    )
    print(
        "Entity F1 over `PER`, `LOC` and `ORG`, from raw text through the served pipeline. "
        f"{extent} {len(sets)} {part} files of corpora that no model was trained on: "
        f"{read['XL']:,} tokens, in int8. The cascade is the small model with XL as its second. "
        "Calibration error is the expected one, over ten bins.\n"
    )
    rows = [
        [name, *_summary(own), f"{read[name] / read['XL']:.0%}"] for name, own in scored.items()
    ]
    print_table(["Model", "Mean F1", "ORG", "Calibration error", "Words that XL reads"], rows)
    shown = ["Small", "Large", "XL", f"Cascade at {_SHARES[-1]}"]
    rows = [
        [each.corpus, each.lang, *(f"{scored[name][at].f1():.3f}" for name in shown)]
        for at, each in enumerate(sets)
    ]
    print_table(["Corpus", "Language", *shown], rows)
    if familiar:
        others = [TestSet.read(data, name) for name in MAIN]
        predictors = [ModelPredictor(pipelines[name]) for name in shown]
        means = [f"{fmean(each.f1(own, familiar) for each in others):.3f}" for own in predictors]
        print(
            f"On {familiar} sentences of each of {len(others)} more familiar test sets, mostly "
            "Wikipedia. The models were trained on other parts of most of these corpora.\n"
        )
        print_table(["", *shown], [["Mean F1", *means]])


if __name__ == "__main__":
    typer.run(main)
