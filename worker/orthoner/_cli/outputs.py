"""The files that a command writes. They are checked before the work, which may take long."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import msgspec
import typer

from orthoner._base.errors import SetupError
from orthoner._data.sources.parquet import parts_of
from orthoner._model.folder import find_model

_STDIN, _STDOUT = 0, 1


def check_output_file(ctx: typer.Context, parameter: str) -> None:
    """Raises SetupError unless the file in this parameter, if any, can be written safely."""
    if not (given := ctx.params[parameter]):
        return
    path = Path(given)
    if path.is_dir() or not path.parent.is_dir():
        raise SetupError(f"Cannot write {path}. Give a file's name in a folder that exists.")
    check_not_input(ctx, parameter, [path])


def check_not_input(
    ctx: typer.Context,
    parameter: str,
    written: Iterable[str | Path],
    also_read: Iterable[str | Path] = (),
) -> None:
    """Raises SetupError if one of the `written` files is an input, by any name or link.

    The inputs are `also_read`, the settings file, and whatever files the command's arguments and
    settings name, apart from `parameter`, which chose the output. So a new setting is covered
    without being listed here. A model or a Parquet folder stands for its files, and `-` for a
    redirected stdin or stdout.
    """
    outputs = {found: each for each in written if (found := _identity(each, _STDOUT))}
    others = [value for name, value in ctx.params.items() if name != parameter]
    names = _names_in([others, ctx.meta.get("config"), list(also_read)]) if outputs else ()
    for file in chain.from_iterable(map(_files_of, names)):
        if (identity := _identity(file, _STDIN)) and (output := outputs.get(identity)):
            read_as = "" if Path(output) == file else f" as {file}"
            raise SetupError(
                f"{output} is also read{read_as}, and would be overwritten. Write to another file."
            )


def write_output(path: Path | None, content: bytes, message: str) -> None:
    """Writes `content` to `path`, if there is one, and then prints `message`.

    If the path is `-` or another name of stdout, the message goes to stderr.
    """
    is_stdout = path is not None and _is_stdout(path)
    if path is not None and not is_stdout:
        path.write_bytes(content)
    try:
        if is_stdout:
            typer.echo(content, nl=False)
        typer.echo(message, err=is_stdout)
    except BrokenPipeError:
        # A reader such as `head` has seen enough. That must not change the command's exit status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _is_stdout(path: Path) -> bool:
    with suppress(OSError):
        return str(path) == "-" or os.path.samestat(path.stat(), os.fstat(_STDOUT))
    return False


def _names_in(value: object) -> Iterator[str | Path]:
    if isinstance(value, msgspec.Struct):
        value = msgspec.structs.astuple(value)
    if isinstance(value, list | tuple):
        for each in value:
            yield from _names_in(each)
    elif value and isinstance(value, str | Path):
        yield value


def _files_of(name: str | Path) -> Iterator[Path]:
    """What would be read if this were the name of a source, or of a model."""
    with suppress(OSError, ValueError):
        yield from parts_of(Path(name))
    with suppress(OSError, ValueError, SetupError):
        yield from find_model(name).iterdir()


def _identity(name: str | Path, stream: int) -> tuple[int, int] | None:
    """The device and inode of a regular file. Pipes and terminals hold nothing to lose."""
    with suppress(OSError, ValueError):
        found = os.fstat(stream) if str(name) == "-" else Path(name).stat()
        if stat.S_ISREG(found.st_mode):
            return found.st_dev, found.st_ino
    return None
