"""Ways to read a text whose lines a mail program may have wrapped.

Nothing tells a wrap from the end of a line, so the scanner reads such a text both ways.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple

from orthoner._annotators.pii.cues import UNSPACED
from orthoner._annotators.pii.normalise import Normalised
from orthoner._annotators.pii.scan_text import TAKEN, without
from orthoner._annotators.rule_finder import Match

# A label goes on with its value, and a question with its answer. Any other line may go on too,
# but not after a blank line, nor with a label, a list's item, a log's time or a table's row.
_WRAP = re.compile(
    r"\n(?:(?<=\?\n)\n?|(?<=:\n)\n?+(?![^\W\d][\w ]{0,24}(?::\s|=))"
    r"|(?<![\n:]\n)(?!\n|[^\W\da-z][^\d\n:]{0,24}:(?!//)|[A-Z_]{2,40}=|\d\d?[.)] [^\W\d]|[-*•] \D"
    r"|\d{4}-\d\d-\d\d[ T]\d\d:|\d\d:\d\d"
    r"|\||[^\n\t]{0,80}+\t|(?:[^\n,;]{0,40}+(?<=[!-~])[,;](?!\d{3}\b)(?=[!-~])){2}))"
)
# A line may be cut at a joining sign, or anywhere in a script without spaces.
_IN_TOKEN = re.compile(
    r"(?<=\w[-@/_+])\n\w|(?<=\w)\n(?:[-._/]\w|@[\w.-]{4,64}+(?!\())|(?<=\d\.)(?<!\d{4}\.)\n\d"
    rf"|(?<=[{UNSPACED}])\n|\n[{UNSPACED}]"
)
_BETWEEN_TOKENS = re.compile(r"\n(?<=\S\n)(?=(?P<next>\S{1,40}))")
_REACH = 40
_CODE = re.compile(r"[\d@_]|[a-z][.:A-Z-]\w")
_MAILBOX = re.compile(r"(?!www\.)[a-z][\w.+-]*")
# What may follow the first part of a value, where that part would pass for a whole one.
_RESTS = {
    "SECRET": re.compile(r"(?=.*\d|.+[A-Z])[\w+/=.-]+\W?"),
    "EMAIL": re.compile(r"(?:[a-z]{0,7}(?<!www)(?:\.[a-z]{2,3}){1,2})\W?"),
}


class Unwrapped(NamedTuple):
    reading: Normalised
    wraps: list[int]  # where its lines ended


def unwrapped(text: str, known: Sequence[Match]) -> Unwrapped | None:
    """With a space for each break that may be a wrap, or nothing inside a token. None for none."""
    ends = {end for _, end, _ in known}

    def joint(wrap: re.Match[str]) -> str:
        ends_sentence = wrap.start() - 1 in ends and text[wrap.start() - 1] == "."
        return "" if _IN_TOKEN.match(text, wrap.start()) and not ends_sentence else " "

    return _without_breaks(text, known, _WRAP, joint)


def glued(text: str, known: Sequence[Match]) -> Unwrapped | None:
    """With nothing for each break at which a fixed width may have cut a code in two.

    It leaves those beside a whole value, of which `known` has the ones found so far.
    """
    starts, labels = {start for start, _, _ in known}, {end: label for _, end, label in known}

    def is_cut(at: int, following: str) -> bool:
        last = text[max(at - _REACH, 0) : at].rsplit(None, 1)[-1]
        if "(" in following or (at - 1 in labels and not last[-1].isalnum()):
            return False
        if at in labels:
            return labels[at] in _RESTS and bool(_RESTS[labels[at]].fullmatch(following))
        if at + 1 in starts:
            return bool(_MAILBOX.fullmatch(last) and (_CODE.search(last) or len(last) == 1))
        return bool(_CODE.search(last) or (len(last) < 8 and _CODE.search(following)))

    def joint(wrap: re.Match[str]) -> str:
        return "" if is_cut(wrap.start(), wrap["next"]) else "\n"

    return _without_breaks(text, known, _BETWEEN_TOKENS, joint)


def _without_breaks(
    text: str,
    known: Sequence[Match],
    breaks: re.Pattern[str],
    joint: Callable[[re.Match[str]], str],
) -> Unwrapped | None:
    # No wrap touches a value that stands between two others on its line.
    triples = zip(known, known[1:], known[2:], strict=False)
    inner = (own[:2] for last, own, after in triples if text.find("\n", last[0], after[1]) < 0)
    reading = Normalised(without(text, inner))
    wraps: list[int] = []
    removed = 0

    def replacement(wrap: re.Match[str]) -> str:
        nonlocal removed
        new = joint(wrap)
        if new != wrap[0]:
            wraps.append(wrap.start() - removed)
        removed += len(wrap[0]) - len(new)
        return new

    if not reading.replace(breaks, replacement):
        return None
    # The lines without a wrap have been read already.
    lines, start = reading.text.split("\n"), 0
    for index, line in enumerate(lines):
        if bisect_left(wraps, start) == bisect_right(wraps, start + len(line)):
            lines[index] = TAKEN * len(line)
        start += len(line) + 1
    reading.text = "\n".join(lines)
    return Unwrapped(reading, wraps)
