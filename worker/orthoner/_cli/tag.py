import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import orjson
import typer

from orthoner._cli.options import with_settings
from orthoner._errors import DocumentError
from orthoner._lines import document_batches
from orthoner._loading import load_pipeline
from orthoner._settings import MessageSettings, ModelSettings


@with_settings
def tag(
    file: Annotated[Path, typer.Argument(help="JSON Lines, plain or compressed. `-` is stdin.")],
    model: ModelSettings,
    messages: MessageSettings,
) -> None:
    """Tag a file of documents, and print one JSON result for each line, in order.

    A bad line gives `{"id", "error", "detail"}`, and the exit status 1 at the end.

    `echo '{"text": "It is raining in Lisbon."}' | orthoner tag -`
    """
    failures = 0
    with closing(load_pipeline(model, messages)) as pipeline:
        pipeline.check_engine()
        for documents in document_batches(file, messages.decoder()):
            for outcome in pipeline.process(documents):
                line: object = outcome
                if isinstance(outcome, DocumentError):
                    failures += 1
                    line = {"id": outcome.id, "error": outcome.code, "detail": outcome.detail}
                sys.stdout.buffer.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
            sys.stdout.buffer.flush()
    if failures:
        sys.exit(f"Error: {failures:,} lines could not be tagged. Their results say why.")
