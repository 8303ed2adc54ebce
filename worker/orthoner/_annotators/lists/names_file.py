"""A file of names: two columns, a name and its label, split by a tab, a comma or a semicolon.

Under a heading row, `id` and a second column of names say what each name is linked to.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from orthoner._annotators.lists.listed_names import MAX_NAME_TOKENS, SUPPRESS, ListedName
from orthoner._annotators.lists.names_labels import (
    LABEL,
    NameRow,
    is_usual_label,
    label_column,
    width_of,
    with_checked_labels,
)
from orthoner._base.cells import csv_cells, delimiter_in
from orthoner._base.errors import SetupError
from orthoner._base.files import read_lines, with_head
from orthoner._text.batch import TextBatch

MAX_NAMES = 2_000_000
MAX_LABELS = 1000
_HEADING_WITHIN_ROWS = 20
_NAME_HEADINGS = {"name", "text", "pattern", "entity", "term", "phrase", "entity name", "names"}
_LABEL_HEADINGS = {"label", "type", "tag", "category", "class", "entity type", "labels"}
_ALIAS_HEADINGS = {"alias", "synonym", "variant"}
_KNOWN_HEADINGS = {"name", "canonical", "canonical name", "full name"}
_ID_HEADINGS = {"id", "entity id", "kb id"}


class _Columns(NamedTuple):
    name: int
    label: int
    alias: int | None = None
    id: int | None = None
    known_name: int | None = None


def read_names(path: Path) -> list[tuple[str, str]]:
    """Each name with its label alone."""
    return [(each.text, each.label) for each in read_entries(path)]


def read_entries(path: Path) -> list[ListedName]:
    """Blank lines and lines of `# comment` are skipped. A heading row allows more columns."""
    head, lines = with_head(each for each in read_lines(path) if not _is_skipped(each[1]))
    delimiter = delimiter_in(head[:200])
    rows = []
    for row in _rows(path, head, lines, delimiter):
        rows.append(row)
        if len(rows) > MAX_NAMES:
            raise SetupError(f"{path} has over {MAX_NAMES:,} names. Keep those that you need.")
    _check_sizes(path, rows)
    return with_checked_labels(path, rows)


def _rows(
    path: Path, head: Sequence[str], lines: Iterable[tuple[int, str]], delimiter: str
) -> Iterator[NameRow]:
    sample = [csv_cells(line, delimiter) for line in head[:1000]]
    above, heading = _heading_in(sample)
    columns = _columns_in(heading) or _Columns(*((0, 1) if label_column(path, sample) else (1, 0)))
    width = len(heading) or width_of([cells for cells in sample if cells])
    for index, (number, line) in enumerate(lines):
        cells = csv_cells(line, delimiter)
        # Files joined with cat repeat their heading.
        if index < above or not cells or cells == heading:
            continue
        name, label, alias, *link = (
            cells[column] if column is not None and column < len(cells) else ""
            for column in columns
        )
        name = name or alias
        if len(cells) > width or not name or not LABEL.fullmatch(label):
            raise SetupError(
                f"{path}:{number}: expected a name and a label, as in `Acme Ltd,ORG`. Put quotes "
                f"around a name with {delimiter!r} in it, and `# ` before a title. More columns "
                f"need a heading row with `name` and `label`. The label {SUPPRESS} suppresses a "
                "name."
            )
        for text in (name, alias) if alias not in ("", name) else (name,):
            may_be_one_name = delimiter == "," and f"{text}, {label}" in line
            yield NameRow(number, text, label, may_be_one_name, *link)


def _heading_in(rows: Sequence[list[str]]) -> tuple[int, list[str]]:
    """How many rows of titles stand above the heading row, and that row. It is empty if none."""
    for index, cells in enumerate(rows[:_HEADING_WITHIN_ROWS]):
        if _columns_in(cells):
            return index, cells
        if cells[1:] and any(map(is_usual_label, cells)):
            break
    return 0, []


def _columns_in(cells: list[str]) -> _Columns | None:
    """None unless this is a heading row."""
    headings = [cell.lower().replace("_", " ") for cell in cells]
    names, labels, aliases, ids, known_names = (
        [column for column, heading in enumerate(headings) if heading in known]
        for known in (
            _NAME_HEADINGS,
            _LABEL_HEADINGS,
            _ALIAS_HEADINGS,
            _ID_HEADINGS,
            _KNOWN_HEADINGS,
        )
    )
    if len(cells) == 2 and len(labels) == 1 and not cells[labels[0]].isupper():
        names = [1 - labels[0]]  # `company,label`, but `Acme,TAG` is a name with its label.
    names = names or aliases or known_names
    if not (names and labels):
        return None
    known_names = [column for column in known_names if aliases or column != names[0]]
    further = (next(iter(columns), None) for columns in (aliases, ids, known_names))
    return _Columns(names[0], labels[0], *further)


def _is_skipped(line: str) -> bool:
    return not line.strip() or line.startswith(("# ", "sep="))


def _check_sizes(path: Path, rows: Sequence[NameRow]) -> None:
    if not rows:
        raise SetupError(f"{path} holds no names. Write lines such as `Acme Ltd,ORG`.")
    if len({row.label for row in rows}) > MAX_LABELS:
        raise SetupError(f"{path} has over {MAX_LABELS:,} labels. Put the name first on each line.")
    names = [(row.line, name) for row in rows for name in (row.name, row.known_name) if name]
    sizes = np.diff(TextBatch([name for _, name in names]).bounds)
    for index in np.flatnonzero((sizes == 0) | (sizes > MAX_NAME_TOKENS)).tolist():
        raise SetupError(
            f"{path}:{names[index][0]}: the name has {sizes[index]} tokens. "
            f"Give it 1 to {MAX_NAME_TOKENS}."
        )
