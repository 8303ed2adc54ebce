"""The middle of every command: a batch of documents in, a batch of results out."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import ThreadpoolController

from orthoner._arrays import Bools
from orthoner._crf import Crf, Spans
from orthoner._documents import Document
from orthoner._engines.engine import Engine
from orthoner._entities.assembly import Assembly
from orthoner._errors import DocumentError, OrthonerError
from orthoner._language.codes import primary_subtag
from orthoner._language.detect import Detector, Identifier
from orthoner._model.lexicon import Lexicon
from orthoner._model.manifest import Manifest
from orthoner._results import RESULT_SCHEMA, Result
from orthoner._spans import SpanFinder
from orthoner._statistics import Statistics
from orthoner._text.batch import TextBatch

log = logging.getLogger(__name__)

Outcome = Result | DocumentError

_GROUP_CHARACTERS = 700_000


class Pipeline:
    def __init__(
        self,
        manifest: Manifest,
        lexicon: Lexicon,
        crf: Crf,
        engine: Engine,
        identifier: Identifier,
        assembly: Assembly,
    ) -> None:
        self.labels = list(dict.fromkeys([*manifest.labels, *assembly.added_labels]))
        self.model = f"{manifest.name}:{manifest.version}"
        self.statistics = Statistics()
        self._manifest = manifest
        self._engine = engine
        self._finder = SpanFinder(lexicon, engine, crf, self.statistics)
        self._lexicon = lexicon
        self._detector = Detector(identifier, lexicon.supports)
        self._assembly = assembly
        self._lock = threading.Lock()
        self._thread_pools = ThreadpoolController()

    def check_engine(self) -> None:
        """Raises UnavailableError or SetupError unless the engine serves this model."""
        with self._lock:
            self._engine.emissions([])

    def close(self) -> None:
        self._engine.close()

    def process(self, documents: Sequence[Document | DocumentError]) -> list[Outcome]:
        """One outcome for each input, in order. An error among the inputs passes through.

        Blocks on the engine, and on other threads that are in here. Raises UnavailableError or
        SetupError when no document is at fault.
        """
        checked = [self._with_primary_subtag(document) for document in documents]
        groups = _groups([each for each in checked if isinstance(each, Document)])
        # More workers use more cores better than more threads do.
        with self._lock, self._thread_pools.limit(limits=1, user_api="blas"):
            outcomes = iter([outcome for group in groups for outcome in self._isolating(group)])
        return [next(outcomes) if isinstance(each, Document) else each for each in checked]

    def given_language(self, tag: str | None) -> str | None:
        """The primary subtag, or None to detect. Raises DocumentError if the model lacks it."""
        if tag in self._lexicon.languages:
            return tag
        try:
            lang = primary_subtag(tag or "")
        except ValueError:
            fault = "The language is not a tag such as en, pt-BR or deu."
        else:
            if lang is None or self._lexicon.supports(lang):
                return lang
            fault = f"{self.model} has no vectors for the language {lang!r}."
        raise DocumentError("unsupported_language", f"{fault} Leave it out to have it detected.")

    def _with_primary_subtag(self, document: Document | DocumentError) -> Document | DocumentError:
        if isinstance(document, DocumentError):
            return document
        try:
            lang = self.given_language(document.lang)
        except DocumentError as error:
            return DocumentError(error.code, error.detail, document.id)
        return document if lang == document.lang else replace(document, lang=lang)

    def _isolating(self, documents: Sequence[Document]) -> Sequence[Outcome]:
        """Halves a batch that fails, until the document that breaks it stands alone."""
        try:
            return self._tag(documents)
        except OrthonerError:
            raise
        except Exception as error:
            # The type alone: an exception's message may quote the text.
            cause = type(error).__name__
        if len(documents) == 1:
            log.error("Tagging a document raised %s.", cause)
            detail = f"Tagging raised {cause}. Please report it, with the document."
            return [DocumentError("processing_failed", detail, documents[0].id)]
        middle = len(documents) // 2
        return [*self._isolating(documents[:middle]), *self._isolating(documents[middle:])]

    def _tag(self, documents: Sequence[Document]) -> list[Result]:
        timing = self.statistics.timing
        with timing("language"):
            found = [each.lang or self._detector.detect(each.text) for each in documents]
        # New words are rotated a language at a time, so a chunk should hold few languages.
        order = sorted(range(len(documents)), key=found.__getitem__)
        languages = [found[index] for index in order]
        with timing("tokens"):
            given = [tokens for index in order if (tokens := documents[index].tokens) is not None]
            batch = TextBatch([documents[index].text for index in order], given)
        spans, is_unknown = self._finder.find(batch, languages)
        with timing("entities"):
            spans = spans._replace(scores=self._manifest.calibration.apply(spans.scores))
            assembled = self._assembly.entities(batch, spans, self._manifest.labels, languages)
            entities = dict(zip(order, assembled, strict=True))
            results: list[Result] = [
                {
                    "schema": RESULT_SCHEMA,
                    "id": document.id,
                    "lang": found[index],
                    "lang_source": "given" if document.lang else "detected",
                    "aligned": self._lexicon.is_aligned(found[index]),
                    "model": self.model,
                    "offset_unit": self._assembly.offset_unit,
                    "entities": entities[index],
                    **document.copied,  # type: ignore[typeddict-item]  # mypy misses "source"
                }
                for index, document in enumerate(documents)
            ]
            self._count(batch, languages, spans, is_unknown)
            for label, count in Counter(e["label"] for own in assembled for e in own).items():
                self.statistics.entities[label] += count
        return results

    def _count(self, batch: TextBatch, languages: list[str], spans: Spans, unknown: Bools) -> None:
        first = 0
        for lang, documents in Counter(languages).items():
            start, end = batch.bounds[[first, first + documents]].tolist()
            scores = spans.scores[slice(*np.searchsorted(spans.starts, [start, end]))]
            totals = self.statistics.languages[lang if self._lexicon.is_aligned(lang) else "other"]
            totals.documents += documents
            totals.words += end - start
            totals.unknown_words += int(np.count_nonzero(unknown[start:end]))
            totals.scored_entities += len(scores)
            totals.scores += float(scores.sum())
            first += documents


def _groups(documents: Sequence[Document]) -> Iterator[Sequence[Document]]:
    """Bounds the memory that a step takes, however large the batch."""
    first = size = 0
    for index, document in enumerate(documents):
        if index > first and size + len(document.text) > _GROUP_CHARACTERS:
            yield documents[first:index]
            first, size = index, 0
        size += len(document.text)
    if documents:
        yield documents[first:]
