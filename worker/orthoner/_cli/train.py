import shlex
from pathlib import Path
from typing import Annotated

import typer

from orthoner._errors import require_extra


def train(
    recipe: Annotated[Path, typer.Argument(help="A TOML recipe, as in train/recipes.")],
    data: Annotated[
        Path | None,
        typer.Option(help="What the recipe's paths are relative to.", show_default="its folder"),
    ] = None,
    run: Annotated[
        Path | None, typer.Option(help="For checkpoints and the result.", show_default="runs/NAME")
    ] = None,
) -> None:
    """Train a BiLSTM-CRF, on a GPU if there is one. Run it again to resume.

    `orthoner train train/recipes/multilingual.toml --data data`
    """
    require_extra("train", "torch")
    from orthoner_train import train as training
    from orthoner_train.recipe import read_recipe

    settings = read_recipe(recipe)
    run = run or Path("runs") / settings.name
    trained = training.train(settings, data or recipe.parent, run)
    for corpus, f1 in trained.dev_f1.items():
        print(f"dev F1 {f1:.3f}  {corpus}")
    print(f"Next: orthoner export {shlex.quote(str(run))}")
