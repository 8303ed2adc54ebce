"""The `doubts` of a model's manifest, from which `--cascade-share` takes its threshold."""

from pathlib import Path

import numpy as np
import typer

from benchmarks.described import DescribedSet, described_sets
from orthoner._base.arrays import Floats, Ints
from orthoner._engines.loading import Model, load_model
from orthoner._model.folder import SMALL_MODEL, ModelFolder
from orthoner._model.label_set import LabelSet
from orthoner._model.settings import ModelSettings
from orthoner._pipeline.cascade import doubts
from orthoner._pipeline.reading import ChunkReader
from orthoner._pipeline.spans import Group, chunks_of
from orthoner._pipeline.statistics import Statistics
from orthoner._text.batch import TextBatch


def doubts_of(model: Model, dev: DescribedSet) -> tuple[Floats, Ints]:
    """Each sentence's doubt and length."""
    labels = LabelSet(model.manifest, "coarse")
    reader = ChunkReader(model, labels, Statistics(), with_odds=True)
    chunks = chunks_of(Group(TextBatch(dev.texts), [dev.lang] * len(dev.texts)))
    found = [
        (doubts(chunk, decoded, labels), chunk.lengths) for chunk, _, decoded in reader.read(chunks)
    ]
    own, lengths = map(np.concatenate, zip(*found, strict=True))
    return own, lengths


def main(data: Path, model: str = SMALL_MODEL) -> None:
    """DATA is the folder of corpora. Each dev file weighs the same, and its labels play no part."""
    loaded = load_model(ModelSettings(), ModelFolder.open(model))
    found = [doubts_of(loaded, each) for each in described_sets(data, "dev")]
    values = np.concatenate([own for own, _ in found])
    weights = np.concatenate([lengths / lengths.sum() for _, lengths in found])
    marks = np.quantile(values, np.linspace(1, 0, 11), weights=weights, method="inverted_cdf")
    print([float(f"{each:.3g}") for each in marks])


if __name__ == "__main__":
    typer.run(main)
