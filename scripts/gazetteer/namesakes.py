"""Which of two places a name means, where one lies in the other or beside it."""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import product

from orthoner._annotators.linking.table import Kind, Naming
from scripts.gazetteer.entries import Entry

# Of an area's people, for a town to own the name that they share.
_LEAST_SHARE_WITHIN, _LEAST_SHARE_BESIDE = 0.05, 0.5
_LEAST_SHARE_NAMED_AFTER = 0.25  # New York is the city, and Oklahoma the state.
_NEAR = 1.0  # degrees


def mark_secondary_names(places: Iterable[Entry]) -> None:
    """Madrid is the city and not its region, and Mexico the country and not its capital."""
    namesakes = defaultdict(list)
    for place in places:
        for spelling in place.names:
            namesakes[place.country, spelling].append(place)
    marks = [
        (lesser, spelling)
        for (_, spelling), own in namesakes.items()
        for place, other in product(own, own)
        if place != other and (lesser := _lesser(place, other, spelling))
    ]
    for entry, spelling in marks:
        entry.names[spelling] = max(entry.names[spelling], Naming.SECONDARY)


def _lesser(place: Entry, other: Entry, spelling: str) -> Entry | None:
    own, others = place.names[spelling], other.names[spelling]
    is_town = place.kind == Kind.TOWN and own != Naming.ODD
    if other in (place.county, place.region, place.country):
        if (own, others) == (Naming.OWN, Naming.FOREIGN):
            return None  # Some languages call the United Kingdom England.
        least = _LEAST_SHARE_NAMED_AFTER if place.name.endswith(" City") else _LEAST_SHARE_WITHIN
        is_large = place.population >= least * other.population
        return other if is_town and is_large and other.kind != Kind.COUNTRY else place
    if not (is_town and other.position and math.dist(place.position, other.position) <= _NEAR):
        return None
    if other.kind == Kind.TOWN:  # Delhi has the alias New Delhi.
        return other if own == Naming.OWN and others == Naming.SIMILAR else None
    return other if place.population >= _LEAST_SHARE_BESIDE * other.population else None
