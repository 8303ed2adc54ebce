"""The flags by which `evaluate` and `compare` fail a job."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from orthoner._evaluation.gates import Gate

FailUnder = Annotated[
    list[str] | None,
    typer.Option(
        help="Exit with 1 if the entity F1 is lower: 0.8, or as in "
        "0.8,ORG=0.7,de=0.75,de/ORG=0.6,each-label=0.5,each-language=0.5."
    ),
]
MaxDrop = Annotated[
    list[str] | None,
    typer.Option(help="Exit with 1 if the F1 drops by more: 0.01, or as for --fail-under."),
]
MaxChanged = Annotated[
    str | None,
    typer.Option(help="Exit with 1 if a larger share of the documents changes: 0.05 or 5%."),
]
Markdown = Annotated[
    bool, typer.Option("--markdown", help="Print the report as Markdown, for a pull request.")
]


def share(text: str, flag: str) -> float:
    text = text.strip()
    with suppress(ValueError):
        value = round(float(text[:-1]) / 100, 12) if text.endswith("%") else float(text)
        if 0 <= value <= 1:
            return value
    raise typer.BadParameter(
        f"{text!r} is not between 0 and 1. Write 0.05 or 5%, with a decimal point.", param_hint=flag
    )


def limits(given: Sequence[str] | None, flag: str) -> dict[str, float]:
    """By name. Of a flag that is repeated, the later limit for a name counts."""
    found: dict[str, float] = {}
    for text in given or ():
        entries = [entry.rpartition("=") for entry in text.split(",")]
        named = {name.strip() or "overall": share(limit, flag) for name, _, limit in entries}
        if len(named) < len(entries):
            raise typer.BadParameter(
                f"{text!r} has two limits for one thing. Commas go between limits: 0.8,ORG=0.7.",
                param_hint=flag,
            )
        found |= named
    return found


def check_one_form(as_json: bool, markdown: bool) -> None:
    if as_json and markdown:
        raise typer.BadParameter("give this or --json, not both.", param_hint="--markdown")


def exit_if_failed(gates: Sequence["Gate"]) -> None:
    from orthoner._base.terminal import printable

    if failed := [gate for gate in gates if not gate["passed"]]:
        for gate in failed:
            typer.echo(f"Error: {printable(gate['detail'])}", err=True)
        raise typer.Exit(1)
