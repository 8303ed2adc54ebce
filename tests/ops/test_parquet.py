"""Parquet as a source, and as a replay's destination."""

import shutil
import sys
import tracemalloc
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import orjson
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from orthoner import Entity, Result, SetupError
from orthoner._data.sources.parquet import ParquetTable
from orthoner._messages.documents import Decoder, Document
from orthoner._messages.settings import MessageSettings
from orthoner._ops.replay import run
from orthoner._ops.replay.checkpoint import Checkpoint
from orthoner._ops.replay.parquet_output import ParquetOutput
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
            "never": pa.array([[2**62], None], pa.list_(pa.timestamp("ms"))),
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


def test_large_rows_are_read_a_few_at_a_time():
    pq.write_table(pa.table({"text": [f"{n:1000000}" for n in range(60)]}), "a.parquet")
    tracemalloc.start()
    try:
        assert sum(1 for _ in ParquetTable(Path("a.parquet")).documents([])) == 60
        assert tracemalloc.get_traced_memory()[1] < 30_000_000
    finally:
        tracemalloc.stop()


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


def replay(
    to="out.parquet", source="documents.jsonl", rate=0, restart=False, tagging=(), **messages
):
    model = PipelineSettings.of(model="toy", **dict(tagging))
    how = (model, MessageSettings(**{"text_field": "body", "lang": "en"} | messages))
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
    assert set(Result.__annotations__) - {"record"} <= set(schema.names)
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


def interrupted(owner, name, after_calls, **options):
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
            replay(rate=10, **options)


@pytest.mark.parametrize(
    "moment",
    [
        (FileSink, "take", 2),
        (Checkpoint, "save", 4),
        (pq.ParquetWriter, "write_table", 1),
        (ParquetOutput, "write", 1),
    ],
    ids=lambda moment: moment[1],
)
def test_an_interrupted_replay_loses_and_repeats_nothing(moment):
    interrupted(*moment)
    assert Path("out.parquet").exists() == (moment[1] == "write")
    replay()
    assert_holds_each_result_once()


def test_a_replay_that_began_as_json_lines_under_that_name_resumes():
    interrupted(FileSink, "take", 2)
    Path("out.parquet.partial.jsonl").rename("out.parquet")
    replay()
    assert_holds_each_result_once()


MAIL = "jane@example.com"
REDACTING = {"redact": "EMAIL,CARD"}
AT = pa.timestamp("ns", "Europe/Oslo")


def typed_table(mail=MAIL, card=4111111111111111, key=None, other_key="joe@example.com"):
    """Three rows with a column of each type. The second is all nulls."""
    nested = pa.struct([pa.field("at", AT, nullable=False), ("to", pa.list_(pa.string()))])
    columns = {
        "body": (f"Write to {mail}", pa.string()),
        "at": (1_700_000_000_123_456_789, AT),
        "far": (2**62, pa.timestamp("ms")),
        "day": (date(2026, 1, 2), pa.date32()),
        "time": (1_001, pa.time64("ns")),
        "took": (1_001, pa.duration("ns")),
        "price": (Decimal("1.50"), pa.decimal128(9, 2)),
        "card": (card, pa.int64()),
        "big": (2**64 - 1, pa.uint64()),
        "small": (0.1, pa.float32()),
        "flag": (True, pa.bool_()),
        "nothing": (None, pa.null()),
        "uuid": (UUID(int=7).bytes, pa.uuid()),
        "hive": (mail.encode(), pa.binary()),
        "large": ([mail], pa.large_list(pa.large_string())),
        "category": (mail, pa.dictionary(pa.int8(), pa.string())),
        "nested": ({"at": 1_001, "to": [mail, None]}, nested),
        "by_mail": ({key or mail: 1, other_key: 2}, pa.map_(pa.string(), AT)),
        "by_price": ({Decimal("1.5"): mail}, pa.map_(pa.decimal128(2, 1), pa.string())),
        "by_card": ({card: mail, 7: "b"}, pa.map_(pa.int64(), pa.string())),
    }
    return pa.table({k: pa.array([v, None, v], kind) for k, (v, kind) in columns.items()})


def assert_same_table(found, wanted):
    pq.write_table(wanted, "wanted.parquet")
    wanted = pq.read_table("wanted.parquet")
    assert found.schema == wanted.schema
    assert [name for name in wanted.schema.names if found[name] != wanted[name]] == []


CLEAN = {"mail": "[EMAIL]", "card": 0, "other_key": "[EMAIL] 2"}


