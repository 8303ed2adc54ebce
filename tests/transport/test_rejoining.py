"""A joining that is interrupted goes on, and one that never ends costs the connection."""

from contextlib import closing

import pytest
from kafka import KafkaConsumer, errors
from kafka.future import Future
from kafka.net.manager import KafkaConnectionManager
from kafka.protocol.consumer import SyncGroupRequest
from kafka.structs import MemberState

from orthoner._transport.kafka import member
from tests.harness.servers import Topics, wait_until
from tests.servers import connector_for, document, ids, scripted_worker, settings_for
from tests.transport.test_transports import joined

QUICK_METADATA = "metadata_max_age_ms=200"


@pytest.fixture
def next_sync(monkeypatch):
    """A future put in this list stands for the answer to the next SyncGroup request."""
    answers, send = [], KafkaConnectionManager.send

    def intercepted(manager, request, *arguments, **options):
        if answers and isinstance(request, SyncGroupRequest):
            return answers.pop()
        return send(manager, request, *arguments, **options)

    monkeypatch.setattr(KafkaConnectionManager, "send", intercepted)
    return answers


def add_partition_and_cut(topics, next_sync):
    next_sync.append(Future().failure(errors.KafkaConnectionError("socket disconnected")))
    with topics.admin() as admin:
        admin.create_partitions({topics.input: 2})


def test_the_client_forgets_a_joining_that_new_metadata_began(topics, next_sync):
    """When this fails, `ConsumerSteps.join` need not ask to join again."""
    config = {"bootstrap_servers": topics.bootstrap, "metadata_max_age_ms": 200}
    with closing(KafkaConsumer(topics.input, group_id=topics.group, **config)) as consumer:
        coordinator = consumer._coordinator
        wait_until(lambda: coordinator.poll(500) and consumer.assignment(), "the group", 30)
        add_partition_and_cut(topics, next_sync)
        wait_until(lambda: coordinator.poll(500) and not next_sync, "the cut", 30)
        assert (coordinator.state, coordinator.need_rejoin()) == (MemberState.REBALANCING, False)


def test_a_connection_is_cut_while_joining_for_a_new_partition(topics, next_sync):
    connector = connector_for(topics, settings_for(topics), QUICK_METADATA)
    with closing(joined(connector.connect())) as transport:
        add_partition_and_cut(topics, next_sync)
        wait_until(lambda: not transport.keep_alive(), "the new partition", 30)
        assert (len(joined(transport).lag()), next_sync) == (2, [])


def test_one_member_waits_for_another_when_a_new_topic_matches(topics):
    new = Topics(topics.bootstrap, f"{topics.group}-new")
    settings = settings_for(topics, input=[], input_pattern=f"{topics.group}.*-in")
    connector = connector_for(topics, settings, QUICK_METADATA)

    def partitions_once_joined(*transports):
        def have_joined():
            return all([each.keep_alive() or each.join(0.2) for each in transports])  # noqa: C419

        wait_until(have_joined, "the group", 30)
        return {topic for each in transports for topic, _ in each.lag()}

    with closing(joined(connector.connect())) as leader, closing(connector.connect()) as follower:
        assert partitions_once_joined(leader, follower) == {topics.input}
        with new.admin() as admin:
            admin.create_topics({new.input: {"num_partitions": 2}}, wait_for_metadata=True)
        wait_until(lambda: not follower.keep_alive(), "the new topic", 30)
        assert not follower.join(0.2)
        both = {topics.input, new.input}
        wait_until(lambda: partitions_once_joined(leader, follower) == both, "both topics", 30)


def test_a_joining_that_never_ends_is_made_anew(topics, next_sync, monkeypatch, caplog):
    monkeypatch.setattr(member, "_JOINING_GRACE_SECONDS", 0)
    next_sync.append(Future())
    topics.publish([document("a")])
    with scripted_worker(topics, "session_timeout_ms=2000"):
        topics.wait_until_committed(seconds=60)
    assert ids(topics) == ["a"]
    assert "could not join its group in 4 s" in caplog.text
