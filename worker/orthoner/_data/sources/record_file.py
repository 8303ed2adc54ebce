"""A file whose records are to be given back (`--emit record`), so nothing is added or unwrapped."""

import logging
from collections.abc import Iterable, Iterator, Sequence

import orjson

from orthoner._base.files import checked_lines, is_valid_unicode
from orthoner._data.corpora.exports import whole_json
from orthoner._data.sources.file import DocumentFile, Lines
from orthoner._data.sources.item import Item
from orthoner._data.sources.spreadsheet import any_header, read_rows
from orthoner._messages.json_values import record_bytes

log = logging.getLogger(__name__)


class RecordFile(DocumentFile):
    """A record is a JSON value, a row of a table, or a line of any other text."""

    def _read(self, head: Sequence[str], lines: Lines) -> Iterator[Item]:
        if self.form == "corpus":
            self.form = "text"
        if self.form == "parquet":
            return self._parquet_records()
        if self.form == "text":
            return self._text_records(lines)
        if self.form == "jsonl":
            return self._line_items(lines)
        lines = checked_lines(self._path, lines)
        if self.form == "json":
            value = whole_json(self._path, lines)
            return self._records(enumerate(value if isinstance(value, list) else [value], 1))
        header = any_header(self._path, head, self._headings)
        if any(line.strip(f' "{header.delimiter}') for line in head[: header.line]):
            log.warning("%s: the lines above the header are left out.", self._name)
        self.delimiter = header.delimiter
        return self._records(read_rows(self._path, header, head, lines))

    def _records(self, entries: Iterable[tuple[int, object]]) -> Iterator[Item]:
        return (self._item(record_bytes(entry), number) for number, entry in entries)

    def _text_records(self, lines: Lines) -> Iterator[Item]:
        """Empty lines too, which belong to a text's layout."""
        for number, raw in lines:
            line = raw.rstrip("\r\n")
            if self._decoder.input_format == "json" and is_valid_unicode(line):
                yield self._item(orjson.dumps(line), number)
            else:
                yield self._item(line.encode(errors="surrogateescape"), number)

    def _parquet_records(self) -> Iterator[Item]:
        for number, (row, cells) in enumerate(self._open_table(None).records(), 1):
            yield self._item(record_bytes(row), number, cells=cells, typed=row)
