"""Reads Avro by its writer's schema, whatever is odd in the fields that nobody asked for."""

import io
from collections.abc import Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import Any

import fastavro

from orthoner._transport.registry.avro_records import AvroRecord

_INVALID = (ValueError, KeyError, TypeError, AttributeError, fastavro.schema.SchemaParseException)
_SMALL_BYTES = 64 * 1024


class AvroCodec:
    def __init__(self, schemas: list[Any]) -> None:
        """The last is the value's, and may refer to those before it. Raises ValueError."""
        try:
            self._wrapper, self._named = _parsed(_without({"default", "logicalType"}, schemas))
        except _INVALID as error:
            raise ValueError("is no valid Avro. Correct it.") from error
        with suppress(*_INVALID):
            self._wrapper, self._named = _parsed(_without({"default"}, schemas))
        self._schema = self._wrapper["fields"][0]["type"]
        self._is_bounded = _is_bounded(self._schema, self._named)

    def read(self, body: bytes) -> object:
        """fastavro is faster, but has no limits: deep nesting crashes the process."""
        if self._is_bounded and len(body) <= _SMALL_BYTES:
            with suppress(ValueError, ArithmeticError):  # A date may be out of range.
                wrapped: Any = fastavro.schemaless_reader(io.BytesIO(body), self._wrapper, None)
                return wrapped["value"]
        return self.read_record(body)

    def read_record(self, body: bytes) -> object:
        return AvroRecord(body, self._named).read(self._schema)

    def write_record(self, body: bytes, cleaned: object) -> bytes:
        output = io.BytesIO()
        AvroRecord(body, self._named).rewrite(self._schema, cleaned, output)
        return output.getvalue()


def _parsed(schemas: list[Any]) -> tuple[Any, dict[str, Any]]:
    named: dict[str, Any] = {}
    for each in schemas[:-1]:
        fastavro.parse_schema(each, named)
    # A record adds no bytes, and only a record keeps hold of the schemas that it refers to.
    fields = [{"name": "value", "type": schemas[-1]}]
    wrapper = fastavro.parse_schema({"type": "record", "name": "_Value", "fields": fields}, named)
    return wrapper, {name: each for name, each in named.items() if name != "_Value"}


def _without(keys: set[str], schema: Any) -> Any:
    if isinstance(schema, list):
        return [_without(keys, each) for each in schema]
    if isinstance(schema, dict):
        return {key: _without(keys, each) for key, each in schema.items() if key not in keys}
    return schema


def _is_bounded(schema: Any, named: dict[str, Any]) -> bool:
    """Whether a few bytes cannot stand for very many values, or very deep ones."""
    uses = {
        name: {part for part in _parts(each) if isinstance(part, str)}
        for name, each in named.items()
    }
    try:
        TopologicalSorter(uses).prepare()
    except CycleError:
        return False
    arrays = (each for each in _parts([schema, *named.values()]) if isinstance(each, dict))
    repeatable = [*named.values(), *(each["items"] for each in arrays if "items" in each)]
    return all(_takes_bytes(each, named) for each in repeatable)


def _parts(schema: Any) -> Iterator[Any]:
    """The schema, and all that are written inside it."""
    yield schema
    if isinstance(schema, dict):
        schema = [schema[key] for key in ("type", "items", "values", "fields") if key in schema]
    for each in schema if isinstance(schema, list) else ():
        yield from _parts(each)


def _takes_bytes(schema: Any, named: dict[str, Any], opens_records: bool = True) -> bool:
    """False also where it is not plain to see."""
    schema = named.get(schema, {"type": schema}) if isinstance(schema, str) else schema
    if isinstance(schema, list):
        return True
    if "fields" in schema:
        fields = schema["fields"] if opens_records else ()
        return any(_takes_bytes(each["type"], named, opens_records=False) for each in fields)
    return bool(schema["type"] != "null" and schema.get("size") != 0)
