"""Parquet as a source: a file, or a folder of parts as Spark writes them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import orjson

from orthoner._base.errors import SetupError, require_extra
from orthoner._base.files import PARQUET_START, STDIN
from orthoner._data.sources.headings import Headings
from orthoner._messages.records import Struct

_BATCH_ROWS, _BATCH_BYTES = 256, 8 << 20
_BUFFER_BYTES = 1 << 20
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"

Row = dict[str, Any]


def is_parquet(path: Path) -> bool:
    """By content. A pipe is never looked into, as that would eat its first bytes."""
    with suppress(OSError):
        if path != STDIN and (parts := parts_of(path)) and parts[0].is_file():
            with parts[0].open("rb") as file:
                return file.read(len(PARQUET_START)) == PARQUET_START
    return False


def parts_of(path: Path) -> list[Path]:
    return sorted(path.rglob("[!._]*.parquet")) if path.is_dir() else [path]


class ParquetTable:
    """Raises SetupError if the file is damaged, or the extra is missing.

    A folder that is named `NAME=VALUE` gives its parts a column of strings.
    """

    def __init__(self, path: Path, headings: Headings | None = None) -> None:
        """`headings` respell the names of columns."""
        require_extra("parquet", "pyarrow")
        self._path, self._parts, self._headings = path, parts_of(path) or [path], headings
        with _opened(self._parts[0]) as file:
            first = self._schema_of(self._parts[0], file)
            self.has_int96 = any(each.physical_type == "INT96" for each in file.schema)
        self.columns: list[str] = first.names
        self.description: object = None  # of a Hugging Face data set, with the names of its tags
        with suppress(orjson.JSONDecodeError):
            self.description = orjson.loads((first.metadata or {}).get(b"huggingface", b""))

    @cached_property
    def schema(self) -> Any:
        """Arrow's, with the columns of all parts."""
        import pyarrow as pa

        schemas = []
        for part in self._parts:
            with _opened(part) as file:
                schemas.append(self._schema_of(part, file))
        try:
            return pa.unify_schemas(schemas, promote_options="permissive")
        except pa.ArrowException as error:
            raise SetupError(
                f"The columns of {self._path} do not make one table ({error}). "
                "Give each a name of its own, and one type in all parts."
            ) from error

    def documents(self, with_cells: list[str]) -> Iterator[tuple[Row, Row]]:
        """Each row as JSON would hold it, and its cells in some of the columns."""
        for part, batch in self._batches():
            with _explained(part):
                rows = _rows(batch.schema.names, list(map(_values, batch.columns)), len(batch))
                yield from zip(rows, self._cells(batch, with_cells), strict=True)

    def records(self) -> Iterator[tuple[Struct, Row]]:
        """Each row with its types, and all its cells."""
        from orthoner._data.sources.arrow_cells import value_of

        kinds = {each.name: each.type for each in self.schema}
        for part, batch in self._batches():
            with _explained(part):
                for cells in self._cells(batch, list(kinds)):
                    values = {name: value_of(cells[name], kind) for name, kind in kinds.items()}
                    yield Struct(values), cells

    def _cells(self, batch: Any, names: list[str]) -> list[Row]:
        from orthoner._data.sources.arrow_cells import cells_of

        columns = [
            cells_of(batch[name].cast(self.schema.field(name).type))
            if name in batch.schema.names
            else [None] * len(batch)
            for name in names
        ]
        return _rows(names, columns, len(batch))

    def _batches(self) -> Iterator[tuple[Path, Any]]:
        import pyarrow as pa

        for part in self._parts:
            with _opened(part) as file:
                names, partition = self._schema_of(part, file).names, self._partition(part, file)
                for batch in file.iter_batches(_batch_rows(file.metadata), use_threads=False):
                    added = [pa.array([each] * len(batch), "string") for each in partition.values()]
                    yield part, pa.record_batch([*batch.columns, *added], names)

    def _schema_of(self, part: Path, file: Any) -> Any:
        import pyarrow as pa

        added = (pa.field(name, "string") for name in self._partition(part, file))
        fields = [*file.schema_arrow, *added]
        if self._headings:
            names = self._headings.spelled([each.name for each in fields])
            fields = [each.with_name(name) for each, name in zip(fields, names, strict=True)]
        return pa.schema(fields, file.schema_arrow.metadata)

    def _partition(self, part: Path, file: Any) -> dict[str, str | None]:
        pairs = (each.partition("=") for each in part.relative_to(self._path).parts[:-1])
        return {
            unquote(name): None if value == _NULL_PARTITION else unquote(value)
            for name, equals, value in pairs
            if equals and unquote(name) not in file.schema_arrow.names
        }


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import pyarrow.parquet as pq

    # Given a name, pyarrow would also take it for a URL.
    with _explained(path), path.open("rb") as stream:
        # As nanoseconds, Spark's timestamps past the year 2262 would overflow unnoticed.
        yield pq.ParquetFile(stream, buffer_size=_BUFFER_BYTES, coerce_int96_timestamp_unit="us")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, OSError, ValueError, OverflowError, TypeError, KeyError) as error:
        raise SetupError(
            f"{path} cannot be read as Parquet ({str(error).strip()[:200]}). "
            "If it is cut off or damaged, copy it again."
        ) from error


def _rows(names: list[str], columns: list[list[Any]], count: int) -> list[Row]:
    if not columns:
        return [{}] * count
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _batch_rows(metadata: Any) -> int:
    """Fewer where rows are large."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    largest = max((each.total_byte_size // max(each.num_rows, 1) for each in groups), default=0)
    return max(1, min(_BATCH_ROWS, _BATCH_BYTES // max(largest, 1)))


def _values(column: Any) -> list[object]:
    import pyarrow as pa

    from orthoner._data.sources.arrow_cells import cells_of, value_of

    if pa.types.is_temporal(column.type):
        column = column.cast(pa.string())  # Python's own types hold no nanoseconds.
    try:
        values: list[object] = column.to_pylist(maps_as_pydicts="lossy")
    except (ValueError, OverflowError):  # Nor do they within a list or a struct.
        values = [value_of(cell, column.type) for cell in cells_of(column)]
    return values if pa.types.is_string(column.type) else list(map(_as_in_json, values))


def _as_in_json(value: object) -> object:
    if isinstance(value, dict):
        return {str(key): _as_in_json(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_as_in_json, value))
    if isinstance(value, bytes):
        # Hive and Impala write strings without saying so. Other bytes must not pass for a text.
        with suppress(UnicodeDecodeError):
            return value.decode()
        return {"base64": value}
    return value