def test_records_keep_their_columns_and_types_across_an_interruption():
    pq.write_table(typed_table().replace_schema_metadata({"author": MAIL}), "in.parquet")
    options = {"source": "in.parquet", "tagging": REDACTING, "emit": "record"}
    interrupted(FileSink, "take", 2, **options)
    replay(**options)
    assert_same_table(pq.read_table("out.parquet"), typed_table(**CLEAN))
    assert not pq.read_schema("out.parquet").metadata
    assert MAIL.encode() not in Path("out.parquet").read_bytes()


def test_a_value_that_is_replaced_whole_keeps_its_type():
    pq.write_table(typed_table(), "in.parquet")
    replay(source="in.parquet", tagging=REDACTING | {"redact_fields": "*"}, emit="record")
    found = pq.read_table("out.parquet")
    assert found.schema == pq.read_table("in.parquet").schema
    row = found.select(["day", "price", "big", "flag", "uuid"]).to_pylist()[0]
    assert list(row.values()) == [date(1970, 1, 1), 0, 0, False, UUID(int=0)]
    assert found["at"][0].value == found["nested"][0]["at"].value == 0


@pytest.mark.parametrize(("tagging", "changes"), [({}, {}), (REDACTING, CLEAN)])
def test_copied_columns_keep_their_types(tagging, changes):
    table = typed_table().drop_columns(["far"])  # JSON has no such year.
    pq.write_table(table, "in.parquet")
    paths = ",".join([*table.schema.names, "nested.at"])
    replay(source="in.parquet", tagging=tagging, copy_fields=paths)
    found = pa.Table.from_struct_array(pq.read_table("out.parquet")["fields"].take([0, 2]))
    wanted = typed_table(**changes).drop_columns(["far"]).take([0, 2])
    assert_same_table(found, wanted.append_column("nested.at", pa.array([1_001] * 2, AT)))


@pytest.mark.parametrize("how", [{"emit": "record"}, {"copy_fields": "scan"}])
def test_bytes_that_cannot_be_read_do_not_leave(how):
    pq.write_table(pa.table({"body": [""], "scan": ["Jürgen".encode("latin-1")]}), "in.parquet")
    replay(source="in.parquet", tagging=REDACTING, **how)
    [row] = rows()
    assert row.get("fields", row)["scan"] == bytes(6)


def test_copies_of_json_get_the_type_that_holds_them_all():
    fields = {
        "n": [1, 2**60],
        "x": [1, 0.5],
        "tags": [[], ["a"]],
        "mixed": [1, "a"],
        "s": ["a", None],
    }
    lines = [{"body": ""} | {key: each[row] for key, each in fields.items()} for row in (0, 1)]
    Path("in").write_bytes(b"\n".join(map(orjson.dumps, lines)))
    replay(source="in", copy_fields=",".join(fields))
    found = pa.Table.from_struct_array(pq.read_table("out.parquet")["fields"])
    assert found.to_pydict() == fields | {"mixed": ["1", '"a"']}


def test_the_parts_of_sparks_folder_become_one_table_with_all_their_columns():
    never = pa.array([datetime(9999, 12, 31)], pa.timestamp("us"))
    for day, columns in {"a": {"until": never}, "b%20c": {"n": [1]}}.items():
        Path(f"in/day={day}").mkdir(parents=True)
        part = f"in/day={day}/part.parquet"
        pq.write_table(pa.table(columns), part, use_deprecated_int96_timestamps=True)
    replay(source="in", tagging=REDACTING, emit="record")
    file = pq.ParquetFile("out.parquet", coerce_int96_timestamp_unit="us")
    assert file.schema[0].physical_type == "INT96"
    assert without_nulls(file.read().to_pylist()) == [
        {"until": datetime(9999, 12, 31), "day": "a"},
        {"n": 1, "day": "b c"},
    ]
    replay(source="in", restart=True, text_field="day", copy_fields="n")
    assert [row["fields"] for row in rows()] == [{}, {"n": 1}]


def test_pandas_gets_its_index_and_types_back():
    columns = {"to": pd.Categorical([MAIL, "b"], ordered=True), "n": pd.array([1, None], "Int64")}
    frame = pd.DataFrame(columns, pd.Index(["x", "y"], name="key"))
    frame.attrs["author"] = MAIL
    frame.to_parquet("in.parquet")
    replay(source="in.parquet", tagging=REDACTING, emit="record")
    found = pd.read_parquet("out.parquet")
    assert (found.attrs, found["to"].to_dict()) == ({}, {"x": "[EMAIL]", "y": "b"})
    assert (found["n"].dtype, found["to"].cat.ordered) == ("Int64", True)


def test_records_of_json_do_not_become_parquet():
    with pytest.raises(SetupError, match="Parquet only from Parquet"):
        replay(tagging=REDACTING, emit="record")
