"""WikiNER's format: a sentence on each line, as `word|TAG` or `word|POS|TAG`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from orthoner._base.errors import SetupError
from orthoner._data.corpora.labelled import Sentence
from orthoner._data.corpora.tags import PREFIXED_TAG, spans_of_tags


def looks_inline(line: str) -> bool:
    first = line.split()[0]
    return "|" in first and bool(PREFIXED_TAG.fullmatch(first.rpartition("|")[2]))


def read_inline(path: Path, lines: Iterable[tuple[int, str]]) -> Iterator[Sentence]:
    bars = 0
    for number, line in lines:
        items = [item for item in line.replace("\t", " ").split(" ") if item]
        if not items or (line.startswith(("#", "-DOCSTART-")) and not looks_inline(line)):
            continue
        bars = bars or max(1, min(item.count("|") for item in items))
        rows = [item.rsplit("|", bars) for item in items]
        for place, row in enumerate(rows, 1):
            if len(row) <= bars or not PREFIXED_TAG.fullmatch(row[-1]):
                raise SetupError(
                    f"{path}:{number}: item {place} is not word|TAG or word|POS|TAG. "
                    "Correct or remove the line."
                )
        tags = [row[-1] for row in rows]
        yield Sentence([row[0] for row in rows], spans_of_tags(tags), tags)
