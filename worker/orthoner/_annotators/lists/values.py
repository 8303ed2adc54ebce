"""Lists that a Python caller gives as values in place of a file."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from orthoner._annotators.lists.entries import version_of
from orthoner._annotators.lists.names_file import entries_in_rows
from orthoner._base.errors import SetupError


class ListText(str):
    """Stands in a setting for a file's path, and carries the rows."""

    rows: Sequence[Any]


def names_text(values: Any) -> ListText:
    """From a mapping of name to label, or from rows: (name, label, id) or dicts with headings."""
    if hasattr(values, "columns") and hasattr(values, "to_dict"):  # a table of pandas or Polars
        values = values.to_dicts() if hasattr(values, "to_dicts") else values.to_dict("records")
    return _carrying(entries_in_rows(_rows(values, "names", "{'Acme': 'ORG'}")))


def patterns_text(values: Any) -> ListText:
    """From a mapping of label to an expression or several, or from rows of (label, expression)."""
    from orthoner._annotators.lists.patterns_file import checked_patterns

    example, entries = r"{'ORDER': r'A-\d{6}'}", []
    for row in _rows(values, "patterns", example):
        label, given = row if isinstance(row, tuple | list) and len(row) == 2 else (None, None)
        for each in given if isinstance(given, list | tuple) else [given]:
            if not (isinstance(label, str) and isinstance(each, str)):
                raise SetupError(f"patterns: give labels and expressions as text, as in {example}.")
            entries.append((label, each))
    return _carrying(checked_patterns(entries))


def _rows(values: Any, setting: str, example: str) -> list[Any]:
    if not isinstance(values, Iterable) or isinstance(values, bytes):
        raise SetupError(f"{setting}: give a path, rows, or a mapping such as {example}.")
    return list(values.items() if isinstance(values, Mapping) else values)


def _carrying(rows: Sequence[Any]) -> ListText:
    """The text tells lists apart, and is empty for no rows."""
    text = ListText(f"<{len(rows)} rows, {version_of(rows)}>" if rows else "")
    text.rows = rows
    return text
