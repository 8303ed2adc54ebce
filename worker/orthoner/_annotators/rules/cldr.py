"""The parts of the CLDR that Babel formats with, and has no public way to list."""

from collections.abc import Iterator, Mapping
from typing import Any

from babel import Locale


def relative_times(locale: Locale, unit: str) -> Iterator[str]:
    """Such as `{0} days ago`, for the unit `day`."""
    return leaves(locale._data["date_fields"].get(unit, {}))


def percent_patterns(locale: Locale) -> Iterator[str]:
    return leaves(locale._data["unit_patterns"].get("concentr-percent", {}))


def currency_plurals(locale: Locale, code: str) -> Iterator[str]:
    return leaves(locale._data["currency_names_plural"].get(code, {}))


def leaves(tree: Any) -> Iterator[str]:
    if isinstance(tree, Mapping):
        for branch in tree.values():
            yield from leaves(branch)
    else:
        yield getattr(tree, "pattern", tree)
