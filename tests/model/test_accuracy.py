"""The shipped models keep their measured accuracy."""

import pytest

from benchmarks import accuracy
from orthoner._evaluation.predictions import ModelPredictor
from orthoner._model.folder import LARGE_MODEL, SMALL_MODEL
from tests.support import DATA, needs_data

pytestmark = [needs_data, pytest.mark.slow]

MARGIN = 0.02
MEASURED_F1 = {  # of the small model and the large one
    "wikineural/de-test.tsv.gz": (0.910, 0.914),
    "wikineural/en-test.tsv.gz": (0.847, 0.851),
    "wikineural/es-test.tsv.gz": (0.931, 0.930),
    "wikineural/fr-test.tsv.gz": (0.886, 0.890),
    "wikineural/it-test.tsv.gz": (0.880, 0.882),
    "wikineural/nl-test.tsv.gz": (0.929, 0.931),
    "wikineural/pl-test.tsv.gz": (0.887, 0.889),
    "wikineural/pt-test.tsv.gz": (0.932, 0.932),
    "wikineural/ru-test.tsv.gz": (0.767, 0.769),
    "wikigold/en-test.txt.gz": (0.774, 0.777),
    "germeval/de-test.tsv.gz": (0.762, 0.767),
    "uner/en-test.iob2.gz": (0.724, 0.741),
    "uner/da-test.iob2.gz": (0.802, 0.804),
    "uner/zh-test.iob2.gz": (0.722, 0.725),
    "anercorp/ar-test.txt.gz": (0.719, 0.724),
    "masakhaner/sw-test.txt.gz": (0.768, 0.772),
    "wikiner/en-test.txt.gz": (0.821, 0.825),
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
    ("model", "mean", "english_news"), [(SMALL_MODEL, 0.639, 0.711), (LARGE_MODEL, 0.642, 0.718)]
)
def test_f1_on_unfamiliar_corpora_is_near_the_measured_figure(
    pipelines, unfamiliar, model, mean, english_news
):
    f1 = {(each.corpus, each.lang): each.scored(pipelines[model]).f1() for each in unfamiliar}
    assert sum(f1.values()) / len(f1) >= mean - MARGIN
    assert f1["worldwide", "en"] >= english_news - MARGIN
