import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from orthoner._base.errors import require_extra
from orthoner._cli import shared
from orthoner._cli.options import Flags
from orthoner._cli.outputs import check_not_input
from orthoner._messages.settings import MessageSettings
from orthoner._model.folder import ModelFolder
from orthoner._transport.settings import SourceSettings

if TYPE_CHECKING:
    from orthoner_train.finetune.effect import Effect
    from orthoner_train.finetune.files import Files

_HELD_OUT = 0.1
_OFFERED = {"text_field", "markup", "lang_field", "lang", "file_format", "encoding", "tag_names"}


def _file_flags(group: type[msgspec.Struct]) -> Flags:
    return Flags(without=set(group.__struct_fields__) - _OFFERED)


def train(
    ctx: typer.Context,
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
    epochs: Annotated[
        int | None,
        typer.Option(min=1, help="Passes over the labels.", show_default="to suit the data"),
    ] = None,
    learning_rate: Annotated[
        float | None, typer.Option(help="The highest rate.", show_default="to suit the model")
    ] = None,
    label_map: shared.LabelMapping = "",
    gold_offsets: shared.GoldOffsets = "",
) -> None:
    """Train a tagger or fine-tune one, on a GPU if there is one. Run it again to resume.

    `orthoner train labels.jsonl --from multilingual-small --name mine`

    `orthoner train train/recipes/distilled.toml --data data`
    """
    require_extra("train", "torch")
    from orthoner_train import training
    from orthoner_train.finetune import tune
    from orthoner_train.finetune.files import Files
    from orthoner_train.recipe import NAME_PATTERN
    from orthoner_train.recipe_file import overridden, read_recipe
    from orthoner_train.run_folder import SUMMARY_FILE

    if learning_rate is not None and not 0 < learning_rate <= 1:
        raise typer.BadParameter("give a rate above 0, up to 1.", param_hint="--learning-rate")
    renamings = shared.renamings(label_map)
    files = Files(recipe, keep or [], held_out, renamings, gold_offsets, messages, source)
    if base and all(each.suffix.lower() != ".toml" for each in recipe):
        if not re.match(NAME_PATTERN, name):
            raise typer.BadParameter("use letters, digits, '.', '_' and '-'.", param_hint="--name")
        run = run or Path("runs") / name
        check_not_input(ctx, "run", [run / SUMMARY_FILE])
        _show(tune.tune_on_files(ModelFolder.open(base), files, name, run, epochs, learning_rate))
    else:
        _refuse_file_flags(files)
        settings = overridden(read_recipe(recipe[0]), epochs, learning_rate)
        data, run = data or recipe[0].parent, run or Path("runs") / settings.name
        if base:
            _show(tune.tune_by_recipe(ModelFolder.open(base), settings, data, run))
        else:
            _show_f1(training.train(settings, data, run))
    print(f"Next: orthoner export {shlex.quote(str(run))}")


def _refuse_file_flags(files: "Files") -> None:
    given = {
        "several files": files.labelled[1:],
        "--keep": files.kept,
        "--held-out": files.held_out != _HELD_OUT,
        "--label-map": files.renamings,
        "--tag-names": files.source.tag_names,
        "--gold-offsets": files.gold_offsets,
    }
    if hints := [flag for flag, value in given.items() if value]:
        reason = (
            "in a recipe, say this with keys of its corpora, such as `tag_names` or `gold_offsets`."
        )
        raise typer.BadParameter(reason, param_hint=" and ".join(hints))


def _show(effect: "Effect") -> None:
    from orthoner._base.terminal import show_table

    rows = [
        [title, f"{count:,}", f"{before:.3f}", f"{after:.3f}", f"{after - before:+.3f}"]
        for title, count, before, after in [*effect.held_out, *effect.general]
    ]
    show_table("Entity F1", ["", "Entities", "Before", "After", "Change"], rows)
    print(flush=True)
    for warning in effect.warnings():
        typer.echo(f"Warning: {warning}", err=True)
    _show_f1(effect.f1)


def _show_f1(f1: dict[str, float]) -> None:
    for corpus, own in f1.items():
        print(f"F1 {own:.3f}  {corpus}")
