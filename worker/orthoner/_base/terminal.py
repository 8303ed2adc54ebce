"""Users' text on a terminal."""

import re
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

# Control codes could move the cursor or retitle the window, and overrides reorder the line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")

console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


def printable(text: str) -> str:
    return _UNSAFE.sub(" ", text)


def show_table(title: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Aligned, and never wrapped or cut to the window's width."""
    console.print(f"\n{printable(title)}", style="bold")
    cells = [[Text(printable(cell)) for cell in row] for row in ([columns, *rows] if rows else [])]
    widths = [max(cell.cell_len for cell in column) for column in zip(*cells, strict=True)]
    for row in cells:
        for index, (cell, width) in enumerate(zip(row, widths, strict=True)):
            cell.align("right" if index else "left", width)
        console.print(Text("  ").join(row))
