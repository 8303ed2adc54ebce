"""Corpora with a token on each line: CoNLL, Universal NER, GermEval and their kin."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from orthoner._base.errors import SetupError
from orthoner._data.corpora.labelled import Sentence
from orthoner._data.corpora.tags import BARE_TAG, PREFIXED_TAG, spans_of_tags

_SYNTAX_CHUNKS = {"B-NP", "I-NP", "B-VP", "I-VP"}
_BLANKS = re.compile(r"[ \t]+")


@dataclass(frozen=True)
class _Layout:
    tabs: bool
    width: int
    token_column: int
    tag_column: int
    tag_form: re.Pattern[str]

    def token_and_tag(self, line: str) -> tuple[str, str] | None:
        """None if the line does not fit."""
        cells = _cells(line, self.tabs)
        if len(cells) <= self.tag_column or (not self.tabs and len(cells) != self.width):
            return None
        token, tag = cells[self.token_column], cells[self.tag_column].strip()
        # A space is itself a token in Thai corpora.
        return (token.strip(" ") or token, tag) if self.tag_form.fullmatch(tag) else None


def looks_like_columns(head: Sequence[str]) -> bool:
    """Stricter than reading: prose in which one line ends with "O" is no corpus."""
    layout = _detect_layout(head)
    rows = [line for line in head if not (_ends_sentence(line) or line.startswith("#"))]
    return layout is not None and 2 * sum(bool(layout.token_and_tag(r)) for r in rows) > len(rows)


def read_columns(
    path: Path, head: Sequence[str], lines: Iterable[tuple[int, str]]
) -> Iterator[Sentence]:
    layout = _detect_layout(head)
    if layout is None:
        raise SetupError(
            f"{path}: found no column of tags such as O and B-LOC. Give a token and its tag on "
            "each line, separated by a tab or a space, with an empty line between sentences."
        )
    tokens: list[str] = []
    tags: list[str] = []
    for number, line in chain(lines, [(0, "")]):
        if _ends_sentence(line):
            if tokens:
                yield Sentence(tokens, spans_of_tags(tags), tags)
            tokens, tags = [], []
        elif row := layout.token_and_tag(line):
            tokens.append(row[0] or " ")  # An entity of one empty token would have no extent.
            tags.append(row[1])
        elif not line.startswith("#"):
            raise SetupError(
                f"{path}:{number}: expected {layout.width} columns, with a token in column "
                f"{layout.token_column + 1} and a tag such as O or B-LOC in column "
                f"{layout.tag_column + 1}. Correct or remove the line."
            )


def _ends_sentence(line: str) -> bool:
    return not line.strip() or line.startswith("-DOCSTART-")


def _cells(line: str, tabs: bool) -> list[str]:
    return line.rstrip("\t ").split("\t") if tabs else _BLANKS.split(line.strip(" \t"))


def _detect_layout(head: Sequence[str]) -> _Layout | None:
    sample = [line for line in head if not (_ends_sentence(line) or line.startswith("#"))]
    tabs = 10 * sum("\t" in line.rstrip() for line in sample) > 9 * len(sample)
    rows = [_cells(line, tabs) for line in sample]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    columns = [[row[i].strip() for row in rows if len(row) == width] for i in range(width)]
    token_column = int(width > 2 and _mostly(re.compile(r"\d+"), columns[0]))
    after_token = range(token_column + 1, width)
    for index in after_token:
        values = set(columns[index])
        has_prefixes = any(PREFIXED_TAG.fullmatch(value) for value in values - {"O"})
        is_tags = _mostly(PREFIXED_TAG, columns[index]) and (has_prefixes or values == {"O"})
        if is_tags and not values & _SYNTAX_CHUNKS:
            return _Layout(tabs, width, token_column, index, PREFIXED_TAG)
    if after_token and "O" in columns[-1] and _mostly(BARE_TAG, columns[-1]):
        return _Layout(tabs, width, token_column, width - 1, BARE_TAG)
    return None


def _mostly(form: re.Pattern[str], values: list[str]) -> bool:
    """Tolerant, so that a broken line is reported as such and not as an unknown format."""
    return 4 * sum(bool(form.fullmatch(value)) for value in values) >= 3 * len(values)
