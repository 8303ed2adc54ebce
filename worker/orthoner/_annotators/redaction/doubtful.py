"""Words that may lie in an entity of a label other than a person's, and people's @handles."""

import re
from collections.abc import Collection, Iterator

import numpy as np

from orthoner._annotators.annotator import entities_of
from orthoner._annotators.document_batch import DocumentBatch
from orthoner._base.arrays import Floats
from orthoner._messages.results import Entity
from orthoner._model.crf import Spans
from orthoner._text.characters import DIGIT, LETTER, traits_of

# Not an e-mail address, nor the scope of a package such as @angular/core.
_HANDLE = re.compile(r"@(?<![A-Za-z\d_@./-]@)[A-Za-z\d_]{2,32}+(?:\.[a-z]{2,32})?+(?![\w-]*/\w)")


def doubtful_runs(
    batch: DocumentBatch, labels: Collection[str], chances: Floats, threshold: float
) -> list[list[Entity]]:
    """For each text: the runs of words whose chance of any of the labels passes the threshold."""
    is_word = traits_of(batch.points[batch.tokens.starts]) & (LETTER | DIGIT) > 0
    chosen = np.flatnonzero((chances >= threshold) & is_word)
    own = np.stack([batch.odds[label][chosen] for label in labels]).argmax(0)
    goes_on = (np.diff(chosen) == 1) & (np.diff(own) == 0)
    goes_on &= ~np.isin(chosen[1:], batch.sentence_bounds())
    firsts = np.flatnonzero(np.append(True, ~goes_on))[: len(chosen)]
    lasts = np.append(firsts[1:], len(chosen))[: len(chosen)] - 1
    scores = np.maximum.reduceat(chances[chosen], firsts).clip(max=1)
    spans = Spans(chosen[firsts], chosen[lasts] + 1, own[firsts], scores.astype(np.float64))
    return entities_of(batch, spans, list(labels), "model")


def handles_in(text: str) -> Iterator[tuple[int, int]]:
    return (match.span() for match in _HANDLE.finditer(text))
