"""The dashboard in Chromium, through each compose file's published ports."""

from pathlib import Path

import pytest
from harness import eventually
from page import Page, start_chromium
from stack import Stack, compose
from visitor import Visitor

pytestmark = pytest.mark.usefixtures("private_network")


@pytest.mark.parametrize("file", ["compose.yaml", "deploy/compose.cluster.yaml"])
def test_the_example_battle_moves_by_websocket_and_can_be_paused(file: str, tmp_path: Path) -> None:
    with Stack(compose(file), tmp_path), start_chromium() as chromium:
        page, world = Page(chromium), Visitor().world("frontier")
        for host, state in (("127.0.0.1", "PAUSED"), ("localhost", "RUNNING")):
            page.watch(f"http://{host}:8080", world.id)
            eventually(lambda: page.find("#connection").get_attribute("title") == "Frames come by WebSocket")
            page.click("#play")
            eventually(lambda wanted=state: world.get()["state"] == wanted)
        first_tick = eventually(page.tick)
        eventually(lambda: page.tick() > first_tick)
        assert page.faults() == []
