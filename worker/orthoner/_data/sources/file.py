"""A file of documents in any of its forms, as items."""

import select
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, tee
from pathlib import Path
from typing import Any, TypeVar

import orjson

from orthoner._base.errors import SetupError
from orthoner._base.files import STDIN, checked_lines, is_valid_unicode, raw_lines, with_head
from orthoner._data.corpora.exports import entries_in, is_exported, unwrapped, whole_json
from orthoner._data.corpora.tagged import tagged_sentences
from orthoner._data.corpora.tags import Scheme, scheme_of
from orthoner._data.corpora.token_lists import given_tag_names, tag_names_in, token_lists
from orthoner._data.sources.forms import form_of
from orthoner._data.sources.gold_records import corpus_record, with_gold_of_tags
from orthoner._data.sources.headings import Headings
from orthoner._data.sources.item import Item
from orthoner._data.sources.parquet import ParquetTable, is_parquet
from orthoner._data.sources.spreadsheet import find_header, read_rows
from orthoner._messages.documents import Decoder, parse_record
from orthoner._messages.json_values import record_bytes
from orthoner._transport.settings import SourceSettings

T = TypeVar("T")
Lines = Iterable[tuple[int, str]]
Entries = Iterable[tuple[int, Any]]

_SCHEME_SENTENCES = 2000
_PLACES = {"json": ": item ", "corpus": ": sentence ", "parquet": ": row "}


