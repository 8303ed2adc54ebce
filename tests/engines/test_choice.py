"""Which model serves when none is named."""

import shutil

import orjson
import pytest

import orthoner
from orthoner._engines.choice import chosen_model
from orthoner._model.settings import ModelSettings
from orthoner._ops.local.server import claim_port
from tests.harness.servers import LocalServer
from tests.servers import document, results
from tests.support import run_cli


def test_in_process_it_is_the_small_model(tagger):
    assert tagger.tag(["Rain."])[0]["model"] == "multilingual-small:2"


@pytest.mark.parametrize(
    ("name", "step"),
    [
        ("multilingual", "Use multilingual-small"),
        ("multilingual:1", "Use multilingual-small"),
        ("multilingual-small:1", "Leave out `:1`"),
        ("multilingual-large:1", "copy model_repo/multilingual-small/1 and"),
    ],
)
def test_a_model_that_no_longer_ships_is_refused_with_the_upgrade_step(name, step):
    with pytest.raises(orthoner.SetupError, match=f"no longer ships.*{step}"):
        orthoner.load(name)


def test_a_users_own_copy_of_it_opens_by_name_and_is_not_the_default(toy, tmp_path, monkeypatch):
    shutil.copytree(toy.path, tmp_path / "model_repo" / "multilingual" / "2")
    monkeypatch.chdir(tmp_path)
    assert orthoner.load("multilingual", lang="en").tag(["Rain."])[0]["model"] == "toy:1"
    assert chosen_model(ModelSettings()) == "multilingual-small"


def test_with_triton_it_is_the_best_that_the_server_holds(triton):
    done = run_cli("tag", "-", "--triton", triton, stdin=document("a"))
    assert orjson.loads(done.stdout)["model"] == "multilingual-large:2"
    assert "Using multilingual-large:2" in done.stderr


def test_a_worker_waits_for_a_server_that_holds_only_the_small_model(
    linux, topics, start_worker, tmp_path
):
    port = claim_port()
    worker = start_worker(topics, "--triton", f"127.0.0.1:{port}")
    worker.wait_for("Trying again")
    only_small = ("--set=model-control-mode=explicit", "--set=load-model=multilingual-small")
    with LocalServer("triton", tmp_path, "--port", port, *only_small) as server:
        server.ready()
        topics.publish([document("a")])
        topics.wait_until_committed(worker)
    assert [result["model"] for result in results(topics)] == ["multilingual-small:2"]
