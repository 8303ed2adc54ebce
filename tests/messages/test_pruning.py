import json
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orthoner._messages.documents import Decoder, Document
from orthoner._messages.json_values import MAX_VALUES

NAMES = st.sampled_from(["a", "b", "a.b", "0", "*", "id", "é"])
PATHS = st.lists(NAMES, min_size=1, max_size=3).map(".".join)
LEAVES = st.sampled_from([None, "Oslo", '{"a": "Lima"}', 7, 10**30, float("nan"), "\ud800"])
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner), max_leaves=6
)


def outcome(decoder, value):
    found = decoder.from_bytes(value, "key")
    return repr(found) if isinstance(found, Document) else (found.code, found.detail, found.id)


@given(st.dictionaries(NAMES, VALUES), st.lists(PATHS, min_size=1), st.lists(PATHS, max_size=2))
def test_pruning_changes_no_document(message, texts, copied):
    decoder = Decoder(text_field=",".join(texts), copied_fields=copied)
    value = json.dumps(message).encode()
    whole = outcome(decoder, value)
    with mock.patch("orthoner._messages.documents._PRUNED_BYTES", 0):
        assert outcome(decoder, value) == whole


@pytest.mark.parametrize("end", [b"", b"\xff}", b"]}", b', "deep": %b}' % (b"[" * 5000)])
def test_a_fault_is_explained_as_in_a_small_record(end):
    value = b'{"text": "Oslo", "ignored": [1]' + end
    whole = outcome(Decoder(), value)
    with mock.patch("orthoner._messages.documents._PRUNED_BYTES", 0):
        assert outcome(Decoder(), value) == whole


def test_what_no_path_leads_to_is_not_built():
    ignored = [[[]]] * 200_000
    message = {"id": 3, "after": {"body": "Oslo", "ignored": ignored}, "before": ignored}
    decoder = Decoder(text_field="after.body")
    with mock.patch.object(Decoder, "from_value") as from_value:
        decoder.from_bytes(json.dumps(message).encode(), "key")
    from_value.assert_called_once_with({"id": 3, "after": {"body": "Oslo"}}, "key")


@pytest.mark.parametrize("emits_record", [False, True])
def test_a_record_of_too_many_values_is_refused_before_they_are_built(emits_record):
    nested = b"[%b0]" % (b"[[[[]]]]," * (MAX_VALUES // 4))
    decoder = Decoder(text_field="a.*.b", emits_record=emits_record)
    with mock.patch("orthoner._messages.documents.parse_value") as parse:
        assert decoder.from_bytes(b'{"a": %b}' % nested, 1).code == "input_too_large"
    parse.assert_not_called()


def test_the_values_in_all_of_a_records_strings_count_together():
    strings = [f"[{number}{',0' * (MAX_VALUES // 2)}]" for number in range(3)]
    assert Decoder(text_field="a.*.b").from_value({"a": strings}, 1).code == "input_too_large"


def test_brackets_and_commas_in_a_text_are_no_values():
    value = json.dumps({"text": '[{,\\"\\\\' * MAX_VALUES}).encode()
    assert isinstance(Decoder().from_bytes(value, 1), Document)
