"""Each test shows a fault of kafka-python's. When one fails, its patch can go."""

import random
import socket
import threading
import tracemalloc
from contextlib import closing
from functools import partial

import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition, errors
from kafka.cluster import collect_hosts
from kafka.net.compat import KafkaNetClient
from kafka.record.default_records import DefaultRecordBatch, DefaultRecordBatchBuilder

from orthoner._ops.local.server import claim_port
from orthoner._transport.kafka import patches, writer
from orthoner._transport.kafka.clients import Clients
from orthoner._transport.settings import ConnectionSettings
from tests.harness.proxy import Proxy
from tests.harness.servers import Topics, wait_until
from tests.servers import connector_for, settings_for
from tests.transport.test_transports import joined, next_batch, values


@pytest.fixture
def clients():
    """The library's and ours, for a port where nothing listens."""
    config = {"bootstrap_servers": f"127.0.0.1:{claim_port()}", "allow_auto_create_topics": False}
    pair = KafkaNetClient(**config), patches.PatchedClient(**config)
    yield pair
    for each in pair:
        each.close()


def test_the_client_asks_for_topics_to_be_created_against_its_setting(clients):
    asks = [each.cluster.metadata_request().allow_auto_topic_creation for each in clients]
    assert asks == [True, False]


def test_a_dead_coordinator_raises_where_the_sender_expects_false(clients):
    theirs, ours = clients
    with pytest.raises(errors.KafkaConnectionError):
        theirs.await_ready("bootstrap-0", 100)
    assert ours.await_ready("bootstrap-0", 100) is False


def test_sockets_are_closed_under_the_thread_that_reads_them(kafka):
    def closes_on_our_thread(admin):
        admin.list_topics()
        threads = set()
        for connection in list(admin._manager._conns.values()):
            connection.close_future.add_both(lambda _: threads.add(threading.current_thread()))
        admin.close()
        [thread] = threads
        return thread is threading.current_thread()

    assert closes_on_our_thread(KafkaAdminClient(bootstrap_servers=kafka))
    assert not closes_on_our_thread(Clients(ConnectionSettings(bootstrap=kafka)).admin())


def test_a_header_name_that_is_not_utf8_raises():
    builder = DefaultRecordBatchBuilder(2, 0, False, -1, -1, -1, 1000)
    builder.append(0, 0, None, b"value", [("name", b"1")])
    batch = DefaultRecordBatch(builder.build().replace(b"name", b"n\xffme"))
    with pytest.raises(UnicodeDecodeError):
        patches.read_strictly(batch)
    assert [(each.value, each.headers) for each in batch] == [(b"value", [("n\ufffdme", b"1")])]


def packed(codec, values):
    builder = DefaultRecordBatchBuilder(2, codec, False, -1, -1, -1, 2**30)
    for offset, value in enumerate(values):
        builder.append(offset, 1000 + offset, b"k", value, [("h", b"1")])
    return builder.build()


@pytest.mark.parametrize("codec", ["GZIP", "LZ4", "ZSTD"])
def test_a_batch_is_inflated_all_at_once(codec):
    def peak(records_of):
        tracemalloc.start()
        assert sum(1 for _ in records_of(DefaultRecordBatch(batch))) == 100
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    def whole(batch):
        return iter(patches.inflate_whole(batch).__next__, None)

    batch = packed(getattr(DefaultRecordBatch, f"CODEC_{codec}"), [b" " * 100_000] * 100)
    assert peak(iter) < 2_000_000 < 10_000_000 < peak(whole)


@pytest.mark.parametrize("codec", range(5))
def test_records_are_read_alike_wherever_a_chunk_ends(codec, monkeypatch):
    monkeypatch.setattr(patches, "_CHUNK_BYTES", 50)
    monkeypatch.setattr(patches, "LARGEST_MESSAGE", 500)
    chance = random.Random(codec)
    values = [chance.randbytes(chance.randrange(40)) * chance.choice([1, 9]) for _ in range(300)]
    values[7] = values[8] = values[-1] = b"x" * 2000
    is_streamed = codec in patches._STREAMS
    read = [(r.offset, r.timestamp, r.value) for r in DefaultRecordBatch(packed(codec, values))]
    assert read == [
        (offset, 1000 + offset, bytes(501) if is_streamed and len(value) > 500 else value)
        for offset, value in enumerate(values)
    ]


