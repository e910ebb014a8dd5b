"""Fixtures and helpers for tests in the system's Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

# Neither a page nor the browser's own services can reach any other machine.
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
OFFLINE = ["--disable-background-networking", "--no-proxy-server", ONLY_LOOPBACK]


@pytest.fixture(scope="module")
def browser():
    """For one module only: until Playwright stops, its event loop runs, which would upset Dask and fork."""
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs Chromium (apt-get install chromium)")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=OFFLINE) as chromium,
    ):
        yield chromium


@pytest.fixture
def page(browser):
    with browser.new_page(viewport={"width": 1400, "height": 900}) as tab:
        tab.set_default_timeout(60_000)
        yield tab


@pytest.fixture
def complaints(page):
    """Collects uncaught exceptions and console messages, which include what the security policy refused."""
    found = []
    page.on("pageerror", lambda error: found.append(error.message))
    page.on("console", lambda message: found.append(message.text))
    return found


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def wait_for(page, expression):
    """The expression's first true value. It is passed as a function, since the page's policy forbids eval."""
    return page.wait_for_function(f"() => {expression}").json_value()
