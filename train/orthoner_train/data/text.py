"""Plain text with a model's labels. A line is `source<TAB>sentence<TAB>spans`.

Spans have spaces between them. Each is `start:end:LABEL:percent`, in code points. One labelled O
is a word that the model left out but doubted. A label is quoted as in a URL. A fourth column may
hold the runners-up: spans that are not on the best path, and may overlap.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path
from random import Random
from typing import NamedTuple
from urllib.parse import quote, unquote

from tqdm import tqdm

from orthoner._base.errors import DocumentError, SetupError
from orthoner._base.files import read_lines
from orthoner._data.corpora.labelled import Span
from orthoner._data.corpora.read import is_corpus, read_corpus
from orthoner._data.sources.file import DocumentFile
from orthoner._messages.documents import Decoder
from orthoner._text.batch import TextBatch
from orthoner._text.plain import Markup
from orthoner._text.tokens import tokenize
from orthoner._transport.settings import SourceSettings
from orthoner_train.data.examples import Example, part_of, token_spans
from orthoner_train.data.tags import KINDS_OF_MISC, UNKNOWN
from orthoner_train.recipe import TextRecipe

# In sentences. A transformer is faster on many, since it reads those of one length together.
_FIRST_CHUNK, _LONGEST_CHUNK = 16, 2000
_DOCUMENT_SUFFIXES = frozenset({".json", ".jsonl", ".ndjson", ".csv", ".parquet"})


class Guess(NamedTuple):
    start: int
    end: int
    label: str
    probability: float
    is_best: bool = True  # or else a runner-up


Labeller = Callable[[str, Sequence[str]], list[list[Guess]]]  # takes a language and its sentences


class Teacher(NamedTuple):
    """Any model that tags. `identity` changes whenever its answers may."""

    identity: str
    labels: list[str]
    label: Labeller


class Line(NamedTuple):
    source: str
    sentence: str
    spans: str = ""
    runners_up: str = ""


def text_lines(path: Path, lang: str, entry: TextRecipe) -> list[Line]:
    """A line without a tab is a sentence of no source. Of a corpus, only the text is taken."""
    encoding = entry.encoding or None
    if is_corpus(path, encoding):
        lines = [Line("", each.joined(lang).text) for each in read_corpus(path, encoding)]
    elif _DOCUMENT_SUFFIXES.intersection(path.suffixes):
        lines = [Line("", sentence) for sentence in _document_sentences(path, entry.encoding)]
    else:
        rows = (line.split("\t", 3) for _, line in read_lines(path, encoding) if line.strip())
        lines = [Line(*cells) if cells[1:] else Line("", cells[0]) for cells in rows]
    kept = (line for line in part_of(lines, entry.part) if line.source not in entry.leave_out)
    return list(islice(kept, entry.sentences or None))


def _document_sentences(path: Path, encoding: str) -> Iterator[str]:
    decoder = Decoder()
    for item in DocumentFile(path, SourceSettings(encoding=encoding), decoder).items:
        document = item.decoded(decoder)
        if isinstance(document, DocumentError):
            raise SetupError(f"{item.place}: {document.detail}")
        yield from sentences_of([document.text])


def sentences_of(texts: Sequence[str], markup: Markup = "none") -> Iterator[str]:
    """As they read, each on one line."""
    batch = TextBatch(texts, markup=markup)
    tokens = batch.tokens
    for first, end in pairwise(batch.sentence_bounds()):
        yield " ".join(tokens.text[tokens.starts[first] : tokens.ends[end - 1]].split())


def labelled(
    lines: Sequence[Line], lang: str, label: Labeller, path: Path, minutes: float = math.inf
) -> list[Line]:
    """The labels are added to `path` as they are made, and those found there are not made again.

    It gives the first lines, as many as it labels in those minutes, which count over all runs.
    Without `lang`, each line's source is its language.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    clock = path.with_suffix(".seconds")
    spent = float(clock.read_text() or 0) if clock.exists() else 0
    size = _LONGEST_CHUNK if minutes == math.inf else _FIRST_CHUNK
    with path.open("a+b") as file:
        file.seek(0)
        whole, end, _ = file.read().rpartition(b"\n")
        file.truncate(len(whole + end))  # An interruption may leave half a line.
        done = [Line(*line.split("\t")) for line in (whole + end).decode().split("\n")[:-1]]
        with tqdm(desc=lang or "labelling", total=len(lines), initial=len(done)) as progress:
            while len(done) < len(lines) and spent < 60 * minutes:
                began, chunk = time.monotonic(), lines[len(done) : len(done) + size]
                done += (chunk := _with_guesses(chunk, lang, label))
                file.writelines("\t".join(line).encode() + b"\n" for line in chunk)
                file.flush()
                spent += (seconds := time.monotonic() - began)
                rate, left = len(chunk) / max(seconds, 1e-3), 60 * minutes - spent
                size = max(1, int(min(4 * size, rate * left, _LONGEST_CHUNK)))
                clock.write_text(str(spent))
                progress.update(len(chunk))
    return done[: len(lines)]


