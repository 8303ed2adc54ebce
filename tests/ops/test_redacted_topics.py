"""What replay, tag, tail and audit let out of a topic's records, and how dead letters go back."""

import pytest
from kafka.structs import TopicPartition
from typer.testing import CliRunner

from orthoner._cli.app import app
from orthoner._ops.replay.sinks import FileSink
from tests.harness.servers import Topics
from tests.servers import document
from tests.worker.test_topic_changes import make_anew

pytestmark = pytest.mark.usefixtures("tagger")

MAIL = "jane@example.com"
KEY, HEADERS = b"zelda-key", [("who", b"zelda")]
REDACT = ("--redact", "EMAIL")


@pytest.fixture
def cli(kafka, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(app, [*arguments, "--bootstrap", kafka])


def publish_marked(topics):
    good, bad = b'{"text": "To %s"}' % MAIL.encode(), b'{"id": "%s"}' % MAIL.encode()
    topics.publish({"value": each, "key": KEY, "headers": HEADERS} for each in (good, bad, None))
    return topics.read(topics.input)


def replay(cli, topics, *flags):
    to = ("--to", f"topic:{topics.output}", "--dead-letter", topics.dead_letter)
    return cli("replay", f"topic:{topics.input}", *to, *flags)


def send_back(cli, topics):
    return cli("replay", f"topic:{topics.dead_letter}", "--send-back")


def test_nothing_unread_leaves_and_a_dead_letter_still_goes_back_whole(kafka, cli):
    topics = Topics.create(kafka, partitions=5)
    good, bad, _ = publish_marked(topics)
    runs = [
        replay(cli, topics, *REDACT),
        cli("replay", f"topic:{topics.input}", "--to", "-", *REDACT),
        cli("tag", f"topic:{topics.input}", *REDACT),
        cli("tag", f"topic:{topics.input}", *REDACT, "--emit", "record", "--pretty"),
        cli("tail", topics.input, "--no-follow", *REDACT),
        cli("tail", topics.output, "--no-follow"),
        cli("audit", *topics.flags()[4:]),
    ]
    replies = [*topics.read(topics.output), *topics.read(topics.dead_letter)]
    shown = repr([replies, [each.output for each in runs]])
    assert (MAIL in shown, "zelda" in shown) == (False, False)
    assert all("To [EMAIL]" in each.stdout for each in runs[1:-1])
    assert "With one reply 2," in runs[-1].stderr
    assert [each.partition for each in replies] == [good.partition] * 2

    assert send_back(cli, topics).exit_code == 0
    again = topics.read(topics.input)[-1]
    assert (again.offset, again.key, again.value, again.headers) == (3, KEY, bad.value, HEADERS)


def test_tail_redacts_results_that_are_not(topics, cli):
    publish_marked(topics)
    replay(cli, topics, "--pii")
    assert MAIL in cli("tail", topics.output, "--no-follow").stdout
    tail = ("tail", topics.output, "--no-follow", *REDACT)
    with_text = cli(*tail).stdout
    with topics.admin() as admin:
        admin.delete_records({TopicPartition(topics.input, 0): 3})
    shown = with_text + cli(*tail).stdout
    assert ("To [EMAIL]" in shown, "not available" in shown) == (True, True)
    assert (MAIL in shown, "zelda" in shown) == (False, False)


@pytest.mark.parametrize("is_made_anew", [False, True])
def test_an_original_that_is_gone_is_named_and_nothing_goes_back(topics, cli, is_made_anew):
    publish_marked(topics)
    replay(cli, topics, *REDACT, "--keep-dead-letter-values")
    if is_made_anew:
        make_anew(topics, topics.input)
        topics.publish(map(document, range(3)))
    else:
        with topics.admin() as admin:
            admin.delete_records({TopicPartition(topics.input, 0): 2})
    done = send_back(cli, topics)
    assert (done.exit_code, topics.end_offset()) == (1, 3)
    assert f"{topics.input}:0:1 is gone" in done.stderr


def test_a_compacted_output_is_refused_if_it_would_get_no_keys(kafka, cli):
    topics = Topics.create(kafka, output={"cleanup.policy": "compact"})
    assert "is compacted" in str(replay(cli, topics, *REDACT).exception)


def test_a_replay_does_not_resume_in_a_topic_that_was_made_anew(topics, cli):
    def interrupt(sink, items):
        raise KeyboardInterrupt

    topics.publish(map(document, range(2)))
    command = ("replay", f"topic:{topics.input}", "--to", "out.jsonl")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(FileSink, "take", interrupt)
        cli(*command)
    make_anew(topics, topics.input)
    topics.publish(map(document, range(3)))
    assert "Add --restart" in str(cli(*command).exception)
    assert "result 3" in cli(*command, "--restart").stderr
