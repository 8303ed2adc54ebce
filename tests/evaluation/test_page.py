"""The report in a real browser, and the same text on a terminal."""

import shutil

import orjson
import pytest
from playwright.sync_api import sync_playwright

from tests.evaluation.helpers import entity
from tests.support import run_cli, unavailable

MARKUP = '<img src=x onerror="document.title=1"></script><b>'
GOLD = [
    {"id": "right", "lang": "en", "text": "It is raining in Lisbon.", "entities": [entity(17, 23)]},
    {"id": "missed", "lang": "de", "text": "es regnet heute", "entities": [entity(3, 9, "PER")]},
    {
        "id": "arabic",
        "lang": "ar",
        "text": "BBC: زار الوفد دمشق أمس",
        "entities": [entity(5, 8, "ORG")],
    },
    {
        "id": MARKUP + "\x1b[2J",
        "lang": "en",
        "text": f"{MARKUP}\x1b]0;x\x07\x9b",
        "entities": [entity(0, 4, MARKUP + "\x1b\x9b")],
    },
]
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]


@pytest.fixture(scope="module")
def gold(tagger, tmp_path_factory):
    path = tmp_path_factory.mktemp("gold") / "gold.jsonl"
    path.write_bytes(b"\n".join(map(orjson.dumps, GOLD)))
    return path


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None:
        unavailable("the report's tests need Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


def opened(browser, path, *arguments):
    assert run_cli(*arguments, "--report", path).returncode == 0
    page, events = browser.new_page(), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", events.append)
    page.goto(path.as_uri())
    assert events == [path.as_uri()]
    return page


def shown(page):
    return sorted(page.locator("article:visible bdi").all_inner_texts())


def test_the_page_stands_alone_and_filters_its_examples(browser, gold, tmp_path):
    page = opened(browser, tmp_path / "out.html", "evaluate", gold)
    assert page.locator("svg:visible").count() == 2
    assert len(shown(page)) == 4
    page.select_option("[name=lang]", "de")
    assert shown(page) == ["missed"]
    page.select_option("[name=lang]", "")
    page.select_option("[name=kind]", "missed")
    page.select_option("[name=label]", "PER")
    assert shown(page) == ["missed"]
    page.reload()
    page.fill("[name=text]", "LISBON")
    assert (shown(page), page.inner_text("output")) == (["right"], "1 shown")


@pytest.mark.parametrize(
    "command", [["evaluate"], ["compare", "multilingual", "multilingual"]], ids=lambda c: c[0]
)
def test_markup_stays_text_and_arabic_runs_right_to_left(browser, gold, tmp_path, command):
    page = opened(browser, tmp_path / "out.html", *command, gold)
    assert page.locator("img, b").count() == 0
    assert MARKUP in "".join(page.locator("dd").all_text_contents())
    arabic = page.locator("dd[lang=ar]").first
    line, first_name = arabic.bounding_box(), arabic.locator("mark").bounding_box()
    assert first_name["x"] > line["x"] + line["width"] / 2


@pytest.mark.parametrize(
    "command", [["evaluate"], ["evaluate", "--json"], ["tag", "--pretty"]], ids=" ".join
)
@pytest.mark.slow
def test_control_codes_never_reach_the_terminal(gold, command):
    output = run_cli(*command, gold).stdout
    assert "onerror" in output
    assert not set(output) & set("\x1b\x07\x9b")
