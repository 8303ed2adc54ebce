"""A schema registry that keeps schemas in memory. Like Confluent's, it can compile Protobuf."""

import base64
import re
import tempfile
import uuid
from importlib.resources import files
from pathlib import Path
from urllib.parse import parse_qsl, unquote

import confluent_kafka.schema_registry.confluent.type.decimal_pb2 as decimal_pb2
import orjson
from confluent_kafka.schema_registry.confluent import meta_pb2
from google.protobuf import descriptor_pb2
from google.type import date_pb2
from grpc_tools import protoc


def compiled(sources):
    """The descriptors of these .proto texts, by name. The last may import the others."""
    with tempfile.TemporaryDirectory() as folder:
        known, output = Path(folder, "known"), Path(folder, "output")
        modules = (descriptor_pb2, meta_pb2, decimal_pb2, date_pb2)
        built_in = descriptor_pb2.FileDescriptorSet()
        for module in modules:
            module.DESCRIPTOR.CopyToProto(built_in.file.add())
        known.write_bytes(built_in.SerializeToString())
        for name, text in sources.items():
            Path(folder, name).write_text(text)
        flags = [f"-I{folder}", f"-I{files('grpc_tools')}/_proto", f"--descriptor_set_in={known}"]
        assert not protoc.main(["protoc", *flags, "--include_imports", f"-o{output}", name])
        return descriptor_pb2.FileDescriptorSet.FromString(output.read_bytes()).file


class Registry:
    def __init__(self):
        self.schemas, self.subjects, self.status = [], {}, 200
        self.in_contexts = {}  # by subject: the schema that any id means there
        self.compiles = True
        self.soft_deleted, self.refusing = set(), set()  # subjects

    def answer(self, request, body):
        path, _, query = request.path.partition("?")
        query = dict(parse_qsl(query))
        subject = unquote(path).split("/")[2]
        if body and subject in self.refusing:
            return 409, b"{}"
        if subject in self.soft_deleted and query.get("deleted") != "true":
            return 404, b'{"error_code": 40401}'
        found = self.in_contexts.get(query.get("subject"))
        found = found or self._find(unquote(path), orjson.loads(body or b"{}"))
        if self.status != 200 or found is None:
            return (
                404 if self.status == 200 else self.status
            ), b'{"error_code": 40403, "message": ""}'
        return 200, orjson.dumps(found if body else self._formatted(found, query.get("format")))

    def _find(self, path, body):
        if match := re.fullmatch(r"/schemas/ids/(\d+)", path):
            return dict(enumerate(self.schemas, 1)).get(int(match[1]))
        if match := re.fullmatch(r"/schemas/guids/(.+)", path):
            return dict(enumerate(self.schemas, 1)).get(uuid.UUID(match[1]).int)
        if match := re.fullmatch(r"/subjects/([^/]+)/versions/1", path):
            return self.subjects.get(match[1])
        if not (match := re.fullmatch(r"/subjects/([^/]+)(/versions)?", path)):
            return ["AVRO", "JSON"] if path == "/schemas/types" else None
        if match[2] and match[1] not in self.subjects:
            number = len(self.schemas) + 1
            self.schemas.append(
                body
                | {
                    "id": number,
                    "guid": str(uuid.UUID(int=number)),
                    "subject": match[1],
                    "version": 1,
                }
            )
            self.subjects[match[1]] = self.schemas[-1]
        return self.subjects.get(match[1])

    def _formatted(self, found, form):
        if not isinstance(found, dict) or found.get("schemaType") != "PROTOBUF":
            assert form is None
            return found
        if form != "serialized":
            return found
        if not self.compiles:
            return found | {"schema": 'syntax = "proto3";'}
        if " " in found["schema"]:  # Python's serializer registers it compiled already.
            file = compiled({"default": found["schema"]})[-1]
            return found | {"schema": base64.b64encode(file.SerializeToString()).decode()}
        return found
