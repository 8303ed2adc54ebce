"""Records that could block a partition, or take the process down, on the real broker."""

import tracemalloc
from contextlib import closing

import pytest
import zstandard

from orthoner._transport.kafka import patches
from orthoner._transport.kafka.topics import TopicRules
from tests.harness.servers import Topics, wait_until
from tests.servers import (
    GUARANTEES,
    connector_for,
    document,
    drain,
    ids,
    results,
    scripted_worker,
    settings_for,
)
from tests.transport.test_transports import finish, joined, next_batch

COMPACTED = {"cleanup.policy": "compact"}


@pytest.fixture
def unreadable_configs(monkeypatch):
    monkeypatch.setattr(TopicRules, "read", lambda *arguments: None)


@pytest.mark.parametrize(
    ("guarantee", "is_known_ahead"),
    [(GUARANTEES[0], True), *((each, False) for each in GUARANTEES)],
)
def test_keyless_records_reach_compacted_topics(kafka, request, guarantee, is_known_ahead):
    if not is_known_ahead:
        request.getfixturevalue("unreadable_configs")
    topics = Topics.create(kafka, output=COMPACTED, dead_letter=COMPACTED)
    topics.publish(
        [{"key": b"k", "value": document("a")}, document("b"), document("b"), b"{", b"{"]
    )
    drain(topics, guarantee=guarantee)
    replies = [(each["source"]["offset"], each["id"]) for each in results(topics)]
    if guarantee == "at-least-once" and not is_known_ahead:
        replies = list(dict.fromkeys(replies))  # The batch is done again after the refusal.
    assert replies == [(0, "a"), (1, "b"), (2, "b")]
    keys = [{each.key for each in topics.read(t)} for t in (topics.output, topics.dead_letter)]
    assert (b"k" in keys[0], len(keys[0]), len(keys[1])) == (True, 3, 2)


def test_a_header_name_that_is_not_utf8_is_mended(topics):
    class Latin1(str):
        def encode(self, encoding="utf-8"):
            return super().encode("latin-1")

    odd = {"value": document("a"), "headers": [(Latin1("größe"), b"\xff"), ("next", b"1")]}
    topics.publish([odd, document("b")])
    drain(topics)
    assert ids(topics) == ["a", "b"]
    assert topics.read(topics.output)[0].headers == [("gr\ufffd\ufffde", b"\xff"), ("next", b"1")]


@pytest.mark.parametrize("guarantee", GUARANTEES)
def test_a_small_limit_that_we_may_not_read_repeats_nothing(kafka, unreadable_configs, guarantee):
    topics = Topics.create(kafka, output={"max.message.bytes": "20000"})
    topics.publish(map(document, range(400)))
    drain(topics, guarantee=guarantee)
    assert ids(topics) == list(range(400))


def test_a_result_over_the_limit_for_requests_is_a_dead_letter(topics):
    topics.publish([document("big", "Oslo. " * 1000), document("z")])
    drain(topics, connection={"producer_option": ["max.request.size=20000"]})
    [letter] = topics.read(topics.dead_letter)
    assert (ids(topics), dict(letter.headers)["orthoner-error"]) == (["z"], b"result_too_large")


def test_empty_partitions_and_markers_are_committed_while_another_is_busy(kafka):
    topics = Topics.create(kafka, partitions=3)
    with topics.producer(transactional_id=topics.group) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        producer.send(topics.input, document("a"), partition=1)
        producer.commit_transaction()

    def offsets():
        busy.send(topics.input, document("b"), partition=0).get()
        found = admin.list_group_offsets(topics.group)[topics.group]
        return {each.partition: at.offset for each, at in found.items() if each.partition}

    with topics.producer() as busy, topics.admin() as admin, scripted_worker(topics):
        topics.committed()  # waits for the group's coordinator
        wait_until(lambda: offsets() == {1: 2, 2: 0}, "both offsets", 30)


def test_a_compressed_backlog_is_inflated_once_and_a_batch_at_a_time(topics, monkeypatch):
    size, count, inflated = 400_000, 60, []
    topics.publish([b" " * size] * count, compression_type="zstd")
    make = zstandard.ZstdDecompressor
    monkeypatch.setattr(zstandard, "ZstdDecompressor", lambda: inflated.append(1) or make())
    connector = connector_for(topics, settings_for(topics, batch_bytes=1_000_000))
    with closing(joined(connector.connect())) as transport:
        tracemalloc.start()
        taken = sum(len(next_batch(transport).records) for _ in range(count // 2))
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert taken == len(inflated) == count
    assert peak < 10 * size


def test_a_record_that_inflates_past_every_limit_is_a_dead_letter(topics, monkeypatch):
    monkeypatch.setattr(patches, "LARGEST_MESSAGE", 2_000_000)
    monkeypatch.setattr("orthoner._messages.documents.MAX_RECORD_BYTES", 1_000_000)
    values = [document("a"), b" " * 3_000_000, document("z")]
    topics.publish(values, compression_type="zstd", batch_size=4_000_000)
    drain(topics)
    [letter] = topics.read(topics.dead_letter)
    assert (ids(topics), letter.value) == (["a", "z"], b"")
    assert dict(letter.headers).items() >= {
        ("orthoner-error", b"input_too_large"),
        ("orthoner-offset", b"1"),
        ("orthoner-truncated", b"true"),
    }


def test_a_small_record_that_kills_every_worker_is_singled_out(topics):
    def die():
        with closing(joined(connector_for(topics, settings_for(topics)).connect())) as transport:
            while True:
                batch = next_batch(transport)
                if any(each.value == document("killer") for each in batch.records):
                    transport._member.crashes.end = lambda: None
                    return len(batch.records)
                finish(transport, batch)

    topics.publish(map(document, ["a", "b", "killer", "y", "z"]))
    assert [die() for _ in range(5)] == [5, 5, 1, 1, 1]
    assert topics.committed() == 2
    drain(topics)
    assert [each.value for each in topics.read(topics.dead_letter)] == [document("killer")]
    assert ids(topics) == ["y", "z"]


def test_a_worker_that_only_lost_its_connection_suspects_no_record(topics):
    topics.publish([document("a"), document("b")])
    connector = connector_for(topics, settings_for(topics))
    for _ in range(3):
        with closing(joined(connector.connect())) as transport:
            assert len(next_batch(transport).records) == 2


def test_a_record_that_workers_die_on_becomes_a_dead_letter(topics):
    def take_the_large_one(is_fatal):
        with closing(joined(connector_for(topics, settings_for(topics)).connect())) as transport:
            if (batch := next_batch(transport)).records[0].offset == 0:
                assert transport.receive(lambda: None) is None
                finish(transport, batch)
                batch = next_batch(transport)
            assert ([each.offset for each in batch.records], batch.is_poison) == ([1], False)
            if is_fatal:
                transport._member.crashes.end = lambda: None

    large = document("large", "Oslo " * 110_000)
    topics.publish([document("a"), large, document("z")])
    for is_fatal in (True, False, True, True, True):
        take_the_large_one(is_fatal)
    drain(topics)
    [letter] = topics.read(topics.dead_letter)
    assert (ids(topics), letter.value) == (["z"], large)
    assert b"died while tagging" in dict(letter.headers)["orthoner-detail"]
