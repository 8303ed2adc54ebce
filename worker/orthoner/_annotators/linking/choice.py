"""Which of the places that share a name a document means. Scores are on the weights' scale."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain

from orthoner._annotators.linking.gazetteer import Candidates, Gazetteer
from orthoner._annotators.linking.geonames import Kind, Place

_LEAST_SCORE = 5.2  # Below it, the name more likely means something that we do not list.
_LEAST_ENGLISH_SCORE = 5.7  # English says little about where a text is from.
_LEAST_LEAD = 0.4
_LANGUAGE = 0.7  # The document is in a language of the place's country.
_ADDRESS = 4.0  # as in "Paris, Texas"
# Another place of the document lies in it, holds it, shares its region or country, or is next door.
_SUPPORT = {"in": 1.5, "holds": 1.2, "region": 1.2, "country": 0.7, "borders": 0.7}

_Sign = tuple[str, ...]  # a key of _SUPPORT, a country, and perhaps a region


def chosen_places(
    gazetteer: Gazetteer, names: Iterable[str], addresses: Mapping[str, str], lang: str
) -> dict[str, Place]:
    """Leaves unclear names out. `addresses` has the name that follows another after a comma."""
    least = _LEAST_ENGLISH_SCORE if lang == "en" else _LEAST_SCORE
    homes = gazetteer.speaking.get(lang, ())
    scores = {
        name: {place: found[place] + _LANGUAGE * (place.country in homes) for place in found}
        for name in names
        if (found := _candidates(gazetteer, name, lang))
    }
    for name, after in addresses.items():
        for place in scores.get(name, ()):
            if any(_holds(larger, place) for larger in scores.get(after, ())):
                scores[name][place] += _ADDRESS
    # Names that are clear on their own decide the others.
    alone = {name: best for name, found in scores.items() if (best := _winner(found, least))}
    doubtful = [name for name, found in scores.items() if name not in alone or len(found) > 1]
    if not (alone and doubtful):
        return alone
    given = {place: _signs_given(gazetteer, place) for place in alone.values()}
    signs = Counter(chain(*given.values()))
    chosen = dict(alone)
    for name in doubtful:
        found, own = scores[name], given[chosen.pop(name)] if name in alone else []
        for place in found:
            for sign in _signs_sought(place):
                if signs.get(sign, 0) > (sign in own):
                    found[place] += _SUPPORT[sign[0]]
                    break
        if winner := _winner(found, least):
            chosen[name] = winner
    return chosen


def _candidates(gazetteer: Gazetteer, name: str, lang: str) -> Candidates:
    """A span may hold a whole address."""
    if (found := gazetteer.candidates(name, lang)) or "," not in name:
        return found
    towns, areas = (gazetteer.candidates(part.strip(), lang) for part in name.split(",", 1))
    return {p: towns[p] + _ADDRESS for p in towns if any(_holds(area, p) for area in areas)}


def _winner(scores: Candidates, least: float) -> Place | None:
    best = max(scores, key=scores.__getitem__)
    if len(scores) > 1:
        least = max(least, sorted(scores.values())[-2] + _LEAST_LEAD)
    return best if scores[best] >= least and best.geoname else None


def _area(place: Place) -> tuple[str, ...]:
    return (place.country,) if place.kind == Kind.COUNTRY else (place.country, place.region)


def _holds(larger: Place, place: Place) -> bool:
    is_area = place.kind == Kind.CITY and larger.kind in (Kind.STATE, Kind.COUNTRY)
    return is_area and _area(larger) in (_area(place), (place.country,))


def _signs_given(gazetteer: Gazetteer, place: Place) -> list[_Sign]:
    country = place.country
    if place.kind == Kind.COUNTRY:
        return [("holds", country), *(("borders", each) for each in gazetteer.neighbours[country])]
    signs: list[_Sign] = [("in", country), ("country", country), ("region", country, place.region)]
    if place.kind == Kind.CITY:
        signs.append(("in", country, place.region))
    return signs if country else []


def _signs_sought(place: Place) -> tuple[_Sign, ...]:
    """The strongest first."""
    if place.kind == Kind.COUNTRY:
        return ("in", place.country), ("borders", place.country)
    inner = ("in" if place.kind == Kind.STATE else "region", *_area(place))
    return inner, ("holds", place.country), ("country", place.country)
