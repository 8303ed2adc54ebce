"""The annotator that redacts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from orthoner._annotators.annotator import Annotator
from orthoner._annotators.document_batch import DocumentBatch
from orthoner._annotators.pii.scanner import Scanner
from orthoner._annotators.redaction.copies import Copies
from orthoner._annotators.redaction.cuts import (
    Cut,
    covered,
    joined,
    lies_within,
    span_of,
    spared_in,
)
from orthoner._annotators.redaction.doubtful import doubtful_words, in_runs, without_spillover
from orthoner._annotators.redaction.findings import Findings
from orthoner._annotators.redaction.readings import SHOWN, HtmlReading, readings_of
from orthoner._annotators.redaction.replacements import Replacement
from orthoner._annotators.redaction.weak_languages import tokens_in_weak_languages
from orthoner._messages.documents import Document
from orthoner._messages.records import Passage
from orthoner._messages.results import LINK_FIELDS, Entity, Result
from orthoner._text.plain import Markup, Reading


@dataclass(frozen=True)
class Redactor:
    """It runs `choosers` itself.

    So it knows the entities from before the choice, and no filter or overlap can save one.
    """

    redacted_labels: Collection[str]
    threshold: float
    replacement: Replacement
    scanner: Scanner | None = None
    choosers: Sequence[Annotator] = ()
    weak_languages: Collection[str] = ()
    copies: Copies = field(default_factory=Copies)
    key: bytes | None = field(default=None, repr=False)
    labels = ()

    def passages(self, document: Document) -> list[Passage]:
        return self.copies.passages(document)

    def readings(self, texts: Sequence[str], markup: Markup) -> Mapping[int, Reading]:
        return readings_of(texts, markup)

    def cleaned(self, document: Document, redacted: Mapping[Passage, str]) -> dict[str, Any]:
        return self.copies.cleaned(document, redacted)

    def annotate(self, batch: DocumentBatch, results: Sequence[Result]) -> None:
        found = [list(result["entities"]) for result in results]
        for index, reading in batch.marked_up.items():
            if isinstance(reading, HtmlReading):
                shown = [each for each in found[index] if reading.zones[each["start"]] == SHOWN]
                results[index]["entities"] = shown
        for chooser in self.choosers:
            chooser.annotate(batch, results)
        is_weak = tokens_in_weak_languages(batch, results, self.weak_languages)
        doubtful = doubtful_words(batch, self.redacted_labels, self.threshold, is_weak)
        for own in batch.documents:
            findings = Findings(results[own[0]]["lang"], self.scanner)
            cuts: dict[int, list[Cut]] = {index: [] for index in own}
            for index in own:
                text, chosen = batch.texts[index], results[index]["entities"]
                hidden = self._hidden(text, found[index], chosen, doubtful[index])
                if batch.passages[index].role == "whole":
                    whole = Entity(
                        text=text, label="REDACTED", start=0, end=len(text), score=1, origin="rule"
                    )
                    hidden = [(whole, True)]
                for entity, is_doubtful in hidden:
                    if batch.passages[index].role == "key" and entity["origin"] == "model":
                        continue
                    name = text[slice(*span_of(entity))]
                    if reading := batch.marked_up.get(index):
                        name = HtmlReading(name).text.partition("\n\n")[0]
                    cuts[index].append(
                        Cut(*span_of(entity), findings.add(entity, name, is_doubtful))
                    )
            for index in own:
                reading = batch.marked_up.get(index)
                for start, end, finding in findings.mentions_in(batch.plain_texts[index]):
                    span = reading.original_span(start, end) if reading else (start, end)
                    cuts[index].append(Cut(*span, finding))
                if isinstance(reading, HtmlReading):
                    cuts[index] = [
                        Cut(*span, cut.finding)
                        for cut in cuts[index]
                        for span in reading.without_markup(cut.start, cut.end)
                    ]
                self._replace(batch.texts[index], results[index], joined(cuts[index]), findings)

    def _hidden(
        self, text: str, found: list[Entity], chosen: list[Entity], words: Sequence[Entity]
    ) -> Iterator[tuple[Entity, bool]]:
        """Each entity that must go, and whether it is only doubtful."""
        labels = self.redacted_labels
        hidden = [each for each in chosen if each["label"] in labels]
        spared, known = spared_in(found, labels, len(text)), set(map(id, hidden))
        hidden += (
            each
            for each in found
            if each["label"] in labels
            and not (id(each) in known or lies_within(spared, *span_of(each)))
        )
        yield from ((each, False) for each in hidden)
        if words:
            listed = (each for each in found if each["origin"] == "list")
            settled = covered(map(span_of, (*hidden, *listed)), len(text))
            free = (word for word in words if not lies_within(settled, *span_of(word)))
            runs = in_runs(without_spillover(free, hidden, self.threshold), text)
            yield from ((each, True) for each in runs)

    def _replace(self, text: str, result: Result, cuts: Sequence[Cut], findings: Findings) -> None:
        gone = covered((cut[:2] for cut in cuts), len(text))
        entities = [each for each in result["entities"] if gone.find(1, *span_of(each)) < 0]
        for entity in findings.revealing(entities):
            for key in LINK_FIELDS:
                cast(dict[str, object], entity).pop(key, None)
        parts: list[str] = []
        done = 0
        for start, end, finding in cuts:
            label, score, origin = (finding.entity[key] for key in ("label", "score", "origin"))
            new = self.replacement(text[start:end], label, findings.identity_of(finding))
            entities.append(
                Entity(text=new, label=label, start=start, end=end, score=score, origin=origin)
            )
            parts += (text[done:start], new)
            done = end
        result["entities"] = sorted(entities, key=span_of)
        result["redacted"] = "".join(parts) + text[done:]
        if "text" in result:
            result["text"] = result["redacted"]
