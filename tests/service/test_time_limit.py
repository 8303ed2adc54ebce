"""No record holds up a worker or a server, whatever makes it slow."""

import math
import operator
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

import httpx2
import psutil
import pytest

from orthoner._ops.local.server import claim_port
from orthoner._service.child import Child, ChildEndedError
from orthoner._service.time_limit import TICK_SECONDS, Budget, TimeLimit
from tests.harness import stalls
from tests.harness.servers import ORTHONER, Process, wait_until
from tests.servers import document, fetch, have_ended, ids

STALL = "loop_in_c_with_the_gil"
FLAGS = ("--record-timeout", 1, "--drain-timeout", 1, "--lang", "en")


def first_overrun(budget, cpu_seconds, wall_seconds):
    ticks = islice(cycle(cpu_seconds), int(wall_seconds / TICK_SECONDS))
    return next(filter(None, map(budget.tick, ticks)), None)


def test_a_starved_process_is_charged_only_for_the_cpu_that_it_got():
    a_hundredth = [0.01, 0, 0, 0]
    assert first_overrun(TimeLimit(5).budget(0, math.inf), a_hundredth, 490) is None
    assert "5.0 s of CPU" in first_overrun(TimeLimit(5).budget(0, math.inf), a_hundredth, 510)


def test_a_wait_for_a_server_ends_by_its_own_time_out_first():
    def after(seconds, **time_outs):
        return first_overrun(TimeLimit(5, **time_outs).budget(100, math.inf), [0], seconds)

    assert "blocked" in after(7)
    assert after(60, triton_seconds=30) is after(60, registry_seconds=60) is None
    assert "blocked" in after(70, triton_seconds=30)


def test_the_limit_grows_with_the_record_and_the_models_cost():
    def seconds(size, words_per_second):
        return TimeLimit(5).budget(size, words_per_second).most_cpu

    assert seconds(1_000_000, 100_000) == pytest.approx(65)
    assert seconds(6000, 200) > 4 * 6000 / 200  # even if each byte is a word


@pytest.mark.slow
def test_every_kind_of_stall_ends_the_child_and_says_why():
    def cause_of(stall):
        child = Child(operator.call)
        assert child.ask((len, "abc")) == 3
        with pytest.raises(ChildEndedError) as ended:
            child.ask((stall,), Budget(most_cpu=0.2, most_blocked=0.2))
        assert not child.is_alive
        return str(ended.value)

    with ThreadPoolExecutor() as pool:
        causes = list(pool.map(cause_of, stalls.STALLS.values()))
    assert causes == [
        *["took over its time limit of 0.2 s of CPU"] * 2,
        *["was blocked for over its time limit of 0.2 s"] * 2,
        "ended its process with status -9",
    ]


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
