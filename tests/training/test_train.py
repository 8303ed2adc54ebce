import re

import msgspec
import numpy as np
import orjson
import pytest
import torch

from orthoner import SetupError
from orthoner._data.corpora.labelled import Span
from orthoner_train import teacher
from orthoner_train.alignment.dictionaries import read_dictionary
from orthoner_train.alignment.procrustes import procrustes
from orthoner_train.crf_loss import CrfLoss
from orthoner_train.dataset import within_window
from orthoner_train.examples import Example, load_corpora
from orthoner_train.formats import read_recipe
from orthoner_train.network.tagger import CrfTagger
from orthoner_train.recipe import TeacherRecipe, TrainingRecipe
from orthoner_train.targets import tag_evidence
from orthoner_train.train import train
from orthoner_train.trainer import Trainer
from tests.model.test_crf import all_paths
from tests.support import ROOT, run_cli
from tests.training.conftest import RECIPE


def recipe_with(tmp_path, old, new):
    assert old in RECIPE
    (tmp_path / "recipe.toml").write_text(RECIPE.replace(old, new))
    return read_recipe(tmp_path / "recipe.toml")


def test_english_labels_and_a_dictionary_give_a_tagger_for_another_language(world, tmp_path):
    assert run_cli("train", world / "recipe.toml", cwd=tmp_path).returncode == 0
    assert run_cli("export", "runs/toy", cwd=tmp_path).stdout == "model_repo/toy/1\n"
    for lang in ("en", "de"):
        arguments = (
            "evaluate",
            world / f"{lang}.conll",
            "--model",
            "toy",
            "--lang",
            lang,
            "--json",
        )
        scores = orjson.loads(run_cli(*arguments, cwd=tmp_path).stdout)["entity"]
        assert list(scores["labels"]) == ["HERO", "PLANET"]
        assert scores["micro"]["f1"] > 0.95


def test_an_interrupted_run_resumes_to_the_same_weights(world, run, tmp_path, monkeypatch):
    recipe, run_epoch, epochs = read_recipe(world / "recipe.toml"), Trainer._run_epoch, []

    def interrupted_once(self, *arguments):
        epochs.append(arguments[-1])
        if epochs == [0, 1]:
            raise KeyboardInterrupt
        return run_epoch(self, *arguments)

    monkeypatch.setattr(Trainer, "_run_epoch", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        train(recipe, world, tmp_path)
    train(recipe, world, tmp_path)
    assert epochs[:3] == [0, 1, 1]
    weights = "weights.safetensors"
    assert (tmp_path / weights).read_bytes() == (run / weights).read_bytes()

    train(msgspec.structs.replace(recipe, seed=2), world, tmp_path)
    assert (tmp_path / weights).read_bytes() != (run / weights).read_bytes()


def test_training_stops_early_and_keeps_the_best_epoch(world, tmp_path, monkeypatch):
    scores, seen = iter([0.5, 0.7, 0.6, 0.7, 0.0]), []

    def scripted_f1(model, data):
        seen.append(model.crf.start.detach().clone())
        return next(scores)

    monkeypatch.setattr(CrfTagger, "f1", scripted_f1)
    recipe = read_recipe(world / "recipe.toml")
    train(msgspec.structs.replace(recipe, training=TrainingRecipe(patience=2)), world, tmp_path)
    *epochs, final = seen
    assert [torch.equal(final, each) for each in epochs] == [False, True, False, False]


def test_a_matrix_that_loses_on_dev_labels_gives_way_to_the_identity(world, tmp_path):
    # The right words in the wrong table: unrotated they are English, and the matrix spoils them.
    english_rows = (world / "en.vec").read_text()
    (tmp_path / "de.vec").write_text((world / "de.vec").read_text() + english_rows)
    dev = '\n[[corpus]]\npath = "{}.conll"\nlang = "de"\ndev = true\n'
    for corpus, kept in (("de", "fitted"), ("en", "identity")):
        text = RECIPE.replace('"de.vec"', f'"{tmp_path}/de.vec"') + dev.format(corpus)
        (tmp_path / "recipe.toml").write_text(text)
        trained = train(read_recipe(tmp_path / "recipe.toml"), world, tmp_path)
        german = trained.manifest.languages["de"]
        assert german.precision_at_1.fitted > 0.9 > 0.1 > german.precision_at_1.identity
        assert german.matrix == kept, german


def test_the_loss_is_minus_the_log_probability_of_the_allowed_paths():
    torch.manual_seed(0)
    loss = CrfLoss(5)
    for scores in loss.parameters():
        torch.nn.init.normal_(scores)
    emissions = torch.randn(2, 3, 5)
    gold = Example("en", ["a", "b", "c"], [Span(1, 3, "LOC")])
    silent_on_people = Example("en", ["a", "b", "padding"], [Span(1, 2, "LOC")], frozenset({"PER"}))
    evidence = torch.tensor(
        np.stack([tag_evidence(e, ["PER", "LOC"]) for e in (gold, silent_on_people)])
    )
    found = loss(emissions, evidence, torch.tensor([3, 2])).tolist()
    for row, allowed in enumerate([[(0, 3, 4)], [(0, 3), (1, 3)]]):
        paths = all_paths(loss.decoder(), emissions[row, : len(allowed[0])].numpy())
        free, constrained = (
            np.logaddexp.reduce([paths[p] for p in some]) for some in (paths, allowed)
        )
        assert found[row] == pytest.approx(free - constrained, abs=1e-4)


def test_procrustes_recovers_a_rotation_and_a_pull_holds_it_back():
    chance = np.random.default_rng(0)
    source = chance.standard_normal((200, 8), np.float32)
    turn, _ = np.linalg.qr(chance.normal(size=(8, 8)))
    target = source @ turn + chance.normal(scale=0.05, size=source.shape)
    fitted = procrustes(source, target)
    assert fitted == pytest.approx(turn, abs=0.02)
    assert fitted @ fitted.T == pytest.approx(np.eye(8), abs=1e-5)
    assert procrustes(source, target, pull=1e6) == pytest.approx(np.eye(8), abs=1e-3)


def test_dictionaries_in_either_form(tmp_path):
    (tmp_path / "d").write_text(
        "\ufeff# from a list\r\nHaus house\r\n\r\nAuto fahren\tto drive\r\nHaus house"
    )
    assert read_dictionary(tmp_path / "d", 2) == [("house", "Haus"), ("to drive", "Auto fahren")]
    (tmp_path / "d").write_text("a b\nHaus;house\n")
    with pytest.raises(SetupError, match="d:2: expected two words"):
        read_dictionary(tmp_path / "d", 1)


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_a_dictionary_saved_by_a_spreadsheet(tmp_path, delimiter):
    rows = 'house|Haus|\r\n||\r\n"well, then"|"also dann"|\r\n'
    (tmp_path / "d").write_text(rows.replace("|", delimiter))
    assert read_dictionary(tmp_path / "d", 1) == [("house", "Haus"), ("well, then", "also dann")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("dev = [0.8, 1]", "dev = [0.8, 1]\ntest = [0.9, 1]", "test part of en.conll"),
        ("dev = [0.8, 1]", "dev = [0.8, 1]\nmeasure_only = true", "for measuring only"),
        ("dev = [0.8, 1]", "", "needs a dev set"),
        ("dev = [0.8, 1]", "dev = [0.7, 1]", "also trained on"),
        ("train = [0, 0.8]\ndev = [0.8, 1]", "", "does not use en.conll"),
        ('name = "toy"', 'name = "toy"\nlabels = ["CITY"]', "CITY"),
        ('name = "toy"', 'name = "toy"\nformat = 9', "Upgrade orthoner"),
        ('name = "toy"', 'nmae = "toy"', "Did you mean `name`"),
        ('name = "toy"', 'name = "../toy"', "name"),
        ("hidden = 12", "hidden = 0", "network.hidden"),
        ('"en.conll"', '"absent.conll"', "Cannot open"),
        ('lang = "en"', 'lang = "fr"', "No table of the recipe serves 'fr'"),
        ("en-{lang}.tsv", "en-de.tsv", re.escape("Write {lang}")),
    ],
)
def test_a_wrong_recipe_names_its_fault(world, tmp_path, old, new, message):
    with pytest.raises(SetupError, match=message):
        train(recipe_with(tmp_path, old, new), world, tmp_path)


