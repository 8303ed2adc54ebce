"""Parquet as a source, and as a replay's destination."""

import shutil
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path

import orjson
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from orthoner import Entity, Result, SetupError
from orthoner._messages.documents import Decoder, Document
from orthoner._messages.settings import MessageSettings
from orthoner._ops.replay import run
from orthoner._ops.replay.checkpoint import Checkpoint
from orthoner._ops.replay.sinks import FileSink
from orthoner._pipeline.settings import PipelineSettings
from orthoner._transport.settings import ConnectionSettings, SourceSettings
from tests.evaluation.helpers import items_of, score_published
from tests.support import ROOT

DOCUMENTS = [Document(7, "Oslo", "nb"), Document(2, "Zürich")]
COLUMNS = {"id": [7, None], "text": ["Oslo", "Zürich"], "lang": ["nb", None]}


@pytest.fixture(autouse=True)
def toy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/released/toy", tmp_path / "toy"))
    monkeypatch.setenv("ORTHONER_CACHE", "cache")


def documents(name, **fields):
    decoder = Decoder(**fields)
    return [item.decoded(decoder) for item in items_of(Path(name), None, decoder)]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"id": [7.0, float("nan")]},
        {"text": [b"Oslo", "Zürich".encode()]},
        {"text": pa.array(COLUMNS["text"], pa.large_string()).dictionary_encode()},
        {
            "at": pa.array([1, 2], pa.timestamp("ns", "UTC")),
            "day": [date(2026, 1, 1), None],
            "price": [Decimal("1.5"), None],
            "photo": [b"\xff", None],
            "counts": pa.array([[(1, b"\xff")], None], pa.map_(pa.int8(), pa.binary())),
        },
    ],
    ids=["plain", "ids of pandas", "strings of Hive", "categories", "other columns"],
)
def test_a_table_gives_its_documents_whatever_its_name(changes):
    pq.write_table(pa.table(COLUMNS | changes), "export", row_group_size=1)
    assert documents("export") == DOCUMENTS


def test_a_folder_of_parts_is_one_table():
    Path("export/day=1").mkdir(parents=True)
    Path("export/_SUCCESS").touch()
    for row in (0, 1):
        pq.write_table(pa.table(COLUMNS).slice(row, 1), f"export/day=1/part-{row}.parquet")
    assert documents("export") == DOCUMENTS


def test_paths_lead_into_nested_columns():
    pq.write_table(pa.table({"Title": ["a"], "notes": [[{"body": "b"}]]}), "a.parquet")
    [document] = documents("a.parquet", text_field="title,notes.*.body")
    assert document.parts == {"title": "a", "notes.0.body": "b"}


def test_faults_name_their_remedy(monkeypatch):
    pq.write_table(pa.table({"body": ["a"], "scan": [b"\xff"]}), "a.parquet")
    with pytest.raises(SetupError, match=r"--text-field one of \['body', 'scan'\]"):
        documents("a.parquet")
    assert documents("a.parquet", text_field="scan")[0].code == "invalid_document"
    Path("cut.parquet").write_bytes(Path("a.parquet").read_bytes()[:-9])
    with pytest.raises(SetupError, match="cut off"):
        documents("cut.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    for needs_the_extra in (lambda: documents("a.parquet"), replay):
        with pytest.raises(SetupError, match=r"pip install '.\[parquet\]'"):
            needs_the_extra()
    assert not list(Path().glob("out*"))


def replay(to="out.parquet", source="documents.jsonl", rate=0, restart=False, **messages):
    how = (PipelineSettings.of(model="toy"), MessageSettings(**{"text_field": "body"} | messages))
    job = run.Replay(source, to, "", (), SourceSettings(), ConnectionSettings(), *how)
    job.run(rate, is_dry=False, restart=restart)


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(each) for key, each in value.items() if each is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


def rows():
    return without_nulls(pq.read_table("out.parquet").to_pylist(maps_as_pydicts="strict"))


def assert_holds_each_result_once():
    replay("clean.jsonl")
    clean = [orjson.loads(line) for line in Path("clean.jsonl").read_bytes().splitlines()]
    assert [row | {"id": str(row["id"])} for row in rows()] == [
        row | {"id": str(row["id"])} for row in clean
    ]
    assert list(Path().glob("out*")) == [Path("out.parquet")]


def test_a_replay_writes_every_field_of_a_result_and_replaces_no_file_unasked():
    replay()
    assert_holds_each_result_once()
    schema = pq.read_schema("out.parquet")
    assert set(Result.__annotations__) <= set(schema.names)
    assert set(Entity.__annotations__) <= set(schema.field("entities").type.value_type.names)
    with pytest.raises(SetupError, match=r"out.parquet exists.*--restart"):
        replay()
    replay(restart=True)
    assert len(rows()) == 6


def test_failures_copies_and_several_fields_have_their_columns():
    Path("in").write_text('{"id": 1, "a": "x", "b": "y", "n": 1e999, "lang": "en"}\n{"id": 2}')
    replay(source="in", text_field="a,b", copy_text=True, copy_fields="n")
    first, second = rows()
    assert (first["text"], first["fields"]) == ({"a": "x", "b": "y"}, {"n": "1e999"})
    assert (second["id"], second["error"]) == (2, "invalid_document")


def test_results_in_parquet_can_be_scored():
    replay(copy_text=True)
    found = score_published(items_of(Path("gold"), rows()), items_of(Path("out.parquet")))
    assert (found["join"]["missing"], found["entity"]["micro"]["f1"]) == (0, 1)


def interrupted(owner, name, after_calls):
    """In batches of two, and after the call has had its effect."""
    original, calls = getattr(owner, name), []

    def stopping(*arguments):
        calls.append(original(*arguments))
        if len(calls) == after_calls:
            raise KeyboardInterrupt
        return calls[-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run.time, "sleep", lambda seconds: None)
        patch.setattr(owner, name, stopping)
        with pytest.raises(KeyboardInterrupt):
            replay(rate=10)


@pytest.mark.parametrize(
    "moment",
    [
        (FileSink, "take", 2),
        (Checkpoint, "save", 4),
        (pq.ParquetWriter, "write_table", 1),
        (run, "write_parquet", 1),
    ],
    ids=lambda moment: moment[1],
)
def test_an_interrupted_replay_loses_and_repeats_nothing(moment):
    interrupted(*moment)
    assert Path("out.parquet").exists() == (moment[1] == "write_parquet")
    replay()
    assert_holds_each_result_once()


def test_a_replay_that_began_as_json_lines_under_that_name_resumes():
    interrupted(FileSink, "take", 2)
    Path("out.parquet.partial.jsonl").rename("out.parquet")
    replay()
    assert_holds_each_result_once()
