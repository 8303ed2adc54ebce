"""DATA is the folder of corpora that docs/training.md describes."""

import typer

from benchmarks.tuning.forgetting import forgetting
from benchmarks.tuning.picking import picking

app = typer.Typer(help=__doc__)
for command in (forgetting, picking):
    app.command()(command)
app()
