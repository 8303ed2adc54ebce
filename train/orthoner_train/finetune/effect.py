"""What tuning did: F1 before and after, on the held-out part and on general text."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from orthoner._data.corpora.labelled import Span
from orthoner_train import scoring
from orthoner_train.data.datasets import Dataset
from orthoner_train.data.examples import Example, LabelledText, document_examples
from orthoner_train.finetune.verdict import Row
from orthoner_train.networks.tagger import Tagger
from orthoner_train.scoring import Prediction

_GENERAL_FILE = Path(__file__).with_name("general.txt")
_GENERAL_LABELS = frozenset({"PER", "LOC", "ORG"})
_MARK = re.compile(r"\[([^|]+)\|(\w+)\]")
_FIT_SENTENCES = 100
_DEVIATIONS = 1.96  # for an interval of 95%


class HeldOut(NamedTuple):
    rows: list[Row]  # the total, then each label and each language that has entities
    by_label: dict[str, Row]
    f1: dict[str, float]  # by file
    f1_by_language: dict[str, dict[str, float]]


@dataclass(frozen=True)
class Comparison:
    """Of tuned models with the one `before`, with labels as `coarse` shows them."""

    before: Tagger
    coarse: Mapping[str, str]

    def held_out(self, after: Tagger, datasets: Sequence[Dataset]) -> HeldOut:
        labels = after.labels
        old: list[Prediction] = []
        by_file: dict[str, list[Prediction]] = defaultdict(list)
        by_language: dict[str, dict[str, float]] = defaultdict(dict)
        measuring = [each for each in datasets if each.use in ("dev", "test")]
        for dataset in measuring:
            old += self._shown(self.before, dataset.shard)
            by_file[dataset.origin.name] += (own := self._shown(after, dataset.shard))
            if dataset.shard.has_names.any():
                by_language[dataset.shard.lang][dataset.origin.name] = scoring.f1(own, labels)
        new = list(chain(*by_file.values()))
        is_gold = any(each.origin.use == "labels" for each in measuring)
        by_label = {label: _row(f"  {label}", old, new, [label]) for label in labels}
        rows = [_row("Held out" if is_gold else "Against the teacher", old, new, labels)]
        rows += by_label.values()
        if len(by_language) > 1:
            rows += (_row(f"  {lang}", old, new, labels, lang) for lang in sorted(by_language))
        f1 = {name: scoring.f1(own, labels) for name, own in by_file.items()}
        return HeldOut([row for row in rows if row.entities], by_label, f1, by_language)

    def general(self, after: Tagger) -> list[Row]:
        """A new label is wrong wherever it appears there."""
        before, labels = self.before, after.labels
        if not _GENERAL_LABELS.issubset(before.labels):
            return []
        texts = [each for each in general_text() if before.lexicon.supports(each.lang)]
        examples = list(document_examples(texts, frozenset(before.labels) - _GENERAL_LABELS))
        old, new = self._shown(before, examples), self._shown(after, examples)
        return [_row("General text", old, new, labels), _row("  en", old, new, labels, "en")]

    def fit(self, after: Tagger, datasets: Sequence[Dataset], label: str) -> float:
        """The F1 of a label on some of the sentences that taught it."""
        taught = (example for each in datasets if each.use == "train" for example in each.shard)
        own = (each for each in taught if any(span.label == label for span in each.spans))
        return scoring.f1(self._shown(after, islice(own, _FIT_SENTENCES)), [label])

    def _shown(self, model: Tagger, given: Iterable[Example]) -> list[Prediction]:
        examples = list(given)
        # The old model has no tags for new labels, and needs none to answer.
        [made] = scoring.predictions(
            model, [Example(e.lang, e.words, []) for e in examples]
        ).values()
        shown = []
        for example, each in zip(examples, made, strict=True):
            spans = (s._replace(label=self.coarse.get(s.label, s.label)) for s in example.spans)
            gold = replace(example, spans=[span for span in spans if span.label])
            shown.append(Prediction(gold, scoring.as_shown(each, self.coarse).found))
        return shown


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
    old, new = ([each for each in own if lang in ("", each.example.lang)] for own in (old, new))
    before, after = (scoring.counted(own).figures(labels) for own in (old, new))
    names = {
        (*each.example.words[span.start : span.end], span.label)
        for each in new
        for span in (*each.example.spans, *each.found)
        if span.label in labels and span.label not in each.example.unmarked
    }
    interval = f1_interval(after["f1"], len(names))
    return Row(title, before["support"], before["f1"], after["f1"], interval)


def f1_interval(f1: float, names: int) -> tuple[float, float]:
    """Wilson's, for the share of gold or found names that are both. Repeats add no evidence."""
    share, doubt = f1 / (2 - f1), _DEVIATIONS**2
    reach = math.sqrt(doubt * (names * share * (1 - share) + doubt / 4))
    low, high = ((names * share + doubt / 2 + sign * reach) / (names + doubt) for sign in (-1, 1))
    return 2 * low / (1 + low), 2 * high / (1 + high)
