"""What users stored in format 2 still opens, and gives what it gave.

`format2/` is a user's working folder. `toy-large` shares the words of `toy-small:1`, `tuned` has
learned a label on top of it, and `toy-small:2` has one more language. Its runs were given
`--data /proc/self/cwd`, because shards and checkpoints are named after absolute paths.
"""

import shutil
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import orthoner
from orthoner._cli.app import app
from tests.released.helpers import assert_holds, lines_of, restore_replay, succeeds, working_folder

DOCUMENTS = {
    "toy-small:1": "documents.jsonl",
    "toy-large:1": "documents.jsonl",
    "tuned:1": "documents.jsonl",
    "toy-small:2": "faroese.jsonl",
}
ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="the run's data is a path in /proc")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    return working_folder("format2", tmp_path, monkeypatch)


def command(*arguments):
    """In this process, which has imported torch already."""
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def tagged(model, precision="float32"):
    with orthoner.load(model, precision=precision) as tagger:
        return tagger.tag(lines_of(Path(DOCUMENTS[model]).read_text()))


def released(model):
    return lines_of(Path(f"results/{model.replace(':', '-')}.jsonl").read_text())


def spans(results):
    return [[(each["text"], each["label"]) for each in own["entities"]] for own in results]


@pytest.mark.parametrize("model", DOCUMENTS)
def test_a_model_gives_the_same_results(model):
    assert_holds(tagged(model), released(model))
    assert spans(tagged(model, "int8")) == spans(released(model))


@pytest.mark.parametrize("model", ["tuned:1", "toy-small:2"])
def test_a_tuned_or_extended_model_opens_without_the_version_that_it_came_from(model):
    for gone in ("toy-small/1", "toy-large"):
        shutil.rmtree(f"model_repo/{gone}")
    assert_holds(tagged(model), released(model))


@pytest.mark.slow
def test_run_folders_export_to_models_that_give_the_same_results():
    shutil.rmtree("model_repo")
    command("export", "run")
    command("export", "tuned-run")
    for model in ("toy-small:1", "toy-large:1", "tuned:1"):
        assert_holds(tagged(model), released(model))


@pytest.mark.slow
def test_a_models_folder_exports_again():
    command("export", "model_repo/tuned/1")
    with orthoner.load("tuned:2", precision="float32") as tagger:
        results = tagger.tag(lines_of(Path("documents.jsonl").read_text()))
    assert_holds(results, [each | {"model": "tuned:2"} for each in released("tuned:1")])


@ON_LINUX
@pytest.mark.slow
def test_a_recipe_resumes_its_interrupted_run_in_the_second_stage():
    done = command("train", "recipe.toml", "--data", "/proc/self/cwd", "--run", "interrupted-run")
    assert "Stage 1" not in done.stderr
    assert "Stage 2, 1 of 2" not in done.stderr
    assert "Stage 2, 2 of 2" in done.stderr
    shutil.rmtree("model_repo")
    command("export", "interrupted-run")
    for model in ("toy-small:1", "toy-large:1"):
        assert spans(tagged(model)) == spans(released(model))


def test_an_interrupted_replay_resumes(folder):
    checkpoint = restore_replay(folder / "replay", folder)
    flags = ("--to", "out.jsonl", "--model", "toy-small:1", "--precision", "float32")
    assert "Resuming after 2 records" in succeeds("replay", "documents.jsonl", *flags).stderr
    assert_holds(lines_of(Path("out.jsonl").read_text()), released("toy-small:1"))
    assert not checkpoint.exists()
