"""Spans are written into the texts, as `[Oslo|ORG]`, or `[Oslo]` for a place."""

import re

import pytest

from orthoner._annotators.document_batch import DocumentBatch
from orthoner._annotators.linking.linker import Linker

SPAN = re.compile(r"\[([^|\]]+)\|?(\w*)\]")


@pytest.fixture(scope="package")
def link():
    linker = Linker()

    def entities_of(*texts, lang="en", owners=(), score=0.9):
        results = [{"lang": lang, "entities": list(spans_in(each, score))} for each in texts]
        batch = DocumentBatch([SPAN.sub(r"\1", each) for each in texts], owners=owners)
        linker.annotate(batch, results)
        return [entity for result in results for entity in result["entities"]]

    return entities_of


def spans_in(text, score):
    for match in SPAN.finditer(text):
        start = len(SPAN.sub(r"\1", text[: match.start()]))
        edges = {"start": start, "end": start + len(match[1]), "score": score}
        yield {"text": match[1], "label": match[2] or "LOC", "origin": "model", **edges}
