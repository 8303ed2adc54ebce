"""What users stored in format 1 still opens, and gives what it gave.

`toy/` is a user's working folder. Its model names its vectors as `/proc/self/cwd/*.vec`, because
a manifest holds absolute paths, and a training checkpoint is named after them.
"""

import shutil
import sys
from pathlib import Path

import orjson
import pytest

import orthoner
from orthoner._messages.settings import MessageSettings
from orthoner._ops.replay.run import Replay
from orthoner._pipeline.settings import PipelineSettings
from orthoner._transport.settings import ConnectionSettings, SourceSettings
from tests.released.helpers import (
    HERE,
    assert_holds,
    lines_of,
    restore_replay,
    succeeds,
    working_folder,
)
from tests.support import run_cli


@pytest.fixture
def toy(tmp_path, monkeypatch):
    return working_folder("toy", tmp_path, monkeypatch)


def assert_tags_as_released(*flags, **options):
    done = succeeds("tag", "documents.jsonl", *flags, **options)
    assert_holds(lines_of(done.stdout), lines_of(Path("results.jsonl").read_text("utf-8")))


def test_a_settings_file_a_model_and_its_cached_vectors_give_the_same_results(toy):
    for vectors in toy.glob("*.vec"):
        vectors.unlink()
    assert_tags_as_released("--config", "settings.toml")


def test_variables_name_the_settings_file_and_the_vectors_of_an_empty_cache(toy):
    shutil.rmtree(toy / "cache")
    (toy / "moved").mkdir()
    for vectors in toy.glob("*.vec"):
        vectors.rename(toy / "moved" / vectors.name)
    assert_tags_as_released(env={"ORTHONER_CONFIG": "settings.toml", "ORTHONER_VECTORS": "moved"})


def test_the_api_loads_a_model_folder_with_its_int8_network(toy):
    released = lines_of((toy / "results.jsonl").read_text())[:2]  # whose tags are no close calls
    with orthoner.load(toy / "model_repo/toy/1", names="names.csv") as tagger:
        results = tagger.tag({"text": each["text"], "lang": each["lang"]} for each in released)
    found, wanted = (
        [[(entity["text"], entity["label"]) for entity in each["entities"]] for each in side]
        for side in (results, released)
    )
    assert found == wanted


def test_a_report_keeps_its_fields_and_figures(toy):
    flags = ("--lang", "en", "--model", "toy", "--precision", "float32", "--json")
    done = succeeds("evaluate", "en.conll", *flags)
    assert_holds(orjson.loads(done.stdout), orjson.loads((toy / "report.json").read_bytes()))


@pytest.mark.slow
def test_a_run_folder_exports_to_a_model_that_gives_the_same_results(toy):
    shutil.rmtree(toy / "model_repo")
    succeeds("export", "run")
    assert_tags_as_released("--config", "settings.toml")


@pytest.mark.skipif(sys.platform != "linux", reason="the checkpoint is named after a path in /proc")
@pytest.mark.slow
def test_an_interrupted_training_resumes(toy):
    done = succeeds("train", "recipe.toml", "--data", "/proc/self/cwd", "--run", "interrupted-run")
    assert "Resuming after epoch 2" in done.stderr
    assert "F1 1.000" in done.stdout


@pytest.mark.slow
def test_an_interrupted_replay_of_a_file_resumes_only_with_the_model_that_it_began_with(toy):
    """It was begun without --model, and stopped after writing a batch that it had yet to note."""
    shutil.copy(HERE / "file-replay/documents.jsonl", toy)
    checkpoint = restore_replay(HERE / "file-replay", toy)
    written = Path("out.jsonl").read_text("utf-8").splitlines()
    command = (
        "replay",
        "documents.jsonl",
        "--to",
        "out.jsonl",
        "--precision",
        "float32",
        "--rules",
    )
    refused = run_cli(*command)
    assert (refused.returncode, "model_repo" in refused.stderr) == (1, True)

    # The toy stands in for the user's copy of that model.
    manifest = Path("model_repo/toy").rename("model_repo/multilingual") / "1/manifest.json"
    manifest.write_bytes(
        orjson.dumps(orjson.loads(manifest.read_bytes()) | {"name": "multilingual"})
    )
    assert "Resuming after 3 records" in run_cli(*command).stderr
    lines = Path("out.jsonl").read_text("utf-8").splitlines()
    assert lines[:3] == written[:3]
    results, documents = lines_of("\n".join(lines)), lines_of(Path(command[1]).read_text("utf-8"))
    assert [each["id"] for each in results] == [each["id"] for each in documents]
    assert {each["model"] for each in results[3:] if "model" in each} == {"multilingual:1"}
    assert not checkpoint.exists()


@pytest.mark.parametrize("model", ["", "multilingual"], ids=["no model", "the model by name"])
def test_an_interrupted_replay_of_a_topic_is_found_again(monkeypatch, model):
    monkeypatch.setenv("ORTHONER_CACHE", str(HERE))
    where = (SourceSettings(since="2h"), ConnectionSettings(bootstrap="localhost:9092"))
    how = (PipelineSettings.of(model=model), MessageSettings())
    replay = Replay("topic:documents", "topic:entities", "", (), *where, *how)
    progress = replay._checkpoint().load()
    assert (progress.position.ranges, progress.counts) == ({0: (5, 9)}, {"result": 5})
    assert progress.model == "multilingual"
