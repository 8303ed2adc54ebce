"""Text files of tokens and tags, with their layout told from their first lines."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from orthoner._base.errors import SetupError
from orthoner._data.corpora.columns import looks_like_columns, read_columns
from orthoner._data.corpora.inline import looks_inline, read_inline
from orthoner._data.corpora.labelled import Sentence


def looks_tagged(head: Sequence[str]) -> bool:
    first = _first_row(head)
    return bool(first) and (looks_inline(first) or looks_like_columns(head))


def tagged_sentences(
    path: Path, head: Sequence[str], lines: Iterable[tuple[int, str]]
) -> Iterator[Sentence]:
    """A corpus of tokens and tags, one sentence at a time. `head` is its first lines."""
    first = _first_row(head)
    if not first:
        raise SetupError(f"{path} holds no sentences. Check the path.")
    return read_inline(path, lines) if looks_inline(first) else read_columns(path, head, lines)


def _first_row(head: Sequence[str]) -> str:
    rows = (line for line in head if line.strip() and not line.startswith(("#", "-DOCSTART-")))
    return next(rows, "")
