"""The ROC curves and the grid of Rakha and Abbas."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import auc, roc_curve

from benchmarks.papers.lab import Result
from orthoner_train import scoring
from orthoner_train.data.corpora import corpus_files
from orthoner_train.data.examples import within_window
from orthoner_train.networks.restoring import restored
from orthoner_train.run_folder import read_run

_NAMES = {"en": "English", "ar": "Arabic, aligned"}


def draw_roc(result: Result, data: Path, path: Path) -> dict[str, dict[str, float]]:
    """Each label against the rest, by token. Returns the areas, by language and label."""
    [model] = map(restored, read_run(result.run))
    tests = [file for file in corpus_files(result.recipe.corpus, data) if file.entry.test]
    figure, areas = Figure(figsize=(10, 4.5), layout="constrained"), {}
    for axes, file in zip(figure.subplots(1, len(tests)), tests, strict=True):
        whole = file.examples(file.entry.test, model.labels)
        examples = [part for example in whole for part in within_window(example)]
        [emissions] = scoring.emissions(model, examples).values()
        lengths = np.array([len(each.words) for each in examples])
        _, odds = model.crf.decoder().decoded(emissions, lengths, with_odds=True)
        gold = (model.tags.evidence_of(examples).argmax(1) - 1) // 2
        own = areas[file.entry.lang] = {}
        for index, label in enumerate(model.labels):
            false, true, _ = roc_curve(gold == index, odds[:, index])
            own[label] = auc(false, true)
            axes.plot(false, true, label=f"{label}, AUC {own[label]:.3f}")
        axes.plot([0, 1], [0, 1], color="#bbb", linestyle=":")
        axes.set(
            title=_NAMES[file.entry.lang],
            xlabel="False positive rate",
            ylabel="True positive rate",
        )
        axes.legend(loc="lower right")
    figure.savefig(path, dpi=80)
    return areas


def draw_grid(results: Mapping[str, Mapping[int, Result]], path: Path) -> None:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    for axes, (lang, title) in zip(figure.subplots(1, 2), _NAMES.items(), strict=True):
        for kind, by_units in results.items():
            scores = [each.reports[lang]["token_weighted_f1"] for each in by_units.values()]
            axes.plot(list(map(str, by_units)), scores, marker="o", label=kind)
        axes.set(title=title, xlabel="Units", ylabel="Token F1, weighted")
        axes.legend()
    figure.savefig(path, dpi=80)
