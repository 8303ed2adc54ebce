"""Finds what must go from each document of a batch. `redactor.py` then replaces it."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from orthoner._annotators.document_batch import DocumentBatch
from orthoner._annotators.pii.scanner import Scanner
from orthoner._annotators.redaction.cues import cued_names
from orthoner._annotators.redaction.cuts import (
    PEOPLE,
    Cut,
    Finding,
    covered,
    joined,
    lies_within,
    span_of,
)
from orthoner._annotators.redaction.doubtful import doubtful_runs, handles_in
from orthoner._annotators.redaction.findings import Findings
from orthoner._annotators.redaction.names import SURE, Word, likely_words, names_of
from orthoner._annotators.redaction.non_names import company_words
from orthoner._annotators.redaction.readings import STYLING, HtmlReading, as_read
from orthoner._annotators.redaction.weak_languages import raised_chances
from orthoner._annotators.redaction.words import is_common
from orthoner._base.arrays import Floats
from orthoner._messages.results import Entity, Result

WHOLE = "REDACTED"  # the label of a value that `--redact-fields` names


@dataclass(frozen=True)
class Wanted:
    """What is to be redacted. `scanner` is the finder of personal data, if it runs."""

    labels: Collection[str]
    threshold: float
    scanner: Scanner | None = None
    weak_languages: Collection[str] = ()


class Search:
    """`found` has each text's entities from before any filter or overlap could save one."""

    def __init__(
        self,
        wanted: Wanted,
        batch: DocumentBatch,
        results: Sequence[Result],
        found: Sequence[Sequence[Entity]],
    ) -> None:
        self._wanted, self._batch, self._results, self._found = wanted, batch, results, found
        self._offsets: list[int] = batch.offsets.tolist()
        self._langs = [result["lang"] for result in results]
        labels = [label for label in batch.odds if label in wanted.labels]
        self._person = next((label for label in labels if label in PEOPLE), "")
        others = [label for label in labels if label != self._person]
        self._words: Sequence[Sequence[Word]] = [()] * len(results)
        self._doubtful: Sequence[Sequence[Entity]] = [()] * len(results)
        if self._person:
            cued = cued_names(batch, self._langs) if wanted.threshold <= SURE else ()
            chances = self._chances([self._person])
            self._words = likely_words(
                batch, self._langs, self._person, chances, wanted.threshold, cued
            )
        if others:
            self._doubtful = doubtful_runs(batch, others, self._chances(others), wanted.threshold)

    def in_document(self, own: range) -> tuple[Findings, list[list[Cut]]]:
        """`own` are the indices of its texts. Each text's cuts are sorted and apart."""
        findings = Findings(self._langs[own[0]])
        companies = {
            word
            for index in (own if any(self._words[index] for index in own) else ())
            for word in company_words(self._batch.plain_texts[index], self._found[index])
        }
        cuts = [self._in_text(index, findings, companies) for index in own]
        for index, cut in self._mentions(own, findings, cuts) if any(cuts) else ():
            cuts[index - own.start].append(cut)
        return findings, [self._around_tags(*each) for each in zip(own, cuts, strict=True)]

    def _chances(self, labels: Sequence[str]) -> Floats:
        chances = np.sum([self._batch.odds[label] for label in labels], axis=0, dtype=np.float64)
        return raised_chances(self._batch, self._results, chances, self._wanted.weak_languages)

    def _in_text(self, index: int, findings: Findings, companies: set[str]) -> list[Cut]:
        text, role = self._batch.texts[index], self._batch.passages[index].role
        found, labels = self._found[index], self._wanted.labels
        if not (
            found or self._words[index] or self._doubtful[index] or "@" in text or role == "whole"
        ):
            return []
        cuts = list(self._entities(index, findings))
        settled = [span_of(e) for e in found if e["origin"] == "list" and e["label"] not in labels]
        is_settled = covered([*settled, *(cut[:2] for cut in cuts)], len(text))
        reading = self._batch.marked_up.get(index)
        for finding, chance in self._guesses(index, companies):
            start, end = span_of(finding.entity)
            is_style = isinstance(reading, HtmlReading) and reading.zones[start] == STYLING
            if is_style or lies_within(is_settled, start, end):
                continue
            cuts.append(Cut(start, end, finding))
            if finding.entity["label"] == self._person:
                findings.add_name(finding, chance)
        if role == "whole" and not (len(cuts) == 1 and cuts[0][:2] == (0, len(text))):
            finding = Finding(_entity(text, 0, len(text), WHOLE, 1.0), text)
            findings.add_value(finding, [text] if len(text) > 3 else [], is_strict=True)
            cuts = [Cut(0, len(text), finding)]
        return cuts

    def _entities(self, index: int, findings: Findings) -> Iterator[Cut]:
        """But for the model's people, which `_guesses` takes word by word."""
        found, labels, scanner = self._found[index], self._wanted.labels, self._wanted.scanner
        others = [span_of(e) for e in found if e["origin"] == "list" and e["label"] not in labels]
        spared = covered(others, len(self._batch.texts[index])) if others else None
        chosen = set(map(id, self._results[index]["entities"])) if spared else set()
        is_key = self._batch.passages[index].role == "key"
        for entity in found:
            label, is_guess = entity["label"], entity["origin"] == "model"
            if label not in labels or (is_guess and (label == self._person or is_key)):
                continue
            if spared and id(entity) not in chosen and lies_within(spared, *span_of(entity)):
                continue
            reading = self._batch.marked_up.get(index)
            finding = Finding(entity, as_read(entity["text"], reading))
            if label in PEOPLE:
                findings.add_name(finding, 1.0)
            elif scanner and label in scanner.labels:
                forms = scanner.forms(label, finding.name, self._langs[index])
                findings.add_value(finding, [finding.name, *forms])
            else:
                findings.add_value(finding, [finding.name])
            yield Cut(*span_of(entity), finding)

    def _guesses(self, index: int, companies: set[str]) -> Iterator[tuple[Finding, float]]:
        """Each with its chance."""
        batch, first, role = self._batch, self._offsets[index], self._batch.passages[index].role
        text, plain = batch.tokens.text, batch.plain_texts[index]
        people = [
            e for e in self._found[index] if e["label"] == self._person and e["origin"] == "model"
        ]
        people.sort(key=span_of)
        ends = [each["end"] for each in people]
        for name in names_of(
            self._words[index], text, first, first + len(plain), role, self._langs[index], companies
        ):
            start, end = self._placed(index, name.start - first, name.end - first)
            entity = _entity("", start, end, self._person, name.chance)
            # The model's own entity has the score, and with `--link` a name and an id.
            at = bisect_left(ends, start + 1)
            if at < len(people) and people[at]["start"] < end:
                entity = {**people[at], "start": start, "end": end}
            core, whole = text[name.core_start : name.core_end], text[name.start : name.end]
            yield Finding(entity, core, whole), name.chance
        if self._person and "USERNAME" not in self._wanted.labels and role != "key":
            for start, end in handles_in(plain):
                entity = _entity("", *self._placed(index, start, end), self._person, 1.0)
                yield Finding({**entity, "origin": "rule"}, plain[start:end]), SURE
        for entity in self._doubtful[index] if role != "key" else ():
            yield Finding(entity, entity["text"]), entity["score"]

    def _mentions(
        self, own: range, findings: Findings, cuts: Sequence[Sequence[Cut]]
    ) -> Iterator[tuple[int, Cut]]:
        """All of a document's texts are searched as one, however many they are."""
        batch, shift = self._batch, self._offsets[own.start]
        starts = [self._offsets[index] - shift for index in own]
        text = "\n".join(batch.plain_texts[own.start : own.stop])
        spans = (
            (first + cut.start, first + cut.end)
            for index, first, found in zip(own, starts, cuts, strict=True)
            if index not in batch.marked_up  # Its cuts have other offsets.
            for cut in found
        )
        for start, end, finding in findings.mentions_in(text, covered(spans, len(text))):
            at = bisect_right(starts, start) - 1
            index, first = own[at], starts[at]
            if end - first > len(batch.plain_texts[index]):
                continue
            if batch.passages[index].role != "key" or not is_common(
                text[start:end].lower(), self._langs[index]
            ):
                yield index, Cut(*self._placed(index, start - first, end - first), finding)

    def _placed(self, index: int, start: int, end: int) -> tuple[int, int]:
        reading = self._batch.marked_up.get(index)
        return reading.original_span(start, end) if reading else (start, end)

    def _around_tags(self, index: int, cuts: list[Cut]) -> list[Cut]:
        reading = self._batch.marked_up.get(index)
        if isinstance(reading, HtmlReading) and self._batch.passages[index].role != "whole":
            cuts = [
                Cut(*span, cut.finding)
                for cut in cuts
                for span in reading.without_markup(cut.start, cut.end)
            ]
        return joined(cuts) if cuts[1:] else cuts


def _entity(text: str, start: int, end: int, label: str, score: float) -> Entity:
    origin = "rule" if label == WHOLE else "model"
    return Entity(
        text=text, label=label, start=start, end=end, score=round(score, 4), origin=origin
    )
