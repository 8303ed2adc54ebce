"""What places.toml adds to the table."""

import tomllib
from collections import defaultdict
from importlib.resources import files

import numpy as np

from orthoner._annotators.linking.spelling import spelling_of, words_of
from orthoner._annotators.linking.table import NATIONALITY, Table
from orthoner._base.settings import listed

# Rows of the table, each with a doubt: at 1 the name is a tenth as likely as the place's own. Row 0
# is whatever the table lacks, and a negative row a part of that place, as East London is.
Candidates = dict[int, float]

_USUAL, _UNLISTED = -1.4, -4.0
# Addresses in these countries end in a region's code. Each has the doubt of a code on its own.
_POSTAL_CODES = {"US": 0.7, "CA": 0.7, "AU": 0.7, "BR": 2.1}


class Additions:
    def __init__(self, table: Table) -> None:
        self._table = table
        self.text = files(__package__).joinpath("places.toml").read_text("utf-8")
        sections = tomllib.loads(self.text)
        self.names = self._names(sections)  # by spelling, and then by language or ""
        self.abbreviations = self._abbreviations(sections["abbreviations"])  # without their dots

    def _names(self, sections: dict[str, dict[str, str]]) -> dict[str, dict[str, Candidates]]:
        named = [(0, text, _UNLISTED) for text in sections["unlisted"].values()]
        named += ((self._row_of(code), text, 0) for code, text in sections["names"].items())
        named += ((self._row_of(code), text, _USUAL) for code, text in sections["usual"].items())
        found: dict[str, dict[str, Candidates]] = defaultdict(lambda: defaultdict(dict))
        for row, text, doubt in named:
            for lang, _, name in (each.rpartition(":") for each in listed(text)):
                found[spelling_of(words_of(name))][lang][row] = doubt
        for code, text in sections["nationalities"].items():
            for word in (each + ending for each in listed(text) for ending in ("", "s")):
                found[f"{NATIONALITY}en:{spelling_of(words_of(word))}"][""][self._row_of(code)] = 0
        return found

    def _abbreviations(self, of_newspapers: dict[str, str]) -> dict[str, Candidates]:
        found: dict[str, Candidates] = defaultdict(dict)
        for code, row in self._table.row_of_code.items():
            country, _, region = code.partition("-")
            if region and country in _POSTAL_CODES:
                found[region][row] = _POSTAL_CODES[country]
        for code, text in of_newspapers.items():
            for letters in (each.replace(".", "") for each in listed(text)):
                found[letters][self._row_of(code)] = 0
                found[letters.upper()][self._row_of(code)] = _POSTAL_CODES[code[:2]]
        return found

    def _row_of(self, code: str) -> int:
        """By ISO code or GeoNames id."""
        if not code.isdigit():
            return self._table.row_of_code[code]
        return int(np.flatnonzero(self._table.rows["number"] == int(code))[0])
