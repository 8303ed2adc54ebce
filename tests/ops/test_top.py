"""`orthoner top`, and the page of the manual that leads up to it."""

import csv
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


def rows_of(top, *names, label="PER"):
    """Each of `names` is a document, as `lang:name`."""
    lines = [result(each[3:], label=label, lang=each[:2]) for each in names]
    return {name: documents for name, _, documents in ranked(top(lines, "--json"))}


@pytest.mark.parametrize(
    "names",
    [
        ["en:Donald Trump", "pl:Donalda Trumpa", "ru:Дональдом Трампом", "el:Ντόναλντ Τραμπ"],
        ["en:Donald Trump", "en:Donald Trump", "en:Donald J. Trump", "de:Trumps", "ru:г-н Трамп"],
        ["ru:Владимир Путин", "ru:Владимира Путина", "ru:Владимира Путина", "ru:Путину"],
        ["de:Wladimir Putin", "de:Wladimir Putin", "fr:Vladimir Poutine", "ru:Владимир Путин"],
        ["tr:Recep Tayyip Erdoğan", "tr:Recep Tayyip Erdoğan", "en:Recep Tayyip Erdogan"],
        ["en:Kim Jong-un", "en:Kim"],
        ["de:Angela Merkel", "de:Angela Merkel", "ar:أنجيلا ميركل"],
    ],
)
def test_the_forms_of_a_name_are_one_row_under_its_base_form(top, names):
    assert rows_of(top, *names) == {names[0][3:]: len(names)}


@pytest.mark.parametrize(
    "names",
    [
        ["en:Bill Clinton", "en:Hillary Clinton", "en:Clinton"],
        ["en:Donald Trump", "en:Donald Trump Jr.", "ru:Иванка Трамп"],
        ["en:George W. Bush", "en:George H. W. Bush", "en:George Bush"],
        ["en:Justin Thomas", "en:Thomas Bjorn", "en:Thomas"],
        ["it:Mario Rossi", "en:Maria Rossi"],
        ["ru:Иван Петров", "ru:Анна Петрова"],
        ["en:William Roe", "en:Williams Roe"],
        ["en:[PER_3fa21c]", "en:[PER_3fa21d]", "en:Jo Per"],
    ],
)
def test_different_people_stay_apart(top, names):
    assert rows_of(top, *names) == dict.fromkeys((each[3:] for each in names), 1)


def test_a_surname_goes_to_the_full_name_that_clearly_owns_it(top):
    names = ["en:Donald Trump"] * 4 + ["en:Ivanka Trump", "en:Trump"]
    assert rows_of(top, *names) == {"Donald Trump": 5, "Ivanka Trump": 1}
    assert (
        len(ranked(top([result(n[3:], label="PER") for n in names], "--json", "--no-merge"))) == 3
    )


def named(*entities, **more):
    keys = ("text", "label", "id", "name")
    return orjson.dumps({"entities": [dict(zip(keys, e, strict=False)) for e in entities], **more})


def test_a_form_joins_a_linked_row_and_two_ids_never_join(top):
    lines = [named(("Ada Roe", "PER", "p:1"), ("Roe", "PER")), named(("Roe", "PER"))]
    lines += [named(("Al Doe", "PER", f"p:{n}")) for n in (2, 3)]
    lines += [named(("Troy", "LOC", "geonames:1")), named(("Troy", "LOC"))]
    found = ranked(top(lines, "--json"))
    assert found == [("Ada Roe", 3, 2), *[("Al Doe", 1, 1)] * 2, *[("Troy", 1, 1)] * 2]


def test_an_acronym_joins_what_it_stands_for_in_other_documents(top):
    lines = [named(("TUC", "ORG", None, "Trades Union Congress")), named(("TUC", "MISC"))]
    assert ranked(top(lines, "--json")) == [("Trades Union Congress", 2, 2)]


def test_translations_of_an_institution_join_only_in_news_of_the_same_people(top):
    lines = [named(("Senate", "ORG"), ("Jeff Flake", "PER"), lang="en")] * 2
    lines += [named(("Сенате", "ORG"), ("Джефф Флейк", "PER"), lang="ru")]
    lines += [named(("Sénat", "ORG"), ("Gérard Larcher", "PER"), lang="fr")]
    assert ranked(top(lines, "--json", "--label", "ORG")) == [("Senate", 3, 3), ("Sénat", 1, 1)]


