"""`--emit record` through a registry. confluent-kafka writes the inputs and reads the outputs."""

import io
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import fastavro
import orjson
import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

from orthoner import SetupError
from orthoner._annotators.order import annotators_for
from orthoner._annotators.settings import AnnotatorSettings
from orthoner._messages.settings import MessageSettings
from orthoner._transport.output_settings import OutputSettings
from orthoner._transport.registry.codecs import decoder_for, encoder_for
from orthoner._transport.transport import Record
from orthoner._worker.replies import Replier
from tests.support import ScriptedEngine, run_cli, scripted_pipeline
from tests.transport.test_protobuf import BY_TOPIC, Article, Item, framed
from tests.transport.test_registry import array_of, record_schema, serializer_for

MAIL, CARD = "jane@example.com", 4111111111111111
OUTPUT = SerializationContext("out", MessageField.VALUE)


def cleaned(registry, value, headers=(), input_format="registry", **redaction):
    """The value that a worker would publish, or the detail of its dead letter."""
    messages = MessageSettings(
        input_format=input_format, registry_url=registry.url, emit="record", lang="en"
    )
    annotators = annotators_for(AnnotatorSettings.of(redact="EMAIL,CARD", **redaction), messages)
    pipeline = scripted_pipeline(ScriptedEngine({"oslo": "B-LOC"}), annotators)
    encoder = encoder_for(OutputSettings(), messages, "out")
    replier = Replier(pipeline, decoder_for(messages), "out", "dead", encoder)
    [reply] = replier.reply([Record("in", 0, 0, 0, None, value, list(headers))], lambda _: 10**6)
    return dict(reply.message.headers).get("orthoner-detail", reply.message.value)


def logical(kind, name, **more):
    return {"type": kind, "logicalType": name, **more}


STATE = {"type": "enum", "name": "State", "symbols": ["NEW", "DONE"]}
TWINS = [orjson.loads(record_schema(name, to="string")) for name in ("A", "B")]
TICKET = record_schema(
    "Ticket",
    note="string",
    at=logical("long", "timestamp-micros"),
    day=["null", logical("int", "date")],
    price=logical("bytes", "decimal", precision=9, scale=2),
    key=logical("string", "uuid"),
    card=["null", "long"],
    state=["string", STATE],
    twins=array_of(TWINS),
    by_mail={"type": "map", "values": "double"},
    text="bytes",
    scan={"type": "fixed", "name": "Scan", "size": 2},
    earlier=["null", "Ticket"],
)


def ticket(mail=MAIL, other="joe@example.com", card=CARD, scan=b"\xff\xfe"):
    own = {
        "note": f"Write to {mail}",
        "at": datetime(2026, 1, 2, 3, 4, 5, 6, UTC),
        "day": date(2026, 1, 2),
        "price": Decimal("1.50"),
        "key": UUID(int=7),
        "card": card,
        "state": ("State", "DONE"),
        "twins": [("B", {"to": mail}), ("A", {"to": "a"})],
        "by_mail": {mail: 0.1, other: 0.2},
        "text": mail.encode().ljust(len(MAIL)),
        "scan": scan,
    }
    return own | {"earlier": ("Ticket", own | {"earlier": None})}


def read_avro(registry, value):
    return AvroDeserializer(registry.client, conf=BY_TOPIC, return_record_name=True)(value, OUTPUT)


def test_avro_keeps_its_schema_its_types_and_the_branches_of_its_unions(registry):
    serialize = serializer_for(registry, "in", TICKET)
    value = cleaned(registry, serialize(ticket()))
    assert value == serialize(ticket("[EMAIL]", "[EMAIL] 2", 0, b"\0\0"))
    assert read_avro(registry, value)["at"] == ticket()["at"]
    assert registry.subjects["out-value"]["schema"] == registry.subjects["in-value"]["schema"]


def test_an_avro_value_that_is_replaced_whole_keeps_its_type(registry):
    value = serializer_for(registry, "in", TICKET)(ticket())
    found = read_avro(registry, cleaned(registry, value, redact_fields="at,day,price,key,state"))
    assert [found[name] for name in ("at", "day", "price", "key")] == [
        datetime(1970, 1, 1, tzinfo=UTC),
        date(1970, 1, 1),
        0,
        UUID(int=0),
    ]
    assert "NEW" in found["state"]


def test_avro_that_is_clean_keeps_its_bytes_even_where_a_writer_would_choose_otherwise(registry):
    fields = {"n": ["int", "long"], "x": ["float", "double"], "at": logical("int", "date")}
    registry.client.register_schema("t", Schema(record_schema("A", **fields)))
    value = b"\0\0\0\0\1" + b"\2\2" + b"\0\0\0\x80\x3f" + b"\xfe\xff\xff\xff\x0f"
    assert cleaned(registry, value) == value


def test_an_avro_map_that_repeats_a_key_is_refused_as_one_value_was_not_read(registry):
    registry.client.register_schema("t", Schema('{"type": "map", "values": "string"}'))
    body = b"\4" + b"\2k\2a" + b"\2k\2b" + b"\0"
    assert b"does not fit schema 1" in cleaned(registry, b"\0\0\0\0\1" + body)


