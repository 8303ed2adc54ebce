"""Plain text with a model's labels. A line is `source<TAB>sentence<TAB>spans`.

Spans have spaces between them. Each is `start:end:LABEL:percent`, in code points. One labelled O
is a word that the model left out but doubted.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from orthoner._base.errors import DocumentError, SetupError
from orthoner._base.files import read_lines
from orthoner._data.corpora.labelled import Span
from orthoner._data.corpora.read import is_corpus, read_corpus
from orthoner._data.sources.file import DocumentFile
from orthoner._messages.documents import Decoder
from orthoner._text.batch import TextBatch
from orthoner._text.tokens import tokenize
from orthoner._transport.settings import SourceSettings
from orthoner_train.data.examples import Example, part_of, token_spans
from orthoner_train.data.tags import KINDS_OF_MISC, UNKNOWN
from orthoner_train.recipe import TextRecipe

_CHUNK_SENTENCES = 1000
_DOCUMENT_SUFFIXES = frozenset({".json", ".jsonl", ".ndjson", ".csv", ".parquet"})

Guess = tuple[int, int, str, float]  # start, end, label and probability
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


def text_lines(path: Path, lang: str, entry: TextRecipe) -> list[Line]:
    """A line without a tab is a sentence of no source. Of a corpus, only the text is taken."""
    encoding = entry.encoding or None
    if is_corpus(path, encoding):
        lines = [Line("", each.joined(lang).text) for each in read_corpus(path, encoding)]
    elif _DOCUMENT_SUFFIXES.intersection(path.suffixes):
        lines = [Line("", sentence) for sentence in _document_sentences(path, entry.encoding)]
    else:
        rows = (line.split("\t", 2) for _, line in read_lines(path, encoding) if line.strip())
        lines = [Line(*cells) if cells[1:] else Line("", cells[0]) for cells in rows]
    kept = (line for line in part_of(lines, entry.part) if line.source not in entry.leave_out)
    return list(islice(kept, entry.sentences or None))


def _document_sentences(path: Path, encoding: str) -> Iterator[str]:
    decoder = Decoder()
    for item in DocumentFile(path, SourceSettings(encoding=encoding), decoder).items:
        document = item.decoded(decoder)
        if isinstance(document, DocumentError):
            raise SetupError(f"{item.place}: {document.detail}")
        batch = TextBatch([document.text])
        starts, ends = batch.tokens.starts, batch.tokens.ends
        for first, end in pairwise(batch.sentence_bounds()):
            yield " ".join(document.text[starts[first] : ends[end - 1]].split())


def labelled(lines: Sequence[Line], lang: str, label: Labeller, path: Path) -> list[Line]:
    """The labels are added to `path` as they are made, and those found there are not made again."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        file.seek(0)
        whole, end, _ = file.read().rpartition(b"\n")
        file.truncate(len(whole + end))  # An interruption may leave half a line.
        done = [Line(*line.split("\t")) for line in (whole + end).decode().split("\n")[:-1]]
        for start in tqdm(range(len(done), len(lines), _CHUNK_SENTENCES), lang, leave=False):
            chunk = lines[start : start + _CHUNK_SENTENCES]
            guesses = label(lang, [line.sentence for line in chunk])
            done += (
                line._replace(
                    spans=" ".join(f"{a}:{b}:{name}:{p * 100:.0f}" for a, b, name, p in g)
                )
                for line, g in zip(chunk, guesses, strict=True)
            )
            file.writelines("\t".join(line).encode() + b"\n" for line in done[start:])
            file.flush()
    return done[: len(lines)]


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
        tokens = tokenize(line.sentence)
        spans = []
        for start, end, label, probability in sorted(map(_guess, line.spans.split())):
            if sure is not None and (label == "O" or probability < sure):
                spans.append(Span(start, end, UNKNOWN))
            elif label in labels:
                spans.append(Span(start, end, label))
            elif label in KINDS_OF_MISC and "MISC" in labels:
                spans.append(Span(start, end, "MISC"))
        if tokens.words:
            own = token_spans(spans, tokens.starts.tolist(), tokens.ends.tolist())
            yield Example(lang, tokens.words, own)


def _guess(text: str) -> Guess:
    try:
        start, end, label, percent = text.split(":")
        return int(start), int(end), label, float(percent) / 100
    except ValueError as error:
        raise SetupError(
            f"{text[:80]!r} is no span. Write start:end:LABEL:percent in the third column."
        ) from error
