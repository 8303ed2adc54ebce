"""A file that a replay writes: its format, and how it is opened and finished."""

import logging
import os
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from orthoner._base.errors import SetupError, require_extra
from orthoner._data.sources.parquet import is_parquet
from orthoner._data.sources.source import Source
from orthoner._messages.documents import Decoder
from orthoner._ops.outcomes import as_json, line_format
from orthoner._ops.replay.checkpoint import Progress
from orthoner._ops.replay.output_file import OutputFile, check_is_free, new_output, resumed_output

log = logging.getLogger(__name__)

_STDOUT_NAMES = ("-", "/dev/stdout", "/dev/fd/1")
_PARQUET_SUFFIXES = {".parquet", ".parq", ".pq"}
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_MISLEADING_SUFFIXES = {".csv", ".tsv", ".xlsx", ".avro", ".arrow", ".feather", ".gz", ".zip"}


def is_stream(name: str) -> bool:
    """Whether it is a pipe or a device, which a later run cannot go back to."""
    path = Path(name)
    return name in _STDOUT_NAMES or (path.exists() and not (path.is_file() or path.is_dir()))


def spool_of(path: Path) -> Path | None:
    """Where results are collected, if they are to become Parquet."""
    wants_parquet = path.suffix.lower() in _PARQUET_SUFFIXES
    return path.with_name(f"{path.name}.partial.jsonl") if wants_parquet else None


class FileDestination:
    """`line` is the format of what is written. For Parquet, that goes to a spool first."""

    def __init__(self, name: str, source: Source, decoder: Decoder, is_dry: bool) -> None:
        self._name, self._path, self._is_dry = name, Path(name), is_dry
        self._parquet = None
        suffix = self._path.suffix.lower()
        self.line = as_json if suffix in _JSON_SUFFIXES else line_format(source, decoder)
        if spool := spool_of(self._path):
            require_extra("parquet", "pyarrow")
            from orthoner._ops.replay.parquet_output import ParquetOutput

            table = source.file.table if source.file else None
            if decoder.emits_record and table is None:
                raise SetupError(
                    "--emit record keeps each record's own format, so it writes Parquet only "
                    "from Parquet. Give another file in --to."
                )
            if is_stream(name):
                raise SetupError(f"{name} is a pipe or a device. Parquet needs a file.")
            if not is_dry:
                self._parquet = ParquetOutput(spool, decoder, table)
                self.line = self._parquet.line
        elif self.line is as_json and suffix in _MISLEADING_SUFFIXES:
            log.warning("%s will hold JSON Lines. For a table, write to a .parquet file.", name)

    def open(self, resumed: Progress | None, restart: bool) -> AbstractContextManager[OutputFile]:
        if self._is_dry:
            return new_output(Path(os.devnull))
        if self._name in _STDOUT_NAMES:
            return nullcontext(OutputFile(sys.stdout.buffer))
        path = self._path
        written = self._parquet.spool if self._parquet else path
        if not resumed:
            for each in (path, written):
                check_is_free(each, restart)
            return new_output(written)
        if path.is_file() and not (written.exists() or is_parquet(path)):
            path.rename(written)  # The first release wrote JSON Lines under any name.
        return resumed_output(written, resumed)

    def finish(self) -> None:
        if self._parquet:
            self._parquet.write(self._path)

    def tidy(self) -> None:
        if self._parquet:
            self._parquet.spool.unlink()
