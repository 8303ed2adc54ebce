"""`--emit record`."""

import copy
import json
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from ipaddress import ip_address
from uuid import UUID

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orthoner import SetupError, load
from orthoner._annotators.order import annotators_for
from orthoner._annotators.redaction import copies, walk
from orthoner._annotators.settings import AnnotatorSettings
from orthoner._messages.documents import Decoder
from orthoner._messages.records import Struct, Symbol
from orthoner._messages.results import result_json
from orthoner._messages.settings import MessageSettings
from tests.annotators.redaction.scripted import KEY, cleaned, outcomes
from tests.support import ScriptedEngine, scripted_pipeline

CARD = 4111111111111111
AN_ID = UUID("7b1e0ada-02fe-4c1e-9d3e-5a0fab1c2d3e")


@pytest.fixture(scope="module")
def through_default_model():
    with load(redact="personal") as tagger:
        decode = Decoder(emits_record=True).from_bytes
        yield lambda line: result_json(tagger._pipeline.process([decode(line.encode(), 1)])[0])


def shape(value):
    if isinstance(value, dict):
        return "object", list(map(shape, value.values()))
    return list(map(shape, value)) if isinstance(value, list) else type(value)


strings = st.sampled_from(["Zelda Quixby", "z@example.com", "y@example.com", "name", "id", "lang"])
strings |= st.sampled_from(["phone", "dob", "password", "[EMAIL]", '{"a": "Zelda"}', "<p>Zelda"])
strings |= st.text(max_size=8)
numbers = st.sampled_from([CARD, float(CARD)]) | st.integers() | st.floats(allow_nan=False)
any_json = st.recursive(
    st.none() | st.booleans() | numbers | strings,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(strings, inner, max_size=4),
    max_leaves=12,
)


@settings(max_examples=150, derandomize=True)
@given(record=any_json, whole=st.sampled_from(["", "name", "*.*"]))
def test_any_json_keeps_its_shape_and_loses_its_personal_data(record, whole):
    before = copy.deepcopy(record)
    [result] = outcomes(record, messages={"emit": "record"}, redact="personal", redact_fields=whole)
    written = result_json(result).decode()
    assert shape(json.loads(written)) == shape(record)
    assert not [each for each in ("Zelda", "example.com", str(CARD)) if each in written]
    assert record == before


def test_what_is_not_personal_comes_back_as_it_was_written(through_default_model):
    line = (
        '{"order_id":"ord_8f3a2b","status":"SHIPPED","created_at":"2025-03-04T12:01:07Z",'
        f'"ts":1741089667221,"amount":19.90,"big":1e400,"trace":"{AN_ID}","lang":"python",'
        '"items":[{"sku":"TH-991","name":"Tommy Hilfiger Polo"},{"name":"Stan Smith","price":80}],'
        '"carrier":"Hermes","city":"Austin","tags":["vip","in_transit"],"host":"jenkins-01",'
        '"owner":"platform-team","to":"Berlin","Name":"Blue Widget","ok":true,"none":null}'
    )
    assert through_default_model(line).decode() == line


def test_a_members_name_is_a_cue_and_its_value_goes_from_the_others():
    record = {
        "firstName": "april",
        "customer": {"name": "Hope Long", "tier": "Gold", "dob": "1980-04-02", "pin": 1234},
        "fields": [{"key": "surname", "value": "vorlag"}, {"name": "Colour", "value": "Amber"}],
        "note": "April and Hope are vorlag's guests for a long time",
        "Long": 1,
    }
    assert cleaned(record) == {
        "firstName": "[PER]",
        "customer": {"name": "[PER]", "tier": "Gold", "dob": "[BIRTH_DATE]", "pin": 0},
        "fields": [{"key": "surname", "value": "[PER]"}, {"name": "Colour", "value": "Amber"}],
        "note": "[PER] and [PER] are [PER]'s guests for a long time",
        "Long": 1,
    }


def test_a_bare_name_is_what_its_neighbours_make_it():
    assert cleaned({"name": "Blue Sky", "age": 3})["name"] == "[PER]"
    assert cleaned({"name": "Zelda Quixby", "sku": "A1"})["name"] == "Zelda Quixby"
    assert cleaned({"items": [{"name": "Zelda", "price": 1}]})["items"][0]["name"] == "Zelda"


@pytest.mark.parametrize(
    "record",
    [
        {"items": [{"name": "Zelda Quixby"}, "Zelda Quixby"]},
        {"name": "Zelda Quixby", "product": "Lamp", "sku": "A1"},
        {"name": "Zelda Quixby", "price": 1},
        {"bank": {"account_name": "Zelda Quixby"}},
        {"host": "Zelda Quixby"},
        {"product": "Gift for Zelda Quixby"},
    ],
)
def test_only_a_products_own_name_is_spared(record):
    assert "Zelda" not in str(cleaned(record))


def test_keys_that_are_personal_data_go_and_stay_distinct():
    record = {"a@example.com": 1, "[EMAIL]": 2, "b@example.com": 3, "Zelda Quixby": 4}
    assert cleaned(record) == {"[EMAIL] 2": 1, "[EMAIL]": 2, "[EMAIL] 3": 3, "[PER]": 4}
    assert cleaned(Struct(record)) == record


