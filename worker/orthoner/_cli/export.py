from pathlib import Path
from typing import Annotated

import typer

from orthoner._base.errors import require_extra


def export(
    run: Annotated[
        str,
        typer.Argument(help="The folder that `orthoner train` wrote, or a model's name or folder."),
    ],
    repository: Annotated[Path, typer.Option(help="A Triton model repository.")] = Path(
        "model_repo"
    ),
    version: Annotated[int | None, typer.Option(min=1, show_default="the next")] = None,
) -> None:
    """Write a trained model as a new version, for Triton and the workers, and print its folder.

    Fails unless the eager, TorchScript and ONNX models agree. A finished transformer, such as
    `multilingual-xl`, keeps its version and gets the TorchScript that Triton needs.
    """
    require_extra("triton-server", "torch")
    from orthoner_train.export import exporter

    for folder in exporter.export(run, repository, version):
        print(folder)
