import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.evaluation.conftest import toy_folder  # noqa: F401
from tests.http.conftest import serve  # noqa: F401
from tests.support import unavailable

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]
expect.set_options(timeout=30_000)


# Not for the session: Playwright's event loop would break later tests that start their own.
@pytest.fixture(scope="package")
def context():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None:
        unavailable("the tests of the page and the report need Chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield browser.new_context(permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def page(context):
    """Fails the test if a script raises."""
    with context.new_page() as opened:
        errors = []
        opened.on("pageerror", lambda error: errors.append(error))
        yield opened
    assert not errors
