"""The Python API: its settings, and what it takes as documents."""

import inspect
import pickle
from datetime import UTC, datetime

import numpy as np
import orjson
import pandas as pd
import pyarrow as pa
import pytest

import orthoner
from orthoner import _api
from orthoner._messages.settings import MessageSettings
from orthoner._pipeline.settings import PipelineSettings
from tests.adapters.guide import run_example
from tests.support import ScriptedEngine, scripted_pipeline

# These say how bytes become values, and the API is given values. `emit` is the method called.
OF_BYTES = {"emit", "input_format", "registry_url", "registry_auth_file", "registry_ca_file"}
ROWS = [{"id": 7, "text": "in Oslo", "lang": "en"}, {"id": 8, "text": "Ada", "lang": "de"}]


@pytest.fixture
def loaded(monkeypatch):
    """The settings of each call of `load`, which then gives a scripted pipeline."""
    calls = []

    def load_pipeline(*groups):
        calls.append(groups)
        return scripted_pipeline(ScriptedEngine({"oslo": "B-LOC", "ada": "B-PER"}))

    monkeypatch.setattr(_api, "load_pipeline", load_pipeline)
    return calls


def test_load_takes_every_setting_of_the_pipeline_with_its_default(loaded):
    settings = {
        name
        for each in (*PipelineSettings().groups(), MessageSettings)
        for name in each.__struct_fields__
    }
    assert set(inspect.signature(orthoner.load).parameters) == settings - OF_BYTES
    orthoner.load()
    assert loaded == [(PipelineSettings(), MessageSettings())]


def test_settings_reach_the_pipeline_as_python_spells_them(loaded, tmp_path):
    lists = {"keep_labels": ["PER", "LOC"], "text_field": ("a", "b.*")}
    orthoner.load(lang="de", min_score=np.float32(0.5), names=tmp_path, markup="html", **lists)
    assert loaded == [
        (
            PipelineSettings.of(min_score=0.5, names=str(tmp_path), keep_labels="PER,LOC"),
            MessageSettings(lang="de", markup="html", text_field="a,b.*"),
        )
    ]
    with pytest.raises(orthoner.SetupError, match="min_score"):
        orthoner.load(min_score=50)


def test_documents_are_read_as_the_settings_say(loaded):
    fields = {"text_field": "after.body", "id_field": "key", "null_is_tombstone": True}
    tagger = orthoner.load(lang="de", copy_text=True, **fields)
    results = tagger.tag([{"key": "k", "after": {"body": "Ada"}}, {"after": None}, "Oslo"])
    assert [(each["id"], each["text"], each["lang"]) for each in results] == [
        ("k", "Ada", "de"),
        (2, "Oslo", "de"),
    ]


class PolarsLike:
    columns = ("id", "text", "lang")

    def iter_rows(self, *, named):
        return iter(ROWS if named else [tuple(row.values()) for row in ROWS])


TABLES = {
    "pandas": lambda frame: frame,
    "ids in the index": lambda frame: frame.set_index("id"),
    "ids as floats": lambda frame: frame.astype({"id": float}),
    "nullable": lambda frame: frame.convert_dtypes(),
    "tuples": lambda frame: frame.itertuples(),
    "series": lambda frame: (row for _, row in frame.iterrows()),
    "records": lambda frame: frame.to_records(),
    "arrow": pa.Table.from_pandas,
    "polars": lambda frame: PolarsLike(),
    "scalars": lambda frame: [{k: np.array(v)[()] for k, v in row.items()} for row in ROWS],
}


@pytest.mark.parametrize("shaped", TABLES.values(), ids=TABLES)
def test_a_table_is_tagged_by_its_rows(loaded, shaped):
    tagger = orthoner.load(copy_text=True)
    assert orjson.dumps(tagger.tag(shaped(pd.DataFrame(ROWS)))) == orjson.dumps(tagger.tag(ROWS))


@pytest.mark.parametrize("column", [pd.Series, np.array, pa.array])
def test_a_column_is_tagged_by_its_cells(loaded, column):
    tagger = orthoner.load(lang="en")
    assert tagger.tag(column(["Oslo", "Ada"])) == tagger.tag(["Oslo", "Ada"])


