"""Continents, countries, regions and counties, with their names."""

import gettext
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pycountry
import regex

from orthoner._annotators.linking.table import Kind, Naming
from scripts.gazetteer.entries import Entry, is_latin
from scripts.gazetteer.sources import Sources, cldr_names, geonames

_CONTINENTS = {  # with their codes in the CLDR. Antarctica is among the countries.
    "Africa": "002",
    "Asia": "142",
    "Europe": "150",
    "North America": "003",
    "Oceania": "009",
    "South America": "005",
}
_UNSPACED_TITLE = regex.compile(
    r"(?<=..)(?:自由州|自治州|自治区|自治區|地域圏|[省州県縣县府市都]|[도주현성])$|^(?:จังหวัด|รัฐ)"
)
_LEAST_TITLE_USES, _LEAST_TITLE_SHARE = 4, 0.4


def areas(sources: Sources) -> Iterator[Entry]:
    yield from _continents()
    countries = {each.code: each for each in _countries()}
    yield from countries.values()
    subdivisions = _subdivisions(countries, sources)
    _add_translations(subdivisions, sources)
    yield from subdivisions.values()


def _continents() -> Iterator[Entry]:
    for each in geonames("continents").values():
        if code := _CONTINENTS.get(each["name"]):
            entry = Entry(each["geonameId"], each["name"], Kind.CONTINENT)
            entry.position = float(each["lat"]), float(each["lng"])
            entry.population = each["population"]
            for _, name in cldr_names()[code]:
                entry.add_name(name, Naming.OWN)
            yield entry


def _countries() -> Iterator[Entry]:
    catalogues = {}
    for path in sorted(Path(pycountry.LOCALES_DIR).glob("*/LC_MESSAGES/iso3166-1.mo")):
        with path.open("rb") as file:
            catalogues[path.parts[-3]] = gettext.GNUTranslations(file)
    for code, each in geonames("countries").items():
        if code not in cldr_names():  # It no longer exists.
            continue
        entry = Entry(each["geonameid"], each["name"].strip().removeprefix("The "), Kind.COUNTRY)
        entry.code, entry.country, entry.population = code, entry, each["population"]
        entry.add_name(entry.name, Naming.OWN)
        for lang, whole in cldr_names()[code]:
            for name in whole.rstrip(")").split(" (") if code == "MM" else [whole]:
                is_clear = lang == "en" or not is_latin(name)
                entry.add_name(name, Naming.OWN if is_clear else Naming.FOREIGN)
                if not is_clear:
                    entry.add_name(name, Naming.OWN, f"{lang}:")
        iso = pycountry.countries.get(alpha_2=code)
        for english in filter(None, (getattr(iso, key, "") for key in ("name", "official_name"))):
            for name in (english, *(own.gettext(english) for own in catalogues.values())):
                # ISO writes "Korea, Republic of".
                name = " ".join(reversed(name.split(", ")))
                entry.add_name(name, Naming.TRANSLATED if " " in name else Naming.FOREIGN)
        yield entry


def _subdivisions(countries: Mapping[str, Entry], sources: Sources) -> dict[int, Entry]:
    by_code: dict[str, Entry] = {}
    for table, kind in (("admin1CodesASCII", Kind.REGION), ("admin2Codes", Kind.COUNTY)):
        for code, name, _, number in sources.table(f"geonames-{table}.txt"):
            if code[:2] in countries:
                entry = by_code[code] = Entry(int(number), name, kind, country=countries[code[:2]])
                entry.region = by_code.get(".".join(code.split(".")[:2]))
                entry.county = entry if kind == Kind.COUNTY else None
                entry.add_name(name, Naming.OWN)
    entries = {each.number: each for each in by_code.values()}
    for number, _, iso, _, _, name, aliases in sources.table("subdivisions.tsv")[1:]:
        if entry := entries.get(int(number or 0)):
            entry.code = iso if entry.kind == Kind.REGION else ""
            for alias in filter(None, [name, *aliases.split("|")]):
                is_sure = alias == name or not is_latin(alias)
                entry.add_name(alias, Naming.TRANSLATED if is_sure else Naming.SIMILAR)
    return entries


def _add_translations(entries: Mapping[int, Entry], sources: Sources) -> None:
    groups = defaultdict(list)
    for number, _, lang, name in sources.table("subdivision-names.tsv")[1:]:
        if entry := entries.get(int(number or 0)):
            groups[entry.country, lang].append((entry, name.partition(" (")[0]))
    for entry in entries.values():
        if entry.kind == Kind.REGION:
            groups[entry.country, "own"].append((entry, entry.name))
    for (_, lang), named in groups.items():
        titles = _titles([name for _, name in named])
        for entry, name in named:
            is_sure = lang in ("en", "own") or not is_latin(name)
            bare = " ".join(word for word in name.split() if word.lower() not in titles)
            for each in filter(None, (name, bare, _UNSPACED_TITLE.sub("", name))):
                entry.add_name(each, Naming.TRANSLATED if is_sure else Naming.SIMILAR)


def _titles(names: Sequence[str]) -> set[str]:
    """The words for "province of" and the like, among the names of one country's regions."""
    uses = Counter(word for name in names for word in set(name.lower().split()))
    least = max(_LEAST_TITLE_USES, _LEAST_TITLE_SHARE * len(names))
    return {word for word, count in uses.items() if count >= least}
