"""`orthoner serve`: settings to a running server."""

import gc
import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager

from orthoner._http.batcher import Batcher
from orthoner._http.door import Door
from orthoner._http.routes import application
from orthoner._http.settings import HttpSettings
from orthoner._messages.documents import Decoder
from orthoner._messages.settings import MessageSettings
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.pipeline import Pipeline
from orthoner._pipeline.settings import PipelineSettings
from orthoner._service.list_watcher import watching_lists
from orthoner._service.listener import listening
from orthoner._service.process import on_hangup, on_termination
from orthoner._service.snapshot import Snapshot
from orthoner._transport.registry.codecs import decoder_for

log = logging.getLogger(__name__)

_SENDING_SECONDS = 3


def run_server(
    settings: HttpSettings, model: PipelineSettings, messages: MessageSettings, stall_seconds: float
) -> None:
    """Blocks until SIGTERM or SIGINT."""
    on_hangup(lambda: None)  # Until there are lists to reload.
    decoder = decoder_for(messages)
    with (
        closing(load_pipeline(model, messages)) as pipeline,
        watching_lists(pipeline),
        opened(pipeline, decoder, settings, stall_seconds) as (batcher, url),
    ):
        on_termination(batcher.stop)
        gc.freeze()
        log.info("%s is ready on %s", pipeline.model, url)
        batcher.run()


@contextmanager
def opened(
    pipeline: Pipeline, decoder: Decoder, settings: HttpSettings, stall_seconds: float
) -> Iterator[tuple[Batcher, str]]:
    """The batcher, which the caller runs, and the server's address."""
    batcher = Batcher(pipeline, decoder, settings)
    door, state = (
        Door(batcher, settings),
        Snapshot(pipeline.model, batcher.status, pipeline.statistics),
    )
    app, host = application(door, decoder, lambda: [state.frozen()], stall_seconds), settings.host
    with listening(app, host, settings.port, "--port or --host", _SENDING_SECONDS) as port:
        if not (door.has_token or host.startswith("127.") or host in ("::1", "localhost")):
            log.warning("Whoever reaches %s may use this server. Set --token-file.", host)
        yield batcher, f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
