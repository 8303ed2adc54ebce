"""From a trial to a tagger."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import chain
from pathlib import Path

import torch

import orthoner
from benchmarks.papers.lab import Lab
from benchmarks.papers.trials import cues
from benchmarks.papers.trials.inputs import Cue, Inputs, WideDataset, aligned_table
from benchmarks.papers.trials.linear import LinearTagger, word_classes
from benchmarks.papers.trials.recipe import Trial
from benchmarks.papers.trials.second_task import TwoDatasets, add_task
from orthoner._data.corpora.labelled import Span
from orthoner._data.corpora.read import read_corpus
from orthoner._text.tokens import tokenize
from orthoner_train.alignment.dictionaries import Pair, load_dictionaries, true_cased
from orthoner_train.augment.epochs import Epochs
from orthoner_train.distil.labelled_text import text_examples, text_lines
from orthoner_train.distil.recipe import TextRecipe
from orthoner_train.examples import Example, examples_of, load_corpora
from orthoner_train.network.tagger import CrfTagger
from orthoner_train.recipe import CorpusRecipe
from orthoner_train.trainer import Trainer
from orthoner_train.word_lists import capital_shares, word_lists

Tagger = Callable[[Sequence[Example]], list[list[Span]]]


class Training:
    def __init__(self, trial: Trial, lab: Lab, run: Path) -> None:
        self._trial, self._recipe, self._lab, self._run = trial, trial.recipe(), lab, run
        self._labels, self._corpora = load_corpora(self._recipe, lab.data)
        self._gold = [example for corpus in self._corpora for example in corpus.train]

    def tagger(self) -> Tagger:
        return self._linear() if self._trial.linear else self._network()

    def _linear(self) -> Tagger:
        classes = {}
        if text := self._trial.unlabelled:
            lines = text_lines(self._lab.data / text.path, "en", text)
            sentences = [tokenize(line.sentence).words for line in lines]
            sentences += (example.words for example in self._gold)
            classes = word_classes(sentences, self._recipe.seed)
        return LinearTagger(self._gold, classes, self._run / "model.crfsuite")

    def _network(self) -> Tagger:
        trial, recipe, labels, data = self._trial, self._recipe, self._labels, self._lab.data
        tables = trial.tables or list(recipe.tables)[:1]
        inputs = Inputs(
            [aligned_table(name, recipe, self._dictionaries, data) for name in tables],
            [self._cue(name) for name in trial.cues],
        )
        parts = [(corpus.train, corpus.recipe.repeat) for corpus in self._corpora]
        parts += ((self._taught(text), text.weight) for text in trial.taught)
        epochs = Epochs(parts, recipe.augment, self._dictionaries, recipe.seed)
        data_for = lru_cache(1)(lambda n: WideDataset(epochs.examples(n), labels, inputs, epoch=n))
        lists = word_lists(recipe.network, data_for(0), self._pairs(), data)
        torch.manual_seed(recipe.seed)
        model = CrfTagger(recipe.network, data_for(0).dimension, labels, lists)
        if trial.second_task:
            data_for = self._with_second_task(model, data_for, trial.second_task, inputs)
        # Arabic dev labels may choose between trials, but a trial itself never sees them.
        english = (corpus for corpus in self._corpora if corpus.recipe.lang == "en")
        dev = [WideDataset(corpus.dev, labels, inputs) for corpus in english if corpus.dev]
        Trainer(recipe.training, recipe.seed).fit(model, data_for, dev, self._run / "checkpoint.pt")
        return partial(_tagged, model, inputs)

    def _with_second_task(
        self,
        model: CrfTagger,
        first: Callable[[int], WideDataset],
        corpus: CorpusRecipe,
        inputs: Inputs,
    ) -> Callable[[int], TwoDatasets]:
        sentences = read_corpus(self._lab.data / corpus.path)
        own = {span.label: span.label for each in sentences for span in each.spans}
        second = WideDataset(examples_of(sentences, corpus, own, frozenset()), list(own), inputs)
        add_task(model, list(own))
        return lambda epoch: TwoDatasets(first(epoch), second)

    @cached_property
    def _dictionaries(self) -> dict[str, list[Pair]]:
        found = load_dictionaries(self._recipe.alignment, self._lab.data)
        is_wanted = self._recipe.alignment.true_case
        shares = capital_shares(self._gold, []) if is_wanted else {}
        return {lang: true_cased(pairs, shares) for lang, pairs in found.items()}

    def _pairs(self) -> list[Pair]:
        return list(chain.from_iterable(self._dictionaries.values()))

    def _cue(self, name: str) -> Cue:
        if name == "transliteration":
            return cues.Transliteration(self._dictionaries)
        names = cues.linked(self._lab.names(), self._pairs())
        return cues.Types(chain(names, cues.places()), self._labels)

    def _taught(self, text: TextRecipe) -> list[Example]:
        lines = text_lines(self._lab.data / text.path, "en", text)
        if text.teacher:
            with orthoner.load(text.teacher, lang="en") as teacher:
                results = teacher.tag(line.sentence for line in lines)
            written = "{start}:{end}:{label}:100".format_map
            lines = [
                line._replace(spans=" ".join(map(written, result["entities"])))
                for line, result in zip(lines, results, strict=True)
            ]
        own = {label: label for label in self._labels} | self._recipe.rename
        return [
            replace(each, spans=[span._replace(label=own[span.label]) for span in each.spans])
            for each in text_examples(lines, "en", list(own), None)
        ]


def _tagged(model: CrfTagger, inputs: Inputs, examples: Sequence[Example]) -> list[list[Span]]:
    data = WideDataset(examples, model.labels, inputs)
    found, tagged, piece = dict(model.predictions(data)), [], 0
    for example in examples:
        spans, done = [], 0
        while done < len(example.words):  # The dataset cuts a long sentence into pieces.
            spans += (Span(done + a, done + b, label) for a, b, label in found[piece])
            done, piece = done + int(data.lengths[piece]), piece + 1
        tagged.append(spans)
    return tagged
