"""From a trial to a tagger. Networks are trained as any recipe's are."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from benchmarks.papers.lab import Lab
from benchmarks.papers.trials import cues
from benchmarks.papers.trials.inputs import Cue, WideTagger, aligned_table
from benchmarks.papers.trials.linear import LinearTagger, word_classes
from benchmarks.papers.trials.recipe import Trial
from benchmarks.papers.trials.second_task import add_task
from orthoner._data.corpora.labelled import Span
from orthoner._text.tokens import tokenize
from orthoner_train import scoring
from orthoner_train.data.corpora import CorpusFile
from orthoner_train.data.examples import Example, within_window
from orthoner_train.data.text import text_lines
from orthoner_train.networks.tagger import Tagger
from orthoner_train.objectives import label_loss
from orthoner_train.training import Training


def trained(trial: Trial, lab: Lab, run: Path) -> Callable[[Sequence[Example]], list[list[Span]]]:
    training = Training(trial.recipe(), lab.data, run)
    gold = [example for shard, _ in training.stages.shards(0) for example in shard]
    if trial.linear:
        classes = {}
        if text := trial.unlabelled:
            lines = text_lines(lab.data / text.path, "en", text)
            sentences = [tokenize(line.sentence).words for line in lines]
            classes = word_classes(sentences + [e.words for e in gold], training.recipe.seed)
        return LinearTagger(gold, classes, run / "model.crfsuite")
    model, loss, recipe = training.model, label_loss, training.recipe
    if trial.tables or trial.cues:
        dictionaries = training.stages.dictionaries
        others = [aligned_table(each, recipe, dictionaries, lab.data) for each in trial.tables]
        model = WideTagger(model, recipe, others, [_cue(n, training, lab) for n in trial.cues])
    if trial.second_task:
        file = CorpusFile(trial.second_task, lab.data)
        labels = sorted(file.labels_in(True))
        examples = list(file.examples(True, labels))
        words, own = (sum(len(each.words) for each in part) for part in (examples, gold))
        loss = add_task(model, labels, examples, 1 + recipe.stage[0].batch_words * words // own)
    training.stages.fit(model, loss)
    return partial(_tagged, model)


def _cue(name: str, training: Training, lab: Lab) -> Cue:
    dictionaries = training.stages.dictionaries
    if name == "transliteration":
        return cues.Transliteration(dictionaries)
    names = cues.linked(lab.names(), chain.from_iterable(dictionaries.values()))
    return cues.Types(chain(names, cues.places()), training.recipe.labels)


def _tagged(model: Tagger, examples: Sequence[Example]) -> list[list[Span]]:
    parts = [list(within_window(example)) for example in examples]
    [made] = map(iter, scoring.predictions(model, list(chain(*parts))).values())
    return [
        [
            Span(int(shift) + start, int(shift) + end, label)
            for shift in np.cumsum([0, *(len(part.words) for part in own[:-1])])
            for start, end, label in next(made).found
        ]
        for own in parts
    ]
