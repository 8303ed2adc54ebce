"""The spaCy component that `nlp.add_pipe("orthoner")` adds. Needs the `spacy` extra."""

from collections.abc import Iterable, Iterator
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans, minibatch

import orthoner

_MULTILINGUAL = "xx"


class EntityRecognizer:
    """Fills `doc.ents`. Entities that an earlier component set are kept."""

    def __init__(self, tagger: orthoner.Tagger) -> None:
        self._tagger = tagger

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            results = self._tagger.tag(doc.text for doc in batch)
            for doc, result in zip(batch, results, strict=True):
                found = (_span(doc, entity) for entity in result["entities"])
                free = [span for span in found if span and not any(t.ent_type for t in span)]
                # Two entities inside one of spaCy's tokens would overlap.
                doc.ents = filter_spans([*doc.ents, *free])
                yield doc


def _span(doc: Doc, entity: orthoner.Entity) -> Span | None:
    start, end, label, link = entity["start"], entity["end"], entity["label"], entity.get("id", "")
    return doc.char_span(start, end, label, kb_id=link, alignment_mode="expand")


@Language.factory(
    "orthoner",
    default_config={"settings": {}},
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
)
def make_component(nlp: Language, name: str, settings: dict[str, Any]) -> EntityRecognizer:
    """`settings` are those of `orthoner.load`. The language is the pipeline's, unless it is xx."""
    settings = {"lang": None if nlp.lang == _MULTILINGUAL else nlp.lang, **settings}
    return EntityRecognizer(orthoner.load(offset_unit="codepoint", **settings))