def test_json_in_a_string_is_cleaned_as_json():
    record = {"after": json.dumps({"pan": CARD, "note": "x"}), "same": '{ "a": 1 }'}
    record["repeated"] = '{"a": "Zelda", "a": 1}'
    assert cleaned(record, redact_fields="after.note") == {
        "after": '{"pan":0,"note":"[REDACTED]"}',
        "same": '{ "a": 1 }',
        "repeated": '{"a": "[PER]", "a": 1}',
    }


def test_typed_values_that_are_not_personal_are_the_same_objects():
    record = Struct(
        at=datetime(2025, 3, 4, tzinfo=UTC),
        amount=Decimal("19.90"),
        ids=(AN_ID, AN_ID.bytes),
        kind=Symbol("Zelda"),
        note=b"plain",
    )
    assert cleaned(record) is record


@pytest.mark.parametrize(
    ("name", "value", "blank"),
    [
        ("a", CARD, 0),
        ("a", float(CARD), 0.0),
        ("a", Decimal(CARD), Decimal(0)),
        ("a", b"ask Zelda Quixby", b"ask [PER]       "),
        ("a", "Jürgen".encode("latin-1"), bytes(6)),
        ("a", ("Zelda", 1), ("[PER]", 1)),
        ("a", ip_address("203.0.113.7"), "[IP]"),
        ("dob", date(1980, 4, 2), date(1970, 1, 1)),
        ("dob", datetime(1980, 4, 2, tzinfo=UTC), datetime(1970, 1, 1, tzinfo=UTC)),
        ("whole", AN_ID, UUID(int=0)),
        ("whole", True, False),
        ("whole", Symbol("F"), Symbol("")),
        ("whole", time(3), time()),
        ("whole", timedelta(3), timedelta()),
        ("whole", None, None),
    ],
)
def test_a_value_that_must_go_keeps_its_type(name, value, blank):
    [new] = cleaned({name: value}, redact_fields="whole").values()
    assert (new, type(new)) == (blank, type(blank))


def test_with_pseudonyms_a_number_can_still_be_joined_on(monkeypatch):
    monkeypatch.setenv("ORTHONER_REDACT_KEY", KEY)
    numbers = [123456, 123457, 123456]
    new = cleaned({"n": numbers}, redact_fields="n", redact_with="pseudonym")["n"]
    assert new[0] == new[2] != new[1]
    assert all(0 < each < 2**31 and each not in numbers for each in new)


@pytest.mark.parametrize(
    ("flags", "values"),
    [
        ({"keep_fields": "a"}, ["Zelda", "x", "Zelda", "y"]),
        ({"keep_fields": "a.*.b"}, ["Zelda", "x", "Zelda", "y"]),
        ({"keep_fields": "a.1"}, ["[PER]", "x", "Zelda", "y"]),
        ({"keep_fields": "a", "redact_fields": "a.c"}, ["Zelda", "[REDACTED]"] * 2),
        ({"keep_fields": "a.b", "redact_fields": "a"}, ["Zelda", "[REDACTED]"] * 2),
        ({"keep_fields": "a.c", "redact_fields": "a.c"}, ["[PER]", "[REDACTED]"] * 2),
    ],
)
def test_the_longer_path_decides(flags, values):
    record = {"a": [{"b": "Zelda", "c": "x"}, {"b": "Zelda", "c": "y"}]}
    assert [each for own in cleaned(record, **flags)["a"] for each in own.values()] == values


def test_a_record_past_a_limit_is_refused_and_its_neighbour_is_not(monkeypatch):
    monkeypatch.setattr(copies, "MAX_PASSAGES", 5)
    monkeypatch.setattr(walk, "MAX_VALUES", 500)
    deep = json.loads("[" * 200 + "]" * 200)
    records = [deep, list("abcdef"), [0] * 500, ["\ud800"], ["Zelda"]]
    *errors, good = outcomes(*records, messages={"emit": "record"})
    assert [each.code for each in errors] == [*["input_too_large"] * 3, "invalid_encoding"]
    assert good["record"] == ["[PER]"]


def test_a_worker_redacts_less_than_it_would_tag():
    pipeline = scripted_pipeline(
        ScriptedEngine({"zelda": "B-PER"}),
        annotators_for(AnnotatorSettings.of(redact="PER"), MessageSettings()),
    )
    pipeline.most_entities = 8
    decode = Decoder(emits_record=True, default_lang="en").from_value
    [few], [many], [long] = (
        pipeline.process([decode(text, 1)]) for text in ("Zelda,Zelda", "Zelda," * 3, "a" * 25)
    )
    assert few["record"] == "[PER],[PER]"
    assert (many.code, long.code) == ("result_too_large", "input_too_large")


def test_a_pipeline_that_does_not_redact_gives_no_record_back():
    document = Decoder(emits_record=True).from_value({"a": "Zelda"}, 1)
    with pytest.raises(SetupError, match="--redact personal"):
        scripted_pipeline(ScriptedEngine({"zelda": "B-PER"})).process([document])
