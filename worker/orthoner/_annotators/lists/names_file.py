"""A file of names: two columns, a name and its label, split by a tab, a comma or a semicolon.

Under a heading row, `id` and a second column of names say what each name is linked to, and
`match` where it counts. Tables from Wikidata are read as they come.
"""

import math
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from orthoner._annotators.lists.entries import (
    MAX_NAME_TOKENS,
    MAX_NAMES,
    SUPPRESS,
    ListedName,
    Match,
)
from orthoner._annotators.lists.name_index import CHUNK_NAMES
from orthoner._annotators.lists.names_labels import (
    LABEL,
    NameRow,
    is_usual_label,
    label_column,
    width_of,
    with_checked_labels,
)
from orthoner._annotators.lists.wikidata_tables import (
    check_width,
    is_wikidata_heading,
    names_in_table,
    table_in_json,
)
from orthoner._base.cells import csv_cells, delimiter_in
from orthoner._base.errors import SetupError
from orthoner._base.files import read_lines, with_head
from orthoner._text.batch import TextBatch

MAX_LABELS = 1000
_HEADING_WITHIN_ROWS = 20
_NAME_HEADINGS = {"name", "text", "pattern", "entity", "term", "phrase", "entity name", "names"}
_LABEL_HEADINGS = {"label", "type", "tag", "category", "class", "entity type", "labels"}
_ALIAS_HEADINGS = {"alias", "synonym", "variant"}
_KNOWN_HEADINGS = {"name", "canonical", "canonical name", "full name"}
_ID_HEADINGS = {"id", "entity id", "kb id"}
_MATCHES: dict[str, Match] = {"always": "always", "model": "model", "": ""}
_JSON_START = re.compile(r'\s*(?:\[\s*[{\]]|{\s*")')

RowT = TypeVar("RowT", NameRow, ListedName)


class _Columns(NamedTuple):
    name: int
    label: int
    alias: int | None = None
    id: int | None = None
    known_name: int | None = None
    match: int | None = None


def read_names(path: Path) -> list[tuple[str, str]]:
    """Each name with its label alone."""
    return [(each.text, each.label) for each in read_entries(path)]


def read_entries(path: Path) -> list[ListedName]:
    """Blank lines and lines of `# comment` are skipped. A heading row allows more columns."""
    head, lines = with_head(each for each in read_lines(path) if not _is_skipped(each[1]))
    if head and _JSON_START.match("".join(head[:3])[:100]):
        table = table_in_json(path, "\n".join(line for _, line in lines))
        return _limited(path, names_in_table(path, *table))
    delimiter = delimiter_in(head[:200])
    sample = [csv_cells(line, delimiter) for line in head[:1000]]
    for above, pair in enumerate(islice(pairwise([*sample, []]), _HEADING_WITHIN_ROWS)):
        check_width(path, pair[0])
        if is_wikidata_heading(*pair):
            cells = ((number, csv_cells(line, delimiter)) for number, line in lines)
            rest = (row for row in islice(cells, above, None) if row[1] and row[1] != pair[0])
            return _limited(path, names_in_table(path, pair[0], rest))
    return _checked(path, _limited(path, _rows(path, sample, lines, delimiter)))


def entries_in_rows(rows: Sequence[object]) -> list[ListedName]:
    """From Python's values: the fields of a `ListedName`, or mappings with a file's headings."""
    found: list[NameRow] = []
    for number, row in enumerate(rows, 1):
        columns: _Columns | None = _Columns(0, 1, None, 2, 3, 4)
        if isinstance(row, Mapping):
            columns, row = _columns_in(list(map(str, row))), list(row.values())
        cells = list(map(_cell_of, row)) if isinstance(row, tuple | list) else []
        if not (columns and (own := list(_names_in("names", number, cells, columns)))):
            raise SetupError(
                f"names:{number}: expected a name and a label, as in ('Acme Ltd', 'ORG') or "
                "{'name': 'Acme Ltd', 'label': 'ORG'}."
            )
        found += own
    return _checked("names", _limited("names", found)) if found else []


def _cell_of(value: object) -> str:
    is_missing = value is None or (isinstance(value, float) and math.isnan(value))
    return "" if is_missing else str(value).strip()


