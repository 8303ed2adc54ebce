"""What goes out with a reply: the input's key, headers and value, with and without --redact."""

import hmac

import orjson
import pytest

from orthoner import DocumentError, SetupError
from orthoner._base.settings import settings_from
from orthoner._transport.output_settings import OutputSettings
from orthoner._transport.transport import Message, Record
from orthoner._worker.forwarding import Forwarding
from orthoner._worker.replies import Outputs, fallback_id

SECRET = b"sixteen characters"
KEY = b"anna@example.com"
HMAC = hmac.new(SECRET, b"key\0" + KEY, "sha256").hexdigest().encode()
TRACEPARENT = ("traceparent", b"00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01")
HEADERS = [("user", b"Anna"), TRACEPARENT, ("tracestate", b"who=Anna"), ("x-app", b"mail")]
ERROR = DocumentError("invalid_json", "Not JSON.")


def record(key=KEY, headers=HEADERS, topic="in"):
    return Record(topic, 2, 5, 1234, key, orjson.dumps({"text": "Anna"}), headers)


def outputs(redacts=True, secret=None, **settings):
    return Outputs("out", "dead", Forwarding(OutputSettings(**settings), redacts, secret))


def roomy(topic):
    return 10_000


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ({}, None),
        ({"secret": SECRET}, HMAC),
        ({"secret": SECRET, "keep_keys": True}, KEY),
        ({"secret": SECRET, "drop_keys": True}, None),
        ({"redacts": False}, KEY),
        ({"redacts": False, "drop_keys": True}, None),
    ],
)
def test_results_dead_letters_and_tombstones_share_one_key(settings, key):
    made = outputs(**settings)
    assert made.forward(record(), b"{}", roomy).message.key == key
    assert made.refuse(record(), ERROR, roomy).message.key == key
    tombstone = made.forward(record(), None, roomy)
    if key is None:
        assert (tombstone.kind, tombstone.message) == ("skipped", None)
    else:
        assert (tombstone.message.key, tombstone.message.value) == (key, None)


@pytest.mark.parametrize("secret", [None, SECRET])
def test_the_original_key_chooses_the_partition(secret):
    for key in (b"user-%d" % number for number in range(20)):
        expected = Message("in", key, b"", []).partition(7)
        made = outputs(secret=secret)
        assert made.forward(record(key), b"{}", roomy).message.partition(7) == expected
        assert made.refuse(record(key), ERROR, roomy).message.partition(7) == expected


@pytest.mark.parametrize(
    ("settings", "names"),
    [
        ({}, ["traceparent"]),
        ({"keep_headers": "x-*, tracestate"}, ["traceparent", "tracestate", "x-app"]),
        ({"keep_headers": "*"}, ["user", "traceparent", "tracestate", "x-app"]),
        ({"drop_headers": True}, []),
        ({"redacts": False}, ["user", "traceparent", "tracestate", "x-app"]),
        ({"redacts": False, "drop_headers": True}, []),
    ],
)
def test_only_the_headers_asked_for_are_copied(settings, names):
    made = outputs(**settings)
    for reply in (made.forward(record(), b"{}", roomy), made.refuse(record(), ERROR, roomy)):
        assert [name for name, _ in reply.message.headers if "orthoner" not in name] == names


@pytest.mark.parametrize(
    "value",
    [b"Anna", TRACEPARENT[1] + b"\n", b"01" + TRACEPARENT[1][2:] + b"-Anna", b"00-" + b"0" * 52],
)
def test_a_traceparent_with_anything_else_in_it_is_dropped(value):
    reply = outputs().forward(record(headers=[("traceparent", value)]), b"{}", roomy)
    assert reply.message.headers == []


@pytest.mark.parametrize(
    ("settings", "is_kept", "marks"),
    [
        ({}, False, ["timestamp", "redacted", "truncated"]),
        ({"keep_dead_letter_values": True}, True, ["timestamp", "redacted"]),
        ({"keep_dead_letter_values": True, "keep_keys": True, "keep_headers": "*"}, True, []),
        ({"redacts": False}, True, []),
        ({"redacts": False, "drop_dead_letter_values": True}, False, ["timestamp", "truncated"]),
    ],
)
def test_a_dead_letter_says_what_it_lacks_of_the_original(settings, is_kept, marks):
    letter = outputs(**settings).refuse(record(), ERROR, roomy).message
    assert letter.value == (record().value if is_kept else b"")
    own = [name.removeprefix("orthoner-") for name, _ in letter.headers if "orthoner" in name]
    assert own == ["error", "detail", "topic", "partition", "offset", *marks]


def test_a_compacted_output_is_refused_only_where_keys_would_be_lost_unasked():
    with pytest.raises(SetupError, match=r"--redact-key-file .* --keep-keys"):
        outputs().check_compacted({"out"})
    outputs().check_compacted({"dead"})
    for settings in ("secret", "keep_keys", "drop_keys"):
        outputs(**{settings: SECRET}).check_compacted({"out"})
    outputs(redacts=False).check_compacted({"out"})


def test_a_part_cannot_be_both_kept_and_dropped():
    with pytest.raises(SetupError, match="--keep-headers or --drop-headers, not both"):
        settings_from(OutputSettings, {"keep_headers": "a", "drop_headers": True})


@pytest.mark.parametrize(
    ("key", "headers"),
    [
        (b"\0\0\0\0\x07\x06abc", []),  # Avro, with its schema's id in front
        ((42).to_bytes(8), []),  # a Long
        (b"\n\x03abc", []),  # Protobuf
        (b"(twenty characters ..", [("__key_schema_id", b"\1" * 17)]),
        (b"\xff", []),
    ],
)
def test_a_serialised_key_does_not_stand_in_for_the_id(key, headers):
    assert fallback_id(record(key, headers)) == "in:2:5"


def test_a_key_in_any_script_stands_in_for_the_id_unless_it_is_redacted():
    assert fallback_id(record("می\u200cرود 7".encode())) == "می\u200cرود 7"
    may_use_key = outputs(keep_keys=True).forwarding.may_use_key_as_id
    assert fallback_id(record(), may_use_key) == "in:2:5"
    assert fallback_id(record(None, topic="")) == "5"
