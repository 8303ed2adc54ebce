"""A text as it reads, without markup and character references, and the way back to its offsets."""

import html
import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from heapq import merge
from html.entities import html5
from typing import Literal, Protocol

from orthoner._text.html import Edit, html_edits

Markup = Literal["none", "html"]

# Feeds often escape twice, and sloppy pages leave out the semicolon.
_REFERENCE = re.compile(
    r"&(?:amp;){0,2}(?:(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});"
    r"|(amp|nbsp|quot)(?![\w=]))"
)


class Reading(Protocol):
    """A text as it is read, and the way back to its `original`."""

    original: str
    text: str

    def original_span(self, start: int, end: int) -> tuple[int, int]: ...


class PlainText:
    """`edits` are in order and apart."""

    def __init__(self, original: str, edits: Iterable[Edit]) -> None:
        self.original = original
        # For each edit: where its replacement starts and ends, and what it replaced.
        self._starts, self._ends = array("q", [0]), array("q", [0])
        self._original_starts, self._original_ends = array("q", [0]), array("q", [0])
        parts: list[str] = []
        for start, end, replacement in edits:
            kept = original[self._original_ends[-1] : start]
            parts += (kept, replacement)
            self._starts.append(self._ends[-1] + len(kept))
            self._ends.append(self._starts[-1] + len(replacement))
            self._original_starts.append(start)
            self._original_ends.append(end)
        self.text = "".join(parts) + original[self._original_ends[-1] :]

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        """From the span's first character to its last, so without the tags around it."""
        return self._origin(start)[0], self._origin(end - 1)[1]

    def _origin(self, offset: int) -> tuple[int, int]:
        edit = bisect_right(self._starts, offset) - 1
        if offset < self._ends[edit]:
            return self._original_starts[edit], self._original_ends[edit]
        start = self._original_ends[edit] + offset - self._ends[edit]
        return start, start + 1


def plain_text(text: str, markup: Markup) -> PlainText | None:
    """None for a text that reads as it stands."""
    has_tags = markup == "html" and "<" in text
    if not (has_tags or ("&" in text and _REFERENCE.search(text))):
        return None
    edits = merge(html_edits(text) if has_tags else (), _references(text))
    return PlainText(text, _apart(edits))


def _references(text: str) -> Iterator[Edit]:
    for match in _REFERENCE.finditer(text):
        name = match[1] or match[2]
        if name.startswith("#") or f"{name};" in html5:
            # One character for each, so that two spans never share a reference.
            yield match.start(), match.end(), html.unescape(f"&{name};")[:1]
        elif match[0].startswith("&amp;"):
            yield match.start(), match.start() + len("&amp;"), "&"


def _apart(edits: Iterable[Edit]) -> Iterator[Edit]:
    """Leaves out the references inside tags and scripts."""
    done = 0
    for edit in edits:
        if edit[0] >= done:
            yield edit
            done = edit[1]
