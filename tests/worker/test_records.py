"""What becomes of each kind of record, on the real broker."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import orjson
import pytest
from confluent_kafka import Producer
from kafka.admin import ConfigResource, ConfigResourceType
from kafka.structs import TopicPartition

from orthoner import SetupError
from orthoner._ops.local.kafka import java_command
from tests.harness.servers import Topics, wait_until
from tests.servers import GUARANTEES, document, drain, ids, results, scripted_worker

TEN_KB = {"max.message.bytes": "10240"}


@pytest.mark.parametrize("guarantee", GUARANTEES)
def test_bad_records_become_dead_letters_between_results(topics, guarantee):
    bad = [b'{"id":', b"\xff\xfe", b"[]", b'{"text":7}']
    values = [document("a"), *bad, document("b")]
    topics.publish({"value": value, "key": b"k", "headers": [("h", b"1")]} for value in values)
    drain(topics, guarantee=guarantee)
    assert (ids(topics), topics.committed()) == (["a", "b"], 6)
    letters = topics.read(topics.dead_letter)
    assert [(letter.key, letter.value) for letter in letters] == [(b"k", value) for value in bad]
    codes = [b"invalid_json", b"invalid_encoding", b"invalid_document", b"invalid_document"]
    for offset, (letter, code) in enumerate(zip(letters, codes, strict=True), 1):
        headers = dict(letter.headers)
        assert headers.pop("orthoner-detail")
        assert headers == {
            "h": b"1",
            "orthoner-error": code,
            "orthoner-topic": topics.input.encode(),
            "orthoner-partition": b"0",
            "orthoner-offset": b"%d" % offset,
        }


def test_a_result_has_its_source_and_the_time_of_publishing(topics):
    then = int(time.time() * 1000) - 60_000
    topics.publish([{"value": document("a"), "timestamp_ms": then}])
    drain(topics)
    [record] = topics.read(topics.output)
    source = {"topic": topics.input, "partition": 0, "offset": 0, "timestamp": then}
    assert orjson.loads(record.value)["source"] == source
    assert record.timestamp >= then + 60_000


def run_java_tool(name, topics, *arguments, stdin=b""):
    command = [
        *java_command(f"org.apache.kafka.tools.{name}"),
        "--bootstrap-server",
        topics.bootstrap,
    ]
    return subprocess.run(
        [*command, *arguments], input=stdin, capture_output=True, check=True, timeout=120
    ).stdout


def produce_with_nulls(topics, **record):
    """Unlike kafka-python, librdkafka can send them anywhere."""
    producer = Producer({"bootstrap.servers": topics.bootstrap})
    producer.produce(topics.input, **record)
    assert producer.flush(60) == 0


def test_a_tombstone_is_forwarded_or_without_a_key_skipped(topics):
    topics.publish([{"key": b"gone", "value": None}])
    produce_with_nulls(topics, value=None)
    with scripted_worker(topics) as worker:
        topics.wait_until_committed()
    assert [(each.key, each.value) for each in topics.read(topics.output)] == [(b"gone", None)]
    assert (worker.status.counts, topics.committed()) == ({"tombstone": 1, "skipped": 1}, 2)


def test_binary_keys_null_headers_and_odd_text_come_through(topics):
    topics.publish(
        [{"key": b"\xff\0", "value": b"\xef\xbb\xbf" + document("a", "\0\r\nOslo") + b"\r\n"}]
    )
    headers = [("null", None), ("twice", b"1"), ("twice", b"2")]
    produce_with_nulls(topics, value=document("b"), headers=headers)
    assert topics.read(topics.input)[1].headers[0] == ("null", None)
    drain(topics)
    first, second = topics.read(topics.output)
    assert (first.key, orjson.loads(first.value)["entities"][0]["start"]) == (b"\xff\0", 3)
    assert second.headers == [("null", b""), ("twice", b"1"), ("twice", b"2")]


@pytest.mark.parametrize("guarantee", GUARANTEES)
@pytest.mark.parametrize("is_known_ahead", [True, False])
def test_a_result_over_the_brokers_limit_is_a_dead_letter(topics, guarantee, is_known_ahead):
    def lower_limits():
        names = (topics.output, topics.dead_letter)
        with topics.admin() as admin:
            admin.alter_configs(
                [ConfigResource(ConfigResourceType.TOPIC, n, TEN_KB) for n in names]
            )
        time.sleep(0.5)

    values = [
        document("a"),
        document("big", "Oslo. " * 1000),
        document("huge", "Oslo. " * 3000),
        document("z"),
    ]
    if is_known_ahead:
        lower_limits()
    with scripted_worker(topics, guarantee=guarantee) as worker:
        topics.publish([document("first")])
        wait_until(lambda: worker.committed, "the first result")
        lower_limits()
        topics.publish(values)
        topics.wait_until_committed()
    may_repeat = guarantee == "at-least-once" and not is_known_ahead
    assert (list(dict.fromkeys(ids(topics))) if may_repeat else ids(topics)) == ["first", "a", "z"]
    *_, whole, cut = topics.read(topics.dead_letter)
    assert (whole.value, dict(whole.headers)["orthoner-error"]) == (values[1], b"result_too_large")
    assert "orthoner-truncated" not in dict(whole.headers)
    assert (cut.value, dict(cut.headers)["orthoner-truncated"]) == (b"", b"true")


def test_aborted_input_is_not_tagged_and_markers_leave_no_lag(topics):
    with topics.producer(transactional_id=topics.group) as producer:
        producer.init_transactions()
        for name, end in (
            ("kept", producer.commit_transaction),
            ("aborted", producer.abort_transaction),
        ):
            producer.begin_transaction()
            producer.send(topics.input, document(name)).get()
            end()
    wait_until(lambda: topics.end_offset() == 4, "both markers")
    drain(topics)
    assert (ids(topics), topics.committed()) == (["kept"], 4)


def test_an_expired_offset_is_reported(topics, caplog):
    topics.publish([document(0)])
    drain(topics)
    topics.publish(map(document, range(1, 5)))
    with topics.admin() as admin:
        admin.delete_records({TopicPartition(topics.input, 0): 4})
    drain(topics)
    assert ids(topics) == [0, 4]
    assert "3 offsets were deleted before they were tagged" in caplog.text


def test_a_group_that_starts_at_the_end_misses_nothing_after_that(topics):
    topics.publish([document("old")])
    drain(topics, start="latest")
    topics.publish([document("new")])
    drain(topics, start="latest")
    assert ids(topics) == ["new"]


def test_several_topics_and_a_pattern(kafka):
    topics, other = Topics.create(kafka), Topics.create(kafka)
    topics.publish([document("a")])
    other.publish([document("b")])
    pattern = f"{topics.input}|{other.group}-i.|{other.group}"
    for group, inputs in enumerate(
        [{"input": [topics.input, other.input]}, {"input": [], "input_pattern": pattern}]
    ):
        with scripted_worker(topics, group=f"{topics.group}{group}", **inputs) as worker:
            wait_until(lambda worker=worker: worker.committed == 2, "both topics")
    assert sorted(ids(topics)) == ["a", "a", "b", "b"]


def test_topics_are_created_only_when_asked(kafka):
    topics = Topics(kafka, Topics.create(kafka).group + "-absent")
    with pytest.raises(SetupError, match="--create-topics"), scripted_worker(topics) as worker:
        worker.job.result(30)
    with topics.admin() as admin:
        assert topics.input not in admin.list_topics()
        with scripted_worker(topics, create_topics=True):
            wait_until(
                lambda: (
                    {topics.input, topics.output, topics.dead_letter} <= set(admin.list_topics())
                ),
                "topics",
            )


def test_apaches_own_clients_in_every_codec_and_their_choice_of_partition(kafka, java):
    topics = Topics.create(kafka, partitions=7)

    def produce(codec):
        lines = b"".join(
            f"ключ-{codec}-{n}\t".encode() + document(f"{codec}{n}", "Oslo " * 50) + b"\n"
            for n in range(10)
        )
        flags = ("--topic", topics.input, "--compression-codec", codec)
        run_java_tool(
            "ConsoleProducer", topics, *flags, "--reader-property=parse.key=true", stdin=lines
        )

    with ThreadPoolExecutor() as pool:
        list(pool.map(produce, ("gzip", "snappy", "lz4", "zstd")))
    drain(topics)
    placed = [
        {each.key: each.partition for each in topics.read(t)} for t in (topics.input, topics.output)
    ]
    assert placed[0] == placed[1]
    assert len(placed[0]) == 40
    printed = run_java_tool(
        "consumer.ConsoleConsumer",
        topics,
        "--topic",
        topics.output,
        "--from-beginning",
        "--max-messages",
        "40",
    )
    read_by_java = [orjson.loads(line) for line in printed.splitlines() if line.startswith(b"{")]
    assert sorted(read_by_java, key=str) == sorted(results(topics), key=str)
