"""Sentences drawn from a model's own table, to stand in for all the text that a user lacks.

They mean nothing. But they have each language's words, at about their frequency, and names among
them, which is enough to show where a tuned model has begun to answer differently.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from random import Random

import numpy as np

from orthoner._data.corpora.labelled import UNSPACED_LANGUAGES
from orthoner._language.detection import language_of_tag
from orthoner._language.langid import LangidIdentifier
from orthoner._model.vectors.hash_index import ranks_among
from orthoner._model.vectors.unigram_table import WORD_START
from orthoner._model.word_inputs import Arrays
from orthoner._text.features import folded
from orthoner._text.words import Words
from orthoner_train.data.examples import LabelledText
from orthoner_train.networks.codes.word_facts import Fact

_PIECES = 120_000  # the most frequent
_DRAWN = 4000  # of each kind of word, for each language
_NAME_SHARE, _MARK_SHARE, _NUMBER_SHARE, _OWN_SHARE = 0.14, 0.1, 0.02, 0.15
_FRAMED_SHARE, _SWAPPED_SHARE, _ACRONYM_SHARE = 0.8, 0.15, 0.12
_FEW_FRAMES = 5  # With so many, half that share is framed.
_FRAMES_FILE = Path(__file__).with_name("frames.txt")
_MARKS = ',,,,,,,()""-:\''
_NAME_FACTS = Fact.MOSTLY_CAPITALISED | Fact.LARGE_PLACE


class TextGenerator:
    def __init__(
        self, table: Arrays, lists: Arrays, own_words: Mapping[str, Sequence[str]]
    ) -> None:
        """`own_words` are, by language, the words of the user's text that are in no name."""
        every = table["pieces"].tobytes().decode().split("\n")
        order = np.argsort(-table["scores"], kind="stable")[:_PIECES].tolist()
        rows = [row for row in order if _is_wordlike(every[row].removeprefix(WORD_START))]
        pieces = [every[row].removeprefix(WORD_START) for row in rows]
        self._begins = np.array([every[row].startswith(WORD_START) for row in rows])
        self._is_short = np.array([len(each) <= 3 for each in pieces])
        self._frequencies = np.exp(table["scores"][rows].astype(np.float32))
        keys = folded(Words.of(pieces).hashes()).astype(np.int32)
        facts = lists["facts"][ranks_among(lists["fact_keys"], keys)]
        self._is_name = facts & _NAME_FACTS > 0
        capitals = zip(pieces, self._begins & (facts & Fact.MOSTLY_CAPITALISED > 0), strict=True)
        self._words_as_written = np.array([w.capitalize() if c else w for w, c in capitals], object)
        identifier = LangidIdentifier()
        self._tags = np.array(list(map(language_of_tag, identifier.tags)))
        spaced = [every[row].replace(WORD_START, " ") + " " for row in rows]
        self._odds = identifier.probabilities(spaced).T.copy()  # [tags, pieces]
        self._own_words, self._words = own_words, cache(self._drawn)
        self._frames = _read_frames()

    def sentences(self, lang: str, words: int, chance: Random) -> Iterator[LabelledText]:
        frames = self._frames.get(lang, [])
        framed = _FRAMED_SHARE * len(frames) / (len(frames) + _FEW_FRAMES)
        while words > 0:
            if chance.random() < framed:
                own = [self._filled(each, lang, chance) for each in chance.choice(frames)]
                text = "".join(own)
                words -= len(own) // 2
            else:
                own = [self._phrase(lang, chance) for _ in range(chance.randint(4, 22))]
                text = _space(lang).join(own) + chance.choice(["", *"......"])
                words -= len(own) + 1
            yield LabelledText(lang, text[0].upper() + text[1:])

    def _filled(self, part: str, lang: str, chance: Random) -> str:
        if part == "*":
            return self._name(lang, chance)
        is_swapped = part.isalpha() and len(part) > 3 and chance.random() < _SWAPPED_SHARE
        return self._word(lang, chance) if is_swapped else part

    def _phrase(self, lang: str, chance: Random) -> str:
        kind = chance.random()
        if (kind := kind - _MARK_SHARE) < 0:
            return chance.choice(_MARKS)
        if (kind := kind - _NUMBER_SHARE) < 0:
            return str(chance.choice([chance.randint(1, 99), chance.randint(1900, 2030)]))
        if kind < _NAME_SHARE:
            return self._name(lang, chance)
        if self._own_words.get(lang) and chance.random() < _OWN_SHARE:
            return chance.choice(self._own_words[lang])
        return self._word(lang, chance)

    def _word(self, lang: str, chance: Random) -> str:
        common, _, _, endings = self._words(lang)
        return chance.choice(common) + chance.choice(endings) * (chance.random() < 0.08)

    def _name(self, lang: str, chance: Random) -> str:
        _, names, rare, endings = self._words(lang)
        if chance.random() < _ACRONYM_SHARE:
            return chance.choice(names)[: chance.randint(2, 4)].upper()
        made_up = chance.choice(rare)[:5] + chance.choice(endings)
        words = [*chance.choices(names, k=5), chance.choice(rare), made_up]
        own = chance.sample(words, chance.choice([1, 1, 1, 1, 2, 2, 2, 3]))
        return _space(lang).join(word.capitalize() for word in own)

    def _drawn(self, lang: str) -> list[list[str]]:
        """Common words, names, rare words, and the ends of words."""
        chance = np.random.default_rng(list(lang.encode()))
        fits = self._odds[self._tags == lang].sum(0) + np.float32(1e-9)
        # The identifier can say little of a short word, and a name belongs to no one language.
        often = self._frequencies * fits * np.where(self._is_short, fits**0.3, fits)
        seldom = self._frequencies**0.3 * fits
        begins = self._begins | (lang in UNSPACED_LANGUAGES)
        names = seldom**0.7 * self._is_name
        kinds = [(often, begins), (names, begins), (seldom * fits, begins), (often, ~self._begins)]
        drawn = []
        for weights, is_of_kind in kinds:
            totals = np.cumsum(weights * is_of_kind, dtype=np.float64)
            rows = totals.searchsorted(chance.random(_DRAWN) * totals[-1])
            drawn.append(self._words_as_written[rows].tolist())
        return drawn


def _read_frames() -> dict[str, list[list[str]]]:
    """By language, each cut into its words and what stands between them."""
    frames = defaultdict(list)
    for line in _FRAMES_FILE.read_text("utf-8").splitlines():
        if not line.startswith("#"):
            lang, _, text = line.partition(" ")
            frames[lang].append(re.findall(r"\w+|\W", text))
    return frames


def _space(lang: str) -> str:
    return "" if lang in UNSPACED_LANGUAGES else " "


def _is_wordlike(piece: str) -> bool:
    return piece[:1].isalpha()
