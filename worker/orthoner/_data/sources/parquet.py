"""Parquet as a source: a file, or a folder of parts as Spark writes them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson

from orthoner._base.errors import SetupError, require_extra
from orthoner._base.files import PARQUET_START, STDIN
from orthoner._data.sources.headings import Headings

_BATCH_ROWS = 256
_BUFFER_BYTES = 1 << 20


def is_parquet(path: Path) -> bool:
    """By content. A pipe is never looked into, as that would eat its first bytes."""
    with suppress(OSError):
        if path != STDIN and (parts := _parts(path)) and parts[0].is_file():
            with parts[0].open("rb") as file:
                return file.read(len(PARQUET_START)) == PARQUET_START
    return False


def _parts(path: Path) -> list[Path]:
    return sorted(path.rglob("[!._]*.parquet")) if path.is_dir() else [path]


class ParquetTable:
    """Raises SetupError if the file is damaged, or the extra is missing."""

    def __init__(self, path: Path, headings: Headings) -> None:
        require_extra("parquet", "pyarrow")
        self._parts, self._headings = _parts(path) or [path], headings
        with _opened(self._parts[0]) as file:
            schema = file.schema_arrow
        self.columns = headings.spelled(schema.names)
        self.description: object = None  # of a Hugging Face data set, with the names of its tags
        with suppress(orjson.JSONDecodeError):
            self.description = orjson.loads((schema.metadata or {}).get(b"huggingface", b""))

    def rows(self) -> Iterator[dict[str, Any]]:
        for part in self._parts:
            with _opened(part) as file:
                names = self._headings.spelled(file.schema_arrow.names)
                for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                    for cells in zip(*map(_values, batch.columns), strict=True):
                        yield dict(zip(names, cells, strict=True))


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with path.open("rb") as stream:  # Given a name, pyarrow would also take it for a URL.
            yield pq.ParquetFile(stream, buffer_size=_BUFFER_BYTES)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise SetupError(
            f"{path} cannot be read as Parquet ({str(error).strip()[:200]}). "
            "If it is cut off or damaged, copy it again."
        ) from error


def _values(column: Any) -> list[object]:
    import pyarrow as pa

    if pa.types.is_temporal(column.type):
        column = column.cast(pa.string())  # Python's own types hold no nanoseconds.
    values: list[object] = column.to_pylist(maps_as_pydicts="lossy")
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
