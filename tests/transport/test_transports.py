"""What the worker may expect of every transport."""

import threading
from contextlib import ExitStack, closing

import pytest

from orthoner import UnavailableError
from orthoner._transport.memory import MemoryBroker, MemoryTransport
from orthoner._transport.transport import Message
from tests.harness.servers import Topics, wait_until
from tests.servers import GUARANTEES, connector_for, settings_for

LIMIT = 20_000
ON_KAFKA = [pytest.param(each, marks=pytest.mark.slow) for each in GUARANTEES]


class InMemory:
    def __init__(self):
        self.topics, self._broker = Topics("", "g"), MemoryBroker(3, LIMIT)
        self.read = self._broker.records

    def connect(self, **changes):
        return MemoryTransport(self._broker, settings_for(self.topics, **changes))

    def put(self, values):
        self._broker.append([Message(self.topics.input, None, value, []) for value in values])


class OnKafka:
    def __init__(self, address, guarantee):
        self.topics = Topics.create(address, 3, output={"max.message.bytes": str(LIMIT)})
        self.read, self._guarantee = self.topics.read, guarantee

    def connect(self, **changes):
        settings = settings_for(self.topics, guarantee=self._guarantee, **changes)
        return connector_for(self.topics, settings).connect()

    def put(self, values):
        self.topics.publish({"value": value, "partition": 0} for value in values)


@pytest.fixture(params=["memory", *ON_KAFKA])
def broker(request):
    if request.param == "memory":
        return InMemory()
    return OnKafka(request.getfixturevalue("kafka"), request.param)


@pytest.fixture
def connect(broker):
    with ExitStack() as stack:
        yield lambda **changes: joined(stack.enter_context(closing(broker.connect(**changes))))


def joined(transport):
    wait_until(lambda: transport.join(0.5), "the group", 30)
    return transport


def next_batch(transport):
    """Asks again only when it is woken, so that a missed call shows as a time-out."""
    woken = threading.Semaphore(0)
    while not ((batch := transport.receive(woken.release)) and batch.records):
        assert woken.acquire(timeout=30)
    return batch


def finish(transport, batch, messages=()):
    transport.publish(messages)
    transport.commit(batch.ends)


def values(batch):
    return [record.value for record in batch.records]


def test_what_is_not_committed_comes_again_after_a_joining_and_a_reconnection(broker, connect):
    broker.put([b"a", b"b", b"c"])
    with closing(joined(broker.connect(batch_records=1))) as first:
        a, b = next_batch(first), next_batch(first)
        assert first.keep_alive()
        finish(first, a)
        assert [values(a), values(b), values(next_batch(first))] == [[b"a"], [b"b"], [b"c"]]
        assert values(next_batch(joined(first))) == [b"b"]
        assert sum(first.lag().values()) == 2
    assert values(next_batch(connect())) == [b"b", b"c"]


def test_batches_are_bounded_in_bytes_and_skip_nothing(broker, connect):
    broker.put([b"x" * size for size in (1000, 1000, 1000, 9000, 1000)])
    transport = connect(batch_bytes=2500)
    batches = [next_batch(transport) for _ in range(4)]
    assert [[each.offset for each in batch.records] for batch in batches] == [[0, 1], [2], [3], [4]]
    assert [batch.ends[broker.topics.input, 0].offset for batch in batches] == [2, 3, 4, 5]


def test_messages_keep_key_and_headers_and_reach_their_partition(broker, connect):
    broker.put([b"a"])
    transport, output = connect(), broker.topics.output
    messages = [
        Message(output, None, b"v", [("h", b"")], 5),
        Message(output, b"foobar", None, [], 1),
    ]
    finish(transport, next_batch(transport), messages)
    found = {each.partition: (each.key, each.value, each.headers) for each in broker.read(output)}
    # Java's murmur2 of "foobar" is -790332482.
    assert found == {2: (None, b"v", [("h", b"")]), (2**31 - 790332482) % 3: (b"foobar", None, [])}


def test_the_stated_size_limit_is_safe_and_a_refusal_raises(broker, connect):
    broker.put([b"a", b"b"])
    transport, output = connect(batch_records=1), broker.topics.output
    room = transport.max_message_bytes(output) - Message(output, b"k", b"", [("h", b"1")]).size
    finish(transport, next_batch(transport), [Message(output, b"k", b"x" * room, [("h", b"1")])])
    next_batch(transport)
    with pytest.raises(UnavailableError, match="refused"):
        transport.publish([Message(output, None, b"x" * (LIMIT + 1), [])])
