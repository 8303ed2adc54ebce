"""Leaves entities sorted and apart."""

from collections.abc import Sequence

from orthoner._annotators.lists.entries import SUPPRESS
from orthoner._messages.results import Entity, Result
from orthoner._text.batch import TextBatch

_PRECEDENCE = {"list": 0, "rule": 1, "model": 2}


class Overlaps:
    labels = ()

    def annotate(self, batch: TextBatch, results: Sequence[Result]) -> None:
        for text, result in zip(batch.texts, results, strict=True):
            result["entities"] = _longest_first(result["entities"], len(text))


def _longest_first(entities: list[Entity], size: int) -> list[Entity]:
    """Of two that overlap, the longer stays. A suppressed name wins like any other, then goes."""
    taken, kept = bytearray(size), []
    for each in sorted(entities, key=lambda e: (e["start"] - e["end"], _PRECEDENCE[e["origin"]])):
        start, end = each["start"], each["end"]
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            kept.append(each)
    return sorted((e for e in kept if e["label"] != SUPPRESS), key=lambda e: e["start"])
