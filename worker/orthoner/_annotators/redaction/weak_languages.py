"""In a language that the model reads badly its chances are too low, so capitals count as well."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from orthoner._annotators.document_batch import DocumentBatch
from orthoner._base.arrays import Floats
from orthoner._language.codes import UNDETERMINED
from orthoner._messages.results import Result
from orthoner._model.evidence import Evidence
from orthoner._text.characters import LOWER, UPPER, traits_of

_ANY_WORD, _OPENING_CAPITAL = 4, 20  # times the model's chance
_TRUSTED_F1 = 0.6  # Above the bar for listing a language as weak, as a miss here is a leak.


def weak_languages(evidence: Iterable[Evidence]) -> set[str]:
    weak = (each for each in evidence if each["weak"] or (each["overall"] or 1) < _TRUSTED_F1)
    return {tag for each in weak for tag in (each["lang"], *each["aliases"])}


def raised_chances(
    batch: DocumentBatch, results: Sequence[Result], chances: Floats, weak: Collection[str]
) -> Floats:
    """For each token. Only those in a weak language, or in one without evidence, are raised."""
    is_weak = [
        each["lang"] in weak or not (each["aligned"] or each["lang"] == UNDETERMINED)
        for each in results
    ]
    if not any(is_weak):
        return chances
    return np.where(np.repeat(is_weak, np.diff(batch.bounds)), _raised(batch, chances), chances)


def _raised(batch: DocumentBatch, chances: Floats) -> Floats:
    """A capital within a sentence marks a name, even after a prefix: noZuma."""
    traits, tokens = traits_of(batch.points), batch.tokens
    totals = (np.append(0, np.cumsum(traits & case > 0)) for case in (UPPER, LOWER))
    capitals, small = (total[tokens.ends] - total[tokens.starts] for total in totals)
    opens = np.isin(np.arange(len(tokens)), batch.sentence_bounds())
    opens &= traits[tokens.starts] & UPPER > 0
    unless_another_kind = 1 - (np.sum(list(batch.odds.values()), axis=0) - chances)
    scaled = chances * np.where(opens, _OPENING_CAPITAL, _ANY_WORD)
    is_name = (capitals > opens) & (small > 0)
    raised: Floats = np.maximum(scaled, unless_another_kind * is_name)
    return raised
