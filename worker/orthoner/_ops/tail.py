"""`orthoner tail`: any of our topics, in readable form."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cache

import msgspec

from orthoner._base.errors import SetupError
from orthoner._base.terminal import console, printable
from orthoner._data.sources.item import Item
from orthoner._messages.documents import Decoder, Document, parse_record
from orthoner._messages.results import RecordPlace, Result
from orthoner._ops.highlighting import show_outcome
from orthoner._ops.outcomes import tag_items
from orthoner._pipeline.pipeline import Pipeline
from orthoner._transport.kafka.topic_reader import TopicReader
from orthoner._transport.registry.codecs import decoder_of
from orthoner._transport.settings import ConnectionSettings


class Tail:
    """A result is shown in its source record's text, and a document is tagged here."""

    def __init__(
        self,
        stack: ExitStack,
        connection: ConnectionSettings,
        decoder: Decoder,
        load_pipeline: Callable[[], Pipeline],
    ) -> None:
        self._stack, self._connection, self._decoder = stack, connection, decoder
        self._pipeline = cache(load_pipeline)
        self._reader_of = cache(self._open_reader)

    def show(self, item: Item) -> None:
        headers = dict(item.record.headers) if item.record else {}
        if "orthoner-error" in headers:
            cause = headers["orthoner-error"] + b": " + headers.get("orthoner-detail", b"")
            console.print(printable(f"{item.place}  {cause.decode(errors='replace')}"), style="red")
        elif item.value is not None and (result := _as_result(item.value)):
            self._show_result(result)
        elif item.value is not None and (
            tagged := tag_items(self._pipeline(), self._decoder, [item])
        ):
            show_outcome(*tagged[0])
        else:
            console.print(printable(f"{item.fallback_id}  (tombstone)"), style="dim")

    def _show_result(self, result: Result) -> None:
        document = self._document_at(result["source"]) if "source" in result else None
        # Without the worker's --text-field, the offsets would index another text.
        if document and all(
            each.get("field") in (document.parts or [None]) for each in result["entities"]
        ):
            show_outcome(document, result)
            return
        names = " ".join(f"[{each['text']} {each['label']}]" for each in result["entities"])
        console.print(printable(f"{result['id']}  {result['lang']}  {names} (text not available)"))

    def _document_at(self, place: RecordPlace) -> Document | None:
        reader, offset = self._reader_of(place["topic"]), place["offset"]
        try:
            record = reader and next(reader.read({place["partition"]: (offset, offset + 1)}), None)
        except SetupError:
            return None
        document = record and decoder_of(record, self._decoder).from_bytes(record.value or b"", "")
        return document if isinstance(document, Document) else None

    def _open_reader(self, topic: str) -> TopicReader | None:
        try:
            return self._stack.enter_context(closing(TopicReader(self._connection, topic)))
        except SetupError:
            return None


def _as_result(value: bytes) -> Result | None:
    try:
        result: Result = msgspec.convert(parse_record(value), Result)
    except (msgspec.ValidationError, ValueError, RecursionError):
        return None
    return result
