"""A summary as GitHub's Markdown, short enough for a comment on a pull request."""

import re
from collections.abc import Sequence

from orthoner._base.terminal import printable
from orthoner._evaluation.tables import Summary, Table

MAX_CHARACTERS = 60_000  # GitHub takes 65,536.
_MAX_ROWS = 100
_CELL_CHARACTERS, _NOTE_CHARACTERS = 300, 1000
# Markup, and what a forge makes a link, a mention, an emoji or a formula of.
_ACTIVE = re.compile(r"[\\`*_\[\]<>|&@#~$!]|:[^\s\d]|:\d+:|\.[^\W\d]|[A-Za-z]-\d")


def as_markdown(summary: Summary) -> str:
    blocks = [
        f"### {_text(summary.title, _CELL_CHARACTERS)}",
        *(_text(note, _NOTE_CHARACTERS) for note in summary.notes),
        *(block for table in summary.tables for block in _table(table)),
    ]
    whole = "\n\n".join(blocks)
    if len(whole) > MAX_CHARACTERS:
        whole = whole[:MAX_CHARACTERS].rpartition("\n")[0] + "\n\nThe rest is left out."
    return whole


def _table(table: Table) -> list[str]:
    blocks = [f"#### {_text(table.title, _CELL_CHARACTERS)}"]
    if table.rows:
        lines = [_row(table.columns), "|" + "---|" * len(table.columns)]
        blocks.append("\n".join(lines + [_row(row) for row in table.rows[:_MAX_ROWS]]))
    if (more := len(table.rows) - _MAX_ROWS) > 0:
        blocks.append(f"And {more:,} more.")
    return blocks


def _row(cells: Sequence[str]) -> str:
    # A bar ends a cell even in a code span.
    escaped = (_text(cell, _CELL_CHARACTERS).replace("|", "\\|") for cell in cells)
    return f"| {' | '.join(escaped)} |"


def _text(text: str, longest: int) -> str:
    """A backslash would not do: a forge finds mentions and links after it has parsed."""
    text = printable(text if len(text) <= longest else text[:longest] + "…")
    return " ".join(_code(word) if _ACTIVE.search(word) else word for word in text.split())


def _code(word: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", word)), default=0))
    padding = " " * ("`" in word)
    return fence + padding + word + padding + fence
