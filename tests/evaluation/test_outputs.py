"""Where `evaluate`, `compare` and `pick` write: never over an input, and also into pipes."""

import os
import subprocess
from pathlib import Path

import orjson
import pytest
from typer.testing import CliRunner

from orthoner import SetupError
from orthoner._cli.app import app
from tests.evaluation.helpers import entity
from tests.harness.servers import ORTHONER

GOLD = orjson.dumps({"lang": "en", "text": "Quexa Zorn", "entities": [entity(0, 5), entity(6, 10)]})
MODEL = ["--model", "toy", "--names", "names.csv"]
EVALUATE = ["evaluate", "gold.jsonl", *MODEL, "--report"]
COMPARE = ["compare", "names.csv", "", "gold.jsonl", "--model", "toy", "--report"]
PICK = ["pick", "gold.jsonl", *MODEL, "--out"]


@pytest.fixture(autouse=True)
def files(toy_folder):
    Path("gold.jsonl").write_bytes(GOLD)
    Path("names.csv").write_text("Quexa,LOC\n")


def assert_refused(*arguments):
    with pytest.raises(SetupError, match="also read"):
        CliRunner().invoke(app, arguments, catch_exceptions=False)


def started(*arguments, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run([*ORTHONER, *arguments], check=False, **streams)


@pytest.mark.parametrize("command", [EVALUATE, COMPARE, PICK], ids=lambda each: each[0])
def test_an_input_is_not_overwritten_under_any_of_its_names(command):
    Path("soft").symlink_to("gold.jsonl")
    Path("hard").hardlink_to("gold.jsonl")
    for name in ("gold.jsonl", "run/../gold.jsonl", f"{Path.cwd()}/gold.jsonl", "soft", "hard"):
        assert_refused(*command, name)
    assert_refused(*command, "names.csv")
    assert Path("gold.jsonl").read_bytes() == GOLD


@pytest.mark.parametrize("flag", ["--patterns", "--tls-key-file", "--published", "--config"])
def test_a_file_that_a_setting_names_is_an_input(flag):
    Path("given").write_text("# nothing\n")
    assert_refused(*EVALUATE, "given", flag, "given")


def test_so_is_one_named_by_a_variable_or_a_settings_file_or_held_by_a_model(monkeypatch):
    Path("key").write_text("secret")
    Path("mine.toml").write_text('sasl-password-file = "key"')
    assert_refused(*EVALUATE, "key", "--config", "mine.toml")
    assert_refused(*EVALUATE, "model_repo/toy/1/manifest.json")
    monkeypatch.setenv("ORTHONER_TRITON_KEY_FILE", "key")
    assert_refused(*EVALUATE, "key")


@pytest.mark.parametrize("command", [EVALUATE, COMPARE, PICK], ids=lambda each: each[0])
def test_a_redacting_workers_settings_file_still_gives_the_quoted_documents(command):
    Path("worker.toml").write_text('redact = "personal"\nemit = "record"\nkeep-fields = "id"')
    CliRunner().invoke(app, [*command, "out", "--config", "worker.toml"], catch_exceptions=False)
    assert "Quexa Zorn" in Path("out").read_text()


def test_an_earlier_output_is_replaced_though_its_folder_is_named_like_a_setting():
    Path("en").mkdir()
    Path("en/out.html").write_text("earlier")
    assert CliRunner().invoke(app, [*EVALUATE, "en/out.html", "--lang", "en"]).exit_code == 0
    assert "Quexa" in Path("en/out.html").read_text()


@pytest.mark.slow
def test_a_file_on_stdin_is_an_input():
    with Path("gold.jsonl").open() as gold:
        done = started("evaluate", "-", *MODEL, "--report", "gold.jsonl", stdin=gold)
    assert b"also read" in done.stderr
    assert Path("gold.jsonl").read_bytes() == GOLD


@pytest.mark.slow
@pytest.mark.parametrize(("floor", "status"), [("0.1", 0), ("0.9", 1)])
def test_a_reader_that_leaves_early_changes_neither_report_nor_verdict(floor, status):
    reading, writing = os.pipe()
    os.close(reading)
    done = started(*EVALUATE, "out.html", "--fail-under", floor, stdout=writing)
    os.close(writing)
    assert (done.returncode, b"0.9" in done.stderr) == (status, bool(status))
    assert "Quexa" in Path("out.html").read_text()


@pytest.mark.slow
def test_an_output_on_stdout_is_not_mixed_with_messages():
    done = started(*PICK, "/dev/stdout")
    assert orjson.loads(done.stdout)[0]["data"]["text"] == "Quexa Zorn"
    assert b"Wrote 1 of 1" in done.stderr
    assert CliRunner().invoke(app, [*COMPARE, "-"]).stdout.strip().endswith("</html>")
