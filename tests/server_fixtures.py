import os
import sys
from contextlib import ExitStack
from itertools import count

import pytest

from orthoner._ops.local.kafka import missing_tools
from tests.harness.servers import BROKER_VARIABLE, ORTHONER, LocalServer, Process, Topics, broker
from tests.support import unavailable


@pytest.fixture(scope="session")
def java():
    if missing := missing_tools():
        unavailable(f"Kafka needs {' and '.join(missing)}")


@pytest.fixture(scope="session")
def linux():
    if sys.platform != "linux" or sys.version_info >= (3, 13):
        unavailable("Triton needs Linux and Python 3.11 or 3.12")


@pytest.fixture(scope="session")
def kafka(request, tmp_path_factory):
    if not os.environ.get(BROKER_VARIABLE):
        request.getfixturevalue("java")
    with broker(tmp_path_factory.mktemp("kafka")) as address:
        yield address


@pytest.fixture(scope="session")
def triton_server(linux, tmp_path_factory):
    with LocalServer("triton", tmp_path_factory.mktemp("triton")) as server:
        yield server.ready()


@pytest.fixture(scope="session")
def triton(triton_server):
    return triton_server.address


@pytest.fixture
def topics(kafka):
    return Topics.create(kafka)


@pytest.fixture
def start_worker(tagger, tmp_path):
    """Starts `orthoner worker` with the default model. Later flags replace earlier ones."""
    numbers = count()
    with ExitStack() as stack:

        def start(topics, *flags, env=None):
            session = ("--consumer-option", "session_timeout_ms=4000")
            command = [*ORTHONER, "worker", *topics.flags(), *session, *flags]
            return stack.enter_context(
                Process(command, tmp_path / f"worker-{next(numbers)}.log", env)
            )

        yield start
