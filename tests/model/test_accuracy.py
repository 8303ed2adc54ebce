"""The model card's figures hold."""

from contextlib import closing

import pytest

from benchmarks import accuracy
from benchmarks.described import described_sets
from orthoner._evaluation.predictions import ModelPredictor
from orthoner._messages.settings import MessageSettings
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.settings import PipelineSettings
from tests.support import DATA, needs_data

pytestmark = [needs_data, pytest.mark.slow]

MARGIN = 0.02
DOCUMENTED_F1 = {
    "wikineural/de-test.tsv.gz": 0.915,
    "wikineural/en-test.tsv.gz": 0.854,
    "wikineural/es-test.tsv.gz": 0.933,
    "wikineural/fr-test.tsv.gz": 0.888,
    "wikineural/it-test.tsv.gz": 0.885,
    "wikineural/nl-test.tsv.gz": 0.923,
    "wikineural/pl-test.tsv.gz": 0.904,
    "wikineural/pt-test.tsv.gz": 0.930,
    "wikineural/ru-test.tsv.gz": 0.749,
    "wikigold/en-test.txt.gz": 0.753,
    "germeval/de-test.tsv.gz": 0.744,
    "uner/en-test.iob2.gz": 0.707,
    "uner/da-test.iob2.gz": 0.764,
    "uner/zh-test.iob2.gz": 0.696,
    "anercorp/ar-test.txt.gz": 0.705,
    "masakhaner/sw-test.txt.gz": 0.566,
    "wikiner/en-test.txt.gz": 0.855,
}


@pytest.fixture(scope="module")
def predictor():
    model = PipelineSettings.of(model="multilingual:1")
    with closing(load_pipeline(model, MessageSettings())) as pipeline:
        yield ModelPredictor(pipeline)


@pytest.mark.parametrize(("corpus", "documented"), DOCUMENTED_F1.items())
def test_entity_f1_is_near_the_documented_figure(predictor, corpus, documented):
    assert accuracy.TestSet.read(DATA, corpus).f1(predictor) >= documented - MARGIN


@pytest.mark.parametrize(
    ("model", "unseen", "english_news"),
    [("multilingual-small", 0.639, 0.711), ("multilingual-large", 0.642, 0.718)],
)
def test_the_distilled_models_keep_their_f1_on_unseen_corpora(model, unseen, english_news):
    sets = [each for each in described_sets(DATA) if each.role == "measure"]
    with closing(accuracy.pipeline_for(model)) as pipeline:
        f1 = {(each.corpus, each.lang): each.scored(pipeline).f1() for each in sets}
    assert sum(f1.values()) / len(f1) >= unseen - MARGIN
    assert f1["worldwide", "en"] >= english_news - MARGIN
