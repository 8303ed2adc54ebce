"""What `--emit record` and the redaction of copied fields know of a record's values."""

from typing import Any, Literal, NamedTuple


class Symbol(str):
    """A string that a schema fixes, such as an enum's. It is not read."""

    __slots__ = ()


class Struct(dict[str, Any]):
    """An object whose members' names a schema fixes. They are cues, and never change."""

    __slots__ = ()


# text:   one of the document's own texts
# value:  a member's value, of which nothing more is known
# name:   a value that its member's name marks as a person's name
# person: a value that may be a person's name, as that of `author` or `to`
# thing:  a value that its member's name marks as that of a product, a place or the like
# key:    a member's name, or the document's id
# whole:  a value that `--redact-fields` names
Role = Literal["text", "value", "name", "person", "thing", "key", "whole"]


class Passage(NamedTuple):
    """A string to read. `member` is the end of its dotted path, as in `billing.street`."""

    text: str
    member: str = ""
    role: Role = "text"
