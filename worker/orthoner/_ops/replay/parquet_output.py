"""Results as a Parquet file.

Such a file is unreadable until its footer is written. So a replay collects JSON Lines in a spool,
which it can cut back and append to, and converts that when it is complete.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from orthoner._messages.documents import parse_record
from orthoner._messages.json_values import json_bytes

_SUFFIXES = (".parquet", ".parq", ".pq")
_TEXTS = ("text", "redacted")
_GROUP_BYTES = 8 * 1024 * 1024


def wants_parquet(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def spool_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.partial.jsonl")


def write_parquet(spool: Path, path: Path) -> None:
    """`path` appears whole or not at all."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    has_number_ids, has_texts_by_path = True, False
    for rows in _groups(spool):
        has_number_ids &= all(type(row["id"]) is int and row["id"] < 2**63 for row in rows)
        has_texts_by_path |= any(isinstance(row.get(key), dict) for row in rows for key in _TEXTS)
    schema, partial = _schema(has_number_ids, has_texts_by_path), spool.with_suffix("")
    with partial.open("wb") as file:
        with pq.ParquetWriter(file, schema) as writer:
            for rows in _groups(spool):
                shaped = [_shaped(row, has_number_ids, has_texts_by_path) for row in rows]
                writer.write_table(pa.Table.from_pylist(shaped, schema))
        file.flush()
        os.fsync(file.fileno())  # The spool is deleted next.
    partial.replace(path)


def _groups(spool: Path) -> Iterator[list[dict[str, Any]]]:
    with spool.open("rb") as file:
        while lines := file.readlines(_GROUP_BYTES):
            yield [parse_record(line, is_exact=b'"fields"' in line) for line in lines]


def _shaped(row: dict[str, Any], has_number_ids: bool, has_texts_by_path: bool) -> dict[str, Any]:
    if not has_number_ids:
        row["id"] = str(row["id"])
    if has_texts_by_path:
        row |= {key: {"": row[key]} for key in _TEXTS if isinstance(row.get(key), str)}
    if "fields" in row:  # JSON text, as in Avro, since a column has one type.
        row["fields"] = {path: json_bytes(each).decode() for path, each in row["fields"].items()}
    return row


def _schema(has_number_ids: bool, has_texts_by_path: bool) -> Any:
    import pyarrow as pa

    text, number = pa.string(), pa.int64()
    by_path = pa.map_(text, text)
    entity = {"text": text, "label": text, "start": number, "end": number, "score": pa.float64()}
    entity |= dict.fromkeys(["origin", "field", "name", "id", "country", "region"], text)
    entity |= dict.fromkeys(["latitude", "longitude"], pa.float64())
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
            "fields": by_path,
            "lists": by_path,
            "source": pa.struct(source),
            "error": text,
            "detail": text,
        }
    )
