import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from orthoner._base.errors import SetupError, require_extra
from orthoner._cli import groups, shared
from orthoner._cli.options import Flags
from orthoner._cli.outputs import check_not_input
from orthoner._data.sources.source import topic_in
from orthoner._messages.settings import MessageSettings
from orthoner._model.folder import ModelFolder
from orthoner._transport.settings import SourceSettings

if TYPE_CHECKING:
    from orthoner_train.finetune.files import Files
    from orthoner_train.finetune.verdict import Verdict

_OF_UNLABELLED = ("minutes", "partitions", "offsets", "since", "until", "sample", "seed", "limit")
_UNUSED_FLAGS = ["id_field", "offset_unit", "copy_text", "copy_fields", "emit", "scheme"]


def train(
    ctx: typer.Context,
    messages: Annotated[MessageSettings, Flags(without=_UNUSED_FLAGS)],
    source: Annotated[SourceSettings, Flags(without=_UNUSED_FLAGS)],
    connection: groups.ReadingConnection,
    recipe: Annotated[
        list[Path] | None,
        typer.Argument(help="A TOML recipe. With --from, it may be files of labels."),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(help="What the recipe's paths are relative to.", show_default="its folder"),
    ] = None,
    run: Annotated[
        Path | None, typer.Option(help="For checkpoints and the result.", show_default="runs/NAME")
    ] = None,
    base: Annotated[str, typer.Option("--from", help="Fine-tune this model.")] = "",
    name: Annotated[str, typer.Option(help="The name of a model tuned on files.")] = "custom",
    teacher: Annotated[
        str, typer.Option(help="A model or a run folder, to label --unlabelled.")
    ] = "",
    unlabelled: Annotated[str, typer.Option(help="A file of documents, or topic:NAME.")] = "",
    minutes: Annotated[float, typer.Option(help="How long the teacher may label.")] = 10,
    keep: Annotated[
        list[Path] | None,
        typer.Option(help="A file of documents on which the answers should stay. Repeatable."),
    ] = None,
    held_out: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=0.9,
            help="The share of the labels that only measures.",
            show_default="a quarter, which is learned once it is scored",
        ),
    ] = None,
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

    `orthoner train --from multilingual-small --teacher multilingual-xl --unlabelled topic:news`

    `orthoner train train/recipes/distilled.toml --data data`
    """
    require_extra("train", "torch")
    from orthoner_train import training
    from orthoner_train.finetune import tune
    from orthoner_train.finetune.files import Files
    from orthoner_train.finetune.teaching import Teaching
    from orthoner_train.recipe import NAME_PATTERN
    from orthoner_train.recipe_file import overridden, read_recipe
    from orthoner_train.run_folder import SUMMARY_FILE

    if learning_rate is not None and not 0 < learning_rate <= 1:
        raise typer.BadParameter("give a rate above 0, up to 1.", param_hint="--learning-rate")
    paths = recipe or []
    is_on_files = bool(base) and all(each.suffix.lower() != ".toml" for each in paths)
    _check_teaching(ctx, is_on_files, bool(paths))
    of_files = _for_files(messages, is_of_topic=topic_in(unlabelled) is not None)
    renamings = shared.renamings(label_map)
    files = Files(paths, keep or [], held_out, renamings, gold_offsets, of_files, source)
    if is_on_files:
        if not re.match(NAME_PATTERN, name):
            raise typer.BadParameter("use letters, digits, '.', '_' and '-'.", param_hint="--name")
        run = run or Path("runs") / name
        check_not_input(
            ctx, "run", [run / SUMMARY_FILE], [Path(teacher) / SUMMARY_FILE] if teacher else []
        )
        teaching = Teaching(teacher, unlabelled, minutes, messages, source, connection)
        given = epochs, learning_rate, teaching if teacher else None
        _show(tune.tune_on_files(ModelFolder.open(base), files, name, run, *given))
    else:
        _refuse_file_flags(files)
        settings = overridden(read_recipe(paths[0]), epochs, learning_rate)
        data, run = data or paths[0].parent, run or Path("runs") / settings.name
        if base:
            _show(tune.tune_by_recipe(ModelFolder.open(base), settings, data, run))
        else:
            _show_f1(training.train(settings, data, run))
    print(f"Next: orthoner export {shlex.quote(str(run))}")


def _check_teaching(ctx: typer.Context, is_on_files: bool, has_paths: bool) -> None:
    teacher, unlabelled, minutes = map(ctx.params.get, ("teacher", "unlabelled", "minutes"))
    if bool(teacher) != bool(unlabelled):
        raise typer.BadParameter("give both.", param_hint="--teacher and --unlabelled")
    if teacher and not is_on_files:
        reason = "give --from, and no recipe. A recipe's `text` has its own `teacher`."
        raise typer.BadParameter(reason, param_hint="--teacher")
    if not (teacher or has_paths):
        raise typer.BadParameter("give a recipe, or --from with labels or a --teacher.")
    for name in () if teacher else _OF_UNLABELLED:
        if (origin := ctx.get_parameter_source(name)) and origin.name == "COMMANDLINE":
            raise typer.BadParameter("give it with --unlabelled.", param_hint=f"--{name}")
    if not (minutes and minutes > 0):
        raise typer.BadParameter("give a number above 0.", param_hint="--minutes")


def _for_files(messages: MessageSettings, is_of_topic: bool) -> MessageSettings:
    """Where the flags describe a topic, the files are read as `pick` writes them."""
    if is_of_topic:
        return MessageSettings(lang=messages.lang)
    return msgspec.structs.replace(messages, input_format="json")


def _refuse_file_flags(files: "Files") -> None:
    given = {
        "several files": files.labelled[1:],
        "--keep": files.kept,
        "--held-out": files.held_out is not None,
        "--label-map": files.renamings,
        "--tag-names": files.source.tag_names,
        "--gold-offsets": files.gold_offsets,
    }
    if hints := [flag for flag, value in given.items() if value]:
        reason = (
            "in a recipe, say this with keys of its corpora, such as `tag_names` or `gold_offsets`."
        )
        raise typer.BadParameter(reason, param_hint=" and ".join(hints))


def _show(verdict: "Verdict") -> None:
    """Raises SetupError if a label was not learned."""
    from orthoner._base.terminal import printable, show_table

    rows = [
        [title, f"{n:,}", f"{old:.3f}", f"{new:.3f}", f"{new - old:+.3f}", f"{low:.2f}-{high:.2f}"]
        for title, n, old, new, (low, high) in [*verdict.held_out, *verdict.general]
    ]
    show_table("Entity F1", ["", "Entities", "Before", "After", "Change", "95% interval"], rows)
    print(*map(printable, verdict.notes), sep="\n", flush=True)
    for warning in verdict.warnings():
        typer.echo(printable(f"Warning: {warning}"), err=True)
    _show_f1(verdict.f1)
    if failure := verdict.failure():
        raise SetupError(printable(failure))


def _show_f1(f1: dict[str, float]) -> None:
    for corpus, own in f1.items():
        print(f"F1 {own:.3f}  {corpus}")
