"""Fixtures for the cluster's tests, which borrow the end-to-end harness."""

import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in ("e2e", "promises")]
pytest.register_assert_rewrite("harness", "rig", "stored")

from rig import Postgres  # noqa: E402


@pytest.fixture(scope="session")
def postgres() -> Iterator[Postgres]:
    """A busy disk must not cost a lease. It has `synchronous_commit` off too, which the nodes have to override."""
    with Postgres("--fsync=off", "--synchronous_commit=off") as running:
        yield running


@pytest.fixture
def database(postgres: Postgres) -> str:
    """The URL of an empty one."""
    return postgres.new_database()
