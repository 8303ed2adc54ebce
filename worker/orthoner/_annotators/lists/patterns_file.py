"""A file of patterns: a label and a regular expression on each line, in either order."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import re2

from orthoner._base.errors import SetupError
from orthoner._base.files import read_lines

MAX_PATTERNS = 1000
MAX_PATTERN_CHARACTERS = 100_000
_MAX_INSTRUCTIONS = 5_000_000  # of RE2's programs together, which take about 40 bytes each

_LABEL = r'(?P<quote>"?)(?P<label>[^\W\d][\w-]{0,63})(?P=quote)'
_HEADING = re.compile(r'(?i)("?(labels?|type|patterns?|regexp?|expression)"?([\s,;]+|$)){2}')
# An expression may hold any of the delimiters, so a line is split beside its label.
_LAYOUTS = [
    *(
        (re.compile(layout), delimiter)
        for delimiter in "\t,;"
        for layout in (
            rf"{_LABEL} *{delimiter}\s*(?P<pattern>.+)",
            rf"(?P<pattern>.*\S)\s*{delimiter} *{_LABEL}{delimiter}*",
        )
    ),
    (re.compile(rf"{_LABEL}(?::|\s*=)?\s+(?P<pattern>.+)"), " "),
]


def engine_options() -> re2.Options:
    options = re2.Options()
    options.log_errors, options.max_mem = False, 64 << 20
    return options


def read_patterns(path: Path) -> list[tuple[str, str]]:
    """Each label with its expression. Blank lines, `# comment` and a heading row are skipped."""
    stripped = ((number, line.strip()) for number, line in read_lines(path))
    lines = dict(islice((each for each in stripped if _is_entry(each[1])), MAX_PATTERNS + 1))
    if not 0 < len(lines) <= MAX_PATTERNS:
        raise SetupError(
            f"{path} must hold 1 to {MAX_PATTERNS:,} patterns, in lines such as `ORDER,A-\\d{{6}}`."
        )
    for number in (n for n, line in lines.items() if len(line) > MAX_PATTERN_CHARACTERS):
        raise SetupError(
            f"{path}:{number}: the line is over {MAX_PATTERN_CHARACTERS:,} characters. "
            "Give a list of words as --names."
        )
    layout, delimiter = max(_LAYOUTS, key=lambda each: _fit(each[0], list(lines.values())))
    entries = []
    for number, line in lines.items():
        if not (match := layout.fullmatch(line)):
            raise SetupError(
                f"{path}:{number}: expected a label and a regular expression, as in "
                "`ORDER,A-\\d{6}`, and alike on every line. Put `# ` before a title."
            )
        entries.append((match["label"], _unquoted(match, delimiter), f"{path}:{number}"))
    return _checked(entries)


def checked_patterns(entries: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Labels and expressions that come from no file. Raises SetupError at a bad one."""
    if len(entries) > MAX_PATTERNS or any(len(e[1]) > MAX_PATTERN_CHARACTERS for e in entries):
        raise SetupError(
            f"patterns: give at most {MAX_PATTERNS:,}, of {MAX_PATTERN_CHARACTERS:,} characters."
        )
    for label in (label for label, _ in entries if not re.fullmatch(_LABEL, label)):
        raise SetupError(f"patterns: {label!r} is no label. Put the label first, as in ORDER.")
    return _checked([(label, pattern, f"patterns, {label}") for label, pattern in entries])


def _is_entry(line: str) -> bool:
    is_heading = _HEADING.fullmatch(line)
    return bool(line.strip(",;")) and not (is_heading or line.startswith(("# ", "sep=")))


def _fit(layout: re.Pattern[str], lines: Sequence[str]) -> tuple[int, int]:
    """How many lines it reads, and how many of their labels are in capitals."""
    labels = [match["label"] for match in map(layout.fullmatch, lines) if match]
    return len(labels), sum(map(str.isupper, labels))


def _unquoted(match: re.Match[str], delimiter: str) -> str:
    """Quotes are part of the expression, unless a spreadsheet would have put them there."""
    cell = re.fullmatch(r'"((?:[^"]|"")*)"', match["pattern"])
    if cell and (match["quote"] or delimiter in cell[1] or '""' in cell[1]):
        return cell[1].replace('""', '"')
    return match["pattern"]


def _checked(entries: Sequence[tuple[str, str, str]]) -> list[tuple[str, str]]:
    """Takes each label and expression with its place, for the error."""
    instructions = 0
    for _, pattern, place in entries:
        instructions += _program_size(pattern, place)
        if instructions > _MAX_INSTRUCTIONS:
            raise SetupError(f"{place}: the patterns so far are too large. Use smaller repeats.")
    return [(label, pattern) for label, pattern, _ in entries]


def _program_size(pattern: str, place: str) -> int:
    try:
        compiled = re2.compile(pattern, engine_options())
    except re2.error as error:
        raise SetupError(
            f"{place}: {error.args[0].decode(errors='replace')}. Write it for RE2, which has no "
            "look-around or back-references. To match only a part, name it: (?P<entity>...)."
        ) from error
    if compiled.fullmatch(""):
        raise SetupError(f"{place}: the expression matches an empty text. Try + in place of *.")
    return int(compiled.programsize)
