from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import typer

from orthoner._base.errors import DocumentError, SetupError
from orthoner._cli import groups, shared
from orthoner._cli.options import Flags
from orthoner._cli.outputs import check_output_file, write_output
from orthoner._data.sources.file import DocumentFile
from orthoner._data.sources.source import open_source
from orthoner._messages.documents import Decoder
from orthoner._messages.settings import MessageSettings
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.settings import PipelineSettings
from orthoner._transport.registry.codecs import decoder_for
from orthoner._transport.settings import SourceSettings

# A task quotes its document, and a floor on scores would hide the very doubts that are sought.
_UNUSED_MODEL_FLAGS = [*shared.REDACTION_FLAGS, "min_score", "link"]
_UNUSED_MESSAGE_FLAGS = ["offset_unit", "copy_text", "copy_fields", "emit"]


def pick(
    ctx: typer.Context,
    source: shared.SourceName,
    out: Annotated[Path, typer.Option(help="The file of tasks to write.")],
    model: Annotated[PipelineSettings, Flags(without=_UNUSED_MODEL_FLAGS)],
    messages: Annotated[MessageSettings, Flags(without=_UNUSED_MESSAGE_FLAGS)],
    cut: groups.UnscoredSource,
    connection: groups.ReadingConnection,
    count: Annotated[int, typer.Option(min=1, max=10_000, help="How many documents.")] = 300,
    tool: Annotated[
        Literal["label-studio", "doccano"], typer.Option("--for", help="The labelling tool.")
    ] = "label-studio",
    done: Annotated[
        list[Path] | None,
        typer.Option(help="Earlier tasks or their export, not to be picked again. Repeatable."),
    ] = None,
    max_characters: Annotated[
        int, typer.Option(min=1, max=100_000, help="Leave out longer documents.")
    ] = 10_000,
) -> None:
    """Pick the documents that the model is least sure of, with suggested spans, for labelling.

    `orthoner pick topic:documents --since 7d --count 300 --out tasks.json`
    """
    from orthoner._base.terminal import printable
    from orthoner._evaluation.picking.choice import choose
    from orthoner._evaluation.picking.reading import CandidateReader
    from orthoner._evaluation.picking.tasks import labelling_setup, task_file

    check_output_file(ctx, "out")
    decoder = decoder_for(messages)
    with (
        closing(load_pipeline(model, msgspec.structs.replace(messages, markup="none"))) as pipeline,
        open_source(source, cut, connection, decoder) as opened,
    ):
        pipeline.check_engine()
        reader = CandidateReader(pipeline, decoder, messages.markup, tool, max_characters)
        chosen = choose(reader.read(opened.documents()), count, _texts_in(done or []))
    if reader.left_out:
        reasons = ", ".join(f"{own:,} {reason}" for reason, own in reader.left_out.items())
        typer.echo(printable(f"Left out: {reasons}. {reader.first_fault}"), err=True)
    if not chosen:
        raise SetupError(f"None of the {reader.documents:,} documents is left to pick. Give more.")
    lines = [f"Wrote {len(chosen):,} of {reader.documents:,} documents to {out}."]
    if len(chosen) < min(count, reader.documents - reader.left_out.total()):
        lines.append("The others are near-duplicates of these, or done.")
    if tool == "label-studio":
        lines.append("Give the project this labeling interface, and any labels of your own:")
        lines += labelling_setup(pipeline.labels).split("\n")
    write_output(out, task_file(chosen, tool), "\n".join(map(printable, lines)))


def _texts_in(paths: Sequence[Path]) -> Iterator[str]:
    decoder = Decoder()
    for item in (
        each for path in paths for each in DocumentFile(path, SourceSettings(), decoder).items
    ):
        if isinstance(document := item.decoded(decoder), DocumentError):
            raise SetupError(f"--done {item.place}: {document.detail}")
        yield document.text
