from contextlib import ExitStack, closing
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Literal

import typer

from orthoner._base.errors import SetupError
from orthoner._base.settings import listed
from orthoner._cli import gating, groups, shared
from orthoner._cli.options import Flags
from orthoner._cli.outputs import check_output_file
from orthoner._data.sources.source import open_source
from orthoner._messages.settings import MessageSettings
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.settings import PipelineSettings
from orthoner._transport.registry.codecs import decoder_for

_LOOKED_AT_FOR_GOLD = 20


def compare(
    ctx: typer.Context,
    first: Annotated[
        str, typer.Argument(metavar="A", help="The model or list in use. '' is no list.")
    ],
    second: Annotated[str, typer.Argument(metavar="B", help="The candidate.")],
    source: shared.SourceName,
    engine: Annotated[PipelineSettings, Flags(without=shared.REDACTION_FLAGS)],
    messages: Annotated[MessageSettings, Flags(without=["offset_unit", "emit"])],
    cut: groups.Source,
    connection: groups.ReadingConnection,
    of: Annotated[
        Literal["model", "names", "patterns"] | None,
        typer.Option(help="What A and B are. Else files are lists of names, and the rest models."),
    ] = None,
    gold: Annotated[
        bool | None, typer.Option(help="Whether to score against gold spans. Else detected.")
    ] = None,
    labels: shared.Labels = "",
    label_map: shared.LabelMapping = "",
    mode: shared.ScoringMode = "conlleval",
    gold_offsets: shared.GoldOffsets = "",
    fail_under: gating.FailUnder = None,
    max_drop: gating.MaxDrop = None,
    max_changed: gating.MaxChanged = None,
    as_json: shared.AsJson = False,
    markdown: gating.Markdown = False,
    report: shared.PageFile = None,
) -> None:
    """Show what model or list B would change on your documents, and with gold whether it is better.

    `orthoner compare multilingual-small mine:2 topic:documents --since 2h --report report.html`

    `orthoner compare names.csv new-names.csv documents.jsonl --max-changed 5% --markdown`
    """
    from orthoner._data.corpora.span_reader import SpanReader
    from orthoner._evaluation import compare as comparing
    from orthoner._evaluation import gates
    from orthoner._evaluation.gold import GoldReader, LabelMap, carries_gold
    from orthoner._evaluation.predictions import ModelPredictor
    from orthoner._evaluation.scopes import ScoredRun
    from orthoner._evaluation.tables import summarise_comparison, with_gates

    floors = gating.limits(fail_under, "--fail-under")
    margins = gating.limits(max_drop, "--max-drop")
    most_changed = None if max_changed is None else gating.share(max_changed, "--max-changed")
    gating.check_one_form(as_json, markdown)
    check_output_file(ctx, "report")
    decoder, spans = decoder_for(messages), SpanReader(gold_offsets)
    of = of or ("names" if Path(first).is_file() or Path(second).is_file() else "model")
    with ExitStack() as stack:
        settings = (engine.replace(**{of: each}) for each in (first, second))
        pipelines = [stack.enter_context(closing(load_pipeline(s, messages))) for s in settings]
        items = stack.enter_context(open_source(source, cut, connection, decoder)).documents()
        head = list(islice(items, _LOOKED_AT_FOR_GOLD))
        has_gold = 2 * sum(map(carries_gold, head)) > len(head) if gold is None else gold
        if (floors or margins) and head and not has_gold:
            raise SetupError(
                f"--fail-under and --max-drop need gold spans, and none are read from {source}. "
                "Give labelled documents and --gold, or use --max-changed."
            )
        known = list(dict.fromkeys(label for each in pipelines for label in each.labels))
        renamed = LabelMap(shared.renamings(label_map), known)
        reader = GoldReader(decoder, renamed, mode, has_gold, spans)
        models = [
            ModelPredictor(pipeline, title="" if of == "model" else given or f"no {of}")
            for pipeline, given in zip(pipelines, (first, second), strict=True)
        ]
        found, examples = comparing.compare(chain(head, items), reader, models, listed(labels))
    reports, checked = found.get("reports", []), list[gates.Gate]()
    if reports:
        before, after = (ScoredRun.of(each).scores() for each in reports)
        checked += [*gates.floors(floors, after), *gates.drops(margins, before, after)]
    if most_changed is not None:
        checked += [gates.changed(most_changed, found["documents"], found["identical_documents"])]
    summary = with_gates(summarise_comparison(found), checked)
    printed = {**found, "gates": checked} if as_json else None
    shared.present(summary, printed, report, reports, examples, markdown)
    gating.exit_if_failed(checked)
