"""Framed messages through the real broker, written and read by confluent-kafka's serializers.

The registry is a stand-in that keeps schemas in memory.
"""

import uuid
from importlib.resources import files

import orjson
import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from orthoner import DocumentError, SetupError
from orthoner._messages.settings import MessageSettings
from orthoner._transport.output_settings import OutputSettings
from orthoner._transport.registry import avro_records
from orthoner._transport.registry.codecs import decoder_for, encoder_for
from orthoner._transport.transport import Record
from orthoner._worker.replies import Replier
from tests.servers import http_server
from tests.support import ScriptedEngine, scripted_pipeline

SCHEMAS = files("orthoner") / "schemas"
FORMS = {
    "avro": (AvroSerializer, AvroDeserializer, "result.avsc"),
    "json-schema": (JSONSerializer, JSONDeserializer, "result.schema.json"),
}


def record_schema(name, **fields):
    listed = [{"name": key, "type": kind} for key, kind in fields.items()]
    return orjson.dumps({"type": "record", "name": name, "fields": listed}).decode()


def array_of(items):
    return {"type": "array", "items": items}


ARTICLE = record_schema("Article", id="long", text="string", lang=["null", "string"])


def serializer_for(registry, topic, schema, kind=AvroSerializer):
    conf = {"subject.name.strategy": lambda context, name: f"{context.topic}-value"}
    serializer = kind(schema_registry_client=registry.client, schema_str=schema, conf=conf)
    return lambda value: serializer(value, SerializationContext(topic, MessageField.VALUE))


@pytest.mark.parametrize("form", FORMS)
def test_a_round_trip_outlasts_a_registry_outage(registry, topics, start_worker, form):
    writer, reader, result_schema = FORMS[form]
    schema = ARTICLE if form == "avro" else (SCHEMAS / "document.schema.json").read_text()
    value = serializer_for(registry, topics.input, schema, writer)(
        {"id": 7, "text": "It is raining in Lisbon.", "lang": None}
    )
    flags = ("--input-format", "registry", "--output-format", form, "--copy-fields", "id")
    worker = start_worker(topics, "--registry-url", registry.url, *flags).wait_for("Generation")
    registry.status = 503
    topics.publish([value, b'{"text": "unframed"}', b"\0\0\0\0\x63"])
    worker.wait_for("answered 503")
    registry.status = 200
    topics.wait_until_committed(worker)

    [record] = topics.read(topics.output)
    context = SerializationContext(topics.output, MessageField.VALUE)
    conf = {"subject.name.strategy": lambda context, name: f"{context.topic}-value"}
    result = reader(schema_str=None, schema_registry_client=registry.client, conf=conf)(
        record.value, context
    )
    assert (result["id"], result["entities"][0]["text"], result["source"]["offset"]) == (
        7,
        "Lisbon",
        0,
    )
    theirs = serializer_for(registry, topics.output, (SCHEMAS / result_schema).read_text(), writer)(
        result
    )
    assert theirs == record.value or (theirs[:5], orjson.loads(theirs[5:])) == (
        record.value[:5],
        result,
    )
    details = [dict(each.headers)["orthoner-detail"] for each in topics.read(topics.dead_letter)]
    assert [b"no schema id" in details[0], b"no schema 99" in details[1], len(details)] == [
        True,
        True,
        2,
    ]


def decoded(registry, value, **settings):
    settings = {"input_format": "registry", "registry_url": registry.url} | settings
    return decoder_for(MessageSettings(**settings)).from_bytes(value, "fallback")


@pytest.mark.parametrize("soft_deleted", [set(), {"body"}])
def test_a_schema_may_refer_to_another(registry, soft_deleted):
    registry.client.register_schema("body", Schema(record_schema("Body", text="string")))
    outer = Schema(
        record_schema("Outer", body="Body"), "AVRO", [SchemaReference("Body", "body", 1)]
    )
    value = serializer_for(registry, "t", outer)({"body": {"text": "Oslo"}})
    registry.soft_deleted = soft_deleted
    assert decoded(registry, value, text_field="body.text").text == "Oslo"


@pytest.mark.parametrize(("named", "text"), [("body", "b"), (":.other:body", "a")])
def test_a_reference_lies_in_its_schemas_context_unless_it_names_one(registry, named, text):
    for subject, first, second in [
        ("body", "text", "note"),
        (":.other:body", "text", "note"),
        (":.linked:body", "note", "text"),
    ]:
        schema = record_schema("Body", **{first: "string", second: "string"})
        registry.schemas.append({"schema": schema, "subject": subject})
        registry.subjects[subject] = registry.schemas[-1]
    references = [{"name": "Body", "subject": named, "version": 1}]
    outer = {"schema": record_schema("Outer", body="Body"), "references": references}
    registry.schemas.append(outer | {"subject": ":.linked:t-value"})
    assert decoded(registry, b"\0\0\0\0\4\2a\2b", text_field="body.text").text == text


@pytest.mark.parametrize(
    ("schema", "body", "detail"),
    [
        (Schema(ARTICLE), b"\x02\x7f", "does not fit schema 1"),
        (Schema("<a/>", "XML"), b"", "not Avro, Protobuf or JSON"),
        (Schema(record_schema("A", a=array_of("null"))), b"\xfe" * 8 + b"\1", "values"),
        (Schema(record_schema("A", a=array_of("long"))), b"\xff" * 1_000_000, "does not fit"),
        (Schema(record_schema("A", a=["null", "A"])), b"\2" * 60_000 + b"\0", "nests too deeply"),
    ],
    ids=["cut off", "XML", "endless nulls", "endless number", "deep nesting"],
)
def test_a_bad_value_is_the_records_fault(registry, monkeypatch, schema, body, detail):
    monkeypatch.setattr(avro_records, "MAX_VALUES", 10_000)
    registry.client.register_schema("t", schema)
    error = decoded(registry, b"\0\0\0\0\1" + body)
    assert isinstance(error, DocumentError)
    assert detail in error.detail


