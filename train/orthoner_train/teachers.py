"""A teacher is any model that tags. This has one label plain text."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from orthoner._base.arrays import Floats
from orthoner._engines.loading import load_model
from orthoner._engines.network import Sentences
from orthoner._model.crf import Crf, legal_moves
from orthoner._model.folder import ModelFolder
from orthoner._model.settings import ModelSettings
from orthoner._text.tokens import tokenize
from orthoner_train import scoring
from orthoner_train.data.examples import Example, within_window
from orthoner_train.data.text import Guess, Teacher
from orthoner_train.devices import best_device
from orthoner_train.networks.restoring import restored, weights_in
from orthoner_train.recipe import digest
from orthoner_train.run_folder import Weights

_DOUBTED = 0.7  # A word outside all spans is doubted if O is less likely than this.
_LEAST_LIKELY = 0.02  # of the runners-up that are kept

Reader = Callable[[Sequence[Example]], tuple[Floats, Crf]]  # gives emissions, and their CRF


def teacher_of(identity: str, labels: list[str], weights: Callable[[], Weights]) -> Teacher:
    """`weights` is called only when some text has no labels yet."""
    model = cache(lambda: restored(weights()).to(best_device()))

    def read(examples: Sequence[Example]) -> tuple[Floats, Crf]:
        *_, emissions = scoring.emissions(model(), examples).values()
        return emissions, model().crf.decoder()

    return Teacher(identity, labels, lambda lang, lines: guesses(read, labels, lang, lines))


def teacher_in(folder: ModelFolder) -> Teacher:
    """Without a GPU it reads as a worker does, in int8, which is faster than torch."""
    identity, labels = digest(folder.manifest.checksums), folder.manifest.labels
    if best_device().type != "cpu":
        return teacher_of(identity, labels, lambda: weights_in(folder))
    model = cache(lambda: load_model(ModelSettings(), folder))

    def read(examples: Sequence[Example]) -> tuple[Floats, Crf]:
        sentences = Sentences.of(*(each.words for each in examples), lang=examples[0].lang)
        return model().network.emissions(sentences), model().crf

    return Teacher(identity, labels, lambda lang, lines: guesses(read, labels, lang, lines))


def guesses(
    read: Reader, labels: list[str], lang: str, sentences: Sequence[str]
) -> list[list[Guess]]:
    """The spans on the best path through each sentence, the doubted words, and the runners-up."""
    found: list[list[Guess]] = [[] for _ in sentences]
    tokens = list(map(tokenize, sentences))
    examples = [part for each in tokens for part in within_window(Example(lang, each.words, []))]
    if not examples:
        return found
    emissions, crf = read(examples)
    lengths = np.array([len(each.words) for each in examples])
    spans, odds = crf.decoded(emissions, lengths, with_odds=True)
    owners = np.repeat(np.arange(len(tokens)), list(map(len, tokens)))
    starts = np.concatenate([each.starts for each in tokens])
    ends = np.concatenate([each.ends for each in tokens])

    def add(first: int, end: int, label: str, score: float, is_best: bool = True) -> None:
        found[owners[first]].append(Guess(starts[first], ends[end - 1], label, score, is_best))

    outside = (1 - odds.sum(1)).clip(min=0)
    is_doubted = outside < _DOUBTED
    for first, end, label, score in zip(*spans, strict=True):
        add(first, end, labels[label], score)
        is_doubted[first:end] = False
    for word in np.flatnonzero(is_doubted).tolist():
        add(word, word + 1, "O", outside[word])
    best, shift = set(zip(*spans[:3], strict=True)), 0
    for own in np.split(emissions, lengths.cumsum()[:-1]):
        for first, end, label, score in likely_spans(crf, own):
            if (shift + first, shift + end, label) not in best:
                add(shift + first, shift + end, labels[label], score, is_best=False)
        shift += len(own)
    return [sorted(own) for own in found]


def likely_spans(crf: Crf, emissions: Floats) -> Iterator[tuple[int, int, int, float]]:
    """Start, end, label and probability of all but the unlikely spans of one sentence.

    Given the sentence, its tags are a Markov chain, whose steps a backward pass gives.
    """
    may_start, may_follow = legal_moves(len(crf.start))
    moves = np.exp(crf.transitions, dtype=np.float64) * may_follow
    ahead = np.exp(emissions - emissions.max(1, keepdims=True), dtype=np.float64).clip(min=1e-60)
    ahead[-1] *= np.exp(crf.end)
    steps = np.zeros((len(emissions), *moves.shape))  # [word, its tag, the next word's]
    for at in range(len(emissions) - 2, -1, -1):
        totals = moves @ ahead[at + 1]
        steps[at] = moves * ahead[at + 1] / totals[:, None]
        ahead[at] *= totals / totals.max()
    tags = np.exp(crf.start) * may_start * ahead[0]
    tags /= tags.sum()
    for first, step in enumerate(steps):
        for label in np.flatnonzero(tags[1::2] >= _LEAST_LIKELY).tolist():
            tag, inside, last = 2 * label + 1, 2 * label + 2, first
            reaching = tags[tag]
            while reaching >= _LEAST_LIKELY:
                going_on = reaching * steps[last, tag, inside]
                if reaching - going_on >= _LEAST_LIKELY:
                    yield first, last + 1, label, reaching - going_on
                reaching, tag, last = going_on, inside, last + 1
        tags = tags @ step
