"""Which replay an interrupted one resumes as. Replays of topics are in test_topics.py."""

import shutil
from pathlib import Path
from typing import Annotated

import orjson
import pytest

from orthoner import SetupError
from orthoner._base.settings import about
from orthoner._messages.settings import MessageSettings
from orthoner._ops.replay import run
from orthoner._ops.replay.sinks import FileSink
from orthoner._pipeline.settings import PipelineSettings
from orthoner._transport.settings import ConnectionSettings, SourceSettings
from tests.support import ROOT

TOY = PipelineSettings.of(model="toy")
NO_KAFKA = ConnectionSettings()


class LaterSettings(MessageSettings, frozen=True, kw_only=True):
    shout: Annotated[bool, about("A setting of a later release.")] = False


@pytest.fixture(autouse=True)
def toy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/released/toy", tmp_path / "toy"))
    monkeypatch.setenv("ORTHONER_CACHE", "cache")


def replay(model=TOY, connection=NO_KAFKA, messages=MessageSettings, **changes):
    """In batches of two. Returns the model of each result."""
    how = (SourceSettings(), connection, model, messages(text_field="body", **changes))
    run.Replay("documents.jsonl", "out.jsonl", "", (), *how).run(10, is_dry=False, restart=False)
    return [orjson.loads(line)["model"] for line in Path("out.jsonl").read_bytes().splitlines()]


def interrupt(model=TOY):
    take = FileSink.take

    def take_one_batch(sink, items):
        if sink.file.tell():
            raise KeyboardInterrupt
        return take(sink, items)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(FileSink, "take", take_one_batch)
        with pytest.raises(KeyboardInterrupt):
            replay(model)


def add_model(name, version):
    manifest = shutil.copytree("model_repo/toy/1", Path(f"model_repo/{name}/{version}"))
    manifest /= "manifest.json"
    values = orjson.loads(manifest.read_bytes()) | {"name": name, "version": version}
    manifest.write_bytes(orjson.dumps(values))


@pytest.mark.parametrize("model", ["toy", "toy:1", "model_repo/toy", "model_repo/toy/1"])
def test_a_newer_version_does_not_take_over_halfway(model):
    interrupt(PipelineSettings.of(model=model))
    add_model("toy", 2)
    assert replay(PipelineSettings.of(model=model)) == ["toy:1"] * 6


def test_a_new_default_model_does_not_take_over_halfway(monkeypatch):
    load, defaults = run.load_pipeline, ["toy"]
    monkeypatch.setattr(
        run,
        "load_pipeline",
        lambda given, messages: load(
            given.replace(model=given.model.model or defaults[-1]), messages
        ),
    )
    interrupt(PipelineSettings.of(model=""))
    add_model("better", 1)
    defaults.append("better")
    assert replay(PipelineSettings.of(model="")) == ["toy:1"] * 6
    Path("out.jsonl").unlink()
    assert replay(PipelineSettings.of(model="")) == ["better:1"] * 6


def test_it_resumes_with_a_new_setting_and_other_ways_to_reach_servers():
    interrupt()
    connection = ConnectionSettings(bootstrap="localhost:9092", tls=True)
    assert len(replay(TOY.replace(triton_timeout=5), connection, LaterSettings)) == 6


@pytest.mark.parametrize("change", [{"shout": True}, {"offset_unit": "utf8"}])
def test_a_setting_that_shapes_results_makes_it_another_replay(change):
    interrupt()
    with pytest.raises(SetupError, match=r"exists.*--restart"):
        replay(messages=LaterSettings, **change)


def test_a_replay_from_before_consistency_goes_on_without_it(monkeypatch):
    load, used = run.load_pipeline, []
    monkeypatch.setattr(
        run, "load_pipeline", lambda *given: used.append(given[0].model.consistency) or load(*given)
    )
    interrupt()
    [path] = Path("cache/replays").iterdir()
    stored = orjson.loads(path.read_bytes())
    assert stored.pop("consistency") is True
    path.write_bytes(orjson.dumps(stored))
    replay()
    assert used == [True, False]
