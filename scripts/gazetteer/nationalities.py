"""Words such as "Russian", "Russians" and "russisch", as names of their country."""

from collections import defaultdict
from collections.abc import Iterable

from anyascii import anyascii

from orthoner._annotators.linking.spelling import spelling_of, words_of
from orthoner._annotators.linking.table import NATIONALITY, Kind, Naming
from scripts.gazetteer.entries import Entry
from scripts.gazetteer.sources import Sources, cldr_names

# These mostly mean a language or a people of several countries.
_OF_NO_COUNTRY = {"Cantonese", "English", "Hellenic", "Israelite", "Persian", "Persians", "Habesha"}
_RENAMED = {"Burma": "Myanmar", "East Timor": "Timor Leste", "Palestine": "Palestinian Territory"}
_SHARED_LETTERS, _MOST_LONGER = 3, 5
_DOMINANCE = 20  # "French" is of France, which has so many times the people of any other claimant.


def add_nationalities(areas: Iterable[Entry], sources: Sources) -> None:
    by_name = {
        spelling: each
        for each in sorted(areas, key=lambda each: -each.kind)
        if each.kind == Kind.COUNTRY or (each.kind == Kind.REGION and each.code.startswith("GB-"))
        for spelling, naming in each.names.items()
        if naming <= Naming.TRANSLATED
    }
    claims = defaultdict(set)
    for name, *words in sources.table("demonyms.csv"):
        spelling = spelling_of(words_of(_RENAMED.get(name, name).removeprefix("The ")))
        for word in {each.partition(" (")[0] for each in words} - _OF_NO_COUNTRY:
            if spelling in by_name and spelling_of(words_of(word)) not in by_name:
                claims[word].add(by_name[spelling])
    for word, claimants in sorted(claims.items()):
        most = max(each.population for each in claimants)
        for area in (each for each in claimants if _DOMINANCE * each.population >= most):
            area.add_name(word, Naming.OWN, f"{NATIONALITY}en:")
            for lang, translation in sources.dictionary.get(word, ()):
                if _is_derived(translation, [word, *_names_in(lang, area)]):
                    area.add_name(translation, Naming.OWN, f"{NATIONALITY}{lang}:")


def _names_in(lang: str, area: Entry) -> list[str]:
    return [name for own, name in cldr_names().get(area.code, ()) if own == lang]


def _is_derived(word: str, names: Iterable[str]) -> bool:
    """The dictionary also lists slang, compounds and surnames."""
    latin = anyascii(word).lower()
    return any(
        latin[:_SHARED_LETTERS] == name[:_SHARED_LETTERS]
        and len(latin) <= len(name) + _MOST_LONGER
        and latin.count(" ") <= name.count(" ")
        for name in (anyascii(each).lower() for each in names)
    )
