"""CSV as spreadsheets save it: commas, semicolons or tabs, and perhaps a title above the header."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from orthoner._base.cells import csv_cells, delimiter_in
from orthoner._base.errors import SetupError
from orthoner._base.files import MAX_LINE_CHARACTERS
from orthoner._data.sources.bare_quotes import with_quotes_escaped
from orthoner._data.sources.headings import Headings

_HEADER_WITHIN_LINES = 20
_LONGEST_HEADER = 50_000

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))


class Header(NamedTuple):
    line: int  # from 0
    delimiter: str
    columns: list[str]
    is_spaced: bool  # after each delimiter. Otherwise such a space is part of the text.


def find_header(path: Path, head: Sequence[str], headings: Headings) -> Header | None:
    """The first line that names a column of texts."""
    delimiters = _delimiters(path)
    for index, line in enumerate(each[:_LONGEST_HEADER] for each in head[:_HEADER_WITHIN_LINES]):
        split = {
            each: headings.spelled(csv_cells(line, each, at_least=len(line) + 1))
            for each in delimiters
        }
        if candidates := [each for each, columns in split.items() if headings.has_text(columns)]:
            delimiter = delimiter_in([line], candidates)
            return Header(index, delimiter, split[delimiter], f"{delimiter} " in line)
    return None


def any_header(path: Path, head: Sequence[str], headings: Headings) -> Header:
    """Of a table that need have no column of texts, with every column as the file spells it.

    A column without a name gets one of spaces, which tells it from others like it.
    """
    lines = [each[:_LONGEST_HEADER] for each in head[:_HEADER_WITHIN_LINES]] or [""]
    shares = {each: _share_of_rows_split(lines, each) for each in _delimiters(path)}
    delimiter = max(shares, key=shares.__getitem__)
    # A title fills one cell. If most rows do, the table has one column.
    fewest = 2 if shares[delimiter] > 0.5 else 1
    widths = (len(csv_cells(line, delimiter)) for line in lines)
    index = next((at for at, width in enumerate(widths) if width >= fewest), 0)
    if (named := find_header(path, head, headings)) and named.line <= index:
        index, delimiter = named.line, named.delimiter
    cells = csv_cells(lines[index], delimiter)
    columns = [cell or " " * number for number, cell in enumerate(cells, 1)]
    return Header(index, delimiter, columns or [" "], f"{delimiter} " in lines[index])


def _share_of_rows_split(lines: Sequence[str], delimiter: str) -> float:
    rows = [row for row in csv.reader(lines, delimiter=delimiter) if row]
    return sum(len(row) > 1 for row in rows) / max(len(rows), 1)


def _delimiters(path: Path) -> str:
    """The order decides only where there is one column."""
    return "\t,;|" if ".tsv" in map(str.lower, path.suffixes) else ",;\t|"


def read_rows(
    path: Path, header: Header, head: Sequence[str], lines: Iterable[tuple[int, str]]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row with the number of its first line. `lines` keep their ends."""
    named = list(filter(None, header.columns))
    if len(set(named)) < len(named):
        raise SetupError(f"{path}:{header.line + 1}: two columns have one name. Rename one.")
    width, number = len(header.columns), header.line + 2
    body: Iterable[str] = (line for _, line in islice(lines, header.line + 1, None))
    if header.delimiter == "\t":
        body = with_quotes_escaped(head[header.line :], body, width)
    reader = csv.reader(
        body, delimiter=header.delimiter, skipinitialspace=header.is_spaced, strict=True
    )
    needed = header.columns.index(named[-1]) + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                if len(cells) < needed or any(map(str.strip, cells[width:])):
                    raise SetupError(
                        f"{path}:{number}: found {len(cells)} cells under {width} columns. "
                        f"Put a cell that holds {header.delimiter!r} or a line break in quotes, "
                        "or remove a line that is no row."
                    )
                yield number, {k: cell for k, cell in zip(header.columns, cells, strict=False) if k}
            number = header.line + 2 + reader.line_num
    except csv.Error as error:
        raise SetupError(
            f'{path}:{number}: not valid CSV ({error}). Close the quote, and write " as "".'
        ) from error