@pytest.mark.parametrize("missing", [float("nan"), np.float32("nan"), pd.NA, None])
def test_a_missing_cell_is_an_error_only_in_the_text(loaded, missing):
    tagger = orthoner.load(lang="en")
    [result] = tagger.tag([{"id": missing, "text": "Oslo", "lang": missing}])
    assert (result["id"], result["lang"]) == (0, "en")
    for documents in (["Oslo", missing], pd.DataFrame({"text": ["Oslo", missing]})):
        with pytest.raises(orthoner.DocumentError, match=r"Document 1.*`text` is (NaN|missing)"):
            tagger.tag(documents)


def test_what_is_no_list_of_documents_is_refused(loaded):
    unknown_table = type("LazyFrame", (), {"columns": ["text"], "__iter__": lambda _: iter("t")})
    for documents in (b"Oslo", {"text": ["Oslo"]}, pd.DataFrame(ROWS).iloc[0], unknown_table()):
        with pytest.raises(TypeError, match="list of"):
            orthoner.load().tag(documents)


def test_a_bad_document_can_be_a_row_among_the_results(loaded):
    documents = ["Oslo", None, {"id": "k", "text": "Ada", "lang": "km"}, "Ada"]
    rows = orthoner.load(lang="en").tag(documents, errors="return")
    assert [(each["id"], each.get("error")) for each in rows] == [
        (0, None),
        (1, "invalid_document"),
        ("k", "unsupported_language"),
        (3, None),
    ]
    with pytest.raises(ValueError, match="'raise' or 'return'"):
        orthoner.load().tag(documents, errors="ignore")


@pytest.mark.parametrize(
    ("index", "ids"),
    [
        ([30, 10], [30, 10]),
        (["b", "a"], ["b", "a"]),
        (pd.to_datetime(["2024-05-01", "2024-05-02"]), [f"2024-05-0{n} 00:00:00" for n in (1, 2)]),
    ],
)
def test_a_pandas_index_is_the_id_of_rows_that_have_none(loaded, index, ids):
    tagger, frame = orthoner.load(), pd.DataFrame(ROWS, index)
    for documents in (frame.drop(columns="id"), frame["text"]):
        assert [each["id"] for each in tagger.tag(documents)] == ids
    assert [each["id"] for each in tagger.tag(frame)] == [7, 8]


def test_a_tagger_pickles_as_its_settings_and_its_copies_share_one_model(loaded):
    _api._shared_pipeline.cache_clear()
    tagger = orthoner.load(lang="de", copy_text=True)
    pickled = pickle.dumps(tagger)
    assert len(pickled) < 2000
    for _ in range(3):
        with pickle.loads(pickled) as copy:
            assert copy.tag(["Oslo"]) == tagger.tag(["Oslo"])
    assert loaded == 2 * loaded[:1]
    _api._shared_pipeline.cache_clear()


def test_redacting_gives_texts_for_texts_and_records_for_records():
    seen = datetime(2024, 5, 1, tzinfo=UTC)
    record = {"n": 3, "seen": seen, "notes": [{"by": "anna@example.org"}]}
    documents = ["Write to anna@example.org.", None, record]
    assert orthoner.load(redact="personal").redact(documents) == [
        "Write to [EMAIL].",
        None,
        {"n": 3, "seen": seen, "notes": [{"by": "[EMAIL]"}]},
    ]
    assert record["notes"] == [{"by": "anna@example.org"}]


def test_a_tagger_that_redacts_nothing_does_not_hand_texts_back_as_clean(tagger):
    with pytest.raises(orthoner.SetupError, match="redact='personal'"):
        tagger.redact(["Write to anna@example.org."])


def test_the_guides_example_runs():
    left = run_example("The API")
    assert [each["entities"][0]["label"] for each in left["results"]] == ["LOC", "LOC"]
    assert left["cleaned"] == ["Call [PER] on [PHONE].", {"email": "[EMAIL]"}]


def test_names_and_patterns_may_be_values_and_survive_pickling():
    tagger = orthoner.load(names={"aspirin": "DRUG"}, patterns={"TICKET": r"INC\d+"}, lang="en")
    for own in (tagger, pickle.loads(pickle.dumps(tagger))):
        [result] = own.tag(["Take aspirin for INC0042."])
        found = [(each["text"], each["label"]) for each in result["entities"]]
        assert found == [("aspirin", "DRUG"), ("INC0042", "TICKET")]
