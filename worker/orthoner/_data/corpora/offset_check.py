"""Whether spans that do not quote their text are where they were meant to be.

One span proves nothing, as a name may end inside a word. So the evidence of a whole file is
weighed: does another way of counting put many more spans on the edges of tokens?
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from orthoner._base.errors import SetupError
from orthoner._data.corpora.counting import (
    BROWSER_COUNTINGS,
    CODE_POINTS,
    COUNTINGS,
    SHIFTED_COUNTINGS,
    Bounds,
    in_code_points,
    likely_cause,
)
from orthoner._text.tokens import tokenize

_MANY = 0.2  # of the spans in question
_REFUTING_SPANS = 50
# No name starts or ends with these. In Chinese, where each letter is a token, they are all we have.
_PAUSES = ",;，。、；：！？"
_AS_THEY_ARE = f"If they are right as they are, add --gold-offsets {CODE_POINTS}."


class _Fit(IntEnum):
    EXACT = 0
    PADDED = 1  # by a space, as after a double click
    DOUBTFUL = 2  # It may be a name without its particle, as in Korean or Arabic.
    WRONG = 3


class _TokenEdges:
    def __init__(self, text: str) -> None:
        tokens = tokenize(text)
        self._text = text
        self._starts, self._ends = set(tokens.starts.tolist()), set(tokens.ends.tolist())

    def fit(self, span: Bounds) -> _Fit:
        name = self._text[slice(*span)] if min(span) >= 0 else ""
        if not name.strip():
            return _Fit.WRONG
        start, end = span[1] - len(name.lstrip()), span[0] + len(name.rstrip())
        cuts = [start] * (start not in self._starts) + [end] * (end not in self._ends)
        if len(cuts) == 2 or any(map(self._splits_cased_word, cuts)):
            return _Fit.WRONG
        if cuts or self._text[start] in _PAUSES or self._text[end - 1] in _PAUSES:
            return _Fit.DOUBTFUL
        return _Fit.EXACT if (start, end) == span else _Fit.PADDED

    def _splits_cased_word(self, offset: int) -> bool:
        pair = self._text[max(offset - 1, 0) : offset + 1]
        return all(each.isdigit() or each.lower() != each.upper() for each in pair)


@dataclass
class _Evidence:
    """For another counting: the spans that it would move, and how many of those fit better."""

    moved: int = 0
    better: int = 0
    worse: int = 0
    first_place: str = ""

    @property
    def convinces(self) -> bool:
        return self.better > 2 * self.worse and self.better >= _MANY * self.moved

    @property
    def is_refuted(self) -> bool:
        return self.worse > _REFUTING_SPANS + 10 * self.better


def cause_of_misfit(text: str, spans: Sequence[Bounds]) -> str:
    """For one text with a span that cannot be placed. Empty if no counting explains it."""
    edges = _TokenEdges(text)
    for counting in COUNTINGS:
        if all(edges.fit(span) == _Fit.EXACT for span in in_code_points(text, spans, counting)):
            return likely_cause(counting)
    return ""


class OffsetCheck:
    def __init__(self, counting: str = "") -> None:
        """A `counting` is the user's word, and is then only warned against."""
        self._counting = counting
        self._spans = self._wrong = 0
        self._first_wrong = ""
        self._evidence: defaultdict[str, _Evidence] = defaultdict(_Evidence)

    def add(self, text: str, written: Sequence[Bounds], place: str) -> None:
        edges, taken = _TokenEdges(text), in_code_points(text, written, self._counting)
        fits = list(map(edges.fit, taken))
        self._spans += len(fits)
        self._wrong += fits.count(_Fit.WRONG)
        if _Fit.WRONG in fits and not self._first_wrong:
            name = text[slice(*taken[fits.index(_Fit.WRONG)])]
            self._first_wrong = f"{name[:40]!r} at {place}"
        for counting in COUNTINGS:
            evidence = self._evidence[counting]
            if evidence.is_refuted and _Fit.WRONG not in fits:
                continue  # Trying every counting on every text would take longer than tagging.
            # A shift by one would mend every Korean name that has a particle of one letter.
            mendable = _Fit.WRONG if counting in SHIFTED_COUNTINGS else _Fit.PADDED
            others = in_code_points(text, written, counting)
            for span, fit, other in zip(taken, fits, others, strict=True):
                if other != span:
                    other_fit = edges.fit(other)
                    evidence.moved += 1
                    evidence.better += fit >= mendable and other_fit == _Fit.EXACT
                    evidence.worse += other_fit > fit
                    evidence.first_place = evidence.first_place or place

    def warnings(self) -> list[str]:
        """After the last document. Raises SetupError if the offsets are probably wrong."""
        fault = self._other_counting() or self._cut_words(at_least=_MANY * self._spans)
        if fault and not self._counting:
            raise SetupError(f"{fault} {_AS_THEY_ARE}")
        found = [fault or self._cut_words(at_least=1), "" if self._counting else self._undecided()]
        return list(filter(None, found))

    def _other_counting(self) -> str:
        convincing = {name: each for name, each in self._evidence.items() if each.convinces}
        if not convincing:
            return ""
        ranked = sorted(convincing, key=COUNTINGS.index)
        best = max(ranked, key=lambda name: convincing[name].better - convincing[name].worse)
        return (
            f"{convincing[best].first_place}: {convincing[best].better:,} gold spans from here on "
            f"miss the edges of words. {likely_cause(best)}."
        )

    def _cut_words(self, at_least: float) -> str:
        if not self._wrong or self._wrong < at_least:
            return ""
        return (
            f"{self._wrong:,} of {self._spans:,} gold spans start or end inside a word, such as "
            f"{self._first_wrong}. Check that the offsets count characters of this very text, "
            "and that it was not cleaned or edited after labelling."
        )

    def _undecided(self) -> str:
        for counting in BROWSER_COUNTINGS:
            evidence = self._evidence[counting]
            if evidence.moved and evidence.worse <= evidence.better:
                return (
                    f"{evidence.first_place}: {evidence.moved:,} gold spans from here on follow "
                    "an emoji or a CRLF, and nothing shows how those were counted. Add "
                    f"--gold-offsets {counting} if a browser counted, and else {CODE_POINTS}."
                )
        return ""
