import numpy as np
import orjson
import pytest

import orthoner
from orthoner._model.evidence import language_evidence
from orthoner._model.folder import ModelFolder, find_model
from tests.harness.audit import essence
from tests.support import ROOT

SAMPLES = list(
    map(orjson.loads, (ROOT / "worker/orthoner/_ops/demo/samples.jsonl").read_bytes().splitlines())
)


def test_each_sample_is_detected_and_has_entities(tagger):
    results = tagger.tag(sample["text"] for sample in SAMPLES)
    assert [result["lang"] for result in results] == [sample["id"] for sample in SAMPLES]
    assert all(result["entities"] and result["aligned"] for result in results)


def test_a_result_does_not_depend_on_its_batch(tagger):
    together = tagger.tag([*SAMPLES, "word " * 1000])
    for sample, batched in zip(SAMPLES, together, strict=False):
        [alone] = tagger.tag([sample])
        assert essence(alone) == essence(batched)
        scores = [[entity["score"] for entity in each["entities"]] for each in (alone, batched)]
        assert scores[0] == pytest.approx(scores[1], abs=1e-3)


def test_a_matrix_is_orthogonal_and_kept_only_where_it_won():
    lexicon = ModelFolder.open("").lexicon()
    assert len(lexicon.languages) == 94
    for code, language in lexicon.languages.items():
        contests = [each for each in (language.precision_at_1, language.dev_f1) if each]
        has_won = bool(contests) and all(each.fitted > each.identity for each in contests)
        matrix = lexicon.alignments[code].matrix
        assert (language.matrix == "fitted") == (matrix is not None) == has_won
        assert matrix is None or np.abs(matrix @ matrix.T - np.eye(len(matrix))).max() < 1e-3


def test_a_newer_local_version_does_not_hide_the_bundled_one(tmp_path, monkeypatch):
    local = tmp_path / "model_repo" / "multilingual-small" / "99"
    local.mkdir(parents=True)
    (local / "manifest.json").touch()
    monkeypatch.chdir(tmp_path)
    assert find_model("multilingual-small").resolve() == local.resolve()
    assert find_model("multilingual-small:2").name == "2"


@pytest.mark.parametrize("model", ["multilingual-small", "multilingual-large"])
def test_fine_labels_split_misc_and_leave_the_others_as_they_are(model):
    texts = [sample["text"] for sample in SAMPLES]
    texts.append("On 3 May 2021 the French team paid $5 million to play at the World Cup.")
    coarse, fine = (
        [
            e
            for result in orthoner.load(model, label_set=name).tag(texts)
            for e in result["entities"]
        ]
        for name in ("coarse", "fine")
    )
    shown_as = ModelFolder.open(model).manifest.coarse
    mapped = [each | {"label": shown_as.get(each["label"], each["label"])} for each in fine]
    assert coarse == [pytest.approx(each, abs=1e-3) for each in mapped if each["label"]]
    assert {each["label"] for each in coarse} == {"PER", "LOC", "ORG", "MISC"}
    assert {each["label"] for each in fine} >= {"DATE", "MONEY", "NORP", "EVENT"}


def test_every_language_of_the_default_model_is_trained_and_measured():
    found = language_evidence(ModelFolder.open("").manifest)
    assert len(found) >= 94
    for each in found:
        assert each["evidence"] == "trained on"
        assert each["weak"] == (each["overall"] < 0.5)
        assert each["measured_by"] == ("gold" if each["f1"] else "agreement with the teacher")
