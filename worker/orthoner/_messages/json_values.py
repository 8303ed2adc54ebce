"""JSON as producers write it: with NaN, and with numbers that 64 bits do not hold."""

import base64
import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import orjson

from orthoner._base.errors import DocumentError, SetupError

MAX_VALUES = 1_000_000  # that are built of one record. Each takes up to 200 bytes of memory.
_LONGEST_INTEGER = 4000  # Python refuses to read many more digits.
_OPENS_CONTAINER = re.compile(r'\s*(?:\{\s*"|\[\s*[{["\d])')
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[{,'))


class _LongNumber(float):
    """One that a float would round or spell otherwise. It is written again as it was read."""

    literal: str


def parse_value(text: str, is_exact: bool = False) -> Any:
    """Raises orjson.JSONDecodeError. `is_exact` is slower, and rounds no number."""
    if not is_exact:
        try:
            return orjson.loads(text)
        except orjson.JSONDecodeError:
            pass
    with suppress(ValueError, RecursionError):
        return _EXACT.decode(text)
    return orjson.loads(text)


def embedded_json(text: str) -> Any:
    """The object or array that a string holds, or None. Raises DocumentError if it is too large.

    With a repeated name it is None too, as parsing would lose a value.
    """
    if not _OPENS_CONTAINER.match(text):
        return None
    if len(text) > MAX_VALUES and value_count(text) > MAX_VALUES:
        raise too_many_values()
    with suppress(ValueError, RecursionError):
        return _WITHOUT_REPEATS.decode(text)
    return None


def value_count(text: str) -> int:
    """About how many values parsing would build, found without building any."""
    unescaped = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    is_quote = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE), np.uint8) == ord('"')
    return len(is_quote) - int(np.count_nonzero(np.logical_xor.accumulate(is_quote) | is_quote))


def too_many_values() -> DocumentError:
    detail = f"The record has over {MAX_VALUES:,} values in the fields that are read. Split it."
    return DocumentError("input_too_large", detail)


def json_bytes(value: object) -> bytes:
    """Raises orjson.JSONEncodeError, or RecursionError."""
    return orjson.dumps(verbatim(value), default=_as_text, option=orjson.OPT_NON_STR_KEYS)


def record_bytes(value: object) -> bytes:
    """Of whatever `parse_value` gave. Raises SetupError."""
    with suppress(orjson.JSONEncodeError, RecursionError):
        return json_bytes(value)
    try:
        return json.dumps(value).encode()  # It nests deeper, and escapes a lone surrogate.
    except RecursionError as error:
        raise SetupError("A record nests too deeply to be written again. Flatten it.") from error


def verbatim(value: object) -> object:
    """With the numbers that orjson would refuse or change as fragments of JSON."""
    if isinstance(value, Mapping):
        return {key: verbatim(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(verbatim, value))
    if isinstance(value, np.generic | np.ndarray):
        return verbatim(value.tolist())
    if isinstance(value, _LongNumber):
        return orjson.Fragment(value.literal)
    is_huge = isinstance(value, int) and not -(2**63) <= value < 2**64
    if is_huge or (isinstance(value, float) and not math.isfinite(value)):
        return orjson.Fragment(json.dumps(value))
    return value


def _as_text(value: object) -> str:
    """For the bytes and decimals of Avro and Parquet."""
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


def _float(literal: str) -> float:
    number = float(literal)
    if repr(number) == literal:
        return number
    kept = _LongNumber(number)
    kept.literal = literal
    return kept


def _integer(literal: str) -> float:
    return int(literal) if len(literal) <= _LONGEST_INTEGER else _float(literal)


def _distinct(members: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(by_name := dict(members)) < len(members):
        raise ValueError("a member's name is repeated")
    return by_name


_EXACT = json.JSONDecoder(parse_float=_float, parse_int=_integer)
_WITHOUT_REPEATS = json.JSONDecoder(
    parse_float=_float, parse_int=_integer, object_pairs_hook=_distinct
)
