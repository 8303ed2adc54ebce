"""Scoring a model on a corpus."""

from collections.abc import Iterator, Sequence
from typing import TypedDict

from orthoner._corpora.sentence import Sentence, Span, touched_tokens
from orthoner._documents import Document
from orthoner._errors import DocumentError, SetupError
from orthoner._pipeline import Pipeline
from orthoner._scoring import EntityCounts, Figures

REPORT_SCHEMA = 1
_BATCH_SENTENCES = 1000

# Applied only where the model lacks the corpus's own name for a label.
_USUAL_NAMES = {
    **dict.fromkeys(["PERS", "PERSON", "人名"], "PER"),
    **dict.fromkeys(["LOCATION", "GPE", "FAC", "地名", "施設名"], "LOC"),
    **dict.fromkeys(
        ["ORGANIZATION", "ORGANISATION", "法人名", "政治的組織名", "その他の組織名"], "ORG"
    ),
    **dict.fromkeys(["MIS", "OTH"], "MISC"),
}


class EntityScores(TypedDict):
    micro: Figures
    labels: dict[str, Figures]


class Report(TypedDict):
    schema: int
    model: str
    mode: str
    gold_tokens: bool
    sentences: int
    unscored_labels: list[str]
    entity: EntityScores


def evaluate(
    pipeline: Pipeline,
    sentences: Sequence[Sentence],
    lang: str | None,
    labels: Sequence[str] = (),
    gold_tokens: bool = False,
) -> Report:
    """Scores `labels`, or else all of the model's, leaving MISC out if the corpus never has it."""
    counts = EntityCounts()
    for start in range(0, len(sentences), _BATCH_SENTENCES):
        batch = sentences[start : start + _BATCH_SENTENCES]
        for sentence, found in zip(
            batch, _predict(pipeline, batch, lang, gold_tokens), strict=True
        ):
            gold = [
                s._replace(label=_model_label(s.label, pipeline.labels)) for s in sentence.spans
            ]
            counts.add(gold, found)
    if unknown := sorted(set(labels) - set(pipeline.labels)):
        raise SetupError(f"{pipeline.model} has no label {unknown}. Choose from {pipeline.labels}.")
    scored = labels or [each for each in pipeline.labels if each != "MISC" or counts.gold[each]]
    if not counts.figures(scored)["support"]:
        raise SetupError(
            f"The corpus has no entity with the labels {list(scored)}; it has "
            f"{sorted(counts.gold)}. Rename its labels, or check that its tags are not all O."
        )
    return Report(
        schema=REPORT_SCHEMA,
        model=pipeline.model,
        mode="conlleval",
        gold_tokens=gold_tokens,
        sentences=len(sentences),
        unscored_labels=sorted(counts.gold.keys() - set(scored)),
        entity=EntityScores(
            micro=counts.figures(scored), labels={each: counts.figures([each]) for each in scored}
        ),
    )


def _model_label(label: str, known: Sequence[str]) -> str:
    usual = _USUAL_NAMES.get(label.upper(), label.upper())
    return usual if label not in known and usual in known else label


def _predict(
    pipeline: Pipeline, sentences: Sequence[Sentence], lang: str | None, gold_tokens: bool
) -> Iterator[list[Span]]:
    """Spans over the gold tokens."""
    joined = [sentence.joined(lang) for sentence in sentences]
    documents = [
        Document(index, each.text, lang, each.as_tokens() if gold_tokens else None)
        for index, each in enumerate(joined)
    ]
    for each, outcome in zip(joined, pipeline.process(documents), strict=True):
        if isinstance(outcome, DocumentError):
            raise outcome
        spans = (Span(e["start"], e["end"], e["label"]) for e in outcome["entities"])
        yield [touched_tokens(span, each.starts, each.ends) for span in spans]
