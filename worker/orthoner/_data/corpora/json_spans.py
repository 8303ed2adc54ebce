"""Gold spans as they are written: in our own form, and by doccano, Label Studio, Prodigy, spaCy."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from orthoner._data.corpora.list_cells import list_in
from orthoner._data.corpora.token_lists import token_lists

_LIST_KEYS = ("entities", "spans", "ents", "label", "labels", "ner", "annotations")
_EXPECTED = 'expected gold spans such as "entities": [{"start": 0, "end": 4, "label": "LOC"}]'
_BROKEN_CELL = "the list of spans is not valid JSON. Export it again, and leave the cell as it is"


class Mark(NamedTuple):
    """A span in its tool's own counting. `quoted` is its text, and `field` the text that has it."""

    start: int
    end: int
    label: str
    quoted: str | None = None
    field: str | None = None


def with_plain_keys(item: Mapping[str, Any]) -> dict[str, Any]:
    """A table's `Annotation ID` is `annotation_id`. A key that is spelled so already wins."""
    plain = {key: key.lower().replace(" ", "_") for key in item}
    return {key if name in item else name: item[key] for key, name in plain.items()}


def has_gold(item: Mapping[str, Any]) -> bool:
    has_list = any(list_in(item.get(key)) is not None for key in _LIST_KEYS)
    omits_empty_list = "_input_hash" in item or "annotation_id" in item
    return has_list or omits_empty_list or "completions" in item or bool(token_lists(item))


def has_spans(item: Mapping[str, Any]) -> bool:
    return any(map(_holds_spans, (list_in(item.get(key)) for key in _LIST_KEYS)))


def marks_of(item: Mapping[str, Any]) -> list[Mark] | None:
    """None if the item was set aside, or never labelled. Raises ValueError with the remedy."""
    try:
        entries = _entries(item)
        return None if entries is None else marks_in(entries)
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(_EXPECTED) from error


def marks_in(entries: Iterable[Any]) -> list[Mark]:
    try:
        return [_mark(entry) for entry in entries]
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise ValueError(_EXPECTED) from error


def _entries(item: Mapping[str, Any]) -> list[Any] | None:
    if item.get("answer", "accept") != "accept":
        return None
    if "annotation_id" in item:
        return _flat_regions(item) or (None if item["annotation_id"] in ("", None) else [])
    cells = [cell for key in _LIST_KEYS if isinstance(cell := item.get(key), str)]
    if any(cell.lstrip().startswith("[") and list_in(cell) is None for cell in cells):
        raise ValueError(_BROKEN_CELL)
    if not (has_gold(item) or "" in cells):
        raise ValueError(_EXPECTED)
    if "data" in item and ("annotations" in item or "completions" in item):
        return _task_regions(item.get("annotations", item.get("completions")))
    lists = [found for key in _LIST_KEYS if (found := list_in(item.get(key)))]
    if token_lists(item):
        lists = list(filter(_holds_spans, lists))
    return next(iter(lists), [])


def _holds_spans(entries: list[Any] | None) -> bool:
    return bool(entries and isinstance(entries[0], dict | list | tuple))


def _task_regions(annotations: list[Any]) -> list[Any] | None:
    """Label Studio's JSON. The first annotation counts."""
    done = [each for each in annotations if not each.get("was_cancelled")]
    if not done:
        return None
    values = (each.get("value", {}) | {"field": each.get("to_name")} for each in done[0]["result"])
    return [value for value in values if "labels" in value]


def _flat_regions(item: Mapping[str, Any]) -> list[Any]:
    """Label Studio's CSV and JSON-MIN, where the project names the columns of spans."""
    regions = []
    for cell in item.values():
        entries = list_in(cell)
        if entries is None and isinstance(cell, str) and cell.startswith("[{") and "start" in cell:
            raise ValueError(_BROKEN_CELL)
        regions += [each for each in entries or () if isinstance(each, dict) and "labels" in each]
    # Relations have `labels` too.
    regions = [each for each in regions if "from_id" not in each]
    named = (list_in(item.get(key)) for key in _LIST_KEYS)
    return regions or next(filter(_holds_spans, named), None) or []


def _mark(entry: Any) -> Mark:
    if isinstance(entry, list | tuple):
        start, end, label, *rest = entry
        quoted, field = None, None
        if rest[1:]:
            raise ValueError(entry)
    else:
        start, end = entry.get("span") or (
            entry.get(name, entry.get(f"{name}_offset", entry.get(f"{name}_char")))
            for name in ("start", "end")
        )
        label = entry.get("label") or entry.get("type") or entry["labels"][0]
        quoted, field = (_text_or_none(entry.get(key)) for key in ("text", "field"))
    return Mark(_offset(start), _offset(end), str.strip(label), quoted, field)


def _text_or_none(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _offset(value: Any) -> int:
    """Data frames and spreadsheets write 5 as 5.0 or "5"."""
    if isinstance(value, bool) or not float(value).is_integer():
        raise ValueError(value)
    return int(float(value))
