"""What a Python caller hands over, as input messages. No data frame library is imported."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from typing import Any, Protocol

import numpy as np

from orthoner._messages.documents import Decoder, DocumentId

_MISSING_IN_PANDAS = {"NAType", "NaTType"}


class DataFrame(Protocol):
    """Of pandas, Polars or Arrow."""

    @property
    def columns(self) -> Any: ...


def rows_in(documents: Any, decoder: Decoder) -> Iterator[tuple[DocumentId, object]]:
    """Each row in plain Python values, after the id that it has if it names none.

    Raises TypeError for what would be iterated as something other than its documents.
    """
    index = documents.index if hasattr(type(documents), "iloc") else None
    # One row of pandas is a series with the columns as its index.
    is_row = index is not None and documents.ndim == 1 and decoder.text_field in index
    if is_row or isinstance(documents, str | bytes | Mapping):
        raise TypeError("This takes a list of documents. For one, write [document].")
    ids = count() if index is None else map(_as_id, index)
    return zip(ids, map(_plain_row, _rows(documents, decoder)), strict=False)


def as_message(row: object, text_field: str) -> object:
    """A bare text, or a missing one, as an input message."""
    return {text_field: row} if isinstance(row, str | float | None) else row


def _as_id(label: object) -> DocumentId:
    native = _native(label)
    return native if type(native) is int else str(label)


def _rows(documents: Any, decoder: Decoder) -> Iterable[object]:
    """Iterating a table gives its columns or their names."""
    kind = type(documents)  # A pandas table itself has its columns as attributes.
    rows: Iterable[object] = documents
    if hasattr(kind, "to_pylist"):
        rows = documents.to_pylist()
    elif hasattr(kind, "iter_rows"):
        rows = documents.iter_rows(named=True)
    elif hasattr(kind, "iloc") and hasattr(kind, "columns"):
        has_ids = decoder.id_field in set(documents.index.names) - set(documents.columns)
        table = documents.reset_index(decoder.id_field) if has_ids else documents
        rows = table.to_dict("records")
    elif hasattr(kind, "columns"):
        raise TypeError(
            f"Cannot read the rows of this {kind.__name__}. "
            "Give a pandas, Polars or Arrow table, or a list of dicts."
        )
    return rows


def _plain_row(row: Any) -> object:
    if isinstance(row, np.void) and row.dtype.names:
        row = dict(zip(row.dtype.names, row.tolist(), strict=True))
    elif hasattr(row, "_asdict"):
        row = row._asdict()
    elif hasattr(row, "iloc"):
        row = row.to_dict()
    if isinstance(row, Mapping):
        return {key: _native(value) for key, value in row.items()}
    return _native(row)


def _native(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    return None if type(value).__name__ in _MISSING_IN_PANDAS else value
