"""The words that a network knows by their hashes: spellings, a gazetteer, capitalisation."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from numpy.typing import NDArray

from orthoner._annotators.lists.names_file import read_names
from orthoner._model.manifest import PIVOT
from orthoner._text.features import WORD_COLUMN, spelling_features
from orthoner._text.tokens import tokenize
from orthoner._text.words import Words
from orthoner_train.alignment.dictionaries import Pair
from orthoner_train.data.examples import Example
from orthoner_train.networks.vectors.encoder import Buffers, WordLists
from orthoner_train.networks.vectors.word_index import index_buffers
from orthoner_train.recipe import VectorsRecipe

_LOOKUP_ROWS = 30_000
_PLACES = 4  # in a name: all of it, first, inside, last


def word_lists(
    recipe: VectorsRecipe, examples: Sequence[Example], pairs: Iterable[Pair], folder: Path
) -> WordLists:
    lists: dict[str, Buffers] = {}
    counts = Counter(word for example in examples for word in example.words)
    hashes = spelling_features(Words.of(list(counts)).normal_forms())[:, WORD_COLUMN:]
    hashes = hashes.repeat(list(counts.values()), axis=0)
    if recipe.spelling_rows:
        lists["spelling"] = index_buffers(_most_frequent(hashes, recipe.spelling_rows), 2.5)
    if recipe.lookup != "pretrained":
        lists["lookup"] = index_buffers(_most_frequent(hashes[:, 0], _LOOKUP_ROWS), 8)
    if recipe.gazetteer:
        lists["gazetteer"] = _listed(_gazetteer(read_names(folder / recipe.gazetteer)))
    if recipe.capitals:
        shares = capital_shares(examples, pairs)
        lists["capitals"] = _listed({word: [share, 1 - share] for word, share in shares.items()})
    return lists


def capital_shares(examples: Iterable[Example], pairs: Iterable[Pair]) -> dict[str, float]:
    """For each word in lower case, how often it or its English translations have a capital.

    English is counted inside the examples' sentences, or else taken as the dictionary spells it.
    """
    english, translated = defaultdict(list), defaultdict(list)
    for example in examples:
        if example.lang == PIVOT:
            for word in example.words[1:]:
                english[word.lower()].append(word[0].isupper())
    shares = {word: fmean(seen) for word, seen in english.items()}
    for translation, foreign in pairs:
        translated[foreign.lower()].append(
            shares.get(translation.lower(), translation[0].isupper())
        )
    return {word: fmean(seen) for word, seen in translated.items()} | shares


def _gazetteer(entries: Sequence[tuple[str, str]]) -> dict[str, list[float]]:
    """For each word, in which places of which labels' names it occurs."""
    labels = {label: index for index, label in enumerate(dict.fromkeys(e[1] for e in entries))}
    flags: dict[str, list[float]] = defaultdict(lambda: [0.0] * (_PLACES * len(labels)))
    for name, label in entries:
        words = tokenize(name).words
        places = [0] if len(words) == 1 else [1, *[2] * (len(words) - 2), 3]
        for word, place in zip(words, places, strict=True):
            flags[word.lower()][_PLACES * labels[label] + place] = 1.0
    return flags


def _listed(values: Mapping[str, Sequence[float]]) -> Buffers:
    hashes = spelling_features(Words.of(list(values)).normal_forms())[:, WORD_COLUMN]
    unique, chosen = np.unique(hashes, return_index=True)
    rows = np.array(list(values.values()), np.float16)[chosen]
    return index_buffers(unique, 8) | {"values": torch.from_numpy(np.pad(rows, ((1, 0), (0, 0))))}


def _most_frequent(hashes: NDArray[np.int32], most: int) -> NDArray[np.int32]:
    unique, counts = np.unique(hashes, return_counts=True)
    order = np.argsort(-counts, kind="stable")[:most]
    return unique[order[counts[order] > 1]]
