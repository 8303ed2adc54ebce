"""Bilingual dictionaries: one pair on each line, separated by a tab or by a space."""

import glob
import re
from pathlib import Path
from typing import NamedTuple

from orthoner._errors import SetupError
from orthoner._files import read_lines
from orthoner_train.recipe import AlignmentRecipe


class Pair(NamedTuple):
    english: str
    foreign: str


def read_dictionary(path: Path, english_column: int) -> list[Pair]:
    pairs: dict[Pair, None] = {}
    for number, line in read_lines(path):
        if not line.strip():
            continue
        cells = [cell.strip() for cell in line.rstrip("\t").split("\t" if "\t" in line else None)]
        if len(cells) != 2:
            if line.startswith("#"):
                continue
            raise SetupError(
                f"{path}:{number}: expected two words, or two phrases with a tab between them, "
                f"but found {line[:80]!r}. Correct or remove the line."
            )
        if all(cells):
            pairs[Pair(cells[english_column - 1], cells[2 - english_column])] = None
    return list(pairs)


def load_dictionaries(recipe: AlignmentRecipe, data: Path) -> dict[str, list[Pair]]:
    """By language, for every file that matches the recipe's pattern."""
    if not recipe.dictionaries:
        return {}
    before, marker, after = str(data / recipe.dictionaries).partition("{lang}")
    pattern = re.compile(f"{re.escape(before)}([a-z]{{2,3}}){re.escape(after)}")
    paths = sorted(glob.glob(f"{glob.escape(before)}*{glob.escape(after)}"))  # noqa: PTH207
    found = {match[1]: Path(path) for path in paths if (match := pattern.fullmatch(path))}
    if not (marker and found):
        raise SetupError(
            f"No file matches {data / recipe.dictionaries}. Write {{lang}} where the file's name "
            "has its language code, and check --data."
        )
    return {lang: read_dictionary(path, recipe.english_column) for lang, path in found.items()}
