"""Protobuf, written and read by confluent-kafka's serializers, with schemas compiled by protoc."""

import base64
import random
from importlib.resources import files

import orjson
import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, header_schema_id_serializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass

from orthoner import DocumentError
from orthoner._messages.documents import DeletionError, Document
from orthoner._messages.result_schemas import avro_schema
from orthoner._messages.settings import MessageSettings
from orthoner._transport.output_settings import OutputSettings
from orthoner._transport.registry.codecs import decoder_for, decoder_of, encoder_for
from orthoner._transport.transport import Record
from tests.support import run_cli
from tests.transport.stand_in_registry import compiled

SCHEMAS = files("orthoner") / "schemas"
BY_TOPIC = {"subject.name.strategy": lambda context, name: f"{context.topic}-value"}
SOURCES = {
    "body.proto": """
        syntax = "proto3";
        package common;
        message Body { string key = 1; string text = 2; }
    """,
    "news.proto": """
        syntax = "proto3";
        package news;
        import "body.proto";
        import "confluent/meta.proto";
        import "confluent/type/decimal.proto";
        import "google/protobuf/any.proto";
        import "google/protobuf/struct.proto";
        import "google/protobuf/timestamp.proto";
        import "google/protobuf/wrappers.proto";
        import "google/type/date.proto";
        enum Language { LANGUAGE_UNSPECIFIED = 0; DE = 1; }
        message Article {
          int64 id = 1;
          string text = 2 [(confluent.field_meta).doc = "The article"];
          Language lang = 3;
          common.Body after = 4;
          repeated common.Body comments = 5;
          map<int32, string> notes = 6;
          google.protobuf.StringValue title = 7;
          google.protobuf.Timestamp at = 8;
          google.protobuf.Struct more = 9;
          google.protobuf.Any unknown = 10;
          google.type.Date day = 11;
          confluent.type.Decimal price = 12;
          bytes raw = 13;
          Article earlier = 14;
        }
        message Feed {
          map<string, string> tags = 1;
          message Item { string id = 1; string text = 2; }
        }
    """,
    "result.proto": (SCHEMAS / "result.proto").read_text(),
}


def class_of(name, *sources):
    pool = DescriptorPool()
    for file in compiled({each: SOURCES[each] for each in sources}):
        pool.Add(file)
    return GetMessageClass(pool.FindMessageTypeByName(name))


Article, Feed, Item = (
    class_of(f"news.{name}", "body.proto", "news.proto")
    for name in ("Article", "Feed", "Feed.Item")
)
Result = class_of("orthoner.Result", "result.proto")


def framed(registry, message, topic="in", headers=None, **conf):
    serializer = ProtobufSerializer(type(message), registry.client, BY_TOPIC | conf)
    return serializer(message, SerializationContext(topic, MessageField.VALUE, headers))


def read_result(registry, value, topic="out"):
    deserializer = ProtobufDeserializer(Result, BY_TOPIC, registry.client)
    return deserializer(value, SerializationContext(topic, MessageField.VALUE))


def decoder(registry, **settings):
    where = {"input_format": "registry", "registry_url": registry.url}
    return decoder_for(MessageSettings(**where, **settings))


def decoded(registry, message, **settings):
    return decoder(registry, **settings).from_bytes(framed(registry, message), "key")


def test_a_round_trip_that_the_other_commands_can_read(registry, topics, start_worker, tmp_path):
    text = "It is raining in Lisbon."
    topics.publish([framed(registry, Article(id=7, text=text), topics.input), b"\0\0\0\0\2\0\xff"])
    where = ("--registry-url", registry.url)
    forms = ("--input-format", "registry", "--output-format", "protobuf")
    topics.wait_until_committed(start_worker(topics, *where, *forms, "--link"))

    [record], [letter] = topics.read(topics.output), topics.read(topics.dead_letter)
    result = read_result(registry, record.value, topics.output)
    assert (result.numeric_id, result.entities[0].country) == (7, "PT")
    assert framed(registry, result, topics.output) == record.value
    assert b"does not fit schema 2" in dict(letter.headers)["orthoner-detail"]

    source, where = f"topic:{topics.output}", (*where, "--bootstrap", topics.bootstrap)
    gold = {"id": 7, "text": text, "entities": [{"start": 17, "end": 23, "label": "LOC"}]}
    (tmp_path / "gold.jsonl").write_bytes(orjson.dumps(gold))
    evaluate = ("evaluate", tmp_path / "gold.jsonl", "--published", source, "--fail-under", "1")
    assert run_cli(*evaluate, *where).returncode == 0
    assert "Add --registry-url" in run_cli(*evaluate, *where[2:]).stderr
    assert "Lisbon" in run_cli("top", source, *where, *forms[:2]).stdout
    assert run_cli("audit", *topics.flags(), *where, *forms[:2]).returncode == 0


