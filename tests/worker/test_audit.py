"""`orthoner audit`, on what a worker has really published."""

import shlex
from concurrent.futures import wait

import orjson
from typer.testing import CliRunner

from orthoner._base.background import in_background
from orthoner._cli.app import app
from tests.harness.servers import Topics
from tests.servers import document, drain


def audit(topics, *flags):
    done = CliRunner().invoke(app, ["audit", *topics.flags(), *flags])
    assert done.exception is None or isinstance(done.exception, SystemExit), done.exception
    return done


def test_gaps_and_doubles_are_listed_and_replay_fills_the_gaps(kafka, tagger):
    topics = Topics.create(kafka, partitions=2)

    def publish(*values, partition=1):
        topics.publish({"value": each, "key": b"k", "partition": partition} for each in values)

    publish(document("lost"), document("lost"), None, document("lost"))
    drain(topics, start="latest")
    publish(document("a"), b"{", document("b"))
    drain(topics)
    publish(document("waiting"), partition=0)
    topics.publish([{"topic": topics.output, "value": topics.read(topics.output)[-1].value}])

    done = audit(topics)
    gaps = [f"topic:{topics.input} --partitions 1 --offsets {each}" for each in ("0:2", "3:4")]
    assert (done.exit_code, done.stdout.splitlines()) == (1, gaps)
    assert f"Doubled: topic:{topics.input} --partitions 1 --offsets 6:7" in done.stderr
    assert "Records: 7. With one reply 2, with several 1, with none 3." in done.stderr
    assert audit(topics, "--offsets", "4:").exit_code == 0

    for gap in gaps:
        target = ("--to", f"topic:{topics.output}", "--bootstrap", kafka)
        assert CliRunner().invoke(app, ["replay", *shlex.split(gap), *target]).exit_code == 0
    assert audit(topics).exit_code == 0


def test_an_open_transaction_is_waited_for_and_an_aborted_result_is_a_gap(topics):
    topics.publish([document("a"), document("b")])
    drain(topics, start="latest")

    def result(offset):
        return orjson.dumps({"source": {"topic": topics.input, "partition": 0, "offset": offset}})

    with topics.producer(transactional_id=topics.group) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        producer.send(topics.output, result(0)).get()
        topics.publish([{"topic": topics.output, "value": result(1)}])
        auditing = in_background(lambda: audit(topics))
        assert not wait([auditing], 1.5).done
        producer.abort_transaction()
    assert auditing.result(30).stdout.endswith("--offsets 0:1\n")
