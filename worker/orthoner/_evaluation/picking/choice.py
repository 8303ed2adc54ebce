"""From a stream of results to the few that a model is least sure of, in bounded memory."""

import heapq
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from orthoner._evaluation.picking.likeness import SKETCH_SIZE, are_alike, sketch_of
from orthoner._messages.results import Result
from orthoner._text.tokens import tokenize

_SHORTLIST = 4  # times the number wanted
_OPENING_COST = 20  # in words: what a document costs a labeller, however short
_REPEAT_WORTH = 0.3  # of a name, for each chosen document that has it already


@dataclass(frozen=True)
class Candidate:
    number: int  # its place in the stream
    text: str
    result: Result

    @cached_property
    def cost(self) -> int:
        """To a labeller, in words."""
        return len(tokenize(self.text)) + _OPENING_COST

    @cached_property
    def doubts(self) -> dict[str, float]:
        """By name: the chance that it is wrong, for each word that a labeller has to read."""
        least_sure_last = sorted(self.result["entities"], key=lambda each: -each["score"])
        return {
            each["text"].casefold(): (1 - each["score"]) / self.cost for each in least_sure_last
        }

    def worth(self, covered: Counter[str]) -> float:
        return sum(doubt * _REPEAT_WORTH ** covered[name] for name, doubt in self.doubts.items())


def choose(
    candidates: Iterable[Candidate], count: int, done: Iterable[str] = ()
) -> list[Candidate]:
    """In the stream's order. None is like another, or like a text that is `done`."""
    covered: Counter[str] = Counter()
    shortlist = _shortlist(candidates, _SHORTLIST * count, done)
    waiting = [(-each.worth(covered), each.number, each) for each in shortlist]
    heapq.heapify(waiting)
    chosen: list[Candidate] = []
    while waiting and len(chosen) < count:
        known, number, best = heapq.heappop(waiting)
        # Worth only falls, so one that has kept its own is still the best.
        if (now := -best.worth(covered)) > known:
            heapq.heappush(waiting, (now, number, best))
        else:
            chosen.append(best)
            covered.update(best.doubts.keys())
    return sorted(chosen, key=lambda each: each.number)


def _shortlist(candidates: Iterable[Candidate], size: int, done: Iterable[str]) -> list[Candidate]:
    """Of near-duplicates, the one with most doubt stays."""
    barred = np.array(list(map(sketch_of, done)), np.uint32).reshape(-1, SKETCH_SIZE)
    sketches, worths = np.zeros((size, SKETCH_SIZE), np.uint32), np.full(size, -1.0)
    places: dict[int, Candidate] = {}
    for each in candidates:
        if (worth := sum(each.doubts.values())) <= worths.min():
            continue
        sketch = sketch_of(each.text)
        rivals = are_alike(sketches, sketch)
        if (worths[rivals] >= worth).any() or are_alike(barred, sketch).any():
            continue
        worths[rivals] = -1
        place = int(worths.argmin())
        sketches[place], worths[place], places[place] = sketch, worth, each
    return [each for place, each in places.items() if worths[place] >= 0]
