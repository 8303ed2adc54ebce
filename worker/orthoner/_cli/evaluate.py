from contextlib import closing
from pathlib import Path
from typing import Annotated

import orjson
import typer

from orthoner import _evaluation
from orthoner._cli.options import with_settings
from orthoner._corpora.read import read_corpus
from orthoner._loading import load_pipeline
from orthoner._settings import MessageSettings, ModelSettings
from orthoner._terminal import printable


@with_settings
def evaluate(
    file: Annotated[Path, typer.Argument(help="A corpus: CoNLL columns, WikiNER or JSON spans.")],
    model: ModelSettings,
    lang: Annotated[str, typer.Option(help="The corpus's language. Else detected.")] = "",
    labels: Annotated[str, typer.Option(help="Score only these, as in PER,LOC,ORG.")] = "",
    gold_tokens: Annotated[
        bool, typer.Option("--gold-tokens", help="Feed the corpus's tokens, as papers do.")
    ] = False,
    encoding: Annotated[str | None, typer.Option(help="If the file is not Unicode.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Score a model on a labelled corpus, as raw text through the pipeline that serves.

    `orthoner evaluate en-test.txt --lang en --labels PER,LOC,ORG`
    """
    sentences = read_corpus(file, encoding)
    chosen = list(dict.fromkeys(labels.replace(",", " ").split()))
    with closing(load_pipeline(model, MessageSettings(lang=lang))) as pipeline:
        given = pipeline.given_language(lang)
        report = _evaluation.evaluate(pipeline, sentences, given, chosen, gold_tokens)
    if as_json:
        print(orjson.dumps(report).decode())
        return
    print(f"{report['model']}, {report['sentences']:,} sentences, scored as {report['mode']} does")
    print(f"{'':<12}{'precision':>10}{'recall':>10}{'F1':>10}{'support':>10}")
    for label, row in [*report["entity"]["labels"].items(), ("micro", report["entity"]["micro"])]:
        shares = f"{row['precision']:>10.3f}{row['recall']:>10.3f}{row['f1']:>10.3f}"
        print(f"{printable(label):<12}{shares}{row['support']:>10,}")
    if report["unscored_labels"]:
        print(printable(f"In the corpus but not scored: {', '.join(report['unscored_labels'])}"))