def _with_guesses(lines: Sequence[Line], lang: str, label: Labeller) -> list[Line]:
    done = list(lines)
    for own in {lang or line.source for line in lines}:
        numbers = [at for at, line in enumerate(lines) if (lang or line.source) == own]
        for at, guesses in zip(
            numbers, label(own, [lines[n].sentence for n in numbers]), strict=True
        ):
            columns: dict[bool, list[str]] = {True: [], False: []}
            for start, end, name, probability, is_best in guesses:
                columns[is_best].append(f"{start}:{end}:{quote(name)}:{probability * 100:.0f}")
            done[at] = Line(*lines[at][:2], *map(" ".join, columns.values()))
    return done


def split_off(lines: Sequence[Line], entry: TextRecipe) -> tuple[list[Line], list[Line]]:
    """What to train on, and what to hold out: at most a quarter.

    A sentence of a parallel source is seen in translation, so it is held out as a last resort.
    """
    ranked = sorted(lines, key=lambda line: line.source not in entry.parallel)[::-1]
    size = min(entry.held_out, len(lines) // 4)
    own = [line for line in ranked[:size] if line.source not in entry.parallel]
    held = own if 2 * len(own) >= size else ranked[:size]
    sentences = {line.sentence for line in held}
    return [line for line in lines if line.sentence not in sentences], held


def text_examples(
    lines: Iterable[Line], lang: str, labels: Sequence[str], sure: float | None
) -> Iterator[Example]:
    """Doubted words and spans under `sure` are unknown. With None, all count as the model says."""
    for line in lines:
        guesses = list(map(_guess, line.spans.split()))
        if sure is not None:
            is_masked = (each.label == "O" or each.probability < sure for each in guesses)
            pairs = zip(guesses, is_masked, strict=True)
            guesses = [each._replace(label=UNKNOWN) if masked else each for each, masked in pairs]
        yield from _examples(line.sentence, lang, labels, [guesses])


def sampled_examples(
    lines: Iterable[Line], lang: str, labels: Sequence[str], samples: int
) -> Iterator[Example]:
    """Each sentence so many times, with each span in about its probability's share of them.

    Their mean loss is the cross-entropy with the teacher, and every augmentation works on them.
    """
    chance = Random(0)
    for line in lines:
        copies: list[list[Guess]] = [[] for _ in range(samples)]
        guesses = map(_guess, f"{line.spans} {line.runners_up}".split())
        for new in sorted((e for e in guesses if e.label != "O"), key=lambda e: -e.probability):
            free = [c for c in copies if all(e.end <= new.start or new.end <= e.start for e in c)]
            count = int(new.probability * samples + chance.random())
            for copy in chance.sample(free, min(count, len(free))):
                copy.append(new)
        yield from _examples(line.sentence, lang, labels, copies)


def _examples(
    sentence: str, lang: str, labels: Sequence[str], labellings: Iterable[list[Guess]]
) -> Iterator[Example]:
    tokens = tokenize(sentence)
    words, starts, ends = tokens.words, tokens.starts.tolist(), tokens.ends.tolist()
    names = dict.fromkeys(KINDS_OF_MISC if "MISC" in labels else (), "MISC")
    names |= {label: label for label in (*labels, UNKNOWN)}
    for guesses in labellings if words else ():
        spans = (Span(e.start, e.end, names[e.label]) for e in sorted(guesses) if e.label in names)
        yield Example(lang, words, token_spans(spans, starts, ends))


def by_capitals(example: Example) -> Example:
    """Words without a capital are no names. Others are unknown, unless in a name of such words."""
    has_capital = [word != word.lower() for word in example.words]
    names = [span for span in example.spans if all(has_capital[span.start : span.end])]
    named = {at for span in names for at in range(span.start, span.end)}
    # A prefix may be part of its name, as in i-ANC.
    is_prefix = ["-" in pair for pair in pairwise([*example.words, ""])]
    doubted = (
        Span(at, at + 1, UNKNOWN)
        for at in range(len(example.words))
        if at not in named and (has_capital[at] or is_prefix[at])
    )
    return replace(example, spans=sorted([*names, *doubted]))


def _guess(text: str) -> Guess:
    try:
        start, end, label, percent = text.split(":")
        return Guess(int(start), int(end), unquote(label), float(percent) / 100)
    except ValueError as error:
        raise SetupError(
            f"{text[:80]!r} is no span. Write start:end:LABEL:percent in the third column."
        ) from error
