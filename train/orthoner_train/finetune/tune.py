"""`orthoner train --from`: tunes a finished model of any kind, and holds it to what it knew."""

import logging
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
from msgspec.structs import replace

from orthoner._base.errors import SetupError
from orthoner._model.folder import ModelFolder
from orthoner._model.manifest import DataSource, Manifest
from orthoner_train import scoring
from orthoner_train.data.corpora import with_labels
from orthoner_train.data.datasets import Dataset
from orthoner_train.data.examples import Example
from orthoner_train.data.mixture import Mixture
from orthoner_train.data.tags import UNKNOWN
from orthoner_train.devices import best_device
from orthoner_train.finetune.defaults import usual_recipe
from orthoner_train.finetune.effect import Comparison, HeldOut
from orthoner_train.finetune.files import Files, read_files
from orthoner_train.finetune.rehearsal import Rehearsal, rehearsed_words
from orthoner_train.finetune.teaching import Teaching
from orthoner_train.finetune.verdict import Row, Verdict
from orthoner_train.networks.restoring import network_of, restored, weights_in
from orthoner_train.networks.tagger import Tagger
from orthoner_train.objectives import Anchor, anchored_loss
from orthoner_train.recipe import Recipe
from orthoner_train.recipe_file import check_recipe
from orthoner_train.run_folder import Weights, write_run
from orthoner_train.stages import Stages
from orthoner_train.training import data_sources, load_datasets

log = logging.getLogger(__name__)

_SCORED_WORDS = 20_000  # of each dataset, after each epoch
_FITTED_F1 = 0.95  # A better fit is no reason to go on.
_SURELY_LEARNED = 0.3  # as the low end of a held-out interval


def tune_by_recipe(base: ModelFolder, recipe: Recipe, data: Path, run: Path) -> Verdict:
    if recipe.encoder is not None:
        raise SetupError("With --from, a recipe has no `encoder` or `tables`. Drop them.")
    check_recipe(recipe, network_of(base.manifest)[0])
    recipe = with_labels(recipe, data, base.manifest.labels)
    return tune(base, recipe, load_datasets(recipe, data, run, base), run)


def tune_on_files(
    base: ModelFolder,
    files: Files,
    name: str,
    run: Path,
    epochs: int | None = None,
    learning_rate: float | None = None,
    teaching: Teaching | None = None,
) -> Verdict:
    teacher = teaching.weights.manifest if teaching else None
    labels, datasets = read_files(files, base, run, teacher.labels if teacher else ())
    if teaching:
        datasets += teaching.datasets(base, labels, datasets, run)
    if not any(each.use == "train" and each.from_stage == 1 for each in datasets):
        raise SetupError("The files have no word to train on. Check --text-field and --held-out.")
    encoder = base.manifest.encoder
    recipe, datasets = usual_recipe(encoder, name, labels, datasets, epochs, learning_rate)
    # What the user holds out only measures.
    watched = [each for each in datasets if files.held_out is None or each.use != "dev"]
    verdict = tune(base, recipe, datasets, run, teacher, watched)
    learned_by_teacher = {each.name for each in teacher.data} if teacher else set()
    if shared := sorted(learned_by_teacher.intersection(each.name for each in files.labelled)):
        verdict.notes.append(
            f"The teacher learned from {', '.join(shared)} too, so the held-out figures are "
            "too good. Score new documents with `orthoner evaluate`."
        )
    return verdict


