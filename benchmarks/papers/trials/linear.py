"""A linear tagger with features learned from unlabelled text, after Ando and Zhang (2005)."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pycrfsuite
from scipy.sparse import coo_array, hstack
from seqeval.metrics.sequence_labeling import get_entities
from sklearn.cluster import MiniBatchKMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.preprocessing import normalize

from orthoner._data.corpora.labelled import Span
from orthoner_train.data.examples import Example

Classes = Mapping[str, Sequence[int]]  # each word's class, among few and among many

_PREDICTED_WORDS = 1000
_DIRECTIONS = 50
_CLASS_COUNTS = (30, 100, 300, 1000)
_SETTINGS = {"ap": {"max_iterations": 15}, "lbfgs": {"c1": 0.05, "c2": 0.02, "max_iterations": 150}}


def word_classes(sentences: Sequence[Sequence[str]], seed: int) -> Classes:
    """Auxiliary problems ask of a word which frequent words stand near it.

    The SVD of their predictors gives the structure that they share. Words are clustered in it, as
    a sparse tagger learns more quickly from classes than from numbers.
    """
    text = [word for words in sentences for word in (*words, "")]
    numbers = {word: number for number, (word, _) in enumerate(Counter(text).most_common())}
    own = np.array([numbers[word] for word in text])
    predictors = []
    for shift in (-2, -1, 1, 2):
        near = np.minimum(np.roll(own, shift), _PREDICTED_WORDS)
        # With one word as the input, least squares gives the share of each answer.
        predictors.append(normalize(coo_array((np.ones(len(own)), (own, near))).tocsr(), "l1"))
    known = int((np.bincount(own) > 1).sum())
    weights = hstack(predictors).tocsr()[:known].sqrt()
    places = normalize(TruncatedSVD(_DIRECTIONS, random_state=seed).fit_transform(weights))
    classes = [
        MiniBatchKMeans(count, random_state=seed).fit_predict(places.astype(np.float32)).tolist()
        for count in _CLASS_COUNTS
        if count < known
    ]
    return dict(zip(numbers, zip(*classes, strict=True), strict=False))


class LinearTagger:
    """CRFsuite's chain model, by default an averaged perceptron. It is kept at `path`."""

    def __init__(
        self, examples: Sequence[Example], classes: Classes, path: Path, algorithm: str = "ap"
    ) -> None:
        self._classes = classes
        trainer = pycrfsuite.Trainer(algorithm, _SETTINGS[algorithm], verbose=False)
        for example in examples:
            tags = ["O"] * len(example.words)
            for start, end, label in example.spans:
                tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
            trainer.append(self._features(example.words), tags)
        trainer.train(str(path))
        self._tagger = pycrfsuite.Tagger()
        self._tagger.open(str(path))

    def __call__(self, examples: Sequence[Example]) -> list[list[Span]]:
        tagged = (get_entities(self._tagger.tag(self._features(each.words))) for each in examples)
        return [[Span(start, last + 1, label) for label, start, last in own] for own in tagged]

    def _features(self, words: Sequence[str]) -> list[list[str]]:
        facts = [list(self._facts(word)) for word in ("", "", *words, "", "")]
        return [
            [
                *(f"{place} {fact}" for place in (1, 2, 3) for fact in facts[index + place]),
                *(f"{place} {fact}" for place in (0, 4) for fact in facts[index + place][:2]),
                *(f"start {word[:size].lower()}" for size in (2, 3, 4)),
                *(f"end {word[-size:].lower()}" for size in (1, 2, 3, 4)),
                " ".join(facts[index + place][1] for place in (1, 2, 3)),
            ]
            for index, word in enumerate(words)
        ]

    def _facts(self, word: str) -> Iterator[str]:
        shape = (
            "A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in word
        )
        yield f"word {word.lower()}"
        yield "shape " + re.sub(r"(.)\1+", r"\1\1", "".join(shape))
        yield from (f"class {each}" for each in enumerate(self._classes.get(word, ())))
