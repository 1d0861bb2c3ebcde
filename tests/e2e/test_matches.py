"""What a game's backend does with many matches."""

from collections.abc import Callable
from contextlib import ExitStack, suppress

from clients import Subscriber, plain_get
from harness import Server, at, duel, eventually


def listed(server: Server, query: str = "") -> list[str]:
    return [each["id"] for each in server.call("GET", f"/v1/worlds?{query}")["worlds"]]


def test_matches_are_found_by_label_a_page_at_a_time(server: Server):
    for name, labels in {"c": {"mode": "duel", "map": "a=b"}, "a": {"mode": "duel"}, "b": {"modem": "siege"}}.items():
        server.create({"id": name, "labels": labels})
    assert listed(server) == ["a", "b", "c"]
    assert listed(server, "label=mode") == listed(server, "label=mode=duel") == ["a", "c"]
    assert listed(server, "label=mode&label=map=a=b") == ["c"]
    assert listed(server, "label=mode=") == listed(server, "label=mod") == []
    page = server.call("GET", "/v1/worlds?label=mode&pageSize=1")
    assert page["totalSize"] == 2 and page["worlds"][0]["streams"]["websocket"].endswith("/worlds/a")
    assert listed(server, f"label=mode&pageToken={page['nextPageToken']}") == ["c"]


def test_a_scheduled_wave_keeps_a_match_open_and_the_end_pauses_it(server: Server):
    world = server.create(duel(8, 1, pauseWhenDecided=True))
    wave = {"template": "soldier", "team": 2, "count": 2, "at": at(24, 20)}
    inputs = [{"executeTick": tick, "spawn": wave} for tick in (600, 900000)]
    results = world.post("/inputs", {"inputs": [*inputs, {"spawn": {**wave, "count": 0}}]})["results"]
    assert [result["scheduled"] for result in results] == [True, True, False]
    assert results[2]["error"]["message"].startswith("inputs[2].spawn.count")
    world.post(":resume", {"speed": 1000})
    world.delete(f"/inputs/{results[1]['stamp']['sequence']}")
    ended = eventually(lambda: (now := world.get())["state"] == "PAUSED" and now)
    assert (ended["decided"], ended["winners"], ended["teams"][1]["losses"]) == (True, [1], 3)
    assert ended["tick"] > 600


def test_an_idle_match_is_deleted_unless_it_has_a_stream_of_its_own(server: Server):
    def stream(name: str) -> bool:
        connection = held.enter_context(plain_get(server, f"/v1/worlds/{name}/events:watch"))
        return connection.recv(12) == b"HTTP/1.1 200"

    def subscribe(name: str) -> bool:
        with suppress(ConnectionError, TimeoutError):
            return bool(held.enter_context(Subscriber(f"{server.websocket_url}/worlds/{name}")).receive(2))
        return False

    def create_and(watch: Callable[[str], bool], name: str) -> bool:
        """On a busy machine the match can time out before it is watched, and is then made again."""
        server.request("POST", "/v1/worlds", duel(id=name, idleTimeout=0.3))
        return watch(name)

    with ExitStack() as held:
        eventually(lambda: create_and(stream, "streamed"))
        eventually(lambda: create_and(subscribe, "subscribed"))
        with Subscriber(server.nng_url):
            server.create(duel(id="forgotten", idleTimeout=0.6))
            eventually(lambda: "forgotten" not in listed(server))
        assert listed(server) == ["streamed", "subscribed"]
    eventually(lambda: listed(server) == [])


def test_fog_of_war_lifts_as_a_team_comes_near(server: Server):
    world = server.create({})
    (scout,) = world.spawn("soldier", 1, at=at(20, 20))
    (near,) = world.spawn("soldier", 2, at=at(60, 20))
    world.spawn("soldier", 2, at=at(200, 200))
    assert world.get("/frame", visibleTo=1)["agents"]["id"] == [scout]
    world.post("/agents:update", {"agents": {"ids": [scout]}, "transform": {"position": at(52, 20)}})
    frame = world.get("/frame", visibleTo=1)
    assert (sorted(frame["agents"]["id"]), frame["agentCount"]) == ([scout, near], 2)


def test_a_client_that_reconnects_with_a_frame_misses_and_repeats_no_death(server: Server):
    world = server.create(duel(40, 25, pauseWhenDecided=True, seed=2))
    world.post(":resume", {"speed": 60})
    decided, deaths = False, 0
    while not decided:
        frame = world.get("/frame", columns="team")
        alive = set(frame["agents"]["id"])
        with world.watch(f"/events:watch?after={frame['lastEventIndex']}&epoch={frame['epoch']}") as batches:
            later = world.post(":pause")
            events = []
            for batch in batches:
                events += batch["events"]
                if batch["lastIndex"] == later["lastEventIndex"]:
                    break
        for event in events:
            if event["type"] == "AGENT_DIED":
                alive.remove(event["agent"])
                deaths += 1
        assert alive == set(world.get("/frame", columns="team")["agents"]["id"])
        decided = later["decided"]
        world.post(":resume", {"speed": 1000})
    assert deaths > 0


def test_a_client_that_polls_for_events_is_told_of_a_new_timeline(server: Server):
    world = server.create(duel())
    before = world.get("/events")
    assert before["epoch"] == world.get()["epoch"]
    restarted = world.post(":reset")
    assert world.get("/events", after=before["lastIndex"])["epoch"] == restarted["epoch"] > before["epoch"]
