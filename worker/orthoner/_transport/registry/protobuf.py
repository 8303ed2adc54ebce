"""Reads Protobuf by its writer's schema. The registry compiles that, so no protoc is needed."""

import base64
import importlib
import io
import re
from collections.abc import Iterable
from contextlib import suppress

import fastavro
from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from orthoner._messages.json_values import MAX_VALUES
from orthoner._transport.registry.protobuf_records import ProtobufRecord, rewritten
from orthoner._transport.registry.protobuf_results import with_one_id
from orthoner._transport.registry.protobuf_values import value_of

_GOOGLE_FILE = re.compile(r"google/(protobuf|type)/([a-z_]+)\.proto")
_CONFLUENT_TYPES = {
    "Decimal": {
        "value": Field.TYPE_BYTES,
        "precision": Field.TYPE_UINT32,
        "scale": Field.TYPE_INT32,
    },
    "Variant": {"metadata": Field.TYPE_BYTES, "value": Field.TYPE_BYTES},
}


class ProtobufCodec:
    def __init__(self, schemas: Iterable[tuple[str, str]], id_path: str) -> None:
        """Each file's name and base64 descriptor, after those it imports. Raises ValueError."""
        self._id_path = id_path.split(".")
        self._pool, self._added = DescriptorPool(), dict[str, FileDescriptorProto]()
        for name, serialized in schemas:
            try:
                self._file = FileDescriptorProto.FromString(
                    base64.b64decode(serialized, validate=True)
                )
            except (ValueError, DecodeError) as error:
                raise ValueError(
                    "did not come compiled. Use a registry that knows format=serialized."
                ) from error
            self._file.name = name
            try:
                self._add(self._file)
            except TypeError as error:
                raise ValueError(
                    "is no valid Protobuf, or lacks a reference. Correct it."
                ) from error
        # A file that only passes another on stands for that one.
        while self._file.public_dependency and not self._file.message_type:
            self._file = self._added[self._file.dependency[self._file.public_dependency[0]]]

    def read(self, body: bytes) -> object:
        message = self._parsed(body)[1]
        if len(body) > MAX_VALUES:
            ProtobufRecord().read(message)  # Raises if there are too many values.
        return with_one_id(value_of(message, self._id_path))

    def read_record(self, body: bytes) -> object:
        return ProtobufRecord().read(self._parsed(body)[1])

    def write_record(self, body: bytes, cleaned: object) -> bytes:
        place, message = self._parsed(body)
        new: Message = rewritten(message, cleaned)
        return place + new.SerializePartialToString(deterministic=True)

    def _parsed(self, body: bytes) -> tuple[bytes, Message]:
        """The first bytes, which give the place of a type in the file, and the message."""
        stream = io.BytesIO(body)
        kind, end = GetMessageClass(self._type_at(stream)), stream.tell()
        return body[:end], kind.FromString(body[end:])

    def _type_at(self, stream: io.BytesIO) -> Descriptor:
        count = _index(stream)
        names, types = [self._file.package], self._file.message_type
        for _ in range(count or 1):  # No index stands for the first type.
            found = types[_index(stream) if count else 0]
            names.append(found.name)
            types = found.nested_type
        described: Descriptor = self._pool.FindMessageTypeByName(".".join(filter(None, names)))
        return described

    def _add(self, file: FileDescriptorProto) -> None:
        if file.name not in self._added:
            self._added[file.name] = file
            for name in file.dependency:
                if name not in self._added:
                    self._add(self._built_in(name))
            self._pool.Add(file)

    def _built_in(self, name: str) -> FileDescriptorProto:
        """Serializers register neither Google's files nor Confluent's."""
        if match := _GOOGLE_FILE.fullmatch(name):
            with suppress(ImportError):
                module = importlib.import_module(f"google.{match[1]}.{match[2]}_pb2")
                return FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
        if name.startswith("confluent/"):
            self._add(_confluent_types())
        return FileDescriptorProto(name=name)  # It may hold only options, which do not matter here.


def _confluent_types() -> FileDescriptorProto:
    file = FileDescriptorProto(name="confluent types", package="confluent.type", syntax="proto3")
    for name, fields in _CONFLUENT_TYPES.items():
        message = file.message_type.add(name=name)
        for number, (field, kind) in enumerate(fields.items(), 1):
            message.field.add(name=field, number=number, type=kind, label=Field.LABEL_OPTIONAL)
    return file


def _index(stream: io.BytesIO) -> int:
    """Confluent writes these as Avro writes its numbers."""
    number = fastavro.schemaless_reader(stream, "long", None)
    if not isinstance(number, int) or number < 0:
        raise IndexError("a negative index")
    return number
