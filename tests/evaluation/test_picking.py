"""`orthoner pick`, and that what comes back from the labelling tools reads as it went out."""

from random import Random
from xml.etree import ElementTree

import numpy as np
import orjson
import pytest
from typer.testing import CliRunner

from orthoner import SetupError
from orthoner._cli.app import app
from orthoner._data.corpora.read import read_corpus
from orthoner._evaluation.picking.choice import Candidate, choose
from orthoner._evaluation.picking.likeness import are_alike, sketch_of
from orthoner._evaluation.picking.tasks import labelling_setup
from tests.support import ScriptedEngine, scripted_pipeline

SCRIPT = {"anna": "B-PER", "oslo": "B-LOC", "köln": "B-LOC"}
TEXTS = [" 🎉🎉 Hi,\r\n\r\nAnna is in Oslo.", "Tom &amp; I drove to Köln", "No name at all here."]


def prose(seed, words=12):
    chance = Random(seed)
    return " ".join("".join(chance.choices("abcdefgh", k=5)) for _ in range(words))


def chosen(documents, count, done=()):
    """A document is a text and its names' scores."""
    candidates = (
        Candidate(at, text, {"entities": [{"text": n, "score": s} for n, s in scores.items()]})
        for at, (text, scores) in enumerate(documents)
    )
    return [each.number for each in choose(candidates, count, done)]


@pytest.mark.parametrize("seed", range(5))
def test_the_least_sure_are_chosen_in_any_order_of_the_stream(seed):
    scores = Random(seed).sample(range(100, 1000), 200)
    documents = [(prose(score), {str(score): score / 1000}) for score in scores]
    assert chosen(documents, 7) == sorted(np.argsort(scores)[:7])


def test_a_flood_of_near_duplicates_takes_one_place():
    flood = [(f"Order {n}: {prose(0)} {prose(n, 1)}", {str(n): 0.3}) for n in range(1, 300)]
    others = [(prose(-n / 7), {f"other {n}": 0.9}) for n in range(1, 4)]
    found = chosen([*others, *flood], 10)
    assert (found[:3], len(found)) == ([0, 1, 2], 4)


def test_a_name_that_is_chosen_already_is_worth_less():
    documents = [(prose(n), {"Acme": 0.4}) for n in range(3)] + [(prose(9), {"Initech": 0.7})]
    assert chosen(documents, 2) == [0, 3]


def test_what_is_done_is_not_chosen_again():
    documents = [(prose(0), {"a": 0.2}), (prose(1), {"b": 0.9})]
    assert chosen(documents, 1, done=[prose(0).upper() + "!"]) == [1]


def test_likeness_needs_no_spaces():
    texts = ["我们的订单昨天没有送到北京的办公室", "今天上海的天气很好大家都去公园了"]
    sketches = np.array(list(map(sketch_of, texts)))
    assert are_alike(sketches, sketch_of(texts[0] + "啊")).tolist() == [True, False]


@pytest.fixture
def pick(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pipeline = scripted_pipeline(ScriptedEngine(SCRIPT))
    monkeypatch.setattr("orthoner._cli.pick.load_pipeline", lambda *_: pipeline)
    (tmp_path / "in.jsonl").write_bytes(b"\n".join(orjson.dumps({"text": t}) for t in TEXTS))

    def run(*flags, source="in.jsonl", out="tasks"):
        command = ["pick", source, "--lang", "en", "--out", out, *flags]
        done = CliRunner().invoke(app, command, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done, (tmp_path / out).read_bytes()

    return run


def names_in(path):
    return [[each.tokens[a:b] for a, b, _ in each.spans] for each in read_corpus(path)]


def test_label_studios_export_of_accepted_suggestions_reads(pick, tmp_path):
    tasks = orjson.loads(pick()[1])
    exported = [
        task | {"id": number, "annotations": [{"result": task["predictions"][0]["result"]}]}
        for number, task in enumerate(tasks)
    ]
    exported.append(tasks[0] | {"id": 9, "annotations": []})  # Suggestions alone are no labels.
    (tmp_path / "export.json").write_bytes(orjson.dumps(exported))
    assert names_in(tmp_path / "export.json") == [["Anna", "Oslo"], ["Köln"], []]
    assert tasks[1]["data"] == {"text": "Tom & I drove to Köln", "lang": "en", "document_id": "2"}


def test_doccanos_offsets_are_the_same_in_a_browser(pick, tmp_path):
    first = orjson.loads(pick("--for", "doccano")[1].splitlines()[0])
    units = first["text"].encode("utf-16-le")
    seen = [units[2 * a : 2 * b].decode("utf-16-le") for a, b, _ in first["label"]]
    assert seen == names_in(tmp_path / "tasks")[0] == ["Anna", "Oslo"]


@pytest.mark.parametrize("tool", ["label-studio", "doccano"])
def test_a_second_round_takes_the_rest(pick, tool):
    assert b"Anna" in pick("--for", tool, "--count", "1", out="first")[1]
    done, tasks = pick("--for", tool, "--done", "first")
    assert b"Anna" not in tasks
    assert "Wrote 2 of 3" in done.stdout


def test_html_and_several_fields_become_one_plain_text(pick, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"a": "<b>Anna</b>", "b": "<script>x</script>in Oslo"}')
    [task] = orjson.loads(pick("--markup", "html", "--text-field", "a,b")[1])
    assert task["data"]["text"].split() == ["Anna", "in", "Oslo"]


def test_what_is_left_out_is_told(pick, tmp_path):
    with (tmp_path / "in.jsonl").open("a") as file:
        file.write('\n{"text": 5}\n')
    told = pick("--max-characters", "22")[0].stderr
    assert "1 over --max-characters, 1 invalid_document. in.jsonl:4" in told
    with pytest.raises(SetupError, match="None of the 4"):
        pick("--max-characters", "1")


def test_a_label_stays_text_in_the_interface():
    labels = ['R&D "<x>"', "PER"]
    root = ElementTree.fromstring(labelling_setup(labels))
    assert [each.get("value") for each in root.iter("Label")] == labels


def test_picking_from_a_topic(pick, topics):
    topics.publish(orjson.dumps({"text": text, "id": f"d{n}"}) for n, text in enumerate(TEXTS))
    flags = ("--bootstrap", topics.bootstrap, "--count", "2")
    tasks = orjson.loads(pick(*flags, source=f"topic:{topics.input}")[1])
    assert [each["data"]["document_id"] for each in tasks] == ["d0", "d1"]
