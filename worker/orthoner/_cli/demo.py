from pathlib import Path
from typing import Annotated

import typer

from orthoner._service.process import exit_on_termination


def demo(
    file: Annotated[
        Path | None, typer.Argument(help="Your own documents: JSON Lines, CSV or plain text.")
    ] = None,
    triton: Annotated[bool, typer.Option("--triton", help="Go through a local Triton.")] = False,
    model: Annotated[
        str,
        typer.Option(
            help="A name, NAME:VERSION, or folder.",
            show_default="multilingual-small, or -large with --triton",
        ),
    ] = "",
) -> None:
    """Send documents through a local Kafka and a worker, and show the entities."""
    from orthoner._ops.demo.run import run_demo

    exit_on_termination(status=1)
    run_demo(file, model, triton)
