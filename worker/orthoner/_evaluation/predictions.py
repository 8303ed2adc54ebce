"""Predictions for gold documents: from a model, or from results that were already published."""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypedDict, TypeGuard, get_args

import orjson

from orthoner._base.errors import DocumentError
from orthoner._data.corpora.labelled import Span
from orthoner._data.sources.item import Item
from orthoner._evaluation.gold import Gold, GoldReader, parsed
from orthoner._language.codes import UNDETERMINED
from orthoner._language.detection import language_of_tag
from orthoner._messages.joined_fields import in_joined_text
from orthoner._pipeline.pipeline import Pipeline
from orthoner._text.offsets import OffsetUnit, to_code_points


class Prediction(NamedTuple):
    """Spans count characters, and are sorted."""

    lang: str
    spans: list[Span]
    scores: list[float]


class Predictor(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def labels(self) -> Sequence[str]: ...

    def predict(self, batch: Sequence[Gold]) -> list[Prediction | DocumentError]: ...


def prediction_of(result: Any, text: str) -> Prediction:
    entities = sorted(result["entities"], key=lambda entity: entity["start"])
    edges = [entity[side] for entity in entities for side in ("start", "end")]
    edges = to_code_points(text, edges, result.get("offset_unit", "codepoint"))
    spans = list(map(Span, edges[::2], edges[1::2], (entity["label"] for entity in entities)))
    return Prediction(result["lang"], spans, [entity.get("score", 1.0) for entity in entities])


@dataclass(frozen=True)
class ModelPredictor:
    pipeline: Pipeline
    gold_tokens: bool = False
    title: str = ""  # in place of the model's name

    @property
    def name(self) -> str:
        return self.title or self.pipeline.model

    @property
    def labels(self) -> Sequence[str]:
        return self.pipeline.labels

    def predict(self, batch: Sequence[Gold]) -> list[Prediction | DocumentError]:
        documents = [g.with_gold_tokens() if self.gold_tokens else g.document for g in batch]
        return [
            each
            if isinstance(each, DocumentError)
            else prediction_of(in_joined_text(each, document), document.text)
            for document, each in zip(documents, self.pipeline.process(documents), strict=True)
        ]


class Join(TypedDict):
    results: int
    duplicates: int
    differing_duplicates: int
    missing: int
    without_gold: int
    repeated_gold_ids: int


class PublishedPredictor:
    """Joins by id, through a temporary database on disk. Of duplicates, the first counts.

    A document without a result counts as one in which nothing was found.
    """

    def __init__(self, results: Iterable[Item], reader: GoldReader) -> None:
        self._reader = reader
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE results (id TEXT PRIMARY KEY, body BLOB, used INT)")
        self._models: set[str] = set()
        self._labels: set[str] = set()
        self._join = Join(
            results=0,
            duplicates=0,
            differing_duplicates=0,
            missing=0,
            without_gold=0,
            repeated_gold_ids=0,
        )
        for item in results:
            self._add(item)

    @property
    def name(self) -> str:
        return ", ".join(sorted(self._models)) or "published results"

    @property
    def labels(self) -> Sequence[str]:
        return sorted(self._labels)

    def predict(self, batch: Sequence[Gold]) -> list[Prediction | DocumentError]:
        return [self._predict(gold) for gold in batch]

    def finish(self) -> Join:
        [unused] = self._database.execute("SELECT count(*) FROM results WHERE NOT used").fetchone()
        self._database.close()
        self._join["without_gold"] = unused
        return self._join

    def _add(self, item: Item) -> None:
        value = parsed(item)
        if "error" in value and value.get("entities") is None:
            return  # `tag` failed on this document, which will count as missing.
        is_strict = self._reader.mode == "strict" and "strict_entities" in value
        entities = value.get("strict_entities" if is_strict else "entities")
        unit = value.get("offset_unit", "codepoint")
        if not (_are_entities(entities) and unit in get_args(OffsetUnit)):
            detail = (
                'expected a result, with an "id" and "entities" that have start, end and label.'
            )
            self._reader.skip(item, "invalid_result", detail)
            return
        rename = self._reader.labels
        kept = [e | {"label": name} for e in entities if (name := rename(e["label"])) != "O"]
        if value.get("redacted") or value.get("redacted_texts"):
            kept = [entity | {"text": None} for entity in kept]  # It may be a stand-in.
        self._labels.update(entity["label"] for entity in kept)
        if "model" in value and len(self._models) < 10:
            self._models.add(str(value["model"]))
        result = {
            "lang": str(value.get("lang", UNDETERMINED)),
            "offset_unit": unit,
            "entities": kept,
        }
        key = str(value.get("id", item.fallback_id))
        self._join["results"] += 1
        if first := self._stored(key):
            self._join["duplicates"] += 1
            self._join["differing_duplicates"] += _outline(first[0]) != _outline(result)
        else:
            self._database.execute(
                "INSERT INTO results VALUES (?, ?, 0)", (key, orjson.dumps(result))
            )

    def _stored(self, key: str) -> tuple[Any, bool] | None:
        row = self._database.execute(
            "SELECT body, used FROM results WHERE id = ?", (key,)
        ).fetchone()
        return (orjson.loads(row[0]), bool(row[1])) if row else None

    def _predict(self, gold: Gold) -> Prediction | DocumentError:
        key, text = str(gold.document.id), gold.document.text
        lang = language_of_tag(gold.document.lang or "")
        stored = self._stored(key)
        if stored is None:
            self._join["missing"] += 1
            return Prediction(lang, [], [])
        self._join["repeated_gold_ids"] += stored[1]
        self._database.execute("UPDATE results SET used = 1 WHERE id = ?", (key,))
        result = in_joined_text(stored[0], gold.document)
        prediction = prediction_of(result, text)
        quoted = (e.get("text") for e in sorted(result["entities"], key=lambda e: e["start"]))
        for span, name in zip(prediction.spans, quoted, strict=True):
            if span.end > len(text) or name not in (None, text[span.start : span.end]):
                detail = "The result with this id is for another text. Make the ids unique."
                return DocumentError("invalid_document", detail, gold.document.id)
        return prediction if lang == UNDETERMINED else prediction._replace(lang=lang)


def _outline(result: Any) -> list[object]:
    return [(entity["start"], entity["end"], entity["label"]) for entity in result["entities"]]


def _are_entities(entities: Any) -> TypeGuard[list[dict[str, Any]]]:
    return isinstance(entities, list) and all(
        isinstance(each, dict)
        and [type(each.get(key)) for key in ("start", "end", "label")] == [int, int, str]
        and 0 <= each["start"] < each["end"] < 2**31
        and isinstance(each.get("score", 1), int | float)
        and 0 <= each.get("score", 1) <= 1
        for each in entities
    )
