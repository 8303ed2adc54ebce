"""The private attributes of kafka-python that we use still do what we need."""

from contextlib import closing

from kafka import KafkaProducer

from orthoner._transport.kafka.internals import stop_sending
from tests.harness.servers import wait_until


def test_the_sender_thread_can_be_stopped(kafka):
    with closing(KafkaProducer(bootstrap_servers=kafka)) as producer:
        assert producer._sender.is_alive()
        stop_sending(producer)
        wait_until(lambda: not producer._sender.is_alive(), "the sender to end")
