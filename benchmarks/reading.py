"""What markup and line breaks cost, and what consistency gains: entity F1 over PER, LOC and ORG."""

import gzip
import html
import random
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import typer

from benchmarks.described import DescribedSet, described_sets
from benchmarks.tables import print_table
from orthoner._data.corpora.labelled import Span
from orthoner._messages.settings import MessageSettings
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.settings import PipelineSettings
from orthoner._text.lines import STOPS, UNSPACED_STOPS

Labelled = tuple[str, list[Span]]

_SENTENCES_A_PAGE = 20
_WRAP_COLUMN = 72
_PAGE_HEAD = (
    "<!DOCTYPE html>\n<html><head><style>p { font-family: Georgia }</style>\n"
    '<script>track("Berlin", 1 < 2)</script></head>\n<body><div class="story">\n'
)
_BLOCKS = [("<p>", "</p>"), ('<li class="Paris">', "</li>"), ("<td>", "</td>"), ("", "<br>")]
_INLINES = [("<b>", "</b>"), ("<em>", "</em>"), ('<a href="/wiki/Rome?a=1&amp;b=2">', "</a>")]
_MARKED_SHARE = 0.15  # of the words


def joined(sentences: Sequence[Labelled], separator: str, head: str = "") -> Labelled:
    spans, shift = [], len(head)
    for text, own in sentences:
        spans += (Span(shift + start, shift + end, label) for start, end, label in own)
        shift += len(text) + len(separator)
    return head + separator.join(text for text, _ in sentences), spans


def as_html(sentences: Sequence[Labelled]) -> Labelled:
    return joined([_block(*each) for each in sentences], "\n", _PAGE_HEAD)


def _block(text: str, spans: list[Span]) -> Labelled:
    chance = random.Random(text)
    before, after = [""] * len(text), [""] * len(text)
    for word in re.finditer(r"\S{1,12}", text):
        if chance.random() < _MARKED_SHARE:
            before[word.start()], after[word.end() - 1] = chance.choice(_INLINES)
    (page, closing_tag), starts, ends = chance.choice(_BLOCKS), [], []
    for opener, character, closer in zip(before, text, after, strict=True):
        starts.append(len(page := page + opener))
        ends.append(len(page := page + html.escape(character)))
        page += closer
    return page + closing_tag, [Span(starts[a], ends[b - 1], label) for a, b, label in spans]


def as_lines(sentences: Sequence[Labelled]) -> Labelled:
    def without_stop(text: str, spans: list[Span]) -> Labelled:
        kept = len(text.rstrip(f"{STOPS}{UNSPACED_STOPS} "))
        return text[: max([kept, *(span.end for span in spans)])], spans

    return joined([without_stop(*each) for each in sentences], "\n")


def as_paragraph(sentences: Sequence[Labelled]) -> Labelled:
    return joined(sentences, " ")


def as_wrapped(sentences: Sequence[Labelled]) -> Labelled:
    text, spans = as_paragraph(sentences)
    return re.sub(rf"(.{{1,{_WRAP_COLUMN}}}) ", "\\1\n", text + " "), spans


FORMS: dict[str, Callable[[Sequence[Labelled]], Labelled] | None] = {
    "Plain sentences": None,
    "In HTML": as_html,
    "A sentence a line, without its stop": as_lines,
    "As a paragraph": as_paragraph,
    f"That paragraph, wrapped at {_WRAP_COLUMN} columns": as_wrapped,
}


def regrouped(
    corpus: DescribedSet, edges: Sequence[int], form: Callable[[Sequence[Labelled]], Labelled]
) -> DescribedSet:
    sentences = list(zip(corpus.texts, corpus.spans, strict=True))
    pages = [form(sentences[first:end]) for first, end in pairwise(edges) if end > first]
    return replace(corpus, texts=[text for text, _ in pages], spans=[spans for _, spans in pages])


def documents(data: Path) -> Iterator[DescribedSet]:
    """The dev parts that mark documents, of the sets that may be tuned on."""
    for corpus in described_sets(data, "dev"):
        path = data / "corpora" / corpus.corpus / f"{corpus.lang}-dev.tsv.gz"
        blocks = re.split(r"\n\n+", gzip.decompress(path.read_bytes()).decode().strip())
        marks = [at for at, block in enumerate(blocks) if block.startswith("-DOCSTART-")]
        if marks and corpus.role == "train":
            edges = [0, *(at - count for count, at in enumerate(marks)), len(corpus.texts)]
            yield regrouped(corpus, edges, as_paragraph)


def _scores(model: str, sets: Sequence[DescribedSet], **settings: object) -> list[float]:
    messages = MessageSettings(markup=settings.pop("markup", "none"))
    with closing(load_pipeline(PipelineSettings.of(model=model, **settings), messages)) as pipeline:
        return [each.scored(pipeline).f1() for each in sets]


def print_forms(data: Path, model: str, part: str, most: int) -> None:
    """Without consistency, which would favour every form that joins sentences."""
    sets = [
        replace(each, texts=each.texts[:most], spans=each.spans[:most])
        for each in described_sets(data, part)
        if each.role == "train"
    ]
    rows, plain = [], []
    for name, form in FORMS.items():
        edges = range(0, most + _SENTENCES_A_PAGE, _SENTENCES_A_PAGE)
        pages = [regrouped(each, edges, form) if form else each for each in sets]
        markup = "html" if form is as_html else "none"
        scores = _scores(model, pages, consistency=False, markup=markup)
        plain = plain or scores
        changes = [new - old for new, old in zip(scores, plain, strict=True)]
        worst = sets[changes.index(min(changes))]
        loss = f"{min(changes):+.4f} ({worst.corpus}, {worst.lang})" if any(changes) else ""
        rows.append([name, f"{fmean(scores):.4f}", f"{fmean(changes):+.4f}", loss])
    print(
        "Entity F1 over PER, LOC and ORG, when the same sentences come in other forms. Each has "
        f"the first {most} sentences of each of {len(sets)} {part} files, {_SENTENCES_A_PAGE} to a "
        "document, without consistency.\n"
    )
    print_table(["Form", "Mean F1", "Change", "Worst file"], rows)


def print_consistency(data: Path, model: str) -> None:
    sets = list(documents(data))
    without, with_it = (_scores(model, sets, consistency=choice) for choice in (False, True))
    print(
        f"On the {len(sets)} dev files that mark documents, consistency takes the mean F1 from "
        f"{fmean(without):.3f} to {fmean(with_it):.3f}. Its thresholds were chosen on these files."
    )


def main(data: Path, model: str = "", part: str = "test", sentences: int = 200) -> None:
    """Forms are measured on the first `sentences` of each file. Tune with `--part dev`."""
    print_forms(data, model, part, sentences)
    print_consistency(data, model)


if __name__ == "__main__":
    typer.run(main)
