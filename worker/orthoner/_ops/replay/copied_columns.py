"""The types of the columns that a replay copies into Parquet."""

import base64
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Final

import msgspec
import pyarrow as pa

from orthoner._data.sources.arrow_cells import column_of, redacted_cell
from orthoner._data.sources.parquet import Row
from orthoner._messages.json_values import json_bytes
from orthoner._messages.paths import Fields

CELLS: Final = "cells"  # the member of a spool's line that `SourceColumns.packed` fills
# Arrow's types, with the kinds of JSON values that each holds.
_HELD = {
    pa.string(): {"str"},
    pa.bool_(): {"bool"},
    pa.int64(): {"int", "long"},
    pa.float64(): {"int", "float"},
}


class SourceColumns:
    """Columns of a Parquet source, and members of its structs. They keep their types."""

    def __init__(self, schema: Any, paths: Iterable[str]) -> None:
        found = {path: _type_at(schema, path) for path in paths}
        self._types = {path: kind for path, kind in found.items() if kind is not None}

    def packed(self, cells: Row, before: Row, after: Row) -> str:
        """A row's cells, with what redaction changed, as text. JSON would lose their types."""
        row = Fields(cells)
        redacted = [
            redacted_cell(row.at(path), kind, before[path], after[path])
            for path, kind in self._types.items()
        ]
        return base64.b64encode(msgspec.msgpack.encode(redacted)).decode()

    def columns(self, lines: Sequence[Row]) -> dict[str, Any]:
        rows = [
            msgspec.msgpack.decode(base64.b64decode(line[CELLS])) if CELLS in line else None
            for line in lines
        ]
        return {
            path: column_of([row and row[index] for row in rows], kind)
            for index, (path, kind) in enumerate(self._types.items())
        }


class JsonColumns:
    """Results' `fields`. Each gets the type that holds all its values, or else is JSON text."""

    def __init__(self) -> None:
        self._kinds: defaultdict[str, set[object]] = defaultdict(set)

    def learn(self, results: Iterable[Row]) -> None:
        for result in results:
            for path, value in result.get("fields", {}).items():
                self._kinds[path].add(_kind_of(value))

    def columns(self, results: Sequence[Row]) -> dict[str, Any]:
        columns = {}
        for path, kinds in self._kinds.items():
            values = [result.get("fields", {}).get(path) for result in results]
            if (shared := _shared_type(kinds)) is None:
                values = [None if each is None else json_bytes(each) for each in values]
            columns[path] = pa.array(values, shared or pa.string())
        return columns


def _type_at(schema: Any, path: str) -> Any:
    """None unless the path names a column, or a member of a struct."""
    kind = pa.struct(schema)
    for name in [path] if path in schema.names else path.split("."):
        if not pa.types.is_struct(kind) or kind.get_field_index(name) < 0:
            return None
        kind = kind.field(name).type
    return kind


def _kind_of(value: object) -> object:
    """A name, or for a list the set of its elements' kinds."""
    if isinstance(value, list):
        return frozenset(map(_kind_of, value))
    if type(value) is int and abs(value) >= 2**53:
        return "long" if abs(value) < 2**63 else "huge"
    if isinstance(value, float):
        return "huge" if math.isinf(value) else "float"
    return type(value).__name__


def _shared_type(kinds: set[Any]) -> Any:
    kinds = kinds - {"NoneType"}
    if kinds and all(isinstance(each, frozenset) for each in kinds):
        element = _shared_type(set().union(*kinds))
        return element and pa.list_(element)
    return next((shared for shared, held in _HELD.items() if kinds <= held), None)
