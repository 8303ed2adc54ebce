"""A source's items as documents with their gold spans."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Literal
from unicodedata import normalize

import msgspec
import numpy as np

from orthoner._base.errors import DocumentError, SetupError
from orthoner._data.corpora.json_spans import has_gold, with_plain_keys
from orthoner._data.corpora.labelled import Span, touched_tokens
from orthoner._data.corpora.span_reader import SpanReader
from orthoner._data.sources.item import Item
from orthoner._messages.documents import Decoder, DeletionError, Document, parse_record
from orthoner._text.tokens import Tokens, tokenize

log = logging.getLogger(__name__)

Mode = Literal["conlleval", "strict"]

_LOGGED_FAULTS = 10
_USUAL_NAMES = {
    **dict.fromkeys(["PERS", "PERSON", "人名"], "PER"),
    **dict.fromkeys(["LOCATION", "GPE", "FAC", "地名", "施設名"], "LOC"),
    **dict.fromkeys(
        ["ORGANIZATION", "ORGANISATION", "法人名", "政治的組織名", "その他の組織名"], "ORG"
    ),
    **dict.fromkeys(["MIS", "OTH"], "MISC"),
}


@dataclass(frozen=True)
class LabelMap:
    """The user's renamings, then the usual ones where the model lacks a label's own name."""

    chosen: Mapping[str, str]
    known: Sequence[str]

    def __call__(self, label: str) -> str:
        if label in self.chosen:
            return self.chosen[label]
        plain = normalize("NFKC", label).rstrip(".").upper()
        usual = _USUAL_NAMES.get(plain, plain)
        return usual if label not in self.known and usual in self.known else normalize("NFC", label)

    def applied(self, spans: Iterable[Span]) -> list[Span]:
        """A label renamed to O is dropped."""
        return [Span(a, b, name) for a, b, label in spans if (name := self(label)) != "O"]


@dataclass(frozen=True)
class Gold:
    """Spans count characters. `edges` are the corpus's token starts and ends, if it has tokens."""

    item: Item
    document: Document
    spans: list[Span]
    edges: tuple[list[int], list[int]] | None = None

    def in_units(self, spans: Sequence[Span]) -> list[Span]:
        """As they are compared: widened to the gold tokens that they touch, if there are any."""
        if self.edges is None:
            return list(spans)
        return [touched_tokens(span, *self.edges) for span in spans]

    def token_edges(self) -> tuple[list[int], list[int]]:
        if self.edges is not None:
            return self.edges
        tokens = tokenize(self.document.text)
        return tokens.starts.tolist(), tokens.ends.tolist()

    def with_gold_tokens(self) -> Document:
        if self.edges is None:
            raise SetupError(f"{self.item.place} has no tokens. Leave out --gold-tokens.")
        text = self.document.text
        pairs = [(a, b) for a, b in zip(*self.edges, strict=True) if text[a:b].strip()]
        starts, ends = np.array(pairs, np.int64).reshape(-1, 2).T
        return replace(self.document, tokens=Tokens(text, starts, ends))


def parsed(item: Item) -> dict[str, Any]:
    """The item's JSON object, or an empty one."""
    try:
        value = parse_record(item.value or b"")
    except ValueError:
        return {}
    return with_plain_keys(value) if isinstance(value, dict) else {}


def carries_gold(item: Item) -> bool:
    return has_gold(parsed(item))


@dataclass
class GoldReader:
    """A fault in a file stops the run. A topic cannot be mended, so its faults are counted."""

    decoder: Decoder
    labels: LabelMap
    mode: Mode = "conlleval"
    needs_gold: bool = True
    spans: SpanReader = field(default_factory=SpanReader)
    skipped: Counter[str] = field(default_factory=Counter)

    def read(self, items: Iterable[Item]) -> Iterator[Gold]:
        for item in items:
            document = item.decoded(self.decoder)
            if isinstance(document, DeletionError):
                continue
            if isinstance(document, DocumentError):
                self.skip(item, document.code, document.detail)
            elif not self.needs_gold:
                yield Gold(item, document, [])
            elif gold := self._with_spans(item, document):
                yield gold

    def skip(self, item: Item, reason: str, detail: str) -> None:
        if item.record is None:
            raise SetupError(f"{item.place}: {detail}")
        self.skipped[reason] += 1
        if self.skipped.total() <= _LOGGED_FAULTS:
            log.warning("Skipped %s: %s", item.place, detail)

    def _with_spans(self, item: Item, document: Document) -> Gold | None:
        value = parsed(item)
        if self.spans.is_further_annotation(value):
            self.skipped["further_annotations"] += 1
            return None
        try:
            spans = self.spans.spans(value, document, item.place, self.mode == "strict")
            edges = _token_edges(value.get("token_offsets"), len(document.text))
        except ValueError as error:
            self.skip(item, "invalid_gold", f"{error}.")
            return None
        if spans is None:
            self.skipped["set_aside_by_annotator"] += 1
            return None
        return Gold(item, document, self.labels.applied(spans), edges)


def _token_edges(offsets: Any, length: int) -> tuple[list[int], list[int]] | None:
    if offsets is None:
        return None
    with suppress(msgspec.ValidationError):
        pairs = msgspec.convert(offsets, list[tuple[int, int]])
        edges = [0, *chain.from_iterable(pairs), length]
        if edges == sorted(edges):
            return edges[1:-1:2], edges[2:-1:2]
    raise ValueError("token_offsets must be [start, end] pairs, in order, within the text")
