"""Arrow's values in Python, without loss, for columns that are written again in their own types.

A *cell* is a value in its type's plain form: a time is a whole number, a decimal is text, and a
category or an extension type is what it stores. Python's own types would lose nanoseconds.
"""

from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

import pyarrow as pa
from pyarrow import types

from orthoner._messages.records import Struct

_EPOCH = datetime(1970, 1, 1)
_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def cells_of(column: Any) -> list[Any]:
    cells: list[Any] = column.cast(_plain(column.type)).to_pylist(maps_as_pydicts="lossy")
    return cells


def column_of(cells: list[Any], kind: Any) -> Any:
    return pa.array(cells, _plain(kind)).cast(kind)


def value_of(cell: Any, kind: Any) -> object:
    """As redaction reads it: with Python's dates and decimals, and a struct as a Struct."""
    if cell is None:
        return None
    if isinstance(kind, pa.UuidType):
        return UUID(bytes=cell)
    kind = _stored(kind)
    if types.is_struct(kind):
        return Struct({each.name: value_of(cell[each.name], each.type) for each in kind})
    if types.is_map(kind):
        return {
            _key_of(key, kind.key_type): value_of(each, kind.item_type)
            for key, each in cell.items()
        }
    if isinstance(cell, list):
        return [value_of(each, kind.value_type) for each in cell]
    with suppress(OverflowError, UnicodeDecodeError):
        if types.is_temporal(kind):
            return _time_of(cell, kind)
        if isinstance(cell, bytes) and not types.is_fixed_size_binary(kind) and 0 not in cell:
            return cell.decode()  # Hive and Impala write strings without saying so.
    return Decimal(cell) if types.is_decimal(kind) else cell


def redacted_cell(cell: Any, kind: Any, before: Any, after: Any) -> object:
    """The cell, changed where redaction changed `before`, which shows it, into `after`."""
    if cell is None or before == after:
        return cell
    kind = _stored(kind)
    if types.is_struct(kind):
        pairs = zip(kind, before.values(), after.values(), strict=True)
        return {each.name: redacted_cell(cell[each.name], each.type, *two) for each, *two in pairs}
    if types.is_map(kind):
        return _redacted_map(cell, kind, before, after)
    if isinstance(cell, list):
        triples = zip(cell, before, after, strict=True)
        return [redacted_cell(each, kind.value_type, *two) for each, *two in triples]
    if types.is_temporal(kind) or types.is_decimal(kind):
        return "0" if types.is_decimal(kind) else 0
    if isinstance(cell, bytes):
        new = after.bytes if isinstance(after, UUID) else after
        new = new.encode() if isinstance(new, str) else new
        fits = isinstance(new, bytes) and (
            len(new) == len(cell) or not types.is_fixed_size_binary(kind)
        )
        return new if fits else bytes(len(cell))
    return after if type(after) is type(cell) else type(cell)()


def _redacted_map(cell: Any, kind: Any, before: Any, after: Any) -> dict[Any, object]:
    entries, spare = {}, 0
    for (key, each), old, new in zip(cell.items(), before.items(), after.items(), strict=True):
        own = redacted_cell(key, kind.key_type, old[0], new[0])
        while own != key and (own in entries or own in cell):  # Keys stay distinct.
            spare += 1
            own = spare.to_bytes(len(key)) if isinstance(key, bytes) else type(key)(spare)
        entries[own] = redacted_cell(each, kind.item_type, old[1], new[1])
    return entries


def _key_of(cell: Any, kind: Any) -> object:
    """A map's key, in a type that JSON can write as a member's name."""
    key = value_of(cell, kind)
    return key if isinstance(key, str | int | date | UUID) else str(key)


def _time_of(number: int, kind: Any) -> object:
    if types.is_date(kind):
        return date(1970, 1, 1) + timedelta(number if kind.bit_width == 32 else number // 864e5)
    span = timedelta(microseconds=number * _NANOSECONDS[kind.unit] // 1000)
    if types.is_timestamp(kind):
        return (_EPOCH + span).replace(tzinfo=kind.tz and UTC)
    return (_EPOCH + span).time() if types.is_time(kind) else span


def _stored(kind: Any) -> Any:
    if isinstance(kind, pa.BaseExtensionType):
        return _stored(kind.storage_type)
    return kind.value_type if types.is_dictionary(kind) else kind


def _plain(kind: Any) -> Any:
    kind = _stored(kind)
    if types.is_struct(kind):
        return pa.struct([each.with_type(_plain(each.type)) for each in kind])
    if types.is_map(kind):
        return pa.map_(_plain(kind.key_type), kind.item_field.with_type(_plain(kind.item_type)))
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        item = kind.value_field.with_type(_plain(kind.value_type))
        return pa.list_(item, kind.list_size if types.is_fixed_size_list(kind) else -1)
    if types.is_temporal(kind):
        return pa.int32() if kind.bit_width == 32 else pa.int64()
    if types.is_decimal(kind):
        return pa.string()
    return pa.float32() if types.is_float16(kind) else kind
