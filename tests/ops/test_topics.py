"""publish, tail, replay, evaluate and compare on the real broker."""

import signal
import time

import orjson
import pytest
from kafka.structs import TopicPartition

from orthoner._data.sources.source import open_source
from orthoner._messages.documents import Decoder
from orthoner._transport.settings import ConnectionSettings, SourceSettings
from tests.harness.servers import ORTHONER, Process, Topics, wait_until
from tests.servers import document, drain, ids, results
from tests.support import DATA, needs_data, run_cli

pytestmark = pytest.mark.usefixtures("tagger")

RAIN = "It is raining in Lisbon."
CORPUS = "".join(
    f"It O\nrains O\nin O\n{place} B-LOC\n. O\n\n"
    for place in ("Lisbon", "Oslo's", "here", "Paris") * 10
)


@pytest.fixture
def cli(kafka, tmp_path):
    return lambda *arguments: run_cli(*arguments, "--bootstrap", kafka, cwd=tmp_path)


def source(topics, **settings):
    connection = ConnectionSettings(bootstrap=topics.bootstrap)
    return open_source(f"topic:{topics.input}", SourceSettings(**settings), connection, Decoder())


def read_ids(topics, **settings):
    with source(topics, **settings) as opened:
        return [item.decoded(Decoder()).id for item in opened.items()]


def lines_in(path):
    return [orjson.loads(line) for line in path.read_bytes().splitlines()]


