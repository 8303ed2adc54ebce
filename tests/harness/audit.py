"""Compares what workers published with what each input record should have become."""

import subprocess
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson

from tests.harness.servers import ORTHONER, Topics


class Strike(NamedTuple):
    """A fault, with when it began and when the deployment was whole again, by `time.time`."""

    fault: str
    began: float
    mended: float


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
    longest_stall_when_whole: float
    longest_stalls: dict[str, float]


def essence(result: Any) -> object:
    """A result without its place, and without the scores that rounding may move."""
    spans = [
        (each["text"], each["label"], each["start"], each["end"]) for each in result["entities"]
    ]
    return result["id"], result["lang"], spans


def audit(topics: Topics, expected: Mapping[bytes, object], strikes: Sequence[Strike]) -> Audit:
    """`expected` maps an input value to its result's `essence`, or to an error code."""
    inputs = {(record.partition, record.offset): record for record in topics.read(topics.input)}
    seen: Counter[tuple[int, int]] = Counter()
    latest: dict[object, int] = {}
    reordered = wrong = 0
    waits = []
    for reply, place, content in _replies(topics):
        source = inputs.get(place)
        is_dead_letter = reply.topic == topics.dead_letter
        wrong += (
            source is None
            or content != expected[source.value]
            or reply.key != source.key
            or (is_dead_letter and reply.value != source.value)
        )
        seen[place] += 1
        if seen[place] == 1:
            waits.append(((source or reply).timestamp / 1000, reply.timestamp / 1000))
            lane = (place[0], reply.topic, reply.partition)
            reordered += place[1] < latest.get(lane, -1)
            latest[lane] = max(place[1], latest.get(lane, -1))
    lost, duplicated = len(inputs.keys() - seen), seen.total() - len(seen)
    doubled = sum(count > 1 for count in seen.values())
    _agree_with_the_command(topics, lost, doubled)
    counts = len(strikes), len(inputs), lost, duplicated, reordered, wrong
    return Audit(*counts, *_stalls(waits, strikes))


def _stalls(
    waits: Iterable[tuple[float, float]], strikes: Sequence[Strike]
) -> tuple[float, dict[str, float]]:
    """A wait is put down to the last fault that began before it ended."""
    when_whole, longest = 0.0, dict.fromkeys(sorted(each.fault for each in strikes), 0.0)
    beginnings = [each.began for each in strikes]
    for start, end in waits:
        if not (count := bisect(beginnings, end)):
            continue
        strike = strikes[count - 1]
        longest[strike.fault] = max(longest[strike.fault], round(end - start, 1))
        when_whole = max(when_whole, round(end - max(start, strike.mended), 1))
    return when_whole, longest


def _agree_with_the_command(topics: Topics, lost: int, doubled: int) -> None:
    said = subprocess.run([*ORTHONER, "audit", *topics.flags()], capture_output=True, check=False)
    if f"with several {doubled:,}, with none {lost:,}." not in said.stderr.decode():
        raise RuntimeError(f"{lost} lost and {doubled} doubled, but: {said.stderr[-500:]!r}")


def _replies(topics: Topics) -> Iterable[tuple[Any, tuple[int, int], object]]:
    for reply in topics.read(topics.output):
        result = orjson.loads(reply.value)
        yield reply, (result["source"]["partition"], result["source"]["offset"]), essence(result)
    for reply in topics.read(topics.dead_letter):
        headers = dict(reply.headers)
        place = int(headers["orthoner-partition"]), int(headers["orthoner-offset"])
        yield reply, place, headers["orthoner-error"].decode()
