"""Frames, events and statistics on NNG, gRPC and server-sent events."""

import itertools
import json
import socket
import struct
import subprocess
from contextlib import ExitStack

import grpc
import pytest
from clients import Grpc, Subscriber, plain_get, plain_subscriber
from harness import Server, World, at, duel, environment, eventually

CROWD = {"id": "crowd", "spawns": [{"template": "soldier", "count": 4000}]}
CAPTURES = "muster_stream_captures_total"


def first(items, wanted):
    return next(item for item in items if wanted(item))


def frame_at(frames, tick):
    return first(frames, lambda frame: frame["tick"] == tick)


def raise_events(world: World, count: int) -> None:
    """Each agent finishes an order."""
    assert count % world.get()["agentCount"] == 0
    for _ in range(count // world.get()["agentCount"]):
        world.step(1, inputs=[{"order": {"agents": {"all": True}, "command": "stop"}}])


def test_a_stream_starts_with_the_current_frame_and_follows_changes_steps_and_resets(server: Server):
    world = server.create(duel())
    world.step(7)
    with world.watch("/frames:watch") as frames:
        assert next(frames) == world.get("/frame")
        world.spawn("soldier", 1)
        changed = next(frames)
        assert (changed["tick"], changed["agentCount"], changed["uid"]) == (7, 10, world.get()["uid"])
        world.step(50)
        assert frame_at(frames, 57) == world.get("/frame")
        world.post(":reset")
        restarted = next(frames)
        assert (restarted["tick"], restarted["epoch"]) == (0, changed["epoch"] + 1)


def test_curl_sees_a_running_world_at_the_views_own_pace(server: Server):
    world = server.create(duel(tickRate=240, running=True))
    url = f"{server.url}{world.path}/frames:watch?everyTicks=5&columns=x&maxAgents=4"
    with subprocess.Popen(["curl", "-sN", url], stdout=subprocess.PIPE, env=environment()) as curl:
        frames = [json.loads(line[5:]) for line in itertools.islice((x for x in curl.stdout if b"data:" in x), 6)]
        curl.terminate()
    ticks = [frame["tick"] for frame in frames]
    assert ticks == sorted(set(ticks)) and all(tick % 5 == 0 for tick in ticks[1:])
    assert {(len(frame["agents"]["x"]), len(frame["agents"]["y"])) for frame in frames} == {(4, 0)}


def test_nothing_is_copied_while_nobody_watches(server: Server):
    world = server.create(duel())
    with world.watch("/frames:watch") as frames, world.watch("/events:watch") as batches:
        world.step(1)
        next(frames), next(batches)
    eventually(lambda: server.metrics()["muster_streams"] == 0)
    before = server.metrics()
    world.step(9000, untilDecided=True)
    after = server.metrics()
    for name in (CAPTURES, "muster_stream_event_batches_total", "muster_stream_copy_seconds_total"):
        assert after[name] == before[name] > 0
    assert after["muster_stream_frame_bytes"] == after["muster_nng_messages_total"] == 0


def test_all_views_share_one_capture_and_equal_views_one_frame(server: Server):
    world = server.create(duel())
    with ExitStack() as stack:
        queries = ["", "", "", "?maxAgents=2", "?maxAgents=2", "?visibleTo=1"]
        streams = [stack.enter_context(world.watch("/frames:watch" + query)) for query in queries]
        for frames in streams:
            next(frames)
        before = server.metrics()
        world.step(1)
        assert [len(frame_at(frames, 1)["agents"]["id"]) for frames in streams] == [9, 9, 9, 2, 2, 9]
        after = server.metrics()
    assert [after[name] - before[name] for name in (CAPTURES, "muster_stream_frames_total")] == [1, 3]


def test_watching_changes_no_hash(server: Server):
    watched, alone = server.create(duel()), server.create(duel())
    with watched.watch("/frames:watch?visibleTo=1&columns=target"), watched.watch("/events:watch"):
        for _ in range(10):
            assert watched.step(25)["hash"] == alone.step(25)["hash"]


def test_a_large_frame_comes_in_parts_on_grpc_and_whole_on_nng(server: Server):
    count = 120000
    terrain = {"width": 600, "height": 600}
    world = server.create({"ephemeral": True, "terrain": terrain, "spawns": [{"template": "soldier", "count": count}]})
    with Grpc(server) as client, Subscriber(f"{server.websocket_url}/worlds/{world.id}", "frame/") as subscriber:
        stream = client.stream("WatchFrames", world=world.id)
        parts = [next(stream)]
        parts += itertools.islice(stream, parts[0].part_count - 1)
        whole = client.type("Frame").FromString(subscriber.receive()[1])
    assert [part.part for part in parts] == list(range(len(parts))) and len(parts) > 1
    assert sorted(each for part in parts for each in part.agents.id) == list(range(1, count + 1))
    assert (whole.part_count, len(whole.agents.x)) == (1, count)


def test_a_reader_who_falls_behind_skips_to_the_newest_and_holds_little(server: Server):
    world = server.create(CROWD)
    with world.watch("/frames:watch") as frames:
        next(frames)
        for _ in range(150):
            world.step(1, brief=True)
        assert server.metrics()["muster_stream_frame_bytes"] < 5 * 4000 * 80
        seen = list(itertools.takewhile(lambda frame: frame["tick"] < 150, frames))
    assert len(seen) < 100


def test_readers_who_vanish_are_cleaned_up(server: Server):
    world = server.create({**CROWD, "running": True})
    with Grpc(server) as client:
        streams = [client.stream(method, world="crowd") for method in ("WatchFrames", "WatchEvents")]
        sockets = [plain_get(server, world.path + route) for route in ("/frames:watch", "/events:watch")]
        sockets.append(plain_subscriber(server))
        eventually(lambda: server.metrics()["muster_streams"] == 4 and server.metrics()["muster_nng_subscribers"] == 1)
        for each in sockets:
            each.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            each.close()
        for stream in streams:
            stream.cancel()
        names = ("muster_streams", "muster_nng_subscribers", "muster_stream_frame_bytes")
        eventually(lambda: not any(server.metrics()[name] for name in names))


def test_new_frame_streams_are_refused_while_stalled_ones_hold_the_limit():
    with Server("--max-frame-memory", "1KiB") as server:
        world = server.create({**CROWD, "running": True, "tickRate": 240})
        with plain_get(server, world.path + "/frames:watch", buffer_bytes=4096):

            def refusal():
                connection = server.send("GET", world.path + "/frames:watch")
                reply = connection.getresponse()
                said = reply.read() if reply.status == 429 else b""
                connection.close()
                return said

            assert b"1024 bytes" in eventually(refusal)
        world.post(":pause")
        eventually(lambda: not refusal())


def test_streams_end_with_the_reason_when_their_world_is_deleted(server: Server):
    world = server.create(duel())
    with Grpc(server) as client, world.watch("/frames:watch") as frames:
        batches = client.stream("WatchEvents", world=world.id)
        next(frames), next(batches)
        world.delete()
        assert [each["error"]["status"] for each in frames] == ["NOT_FOUND"]
        with pytest.raises(grpc.RpcError) as ended:
            next(batches)
    assert ended.value.code().name == "NOT_FOUND"
    assert world.refusal("GET", "/frames:watch")["status"] == "NOT_FOUND"


def test_a_late_joiner_is_sent_a_paused_worlds_frame_and_statistics(server: Server):
    world = server.create(duel(id="still", stream={"columns": ["x"], "everyTicks": 100}))
    server.create(duel(id="still2", running=True))
    world.step(3)
    streams = world.get()["streams"]
    with (
        Grpc(server) as client,
        Subscriber(streams["websocket"]) as own,
        Subscriber(streams["nng"], "stats/") as shared,
    ):
        heard = dict(own.receive() for _ in range(2))
        while len(heard) < 2:
            heard.update([own.receive()])
        frame = client.type("Frame").FromString(heard["frame/still"])
        assert (frame.tick, len(frame.agents.x), len(frame.agents.y)) == (3, 9, 0)
        assert json.loads(heard["stats/still"])["streams"] == streams
        statistics = json.loads(first(shared, lambda message: message[0] == "stats/still2")[1])
        assert statistics["state"] == "RUNNING" and len(statistics["teams"]) == 2


def test_nng_carries_the_last_tick_of_a_step_and_its_events(server: Server):
    world = server.create(duel(id="w", stream={"everyTicks": 100000}))
    with Grpc(server) as client, Subscriber(server.nng_url, "frame/w ") as frames:
        with Subscriber(server.nng_url, "events/w ") as batches:
            eventually(lambda: server.metrics()["muster_nng_subscribers"] == 2)
            before = int(world.get()["lastEventIndex"])
            ended = world.step(9000, untilDecided=True)
            first(frames, lambda message: client.type("Frame").FromString(message[1]).tick == ended["tick"])
            events = []
            while not events or events[-1].index < int(ended["lastEventIndex"]):
                events += client.type("EventBatch").FromString(batches.receive()[1]).events
        assert events == list(client.call("ListEvents", world="w", after=before).events)


def test_frames_give_way_to_the_shared_budget_but_not_on_a_worlds_own_socket():
    with Server("--nng-budget", "1KiB") as server:
        server.create({**CROWD, "running": True, "tickRate": 120})
        with Subscriber(server.nng_url) as shared, Subscriber(f"{server.websocket_url}/worlds/crowd", "frame/") as own:
            for _ in range(30):
                own.receive()
            world = server.create(duel(id="small"))
            world.spawn("soldier", 1, at=at(3, 3))
            topics = [topic for topic, _ in itertools.takewhile(lambda each: each[0] != "events/small", shared)]
        assert topics.count("frame/crowd") == 1


def test_a_burst_that_nng_drops_leaves_a_gap_that_can_be_seen_and_filled(server: Server):
    world = server.create(CROWD)
    with Grpc(server) as client, plain_subscriber(server, buffer_bytes=4096) as stalled:
        eventually(lambda: server.metrics()["muster_nng_subscribers"] == 1)
        before = int(world.get()["lastEventIndex"])
        raise_events(world, 60000)
        last, heard, stream = int(world.get()["lastEventIndex"]), set(), stalled.makefile("rb")
        stream.read(8)
        while True:
            topic, payload = stream.read(struct.unpack(">Q", stream.read(8))[0]).split(b" ", 1)
            if topic == b"events/crowd":
                heard.update(event.index for event in client.type("EventBatch").FromString(payload).events)
            elif topic == b"stats/crowd" and int(json.loads(payload)["lastEventIndex"]) == last:
                break
        for index in range(before + 1, last + 1):
            if index not in heard:
                heard.update(event.index for event in client.call("ListEvents", world="crowd", after=index - 1).events)
    assert heard == set(range(before + 1, last + 1))


def test_an_event_stream_resumes_by_its_last_id_and_misses_and_repeats_nothing(server: Server):
    world = server.create(duel(12, 8))
    events, last_id = [], "0"
    while not events or events[-1]["type"] != "WORLD_DECIDED":
        world.step(120, untilDecided=True)
        with world.watch("/events:watch?after=0", {"Last-Event-ID": last_id}) as batches:
            events += next(batches)["events"]
            last_id = batches.last_id
    assert events == world.all("events")


def test_an_event_stream_starts_now_keeps_to_its_types_and_starts_afresh_in_a_new_epoch(server: Server):
    world = server.create(duel())
    with world.watch("/events:watch?type=AGENTS_SPAWNED&type=WORLD_DECIDED") as batches:
        opening = next(batches)
        assert (opening["events"], opening["lastIndex"]) == ([], world.get()["lastEventIndex"])
        world.step(9000, untilDecided=True)
        assert [event["type"] for event in next(batches)["events"]] == ["WORLD_DECIDED"]
        world.post(":reset")
        afresh = next(batches)
    assert (afresh["epoch"], [event["index"] for event in afresh["events"]]) == (opening["epoch"] + 1, ["1", "2"])
    for query in (f"after=1&epoch={opening['epoch']}", "after=999"):
        with world.watch(f"/events:watch?{query}") as batches:
            assert next(batches) == afresh


def test_a_reader_far_behind_catches_up_and_is_told_what_is_no_longer_kept(server: Server):
    world = server.create(CROWD)
    raise_events(world, 68000)
    last = int(world.get()["lastEventIndex"])
    with Grpc(server) as client:
        stream, batches = client.stream("WatchEvents", world="crowd", after=0), []
        while not batches or batches[-1].last_index < last:
            batches.append(next(stream))
    assert [batch.missed for batch in batches] == [last - 65536] + [0] * (len(batches) - 1)
    assert [event.index for batch in batches for event in batch.events] == list(range(last - 65535, last + 1))
