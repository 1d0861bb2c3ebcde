"""Each limit on worlds, just under and just over, in a server whose memory and processor time are capped."""

from contextlib import ExitStack

import grpc
import pytest
from clients import Grpc
from harness import Json, Server, at, cap_resources, duel

POST = {"templates": [{"id": "post"}], "ephemeral": True}


@pytest.fixture
def server(capped_server: Server) -> Server:
    return capped_server


def limit(server: Server, name: str) -> int:
    return int(server.call("GET", "/v1/server")["limits"][name])


def posts(count: int) -> Json:
    return {"template": "post", "count": count, "spacing": 0.1}


def test_each_way_to_make_a_world_stops_at_the_limit_of_worlds() -> None:
    with Server("--max-worlds", 3, prepare=cap_resources) as server:
        first = server.create({})
        snapshot = server.request("GET", first.path + "/snapshot").body
        ways = [("/v1/worlds", {}), (first.path + ":fork", {}), ("/v1/worlds:import", snapshot)]
        server.create({})
        for path, body in ways:
            last = server.world(server.call("POST", path, body)["id"])
            assert all("limit of 3 worlds (--max-worlds)" in server.refusal("POST", *way)["message"] for way in ways)
            last.delete()


def test_each_way_to_add_agents_stops_at_the_limit_of_agents(server: Server) -> None:
    assert "2000000" in server.refusal("POST", "/v1/worlds", {**POST, "spawns": [posts(2_000_001)]})["message"]
    crowded = server.request("GET", server.create({**POST, "spawns": [posts(101)]}).path + "/snapshot").body
    with Server("--max-agents", 100, prepare=cap_resources) as strict:
        for path, body in (
            ("/v1/worlds", {**POST, "spawns": [posts(100), posts(1)]}),
            ("/v1/worlds", {**POST, "inputs": [{"executeTick": 5, "spawn": posts(101)}]}),
            ("/v1/worlds:import", crowded),
        ):
            assert "the limit is 100 (--max-agents)" in strict.refusal("POST", path, body)["message"]
        world = strict.create({**POST, "spawns": [posts(99)]})
        assert "--max-agents" in world.refusal("POST", "/agents:spawn", posts(2))["message"]
        assert world.post("/agents:spawn", posts(1))["firstId"] == 100
        assert [each["id"] for each in strict.call("GET", "/v1/worlds")["worlds"]] == [world.id]


def test_memory_refuses_what_would_not_fit_and_takes_it_once_there_is_room() -> None:
    crowd = {**POST, "spawns": [posts(20000)]}
    with Server("--max-memory", "16MiB", prepare=cap_resources) as server:
        first = server.create(crowd)
        error = server.refusal("POST", "/v1/worlds", crowd)
        assert error["status"] == "RESOURCE_EXHAUSTED" and "16 MiB of memory (--max-memory)" in error["message"]
        first.delete()
        assert server.create(crowd).step()["agentCount"] == 20000


def test_a_state_tree_counts_against_memory_like_any_definition() -> None:
    tree = {"states": [{"name": f"state-{index}"} for index in range(200)]}
    with Server("--max-memory", "1MiB", prepare=cap_resources) as server:
        world = server.create({"ephemeral": True})
        replies = (server.request("PUT", f"{world.path}/stateTrees/t{index}", tree) for index in range(200))
        assert b"--max-memory" in next(reply for reply in replies if reply.status != 200).body
        assert world.get()["state"] == "PAUSED"


@pytest.mark.parametrize(
    "field, greatest, scenario",
    [
        ("terrain.width", 4096, lambda value: {"terrain": {"width": value, "height": 4096}}),
        ("terrain.height", 4096, lambda value: {"terrain": {"width": 4096, "height": value}}),
        ("tickRate", 240, lambda value: {"tickRate": value}),
        ("spawns[0].team", 255, lambda value: {"spawns": [{"template": "soldier", "team": value}]}),
        ("id", 63, lambda value: {"id": "a" * value}),
    ],
)
def test_a_scenario_is_taken_at_a_limit_and_refused_past_it(server: Server, field, greatest, scenario) -> None:
    assert server.create(scenario(greatest)).step()["tick"] == 1
    message = server.refusal("POST", "/v1/worlds", scenario(greatest + 1))["message"]
    assert message.startswith(f"{field}:") and str(greatest) in message


def test_a_step_and_a_page_are_taken_at_their_limits_and_refused_past_them(server: Server) -> None:
    world, ticks = server.create(duel()), limit(server, "ticksPerStep")
    assert world.step(ticks, untilDecided=True)["decided"]
    assert str(ticks) in world.refusal("POST", ":step", {"ticks": ticks + 1})["message"]
    size = limit(server, "pageSize")
    crowd = server.create({**POST, "spawns": [posts(size + 1)]})
    assert len(crowd.get("/agents", pageSize=size)["agents"]) == size
    assert str(size) in crowd.refusal("GET", f"/agents?pageSize={size + 1}")["message"]


def test_the_schedule_holds_its_stated_number_of_inputs(server: Server) -> None:
    world, most = server.create(POST), limit(server, "scheduledInputsPerWorld")
    later, at_once = {"executeTick": 9, "spawn": {"template": "post", "at": at(5, 5)}}, limit(server, "inputsPerCall")
    with Grpc(server) as client:
        request = client.request("SubmitInputs", {"world": world.id, "inputs": [later] * at_once})
        for _ in range(most // at_once):
            assert client.stub("SubmitInputs")(request).results[-1].scheduled
    assert str(most) in world.post("/inputs", {"inputs": [later]})["results"][0]["error"]["message"]
    assert world.step(10, brief=True)["agentCount"] == most


def test_a_world_takes_256_followers(server: Server) -> None:
    world = server.create({})
    with Grpc(server) as client, ExitStack() as held:
        follow, request = client.stub("Follow", "unary_stream"), client.request("Follow", {"world": world.id})
        followers = [follow(request) for _ in range(256)]
        for follower in followers:
            held.callback(follower.cancel)
            assert next(follower).start.world == world.id
        with pytest.raises(grpc.RpcError, match="limit of 256 followers"):
            next(follow(request))
