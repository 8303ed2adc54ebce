"""The output message. docs/messages.md describes each field."""

from typing import Literal, NotRequired, TypedDict

from orthoner._text.offsets import OffsetUnit

RESULT_SCHEMA = 1


class Entity(TypedDict):
    text: str
    label: str
    start: int
    end: int
    score: float
    origin: Literal["model", "rule", "list"]


class Source(TypedDict):
    topic: str
    partition: int
    offset: int
    timestamp: int


class Result(TypedDict):
    schema: int
    id: str | int
    lang: str
    lang_source: Literal["given", "detected"]
    aligned: bool
    model: str
    offset_unit: OffsetUnit
    entities: list[Entity]
    source: NotRequired[Source]
