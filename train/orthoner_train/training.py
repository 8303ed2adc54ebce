"""`orthoner train`: from a recipe to a run folder."""

import logging
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import torch
from msgspec.structs import replace

from orthoner._base.errors import SetupError
from orthoner._model.folder import SMALL_MODEL, ModelFolder
from orthoner._model.manifest import MANIFEST_FORMAT, DataSource, Manifest, Probe
from orthoner_train import measuring, old_formats, scoring
from orthoner_train.data.corpora import with_labels
from orthoner_train.data.datasets import Dataset, DatasetBuilder
from orthoner_train.data.tags import TagScheme
from orthoner_train.data.text import Teacher
from orthoner_train.data.uncertainty import UncertaintyRanker
from orthoner_train.networks.codes import vocabulary, warm_start
from orthoner_train.networks.restoring import network_entry
from orthoner_train.networks.tagger import Tagger, dimension_of
from orthoner_train.networks.transformer import TransformerTagger
from orthoner_train.networks.vectors import building
from orthoner_train.recipe import CodesRecipe, Recipe, VectorsRecipe, digest
from orthoner_train.recipe_file import check_recipe
from orthoner_train.run_folder import Weights, read_run, write_run
from orthoner_train.stages import Stages
from orthoner_train.teachers import teacher_in, teacher_of

log = logging.getLogger(__name__)


def train(recipe: Recipe, data: Path, run: Path) -> dict[str, float]:
    """Writes the run folder, and gives the F1 on the dev and test parts.

    Paths in the recipe are relative to `data`. Resumes from what `run` already holds.
    """
    training = Training(recipe, data, run)
    training.fit()
    return training.finish()


class Training:
    """A recipe's datasets, its new `model`, and the `stages` that train it."""

    def __init__(self, recipe: Recipe, data: Path, run: Path) -> None:
        if (encoder := recipe.encoder) is None:
            raise SetupError("The recipe has no encoder or tables. Add them, or give --from.")
        check_recipe(recipe, encoder)
        self.recipe = recipe = with_labels(recipe, data)
        self._encoder, self._data, self._run = encoder, data, run
        self._starts = warm_start.starting_models(recipe)
        deepest = max(self._starts, key=lambda name: recipe.readers[name].layers, default="")
        self.datasets = load_datasets(recipe, data, run, self._starts.get(deepest))
        self._trained = [each for each in self.datasets if each.use == "train"]
        shards = [each.shard for each in self._trained]
        if lacking := [x for x in recipe.labels if not any(each.marks(x) for each in shards)]:
            raise SetupError(
                f"No training data marks {lacking}. Check `labels`, and each corpus's `train` "
                "and `map`."
            )
        log.info("Training on %s words.", f"{sum(each.size for each in shards):,}")
        checksums = [each.manifest.checksums for each in self._starts.values()]
        self.stages = Stages(recipe, self.datasets, run, checksums)

    @cached_property
    def model(self) -> Tagger:
        """Built on first use. One on vectors also gives `stages` its dictionaries."""
        recipe, encoder = self.recipe, self._encoder
        torch.manual_seed(recipe.seed)
        if isinstance(encoder, VectorsRecipe):
            model, self.stages = building.new_tagger(self.stages, encoder, self._data)
            return model
        if isinstance(encoder, CodesRecipe):
            shards = [each.shard for each in self._trained]
            return vocabulary.new_tagger(recipe, shards, self._starts, self._data, self._run)
        local = (self._data / encoder.source).absolute()
        self._encoder = replace(encoder, source=str(local)) if local.is_dir() else encoder
        return TransformerTagger(recipe.labels, recipe.readers, self._encoder)

    def fit(self) -> None:
        model, stages = self.model, self.stages
        if self.recipe.translated_from:
            shards = [stages.shards(number) for number in range(len(self.recipe.stage))]
            checksums = [each.manifest.checksums for each in self._starts.values()]
            names = old_formats.checkpoint_names(self.recipe, model.lexicon, checksums, shards)
            for name, path in zip(names, stages.checkpoints(), strict=True):
                old_formats.translate_checkpoint(self._run / name, path)
        stages.fit(model)

    def finish(self) -> dict[str, float]:
        """Calibrates and measures each reader, and writes the run folder."""
        log.info("Calibrating and measuring.")
        recipe, models = self.recipe, []
        f1: dict[str, float] = {}
        held = (each for each in self.datasets if each.use != "train")
        samples = ((each, each.shard.leading(recipe.measured_words)) for each in held)
        sets = [
            (each, scoring.predictions(self.model, sample))
            for each, sample in samples
            if any(example.spans for example in sample)  # An F1 of nothing would read as 0.
        ]
        for name in recipe.readers:
            results = [(dataset, made[name]) for dataset, made in sets]
            manifest = measuring.with_results(self._manifest(name), self._trained, results)
            models.append(Weights.of(manifest, self.model.files(name)))
            prefix = f"{name}, " * (len(recipe.readers) > 1)
            f1 |= {prefix + k: v for k, v in measuring.summary(results, recipe.labels).items()}
        write_run(self._run, models, f1)
        return f1

    def _manifest(self, name: str) -> Manifest:
        recipe, lexicon, reader = self.recipe, self.model.lexicon, self.recipe.readers[name]
        network = network_entry(self._encoder, reader)
        return Manifest(
            format=MANIFEST_FORMAT,
            name=name,
            version=0,
            labels=recipe.labels,
            coarse=recipe.coarse,
            encoder=network["encoder"]["kind"],
            reader=reader.kind,
            network=network,
            dimension=dimension_of(lexicon),
            tables=dict(lexicon.tables),
            languages=dict(lexicon.languages),
            aliases=recipe.alignment.aliases,
            data=list(data_sources(recipe, self._trained)),
            probe=Probe(words=[], emissions=[]),
        )


