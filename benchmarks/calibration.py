"""The `calibration` of a manifest, for a model that will mostly read unfamiliar text.

Such text is harder than a corpus's own dev part. So this fits on the harder half of the open
corpora's dev files, as the small model ranks them.
"""

from pathlib import Path

import typer
from msgspec.structs import replace

from benchmarks.accuracy import pipeline_for
from benchmarks.described import described_sets
from orthoner._engines.loading import load_model
from orthoner._language.langid import LangidIdentifier
from orthoner._model.folder import SMALL_MODEL, XL_MODEL, ModelFolder
from orthoner._model.manifest import Calibration
from orthoner._model.settings import ModelSettings
from orthoner._pipeline.pipeline import Pipeline, Reading
from orthoner_train.calibration import fitted


def main(data: Path, model: str = XL_MODEL, sentences: int = 60) -> None:
    """DATA is the folder of corpora. `sentences` samples each file."""
    small = pipeline_for(SMALL_MODEL)
    sets = [each for each in described_sets(data, "dev") if each.role == "train"]
    sets.sort(key=lambda each: each.sampled(300).scored(small).f1())
    loaded = load_model(ModelSettings(), ModelFolder.open(model))
    plain = loaded._replace(manifest=replace(loaded.manifest, calibration=Calibration()))
    pipeline = Pipeline(plain, LangidIdentifier(), reading=Reading(is_consistent=False))
    harder = sets[: len(sets) // 2]
    print(fitted(each.sampled(sentences).scored(pipeline).verdicts for each in harder))


if __name__ == "__main__":
    typer.run(main)
