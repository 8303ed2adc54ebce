"""The worker's loop on the in-memory transport."""

import threading
import time
from contextlib import contextmanager

import msgspec
import orjson
import pytest

from orthoner import SetupError, UnavailableError
from orthoner._base.background import Background, in_background
from orthoner._messages.documents import Decoder
from orthoner._transport.kafka.topics import check_topic_names
from orthoner._transport.memory import MemoryBroker, MemoryTransport
from orthoner._transport.settings import WorkerSettings
from orthoner._transport.transport import Message
from orthoner._worker.loop import Worker
from orthoner._worker.policies import Backoff, DeadLetterLimit
from orthoner._worker.replies import Replier
from tests.harness.servers import wait_until
from tests.support import ScriptedEngine, scripted_pipeline

SETTINGS = WorkerSettings(input=["in"], output="out", dead_letter="dead", group="g")
OSLO = b'{"text": "Oslo", "lang": "en"}'


class Rig:
    def __init__(self, max_message_bytes=10_000, is_watched=False, **settings):
        self.broker = MemoryBroker(max_message_bytes=max_message_bytes)
        self.engine = ScriptedEngine({"oslo": "B-LOC"})
        settings = msgspec.structs.replace(SETTINGS, **settings)
        self.transport = MemoryTransport(self.broker, settings)
        replier = Replier(scripted_pipeline(self.engine), Decoder(), "out", "dead")
        self.worker = Worker(lambda: self.transport, replier, settings, is_watched)

    def publish(self, *values, key=None, headers=()):
        self.broker.append([Message("in", key, value, list(headers)) for value in values])

    @property
    def committed(self):
        return self.broker.committed["g", "in", 0]

    def results(self):
        return [orjson.loads(record.value) for record in self.broker.records("out")]

    def drain(self):
        with running(self.worker):
            wait_until(lambda: self.committed == len(self.broker.records("in")), "the commit", 20)


@contextmanager
def running(worker):
    job = in_background(worker.run)
    try:
        yield job
    finally:
        worker.stop()
        job.result(60)


def failing(times, then=lambda *arguments: None):
    left = [times]

    def call(*arguments):
        left[0] -= 1
        if left[0] >= 0:
            raise UnavailableError("It is down.")
        return then(*arguments)

    return call


def test_the_id_falls_back_to_the_key_and_then_to_the_position():
    rig = Rig()
    rig.publish(b'{"id": 7, "text": ""}', OSLO, key=b"k")
    rig.publish(OSLO, key=b"\xff")
    rig.publish(OSLO)
    rig.drain()
    assert [result["id"] for result in rig.results()] == [7, "k", "in:0:2", "in:0:3"]


def test_a_dead_letter_that_comes_back_has_its_headers_once():
    rig = Rig()
    rig.publish(
        b"[]", headers=[("trace", b"1"), ("orthoner-error", b"old"), ("orthoner-truncated", b"")]
    )
    rig.drain()
    [letter] = rig.broker.records("dead")
    names = [
        "trace",
        *(f"orthoner-{n}" for n in ("error", "detail", "topic", "partition", "offset")),
    ]
    assert [name for name, _ in letter.headers] == names


@pytest.mark.parametrize("bulk", ["key", "header"])
def test_a_dead_letter_sheds_whatever_is_too_big(bulk):
    rig = Rig(max_message_bytes=100_000)
    key, headers = (b"k" * 20_000, []) if bulk == "key" else (b"k", [("h", b"x" * 20_000)])
    rig.publish(OSLO, key=key, headers=headers)
    rig.broker.max_message_bytes = 10_000
    rig.drain()
    [letter] = rig.broker.records("dead")
    assert dict(letter.headers).items() >= {
        ("orthoner-offset", b"0"),
        ("orthoner-truncated", b"true"),
    }
    assert letter.key == (None if bulk == "key" else b"k")


def test_an_engine_outage_is_retried_and_makes_no_dead_letter():
    rig = Rig()
    rig.engine.before_call = failing(2)
    rig.publish(OSLO, OSLO)
    rig.drain()
    assert (len(rig.results()), rig.broker.records("dead")) == (2, [])


def test_nothing_is_committed_that_was_not_acknowledged():
    rig = Rig()
    commits_seen = []

    def refuse(messages):
        commits_seen.append(rig.committed)
        raise UnavailableError("It is down.")

    rig.transport.publish = refuse
    rig.publish(OSLO)
    with running(rig.worker):
        wait_until(lambda: len(commits_seen) >= 2, "two attempts", 20)
    assert rig.committed == 0


