"""What the layers' groups of settings share. Each field is a flag, a variable and a TOML key.

Secrets are not settings: see `secrets.py`.
"""

from collections.abc import Iterator
from typing import Any, Self, TypeVar, get_args

import msgspec
from msgspec import Meta

from orthoner._base.structs import convert

SETTINGS_FORMAT = 1

SettingsT = TypeVar("SettingsT", bound="Settings | SettingsGroups")


def about(description: str, **limits: Any) -> Meta:
    return Meta(description=description, **limits)


def about_access(description: str, **limits: Any) -> Meta:
    """For how a server is reached. That shapes no result, so a resumed replay may change it."""
    return Meta(description=description, extra={"access": True}, **limits)


def about_repeated(description: str) -> Meta:
    """For text with commas between its items, which may also come as a list or a repeated flag."""
    return Meta(description=description, extra={"repeated": True})


def is_marked(field: msgspec.structs.FieldInfo, mark: str) -> bool:
    return mark in (meta_of(field).extra or {})


def meta_of(field: msgspec.structs.FieldInfo) -> Meta:
    meta: Meta = get_args(field.type)[1]
    return meta


def listed(text: str) -> list[str]:
    """The distinct items between commas."""
    return list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A group. Its docstring is its heading in the manual, and each field has a default."""

    def shaping_results(self) -> dict[str, object]:
        """Without those at their default, so that a new setting changes nothing here."""
        default = type(self)()
        return {
            field.name: getattr(self, field.name)
            for field in msgspec.structs.fields(self)
            if not is_marked(field, "access")
            and getattr(self, field.name) != getattr(default, field.name)
        }


class SettingsGroups(msgspec.Struct, frozen=True, kw_only=True):
    """Groups that are passed around together. Each field is a group, or more groups."""

    @classmethod
    def of(cls, **values: Any) -> Self:
        """From settings by their own names. Raises SetupError for a wrong value."""
        known = {name for group in cls().groups() for name in group.__struct_fields__}
        if unknown := values.keys() - known:
            raise TypeError(f"{cls.__name__} has no {', '.join(sorted(unknown))}.")
        return cls._taking(values)

    @classmethod
    def _taking(cls, values: dict[str, Any]) -> Self:
        parts = {}
        for field in msgspec.structs.fields(cls):
            if issubclass(field.type, SettingsGroups):
                parts[field.name] = field.type._taking(values)
            else:
                own = {key: values[key] for key in values.keys() & field.type.__struct_fields__}
                parts[field.name] = convert(own, field.type, f"{field.type.__doc__} settings")
        return cls(**parts)

    def groups(self) -> Iterator[Settings]:
        for part in msgspec.structs.astuple(self):
            yield from part.groups() if isinstance(part, SettingsGroups) else [part]

    def replace(self, **changes: Any) -> Self:
        """A copy with other values for some settings, by their own names."""
        values = {k: v for each in self.groups() for k, v in msgspec.structs.asdict(each).items()}
        return self.of(**values | changes)


def groups_in(kind: type[SettingsT]) -> list[type[Settings]]:
    default = kind()
    groups = default.groups() if isinstance(default, SettingsGroups) else [default]
    return [type(each) for each in groups]


def settings_from(kind: type[SettingsT], values: dict[str, Any]) -> SettingsT:
    """Raises SetupError, which names the setting at fault."""
    if issubclass(kind, SettingsGroups):
        return kind.of(**values)
    return convert(values, kind, f"{kind.__doc__} settings")
