"""`docker compose up`, with this checkout's binary and with the built image."""

import json
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import PATIENCE, duel, eventually
from stack import BUILDAH, IMAGE_ENVIRONMENT, IMAGE_HEALTH_CHECK, IMAGE_USER, Stack, compose, run
from visitor import Visitor

pytestmark = pytest.mark.usefixtures("private_network")


@pytest.fixture(scope="module")
def image() -> Iterator[str]:
    container = run(*BUILDAH, "from", "--pull-never", "localhost/muster").strip()
    yield container
    run(*BUILDAH, "rm", container)


@pytest.fixture(params=["binary", pytest.param("image", marks=pytest.mark.image)])
def stack(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Stack]:
    image = request.getfixturevalue("image") if request.param == "image" else None
    with Stack(compose("compose.yaml"), tmp_path, image) as running:
        yield running


def test_the_example_battle_is_on_every_published_port(stack: Stack) -> None:
    visitor = Visitor()
    visitor.check_streams("frontier")
    visitor.check_browsers("frontier")
    assert Path(f"/proc/{stack['muster'].main_process()}").stat().st_uid == IMAGE_USER != 0


def test_worlds_survive_a_stop_and_a_kill(stack: Stack) -> None:
    node, world = stack["muster"], Visitor().create(duel())
    for ending in (signal.SIGTERM, signal.SIGKILL):
        before = world.step(20)["hash"]
        assert (node.stop(ending) == 0) == (ending == signal.SIGTERM)
        node.start()
        eventually(node.is_healthy)
        assert world.hash() == before


def test_a_backup_can_be_made_in_the_running_container(stack: Stack) -> None:
    world = Visitor().create(duel())
    world.step(20)
    run(*stack["muster"].command("muster", "backup", "--store", "/data/muster.db", "/data/backup.db"))
    run(*stack["muster"].command("muster", "replay", "--store", "/data/backup.db", world.id))


def test_the_ports_can_be_moved(tmp_path: Path) -> None:
    ports = {"HTTP_PORT": "18080", "GRPC_PORT": "18081", "NNG_PORT": "18082", "WS_PORT": "18083"}
    with Stack(compose("compose.yaml", **ports), tmp_path):
        visitor = Visitor(18080, 18081)
        visitor.check_streams("frontier")
        visitor.check_browsers("frontier")


@pytest.mark.image
def test_the_image_is_as_the_other_tests_read_it_from_the_dockerfile(image: str) -> None:
    config = json.loads(run(*BUILDAH, "inspect", image))["Docker"]["config"]
    assert dict(each.split("=", 1) for each in config["Env"] if each.startswith("MUSTER_")) == IMAGE_ENVIRONMENT
    assert config["Healthcheck"]["Test"] == ["CMD", *IMAGE_HEALTH_CHECK]
    assert list(config["Volumes"]) == ["/data"]


@pytest.mark.image
def test_the_image_is_small_and_its_user_owns_only_the_volume(image: str) -> None:
    root = Path(run(*BUILDAH, "mount", image).strip())
    assert int(run("du", "--summarize", "--apparent-size", "--block-size=1M", root).split()[0]) < 160
    assert not (root / "usr/bin/gcc").exists() and not (root / "source").exists()
    assert run("find", root, "-uid", IMAGE_USER).split() == [str(root / "data")]


@pytest.mark.image
def test_the_image_does_not_start_unguarded(image: str) -> None:
    command = [*BUILDAH, "run", "--isolation", "chroot", image, "--", "muster", "serve"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 2 and "--token-file" in done.stderr
