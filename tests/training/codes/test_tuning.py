"""Fine-tuning a model on word codes."""

from random import Random

import numpy as np
import orjson
import pytest
import torch
from msgspec.structs import replace
from typer.testing import CliRunner

import orthoner
from orthoner import SetupError
from orthoner._cli.app import app
from orthoner._data.corpora.labelled import Span
from orthoner._messages.settings import MessageSettings
from orthoner._model import folder as layout
from orthoner._model.folder import SMALL_MODEL, ModelFolder
from orthoner_train import objectives
from orthoner_train.checkpoints import load_state
from orthoner_train.data.examples import Example
from orthoner_train.finetune import defaults, generated_text
from orthoner_train.finetune.defaults import usual_recipe
from orthoner_train.finetune.effect import Comparison, f1_interval, general_text
from orthoner_train.finetune.files import Files, read_files
from orthoner_train.finetune.verdict import Row, Verdict
from orthoner_train.loop import Loop
from orthoner_train.networks.restoring import restored, weights_in
from orthoner_train.recipe import StageRecipe
from tests.training.conftest import export, spelling

ENGLISH = "Please tell the people in the office that we have moved to Nimbus Pro, ticket"
GERMAN = "Bitte sagen Sie den Leuten im Büro, dass wir jetzt Nimbus Pro haben, Vorgang"
USUAL = defaults._USUAL["codes"]
BRIEF = USUAL._replace(first=replace(USUAL.first, batch_words=150), least_words=0)


def record(text, name="Nimbus Pro", label="PLAN", **more):
    start = text.index(name)
    return {"text": text, "label": [[start, start + len(name), label]], **more}


def written(path, records):
    path.write_bytes(b"\n".join(map(orjson.dumps, records)))
    return path


def ships(lang, count, seed):
    """Only the ship is marked. Heroes and planets stand around it."""
    chance = Random(seed)
    for _ in range(count):
        kinds = chance.choices(["hero", "planet", "word", "word"], k=4)
        words = [spelling(lang, kind, chance.randrange(100)) for kind in kinds]
        words.insert(chance.randrange(5), ship := f"R2D{chance.randrange(999)}")
        yield record(" ".join(words), ship, "SHIP", lang=lang)


def command(*arguments):
    return CliRunner().invoke(app, ["train", *map(str, arguments)], catch_exceptions=False)


def test_a_new_label_is_learned_in_two_languages_and_the_others_stay(models, tmp_path, monkeypatch):
    monkeypatch.setitem(defaults._USUAL, "codes", BRIEF)
    files = [written(tmp_path / f"{lang}.jsonl", ships(lang, 60, 0)) for lang in ("en", "de")]
    kept = written(tmp_path / "kept.jsonl", ships("en", 20, 1))
    flags = ("--learning-rate", 0.01, "--run", tmp_path / "run")
    done = command(*files, "--from", models[1], "--name", "mine", "--keep", kept, *flags)
    rows = {line.split()[0]: line.split()[1:] for line in done.stdout.splitlines() if line.strip()}
    entities, before, after, _, interval = rows["SHIP"]
    low, high = map(float, interval.split("-"))
    assert (entities, before) == ("30", "0.000")
    assert 0.7 < low < float(after) <= high
    assert rows["de"][0] == rows["en"][0] == "15"
    assert "Warning" not in done.stderr
    tuned = export(tmp_path / "run", tmp_path / "repo")
    assert (tuned / layout.TABLE_FILE).exists()
    for lang in ("en", "de"):
        words = [spelling(lang, kind, 7) for kind in ("word", "hero", "word", "planet", "word")]
        [result] = orthoner.load(tuned).tag([{"text": " ".join([*words, "R2D999"]), "lang": lang}])
        assert [each["label"] for each in result["entities"]] == ["HERO", "MISC", "SHIP"]


def test_with_nothing_held_out_it_stops_once_the_labels_are_fitted(models, tmp_path, monkeypatch):
    monkeypatch.setitem(defaults._USUAL, "codes", BRIEF)
    labels, run = written(tmp_path / "a.jsonl", ships("en", 80, 0)), tmp_path / "run"
    done = command(
        labels, "--from", models[0], "--held-out", 0, "--learning-rate", 0.01, "--run", run
    )
    assert "not measured" in done.stderr
    scores = max((load_state(each)["history"] for each in run.glob("stage-*.pt")), key=len)
    assert len(scores) == scores.index(max(scores)) + 1 + BRIEF.first.patience < BRIEF.first.epochs


def test_a_label_that_only_the_held_out_part_has_is_not_judged_by_it(models, tmp_path, monkeypatch):
    monkeypatch.setattr(Comparison, "fit", lambda *_: 1.0)
    records = list(ships("en", 80, 0))
    for number, each in enumerate(records):
        each["label"][0][2] = "CODE" if number // 4 % 4 == 3 else "SHIP"
    flags = ("--from", models[0], "--epochs", 2, "--run", tmp_path / "run")
    done = command(written(tmp_path / "a.jsonl", records), *flags)
    assert "CODE (0 held out)" in done.stderr
    assert "Next" in done.stdout


