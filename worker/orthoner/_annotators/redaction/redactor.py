"""The annotator that redacts. `search.py` finds what must go, and this replaces it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from orthoner._annotators.annotator import Annotator
from orthoner._annotators.document_batch import DocumentBatch
from orthoner._annotators.redaction.copies import Copies
from orthoner._annotators.redaction.cuts import PEOPLE, Cut, Finding, covered, span_of
from orthoner._annotators.redaction.identities import Identities, identity_of
from orthoner._annotators.redaction.readings import SHOWN, HtmlReading, readings_of
from orthoner._annotators.redaction.replacements import Replacement
from orthoner._annotators.redaction.search import Search, Wanted
from orthoner._messages.documents import Document
from orthoner._messages.records import Passage
from orthoner._messages.results import LINK_FIELDS, Entity, Result
from orthoner._text.plain import Markup, Reading


@dataclass(frozen=True)
class Redactor:
    """It runs `choosers` itself.

    So it knows the entities from before the choice, and no filter or overlap can save one.
    """

    wanted: Wanted
    replacement: Replacement
    choosers: Sequence[Annotator] = ()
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
        search = Search(self.wanted, batch, results, found)
        for own in batch.documents:
            findings, cuts = search.in_document(own)
            identity = self._identities(cuts, results[own[0]]["lang"])
            linked: list[Entity] = []
            for index, own_cuts in zip(own, cuts, strict=True):
                text, result = batch.texts[index], results[index]
                result["entities"] = self._staying(result["entities"], own_cuts, text)
                linked += (each for each in result["entities"] if "name" in each)
                self._replace(text, result, own_cuts, identity)
            for entity in findings.revealing(linked) if linked else ():
                for key in LINK_FIELDS:
                    cast(dict[str, object], entity).pop(key, None)

    def _identities(self, cuts: Sequence[Sequence[Cut]], lang: str) -> Callable[[Finding], str]:
        """Only pseudonyms need them."""
        if not self.copies.is_keyed:
            return lambda finding: ""
        every = (cut.finding for own in cuts for cut in own)
        people = Identities(each for each in every if each.entity["label"] in PEOPLE)
        scanner = self.wanted.scanner

        def identity(finding: Finding) -> str:
            label = finding.entity["label"]
            if scanner and label in scanner.labels:
                return scanner.forms(label, finding.name, lang)[0]
            return people.of_person(finding) if label in PEOPLE else identity_of(finding)

        return identity

    def _staying(self, entities: list[Entity], cuts: Sequence[Cut], text: str) -> list[Entity]:
        """A word that was judged to be no name is not reported as one either."""
        entities = [each for each in entities if each["label"] not in self.wanted.labels]
        if not (entities and cuts):
            return entities
        gone = covered((cut[:2] for cut in cuts), len(text))
        return [each for each in entities if gone.find(1, each["start"], each["end"]) < 0]

    def _replace(
        self, text: str, result: Result, cuts: Sequence[Cut], identity: Callable[[Finding], str]
    ) -> None:
        parts: list[str] = []
        done = 0
        for start, end, finding in cuts:
            source = finding.entity
            label, score, origin = source["label"], source["score"], source["origin"]
            new = self.replacement(text[start:end], label, identity(finding))
            result["entities"].append(
                Entity(text=new, label=label, start=start, end=end, score=score, origin=origin)
            )
            parts += (text[done:start], new)
            done = end
        result["entities"].sort(key=span_of)
        result["redacted"] = "".join(parts) + text[done:]
        if "text" in result:
            result["text"] = result["redacted"]
