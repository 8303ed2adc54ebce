"""A team's files, in any form that `evaluate` reads, as corpora to tune on."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from orthoner._base.errors import SetupError
from orthoner._data.corpora.span_reader import SpanReader
from orthoner._data.sources.file import DocumentFile
from orthoner._evaluation.gold import Gold, GoldReader, LabelMap
from orthoner._language.codes import primary_subtag
from orthoner._language.detection import Detector
from orthoner._language.langid import LangidIdentifier
from orthoner._messages.settings import MessageSettings
from orthoner._model.lexicon import Lexicon
from orthoner._pipeline.languages import languages_of
from orthoner._transport.settings import SourceSettings
from orthoner_train.distil.tagging import UNKNOWN
from orthoner_train.examples import Corpus, Example
from orthoner_train.recipe import CorpusRecipe
from orthoner_train.tuning.sentences import Marked, sentences_of

log = logging.getLogger(__name__)

MAX_CHARACTERS = 200_000_000  # of one file's texts, which are all held in memory


@dataclass(frozen=True)
class Files:
    """`kept` are files of plain documents. `held_out` is a share of each file of labels."""

    labelled: Sequence[Path]
    kept: Sequence[Path] = ()
    held_out: float = 0.1
    renamings: Mapping[str, str] = field(default_factory=dict)
    gold_offsets: str = ""
    messages: MessageSettings = field(default_factory=MessageSettings)
    source: SourceSettings = field(default_factory=SourceSettings)


class CorpusReader:
    def __init__(self, files: Files, known: Sequence[str], lexicon: Lexicon) -> None:
        self._files, self._known, self._lexicon = files, known, lexicon

    def read(self) -> tuple[list[str], list[Corpus]]:
        """The known labels and then the new ones, and a corpus for each language of each file."""
        files = {path: self._documents(path, True) for path in self._files.labelled}
        marked = {path: _labels_in(path, documents) for path, documents in files.items()}
        labels = list(dict.fromkeys([*self._known, *sorted(set().union(*marked.values()))]))
        corpora = []
        for path, documents in files.items():
            unmarked = frozenset(labels) - marked[path]
            for lang, own in _by_language(documents).items():
                taught, held = _split(own, self._files.held_out)
                parts = (self._sentences(each, unmarked) for each in (taught, held))
                corpora.append(Corpus(CorpusRecipe(path=path.name, lang=lang, train=True), *parts))
        for path in self._files.kept:
            for lang, own in _by_language(self._documents(path, False)).items():
                entry = CorpusRecipe(path=path.name, lang=lang, text=True)
                corpora.append(Corpus(entry, text=self._sentences(own, frozenset())))
        return labels, corpora

    def _sentences(self, documents: Sequence[Marked], unmarked: frozenset[str]) -> list[Example]:
        return sentences_of(documents, unmarked, self._files.messages.markup)

    def _documents(self, path: Path, are_labelled: bool) -> list[Marked]:
        files, decoder = self._files, self._files.messages.decoder()
        renamed = LabelMap(files.renamings, self._known)
        spans = SpanReader(files.gold_offsets)
        reader = GoldReader(decoder, renamed, needs_gold=are_labelled, spans=spans)
        found = list(_bounded(path, reader.read(DocumentFile(path, files.source, decoder).items)))
        for warning in spans.warnings():
            log.warning("%s", warning)
        if left_out := reader.skipped["set_aside_by_annotator"]:
            log.warning("%s: left out %d documents that were skipped or not done.", path, left_out)
        documents = [each.document for each in found]
        languages = languages_of(documents, self._detector, files.messages.markup)
        return [
            Marked(self._supported(lang, each.item.place), each.document.text, each.spans)
            for lang, each in zip(languages, found, strict=True)
        ]

    @cached_property
    def _detector(self) -> Detector:
        return Detector(LangidIdentifier(), self._lexicon.supports)

    def _supported(self, tag: str, place: str) -> str:
        try:
            lang = primary_subtag(tag) or tag
        except ValueError:
            lang = ""
        if not (lang and self._lexicon.supports(lang)):
            raise SetupError(
                f"{place}: the model has no language {tag[:40]!r}. See `orthoner languages`, or "
                "leave the language out to have it detected."
            )
        return lang


def _bounded(path: Path, documents: Iterator[Gold]) -> Iterator[Gold]:
    size = 0
    for each in documents:
        if (size := size + len(each.document.text)) > MAX_CHARACTERS:
            raise SetupError(f"{path} has over {MAX_CHARACTERS:,} characters. Give a part of it.")
        yield each


def _labels_in(path: Path, documents: Sequence[Marked]) -> set[str]:
    if labels := {span.label for each in documents for span in each.spans} - {UNKNOWN}:
        return labels
    raise SetupError(f"{path} marks no entity. Label some, or give plain documents with --keep.")


def _by_language(documents: Sequence[Marked]) -> dict[str, list[Marked]]:
    groups = defaultdict(list)
    for each in documents:
        groups[each.lang].append(each)
    return groups


def _split(documents: Sequence[Marked], share: float) -> tuple[Sequence[Marked], list[Marked]]:
    """The last are held out, as neighbours share names. A text that was taught cannot test."""
    cut = max(1, len(documents) - round(share * len(documents)))
    taught = {each.text for each in documents[:cut]}
    return documents[:cut], [each for each in documents[cut:] if each.text not in taught]
