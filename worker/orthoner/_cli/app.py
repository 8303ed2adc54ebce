"""The `orthoner` program. Commands import heavy modules when they run, to start fast."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

import orthoner
from orthoner._base.errors import OrthonerError
from orthoner._cli import (
    align,
    audit,
    bench,
    compare,
    demo,
    doctor,
    evaluate,
    export,
    languages,
    local,
    model,
    pick,
    prepare,
    publish,
    replay,
    serve,
    tag,
    tail,
    top,
    train,
    vectors,
    worker,
)
from orthoner._cli.options import SettingsCommand
from orthoner._service.process import set_up_logging

# Typer's own tracebacks can print local variables, which hold documents and secrets.
app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    worker.worker,
    tag.tag,
    serve.serve,
    publish.publish,
    tail.tail,
    top.top,
    replay.replay,
    audit.audit,
    evaluate.evaluate,
    compare.compare,
    doctor.doctor,
    bench.bench,
    languages.languages,
    demo.demo,
    prepare.prepare,
    pick.pick,
    train.train,
    export.export,
):
    app.command(cls=SettingsCommand)(command)
for name, group in {"model": model, "align": align, "vectors": vectors, "local": local}.items():
    app.add_typer(group.app, name=name)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"orthoner {orthoner.__version__}")
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Named-entity recognition for Kafka streams, in many languages, from one model."""
    set_up_logging()


def _keep_only(name: str) -> None:
    """Typer would build the options of every command, which takes as long as loading a model."""
    named = {getattr(each.callback, "__name__", ""): each for each in app.registered_commands}
    if name in named:
        app.registered_commands, app.registered_groups = [named[name]], []


def main() -> None:
    if sys.stderr is None:  # Else what is printed to it would go to stdout.
        sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    if sys.stdout is None:
        sys.exit("Error: standard output is closed. To discard the output, send it to /dev/null.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        if isinstance(sys.stdout.buffer, io.RawIOBase):
            # Under PYTHONUNBUFFERED, the rest of a write that a signal cuts short would be lost.
            number, encoding = sys.stdout.fileno(), sys.stdout.encoding
            sys.stdout = open(number, "w", 1, encoding, closefd=False)  # noqa: SIM115
        sys.stdout.reconfigure(errors="backslashreplace")  # Few locales can show every script.
    _keep_only("".join(sys.argv[1:2]))
    try:
        app(prog_name="orthoner")
    except OrthonerError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error}. Check the path, its permissions and the free space.")
