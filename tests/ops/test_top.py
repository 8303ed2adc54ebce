"""`orthoner top`, and the page of the manual that leads up to it."""

import shlex
import time

import orjson
import pytest
from typer.testing import CliRunner

from orthoner import SetupError
from orthoner._annotators.order import annotators_for
from orthoner._cli.app import app
from tests.harness.servers import ORTHONER, Process
from tests.support import ROOT, ScriptedEngine, scripted_pipeline
from tests.test_docs import FENCED

BLOCKS = FENCED.findall((ROOT / "docs/counting.md").read_text())
PLACES = dict.fromkeys(["vienna", "wien", "вене", "germany", "германии"], "B-LOC")
MARCH_2 = 1772409600  # 2026, at midnight UTC


def run(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def ranked(output):
    entities = orjson.loads(output.stdout)["entities"]
    return [(each["name"], each["mentions"], each["documents"]) for each in entities]


def result(*names, label="ORG", offset=None, seconds=MARCH_2, **more):
    entities = [{"text": "x", "label": label, "name": name} for name in names]
    source = {"topic": "t", "partition": 0, "offset": offset, "timestamp": int(1000 * seconds)}
    return orjson.dumps(
        {"entities": entities, **({} if offset is None else {"source": source}), **more}
    )


@pytest.fixture
def top(tmp_path):
    def counted(lines, *flags):
        (tmp_path / "results.jsonl").write_bytes(b"\n".join(lines))
        return run("top", tmp_path / "results.jsonl", *flags)

    return counted


def test_spellings_count_together_and_labels_apart(top):
    lines = [result("Acme", "Acme", "Roe"), result("ACME Inc."), result("Acme", label="PER")]
    assert ranked(top(lines, "--json")) == [("Acme", 3, 2), ("Acme", 1, 1), ("Roe", 1, 1)]
    assert ranked(top(lines, "--json", "--label", "per,LOC")) == [("Acme", 1, 1)]
    assert ranked(top(lines, "--json", "-n", 1)) == [("Acme", 3, 2)]
    assert "['ORG', 'PER']" in top(lines, "--label", "PERSON").stderr


def test_repeats_and_other_records_are_left_out_and_reported(top):
    lines = [result("A", offset=n) for n in (1, 1025, 1)] + [b'{"error": "invalid_json"}', b"{"]
    done = top(lines, "--json")
    assert ranked(done) == [("A", 2, 2)]
    assert "1 repeated" in done.stderr
    assert "2 records that are not results, first" in done.stderr
    with pytest.raises(SetupError, match=r"results.jsonl:1 is not a result"):
        top([b'{"text": "Oslo"}'])


def test_a_span_goes_by_the_inputs_time_or_by_a_field_in_any_usual_form(top):
    span = ("--json", "--since", "2026-03-02T00:00Z", "--until", "2026-03-03T00:00Z")
    lines = [result("A", offset=n, seconds=MARCH_2 + s) for n, s in enumerate([-1, 0, 86_400])]
    assert ranked(top(lines, *span)) == [("A", 1, 1)]
    inside = ["2026-03-02T12:00Z", '"2026-03-02T12:00Z"', "Mon, 02 Mar 2026 12:00:00 GMT"]
    inside += [MARCH_2, 1000 * MARCH_2, str(MARCH_2), f"{MARCH_2}.5"]
    lines = [result("A", fields={"at": each}) for each in [*inside, "2026-03-05", "soon", None]]
    done = top(lines, *span, "--time-field", "at")
    assert ranked(done) == [("A", 7, 7)]
    assert "2 results that have no time" in done.stderr
    with pytest.raises(SetupError, match="--copy-fields"):
        top(lines, *span)


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_control_codes_never_reach_the_terminal(top, flags):
    output = top([result("Acme\x1b[2J\x9b", label="\x07")], *flags).stdout
    assert "Acme" in output
    assert not set(output) & set("\x1b\x07\x9b")


def test_a_replay_does_not_move_old_news_to_today(topics):
    lines = [result("Old", offset=0), result("New", offset=1, seconds=time.time() - 60)]
    topics.publish({"topic": topics.output, "value": each} for each in lines)
    flags = ("top", f"topic:{topics.output}", "--bootstrap", topics.bootstrap, "--json")
    assert ranked(run(*flags, "--since", "1h")) == [("New", 1, 1)]
    assert ranked(run(*flags, "--until", "1h")) == [("Old", 1, 1)]


@pytest.fixture
def manual(tmp_path, monkeypatch):
    """The page's commands, in a folder with its files."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "news.jsonl").write_text(dict(BLOCKS)["json"])
    (tmp_path / "companies.csv").write_text(dict(BLOCKS)["csv"])
    shell = "".join(body for kind, body in BLOCKS if kind == "sh").replace("\\\n", "")
    return [shlex.split(line)[1:] for line in shell.splitlines()]


def test_the_manuals_commands_on_a_file(manual, tmp_path, monkeypatch):
    engine = ScriptedEngine({"olaf": "B-PER", "scholz": "I-PER", **PLACES})
    monkeypatch.setattr(
        "orthoner._cli.tag.load_pipeline",
        lambda *settings: scripted_pipeline(engine, annotators_for(*settings)),
    )
    (*tag, _, output), everything, one_label = manual[:3]
    (tmp_path / output).write_text(run(*tag).stdout)
    assert run(*everything).stdout.split() == dict(BLOCKS)["text"].split()
    assert ranked(run(*one_label)) == [("Vienna", 2, 2), ("Germany", 1, 1)]


def test_the_manuals_commands_on_a_topic(manual, topics, tmp_path):
    own = {"news": topics.input, "entities": topics.output, "failed": topics.dead_letter}
    own |= {"topic:entities": f"topic:{topics.output}", "localhost:9092": topics.bootstrap}
    own |= {"ner": topics.group}
    publish, (*worker, _), count = ([own.get(word, word) for word in line] for line in manual[3:])
    run(*publish)
    with Process([*ORTHONER, *worker], tmp_path / "log") as process:
        topics.wait_until_committed(process)
    assert "ticker:VOW3" in run(*count).stdout
