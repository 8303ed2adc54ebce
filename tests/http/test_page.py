"""The server's page in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.evaluation.test_page import MARKUP, browser  # noqa: F401

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def page(browser):  # noqa: F811
    return browser.new_page()


def tag(page, text):
    page.fill("#text", text)
    page.click("button")
    expect(page.locator("#status")).not_to_have_text("Tagging…")


@pytest.mark.parametrize("unit", ["codepoint", "utf16", "utf8"])
def test_names_are_marked_and_markup_stays_text(page, serve, unit):
    server, requests = serve(messages={"offset_unit": unit, "text_field": f"a.*,{MARKUP}"}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(server.url)
    tag(page, text := f"🎉 é Ada\n{MARKUP} Oslo")
    assert page.locator("mark").all_text_contents() == ["Ada", "onerror", "Oslo"]
    assert page.text_content("#shown") == text
    assert (page.locator("img, b").count(), page.title()) == (0, "orthoner")
    assert len(requests) == 4
    assert all(each.startswith(server.url) for each in requests)


def test_arabic_runs_right_to_left_though_it_opens_with_a_latin_name(page, serve):
    page.goto(serve(messages={"input_format": "text"}).url)
    tag(page, "BBC: زار الوفد دمشق أمس")
    line, first_name = (page.locator(each).bounding_box() for each in ("#shown", "mark"))
    assert first_name["x"] > line["x"] + line["width"] / 2
    page.check("[value=redacted]")
    assert "--redact" in page.text_content("#status")
    assert page.text_content("#shown") == "[LOC]: زار الوفد دمشق أمس"


def test_the_redacted_view_behind_a_token(page, serve, monkeypatch):
    monkeypatch.setenv("ORTHONER_TOKEN", "sesame")
    page.goto(serve(model={"redact": "PER"}).url)
    tag(page, "Ada is in Oslo")
    assert "token" in page.text_content("#status")
    page.fill("#token", "sesame")
    tag(page, "Ada is in Oslo")
    assert page.locator("mark").all_text_contents() == ["Ada", "Oslo"]
    page.check("[value=redacted]")
    assert page.text_content("#shown") == "[PER] is in Oslo"
