"""Runs the trials of a file. Each one's answers are kept, so a vote trains nothing again."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

import msgspec

from benchmarks.papers.lab import Lab
from benchmarks.papers.trials.recipe import Trial
from benchmarks.papers.trials.training import trained
from benchmarks.papers.trials.vote import voted
from benchmarks.scoring import corpus_items, score
from orthoner._data.corpora.labelled import Span
from orthoner._data.sources.item import Item
from orthoner._evaluation.gold import Gold
from orthoner._evaluation.predictions import Prediction
from orthoner._evaluation.report import Report
from orthoner._messages.documents import Decoder
from orthoner._text.tokens import tokenize
from orthoner_train.data.examples import Example, fractions_of
from orthoner_train.recipe import digest

log = logging.getLogger(__name__)

Answers = dict[str, list[Span]]  # by a sentence's text; the spans count characters


@dataclass(frozen=True)
class Runner:
    lab: Lab
    trials: Mapping[str, Trial]

    def reports(self, name: str, part: Literal["dev", "test"]) -> dict[str, Report]:
        """By language."""
        labels, answers = self.trials[name].recipe().labels, self._answers(name)
        return {
            lang: score(_Kept(name, labels, lang, answers), items, lang)
            for lang, items in self._items(self.trials[name], part)
        }

    def _items(self, trial: Trial, *parts: str) -> Iterator[tuple[str, list[Item]]]:
        for corpus, part in product([*trial.recipe().corpus, *trial.chosen_on], parts):
            if share := getattr(corpus, part):
                path = self.lab.data / corpus.path
                yield corpus.lang, corpus_items(path, corpus.lang, *fractions_of(share))

    def _answers(self, name: str) -> Answers:
        trial = self.trials[name]
        if trial.voters:
            voters = [self._answers(each) for each in trial.voters]
            return {text: voted([own[text] for own in voters]) for text in voters[0]}
        untitled = msgspec.structs.replace(trial, title="")
        run = self.lab.runs / f"trial-{digest(untitled, trial.recipe())}"
        if not (path := run / "answers.json").exists():
            run.mkdir(parents=True, exist_ok=True)
            started = time.process_time()
            answers = self._answers_of(trial, trained(trial, self.lab, run))
            path.write_bytes(msgspec.json.encode(answers))
            log.info("%s took %.0f s of CPU.", name, time.process_time() - started)
        return msgspec.json.decode(path.read_bytes(), type=Answers)

    def _answers_of(self, trial: Trial, tagger: Callable) -> Answers:
        answers = {}
        for lang, items in self._items(trial, "dev", "test"):
            decoder = Decoder(default_lang=lang)
            texts = [item.decoded(decoder).text for item in items]
            tokens = list(map(tokenize, texts))
            tagged = tagger([Example(lang, each.words, []) for each in tokens])
            for text, own, spans in zip(texts, tokens, tagged, strict=True):
                starts, ends = own.starts.tolist(), own.ends.tolist()
                answers[text] = [Span(starts[a], ends[b - 1], label) for a, b, label in spans]
        return answers


@dataclass(frozen=True)
class _Kept:
    name: str
    labels: Sequence[str]
    lang: str
    answers: Answers

    def predict(self, batch: Sequence[Gold]) -> list[Prediction]:
        found = (self.answers[gold.document.text] for gold in batch)
        return [Prediction(self.lang, spans, [1.0] * len(spans)) for spans in found]
