"""What tuning did: F1 before and after, on the held-out part and on general text."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from orthoner._data.corpora.labelled import Span
from orthoner._model.lexicon import Lexicon
from orthoner._model.manifest import Manifest
from orthoner._model.word_inputs import Arrays
from orthoner_train.dataset import within_window
from orthoner_train.distil import judging
from orthoner_train.distil.batches import Pool
from orthoner_train.distil.judging import Judged
from orthoner_train.distil.student import Student
from orthoner_train.distil.tagging import Tagging
from orthoner_train.examples import Corpus, Example
from orthoner_train.tuning.sentences import Marked, sentences_of

_GENERAL_FILE = Path(__file__).with_name("general.txt")
_GENERAL_LABELS = frozenset({"PER", "LOC", "ORG"})
_MARK = re.compile(r"\[([^|]+)\|(\w+)\]")
_POOL_SENTENCES = 10_000
_NOTABLE_LOSS = 0.02
_FEW_ENTITIES = 100


class Row(NamedTuple):
    title: str
    entities: int
    before: float
    after: float


@dataclass(frozen=True)
class Effect:
    """Each list of rows begins with its total. `f1` is by file."""

    held_out: list[Row]
    general: list[Row]
    f1: dict[str, float]
    f1_by_language: dict[str, dict[str, float]]

    def warnings(self) -> Iterator[str]:
        if not self.held_out:
            yield "No entity was held out, so the gain is not measured. Raise --held-out."
        elif (total := self.held_out[0]).entities < _FEW_ENTITIES:
            yield f"{total.entities} held-out entities give only a rough figure."
        if any(row.after < row.before for row in self.held_out[:1]):
            yield "The model got worse on your held-out part. Check that the labels are consistent."
        if any(row.after < row.before - _NOTABLE_LOSS for row in self.general[:1]):
            yield (
                "The model got worse on general text. Check that the files mark every entity of "
                "each label that they use, or give --keep a sample of your other text."
            )


@dataclass(frozen=True)
class Judge:
    model: Student
    manifest: Manifest
    lexicon: Lexicon
    lists: Arrays
    tagging: Tagging

    def judged(self, examples: Sequence[Example]) -> list[Judged]:
        parts = [part for example in examples for part in within_window(example)]
        found: list[Judged] = []
        for at in range(0, len(parts), _POOL_SENTENCES):
            pool = Pool(parts[at : at + _POOL_SENTENCES], self.lexicon, self.lists, self.tagging)
            by_reader = judging.predictions(
                self.model, pool, self.manifest.labels, self.model.readers
            )
            found += chain(*by_reader.values())
        return [judging.as_shown(each, self.manifest.coarse) for each in found]


def effect_of(before: Judge, after: Judge, corpora: Sequence[Corpus]) -> Effect:
    labels = after.manifest.labels
    held = [(corpus.recipe, corpus.dev or corpus.test) for corpus in corpora]
    old = [each for _, examples in held for each in before.judged(examples)]
    new: list[Judged] = []
    by_file: dict[str, list[Judged]] = defaultdict(list)
    by_language: dict[str, dict[str, float]] = defaultdict(dict)
    for entry, examples in held:
        own = after.judged(examples)
        new += own
        if any(each.spans for each in examples):
            by_language[entry.lang][entry.path] = _f1(own, labels)
        if own:
            by_file[entry.path] += own
    rows = [_row("Held out", old, new, labels)]
    rows += (_row(f"  {label}", old, new, [label]) for label in labels)
    if len(by_language) > 1:
        rows += (_row(f"  {lang}", old, new, labels, lang) for lang in sorted(by_language))
    f1 = {path: _f1(own, labels) for path, own in by_file.items()}
    return Effect([row for row in rows if row.entities], _general(before, after), f1, by_language)


def _general(before: Judge, after: Judge) -> list[Row]:
    """A new label is wrong wherever it appears here."""
    if not _GENERAL_LABELS.issubset(known := before.manifest.labels):
        return []
    texts = [each for each in general_text() if before.lexicon.supports(each.lang)]
    examples = sentences_of(texts, frozenset(known) - _GENERAL_LABELS)
    old, new, labels = before.judged(examples), after.judged(examples), after.manifest.labels
    return [_row("General text", old, new, labels), _row("  en", old, new, labels, "en")]


def general_text() -> Iterator[Marked]:
    for line in _GENERAL_FILE.read_text("utf-8").splitlines():
        if not line.startswith("#"):
            lang, _, marked = line.partition(" ")
            (text, *parts), spans = _MARK.split(marked), []
            for name, label, following in zip(*(parts[at::3] for at in range(3)), strict=True):
                spans.append(Span(len(text), len(text) + len(name), label))
                text += name + following
            yield Marked(lang, text, spans)


def _row(
    title: str, old: list[Judged], new: list[Judged], labels: Collection[str], lang: str = ""
) -> Row:
    before, after = (
        judging.counted(each for each in own if lang in ("", each.example.lang)).figures(labels)
        for own in (old, new)
    )
    return Row(title, before["support"], before["f1"], after["f1"])


def _f1(judged: list[Judged], labels: Collection[str]) -> float:
    return round(judging.counted(judged).figures(labels)["f1"], 4)
