"""`orthoner serve`: settings to a running server."""

import gc
import logging
import math
import sys
import time
from concurrent.futures import wait
from contextlib import closing
from functools import partial

from orthoner._base.background import in_background
from orthoner._http.access import Access
from orthoner._http.answers import Answerer
from orthoner._http.batcher import Batcher
from orthoner._http.endpoint import TagEndpoint
from orthoner._http.routes import application
from orthoner._http.settings import HttpSettings
from orthoner._messages.settings import MessageSettings
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.settings import PipelineSettings
from orthoner._service.listener import Listener
from orthoner._service.process import finishing_seconds, on_hangup, on_termination
from orthoner._service.settings import MonitoringSettings
from orthoner._service.snapshot import Snapshot
from orthoner._service.tagging_process import TaggingProcess
from orthoner._transport.registry.codecs import decoder_for

log = logging.getLogger(__name__)

NOTICE_SECONDS = 1  # for clients to move their connections elsewhere, after SIGTERM
_TICK_SECONDS = 0.1


def run_server(
    settings: HttpSettings,
    model: PipelineSettings,
    messages: MessageSettings,
    monitoring: MonitoringSettings,
) -> None:
    """Blocks until SIGTERM or SIGINT."""
    on_termination(sys.exit)
    access = Access(settings)
    make = partial(_answerer, model, messages, settings.max_request_documents)
    with TaggingProcess(make, monitoring) as process:
        on_hangup(process.reload_lists)
        process.load()
        server = Server(process, access, settings, messages, monitoring.stall_timeout)
        on_termination(server.stop)
        gc.freeze()
        log.info("%s is ready on %s", process.model, server.url)
        server.run()


class Server:
    """Has its port from the start, and answers during `run`."""

    def __init__(
        self,
        process: TaggingProcess[Answerer],
        access: Access,
        settings: HttpSettings,
        messages: MessageSettings,
        stall_seconds: float,
    ) -> None:
        self._batcher = Batcher(process)
        self._drain_timeout, self._stop_by = settings.drain_timeout, math.inf
        state = Snapshot(process.model, self._batcher.status, process.statistics)
        endpoint = TagEndpoint(self._batcher, access, settings)
        app = application(
            endpoint, access, messages.decoder(), lambda: [state.frozen()], stall_seconds
        )
        host = settings.host
        self._listener = Listener(app, host, settings.port, "--port or --host", NOTICE_SECONDS)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._listener.port}"

    def stop(self) -> None:
        """Asks `run` to answer the requests that have begun, and return. Safe in a handler."""
        seconds = finishing_seconds(self._drain_timeout)
        self._stop_by = min(self._stop_by, time.monotonic() + seconds)
        self._listener.stop()

    def run(self) -> None:
        """Blocks until `stop`. Raises SetupError."""
        with self._listener, closing(self._batcher):
            tagging = in_background(self._batcher.run)
            while not self._listener.has_stopped and time.monotonic() < self._stop_by:
                self._batcher.status.note_progress()
                if wait([tagging], _TICK_SECONDS).done:
                    tagging.result()  # It ends early only by raising.


def _answerer(model: PipelineSettings, messages: MessageSettings, most_documents: int) -> Answerer:
    """Runs in the tagging process."""
    decoder = decoder_for(messages)
    return Answerer(load_pipeline(model, messages), decoder, most_documents)
