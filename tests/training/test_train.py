import re
import time

import msgspec
import numpy as np
import orjson
import pytest
import torch

from orthoner import SetupError
from orthoner._data.corpora.labelled import Span
from orthoner_train import loop
from orthoner_train.alignment.dictionaries import read_dictionary
from orthoner_train.alignment.procrustes import procrustes
from orthoner_train.calibration import fitted
from orthoner_train.data.corpora import CorpusFile
from orthoner_train.data.examples import Example, within_window
from orthoner_train.data.tags import TagScheme
from orthoner_train.networks.crf import CrfLoss
from orthoner_train.optimisers import Optimisers
from orthoner_train.recipe import CorpusRecipe, StageRecipe
from orthoner_train.recipe_file import read_recipe
from orthoner_train.run_folder import read_run
from orthoner_train.training import Training, train
from tests.model.test_crf import all_paths
from tests.support import run_cli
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
    recipe, save = read_recipe(world / "recipe.toml"), loop.save_state

    def save_and_stop_once(state, path):
        save(state, path)
        if state["rounds"] == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", -1)
    monkeypatch.setattr(loop, "save_state", save_and_stop_once)
    with pytest.raises(KeyboardInterrupt):
        train(recipe, world, tmp_path)
    monkeypatch.undo()
    train(recipe, world, tmp_path)
    weights = "weights.safetensors"
    assert (tmp_path / weights).read_bytes() == (run / weights).read_bytes()

    train(msgspec.structs.replace(recipe, seed=2), world, tmp_path)
    assert (tmp_path / weights).read_bytes() != (run / weights).read_bytes()


def fit_one_weight(path, stage, score=float, pause=0):
    """Each step raises the weight by the learning rate. Gives its value before each, and last."""
    model, seen = torch.nn.Linear(1, 1, bias=False), []
    torch.nn.init.zeros_(model.weight)

    def loss(*_):
        time.sleep(pause)
        seen.append(model.weight.item())
        return -model.weight.sum()

    own = loop.Loop(model, Optimisers(model, lambda _: "plain"), loss, 0, score)
    own.fit(loop.Stage(stage, lambda *_: range(10), 0, path / "stage.pt"))
    return seen, model.weight.item()


def test_training_stops_early_and_keeps_the_best_epoch(tmp_path):
    scores = iter([0.5, 0.7, 0.6, 0.7, 0.9])
    seen, last = fit_one_weight(tmp_path, StageRecipe(epochs=9, patience=2), scores.__next__)
    assert (len(seen), last) == (40, seen[20])


def test_the_rate_is_the_given_one_after_a_warm_up(tmp_path):
    stage = StageRecipe(epochs=9, batch_words=1, learning_rate=0.01, schedule=(1, 1))
    steps = np.diff(fit_one_weight(tmp_path, stage)[0])
    assert steps[0] < 0.001
    assert steps[30:] == pytest.approx(0.01, rel=0.01)


def test_a_stage_of_so_many_minutes_ends_by_them_and_stays_ended(tmp_path):
    stage = StageRecipe(epochs=1000, minutes=0.001)
    seen, last = fit_one_weight(tmp_path, stage, pause=0.01)
    assert 0 < len(seen) <= 6
    assert fit_one_weight(tmp_path, stage) == ([], last)


def test_a_corpus_that_is_edited_to_the_same_size_is_read_again(world, tmp_path):
    recipe, names = recipe_with(tmp_path, "epochs = 4", "epochs = 1"), []
    for text in ("a B-X\nb O\n\n", "a O\nb B-X\n\n"):
        (tmp_path / "en.conll").write_text(text * 10)
        training = Training(recipe, tmp_path, tmp_path / "run")
        names.append((training.datasets[0].shard[0].spans, training.stages.checkpoints()))
    assert [spans for spans, _ in names] == [[(0, 1, "X")], [(1, 2, "X")]]
    assert names[0][1] != names[1][1]


