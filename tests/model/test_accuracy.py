"""The shipped models keep their measured accuracy."""

import pytest

from benchmarks import accuracy
from orthoner._evaluation.predictions import ModelPredictor
from orthoner._model.folder import LARGE_MODEL, SMALL_MODEL
from tests.support import DATA, needs_data

pytestmark = [needs_data, pytest.mark.slow]

MARGIN = 0.02
MEASURED_F1 = {  # of the small model and the large one
    "wikineural/de-test.tsv.gz": (0.913, 0.915),
    "wikineural/en-test.tsv.gz": (0.844, 0.845),
    "wikineural/es-test.tsv.gz": (0.921, 0.922),
    "wikineural/fr-test.tsv.gz": (0.868, 0.873),
    "wikineural/it-test.tsv.gz": (0.883, 0.884),
    "wikineural/nl-test.tsv.gz": (0.933, 0.933),
    "wikineural/pl-test.tsv.gz": (0.883, 0.882),
    "wikineural/pt-test.tsv.gz": (0.935, 0.935),
    "wikineural/ru-test.tsv.gz": (0.763, 0.763),
    "wikigold/en-test.txt.gz": (0.796, 0.796),
    "germeval/de-test.tsv.gz": (0.777, 0.787),
    "uner/en-test.iob2.gz": (0.735, 0.738),
    "uner/da-test.iob2.gz": (0.810, 0.807),
    "uner/zh-test.iob2.gz": (0.735, 0.737),
    "anercorp/ar-test.txt.gz": (0.723, 0.728),
    "masakhaner/sw-test.txt.gz": (0.807, 0.819),
    "wikiner/en-test.txt.gz": (0.812, 0.814),
}


@pytest.fixture(scope="module")
def pipelines():
    return {model: accuracy.pipeline_for(model) for model in (SMALL_MODEL, LARGE_MODEL)}


@pytest.fixture(scope="module")
def unfamiliar():
    sets = accuracy.unfamiliar_sets(DATA)
    assert len(sets) == 13
    return sets


@pytest.mark.parametrize("corpus", MEASURED_F1)
def test_f1_on_a_familiar_corpus_is_near_the_measured_figure(pipelines, corpus):
    test = accuracy.TestSet.read(DATA, corpus)
    for pipeline, measured in zip(pipelines.values(), MEASURED_F1[corpus], strict=True):
        assert test.f1(ModelPredictor(pipeline)) >= measured - MARGIN, pipeline.model


@pytest.mark.parametrize(
    ("model", "mean", "english_news"), [(SMALL_MODEL, 0.669, 0.718), (LARGE_MODEL, 0.673, 0.725)]
)
def test_f1_on_unfamiliar_corpora_is_near_the_measured_figure(
    pipelines, unfamiliar, model, mean, english_news
):
    f1 = {(each.corpus, each.lang): each.scored(pipelines[model]).f1() for each in unfamiliar}
    assert sum(f1.values()) / len(f1) >= mean - MARGIN
    assert f1["worldwide", "en"] >= english_news - MARGIN
