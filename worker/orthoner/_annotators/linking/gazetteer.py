"""The places that a name may mean, however it is inflected, abbreviated or addressed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from orthoner._annotators.linking.additions import Additions, Candidates
from orthoner._annotators.linking.mentions import Link
from orthoner._annotators.linking.spelling import (
    CACHED_NAMES,
    bases_of,
    spelling_of,
    uninflected_spellings,
    without_possessive,
    words_of,
)
from orthoner._annotators.linking.table import (
    NATIONALITY,
    NO_POSITION,
    SCALE,
    UNITS_IN_DEGREE,
    WORD_OF_NAME,
    Kind,
    Naming,
    Table,
)
from orthoner._annotators.linking.transcriptions import outline
from orthoner._annotators.lists.common_words import is_common_word

# By Naming. English has few names of its own for a place, so there an alias counts for less.
_DOUBTS, _ENGLISH_DOUBTS = (0, 0, 0.3, 2, 2.5, 1.5), (0, 0.3, 1, 2.5, 2.5, 6)
_INFLECTED, _OUTLINED, _ADDRESSED = 0.8, 1.0, -3.0
_OWN = int(Naming.OWN)  # An enum's member is slow to fetch.
_ALIASES = (Naming.SIMILAR, Naming.FOREIGN, Naming.ODD)
# The least size of a place that a guess at the base form finds, and a code such as ROM.
_LEAST_FOR_GUESS, _LEAST_FOR_CODE = 4.3 * SCALE, 5.9 * SCALE
_CODE_LETTERS, _MOST_WORDS, _MOST_UNSPACED = 3, 6, 12

# What a span may take in beside the name.
_ARTICLE = re.compile(r"^(?:[Tt]he |l[aeo]s? |d(?:ie|e[mnr]) |[Ll]['’]|ประเทศ|کشور )")
_TOWN_WORD = re.compile(
    r"(?i)^(?:(?:city|town|village|borough) of|ciudad de|ville de|stadt|город\w{0,2}|مدينة) "
    r"|^downtown | (?-i:city|town|village)$|(?<=..)[市시]$"
)
_AREA_WORD = re.compile(
    r"(?i)^(?:(?:state|province|county) of|(?:estado|état|provinc\w+|r[eé]gi[oó]n) d[ei]"
    r"|bundesstaat|provinz|region|штат\w{0,2}|провинци\w{1,2}) "
    r"| (?:state|province|region|county|prefecture|governorate|oblast|district|eyaleti)$"
)
_DIRECTION = re.compile(
    r"(?i)^(?:(?:north|south)-?(?:east|west)?(?:ern)?|(?:east|west)(?:ern)?|central|greater) "
)
_NAMING_DIRECTIONS = ("North ", "South ", "East ", "West ", "Central ", "Greater ")
_ADJECTIVE_ENDING = re.compile(r"(?<=\w{4})(?:e[mnrs]?|[aio]s?|s|ne?s?|in|innen)$")


class Gazetteer:
    def __init__(self) -> None:
        self.table = Table()
        additions = Additions(self.table)
        self.source = self.table.version + additions.text  # all that its answers depend on
        self._added, self._abbreviations = additions.names, additions.abbreviations
        self._kinds, self._sizes, *self._holders = (
            self.table.rows[each].data for each in ("kind", "size", "county", "region", "country")
        )
        self._regions = self._holders[1]
        self.candidates = lru_cache(CACHED_NAMES)(self._candidates)
        self.spelled_as = lru_cache(CACHED_NAMES)(self._spelled_as)
        self.nationality = lru_cache(CACHED_NAMES)(self._nationality)
        self.place_within = lru_cache(CACHED_NAMES)(self._place_within)
        self._is_own_name = lru_cache(CACHED_NAMES)(self._find_is_own_name)
        self._is_word_of_name = lru_cache(CACHED_NAMES)(self._find_is_word_of_name)
        self.link_to = lru_cache(CACHED_NAMES)(self._link_to)
        self._codes = {row: code for code, row in self.table.row_of_code.items()}

    def abbreviated(self, name: str) -> Candidates:
        """The regions for which it is a postal code or a newspaper's abbreviation, as Ky. is."""
        return self._abbreviations.get(name.replace(".", "").replace(" ", ""), {})

    def held_by(self, places: Iterable[int], areas: Candidates) -> dict[int, int]:
        """Those of `places` that lie in one of `areas`, each with that area."""
        return {
            row: area
            for holders in self._holders
            for row in places
            if row > 0 and (area := holders[row]) in areas and area not in (0, row)
        }

    def _candidates(self, name: str, lang: str) -> Candidates:
        found = self._named(name, lang)
        if len(name) <= _CODE_LETTERS and name.isupper():
            found = {row: each for row, each in found.items() if self._is_large(row)}
        if lang == "en" and (regions := self.abbreviated(name)):
            return found | regions if name.isupper() else regions
        direction = _DIRECTION.match(name)
        if direction and all(self._kinds[row] == Kind.TOWN for row in found):
            parts = self._parts(name[direction.end() :], direction[0], lang)
            # East Lansing is itself the part of Lansing that it might be.
            own = {self._regions[row] for row in found}
            apart = (row for row in parts if self._regions[abs(row)] not in own)
            return {row: parts[row] for row in apart} | found
        if name.startswith("City of "):  # Virginia has counties of such names.
            return self._with_kind(name, lang) or found
        return found or self._with_kind(name, lang) or self._addressed(name, lang)

    def _parts(self, whole: str, direction: str, lang: str) -> Candidates:
        """Eastern Ukraine counts as Ukraine, but West Germany is not Germany."""
        is_loose = direction.title() not in _NAMING_DIRECTIONS or direction.islower()
        return {
            row if is_loose and self._kinds[row] in (Kind.COUNTRY, Kind.REGION) else -row: doubt
            for row, doubt in self._named(whole, lang).items()
        }

    def _spelled_as(self, name: str, lang: str) -> Candidates:
        """Only as it stands."""
        return self._spelled(spelling_of(words_of(name)), lang)

    def _named(self, name: str, lang: str) -> Candidates:
        """As it stands, or else without an article or an ending."""
        words = words_of(name)
        found = self._spelled(spelling := spelling_of(words), lang)
        if found and (lang == "en" or any(map(self._settles_name, found))):
            return found
        if (bare := without_possessive(_ARTICLE.sub("", name))) != name:
            words = words_of(bare)
            found = self._spelled(spelling_of(words), lang) | found
        if lang != "en" and not name.islower():  # That would rather be an adjective.
            found = self._with_inflected(found, words, lang)
        if not found and not name.isascii() and (loose := outline(spelling)):
            return self._guessed(loose, lang, _OUTLINED)
        return found

    def _with_inflected(self, found: Candidates, words: Sequence[str], lang: str) -> Candidates:
        guesses: Candidates = {}
        bases = uninflected_spellings(words, lang, self._is_word_of_name)
        for base in (each for each in bases if self.table.has(each) or each in self._added):
            for row, doubt in self._guessed(base, lang, _INFLECTED).items():
                guesses[row] = min(doubt, guesses.get(row, doubt))
        if not guesses:
            return found
        kinds = {self._kinds[r] for r in guesses if guesses[r] == _INFLECTED and self._is_large(r)}
        if Kind.COUNTRY in kinds:  # Panamy is of Panama, though Paris is called Paname.
            guesses = {row: guesses[row] for row in guesses if self._kinds[row] != Kind.TOWN}
        elif Kind.TOWN in kinds:  # A city's region often has its name in the genitive.
            found = {row: each for row, each in found.items() if self._kinds[row] != Kind.REGION}
        return guesses | found

    def _spelled(self, spelling: str, lang: str) -> Candidates:
        if not (named := self.table.named(spelling)) and spelling not in self._added:
            return {}
        doubts = _ENGLISH_DOUBTS if lang == "en" else _DOUBTS
        found: Candidates = {}
        is_taken = False  # as a large place's own name: Iraq is also an old alias of a town
        for row, naming in named:
            if naming == _OWN:
                found[row], is_taken = 0, is_taken or self._is_large(row)
            elif naming == Naming.FOREIGN and (row, 0) in self.table.named(f"{lang}:{spelling}"):
                found[row] = 0
            elif not (is_taken and naming in _ALIASES) or self._is_large_town(row):
                found[row] = doubts[naming]
        if added := self._added.get(spelling):
            found |= added.get(lang) or added.get("", {})
        return found

    def _guessed(self, spelling: str, lang: str, doubt: float) -> Candidates:
        return {
            row: doubt + each
            for row, each in self._spelled(spelling, lang).items()
            if not row or self._sizes[row] >= _LEAST_FOR_GUESS
        }

    def _with_kind(self, name: str, lang: str) -> Candidates:
        """As in "city of Vienna" and "Washington state"."""
        for word, kinds in ((_AREA_WORD, (Kind.REGION, Kind.COUNTY)), (_TOWN_WORD, (Kind.TOWN,))):
            if (bare := word.sub("", name, 1)) != name:
                found = self._named(bare, lang)
                least = min((found[row] for row in found if self._kinds[row] in kinds), default=0)
                shift = least if least <= _DOUBTS[Naming.SECONDARY] else 0
                return {row: found[row] - shift for row in found if self._kinds[row] in kinds}
        return {}

    def _addressed(self, name: str, lang: str) -> Candidates:
        """A place and the area around it in one span, as in "Austin Texas" and 广东省深圳市."""
        for inner, outer in _address_parts(name):
            if areas := self.abbreviated(outer) or self.spelled_as(outer, lang):
                places = self._named(inner, lang) or self._with_kind(inner, lang)
                if held := self.held_by(places, areas):
                    return {row: places[row] + _ADDRESSED for row in held}
        return {}

    def _nationality(self, word: str, lang: str) -> Candidates:
        """The countries of which it is the adjective, or whose people it names."""
        spelling = spelling_of(words_of(word))
        forms = [spelling]
        if lang != "en" and spelling and " " not in word:
            stem = _ADJECTIVE_ENDING.sub("", spelling)
            forms += (*bases_of(spelling, lang), stem, f"{stem}o", f"{stem}e")
        for key in (f"{NATIONALITY}{lang}:{form}" for form in forms):
            if self.table.has(key) or key in self._added:
                return self._spelled(key, lang)
        return {}

    def _place_within(self, name: str, lang: str) -> tuple[str, Candidates] | None:
        """A place that opens or ends a longer name: Ohio National Guard, University of Hartford."""
        words = name.split()
        parts = [" ".join(words[:size]) for size in range(min(len(words) - 1, 3), 0, -1)]
        for part in [*parts, name.rpartition(" of ")[2]] if " of " in name else parts:
            if self._is_own_name(part, lang) and (found := self.candidates(part, lang)):
                return part, found
        return None

    def _find_is_own_name(self, name: str, lang: str) -> bool:
        """An everyday word counts only if a region or a country is called so."""
        named = self.table.named(spelling_of(words_of(name)))
        kinds = [self._kinds[row] for row, naming in named if naming == _OWN]
        return bool(kinds) and (min(kinds) <= Kind.REGION or not is_common_word(name, lang))

    def _settles_name(self, row: int) -> bool:
        """Whether no inflected form of another name is likelier."""
        return self._is_large(row) and self._kinds[row] != Kind.REGION

    def _is_large_town(self, row: int) -> bool:
        return self._kinds[row] == Kind.TOWN and self._is_large(row)

    def _is_large(self, row: int) -> bool:
        return self._sizes[row] >= _LEAST_FOR_CODE  # as every country is

    def _find_is_word_of_name(self, word: str) -> bool:
        return self.table.has(WORD_OF_NAME + word)

    def _link_to(self, row: int) -> Link:
        number, country, region, _, *position = self.table.rows[row].item()[:6]
        link: dict[str, str | float] = {"name": self.table.name_of(row), "id": f"geonames:{number}"}
        for key, area in (("country", country), ("region", region)):
            if area in self._codes:
                link[key] = self._codes[area]
        if position[0] != NO_POSITION:
            link["latitude"], link["longitude"] = (each / UNITS_IN_DEGREE for each in position)
        return link


def _address_parts(name: str) -> Iterator[Sequence[str]]:
    """Each way to cut it into a place and its area."""
    words = name.replace(",", " ").split()
    if 1 < len(words) <= _MOST_WORDS and not "\uac00" <= name[0] <= "\ud7a3":
        yield from ((" ".join(words[:at]), " ".join(words[at:])) for at in range(1, len(words)))
    elif name >= "\u3000" and len(name) <= _MOST_UNSPACED:  # East Asia puts the area first.
        yield from ((name[at:].strip(), name[:at]) for at in range(2, len(name) - 1))
