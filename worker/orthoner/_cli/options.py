"""Groups of settings as flags, ORTHONER_* variables and TOML keys, in that order of precedence.

Typer makes the options from a group's own fields, and reads flags and variables. The file goes
past it to msgspec, because Typer would turn a list or a date into text without a word.
"""

import difflib
import os
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Annotated, Any, get_type_hints

import msgspec
import typer
from typer.core import TyperCommand
from typer.models import OptionInfo

from orthoner._base.errors import SetupError
from orthoner._base.settings import (
    SETTINGS_FORMAT,
    Settings,
    SettingsGroups,
    groups_in,
    is_marked,
    meta_of,
    settings_from,
)
from orthoner._base.structs import check_format, read_toml


class Flags(OptionInfo):
    """Marks a parameter of a SettingsCommand as a group: `Annotated[SourceSettings, Flags()]`."""

    def __init__(self, *, without: Collection[str] = ()) -> None:
        super().__init__(default=..., parser=str)
        self.without = without


class SettingsCommand(TyperCommand):
    """Offers the options of each group in its place, and hands the command the group."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._groups: dict[str, type[Settings] | type[SettingsGroups]] = {}
        self._options: dict[str, list[Any]] = {}
        for name, hint in get_type_hints(self.callback, include_extras=True).items():
            for flags in getattr(hint, "__metadata__", ()):
                if isinstance(flags, Flags):
                    self._groups[name] = hint.__origin__
                    offered = [o for each in groups_in(hint.__origin__) for o in _options(each)]
                    self._options[name] = [o for o in offered if o.name not in flags.without]
        if self._groups:
            own = [each for each in self.params if each.name not in self._groups]
            added = [option for options in self._options.values() for option in options]
            self.params = [*own, *added, *_parameters(_config)]

    def invoke(self, ctx: Any) -> Any:
        config = ctx.meta["config"] = ctx.params.pop("config", None)
        stored = _read_config(Path(config)) if config else {}
        for name, group in self._groups.items():
            values = {}
            for option in self._options[name]:
                given = ctx.params.pop(option.name)
                value = stored.get(option.name) if given in (None, [], ()) else given
                if value is not None and any(
                    option.name in _repeated(each) for each in groups_in(group)
                ):
                    values[option.name] = _with_commas(value, option, ctx)
                elif value is not None:
                    is_single = option.multiple and isinstance(value, str)
                    values[option.name] = [value] if is_single else value
            try:
                ctx.params[name] = settings_from(group, values)
            except SetupError as error:
                raise typer.BadParameter(str(error).replace("$.", ""), ctx) from error
        return super().invoke(ctx)


def _with_commas(value: Any, option: Any, ctx: Any) -> Any:
    if ctx.get_parameter_source(option.name).name == "ENVIRONMENT":
        return os.environ[option.envvar]  # Typer splits it at spaces, which a name may hold.
    is_list = isinstance(value, list | tuple) and all(isinstance(each, str) for each in value)
    return ",".join(value) if is_list else value


def require(group: Settings, *names: str) -> None:
    for name in names:
        if not getattr(group, name):
            remedy = f"it is missing. Give it, or ORTHONER_{name.upper()}, or a --config file."
            raise typer.BadParameter(remedy, param_hint="--" + name.replace("_", "-"))


def _parameters(of: Any) -> list[Any]:
    app = typer.Typer(add_completion=False)
    app.command()(of)
    return typer.main.get_command(app).params


def _repeated(group: type[Settings]) -> list[str]:
    return [each.name for each in msgspec.structs.fields(group) if is_marked(each, "repeated")]


@cache
def _options(group: type[Settings]) -> list[Any]:
    lists = [(name, list[str], None) for name in _repeated(group)]
    options = _parameters(msgspec.defstruct("Offered", lists, bases=(group,), kw_only=True))
    options.sort(key=lambda option: group.__struct_fields__.index(option.name))
    for option, field in zip(options, msgspec.structs.fields(group), strict=True):
        has_default = isinstance(field.default, str | int | float) and field.default
        shown = f" [default: {field.default}]" if has_default else ""
        option.help = f"{meta_of(field).description}{shown}"
        option.envvar = f"ORTHONER_{field.name.upper()}"
        # Without a default here, a flag that is left out does not hide the file's value.
        option.default, option.show_default, option.show_envvar = None, False, False
    return options


def _read_config(path: Path) -> dict[str, Any]:
    """One file may serve several commands, so each takes the keys that it knows."""
    values = {key.replace("-", "_"): value for key, value in read_toml(path).items()}
    check_format(values.pop("format", SETTINGS_FORMAT), SETTINGS_FORMAT, path)
    known = [key for group in Settings.__subclasses__() for key in group.__struct_fields__]
    for key in sorted(values.keys() - known):
        near = difflib.get_close_matches(key, known, 1)
        remedy = f"Did you mean {near[0]}?" if near else "Use flags' names, outside any table."
        raise SetupError(f"{path}: there is no setting {key!r}. {remedy}")
    return values


def _config(
    config: Annotated[
        Path | None,
        typer.Option(envvar="ORTHONER_CONFIG", help="A TOML file of settings, with flags as keys."),
    ] = None,
) -> None:
    """The option that every command with settings has."""
