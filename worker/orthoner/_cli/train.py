import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from orthoner._base.errors import require_extra
from orthoner._cli import shared
from orthoner._cli.options import Flags
from orthoner._messages.settings import MessageSettings
from orthoner._model.folder import ModelFolder
from orthoner._transport.settings import SourceSettings

if TYPE_CHECKING:
    from orthoner_train.run_folder import Trained
    from orthoner_train.tuning.effect import Effect
    from orthoner_train.tuning.labelled import Files

_HELD_OUT = 0.1
_OFFERED = {"text_field", "markup", "lang_field", "lang", "file_format", "encoding", "tag_names"}


def _file_flags(group: type[msgspec.Struct]) -> Flags:
    return Flags(without=set(group.__struct_fields__) - _OFFERED)


def train(
    recipe: Annotated[
        list[Path], typer.Argument(help="A TOML recipe. With --from, it may be files of labels.")
    ],
    messages: Annotated[MessageSettings, _file_flags(MessageSettings)],
    source: Annotated[SourceSettings, _file_flags(SourceSettings)],
    data: Annotated[
        Path | None,
        typer.Option(help="What the recipe's paths are relative to.", show_default="its folder"),
    ] = None,
    run: Annotated[
        Path | None, typer.Option(help="For checkpoints and the result.", show_default="runs/NAME")
    ] = None,
    base: Annotated[str, typer.Option("--from", help="Fine-tune this model.")] = "",
    name: Annotated[str, typer.Option(help="The name of a model tuned on files.")] = "custom",
    keep: Annotated[
        list[Path] | None,
        typer.Option(help="A file of documents on which the answers should stay. Repeatable."),
    ] = None,
    held_out: Annotated[
        float, typer.Option(min=0, max=0.9, help="The share of the labels that only measures.")
    ] = _HELD_OUT,
    label_map: shared.LabelMapping = "",
    gold_offsets: shared.GoldOffsets = "",
) -> None:
    """Train a tagger or fine-tune one, on a GPU if there is one. Run it again to resume.

    `orthoner train labels.jsonl --from multilingual-small --name mine`

    `orthoner train train/recipes/distilled.toml --data data`
    """
    require_extra("train", "torch")
    from orthoner_train import formats
    from orthoner_train.tuning.labelled import Files

    renamings = shared.renamings(label_map)
    files = Files(recipe, keep or [], held_out, renamings, gold_offsets, messages, source)
    if base and all(each.suffix.lower() != ".toml" for each in recipe):
        run = run or Path("runs") / name
        _show(_tuned_on(files, base, name, run))
    else:
        _refuse_file_flags(files, "in a recipe, say this with keys of the recipe or its corpora.")
        if source.tag_names or gold_offsets:
            raise typer.BadParameter(
                "in a recipe, give the corpus the key `tag_names` or `gold_offsets`.",
                param_hint="--tag-names or --gold-offsets",
            )
        settings, data = formats.read_recipe(recipe[0]), data or recipe[0].parent
        run = run or Path("runs") / settings.name
        if base:
            _show(formats.tuned(settings, ModelFolder.open(base), data, run))
        else:
            _show_f1(formats.trained(settings, "", data, run))
    print(f"Next: orthoner export {shlex.quote(str(run))}")


def _tuned_on(files: "Files", base: str, name: str, run: Path) -> "Effect | Trained":
    from orthoner_train.fine_tune import fine_tune, recipe_for
    from orthoner_train.recipe import NAME_PATTERN
    from orthoner_train.tuning.tune import tune_on_files

    if not re.match(NAME_PATTERN, name):
        raise typer.BadParameter("use letters, digits, '.', '_' and '-'.", param_hint="--name")
    folder = ModelFolder.open(base)
    if folder.manifest.format > 1:
        return tune_on_files(folder, files, name, run)
    _refuse_file_flags(files, f"{base} has format 1, which takes one file and --lang, or a recipe.")
    [path], lang = files.labelled, shared.language_code(files.messages.lang)
    recipe = recipe_for(path, lang, name, files.source.tag_names, files.gold_offsets)
    return fine_tune(folder, recipe, path.parent, run)


def _refuse_file_flags(files: "Files", reason: str) -> None:
    given = {
        "several files": files.labelled[1:],
        "--keep": files.kept,
        "--held-out": files.held_out != _HELD_OUT,
        "--label-map": files.renamings,
    }
    if hints := [flag for flag, value in given.items() if value]:
        raise typer.BadParameter(reason, param_hint=" and ".join(hints))


def _show(result: "Effect | Trained") -> None:
    from orthoner._base.terminal import show_table
    from orthoner_train.tuning.effect import Effect

    if isinstance(result, Effect):
        rows = [
            [title, f"{count:,}", f"{before:.3f}", f"{after:.3f}", f"{after - before:+.3f}"]
            for title, count, before, after in [*result.held_out, *result.general]
        ]
        show_table("Entity F1", ["", "Entities", "Before", "After", "Change"], rows)
        print(flush=True)
        for warning in result.warnings():
            typer.echo(f"Warning: {warning}", err=True)
    _show_f1(result.f1)


def _show_f1(f1: dict[str, float]) -> None:
    for corpus, own in f1.items():
        print(f"F1 {own:.3f}  {corpus}")