def test_the_schema_of_a_header_goes_in_front_and_is_registered_with_its_references(registry):
    registry.client.register_schema("body", Schema(record_schema("Body", to="string")))
    references = [SchemaReference("Body", "body", 1)]
    registry.client.register_schema("t", Schema(record_schema("A", b="Body"), "AVRO", references))
    body = io.BytesIO()
    fastavro.schemaless_writer(body, "string", MAIL)
    value = cleaned(registry, body.getvalue(), [("__value_schema_id", b"\1" + UUID(int=2).bytes)])
    assert read_avro(registry, value) == {"b": {"to": "[EMAIL]"}}


def test_a_schema_that_the_output_refuses_keeps_its_id_if_that_means_the_same(registry, caplog):
    value = serializer_for(registry, "in", record_schema("A", to="string"))({"to": MAIL})
    registry.refusing = {"out-value"}
    assert read_avro(registry, cleaned(registry, value)) == {"to": "[EMAIL]"}
    assert "does not take schema 1" in caplog.text
    registry.in_contexts["out-value"] = {"schema": '"long"'}
    with pytest.raises(SetupError, match="compatibility"):
        cleaned(registry, value)


def test_json_schema_keeps_its_schema_and_unforeseen_members_are_read(registry):
    schema = '{"title": "A", "type": "object", "properties": {"n": {"type": "integer"}}}'
    value = serializer_for(registry, "in", schema, JSONSerializer)({"n": CARD, "to": [MAIL]})
    read = JSONDeserializer(None, schema_registry_client=registry.client, conf=BY_TOPIC)
    assert read(cleaned(registry, value), OUTPUT) == {"n": 0, "to": ["[EMAIL]"]}


def test_plain_text_stays_plain_and_no_other_format_is_taken_on(registry):
    assert cleaned(registry, f'"{MAIL}"\n'.encode(), input_format="text") == b'"[EMAIL]"\n'
    with pytest.raises(SetupError, match="Drop --output-format"):
        encoder_for(OutputSettings(output_format="avro"), MessageSettings(emit="record"), "out")


def article(mail=MAIL, other="joe@example.com", card=CARD):
    made = Article(
        id=7,
        text=f"Write to {mail}",
        lang="DE",
        after={},
        comments=[{"text": mail}, {}],
        notes={3: mail},
        title={"value": mail},
        at={"seconds": 86400, "nanos": 123456789},
        more={mail: [mail, None, True, {}], other: card},
        day={"year": 2026, "month": 1, "day": 2},
        price={"value": b"\xff\0", "scale": 2},
        raw=mail.encode().ljust(len(MAIL)),
        earlier={"id": card, "title": {}},
    )
    made.unknown.Pack(Item(text=mail))
    return made


def read_protobuf(registry, value, kind=Article):
    return ProtobufDeserializer(kind, BY_TOPIC, registry.client)(value, OUTPUT)


def test_protobuf_keeps_its_schema_and_types(registry):
    value = cleaned(registry, framed(registry, article()))
    assert read_protobuf(registry, value) == article("[EMAIL]", "[EMAIL] 2", 0)
    assert registry.subjects["out-value"]["references"]


def test_a_protobuf_value_that_is_replaced_whole_keeps_its_type(registry):
    value = cleaned(registry, framed(registry, article()), redact_fields="at,day,price,lang")
    found = read_protobuf(registry, value)
    assert (found.HasField("at"), found.at.seconds, found.day.year) == (True, 0, 1970)
    assert (found.price.value, found.lang) == (b"\0", 0)


def test_what_protobufs_schema_does_not_describe_does_not_leave(registry):
    extra = b"\xfa\x07\x10" + MAIL.encode()  # field 127
    message = Article(text="a", at={"seconds": 1}, after={}, earlier={})
    for part in (message, message.at, message.after):
        part.MergeFromString(extra)
    message.unknown.type_url, message.unknown.value = f"{MAIL}/news.Feed.Item", extra
    message.earlier.unknown.type_url, message.earlier.unknown.value = f"x/{MAIL}", extra
    value = cleaned(registry, framed(registry, message))
    known = {"type_url": "type.googleapis.com/news.Feed.Item"}
    assert read_protobuf(registry, value) == Article(
        text="a", at={"seconds": 1}, after={}, unknown=known, earlier={"unknown": {}}
    )


def test_a_nested_protobuf_type_keeps_its_place(registry):
    value = cleaned(registry, framed(registry, Item(text=MAIL)))
    assert value == framed(registry, Item(text="[EMAIL]"))


def test_a_worker_gives_records_back_that_audit_and_tail_can_read(registry, topics, start_worker):
    schema = record_schema("A", to="string", source="string")
    value = serializer_for(registry, topics.input, schema)({"to": MAIL, "source": "web"})
    topics.publish([value, b"bad"])
    framing = ("--registry-url", registry.url, "--input-format", "registry")
    redacting = ("--emit", "record", "--redact", "EMAIL")
    topics.wait_until_committed(start_worker(topics, *framing, *redacting))
    [record] = topics.read(topics.output)
    assert read_avro(registry, record.value) == {"to": "[EMAIL]", "source": "web"}
    assert "With one reply 2," in run_cli("audit", *topics.flags()).stderr
    shown = run_cli("tail", topics.output, "--no-follow", *framing, "--bootstrap", topics.bootstrap)
    assert '{"to":"[EMAIL]","source":"web"}' in shown.stdout
