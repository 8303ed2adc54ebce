"""`orthoner tail`: any of our topics, in readable form."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache

import msgspec

from orthoner._base.errors import DocumentError, SetupError
from orthoner._base.terminal import console, printable
from orthoner._data.sources.item import Item
from orthoner._messages.documents import Decoder, Document, parse_record
from orthoner._messages.json_values import record_bytes
from orthoner._messages.results import RecordPlace, Result
from orthoner._ops.highlighting import show_outcome
from orthoner._ops.originals import Originals, Place, place_in_headers
from orthoner._ops.outcomes import tag_items
from orthoner._pipeline.pipeline import Pipeline
from orthoner._transport.registry.codecs import decoder_of


class Tail:
    """A result is shown in its source record's text, and a document is tagged here.

    If the pipeline `redacts`, all that is shown of a record goes through it.
    """

    def __init__(
        self,
        originals: Originals,
        decoder: Decoder,
        load_pipeline: Callable[[], Pipeline],
        redacts: bool,
    ) -> None:
        self._originals, self._decoder, self._redacts = originals, decoder, redacts
        self._pipeline = cache(load_pipeline)

    def show(self, item: Item) -> None:
        headers = dict(item.record.headers) if item.record else {}
        if "orthoner-error" in headers:
            cause = headers["orthoner-error"] + b": " + headers.get("orthoner-detail", b"")
            console.print(printable(f"{item.place}  {cause.decode(errors='replace')}"), style="red")
        elif item.value is None:
            _show_tombstone(item)
        elif result := _as_result(item.value):
            self._show_result(item, result)
        elif item.record and place_in_headers(item.record):
            self._show_record(item)
        elif tagged := tag_items(self._pipeline(), self._decoder, [item]):
            show_outcome(tagged[0].document, tagged[0].outcome)
        else:
            _show_tombstone(item)

    def _show_record(self, item: Item) -> None:
        """One that `--emit record` wrote."""
        document = item.decoded(replace(self._decoder, emits_record=True))
        if self._redacts or isinstance(document, DocumentError):
            self._show_tagged(document)
        else:
            text = record_bytes(document.copied["record"]).decode()
            console.print(printable(f"{item.place}  {text}"))

    def _show_result(self, item: Item, result: Result) -> None:
        if (redacted := result.get("redacted")) is not None:  # Its original is never fetched.
            text = redacted if isinstance(redacted, str) else " ".join(redacted.values())
            document: Document | None = Document(result["id"], text)
        else:
            document = self._document_at(result["source"]) if "source" in result else None
        if document and self._redacts:
            self._show_tagged(document)
        elif document and (redacted is not None or _has_fields_of(document, result)):
            show_outcome(document, result)
        elif self._redacts:
            console.print(printable(f"{item.place}  (text not available)"))
        else:
            names = " ".join(f"[{each['text']} {each['label']}]" for each in result["entities"])
            line = f"{result['id']}  {result['lang']}  {names} (text not available)"
            console.print(printable(line))

    def _show_tagged(self, document: Document | DocumentError) -> None:
        show_outcome(document, self._pipeline().process([document])[0])

    def _document_at(self, source: RecordPlace) -> Document | None:
        place = Place(source["topic"], source["partition"], source["offset"])
        with suppress(SetupError):
            if record := self._originals.at(place, source["timestamp"]):
                decoder = decoder_of(record, self._decoder)
                document = decoder.from_bytes(record.value or b"", str(place))
                return document if isinstance(document, Document) else None
        return None


def _show_tombstone(item: Item) -> None:
    console.print(printable(f"{item.fallback_id}  (tombstone)"), style="dim")


def _has_fields_of(document: Document, result: Result) -> bool:
    """Without the worker's --text-field, the offsets would index another text."""
    return all(each.get("field") in (document.parts or [None]) for each in result["entities"])


def _as_result(value: bytes) -> Result | None:
    try:
        result: Result = msgspec.convert(parse_record(value), Result)
    except (msgspec.ValidationError, DocumentError, ValueError, RecursionError):
        return None
    return result
