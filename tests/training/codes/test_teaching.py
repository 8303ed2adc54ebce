"""`train --teacher`, and the guide's way from a topic to a served model."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import orjson
import pytest

import orthoner
from orthoner import SetupError
from orthoner._model.folder import ModelFolder
from orthoner_train import teachers
from orthoner_train.data import text
from orthoner_train.data.text import Line
from orthoner_train.finetune import teaching
from orthoner_train.finetune.teaching import Teaching
from tests.harness.servers import ORTHONER, Topics
from tests.training.codes.test_tuning import command, ships, written
from tests.training.conftest import export, spelling

GUIDE = Path(__file__).parents[3] / "docs" / "tuning.md"
QUICK = ("--epochs", 4, "--learning-rate", 0.02)
LABEL = "STAR SHIP: NEW"


@pytest.fixture(scope="module")
def teacher(models, tmp_path_factory):
    """The run folder of the large toy model, tuned on a label with awkward characters."""
    folder = tmp_path_factory.mktemp("teacher")
    labels = written(folder / "ships.jsonl", ships("en", 200, 0))
    flags = ("--label-map", f"SHIP={LABEL}", "--run", folder / "run", "--epochs", 12)
    assert command(labels, "--from", models[1], *flags, "--learning-rate", 0.02).exit_code == 0
    return folder / "run"


def plain(count, seed):
    return [{"text": each["text"], "lang": "en"} for each in ships("en", count, seed)]


def labels_of(model):
    words = [spelling("en", kind, 7) for kind in ("word", "hero", "word")]
    [result] = orthoner.load(model).tag([{"text": " ".join([*words, "R2D999"]), "lang": "en"}])
    return [each["label"] for each in result["entities"]]


def test_a_teachers_label_is_learned_from_plain_text_and_a_second_run_resumes(
    models, teacher, tmp_path, monkeypatch
):
    source = written(tmp_path / "plain.jsonl", [*plain(600, 1), {"no": "text"}])
    flags = ("--teacher", teacher, "--unlabelled", source, "--run", tmp_path / "run", *QUICK)
    first = command("--from", models[0], *flags)
    assert "Against the teacher" in first.stdout
    assert labels_of(export(tmp_path / "run", tmp_path / "repo")) == ["HERO", LABEL]
    monkeypatch.setattr(teachers, "guesses", None)
    assert command("--from", models[0], *flags).stdout == first.stdout


def test_a_teacher_that_lacks_a_new_label_does_not_unteach_it(models, tmp_path):
    gold = written(tmp_path / "ships.jsonl", ships("en", 150, 0))
    source = written(tmp_path / "plain.jsonl", plain(300, 1))
    flags = ("--teacher", models[1], "--unlabelled", source, "--run", tmp_path / "run")
    command(gold, "--from", models[0], *flags, "--epochs", 9, "--learning-rate", 0.02)
    assert labels_of(export(tmp_path / "run", tmp_path / "repo")) == ["HERO", "SHIP"]


def test_the_most_doubtful_come_first_and_once(models, tmp_path, monkeypatch):
    def by_number(self, lang, sentences):
        return [int(each.split()[-1]) for each in sentences]

    monkeypatch.setattr(teaching.UncertaintyRanker, "doubts", by_number)
    monkeypatch.setattr(teaching, "MOST_SENTENCES", 40)
    source = written(
        tmp_path / "a.jsonl", [{"text": f"a {n % 90}", "lang": "en"} for n in range(300)]
    )
    lines = Teaching("", str(source), 1)._ranked(ModelFolder.open(models[0]), tmp_path)
    numbers = [int(each.sentence.split()[-1]) for each in lines]
    assert len(set(numbers)) == len(numbers) == 40
    assert numbers[:3] == sorted(numbers, reverse=True)[:3]


def test_the_minutes_count_over_all_runs(tmp_path, monkeypatch):
    now, lines = [0.0], [Line(("en", "de")[n % 2], f"Sentence {n}") for n in range(500)]

    def label(lang, sentences):
        now[0] += len(sentences)
        return [[text.Guess(0, 8, lang, 1.0)] for _ in sentences]

    monkeypatch.setattr(text.time, "monotonic", lambda: now[0])
    done = [text.labelled(lines, "", label, tmp_path / "a.tsv", minutes) for minutes in (1, 1, 2)]
    assert (list(map(len, done)), now) == ([60, 60, 120], [120])
    assert all(each.spans == f"0:8:{each.source}:100" for each in done[2])


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        (["--from", "x"], "give a recipe"),
        (["--from", "x", "--teacher", "y"], "give both"),
        (["a.toml", "--teacher", "y", "--unlabelled", "z"], "give --from"),
        (["a.jsonl", "--from", "x", "--since", "7d"], "give it with --unlabelled"),
        (["--from", "x", "--teacher", "y", "--unlabelled", "z", "--minutes", "nan"], "above 0"),
    ],
)
def test_flags_that_do_not_fit_together_are_named(flags, told):
    assert told in " ".join(command(*flags).stderr.replace("│", " ").split())


def test_a_source_without_text_names_the_field(models, tmp_path):
    source = written(tmp_path / "a.jsonl", [{"body": "It rains."}])
    with pytest.raises(SetupError, match="--text-field"):
        command("--from", models[0], "--teacher", models[1], "--unlabelled", source)


@pytest.mark.slow
def test_the_guides_commands_lead_from_a_topic_to_a_served_model(adapted, models, kafka, tmp_path):
    documents, topics = list(ships("en", 400, 2)), Topics.create(kafka)
    topics.publish(orjson.dumps({"text": each["text"], "lang": "en"}) for each in documents)
    gold = {each["text"]: each for each in documents}
    stand_ins = {
        "multilingual-xl": str(export(adapted, tmp_path / "toys")),
        "multilingual-small": str(models[0]),
        "topic:documents": f"topic:{topics.input}",
    }
    environment = os.environ | {"ORTHONER_BOOTSTRAP": kafka}
    written(tmp_path / "test.json", ships("en", 50, 3))
    *commands, rollout = re.findall(r"^orthoner (.*)", GUIDE.read_text().split("\n## ")[0], re.M)
    for line in commands:
        words = [stand_ins.get(word, word) for word in shlex.split(line, comments=True)]
        extra = {
            "train": ["--learning-rate", "0.01", "--epochs", "9"],
            "pick": ["--model", models[0]],
        }
        arguments = [*ORTHONER, *words, *extra.get(words[0], [])]
        done = subprocess.run(
            arguments, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        if words[0] == "pick":
            tasks = orjson.loads((tmp_path / "tasks.json").read_bytes())
            written(tmp_path / "labels.json", (gold[task["data"]["text"]] for task in tasks))
    assert rollout.startswith("worker --model mine ")
    assert labels_of(tmp_path / "model_repo" / "mine") == ["HERO", "SHIP"]
