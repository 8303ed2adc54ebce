"""The output message. docs/messages.md describes each field."""

from typing import Any, Final, Literal, NotRequired, TypedDict

import orjson

from orthoner._messages.json_values import json_bytes, verbatim
from orthoner._text.offsets import OffsetUnit

RESULT_SCHEMA = 1
LINK_FIELDS: Final = ("name", "id", "country", "region", "latitude", "longitude")


class Entity(TypedDict):
    text: str
    label: str
    start: int
    end: int
    score: float
    origin: Literal["model", "rule", "list"]
    field: NotRequired[str]
    name: NotRequired[str]
    id: NotRequired[str]
    country: NotRequired[str]
    region: NotRequired[str]
    latitude: NotRequired[float]
    longitude: NotRequired[float]


class RecordPlace(TypedDict):
    topic: str
    partition: int
    offset: int
    timestamp: int


class Copied(TypedDict, total=False):
    text: str | dict[str, str]
    fields: dict[str, Any]
    record: Any  # With `--emit record`, this alone is written.


class Result(Copied):
    schema: int
    id: str | int
    lang: str
    lang_source: Literal["given", "detected"]
    aligned: bool
    model: str
    offset_unit: OffsetUnit
    entities: list[Entity]
    redacted: NotRequired[str | dict[str, str]]
    lists: NotRequired[dict[str, str]]
    source: NotRequired[RecordPlace]


def result_json(result: Result) -> bytes:
    if "record" in result:
        return json_bytes(result["record"])
    if "fields" in result:
        return orjson.dumps({**result, "fields": verbatim(result["fields"])})
    return orjson.dumps(result)