def test_the_compiled_result_is_that_of_its_text_and_has_every_field_of_avro():
    shipped = FileDescriptorSet.FromString((SCHEMAS / "result.binpb").read_bytes())
    assert list(shipped.file) == list(compiled({"result.proto": SOURCES["result.proto"]}))
    fields = {each["name"]: each["type"] for each in avro_schema()["fields"]}
    assert set(Result.DESCRIPTOR.fields_by_name) == {*fields, "numeric_id"}
    entity = Result.DESCRIPTOR.fields_by_name["entities"].message_type
    assert set(entity.fields_by_name) == {e["name"] for e in fields["entities"]["items"]["fields"]}


@pytest.mark.parametrize("own_id", ["a", "", 0, -(2**63), 2**64 - 1])
@pytest.mark.parametrize("redacted", ["", {"b": "[PER]", "a": ""}])
def test_every_field_of_a_result_arrives(registry, own_id, redacted):
    entity = {"text": "東京", "label": "LOC", "start": 0, "end": 2, "score": 0.97, "origin": "list"}
    entity |= {"field": "a", "name": "Tokyo", "id": "x:1", "latitude": 0.0, "longitude": -1.5}
    source = {"topic": "in", "partition": 0, "offset": 2**40, "timestamp": -1}
    own = {"schema": 1, "lang": "ja", "aligned": False, "source": source, "lists": {"names": "7"}}
    more = {"id": own_id, "entities": [entity], "redacted": redacted, "fields": {"n": [1, None]}}
    settings = MessageSettings(registry_url=registry.url)
    value = encoder_for(OutputSettings(output_format="protobuf"), settings, "out").encode(
        own | more
    )
    sent_id = str(own_id) if own_id == 2**64 - 1 else own_id
    own |= {"id" if isinstance(sent_id, str) else "numeric_id": sent_id}
    own |= {"redacted_texts" if redacted else "redacted": redacted}
    assert read_result(registry, value) == Result(
        **own, entities=[entity], fields={"n": "[1,null]"}
    )
    assert decoder(registry).parsed(value)["id"] == sent_id


def test_paths_lead_through_references_arrays_maps_and_known_types(registry):
    article = Article(
        id=2**60,
        lang="DE",
        comments=[{"text": "eins"}, {}],
        notes={3: "drei"},
        title={"value": "Titel"},
        at={"seconds": 86400},
        more={"deep": {"text": "tief"}},
        day={"year": 2026},
        price={"value": b"\7", "scale": 2},
        raw=b"\xff",
    )
    paths = "title,comments.*.text,notes.3,more.deep.text,after.text"
    document = decoded(registry, article, text_field=paths, copy_fields="at,day.year,price,raw")
    assert (document.id, document.lang) == (2**60, "DE")
    assert list(document.parts.values()) == ["Titel", "eins", "", "drei", "tief"]
    assert document.copied["fields"] == {
        "at": "1970-01-02T00:00:00Z",
        "day.year": 2026,
        "price": {"value": "Bw==", "precision": 0, "scale": 2},
        "raw": "/w==",
    }


def test_what_proto3_cannot_leave_out_counts_as_a_user_expects(registry):
    empty = decoded(registry, Item())
    assert (empty.id, empty.text) == ("key", "")
    assert decoded(registry, Article()).lang is None
    change = {"text_field": "after.text", "id_field": "after.key", "null_is_tombstone": True}
    assert decoded(registry, Article(after={"text": "a"}), **change).id == "key"
    assert decoded(registry, Article(after={"key": "k"}), **change).id == "k"
    assert isinstance(decoded(registry, Article(), **change), DeletionError)


