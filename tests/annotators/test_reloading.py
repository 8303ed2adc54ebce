"""Lists and patterns that change while they are in use."""

import signal

import orjson
import pytest
from typer.testing import CliRunner

import orthoner
from orthoner._annotators.lists import reloading
from orthoner._annotators.order import annotators_for
from orthoner._annotators.settings import AnnotatorSettings
from orthoner._cli.app import app
from orthoner._messages.documents import Document
from orthoner._messages.settings import MessageSettings
from orthoner._service.metrics import WorkerCollector
from orthoner._service.snapshot import Snapshot
from orthoner._service.status import Status
from tests.harness.servers import wait_until
from tests.support import ScriptedEngine, scripted_pipeline

LINES = {"names": "{},FIRM\n", "patterns": "FIRM,{}\n"}


@pytest.fixture(autouse=True)
def settled_at_once(monkeypatch):
    monkeypatch.setattr(reloading, "_SETTLING_SECONDS", 0)


class ConfigMap:
    """As Kubernetes mounts one: a link to a link to a folder, and the inner link is swapped."""

    def __init__(self, folder, content):
        self._folder, self._versions = folder, 0
        self.path = folder / "list.csv"
        self.path.symlink_to("..data/list.csv")
        self.swap(content)

    def swap(self, content):
        self._versions += 1
        (own := self._folder / f"..{self._versions}").mkdir()
        if content is not None:
            (own / "list.csv").write_text(content)
        (self._folder / "..new").symlink_to(own.name)
        (self._folder / "..new").replace(self._folder / "..data")


def loaded(kind, path):
    annotators = annotators_for(AnnotatorSettings.of(**{kind: str(path)}), MessageSettings())
    return scripted_pipeline(ScriptedEngine({}), annotators)


def found(pipeline):
    [result] = pipeline.process([Document(1, "Acme and Brio", "en")])
    return [each["text"] for each in result["entities"]], result["lists"]


def metrics(pipeline):
    snapshot = Snapshot(pipeline.model, Status(), pipeline.statistics)
    families = WorkerCollector(lambda: [snapshot]).collect()
    samples = (each for family in families for each in family.samples)
    return {(each.name, each.labels.get("outcome")): each.value for each in samples}


@pytest.mark.parametrize("kind", LINES)
def test_a_swapped_link_is_followed_and_results_name_the_version(kind, tmp_path):
    mounted = ConfigMap(tmp_path, LINES[kind].format("Acme"))
    first = found(pipeline := loaded(kind, mounted.path))
    mounted.swap(LINES[kind].format("Brio"))
    second = found(pipeline)
    assert (first[0], second[0]) == (["Acme"], ["Brio"])
    assert first[1][kind] != second[1][kind]
    mounted.swap("# A comment is no change.\r\n" + LINES[kind].format("Acme"))
    assert found(pipeline) == first


@pytest.mark.parametrize("kind", LINES)
@pytest.mark.parametrize("bad", [None, "", "FIRM,(\n(\n"], ids=["missing", "empty", "wrong"])
def test_a_bad_file_keeps_the_old_one_and_is_reported_once(kind, bad, tmp_path, caplog):
    mounted = ConfigMap(tmp_path, LINES[kind].format("Acme"))
    first = found(pipeline := loaded(kind, mounted.path))
    mounted.swap(bad)
    assert found(pipeline) == found(pipeline) == first
    assert caplog.text.count(f"Keeping version {first[1][kind]} of --{kind}") == 1
    assert metrics(pipeline)["orthoner_list_reloads_total", "failed"] == 1
    assert metrics(pipeline)["orthoner_stale_lists", None] == 1
    mounted.swap(LINES[kind].format("Brio"))
    assert found(pipeline)[0] == ["Brio"]
    assert metrics(pipeline)["orthoner_list_reloads_total", "loaded"] == 1
    assert metrics(pipeline)["orthoner_stale_lists", None] == 0


def test_a_file_that_loses_a_redacted_label_is_a_bad_one(tmp_path, caplog):
    (path := tmp_path / "names.csv").write_text("Acme,FIRM")
    with orthoner.load(names=path, redact="FIRM", lang="en") as tagger:
        path.write_text("Acme,COMPANY")
        assert tagger.tag(["Acme"])[0]["redacted"] == "[FIRM]"
    assert "no longer has the label FIRM" in caplog.text


def test_compare_shows_what_a_new_list_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "orthoner._cli.compare.load_pipeline",
        lambda settings, messages: scripted_pipeline(
            ScriptedEngine({}), annotators_for(settings.annotators, messages)
        ),
    )
    (tmp_path / "in.jsonl").write_text('{"text": "Acme and Brio", "lang": "en"}')
    for kind, line in LINES.items():
        for name in ("Acme", "Brio"):
            (tmp_path / name).write_text(line.format(name))
        flags = ["--json"] + ["--of", kind] * (kind != "names")
        done = CliRunner().invoke(app, ["compare", "Acme", "Brio", "in.jsonl", *flags])
        changes = orjson.loads(done.stdout)["changes"]
        named = [changes[each]["most_frequent"][0]["text"] for each in ("lost", "gained")]
        assert named == ["Acme", "Brio"]


def test_an_idle_worker_reloads_on_a_swap_and_on_sighup(topics, start_worker, tmp_path):
    def tag_one_more():
        topics.publish([b'{"text": "Acme and Brio", "lang": "en"}'])
        topics.wait_until_committed(worker)

    mounted = ConfigMap(tmp_path, "Acme,FIRM")
    worker = start_worker(topics, "--names", mounted.path, "--keep-labels", "FIRM")
    tag_one_more()
    mounted.swap("Brio,FIRM")
    worker.wait_for("Reloaded --names")
    worker.popen.send_signal(signal.SIGHUP)
    wait_until(lambda: worker.output.count("Reloaded --names") == 2, worker)
    tag_one_more()
    results = [orjson.loads(each.value) for each in topics.read(topics.output)]
    assert [each["entities"][0]["text"] for each in results] == ["Acme", "Brio"]
    assert worker.stop() == 0
