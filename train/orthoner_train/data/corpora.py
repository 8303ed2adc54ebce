"""Corpora that people labelled, each with its own label map and the labels that it marks."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from orthoner._base.errors import SetupError
from orthoner._data.corpora.labelled import Sentence
from orthoner._data.corpora.read import read_corpus
from orthoner._evaluation.gold import LabelMap
from orthoner_train.alignment.dictionaries import files_by_language
from orthoner_train.data.examples import Example, corpus_examples, fractions_of, part_of
from orthoner_train.data.tags import UNKNOWN
from orthoner_train.recipe import CorpusRecipe, Part, Recipe

USES: tuple[Literal["train", "dev", "test"], ...] = ("train", "dev", "test")


class About(msgspec.Struct):
    """`about.json`, beside files named LANG-train.*, LANG-dev.* and LANG-test.*"""

    role: str
    map: dict[str, str]
    complete: list[str]
    makers: str = ""
    licence: str = ""


def read_about(path: Path) -> About:
    try:
        return msgspec.json.decode(path.read_bytes(), type=About)
    except msgspec.DecodeError as error:
        raise SetupError(f"{path}: {error}. Give its `role`, `map` and `complete`.") from error


class CorpusFile:
    """One file of one language. It is read only when something needs its sentences."""

    def __init__(self, entry: CorpusRecipe, data: Path) -> None:
        parts = [fractions_of(getattr(entry, use)) for use in USES]
        if any(max(a[0], b[0]) < min(a[1], b[1]) for a, b in combinations(parts, 2)):
            raise SetupError(
                f"The train, dev and test parts of {entry.path} overlap. Move them apart."
            )
        self.entry, self._data = entry, data

    @cached_property
    def _sentences(self) -> list[Sentence]:
        entry, names = self.entry, self.entry.tag_names
        names = str(self._data / names) if names and "," not in names else names
        path = self._data / entry.path
        return read_corpus(path, entry.encoding or None, names, entry.gold_offsets)

    def renamed(self, part: Part) -> dict[str, str]:
        """The makers' labels in that part, and what `map` makes of each. Those for O are gone."""
        found = {span.label for each in part_of(self._sentences, part) for span in each.spans}
        renamed = {kind: self.entry.map.get(kind, self.entry.map.get("*", kind)) for kind in found}
        return {kind: label for kind, label in renamed.items() if label != "O"}

    def labels_in(self, part: Part) -> set[str]:
        return set(self.renamed(part).values()) - {UNKNOWN}

    def examples(self, part: Part, labels: Sequence[str]) -> Iterator[Example]:
        entry = self.entry
        if strangers := sorted(self.labels_in(part).difference(labels)):
            raise SetupError(
                f"{entry.path} has the labels {strangers}, which the model lacks. In its `map`, "
                f'give each a label of the model, "O" for none, or "{UNKNOWN}" for unknown.'
            )
        sentences = part_of(self._sentences, part)
        return corpus_examples(sentences, entry.lang, self.renamed(part), entry.trim_attached)


def corpus_files(entries: Sequence[CorpusRecipe], data: Path) -> Iterator[CorpusFile]:
    return (CorpusFile(each, data) for entry in entries for each in _expanded(entry, data))


def with_labels(recipe: Recipe, data: Path, known: Sequence[str] = ()) -> Recipe:
    """The recipe with `labels`, by default all that it trains on. Others are mapped to O.

    `known` are those of a model that is being tuned. They come first, and all stay.
    """
    if recipe.labels and not known:
        return recipe
    files, usual = list(corpus_files(recipe.corpus, data)), LabelMap({}, known)
    trained = {usual(label) for file in files for label in file.labels_in(file.entry.train)}
    if not (labels := list(dict.fromkeys([*known, *(recipe.labels or sorted(trained))]))):
        raise SetupError("The training data marks no entity. Check each corpus's `train`.")
    corpora = []
    for file in files:
        renamed = {kind: usual(label) for kind, label in file.renamed(True).items()}
        kept = {kind: label for kind, label in renamed.items() if label in (*labels, UNKNOWN)}
        corpora.append(replace(file.entry, map=kept | {"*": "O"}))
    return replace(recipe, labels=labels, corpus=corpora)


def _expanded(entry: CorpusRecipe, data: Path) -> Iterator[CorpusRecipe]:
    """An entry for each file."""
    if entry.described:
        if not (abouts := sorted(data.glob(entry.described))):
            raise SetupError(f"No file matches {data / entry.described}. Check --data.")
        wanted = {name for name, weight in entry.sets.items() if weight}
        if strangers := sorted(wanted - {path.parent.name for path in abouts}):
            raise SetupError(f"`sets` names {strangers}, which {entry.described} does not match.")
        for path in abouts:
            yield from _described(entry, path, data)
    elif entry.lang:
        yield entry
    else:
        for lang, path in files_by_language(entry.path, data, ()).items():
            yield replace(entry, path=str(path.relative_to(data)), lang=lang)


def _described(entry: CorpusRecipe, path: Path, data: Path) -> Iterator[CorpusRecipe]:
    """A set whose role is not `train` is never trained on."""
    about, weight = read_about(path), entry.weight * entry.sets.get(path.parent.name, 1)
    may_train = about.role == "train"
    if not (weight and (may_train or entry.with_measuring_sets)):
        return
    for use in USES if may_train else USES[1:]:
        for file in sorted(path.parent.glob(f"*-{use}.*")) if getattr(entry, use) else ():
            yield CorpusRecipe(
                path=str(file.relative_to(data)),
                lang=file.name.partition("-")[0],
                map=about.map,
                complete=about.complete,
                group=entry.group if may_train else about.role,
                weight=weight,
                credit=about.makers,
                licence=about.licence,
                **{use: getattr(entry, use)},
            )
