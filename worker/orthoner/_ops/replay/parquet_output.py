"""Results or records as a Parquet file.

Such a file is unreadable until its footer is written. So a replay collects JSON Lines in a spool,
which it can cut back and append to, and converts that when it is complete.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from orthoner._base.errors import DocumentError
from orthoner._data.sources.parquet import ParquetTable, Row
from orthoner._messages.documents import Decoder, Document
from orthoner._messages.json_values import parse_value
from orthoner._ops.outcomes import Tagged, json_line, left_out
from orthoner._ops.replay.copied_columns import CELLS, JsonColumns, SourceColumns

_TEXTS = ("text", "redacted")
_GROUP_BYTES = 8 * 1024 * 1024
_PANDAS_KEYS = ("index_columns", "column_indexes", "columns", "pandas_version")


class ParquetOutput:
    def __init__(self, spool: Path, decoder: Decoder, source: ParquetTable | None) -> None:
        """Records need a `source`, whose columns they keep."""
        self.spool, self._emits_record = spool, decoder.emits_record
        is_copied = source and (decoder.emits_record or decoder.copied_fields)
        self._schema = source.schema if source and is_copied else pa.schema([])
        paths = self._schema.names if decoder.emits_record else decoder.copied_fields
        self._copied = SourceColumns(self._schema, paths)
        # Spark writes such timestamps, and many of its versions read none of nanoseconds.
        self._has_int96 = bool(source and is_copied and source.has_int96)

    def line(self, tagged: Tagged, is_first: bool) -> bytes:
        """For the spool."""
        item, document, outcome = tagged
        if isinstance(outcome, DocumentError):
            return left_out(item, outcome) if self._emits_record else json_line(outcome)
        if not (item.cells and isinstance(document, Document)):
            return json_line(outcome)
        if self._emits_record:
            cells = self._copied.packed(item.cells, document.copied["record"], outcome["record"])
            return orjson.dumps({CELLS: cells}, option=orjson.OPT_APPEND_NEWLINE)
        cells = self._copied.packed(item.cells, document.copied["fields"], outcome["fields"])
        return json_line({**outcome, CELLS: cells})  # type: ignore[arg-type]

    def write(self, path: Path) -> None:
        """Converts the spool. The file appears whole or not at all."""
        schema, tables = self._records() if self._emits_record else self._results()
        partial = self.spool.with_suffix("")
        with partial.open("wb") as file:
            options = {"use_deprecated_int96_timestamps": self._has_int96}
            with pq.ParquetWriter(file, schema, **options) as writer:
                for table in tables:
                    writer.write_table(table)
            file.flush()
            os.fsync(file.fileno())  # The spool is deleted next.
        partial.replace(path)

    def _groups(self) -> Iterator[list[Row]]:
        with self.spool.open("rb") as file:
            while lines := file.readlines(_GROUP_BYTES):
                yield [parse_value(each.decode(), is_exact=b'"fields"' in each) for each in lines]

    def _records(self) -> tuple[Any, Iterator[Any]]:
        schema = self._schema.with_metadata(_without_notes(self._schema.metadata or {}))
        groups = map(self._copied.columns, self._groups())
        return schema, (pa.table(columns, schema) for columns in groups)

    def _results(self) -> tuple[Any, Iterator[Any]]:
        has_number_ids, has_texts_by_path, has_cells, from_json = True, False, True, JsonColumns()
        for rows in self._groups():
            has_number_ids &= all(type(row["id"]) is int and row["id"] < 2**63 for row in rows)
            has_texts_by_path |= any(isinstance(row.get(k), dict) for row in rows for k in _TEXTS)
            has_cells &= all(CELLS in row for row in rows if "fields" in row)
            from_json.learn(rows)
        schema = _result_schema(has_number_ids, has_texts_by_path)

        def table_of(rows: list[Row]) -> Any:
            shaped = [_shaped(row, has_number_ids, has_texts_by_path) for row in rows]
            table = pa.Table.from_pylist(shaped, schema)
            if not (copies := from_json.columns(rows)):
                return table
            copies |= self._copied.columns(rows) if has_cells else {}
            has_failed = pa.array(["fields" not in row for row in rows], pa.bool_())
            fields = pa.StructArray.from_arrays(copies.values(), copies, mask=has_failed)
            return table.set_column(schema.get_field_index("fields"), "fields", fields)

        return table_of([]).schema, map(table_of, self._groups())


def _without_notes(metadata: dict[bytes, bytes]) -> dict[bytes, bytes]:
    """A file's metadata is not redacted. So only pandas's description of the columns is kept."""
    try:
        described = orjson.loads(metadata[b"pandas"])
        return {b"pandas": orjson.dumps({key: described[key] for key in _PANDAS_KEYS})}
    except (KeyError, TypeError, ValueError):
        return {}


def _shaped(row: Row, has_number_ids: bool, has_texts_by_path: bool) -> Row:
    row = row | {"fields": None}
    if not has_number_ids and row["id"] is not None:
        row["id"] = str(row["id"])
    if has_texts_by_path:
        row |= {key: {"": row[key]} for key in _TEXTS if isinstance(row.get(key), str)}
    return row


def _result_schema(has_number_ids: bool, has_texts_by_path: bool) -> Any:
    text, number = pa.string(), pa.int64()
    by_path = pa.map_(text, text)
    entity = {"text": text, "label": text, "start": number, "end": number, "score": pa.float64()}
    entity |= dict.fromkeys(["origin", "field", "name", "id", "country"], text)
    entity |= {"latitude": pa.float64(), "longitude": pa.float64(), "region": text}
    source = {"topic": text, "partition": number, "offset": number, "timestamp": number}
    return pa.schema(
        {
            "schema": number,
            "id": number if has_number_ids else text,
            "lang": text,
            "lang_source": text,
            "aligned": pa.bool_(),
            "model": text,
            "offset_unit": text,
            "entities": pa.list_(pa.struct(entity)),
            **dict.fromkeys(_TEXTS, by_path if has_texts_by_path else text),
            "fields": by_path,  # It becomes a struct if any are copied.
            "lists": by_path,
            "source": pa.struct(source),
            "error": text,
            "detail": text,
        }
    )
