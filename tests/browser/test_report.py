"""The report of `evaluate` and `compare`. Lists of names stand in for models."""

from pathlib import Path

import orjson
import pytest
from typer.testing import CliRunner

from orthoner._cli.app import app
from tests.browser.screen import (
    MARKUP,
    MIXED_DIRECTIONS,
    NAMES,
    PHONE,
    assert_ordered_as_in_a_text_box,
    fits_the_window,
)
from tests.evaluation.helpers import entity

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("toy_folder")]

LISTED = dict.fromkeys(NAMES, "FIRM") | {"Quexa": "CITY", "Zornish": "MISC"}
EVALUATE = ("evaluate", "gold.jsonl", "--names", "names.csv")
COMPARE = ("compare", "names.csv", "names.csv", "gold.jsonl")


def document(own_id, text, lang="en", **labels):
    spans = [entity(at := text.index(name), at + len(name), own) for name, own in labels.items()]
    return {"id": own_id, "lang": lang, "text": text, "entities": spans}


def open_report(page, documents, *flags, command=EVALUATE):
    """Returns the same report as JSON."""
    Path("gold.jsonl").write_bytes(b"\n".join(map(orjson.dumps, documents)))
    Path("names.csv").write_text("".join(f"{name},{label}\n" for name, label in LISTED.items()))
    model = ("--model", "toy", "--keep-labels", "FIRM,CITY,MISC")
    arguments = [*command, *model, *flags, "--json", "--report", "out.html"]
    done, events = CliRunner().invoke(app, arguments, catch_exceptions=False), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.goto(address := Path("out.html").resolve().as_uri())
    assert events == [address]
    return orjson.loads(done.stdout)


def shown(page):
    return page.locator("article:visible bdi").all_inner_texts()


def headings(page):
    return sorted(page.locator("article:visible > p").all_inner_texts())


SEVERAL = [
    document("right", "It rains in Quexa.", Quexa="CITY"),
    document("missed", "es regnet in Ulm", "de", Ulm="CITY"),
    document("spurious", "Nokia is in Quexa", Quexa="CITY"),
]


def test_it_stands_alone_and_filters_its_documents(page):
    open_report(page, SEVERAL)
    assert page.locator("svg:visible").count() == 2
    assert shown(page) == ["missed", "spurious", "right"]
    page.select_option("[name=lang]", "de")
    assert shown(page) == ["missed"]
    page.select_option("[name=lang]", "")
    page.select_option("[name=label]", "FIRM")
    assert shown(page) == ["spurious"]
    page.select_option("[name=kind]", "missed")
    assert shown(page) == []
    page.goto(page.url.partition("#")[0])
    page.fill("[name=text]", "RAINS")
    assert (shown(page), page.inner_text("output")) == (["right"], "1 shown")
    page.set_viewport_size(PHONE)
    assert fits_the_window(page)


def test_the_filters_still_apply_after_back(page):
    open_report(page, SEVERAL)
    page.select_option("[name=lang]", "de")
    page.goto(Path("names.csv").rename("elsewhere.txt").resolve().as_uri())
    page.go_back()
    assert (page.input_value("[name=lang]"), shown(page)) == ("de", ["missed"])


@pytest.mark.parametrize("command", [EVALUATE, COMPARE], ids=lambda each: each[0])
def test_markup_stays_text(page, command):
    marked = document(MARKUP, f"{MARKUP} Quexa", Quexa="CITY", **{"<img": MARKUP})
    open_report(page, [marked], "--labels", f"CITY,{MARKUP}", command=command)
    assert page.locator("img, b").count() == 0
    assert shown(page) == [MARKUP]
    assert page.locator("dd").first.text_content() == f"{MARKUP} Quexa"


def test_words_keep_the_order_that_a_text_box_shows(page):
    texts = enumerate(MIXED_DIRECTIONS)
    open_report(page, [*(document(f"text-{n}", text) for n, text in texts), SEVERAL[0]])
    for number, text in enumerate(MIXED_DIRECTIONS):
        found = page.locator("article", has_text=f"text-{number}").locator("dd").last
        assert found.locator("mark").count() == 3
        assert_ordered_as_in_a_text_box(page, found, text)


def test_a_label_that_is_not_scored_is_no_error(page):
    gold = [
        document("a", "Zornish food in Quexa", Quexa="CITY"),
        document("b", "Nokia and Ulm", Nokia="CITY", Ulm="FIRM"),
    ]
    open_report(page, gold)
    assert headings(page) == ["a · en", "b · en · label: CITY · missed: FIRM"]
    assert "Zornish" not in page.locator("mark").all_text_contents()


def test_with_chosen_labels_the_list_agrees_with_the_scores(page):
    gold = [
        document("a", "Nokia and Ulm", Nokia="FIRM", Ulm="CITY"),
        document("b", "Microsoft", Microsoft="CITY"),
    ]
    report = open_report(page, gold, "--labels", "FIRM")
    assert headings(page) == ["a · en", "b · en · spurious: FIRM"]
    assert report["entity"]["micro"]["precision"] == 1 / 2
    assert report["errors"]["micro"] == {"missed": 0, "spurious": 1, "boundary": 0, "label": 0}


def test_every_error_of_a_long_document_is_shown_and_all_its_text_is_searched(page):
    filler = "🎉 and so on. " * 100
    text = f"Ulm {filler} needle {filler} Nokia {filler} Bonn"
    open_report(page, [document("long", text, Ulm="CITY", Bonn="CITY"), SEVERAL[0]])
    assert page.locator("mark.differs").all_text_contents() == ["Ulm", "Nokia", "Bonn"]
    assert "needle" not in page.inner_text("article")
    page.fill("[name=text]", "needle")
    assert shown(page) == ["long"]
    assert "needle" in page.inner_text("article")


MANY = [document(number, "Ulm has 7 towers", Ulm="CITY") for number in range(250)]


def test_every_wrong_document_can_be_reached_and_found_by_its_id(page):
    open_report(page, MANY)
    assert "Documents that differ: 250. All are listed" in page.inner_text("body")
    for _ in range(2):
        page.get_by_role("button", name="Show more").press("Enter")
    assert shown(page) == list(map(str, range(250)))
    page.fill("[name=text]", "249")
    assert shown(page) == ["249"]
    page.fill("[name=text]", "7")
    assert shown(page)[0] == "7"


def test_documents_for_which_there_is_no_room_are_counted(page, monkeypatch):
    monkeypatch.setattr("orthoner._evaluation.examples.MAX_LISTED_BYTES", 2000)
    open_report(page, MANY)
    told = f"Documents that differ: 250. There is room for a sample of {len(shown(page))}."
    assert told in page.inner_text("body")
