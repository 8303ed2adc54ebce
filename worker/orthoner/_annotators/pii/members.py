"""The name of a record's member, or of a table's column, as a cue for its value."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from orthoner._annotators.pii.cues import cues_in, folded, words
from orthoner._annotators.pii.dates import NUMERIC_DATE
from orthoner._annotators.pii.stated_values import is_placeholder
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
_PHONE = re.compile(r"(?!\d+\.\d*[1-9]\d*$)(?:\D{0,6}\d){5}.{0,40}")  # but no fraction


def _has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))


def _is_token(value: str) -> bool:
    return " " not in value and not (is_placeholder(value) or _DATE.match(value))


def _is_code(value: str) -> bool:
    return len(value) <= 64 and (_has_digit(value) or (_is_token(value) and len(value) > 4))


def _is_filled(value: str) -> bool:
    return value.strip("*•").lower() not in ("", "null", "none", "true", "false")


def _is_login(value: str) -> bool:
    is_name = _is_token(value) or (" " in value and not _has_digit(value))
    return is_name and folded(value) not in words("shared_logins")


# The first kind of cue that fits gives the label, and the test that the whole value must pass.
_WHOLE_VALUES: list[tuple[str, str, Callable[[str], bool]]] = [
    ("password", "SECRET", _is_filled),
    ("passcode", "SECRET", _has_digit),
    ("key", "SECRET", lambda value: len(value) >= 8 and _is_filled(value)),
    ("birth", "BIRTH_DATE", _has_digit),
    ("phone", "PHONE", lambda value: len(value) <= 64 and bool(_PHONE.fullmatch(value))),
    ("document", "ID", _is_code),
    ("acronym", "ID", lambda value: len(value) >= 7 and _has_digit(value)),
    ("person_number", "ID", _is_code),
    ("login", "USERNAME", _is_login),
    ("user", "USERNAME", lambda value: " " not in value and _is_login(value)),
    ("postcode", "ADDRESS", lambda value: len(value) <= 10 and _has_digit(value)),
    ("street_field", "ADDRESS", _is_filled),
    ("flat", "ADDRESS", _has_digit),
    ("box", "ADDRESS", _has_digit),
    ("address", "ADDRESS", lambda value: " " in value or not value.isascii()),
]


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
    heading = f"{' '.join(name).lower()}: "
    cues = [cue for cue in cues_in(heading) if "id" not in cue.kinds or cue.start == 0]
    if not cues:
        return Member()
    # For the whole value, its last cue must be its head: not `password_policy` or `phone_model`.
    kinds, rest = set(cues[-1].kinds), heading[cues[-1].end : -2].split()
    if not all(map(_is_general, rest)) or ("date" in rest and "birth" not in kinds):
        return Member(heading)
    if "number" in kinds or any(folded(word) in words("number") for word in name):
        is_phone = any("phone" in cue.kinds for cue in cues)
        if kinds & {"holder", "user", "card"}:
            kinds.add("phone" if is_phone else "person_number")
        if "address" in kinds:
            kinds.add("street_field")
    whole = ((label, fits) for kind, label, fits in _WHOLE_VALUES if kind in kinds)
    return Member(heading, *next(whole, ()))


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
                is_likely = _has_digit(value) or (" " not in value and column.label != "ADDRESS")
                if column.label and value and is_likely and column.fits(value):
                    start = cell.start(1) + cell[1].index(value)
                    yield start, start + len(value), column.label


def _is_general(word: str) -> bool:
    return word.lower() in _GENERAL or folded(word) in words("number")
