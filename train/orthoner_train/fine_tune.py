"""`orthoner train --from` a model of format 1."""

import logging
from dataclasses import replace
from pathlib import Path

import msgspec
import torch

from orthoner._base.errors import SetupError
from orthoner._data.corpora.labelled import Span
from orthoner._model import folder as layout
from orthoner._model.folder import ModelFolder
from orthoner._model.lexicon import Lexicon
from orthoner._model.manifest import Calibration, Manifest
from orthoner_train.augment.epochs import Epochs
from orthoner_train.calibration import calibrate
from orthoner_train.copies import loaded
from orthoner_train.dataset import Dataset
from orthoner_train.examples import Corpus, Example, contents, load_corpora
from orthoner_train.network.tagger import CrfTagger
from orthoner_train.recipe import AugmentRecipe, CorpusRecipe, Recipe, TrainingRecipe, digest
from orthoner_train.run_folder import Trained, restored, write_run
from orthoner_train.train import data_sources, datasets, measure, with_measurements
from orthoner_train.trainer import Trainer

log = logging.getLogger(__name__)

_STEPS_AN_EPOCH = 40  # at least, so that a small corpus is learned too
_NEW_TAG_BIAS = -3.0


def recipe_for(
    corpus: Path, lang: str, name: str, tag_names: str = "", gold_offsets: str = ""
) -> Recipe:
    """For one file of labels. Its last tenth decides when to stop."""
    # A recipe's paths start at the file of labels, and the flag's at the working folder.
    names = str(Path(tag_names).resolve()) if tag_names and "," not in tag_names else tag_names
    entry = CorpusRecipe(
        path=corpus.name,
        lang=lang,
        train=(0, 0.9),
        dev=(0.9, 1),
        tag_names=names or msgspec.UNSET,
        gold_offsets=gold_offsets or msgspec.UNSET,
    )
    return Recipe(
        name=name,
        corpus=[entry],
        training=TrainingRecipe(epochs=10, patience=4, learning_rate=0.002),
        augment=AugmentRecipe(recased=0.1, swapped_names=0.5),
    )


def fine_tune(base: ModelFolder, recipe: Recipe, data: Path, run: Path) -> Trained:
    """The vectors, matrices and network are the base's. New labels are added to its own."""
    old, lexicon = base.manifest, base.lexicon()
    log.warning(
        "%s has format 1, which forgets as it is tuned. Run `orthoner compare` on other text "
        "afterwards, or tune %s instead.",
        old.name,
        layout.SMALL_MODEL,
    )
    labels, corpora = corpora_for(old, lexicon, recipe, data)
    weights = _weights_of(base)
    model = restored(old, weights)
    parts = [(_completed(c.train, model, lexicon), c.recipe.repeat) for c in corpora if c.train]
    epochs = Epochs(parts, recipe.augment, {}, recipe.seed)
    data_for = datasets(epochs, labels, lexicon)
    fitting = min(
        recipe.training.batch_words, 1 + int(data_for(0).lengths.sum()) // _STEPS_AN_EPOCH
    )
    schedule = msgspec.structs.replace(recipe.training, batch_words=fitting)
    manifest = msgspec.structs.replace(old, name=recipe.name, labels=labels)
    torch.manual_seed(recipe.seed)
    model = restored(manifest, _widened(weights, 2 * (len(labels) - len(old.labels))))
    dev = [Dataset(corpus.dev, labels, lexicon) for corpus in corpora if corpus.dev]
    name = digest(recipe, old.checksums, contents(epochs.originals))
    Trainer(schedule, recipe.seed).fit(model, data_for, dev, run / f"checkpoint-{name}.pt")

    f1 = measure(model, corpora, lexicon)
    calibration = calibrate(model, dev)
    manifest = msgspec.structs.replace(
        tuned_manifest(old, recipe, labels, corpora, f1),
        calibration=old.calibration if calibration == Calibration() else calibration,
    )
    trained = Trained(f1=f1, manifest=manifest)
    write_run(run, trained, model, base.arrays(layout.ALIGNMENT_FILE))
    return trained


def corpora_for(
    old: Manifest, lexicon: Lexicon, recipe: Recipe, data: Path
) -> tuple[list[str], list[Corpus]]:
    if (
        recipe.tables
        or recipe.teacher
        or recipe.alignment.dictionaries
        or recipe.alignment.matrices
    ):
        raise SetupError(
            "With --from, a recipe has no `tables`, `alignment` or `teacher`. Drop them."
        )
    labels, corpora = load_corpora(recipe, data, old.labels)
    for corpus in corpora:
        if not lexicon.supports(corpus.recipe.lang):
            raise SetupError(
                f"{old.name} has no vectors for {corpus.recipe.lang!r}. See `orthoner align add`."
            )
    return labels, corpora


def tuned_manifest(
    old: Manifest, recipe: Recipe, labels: list[str], corpora: list[Corpus], f1: dict[str, float]
) -> Manifest:
    return msgspec.structs.replace(
        old,
        name=recipe.name,
        # Under the base's name, no result may claim the base's version.
        version=old.version if recipe.name == old.name else 0,
        labels=labels,
        languages=with_measurements(old.languages, corpora, f1),
        data=old.data + data_sources(recipe),
    )


def _weights_of(base: ModelFolder) -> dict[str, torch.Tensor]:
    network, crf = loaded(base.read(layout.TORCHSCRIPT_FILE)), base.arrays(layout.CRF_FILE)
    weights = {f"network.{name}": tensor for name, tensor in network.state_dict().items()}
    return weights | {f"crf.{name}": torch.tensor(array) for name, array in crf.items()}


def _widened(weights: dict[str, torch.Tensor], tags: int) -> dict[str, torch.Tensor]:
    """With that many more tags, which start out unlikely."""
    paddings = {
        "network.context.output.weight": (0, 0, 0, tags),
        "network.context.output.bias": (0, tags),
        "crf.start": (0, tags),
        "crf.end": (0, tags),
        "crf.transitions": (0, tags, 0, tags),
    }
    return weights | {
        name: torch.nn.functional.pad(weights[name], sides, value=_NEW_TAG_BIAS * ("bias" in name))
        for name, sides in paddings.items()
    }


def _completed(examples: list[Example], base: CrfTagger, lexicon: Lexicon) -> list[Example]:
    """The base's own spans fill in the labels that the user never marks, so that they last."""
    plain = [replace(example, spans=[], unmarked=frozenset()) for example in examples]
    windowed = Dataset(plain, base.labels, lexicon)
    guesses = dict(base.predictions(windowed))
    completed, part = [], 0
    for example in examples:
        spans, shift = list(example.spans), 0
        taken = {index for start, end, _ in spans for index in range(start, end)}
        while shift < len(example.words):
            for start, end, label in guesses[part]:
                if label in example.unmarked and taken.isdisjoint(
                    range(shift + start, shift + end)
                ):
                    spans.append(Span(shift + start, shift + end, label))
            shift += int(windowed.lengths[part])
            part += 1
        silent = example.unmarked - set(base.labels)
        completed.append(replace(example, spans=sorted(spans), unmarked=silent))
    return completed
