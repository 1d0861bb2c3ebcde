"""What can be told from the compose files without running them."""

from pathlib import Path

import pytest
from stack import compose

FILES = ["compose.yaml", "deploy/compose.cluster.yaml"]


def test_the_root_file_is_the_single_node_one() -> None:
    assert compose("compose.yaml") == compose("deploy/compose.yaml")
    assert list(compose("compose.yaml")["services"]) == ["muster"]


@pytest.mark.parametrize("file", FILES)
def test_every_port_is_published_on_loopback_and_once(file: str) -> None:
    services = compose(file, "--profile", "monitoring")["services"].values()
    ports = [port for service in services for port in service.get("ports", [])]
    assert {port.get("host_ip") for port in ports} == {"127.0.0.1"}
    assert len({port["published"] for port in ports}) == len(ports)
    assert all(service.get("network_mode") != "host" for service in services)


@pytest.mark.parametrize("file", FILES)
def test_what_is_mounted_or_built_exists_and_no_password_is_written_down(file: str) -> None:
    for service in compose(file, "--profile", "monitoring")["services"].values():
        assert all(Path(each["source"]).exists() for each in service.get("volumes", []) if each["type"] == "bind")
        assert "image" in service or Path(service["build"]["context"], service["build"]["dockerfile"]).exists()
        assert not [name for name in service.get("environment", {}) if name.endswith("PASSWORD")]