def test_odd_fields_do_no_harm_even_when_copied(registry):
    odd = {"at": {"seconds": 2**60}, "unknown": {"type_url": "x/Y", "value": b"\1"}, "lang": 9}
    settings = {"lang_field": "none", "copy_fields": "at.seconds,unknown.type_url,lang"}
    document = decoded(registry, Article(text="Oslo", **odd), **settings)
    assert list(document.copied["fields"].values()) == [2**60, "x/Y", 9]


@pytest.mark.parametrize("message", [Article(text="Oslo"), Item(text="Oslo")])
def test_the_id_and_the_place_of_the_type_may_be_in_a_header(registry, message):
    headers = []
    conf = {"schema.id.serializer": header_schema_id_serializer}
    value = framed(registry, message, "in", headers, **conf)
    assert value == message.SerializeToString()
    own = decoder_of(Record("in", 0, 0, 0, None, value, headers), decoder(registry))
    assert own.from_bytes(value, 0).text == "Oslo"


def test_a_schema_as_the_java_registry_compiles_it_is_read(registry):
    """It has no name for the file, and names types as the text did, with no kind."""
    text = """
        syntax = "proto2";
        package a.b;
        message M { optional N n = 1; }
        message N { optional string t = 1; }
    """
    [file] = compiled({"m.proto": text})
    file.ClearField("name")
    field = file.message_type[0].field[0]
    field.ClearField("type")
    field.type_name = "N"
    serialized = base64.b64encode(file.SerializeToString()).decode()
    registry.client.register_schema("t", Schema(serialized, "PROTOBUF"))
    value = b"\0\0\0\0\1" + b"\2\0" + b"\x0a\x05\x0a\x03Rom"
    assert decoder(registry, text_field="n.t").from_bytes(value, 0).text == "Rom"


def test_a_file_that_only_passes_another_on_stands_for_that_one(registry):
    sources = {"body.proto": SOURCES["body.proto"], "m.proto": 'import public "body.proto";'}
    body, outer = (base64.b64encode(f.SerializeToString()).decode() for f in compiled(sources))
    registry.client.register_schema("body", Schema(body, "PROTOBUF"))
    references = [SchemaReference("body.proto", "body", 1)]
    registry.client.register_schema("t", Schema(outer, "PROTOBUF", references))
    assert decoder(registry).from_bytes(b"\0\0\0\0\2\0\x12\x03Rom", 0).text == "Rom"


def test_a_schema_that_cannot_be_had_names_the_cause(registry):
    value = framed(registry, Article(text="Oslo"))
    registry.compiles = False
    assert "format=serialized" in decoder(registry).from_bytes(value, 0).detail
    registry.compiles = True
    registry.subjects["in-value"]["references"] = []
    assert "lacks a reference" in decoder(registry).from_bytes(value, 0).detail


def test_damaged_values_are_the_records_fault_and_never_quoted(registry):
    article = Article(id=1, text="secret", notes={1: "secret"}, more={"a": [1]}, at={"seconds": 1})
    value, choose = framed(registry, article), random.Random(0)
    nested = b""
    for _ in range(200):
        size = len(nested)
        nested = b"\x72" + bytes([size % 128 + 128, size // 128]) + nested
    bodies = [b"", b"\1", b"\2\1", b"\2\x7e", b"\xfe" * 9 + b"\1", b"\0\x12\1\xff", b"\0" + nested]
    own = decoder(registry, copy_fields="notes,more,at,earlier")
    for body in bodies:
        assert "does not fit schema 2" in own.from_bytes(value[:5] + body, 0).detail
    for _ in range(500):
        damaged = bytearray(value)
        damaged[choose.randrange(5, len(value))] = choose.randrange(256)
        outcome = own.from_bytes(bytes(damaged), 0)
        assert isinstance(outcome, Document | DocumentError)
        assert "secret" not in getattr(outcome, "detail", "")
