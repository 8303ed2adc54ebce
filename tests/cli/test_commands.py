"""The commands and the Python API, with the default model."""

import gzip
import os
import select
import signal
import subprocess
import sys

import orjson
import pytest

import orthoner
from docs.cli_reference import cli_reference
from tests.harness.servers import ORTHONER
from tests.support import ROOT, run_cli

pytestmark = pytest.mark.usefixtures("tagger")

RAIN = "It is raining in Lisbon."


def lines_of(done):
    return [orjson.loads(line) for line in done.stdout.split("\n")[:-1]]


def test_tag_answers_each_line_in_order_and_fails_at_the_end(tagger):
    good = {"id": "a", "text": RAIN}
    done = run_cli(
        "tag", "-", stdin=orjson.dumps(good) + b'\n\n{"id":\n\xff\n{"id": 9}\n{"text": ""}'
    )
    first, *errors, last = lines_of(done)
    assert first == tagger.tag([good])[0]
    assert [(each["id"], each["error"]) for each in errors] == [
        (3, "invalid_json"),
        (4, "invalid_encoding"),
        (9, "invalid_document"),
    ]
    assert (last["id"], done.returncode) == (6, 1)


@pytest.mark.parametrize("command", ["tag", "replay"])
def test_a_pause_cuts_no_output_where_python_is_unbuffered(command, tagger, tmp_path):
    document = {"id": 1, "text": f"{RAIN} " * 3000, "lang": "en"}
    (path := tmp_path / "long.jsonl").write_bytes(orjson.dumps(document))
    environment = os.environ | {"PYTHONUNBUFFERED": "1"}
    arguments = [*ORTHONER, command, path, *(["--to", "-"] if command == "replay" else [])]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, env=environment) as running:
        select.select([running.stdout], [], [])  # It now waits for room in the pipe.
        running.send_signal(signal.SIGSTOP)
        os.waitpid(running.pid, os.WUNTRACED)
        running.send_signal(signal.SIGCONT)
        assert orjson.loads(running.stdout.read()) == tagger.tag([document])[0]


def test_letters_that_the_terminal_lacks_are_escaped():
    line = orjson.dumps({"text": "Łódź"})
    done = run_cli("tag", "-", "--pretty", stdin=line, env={"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, r"\u0141\xf3d\u017a" in done.stdout) == (0, True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.slow
def test_tag_reads_compressed_text_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "a.gz").write_bytes(gzip.compress(f"🎉\u2028{RAIN}\r\n".encode(encoding)))
    done = run_cli(
        "tag",
        tmp_path / "a.gz",
        "--input-format",
        "text",
        "--lang",
        "eng",
        "--offset-unit",
        "utf16",
    )
    [result] = lines_of(done)
    assert (result["lang"], result["entities"][0]["start"], done.returncode) == ("en", 20, 0)


def test_tag_answers_a_line_before_its_input_ends():
    with subprocess.Popen(
        [*ORTHONER, "tag", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as tag:
        tag.stdin.write(b'{"id": "a", "text": ""}\n')
        tag.stdin.flush()
        assert orjson.loads(tag.stdout.readline())["id"] == "a"


@pytest.mark.slow
def test_evaluate_prints_a_table_or_json(tmp_path):
    (tmp_path / "gold").write_text("It O\nrains O\nin O\nLisbon B-LOC\n. O\n\nit B-PER\nrains O\n")
    done = run_cli("evaluate", tmp_path / "gold", "--lang", "en", "--json")
    micro = {"precision": 1, "recall": 0.5, "f1": 2 / 3, "support": 2}
    assert orjson.loads(done.stdout)["entity"]["micro"].items() >= micro.items()
    table = run_cli("evaluate", tmp_path / "gold", "--lang", "en", "--fail-under", "0.7")
    assert "micro 1.000 0.500 0.667" in " ".join(table.stdout.split())
    assert (done.returncode, table.returncode) == (0, 1)


def test_the_reference_is_what_the_commands_say():
    assert (ROOT / "docs" / "cli.md").read_text() == cli_reference(), "run `make docs`"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["tag", "absent.jsonl"], 1, "Cannot open absent.jsonl"),
        (["tag", "-", "--model", "absent"], 1, "Found no model"),
        (["tag", "-", "--model", "multilingual-small:999"], 1, "no version 999"),
        (["tag", "-", "--lang", "Gibberish"], 1, "--lang"),
        (["tag", "-", "--triton", "http://localhost:8000"], 1, "HOST:PORT"),
        (["tag", "-", "--offset-unit", "bytes"], 2, "utf16"),
        (["worker", "--bootstrap", "127.0.0.1:1"], 2, "--output"),
        (["export", "absent"], 1, "no finished run"),
    ],
)
@pytest.mark.slow
def test_a_mistake_gives_its_cause_and_the_right_status(arguments, status, message):
    done = run_cli(*arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr


@pytest.mark.slow
def test_preparing_needs_the_hub_only_for_a_transformers_base(tmp_path):
    offline = dict.fromkeys(["HF_HOME", "HF_HUB_CACHE", "ORTHONER_CACHE"], str(tmp_path))
    offline |= {"HF_HUB_OFFLINE": "1"}
    assert "is ready" in run_cli("prepare", env=offline).stdout
    refused = run_cli("prepare", "--model", "multilingual-xl", env=offline)
    assert (refused.returncode, "ORTHONER_BASE" in refused.stderr) == (1, True)


def without_torch(*arguments):
    program = "import sys; sys.modules['torch'] = None; from orthoner._cli.app import main; main()"
    command = [sys.executable, "-c", program, *arguments]
    return subprocess.run(
        command, input='{"text": "Oslo"}', capture_output=True, text=True, check=False
    )


@pytest.mark.slow
def test_tagging_needs_no_torch_and_training_names_its_extra():
    assert without_torch("tag", "-").returncode == 0
    assert "pip install '.[train]'" in without_torch("train", "recipe.toml").stderr


def test_the_api_takes_texts_and_messages(tagger):
    results = tagger.tag(iter([RAIN, {"id": "b", "text": RAIN, "lang": "en-GB"}]))
    assert [(each["id"], each["lang_source"]) for each in results] == [
        (0, "detected"),
        ("b", "given"),
    ]
    assert [entity["text"] for entity in results[0]["entities"]] == ["Lisbon"]


def test_the_api_names_a_bad_document_or_argument(tagger):
    with pytest.raises(orthoner.DocumentError) as caught:
        tagger.tag([RAIN, "\ud800"])
    assert (caught.value.id, caught.value.code) == (1, "invalid_encoding")
    with pytest.raises(TypeError, match="list of documents"):
        tagger.tag(RAIN)
    with pytest.raises(orthoner.SetupError, match="offset_unit"):
        orthoner.load(offset_unit="bytes")