def test_a_client_spends_its_whole_start_on_a_frozen_broker(kafka, monkeypatch):
    monkeypatch.setattr(random, "choice", lambda choices: choices[0])
    monkeypatch.setattr("kafka.cluster.collect_hosts", partial(collect_hosts, randomize=False))
    with socket.create_server(("127.0.0.1", 0)) as frozen, Proxy() as proxy:
        addresses = [f"127.0.0.1:{frozen.getsockname()[1]}", kafka]
        with pytest.raises(errors.KafkaTimeoutError):
            KafkaAdminClient(bootstrap_servers=addresses, bootstrap_timeout_ms=500)
        for options in ([], [f"proxy_url={proxy.url}"]):
            settings = ConnectionSettings(bootstrap=",".join(addresses), consumer_option=options)
            clients = Clients(settings)
            with clients.admin(), closing(clients.consumer()) as consumer:
                assert consumer.config["bootstrap_servers"] == [kafka]


def test_a_flush_raises_when_its_batch_is_split(kafka):
    topics = Topics.create(kafka, output={"max.message.bytes": "2000"})
    with KafkaProducer(bootstrap_servers=kafka, linger_ms=10_000) as producer:
        sends = [producer.send(topics.output, b"x" * 500) for _ in range(20)]
        with pytest.raises(errors.UnknownError):
            producer.flush(10)
        writer.flush(producer, 10)
        assert [send.get(20).offset for send in sends] == list(range(20))


def test_a_producer_that_cannot_flush_goes_on_sending_after_it_is_closed(topics, monkeypatch):
    producer = KafkaProducer(bootstrap_servers=topics.bootstrap)
    producer.partitions_for(topics.output)
    monkeypatch.setattr(producer._accumulator, "drain", lambda *arguments, **options: {})
    producer.send(topics.output, b"stuck")
    with pytest.raises(errors.KafkaTimeoutError):
        producer.close(0)
    assert (producer._sender.is_alive(), producer._sender._running) == (True, True)
    patches.close_producer(producer)
    wait_until(lambda: not producer._sender.is_alive(), "the sender to end", 30)


def test_an_empty_answer_wipes_the_epoch_that_would_show_a_cut_log(topics):
    topics.publish([b"a"])
    partition = TopicPartition(topics.input, 0)
    # Only a full fetch is answered for an idle partition, as after each new connection.
    config = {"fetch_max_wait_ms": 10, "enable_incremental_fetch_sessions": False}
    with closing(KafkaConsumer(bootstrap_servers=topics.bootstrap, **config)) as consumer:
        consumer.assign([partition])
        consumer.seek(partition, 0)
        wait_until(lambda: consumer.poll(50), "the record", 30)
        state = consumer._subscription.assignment[partition]
        assert state.position.leader_epoch == 0
        wait_until(lambda: consumer.poll(50) or state.position.leader_epoch < 0, "no epoch", 30)

    options = [f"{key}={value}" for key, value in config.items()]
    connector = connector_for(topics, settings_for(topics), *options)
    with closing(joined(connector.connect())) as transport:
        next_batch(transport)
        for _ in range(3):
            answered = threading.Event()
            transport.receive(answered.set)
            assert answered.wait(30)
        assert transport._consumer._subscription.assignment[partition].position.leader_epoch == 0


def test_a_fetch_would_leave_out_a_partition_whose_records_are_in_hand(kafka):
    """It would then wait out its whole time on the idle partition."""
    topics = Topics.create(kafka, partitions=2)
    options = ("fetch_max_wait_ms=50000", "request_timeout_ms=60000")
    with closing(joined(connector_for(topics, settings_for(topics), *options).connect())) as own:
        topics.publish([{"value": b"first", "partition": 0}])
        next_batch(own)  # Only the first answer names the idle partition too.
        topics.publish([{"value": b"a", "partition": 0}])
        answered = threading.Event()
        own.receive(answered.set)
        assert answered.wait(30)
        own._reader._steps.fetch(lambda: None)  # as when an answer arrives just after `take`
        assert values(next_batch(own)) == [b"a"]
        topics.publish([{"value": b"b", "partition": 0}])
        assert values(next_batch(own)) == [b"b"]
