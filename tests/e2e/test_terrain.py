"""Terrain, paths and lanes through the running service."""

import base64
import math

import pytest
from harness import Server, at, example, run_offline

MAP = "type octile\nheight 3\nwidth 5\nmap\n..@..\n..@..\n.....\n"
ACROSS = {"from": at(0.5, 0.5), "to": at(4.5, 0.5)}


def test_a_map_saved_on_windows_makes_the_same_world(server: Server) -> None:
    saved = "\ufeff" + MAP.upper().replace("\n", " \r\n") + "\r\n"
    assert server.create({"terrain": {"map": saved}}).hash() == server.create({"terrain": {"map": MAP}}).hash()


def test_a_short_row_is_refused_by_line_and_a_request_names_no_file(server: Server) -> None:
    assert "line 7" in server.refusal("POST", "/v1/worlds", {"terrain": {"map": MAP[:-2]}})["message"]
    assert "mapFile" in server.refusal("POST", "/v1/worlds", {"terrain": {"mapFile": "a.map"}})["message"]


def test_obstacles_change_paths_and_the_terrain_that_viewers_get(server: Server) -> None:
    world = server.create({"terrain": {"map": MAP}})
    before = world.hash()
    assert world.post(":findPath", ACROSS)["gridLength"] == pytest.approx(4 + 2 * math.sqrt(2))
    assert world.hash() == before

    world.put("/obstacles/gate", {"circle": {"center": at(2.5, 2.5), "radius": 0.5}})
    assert not world.post(":findPath", ACROSS)["found"]
    assert base64.b64decode(world.get("/terrain")["blocked"]) == bytes([4, 4, 4])
    assert [each["id"] for each in world.all("obstacles")] == ["gate"]

    world.delete("/obstacles/gate")
    assert world.post(":findPath", ACROSS)["found"]
    assert world.refusal("GET", "/obstacles/gate")["status"] == "NOT_FOUND"
    assert len(world.get("/events", type="TERRAIN_CHANGED")["events"]) == 2


def test_a_lane_as_it_was_read_can_be_put_back_closed(server: Server) -> None:
    world = server.create(example("lanes", inputs=[]))
    world.step(150)
    assert world.get("/lanes/west-street")["occupancy"] > 0

    world.delete("/lanes/high-bridge")
    assert world.put("/lanes/footbridge", {**world.get("/lanes/footbridge"), "closed": True})["closed"]
    world.step(1200)
    lanes = {each["id"]: each for each in world.all("lanes")}
    assert "high-bridge" not in lanes
    assert (lanes["footbridge"]["occupancy"], lanes["footbridge"]["waiting"]) == (0, 100)


def test_the_lanes_example_runs_without_a_server() -> None:
    assert run_offline(example("lanes"), "--ticks", 1200)[0]["agentCount"] == 100
