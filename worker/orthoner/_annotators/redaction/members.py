"""What the name of a record's member, or the label of a form's field, says of its value."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import regex

from orthoner._annotators.redaction.words import words
from orthoner._messages.records import Role

_LONGEST_NAME = 64  # characters
_CACHED = 4096
_WORD = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{Lm}\p{M}]+")
_NUMBER = re.compile(r"\d{2,}")
_NAMES = {each.replace(" ", "") for each in words("members", "names")}
_ANY_NAME = words("members", "any_name")
_NAME_PARTS = ("first", "middle", "last", "given", "family")  # name.first
_PEOPLE = words("members", "people")
_BRANDED, _THINGS = words("members", "branded"), words("members", "things")
_BESIDE_PEOPLE = words("members", "beside_people")
_BESIDE_BRANDED = words("members", "beside_branded")
_ORDER_LINES, _IN_ORDER_LINES = {"items", "lines", "cart"}, {"price", "quantity", "qty"}
_PREPOSITIONS = {"by", "to", "from", "von", "an", "por"}
_LABELS = ("name", "key", "label", "field", "Name", "Key")  # of a `value`


def described(members: Mapping[Any, object], parent: str) -> Iterator[tuple[str, Role]]:
    """For each member, the end of its path and the role of its value."""
    above = parent.rpartition(".")[2]
    bare: Role | None = None
    for key in members:
        if key in ("value", "Value"):  # {"name": "phone", "value": "..."}
            key = next((each for each in map(members.get, _LABELS) if isinstance(each, str)), key)
        name = _NUMBER.sub("0", str(key)[-_LONGEST_NAME:])  # Thousands of rows are then one member.
        member = f"{above}.{name}" if above else name
        role = "key" if name == "id" else role_of(member)
        if role == "person" and is_any_name(name):
            role = bare = bare or _by_siblings(members, above)
        yield member, role


@lru_cache(_CACHED)
def role_of(member: str) -> Role:
    """`name`, `person`, `thing` or `value`."""
    own = _words_of(member)[-3:] or ("",)
    if any("".join(own[first:]) in _NAMES for first in range(len(own))):
        return "name"
    if own[-1] in _NAME_PARTS and _ANY_NAME.intersection(own[-2:]):
        return "name"
    if not is_any_name(member):
        is_person = _is_among(own[-1], _PEOPLE) and own[-2:] != ("user", "agent")
        return "person" if is_person else "thing" if _is_among(own[-1], _BRANDED) else "value"
    # The nearest word that tells decides: customer.companyName, product.ownerName.
    before = [each for each in (own[-1].removesuffix("name"), *own[-2::-1]) if each]
    for word in before:
        if _is_among(word, _BRANDED) or _is_among(word, _THINGS):
            return "thing" if word == before[0] and _is_among(word, _BRANDED) else "value"
        if _is_among(word, _PEOPLE) and word not in _PREPOSITIONS:
            return "name"
    return "person"


@lru_cache(_CACHED)
def is_any_name(member: str) -> bool:
    last = "".join(_words_of(member)[-1:])
    return last in _ANY_NAME or last.endswith("name")


def _by_siblings(members: Mapping[Any, object], parent: str) -> Role:
    """What a bare `name` is, by the members beside it."""
    names = [_words_of(str(key)[-_LONGEST_NAME:]) for key in members]
    beside = {word for name in names for word in name}
    if beside & _BESIDE_PEOPLE:
        return "name"
    if ("product",) in names or ("item",) in names:  # an order, with its customer's name
        return "person"
    is_line = beside & _IN_ORDER_LINES and _ORDER_LINES.intersection(_words_of(parent))
    return "thing" if is_line or beside & _BESIDE_BRANDED else "person"


@lru_cache(_CACHED)
def _words_of(member: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(member))


def _is_among(word: str, known: frozenset[str]) -> bool:
    """In the singular or plural. Any list may be called `items`."""
    return word in known or (word != "items" and word.removesuffix("s") in known)
