"""An Avro value read within limits, and written again with some of its parts replaced.

fastavro reads and writes whole values, and so forgets which branch of a union was taken, and
which strings are an enum's. This walks the schema, and leaves the parts to fastavro.
"""

# mypy: disable-error-code="no-untyped-call"

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import fastavro
from fastavro.io.binary_decoder import BinaryDecoder
from fastavro.io.binary_encoder import BinaryEncoder
from fastavro.read import LOGICAL_READERS

from orthoner._messages.json_values import MAX_VALUES, too_many_values
from orthoner._messages.records import Struct, Symbol

_LONGEST_DECIMAL = 64  # bytes. Converting takes quadratic time.


class _Decoder(BinaryDecoder):
    def read_long(self) -> int:
        """The library's own takes any number of bytes, in quadratic time."""
        number = 0
        for shift in range(0, 64, 7):
            [byte] = self.fo.read(1)
            number |= (byte & 0x7F) << shift
            if byte < 0x80:
                return int((number >> 1) ^ -(number & 1))
        raise ValueError("a number has over 64 bits")


_PRIMITIVES: dict[str, Callable[[Any], object]] = {
    "null": _Decoder.read_null,
    "boolean": _Decoder.read_boolean,
    "int": _Decoder.read_long,
    "long": _Decoder.read_long,
    "float": _Decoder.read_float,
    "double": _Decoder.read_double,
    "bytes": _Decoder.read_bytes,
    "string": _Decoder.read_utf8,
}


class AvroRecord:
    """Serves one pass over `body`. Bad bytes raise errors of many types."""

    def __init__(self, body: bytes, named: dict[str, Any]) -> None:
        """`named` has fastavro's parsed schemas by their full names."""
        self._body, self._named = body, named
        self._stream = io.BytesIO(body)
        self._decoder = _Decoder(self._stream)
        self._count = 0

    def read(self, schema: Any) -> object:
        """A record as a Struct, and an enum as a Symbol. Raises DocumentError past MAX_VALUES."""
        self._count += 1
        if self._count > MAX_VALUES:
            raise too_many_values()
        if isinstance(schema, list):
            schema = schema[self._index()]
        schema = self._resolved(schema)
        match schema["type"]:
            case "record" | "error":
                return Struct({each["name"]: self.read(each["type"]) for each in schema["fields"]})
            case "array":
                return [self.read(schema["items"]) for _ in self._entries()]
            case "map":
                return {self.read("string"): self.read(schema["values"]) for _ in self._entries()}
            case "enum":
                return Symbol(schema["symbols"][self._index()])
            case "fixed":
                return _logical(self._decoder.read_fixed(schema["size"]), schema)
        return _logical(_PRIMITIVES[schema["type"]](self._decoder), schema)

    def rewrite(self, schema: Any, cleaned: Any, output: io.BytesIO) -> None:
        """`cleaned` has the shape of what `read` gives. What is equal keeps its very bytes."""
        encoder = BinaryEncoder(output)
        if isinstance(schema, list):
            encoder.write_long(branch := self._index())
            schema = schema[branch]
        schema = self._resolved(schema)
        if schema["type"] in ("record", "error"):
            for each in schema["fields"]:
                self.rewrite(each["type"], cleaned[each["name"]], output)
        elif schema["type"] in ("array", "map"):
            if cleaned:
                encoder.write_long(len(cleaned))
            for _, each in zip(self._entries(), cleaned, strict=True):
                if schema["type"] == "array":
                    self.rewrite(schema["items"], each, output)
                else:
                    self.rewrite("string", each, output)
                    self.rewrite(schema["values"], cleaned[each], output)
            encoder.write_long(0)
        else:
            self._rewrite_leaf(schema, cleaned, output)

    def _rewrite_leaf(self, schema: Any, cleaned: object, output: io.BytesIO) -> None:
        start = self._stream.tell()
        if self.read(schema) == cleaned:
            output.write(self._body[start : self._stream.tell()])
        else:
            blank = schema["symbols"][0] if schema["type"] == "enum" else cleaned
            fastavro.schemaless_writer(output, schema, blank)

    def _resolved(self, schema: Any) -> Any:
        return self._named.get(schema, {"type": schema}) if isinstance(schema, str) else schema

    def _index(self) -> int:
        if (index := self._decoder.read_long()) < 0:
            raise IndexError("a negative index")
        return index

    def _entries(self) -> Iterator[None]:
        """Once for each entry of an array or a map."""
        self._decoder.read_array_start()
        yield from self._decoder.iter_array()


def _logical(value: Any, schema: dict[str, Any]) -> object:
    """As a date, a decimal or the like. One that is out of range keeps its plain type."""
    convert = LOGICAL_READERS.get(f"{schema['type']}-{schema.get('logicalType')}")
    if convert and not (isinstance(value, bytes) and len(value) > _LONGEST_DECIMAL):
        with suppress(ValueError, ArithmeticError, KeyError):
            return convert(value, schema, None)
    return value
