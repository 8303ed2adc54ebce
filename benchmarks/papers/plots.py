"""The ROC curves and the grid of Rakha and Abbas."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from sklearn.metrics import auc, roc_curve

from benchmarks.papers.lab import Result
from orthoner._model.folder import ModelFolder
from orthoner_train.dataset import Dataset
from orthoner_train.examples import load_corpora
from orthoner_train.network.tagger import CrfTagger
from orthoner_train.run_folder import read_run

_NAMES = {"en": "English", "ar": "Arabic, aligned"}


def draw_roc(result: Result, data: Path, path: Path) -> dict[str, dict[str, float]]:
    """Each label against the rest, by token. Returns the areas, by language and label."""
    model = read_run(result.run)[1]
    lexicon = ModelFolder.open(result.run / "repository" / result.recipe.name).lexicon()
    tests = [corpus for corpus in load_corpora(result.recipe, data)[1] if corpus.test]
    figure, areas = Figure(figsize=(10, 4.5), layout="constrained"), {}
    for axes, corpus in zip(figure.subplots(1, len(tests)), tests, strict=True):
        gold, marginals = _marginals(model, Dataset(corpus.test, model.labels, lexicon))
        own = areas[corpus.recipe.lang] = {}
        for index, label in enumerate(model.labels):
            tags = [2 * index + 1, 2 * index + 2]
            false, true, _ = roc_curve(np.isin(gold, tags), marginals[:, tags].sum(axis=1))
            own[label] = auc(false, true)
            axes.plot(false, true, label=f"{label}, AUC {own[label]:.3f}")
        axes.plot([0, 1], [0, 1], color="#bbb", linestyle=":")
        axes.set(
            title=_NAMES[corpus.recipe.lang],
            xlabel="False positive rate",
            ylabel="True positive rate",
        )
        axes.legend(loc="lower right")
    figure.savefig(path, dpi=80)
    return areas


def _marginals(model: CrfTagger, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Each token's gold tag and its tags' probabilities, which are the partition's gradient."""
    gold, marginals = [], []
    for members in data.plan(4000, np.random.default_rng(0)):
        batch = data.batch(members, torch.device("cpu"))
        emissions = model.network(*batch[:3]).detach().requires_grad_()
        model.crf.log_partition(emissions, batch.lengths[:, 0]).sum().backward()
        is_token = torch.arange(emissions.shape[1]) < batch.lengths
        gold.append(batch.evidence.argmax(2)[is_token].numpy())
        marginals.append(emissions.grad[is_token].numpy())
    return np.concatenate(gold), np.concatenate(marginals)


def draw_grid(results: Mapping[str, Mapping[int, Result]], path: Path) -> None:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    for axes, (lang, title) in zip(figure.subplots(1, 2), _NAMES.items(), strict=True):
        for kind, by_units in results.items():
            scores = [each.reports[lang]["token_weighted_f1"] for each in by_units.values()]
            axes.plot(list(map(str, by_units)), scores, marker="o", label=kind)
        axes.set(title=title, xlabel="Units", ylabel="Token F1, weighted")
        axes.legend()
    figure.savefig(path, dpi=80)
