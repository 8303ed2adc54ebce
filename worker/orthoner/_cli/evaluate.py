from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from orthoner._base.settings import listed
from orthoner._cli import gating, groups, shared
from orthoner._cli.options import Flags
from orthoner._cli.outputs import check_output_file
from orthoner._data.sources.source import open_source
from orthoner._messages.settings import MessageSettings
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.settings import PipelineSettings
from orthoner._transport.registry.codecs import decoder_for
from orthoner._transport.settings import SourceSettings

_PUBLISHED_LABELS = ["PER", "LOC", "ORG", "MISC"]


def evaluate(
    ctx: typer.Context,
    source: shared.SourceName,
    model: Annotated[PipelineSettings, Flags(without=shared.REDACTION_FLAGS)],
    messages: Annotated[MessageSettings, Flags(without=["offset_unit", "input_format", "emit"])],
    cut: groups.Source,
    connection: groups.ReadingConnection,
    published: Annotated[
        str, typer.Option(help="Score these results, a file or topic:NAME, and not a model.")
    ] = "",
    labels: shared.Labels = "",
    label_map: shared.LabelMapping = "",
    mode: shared.ScoringMode = "conlleval",
    gold_offsets: shared.GoldOffsets = "",
    gold_tokens: Annotated[
        bool, typer.Option("--gold-tokens", help="Feed the corpus's tokens, as papers do.")
    ] = False,
    fail_under: gating.FailUnder = None,
    baseline: Annotated[
        Path | None, typer.Option(help="What an earlier `evaluate --json` printed.")
    ] = None,
    max_drop: gating.MaxDrop = None,
    as_json: shared.AsJson = False,
    markdown: gating.Markdown = False,
    report: shared.PageFile = None,
) -> None:
    """Score a model, or published results, against gold spans.

    `orthoner evaluate en-test.txt --lang en --labels PER,LOC,ORG --report report.html`

    `orthoner evaluate gold.jsonl --fail-under 0.8,ORG=0.7 --baseline main.json --max-drop 0.01`
    """
    from orthoner._data.corpora.span_reader import SpanReader
    from orthoner._evaluation import evaluate as evaluation
    from orthoner._evaluation import gates
    from orthoner._evaluation.framed import unframed
    from orthoner._evaluation.gold import GoldReader, LabelMap
    from orthoner._evaluation.predictions import ModelPredictor, Predictor, PublishedPredictor
    from orthoner._evaluation.scopes import ScoredRun, read_baseline
    from orthoner._evaluation.tables import summarise_report, with_baseline, with_gates

    floors = gating.limits(fail_under, "--fail-under")
    margins = gating.limits(max_drop, "--max-drop")
    if margins and baseline is None:
        raise typer.BadParameter("it needs a --baseline to drop from.", param_hint="--max-drop")
    gating.check_one_form(as_json, markdown)
    before = read_baseline(baseline) if baseline else None
    check_output_file(ctx, "report")
    decoder, renamed = decoder_for(messages), shared.renamings(label_map)
    spans = SpanReader(gold_offsets)
    predictor: Predictor
    with ExitStack() as stack:
        gold = stack.enter_context(open_source(source, cut, connection, decoder))
        if published:
            reader = GoldReader(decoder, LabelMap(renamed, _PUBLISHED_LABELS), mode, spans=spans)
            # A file of predicted tags is read in the gold's scheme, and joined by position.
            file = gold.file
            whole = SourceSettings(
                encoding=cut.encoding,
                tag_names=cut.tag_names,
                scheme=(file and file.scheme) or cut.scheme,
            )
            prefix = file.id_prefix if file else ""
            with open_source(published, whole, connection, decoder, prefix) as results:
                predictor = PublishedPredictor(unframed(results.documents(), messages), reader)
        else:
            pipeline = stack.enter_context(closing(load_pipeline(model, messages)))
            reader = GoldReader(decoder, LabelMap(renamed, pipeline.labels), mode, spans=spans)
            predictor = ModelPredictor(pipeline, gold_tokens)
        found, examples = evaluation.evaluate(gold.documents(), reader, predictor, listed(labels))
    now = ScoredRun.of(found)
    if before and before.basis() != now.basis():
        found["warnings"].append(
            f"The baseline scored {before.basis()}, and this run {now.basis()}. "
            "Make it again on this gold."
        )
    summary, checked = summarise_report(found), list(gates.floors(floors, now.scores()))
    if before:
        summary = with_baseline(summary, before, now)
        checked += gates.drops(margins, before.scores(), now.scores())
    printed = {**found, "gates": checked} if as_json else None
    shared.present(with_gates(summary, checked), printed, report, [found], examples, markdown)
    gating.exit_if_failed(checked)
