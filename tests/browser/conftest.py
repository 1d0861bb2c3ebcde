"""Fixtures for the browser tests, which use the end-to-end harness."""

import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import Server  # noqa: E402
from page import Page, start_chromium  # noqa: E402
from selenium.webdriver import Chrome  # noqa: E402


@pytest.fixture(scope="session")
def chromium() -> Iterator[Chrome]:
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def server() -> Iterator[Server]:
    with Server() as running:
        yield running


@pytest.fixture
def page(chromium: Chrome) -> Iterator[Page]:
    """A blank tab. The test fails if a script throws, or breaks the security policy."""
    shown = Page(chromium)
    yield shown
    chromium.get("about:blank")
    assert shown.faults() == []
