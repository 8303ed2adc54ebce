"""Which model serves when none is named."""

import orjson

from orthoner._engines.choice import chosen_model
from orthoner._model.folder import ModelFolder, find_model
from orthoner._model.settings import ModelSettings
from orthoner._ops.local.server import claim_port
from tests.harness.servers import LocalServer
from tests.servers import document, results
from tests.support import run_cli


def test_in_process_it_is_the_small_model(tagger):
    assert tagger.tag(["Rain."])[0]["model"] == "multilingual-small:1"


def test_a_users_later_version_of_the_first_model_stays_their_default(tmp_path, monkeypatch):
    own = tmp_path / "model_repo" / "multilingual" / "2"
    own.mkdir(parents=True)
    (own / "manifest.json").touch()
    monkeypatch.chdir(tmp_path)
    assert find_model(chosen_model(ModelSettings())).resolve() == own


def test_with_triton_it_is_the_best_that_the_server_holds(triton):
    done = run_cli("tag", "-", "--triton", triton, stdin=document("a"))
    assert orjson.loads(done.stdout)["model"] == "multilingual-large:1"
    assert "Using multilingual-large:1" in done.stderr


def test_a_worker_waits_for_a_server_that_holds_only_the_first_model(
    linux, topics, start_worker, tmp_path
):
    ModelFolder.open("multilingual").lexicon()  # A first download would outlast the wait.
    port = claim_port()
    worker = start_worker(topics, "--triton", f"127.0.0.1:{port}")
    worker.wait_for("Trying again")
    only_first = ("--set=model-control-mode=explicit", "--set=load-model=multilingual")
    with LocalServer("triton", tmp_path, "--port", port, *only_first) as server:
        server.ready()
        topics.publish([document("a")])
        topics.wait_until_committed(worker)
    assert [result["model"] for result in results(topics)] == ["multilingual:1"]
