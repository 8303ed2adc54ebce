"""A framed value is a zero byte, the schema's id in four bytes, and then the body.

Newer serializers may instead put the id in a header, as a one byte and a GUID. With Protobuf,
the id is followed by the place of the message type in its file.
"""

import io
import struct
from collections.abc import Callable
from copy import copy
from functools import cached_property, lru_cache, partial
from typing import Any, Literal
from uuid import UUID

import fastavro
import orjson

from orthoner._base.errors import DocumentError
from orthoner._messages.result_schemas import avro_record, avro_schema, json_schema
from orthoner._messages.results import Result, result_json
from orthoner._transport.registry import protobuf_results
from orthoner._transport.registry.avro import AvroReader
from orthoner._transport.registry.client import Registry
from orthoner._transport.registry.protobuf import ProtobufReader
from orthoner._transport.transport import Record

_HEADER = struct.Struct(">bI")
_GUID_END = 17
_CACHED_SCHEMAS = 1000
_MAX_REFERENCE_DEPTH = 16
_NAMES = {"AVRO": "Avro", "PROTOBUF": "Protobuf"}

Parser = Callable[[bytes], object]


class Unframer:
    def __init__(self, registry: Registry, id_path: str) -> None:
        self._registry, self._id_path = registry, id_path
        self._parser_for = lru_cache(_CACHED_SCHEMAS)(self._fetch_parser)
        self._subject, self._header = "", b""
        self.check = registry.check

    def of(self, topic: str, header: bytes) -> "Unframer":
        """For a record of that topic, with that schema id in a header, if any."""
        bound = copy(self)
        bound._subject, bound._header = topic and f"{topic}-value", header
        return bound

    def unframe(self, value: bytes) -> object:
        """JSON's bytes, or a parsed value. Raises DocumentError, and what the registry raises."""
        key, size = _schema_key(self._header or value)
        body = self._header[size:] + value if self._header else value[size:]
        return self._parser_for(key, self._subject)(body)

    def _fetch_parser(self, key: int | UUID, subject: str) -> Parser:
        """A failure is not cached, as a schema may reach this registry later."""
        found = self._registry.schema(key, subject)
        if found is None:
            raise _invalid(f"The registry has no schema {key}. Check --registry-url.")
        kind = found.get("schemaType") or "AVRO"
        if kind == "JSON":
            return bytes
        if kind not in _NAMES:
            raise _invalid(f"Schema {key} is not Avro, Protobuf or JSON Schema. Send one of those.")
        try:
            texts = self._with_references("value", found, set(), _MAX_REFERENCE_DEPTH)
            schemas = [orjson.loads(text) for _, text in texts if kind == "AVRO"]
        except (ValueError, KeyError, TypeError) as error:
            detail = f"Schema {key} is no valid {_NAMES[kind]}, or lacks a reference. Correct it."
            raise _invalid(detail) from error
        try:
            reader = AvroReader(schemas) if kind == "AVRO" else ProtobufReader(texts, self._id_path)
        except ValueError as error:
            raise _invalid(f"Schema {key} {error}") from error

        def parse(body: bytes) -> object:
            try:
                return reader.read(body)
            except Exception as error:  # Bad bytes raise many types, whose messages may quote them.
                detail = f"The value does not fit schema {key} ({type(error).__name__})."
                raise _invalid(f"{detail} Check its producer.") from error

        return parse

    def _with_references(
        self, name: str, found: dict[str, Any], seen: set[str], depth: int
    ) -> list[tuple[str, str]]:
        """Each schema's name and text comes after those that it refers to."""
        schemas = []
        for reference in found.get("references") or ():
            if reference["name"] not in seen:
                seen.add(reference["name"])
                other = self._registry.version(reference["subject"], int(reference["version"]))
                if other is None or not depth:
                    raise ValueError("a reference is missing, or nests too deeply")
                schemas += self._with_references(reference["name"], other, seen, depth - 1)
        return [*schemas, (name, found["schema"])]


def _schema_key(data: bytes) -> tuple[int | UUID, int]:
    """The id or GUID that `data` starts with, and the bytes that it takes."""
    if len(data) >= _HEADER.size and data[0] == 0:
        return _HEADER.unpack_from(data)[1], _HEADER.size
    if len(data) >= _GUID_END and data[0] == 1:
        return UUID(bytes=data[1:_GUID_END]), _GUID_END
    raise _invalid("The value has no schema id in front. Send it through a registry serializer.")


def _invalid(detail: str) -> DocumentError:
    return DocumentError("invalid_document", detail)


class FramingEncoder:
    def __init__(
        self,
        registry: Registry,
        topic: str,
        form: Literal["avro", "json-schema", "protobuf"],
        is_wide: bool,
    ) -> None:
        self._registry, self._subject = registry, f"{topic}-value"
        self._body: Callable[[Result], bytes]
        if form == "protobuf":
            self._kind, self._schema = "PROTOBUF", protobuf_results.result_schema()
            self._body = protobuf_results.result_bytes
        elif form == "avro":
            self._kind, self._schema = "AVRO", orjson.dumps(avro_schema()).decode()
            self._body = partial(_avro_bytes, fastavro.parse_schema(avro_schema()))
        else:
            self._kind, self._schema = "JSON", orjson.dumps(json_schema(is_wide)).decode()
            self._body = result_json

    def check(self) -> None:
        """Registers the schema, once."""
        self._header  # noqa: B018

    def encode(self, result: Result, source: Record | None = None) -> bytes:
        return self._header + self._body(result)

    @cached_property
    def _header(self) -> bytes:
        return _HEADER.pack(0, self._registry.register(self._subject, self._kind, self._schema))


def _avro_bytes(schema: Any, result: Result) -> bytes:
    body = io.BytesIO()
    fastavro.schemaless_writer(body, schema, avro_record(result))
    return body.getvalue()
