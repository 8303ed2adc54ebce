"""A Protobuf message as plain values, and a new message made from such values.

The new message holds nothing that was not read: unknown fields, extensions, and an `Any` whose
type the schema lacks are left out.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, date
from decimal import Decimal
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from orthoner._messages.json_values import MAX_VALUES, too_many_values
from orthoner._messages.records import Struct, Symbol

_ANY = "google.protobuf.Any"
_MOST_NESTED_ANYS = 4  # Each holds a copy of all within it.
# Their messages stand for the one field that they have set.
_WRAPPER_FILES = {"google/protobuf/wrappers.proto", "google/protobuf/struct.proto"}


class _Scalar(NamedTuple):
    """A message that is one value, such as a time. `blank` has the fields of a removed one."""

    read: Callable[[Any], object]
    blank: dict[str, object]


def _decimal(message: Any) -> Decimal:
    return Decimal(f"{int.from_bytes(message.value, signed=True)}e{-message.scale}")


_SCALARS = {
    "google.protobuf.Timestamp": _Scalar(lambda message: message.ToDatetime(UTC), {}),
    "google.protobuf.Duration": _Scalar(lambda message: message.ToTimedelta(), {}),
    "google.type.Date": _Scalar(
        lambda message: date(message.year, message.month, message.day),
        {"year": 1970, "month": 1, "day": 1},
    ),
    "confluent.type.Decimal": _Scalar(_decimal, {"value": b"\0"}),
}


class ProtobufRecord:
    """Serves one pass over a message."""

    def __init__(self) -> None:
        self._count = 0

    def read(self, message: Any, anys: int = 0) -> object:
        """A message as a Struct, an enum as a Symbol. Raises DocumentError past MAX_VALUES."""
        if (scalar := _scalar_in(message)) is not None:
            return scalar
        if message.DESCRIPTOR.full_name == _ANY:
            packed = _unpacked(message, anys)
            return None if packed is None else self.read(packed, anys + 1)
        members = Struct.fromkeys(message.DESCRIPTOR.fields_by_name)
        for field, value in _fields_of(message):
            if _is_map(field):
                kind = field.message_type.fields_by_name["value"]
                value = {key: self._read_one(kind, value[key], anys) for key in sorted(value)}
            elif field.is_repeated:
                value = [self._read_one(field, each, anys) for each in value]
            else:
                value = self._read_one(field, value, anys)
            if message.DESCRIPTOR.file.name in _WRAPPER_FILES:
                return value
            members[field.name] = value
        return None if message.DESCRIPTOR.file.name in _WRAPPER_FILES else members

    def _read_one(self, field: Any, value: Any, anys: int) -> object:
        self._count += 1
        if self._count > MAX_VALUES:
            raise too_many_values()
        if field.message_type:
            return self.read(value, anys)
        if field.enum_type and (named := field.enum_type.values_by_number.get(value)):
            is_null = field.enum_type.full_name == "google.protobuf.NullValue"
            return None if is_null else Symbol(named.name)
        return value


def rewritten(message: Any, cleaned: Any, anys: int = 0) -> Any:
    """A message like this one. `cleaned` has the shape of what `ProtobufRecord.read` gives."""
    kind, described = type(message), message.DESCRIPTOR
    if (scalar := _scalar_in(message)) is not None:
        if scalar != cleaned:
            return kind(**_SCALARS[described.full_name].blank)
        return kind(**{field.name: value for field, value in _fields_of(message)})
    if described.full_name == _ANY:
        if (packed := _unpacked(message, anys)) is None:
            return kind()
        body = rewritten(packed, cleaned, anys + 1).SerializePartialToString(deterministic=True)
        return kind(type_url=f"type.googleapis.com/{packed.DESCRIPTOR.full_name}", value=body)
    members = {}
    for field, value in _fields_of(message):
        new = cleaned if described.file.name in _WRAPPER_FILES else cleaned[field.name]
        if _is_map(field):
            each = field.message_type.fields_by_name["value"]
            pairs = zip(sorted(value), new, strict=True)
            new = {key: _rewritten_one(each, value[old], new[key], anys) for old, key in pairs}
        elif field.is_repeated:
            new = [_rewritten_one(field, *pair, anys) for pair in zip(value, new, strict=True)]
        else:
            new = _rewritten_one(field, value, new, anys)
        members[field.name] = new
    return kind(**members)


def _rewritten_one(field: Any, value: Any, cleaned: Any, anys: int) -> object:
    if field.message_type:
        return rewritten(value, cleaned, anys)
    if field.enum_type and not isinstance(cleaned, int):
        return field.enum_type.values[0].number if cleaned == "" else value
    return cleaned


def _fields_of(message: Any) -> Iterator[tuple[Any, Any]]:
    """Each field with its value, but for those that are known not to be set."""
    for field in message.DESCRIPTOR.fields:
        if not field.has_presence or message.HasField(field.name):
            yield field, getattr(message, field.name)


def _is_map(field: Any) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def _scalar_in(message: Any) -> object:
    """None for any other message, and for one that is out of range."""
    if scalar := _SCALARS.get(message.DESCRIPTOR.full_name):
        with suppress(ValueError, ArithmeticError):
            return scalar.read(message)
    return None


def _unpacked(message: Any, anys: int) -> Any:
    """What an `Any` holds, or None if that cannot be read."""
    if anys < _MOST_NESTED_ANYS:
        with suppress(KeyError, DecodeError):
            name = message.type_url.rpartition("/")[2]
            described = message.DESCRIPTOR.file.pool.FindMessageTypeByName(name)
            return GetMessageClass(described).FromString(message.value)
    return None
