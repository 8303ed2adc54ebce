"""The middle of every command: a batch of documents in, a batch of results out."""

import gc
import logging
import math
import threading
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import ThreadpoolController

from orthoner._annotators.annotator import Annotator, Redacting, entities_of
from orthoner._annotators.document_batch import DocumentBatch
from orthoner._annotators.lists.reloading import Reloading
from orthoner._base.arrays import Bools
from orthoner._base.errors import DocumentError, OrthonerError, SetupError
from orthoner._engines.loading import Model
from orthoner._engines.network import CHUNK_TOKENS
from orthoner._language.codes import primary_subtag
from orthoner._language.detection import Detector, Identifier
from orthoner._messages.documents import Document
from orthoner._messages.joined_fields import merged
from orthoner._messages.records import Passage
from orthoner._messages.results import RESULT_SCHEMA, Entity, Result
from orthoner._model.crf import Spans
from orthoner._model.label_set import LabelSetName
from orthoner._pipeline.cascade import Cascade
from orthoner._pipeline.consistency.revision import made_consistent
from orthoner._pipeline.languages import languages_of
from orthoner._pipeline.spans import Group, SpanFinder
from orthoner._pipeline.statistics import Statistics
from orthoner._text.plain import Markup

log = logging.getLogger(__name__)

Outcome = Result | DocumentError

_GROUP_CHARACTERS = 5 * CHUNK_TOKENS  # A token of prose takes more, so a group is mostly one chunk.
# Redaction takes more memory than `most_entities` allows for: this much more for each of the
# model's entities, and as much as one of those for so many characters.
_REDACTED_COST, _REDACTED_CHARACTERS = 4, 3


@dataclass(frozen=True)
class Reading:
    """How documents are read. `languages`, as primary subtags, limits detection."""

    markup: Markup = "none"
    languages: Sequence[str] = ()
    is_consistent: bool = True


@dataclass(frozen=True)
class _Tokenized(Group):
    """`owners` has the index in `documents` of each text. A document's texts are neighbours."""

    batch: DocumentBatch
    documents: Sequence[Document]
    owners: list[int]


