"""The annotator that redacts."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import cast

from orthoner._annotators.annotator import Annotator
from orthoner._annotators.document_batch import DocumentBatch
from orthoner._annotators.redaction.cuts import covered, lies_within, span_of, spared_in
from orthoner._annotators.redaction.doubtful import (
    doubtful_words,
    in_runs,
    without_spillover,
)
from orthoner._annotators.redaction.replacements import Replacement
from orthoner._annotators.redaction.secrets import Secrets
from orthoner._annotators.redaction.unread import unread_entities
from orthoner._annotators.redaction.weak_languages import tokens_in_weak_languages
from orthoner._messages.results import LINK_FIELDS, Entity, Result
from orthoner._text.plain import plain_text


@dataclass(frozen=True)
class Redactor:
    """`finders` have run already, and it runs `choosers` itself.

    So it knows the entities from before the choice, and no filter or overlap can save one.
    """

    redacted_labels: Collection[str]
    threshold: float
    replacement: Replacement
    finders: Sequence[Annotator] = ()
    choosers: Sequence[Annotator] = ()
    phone_regions: Sequence[str] = ()
    weak_languages: Collection[str] = ()
    labels = ()
    needs_odds = True

    def annotate(self, batch: DocumentBatch, results: Sequence[Result]) -> None:
        found = [list(result["entities"]) for result in results]
        for chooser in self.choosers:
            chooser.annotate(batch, results)
        is_weak = tokens_in_weak_languages(batch, results, self.weak_languages)
        doubtful = doubtful_words(batch, self.redacted_labels, self.threshold, is_weak)
        languages = (results[own[0]]["lang"] for own in batch.documents)
        every = [Secrets(self.replacement, lang, self.phone_regions) for lang in languages]
        for own, secrets in zip(batch.documents, every, strict=True):
            for index in own:
                text, chosen = batch.texts[index], results[index]["entities"]
                for entity, is_doubtful in self._hidden(
                    text, found[index], chosen, doubtful[index]
                ):
                    name = text[slice(*span_of(entity))]
                    plain = plain_text(name, "html") if index in batch.marked_up else None
                    secrets.add(text, entity, plain.text if plain else name, is_doubtful)
        unread = unread_entities(batch, results, self.finders, self.redacted_labels)
        for number, text, entity in unread:
            every[number].add(text, entity, entity["text"])
        for own, secrets in zip(batch.documents, every, strict=True):
            for index in own:
                _redact_text(batch.texts[index], results[index], secrets)
            _redact_copies(results[own[0]], secrets)

    def _hidden(
        self, text: str, found: list[Entity], chosen: list[Entity], words: Sequence[Entity]
    ) -> Iterator[tuple[Entity, bool]]:
        """Each entity that must go, and whether it is only doubtful."""
        labels = self.redacted_labels
        hidden = [each for each in chosen if each["label"] in labels]
        if self.choosers:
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


def _redact_text(text: str, result: Result, secrets: Secrets) -> None:
    cuts = secrets.cuts_in(text)
    result["redacted"], replacements = secrets.replaced(text, cuts)
    if "text" in result:
        result["text"] = result["redacted"]
    gone = covered((cut[:2] for cut in cuts), len(text))
    entities = [each for each in result["entities"] if gone.find(1, *span_of(each)) < 0]
    for entity in secrets.revealing(entities):
        for key in LINK_FIELDS:
            cast(dict[str, object], entity).pop(key, None)
    for (start, end, secret), replacement in zip(cuts, replacements, strict=True):
        source = secret.entity
        label, score, origin = source["label"], source["score"], source["origin"]
        entities.append(
            Entity(text=replacement, label=label, start=start, end=end, score=score, origin=origin)
        )
    result["entities"] = sorted(entities, key=span_of)


def _redact_copies(result: Result, secrets: Secrets) -> None:
    """In the first result of a document, which stands for all."""
    result["id"] = secrets.scrubbed(result["id"])
    if "fields" in result:
        result["fields"] = {path: secrets.scrubbed(each) for path, each in result["fields"].items()}
