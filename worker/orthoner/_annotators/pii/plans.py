"""The countries' numbering plans, from libphonenumber's tables.

The library's own parser takes ten times as long, too long for a text that is all numbers.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import phonenumbers
from phonenumbers import PhoneMetadata

from orthoner._base.errors import SetupError
from orthoner._language.codes import likely_territory

# Where a language is widely written, besides its likeliest country.
_FURTHER_REGIONS = {
    "ar": "SA AE MA",
    "de": "AT CH",
    "en": "GB AU IN",
    "es": "MX AR CO",
    "fr": "BE CH CA",
    "nl": "BE",
    "pt": "PT",
    "ru": "KZ",
    "zh": "TW",
}
_TYPES = ("fixed_line", "mobile", "toll_free", "premium_rate", "shared_cost", "voip", "uan")


class Plan:
    """Its questions are about a significant number: one without the prefix for trunk calls."""

    def __init__(self, metadata: PhoneMetadata) -> None:
        assert metadata.general_desc
        assert metadata.country_code
        self.trunk = metadata.national_prefix or ""
        self.lengths = frozenset(metadata.general_desc.possible_length)
        patterns = {
            name: getattr(getattr(metadata, name), "national_number_pattern", None) or "(?!)"
            for name in _TYPES
        }
        self.is_in_use = re.compile("|".join(patterns.values())).fullmatch
        self._is_mobile = re.compile(patterns["mobile"]).fullmatch
        self._is_fixed = re.compile(patterns["fixed_line"]).fullmatch
        main = phonenumbers.region_code_for_country_code(metadata.country_code)
        self._formats = [
            (
                re.compile(f"(?={(each.leading_digits_pattern or [''])[-1]}){each.pattern}"),
                bool(self.trunk)
                and self.trunk in (each.national_prefix_formatting_rule or "").replace("\\1", ""),
            )
            for each in (PhoneMetadata.metadata_for_region(main) or metadata).number_format
        ]

    def is_mobile(self, number: str) -> bool:
        return bool(self._is_mobile(number)) and not self._is_fixed(number)

    def usual_form(self, number: str) -> tuple[Sequence[str], bool]:
        """Its groups, and whether the trunk prefix is written before them."""
        for pattern, has_trunk in self._formats:
            if match := pattern.fullmatch(number):
                return match.groups(""), has_trunk
        return [number], False


def checked_regions(regions: Sequence[str]) -> tuple[str, ...]:
    codes = tuple({"UK": "GB"}.get(each.upper(), each.upper()) for each in regions)
    for code in sorted(set(codes) - phonenumbers.SUPPORTED_REGIONS):
        raise SetupError(f"--phone-regions: {code!r} is no country. Give codes such as DE,AT,US.")
    return codes


@lru_cache(maxsize=256)
def regions_of(lang: str) -> tuple[str, ...]:
    regions = [likely_territory(lang), *_FURTHER_REGIONS.get(lang, "").split()]
    return tuple(each for each in regions if each and each in phonenumbers.SUPPORTED_REGIONS)


def national_readings(digits: str, regions: Sequence[str]) -> Iterator[tuple[Plan, str]]:
    """Each plan in which the digits have a possible length, with the significant number."""
    for plan in map(_plan_of, regions):
        number = digits.removeprefix(plan.trunk)
        if number != digits and len(number) in plan.lengths:
            yield plan, number
        if len(digits) in plan.lengths:
            yield plan, digits


def international_readings(digits: str) -> Iterator[tuple[Plan, str]]:
    """Likewise, for digits that open with a country's code."""
    for size in (1, 2, 3):
        regions = phonenumbers.COUNTRY_CODE_TO_REGION_CODE.get(int(digits[:size]), ())
        if regions and regions[0] in phonenumbers.SUPPORTED_REGIONS and digits[0] != "0":
            yield from national_readings(digits[size:], regions[:2])


@cache
def _plan_of(region: str) -> Plan:
    metadata = PhoneMetadata.metadata_for_region(region)
    assert metadata, region
    return Plan(metadata)
