"""What tuning did: F1 before and after, on the held-out part and on general text."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from orthoner._data.corpora.labelled import Span
from orthoner_train import scoring
from orthoner_train.data.datasets import Dataset
from orthoner_train.data.examples import Example, LabelledText, document_examples
from orthoner_train.networks.tagger import Tagger
from orthoner_train.scoring import Prediction

_GENERAL_FILE = Path(__file__).with_name("general.txt")
_GENERAL_LABELS = frozenset({"PER", "LOC", "ORG"})
_MARK = re.compile(r"\[([^|]+)\|(\w+)\]")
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


def effect_of(
    before: Tagger, after: Tagger, coarse: Mapping[str, str], datasets: Sequence[Dataset]
) -> Effect:
    """Compares the two on the dev and test parts, with labels as `coarse` shows them."""

    def shown(model: Tagger, examples: Sequence[Example]) -> list[Prediction]:
        [made] = scoring.predictions(model, examples).values()
        return [scoring.as_shown(each, coarse) for each in made]

    labels = after.labels
    old: list[Prediction] = []
    by_file: dict[str, list[Prediction]] = defaultdict(list)
    by_language: dict[str, dict[str, float]] = defaultdict(dict)
    for dataset in (each for each in datasets if each.use in ("dev", "test")):
        # The old model has no tags for new labels, and needs none to answer.
        examples = list(dataset.shard)
        plain = [Example(each.lang, each.words, []) for each in examples]
        old += map(Prediction, examples, (each.found for each in shown(before, plain)))
        by_file[dataset.origin.name] += (own := shown(after, examples))
        if dataset.shard.has_names.any():
            by_language[dataset.shard.lang][dataset.origin.name] = scoring.f1(own, labels)
    new = list(chain(*by_file.values()))
    rows = [_row("Held out", old, new, labels)]
    rows += (_row(f"  {label}", old, new, [label]) for label in labels)
    if len(by_language) > 1:
        rows += (_row(f"  {lang}", old, new, labels, lang) for lang in sorted(by_language))
    general = []
    if _GENERAL_LABELS.issubset(before.labels):  # A new label is wrong wherever it appears here.
        texts = [each for each in general_text() if before.lexicon.supports(each.lang)]
        examples = list(document_examples(texts, frozenset(before.labels) - _GENERAL_LABELS))
        old, new = shown(before, examples), shown(after, examples)
        general = [_row("General text", old, new, labels), _row("  en", old, new, labels, "en")]
    f1 = {name: scoring.f1(own, labels) for name, own in by_file.items()}
    return Effect([row for row in rows if row.entities], general, f1, by_language)


def general_text() -> Iterator[LabelledText]:
    for line in _GENERAL_FILE.read_text("utf-8").splitlines():
        if not line.startswith("#"):
            lang, _, marked = line.partition(" ")
            (text, *parts), spans = _MARK.split(marked), []
            for name, label, following in zip(*(parts[at::3] for at in range(3)), strict=True):
                spans.append(Span(len(text), len(text) + len(name), label))
                text += name + following
            yield LabelledText(lang, text, spans)


def _row(
    title: str,
    old: list[Prediction],
    new: list[Prediction],
    labels: Collection[str],
    lang: str = "",
) -> Row:
    before, after = (
        scoring.counted(each for each in own if lang in ("", each.example.lang)).figures(labels)
        for own in (old, new)
    )
    return Row(title, before["support"], before["f1"], after["f1"])
