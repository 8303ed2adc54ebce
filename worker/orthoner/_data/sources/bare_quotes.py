"""Tab-separated files come two ways: spreadsheets quote their cells, and most programs do not."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

_INSIDE = r'(?:[^"]++|"")*+'
_WHOLE_CELL = rf'(?:"{_INSIDE}"|(?!")[^\t]*+)'
_QUOTED_CELL = re.compile(rf'"{_INSIDE}"')
_CLOSED_ROW = re.compile(rf"{_WHOLE_CELL}(?:\t{_WHOLE_CELL})*+")
_OPEN_ROW = re.compile(rf'(?:{_WHOLE_CELL}\t)*+"{_INSIDE}')


def with_quotes_escaped(head: Sequence[str], lines: Iterable[str], width: int) -> Iterator[str]:
    """The lines, with each row whose quotes are mere text written as the csv module reads it.

    `head` is the header and the first of `lines`, which keep their ends.
    """
    never_quotes, is_in_cell = _never_quotes(head, width), False
    for line, following in pairwise(chain(lines, [""])):
        row = line.rstrip("\r\n")
        if is_in_cell:
            is_in_cell = bool(_OPEN_ROW.fullmatch(f'"{row}'))
        elif '"' in row and (never_quotes or not _CLOSED_ROW.fullmatch(row)):
            # A quote that is left open starts a cell of several lines, unless both are whole rows.
            is_whole = row.count("\t") == width - 1 and (not following or _is_row(following, width))
            is_in_cell = not (never_quotes or is_whole) and bool(_OPEN_ROW.fullmatch(row))
            if not is_in_cell:
                cells = (cell.replace('"', '""') for cell in row.split("\t"))
                line = "\t".join(f'"{cell}"' for cell in cells) + line[len(row) :]
        yield line


def _is_row(line: str, width: int) -> bool:
    return width > 1 and line.count("\t") == width - 1


def _never_quotes(head: Sequence[str], width: int) -> bool:
    """A program that quotes leaves no quote bare, and doubles those inside a cell."""
    rows = [line for line in head if line.strip()]
    if not rows or '"' in rows[0] or not all(_is_row(line, width) for line in rows):
        return False
    cells = [cell for line in rows if '"' in line for cell in line.split("\t") if '"' in cell]
    quoted = [cell for cell in cells if _QUOTED_CELL.fullmatch(cell)]
    return len(quoted) < len(cells) and not any('""' in cell[1:-1] for cell in quoted)
