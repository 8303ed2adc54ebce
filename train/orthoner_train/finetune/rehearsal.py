"""Text without labels, on which a model that is being tuned must keep its answers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from random import Random

import numpy as np

from orthoner._model import folder as layout
from orthoner._model.folder import ModelFolder
from orthoner._model.manifest import PIVOT, Manifest
from orthoner_train.data.augment import style
from orthoner_train.data.augment.edits import word_labels
from orthoner_train.data.datasets import Dataset
from orthoner_train.data.examples import Example, document_examples
from orthoner_train.finetune.generated_text import TextGenerator

# For each labelled word, by the encoder's kind. A transformer is slow, and forgets little.
_REHEARSED_WORDS = {"codes": 2.0, "vectors": 0.5, "transformer": 0.1}
_KEPT_SHARE = 0.5  # of those, where the user gives text to keep
_RECASED_SHARE = 0.05
_LARGE_LANGUAGES = ("es", "de", "fr", "pt", "ru", "zh", "ja", "ar", "it", "nl", "pl", "tr", "hi")
# Of generated text. The labelled languages are the ones that drift most.
_SHARES = {"labelled": 0.35, "english": 0.15, "large": 0.3, "all": 0.2}


def rehearsed_words(base: Manifest) -> float:
    """How many there are for each labelled word."""
    return _REHEARSED_WORDS[base.encoder]


class Rehearsal:
    """Draws from the user's kept text, and generates the rest from a table of pieces."""

    def __init__(self, base: ModelFolder, datasets: Sequence[Dataset]) -> None:
        self._base = base
        self._kept = [each for own in datasets if own.use == "keep" for each in own.shard]
        self._labelled = [own.shard for own in datasets if own.use == "train"]

    def beside(self, labelled: Sequence[Example], chance: np.random.Generator) -> list[Example]:
        """The text to go with these examples."""
        manifest, random = self._base.manifest, Random(int(chance.integers(2**32)))
        words = rehearsed_words(manifest) * sum(len(each.words) for each in labelled)
        # A table of vectors may know none of the generated words, which would teach it about
        # unknown words instead.
        generates = manifest.encoder != "vectors"
        drawn, generated = [], words * (1 - _KEPT_SHARE) * generates
        while self._kept and words > generated:
            drawn.append(random.choice(self._kept))
            words -= len(drawn[-1].words)
        if not generates:
            return drawn
        texts = [
            text
            for lang, share in self._language_shares.items()
            for text in self._generator.sentences(lang, round(share * words), random)
        ]
        # Kept text may well hold the new labels. Generated text does not.
        return drawn + [
            style.recased(each, random) if random.random() < _RECASED_SHARE else each
            for each in document_examples(texts, frozenset(manifest.labels))
        ]

    @cached_property
    def _generator(self) -> TextGenerator:
        plain_words: dict[str, list[str]] = defaultdict(list)
        for shard in self._labelled:
            for each in shard:
                labelled = zip(each.words, word_labels(each), strict=True)
                plain_words[each.lang] += (word for word, label in labelled if label == "O")
        has_table = self._base.manifest.encoder == "codes"
        source = self._base if has_table else ModelFolder.open(layout.SMALL_MODEL)
        table, lists = source.arrays(layout.TABLE_FILE), source.arrays(layout.ENCODER_FILE)
        return TextGenerator(table, lists, plain_words)

    @cached_property
    def _language_shares(self) -> dict[str, float]:
        languages = self._base.manifest.languages
        groups = {
            "labelled": sum((Counter({s.lang: len(s)}) for s in self._labelled), Counter[str]()),
            "english": Counter([PIVOT]),
            "large": Counter(lang for lang in languages if lang in (PIVOT, *_LARGE_LANGUAGES)),
            "all": Counter(list(languages)),
        }
        shares: dict[str, float] = defaultdict(float)
        for name, counts in groups.items():
            for lang, own in counts.items():
                shares[lang] += _SHARES[name] * own / counts.total()
        return shares
