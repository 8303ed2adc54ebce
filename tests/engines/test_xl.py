"""multilingual-xl itself, with its real base, which comes from the hub the first time."""

import orjson
import pytest

import orthoner
from benchmarks import accuracy
from orthoner._model.base_weights import locate_base
from orthoner._model.folder import XL_MODEL, ModelFolder
from tests.harness.audit import essence
from tests.harness.servers import LocalServer
from tests.servers import results
from tests.support import DATA, needs_data, run_cli, unavailable

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("base")]

DOCUMENTS = [
    {"id": 0, "lang": "en", "text": "Angela Merkel visited Lisbon. She met the head of Siemens."},
    {"id": 1, "lang": "he", "text": "דוד כהן גר בירושלים."},
    {"id": 2, "lang": "zh", "text": "王明在上海工作。"},
]


@pytest.fixture(scope="module")
def base():
    described = ModelFolder.open(XL_MODEL).base
    try:
        locate_base(described.source, described.revision)
    except orthoner.SetupError as error:
        unavailable(str(error))


def test_a_worker_on_triton_gives_the_in_process_entities(linux, topics, start_worker, tmp_path):
    done = run_cli("export", XL_MODEL, "--repository", tmp_path / "served")
    assert done.returncode == 0, done.stderr
    with LocalServer("triton", tmp_path, "--repository", tmp_path / "served") as server:
        no_base = {"ORTHONER_BASE": str(tmp_path), "ORTHONER_CACHE": str(tmp_path)}
        worker = start_worker(topics, "--triton", server.ready().address, env=no_base)
        topics.publish(map(orjson.dumps, DOCUMENTS))
        topics.wait_until_committed(worker)
    there, here = results(topics), orthoner.load(XL_MODEL).tag(DOCUMENTS)
    assert {each["model"] for each in there} == {f"{XL_MODEL}:1"}
    assert list(map(essence, there)) == list(map(essence, here))
    assert [[entity["label"] for entity in each["entities"]] for each in here] == [
        ["PER", "LOC", "ORG"],
        ["PER", "LOC"],
        ["PER", "LOC"],
    ]
    assert here[2]["entities"][1]["text"] == "上海", "The base has one piece for 'in Shanghai'."


@needs_data
def test_it_keeps_its_lead_on_unfamiliar_text():
    [dev] = [each for each in accuracy.unfamiliar_sets(DATA, "dev") if each.corpus == "smartdata"]
    small, xl = (
        dev.sampled(150).scored(accuracy.pipeline_for(each)).f1() for each in ("", XL_MODEL)
    )
    assert xl >= small + 0.05