def test_a_label_that_is_not_learned_is_an_error_and_no_next_step(models, tmp_path):
    flags = ("--epochs", 1, "--learning-rate", 1e-5, "--run", tmp_path / "run")
    labels = written(tmp_path / "a.jsonl", ships("en", 60, 0))
    done = CliRunner().invoke(app, list(map(str, ["train", labels, "--from", models[0], *flags])))
    assert "has not learned SHIP" in str(done.exception)
    assert "orthoner pick" in str(done.exception)
    assert "SHIP" in done.stdout
    assert "Next" not in done.stdout


def test_a_recipe_tunes_too_and_a_second_run_resumes(data, models, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path / "a.jsonl", ships("en", 90, 0))
    corpus = 'path = "a.jsonl"\nlang = "en"\ntrain = [0, 0.8]\ndev = [0.8, 1]'
    training = "training = {epochs = 8, learning_rate = 0.02, batch_words = 100}"
    (tmp_path / "r.toml").write_text(f'name = "r"\n{training}\n[[corpus]]\n{corpus}')
    first = command("r.toml", "--from", models[0])
    assert "  a.jsonl\nNext: orthoner export runs/r" in first.stdout
    monkeypatch.setattr(Loop, "_run_round", None)
    assert command("r.toml", "--from", models[0]).stdout == first.stdout
    assert "--keep" in command("r.toml", "--from", models[0], "--keep", "a.jsonl").stderr


@pytest.mark.parametrize("by_recipe", [False, True])
def test_the_given_epochs_and_rate_are_those_of_the_loop(models, tmp_path, monkeypatch, by_recipe):
    def stop(_, stage):
        raise SystemExit(f"{stage.recipe.epochs} {stage.recipe.words} {stage.recipe.learning_rate}")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Loop, "fit", stop)
    written(tmp_path / "a.jsonl", ships("en", 9, 0))
    corpus = '[[corpus]]\npath = "a.jsonl"\nlang = "en"\ntrain = [0, 0.5]\ndev = [0.5, 1]'
    (tmp_path / "r.toml").write_text(
        f'name = "r"\ntraining = {{epochs = 2, learning_rate = 0.04}}\n{corpus}'
    )
    given = (
        ["r.toml"]
        if by_recipe
        else ["a.jsonl", "--held-out", 0.2, "--epochs", 2, "--learning-rate", 0.04]
    )
    assert "2 0 0.04" in command(*given, "--from", models[0]).output


def gradients(model, example, is_held):
    start = restored(weights_in(ModelFolder.open(model)))
    model, stage = start.with_labels(start.labels), StageRecipe(words=1)
    [batch] = model.batches([example], 100, np.random.default_rng(0))
    torch.manual_seed(0)
    if is_held:
        loss = objectives.anchored_loss(objectives.Anchor(start), model, batch, stage)
    else:
        [emissions] = model(batch, stage).values()
        loss = model.crf(emissions, batch.evidence(), batch.lengths()).sum()
    return torch.autograd.grad(loss, model.output.weight)[0].numpy()


def test_the_loss_is_the_usual_one_on_gold_and_nothing_on_plain_text(models):
    words = [spelling("en", kind, 7) for kind in ("word", "hero", "planet")]
    gold = Example("en", words, [Span(0, 2, "PLANET")])
    usual = gradients(models[0], gold, is_held=False)
    assert np.abs(usual).max() > 0.1
    assert gradients(models[0], gold, is_held=True) == pytest.approx(usual, abs=1e-3)
    plain = Example("en", words, [], frozenset({"HERO", "PLANET", "MISC"}))
    assert np.abs(gradients(models[0], plain, is_held=True)).max() < 1e-4


@pytest.fixture
def read(tmp_path):
    """Gives the new labels, and the datasets."""
    base = ModelFolder.open(SMALL_MODEL)

    def read(*paths, held_out=0.1, **given):
        labels, datasets = read_files(
            Files(paths, held_out=held_out, **given), base, tmp_path / "run"
        )
        return labels[len(base.manifest.labels) :], datasets

    return read


def test_languages_are_detected_unless_given(read, tmp_path):
    records = [record(ENGLISH), record(GERMAN), record(ENGLISH, lang="pt-BR")]
    path = written(tmp_path / "a.jsonl", records)
    assert [each.shard.lang for each in read(path)[1]] == ["en", "de", "pt"]
    given = read(path, messages=MessageSettings(lang="nl"))
    assert [each.shard.lang for each in given[1]] == ["nl", "pt"]


def test_each_file_is_silent_on_the_labels_that_it_never_marks(read, tmp_path):
    plans = written(tmp_path / "a.jsonl", [record(ENGLISH)])
    people = written(tmp_path / "b.jsonl", [record(ENGLISH, "Nimbus", "Person")])
    labels, datasets = read(plans, people)
    assert labels == ["PLAN"]
    assert [each.shard.unmarked & {"PER", "PLAN"} for each in datasets] == [{"PER"}, {"PLAN"}]


