"""A student's spans on dev data, and their scores."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch

from orthoner._base.arrays import starts_of
from orthoner._data.corpora.labelled import Span
from orthoner._evaluation.scoring import EntityCounts
from orthoner_train.distil.batches import Pool
from orthoner_train.distil.student import Student
from orthoner_train.distil.tagging import UNKNOWN
from orthoner_train.examples import Example

_BATCH_WORDS = 4000
_MAIN_LABELS = ("PER", "LOC", "ORG")


class Judged(NamedTuple):
    example: Example
    found: dict[Span, float]  # with their probabilities


@torch.no_grad()
def predictions(
    model: Student, pool: Pool, labels: list[str], readers: Collection[str]
) -> dict[str, list[Judged]]:
    """By reader, in the pool's order."""
    decoder = model.crf.decoder()
    judged = {name: [Judged(each, {}) for each in pool.examples] for name in readers}
    for batch in pool.batches(_BATCH_WORDS, np.random.default_rng(0), model.crf.start.device):
        lengths = pool.lengths[batch.members]
        is_word = np.arange(lengths.max()) < lengths[:, None]
        for name, emissions in model(batch, readers).items():
            spans = decoder.spans(emissions.cpu().numpy()[is_word], lengths)
            owners = np.searchsorted(lengths.cumsum(), spans.starts, side="right")
            shifts = starts_of(lengths)[owners]
            columns = (
                batch.members[owners],
                spans.starts - shifts,
                spans.ends - shifts,
                *spans[2:],
            )
            for owner, start, end, label, score in zip(*(c.tolist() for c in columns), strict=True):
                judged[name][owner].found[Span(start, end, labels[label])] = score
    return judged


def known_part(judged: Judged) -> Iterator[Span]:
    """The found spans of which the example says whether they are right."""
    unknown = [span for span in judged.example.spans if span.label == UNKNOWN]
    for span in judged.found:
        is_hidden = any(each.start < span.end and span.start < each.end for each in unknown)
        if not is_hidden and span.label not in judged.example.unmarked:
            yield span


def counted(judged: Iterable[Judged]) -> EntityCounts:
    counts = EntityCounts()
    for each in judged:
        gold = [span for span in each.example.spans if span.label not in each.example.unmarked]
        counts.add(gold, list(known_part(each)))
    return counts


def as_shown(judged: Judged, coarse: Mapping[str, str]) -> Judged:
    found = {s._replace(label=coarse.get(s.label, s.label)): p for s, p in judged.found.items()}
    return Judged(judged.example, {span: score for span, score in found.items() if span.label})


def verdicts(judged: Iterable[Judged]) -> list[tuple[float, bool]]:
    """Each found span's score, and whether it is right."""
    return [(e.found[span], span in e.example.spans) for e in judged for span in known_part(e)]


def main_labels(labels: Sequence[str]) -> Sequence[str]:
    return [each for each in _MAIN_LABELS if each in labels] or labels


def f1(judged: Iterable[Judged], labels: Sequence[str]) -> float:
    """Over people, places and organisations, or in a model of none of these, over all."""
    return counted(judged).figures(main_labels(labels))["f1"]


def group_means(scores: Iterable[tuple[str, float]]) -> dict[str, float]:
    groups: dict[str, list[float]] = defaultdict(list)
    for group, score in scores:
        groups[group].append(score)
    return {group: round(sum(own) / len(own), 4) for group, own in groups.items()}
