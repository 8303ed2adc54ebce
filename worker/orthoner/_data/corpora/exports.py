"""What labelling tools wrap around their documents, taken off to leave one object for each."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from orthoner._base.errors import SetupError
from orthoner._messages.json_values import parse_value

MAX_JSON_FILE_CHARACTERS = 256 * 1024 * 1024
_ONE_VALUE = re.compile(r'\[\s*(\{|\[\s*")|[\[{][ \t]*\n|\{\s*"classes"\s*:[^\n]*,[ \t]*\n')
_WRAPPED_KEYS = ("annotations", "data", "examples", "sentences")


def is_one_json_value(head: Sequence[str]) -> bool:
    """An array of documents, an object over several lines, or one that wraps the documents."""
    start = "\n".join(head[:50]).strip()
    if _ONE_VALUE.match(start):
        return True
    with suppress(orjson.JSONDecodeError):
        return start.startswith("{") and bool(_wrapped(parse_value(start)))
    return False


def whole_json(path: Path, lines: Iterable[tuple[int, str]]) -> Any:
    """Of a file that is one JSON value, which has to be read whole."""
    parts, size = [], 0
    for _, line in lines:
        parts.append(line.rstrip("\r\n"))
        size += len(line)
        if size > MAX_JSON_FILE_CHARACTERS:
            raise SetupError(
                f"{path} is one JSON value of over {MAX_JSON_FILE_CHARACTERS:,} characters. "
                "Convert it to JSON Lines, which has no such limit."
            )
    return parse_json(path, 1, "\n".join(parts))


def parse_json(path: Path, first_line: int, text: str) -> Any:
    try:
        return parse_value(text, is_exact=True)
    except orjson.JSONDecodeError as error:
        raise SetupError(
            f"{path}:{first_line + error.lineno - 1}: not valid JSON ({error.msg}). "
            "Give one array of objects, or one object on each line."
        ) from error


def entries_in(value: Any) -> list[Any]:
    return value if isinstance(value, list) and not _is_pair(value) else _wrapped(value) or [value]


def is_exported(entry: object) -> bool:
    """Whether a line of JSON needs `unwrapped`. Plenty of other messages have a `data` too."""
    has_regions = isinstance(entry, dict) and not {"annotations", "completions"}.isdisjoint(entry)
    return _is_pair(entry) or (has_regions and _is_task(entry))


def unwrapped(entry: Any, text_field: str) -> Any:
    if _is_pair(entry):
        text, marks = entry
        return (marks if isinstance(marks, dict) else {"entities": marks}) | {text_field: text}
    return entry["data"] | entry if _is_task(entry) else entry


def _is_task(entry: Any) -> bool:
    """Label Studio keeps the document under `data`."""
    return isinstance(entry, dict) and isinstance(entry.get("data"), dict)


def _is_pair(entry: object) -> bool:
    """spaCy's `[text, {"entities": [...]}]`."""
    match entry:
        case [str(), {"entities": _} | list()]:
            return True
    return False


def _wrapped(value: object) -> list[Any]:
    """The entries of `{"classes": [...], "annotations": [...]}`. A skipped text is null there."""
    for key in _WRAPPED_KEYS if isinstance(value, dict) and "text" not in value else ():
        found = value.get(key)  # type: ignore[attr-defined]
        entries = [each for each in found if each is not None] if isinstance(found, list) else []
        if entries and (_is_pair(entries[0]) or _has_tokens(entries[0])):
            return entries
    return []


def _has_tokens(entry: object) -> bool:
    return isinstance(entry, dict) and "tokens" in entry and len(entry) > 1
