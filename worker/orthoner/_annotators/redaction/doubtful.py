"""Words that may be names: by the model's chances, by their place, or as someone's @handle."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from orthoner._annotators.annotator import entities_of, place_in_original
from orthoner._annotators.document_batch import DocumentBatch
from orthoner._annotators.name_words import NO_NAMES, TITLES
from orthoner._annotators.redaction.cuts import span_of
from orthoner._annotators.redaction.introduced import introduced_tokens
from orthoner._annotators.redaction.mentions import LIKELY, PEOPLE
from orthoner._annotators.redaction.weak_languages import raised_chances
from orthoner._base.arrays import Bools
from orthoner._messages.results import Entity
from orthoner._model.crf import Spans
from orthoner._text.characters import DIGIT, LETTER, traits_of

_SPILLOVER = 5  # times the bar
_INTRODUCED = 0.5  # the chance of a word that stands where a letter has a name
_JOINERS = ("", " ", "-", "'", "’")
_HANDLE = re.compile(r"@(?<![A-Za-z\d_@./-]@)[A-Za-z\d_]{2,32}(?:\.[a-z]{2,32})?")
# These stand beside names so often that they get some of their chance.
_NO_NAMES = TITLES | NO_NAMES


def doubtful_words(
    batch: DocumentBatch, labels: Collection[str], threshold: float, is_weak: Bools
) -> Sequence[Sequence[Entity]]:
    """For each text, in order. A score is the word's chance of any of the labels.

    `is_weak` marks the tokens of languages that the model reads badly.
    """
    names = [label for label in batch.odds if label in labels]
    if not names:
        return [()] * len(batch.texts)
    odds = np.stack([batch.odds[label] for label in names])
    totals = odds.sum(0, dtype=np.float64).clip(max=1)
    chances = np.where(is_weak, raised_chances(batch, totals), totals) if is_weak.any() else totals
    is_chosen = chances >= threshold
    people = [row for row, name in enumerate(names) if name in PEOPLE][:1]
    rows = odds.argmax(0)
    if people and threshold <= _INTRODUCED:
        introduced = introduced_tokens(batch)
        is_chosen[introduced], rows[introduced] = True, people[0]
    chosen = np.flatnonzero(is_chosen)
    chosen = chosen[traits_of(batch.points[batch.tokens.starts[chosen]]) & (LETTER | DIGIT) > 0]
    spans = Spans(chosen, chosen + 1, rows[chosen], totals[chosen])
    found = [list(filter(_may_be_one, own)) for own in entities_of(batch, spans, names, "model")]
    for label in (names[row] for row in people):
        for index, text in enumerate(batch.plain_texts):
            if handles := [_handle(match, label) for match in _HANDLE.finditer(text)]:
                place_in_original(batch, index, handles)
                found[index] = sorted([*handles, *found[index]], key=span_of)
    return found


def _may_be_one(entity: Entity) -> bool:
    word = entity["text"]
    is_scrap = word.isascii() and len(word) < (2 if word.istitle() else 3)
    is_scrap &= not (word.isupper() and entity["score"] >= LIKELY)  # an initial
    return entity["label"] not in PEOPLE or not (is_scrap or word.lower() in _NO_NAMES)


def _handle(match: re.Match[str], label: str) -> Entity:
    start, end = match.span()
    return Entity(text=match[0], label=label, start=start, end=end, score=1.0, origin="rule")


def without_spillover(
    words: Iterable[Entity], names: Iterable[Entity], threshold: float
) -> Iterator[Entity]:
    """A name with a capital lends some chance to the word after it, and seldom goes on in it."""
    ends = {each["end"] for each in names if each["text"].istitle()}
    for word in words:
        is_lent = word["start"] - 1 in ends and word["text"].islower()
        if not is_lent or word["score"] >= _SPILLOVER * threshold:
            yield word


def in_runs(words: Iterable[Entity], text: str) -> list[Entity]:
    """Neighbours with one label become one entity."""
    runs: list[Entity] = []
    for word in words:
        last = runs[-1] if runs and runs[-1]["label"] == word["label"] else None
        if last and text[last["end"] : word["start"]] in _JOINERS:
            last["end"] = max(last["end"], word["end"])
            last["score"] = max(last["score"], word["score"])
        else:
            runs.append(word)
    return runs
