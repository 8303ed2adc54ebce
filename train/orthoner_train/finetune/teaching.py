"""A user's file or topic, labelled by a teacher, as datasets to tune on."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from orthoner._base.errors import SetupError
from orthoner._data.sources.item import in_batches
from orthoner._data.sources.source import open_source, topic_in
from orthoner._language.detection import Detector, language_of_tag
from orthoner._language.langid import LangidIdentifier
from orthoner._messages.documents import DeletionError, Document
from orthoner._messages.settings import MessageSettings
from orthoner._model.folder import ModelFolder
from orthoner._pipeline.languages import languages_of
from orthoner._transport.registry.codecs import decoder_for
from orthoner._transport.settings import ConnectionSettings, SourceSettings
from orthoner_train.data import text
from orthoner_train.data.datasets import Dataset, Use, dataset_of
from orthoner_train.data.tags import TagScheme
from orthoner_train.data.text import Line
from orthoner_train.data.uncertainty import UncertaintyRanker
from orthoner_train.networks.restoring import weights_in
from orthoner_train.recipe import digest
from orthoner_train.run_folder import Weights, is_run, read_run
from orthoner_train.teachers import teacher_of

log = logging.getLogger(__name__)

MOST_SENTENCES = 200_000  # Of a longer source, a sample is ranked.
_LONGEST_SENTENCE = 3000  # characters
_SURE = 0.6
_RANDOM_EVERY = 4  # The model cannot doubt a kind of name that it has never been shown.
_HELD_OUT_EVERY, _MOST_HELD_OUT = 10, 2000  # sentences, where there is no gold to measure on


@dataclass(frozen=True)
class Teaching:
    """`teacher` is a model or a run folder, and `source` a file or `topic:NAME`."""

    teacher: str
    source: str
    minutes: float
    messages: MessageSettings = field(default_factory=MessageSettings)
    cut: SourceSettings = field(default_factory=SourceSettings)
    connection: ConnectionSettings = field(default_factory=ConnectionSettings)

    @cached_property
    def weights(self) -> Weights:
        if is_run(path := Path(self.teacher)):
            return read_run(path)[-1]
        return weights_in(ModelFolder.open(self.teacher))

    def datasets(
        self, base: ModelFolder, labels: list[str], gold: Sequence[Dataset], run: Path
    ) -> list[Dataset]:
        """One for each language. Without held-out `gold`, a part of each measures agreement."""
        scheme, datasets = TagScheme(labels), []
        unmarked = frozenset(labels).difference(self.weights.manifest.labels)
        known = {tuple(example.words) for each in gold for example in each.shard}
        has_dev = any(each.use == "dev" for each in gold)
        parts: dict[tuple[str, Use], list[Line]] = defaultdict(list)
        for number, line in enumerate(self._labelled(base, run / "unlabelled"), 1):
            is_held = number % _HELD_OUT_EVERY == 0 and number <= _HELD_OUT_EVERY * _MOST_HELD_OUT
            parts[line.source, "dev" if is_held and not has_dev else "train"].append(line)
        for (lang, use), lines in parts.items():
            made = text.text_examples(lines, lang, labels, _SURE if use == "train" else None)
            if own := [replace(e, unmarked=unmarked) for e in made if tuple(e.words) not in known]:
                datasets.append(dataset_of(own, use, Path(self.source).name, scheme, run, "text"))
        return datasets

    def _labelled(self, base: ModelFolder, folder: Path) -> list[Line]:
        """A line's source is its language."""
        manifest, files = self.weights
        identity = digest([hashlib.sha256(each).hexdigest() for each in files.values()])
        teacher = teacher_of(identity, manifest.labels, lambda: self.weights)
        lines = self._ranked(base, folder)
        path = folder / f"labels-{digest(identity, lines)}.tsv"
        done = text.labelled(lines, "", teacher.label, path, self.minutes)
        counts = (f"{len(each):,}" for each in (done, lines))
        log.info("%s has labelled %s of %s sentences.", manifest.name, *counts)
        return done

    def _ranked(self, base: ModelFolder, folder: Path) -> list[Line]:
        """A topic moves on, so its sentences are kept, and a second run goes on with those."""
        path = folder / f"{digest(self.source, self.messages, self.cut)}.tsv"
        if path.exists():
            log.info("Going on with the sentences that were read from %s before.", self.source)
            return [Line(*each.split("\t")) for each in path.read_text("utf-8").split("\n")[:-1]]
        lines, ranker = _sampled(self._sentences(base)), UncertaintyRanker(base)
        if not lines:
            raise SetupError(f"{self.source} has no text to label. Check --text-field.")
        doubts, languages = np.empty(len(lines)), np.array([each.source for each in lines])
        for lang in np.unique(languages).tolist():
            own = np.flatnonzero(languages == lang)
            doubts[own] = ranker.doubts(lang, [lines[at].sentence for at in own])
        hardest = [lines[at] for at in np.argsort(-doubts, kind="stable")]
        turns = zip_longest(*[iter(hardest)] * (_RANDOM_EVERY - 1), lines)
        lines = list(dict.fromkeys(filter(None, chain.from_iterable(turns))))
        if topic_in(self.source):
            folder.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(".partial")
            partial.write_text("".join(f"{e.source}\t{e.sentence}\n" for e in lines), "utf-8")
            partial.replace(path)
        return lines

    def _sentences(self, base: ModelFolder) -> Iterator[Line]:
        decoder, markup = decoder_for(self.messages), self.messages.markup
        supports, left_out, first_fault = base.lexicon().supports, 0, ""
        detector = Detector(LangidIdentifier(), supports)
        with open_source(self.source, self.cut, self.connection, decoder) as source:
            for items in in_batches(source.documents()):
                documents = []
                for item in items:
                    if isinstance(each := item.decoded(decoder), Document):
                        documents.append(each)
                    elif not isinstance(each, DeletionError):
                        left_out += 1
                        first_fault = first_fault or f"{item.place}: {each.detail}"
                tags = languages_of(documents, detector, markup)
                for tag, document in zip(tags, documents, strict=True):
                    if supports(lang := language_of_tag(tag)):
                        own = text.sentences_of(document.texts, markup)
                        yield from (Line(lang, e) for e in own if len(e) <= _LONGEST_SENTENCE)
        if left_out:
            log.warning("Left out %s bad documents. %s", f"{left_out:,}", first_fault)


def _sampled(lines: Iterator[Line]) -> list[Line]:
    """The distinct ones with the lowest hashes, in their order, which is as good as random."""
    kept: dict[bytes, Line] = {}
    for line in lines:
        kept.setdefault(hashlib.blake2b(line.sentence.encode(), digest_size=8).digest(), line)
        if len(kept) >= 2 * MOST_SENTENCES:
            kept = {key: kept[key] for key in sorted(kept)[:MOST_SENTENCES]}
    return [kept[key] for key in sorted(kept)[:MOST_SENTENCES]]
