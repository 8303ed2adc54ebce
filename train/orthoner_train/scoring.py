"""A tagger's spans on labelled examples, and their scores."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch

from orthoner._base.arrays import Floats, starts_of
from orthoner._data.corpora.labelled import Span
from orthoner._evaluation.scoring import EntityCounts
from orthoner_train.data.examples import Example
from orthoner_train.data.tags import UNKNOWN
from orthoner_train.networks.tagger import Tagger

_BATCH_WORDS = 4000
_POOL_SENTENCES = 10_000
_MAIN_LABELS = ("PER", "LOC", "ORG")


class Prediction(NamedTuple):
    example: Example
    found: dict[Span, float]  # with their probabilities


@torch.no_grad()
def emissions(model: Tagger, examples: Sequence[Example]) -> dict[str, Floats]:
    """By reader: [all the examples' words, tags]."""
    shape = (sum(len(each.words) for each in examples), len(model.crf.start))
    found, first = {name: np.empty(shape, np.float32) for name in model.readers}, 0
    for at in range(0, len(examples), _POOL_SENTENCES):
        pool = examples[at : at + _POOL_SENTENCES]
        for batch in model.batches(pool, _BATCH_WORDS, np.random.default_rng(0)):
            is_word = batch.is_word()
            for name, scores in model(batch).items():
                found[name][first + batch.places()[is_word]] = scores.cpu().numpy()[is_word]
        first += sum(len(each.words) for each in pool)
    return found


def predictions(model: Tagger, examples: Sequence[Example]) -> dict[str, list[Prediction]]:
    """By reader, in the examples' order."""
    lengths = np.array([len(each.words) for each in examples], np.int64)
    made = {name: [Prediction(each, {}) for each in examples] for name in model.readers}
    for name, scores in emissions(model, examples).items():
        spans = model.crf.decoder().spans(scores, lengths)
        owners = np.searchsorted(lengths.cumsum(), spans.starts, side="right")
        shifts = starts_of(lengths)[owners]
        columns = (owners, spans.starts - shifts, spans.ends - shifts, *spans[2:])
        for owner, start, end, label, score in zip(*(c.tolist() for c in columns), strict=True):
            made[name][owner].found[Span(start, end, model.labels[label])] = score
    return made


def _checkable(prediction: Prediction) -> Iterator[Span]:
    """The found spans of which the example says whether they are right."""
    unknown = [span for span in prediction.example.spans if span.label == UNKNOWN]
    for span in prediction.found:
        is_hidden = any(each.start < span.end and span.start < each.end for each in unknown)
        if not is_hidden and span.label not in prediction.example.unmarked:
            yield span


def counted(made: Iterable[Prediction]) -> EntityCounts:
    counts = EntityCounts()
    for each in made:
        gold = [span for span in each.example.spans if span.label not in each.example.unmarked]
        counts.add(gold, list(_checkable(each)))
    return counts


def as_shown(prediction: Prediction, coarse: Mapping[str, str]) -> Prediction:
    """With the labels that results carry by default."""
    found = {s._replace(label=coarse.get(s.label, s.label)): p for s, p in prediction.found.items()}
    return prediction._replace(found={span: score for span, score in found.items() if span.label})


def verdicts(made: Iterable[Prediction]) -> list[tuple[float, bool]]:
    """Each found span's score, and whether it is right."""
    return [(e.found[span], span in e.example.spans) for e in made for span in _checkable(e)]


def main_labels(labels: Sequence[str]) -> Sequence[str]:
    """People, places and organisations, or in a model of none of these, all."""
    return [each for each in _MAIN_LABELS if each in labels] or labels


def f1(made: Iterable[Prediction], labels: Sequence[str]) -> float:
    return round(counted(made).figures(labels)["f1"], 4)