def test_calibration_finds_the_line_that_the_truths_follow():
    chance = np.random.default_rng(0)
    odds = chance.normal(2, 3, 20_000)
    truths = chance.random(len(odds)) < 1 / (1 + np.exp(1 - 0.5 * odds))
    found = fitted([list(zip(1 / (1 + np.exp(-odds)), truths, strict=True))])
    assert (found.slope, found.bias) == pytest.approx((0.5, -1), abs=0.05)


def test_a_matrix_that_loses_on_dev_labels_gives_way_to_the_identity(world, tmp_path):
    # The right words in the wrong table: unrotated they are English, and the matrix spoils them.
    english_rows = (world / "en.vec").read_text()
    (tmp_path / "de.vec").write_text((world / "de.vec").read_text() + english_rows)
    dev = '\n[[corpus]]\npath = "{}.conll"\nlang = "de"\ndev = true\n'
    for corpus, kept in (("de", "fitted"), ("en", "identity")):
        text = RECIPE.replace('"de.vec"', f'"{tmp_path}/de.vec"') + dev.format(corpus)
        (tmp_path / "recipe.toml").write_text(text)
        train(read_recipe(tmp_path / "recipe.toml"), world, tmp_path)
        [trained] = read_run(tmp_path)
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
        np.stack([TagScheme(["PER", "LOC"]).evidence_of([e]) for e in (gold, silent_on_people)])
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
        ("dev = [0.8, 1]", "dev = [0.8, 1]\ntest = [0.9, 1]", "parts of en.conll overlap"),
        ("dev = [0.8, 1]", "", "needs a dev set"),
        ("dev = [0.8, 1]", "dev = [0.7, 1]", "overlap"),
        ("train = [0, 0.8]\ndev = [0.8, 1]", "", "does not use en.conll"),
        ('name = "toy"', 'name = "toy"\nlabels = ["HERO", "PLANET", "CITY"]', "CITY"),
        ('name = "toy"', 'name = "toy"\nformat = 9', "Upgrade orthoner"),
        ('name = "toy"', 'nmae = "toy"', "Did you mean `name`"),
        ('name = "toy"', 'name = "../toy"', "name"),
        ("hidden = 12", "hidden = 0", "hidden"),
        ('"en.conll"', '"absent.conll"', "Cannot open"),
        ('lang = "en"', 'lang = "fr"', "No table of the recipe serves 'fr'"),
        ("epochs = 4", "epochs = 4\nwords = 9", "one of the two"),
        ("hidden = 12", "hidden = 12\nhead = 9", "`readers.head` has no effect with an encoder"),
        ("hidden = 12", 'kind = "window"', "`readers.layers` has no effect"),
        ("epochs = 4", "epochs = 4\nimitation = 1", "no effect with one reader"),
        ("[alignment]", "[mix]\ncontext = 0.5\n[alignment]", "`mix.context` has no effect"),
        ("[alignment]", "[augment]\nstand_ins = true\n[alignment]", "`augment.stand_ins` has no"),
        ("en-{lang}.tsv", "en-de.tsv", re.escape("Write {lang}")),
    ],
)
def test_a_wrong_recipe_names_its_fault(world, tmp_path, old, new, message):
    with pytest.raises(SetupError, match=message):
        train(recipe_with(tmp_path, old, new), world, tmp_path)


def test_gold_spans_are_carried_over_to_the_served_tokens(tmp_path):
    (tmp_path / "en.conll").write_text("(Jean-Paul B-A\nİzmir'de B-B\nU.S., O\n\n" * 5)
    file = CorpusFile(CorpusRecipe(path="en.conll", lang="en", trim_attached=True), tmp_path)
    example = next(file.examples(True, ["A", "B"]))
    assert [example.words[a:b] for a, b, _ in example.spans] == [["Jean", "-", "Paul"], ["İzmir"]]


def test_a_long_example_is_cut_between_names():
    parts = list(within_window(Example("en", ["a"] * 200, [Span(126, 131, "LOC")])))
    assert [(len(part.words), part.spans) for part in parts] == [(126, []), (74, [(0, 5, "LOC")])]
