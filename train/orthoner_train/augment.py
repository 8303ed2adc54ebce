"""Altered copies of training examples, for text that the corpora lack."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from orthoner._corpora.sentence import Span
from orthoner._model.manifest import PIVOT
from orthoner._text.tokens import tokenize
from orthoner_train.dictionaries import Pair
from orthoner_train.examples import Example, first_words
from orthoner_train.recipe import AugmentRecipe

_ENGLISH_NAME_SHARE = 0.1


def augmented(
    examples: list[Example], recipe: AugmentRecipe, dictionaries: dict[str, list[Pair]], seed: int
) -> list[Example]:
    """The examples and their copies. Languages with no examples of their own get translations."""
    chance = random.Random(seed)
    copies = [
        *_joined(examples, recipe.joined, chance),
        *_recased(examples, recipe.recased, chance),
        *_with_swapped_names(examples, recipe.swapped_names, chance),
    ]
    english = [example for example in examples if example.lang == PIVOT and example.spans]
    for lang in sorted(dictionaries.keys() - {example.lang for example in examples}):
        chance.shuffle(english)
        sample = first_words(english, recipe.translated_words)
        copies += _translated(sample, lang, dictionaries[lang], chance)
    return examples + copies


def _joined(examples: list[Example], share: float, chance: random.Random) -> Iterator[Example]:
    """Two sentences as one, as when the splitter was in doubt."""
    for first, second in pairwise(examples):
        alike = (first.lang, first.unmarked) == (second.lang, second.unmarked)
        if not alike or chance.random() >= share:
            continue
        words, shift = first.words + second.words, len(first.words)
        if first.soft is not None and second.soft is not None:
            yield replace(first, words=words, soft=np.concatenate([first.soft, second.soft]))
        elif first.soft is None and second.soft is None:
            later = [Span(start + shift, end + shift, label) for start, end, label in second.spans]
            yield replace(first, words=words, spans=first.spans + later)


def _recased(examples: list[Example], share: float, chance: random.Random) -> Iterator[Example]:
    """Chat and headlines: in one case throughout, and often with no full stop."""
    styles: list[Callable[[str], str]] = [str.lower, str.lower, str.upper, _headline_case, str]
    for example in examples:
        if chance.random() >= share:
            continue
        words = list(map(chance.choice(styles), example.words))
        is_free = len(words) > max([1, *(span.end for span in example.spans)])
        if is_free and words[-1] in ".。।" and chance.random() < 0.7:
            words.pop()
        if words != example.words:
            soft = None if example.soft is None else example.soft[: len(words)]
            yield replace(example, words=words, soft=soft)


def _headline_case(word: str) -> str:
    return word.capitalize() if len(word) > 3 and word.islower() else word


def _with_swapped_names(
    examples: list[Example], share: float, chance: random.Random
) -> Iterator[Example]:
    """Other names of the same label, so that context is learned and not only the names."""
    distinct: dict[tuple[str, str], dict[tuple[str, ...], None]] = defaultdict(dict)
    for example in examples:
        for start, end, label in example.spans:
            distinct[example.lang, label][tuple(example.words[start:end])] = None
    names = {key: list(found) for key, found in distinct.items()}
    for example in examples:
        if not example.spans or chance.random() >= share:
            continue
        groups = [[word] for word in example.words]
        for start, end, label in example.spans:
            borrows = (PIVOT, label) in names and chance.random() < _ENGLISH_NAME_SHARE
            name = chance.choice(names[PIVOT if borrows else example.lang, label])
            groups[start:end] = [list(name)] + [[]] * (end - start - 1)
        yield _regrouped(example, groups, example.lang)


def _translated(
    examples: list[Example], lang: str, pairs: list[Pair], chance: random.Random
) -> Iterator[Example]:
    """Word by word. A word that the dictionary lacks stays English."""
    translations = defaultdict(list)
    for english, foreign in pairs:
        translations[english].append(foreign)

    def translate(word: str) -> list[str]:
        options = translations.get(word) or translations.get(word.lower()) or [word]
        foreign = chance.choice(options)
        if word.istitle():
            foreign = foreign[0].title() + foreign[1:]
        return tokenize(foreign).words[:4] or [word]

    for example in examples:
        yield _regrouped(example, [translate(word) for word in example.words], lang)


def _regrouped(example: Example, groups: list[list[str]], lang: str) -> Example:
    """Each word replaced by its group of words."""
    edges = [0, *accumulate(map(len, groups))]
    spans = [Span(edges[start], edges[end], label) for start, end, label in example.spans]
    return replace(example, lang=lang, words=[w for group in groups for w in group], spans=spans)
