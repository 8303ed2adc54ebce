import sys
import time
from typing import Annotated

import msgspec
import typer

from orthoner._cli import groups
from orthoner._cli.options import Flags, require
from orthoner._transport.settings import SourceSettings, WorkerSettings


def _only(group: type[msgspec.Struct], *names: str) -> Flags:
    return Flags(without=set(group.__struct_fields__) - set(names))


def audit(
    settings: Annotated[
        WorkerSettings, _only(WorkerSettings, "input", "output", "dead_letter", "group")
    ],
    cut: Annotated[
        SourceSettings, _only(SourceSettings, "partitions", "offsets", "since", "until")
    ],
    connection: groups.ReadingConnection,
    messages: groups.InputMessages,
) -> None:
    """Check that each input record has a result or a dead letter. Exit with 1 if one has not.

    Each gap is printed as the arguments with which `replay` fills it. Doubles and totals go to
    stderr. It takes the worker's own flags, and with --group it leaves out what is still waiting.

    `orthoner audit --input documents --output entities --dead-letter failed --group ner --since 2h`
    """
    from orthoner._ops.audit import Auditor
    from orthoner._transport.kafka.cut import parse_cut
    from orthoner._transport.registry.codecs import decoder_for

    require(settings, "input", "output", "dead_letter")
    require(connection, "bootstrap")
    form = "registry" if messages.registry_url else "json"
    results = decoder_for(msgspec.structs.replace(messages, input_format=form))
    auditor = Auditor(connection, settings, decoder_for(messages), results)
    chosen = parse_cut(cut, time.time())
    for topic in settings.input_topics:
        for run in auditor.faults(topic, chosen):
            place = f"topic:{topic} --partitions {run.partition} --offsets {run.first}:{run.end}"
            if run.verdict == "missing":
                print(place)
            else:
                print(f"Doubled: {place}", file=sys.stderr)
    totals = auditor.totals
    print(
        f"Records: {totals.total():,}. With one reply {totals['answered']:,}, with several "
        f"{totals['doubled']:,}, with none {totals['missing']:,}. "
        f"Tombstones, which cannot be traced: {totals['tombstone']:,}.",
        file=sys.stderr,
    )
    raise typer.Exit(int(totals["missing"] > 0))
