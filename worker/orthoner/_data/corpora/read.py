"""A whole file of labels, in any form that `evaluate` reads, as sentences."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from orthoner._base.errors import DocumentError, SetupError
from orthoner._base.files import checked_lines, read_lines, with_head
from orthoner._data.corpora.exports import parse_json
from orthoner._data.corpora.json_spans import has_spans, with_plain_keys
from orthoner._data.corpora.labelled import Sentence
from orthoner._data.corpora.span_reader import SpanReader
from orthoner._data.corpora.tagged import looks_tagged, tagged_sentences
from orthoner._data.corpora.token_lists import token_lists
from orthoner._data.sources.file import DocumentFile
from orthoner._data.sources.forms import form_of
from orthoner._data.sources.headings import Headings
from orthoner._data.sources.item import Item
from orthoner._data.sources.parquet import is_parquet
from orthoner._data.sources.spreadsheet import find_header
from orthoner._messages.documents import Decoder
from orthoner._transport.settings import SourceSettings

log = logging.getLogger(__name__)

_DECODER = Decoder()


def read_corpus(
    path: Path, encoding: str | None = None, tag_names: str = "", gold_offsets: str = ""
) -> list[Sentence]:
    """Raises SetupError, with the file and line, on anything that it cannot read."""
    if not is_parquet(path):
        head, lines = with_head(read_lines(path, encoding))
        if not _holds_records(path, head):
            return list(tagged_sentences(path, head, lines))
    settings = SourceSettings(encoding=encoding or "", tag_names=tag_names)
    return _sentences(path, DocumentFile(path, settings, _DECODER).items, SpanReader(gold_offsets))


def is_corpus(path: Path, encoding: str | None = None) -> bool:
    """Whether it has tokens and tags, and not documents."""
    return not is_parquet(path) and looks_tagged(with_head(read_lines(path, encoding))[0])


def _holds_records(path: Path, head: Sequence[str]) -> bool:
    headings = Headings(_DECODER)
    form = form_of(path, head, headings)
    return form.startswith("json") or (form == "csv" and bool(find_header(path, head, headings)))


def _record(path: Path, item: Item) -> Any:
    line = (item.value or b"").decode(errors="surrogateescape")
    [(number, line)] = checked_lines(path, [(item.number, line)])
    return parse_json(path, number, line)


def _sentences(path: Path, items: Iterable[Item], reader: SpanReader) -> list[Sentence]:
    sentences = []
    for item in items:
        record = _record(path, item)
        text = record.get("text") if isinstance(record, dict) else None
        document = _DECODER.from_value({"text": text}, item.number)
        if isinstance(document, DocumentError):
            raise SetupError(f'{item.place}: expected an object with a "text". Correct the item.')
        record = with_plain_keys(record)
        try:
            lists = token_lists(record)
            if lists and ("token_offsets" in record or not has_spans(record)):
                sentences.append(lists.sentence())
            elif not reader.is_further_annotation(record):
                spans = reader.spans(record, document, item.place)
                sentences += [] if spans is None else [Sentence(document.text, spans)]
        except ValueError as error:
            raise SetupError(f"{item.place}: {error}.") from error
    for warning in reader.warnings():
        log.warning("%s", warning)
    return sentences