def test_a_topic_is_cut_by_partition_offset_time_limit_and_sample(kafka):
    topics, now = Topics.create(kafka, partitions=3), int(time.time() * 1000)
    hours_ago = {n: now - (10 - n // 2) * 3_600_000 + 1_800_000 for n in range(20)}
    topics.publish(
        {"value": document(n), "partition": n % 2, "timestamp_ms": hours_ago[n]} for n in range(20)
    )
    assert read_ids(topics, partitions="1-2", offsets="2:4") == [5, 7]
    assert read_ids(topics, since="3h", until="1h") == [14, 16, 15, 17]
    assert read_ids(topics, since="1s") == read_ids(topics, offsets="99:") == []
    assert read_ids(topics, limit=3) == [0, 2, 4]
    assert 0 < len(read_ids(topics, sample=0.5)) < 20
    assert (
        read_ids(topics, sample=0.5)
        == read_ids(topics, sample=0.5)
        != read_ids(topics, sample=0.5, seed=1)
    )


def test_reading_ends_at_the_offsets_seen_at_the_start(topics):
    topics.publish(map(document, range(3)))
    with source(topics) as opened:
        topics.publish([document("late")])
        assert len(list(opened.items())) == 3


def test_replay_past_markers_aborts_gaps_and_an_empty_partition(kafka, cli, tmp_path):
    compact = {"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0"}
    topics = Topics.create(kafka, partitions=2, input=compact)

    def send(name, key):
        return {"value": document(name), "key": key, "partition": 0}

    topics.publish([send("first", b"1"), send("replaced", b"2"), send("second", b"2")])
    time.sleep(0.3)
    with topics.producer(transactional_id=topics.group) as producer:
        producer.init_transactions()
        for name, end in (
            ("third", producer.commit_transaction),
            ("aborted", producer.abort_transaction),
        ):
            producer.begin_transaction()
            producer.send(topics.input, **send(name, name.encode())).get()
            end()
    wait_until(lambda: len(topics.read(topics.input)) == 3, "compaction")
    drain(topics)
    topics.publish([send("unread by the group", b"4")])
    offsets = topics.committed()

    done = cli("replay", f"topic:{topics.input}", "--to", "out.jsonl", "--offsets", f":{offsets}")
    assert (done.returncode, topics.committed()) == (0, offsets)
    found = [(each["id"], each["source"]["offset"]) for each in lines_in(tmp_path / "out.jsonl")]
    assert found == [("first", 0), ("second", 2), ("third", 3)]


def test_replay_into_a_topic_and_its_dry_run(topics, cli):
    topics.publish([{"value": document("a"), "key": b"k", "headers": [("h", b"1")]}, b"[]"])
    replay = ("replay", f"topic:{topics.input}", "--to", f"topic:{topics.output}")
    dry = cli(*replay, "--dry-run")
    assert (dry.returncode, ids(topics)) == (1, [])
    assert "result 1, invalid_document 1" in dry.stderr
    assert cli(*replay, "--dead-letter", topics.dead_letter).returncode == 0
    [record] = topics.read(topics.output)
    assert (record.key, record.headers, results(topics)[0]["source"]["offset"]) == (
        b"k",
        [("h", b"1")],
        0,
    )
    assert [letter.value for letter in topics.read(topics.dead_letter)] == [b"[]"]
    assert "both read and written" in cli(*replay[:3], replay[1]).stderr


@pytest.mark.parametrize("from_topic", [True, False])
def test_a_killed_replay_resumes_and_writes_each_result_once(kafka, cli, tmp_path, from_topic):
    topics, out = Topics.create(kafka, partitions=3), tmp_path / "out.jsonl"
    topics.publish(map(document, range(300)))
    (tmp_path / "in.jsonl").write_bytes(b"\n".join(map(document, range(300))))
    replay = [
        "replay",
        f"topic:{topics.input}" if from_topic else tmp_path / "in.jsonl",
        "--to",
        out,
    ]
    with Process(
        [*ORTHONER, *replay, "--bootstrap", kafka, "--rate", 20], tmp_path / "log"
    ) as slow:
        wait_until(lambda: out.exists() and out.read_bytes().count(b"\n") >= 12, slow)
        assert slow.stop(signal.SIGKILL) == -signal.SIGKILL
    assert out.read_bytes().count(b"\n") < 300
    out.write_bytes(out.read_bytes() + b'{"half a li')
    topics.publish([document("after the start")])
    resumed = cli(*replay)
    assert "Resuming" in resumed.stderr
    assert "result 300" in resumed.stderr
    assert sorted(each["id"] for each in lines_in(out)) == list(range(300))
    assert "--restart" in cli(*replay).stderr
    assert cli(*replay, "--restart", "--limit", "2").returncode == 0
    assert len(lines_in(out)) == 2


def test_dead_letters_go_back_by_code_without_our_headers(topics, cli):
    topics.publish(
        {"value": value, "key": b"k", "headers": [("h", b"1")]} for value in (b"[]", b"{")
    )
    drain(topics)
    done = cli("replay", f"topic:{topics.dead_letter}", "--send-back", "--error", "invalid_json")
    assert done.returncode == 0
    assert [(r.key, r.value, r.headers) for r in topics.read(topics.input)[2:]] == [
        (b"k", b"{", [("h", b"1")])
    ]


def test_publish_reports_a_bad_line_and_sends_the_rest(topics, cli, tmp_path):
    (tmp_path / "a.jsonl").write_text(
        '{"text": "Oslo"}\n{"text":\n{"id": "c", "text": "", "lang": "fr"}'
    )
    done = cli("publish", "a.jsonl", topics.input, "--lang", "nb")
    assert done.returncode == 1
    assert "a.jsonl:2: Not valid JSON" in done.stderr
    drain(topics)
    assert [(each["id"], each["lang"]) for each in results(topics)] == [("1", "nb"), ("c", "fr")]
    assert "--create-topics" in cli("publish", "a.jsonl", f"{topics.input}-absent").stderr


@pytest.mark.parametrize(
    ("corpus", "lang"),
    [
        (None, "en"),
        pytest.param("anercorp/ar-test.txt.gz", "ar", marks=needs_data),
        pytest.param("uner/zh-dev.iob2.gz", "zh", marks=needs_data),
    ],
)
def test_a_corpus_scores_the_same_from_a_file_a_topic_and_a_workers_results(
    kafka, cli, start_worker, tmp_path, corpus, lang
):
    topics = Topics.create(kafka, partitions=3)
    path = DATA / "ner" / corpus if corpus else tmp_path / "gold.conll"
    (tmp_path / "gold.conll").write_text(CORPUS)
    assert cli("publish", path, topics.input, "--lang", lang).returncode == 0
    topics.wait_until_committed(start_worker(topics, "--offset-unit", "utf8"))

    def report(*arguments):
        return orjson.loads(
            cli(
                "evaluate", *arguments, "--labels", "PER,LOC,ORG" if corpus else "LOC", "--json"
            ).stdout
        )

    from_file = report(path, "--lang", lang)
    from_topic = report(f"topic:{topics.input}")
    from_results = report(f"topic:{topics.input}", "--published", f"topic:{topics.output}")
    assert 0 < from_file["entity"]["micro"]["f1"] < 1
    for section in ("documents", "entity", "token", "errors", "confusion"):
        assert from_file[section] == from_topic[section] == from_results[section]
    assert from_results["join"]["missing"] == 0


def test_a_bad_record_on_a_topic_is_counted_and_named(topics, cli):
    topics.publish([document("a", RAIN), b"[]"])
    done = cli(
        "compare", "multilingual-small", "multilingual-small:2", f"topic:{topics.input}", "--json"
    )
    comparison = orjson.loads(done.stdout)
    assert (comparison["identical_documents"], comparison["skipped"]) == (
        1,
        {"invalid_document": 1},
    )
    assert "difference" not in comparison
    assert f"{topics.input}:0:1" in done.stderr


def test_tail_shows_results_in_their_text_as_they_come(topics, cli, start_worker, tmp_path):
    topics.publish([document("old", RAIN), b"[]"])
    topics.wait_until_committed(start_worker(topics, "--offset-unit", "utf16"))
    with Process(
        [*ORTHONER, "tail", topics.output, "--bootstrap", topics.bootstrap], tmp_path / "tail"
    ) as tail:
        tail.wait_for("old  en  It is raining in [Lisbon LOC].")
        topics.publish([document("new", f"🎉\x1b {RAIN}")])
        tail.wait_for("new  en  🎉  It is raining in [Lisbon LOC].")
        assert tail.stop(signal.SIGINT) == 0
    assert "invalid_document: Expected" in cli("tail", topics.dead_letter, "--no-follow").stdout
    assert "[Lisbon LOC]" in cli("tail", topics.input, "--limit", "1").stdout
    with topics.admin() as admin:
        admin.delete_records({TopicPartition(topics.input, 0): 3})
    assert "[Lisbon LOC] (text not available)" in cli("tail", topics.output, "--no-follow").stdout
