"""A place or an organisation while the table is being built."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from orthoner._annotators.linking.spelling import spelling_of, words_of
from orthoner._annotators.linking.table import NO_POSITION, SCALE, UNITS_IN_DEGREE, Kind, Naming

_LEAST_POPULATION = 500  # GeoNames gives 0 where it knows none.
_LEAST_OF_COUNTRY = 1_000_000  # The Vatican is better known than its size says.


@dataclass(eq=False, slots=True)
class Entry:
    """`names` is by spelling, and `written` has names as the sources give them."""

    number: int
    name: str
    kind: Kind
    code: str = ""
    country: "Entry | None" = None
    region: "Entry | None" = None
    county: "Entry | None" = None
    position: tuple[float, float] | None = None
    population: int = 0
    aliases: int = 0
    is_capital: bool = False
    names: dict[str, Naming] = field(default_factory=dict)
    written: dict[str, Naming] = field(default_factory=dict)

    def add_name(self, name: str, naming: Naming, prefix: str = "") -> None:
        if spelling := spelling_of(words_of(name)):
            self.add_spelling(prefix + spelling, naming)
            if not prefix:
                self.written[name] = min(naming, self.written.get(name, naming))

    def add_spelling(self, spelling: str, naming: Naming) -> None:
        self.names[spelling] = min(naming, self.names.get(spelling, naming))

    def holders(self) -> list["Entry"]:
        return [each for each in (self.county, self.region, self.country) if each and each != self]

    def as_row(self, row_of: Mapping["Entry", int]) -> tuple[int, ...]:
        areas = (row_of[each] if each else 0 for each in (self.country, self.region, self.county))
        position = [round(UNITS_IN_DEGREE * each) for each in self.position or ()]
        least = _LEAST_OF_COUNTRY if self.kind == Kind.COUNTRY else _LEAST_POPULATION
        size = round(SCALE * math.log10(max(self.population, least)))
        fame = round(SCALE * math.log10(1 + self.aliases))
        place = (*areas, *(position or [NO_POSITION] * 2))
        return self.number, *place, self.kind, size, fame, self.is_capital


def is_latin(name: str) -> bool:
    return name[0] <= "\u024f" or "\u1e00" <= name[0] <= "\u1eff"