class DocumentFile:
    """Raises SetupError, with the line, for a broken file. A broken JSON line is a bad item."""

    def __init__(
        self,
        path: Path,
        settings: SourceSettings,
        decoder: Decoder,
        id_prefix: str = "",
        redacts: bool = False,
    ) -> None:
        """A corpus's sentences get the ids `id_prefix:NUMBER`; by default, the file's name.

        If the caller `redacts`, no error quotes the file.
        """
        self._redacts = redacts
        self.table: ParquetTable | None = None
        self.delimiter = ","
        self.scheme: Scheme | None = None if settings.scheme == "auto" else settings.scheme
        self.id_prefix = id_prefix or path.name.encode(errors="replace").decode()
        self._path, self._decoder, self._headings = path, decoder, Headings(decoder)
        self._name = str(path).encode(errors="replace").decode()
        self._tag_names = given_tag_names(settings.tag_names)
        form: str = "text" if decoder.input_format == "text" else settings.file_format
        lines = raw_lines(path, settings.encoding or None, keep_ends=True)
        head: list[str] = []
        if form == "parquet" or (form == "auto" and is_parquet(path)):
            form = "parquet"
        elif path == STDIN and form in ("auto", "jsonl", "text"):
            form = form.replace("auto", "jsonl")  # Looking ahead would hold back the first answer.
        else:
            head, lines = with_head(lines)
        self.form = form_of(path, head, self._headings) if form == "auto" else form
        self.items = self._read(head, lines)
        if path != STDIN:  # The scheme is known after the first item.
            self.items = _peeked(self.items, 1)[1]

    def _read(self, head: Sequence[str], lines: Lines) -> Iterator[Item]:
        if self.form == "parquet":
            return self._parquet_items()
        if self.form == "text":
            return self._line_items(lines, wraps_text=self._decoder.input_format == "json")
        if self.form == "jsonl":
            return self._json_line_items(lines)
        lines = checked_lines(self._path, lines)
        if self.form == "json":
            value = whole_json(self._path, lines)
            self._tag_names = self._tag_names or tag_names_in(value)
            entries = (unwrapped(each, self._decoder.text_field) for each in entries_in(value))
            return self._items(enumerate(entries, 1))
        if self.form == "csv":
            return self._items(self._table_rows(head, lines))
        return self._corpus_items(head, lines)

    def _line_items(self, lines: Lines, wraps_text: bool = False) -> Iterator[Item]:
        for number, raw in lines:
            line = raw.rstrip("\r\n")
            if not line.strip():
                continue
            value = line.encode(errors="surrogateescape")
            if wraps_text and is_valid_unicode(line):
                value = orjson.dumps(
                    {self._decoder.id_field: number, self._decoder.text_field: line}
                )
            yield self._item(value, number)

    def _json_line_items(self, lines: Lines) -> Iterator[Item]:
        """The lines go on unparsed, unless the first shows that they are labelled and need more."""
        first, items = _peeked(self._line_items(lines), 1)
        sample = _parsed(first[0]) if first else None
        field = self._decoder.text_field
        # Finding the scheme of tags would hold back the answers to a stream of texts.
        is_stream = self._path == STDIN and isinstance(sample, dict) and field in sample
        if is_stream or not (is_exported(sample) or token_lists(sample)):
            yield from items
        else:
            yield from self._items((item.number, unwrapped(_parsed(item), field)) for item in items)

    def _table_rows(self, head: Sequence[str], lines: Lines) -> Entries:
        header = find_header(self._path, head, self._headings)
        if header is None:
            start = "" if self._redacts else f": it starts with {''.join(head[:1])[:80]!r}"
            raise SetupError(
                f"{self._name} has no column {self._decoder.text_field!r}{start}. "
                "Name the column with --text-field, or the file's form with --file-format."
            )
        self._headings.warn_of_missing(self._name, header.columns)
        id_field = self._decoder.id_field
        for number, row in read_rows(self._path, header, head, lines):
            is_nested = id_field not in row and id_field.partition(".")[0] in row
            ids = {} if is_nested else {id_field: row.get(id_field, "").strip() or number}
            yield number, row | ids

    def _open_table(self, headings: Headings | None) -> ParquetTable:
        if self._path == STDIN:
            raise SetupError("Parquet cannot be read from stdin. Give the file's path.")
        self.table = ParquetTable(self._path, headings)
        return self.table

    def _parquet_items(self) -> Iterator[Item]:
        table = self._open_table(self._headings)
        # A file of results has entities and no text.
        if not (self._headings.has_text(table.columns) or "entities" in table.columns):
            raise SetupError(
                f"{self._name} has no column {self._decoder.text_field!r}. "
                f"Give --text-field one of {table.columns[:30]}."
            )
        self._headings.warn_of_missing(self._name, table.columns)
        self._tag_names = self._tag_names or tag_names_in(table.description)
        paths = self._decoder.copied_fields
        starts = {*paths, *(path.partition(".")[0] for path in paths)}
        copied = [name for name in table.schema.names if name in starts] if paths else []
        rows, with_cells = tee(table.documents(copied))
        items = self._items(enumerate((row for row, _ in rows), 1))
        for item, (row, cells) in zip(items, with_cells, strict=True):
            # Redaction could not read bytes that JSON has turned into base64.
            typed = row if self._redacts and not token_lists(row) else None
            yield replace(item, cells=cells, typed=typed) if cells else item

    def _corpus_items(self, head: Sequence[str], lines: Lines) -> Iterator[Item]:
        stripped = ((number, line.rstrip("\r\n")) for number, line in lines)
        first, sentences = _peeked(tagged_sentences(self._path, head, stripped), _SCHEME_SENTENCES)
        self.scheme = scheme = self.scheme or scheme_of(sentence.tags for sentence in first)
        for number, sentence in enumerate(sentences, 1):
            own_id = {self._decoder.id_field: f"{self.id_prefix}:{number}"}
            record = own_id | corpus_record(sentence, self._decoder, scheme)
            yield self._item(orjson.dumps(record), number)

    def _items(self, entries: Entries) -> Iterator[Item]:
        first, entries = _peeked(entries, 1)
        if first and token_lists(first[0][1]):
            entries = self._with_gold(entries)
        for number, entry in entries:
            yield self._item(entry if isinstance(entry, bytes) else record_bytes(entry), number)

    def _with_gold(self, entries: Entries) -> Entries:
        first, entries = _peeked(entries, _SCHEME_SENTENCES)
        lists = [found for _, entry in first if (found := token_lists(entry))]
        has_numbers = any(str(tag).isdecimal() for each in lists for tag in each.tags)
        names = self._tag_names or (tag_names_in(first[0][1]) if has_numbers else [])
        self.scheme = self.scheme or scheme_of([*map(str, each.named(names))] for each in lists)
        for number, entry in entries:
            yield number, with_gold_of_tags(entry, self._decoder, self.scheme, names)

    def _item(self, value: bytes, number: int, **of_parquet: Any) -> Item:
        place = f"{self._name}{_PLACES.get(self.form, ':')}{number}"
        is_quiet = self._path == STDIN and self.form in ("jsonl", "text") and _stdin_is_quiet()
        return Item(value, number, place, number, is_last_for_now=is_quiet, **of_parquet)


def _peeked(values: Iterable[T], count: int) -> tuple[list[T], Iterator[T]]:
    rest = iter(values)
    first = list(islice(rest, count))
    return first, chain(first, rest)


def _parsed(item: Item) -> Any:
    """A broken line stays as its bytes, for the decoder to explain."""
    with suppress(ValueError):
        return parse_record(item.value or b"", is_exact=True)
    return item.value


def _stdin_is_quiet() -> bool:
    try:
        return not select.select([sys.stdin], [], [], 0)[0]
    except OSError:  # Not every platform and stream can be asked.
        return False
