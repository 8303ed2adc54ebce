"""Topics that change under a running worker, on the real broker."""

import logging
import threading
from contextlib import closing

import pytest
from kafka import KafkaConsumer
from kafka.errors import Cancelled, KafkaConnectionError
from kafka.structs import TopicPartition

from orthoner import SetupError
from orthoner._service.log_filter import RepeatFilter, is_not_cancelled
from tests.harness.servers import Topics, wait_until
from tests.servers import GUARANTEES, document, drain, ids, scripted_worker

SOON = "metadata_max_age_ms=300"
PRODUCER_SOON = {"producer_option": [SOON]}


def delete(topics, name):
    with topics.admin() as admin:
        admin.delete_topics([name])
        wait_until(lambda: admin.describe_topics([name])[0]["error_code"], "the deletion")


def make_anew(topics, name, partitions=1):
    """At once, so that a worker hardly ever finds it missing."""
    with topics.admin() as admin:
        admin.delete_topics([name])
        admin.create_topics({name: {"num_partitions": partitions}}, wait_for_metadata=True)


@pytest.mark.parametrize("guarantee", GUARANTEES)
def test_an_input_made_anew_in_a_backlog_is_read_from_its_start(topics, caplog, guarantee):
    calls, released = [], threading.Event()

    def stall_the_second(codes):
        calls.append(codes)
        assert len(calls) != 2 or released.wait(60)

    topics.publish(document(f"old{n}") for n in range(40))
    options = {"guarantee": guarantee, "batch_records": 10, "create_topics": True}
    with scripted_worker(topics, before_call=stall_the_second, **options) as worker:
        wait_until(lambda: worker.committed, "the first batch")
        make_anew(topics, topics.input)
        topics.publish(map(document, range(60)))
        released.set()
        wait_until(lambda: set(ids(topics)) >= set(range(60)), "all of the new topic", 60)
    assert "deleted and made anew" in caplog.text


def test_an_offset_of_an_earlier_topic_is_not_trusted_but_a_mirrored_one_is(topics, caplog):
    def commit(offset, change):
        with closing(
            KafkaConsumer(bootstrap_servers=topics.bootstrap, group_id=topics.group)
        ) as consumer:
            partition = TopicPartition(topics.input, 0)
            own = consumer.committed(partition, metadata=True)
            words = change(own.metadata.split())
            consumer.commit({partition: own._replace(offset=offset, metadata=" ".join(words))})

    topics.publish(map(document, range(3)))
    drain(topics)
    commit(2, lambda words: [*words[:2], "another-topic"])
    drain(topics, start="latest")
    commit(2, lambda words: [words[0], "another-cluster", "another-topic"])
    drain(topics)
    assert ids(topics) == [0, 1, 2, 0, 1, 2, 2]
    assert caplog.text.count("deleted and made anew") == 1


def test_a_log_that_was_cut_back_is_reported_and_read_on_from_the_cut(topics, caplog):
    """The broker tells by the leader's epoch that our offset is past what that leader wrote."""
    topics.publish(map(document, range(3)))
    drain(topics)
    with closing(
        KafkaConsumer(bootstrap_servers=topics.bootstrap, group_id=topics.group)
    ) as consumer:
        partition = TopicPartition(topics.input, 0)
        own = consumer.committed(partition, metadata=True)
        assert own.leader_epoch == 0
        consumer.commit({partition: own._replace(offset=7)})
    with scripted_worker(topics):
        wait_until(lambda: topics.committed() < 7, "the offset to go back", 30)
        topics.publish([document(3)])
        topics.wait_until_committed()
    assert f"{topics.input}:0" in caplog.text
    assert "from offset 7 to 3" in caplog.text
    assert ids(topics) == [0, 1, 2, 3]


@pytest.mark.parametrize("role", ["input", "output"])
def test_a_deleted_topic_stops_an_idle_worker_and_does_not_come_back(topics, role):
    name = getattr(topics, role)
    topics.publish([document("a")])
    stopping = pytest.raises(SetupError, match=f"do not exist: {name}")
    with stopping, scripted_worker(topics, SOON, connection=PRODUCER_SOON) as worker:
        wait_until(lambda: worker.committed, "the first result")
        delete(topics, name)
        worker.job.result(30)


def test_an_output_with_fewer_partitions_is_written_to_again(kafka):
    topics = Topics.create(kafka, partitions=3)
    topics.publish([document("a")])
    with scripted_worker(topics, create_topics=True) as worker:
        wait_until(lambda: worker.committed, "the first result")
        make_anew(topics, topics.output)
        topics.publish({"value": document(n), "partition": n} for n in range(3))
        topics.wait_until_committed(seconds=30)
    assert set(ids(topics)) == {0, 1, 2}


def test_a_clients_repeated_error_is_logged_once_in_a_while():
    def line(second, name="kafka.cluster"):
        return logging.makeLogRecord({"name": name, "msg": "Gone.", "created": 1000 + second})

    passes, lines = RepeatFilter().filter, [line(second / 8) for second in range(400)]
    shown = [each.getMessage() for each in lines if passes(each)]
    assert shown == ["Gone.", "Gone. (239 like it were not logged)"]
    assert passes(line(50, "orthoner"))


def test_a_request_that_closing_cancelled_is_no_error():
    def line(error):
        return logging.makeLogRecord({"msg": "Metadata refresh: failed %s", "args": (error,)})

    assert not is_not_cancelled(line(Cancelled()))
    assert is_not_cancelled(line(KafkaConnectionError()))
