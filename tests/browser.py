"""A real browser for tests of pages. Import both fixtures: `chromium` and `open_page`."""

import shutil
from functools import partial
from pathlib import Path

import pytest

from tests.conftest import skip_unless_in_ci

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}

# The first is the same engine without the browser's own windows, and takes under half the time.
_PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser"]
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    # Whatever is left of the browser's own traffic finds no host.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
# No page needs a graphics card, and one in software is slow to start.
_NO_GPU = ["--disable-gpu", "--disable-software-rasterizer"]


def chromium_path():
    return next(filter(None, map(shutil.which, _PROGRAMS)), None)


# Not for the session: while Playwright runs, its thread can start no other event loop.
@pytest.fixture(scope="module")
def chromium():
    """The Chromium on PATH, which can reach loopback only."""
    program = chromium_path()
    if not program:
        skip_unless_in_ci("needs chromium on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        skip_unless_in_ci("needs playwright")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=[*_OFFLINE, *_NO_GPU])
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium):
    """Open a URL in a fresh profile, with Playwright's options for a context, such as `PHONE`.

    The page's `requests` lists all that it asked for. The test fails if a page breaks its content
    security policy, or has a script that raises.
    """
    contexts, faults = [], []

    def note_violation(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_(url, **options):
        contexts.append(chromium.new_context(**options))
        page = contexts[-1].new_page()
        page.requests = []
        # Playwright sets an attribute on a handler, which a built-in method cannot take.
        page.on("request", partial(page.requests.append))
        page.on("pageerror", partial(faults.append))
        page.on("console", note_violation)
        if url != page.url:
            page.goto(url)
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not faults


def saved(page, control, name):
    """Click a control that saves a file of this name, and return the file's path."""
    with page.expect_download() as download:
        page.locator(control).first.click()
    assert download.value.suggested_filename == name
    return Path(download.value.path())
