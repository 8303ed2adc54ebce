"""Language detection, among the languages that a model has vectors for."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from orthoner._base.arrays import Floats
from orthoner._base.errors import SetupError, require_extra
from orthoner._language.codes import UNDETERMINED, primary_subtag
from orthoner._language.han import han_language
from orthoner._language.samples import prose_samples
from orthoner._language.scripts import language_of_script

_GUESSES = 20
_CONFIDENCE_FLOOR = 0.25
_WRITTEN_IN_HAN = {"zh", "ja", "yue", "wuu", "lzh", UNDETERMINED}

# How much likelier than a small language each is in a stream. On a few words this decides.
_PRIORS = {
    "en": 40.0,
    **dict.fromkeys(["es", "de", "fr", "pt", "ru", "zh", "ja", "ar"], 12.0),
    **dict.fromkeys(["it", "nl", "pl", "tr", "hi", "id", "ko", "fa", "vi", "uk", "he", "sv"], 5.0),
}


class Identifier(Protocol):
    @property
    def tags(self) -> list[str]:
        """Of its classes. Several may be of one language."""

    def probabilities(self, texts: Sequence[str]) -> Floats:
        """[texts, tags]. Each text is one line."""


class FastTextIdentifier:
    """A fastText classifier whose labels are language tags, such as lid.176."""

    def __init__(self, path: Path) -> None:
        require_extra("fasttext", "fasttext")
        import fasttext

        try:
            self._model = fasttext.load_model(str(path))
            self.tags = [label.removeprefix("__label__") for label in self._model.labels]
            self._columns = {label: at for at, label in enumerate(self._model.labels)}
            self.probabilities(["a"])
        except (ValueError, MemoryError) as error:
            raise SetupError(
                f"Cannot load {path} ({error}). Give a fastText language model such as lid.176.bin."
            ) from error

    def probabilities(self, texts: Sequence[str]) -> Floats:
        found = np.zeros((len(texts), len(self.tags)), np.float32)
        for row, labels, odds in zip(found, *self._model.predict(list(texts), k=-1), strict=True):
            row[[self._columns[label] for label in labels]] = odds
        return found


class Detector:
    def __init__(
        self,
        identifier: Identifier,
        supports: Callable[[str], bool],
        only: Mapping[str, str] | None = None,
    ) -> None:
        """`only` maps the languages that may be guessed to those that they are reported as."""
        self._identifier = identifier
        self._supports = supports
        self._only = only

    def detect(self, texts: Sequence[str]) -> list[str]:
        """For each, a supported language, or `und` where none is likely enough."""
        samples = prose_samples(texts)
        found = list(map(self._settled, samples))
        if unsettled := [index for index, lang in enumerate(found) if not lang]:
            guessed = self._guesses([samples[index] for index in unsettled])
            for index, lang in zip(unsettled, guessed, strict=True):
                found[index] = (
                    self._by_han(samples[index], lang) if lang in _WRITTEN_IN_HAN else lang
                )
        return found

    def _settled(self, sample: str) -> str:
        """Empty, unless the identifier is not needed."""
        if not any(map(str.isalpha, sample)):
            return UNDETERMINED
        tag = language_of_script(sample)
        return self._known.get(tag, "") if tag else ""

    def _guesses(self, samples: Sequence[str]) -> list[str]:
        languages, shares = self._shares
        odds = self._identifier.probabilities(samples) * shares.any(axis=1)
        if odds.shape[1] > _GUESSES:
            odds *= odds >= np.partition(odds, -_GUESSES)[:, -_GUESSES, None]
        weights = odds @ shares
        floor = 0 if self._only else _CONFIDENCE_FLOOR * weights.sum(1)
        best = np.where(weights.max(1) >= floor, weights.argmax(1), 0)
        return [languages[number] for number in best.tolist()]

    def _by_han(self, sample: str, guessed: str) -> str:
        told = han_language(sample)
        if not told or (told == "zh" and guessed not in ("ja", UNDETERMINED)):
            return guessed
        lang = self._supported_language(told)
        return guessed if lang == UNDETERMINED else lang

    @cached_property
    def _known(self) -> dict[str, str]:
        """The identifier's languages that may be guessed, to those that they are reported as."""
        tags = map(language_of_tag, self._identifier.tags)
        return {
            tag: lang for tag in tags if (lang := self._supported_language(tag)) != UNDETERMINED
        }

    @cached_property
    def _shares(self) -> tuple[list[str], Floats]:
        """The languages, `und` first, and [tags, languages]: what each tag adds to each."""
        own = [self._known.get(language_of_tag(tag), UNDETERMINED) for tag in self._identifier.tags]
        languages = list(dict.fromkeys([UNDETERMINED, *own]))
        shares = np.zeros((len(own), len(languages)), np.float32)
        for row, lang in zip(shares, own, strict=True):
            if lang != UNDETERMINED or not self._only:
                row[languages.index(lang)] = _PRIORS.get(lang, 1.0)
        return languages, shares

    def _supported_language(self, lang: str) -> str:
        if self._only:
            return self._only.get(lang, UNDETERMINED)
        return lang if self._supports(lang) else UNDETERMINED


def language_of_tag(tag: str) -> str:
    try:
        return primary_subtag(tag) or UNDETERMINED
    except ValueError:
        return UNDETERMINED
