"""A file with one document on each line."""

import select
import sys
from collections.abc import Iterator
from pathlib import Path

from orthoner._documents import Decoder, Document
from orthoner._errors import DocumentError
from orthoner._files import STDIN, raw_lines

_BATCH_DOCUMENTS = 1000
_BATCH_BYTES = 1024 * 1024


def document_batches(path: Path, decoder: Decoder) -> Iterator[list[Document | DocumentError]]:
    """A document without an id gets its line number. A pause on stdin ends a batch."""
    batch: list[Document | DocumentError] = []
    size = 0
    for number, line in raw_lines(path):
        if line.strip():
            batch.append(decoder.from_bytes(line.encode(errors="surrogateescape"), number))
            size += len(line)
        is_full = len(batch) >= _BATCH_DOCUMENTS or size >= _BATCH_BYTES
        if batch and (is_full or (path == STDIN and _stdin_is_quiet())):
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _stdin_is_quiet() -> bool:
    try:
        return not select.select([sys.stdin], [], [], 0)[0]
    except OSError:  # Not every platform and stream can be asked.
        return False
