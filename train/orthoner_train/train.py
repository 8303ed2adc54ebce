"""`orthoner train`: from a recipe to a run folder."""

import logging
from pathlib import Path

from orthoner._model.folder import pack_alignment
from orthoner._model.manifest import DataSource, Manifest, Probe
from orthoner_train.augment import augmented
from orthoner_train.dataset import Dataset
from orthoner_train.dictionaries import load_dictionaries
from orthoner_train.examples import contents, load_corpora
from orthoner_train.languages import check_on_dev, fit_lexicon
from orthoner_train.recipe import Recipe, digest
from orthoner_train.run_folder import Trained, write_run
from orthoner_train.tables import load_tables
from orthoner_train.teacher import teacher_labelled
from orthoner_train.trainer import Trainer

log = logging.getLogger(__name__)


def train(recipe: Recipe, data: Path, run: Path) -> Trained:
    """Paths in the recipe are relative to `data`. Resumes from what `run` already holds."""
    labels, corpora = load_corpora(recipe, data)
    dictionaries = load_dictionaries(recipe.alignment, data)
    tables = load_tables(recipe.tables, data)
    for corpus in corpora:
        tables.name_for(corpus.recipe.lang)
    lexicon = fit_lexicon(tables, dictionaries, recipe.alignment.aliases)
    lexicon = check_on_dev(lexicon, corpora, labels, recipe.seed, run)

    examples = [each for corpus in corpora for each in corpus.train * corpus.recipe.repeat]
    if recipe.teacher is not None:
        examples += teacher_labelled(recipe.teacher, corpora, labels, recipe.seed, run / "teacher")
    aligned = {lang: pairs for lang, pairs in dictionaries.items() if lang in lexicon.languages}
    examples = augmented(examples, recipe.augment, aligned, recipe.seed)
    train_set = Dataset(examples, labels, lexicon)
    dev_sets = {c.recipe.path: Dataset(c.dev, labels, lexicon) for c in corpora if c.dev}

    log.info("Training on %s words.", f"{train_set.lengths.sum():,}")
    name = digest(recipe, tables.sources, lexicon.languages, contents(examples))
    trainer = Trainer(recipe.network, recipe.training, labels, recipe.seed)
    model = trainer.fit(train_set, dev_sets, run / f"checkpoint-{name}.pt")

    manifest = Manifest(
        name=recipe.name,
        version=0,
        labels=labels,
        dimension=train_set.dimension,
        tables=tables.sources,
        languages=dict(lexicon.languages),
        aliases=recipe.alignment.aliases,
        data=_data_sources(recipe),
        probe=Probe(words=[], emissions=[]),
    )
    dev_f1 = {path: round(model.f1(dev), 4) for path, dev in dev_sets.items()}
    trained = Trained(network=recipe.network, dev_f1=dev_f1, manifest=manifest)
    write_run(run, trained, model, pack_alignment(dict(lexicon.alignments), tables.projections))
    return trained


def _data_sources(recipe: Recipe) -> list[DataSource]:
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