def test_no_held_out_text_was_taught(read, tmp_path):
    records = [record(f"{ENGLISH} {number}") for number in [*range(8), 0, 8]]
    _, [taught, held] = read(written(tmp_path / "a.jsonl", records), held_out=0.2)
    assert (len(taught.shard), [each.words[-1] for each in held.shard]) == (8, ["8"])


def test_by_default_a_sorted_file_is_measured_on_each_label_and_all_is_learned(read, tmp_path):
    records = [record(f"{ENGLISH} {n}", label="AB"[n // 100]) for n in range(200)]
    _, [early, dev, late] = read(written(tmp_path / "a.jsonl", records), held_out=None)
    assert {each.spans[0].label for each in dev.shard} == {"A", "B"}
    assert (len(early.shard), list(late.shard), late.from_stage) == (150, list(dev.shard), 2)


@pytest.mark.parametrize("epochs", [2, 3, 10])
def test_every_label_is_read_as_often_as_the_epochs_say(read, tmp_path, epochs):
    path = written(tmp_path / "a.jsonl", [record(f"{ENGLISH} {n}") for n in range(20)])
    recipe, datasets = usual_recipe("codes", "x", [], read(path, held_out=None)[1], epochs, 0.04)
    for each in (each for each in datasets if each.use == "train"):
        passes = sum(stage.epochs for stage in recipe.stage[each.from_stage - 1 :])
        assert passes * each.weight == pytest.approx(epochs)
    assert {(stage.learning_rate, stage.patience) for stage in recipe.stage} == {(0.04, 0)}


def test_offsets_in_other_units_are_refused_until_the_flag_names_them(read, tmp_path):
    path = written(tmp_path / "a.jsonl", [{"text": "🎉🎉 in Oslo", "label": [[8, 12, "LOC"]]}] * 9)
    with pytest.raises(SetupError, match="--gold-offsets utf16"):
        read(path)
    _, [taught] = read(path, gold_offsets="utf16")
    assert {each.words[each.spans[0].start] for each in taught.shard} == {"Oslo"}


def test_a_span_keeps_its_words_through_sentences_and_markup(read, tmp_path):
    text = "<p>Hello 🎉 R&amp;D.</p><p>We have <b>Nimbus Pro</b> now.</p>"
    path = written(tmp_path / "a.jsonl", [record(text)])
    _, [taught] = read(path, messages=MessageSettings(markup="html"))
    names = [[each.words[a:b] for a, b, _ in each.spans] for each in taught.shard]
    assert names == [[], [["Nimbus", "Pro"]]]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"text": ENGLISH, "label": []}, "marks no entity"),
        ({"text": ENGLISH}, "a.jsonl:1: expected gold spans"),
        (record(ENGLISH, lang="not a language"), "a.jsonl:1: the model has no language"),
    ],
)
def test_a_wrong_file_names_its_fault(read, tmp_path, bad, message):
    with pytest.raises(SetupError, match=message):
        read(written(tmp_path / "a.jsonl", [bad]))


@pytest.mark.parametrize(
    ("own", "general", "told"),
    [(0.8, 0.89, []), (0.8, 0.8, ["worse on general"]), (0.6, 0.9, ["worse on your held-out"])],
)
def test_a_loss_is_warned_of(own, general, told):
    verdict = Verdict([Row("", 500, 0.7, own)], [Row("", 300, 0.9, general)])
    assert all(part in warning for part, warning in zip(told, verdict.warnings(), strict=True))


@pytest.mark.parametrize(
    ("entities", "f1", "fit", "needs_more", "fails"),
    [
        (200, 0.7, 1, False, False),
        (6, 0.67, 1, True, False),
        (3, 0, 1, True, False),
        (40, 0.06, 1, False, True),
        (0, 0, 0.2, True, True),
    ],
)
def test_few_entities_ask_for_more_and_a_useless_label_fails(entities, f1, fit, needs_more, fails):
    row = Row("", entities, 0, f1, f1_interval(f1, entities))
    verdict = Verdict([row], [], by_label={"PLAN": row}, fit={"PLAN": fit})
    assert (
        any("More labels" in each and "PLAN" in each for each in verdict.warnings()) == needs_more
    )
    assert ("PLAN" in verdict.failure()) == fails


@pytest.mark.parametrize("names", [8, 40, 300])
@pytest.mark.parametrize("f1", [0.2, 0.6, 0.9])
def test_the_interval_holds_the_true_f1_about_as_often_as_it_says(names, f1):
    shares = np.random.default_rng(0).binomial(names, f1 / (2 - f1), 500) / names
    intervals = np.array([f1_interval(2 * each / (1 + each), names) for each in shares])
    assert 0.91 < ((intervals[:, 0] <= f1) & (f1 <= intervals[:, 1])).mean() < 0.99


def test_the_general_text_is_well_marked_and_is_no_frame():
    frames = {"".join(each) for own in generated_text._read_frames().values() for each in own}
    for each in general_text():
        assert each.spans
        assert not set("[|]") & set(each.text)
        frame = each.text
        for start, end, _ in reversed(each.spans):
            frame = f"{frame[:start]}*{frame[end:]}"
        assert frame not in frames
