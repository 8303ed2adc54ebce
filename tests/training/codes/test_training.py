import shutil
from itertools import pairwise

import orjson
import pytest

import orthoner
from orthoner import SetupError
from orthoner._model import folder as layout
from orthoner._model.folder import ModelFolder
from orthoner._model.word_encoder import WordEncoder
from orthoner_train import loop
from orthoner_train.data.examples import Example
from orthoner_train.export import checks
from orthoner_train.export.exporter import export
from orthoner_train.recipe_file import read_recipe
from orthoner_train.training import Training, train
from tests.support import run_cli
from tests.training.conftest import spelling


def labels_of(model, lang, kinds, **settings):
    text = " ".join(spelling(lang, kind, 7) for kind in kinds)
    [result] = orthoner.load(model, **settings).tag([{"text": text, "lang": lang}])
    return [entity["label"] for entity in result["entities"]]


@pytest.mark.parametrize("lang", ["en", "de"])
@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_both_readers_learn_from_gold_and_from_a_models_labels(models, lang, precision):
    kinds = ["word", "hero", "word", "planet"]
    for model in models:
        assert labels_of(model, lang, kinds, precision=precision) == ["HERO", "MISC"]
        assert labels_of(model, lang, kinds, label_set="fine") == ["HERO", "PLANET"]


def test_a_language_is_measured_on_gold_or_else_by_agreement(models):
    found = orjson.loads(run_cli("languages", "--model", models[0], "--json").stdout)
    assert [(each["lang"], each["measured_by"], list(each["f1"])) for each in found] == [
        ("de", "agreement with the teacher", []),
        ("en", "gold", ["corpora/toy/en-test.tsv"]),
    ]
    assert all(each["by_label"]["HERO"] > 0.9 and not each["weak"] for each in found)
    assert "Toy corpus" in [each.credit for each in ModelFolder.open(models[0]).manifest.data]


def test_the_workers_encoder_is_the_trained_one(data, distilled):
    training = Training(read_recipe(data / "distilled.toml"), data, distilled)
    training.fit()
    model, words = (
        training.model,
        [spelling("de", "hero", 1), "Unseen", "7", "北", "京", "🙂", "a" * 90],
    )
    inputs, *_ = model.look_up([Example(lang, words, []) for lang in ("de", "en", "und")])
    found = WordEncoder(model.files("toy-small")[layout.ENCODER_FILE]).encoded(inputs)
    assert found == pytest.approx(model.encoder(inputs).detach().numpy(), abs=0.15)


def test_an_interrupted_run_resumes_to_the_same_weights(data, distilled, tmp_path, monkeypatch):
    save, saved = loop.save_state, []

    def save_and_stop_in_the_second_stage(state, path):
        save(state, path)
        saved.append(path)
        if len(saved) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", -1)
    monkeypatch.setattr(loop, "save_state", save_and_stop_in_the_second_stage)
    recipe = read_recipe(data / "distilled.toml")
    with pytest.raises(KeyboardInterrupt):
        train(recipe, data, tmp_path)
    train(recipe, data, tmp_path)
    assert len(saved) == 3
    for name in (layout.ENCODER_FILE, f"toy-large.{layout.READER_FILE}"):
        assert (tmp_path / name).read_bytes() == (distilled / name).read_bytes()


def test_the_large_reader_shares_the_small_ones_words(models, tmp_path):
    small, large = models
    assert [(own / layout.TABLE_FILE).exists() for own in models] == [True, False]
    alone = shutil.copytree(large, tmp_path / "toy-large" / "1")
    with pytest.raises(SetupError, match="word encoder of toy-small:1"):
        orthoner.load(alone)
    beside = shutil.copytree(small, tmp_path / "toy-small" / "1")
    assert labels_of(alone, "en", ["hero"]) == ["HERO"]
    (beside / layout.ENCODER_FILE).write_bytes(b"another")
    with pytest.raises(SetupError, match="is not the file"):
        orthoner.load(alone)


def test_a_models_folder_exports_again_from_its_plain_weights(models, tmp_path):
    [again] = export(models[0], tmp_path)
    old, new = (ModelFolder.open(each).manifest for each in (models[0], again))
    assert (new.version, new.probe) == (2, old.probe)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('PLANET = "MISC"', 'PLANET = "THING"', "Add them to `labels`"),
        ('readers = ["toy-small"]', 'readers = ["tiny"]', r"Add them to \[readers\]"),
        ("held_out = 50", 'teacher = "absent"', "Found no model"),
        ("corpora/*", "absent/*", "No file matches"),
        ("test = true", 'lang = "en"', "`corpus.lang` has no effect with `described`"),
        ("layers = 3, hidden = 14", "layers = 3, hidden = 9", "the same `hidden`"),
        ('["HERO", "PLANET", "MISC"]', '["PLANET", "MISC"]', "which the model lacks"),
    ],
)
def test_a_wrong_recipe_names_its_fault(data, recipe_with, tmp_path, old, new, message):
    with pytest.raises(SetupError, match=message):
        Training(recipe_with(old, new), data, tmp_path)


def test_a_served_layers_weights_are_one_buffer_in_cudnns_order(models):
    [lstm] = checks.loaded(ModelFolder.open(models[0]).read("model.pt")).reader.layers.children()
    kinds = (("weight_ih", "weight_hh"), ("bias_ih", "bias_hh"))
    ordered = [
        getattr(lstm, f"{name}_l0{way}")
        for kind in kinds
        for way in ("", "_reverse")
        for name in kind
    ]
    assert all(b.data_ptr() == a.data_ptr() + a.nbytes for a, b in pairwise(ordered))
