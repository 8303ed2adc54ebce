"""What a language calls months, currencies and amounts, from the Unicode CLDR through Babel."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import regex
from babel import Locale, localedata
from babel.numbers import get_territory_currencies

from orthoner._annotators.rules import cldr
from orthoner._language.codes import likely_territory

_RELATED = {
    "ar": ["ar_SY", "ar_DZ", "ar_MA"],
    "en": ["en_GB"],
    "pt": ["pt_PT"],
    "sr": ["sr_Latn"],
    "zh": ["zh_Hant"],
}
_MAJOR_CURRENCIES = ("USD", "EUR", "GBP", "JPY", "CNY", "RUB", "INR", "CHF", "MXN", "SAR", "KWD")
_DATE_SKELETONS = ("yMMMMd", "yMMMM", "yMMM", "MMMMd", "MMMd", "y")
_TIME_SKELETONS = ("Hms", "Hm", "H", "hm", "h")
# Everyday forms that the CLDR, which is for formatting, has no need of.
_ALSO: Mapping[str, Mapping[str, list[str]]] = {
    "ar": {"percents": ["{0} في المائة", "{0} في المئة", "{0} بالمئة", "{0} بالمائة"]},
    "de": {"times": ["H:mm 'Uhr'", "H.mm 'Uhr'"]},
    "en": {
        "percents": ["{0} per cent"],
        "times": ["h 'o''clock'"],
        "currencies": ["cents"],
        "periods": ["a.m.", "p.m."],
    },
    "fr": {"times": ["H 'h' mm", "H 'heures'"]},
    "ja": {"currencies": ["円", "ドル"], "times": ["H時mm分"]},
    "ru": {"currencies": ["руб.", "рублей"], "dates": ["d MMMM y 'года'", "y 'года'", "y 'году'"]},
    "th": {"percents": ["ร้อยละ {0}"], "times": ["H.mm น."], "dates": ["ปี y", "พ.ศ. y"]},
    "tr": {"currencies": ["TL", "lira", "dolar"], "dates": ["y 'yılında'", "y 'yılı'"]},
    "zh": {"currencies": ["元"], "times": ["H点mm分", "H点", "H时mm分"], "percents": ["百分之{0}"]},
}


@dataclass
class LocaleWords:
    """`dates` and `times` are CLDR patterns, such as `d 'de' MMMM`. In others {0} is a number."""

    months: set[str] = field(default_factory=set)
    weekdays: set[str] = field(default_factory=set)
    periods: set[str] = field(default_factory=set)
    scales: set[str] = field(default_factory=set)
    currencies: set[str] = field(default_factory=set)
    dates: set[str] = field(default_factory=set)
    times: set[str] = field(default_factory=set)
    distances: set[str] = field(default_factory=set)
    percents: set[str] = field(default_factory=set)


def locale_words(lang: str) -> LocaleWords:
    """Empty for a language that the CLDR lacks."""
    words = LocaleWords()
    for name in filter(localedata.exists, [lang, *_RELATED.get(lang, [])]):
        locale: Any = Locale.parse(name)
        _add_calendar(words, locale)
        _add_amounts(words, locale)
    for kind, more in _ALSO.get(lang, {}).items():
        getattr(words, kind).update(more)
    return words


def _add_calendar(words: LocaleWords, locale: Any) -> None:
    for context in ("format", "stand-alone"):
        words.months.update(*(locale.months[context][w].values() for w in ("wide", "abbreviated")))
        words.weekdays.update(locale.days[context]["wide"].values())
    if "a" in locale.time_formats["short"].pattern:  # Else German's "5 am Rhein" has a time.
        words.periods.update(locale.day_periods["format"]["abbreviated"][h] for h in ("am", "pm"))
    skeletons = locale.datetime_skeletons
    words.dates.update(locale.date_formats[size].pattern for size in ("full", "long", "medium"))
    words.dates.update(skeletons[key].pattern for key in _DATE_SKELETONS if key in skeletons)
    words.times.update(skeletons[key].pattern for key in _TIME_SKELETONS if key in skeletons)
    for unit in ("day", "week", "month", "year"):
        words.distances.update(cldr.relative_times(locale, unit))


def _add_amounts(words: LocaleWords, locale: Any) -> None:
    for pattern in cldr.leaves(locale.compact_decimal_formats):
        words.scales.add(regex.sub(r"[0'\s]+", " ", pattern.partition(";")[0]).strip())
    words.percents.update(cldr.percent_patterns(locale))
    names = {
        code: {name, *cldr.currency_plurals(locale, code)}
        for code, name in locale.currencies.items()
        if "(" not in name
    }
    # "Dollars" is in many currencies' names and "Canadian" in one, so it can stand alone.
    uses = Counter(part for own in names.values() for part in {p for n in own for p in _parts(n)})
    own_currencies = get_territory_currencies(likely_territory(locale.language) or "US")
    for code in (*_MAJOR_CURRENCIES, *own_currencies):
        for name in names.get(code, ()):
            words.currencies |= {name, max(reversed(_parts(name)), key=uses.__getitem__)}


def _parts(name: str) -> list[str]:
    parts = regex.split(r"[\s-]+", name)
    return [part for part in parts if part.islower()] or parts
