"""A trial: a recipe with changes, and what its tagger has besides. A file has a table for each."""

from pathlib import Path
from typing import Any, Literal

from benchmarks.papers.lab import changed_recipe
from orthoner._base.structs import convert, read_toml
from orthoner_train.recipe import CorpusRecipe, Recipe, Section, TableRecipe, TextRecipe


class Trial(Section, frozen=True, kw_only=True, omit_defaults=True):
    title: str
    base: str = "rakha-abbas"
    changes: dict[str, Any] = {}  # noqa: RUF012
    # Dev parts that choose between trials. A trial itself never sees them.
    chosen_on: tuple[CorpusRecipe, ...] = ()
    # More tables beside the base's. A name stands for that model's table.
    tables: tuple[str | TableRecipe, ...] = ()
    cues: tuple[Literal["types", "transliteration"], ...] = ()
    # A corpus with other labels, which shares the network but for its output.
    second_task: CorpusRecipe | None = None
    # A linear tagger in place of the network, and the text that it learns features from.
    linear: bool = False
    unlabelled: TextRecipe | None = None
    # Trials of the same file.
    voters: tuple[str, ...] = ()

    def recipe(self) -> Recipe:
        return changed_recipe(self.base, **self.changes)


def read_trials(path: Path) -> dict[str, Trial]:
    """The table `all` is no trial. It has the keys that a trial does not set itself."""
    tables = read_toml(path)
    shared = tables.pop("all", {})
    return {name: convert(shared | own, Trial, f"{path}, {name}") for name, own in tables.items()}
