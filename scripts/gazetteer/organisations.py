"""Brands and operators from the Name Suggestion Index, under the names that mean only them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from orthoner._annotators.linking.mentions import identity
from orthoner._annotators.linking.spelling import spelling_of, words_of
from orthoner._annotators.linking.table import ORGANISATION, Kind, Naming
from scripts.gazetteer.entries import Entry
from scripts.gazetteer.sources import Sources

# Wikidata numbered the subjects of the large Wikipedias first, so a low number is a sign of fame.
_LAST_FAMOUS, _LAST_KNOWN = 200_000, 1_200_000
_LONGEST_CODE = 3  # letters
_CITY = 30_000  # people. A club or a council goes by the name of such a place.
_RATHER_OTHERS = {"new yorker", "nos", "raiffeisen", "zenith"}  # a magazine, a broadcaster, ...


def organisations(places: Sequence[Entry], sources: Sources) -> Iterator[Entry]:
    cities = (each for each in places if each.population >= _CITY or each.kind <= Kind.REGION)
    taken = _RATHER_OTHERS.union(*map(_sure_names, cities))
    ambiguous = _personal_names(sources).union(*map(_sure_names, places))
    common = {word for _, word in sources.common_words}
    entries: dict[int, Entry] = {}
    claims: dict[str, dict[Entry, bool]] = defaultdict(dict)  # and whether each is clear
    for row in sources.table("organisations.tsv")[1:]:
        number, name, _, alias = int(row[0][1:]), *row[1:4]
        entry = entries.setdefault(number, Entry(number, name, Kind.ORGANISATION))
        own = claims[spelling_of(identity(alias, "ORG"))]
        own[entry] = own.get(entry) or _is_clear(number, *row[1:5], ambiguous, common)
    for spelling, claimants in claims.items():
        first, *others = [each for each in claimants if each.number <= _LAST_KNOWN] or claimants
        if claimants[first] and not others and spelling and spelling not in taken:
            first.add_spelling(ORGANISATION + spelling, Naming.OWN)
    yield from (entry for _, entry in sorted(entries.items()) if entry.names)


def _is_clear(
    number: int,
    name: str,
    lang: str,
    alias: str,
    category: str,
    ambiguous: Collection[str],
    common: set[str],
) -> bool:
    """Whether the alias would mean this organisation in the news."""
    words = identity(alias, "ORG")
    if alias != name and category.startswith("operators/office"):
        return False  # Every country has an interior ministry.
    if alias.isascii() and not lang and set(words).isdisjoint(words_of(name)):
        return False  # a parent company, or an older name
    if len(spelling_of(words)) <= _LONGEST_CODE and alias.isascii():
        return number <= _LAST_FAMOUS
    if common.issuperset(words):
        return category.startswith("brands/") and number <= _LAST_KNOWN and alias == name
    if spelling_of(words) in ambiguous or (alias.isupper() and not words[1:]):
        return number <= _LAST_FAMOUS
    return number <= _LAST_KNOWN or len(words) > 1


def _sure_names(place: Entry) -> set[str]:
    return {spelling for spelling, naming in place.names.items() if naming <= Naming.TRANSLATED}


def _personal_names(sources: Sources) -> set[str]:
    found = set()
    for table in ("common-forenames.csv", "common-surnames.csv"):
        heading, *rows = sources.table(table)
        found |= {spelling_of(words_of(row[heading.index("Romanized Name")])) for row in rows}
    return found