def load_datasets(
    recipe: Recipe, data: Path, run: Path, start: ModelFolder | None
) -> list[Dataset]:
    """The corpora's parts, and the texts with their teachers' labels.

    The hardest text is that of which `start` is least sure, or else the default model.
    """
    ranker = UncertaintyRanker(start or ModelFolder.open(SMALL_MODEL))
    builder = DatasetBuilder(data, run, TagScheme(recipe.labels), ranker)
    datasets = list(builder.corpora(recipe.corpus))
    names = {each.teacher for each in recipe.text} - {""}
    teachers = {name: _teacher(name, recipe, datasets, data, run) for name in names}
    datasets += (own for e in recipe.text for own in builder.text(e, teachers.get(e.teacher)))
    if not any(each.use == "train" and each.from_stage == 1 for each in datasets):
        raise SetupError("The recipe has nothing to train on. Give a corpus `train`.")
    return datasets


def _teacher(name: str, recipe: Recipe, gold: Sequence[Dataset], data: Path, run: Path) -> Teacher:
    """A finished model, or one of the recipe's own, which is trained when a text first needs it."""
    if name not in recipe.teachers:
        return teacher_in(ModelFolder.open(name))
    own, own_run = with_labels(recipe.teachers[name], data), run / "teachers" / name

    def trained() -> Weights:
        log.info("Training the teacher %s.", name)
        train(own, data, own_run)
        return read_run(own_run)[-1]

    return teacher_of(digest(own, [each.shard.identity for each in gold]), own.labels, trained)


def data_sources(recipe: Recipe, trained: Sequence[Dataset]) -> Iterator[DataSource]:
    """What a manifest credits."""
    yield from (each.origin for each in trained if each.origin.use == "labels")
    yield from dict.fromkeys(
        DataSource(name=e.path, use="text", lang=e.lang, credit=e.credit, licence=e.licence)
        for e in recipe.text
    )
    if pattern := recipe.alignment.dictionaries:
        credit, licence = recipe.alignment.credit, recipe.alignment.licence
        yield DataSource(name=pattern, use="dictionaries", credit=credit, licence=licence)
    if isinstance(recipe.encoder, CodesRecipe) and recipe.encoder.gazetteer:
        yield DataSource(name="cities", use="dictionaries", credit="GeoNames", licence="CC BY")
        yield DataSource(name="countries", use="dictionaries", credit="CLDR", licence="Unicode")
    for e in recipe.encoder.lists if isinstance(recipe.encoder, CodesRecipe) else ():
        yield DataSource(name=e.path, use="dictionaries", credit=e.credit, licence=e.licence)
    for name in dict.fromkeys(each.teacher for each in recipe.text if each.teacher):
        encoder = recipe.teachers[name].encoder if name in recipe.teachers else None
        yield DataSource(name=getattr(encoder, "source", name), use="teacher")
