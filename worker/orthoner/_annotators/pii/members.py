"""The name of a record's member, or of a table's column, as a cue for its value."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from orthoner._annotators.pii.credentials import is_placeholder
from orthoner._annotators.pii.cues import cues_in, folded, words
from orthoner._annotators.pii.dates import NUMERIC_DATE
from orthoner._annotators.rule_finder import Match
from orthoner._text.words import word_set

_LONGEST_NAME = 120
_WORD_EDGE = re.compile(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
# Words that say nothing of what a value is, so that the ones before them count.
_GENERAL = word_set(
    "value values val text str string raw plain hash hashed full formatted line lines primary"
    " secondary home work old new confirm confirmation date year month day last digits"
)
_COLUMN = r' ?"?[^\W\d]\w{0,30}+(?:[ .-]\w{1,20}+){0,2}\.?"? *+'
_HEADING = re.compile(
    rf"(?m)^(?:\| ?)?{_COLUMN}(?P<delimiter>[,;\t|]){_COLUMN}(?:(?P=delimiter){_COLUMN})*+\|?$"
)
_LINE = re.compile(r"\n[^\n]+")
_CELLS = {each: re.compile(rf'(?:(?<=\n)|[{each}])( ?"[^"]*"|[^{each}]*)') for each in ",;\t|"}
_DATE = re.compile(NUMERIC_DATE)
_MOSTLY_DIGITS = re.compile(r"(?:\D{0,6}\d){5}.{0,40}")


def _has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))


def _is_token(value: str) -> bool:
    return " " not in value and not (is_placeholder(value) or _DATE.match(value))


def _is_code(value: str) -> bool:
    return len(value) <= 64 and (_has_digit(value) or (_is_token(value) and len(value) > 4))


def _is_secret(value: str) -> bool:
    return value.strip("*•").lower() not in ("", "null", "none", "true", "false")


# The first cue that fits gives the label, and the test that the whole value must pass.
_WHOLE_VALUES: list[tuple[str, str, Callable[[str], bool]]] = [
    ("password", "SECRET", _is_secret),
    ("passcode", "SECRET", _has_digit),
    ("key", "SECRET", lambda value: len(value) >= 6 and _is_secret(value)),
    ("birth", "BIRTH_DATE", _has_digit),
    ("phone", "PHONE", lambda value: bool(_MOSTLY_DIGITS.fullmatch(value))),
    ("login", "USERNAME", lambda value: _is_token(value) or not _has_digit(value) and " " in value),
    ("document", "ID", _is_code),
    ("number", "ID", _is_code),
    ("user", "USERNAME", _is_token),
    ("postcode", "ADDRESS", _has_digit),
    ("street", "ADDRESS", _is_secret),
    ("address", "ADDRESS", lambda value: " " in value or not value.isascii()),
]
_STREETS = frozenset({"street_field", "flat", "box"})


class Member(NamedTuple):
    heading: str = ""  # to be read before the value
    label: str = ""  # of the whole value, if that `fits`
    fits: Callable[[str], bool] = bool


@lru_cache(maxsize=4096)
def member_named(path: str) -> Member:
    """`path` is a name or a dotted path, such as `billing.streetAddress`."""
    steps = [_WORD_EDGE.sub(" ", step).split() for step in path[-_LONGEST_NAME:].split(".")]
    name: list[str] = []
    for step in reversed(steps):  # "customer.id" reads as "customer id".
        name = [*step, *name]
        if not all(map(_is_general, name)):
            break
    heading = " ".join(name).lower()
    cues = [cue for cue in cues_in(heading) if "id" not in cue.kinds or cue.start == 0]
    if not cues:
        return Member()
    # Its last cue must be its head: not `password_policy`, nor `phone_model`.
    cue, kinds = cues[-1], set(cues[-1].kinds)
    rest = heading[cue.end :].split()
    if not all(map(_is_general, rest)):
        return Member()
    is_numbered = "number" in kinds or any(folded(word) in words("number") for word in name)
    kinds.discard("number")
    if is_numbered and kinds & {"holder", "user", "card"} and "document" not in kinds:
        kinds = {"phone"} if any("phone" in each.kinds for each in cues) else {"number"}
    if kinds & _STREETS or heading.startswith(("street", "address line"), cue.start):
        kinds.add("street")
    for kind, label, fits in _WHOLE_VALUES:
        if kind in kinds and not ("date" in rest and kind != "birth"):
            return Member(f"{heading}: ", label, fits)
    return Member(f"{heading}: ")


def cells_in(text: str) -> Iterator[Match]:
    """Those that their column's name marks, in a table with commas, semicolons, tabs or bars."""
    done = 0
    while heading := _HEADING.search(text, done):
        done, delimiter = heading.end(), heading["delimiter"]
        columns = [member_named(name) for name in heading[0].split(delimiter)]
        while any(each.label for each in columns) and (line := _LINE.match(text, done)):
            cells = list(_CELLS[delimiter].finditer(text, line.start() + 1, line.end()))
            if len(cells) != len(columns):
                break
            done = line.end()
            for column, cell in zip(columns, cells, strict=True):
                value = cell[1].strip(' "')
                # A wrapped sentence may look like a heading, but few hold a digit there.
                is_likely = _has_digit(value) or (value.isalpha() and column.label != "ADDRESS")
                if column.label and is_likely and column.fits(value):
                    start = cell.start(1) + cell[1].index(value)
                    yield start, start + len(value), column.label


def _is_general(word: str) -> bool:
    return word.lower() in _GENERAL or folded(word) in words("number")
