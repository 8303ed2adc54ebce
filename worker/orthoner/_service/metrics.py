"""Snapshots as Prometheus metrics. docs/deploying.md describes each.

Every label's values come from the model, the settings or the group's assignment, never from a
record.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import get_args

from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from orthoner._base.errors import ErrorCode
from orthoner._service.snapshot import Snapshot
from orthoner._service.status import LATENCY_BOUNDS

_FAMILIES = {
    "info": ("gauge", "The model that the worker runs."),
    "kafka_up": ("gauge", "1 while Kafka answers."),
    "engine_up": ("gauge", "1 while Triton, and the schema registry if there is one, answer."),
    "records": ("counter", "Committed input records, by what they became."),
    "dead_letters": ("counter", "Committed dead letters."),
    "documents": ("counter", "Documents tagged."),
    "words": ("counter", "Tokens tagged."),
    "unknown_words": ("counter", "Tokens that have no vector."),
    "entities": ("counter", "Entities in results."),
    "entity_score": ("summary", "Scores of the model's spans, before any filter."),
    "list_info": ("gauge", "The version of each list of names or patterns in use."),
    "list_reloads": ("counter", "Readings of a list's file since start-up, by outcome."),
    "stale_lists": ("gauge", "Lists whose file is bad, so that an older version is in use."),
    "stage_seconds": ("counter", "Time spent in each stage."),
    "lag_records": ("gauge", "Offsets between the committed one and the end."),
    "latency_seconds": ("histogram", "From an input's timestamp until its result can be read."),
}

Sample = tuple[str, str, dict[str, str], float]  # family, suffix, labels, value


class WorkerCollector(Collector):
    def __init__(self, snapshots: Callable[[], Sequence[Snapshot]]) -> None:
        self._snapshots = snapshots

    def collect(self) -> Iterator[Metric]:
        families = {
            name: Metric(f"orthoner_{name}", about, kind)
            for name, (kind, about) in _FAMILIES.items()
        }
        for process, snapshot in enumerate(self._snapshots()):
            for name, suffix, labels, value in (*_of_stream(snapshot), *_of_tagging(snapshot)):
                labelled = {"process": str(process), **labels}
                families[name].add_sample(f"orthoner_{name}{suffix}", labelled, value)
        yield from families.values()


def _of_stream(snapshot: Snapshot) -> Iterator[Sample]:
    status = snapshot.status
    yield "info", "", {"model": snapshot.model}, 1
    yield "kafka_up", "", {}, status.kafka_is_up
    yield "engine_up", "", {}, status.engine_is_up
    dead_letters = {code: status.counts[code] for code in get_args(ErrorCode)}
    outcomes = {kind: status.counts[kind] for kind in ("result", "tombstone", "skipped")}
    for outcome, count in (outcomes | {"dead_letter": sum(dead_letters.values())}).items():
        yield "records", "_total", {"outcome": outcome}, count
    for code, count in dead_letters.items():
        yield "dead_letters", "_total", {"code": code}, count
    for (topic, partition), lag in status.lag.items():
        yield "lag_records", "", {"topic": topic, "partition": str(partition)}, lag
    for stage, seconds in status.stages.seconds.items():
        yield "stage_seconds", "_total", {"stage": stage}, seconds
    bounds = [*map(str, LATENCY_BOUNDS), "+Inf"]
    for bound, count in zip(bounds, accumulate(status.latency_counts), strict=True):
        yield "latency_seconds", "_bucket", {"le": bound}, count
    yield "latency_seconds", "_count", {}, sum(status.latency_counts)
    yield "latency_seconds", "_sum", {}, status.latency_seconds


def _of_tagging(snapshot: Snapshot) -> Iterator[Sample]:
    statistics = snapshot.statistics
    for lang, totals in statistics.languages.items():
        yield "documents", "_total", {"lang": lang}, totals.documents
        yield "words", "_total", {"lang": lang}, totals.words
        yield "unknown_words", "_total", {"lang": lang}, totals.unknown_words
        yield "entity_score", "_count", {"lang": lang}, totals.scored_entities
        yield "entity_score", "_sum", {"lang": lang}, totals.scores
    for label, count in statistics.entities.items():
        yield "entities", "_total", {"label": label}, count
    for stage, seconds in statistics.seconds.items():
        yield "stage_seconds", "_total", {"stage": stage}, seconds
    for kind, state in statistics.lists.items():
        yield "list_info", "", {"list": kind, "version": state.version}, 1
        yield "list_reloads", "_total", {"list": kind, "outcome": "loaded"}, state.reloads
        yield "list_reloads", "_total", {"list": kind, "outcome": "failed"}, state.failures
    yield "stale_lists", "", {}, sum(state.is_stale for state in statistics.lists.values())
