from contextlib import ExitStack, contextmanager
from threading import Thread
from types import SimpleNamespace

import httpx2
import pytest

from orthoner._annotators.order import annotators_for
from orthoner._annotators.settings import AnnotatorSettings
from orthoner._http.serve import opened
from orthoner._http.settings import HttpSettings
from orthoner._messages.settings import MessageSettings
from tests.support import ScriptedEngine, scripted_pipeline

SCRIPT = {"oslo": "B-LOC", "ada": "B-PER", "bbc": "B-LOC", "onerror": "B-LOC"}


@contextmanager
def scripted_server(model=None, messages=None, stall_seconds=60, **settings):
    engine, messages = ScriptedEngine(SCRIPT), MessageSettings(lang="en", **messages or {})
    pipeline = scripted_pipeline(
        engine, annotators_for(AnnotatorSettings.of(**model or {}), messages)
    )
    http = HttpSettings(port=0, **settings)
    with (
        opened(pipeline, messages.decoder(), http, stall_seconds) as (batcher, url),
        httpx2.Client(base_url=url, timeout=60, trust_env=False) as client,
    ):
        (thread := Thread(target=batcher.run, daemon=True)).start()
        yield SimpleNamespace(url=url, client=client, engine=engine, batcher=batcher, thread=thread)
        batcher.stop()


@pytest.fixture
def serve():
    """Starts a server on a thread, with a scripted engine."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(scripted_server(**settings))