def _rows(
    path: Path, sample: Sequence[list[str]], lines: Iterable[tuple[int, str]], delimiter: str
) -> Iterator[NameRow]:
    above, heading = _heading_in(sample)
    columns = _columns_in(heading) or _Columns(*((0, 1) if label_column(path, sample) else (1, 0)))
    width = len(heading) or width_of([cells for cells in sample if cells])
    for index, (number, line) in enumerate(lines):
        cells = csv_cells(line, delimiter)
        # Files joined with cat repeat their heading.
        if index < above or not cells or cells == heading:
            continue
        own = list(_names_in(path, number, cells, columns, line if delimiter == "," else ""))
        if len(cells) > width or not own:
            raise SetupError(
                f"{path}:{number}: expected a name and a label, as in `Acme Ltd,ORG`. Put quotes "
                f"around a name with {delimiter!r} in it, and `# ` before a title. More columns "
                f"need a heading row with `name` and `label`. The label {SUPPRESS} suppresses a "
                "name."
            )
        yield from own


def _names_in(
    path: Path | str, number: int, cells: Sequence[str], columns: _Columns, line: str = ""
) -> Iterator[NameRow]:
    """None if the row lacks a name or a label. `line` is given if commas split it."""
    name, label, alias, own_id, known_name, match = (
        cells[column] if column is not None and column < len(cells) else "" for column in columns
    )
    if match.lower() not in _MATCHES:
        raise SetupError(f"{path}:{number}: `match` is {match!r}. Write always, model or nothing.")
    if LABEL.fullmatch(label):
        for text in filter(None, (name, alias) if alias != name else (name,)):
            is_doubtful = f"{text}, {label}" in line
            link = (own_id, known_name, _MATCHES[match.lower()])
            yield NameRow(number, text, sys.intern(label), is_doubtful, *link)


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
    names, labels, aliases, ids, known_names, matches = (
        [column for column, heading in enumerate(headings) if heading in known]
        for known in (
            _NAME_HEADINGS,
            _LABEL_HEADINGS,
            _ALIAS_HEADINGS,
            _ID_HEADINGS,
            _KNOWN_HEADINGS,
            {"match"},
        )
    )
    if len(cells) == 2 and len(labels) == 1 and not cells[labels[0]].isupper():
        names = [1 - labels[0]]  # `company,label`, but `Acme,TAG` is a name with its label.
    names = names or aliases or known_names
    if not (names and labels):
        return None
    known_names = [column for column in known_names if aliases or column != names[0]]
    further = (next(iter(columns), None) for columns in (aliases, ids, known_names, matches))
    return _Columns(names[0], labels[0], *further)


def _is_skipped(line: str) -> bool:
    return not line.strip() or line.startswith(("# ", "sep="))


def _limited(path: Path | str, rows: Iterable[RowT]) -> list[RowT]:
    found = list(islice(rows, MAX_NAMES + 1))
    if len(found) > MAX_NAMES:
        raise SetupError(
            f"{path} has over {MAX_NAMES:,} names. Keep those that you need, such as the rows of "
            "your languages."
        )
    if not found:
        raise SetupError(f"{path} holds no names. Write lines such as `Acme Ltd,ORG`.")
    if len({row.label for row in found}) > MAX_LABELS:
        raise SetupError(f"{path} has over {MAX_LABELS:,} labels. Put the name first on each line.")
    return found


def _checked(path: Path | str, rows: Sequence[NameRow]) -> list[ListedName]:
    names = (
        (row.line, name)
        for row in rows
        for name in (row.name, row.known_name)
        if name and not (name[0].isalpha() and len(name) <= MAX_NAME_TOKENS)  # That always fits.
    )
    while chunk := list(islice(names, CHUNK_NAMES)):
        sizes = np.diff(TextBatch([name for _, name in chunk]).bounds)
        for index in np.flatnonzero((sizes == 0) | (sizes > MAX_NAME_TOKENS)).tolist():
            raise SetupError(
                f"{path}:{chunk[index][0]}: the name has {sizes[index]} tokens. "
                f"Give it 1 to {MAX_NAME_TOKENS}."
            )
    return with_checked_labels(path, rows)
