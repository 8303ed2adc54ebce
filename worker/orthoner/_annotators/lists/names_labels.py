"""Telling a label from a name, in a file of names. Any word may be either, so the file decides."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import regex

from orthoner._annotators.lists.entries import ListedName, Match
from orthoner._base.errors import SetupError

log = logging.getLogger(__name__)

LABEL = regex.compile(r"\w[\w .:/-]{0,63}")  # Its \w takes in marks.
_USUAL_LABELS = re.compile(
    "O|PER|PERS|PERSON|LOC|LOCATION|GPE|FAC|PLACE|CITY|COUNTRY|ORG|ORGANI[SZ]ATION|COMPANY|MISC"
    "|PRODUCT|BRAND|EVENT|WORK|WORK_OF_ART|NORP|LAW|LANGUAGE|DATE|TIME|MONEY|PERCENT",
    re.IGNORECASE,
)
_LONGEST_SUFFIX = 4  # LLC, TX, SARL


class NameRow(NamedTuple):
    """`may_be_one_name` if both stand unquoted with a comma and a space, as `Bennett, Laura`."""

    line: int
    name: str
    label: str
    may_be_one_name: bool
    id: str = ""
    known_name: str = ""
    match: Match = ""


def is_usual_label(cell: str) -> bool:
    return bool(_USUAL_LABELS.fullmatch(cell))


def width_of(rows: Sequence[list[str]]) -> int:
    """Without a heading, further cells are notes only if they plainly follow the label."""
    wide = [row for row in rows if row[2:]]
    are_notes = 2 * len(wide) > len(rows) and all(
        (row[1].isupper() or is_usual_label(row[1])) and not is_usual_label(row[2]) for row in wide
    )
    return max(map(len, wide)) if are_notes else 2


def label_column(path: Path, rows: Sequence[list[str]]) -> int:
    """0 or 1, in a file without a heading. Raises SetupError if it could be either."""
    pairs = {(row[0], row[1]) for row in rows if row[1:]}
    columns = [[pair[side] for pair in pairs] for side in (0, 1)]
    usual = [sum(map(is_usual_label, column)) for column in columns]
    fitting = [sum(bool(LABEL.fullmatch(cell)) for cell in column) for column in columns]
    repeats = [len(column) - len(set(column)) for column in columns]
    capitals = [sum(map(str.isupper, column)) for column in columns]
    if usual[0] != usual[1]:
        return int(usual[1] > usual[0])
    if fitting[0] < fitting[1] or repeats[0] < repeats[1] or capitals[0] < capitals[1]:
        return 1
    if repeats[0] > repeats[1] and capitals[0] > capitals[1]:
        return 0
    doubt = f"{path}:1: either column could hold the labels."
    remedy = "Add a first line, `name,label` or `label,name`."
    if 3 * (repeats[0] - repeats[1]) > len(pairs):
        raise SetupError(f"{doubt} {remedy}")
    if 2 * (capitals[0] - capitals[1]) > len(pairs):  # `NASA,agency` is a sound file.
        log.warning("%s Taking the second. %s", doubt, remedy)
    return 1


def with_checked_labels(path: Path | str, rows: Sequence[NameRow]) -> list[ListedName]:
    """Raises SetupError at a row whose label seems to be none."""
    uses = Counter(row.label for row in rows)
    spelling = _spellings(uses)
    doubtful = {label for label in uses if spelling[label] == label and not is_usual_label(label)}
    vouched = {row.label for row in rows if not row.may_be_one_name}
    in_capitals = sum(count for label, count in uses.items() if label.isupper())
    for row in (row for row in rows if row.label in doubtful):
        place, is_alone = f"{path}:{row.line}", uses[row.label] == 1
        is_odd = not row.label.isupper() and 2 * in_capitals >= len(rows)
        # In a file that always has that space, it says nothing against a label like the others.
        is_typical = in_capitals == len(rows) or (not is_alone and 4 * uses[row.label] > len(rows))
        is_excused = row.label in vouched or (not vouched and not is_odd and is_typical)
        if not is_excused and _reads_as_one_name(row):
            raise SetupError(
                f"{place}: {row.label!r} seems to be part of the name, and not a label. Write "
                f'`"{row.name}, {row.label}",LABEL`, or leave out the space before a label.'
            )
        if is_alone and row.name.isupper() and (row.name in uses or is_usual_label(row.name)):
            raise SetupError(f"{place}: the name and the label seem to be swapped. Swap them back.")
        if is_alone and is_odd and row is rows[0]:
            raise SetupError(
                f"{place}: this seems to be a title or a heading. Put `# ` before it, or make it "
                f"`name,label`. If {row.label!r} is a label, write it in capitals like the others."
            )
        if is_alone and is_odd:
            log.warning(
                "%s: taking %r as a label, though the others are in capitals.", place, row.label
            )
    return [ListedName(row.name, spelling[row.label], *row[4:]) for row in rows]


def _reads_as_one_name(row: NameRow) -> bool:
    if row.label.isupper():
        return row.name.isupper() or len(row.label.rstrip(".")) <= _LONGEST_SUFFIX
    return not row.label.islower()


def _spellings(uses: Counter[str]) -> dict[str, str]:
    """`Org` and `ORG.` beside `ORG` are slips of the hand. Capitals win, and then the commonest."""
    keys = {label: normalize("NFKC", label).rstrip(".").casefold() for label in uses}
    ranked = sorted(uses, key=lambda x: (x == keys[x].upper(), uses[x]))
    best = {keys[label]: label for label in ranked}
    return {label: normalize("NFC", best[key]) for label, key in keys.items()}
