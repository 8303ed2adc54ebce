"""A list of names compiled into arrays, which can be stored and mapped."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from orthoner._annotators.label_kinds import kind_of
from orthoner._annotators.lists.entries import MAX_NAME_TOKENS, SUPPRESS, ListedName, version_of
from orthoner._base.arrays import Hashes, Ints, ranges
from orthoner._text.batch import TextBatch
from orthoner._text.folding import folded, other_spellings
from orthoner._text.words import Words, word_set

# What `find` gives for a key that is no name. A name's value is its meaning's number.
ABSENT, PART = -2, -1
CHUNK_NAMES = 50_000

_COUNT_SALT = np.uint64(0xA0761D6478BD642F)
# Of two entries with one key the higher counts, and then the later.
_PART, _VARIANT, _KNOWN_NAME, _LISTED = range(4)
# Under any other label, such as SYMPTOM, a common word is meant as the word.
_LABELS_OF_NAMES = word_set(
    """PER LOC ORG MISC PRODUCT BRAND EVENT WORK FIRM CUSTOMER CLIENT SUPPLIER VENDOR COMPETITOR
    PARTNER TEAM TICKER"""
)
_ARRAYS = ("keys", "values", "meanings", "meaning_ends")

Meaning = tuple[str, str, str, str]  # a label, an id, a known name and a `Match`


@dataclass(frozen=True)
class Matching:
    """A name matches as written and in capitals, or with `ignore_case` in any case."""

    ignore_case: bool = False
    is_inflected: bool = False
    is_linked: bool = False

    def words(self, batch: TextBatch, tokens: Ints) -> Words:
        """In the form that is compared."""
        words = batch.words(tokens).normal_forms()
        return folded(words.lower if self.ignore_case else words)


class NameIndex:
    def __init__(self, arrays: Sequence[NDArray[Any]], labels: list[str], version: str) -> None:
        self._arrays, self.labels, self.version = arrays, labels, version
        self._keys, self._values, self._meanings, self._meaning_ends = arrays

    @classmethod
    def compiled(cls, names: Sequence[ListedName], matching: Matching) -> Self:
        meanings = _Meanings(names, matching.is_linked)
        chunks = (names[at : at + CHUNK_NAMES] for at in range(0, len(names), CHUNK_NAMES))
        parts = [_keyed(list(meanings.entries(each, matching)), matching) for each in chunks]
        keys, values = meanings.chosen(*map(np.concatenate, zip(*parts, strict=True)))
        encoded = [msgspec.json.encode(each) for each in meanings.numbers]
        ends = np.cumsum([0, *map(len, encoded)])
        labels = [label for label in dict.fromkeys(each.label for each in names) if label]
        arrays = (keys, values, np.frombuffer(b"".join(encoded), np.uint8), ends)
        version = version_of([each if each.match else each[:4] for each in names])
        return cls(arrays, [each for each in labels if each != SUPPRESS], version)

    @classmethod
    def mapped(cls, folder: Path) -> Self:
        arrays = [np.asarray(np.load(folder / f"{name}.npy", "r")) for name in _ARRAYS]
        return cls(arrays, *msgspec.json.decode((folder / "list.json").read_bytes()))

    def save(self, folder: Path) -> None:
        for name, values in zip(_ARRAYS, self._arrays, strict=True):
            np.save(folder / name, values)
        (folder / "list.json").write_bytes(msgspec.json.encode([self.labels, self.version]))

    def find(self, keys: Hashes) -> Ints:
        if not len(self._keys):
            return np.full(len(keys), ABSENT)
        places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[places] == keys, self._values[places], ABSENT).astype(np.int64)

    def meaning(self, number: int) -> Meaning:
        encoded = self._meanings[self._meaning_ends[number] : self._meaning_ends[number + 1]]
        meaning: Meaning = msgspec.json.decode(encoded.data)
        return meaning


def keys_of(words: Words, firsts: Ints, counts: Ints) -> Hashes:
    """Of `counts` words from each of `firsts` on. The spaces between them play no part."""
    hashes = words.hashes_between(words.starts[firsts], words.ends[firsts + counts - 1])
    return salted(hashes, counts)


def salted(hashes: Hashes, counts: Ints | int) -> Hashes:
    """The keys for the hashes of so many joined words. A count of 0 is for any word of a name."""
    keys: Hashes = hashes + np.full(len(hashes), counts).astype(np.uint64) * _COUNT_SALT
    return keys


class _Meanings:
    """Numbers each distinct meaning."""

    def __init__(self, names: Sequence[ListedName], is_linked: bool) -> None:
        self.numbers: dict[Meaning, int] = {}
        # The aliases of an id share a name: the first that is given, or else the longest of them.
        linked = [each for each in names if each.id] if is_linked else []
        self._names = {each.id: each.text for each in sorted(linked, key=lambda e: len(e.text))}
        self._names |= {each.id: each.known_name for each in reversed(linked) if each.known_name}

    def entries(
        self, names: Sequence[ListedName], matching: Matching
    ) -> Iterator[tuple[str, int, int]]:
        """Each text to match, with its rank and the number of its meaning."""
        last = ("", "")
        for name in names:
            own_id = name.id if matching.is_linked else ""
            known = self._names.get(own_id, name.known_name) if matching.is_linked else ""
            texts = [(name.text, _LISTED)]
            if known not in ("", name.text) and name.label != SUPPRESS and last != (known, own_id):
                texts.append((known, _KNOWN_NAME))
                last = known, own_id
            for text, rank in texts:
                number = self._number((name.label, own_id, known, _match_of(text, name)))
                yield text, rank, number
                yield from ((each, _VARIANT, number) for each in _variants(text, matching))

    def chosen(self, keys: Hashes, ranks: Ints, values: Ints) -> tuple[Hashes, Ints]:
        """Sorted distinct keys and their values. A name with two ids gets neither."""
        order = np.lexsort((ranks, keys))
        keys, ranks, values = keys[order], ranks[order], values[order]
        is_last = np.append(keys[1:] != keys[:-1], True)[: len(keys)]
        lasts = np.flatnonzero(is_last)
        winners = lasts[np.cumsum(is_last) - is_last]
        meanings = list(self.numbers)
        for at in np.flatnonzero((ranks == ranks[winners]) & (values != values[winners])).tolist():
            label, own_id, _, match = meanings[values[winners[at]]]
            if own_id and meanings[values[at]][1] not in ("", own_id):
                values[winners[at]] = self._number(unlinked := (label, "", "", match))
                meanings += [unlinked] * (len(self.numbers) - len(meanings))
        return keys[lasts], values[lasts]

    def _number(self, meaning: Meaning) -> int:
        return self.numbers.setdefault(meaning, len(self.numbers))


def _match_of(text: str, name: ListedName) -> str:
    """Empty only where it will matter whether the text is a common word."""
    if name.match or not name.label:
        return name.match if name.label else "model"
    is_name = " " not in text and kind_of(name.label).upper() in _LABELS_OF_NAMES
    return "" if is_name and not text.islower() else "always"


def _variants(name: str, matching: Matching) -> set[str]:
    variants = other_spellings(name)
    if not matching.ignore_case:
        variants.add(name.upper())
    elif "." in name:  # Its case decides whether "Booking.com" is one token or three.
        variants |= {name.lower(), name.upper()}
    return variants - {name}


def _keyed(entries: Sequence[tuple[str, int, int]], matching: Matching) -> tuple[Any, Any, Any]:
    """Keys, ranks and values, of each name and of each of its beginnings."""
    texts, ranks, numbers = zip(*entries, strict=True)
    batch = TextBatch(texts)
    words = matching.words(batch, np.arange(len(batch.tokens)))
    sizes = np.diff(batch.bounds)
    sizes[sizes > MAX_NAME_TOKENS] = 0
    counts = ranges(np.ones_like(sizes), sizes)
    keys = keys_of(words, np.repeat(batch.bounds[:-1], sizes), counts)
    is_whole = counts == np.repeat(sizes, sizes)
    of_words = [salted(words.hashes(), 0)] if matching.is_inflected else []
    parts = np.unique(np.concatenate([keys[~is_whole], *of_words]))
    return (
        np.append(keys[is_whole], parts),
        np.append(np.array(ranks)[sizes > 0], np.full(len(parts), _PART)).astype(np.int8),
        np.append(np.array(numbers)[sizes > 0], np.full(len(parts), PART)).astype(np.int32),
    )
