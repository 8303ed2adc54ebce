"""Prints cli.md from the commands' own definitions. Run it with `make docs`."""

import inspect
from collections.abc import Iterator
from typing import Any

import typer

from orthoner._base.settings import Settings
from orthoner._cli.app import app
from orthoner._pipeline.settings import PipelineSettings

_INTRODUCTION = """\
# Commands

<!-- Written by `make docs`. Edit the commands, not this file. -->

Data goes to stdout, and logs and progress to stderr. The exit status is 0 when done, 1 on failure
and 2 on wrong usage. A command's `--help` has examples, and only the settings that apply to it.

A [setting](#settings) is a flag, a variable and a key of the TOML file given as `--config`, in that
order of precedence: `--dead-letter`, `ORTHONER_DEAD_LETTER`, and `dead-letter` or `dead_letter`.
One file can serve all commands. It may say `format = 1`.
"""
_PIPELINE = [str(each.__doc__) for each in PipelineSettings().groups()]


def commands_of(group: Any, name: str) -> Iterator[tuple[str, Any]]:
    for own, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands_of(command, f"{name} {own}")
        else:
            yield f"{name} {own}", command


def _groups_by_field(command: Any) -> dict[str, type[Settings]]:
    """A name that two groups have belongs to the one of which the command takes more."""
    own = {parameter.name for parameter in command.params}
    groups = sorted(Settings.__subclasses__(), key=lambda e: len(own & {*e.__struct_fields__}))
    return {name: each for each in groups for name in each.__struct_fields__}


def _item(parameter: Any, context: typer.Context) -> str:
    is_argument = parameter.param_type_name == "argument"
    names = [parameter.name.upper()] if is_argument else parameter.opts + parameter.secondary_opts
    kind = parameter.display_type(context).strip("<>")
    choices = f" {kind}" if "|" in kind else ""
    shown = parameter.show_default if isinstance(parameter.show_default, str) else parameter.default
    meaning = f"{parameter.help or ''} {f'[default: {shown}]' if shown else ''}".strip()
    return f"- `{'/'.join(names)}{choices}`: {meaning}"


def _group_names(groups: list[str]) -> str:
    names = ", ".join(groups)
    return names.replace(", ".join(_PIPELINE), "the pipeline's")


def cli_reference() -> str:
    lines = [_INTRODUCTION]
    settings: dict[str, dict[str, str]] = {}
    for name, command in commands_of(typer.main.get_command(app), "orthoner"):
        takes_settings = any(parameter.name == "config" for parameter in command.params)
        own, groups, context = [], {}, typer.Context(command)
        group_of = _groups_by_field(command)
        for parameter in command.params:
            if takes_settings and parameter.envvar and parameter.name in group_of:
                group = str(group_of[parameter.name].__doc__)
                settings.setdefault(group, {})[parameter.name] = _item(parameter, context)
                groups[group] = None
            elif parameter.name != "config":
                own.append(_item(parameter, context))
        lines += [f"## {name}\n", inspect.cleandoc(command.help).partition("\n\n")[0] + "\n"]
        lines += [*own, ""] if own else []
        lines += [f"Settings: {_group_names(list(groups))}.\n"] if groups else []
    lines.append(f"## Settings\n\nThe pipeline's groups are {', '.join(_PIPELINE)}.\n")
    for group, rows in settings.items():
        lines += [f"### {group}\n", *rows.values(), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    print(cli_reference(), end="")
