"""Fixtures for the end-to-end tests."""

from collections.abc import Iterator

import pytest

pytest.register_assert_rewrite("harness")

from harness import Server, cap_resources  # noqa: E402


@pytest.fixture
def server() -> Iterator[Server]:
    """A server with default options, which must stop cleanly afterwards."""
    with Server() as running:
        yield running


@pytest.fixture
def capped_server() -> Iterator[Server]:
    """The same, with its memory and processor time capped."""
    with Server("--threads", 2, prepare=cap_resources) as running:
        yield running