def test_the_forms_and_some_documents_behind_a_row_are_shown_on_request(top):
    lines = [named((name, "PER"), id=n) for n, name in enumerate(["Ada Roe", *["Roe"] * 4])]
    [row] = orjson.loads(top(lines, "--json", "--forms").stdout)["entities"]
    assert (row["forms"], row["samples"]) == ({"Roe": 4, "Ada Roe": 1}, [0, 1, 2])
    assert "Roe (4), Ada Roe (1)" in top(lines, "--forms").stdout
    assert "forms" not in top(lines, "--json").stdout


DESKS = [
    result("A", "A", "A", "B", lang="en", fields={"day": "2026-03-01T12:00", "desk": "city"}),
    result("B", lang="de", fields={"day": "2026-03-03T12:00", "desk": '"city"'}),
    result("C", lang="de", fields={"day": "2026-03-03T13:00"}),
]


@pytest.mark.parametrize(
    ("flags", "rows"),
    [
        (("--by", "day"), [["2026-03-01", "A"], ["2026-03-03", "B"]]),
        (("--by", "month", "--rank-by", "documents"), [["2026-03", "B"]]),
        (("--by", "lang"), [["de", "B"], ["en", "A"]]),
        (("--by", "desk"), [["", "C"], ["city", "A"]]),
    ],
)
def test_each_group_has_its_own_ranking(top, flags, rows):
    heading, *found = csv.reader(
        top(DESKS, *flags, "-n", 1, "--time-field", "day", "--csv").stdout.splitlines()
    )
    assert (heading[:2], [row[:2] for row in found]) == ([flags[1], "name"], rows)


@pytest.mark.parametrize("by", ["day", "topic"])
def test_a_group_that_no_result_has_is_an_error(top, by):
    with pytest.raises(SetupError, match="--copy-fields"):
        top(DESKS, "--by", by)


def test_no_cell_of_the_csv_is_a_formula(top):
    names = ["=1+1", "+a", "-b", "@c", "\t=d", "e;=f", 'Roe, "Al"']
    rows = csv.DictReader(top([result(*names)], "--csv").stdout.splitlines())
    safe = {"'=1+1", "'+a", "'-b", "'@c", "' =d", "e;'=f", 'Roe, "Al"'}
    assert {each["name"] for each in rows} == safe


def test_the_report_charts_each_period_and_keeps_names_as_text(top, tmp_path):
    lines = [*DESKS, result("<script>alert(1)</script>")]
    top(lines, "--time-field", "day", "--report", tmp_path / "top.html")
    page = (tmp_path / "top.html").read_text()
    assert all(each in page for each in ("A, 2026-03-01: 3", "B, 2026-03-03: 1", ">2026-03-02<"))
    assert "leaves out 1 documents" in page
    assert "<script" not in page
    top(lines, "--report", tmp_path / "top.html")
    assert "there is no chart" in (tmp_path / "top.html").read_text()
    with pytest.raises(SetupError, match="would be overwritten"):
        top(lines, "--report", tmp_path / "results.jsonl")


def test_results_without_entities_give_an_empty_ranking(top, tmp_path):
    assert ranked(top([result()], "--json", "--report", tmp_path / "top.html")) == []


@pytest.mark.parametrize("flags", [(), ("--json",), ("--csv",), ("--forms",)])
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
        lambda settings, messages: scripted_pipeline(
            engine, annotators_for(settings.annotators, messages)
        ),
    )
    (*tag, _, output), everything, one_label, by_day = manual[:4]
    (tmp_path / output).write_text(run(*tag).stdout)
    assert run(*everything).stdout.split() == dict(BLOCKS)["text"].split()
    assert ranked(run(*one_label)) == [("Vienna", 2, 2), ("Germany", 1, 1)]
    assert "2026-03-03,Vienna,LOC,geonames:2761369,1,1" in run(*by_day).stdout


def test_the_manuals_commands_on_a_topic(manual, topics, tmp_path):
    own = {"news": topics.input, "entities": topics.output, "failed": topics.dead_letter}
    own |= {"topic:entities": f"topic:{topics.output}", "localhost:9092": topics.bootstrap}
    own |= {"ner": topics.group}
    publish, (*worker, _), count = ([own.get(word, word) for word in line] for line in manual[4:])
    run(*publish)
    with Process([*ORTHONER, *worker], tmp_path / "log") as process:
        topics.wait_until_committed(process)
    assert "ticker:VOW3" in run(*count).stdout
