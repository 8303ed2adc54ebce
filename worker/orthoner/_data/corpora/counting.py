"""The ways in which labelling tools count offsets, and the way from each to code points."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import regex

from orthoner._base.arrays import Ints
from orthoner._base.errors import SetupError
from orthoner._base.settings import listed

NO_PLACE = -1
CODE_POINTS = "codepoint"
_MEANINGS = {
    CODE_POINTS: "count code points",
    "utf16": "count UTF-16 units, as browsers do",
    "utf8": "count bytes of UTF-8",
    "grapheme": "count a letter with its marks, or an emoji sequence, as one",
    "crlf-as-one": "count CRLF as one character",
    "lf-as-two": "count a line break as two characters",
    "inclusive-end": "end on the last character, and not after it",
    "from-one": "start from 1",
}
_UNITS = {CODE_POINTS, "utf16", "utf8", "grapheme"}
_BEYOND_16_BITS = regex.compile("[\U00010000-\U0010ffff]")
BROWSER_COUNTINGS = ("utf16", "crlf-as-one", "utf16,crlf-as-one")
SHIFTED_COUNTINGS = ("inclusive-end", "from-one", "from-one,inclusive-end")
# The likeliest first.
COUNTINGS = (CODE_POINTS, *BROWSER_COUNTINGS, "lf-as-two", "utf8", "grapheme", *SHIFTED_COUNTINGS)

Bounds = tuple[int, int]


@cache
def parts_of(counting: str) -> frozenset[str]:
    """Raises SetupError unless it is a value of `--gold-offsets`."""
    parts = frozenset(listed(counting.lower().replace("utf-", "utf")))
    if not parts <= _MEANINGS.keys() or len(parts & _UNITS) > 1:
        raise SetupError(
            f"--gold-offsets {counting!r}: give one of {', '.join(sorted(_UNITS))}, and with "
            f"commas any of {', '.join(sorted(_MEANINGS.keys() - _UNITS))}."
        )
    return parts


def likely_cause(counting: str) -> str:
    meaning = ", and ".join(_MEANINGS[part] for part in listed(counting))
    return f"The offsets seem to {meaning}. If so, add --gold-offsets {counting}"


def in_code_points(text: str, spans: Sequence[Bounds], counting: str) -> list[Bounds]:
    """An offset outside the text, or inside a character, becomes NO_PLACE."""
    parts = parts_of(counting)
    first, last = "from-one" in parts, "inclusive-end" in parts
    offsets = [edge for start, end in spans for edge in (start - first, end - first + last)]
    edges = _edges(text, parts)
    if edges is None:
        places = [offset if 0 <= offset <= len(text) else NO_PLACE for offset in offsets]
    else:
        wanted = np.array([offset if 0 <= offset < 2**40 else NO_PLACE for offset in offsets])
        found = np.searchsorted(edges, wanted, side="right") - 1
        places = np.where(edges[found] == wanted, found, NO_PLACE).tolist()
    return list(zip(places[::2], places[1::2], strict=True))


def _edges(text: str, parts: frozenset[str]) -> Ints | None:
    """The count before each code point, and at the end. None where it equals the index."""
    has_pairs = "utf16" in parts and _BEYOND_16_BITS.search(text)
    has_units = has_pairs or (not text.isascii() and parts & {"utf8", "grapheme"})
    has_breaks = "\n" in text and parts & {"crlf-as-one", "lf-as-two", "grapheme"}
    if not (has_units or has_breaks):
        return None
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    steps = [0x10000] if "utf16" in parts else [0x80, 0x800, 0x10000] if "utf8" in parts else []
    widths = 1 + np.searchsorted(steps, points, side="right")
    if "grapheme" in parts:
        widths[:] = 0
        widths[[cluster.start() for cluster in regex.finditer(r"\X", text)]] = 1
    is_feed, follows_return = points == ord("\n"), np.append(False, points[:-1] == ord("\r"))
    if "crlf-as-one" in parts:
        widths[is_feed & follows_return] = 0
    if "lf-as-two" in parts:
        widths[is_feed & ~follows_return] = 2
    return np.append(0, widths.cumsum())
