"""Rebalances, stalls and deaths, on the real broker."""

import os
import re
import signal
import threading
import time
from contextlib import ExitStack, closing

import pytest

from orthoner import SetupError, UnavailableError
from orthoner._ops.local.server import claim_port
from orthoner._transport.transport import Message
from tests.harness.servers import Topics, wait_until
from tests.servers import (
    GUARANTEES,
    connector_for,
    document,
    drain,
    have_ended,
    http_server,
    ids,
    members,
    scripted_worker,
    settings_for,
)
from tests.transport.test_transports import joined, next_batch


@pytest.mark.parametrize("slow_part", ["engine", "producer"])
def test_a_stall_past_the_poll_interval_evicts_nobody(topics, monkeypatch, slow_part):
    stalled, released = threading.Event(), threading.Event()

    def stall(*arguments):
        stalled.set()
        released.wait()

    if slow_part == "producer":
        monkeypatch.setattr(Message, "partition", lambda *arguments: stall() or 0)
    topics.publish([document("a")])
    with scripted_worker(
        topics, "max_poll_interval_ms=1000", before_call=stall if slow_part == "engine" else None
    ):
        assert stalled.wait(30)
        before = members(topics)
        topics.publish([document("b")])
        time.sleep(2.5)
        after = members(topics)
        released.set()
        topics.wait_until_committed()
    assert len(before) == 1
    assert (after, ids(topics)) == (before, ["a", "b"])


@pytest.mark.parametrize("guarantee", GUARANTEES)
def test_a_worker_joins_mid_batch_and_the_first_leaves(kafka, guarantee):
    topics = Topics.create(kafka, partitions=4)
    in_batch, released = threading.Event(), threading.Event()
    options = {"guarantee": guarantee, "batch_records": 20}

    def publish(numbers):
        topics.publish({"value": document(n), "partition": n % 4} for n in numbers)

    publish(range(200))
    first = scripted_worker(
        topics, before_call=lambda _: (in_batch.set(), released.wait()), **options
    )
    with ExitStack() as leaving:
        leaving.enter_context(first)
        assert in_batch.wait(30)
        with scripted_worker(topics, **options) as second:
            wait_until(lambda: second.committed, "the second worker's first batch")
            released.set()
            publish(range(200, 400))
            leaving.close()
            publish(range(400, 600))
            topics.wait_until_committed()
    assert sorted(ids(topics)) == list(range(600))


def test_a_kill_between_poll_and_publish_loses_nothing(topics, start_worker):
    def registry(request, body):
        status = 200 if request.path == "/schemas/types" or is_up else 503
        return status, b'{"schema": "{}", "schemaType": "JSON"}'

    is_up = False
    topics.publish(b"\0\0\0\0\1" + document(n) for n in range(50))
    with http_server(registry) as url:
        flags = ("--input-format", "registry", "--registry-url", url)
        worker = start_worker(topics, *flags).wait_for("Trying again")  # It holds the batch.
        assert worker.stop(signal.SIGKILL) == -signal.SIGKILL
        assert (ids(topics), topics.committed()) == ([], 0)
        is_up = True
        topics.wait_until_committed(start_worker(topics, *flags))
    assert (ids(topics), topics.read(topics.dead_letter)) == (list(range(50)), [])


def test_silence_past_the_session_timeout_does_no_harm(topics, caplog):
    with scripted_worker(topics, "session_timeout_ms=1500"):
        topics.publish([document("a")])
        topics.wait_until_committed()
        caplog.clear()  # A new group says where it starts, if the record came first.
        before = members(topics)
        time.sleep(2 * 1.5 + 0.5)
        topics.publish([document("b")])
        topics.wait_until_committed()
        assert members(topics) == before != set()
    assert ids(topics) == ["a", "b"]
    assert not [
        each for each in caplog.records if each.name.startswith("orthoner") and each.levelno > 20
    ]


@pytest.mark.parametrize("has_noticed", [True, False])
def test_a_worker_that_lost_its_partitions_cannot_commit_its_transaction(topics, has_noticed):
    topics.publish([document("a")])
    settings = settings_for(topics, guarantee="exactly-once")
    connector = connector_for(topics, settings, "max_poll_interval_ms=1500")
    with closing(connector.connect()) as zombie:
        batch = next_batch(joined(zombie))
        membership = zombie._member.membership()
        zombie.publish([Message(topics.output, None, document("from the zombie"), [])])
        with scripted_worker(topics, guarantee="exactly-once") as heir:
            wait_until(lambda: heir.committed, "the takeover")
        if not has_noticed:
            zombie._member.membership = lambda: membership
        with pytest.raises(UnavailableError):
            zombie.commit(batch.ends)
    connector.connect().close()  # As the worker would: this aborts the open transaction.
    assert wait_until(lambda: ids(topics), "the abort") == ["a"]


