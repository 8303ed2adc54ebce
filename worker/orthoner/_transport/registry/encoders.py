"""Results and records in the registry's framing, with their schema under the output's subject."""

import io
import logging
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import Any, Literal

import fastavro
import orjson

from orthoner._messages.result_schemas import avro_record, avro_schema, json_schema
from orthoner._messages.results import Result, result_json
from orthoner._transport.registry import protobuf_results
from orthoner._transport.registry.client import RefusedSchemaError, Registry
from orthoner._transport.registry.framing import (
    CACHED_SCHEMAS,
    HEADER,
    Schema,
    Unframer,
    subject_of,
)
from orthoner._transport.transport import Record

log = logging.getLogger(__name__)


class ResultEncoder:
    def __init__(
        self,
        registry: Registry,
        topic: str,
        form: Literal["avro", "json-schema", "protobuf"],
        is_wide: bool,
    ) -> None:
        self._registry, self._subject = registry, subject_of(topic)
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
        schema = {"schema": self._schema, "schemaType": self._kind}
        return HEADER.pack(0, self._registry.register(self._subject, schema))


def _avro_bytes(schema: Any, result: Result) -> bytes:
    body = io.BytesIO()
    fastavro.schemaless_writer(body, schema, avro_record(result))
    return body.getvalue()


class RecordEncoder:
    """Writes a cleaned record by the schema that it came with."""

    def __init__(self, registry: Registry, topic: str) -> None:
        self._registry, self._subject = registry, subject_of(topic)
        self._unframer = Unframer(registry)
        self._id_of = lru_cache(CACHED_SCHEMAS)(self._register)
        self.check = registry.check

    def encode(self, result: Result, source: Record | None = None) -> bytes:
        assert source is not None
        schema, body = self._unframer.of(source).split(source.value or b"")
        return HEADER.pack(0, self._id_of(schema)) + schema.write_record(body, result["record"])

    def _register(self, schema: Schema) -> int:
        """The schema's id, as consumers of the output look it up."""
        try:
            registered = self._registry.register(self._subject, schema.definition)
        except RefusedSchemaError:
            # An input may hold several types, or older versions than the output has seen.
            if (own := self._own_id(schema)) is None:
                raise
            log.warning(
                "The subject %s does not take schema %d. Its records keep that id all the same.",
                *(self._subject, own),
            )
            return own
        own = self._own_id(schema)
        return registered if own is None else own

    def _own_id(self, schema: Schema) -> int | None:
        """The id that it came with, unless that means another schema in the output's context."""
        if not isinstance(schema.key, int):
            return None
        found = self._registry.schema(schema.key, self._subject)
        return schema.key if found and found.definition == schema.definition else None
