"""Which of the places that share a name a document means, or none: a log-linear model.

A candidate's score is a weighted sum of its features, and a softmax over a name's candidates gives
their chances. Some features count how many of the document's other names may lie nearby.
`python -m benchmarks.linking --fit` prints the weights.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from orthoner._annotators.linking.additions import Candidates
from orthoner._annotators.linking.table import SCALE, UNITS_IN_DEGREE, Kind, Table
from orthoner._base.arrays import Bools, Ints, starts_of

Numbers = NDArray[np.float64]

_LEAST_CHANCE = 0.55
# The weights are from local news, where Paris is often in Texas. Elsewhere it seldom is.
_LEAST_AGAINST_CITY, _LEAST_AGAINST_COUNTRY, _LEAST_FOR_CITY = 0.8, 0.9, 0.5
_FAMOUS_SIZE, _LARGE_SIZE, _CITY_SIZE, _SLIGHT_DOUBT = 6 * SCALE, 5.7 * SCALE, 4.8 * SCALE, 0.3
WEIGHTS = {
    # The place and its name
    "doubt": -2.05,
    "size": 0.79,
    "fame": 0.91,
    "capital": 0.59,
    "continent": 2.21,
    "country": 2.99,
    "region": 2.55,
    "county": -0.81,
    "town": -1.03,
    "speaks_english": 2.13,
    "speaks_language": 2.0,
    "addressed": 7.11,
    "misaddressed": -2.15,
    # That the name means none of its candidates
    "unlisted_long_name": -1.14,
    "unlisted_namesakes": 0.37,
    "unlisted_among_streets": 0.4,
    "unlisted_among_places": 1.41,
    # The document's other names
    "nearby": 1.36,
    "same_county": 0.73,
    "same_region": 1.32,
    "in_named_region": 1.7,
    "holds_places": 4.15,
    "among_regions": 2.66,
    "same_country": 0.76,
    "in_named_country": 0.98,
    "among_famous": 2.02,
    "speaks_among_famous": -0.78,
}
_FLOOR = 0.1  # Two names side by side are no accident, however unlikely each is alone.
_STEEPNESS = 4  # The first name nearby says the most.
_USUAL_SIZE = 4.0
_SQUARE = UNITS_IN_DEGREE  # of the grids that say what is nearby
_GRIDS = 3  # each shifted against the last, so that no edge parts neighbours in all
_AREA_BITS = 20


@dataclass(slots=True)
class Question:
    """A name of one document. `addressed` has the candidates that fit, as in "Paris, Texas"."""

    document: int
    lang: str
    name: str
    candidates: Candidates
    precedes_area: bool = False
    unlisted: int = 0  # the document's places that have no candidate, such as streets
    addressed: set[int] = field(default_factory=set)


def chosen_rows(table: Table, questions: Sequence[Question]) -> list[int]:
    """The row for each question, or 0 where it is unclear."""
    options = Options(table, questions)
    chances = options.chances(options.features(WEIGHTS), WEIGHTS)
    chosen = np.zeros(len(questions), np.int64)
    is_chosen = (chances > options.least_chances()) & (options.rows > 0)
    chosen[options.questions[is_chosen]] = options.rows[is_chosen]
    return chosen.tolist()


class Options:
    """The candidates of many questions, and one of row 0 for each, side by side in arrays."""

    def __init__(self, table: Table, questions: Sequence[Question]) -> None:
        own = [{0: 0.0} | each.candidates for each in questions]
        counts = np.fromiter(map(len, own), np.int64, len(own))
        self.questions = np.repeat(np.arange(len(own)), counts)
        self.rows = np.fromiter(chain(*own), np.int64, len(self.questions))
        self._firsts = starts_of(counts)
        self._documents = np.array([each.document for each in questions])[self.questions]
        self._places = table.rows.take(np.abs(self.rows))
        self._is = {kind: self._places["kind"] == int(kind) for kind in Kind}
        doubts = np.fromiter(chain(*(each.values() for each in own)), np.float64, len(self.rows))
        self._town_sizes = self._places["size"] * self._is[Kind.TOWN]
        self._is_world_city = (self._town_sizes >= _FAMOUS_SIZE) | (self._places["is_capital"] > 0)
        self._fixed = {"doubt": doubts} | self._of_places() | self._of_names(table, questions)

    def features(self, weights: Mapping[str, float]) -> dict[str, Numbers]:
        """`weights` give each name's chances on its own, which the others' features count."""
        return self._fixed | self._of_context(self._levels(), self.chances(self._fixed, weights))

    def chances(self, features: Mapping[str, Numbers], weights: Mapping[str, float]) -> Numbers:
        odds = np.exp(sum(weights[name] * values for name, values in features.items()))
        chances: Numbers = odds / np.add.reduceat(odds, self._firsts)[self.questions]
        return chances

    def least_chances(self) -> Numbers:
        """What each candidate needs to be chosen: more if a famous place has the same name."""
        is_country, is_city = self._is[Kind.COUNTRY], self._is_world_city
        against = np.select([is_country, is_city], [_LEAST_AGAINST_COUNTRY, _LEAST_AGAINST_CITY])
        against *= (self._fixed["doubt"] <= _SLIGHT_DOUBT) & (self.rows > 0)
        least = np.maximum.reduceat(against, self._firsts).clip(_LEAST_CHANCE)[self.questions]
        is_large = is_country | (self._town_sizes >= _LARGE_SIZE)
        return np.select([is_city, is_large], [_LEAST_FOR_CITY, _LEAST_CHANCE], least)

    def _of_places(self) -> dict[str, Numbers]:
        places, kinds = self._places, (Kind.CONTINENT, Kind.COUNTRY, Kind.REGION, Kind.COUNTY)
        return {
            "size": (places["size"] / SCALE - _USUAL_SIZE) * (self.rows != 0),
            "fame": places["fame"] / SCALE,
            "capital": places["is_capital"].astype(np.float64),
            **{kind.name.lower(): 1.0 * self._is[kind] for kind in (*kinds, Kind.TOWN)},
        }

    def _of_names(self, table: Table, questions: Sequence[Question]) -> dict[str, Numbers]:
        facts = [
            (" " in each.name, each.precedes_area, len(each.candidates), each.unlisted)
            for each in questions
        ]
        is_long, precedes_area, namesakes, streets = np.array(facts, np.float64)[self.questions].T
        addressed = (at << 32 | row for at, q in enumerate(questions) for row in q.addressed)
        is_addressed = np.isin(self.questions << 32 | self.rows, list(addressed))
        languages = np.array([each.lang for each in questions])
        speaks = np.zeros(len(self.rows), bool)
        for lang in set(languages.tolist()):
            is_own = (languages == lang)[self.questions]
            homes = np.array(table.countries_speaking.get(lang, []), np.int64)
            speaks[is_own] = np.isin(self._places["country"][is_own], homes, kind="table")
        is_english, is_unlisted = (languages == "en")[self.questions], self.rows == 0
        # English news is of the large cities of all countries.
        speaks |= is_english & (self._is_world_city | (self._town_sizes >= _LARGE_SIZE))
        speaks &= ~self._is[Kind.COUNTRY]
        return {
            "speaks_english": 1.0 * (speaks & is_english),
            "speaks_language": 1.0 * (speaks & ~is_english),
            "addressed": 1.0 * is_addressed,
            "misaddressed": precedes_area * (self._is[Kind.TOWN] & ~is_addressed),
            "unlisted_long_name": is_long * is_unlisted,
            "unlisted_among_streets": np.log1p(streets) * is_unlisted,
            "unlisted_namesakes": np.log1p(namesakes) * is_unlisted,
        }

    def _levels(self) -> dict[str, "_Level"]:
        areas = {name: self._places[name] for name in ("county", "region", "country")}
        areas["world"] = np.ones_like(self.rows)
        for grid in range(_GRIDS):
            north, east = (
                (self._places[name] / _SQUARE + 256 + grid / _GRIDS).astype(np.int64)
                for name in ("latitude", "longitude")
            )
            areas[f"square{grid}"] = (north * 512 + east) * (north < 512)
        return {name: _Level(self._documents, self.questions, own) for name, own in areas.items()}

    def _of_context(self, levels: Mapping[str, "_Level"], chances: Numbers) -> dict[str, Numbers]:
        def support(level: str, givers: Bools, floor: float = 0) -> Numbers:
            return levels[level].support((chances + floor) * givers)

        is_country, is_region = self._is[Kind.COUNTRY], self._is[Kind.REGION]
        is_local = self._is[Kind.TOWN] | self._is[Kind.COUNTY]
        is_inner, is_famous = is_local | is_region, is_country | self._is_world_city
        nearby = sum(support(f"square{grid}", is_local, _FLOOR) for grid in range(_GRIDS)) / _GRIDS
        of_region, of_country = support("region", is_local), support("country", is_inner)
        famous = support("world", is_famous)
        named = support("country", is_country)
        counts = {
            "unlisted_among_places": support("world", is_inner) * (self.rows == 0),
            "nearby": nearby * is_local,
            "same_county": support("county", is_local, _FLOOR),
            "same_region": of_region * is_local,
            "in_named_region": support("region", is_region) * is_local,
            "holds_places": of_region * is_region + of_country * is_country,
            "among_regions": support("country", is_region) * is_region,
            "same_country": of_country * is_inner,
            "in_named_country": named * is_inner,
            # A city of a named country gains as much as its famous namesake abroad.
            "among_famous": np.where(is_famous, famous, named * (self._town_sizes >= _CITY_SIZE)),
            "speaks_among_famous": famous * self._fixed["speaks_english"],
        }
        return {name: np.log1p(_STEEPNESS * each) for name, each in counts.items()}


class _Level:
    """Candidates grouped by document and area. Area 0 is none."""

    def __init__(self, documents: Ints, questions: Ints, areas: Ints) -> None:
        self._has_area = areas > 0
        keys = documents << _AREA_BITS | areas
        order = np.argsort(keys, kind="stable")  # Questions stay in order.
        opens_area = np.diff(keys[order], prepend=-1) != 0
        opens_group = opens_area | (np.diff(questions[order], prepend=-1) != 0)
        self._groups = np.empty_like(order)  # the candidates of one name in one area
        self._groups[order] = opens_group.cumsum() - 1
        self._areas = opens_area[opens_group].cumsum() - 1

    def support(self, chances: Numbers) -> Numbers:
        """How many other names of the document lie in each candidate's area.

        The root lets names count that are unlikely alone, such as two villages side by side.
        """
        of_name = np.sqrt(np.bincount(self._groups, chances * self._has_area))
        of_others: Numbers = np.bincount(self._areas, of_name)[self._areas] - of_name
        return of_others[self._groups]
