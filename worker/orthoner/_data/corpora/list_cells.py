"""A list that was written into a table's cell: as JSON, or as Python or NumPy print one."""

import ast
import re
from contextlib import suppress
from typing import Any

import orjson

MAX_PRINTED_CHARACTERS = 1_000_000
_ITEM = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++"""
_FLAT_LIST = re.compile(rf"\[\s*+(?:(?:{_ITEM})[\s,]*+)*+\]")


def list_in(value: object) -> list[Any] | None:
    """None unless the value is a list, or a string that spells one."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        value = _parsed(value.strip())
    return value if isinstance(value, list) else None


def _parsed(cell: str) -> object:
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(cell)
    if len(cell) > MAX_PRINTED_CHARACTERS:
        return None
    if _FLAT_LIST.fullmatch(cell):
        # NumPy prints no commas, and Python would join the strings into one.
        cell = f"[{','.join(re.findall(_ITEM, cell))}]"
    with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return ast.literal_eval(cell)
    return None
