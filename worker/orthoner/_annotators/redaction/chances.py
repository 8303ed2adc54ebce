"""The words whose chance of lying in a person's name passes the threshold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from orthoner._annotators.document_batch import DocumentBatch
from orthoner._annotators.redaction.non_names import (
    COMMON,
    EVEN,
    NOT_ALONE,
    UNLIKELY,
    odds_against,
)
from orthoner._annotators.redaction.settings import DEFAULT_THRESHOLD
from orthoner._annotators.redaction.words import may_be_name
from orthoner._base.arrays import Bools, Floats, ranges
from orthoner._text.characters import LETTER, UPPER, points_of, traits_of

LIKELY, SURE, VERY_SURE = 0.2, 0.5, 0.9
NO_ENTITY = -1

_MANY_FAINT, _FAINT_SHARE = 10, 0.01  # words, and of a text's words
_IN_JARGON, _BESIDE_NAME, _WITH_CAPITAL = 0.1, 10, 1.5  # times a faint chance
_ATTACHED = points_of(".-_#123456789")  # the stop of an initial, or the number of a king


class Word(NamedTuple):
    """Offsets into its plain text. Words of one entity have the same number in `entity`."""

    start: int
    end: int
    chance: float
    entity: int


def likely_words(
    batch: DocumentBatch, langs: Sequence[str], label: str, chances: Floats, threshold: float
) -> list[list[Word]]:
    """For each text, in order. The given `chances` decide, and the model's own are reported."""
    spans, tokens = batch.spans[label], batch.tokens
    sizes, entities = spans.ends - spans.starts, np.full(len(tokens), NO_ENTITY)
    tagged = ranges(spans.starts, sizes)
    entities[tagged] = np.repeat(np.arange(len(sizes)), sizes)
    own = batch.odds[label].astype(np.float64).clip(max=1)
    own[tagged] = np.maximum(own[tagged], np.repeat(spans.scores, sizes))
    is_tagged, initials = entities != NO_ENTITY, batch.points[tokens.starts]
    traits = traits_of(initials)
    chances = _in_context(batch, np.maximum(chances, own), is_tagged, traits)
    bars = np.where(is_tagged, min(threshold, DEFAULT_THRESHOLD), threshold)
    chosen = np.flatnonzero(chances >= bars)
    is_attached = is_tagged[chosen] & np.isin(initials[chosen], _ATTACHED)
    chosen = chosen[(traits[chosen] & LETTER > 0) | is_attached]
    leads = _odds(chances[chosen]) / _odds(bars[chosen])
    texts = batch.document_of(chosen)
    starts, ends = (edges - batch.offsets[texts] for edges in tokens.edges(chosen))
    columns = (starts, ends, own[chosen], entities[chosen], leads, texts)
    found: list[list[Word]] = [[] for _ in batch.texts]
    for start, end, chance, entity, lead, index in zip(*(e.data for e in columns), strict=True):
        text, lang = batch.plain_texts[index], langs[index]
        against = odds_against(text, start, end, lang)
        if lead < against:
            is_in_name = entity != NO_ENTITY and sizes[entity] > 1
            passes = is_in_name and _passes_in_name(text[start:end], lead, against)
        else:
            passes = lead >= COMMON or _may_be_name(text[start:end], lang)
        if passes:
            found[index].append(Word(start, end, chance, entity))
    return found


def _in_context(
    batch: DocumentBatch, chances: Floats, is_tagged: Bools, traits: np.ndarray
) -> Floats:
    """Raises a faint chance for a capital within a sentence, and lowers it in a text full of them.

    A clinical letter or a log has so many words that the model does not know, that few are names.
    """
    goes_on = np.ones(len(chances) + 1, bool)  # from the token before
    goes_on[batch.sentence_bounds()] = False

    def beside(marks: Bools) -> Bools:
        padded = np.pad(marks, 1)
        return (padded[:-2] & goes_on[:-1]) | (padded[2:] & goes_on[1:])

    is_faint = (chances >= DEFAULT_THRESHOLD) & (chances < LIKELY) & (traits & LETTER > 0)
    is_faint &= ~is_tagged & ~beside(chances >= LIKELY)
    counts, sizes = np.diff(np.append(0, is_faint.cumsum())[batch.bounds]), np.diff(batch.bounds)
    is_jargon = np.repeat(counts >= np.maximum(_MANY_FAINT, _FAINT_SHARE * sizes), sizes)
    is_capital = (traits & UPPER > 0) & goes_on[:-1]
    cases = [is_faint & is_jargon, is_capital & beside(is_tagged), is_capital]
    factors = np.select(cases, [_IN_JARGON, _BESIDE_NAME, _WITH_CAPITAL], 1)
    weighed: Floats = np.where(chances < LIKELY, (chances * factors).clip(max=LIKELY), chances)
    return weighed


def _odds(chances: Floats) -> Floats:
    odds: Floats = chances / (1 - chances).clip(min=1e-9)
    return odds


def _may_be_name(word: str, lang: str) -> bool:
    """In a script without capitals, most names are common words."""
    return word.lower() == word.upper() or may_be_name(word.capitalize(), lang)


def _passes_in_name(word: str, lead: float, against: float) -> bool:
    """Within a full name, even "Best" or "My" is one."""
    if against == NOT_ALONE:
        return word.istitle() and lead >= 2 * EVEN
    return lead >= UNLIKELY and against < NOT_ALONE
