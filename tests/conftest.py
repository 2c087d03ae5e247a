"""Shared fixtures: the installed command, a server in its own process, and Chromium."""

import shutil

import pytest
from hypothesis import settings as hypothesis_settings
from playwright.sync_api import sync_playwright
from support.server import Server, run_command
from svgarden.settings import get_settings, get_variable_name

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None
)
hypothesis_settings.load_profile("seeded")

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def override_settings(monkeypatch):
    """Override settings for one test, in this process and in its subprocesses."""

    def set_variables(**values):
        for name, value in values.items():
            monkeypatch.setenv(get_variable_name(name), str(value))
        get_settings.cache_clear()

    yield set_variables
    monkeypatch.undo()
    get_settings.cache_clear()


@pytest.fixture
def command(tmp_path):
    """Run `svgarden` in the test's temporary directory."""
    return lambda *arguments: run_command(*arguments, directory=tmp_path)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data")) as instance:
        yield instance


@pytest.fixture
def api(server):
    """A client whose paths start after /api/v1."""
    return server.api


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)


@pytest.fixture
def page(browser, server):
    """A page of the shared server. A script error fails the test."""
    with browser.new_context(base_url=server.url, viewport={"width": 1360, "height": 860}) as context:
        browser_page, errors = context.new_page(), []
        browser_page.on("pageerror", lambda error: errors.append(error))
        yield browser_page
    assert not errors
