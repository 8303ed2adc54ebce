"""Trains, exports and scores variants of a recipe. Each result is kept, so a run can resume."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from benchmarks.scoring import corpus_items, pipeline_with, score, unrotated
from orthoner._base.structs import convert, read_toml
from orthoner._data.corpora.read import read_corpus
from orthoner._evaluation.predictions import ModelPredictor
from orthoner._evaluation.report import Report
from orthoner._model.folder import ModelFolder
from orthoner_train.data.examples import fractions_of
from orthoner_train.export.exporter import export
from orthoner_train.recipe import Recipe, digest
from orthoner_train.training import train

RECIPES = Path(__file__).parents[2] / "train" / "recipes"


def changed_recipe(name: str, **changes: Any) -> Recipe:
    """Tables in `changes` replace keys of the `encoder`, the `reader`, the `stage` and so on.

    Lists, such as `corpus`, are added to the recipe's.
    """
    values = read_toml(path := RECIPES / f"{name}.toml")
    [reader], [stage] = values["readers"].values(), values["stage"]
    sole = {"reader": reader, "stage": stage}
    for key, change in changes.items():
        if isinstance(change, dict):
            (sole[key] if key in sole else values.setdefault(key, {})).update(change)
        else:
            values[key] = [*values.get(key, []), *change]
    return convert(values, Recipe, path)


def cell(report: Report) -> str:
    return f"{report['token_weighted_f1']:.3f} / {report['entity']['micro']['f1']:.3f}"


@dataclass(frozen=True)
class Result:
    """`reports` are by language, and also by `LANG unaligned`."""

    recipe: Recipe
    run: Path
    reports: dict[str, Report]

    def cell(self, name: str) -> str:
        return cell(self.reports[name])


@dataclass(frozen=True)
class Lab:
    data: Path
    runs: Path
    plots: Path

    def result(self, name: str, **changes: Any) -> Result:
        """Of that recipe, with `changes` as `changed_recipe` takes them."""
        recipe = changed_recipe(name, **changes)
        run = self.runs / f"{name}-{digest(recipe)}"
        if not (run / "reports.json").exists():
            train(recipe, self.data, run)
            [folder] = map(ModelFolder.open, export(run, run / "repository"))
            (run / "reports.json").write_bytes(orjson.dumps(self._reports(recipe, folder)))
        return Result(recipe, run, orjson.loads((run / "reports.json").read_bytes()))

    def names(self) -> list[tuple[str, str]]:
        """The names of another English corpus, with their labels, stand in for a gazetteer."""
        sentences = read_corpus(self.data / "ner/wikineural/en-dev.tsv.gz")
        names = {(" ".join(s.tokens[a:b]), label) for s in sentences for a, b, label in s.spans}
        return sorted(names)

    def _reports(self, recipe: Recipe, folder: ModelFolder) -> dict[str, Report]:
        reports = {}
        for corpus in (each for each in recipe.corpus if each.test):
            items = corpus_items(self.data / corpus.path, corpus.lang, *fractions_of(corpus.test))
            variants = {corpus.lang: {}}
            if corpus.lang != "en":
                variants[f"{corpus.lang} unaligned"] = unrotated(folder.lexicon(), [corpus.lang])
            for name, changed in variants.items():
                predictor = ModelPredictor(pipeline_with(folder, changed))
                reports[name] = score(predictor, items, corpus.lang)
        return reports
