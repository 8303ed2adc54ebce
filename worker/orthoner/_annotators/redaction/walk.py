"""One walk over a record, which lists its passages the first time and replaces them the second."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any, Literal, NamedTuple, Self
from uuid import RFC_4122, UUID

import numpy as np

from orthoner._annotators.redaction.members import described
from orthoner._base.errors import DocumentError
from orthoner._base.files import is_valid_unicode
from orthoner._messages.json_values import MAX_VALUES, embedded_json, json_bytes, too_many_values
from orthoner._messages.paths import EACH
from orthoner._messages.records import Passage, Role, Struct, Symbol

MAX_RECORD_DEPTH = 128
_LONG_NUMBER = 6  # digits. A shorter one is read only where its member's name is a cue.
_INTEGER_BOUNDS = (2**7, 2**15, 2**31, 2**53)  # The last is what JavaScript holds exactly.

_Action = Literal["read", "keep", "replace"]


class Paths(NamedTuple):
    """What `--keep-fields` and `--redact-fields` say of one value, and of those below it."""

    action: _Action = "read"
    below: tuple[tuple[tuple[str, ...], _Action], ...] = ()

    @classmethod
    def of(cls, kept: Iterable[str], replaced: Iterable[str]) -> Self:
        keeping = [(tuple(path.split(".")), "keep") for path in kept]
        replacing = [(tuple(path.split(".")), "replace") for path in replaced]
        return cls("read", (*keeping, *replacing))  # type: ignore[arg-type]

    def at(self, name: object, is_element: bool = False) -> "Paths":
        """A longer path wins, and of two equal ones that which replaces.

        A path may leave out an array's `*`.
        """
        if not self.below:
            return self
        names, action, below = str(name).split("."), self.action, []
        for path, own in sorted(self.below, key=lambda each: len(each[0])):
            if all(step in (EACH, each) for step, each in zip(path, names, strict=False)):
                if rest := path[len(names) :]:
                    below.append((rest, own))
                else:
                    action = own
            elif is_element:
                below.append((path, own))
        return Paths(action, tuple(below))


@dataclass
class Walk:
    """`visit` gives what is to stand for a passage.

    Without `keeps_types`, that string may take a number's place. With `is_keyed` it is a pseudonym,
    from which numbers and UUIDs are then made.
    """

    visit: Callable[[Passage], str]
    is_cue: Callable[[str], bool]
    keeps_types: bool = True
    is_keyed: bool = False
    _count: int = 0

    def over(
        self, value: Any, paths: Paths, member: str = "", role: Role = "value", depth: int = 0
    ) -> Any:
        """The value itself if nothing in it changes. Raises DocumentError past a limit."""
        self._count += 1
        if self._count > MAX_VALUES:
            raise too_many_values()
        if depth > MAX_RECORD_DEPTH:
            detail = f"What is to be redacted nests over {MAX_RECORD_DEPTH} levels. Flatten it."
            raise DocumentError("input_too_large", detail)
        if type(value) is str and (opened := embedded_json(value)) is not None:
            cleaned = self.over(opened, paths, member, role, depth + 1)
            return value if cleaned is opened else json_bytes(cleaned).decode()
        if isinstance(value, Mapping):
            return self._over_members(value, paths, member, depth + 1)
        if isinstance(value, list | tuple | set | frozenset | np.ndarray):
            return self._over_elements(value, paths, member, role, depth + 1)
        return self._leaf(value, paths.action, member, role)

    def _over_members(self, value: Mapping[Any, Any], paths: Paths, parent: str, depth: int) -> Any:
        cleaned: dict[Any, Any] = Struct() if isinstance(value, Struct) else {}
        renamed: Counter[object] = Counter()
        is_changed = type(value) not in (dict, Struct)
        for (key, each), (member, role) in zip(
            value.items(), described(value, parent), strict=True
        ):
            own, new_key = paths.at(key), key
            if not isinstance(value, Struct):
                new_key = self._leaf(key, "keep" if own.action == "keep" else "read", "", "key")
            if new_key is not key:
                stem = new_key
                while new_key in cleaned or new_key in value:
                    renamed[stem] += 1
                    count = renamed[stem]
                    new_key = stem + count if isinstance(stem, int) else f"{stem} {count + 1}"
            cleaned[new_key] = new = self.over(each, own, member, role, depth)
            is_changed = is_changed or new is not each or new_key is not key
        return cleaned if is_changed else value

    def _over_elements(self, value: Any, paths: Paths, member: str, role: Role, depth: int) -> Any:
        elements = value.tolist() if isinstance(value, np.ndarray) else value
        cleaned = [
            self.over(each, paths.at(index, is_element=True), member, role, depth)
            for index, each in enumerate(elements)
        ]
        if all(new is old for new, old in zip(cleaned, elements, strict=True)):
            return value
        return next((k for k in (tuple, set, frozenset) if isinstance(value, k)), list)(cleaned)

    def _leaf(self, value: Any, action: _Action, member: str, role: Role) -> Any:
        if isinstance(value, str) and not is_valid_unicode(value):
            detail = "A string holds a lone surrogate. Send both halves."
            raise DocumentError("invalid_encoding", detail)
        if action == "keep" or value is None or isinstance(value, Enum):
            return value
        plain = value.item() if isinstance(value, np.generic) else value
        is_whole = action == "replace"
        if isinstance(plain, bytes | bytearray):
            return self._bytes(plain, member, "whole" if is_whole else role)
        text = _written(plain) if is_whole else self._readable(plain, member)
        if not text:
            return value
        new = self.visit(Passage(text, member, "whole" if is_whole else role))
        if new == text:
            return value
        return _blank(plain, new, self.is_keyed) if self.keeps_types else new

    def _readable(self, value: object, member: str) -> str:
        """Empty for what cannot be personal data."""
        if isinstance(value, str):
            return "" if isinstance(value, Symbol) else value
        if isinstance(value, bool | time | timedelta):
            return ""
        if isinstance(value, int | float | Decimal):
            digits = _written(value)
            is_long = len(digits) >= _LONG_NUMBER and digits.lstrip("-").isdecimal()
            return digits if is_long or (digits[1:] and self.is_cue(member)) else ""
        if isinstance(value, date | UUID):
            return _written(value) if self.is_cue(member) else ""
        return str(value)

    def _bytes(self, value: bytes | bytearray, member: str, role: Role) -> bytes | bytearray:
        """They keep their length, which a schema may fix. What cannot be read is zeroed."""
        try:
            text = value.decode()
        except UnicodeDecodeError:
            text = "\0"
        if role == "whole" or "\0" in text:
            is_uuid = len(value) == 16 and UUID(bytes=bytes(value)).variant == RFC_4122
            return value if is_uuid and role != "whole" else bytes(len(value))
        new = self.visit(Passage(text, member, role)) if text else text
        if new == text:
            return value
        fitting = new.encode()[: len(value)].decode(errors="ignore")
        return fitting.encode().ljust(len(value))


def _written(value: object) -> str:
    """A whole number has no fraction, whatever its type."""
    if isinstance(value, int) and not isinstance(value, bool):
        return str(Decimal(value))  # `str` refuses thousands of digits.
    if isinstance(value, float | Decimal):
        digits, _, fraction = str(value).partition(".")
        return str(value) if fraction.strip("0") else digits
    return value.isoformat() if isinstance(value, date) else str(value)


def _blank(value: object, replacement: str, is_keyed: bool) -> object:
    """What stands for a value of a type that cannot hold the replacement."""
    number = int.from_bytes(hashlib.sha256(replacement.encode()).digest()[:16]) if is_keyed else 0
    match value:
        case bool() | Symbol() | float() | Decimal() | timedelta():
            return 0.0 if isinstance(value, float) else type(value)()
        case int():
            return number % next(
                (b for b in _INTEGER_BOUNDS if abs(value) < b), _INTEGER_BOUNDS[-1]
            )
        case UUID():
            return UUID(int=number)
        case datetime():
            return datetime(1970, 1, 1, tzinfo=value.tzinfo)
        case date():
            return date(1970, 1, 1)
        case time():
            return time(tzinfo=value.tzinfo)
    return replacement
