"""A recipe's corpora and texts as shards in the run folder, each made once."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Literal

import numpy as np

from orthoner._base.errors import SetupError
from orthoner._model.manifest import DataSource
from orthoner._text.tokens import tokenize
from orthoner_train.alignment.dictionaries import files_by_language
from orthoner_train.checkpoints import kept_array
from orthoner_train.data import text
from orthoner_train.data.corpora import USES, corpus_files
from orthoner_train.data.examples import Example
from orthoner_train.data.shards import Shard
from orthoner_train.data.tags import TagScheme
from orthoner_train.data.text import Line, Teacher
from orthoner_train.data.uncertainty import UncertaintyRanker
from orthoner_train.recipe import CorpusRecipe, TextRecipe, digest

GOLD, AGREEMENT = "gold", "agreement"  # groups
Use = Literal["train", "dev", "test", "keep"]


@dataclass(frozen=True)
class Dataset:
    """A shard and its place in the recipe. Dev scores are averaged by `group`."""

    shard: Shard
    use: Use
    origin: DataSource
    group: str = GOLD
    weight: float = 1.0
    from_stage: int = 1


@dataclass(frozen=True)
class DatasetBuilder:
    """Reads files under `data`, and keeps their shards under `run`."""

    data: Path
    run: Path
    scheme: TagScheme
    ranker: UncertaintyRanker

    def corpora(self, entries: list[CorpusRecipe]) -> Iterator[Dataset]:
        labels = self.scheme.labels
        for file in corpus_files(entries, self.data):
            entry = file.entry
            for use in (use for use in USES if getattr(entry, use)):
                part, origin = getattr(entry, use), _origin(entry, entry.path, entry.lang)
                unmarked = frozenset(labels).difference(entry.complete or file.labels_in(True))
                made_from = (part, entry.map, entry.trim_attached)
                reading = filter(None, (entry.encoding, entry.tag_names, entry.gold_offsets))
                read = partial(file.examples, part, labels)
                shard = self._shard(origin, (*made_from, *reading), read, unmarked)
                if shard.size:
                    yield Dataset(shard, use, origin, entry.group, entry.weight)

    def text(self, entry: TextRecipe, teacher: Teacher | None) -> Iterator[Dataset]:
        labels = self.scheme.labels
        marked = entry.complete or (teacher.labels if teacher else [] if entry.keep else labels)
        unmarked = frozenset(labels).difference(marked)
        taught_by = teacher and teacher.identity
        chosen: object = (entry.part, entry.sentences, entry.leave_out, taught_by)
        if entry.hardest < 1 or entry.words:
            chosen = (chosen, entry.hardest, self.ranker.identity, *sorted(entry.sources.items()))
        files = {entry.lang: self.data / entry.path} if entry.lang else {}
        for lang, path in (files or files_by_language(entry.path, self.data, ())).items():
            origin = _origin(entry, entry.path.replace("{lang}", lang), lang)
            parts = cache(partial(self._parts, path, lang, entry, teacher))
            weight = entry.weight * _of_language(entry.languages, lang, 1)
            uses: list[Use] = ["keep" if entry.keep else "train"] if weight else []
            for use in [*uses, "dev"] if entry.held_out else uses:
                sure = None if use == "dev" else entry.sure
                read = partial(self._examples, parts, use == "dev", lang, entry)
                made_from: tuple[object, ...] = (chosen, entry.parallel, entry.held_out, sure)
                made_from += ("by capitals",) * entry.by_capitals
                if entry.words or entry.samples:
                    made_from += (_of_language(entry.words, lang, 0), entry.samples)
                if (shard := self._shard(origin, made_from, read, unmarked)).size:
                    yield Dataset(shard, use, origin, AGREEMENT, weight, entry.from_stage)

    def _parts(
        self, path: Path, lang: str, entry: TextRecipe, teacher: Teacher | None
    ) -> tuple[list[Line], list[Line]]:
        lines = text.text_lines(path, lang, entry)
        order: object = entry.leave_out
        if entry.hardest < 1 or entry.words:
            lines = list(self._hardest(lines, lang, entry))
            order = (order, entry.sentences, self.ranker.identity, *sorted(entry.sources.items()))
        if teacher is not None:
            # Without how many of that order, so that asking for more only labels the rest.
            name = digest(teacher.identity, entry.path, path.stat().st_size, entry.part)
            kept = self.run / "labels" / f"{name}-{digest(order)}" / f"{lang}.tsv"
            lines = text.labelled(lines, lang, teacher.label, kept)
        return text.split_off(lines, entry)

    def _hardest(self, lines: list[Line], lang: str, entry: TextRecipe) -> Iterator[Line]:
        """The hardest first, as far as both `hardest` and `words` allow."""
        sentences = [each.sentence for each in lines]
        kept = self.run / "doubts" / f"{lang}-{digest(self.ranker.identity, sentences)}.npy"
        kept.parent.mkdir(parents=True, exist_ok=True)
        doubts = kept_array(kept, lambda: self.ranker.doubts(lang, sentences))
        weights = [entry.sources.get(each.source, 1) for each in lines]
        left = _of_language(entry.words, lang, 0) if entry.words else np.inf
        for at in np.argsort(-doubts * weights, kind="stable")[: round(entry.hardest * len(lines))]:
            if (left := left - len(tokenize(sentences[at]))) < 0:
                return
            yield lines[at]

    def _examples(
        self,
        parts: Callable[[], tuple[list[Line], list[Line]]],
        is_dev: bool,
        lang: str,
        entry: TextRecipe,
    ) -> Iterator[Example]:
        lines, labels = parts()[is_dev], self.scheme.labels
        if entry.samples and not is_dev:
            examples = text.sampled_examples(lines, lang, labels, entry.samples)
        else:
            examples = text.text_examples(lines, lang, labels, None if is_dev else entry.sure)
        return map(text.by_capitals, examples) if entry.by_capitals else examples

    def _shard(
        self,
        origin: DataSource,
        made_from: object,
        read: Callable[[], Iterable[Example]],
        unmarked: frozenset[str],
    ) -> Shard:
        path = self.data / origin.name
        try:
            with path.open("rb") as file:
                source = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise SetupError(f"Cannot open {path}: {error.strerror}. Check --data.") from error
        name = digest(origin.name, path.stat().st_size, self.scheme.labels, made_from)
        folder = self.run / "shards" / f"{origin.lang}-{name}"
        return Shard(folder, read, self.scheme, origin.lang, unmarked, source)


def dataset_of(
    examples: list[Example],
    use: Use,
    name: str,
    scheme: TagScheme,
    run: Path,
    kind: Literal["labels", "text"] = "labels",
) -> Dataset:
    """From examples of one language and one file, which were read elsewhere."""
    lang, unmarked = examples[0].lang, examples[0].unmarked
    contents = digest(scheme.labels, [(each.words, each.spans) for each in examples])
    shard = Shard(run / "shards" / f"{lang}-{contents}", lambda: examples, scheme, lang, unmarked)
    return Dataset(shard, use, DataSource(name=name, use=kind, lang=lang))


def _of_language(values: Mapping[str, float], lang: str, default: float) -> float:
    return values.get(lang, values.get("*", default))


def _origin(entry: CorpusRecipe | TextRecipe, name: str, lang: str) -> DataSource:
    return DataSource(
        name=name,
        use="labels" if isinstance(entry, CorpusRecipe) else "text",
        lang=lang,
        credit=entry.credit,
        licence=entry.licence,
    )
