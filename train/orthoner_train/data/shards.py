"""Labelled sentences as flat files that are mapped into memory: no object for a word."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from orthoner._base.arrays import Floats
from orthoner_train.checkpoints import kept_array
from orthoner_train.data.examples import Example, within_window
from orthoner_train.data.tags import UNKNOWN, TagScheme

_WORDS_FILE, _TAGS_FILE, _INDEX_FILE = "words.txt", "tags.u8", "index.npy"
_SOURCE_FILE = "source.txt"


class Shard:
    """One part of one corpus. `lengths` and `has_names` have a value for each sentence."""

    def __init__(
        self,
        folder: Path,
        read: Callable[[], Iterable[Example]],
        scheme: TagScheme,
        lang: str,
        unmarked: frozenset[str],
        source: str = "",
    ) -> None:
        """`read` is called unless `folder` is complete, and from a `source` of the same digest."""
        stamp = folder / _SOURCE_FILE
        if stamp.exists() and stamp.read_text() != source:
            (folder / _INDEX_FILE).unlink(missing_ok=True)
        self._index = kept_array(folder / _INDEX_FILE, lambda: _write(folder, read(), scheme))
        stamp.write_text(source)
        self.identity = (folder.name, source)
        self.folder, self.lang, self.unmarked, self._scheme = folder, lang, unmarked, scheme
        self.lengths = np.diff(self._index[:, 1])
        self.has_names = self._index[1:, 2] > 0
        self.size = int(self._index[-1, 1])
        if self.size:
            self._words = np.memmap(folder / _WORDS_FILE, np.uint8, "r").data
            self._tags = np.memmap(folder / _TAGS_FILE, np.uint8, "r").data

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, number: int) -> Example:
        (first_byte, first, _), (end_byte, end, _) = self._index[number : number + 2].tolist()
        words = str(self._words[first_byte : end_byte - 1], "utf-8").split("\t")
        return Example(self.lang, words, self._scheme.spans(self._tags[first:end]), self.unmarked)

    def __iter__(self) -> Iterator[Example]:
        return map(self.__getitem__, range(len(self)))

    def leading(self, words: int) -> list[Example]:
        """The first sentences that hold about that many words. For 0, all."""
        count = np.searchsorted(self._index[:-1, 1], words or self.size)
        return [self[number] for number in range(count)]

    def marks(self, label: str) -> bool:
        """Whether it says anything of that label."""
        return label not in self.unmarked or bool(self.name_weights({label: 1}).any())

    def name_weights(self, weights: Mapping[str, float]) -> Floats:
        """For each sentence, the sum over its names of their labels' weights."""
        by_tag = np.zeros(256)
        by_tag[1 : 2 * len(self._scheme.labels) : 2] = [
            weights.get(label, 0) for label in self._scheme.labels
        ]
        return np.add.reduceat(by_tag[np.asarray(self._tags)], self._index[:-1, 1])


def _write(folder: Path, examples: Iterable[Example], scheme: TagScheme) -> np.ndarray:
    """Gives the index. A row is where a sentence ends in both files, and whether it has a name."""
    folder.mkdir(parents=True, exist_ok=True)
    index = array("q", [0, 0, 0])
    with (folder / _WORDS_FILE).open("wb") as words, (folder / _TAGS_FILE).open("wb") as tags:
        for example in examples:
            for part in within_window(example):
                byte_end = index[-3] + words.write("\t".join(part.words).encode() + b"\n")
                end = index[-2] + tags.write(scheme.tags(part.spans, len(part.words)))
                index.extend([byte_end, end, any(each.label != UNKNOWN for each in part.spans)])
    return np.frombuffer(index, np.int64).reshape(-1, 3)
