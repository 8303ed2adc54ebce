"""A team's files, in any form that `evaluate` reads, as datasets to tune on."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
from orthoner._model.folder import ModelFolder
from orthoner._model.lexicon import Lexicon
from orthoner._pipeline.languages import languages_of
from orthoner._transport.settings import SourceSettings
from orthoner_train.data.datasets import Dataset, Use, dataset_of
from orthoner_train.data.examples import LabelledText, document_examples
from orthoner_train.data.tags import UNKNOWN, TagScheme

log = logging.getLogger(__name__)

MAX_CHARACTERS = 200_000_000  # of one file's texts, which are all held in memory
_HELD_OUT_EVERY, _ENOUGH_DOCUMENTS = 4, 1000
_BLOCKS, _LONGEST_BLOCK = 20, 25


@dataclass(frozen=True)
class Files:
    """`kept` are files of plain documents. `held_out` is a share of each file of labels.

    With None, enough is held out to measure on, and it is learned afterwards.
    """

    labelled: Sequence[Path]
    kept: Sequence[Path] = ()
    held_out: float | None = None
    renamings: Mapping[str, str] = field(default_factory=dict)
    gold_offsets: str = ""
    messages: MessageSettings = field(default_factory=MessageSettings)
    source: SourceSettings = field(default_factory=SourceSettings)


def read_files(
    files: Files, base: ModelFolder, run: Path, taught: Sequence[str] = ()
) -> tuple[list[str], list[Dataset]]:
    """The base's labels and then the new ones, and datasets for each language of each file.

    `taught` are the labels of a teacher.
    """
    known = list(dict.fromkeys([*base.manifest.labels, *taught]))
    reader = _DocumentReader(files, known, base.lexicon())
    read = {path: reader.documents(path, True) for path in files.labelled}
    marked = {path: _labels_in(path, documents) for path, documents in read.items()}
    labels = list(dict.fromkeys([*known, *sorted(set().union(*marked.values()))]))
    parts: list[tuple[Path, Use, int, Sequence[LabelledText]]] = []  # with the stage it joins
    for path, documents in read.items():
        for own in _by_language(documents):
            learned, held = _split(own, files.held_out)
            texts = {each.text for each in learned}  # A text that was taught cannot test.
            unseen = [each for each in held if each.text not in texts]
            parts += [(path, "train", 1, learned), (path, "dev", 1, unseen)]
            if files.held_out is None:
                parts.append((path, "train", 2, held))
    for path in files.kept:
        parts += ((path, "keep", 1, own) for own in _by_language(reader.documents(path, False)))
    scheme, datasets = TagScheme(labels), []
    for path, use, stage, part in parts:
        unmarked = frozenset(labels).difference(() if use == "keep" else marked[path])
        if examples := list(document_examples(part, unmarked, files.messages.markup)):
            dataset = dataset_of(examples, use, path.name, scheme, run)
            datasets.append(replace(dataset, from_stage=stage))
    return labels, datasets


class _DocumentReader:
    def __init__(self, files: Files, known: Sequence[str], lexicon: Lexicon) -> None:
        self._files, self._known, self._lexicon = files, known, lexicon

    def documents(self, path: Path, are_labelled: bool) -> list[LabelledText]:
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
            LabelledText(self._supported(lang, each.item.place), each.document.text, each.spans)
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


def _labels_in(path: Path, documents: Sequence[LabelledText]) -> set[str]:
    if labels := {span.label for each in documents for span in each.spans} - {UNKNOWN}:
        return labels
    raise SetupError(f"{path} marks no entity. Label some, or give plain documents with --keep.")


def _by_language(documents: Sequence[LabelledText]) -> list[list[LabelledText]]:
    groups = defaultdict(list)
    for each in documents:
        groups[each.lang].append(each)
    return list(groups.values())


def _split(
    documents: Sequence[LabelledText], share: float | None
) -> tuple[Sequence[LabelledText], Sequence[LabelledText]]:
    """Neighbours share names, so they stay together: the last, or else blocks from all over."""
    if share is not None:
        cut = max(1, len(documents) - round(share * len(documents)))
        return documents[:cut], documents[cut:]
    block = min(max(len(documents) // _BLOCKS, 1), _LONGEST_BLOCK)
    every = max(_HELD_OUT_EVERY, len(documents) // _ENOUGH_DOCUMENTS)
    parts: tuple[list[LabelledText], list[LabelledText]] = [], []
    for number, each in enumerate(documents):
        parts[number // block % every == every - 1].append(each)
    return parts
