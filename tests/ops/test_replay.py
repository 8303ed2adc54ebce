"""Which replay an interrupted one resumes as. Replays of topics are in test_topics.py."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Annotated

import orjson
import pytest
from typer.testing import CliRunner

from orthoner import SetupError
from orthoner._base.background import in_background
from orthoner._base.settings import about
from orthoner._cli.app import app
from orthoner._messages.settings import MessageSettings
from orthoner._ops.replay import run
from orthoner._ops.replay.sinks import FileSink
from orthoner._pipeline.settings import PipelineSettings
from orthoner._transport.settings import ConnectionSettings, SourceSettings
from tests.harness.servers import ORTHONER
from tests.support import ROOT, run_cli

TOY = PipelineSettings.of(model="toy")
NO_KAFKA = ConnectionSettings()


class LaterSettings(MessageSettings, frozen=True, kw_only=True):
    shout: Annotated[bool, about("A setting of a later release.")] = False


@pytest.fixture(autouse=True)
def toy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/released/toy", tmp_path / "toy"))
    monkeypatch.setenv("ORTHONER_CACHE", "cache")
    monkeypatch.setattr(run.time, "sleep", lambda seconds: None)


def replay(model=TOY, connection=NO_KAFKA, messages=MessageSettings, restart=False, **changes):
    """In batches of two. Returns the model of each result."""
    how = (SourceSettings(), connection, model, messages(text_field="body", **changes))
    run.Replay("documents.jsonl", "out.jsonl", "", (), *how).run(10, False, restart)
    return [orjson.loads(line)["model"] for line in Path("out.jsonl").read_bytes().splitlines()]


def interrupt(model=TOY):
    take = FileSink.take

    def take_one_batch(sink, items):
        if sink.file.size:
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
    store_as_released("consistency")
    replay()
    assert used == [True, False]


def store_as_released(*also_without, **changes):
    [path] = Path("cache/replays").iterdir()
    stored = orjson.loads(path.read_bytes()) | changes
    del stored["position"]["checksum"], stored["position"]["stamp"]
    for key in ("output_checksum", "key_id", "second_model", *also_without):
        del stored[key]
    path.write_bytes(orjson.dumps(stored))


@pytest.mark.parametrize("change", [lambda lines: lines[::-1], lambda lines: lines[:1]])
def test_it_does_not_resume_in_another_source(change):
    interrupt()
    source, written = Path("documents.jsonl"), Path("out.jsonl").read_bytes()
    lines = change(source.read_text().splitlines())
    source.write_text("\n".join(lines))
    with pytest.raises(SetupError, match=r"documents.jsonl has been replaced.*--restart"):
        replay()
    assert Path("out.jsonl").read_bytes() == written
    assert len(replay(restart=True)) == len(lines)


def test_it_resumes_in_a_source_that_has_grown():
    interrupt()
    Path("documents.jsonl").write_text(Path("documents.jsonl").read_text() * 2)
    assert len(replay()) == 12


@pytest.mark.parametrize("is_released", [False, True])
def test_it_does_not_resume_in_what_a_run_with_other_settings_wrote(is_released):
    redacting = TOY.replace(redact="EMAIL")
    interrupt(redacting)
    if is_released:
        store_as_released()
    replay(restart=True)
    with pytest.raises(SetupError, match=r"out.jsonl has changed.*--restart"):
        replay(redacting)


def test_it_does_not_resume_with_another_redaction_key(monkeypatch):
    keyed = TOY.replace(redact="EMAIL", redact_with="pseudonym")
    monkeypatch.setenv("ORTHONER_REDACT_KEY", "a" * 16)
    interrupt(keyed)
    monkeypatch.setenv("ORTHONER_REDACT_KEY", "b" * 16)
    with pytest.raises(SetupError, match=r"another redaction key.*--restart"):
        replay(keyed)
    monkeypatch.setenv("ORTHONER_REDACT_KEY", "a" * 16)
    assert len(replay(keyed)) == 6


def test_a_model_that_no_longer_ships_needs_the_users_copy():
    interrupt()
    store_as_released(model="multilingual:1")
    with pytest.raises(SetupError, match=r"began with multilingual:1.*model_repo.*--restart"):
        replay()
    add_model("multilingual", 1)
    assert replay()[2:] == ["multilingual:1"] * 4


FLAGS = ("--model", "toy", "--text-field", "body")


@pytest.mark.parametrize("name", ["link", "names.csv", "out.parquet"])
def test_no_input_is_written_over_by_any_name(name):
    source = Path("out.parquet.partial.jsonl")
    Path("documents.jsonl").rename(source)
    Path("link").hardlink_to(source)
    command = ["replay", str(source), "--to", name, "--restart", "--names", "names.csv", *FLAGS]
    assert "would be overwritten" in str(CliRunner().invoke(app, command).exception)


def test_tag_does_not_append_to_its_input():
    with Path("documents.jsonl").open("ab") as output:
        command = [*ORTHONER, "tag", "documents.jsonl", *FLAGS]
        done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, check=False)
    assert b"is also read" in done.stderr


def test_pipes_are_read_and_written_without_a_checkpoint():
    lines = Path("documents.jsonl").read_bytes()
    done = run_cli("replay", "/dev/stdin", "--to", "/dev/stdout", *FLAGS, stdin=lines)
    assert (done.returncode, done.stdout.count("\n")) == (0, 6)
    os.mkfifo("pipe")
    read = in_background(Path("pipe").read_bytes)
    assert (
        CliRunner().invoke(app, ["replay", "documents.jsonl", "--to", "pipe", *FLAGS]).exit_code
        == 0
    )
    assert (read.result(10).decode(), Path("cache/replays").exists()) == (done.stdout, False)
