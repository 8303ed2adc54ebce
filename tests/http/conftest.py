from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import httpx2
import pytest

from orthoner._annotators.order import annotators_for
from orthoner._annotators.settings import AnnotatorSettings
from orthoner._base.background import in_background
from orthoner._http.access import Access
from orthoner._http.answers import Answerer
from orthoner._http.serve import Server
from orthoner._http.settings import HttpSettings
from orthoner._messages.settings import MessageSettings
from tests.support import ScriptedEngine, scripted_pipeline

SCRIPT = {"oslo": "B-LOC", "ada": "B-PER", "bbc": "B-LOC", "onerror": "B-LOC"}


class InThisProcess:
    """In place of the tagging process, so that a test can hold up the engine."""

    def __init__(self, answerer):
        self._answerer, self.check = answerer, answerer.check
        self.model, self.statistics = answerer.pipeline.model, answerer.pipeline.statistics

    def call(self, method, *arguments, sizes):
        return method(self._answerer, *arguments)

    def batch_bytes(self, most):
        return most


@contextmanager
def scripted_server(model=None, messages=None, notice_seconds=0, **settings):
    engine, messages = ScriptedEngine(SCRIPT), MessageSettings(lang="en", **messages or {})
    pipeline = scripted_pipeline(
        engine, annotators_for(AnnotatorSettings.of(**model or {}), messages)
    )
    http = HttpSettings(**{"port": 0} | settings)
    process = InThisProcess(Answerer(pipeline, messages.decoder(), http.max_request_documents))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("orthoner._http.serve.NOTICE_SECONDS", notice_seconds)
        server = Server(process, Access(http), http, messages, stall_seconds=60)
    job = in_background(server.run)
    with httpx2.Client(base_url=server.url, timeout=60, trust_env=False) as client:
        yield SimpleNamespace(
            url=server.url, client=client, engine=engine, stop=server.stop, job=job
        )
    server.stop()


@pytest.fixture
def serve():
    """Starts a server on a thread, with a scripted engine."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(scripted_server(**settings))
