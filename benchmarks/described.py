"""The corpora that an `about.json` describes, scored from raw text through a pipeline."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import orjson

from orthoner._data.corpora.labelled import Span
from orthoner._data.corpora.read import read_corpus
from orthoner._evaluation.scoring import EntityCounts
from orthoner._messages.documents import Document
from orthoner._pipeline.pipeline import Pipeline

LABELS = ["PER", "LOC", "ORG"]
_UNKNOWN = "?"

T = TypeVar("T")
Entities = Sequence[Mapping[str, Any]]  # of one text


@dataclass
class Scored:
    counts: EntityCounts = field(default_factory=EntityCounts)
    verdicts: list[tuple[float, bool]] = field(default_factory=list)  # a score, and if it is right

    def f1(self, *labels: str) -> float:
        return self.counts.figures(labels or LABELS)["f1"]


@dataclass(frozen=True)
class DescribedSet:
    """A label that the set does not mark everywhere is not scored, nor a span of unknown kind."""

    corpus: str
    lang: str
    role: str
    labels: list[str]
    texts: list[str]
    spans: list[list[Span]]

    def recased(self, change: Callable[[str], str]) -> "DescribedSet":
        def each_word(text: str) -> str:
            # The gold offsets must hold, so a word with ß stays.
            return " ".join(change(w) if len(change(w)) == len(w) else w for w in text.split(" "))

        return replace(self, texts=list(map(each_word, self.texts)))

    def sampled(self, sentences: int) -> "DescribedSet":
        return replace(
            self, texts=evenly(self.texts, sentences), spans=evenly(self.spans, sentences)
        )

    def scored(self, pipeline: Pipeline) -> Scored:
        return self.judged(self.tagged(pipeline))

    def tagged(self, pipeline: Pipeline) -> list[Entities]:
        """A document that the model refuses has no entities."""
        results = pipeline.process([Document(0, text, self.lang) for text in self.texts])
        return [each["entities"] if isinstance(each, dict) else [] for each in results]

    def judged(self, tagged: list[Entities]) -> Scored:
        scored = Scored()
        for entities, spans in zip(tagged, self.spans, strict=True):
            unknown = [span for span in spans if span.label == _UNKNOWN]
            found = {
                Span(each["start"], each["end"], each["label"]): each.get("score", 1.0)
                for each in entities
                if each["label"] in self.labels
                and not any(s.start < each["end"] and each["start"] < s.end for s in unknown)
            }
            scored.counts.add([span for span in spans if span.label in self.labels], found)
            scored.verdicts += ((score, span in spans) for span, score in found.items())
        return scored


def evenly(items: list[T], most: int) -> list[T]:
    """At most that many, evenly spread. All for 0."""
    count = min(most or len(items), len(items))
    return [items[number * len(items) // count] for number in range(count)]


def described_sets(data: Path, part: str = "test", corpus: str = "*") -> Iterator[DescribedSet]:
    for path in sorted(data.glob(f"corpora/{corpus}/*-{part}.tsv.gz")):
        about = orjson.loads(path.with_name("about.json").read_bytes())
        lang, texts, spans = path.name.partition("-")[0], [], []
        for sentence in read_corpus(path):
            text, starts, ends = sentence.joined(lang)
            texts.append(text)
            own = sentence.spans
            spans.append([Span(starts[a], ends[b - 1], about["map"].get(k, k)) for a, b, k in own])
        labels = [label for label in LABELS if label in about["complete"]]
        yield DescribedSet(path.parent.name, lang, about["role"], labels, texts, spans)


def calibration_error(verdicts: list[tuple[float, bool]]) -> float:
    """Over ten bins of equal width."""
    scores, right = np.array(verdicts).T
    gaps = np.bincount((scores * 10).astype(int).clip(max=9), right - scores)
    return float(np.abs(gaps).sum() / len(scores))
