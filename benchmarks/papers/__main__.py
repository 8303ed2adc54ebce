"""Runs experiments, and prints their tables. A cell is token F1 (weighted) / entity F1."""

import csv
from pathlib import Path
from typing import Annotated, Literal

import typer

from benchmarks.papers import plots
from benchmarks.papers.lab import RECIPES, Lab, cell
from benchmarks.papers.trials.recipe import read_trials
from benchmarks.papers.trials.runner import Runner
from benchmarks.tables import print_table
from orthoner._service.process import set_up_logging

_UNITS = (32, 64, 128, 256)
_FIGURES = ("precision", "recall", "f1")


def _gazetteer(lab: Lab) -> str:
    path = (lab.runs / "gazetteer.csv").absolute()
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(lab.names())
    return str(path)


def tables(lab: Lab, recipe: str) -> None:
    result = lab.result(recipe)
    areas = plots.draw_roc(result, lab.data, lab.plots / "roc.png")
    for name in ("en", "ar unaligned", "ar"):
        tokens, entities = (result.reports[name][level] for level in ("token", "entity"))
        rows = [
            [
                label,
                *(
                    f"{each['labels'][label][key]:.2f}"
                    for each in (tokens, entities)
                    for key in _FIGURES
                ),
            ]
            for label in tokens["labels"]
        ]
        supports = {label: row["support"] for label, row in tokens["labels"].items()}
        means = [
            sum(tokens["labels"][label][key] * n for label, n in supports.items())
            / sum(supports.values())
            for key in _FIGURES
        ]
        rows.append(["All", *(f"{x:.2f}" for x in [*means, *map(entities["micro"].get, _FIGURES)])])
        print(f"{name}: {result.cell(name)}; AUC {areas.get(name)}")
        print_table(["Label", "Token P", "R", "F1", "Entity P", "R", "F1"], rows)


def grid(lab: Lab, recipe: str) -> None:
    results = {
        name: {
            units: lab.result(
                recipe, stage={"epochs": 3}, reader={"kind": name.lower(), "hidden": units}
            )
            for units in _UNITS
        }
        for name in ("LSTM", "BiLSTM")
    }
    plots.draw_grid(results, lab.plots / "grid.png")
    rows = [
        [f"{kind} {units}", each.cell("en"), each.cell("ar")]
        for kind, by_units in results.items()
        for units, each in by_units.items()
    ]
    print_table(["Network", "English", "Arabic, aligned"], rows)


def monolingual(lab: Lab, recipe: str) -> None:
    result = lab.result("monolingual")
    print_table(["Test", "F1"], [[name, result.cell(name)] for name in result.reports])


def window(lab: Lab, recipe: str) -> None:
    rungs = {
        "random": {"lookup": "random"},
        "pretrained": {},
        "fine-tuned": {"lookup": "fine-tuned"},
        "fine-tuned, with a gazetteer": {"lookup": "fine-tuned", "gazetteer": _gazetteer(lab)},
    }
    rows = [[name, lab.result("window", encoder=rung).cell("en")] for name, rung in rungs.items()]
    print_table(["Look-up table", "English"], rows)


def features(lab: Lab, recipe: str) -> None:
    added = {
        "characters": {"shapes": True, "table_facts": True, "spelling_rows": 50_000},
        "gazetteer": {"gazetteer": _gazetteer(lab)},
        "capitalisation": {"capitals": True},
    }
    variants = {
        "nothing": {},
        **added,
        "all": {k: v for own in added.values() for k, v in own.items()},
    }
    results = {
        name: lab.result(recipe, stage={"epochs": 7}, reader={"hidden": 128}, encoder=own)
        for name, own in variants.items()
    }
    rows = [[name, each.cell("en"), each.cell("ar")] for name, each in results.items()]
    print_table(["Added", "English", "Arabic, aligned"], rows)


def beyond(lab: Lab, recipe: str) -> None:
    for name, lang in {
        "arabic-translated": "ar",
        "arabic-teacher": "ar",
        "english-teacher": "en",
    }.items():
        print(f"{name}: {lab.result(name).cell(lang)}", flush=True)


def trials(lab: Lab, path: Path, part: Literal["dev", "test"]) -> None:
    runner = Runner(lab, read_trials(path))
    for name, trial in runner.trials.items():
        cells = (f"{lang} {cell(each)}" for lang, each in runner.reports(name, part).items())
        print(f"{trial.title}: {', '.join(cells)}", flush=True)


_EXPERIMENTS = {
    each.__name__: each for each in (tables, monolingual, window, features, beyond, grid)
}
_TRIALS = {path.stem: path for path in sorted(RECIPES.glob("papers/*.toml"))}
_NAMES = [*_EXPERIMENTS, *_TRIALS]


def main(
    data: Path,
    experiments: Annotated[list[str] | None, typer.Argument(help=", ".join(_NAMES))] = None,
    recipe: Annotated[str, typer.Option(help="Or rakha-abbas-fasttext.")] = "rakha-abbas",
    dev: Annotated[bool, typer.Option(help="Score trials on dev data, to choose by.")] = False,
    runs: Path = Path("runs/papers"),
    plots: Path = Path("docs/images"),
) -> None:
    """DATA is the folder of corpora that docs/training.md describes."""
    if unknown := set(experiments or ()) - set(_NAMES):
        raise typer.BadParameter(f"{unknown.pop()} is none of {', '.join(_NAMES)}")
    set_up_logging()
    for folder in (runs, plots):
        folder.mkdir(parents=True, exist_ok=True)
    for name in experiments or _NAMES:
        print(f"## {name}\n", flush=True)
        if name in _TRIALS:
            trials(Lab(data, runs, plots), _TRIALS[name], "dev" if dev else "test")
        else:
            _EXPERIMENTS[name](Lab(data, runs, plots), recipe)


typer.run(main)
