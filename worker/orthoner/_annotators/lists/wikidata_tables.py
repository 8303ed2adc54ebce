"""Lists of names from Wikidata: what its Query Service exports, and the table of ParaNames."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec

from orthoner._annotators.label_kinds import kind_of
from orthoner._annotators.lists.entries import ListedName
from orthoner._base.errors import SetupError

Row = tuple[int, list[str]]  # a line's number and its cells

_ITEM = re.compile(r"<?(?:https?://www\.wikidata\.org/(?:entity|wiki)/|wd:)?(Q\d+)>?")
_LITERAL = re.compile(r'"(.*)"(?:@[\w-]+|\^\^<\S+>)')  # as SPARQL's own TSV has it
_LABEL = re.compile(r"[A-Z][A-Z_]+")
_PARANAMES = ("wikidata_id", "eng", "label", "type")
_NAME_HEADINGS = ("label", "name", "alias", "altlabel")
_CLASS_HEADINGS = ("type", "kind", "class", "instanceof", "instance_of")
_CLASSES = {"Q5": "PER", "Q43229": "ORG", "Q4830453": "ORG", "business": "ORG"}
# The label service joins aliases with commas, and so parts "Apple, Inc." too.
_ALIAS_END = re.compile(r"(?i), (?!(?:inc|ltd|llc|co|corp|plc|jr|sr|s\.?a|ii+)\.?(?:,|$))")
_SAMPLE_ROWS, _MOST_COLUMNS = 1000, 200


def check_width(path: Path, heading: Sequence[str]) -> None:
    if len(heading) > _MOST_COLUMNS:
        raise SetupError(f"{path} has over {_MOST_COLUMNS} columns. Give one name on each row.")


def is_wikidata_heading(cells: Sequence[str], next_cells: Sequence[str]) -> bool:
    headings = _headings(cells)
    if set(_PARANAMES) <= set(headings):
        return True
    if any(f"{each}label" in headings for each in headings if each):
        return True
    # A list of one's own may have Wikidata's addresses as its ids.
    has_item = any("wikidata.org/entity/" in each for each in next_cells)
    return has_item and all(map(str.isidentifier, headings)) and "id" not in headings


def names_in_table(path: Path, heading: Sequence[str], rows: Iterable[Row]) -> Iterator[ListedName]:
    headings = _headings(heading)
    checked = (_padded(path, row, len(headings)) for row in rows)
    if set(_PARANAMES) <= set(headings):
        return _paranames(path, [headings.index(each) for each in _PARANAMES], checked)
    return _query_results(path, headings, checked)


def table_in_json(path: Path, text: str) -> tuple[list[str], list[Row]]:
    """Of the plain export, which is a list of rows, or of SPARQL's own JSON."""
    try:
        found = msgspec.json.decode(text)
        if isinstance(found, dict):
            found = found["results"]["bindings"]
        rows = msgspec.convert(found, list[dict[str, str | dict[str, Any]]])
        values = [
            {k: v if isinstance(v, str) else str(v["value"]) for k, v in r.items()} for r in rows
        ]
    except (msgspec.DecodeError, KeyError, TypeError, RecursionError) as error:
        raise SetupError(
            f"{path} is not the JSON that the Wikidata Query Service exports, or is cut off "
            f"({error}). Download it again, or write lines such as `Acme Ltd,ORG`."
        ) from error
    heading = list(dict.fromkeys(chain(*values)))
    check_width(path, heading)
    return heading, [(at, [row.get(k, "") for k in heading]) for at, row in enumerate(values, 1)]


def _headings(cells: Sequence[str]) -> list[str]:
    return [each.removeprefix("?").lower() for each in cells]


def _padded(path: Path, row: Row, width: int) -> Row:
    number, cells = row
    if len(cells) > width:
        raise SetupError(f"{path}:{number}: the row has more cells than the heading. Quote them.")
    return number, cells + [""] * (width - len(cells))


def _paranames(path: Path, columns: Sequence[int], rows: Iterable[Row]) -> Iterator[ListedName]:
    for number, cells in rows:
        item, english, name, label = (cells[column] for column in columns)
        if name:
            yield _entry(name, kind_of(label), _id_in(path, number, item), english)


def _query_results(path: Path, headings: list[str], rows: Iterator[Row]) -> Iterator[ListedName]:
    sample = list(islice(rows, _SAMPLE_ROWS))
    columns = _QueryColumns(path, headings, [cells for _, cells in sample])
    aliases: list[ListedName] = []
    labels = set()
    for number, cells in chain(sample, rows):
        own_id, label = _id_in(path, number, cells[columns.item]), columns.label_in(cells)
        # The label service gives the id in place of a name that it lacks.
        names = [name for name in columns.names_in(cells) if not _ITEM.fullmatch(name)]
        if names:
            labels.add(names[0])
            yield _entry(names[0], label, own_id, names[0])
            aliases += (_entry(each, label, own_id, names[0]) for each in names[1:])
    yield from (each for each in aliases if each.text not in labels)  # An item's own name wins.


class _QueryColumns:
    """A query names its own columns, so their values must tell too."""

    def __init__(self, path: Path, headings: list[str], rows: Sequence[list[str]]) -> None:
        values = [[_text(row[at]) for row in rows if row[at]] for at in range(len(headings))]
        items = [at for at, own in enumerate(values) if own and _ITEM.fullmatch(own[0])]
        self.item = min(items, key=lambda at: headings[at] != "item", default=0)
        item = headings[self.item] if headings else ""
        self._classes = [
            at
            for at, each in enumerate(headings)
            if each.removesuffix("label") in _CLASS_HEADINGS
            or (each == "label" and all(map(_is_usual_label, values[at])))
        ]
        wanted = [f"{item}label", f"{item}_label", *_NAME_HEADINGS, f"{item}altlabel"]
        names = (headings.index(each) for each in wanted if each in headings)
        self._names = [(at, "alt" in headings[at]) for at in names if at not in self._classes]
        if rows and not (items and self._names):
            raise SetupError(
                f"{path} needs a column of items and one of their names. Export a query that "
                "begins `SELECT ?item ?itemLabel`."
            )

    def names_in(self, cells: Sequence[str]) -> Iterator[str]:
        for at, is_joined in self._names:
            if text := _text(cells[at]):
                yield from _ALIAS_END.split(text) if is_joined else [text]

    def label_in(self, cells: Sequence[str]) -> str:
        """Empty for a class that we do not know."""
        for text in (_text(cells[at]) for at in self._classes):
            name = item[1] if (item := _ITEM.fullmatch(text)) else text
            if _LABEL.fullmatch(label := _CLASSES.get(name) or kind_of(name)):
                return label
        return ""


def _is_usual_label(text: str) -> bool:
    return kind_of(text) in ("PER", "LOC", "ORG", "MISC", "PRODUCT", "EVENT", "WORK")


def _text(cell: str) -> str:
    literal = _LITERAL.fullmatch(cell)
    return re.sub(r"\\(.)", r"\1", literal[1]) if literal else cell


def _id_in(path: Path, number: int, cell: str) -> str:
    if not (item := _ITEM.fullmatch(cell)):
        raise SetupError(
            f"{path}:{number}: expected a Wikidata item, such as Q42. If the query ran out of "
            "time, the file ends in an error: ask for fewer rows."
        )
    return f"wikidata:{item[1]}"


def _entry(name: str, label: str, own_id: str, known_name: str) -> ListedName:
    """Nearly any word is the name of something in Wikidata, so one alone needs the model."""
    return ListedName(name, label, own_id, known_name, "" if " " in name else "model")
