"""CSV as spreadsheets save it: commas, semicolons or tabs, and perhaps a title above the header."""

import csv
import re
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


class Header(NamedTuple):
    line: int  # from 0
    delimiter: str
    columns: list[str]
    is_spaced: bool  # after each delimiter. Otherwise such a space is part of the text.


def find_header(path: Path, head: Sequence[str], headings: Headings) -> Header | None:
    """The first line that names a column of texts."""
    # The order decides only where there is one column.
    delimiters = "\t,;|" if ".tsv" in map(str.lower, path.suffixes) else ",;\t|"
    for index, line in enumerate(each[:_LONGEST_HEADER] for each in head[:_HEADER_WITHIN_LINES]):
        split = {
            each: headings.spelled(csv_cells(line, each, at_least=len(line) + 1))
            for each in delimiters
        }
        if candidates := [each for each, columns in split.items() if headings.has_text(columns)]:
            delimiter = delimiter_in([line], candidates)
            is_spaced = bool(re.search(f"{re.escape(delimiter)} ", line))
            return Header(index, delimiter, split[delimiter], is_spaced)
    return None


def read_rows(
    path: Path, header: Header, head: Sequence[str], lines: Iterable[tuple[int, str]]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row with the number of its first line. `lines` keep their ends."""
    named = list(filter(None, header.columns))
    if len(set(named)) < len(named):
        raise SetupError(f"{path}:{header.line + 1}: two columns have one name. Rename one.")
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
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