@pytest.mark.parametrize("step", ["publish", "commit"])
def test_a_worker_that_can_read_but_not_write_is_not_ready(monkeypatch, step):
    monkeypatch.setattr("orthoner._worker.flow._SLOW_SECONDS", 0.1)
    rig, released = Rig(is_watched=True), threading.Event()
    setattr(rig.transport, step, lambda what: released.wait(20))
    with running(rig.worker):
        wait_until(lambda: rig.worker.status.kafka_is_up, "the connection", 20)
        rig.publish(OSLO)
        wait_until(lambda: not rig.worker.status.kafka_is_up, "the stall to show", 20)
        released.set()
        wait_until(lambda: rig.worker.status.kafka_is_up, "the recovery", 20)


def test_a_failed_commit_repeats_the_batch():
    rig = Rig()
    rig.transport.commit = failing(1, then=rig.transport.commit)
    rig.publish(OSLO)
    rig.drain()
    assert [result["source"]["offset"] for result in rig.results()] == [0, 0]


def test_stopping_finishes_the_batch_in_hand_and_takes_no_other():
    rig = Rig(batch_records=3)
    rig.engine.before_call = lambda codes: rig.worker.stop()
    rig.publish(*[OSLO] * 10)
    rig.worker.run()
    assert (len(rig.results()), rig.committed) == (3, 3)


def test_a_trickle_is_gathered_into_batches_and_a_backlog_is_not_held_up(monkeypatch):
    monkeypatch.setattr("orthoner._worker.flow._BATCH_PAUSE_SECONDS", 0.5)
    rig = Rig(batch_records=40)
    rig.publish(*[OSLO] * 81)
    with running(rig.worker):
        wait_until(lambda: len(rig.engine.calls) == 3, "the backlog", 20)
        for _ in range(5):
            rig.publish(OSLO)
            time.sleep(0.005)
        wait_until(lambda: rig.committed == 86, "the commit", 20)
    assert list(map(len, rig.engine.calls))[:3] == [40, 40, 1]
    assert len(rig.engine.calls) <= 5


def test_a_drain_that_times_out_commits_nothing():
    rig = Rig(drain_timeout=0)
    released = threading.Event()
    rig.engine.before_call = lambda codes: (rig.worker.stop(), released.wait())
    rig.publish(OSLO)
    rig.worker.run()
    released.set()
    assert (rig.results(), rig.committed) == ([], 0)


def test_too_many_dead_letters_stop_the_worker_after_it_commits():
    rig = Rig(batch_records=100)
    rig.publish(*[b"[]"] * 2000)
    with pytest.raises(SetupError, match=r"Over 50% .* invalid_document 600"):
        rig.worker.run()
    assert rig.committed == len(rig.broker.records("dead")) == 600


def test_the_dead_letter_limit_can_be_turned_off():
    rig = Rig(max_dead_letter_share=1)
    rig.publish(*[b"[]"] * 2000)
    rig.drain()
    assert len(rig.broker.records("dead")) == 2000


def test_old_dead_letters_leave_the_window():
    limit = DeadLetterLimit(0.1)
    limit.add(([True] * 100 + [False] * 900) * 3)
    assert not limit.is_passed
    limit.add([True] * 101)
    assert limit.is_passed


def test_calls_share_a_thread_until_one_is_abandoned():
    background, released = Background(), threading.Event()
    first, second = (background.start(threading.current_thread).result(20) for _ in range(2))
    background.start(released.wait)
    third = background.start(threading.current_thread).result(20)
    released.set()
    background.close()
    assert first is second is not third
    wait_until(lambda: not (first.is_alive() or third.is_alive()), "both threads to end", 20)


def test_backoff_grows_to_its_limit():
    backoff = Backoff(first=1, longest=8)
    assert backoff.delay(1) <= 1 < backoff.delay(2) <= 2 < backoff.delay(10_000) <= 8


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"output": "in"}, "both read and written"),
        ({"input": ["a, dead"]}, "both read and written"),
        ({"input": [], "input_pattern": "o.*"}, "both read and written"),
        ({"dead_letter": "out"}, "one topic"),
        ({"input": ["my topic"]}, "no topic name"),
        ({"input": [], "input_pattern": "("}, "no regular expression"),
    ],
)
def test_topics_that_cannot_work_are_refused(changes, message):
    with pytest.raises(SetupError, match=message):
        check_topic_names(msgspec.structs.replace(SETTINGS, **changes))
