"""`orthoner train`: from a recipe to a run folder."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

import msgspec
import torch

from orthoner._model.folder import pack_alignment
from orthoner._model.lexicon import Lexicon
from orthoner._model.manifest import DataSource, Language, Manifest, Probe
from orthoner_train.alignment.dictionaries import load_dictionaries, true_cased
from orthoner_train.augment.epochs import Epochs, Weighted
from orthoner_train.calibration import calibrate
from orthoner_train.dataset import Dataset
from orthoner_train.examples import Corpus, contents, load_corpora
from orthoner_train.languages import check_on_dev, fit_lexicon, with_training
from orthoner_train.network.tagger import CrfTagger
from orthoner_train.recipe import Recipe, digest
from orthoner_train.run_folder import Trained, write_run
from orthoner_train.tables import load_tables
from orthoner_train.teacher import teacher_labelled
from orthoner_train.trainer import Trainer
from orthoner_train.word_lists import capital_shares, word_lists

log = logging.getLogger(__name__)


def train(recipe: Recipe, data: Path, run: Path) -> Trained:
    """Paths in the recipe are relative to `data`. Resumes from what `run` already holds."""
    labels, corpora = load_corpora(recipe, data)
    dictionaries = load_dictionaries(recipe.alignment, data)
    if recipe.alignment.true_case:
        shares = capital_shares(chain.from_iterable(corpus.train for corpus in corpora), [])
        dictionaries = {lang: true_cased(pairs, shares) for lang, pairs in dictionaries.items()}
    tables = load_tables(recipe.tables, data)
    for corpus in corpora:
        tables.name_for(corpus.recipe.lang)
    lexicon = fit_lexicon(tables, dictionaries, recipe.alignment, data)
    if not recipe.alignment.plain:
        lexicon = check_on_dev(lexicon, corpora, labels, recipe.seed, run)

    parts: list[Weighted] = [(corpus.train, corpus.recipe.repeat) for corpus in corpora]
    if recipe.teacher is not None:
        taught = teacher_labelled(recipe.teacher, corpora, labels, recipe.seed, run / "teacher")
        parts += zip(taught, (corpus.recipe.repeat for corpus in corpora), strict=True)
    aligned = {lang: pairs for lang, pairs in dictionaries.items() if lang in lexicon.languages}
    epochs = Epochs(parts, recipe.augment, aligned, recipe.seed)
    lexicon = with_training(lexicon, epochs.originals, epochs.translators)
    data_for = datasets(epochs, labels, lexicon)
    log.info("Training on %s words an epoch.", f"{data_for(0).lengths.sum():,}")

    lists = word_lists(recipe.network, data_for(0), chain.from_iterable(aligned.values()), data)
    torch.manual_seed(recipe.seed)
    model = CrfTagger(recipe.network, data_for(0).dimension, labels, lists)
    name = digest(recipe, tables.sources, lexicon.languages, contents(epochs.originals))
    dev = [Dataset(corpus.dev, labels, lexicon) for corpus in corpora if corpus.dev]
    Trainer(recipe.training, recipe.seed).fit(model, data_for, dev, run / f"checkpoint-{name}.pt")

    fitting = [c.dev for c in corpora if c.dev and not c.recipe.measure_only]
    measured = measure(model, corpora, lexicon)
    manifest = Manifest(
        name=recipe.name,
        version=0,
        labels=labels,
        dimension=dev[0].dimension,
        tables=tables.sources,
        languages=with_measurements(lexicon.languages, corpora, measured),
        aliases=recipe.alignment.aliases,
        data=data_sources(recipe),
        network=msgspec.to_builtins(recipe.network),
        calibration=calibrate(model, [Dataset(each, labels, lexicon) for each in fitting]),
        probe=Probe(words=[], emissions=[]),
    )
    trained = Trained(f1=measured, manifest=manifest)
    write_run(run, trained, model, pack_alignment(dict(lexicon.alignments), tables.projections))
    return trained


def datasets(epochs: Epochs, labels: list[str], lexicon: Lexicon) -> Callable[[int], Dataset]:
    return lru_cache(1)(lambda epoch: Dataset(epochs.examples(epoch), labels, lexicon))


def measure(model: CrfTagger, corpora: Sequence[Corpus], lexicon: Lexicon) -> dict[str, float]:
    return {
        corpus.recipe.path: round(model.f1(Dataset(examples, model.labels, lexicon)), 4)
        for corpus in corpora
        if (examples := corpus.dev or corpus.test)
    }


def with_measurements(
    languages: Mapping[str, Language], corpora: Sequence[Corpus], f1: Mapping[str, float]
) -> dict[str, Language]:
    def measured(lang: str) -> dict[str, float]:
        paths = (corpus.recipe.path for corpus in corpora if corpus.recipe.lang == lang)
        return {path: f1[path] for path in paths if path in f1}

    replace = msgspec.structs.replace
    return {lang: replace(each, measured_f1=measured(lang)) for lang, each in languages.items()}


def data_sources(recipe: Recipe) -> list[DataSource]:
    sources = [
        DataSource(
            name=corpus.path,
            use="labels" if corpus.train else "text",
            lang=corpus.lang,
            credit=corpus.credit,
            licence=corpus.licence,
        )
        for corpus in recipe.corpus
        if corpus.train or corpus.text
    ]
    if pattern := recipe.alignment.dictionaries:
        credit, licence = recipe.alignment.credit, recipe.alignment.licence
        sources.append(DataSource(name=pattern, use="dictionaries", credit=credit, licence=licence))
    if recipe.teacher is not None:
        sources.append(DataSource(name=recipe.teacher.model, use="teacher"))
    return sources
