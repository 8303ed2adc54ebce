"""fastText tables: whole words, and for a .bin file the character n-grams too."""

from array import array
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orthoner._vectors.stored import TableHeader, open_matrix
from orthoner._vectors.table import Vectors, case_variants

_INDEX_FILE = "index.npy"


def _hash(word: bytes) -> int:
    return int.from_bytes(blake2b(word, digest_size=8).digest(), "little")


def build_index(words: Iterable[bytes]) -> NDArray[np.uint64]:
    """[2, words]: sorted hashes, and their rows. Unlike a dict, it can be memory-mapped."""
    hashes = np.frombuffer(array("Q", map(_hash, words)), np.uint64)
    order = np.argsort(hashes, kind="stable")  # Stable: of a repeated word, the first row counts.
    return np.stack([hashes[order], order.astype(np.uint64)])


class WordTable:
    """The table of a .vec file."""

    def __init__(self, index: NDArray[np.uint64], matrix: Vectors) -> None:
        self.matrix = matrix
        self._hashes, self._rows = index

    def rows(self, words: Sequence[str]) -> list[list[int]]:
        return [[] if row is None else [row] for _, row in self._best_spellings(words)]

    def _best_spellings(self, words: Sequence[str]) -> list[tuple[str, int | None]]:
        variants = [case_variants(word) for word in words]
        hashes = np.array([_hash(each.encode()) for some in variants for each in some], np.uint64)
        places = np.searchsorted(self._hashes, hashes).clip(max=len(self._hashes) - 1)
        found = np.where(self._hashes[places] == hashes, self._rows[places].astype(np.int64), -1)
        rows = iter(found.tolist())
        best: list[tuple[str, int | None]] = []
        for spellings in variants:
            tried = zip(spellings, islice(rows, len(spellings)), strict=True)
            known = [(spelling, row) for spelling, row in tried if row >= 0]
            best.append(known[0] if known else (spellings[0], None))
        return best


class SubwordTable(WordTable):
    """The table of a .bin file: a word's own row, if it has one, and those of its n-grams."""

    def __init__(self, index: NDArray[np.uint64], matrix: Vectors, header: TableHeader) -> None:
        super().__init__(index, matrix)
        self._header = header

    def rows(self, words: Sequence[str]) -> list[list[int]]:
        return [
            ([] if row is None else [row]) + self._ngram_rows(spelling)
            for spelling, row in self._best_spellings(words)
        ]

    def _ngram_rows(self, word: str) -> list[int]:
        header = self._header
        if not header.buckets:
            return []
        characters = [character.encode() for character in f"<{word}>"]
        rows = []
        for start in range(len(characters)):
            state = 2166136261  # FNV-1a, over bytes that fastText treats as signed.
            for length, character in enumerate(characters[start : start + header.max_ngram], 1):
                for byte in character:
                    state = (state ^ (byte if byte < 128 else byte - 256)) * 16777619 & 0xFFFFFFFF
                is_bracket = length == 1 and start in (0, len(characters) - 1)
                if length >= header.min_ngram and not is_bracket:
                    rows.append(header.rows - header.buckets + state % header.buckets)
        return rows


def write_words(folder: Path, words: Iterable[bytes]) -> None:
    """Stores the words in row order, one on each line, and their index."""
    path = folder / "words.txt"
    with path.open("wb") as listing:
        listing.writelines(word + b"\n" for word in words)
    with path.open("rb") as lines:
        np.save(folder / _INDEX_FILE, build_index(line[:-1] for line in lines))


def open_words(folder: Path) -> WordTable:
    header, matrix = open_matrix(folder)
    index = np.asarray(np.load(folder / _INDEX_FILE, mmap_mode="r"))
    return SubwordTable(index, matrix, header) if header.buckets else WordTable(index, matrix)
