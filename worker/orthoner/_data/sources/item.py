"""One record of a source. A file's items are the records that `publish` would make of them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from orthoner._base.errors import DocumentError
from orthoner._messages.documents import Decoder, Document, DocumentId
from orthoner._transport.registry.codecs import decoder_of
from orthoner._transport.transport import Record

_BATCH_ITEMS = 2000  # Sentences then fill the chunks that a network reads.
_BATCH_BYTES = 1024 * 1024


@dataclass(slots=True)  # Never changed, but a frozen one takes three times as long to make.
class Item:
    """`number` counts a file's lines or entries. `is_last_for_now` says that more may be slow.

    Of Parquet, `cells` has the columns that are copied. `typed` is a row that is decoded in
    place of `value`.
    """

    value: bytes | None
    fallback_id: DocumentId
    place: str
    number: int = 0
    record: Record | None = None
    is_last_for_now: bool = False
    cells: dict[str, Any] | None = None
    typed: object = None

    def decoded(self, decoder: Decoder) -> Document | DocumentError:
        if self.typed is not None:
            return decoder.from_value(self.typed, self.fallback_id)
        if self.record:
            decoder = decoder_of(self.record, decoder)
        return decoder.from_bytes(self.value or b"", self.fallback_id)

    def as_record(self, decoder: Decoder) -> Record:
        """A file's item gets its id as the key, and no topic."""
        if self.record is not None:
            return self.record
        return Record("", 0, self.number, 0, str(self.decoded(decoder).id).encode(), self.value, [])


def in_batches(items: Iterable[Item], most: int = _BATCH_ITEMS) -> Iterator[list[Item]]:
    """If `items` raises, what came before is still yielded first."""
    batch: list[Item] = []
    size = 0
    try:
        for item in items:
            batch.append(item)
            size += len(item.value or b"")
            if (
                len(batch) >= min(most, _BATCH_ITEMS)
                or size >= _BATCH_BYTES
                or item.is_last_for_now
            ):
                yield batch
                batch, size = [], 0
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch
