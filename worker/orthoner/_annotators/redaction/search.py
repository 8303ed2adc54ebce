"""Finds what must go from each document of a batch. `redactor.py` then replaces it."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Literal

import numpy as np

from orthoner._annotators.document_batch import DocumentBatch
from orthoner._annotators.pii.scanner import Scanner
from orthoner._annotators.redaction.chances import SURE, Word, likely_words
from orthoner._annotators.redaction.cues import Cued, cued_names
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
from orthoner._annotators.redaction.names import names_in
from orthoner._annotators.redaction.non_names import company_words
from orthoner._annotators.redaction.readings import STYLING, HtmlReading, as_read
from orthoner._annotators.redaction.weak_languages import raised_chances
from orthoner._annotators.redaction.words import is_common
from orthoner._base.arrays import Floats
from orthoner._messages.results import Entity, Result

WHOLE = "REDACTED"  # the label of a value that `--redact-fields` names
_TELLING_VALUE = 4  # characters. A shorter one, such as "F", is not looked for elsewhere.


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
        self._langs = [result["lang"] for result in results]
        labels = [label for label in batch.odds if label in wanted.labels]
        self._person = next((label for label in labels if label in PEOPLE), "")
        others = [label for label in labels if label != self._person]
        self._words: Sequence[Sequence[Word]] = [()] * len(results)
        self._cued: Sequence[Sequence[Cued]] = [()] * len(results)
        self._doubtful: Sequence[Sequence[Entity]] = [()] * len(results)
        if self._person:
            self._cued = cued_names(batch, self._langs)
            chances = self._chances([self._person])
            self._words = likely_words(batch, self._langs, self._person, chances, wanted.threshold)
        if others:
            self._doubtful = doubtful_runs(batch, others, self._chances(others), wanted.threshold)

    def in_document(self, own: range) -> tuple[Findings, list[list[Cut]]]:
        """`own` are the indices of its texts. Each text's cuts are sorted and apart."""
        findings = Findings(self._langs[own[0]])
        companies: set[str] = set()
        if any(self._words[index] or self._cued[index] for index in own):
            for index in own:
                companies.update(company_words(self._batch.plain_texts[index], self._found[index]))
        cuts = [self._in_text(index, findings, companies) for index in own]
        for index, cut in self._mentions(own, findings, cuts) if any(cuts) else ():
            cuts[index - own.start].append(cut)
        return findings, [self._around_tags(*each) for each in zip(own, cuts, strict=True)]

    def _chances(self, labels: Sequence[str]) -> Floats:
        chances = np.stack([self._batch.odds[label] for label in labels]).sum(0, np.float64)
        return raised_chances(self._batch, self._results, chances, self._wanted.weak_languages)

    def _in_text(self, index: int, findings: Findings, companies: set[str]) -> list[Cut]:
        text, reading = self._batch.texts[index], self._batch.marked_up.get(index)
        labels, is_whole = self._wanted.labels, self._batch.passages[index].role == "whole"
        leads = (self._found[index], self._words[index], self._cued[index], self._doubtful[index])
        if not (any(leads) or is_whole or "@" in self._batch.plain_texts[index]):
            return []
        # The user's list may say that a name is something else, or nothing.
        listed = (each for each in self._found[index] if each["origin"] == "list")
        spared = [span_of(each) for each in listed if each["label"] not in labels]
        cuts = list(self._entities(index, findings, covered(spared, len(text))))
        settled = covered([*spared, *(cut[:2] for cut in cuts)], len(text))
        for finding, chance in chain(self._names(index, companies), self._other_guesses(index)):
            start, end = span_of(finding.entity)
            is_style = isinstance(reading, HtmlReading) and reading.zones[start] == STYLING
            if not (is_style or lies_within(settled, start, end)):
                cuts.append(Cut(start, end, finding))
                if finding.entity["label"] == self._person:
                    findings.add_name(finding, chance)
        if is_whole and [cut[:2] for cut in cuts] != [(0, len(text))]:
            finding = Finding(_entity(0, len(text), WHOLE, 1.0, "rule"), text)
            findings.add_value(finding, [text] if len(text) >= _TELLING_VALUE else [], True)
            return [Cut(0, len(text), finding)]
        return cuts

    def _entities(self, index: int, findings: Findings, spared: bytearray) -> Iterator[Cut]:
        """But for the model's people, which `_names` takes word by word."""
        labels, scanner = self._wanted.labels, self._wanted.scanner
        chosen = set(map(id, self._results[index]["entities"])) if 1 in spared else set()
        is_trusted = self._batch.passages[index].role != "key"
        for entity in self._found[index]:
            label = entity["label"]
            is_guess = entity["origin"] == "model" and (label == self._person or not is_trusted)
            if label not in labels or is_guess:
                continue
            if id(entity) not in chosen and lies_within(spared, *span_of(entity)):
                continue
            finding = Finding(entity, as_read(entity["text"], self._batch.marked_up.get(index)))
            if label in PEOPLE:
                findings.add_name(finding, 1.0)
            elif scanner and label in scanner.labels:
                forms = scanner.forms(label, finding.name, self._langs[index])
                findings.add_value(finding, [finding.name, *forms])
            else:
                findings.add_value(finding, [finding.name])
            yield Cut(*span_of(entity), finding)

    def _names(self, index: int, companies: set[str]) -> Iterator[tuple[Finding, float]]:
        """Each with its chance."""
        words, cued = self._words[index], self._cued[index]
        if not (words or cued):
            return
        text, role = self._batch.plain_texts[index], self._batch.passages[index].role
        own = (each for each in self._found[index] if each["label"] == self._person)
        people = sorted((each for each in own if each["origin"] == "model"), key=span_of)
        ends = [each["end"] for each in people]
        for name in names_in(text, role, self._langs[index], words, cued, companies):
            start, end = self._placed(index, name.start, name.end)
            # The model's own entity has the score, and with `--link` a name and an id.
            at = bisect_right(ends, start)
            if at < len(people) and people[at]["start"] < end:
                entity: Entity = {**people[at], "start": start, "end": end}
            else:
                entity = _entity(start, end, self._person, name.chance, "model")
            core = text[name.core_start : name.core_end]
            yield Finding(entity, core, text[name.start : name.end]), name.chance

    def _other_guesses(self, index: int) -> Iterator[tuple[Finding, float]]:
        """Handles, unless the scanner has them, and the doubtful words of other labels."""
        if self._batch.passages[index].role == "key":
            return
        text = self._batch.plain_texts[index]
        if self._person and "USERNAME" not in self._wanted.labels:
            for start, end in handles_in(text):
                entity = _entity(*self._placed(index, start, end), self._person, 1.0, "rule")
                yield Finding(entity, text[start:end]), SURE
        for entity in self._doubtful[index]:
            yield Finding(entity, entity["text"]), entity["score"]

    def _mentions(
        self, own: range, findings: Findings, cuts: Sequence[Sequence[Cut]]
    ) -> Iterator[tuple[int, Cut]]:
        """All of a document's texts are searched as one, however many they are."""
        batch = self._batch
        starts = list(accumulate((len(batch.plain_texts[index]) + 1 for index in own), initial=0))
        # What goes anyway is blanked. A text with a reading has its cuts at other offsets.
        text = "\n".join(
            batch.plain_texts[index]
            if index in batch.marked_up
            else _blanked(batch.texts[index], found)
            for index, found in zip(own, cuts, strict=True)
        )
        for start, end, finding in findings.mentions_in(text):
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


def _blanked(text: str, cuts: Sequence[Cut]) -> str:
    parts: list[str] = []
    done = 0
    for start, end, _ in joined(cuts) if cuts[1:] else cuts:
        parts += (text[done:start], " " * (end - start))
        done = end
    return "".join(parts) + text[done:]


def _entity(
    start: int, end: int, label: str, score: float, origin: Literal["model", "rule"]
) -> Entity:
    """Without its text, which is replaced anyway."""
    return Entity(text="", label=label, start=start, end=end, score=round(score, 4), origin=origin)
