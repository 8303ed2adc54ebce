"""`orthoner train --from`: tunes a finished model of any kind, and holds it to what it knew."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from orthoner._base.errors import SetupError
from orthoner._model.folder import ModelFolder
from orthoner._model.manifest import Manifest
from orthoner_train.data.corpora import with_labels
from orthoner_train.data.datasets import Dataset
from orthoner_train.data.examples import Example
from orthoner_train.data.mixture import Mixture
from orthoner_train.devices import best_device
from orthoner_train.finetune.effect import Effect, effect_of
from orthoner_train.finetune.files import Files, read_files
from orthoner_train.finetune.rehearsal import Rehearsal, rehearsed_words
from orthoner_train.networks.restoring import network_of, restored, weights_in
from orthoner_train.objectives import anchored_loss
from orthoner_train.recipe import AugmentRecipe, CorpusRecipe, Recipe, StageRecipe
from orthoner_train.recipe_file import check_recipe, overridden
from orthoner_train.run_folder import Weights, write_run
from orthoner_train.stages import Stages
from orthoner_train.training import data_sources, load_datasets

log = logging.getLogger(__name__)

# By the encoder's kind. Small files get more epochs, as many as make `words`: the labels are
# learned early, and the later steps undo the drift.
_USUAL_STAGES = {
    "codes": StageRecipe(epochs=6, words=540_000, batch_words=600, learning_rate=0.001),
    "vectors": StageRecipe(epochs=10, words=90_000, batch_words=150, learning_rate=0.002),
    "transformer": StageRecipe(epochs=3, words=8000, batch_words=150, learning_rate=0.0006),
}
_USUAL_AUGMENT = AugmentRecipe(recased=0.1, swapped_names=0.5)


def tune_by_recipe(base: ModelFolder, recipe: Recipe, data: Path, run: Path) -> Effect:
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
) -> Effect:
    labels, datasets = read_files(files, base, run)
    recipe = usual_recipe(base.manifest, name, labels, datasets)
    return tune(base, overridden(recipe, epochs, learning_rate), datasets, run)


def usual_recipe(
    base: Manifest, name: str, labels: list[str], datasets: Sequence[Dataset]
) -> Recipe:
    """The recipe for a user's files."""
    trained = [each for each in datasets if each.use == "train"]
    stage = _USUAL_STAGES[base.encoder]
    epoch = sum(each.shard.size for each in trained) * (1 + rehearsed_words(base))
    is_small = stage.epochs * epoch < stage.words
    return Recipe(
        name=name,
        labels=labels,
        corpus=[CorpusRecipe(path=e.origin.name, lang=e.shard.lang, train=True) for e in trained],
        stage=[replace(stage, epochs=0) if is_small else replace(stage, words=0)],
        augment=_USUAL_AUGMENT,
    )


def tune(base: ModelFolder, recipe: Recipe, datasets: Sequence[Dataset], run: Path) -> Effect:
    """Writes the run folder. The tables, matrices, CRF and calibration stay the base's.

    The recipe's labels begin with the base's.
    """
    old, start = base.manifest, restored(weights_in(base)).to(best_device())
    for lang in {each.shard.lang for each in datasets}:
        if not start.lexicon.supports(lang):
            raise SetupError(f"{old.name} has no vectors for {lang!r}. See `orthoner align add`.")
    if new := recipe.labels[len(old.labels) :]:
        log.info("New labels: %s.", ", ".join(new))
    model = start.with_labels(recipe.labels)
    model.crf.requires_grad_(False)
    rehearsal = Rehearsal(base, datasets)

    def draw(mixture: Mixture, words: int, chance: np.random.Generator) -> list[Example]:
        labelled = mixture.epochs(round(words / (1 + rehearsed_words(old))), chance)
        return labelled + rehearsal.beside(labelled, chance)

    kept = [each.shard.identity for each in datasets if each.use == "keep"]
    stages = Stages(recipe, datasets, run, (old.checksums, kept))
    stages.fit(model, partial(anchored_loss, start), draw)

    manifest = _tuned_manifest(old, recipe, [each for each in datasets if each.use == "train"])
    weights = Weights.of(manifest, model.files(old.name))
    # Measured as it is stored, with its tables rounded.
    effect = effect_of(start, restored(weights).to(best_device()), manifest.coarse, datasets)
    languages = {
        lang: replace(entry, measured_f1=effect.f1_by_language.get(lang, {}))
        for lang, entry in manifest.languages.items()
    }
    write_run(run, [weights._replace(manifest=replace(manifest, languages=languages))], effect.f1)
    return effect


def _tuned_manifest(old: Manifest, recipe: Recipe, trained: Sequence[Dataset]) -> Manifest:
    gold = (each.shard for each in trained if each.origin.use == "labels")
    marked = {span.label for shard in gold for example in shard for span in example.spans}
    return replace(
        old,
        name=recipe.name,
        # Under the base's name, no result may claim the base's version.
        version=old.version if recipe.name == old.name else 0,
        labels=recipe.labels,
        coarse={fine: shown for fine, shown in old.coarse.items() if fine not in marked},
        data=[*old.data, *data_sources(recipe, trained)],
        shares="",
        measured={},
    )
