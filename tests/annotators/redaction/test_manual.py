"""The commands of docs/redacting.md, with the default model."""

import re
import shlex
import subprocess

import pytest

from tests.harness.servers import ORTHONER, Process
from tests.ops.test_top import run
from tests.support import ROOT
from tests.test_docs import FENCED

BLOCKS = FENCED.findall((ROOT / "docs/redacting.md").read_text())
PERSONAL = re.compile("[Aa]pril|Sarah|Connor|555-0132|Becker|DE89|Linden")


@pytest.fixture
def manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tickets.jsonl").write_text(dict(BLOCKS)["json"])
    shell = "".join(body for kind, body in BLOCKS if kind == "sh").replace("\\\n", "")
    return [shlex.split(line) for line in shell.splitlines()]


def test_on_a_file(manual):
    assert run(*manual[0][1:]).stdout.split() == dict(BLOCKS)["text"].split()


def test_on_a_topic_nothing_personal_is_published_or_logged(manual, topics, tmp_path):
    own = {"tickets": topics.input, "clean": topics.output, "failed": topics.dead_letter}
    own |= {"localhost:9092": topics.bootstrap, "redactors": topics.group}
    make_key, publish, worker = ([own.get(word, word) for word in line] for line in manual[1:])
    subprocess.run(make_key, check=True)
    run(*publish[1:])
    marked = {"key": b"Connor", "headers": [("from", b"Connor")]}
    topics.publish({"value": each, **marked} for each in (b'{"text": "Hi"}', b'{"Connor'))
    with Process([*ORTHONER, *worker[1:-1]], tmp_path / "log") as process:
        topics.wait_until_committed(process)
    results, [dead_letter] = topics.read(topics.output), topics.read(topics.dead_letter)
    assert len(results) == 3
    names = re.findall(
        r"\[PER_\w{12}\]", next(e.value for e in results if b"t1" in e.value).decode()
    )
    assert names[0] == names[1] != names[2]
    for each in (*results, dead_letter):
        assert not PERSONAL.search(f"{each.key} {each.headers} {each.value.decode()}")
    assert not PERSONAL.search(process.output)
