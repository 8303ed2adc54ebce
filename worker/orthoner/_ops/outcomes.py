"""A source's items through the pipeline, and the lines that stand for their outcomes."""

import csv
import io
import logging
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import orjson

from orthoner._base.errors import DocumentError
from orthoner._data.sources.item import Item
from orthoner._data.sources.source import Source
from orthoner._messages.documents import Decoder, DeletionError, Document
from orthoner._messages.results import result_json
from orthoner._pipeline.pipeline import Outcome, Pipeline
from orthoner._worker.replies import source_of

log = logging.getLogger(__name__)


class Tagged(NamedTuple):
    item: Item
    document: Document | DocumentError
    outcome: Outcome


def tag_items(pipeline: Pipeline, decoder: Decoder, items: Sequence[Item]) -> list[Tagged]:
    """Deletes are left out, like tombstones."""
    documents = [item.decoded(decoder) for item in items]
    outcomes = pipeline.process(documents)
    for item, outcome in zip(items, outcomes, strict=True):
        if item.record is not None and not isinstance(outcome, DocumentError):
            outcome["source"] = source_of(item.record)
    tagged = map(Tagged, items, documents, outcomes)
    return [each for each in tagged if not isinstance(each.document, DeletionError)]


def kind_of(outcome: Outcome) -> str:
    return outcome.code if isinstance(outcome, DocumentError) else "result"


def json_line(outcome: Outcome) -> bytes:
    if not isinstance(outcome, DocumentError):
        return result_json(outcome) + b"\n"
    value = {"id": outcome.id, "error": outcome.code, "detail": outcome.detail}
    return orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE)


class LineFormat(Protocol):
    def __call__(self, tagged: Tagged, is_first: bool) -> bytes:
        """What is written for one item. `is_first` says that nothing has been written yet."""


def as_json(tagged: Tagged, is_first: bool) -> bytes:
    return json_line(tagged.outcome)


def left_out(item: Item, error: DocumentError) -> bytes:
    """For a failure, where a format has no place for one."""
    log.error("%s is left out: %s. %s", item.place, error.code, error.detail)
    return b""


def line_format(source: Source, decoder: Decoder) -> LineFormat:
    """Records of CSV and of plain text stay that. All else is JSON Lines."""
    form = source.file.form if source.file else decoder.input_format
    if not decoder.emits_record or form not in ("csv", "text"):
        return as_json

    def as_it_came(tagged: Tagged, is_first: bool) -> bytes:
        if isinstance(tagged.outcome, DocumentError):
            return left_out(tagged.item, tagged.outcome)
        record = tagged.outcome["record"]
        if source.file is None or form == "text":
            return f"{record}\n".encode()
        header = _csv_line(map(str.strip, record), source.file.delimiter) if is_first else b""
        return header + _csv_line(record.values(), source.file.delimiter)

    return as_it_came


def _csv_line(cells: Iterable[str], delimiter: str) -> bytes:
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter).writerow(cells)  # It quotes what its line end holds.
    return line.getvalue().removesuffix("\r\n").encode() + b"\n"