class Pipeline:
    def __init__(
        self,
        model: Model,
        identifier: Identifier,
        annotators: Sequence[Annotator] = (),
        label_set: LabelSetName = "coarse",
        reading: Reading | None = None,
        cascade: Cascade | None = None,
    ) -> None:
        self._reading = reading or Reading()
        models = [model, cascade.model] if cascade else [model]
        self.models = [f"{each.manifest.name}:{each.manifest.version}" for each in models]
        self.words_per_second = min(each.words_per_second for each in models)
        self.model = "+".join(self.models)
        self.lists = [each for each in annotators if isinstance(each, Reloading)]
        self.refreshes_lists = True  # before each batch, unless another thread sees to it
        self.most_entities = math.inf  # in one document. Each takes 0.5 KB of memory.
        self.statistics = Statistics(lists={each.kind: each.state for each in self.lists})
        self._engine = models[-1].network.engine  # the one that may be remote
        self._redactor = next((each for each in annotators if isinstance(each, Redacting)), None)
        self.redacts = self._redactor is not None
        self.redaction_key = self._redactor.key if self._redactor else None
        self._finder = SpanFinder(model, label_set, self.statistics, self.redacts, cascade)
        added = (label for each in annotators for label in each.labels)
        self.labels = list(dict.fromkeys([*self._finder.labels, *added]))
        self._lexicon = lexicon = model.lexicon
        self._detector = Detector(
            identifier, lexicon.supports, lexicon.spellings(self._reading.languages)
        )
        self._annotators = annotators
        self._lock = threading.Lock()
        self._thread_pools = ThreadpoolController()

    def check_engine(self) -> None:
        """Raises UnavailableError or SetupError unless the engine serves this model."""
        with self._lock:
            self._engine.check()

    def close(self) -> None:
        self._engine.close()

    def process(self, documents: Sequence[Document | DocumentError]) -> list[Outcome]:
        """One outcome for each input, in order. An error among the inputs passes through.

        With redaction, an error's id is redacted too.
        Blocks on the engine, and on other threads that are in here. Raises UnavailableError or
        SetupError when no document is at fault.
        """
        outcomes = self._outcomes(documents)
        return self._with_redacted_ids(outcomes) if self.redacts else outcomes

    def _with_redacted_ids(self, outcomes: list[Outcome]) -> list[Outcome]:
        errors = {
            at: (each, Document(each.id, ""))
            for at, each in enumerate(outcomes)
            if isinstance(each, DocumentError) and each.id is not None
        }
        stand_ins = self._outcomes([each for _, each in errors.values()]) if errors else []
        for (at, (error, _)), stand_in in zip(errors.items(), stand_ins, strict=True):
            own_id = None if isinstance(stand_in, DocumentError) else stand_in["id"]
            outcomes[at] = type(error)(error.code, error.detail, own_id)
        return outcomes

    def _outcomes(self, documents: Sequence[Document | DocumentError]) -> list[Outcome]:
        checked = [self._prepared(document) for document in documents]
        good = [each for each in checked if isinstance(each, Document)]
        # More workers use more cores better than more threads do.
        with self._lock, self._thread_pools.limit(limits=1, user_api="blas"):
            for each in self.lists if self.refreshes_lists else ():
                each.refresh()
            outcomes = iter(self._isolating(good))
        return [next(outcomes) if isinstance(each, Document) else each for each in checked]

    def given_language(self, tag: str | None) -> str | None:
        """The primary subtag, or None to detect. Raises DocumentError if the model lacks it."""
        if tag in self._lexicon.languages:
            return tag
        try:
            lang = primary_subtag(tag or "")
        except ValueError:
            fault = "The language is no tag or name such as en, pt-BR, deu or German."
        else:
            if lang is None or self._lexicon.supports(lang):
                return lang
            named = "that is given" if self.redacts else repr(lang)
            fault = f"{self.model} has no vectors for the language {named}."
        raise DocumentError("unsupported_language", f"{fault} Leave it out to have it detected.")

    def _prepared(self, document: Document | DocumentError) -> Document | DocumentError:
        """With its language as a primary subtag, and with its passages if it is to be redacted."""
        if isinstance(document, DocumentError):
            return document
        try:
            lang = self._language_of(document)
            if self._redactor and document.tokens is None:
                passages = self._redactor.passages(document)
                return self._within_memory(replace(document, lang=lang, passages=passages))
        except DocumentError as error:
            return DocumentError(error.code, error.detail, document.id)
        if "record" in document.copied:
            raise SetupError("A record is given back only redacted. Add --redact personal.")
        return document if lang == document.lang else replace(document, lang=lang)

    def _within_memory(self, document: Document) -> Document:
        if _size(document) > (most := self.most_entities * _REDACTED_CHARACTERS):
            detail = f"Over {most:,} characters are to be redacted. Split the document."
            raise DocumentError("input_too_large", detail)
        return document

    def _language_of(self, document: Document) -> str | None:
        try:
            return self.given_language(document.lang)
        except DocumentError:
            if "record" in document.copied:  # Its `lang` may be "python".
                return None
            raise

    def _isolating(self, documents: Sequence[Document]) -> Sequence[Outcome]:
        """Halves what is left after a failure, until the document that breaks it stands alone."""
        done: list[Outcome] = []
        try:
            for results in self._tag(documents):
                done += results
        except OrthonerError:
            raise
        except Exception as error:
            # The type alone: an exception's message may quote the text.
            cause = type(error).__name__
        else:
            return done
        left = documents[len(done) :]
        if len(left) == 1:
            log.error("Tagging a document raised %s.", cause)
            detail = f"Tagging raised {cause}. Please report it, with the document."
            return [*done, DocumentError("processing_failed", detail, left[0].id)]
        middle = len(left) // 2
        return [*done, *self._isolating(left[:middle]), *self._isolating(left[middle:])]

    def _tag(self, documents: Sequence[Document]) -> Iterator[Sequence[Outcome]]:
        """A group at a time. The next is tokenized while the engine works."""
        waiting: deque[_Tokenized] = deque()

        def tokenizing() -> Iterator[Group]:
            for group in _groups(documents):
                waiting.append(self._tokenized(group))
                yield waiting[-1]

        for spans, is_unknown, odds in self._finder.find(tokenizing()):
            group = waiting.popleft()
            # A text long enough to pass the limit is always a group of its own.
            most = self.most_entities / (_REDACTED_COST if self.redacts else 1)
            if len(group.documents) == 1 and len(spans.starts) > most:
                detail = f"The text has over {most:,.0f} entities. Split the document."
                yield [DocumentError("result_too_large", detail, group.documents[0].id)]
                continue
            group.batch.odds = odds
            yield self._results(group, spans, is_unknown)

    def _tokenized(self, documents: Sequence[Document]) -> _Tokenized:
        timing = self.statistics.timing
        with timing("language"):
            found = languages_of(documents, self._detector, self._reading.markup)
        # New words are rotated a language at a time, so a chunk should hold few languages.
        order = sorted(range(len(documents)), key=found.__getitem__)
        with timing("tokens"):
            every = [(*map(Passage, each.texts), *each.passages) for each in documents]
            owners = [index for index in order for _ in every[index]]
            passages = [passage for index in order for passage in every[index]]
            texts = [passage.text for passage in passages]
            given = [tokens for index in order if (tokens := documents[index].tokens) is not None]
            markup = self._reading.markup
            readings = self._redactor.readings(texts, markup) if self._redactor else None
            batch = DocumentBatch(texts, given, markup, owners, passages, readings)
        return _Tokenized(batch, [found[index] for index in owners], documents, owners)

    def _results(self, group: _Tokenized, spans: Spans, is_unknown: Bools) -> list[Result]:
        with self.statistics.timing("entities"), _without_collection():
            labels = self._finder.labels
            if self._reading.is_consistent:
                # What is copied must not change the entities of the texts.
                is_copy = [each.role != "text" for each in group.batch.passages]
                owners = 2 * np.array(group.owners) + is_copy
                spans = made_consistent(group.batch, owners, spans, labels)
            if self.redacts:
                group.batch.spans = {e: spans.take(spans.labels == n) for n, e in enumerate(labels)}
            found = entities_of(group.batch, spans, labels, "model")
            documents = (group.documents[index] for index in group.owners)
            results = list(map(self._result, documents, group.languages, found))
            for annotator in self._annotators:
                annotator.annotate(group.batch, results)
            self._count(group, spans, is_unknown)
            for label, count in Counter(e["label"] for r in results for e in r["entities"]).items():
                self.statistics.entities[label] += count
            in_order = (results[at] for at in np.argsort(group.owners, kind="stable").tolist())
            return [self._assembled(each, in_order) for each in group.documents]

    def _assembled(self, document: Document, results: Iterator[Result]) -> Result:
        """Takes the next results, one for each of the document's texts and passages."""
        result = next(results) if document.parts is None else merged(document.parts, results)
        if self._redactor and document.tokens is None:
            redacted = {each: str(next(results)["redacted"]) for each in document.passages}
            result.update(self._redactor.cleaned(document, redacted))  # type: ignore[typeddict-item]
        return result

    def _result(self, document: Document, lang: str, entities: list[Entity]) -> Result:
        return {
            "schema": RESULT_SCHEMA,
            "id": document.id,
            "lang": lang,
            "lang_source": "given" if document.lang else "detected",
            "aligned": self._lexicon.is_aligned(lang),
            "model": self.model,
            "offset_unit": "codepoint",
            "entities": entities,
            **document.copied,  # type: ignore[typeddict-item]  # mypy misses "source"
        }

    def _count(self, group: _Tokenized, spans: Spans, unknown: Bools) -> None:
        first = 0
        for lang, texts in Counter(group.languages).items():
            start, end = group.batch.bounds[[first, first + texts]].tolist()
            scores = spans.scores[slice(*np.searchsorted(spans.starts, [start, end]))]
            totals = self.statistics.languages[lang if self._lexicon.is_aligned(lang) else "other"]
            totals.documents += len(set(group.owners[first : first + texts]))
            totals.words += end - start
            totals.unknown_words += int(np.count_nonzero(unknown[start:end]))
            totals.scored_entities += len(scores)
            totals.scores += float(scores.sum())
            first += texts


@contextmanager
def _without_collection() -> Iterator[None]:
    """Entities hold no cycles, and searching a million of them for some takes a quarter longer."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _size(document: Document) -> int:
    return len(document.text) + sum(len(each.text) + 1 for each in document.passages)


def _groups(documents: Sequence[Document]) -> Iterator[Sequence[Document]]:
    """Bounds the memory that a step takes, however large the batch."""
    first = size = 0
    for index, document in enumerate(documents):
        own = _size(document)
        if index > first and size + own > _GROUP_CHARACTERS:
            yield documents[first:index]
            first, size = index, 0
        size += own
    if documents:
        yield documents[first:]
