"""The results of a file or topic that lie in a span of time, each once."""

import json
import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import msgspec

from orthoner._base.errors import DocumentError, SetupError
from orthoner._data.sources.item import Item
from orthoner._data.sources.source import open_source, topic_in
from orthoner._messages.documents import Decoder
from orthoner._messages.results import RecordPlace
from orthoner._ops.top.periods import PERIODS, period_of
from orthoner._transport.kafka.cut import parse_cut
from orthoner._transport.settings import ConnectionSettings, SourceSettings

_BLOCK_OFFSETS = 1024
_MOST_SECONDS = 10**11  # A larger number counts milliseconds.
_EARLIEST, _LATEST = -3e13, 1e14  # milliseconds: about the years 1000 and 5000
_LEFT_OUT = {
    "bad": "Left out {count:,} records that are not results, first {place}.",
    "undated": "Left out {count:,} results that have no time, first {place}.",
    "repeated": "Left out {count:,} repeated results, first {place}.",
}


class Mentioned(msgspec.Struct):
    """What counting needs of an entity. Avro and Parquet have null for what is absent."""

    text: str
    label: str
    name: str | None = None
    id: str | None = None


class Counted(NamedTuple):
    """A result. `group` is its value for `--by`, or empty, and `seconds` its time, or NaN."""

    entities: list[Mentioned]
    id: str | int | None = None
    lang: str = "und"
    group: str = ""
    seconds: float = math.nan


class _Result(msgspec.Struct):
    entities: list[Mentioned]
    id: str | int | None = None
    lang: str | None = None
    source: RecordPlace | None = None
    fields: dict[str, Any] | None = None


class ResultReader:
    def __init__(
        self, decoder: Decoder, settings: SourceSettings, time_field: str, by: str
    ) -> None:
        """`by` is a period, `lang`, a copied field or empty."""
        self._by, self._has_group = by, False
        self._decoder, self._settings, self._time_field = decoder, settings, time_field
        cut = parse_cut(settings, time.time())
        self._span = (cut.since or -math.inf, math.inf if cut.until is None else cut.until)
        self._seen: Counter[tuple[str, int, int]] = Counter()  # a bit for each input's offset
        self._counts: Counter[str] = Counter()
        self._firsts: dict[str, str] = {}

    def results(self, name: str, connection: ConnectionSettings) -> Iterator[Counted]:
        """Raises SetupError at the end if none could be judged, or grouped."""
        # A result is written after its input, so of the span only its start bounds a topic.
        since = self._settings.since if topic_in(name) and not self._time_field else ""
        settings = msgspec.structs.replace(self._settings, since=since, until="")
        with open_source(name, settings, connection, self._decoder) as source:
            for item in source.documents():
                result = self._result_in(item)
                moment = self._time_of(result, item) if result else None
                verdict = self._verdict(result, moment) if result else "bad"
                self._counts[verdict] += 1
                self._firsts.setdefault(verdict, item.place)
                if result is not None and verdict == "counted":
                    seconds = math.nan if moment is None else moment / 1000
                    group = self._group_of(result, seconds)
                    self._has_group |= bool(group)
                    yield Counted(result.entities, result.id, result.lang or "und", group, seconds)
        self._check(name)

    def _check(self, name: str) -> None:
        if self._counts.keys() == {"bad"}:
            raise SetupError(
                f"{self._firsts['bad']} is not a result, nor is any other record. Count what "
                "`orthoner tag --link` or a worker wrote. For Avro, add --input-format registry."
            )
        if self._counts.keys() - {"bad"} == {"undated"}:
            raise SetupError(
                f"No result of {name} has a time. Tag with --copy-fields FIELD, and name that "
                "--time-field. It may hold an ISO or RSS date, or a Unix time."
            )
        if self._by and self._counts["counted"] and not self._has_group:
            raise SetupError(
                f"No result of {name} has the field {self._by!r}. Tag with --copy-fields "
                f"{self._by}, or count --by lang or by one of {', '.join(PERIODS)}."
            )

    def notes(self) -> Iterator[str]:
        for verdict, note in _LEFT_OUT.items():
            if count := self._counts[verdict]:
                yield note.format(count=count, place=self._firsts[verdict])

    def _result_in(self, item: Item) -> _Result | None:
        with suppress(msgspec.ValidationError, DocumentError, ValueError, RecursionError):
            return msgspec.convert(self._decoder.parsed(item.value or b""), _Result)
        return None

    def _group_of(self, result: _Result, seconds: float) -> str:
        if self._by in PERIODS:
            return period_of(seconds, self._by)
        if self._by == "lang":
            return result.lang or ""
        value = (result.fields or {}).get(self._by.removeprefix("fields."))
        if isinstance(value, str):
            return value.removeprefix('"').removesuffix(
                '"'
            )  # Avro holds a copied field as its JSON.
        return "" if value is None else json.dumps(value, ensure_ascii=False, default=str)

    def _verdict(self, result: _Result, moment: float | None) -> str:
        if self._settings.since or self._settings.until or self._by in PERIODS:
            if moment is None:
                return "undated"
            if not self._span[0] <= moment < self._span[1]:
                return "outside"
        if source := result.source:  # At-least-once delivery may write a result twice.
            block, bit = divmod(source["offset"], _BLOCK_OFFSETS)
            key = (source["topic"], source["partition"], block)
            if self._seen[key] >> bit & 1:
                return "repeated"
            self._seen[key] |= 1 << bit
        return "counted"

    def _time_of(self, result: _Result, item: Item) -> float | None:
        """In milliseconds."""
        if self._time_field:
            moment = _milliseconds((result.fields or {}).get(self._time_field))
        elif result.source and result.source["timestamp"] > 0:
            moment = result.source["timestamp"]
        else:
            moment = item.record.timestamp if item.record else None
        return moment if moment is not None and _EARLIEST < moment < _LATEST else None


def _milliseconds(value: object) -> float | None:
    """A date without a zone is local, as that of --since is."""
    if not isinstance(value, str | int | float):
        return None
    if isinstance(value, str):
        value = value.strip().strip('"')  # Avro and Parquet hold a copied field as its JSON.
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError, OSError):
            if isinstance(value, str) and not (value.isdecimal() and len(value) > len("20260301")):
                return 1000 * parse(value).timestamp()
    with suppress(ValueError, OverflowError):
        number = float(value)
        return number if number > _MOST_SECONDS else 1000 * number
    return None
