import sys
from pathlib import Path
from typing import Annotated, get_args

import typer

from orthoner._base.errors import ErrorCode
from orthoner._base.settings import listed
from orthoner._cli import groups, shared
from orthoner._cli.outputs import check_not_input


def replay(
    ctx: typer.Context,
    source: shared.SourceName,
    model: groups.Pipeline,
    messages: groups.Messages,
    output: groups.Output,
    cut: groups.UnscoredSource,
    connection: groups.Connection,
    to: Annotated[
        str,
        typer.Option(
            help="Where results go: a file of JSON Lines, a .parquet file, `-`, or topic:NAME. "
            "With --emit record, CSV and plain text keep their form."
        ),
    ] = "",
    dead_letter: Annotated[
        str, typer.Option(help="With a topic in --to: the topic for records that fail.")
    ] = "",
    send_back: Annotated[
        bool, typer.Option("--send-back", help="Return dead letters to their topics, untagged.")
    ] = False,
    error: Annotated[str, typer.Option(help="Send back only these codes, with commas.")] = "",
    rate: Annotated[float, typer.Option(min=0, help="The most records a second.")] = 0,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count, and write nothing.")] = False,
    restart: Annotated[
        bool, typer.Option("--restart", help="Start over, and replace the output file.")
    ] = False,
    create_topics: shared.CreateTopics = False,
) -> None:
    """Tag a range again, or send dead letters back. Run it again to resume after an interruption.

    `orthoner replay topic:documents --since 2h --to topic:entities-v2 --rate 500`

    `orthoner replay topic:failed --send-back --error result_too_large`
    """
    from orthoner._data.sources.parquet import parts_of
    from orthoner._data.sources.source import topic_in
    from orthoner._ops.replay.destination import spool_of
    from orthoner._ops.replay.run import Replay
    from orthoner._ops.replay.sinks import FILTERED_OUT, SENT_BACK

    codes = listed(error)
    if bool(to) == send_back:
        raise typer.BadParameter("give one of them.", param_hint="--to or --send-back")
    if send_back and topic_in(source) is None:
        raise typer.BadParameter("it reads topic:NAME, not a file.", param_hint="--send-back")
    if codes and not (send_back and set(codes) <= set(get_args(ErrorCode))):
        choices = ", ".join(get_args(ErrorCode))
        raise typer.BadParameter(f"with --send-back, choose from {choices}.", param_hint="--error")
    if dead_letter and topic_in(to) is None:
        raise typer.BadParameter("it needs --to topic:NAME.", param_hint="--dead-letter")
    if to and topic_in(to) is None:
        written = [Path(to), spool_of(Path(to)) or Path(to)]
        check_not_input(ctx, "to", written, also_read=parts_of(Path(source)))
    dead_letter = topic_in(dead_letter) or dead_letter
    job = Replay(
        source,
        to,
        dead_letter,
        tuple(codes),
        cut,
        connection,
        model,
        messages,
        create_topics,
        output,
    )
    counts = job.run(rate, dry_run, restart)
    kinds = ", ".join(f"{kind} {number:,}" for kind, number in counts.most_common())
    print(f"{'Dry run. ' if dry_run else ''}Records: {kinds or 'none'}.", file=sys.stderr)
    if not dead_letter and counts.keys() - {
        "result",
        "tombstone",
        "skipped",
        SENT_BACK,
        FILTERED_OUT,
    }:
        raise typer.Exit(1)