def tune(
    base: ModelFolder,
    recipe: Recipe,
    datasets: Sequence[Dataset],
    run: Path,
    teacher: Manifest | None = None,
    watched: Sequence[Dataset] = (),
) -> Verdict:
    """Writes the run folder. The tables, matrices, CRF and calibration stay the base's.

    The recipe's labels begin with the base's. Early stopping follows the fit and the F1 of the
    `watched` datasets, or else the dev sets' F1.
    """
    old, start = base.manifest, restored(weights_in(base)).to(best_device())
    for lang in {each.shard.lang for each in datasets}:
        if not start.lexicon.supports(lang):
            raise SetupError(f"{old.name} has no vectors for {lang!r}. See `orthoner align add`.")
    if new := recipe.labels[len(old.labels) :]:
        log.info("New labels: %s.", ", ".join(new))
    trained = [each for each in datasets if each.use == "train"]
    gold = (example for e in trained if e.origin.use == "labels" for example in e.shard)
    marked = {span.label for example in gold for span in example.spans} - {UNKNOWN}
    manifest = _tuned_manifest(old, recipe, trained, marked, teacher)
    model, comparison = start.with_labels(recipe.labels), Comparison(start, manifest.coarse)
    model.crf.requires_grad_(False)
    rehearsal = Rehearsal(base, datasets)

    def draw(mixture: Mixture, words: int, chance: np.random.Generator) -> list[Example]:
        labelled = mixture.epochs(round(words / (1 + rehearsed_words(old))), chance)
        return labelled + rehearsal.beside(labelled, chance)

    kept = [each.shard.identity for each in datasets if each.use == "keep"]
    stages = Stages(recipe, datasets, run, (old.checksums, kept))
    wanted = [label for label in recipe.labels if label in marked or label in new]
    score = _scorer(watched, wanted) if watched else None
    learns_held_out = any(e.from_stage > 1 and e.origin.use == "labels" for e in trained)
    held: HeldOut | None = None
    for _ in stages.steps(model, partial(anchored_loss, Anchor(start)), draw, score):
        if learns_held_out and held is None:
            held = comparison.held_out(model, datasets)

    weights = Weights.of(manifest, model.files(old.name))
    stored = restored(weights).to(best_device())  # with its tables rounded
    held = held or comparison.held_out(stored, datasets)
    languages = {
        lang: replace(entry, measured_f1=held.f1_by_language.get(lang, {}))
        for lang, entry in manifest.languages.items()
    }
    write_run(run, [weights._replace(manifest=replace(manifest, languages=languages))], held.f1)
    by_label = {label: held.by_label[label] for label in wanted}
    early = [each.shard for each in trained if each.from_stage == 1]
    for label in new:
        if not any(shard.name_weights({label: 1}).any() for shard in early):
            by_label[label] = Row(label, 0, 0, 0)  # It was scored before it was ever taught.
    in_doubt = (label for label in new if by_label[label].interval[0] < _SURELY_LEARNED)
    fit = {label: comparison.fit(stored, datasets, label) for label in in_doubt}
    verdict = Verdict(held.rows, comparison.general(stored), held.f1, by_label, fit)
    if learns_held_out and held.rows:
        verdict.notes.append("The held-out part was scored first, and then learned too.")
    return verdict


def _scorer(datasets: Sequence[Dataset], labels: Sequence[str]) -> Callable[[Tagger], float]:
    """For early stopping: it rises until the data is fitted and the held-out F1 stands still.

    Each label counts alike, so that a rare one is waited for.
    """

    def mean_f1(model: Tagger, use: str) -> float:
        own = (each.shard for each in datasets if each.use == use and each.from_stage == 1)
        examples = [example for shard in own for example in shard.leading(_SCORED_WORDS)]
        [made] = scoring.predictions(model, examples).values()
        counts = scoring.counted(made)
        groups = [[label] for label in labels if counts.gold[label]] or [model.labels]
        return fmean(counts.figures(each)["f1"] for each in groups)

    return lambda model: round(
        (min(mean_f1(model, "train"), _FITTED_F1) + mean_f1(model, "dev")) / 2, 2
    )


def _tuned_manifest(
    old: Manifest,
    recipe: Recipe,
    trained: Sequence[Dataset],
    marked: Collection[str],
    teacher: Manifest | None,
) -> Manifest:
    """A fine label that the user marks, or that the teacher shows, is shown as itself."""
    shown = {*marked, *(set(teacher.labels) - teacher.coarse.keys() if teacher else ())}
    sources = list(data_sources(recipe, trained))
    if teacher:
        sources += (each.origin for each in trained if each.origin.use == "text")
        sources.append(DataSource(name=teacher.name, use="teacher"))
    return replace(
        old,
        name=recipe.name,
        # Under the base's name, no result may claim the base's version.
        version=old.version if recipe.name == old.name else 0,
        labels=recipe.labels,
        coarse={fine: coarse for fine, coarse in old.coarse.items() if fine not in shown},
        data=[*old.data, *dict.fromkeys(sources)],
        shares="",
        measured={},
    )
