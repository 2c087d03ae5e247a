"""Fixtures for the browser tests."""

import pytest
from browser.page_objects import StudioPage


@pytest.fixture
def studio(page, api):
    return StudioPage(page, api)
