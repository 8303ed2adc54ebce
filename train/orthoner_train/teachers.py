"""A teacher is any model that tags. This has one label plain text."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch

from orthoner._text.tokens import tokenize
from orthoner_train import scoring
from orthoner_train.data.examples import Example, within_window
from orthoner_train.data.text import Guess, Teacher
from orthoner_train.devices import best_device
from orthoner_train.networks.restoring import restored
from orthoner_train.networks.tagger import Tagger
from orthoner_train.run_folder import Weights

_DOUBTED = 0.7  # A word outside all spans is doubted if O is less likely than this.


def teacher_of(identity: str, labels: list[str], weights: Callable[[], Weights]) -> Teacher:
    """`weights` is called only when some text has no labels yet."""
    model = cache(lambda: restored(weights()).to(best_device()))
    return Teacher(identity, labels, lambda lang, sentences: guesses(model(), lang, sentences))


@torch.no_grad()
def guesses(model: Tagger, lang: str, sentences: Sequence[str]) -> list[list[Guess]]:
    """The spans on the best path through each sentence, and the doubted words."""
    found: list[list[Guess]] = [[] for _ in sentences]
    tokens = list(map(tokenize, sentences))
    examples = [part for each in tokens for part in within_window(Example(lang, each.words, []))]
    if not examples:
        return found
    *_, emissions = scoring.emissions(model, examples).values()
    lengths = np.array([len(each.words) for each in examples])
    spans, odds = model.crf.decoder().decoded(emissions, lengths, with_odds=True)
    owners = np.repeat(np.arange(len(tokens)), list(map(len, tokens)))
    starts = np.concatenate([each.starts for each in tokens])
    ends = np.concatenate([each.ends for each in tokens])
    outside = (1 - odds.sum(1)).clip(min=0)
    is_doubted = outside < _DOUBTED
    for first, end, label, score in zip(*spans, strict=True):
        found[owners[first]].append((starts[first], ends[end - 1], model.labels[label], score))
        is_doubted[first:end] = False
    for word in np.flatnonzero(is_doubted):
        found[owners[word]].append((starts[word], ends[word], "O", outside[word]))
    return [sorted(own) for own in found]
