"""Compares what workers published with what each input record should have become."""

import hmac
import subprocess
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson

from tests.harness.servers import ORTHONER, Topics
from tests.harness.traffic import MARKER


class Fault(NamedTuple):
    """A fault, with when it began and when Kafka and Triton could serve again, by `time.time`."""

    kind: str
    began: float
    ended: float


@dataclass(frozen=True)
class Audit:
    """A record is reordered if its first reply follows that of a later one from its partition.

    A stall is the seconds from a record's reaching the input to its first reply's reaching the
    output. `longest_stalls` has them by fault, and counts the time for which the fault lasted.
    """

    faults: int
    inputs: int
    lost: int
    duplicated: int
    reordered: int
    wrong: int
    leaked: int  # lines of the workers' logs, and with redaction replies, that hold personal data
    longest_stall_when_whole: float
    longest_stalls: dict[str, float]


def essence(result: Any) -> object:
    """A result without its place, and without the scores that rounding may move."""
    spans = [
        (each["text"], each["label"], each["start"], each["end"]) for each in result["entities"]
    ]
    return result["id"], result["lang"], spans


def audit(
    topics: Topics,
    expected: Mapping[bytes, object],
    faults: Sequence[Fault],
    logs: bytes,
    redaction_key: bytes = b"",
) -> Audit:
    """`expected` maps an input value to its result's `essence`, or to an error code.

    With a `redaction_key` the workers gave records back, and `expected` has those.
    """
    inputs = {(record.partition, record.offset): record for record in topics.read(topics.input)}
    seen: Counter[tuple[int, int]] = Counter()
    latest: dict[object, int] = {}
    reordered = wrong = 0
    leaked = sum(MARKER in line for line in logs.splitlines())
    waits = []
    for reply, place, content in _replies(topics, bool(redaction_key)):
        source = inputs.get(place)
        wrong += (
            source is None
            or content != expected[source.value]
            or reply.key != _published_key(source.key, redaction_key)
            or (
                reply.topic == topics.dead_letter
                and reply.value != (b"" if redaction_key else source.value)
            )
        )
        if redaction_key:
            leaked += MARKER in repr((reply.key, reply.value, reply.headers)).encode()
        seen[place] += 1
        if seen[place] == 1:
            waits.append(((source or reply).timestamp / 1000, reply.timestamp / 1000))
            route = (place[0], reply.topic, reply.partition)
            reordered += place[1] < latest.get(route, -1)
            latest[route] = max(place[1], latest.get(route, -1))
    lost, duplicated = len(inputs.keys() - seen), seen.total() - len(seen)
    doubled = sum(count > 1 for count in seen.values())
    _agree_with_the_command(topics, lost, doubled)
    counts = len(faults), len(inputs), lost, duplicated, reordered, wrong, leaked
    return Audit(*counts, *_stalls(waits, faults))


def _stalls(
    waits: Iterable[tuple[float, float]], faults: Sequence[Fault]
) -> tuple[float, dict[str, float]]:
    """A wait is put down to the last fault that began before it ended."""
    when_whole, longest = 0.0, dict.fromkeys(sorted(each.kind for each in faults), 0.0)
    beginnings = [each.began for each in faults]
    for start, end in waits:
        if not (count := bisect(beginnings, end)):
            continue
        fault = faults[count - 1]
        longest[fault.kind] = max(longest[fault.kind], round(end - start, 1))
        when_whole = max(when_whole, round(end - max(start, fault.ended), 1))
    return when_whole, longest


def _agree_with_the_command(topics: Topics, lost: int, doubled: int) -> None:
    said = subprocess.run([*ORTHONER, "audit", *topics.flags()], capture_output=True, check=False)
    if f"with several {doubled:,}, with none {lost:,}." not in said.stderr.decode():
        raise RuntimeError(f"{lost} lost and {doubled} doubled, but: {said.stderr[-500:]!r}")


def _published_key(key: bytes | None, redaction_key: bytes) -> bytes | None:
    if key is None or not redaction_key:
        return key
    return hmac.new(redaction_key, b"key\0" + key, "sha256").hexdigest().encode()


def _replies(topics: Topics, are_records: bool) -> Iterable[tuple[Any, tuple[int, int], object]]:
    for reply in topics.read(topics.output):
        value = orjson.loads(reply.value)
        if are_records:
            yield reply, _place_in_headers(reply), value
        else:
            yield reply, (value["source"]["partition"], value["source"]["offset"]), essence(value)
    for reply in topics.read(topics.dead_letter):
        yield reply, _place_in_headers(reply), dict(reply.headers)["orthoner-error"].decode()


def _place_in_headers(reply: Any) -> tuple[int, int]:
    headers = dict(reply.headers)
    return int(headers["orthoner-partition"]), int(headers["orthoner-offset"])
