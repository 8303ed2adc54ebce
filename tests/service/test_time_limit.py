"""No record holds up a worker or a server, whatever makes it slow."""

import math
import operator
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from types import SimpleNamespace

import httpx2
import psutil
import pytest

from orthoner._base.errors import DocumentError
from orthoner._base.server_waits import waiting_for_server
from orthoner._ops.local.server import claim_port
from orthoner._service.child import Child, ChildEndedError
from orthoner._service.time_limit import TICK_SECONDS, Clock, time_limit
from orthoner._transport.transport import Record
from orthoner._worker.isolation import IsolatedReplier
from tests.harness import stalls
from tests.harness.servers import ORTHONER, Process, wait_until
from tests.servers import document, fetch, have_ended, ids

STALL = "loop_in_c_with_the_gil"
FLAGS = ("--record-timeout", 1, "--drain-timeout", 1, "--lang", "en")


def seconds_until_over(ticks):
    """Of a call with a limit of 5 s, whose ticks repeat. None if it still runs after an hour."""
    clock = Clock(5)
    for count, tick in enumerate(islice(cycle(ticks), int(3600 / TICK_SECONDS)), 1):
        clock.tick(*tick)
        if clock.is_over:
            return count * TICK_SECONDS
    return None


def test_the_clock_counts_work_and_blocking_but_no_wait_for_a_cpu_or_a_server():
    busy, idle = (TICK_SECONDS, False), (0, False)
    assert seconds_until_over([busy]) == pytest.approx(5, abs=0.3)
    assert seconds_until_over([idle]) == pytest.approx(6, abs=0.3)
    assert seconds_until_over([(0.01, False), idle, idle, idle]) == pytest.approx(500, abs=2)
    assert seconds_until_over([(0, True), idle]) is None


def test_the_limit_grows_with_the_record_and_the_models_cost():
    assert time_limit(5, [1_000_000], 100_000) == pytest.approx(105)
    assert time_limit(5, [1000] * 1000, 100_000) == pytest.approx(30)
    assert time_limit(5, [1_000_000], math.inf) == pytest.approx(65)
    assert time_limit(5, [6000], 200) > 4 * 6000 / 200  # even if each byte is a word


@waiting_for_server()
def wait_for_a_slow_server():
    time.sleep(2)
    return "It answered."


@pytest.mark.slow
def test_every_kind_of_stall_ends_the_child_and_a_slow_server_does_not():
    def outcome_of(call):
        child = Child(operator.call)
        child.ask((callable, call))  # Its module is imported without a limit.
        try:
            return child.ask((call,), seconds=0.2)
        except ChildEndedError as ended:
            return str(ended)
        finally:
            child.kill()

    with ThreadPoolExecutor(6) as pool:
        outcomes = list(pool.map(outcome_of, [*stalls.STALLS.values(), wait_for_a_slow_server]))
    assert outcomes == [
        *["took over its time limit of 0.2 s"] * 4,
        "ended its process with status -9",
        "It answered.",
    ]


def test_a_record_that_failed_alone_is_not_tried_when_it_is_delivered_again():
    outputs = SimpleNamespace(
        output="o", dead_letter="d", refuse=lambda record, error, _: error.code
    )
    asked = []

    def call(method, records=None, *_, **__):
        if records is None:
            return outputs
        asked.append([each.value for each in records])
        if b"slow" in asked[-1]:
            raise DocumentError("processing_failed", "")
        return ["result"] * len(records)

    replier = IsolatedReplier(SimpleNamespace(call=call, model=""))
    records = [Record("t", 0, n, 0, None, value, []) for n, value in enumerate([b"a", b"slow"])]
    for _ in range(2):
        assert replier.reply(records, len) == ["result", "processing_failed"]
    assert asked == [[b"a", b"slow"], [b"a"], [b"slow"], [b"a"]]
    assert replier.reply([Record("t", 0, 1, 0, None, b"new", [])], len) == ["result"]


def stalled(process, times):
    """Waits until it is stalled for that time, and gives the ids of its children."""
    wait_until(lambda: process.output.count("Stalling.") >= times, process)
    return [each.pid for each in psutil.Process(process.popen.pid).children()]


def test_a_worker_sets_a_slow_record_aside_and_stops_during_another(topics, start_worker):
    port = claim_port()
    topics.publish([document("a"), document("slow", STALL), document("z")])
    worker = start_worker(topics, *FLAGS, "--http-port", port, env=stalls.ENVIRONMENT)
    stalled(worker, 1)
    assert [fetch(port, path)[0] for path in ("/healthz", "/readyz")] == [200, 200]
    topics.wait_until_committed(worker)
    [letter] = topics.read(topics.dead_letter)
    assert (ids(topics), letter.value) == (["a", "z"], document("slow", STALL))
    assert dict(letter.headers)["orthoner-error"] == b"processing_failed"
    assert b"time limit of 1.0 s" in dict(letter.headers)["orthoner-detail"]

    topics.publish([document("for minutes", STALL) + b" " * 500_000] * 4)
    children = stalled(worker, 3)
    assert (worker.stop(), topics.committed(), have_ended(children)) == (0, 3, True)
    assert worker.output.count("time limit") == 2


@pytest.mark.slow
def test_a_server_sets_a_slow_document_aside_and_stops_during_another(tagger, tmp_path):
    def post(body):
        return httpx2.post(f"http://127.0.0.1:{port}/v1/tag", **body, timeout=99, trust_env=False)

    command = [*ORTHONER, "serve", "--port", 0, *FLAGS]
    with (
        Process(command, tmp_path / "log", stalls.ENVIRONMENT) as server,
        ThreadPoolExecutor() as pool,
    ):
        port = int(re.search(r"ready on \S+:(\d+)", server.wait_for("ready on").output)[1])
        array = pool.submit(post, {"json": [{"text": text} for text in ("Oslo", STALL, "Rome")]})
        stalled(server, 1)
        assert [fetch(port, path)[0] for path in ("/healthz", "/readyz")] == [200, 200]
        assert post({"content": document("next")}).json()["id"] == "next"
        first, slow, last = array.result().json()
        assert (first["id"], slow["error"], last["id"]) == (1, "processing_failed", 3)
        assert "time limit of 1.0 s" in slow["detail"]

        endless = pool.submit(post, {"content": document("slow", STALL) + b" " * 2_000_000})
        children = stalled(server, 3)
        assert (server.stop(), endless.result().status_code) == (0, 503)
        assert have_ended(children)


@pytest.mark.slow
def test_a_stalled_child_does_not_outlive_a_killed_parent(linux, tmp_path):
    code = (
        "import operator; from orthoner._service.child import Child\n"
        "from tests.harness.stalls import loop_in_c_with_the_gil as stall\n"
        "child = Child(operator.call); child.ask((len, ''))\n"
        "print('Stalling.', flush=True); child.ask((stall,))"
    )
    with Process([ORTHONER[0], "-c", code], tmp_path / "log", stalls.ENVIRONMENT) as parent:
        [child] = map(psutil.Process, stalled(parent, 1))
        before = child.cpu_times().user
        wait_until(lambda: child.cpu_times().user > before + 0.05, "the stall")
        parent.stop(signal.SIGKILL)
    wait_until(lambda: have_ended([child.pid]), "the child to end", 20)
