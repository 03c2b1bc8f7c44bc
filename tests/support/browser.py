"""A real browser for tests. Import the fixture: `from tests.support.browser import browser  # noqa: F401`."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

NO_BACKGROUND_TRAFFIC = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
DESKTOP_VIEWPORT, MOBILE_VIEWPORT = {"width": 1280, "height": 900}, {"width": 360, "height": 740}


@contextmanager
def launch_chromium():
    """Yield a browser: the `chromium` on PATH, or else the one from `playwright install chromium`."""
    with sync_playwright() as playwright:
        executable = shutil.which("chromium")
        instance = playwright.chromium.launch(
            executable_path=executable, args=[*NO_BACKGROUND_TRAFFIC, LOOPBACK_ONLY]
        )
        yield instance
        instance.close()


@pytest.fixture
def browser():
    """Function-scoped, because Playwright occupies the thread's event loop, which Dagster also needs."""
    with launch_chromium() as instance:
        yield instance
