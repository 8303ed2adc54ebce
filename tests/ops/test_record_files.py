"""`--emit record` on text files, and what `tag` and `replay` log when they redact."""

import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from orthoner._cli.app import app
from tests.support import ROOT

MAIL = "jane@example.com"
REDACTING = ("--model", "toy", "--lang", "en", "--redact", "EMAIL")


@pytest.fixture(autouse=True)
def toy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/released/toy", tmp_path / "toy"))
    monkeypatch.setenv("ORTHONER_CACHE", "cache")


def invoke(command, name, content, *flags):
    Path(name).write_bytes(content.encode(errors="surrogateescape"))
    return CliRunner().invoke(app, [command, name, *REDACTING, *flags])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", f'{{"b":1.50,"a":["{MAIL}",null]}}\n"{MAIL}"\n'),
        ("a.jsonl", f'{{"tokens":["{MAIL}"],"ner_tags":["O"]}}\n'),
        ("a.csv", f'No,Mail To,Note\n007,{MAIL},"a, ""b""\nc"\n8,,x\n'),
        ("a.csv", f";Mail;\u00c4;;Sum\n0;{MAIL};a, b;c;1,5\n"),
        ("a.csv", f"{MAIL},1\nb,2\n"),
        ("a.csv", f"mail\n{MAIL}\n"),
        ("a.tsv", f"a\tb\n{MAIL}\tc, d\n"),
        ("a.csv", f'no;mail\n1;"Hi, all,\nwrite, please,\nto, say, {MAIL}"\n'),
        ("a.tsv", ""),
        ("a.log", f"Dear all,\n\n  write to {MAIL}\n"),
    ],
)
def test_a_file_comes_back_as_it_was_but_for_personal_data(name, content):
    clean = content.replace(MAIL, "[EMAIL]")
    assert invoke("tag", name, content, "--emit", "record").stdout == clean
    assert invoke("replay", name, content, "--emit", "record", "--to", f"out{name}").exit_code == 0
    assert Path(f"out{name}").read_text("utf-8") == clean


def test_a_name_that_ends_in_jsonl_gets_json_lines():
    content = f"Export of {MAIL},\n\na,b\n{MAIL},1\n2,3\n"
    done = invoke("replay", "a.csv", content, "--emit", "record", "--to", "out.jsonl")
    assert Path("out.jsonl").read_text() == '{"a":"[EMAIL]","b":"1"}\n{"a":"2","b":"3"}\n'
    assert "above the header are left out" in done.stderr


def test_a_bad_line_of_text_is_left_out_and_named():
    done = invoke("tag", "a.txt", f"a\n{MAIL}\udcff\nb\n", "--emit", "record")
    assert (done.exit_code, done.stdout.partition("Error:")[0]) == (1, "a\nb\n")
    assert "a.txt:2 is left out: invalid_encoding" in done.stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", f'{{"id": "{MAIL}"}}\n{{"{MAIL}\n{{"text": "", "lang": "{MAIL}"}}'),
        ("a.csv", f"{MAIL},1\n"),
        ("a.csv", f"text,b\n{MAIL},1,2\n"),
    ],
)
def test_no_error_quotes_the_input(name, content):
    done = invoke("tag", name, content)
    assert done.exit_code == 1
    assert MAIL not in f"{done.output} {done.exception}"
