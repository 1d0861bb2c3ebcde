"""Stacks run in a network namespace of their own with no way out, so fixed ports and 0.0.0.0 reach nobody else."""

import ctypes
import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "stack", "visitor")

from stack import run  # noqa: E402

NEW_MOUNTS, NEW_NETWORK = 0x00020000, 0x40000000


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "image: needs the image that buildah has built")
    config.addinivalue_line("markers", "kubernetes: needs kube-apiserver, etcd and kubectl")
    config.addinivalue_line("markers", "slow: left out of deploy-check-compose")


@pytest.fixture(scope="session")
def private_network() -> None:
    if ctypes.CDLL(None, use_errno=True).unshare(NEW_MOUNTS | NEW_NETWORK) != 0:
        reason = os.strerror(ctypes.get_errno())
        pytest.skip(f"no network namespace can be made here ({reason}): that needs root, with CAP_SYS_ADMIN")
    run("mount", "--make-rprivate", "/")
    Path("/run/netns").mkdir(exist_ok=True)
    run("mount", "-t", "tmpfs", "tmpfs", "/run/netns")
    run("ip", "link", "set", "lo", "up")