def test_a_wrong_login_or_address_is_the_set_ups_fault(registry):
    with pytest.raises(SetupError, match="needs --registry-url"):
        decoded(registry, b"", registry_url="")
    registry.status = 401
    with pytest.raises(SetupError, match="ORTHONER_REGISTRY_AUTH"):
        decoded(registry, b"\0\0\0\0\1")
    with (
        http_server(lambda *_: (404, b"<html>")) as url,
        pytest.raises(SetupError, match="does not answer as"),
    ):
        decoded(registry, b"\0\0\0\0\1", registry_url=url)


def encoded(registry, form, text_field):
    """The result of a framed record, and the schema that was registered for it."""
    schema = record_schema("Post", title="string", notes={"type": "array", "items": "string"})
    value = serializer_for(registry, "in", schema)({"title": "Rain", "notes": ["x", "in Oslo"]})
    where = {"input_format": "registry", "registry_url": registry.url}
    settings = MessageSettings(text_field=text_field, lang="en", copy_text=True, **where)
    pipeline = scripted_pipeline(ScriptedEngine({"oslo": "B-LOC"}))
    [result] = pipeline.process([decoder_for(settings).from_bytes(value, 1)])
    framed = encoder_for(OutputSettings(output_format=form), settings, "out").encode(result)
    return framed, orjson.loads(registry.subjects["out-value"]["schema"])


@pytest.mark.parametrize(("form", "copy"), [("avro", "texts"), ("json-schema", "text")])
def test_several_text_fields_are_read_and_written_framed(registry, form, copy):
    framed, _ = encoded(registry, form, "title,notes.*")
    conf = {"subject.name.strategy": lambda context, name: "out-value"}
    reader = FORMS[form][1](schema_str=None, schema_registry_client=registry.client, conf=conf)
    result = reader(framed, SerializationContext("out", MessageField.VALUE))
    assert [(each["field"], each["start"]) for each in result["entities"]] == [("notes.1", 3)]
    assert result[copy] == {"title": "Rain", "notes.0": "x", "notes.1": "in Oslo"}


def test_one_text_field_registers_a_json_schema_without_what_several_need(registry):
    properties = encoded(registry, "json-schema", "title")[1]["properties"]
    assert properties["text"]["type"] == "string"
    assert "field" not in properties["entities"]["items"]["properties"]


def test_a_schema_id_in_a_header_is_read_and_reaches_no_result(registry):
    registry.client.register_schema("t", Schema(ARTICLE))
    body = b"\x0e\x08Oslo\x02\x04en"
    ids = [b"\1" + uuid.UUID(int=1).bytes, b"\0\0\0\0\1", b"\1" + uuid.UUID(int=2).bytes]
    headers = [[("__value_schema_id", each), ("__key_schema_id", b"k")] for each in ids]
    records = [Record("t", 0, 0, 0, b"k", body, each) for each in headers]
    *results, letter = replies(registry, records)
    assert [orjson.loads(each.message.value)["id"] for each in results] == [7, 7]
    assert [each.message.headers for each in results] == [[("__key_schema_id", b"k")]] * 2
    assert (letter.kind, letter.message.headers[:2]) == ("invalid_document", headers[2])


def replies(registry, records):
    decoder = decoder_for(
        MessageSettings(input_format="registry", registry_url=registry.url, lang="en")
    )
    replier = Replier(scripted_pipeline(ScriptedEngine({"oslo": "B-LOC"})), decoder, "out", "dead")
    return replier.reply(records, lambda topic: 10_000)


def test_an_id_is_looked_up_in_the_context_of_its_topic(registry):
    registry.client.register_schema("t", Schema(record_schema("A", id="string", text="string")))
    registry.in_contexts["linked-value"] = {
        "schema": record_schema("B", text="string", id="string")
    }
    records = [Record(topic, 0, 0, 0, None, b"\0\0\0\0\1\2a\2b", []) for topic in ("t", "linked")]
    assert [orjson.loads(each.message.value)["id"] for each in replies(registry, records)] == [
        "a",
        "b",
    ]


def test_a_value_may_be_a_union_of_references(registry):
    for name in "AB":
        registry.client.register_schema(name, Schema(record_schema(name, text="string")))
    references = [SchemaReference(name, name, 1) for name in "AB"]
    registry.client.register_schema("t", Schema('["A", "B"]', "AVRO", references))
    assert decoded(registry, b"\0\0\0\0\3\2\x08Oslo").text == "Oslo"


@pytest.mark.parametrize(
    ("odd", "body"),
    [
        ({"type": ["null", "string"], "default": 7}, b"\0"),
        ({"type": {"type": "long", "logicalType": "timestamp-millis"}}, b"\xfe" * 9 + b"\1"),
        ({"type": {"type": "int", "logicalType": "date"}}, b"\xfe\xff\xff\xff\x0f"),
        ({"type": {"type": "string", "logicalType": "uuid"}}, b"\2x"),
        ({"type": {"type": "bytes", "logicalType": "decimal", "precision": 1, "scale": 5}}, b"\0"),
    ],
)
def test_an_odd_field_that_nobody_asked_for_does_no_harm(registry, odd, body):
    fields = [{"name": "odd"} | odd, {"name": "text", "type": "string"}]
    schema = orjson.dumps({"type": "record", "name": "A", "fields": fields}).decode()
    registry.client.register_schema("t", Schema(schema))
    assert decoded(registry, b"\0\0\0\0\1" + body + b"\x08Oslo").text == "Oslo"
