"""A framed value is a zero byte, the schema's id in four bytes, and then the body.

Newer serializers may instead put the id in a header, as a one byte and a GUID. With Protobuf,
the id is followed by the place of the message type in its file.
"""

import struct
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Protocol, TypeVar
from uuid import UUID

import orjson

from orthoner._base.errors import DocumentError
from orthoner._messages.json_values import json_bytes
from orthoner._transport.registry.avro import AvroCodec
from orthoner._transport.registry.client import Registered, Registry
from orthoner._transport.registry.codecs import SCHEMA_ID_HEADER
from orthoner._transport.registry.protobuf import ProtobufCodec
from orthoner._transport.transport import Record

T = TypeVar("T")

HEADER = struct.Struct(">bI")
CACHED_SCHEMAS = 1000
_GUID_END = 17
_MAX_REFERENCE_DEPTH = 16
_NAMES = {"AVRO": "Avro", "PROTOBUF": "Protobuf"}


class Codec(Protocol):
    """The bodies of one schema. Bad bytes raise errors of many types."""

    def read(self, body: bytes) -> object:
        """For paths to lead through. JSON stays bytes."""

    def read_record(self, body: bytes) -> object:
        """With every part that `write_record` will write."""

    def write_record(self, body: bytes, cleaned: object) -> bytes:
        """`body` with the values of `cleaned`, which has the shape that `read_record` gave."""


class _JsonCodec:
    def read(self, body: bytes) -> object:
        return body

    read_record = read

    def write_record(self, body: bytes, cleaned: object) -> bytes:
        return json_bytes(cleaned)


@dataclass(frozen=True, eq=False)
class Schema:
    """`definition` is what registers it. Its methods raise DocumentError."""

    key: int | UUID
    definition: dict[str, Any]
    codec: Codec

    def read(self, body: bytes, is_record: bool) -> object:
        return self._checked(self.codec.read_record if is_record else self.codec.read, body)

    def write_record(self, body: bytes, cleaned: object) -> bytes:
        return self._checked(self.codec.write_record, body, cleaned)

    def _checked(self, call: Callable[..., T], *arguments: object) -> T:
        try:
            return call(*arguments)
        except DocumentError:
            raise
        except RecursionError as error:
            detail = "The value nests too deeply. Flatten it."
            raise DocumentError("input_too_large", detail) from error
        except Exception as error:  # The type alone: the message may quote the value.
            detail = f"The value does not fit schema {self.key} ({type(error).__name__})."
            raise _invalid(f"{detail} Check its producer.") from error


def subject_of(topic: str) -> str:
    return topic and f"{topic}-value"


class Unframer:
    """Its methods raise DocumentError, and what the registry raises."""

    def __init__(self, registry: Registry, id_path: str = "id", emits_record: bool = False) -> None:
        self._registry, self._id_path, self._emits_record = registry, id_path, emits_record
        self._schema_for = lru_cache(CACHED_SCHEMAS)(self._fetch_schema)
        self._subject, self._header = "", b""
        self.check = registry.check

    def of(self, record: Record) -> "Unframer":
        """Which schema a value has depends on its topic too, and its id may be in a header."""
        bound = copy(self)
        bound._subject = subject_of(record.topic)
        bound._header = dict(record.headers).get(SCHEMA_ID_HEADER, b"")
        return bound

    def unframe(self, value: bytes) -> object:
        """JSON's bytes, or a parsed value."""
        schema, body = self.split(value)
        return schema.read(body, self._emits_record)

    def split(self, value: bytes) -> tuple[Schema, bytes]:
        """The value's schema, and its body."""
        key, size = _schema_key(self._header or value)
        body = self._header[size:] + value if self._header else value[size:]
        return self._schema_for(key, self._subject), body

    def _fetch_schema(self, key: int | UUID, subject: str) -> Schema:
        """A failure is not cached, as a schema may reach this registry later."""
        found = self._registry.schema(key, subject)
        if found is None:
            raise _invalid(f"The registry has no schema {key}. Check --registry-url.")
        if found.kind == "JSON":
            return Schema(key, found.definition, _JsonCodec())
        if found.kind not in _NAMES:
            raise _invalid(f"Schema {key} is not Avro, Protobuf or JSON Schema. Send one of those.")
        try:
            texts = self._with_references("value", found, set(), _MAX_REFERENCE_DEPTH)
            schemas = [orjson.loads(text) for _, text in texts if found.kind == "AVRO"]
        except ValueError as error:
            detail = f"is no valid {_NAMES[found.kind]}, or lacks a reference. Correct it."
            raise _invalid(f"Schema {key} {detail}") from error
        try:
            codec = AvroCodec(schemas) if schemas else ProtobufCodec(texts, self._id_path)
        except ValueError as error:
            raise _invalid(f"Schema {key} {error}") from error
        except RecursionError as error:
            raise _invalid(f"Schema {key} nests too deeply. Flatten it.") from error
        return Schema(key, found.definition, codec)

    def _with_references(
        self, name: str, found: Registered, seen: set[str], depth: int
    ) -> list[tuple[str, str]]:
        """Each schema's name and text comes after those that it refers to."""
        schemas = []
        for reference in found.references:
            if reference.name not in seen:
                seen.add(reference.name)
                other = self._registry.referred(reference)
                if other is None or not depth:
                    raise ValueError("a reference is missing, or nests too deeply")
                schemas += self._with_references(reference.name, other, seen, depth - 1)
        return [*schemas, (name, found.compiled)]


def _schema_key(data: bytes) -> tuple[int | UUID, int]:
    """The id or GUID that `data` starts with, and the bytes that it takes."""
    if len(data) >= HEADER.size and data[0] == 0:
        return HEADER.unpack_from(data)[1], HEADER.size
    if len(data) >= _GUID_END and data[0] == 1:
        return UUID(bytes=data[1:_GUID_END]), _GUID_END
    raise _invalid("The value has no schema id in front. Send it through a registry serializer.")


def _invalid(detail: str) -> DocumentError:
    return DocumentError("invalid_document", detail)
