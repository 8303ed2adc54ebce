"""Dotted paths into a message. `*` is each element of an array, and a string may hold JSON."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import orjson

from orthoner._messages.json_values import MAX_VALUES, parse_value, too_many_values, value_count

EACH = "*"
MAX_ENCODINGS = 3  # how often one value may have been written into a string
_LISTED_DEPTH = 6
_OPENS_JSON = re.compile(r'\s*(?:[{["]|null\s*$)')


class Fields:
    """Of one message. `met_null` and `met_empty` say if a path has ended early in null or [].

    Its methods raise DocumentError if the strings on the way hold too many values.
    """

    __slots__ = ("_built", "_is_exact", "_parsed", "_root", "met_empty", "met_null")

    def __init__(self, root: Mapping[Any, object], is_exact: bool = False) -> None:
        self._root, self._is_exact = root, is_exact
        self._parsed: dict[str, object] = {}
        self._built = 0
        self.met_null = self.met_empty = False

    def at(self, path: str) -> object:
        """None if it is missing. With a `*`, a list."""
        if path in self._root or "." not in path:
            return self._root.get(path)
        found = [value for _, value in self.each_at(path)]
        return found if EACH in path.split(".") else next(iter(found), None)

    def each_at(self, path: str) -> Iterator[tuple[str, object]]:
        """The values that are there, each with its concrete path."""
        if path in self._root:
            return iter([(path, self._root[path])])
        return self._below(self._root, path.split("."), "")

    def text_paths(self) -> Iterator[str]:
        """Of every string."""
        return self._text_paths(self._root, ())

    def _below(self, value: object, names: Sequence[str], at: str) -> Iterator[tuple[str, object]]:
        if not names:
            yield at[1:], value
            return
        value, name, rest = self._opened(value), names[0], names[1:]
        if value is None:
            self.met_null = True
        elif isinstance(value, Mapping):
            if name in value:
                yield from self._below(value[name], rest, f"{at}.{name}")
        elif isinstance(value, list | tuple | np.ndarray):
            if name == EACH:
                self.met_empty |= not len(value)
                for index, each in enumerate(value):
                    if each is not None:
                        yield from self._below(each, rest, f"{at}.{index}")
            elif name.isdecimal() and int(name) < len(value):
                yield from self._below(value[int(name)], rest, f"{at}.{name}")

    def _text_paths(self, value: object, above: tuple[str, ...]) -> Iterator[str]:
        if isinstance(value, str) and not isinstance(value := self._opened(value), Mapping | list):
            yield ".".join(above)
        elif isinstance(value, Mapping | list) and len(above) < _LISTED_DEPTH:
            children = value.items() if isinstance(value, Mapping) else ((EACH, v) for v in value)
            for name, each in children:
                yield from self._text_paths(each, (*above, str(name)))

    def _opened(self, value: object) -> object:
        if not isinstance(value, str):
            return value
        if value not in self._parsed:
            opened: object = value
            with suppress(orjson.JSONDecodeError):
                for _ in range(MAX_ENCODINGS):
                    if isinstance(opened, str) and _OPENS_JSON.match(opened):
                        self._built += value_count(opened)
                        if self._built > MAX_VALUES:
                            raise too_many_values()
                        opened = parse_value(opened, self._is_exact)
            self._parsed[value] = opened
        return self._parsed[value]
