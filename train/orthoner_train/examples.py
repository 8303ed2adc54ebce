"""Corpora as training examples: joined to raw text and cut by the tokenizer that serves."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from orthoner._base.errors import DocumentError, SetupError
from orthoner._data.corpora.labelled import Sentence, Span, touched_tokens
from orthoner._data.corpora.read import is_corpus, read_corpus
from orthoner._data.sources.file import DocumentFile
from orthoner._evaluation.gold import LabelMap
from orthoner._messages.documents import Decoder
from orthoner._text.batch import TextBatch
from orthoner._text.tokens import tokenize
from orthoner._text.windows import windows
from orthoner._transport.settings import SourceSettings
from orthoner_train.recipe import CorpusRecipe, Part, Recipe

T = TypeVar("T")

# Punctuation at a token's edge, and a suffix behind an apostrophe as in Turkish.
_ATTACHED_START = re.compile(r"\A[^\w\s]+")
_ATTACHED_END = re.compile(r"""(?:['’][a-zçğıöşü]+|[.,:;!?"'()\[\]«»،؛؟-]+)\Z""")


@dataclass(frozen=True, slots=True)
class Example:
    """Spans count `words`. `unmarked` are labels on which the corpus is silent.

    `soft`, shaped [words, tags], is a teacher's probabilities. The spans are then its best guess.
    """

    lang: str
    words: list[str]
    spans: list[Span]
    unmarked: frozenset[str] = frozenset()
    soft: NDArray[np.float16] | None = None


@dataclass
class Corpus:
    recipe: CorpusRecipe
    train: list[Example] = field(default_factory=list)
    dev: list[Example] = field(default_factory=list)
    text: list[Example] = field(default_factory=list)
    test: list[Example] = field(default_factory=list)


def load_corpora(
    recipe: Recipe, data: Path, known: Sequence[str] = ()
) -> tuple[list[str], list[Corpus]]:
    """The model's labels, and the recipe's corpora cut into their parts.

    `known` are the labels of a model that is being fine-tuned. They come first, and all stay.
    """
    _check_parts(recipe)
    files = [_read(entry, data) for entry in recipe.corpus]
    rename = LabelMap(recipe.rename, known) if known else lambda x: recipe.rename.get(x, x)
    trained = {
        label
        for entry, sentences in zip(recipe.corpus, files, strict=True)
        for label in _labels_in(part_of(sentences, entry.train), rename)
    }
    labels = recipe.labels or sorted(trained - {"O"})
    if not labels or not trained.issuperset(set(labels) - set(known)):
        raise SetupError(
            f"The training data has the labels {sorted(trained)}, but the model needs "
            f"{labels or 'at least one'}. Check `labels`, `rename` and each corpus's `train`."
        )
    labels = list(dict.fromkeys([*known, *labels]))
    corpora = []
    for entry, sentences in zip(recipe.corpus, files, strict=True):
        unmarked = frozenset(labels) - _labels_in(sentences, rename)
        kept = {
            span.label: label
            for sentence in sentences
            for span in sentence.spans
            if (label := rename(span.label)) in labels
        }
        corpora.append(
            Corpus(
                entry,
                train=examples_of(part_of(sentences, entry.train), entry, kept, unmarked),
                dev=examples_of(part_of(sentences, entry.dev), entry, kept, unmarked),
                text=examples_of(part_of(sentences, entry.text), entry, {}, frozenset()),
                test=examples_of(part_of(sentences, entry.test), entry, kept, unmarked),
            )
        )
    if not any(example.spans for corpus in corpora for example in corpus.dev):
        raise SetupError(
            "Early stopping needs a dev set with entities. Give a corpus `dev = true`, "
            "or cut one: `train = [0, 0.9]` and `dev = [0.9, 1]`."
        )
    return labels, corpora


def first_words(examples: list[Example], words: int) -> list[Example]:
    """The leading examples that hold about that many words."""
    totals = np.cumsum([len(example.words) for example in examples])
    return examples[: int(np.searchsorted(totals, words, side="right"))]


def contents(examples: list[Example]) -> list[object]:
    """The examples in a form that `digest` takes."""
    return [(example.lang, example.words, example.spans) for example in examples]


def _read(entry: CorpusRecipe, data: Path) -> list[Sentence]:
    """Text alone may come in any form that `tag` reads, such as a dump of a topic."""
    path = data / entry.path
    if entry.train or entry.dev or entry.test or is_corpus(path, entry.encoding):
        names = entry.tag_names or ""
        names = str(data / names) if names and "," not in names else names
        return read_corpus(path, entry.encoding, names, entry.gold_offsets or "")
    decoder, sentences = Decoder(), []
    for item in DocumentFile(path, SourceSettings(encoding=entry.encoding or ""), decoder).items:
        document = item.decoded(decoder)
        if isinstance(document, DocumentError):
            raise SetupError(f"{item.place}: {document.detail}")
        batch = TextBatch([document.text])
        starts, ends = batch.tokens.starts, batch.tokens.ends
        for first, end in zip(*windows(batch.sentence_bounds())[2:], strict=True):
            sentences.append(Sentence(document.text[starts[first] : ends[end - 1]], []))
    return sentences


def _check_parts(recipe: Recipe) -> None:
    for entry in recipe.corpus:
        if not (entry.train or entry.dev or entry.text or entry.test):
            raise SetupError(f"The recipe does not use {entry.path}. Set `train`, `dev` or `text`.")
        if entry.measure_only and entry.train:
            raise SetupError(f"The labels of {entry.path} are for measuring only. Drop `train`.")
        for name, held, others in (
            ("dev", entry.dev, (entry.train, entry.text)),
            ("test", entry.test, (entry.train, entry.text, entry.dev)),
        ):
            first, last = fractions_of(held)
            if any(max(start, first) < min(end, last) for start, end in map(fractions_of, others)):
                raise SetupError(f"The {name} part of {entry.path} is also trained on. Move it.")


def fractions_of(part: Part) -> tuple[float, float]:
    return part if isinstance(part, tuple) else (0, int(part))


def part_of(sentences: list[T], part: Part) -> list[T]:
    start, end = fractions_of(part)
    return sentences[round(start * len(sentences)) : round(end * len(sentences))]


def _labels_in(sentences: list[Sentence], rename: Callable[[str], str]) -> set[str]:
    return {rename(span.label) for each in sentences for span in each.spans}


def examples_of(
    sentences: list[Sentence], entry: CorpusRecipe, kept: dict[str, str], unmarked: frozenset[str]
) -> list[Example]:
    examples = []
    for sentence in sentences:
        text, gold_starts, gold_ends = sentence.joined(entry.lang)
        tokens = tokenize(text)
        starts, ends = tokens.starts.tolist(), tokens.ends.tolist()
        spans: list[Span] = []
        for gold in sentence.spans:
            if gold.label not in kept:
                continue
            span = Span(gold_starts[gold.start], gold_ends[gold.end - 1], kept[gold.label])
            span = touched_tokens(_trim(span, text) if entry.trim_attached else span, starts, ends)
            # Two gold spans can share one of our tokens: the first keeps it.
            span = span._replace(start=max(span.start, spans[-1].end if spans else 0))
            if span.start < span.end:
                spans.append(span)
        if tokens.words:
            examples.append(Example(entry.lang, tokens.words, spans, unmarked))
    return examples


def _trim(span: Span, text: str) -> Span:
    name = _ATTACHED_END.sub("", text[span.start : span.end])
    end = span.start + len(name)
    return Span(end - len(_ATTACHED_START.sub("", name)), end, span.label)
