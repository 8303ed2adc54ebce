"""The shipped table of places and organisations: unpacked once into the cache, and then mapped.

scripts/gazetteer writes it. Names are held as hashes of their `spelling_of`, so a change to that
function, or to `key_of`, needs a new table.
"""

from enum import IntEnum
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any
from zipfile import ZipFile
from zlib import adler32, crc32

import numpy as np
import orjson
from numpy.typing import NDArray

from orthoner._base.cache import cached_folder
from orthoner._base.errors import SetupError

PACKED = files(__package__) / "gazetteer.npz"

# What stands before a spelling that is not a place's name.
NATIONALITY, ORGANISATION, WORD_OF_NAME = "nationality:", "organisation:", "word:"

# A row for each place or organisation. `number` is its GeoNames or Wikidata id. `country`, `region`
# and `county` are the rows of the areas that hold it or that it is, or 0. `size` is the logarithm
# of its population and `fame` that of the number of its names, both times SCALE.
ROW = np.dtype(
    [
        *((name, "<u4") for name in ("number", "country", "region", "county")),
        *((name, "<i4") for name in ("latitude", "longitude")),
        *((name, "u1") for name in ("kind", "size", "fame", "is_capital")),
    ]
)
SCALE, UNITS_IN_DEGREE, NO_POSITION = 20, 100_000, 2**31 - 1
KEY_BYTES = 5

_LAYOUT = 3  # of the files in the cache
_BUCKET_BITS = 20  # Keys that agree in so many first bits share a bucket.
_BUCKET_SHIFT = 8 * KEY_BYTES - _BUCKET_BITS
_ARRAYS = ("rows", "names", "name_ends", "buckets", "keys", "ends", "owners", "namings")


class Kind(IntEnum):
    UNLISTED = 0  # Row 0 stands for all that the table lacks.
    CONTINENT = 1
    COUNTRY = 2
    REGION = 3
    COUNTY = 4
    TOWN = 5
    ORGANISATION = 6


class Naming(IntEnum):
    """How a name belongs to a place, the surest first."""

    OWN = 0
    TRANSLATED = 1  # in another script, or given by a dictionary
    SIMILAR = 2  # an alias that resembles its own name, or several others
    FOREIGN = 3  # a country's name in another language than the document's
    SECONDARY = 4  # The name mostly means a place in it or around it, as Berlin does the city.
    ODD = 5  # any other alias: many are old names or nicknames


def key_of(spelling: str) -> int:
    """A hash of KEY_BYTES bytes."""
    encoded = spelling.encode()
    return crc32(encoded) << 8 | adler32(encoded) & 0xFF


class Table:
    def __init__(self) -> None:
        with as_file(PACKED) as path, ZipFile(path) as packed:
            self.version = packed.comment.decode()
        folder = cached_folder(f"places/v{_LAYOUT}-{self.version}", _unpack)
        try:
            arrays = {name: np.asarray(np.load(folder / f"{name}.npy", "r")) for name in _ARRAYS}
            facts = orjson.loads((folder / "facts.json").read_bytes())
        except (OSError, ValueError, EOFError) as error:
            raise SetupError(
                f"{folder} is damaged ({error}). Delete it, and run `orthoner prepare`."
            ) from error
        self.rows: NDArray[np.void] = arrays.pop("rows")
        # A memory view gives single numbers several times as fast as an array.
        self._names, self._name_ends, self._buckets, self._keys, self._ends, *entries = (
            each.data for each in arrays.values()
        )
        self._owners, self._namings = entries
        self.row_of_code: dict[str, int] = facts["codes"]  # ISO 3166, of countries and regions
        self.countries_speaking: dict[str, list[int]] = facts["speaking"]

    def named(self, spelling: str) -> list[tuple[int, int]]:
        """The row and the `Naming` of each thing with that name, the surest first."""
        if (at := self._place_of(spelling)) < 0:
            return []
        first, end = self._ends[at], self._ends[at + 1]
        return list(zip(self._owners[first:end], self._namings[first:end], strict=True))

    def has(self, spelling: str) -> bool:
        return self._place_of(spelling) >= 0

    def _place_of(self, spelling: str) -> int:
        key = key_of(spelling)
        at, end = self._buckets[key >> _BUCKET_SHIFT], self._buckets[(key >> _BUCKET_SHIFT) + 1]
        while at < end:
            if self._keys[at] == key:
                return at
            at += 1
        return -1

    def name_of(self, row: int) -> str:
        return str(self._names[self._name_ends[row] + 1 : self._name_ends[row + 1]], "utf-8")


def _unpack(folder: Path) -> None:
    """The packed file lists the keys row by row, and has each byte of a number in its own plane."""
    with as_file(PACKED) as path, np.load(path) as packed:
        rows = np.ascontiguousarray(packed["rows"].T).view(ROW).ravel()
        names, counts, namings = packed["names"], packed["key_counts"], packed["namings"]
        keys = np.zeros(len(namings), np.uint64)
        for plane in packed["keys"]:
            keys = keys << np.uint64(8) | plane
        (folder / "facts.json").write_bytes(packed["facts"].tobytes())
    order = np.argsort(keys << np.uint64(8) | namings, kind="stable")
    distinct, firsts = np.unique(keys[order], return_index=True)
    sizes = np.bincount(distinct.astype(np.int64) >> _BUCKET_SHIFT, minlength=2**_BUCKET_BITS)
    arrays: dict[str, NDArray[Any]] = {
        "rows": rows,
        "names": names,
        "name_ends": np.flatnonzero(names == ord("\n")).astype(np.uint32),
        "buckets": np.append(0, sizes.cumsum()).astype(np.uint32),
        "keys": distinct,
        "ends": np.append(firsts, len(keys)).astype(np.uint32),
        "owners": np.repeat(np.arange(len(rows), dtype=np.uint32), counts)[order],
        "namings": namings[order],
    }
    for name, values in arrays.items():
        np.save(folder / name, values)
