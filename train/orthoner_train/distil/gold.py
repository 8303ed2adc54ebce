"""Corpora that people labelled, each with its own label map and the labels that it marks."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from orthoner._base.errors import SetupError
from orthoner._data.corpora.read import read_corpus
from orthoner_train.alignment.dictionaries import files_by_language
from orthoner_train.distil.recipe import GoldRecipe
from orthoner_train.distil.tagging import UNKNOWN
from orthoner_train.examples import Example, examples_of, part_of
from orthoner_train.recipe import CorpusRecipe, Part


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


def gold_files(entry: GoldRecipe, data: Path) -> Iterator[GoldRecipe]:
    """An entry for each file. A set for measuring is never trained on."""
    if entry.described:
        if not (abouts := sorted(data.glob(entry.described))):
            raise SetupError(f"No file matches {data / entry.described}. Check --data.")
        for path in abouts:
            yield from _described(entry, path, data)
    elif entry.lang:
        yield entry
    else:
        for lang, path in files_by_language(entry.path, data, ()).items():
            yield replace(entry, path=str(path.relative_to(data)), lang=lang)


def _described(entry: GoldRecipe, path: Path, data: Path) -> Iterator[GoldRecipe]:
    about = read_about(path)
    may_train = about.role == "train"
    for part in ("train", "dev", "test") if may_train else ("dev", "test"):
        for file in sorted(path.parent.glob(f"*-{part}.*")):
            yield GoldRecipe(
                path=str(file.relative_to(data)),
                lang=file.name.partition("-")[0],
                train=part == "train",
                dev=part == "dev",
                test=part == "test",
                map=about.map,
                complete=about.complete,
                group=entry.group if may_train else about.role,
                weight=entry.weight,
                credit=about.makers,
                licence=about.licence,
            )


def gold_examples(
    entry: GoldRecipe, part: Part, data: Path, labels: Sequence[str]
) -> list[Example]:
    sentences = part_of(read_corpus(data / entry.path), part)
    found = {span.label for sentence in sentences for span in sentence.spans}
    mapped = {kind: entry.map.get(kind, entry.map.get("*", kind)) for kind in found}
    if strangers := sorted(set(mapped.values()) - {*labels, "O", UNKNOWN}):
        raise SetupError(
            f"{entry.path} has the labels {strangers}, which the model lacks. In its `map`, "
            f'give each a label of the model, "O" for none, or "{UNKNOWN}" for unknown.'
        )
    kept = {kind: label for kind, label in mapped.items() if label != "O"}
    corpus = CorpusRecipe(path=entry.path, lang=entry.lang, trim_attached=entry.trim_attached)
    return examples_of(sentences, corpus, kept, frozenset())