def test_sigterm_drains_so_that_a_restart_repeats_nothing(kafka, start_worker):
    topics = Topics.create(kafka, partitions=2)
    topics.publish(document(n, "It is raining in Lisbon.") for n in range(1500))
    worker = start_worker(topics, "--batch-records", "5")
    wait_until(topics.committed, worker)
    assert worker.stop() == 0
    assert 0 < len(ids(topics)) == topics.committed()
    assert members(topics) == set()
    drain(topics)
    assert sorted(ids(topics)) == list(range(1500))


def test_a_static_member_restarts_without_a_rebalance_and_a_twin_is_refused(topics, start_worker):
    flags = ("--instance-id", "pod-0", "--consumer-option", "session_timeout_ms=20000")
    flags += ("--consumer-option", "heartbeat_interval_ms=500")
    first = start_worker(topics, *flags).wait_for(f"reading {topics.input}")
    assert first.stop() == 0
    second = start_worker(topics, *flags).wait_for(f"reading {topics.input}")
    generations = [re.findall(r"Generation \d+", each.output)[-1] for each in (first, second)]
    assert generations[0] == generations[1]
    with scripted_worker(topics, instance_id="pod-0"):
        assert second.wait_for("Another worker has this --instance-id").popen.wait(30) == 1


def test_of_two_transactional_twins_one_exits_and_names_the_clash(topics, monkeypatch):
    monkeypatch.setattr("orthoner._transport.kafka.connector._TWIN_SECONDS", 4)
    options = {"guarantee": "exactly-once", "instance_id": "pod-0"}
    clash = pytest.raises(SetupError, match="Another worker has this --instance-id")
    with topics.producer() as producer, clash, scripted_worker(topics, **options) as first:

        def feed_until(condition, what):
            wait_until(lambda: producer.send(topics.input, document("a")) and condition(), what, 30)

        feed_until(lambda: first.committed, "the first twin")
        with scripted_worker(topics, **options) as second:
            feed_until(lambda: first.job.done() and second.committed, "the first to give way")
    assert len(ids(topics)) == topics.committed()


class TestSupervisor:
    def children(self, supervisor):
        return [int(pid) for pid in re.findall(r"as process (\d+)", supervisor.output)]

    def test_a_dead_child_is_restarted_and_all_drain(self, kafka, start_worker):
        topics = Topics.create(kafka, partitions=4)
        supervisor = start_worker(topics, "--processes", "2", "--guarantee", "exactly-once")
        wait_until(lambda: len(members(topics)) == 2, supervisor)
        os.kill(self.children(supervisor)[0], signal.SIGKILL)
        topics.publish({"value": document(n), "partition": n % 4} for n in range(100))
        topics.wait_until_committed(supervisor)
        assert supervisor.stop() == 0
        assert len(self.children(supervisor)) == 3
        assert have_ended(self.children(supervisor))
        assert sorted(ids(topics)) == list(range(100))

    def test_children_end_when_it_is_killed(self, topics, start_worker):
        supervisor = start_worker(topics, "--processes", "2").wait_for("Generation")
        supervisor.stop(signal.SIGKILL)
        wait_until(lambda: have_ended(self.children(supervisor)), "the children to end")

    def test_it_does_not_restart_past_the_dead_letter_limit(self, topics, start_worker):
        topics.publish([b"top secret"] * 1500)
        supervisor = start_worker(topics, "--processes", "2", "--batch-records", "100")
        assert supervisor.wait_for("became dead letters").popen.wait(60) == 1
        assert len(self.children(supervisor)) == 2
        assert 500 < topics.committed() < 1500
        assert "top secret" not in supervisor.output


def test_a_worker_waits_for_a_broker_and_still_stops_when_asked(start_worker):
    worker = start_worker(Topics(f"127.0.0.1:{claim_port()}", "g"))
    assert worker.wait_for("Check --bootstrap. Trying again").stop() == 0
