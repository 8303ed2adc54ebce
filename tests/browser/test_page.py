"""The server's page."""

import pytest
from playwright.sync_api import expect

from tests.browser.screen import (
    MARKUP,
    MIXED_DIRECTIONS,
    NAMES,
    PHONE,
    assert_ordered_as_in_a_text_box,
    fits_the_window,
    words_on_screen,
)

pytestmark = pytest.mark.slow


def tag(page, text):
    page.fill("#text", text)
    page.click("form button")
    expect(page.locator("#status")).not_to_have_text("Tagging…")


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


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


def test_words_keep_the_order_that_the_text_box_shows(page, serve, tmp_path):
    (names := tmp_path / "names.csv").write_text("".join(f"{each},ORG\n" for each in NAMES))
    page.goto(serve(model={"names": str(names)}, messages={"input_format": "text"}).url)
    tag(page, MIXED_DIRECTIONS[0])
    assert words_on_screen(page.locator("#shown"))[-4:] == ["Microsoft", "bought", "Nokia", "."]
    for text in MIXED_DIRECTIONS:
        tag(page, text)
        assert page.locator("mark").count() == 3
        assert_ordered_as_in_a_text_box(page, page.locator("#shown"), text)
    tag(page, "دمشق مدينة كبيرة")
    page.check("[value=redacted]")
    assert words_on_screen(page.locator("#shown")) == ["كبيرة", "مدينة", "ORG"]


def test_without_redaction_its_view_is_only_a_preview(page, serve):
    page.goto(serve().url)
    tag(page, "Ada is in Oslo")
    page.check("[value=redacted]")
    assert page.text_content("#shown") == "[PER] is in [LOC]"
    assert "--redact" in page.inner_text("body")
    assert page.get_by_role("button", name="Copy").is_hidden()


@pytest.mark.parametrize("token", ["sesame", "süß пароль"])
def test_a_wrong_token_is_told_at_its_field_and_the_right_one_works(
    page, serve, monkeypatch, token
):
    monkeypatch.setenv("ORTHONER_TOKEN", token)
    page.goto(serve().url)
    page.fill("#token", "неверный")
    tag(page, "Ada is in Oslo")
    assert "That token is wrong" in page.inner_text("#login")
    expect(page.locator("#token")).to_be_focused()
    page.keyboard.insert_text(f" {token} ")
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text(["Ada", "Oslo"])
    assert "wrong" not in page.inner_text("body")


def test_a_tab_from_before_the_server_had_a_token_asks_for_it(page, serve, monkeypatch):
    page.goto(serve().url)
    monkeypatch.setenv("ORTHONER_TOKEN", "sesame")
    restarted = serve().url
    page.route("**/tag", lambda call: call.fulfill(response=call.fetch(url=f"{restarted}/v1/tag")))
    tag(page, "Ada")
    assert page.is_visible("#token")
    assert "needs a token" in page.inner_text("#login")
    page.fill("#token", "sesame")
    tag(page, "Ada")
    assert page.locator("mark").all_text_contents() == ["Ada"]


FAULTS = {
    "cannot be reached": lambda call: call.abort("connectionrefused"),
    "status 502": lambda call: call.fulfill(status=502, body="<html>Bad Gateway</html>"),
    "status 200": lambda call: call.fulfill(body="<html>Please log in</html>"),
    "No answer after": lambda call: None,
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_server_that_is_away_gets_a_plain_message_and_another_try(page, serve, message):
    page.clock.install()
    page.goto(serve().url)
    page.route("**/tag", FAULTS[message], times=1)
    page.fill("#text", "Ada")
    page.click("form button")
    page.clock.fast_forward(11_000)
    expect(page.locator("#status")).to_contain_text(message)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("mark")).to_have_text(["Ada"])
    assert "Entities: 1" in page.inner_text("#status")


def test_with_redaction_the_original_is_neither_shown_first_nor_copied(page, serve):
    page.goto(serve(model={"redact": "PER"}).url)
    tag(page, "Ada is\n  in Oslo")
    assert page.text_content("#shown") == "[PER] is\n  in Oslo"
    page.click("#shown")
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.press("ControlOrMeta+C")
    assert clipboard(page) == "[PER] is\n  in Oslo"
    tag(page, "Oslo has\n  Ada")
    page.get_by_role("button", name="Copy").click()
    assert clipboard(page) == "Oslo has\n  [PER]"
    page.check("[value=highlighted]")
    assert page.locator("mark").all_text_contents() == ["Oslo", "Ada"]


def test_a_record_comes_back_as_the_server_wrote_it(page, serve):
    page.goto(serve(model={"redact": "PER"}, messages={"emit": "record"}).url)
    tag(page, '{"note": "Ada called", "order": 9007199254740993}')
    assert page.text_content("#shown") == '{"note":"[PER] called","order":9007199254740993}'
    tag(page, "Ada called")
    page.get_by_role("button", name="Copy").click()
    assert clipboard(page) == "[PER] called"


def test_a_link_is_in_view_with_its_country(page, serve):
    page.goto(serve(model={"link": True}).url)
    tag(page, "Ada is in Oslo")
    assert "Norway (NO-" in page.inner_text("body")


def test_a_result_is_marked_as_old_while_the_text_differs(page, serve):
    page.goto(serve().url)
    tag(page, "Ada")
    page.press("#text", "End")
    page.keyboard.type("m")
    assert "This result is old" in page.inner_text("body")
    page.keyboard.press("Backspace")
    assert "This result is old" not in page.inner_text("body")


def test_it_works_by_keyboard_on_a_phone(page, serve):
    page.set_viewport_size(PHONE)
    page.goto(serve(model={"redact": "PER"}).url)
    expect(page.locator("#text")).to_be_focused()
    page.keyboard.insert_text("Ada " + "x" * 200)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#shown")).to_contain_text("[PER]")
    for key in ("Tab", "Tab", "ArrowLeft", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.is_visible("mark")
    assert page.is_visible("#json")
    assert fits_the_window(page)
