"""The middle of every command: a batch of documents in, a batch of results out."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from orthoner._crf import Crf
from orthoner._documents import Document
from orthoner._engines.engine import Engine
from orthoner._errors import DocumentError, OrthonerError
from orthoner._language.codes import primary_subtag
from orthoner._language.detect import Detector, Identifier
from orthoner._model.lexicon import Lexicon
from orthoner._model.manifest import Manifest
from orthoner._results import RESULT_SCHEMA, Entity, Result
from orthoner._spans import SpanFinder, Text, TokenSpan
from orthoner._text.offsets import OffsetUnit, convert_offsets
from orthoner._text.sentences import sentence_bounds
from orthoner._text.tokens import Tokens, tokenize
from orthoner._text.windows import windows

log = logging.getLogger(__name__)

Outcome = Result | DocumentError


class Pipeline:
    def __init__(
        self,
        manifest: Manifest,
        lexicon: Lexicon,
        crf: Crf,
        engine: Engine,
        identifier: Identifier,
        offset_unit: OffsetUnit = "codepoint",
    ) -> None:
        self.labels = manifest.labels
        self.model = f"{manifest.name}:{manifest.version}"
        self._engine = engine
        self._finder = SpanFinder(lexicon, engine, crf, manifest.dimension)
        self._lexicon = lexicon
        self._detector = Detector(identifier, lexicon.supports)
        self._offset_unit: OffsetUnit = offset_unit
        self._lock = threading.Lock()

    def check_engine(self) -> None:
        """Raises UnavailableError or SetupError unless the engine serves this model."""
        self._engine.emissions([])

    def close(self) -> None:
        self._engine.close()

    def process(self, documents: Sequence[Document | DocumentError]) -> list[Outcome]:
        """One outcome for each input, in order. An error among the inputs passes through.

        Blocks on the engine, and on other threads that are in here. Raises UnavailableError or
        SetupError when no document is at fault.
        """
        checked = [self._with_primary_subtag(document) for document in documents]
        with self._lock:
            outcomes = iter(self._isolating([d for d in checked if isinstance(d, Document)]))
        return [next(outcomes) if isinstance(each, Document) else each for each in checked]

    def given_language(self, tag: str | None) -> str | None:
        """The primary subtag, or None to detect. Raises DocumentError if the model lacks it."""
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
            return replace(document, lang=self.given_language(document.lang))
        except DocumentError as error:
            return DocumentError(error.code, error.detail, document.id)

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
        tokenized = [document.tokens or tokenize(document.text) for document in documents]
        texts = list(map(self._text, documents, tokenized))
        return [
            Result(
                schema=RESULT_SCHEMA,
                id=document.id,
                lang=text.lang,
                lang_source="given" if document.lang else "detected",
                aligned=self._lexicon.is_aligned(text.lang),
                model=self.model,
                offset_unit=self._offset_unit,
                entities=self._entities(document.text, tokens, spans),
            )
            for document, tokens, text, spans in zip(
                documents, tokenized, texts, self._finder.find(texts), strict=True
            )
        ]

    def _text(self, document: Document, tokens: Tokens) -> Text:
        is_one_sentence = document.tokens is not None
        bounds = (
            [0, len(tokens.words)] if is_one_sentence else sentence_bounds(document.text, tokens)
        )
        lang = document.lang or self._detector.detect(document.text)
        return Text(lang, tokens.words, list(windows(bounds)))

    def _entities(self, text: str, tokens: Tokens, spans: list[TokenSpan]) -> list[Entity]:
        ranges = [
            (tokens.starts.item(span.start), tokens.ends.item(span.end - 1)) for span in spans
        ]
        offsets = convert_offsets(text, chain.from_iterable(ranges), self._offset_unit)
        return [
            Entity(
                text=text[start:end],
                label=self.labels[span.label],
                start=next(offsets),
                end=next(offsets),
                score=round(span.score, 4),
                origin="model",
            )
            for span, (start, end) in zip(spans, ranges, strict=True)
        ]