def test_gold_spans_are_carried_over_to_the_served_tokens(tmp_path):
    (tmp_path / "en.conll").write_text("(Jean-Paul B-A\nİzmir'de B-B\nU.S., O\n\n" * 5)
    recipe = recipe_with(tmp_path, 'lang = "en"', 'lang = "en"\ntrim_attached = true')
    _, [corpus] = load_corpora(recipe, tmp_path)
    example = corpus.train[0]
    assert [example.words[a:b] for a, b, _ in example.spans] == [["Jean", "-", "Paul"], ["İzmir"]]


def test_a_long_example_is_cut_between_names():
    parts = list(within_window(Example("en", ["a"] * 200, [Span(126, 131, "LOC")])))
    assert [(len(part.words), part.spans) for part in parts] == [(126, []), (74, [(0, 5, "LOC")])]


@pytest.mark.slow
def test_a_teacher_learns_the_gold_and_its_labels_are_cached(tmp_path, monkeypatch):
    transformers = pytest.importorskip("transformers")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "to", "os", "##lo"]
    transformers.BertTokenizer({piece: row for row, piece in enumerate(pieces)}).save_pretrained(
        tmp_path
    )
    sizes = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_attention_heads": 1,
        "num_hidden_layers": 1,
    }
    transformers.BertModel(transformers.BertConfig(vocab_size=8, **sizes)).save_pretrained(tmp_path)
    (tmp_path / "en.conll").write_text("to O\noslo B-LOC\nto O\n\noslo B-LOC\nto O\n\n" * 200)
    recipe = recipe_with(
        tmp_path, 'lang = "en"', 'lang = "en"\ntext = [0, 0.005]\nteacher_words = 999'
    )
    labels, corpora = load_corpora(recipe, tmp_path)
    small = TeacherRecipe(
        model=str(tmp_path), layers=1, tuned_layers=1, batch_pieces=30, learning_rate=0.02
    )
    for _ in range(2):
        [labelled] = teacher.teacher_labelled(small, corpora, labels, 1, tmp_path / "teacher")
        assert [each.soft.argmax(1).tolist() for each in labelled] == [[0, 1, 0], [1, 0]]
        assert [each.spans for each in labelled] == [[(1, 2, "LOC")], [(0, 1, "LOC")]]
        monkeypatch.setattr(teacher, "Teacher", None)


@pytest.mark.parametrize(
    "path",
    sorted(
        p
        for p in (ROOT / "train" / "recipes").glob("*.toml")
        if p.stem not in ("distilled", "refined")
    ),
    ids=lambda p: p.stem,
)
def test_our_recipes_use_no_test_file_and_only_open_labels(path):
    for corpus in read_recipe(path).corpus:
        if "-test" in corpus.path:
            assert (corpus.train, corpus.dev, corpus.text) == (False, False, False)
        if (
            path.stem == "multilingual"
            and corpus.dev
            and re.search("wikineural|wikiann", corpus.path)
        ):
            assert corpus.measure_only
        assert path.stem != "multilingual" or not (
            corpus.train and re.search("wikineural|wikiann|masakhaner", corpus.path)
        )
