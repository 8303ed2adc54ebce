"""Three of each CrossNER domain's labels, as a task of 200 labelled sentences."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchmarks.described import DescribedSet, Entities, Scored
from benchmarks.papers.trials.linear import LinearTagger
from orthoner._data.corpora.labelled import Sentence, Span
from orthoner._data.corpora.read import read_corpus
from orthoner._pipeline.pipeline import Pipeline
from orthoner_train.data.examples import Example

LABELS = {
    "science": ["chemicalcompound", "protein", "astronomicalobject"],
    "music": ["musicgenre", "album", "band"],
    "politics": ["politicalparty", "election", "event"],
}
_LABELLED = 200


class Task(NamedTuple):
    """`others` are the rest of the train and dev parts."""

    labels: list[str]
    labelled: list[Sentence]
    others: list[Sentence]
    scored: list[Sentence]

    @classmethod
    def read(cls, data: Path, domain: str, part: str) -> "Task":
        train, dev, test = (
            list(read_corpus(data / f"ner/crossner/{domain}-{each}.txt.gz"))
            for each in ("train", "dev", "test")
        )
        labelled, others = (train + dev)[:_LABELLED], (train + dev)[_LABELLED:]
        return cls(LABELS[domain], labelled, others, test if part == "test" else others)

    def as_set(self, sentences: Sequence[Sentence]) -> DescribedSet:
        joined = [each.joined("en") for each in sentences]
        spans = [
            [Span(*span) for span in each.character_spans(own) if span[2] in self.labels]
            for each, own in zip(sentences, joined, strict=True)
        ]
        return DescribedSet("", "en", "measure", self.labels, [e.text for e in joined], spans)

    def by_model(self, pipeline: Pipeline) -> Scored:
        """`event` is one of the model's own labels, and comes back as EVENT."""
        own = self.as_set(self.scored)
        tagged = own.tagged(pipeline)
        return own.judged([[{**e, "label": e["label"].lower()} for e in each] for each in tagged])

    def by_crfsuite(self, path: Path) -> Scored:
        def example(sentence: Sentence) -> Example:
            spans = [span for span in sentence.spans if span.label in self.labels]
            return Example("en", list(sentence.tokens), spans)

        tagger = LinearTagger(list(map(example, self.labelled)), {}, path, "lbfgs")
        examples = list(map(example, self.scored))
        found: list[Entities] = [[span._asdict() for span in each] for each in tagger(examples)]
        return replace(self.as_set([]), spans=[each.spans for each in examples]).judged(found)
