"""A player's socket, compact frames on the other streams, and gzip."""

import gzip
import json
import math
import queue
import random
import ssl
import struct
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import grpc
import pytest
from clients import Grpc, Subscriber
from harness import Server, at, duel, eventually, make_certificate, muster
from sockets import (
    BINARY_DATA,
    CLOSE,
    CONTINUATION,
    FINAL,
    PING,
    PONG,
    TEXT,
    Socket,
    agent_rows,
    framed,
    socket_url,
    watching,
)

FULL, READER, PLAYER = "full-token-0123456789", "reader-token-0123456789", "player-token-0123456789"
MOVE = {"agents": {"all": True}, "command": "move", "target": {"location": at(5, 5)}}
APART = {
    "id": "apart",
    "terrain": {"width": 200, "height": 200},
    "spawns": [
        {"template": "soldier", "team": 1, "count": 2, "at": at(20, 20)},
        {"template": "soldier", "team": 2, "count": 3, "at": at(180, 180)},
    ],
}


@pytest.fixture
def schema(server: Server):
    with Grpc(server) as client:
        yield client


@pytest.fixture
def guarded(tmp_path):
    (tmp_path / "tokens").write_text(f"{FULL}\n{READER} read-only\n{PLAYER} player apart 1\n")
    with Server("--token-file", tmp_path / "tokens", token=FULL) as running, Grpc(running) as client:
        running.create(APART)
        yield running, client


def places(frame):
    agents = frame["agents"]
    return {number: (x, y) for number, x, y in zip(agents["id"], agents["x"], agents["y"], strict=True)}


def assert_shows(frame, world):
    seen, real = places(frame), places(world.get("/frame"))
    assert seen.keys() == real.keys()
    assert max(math.dist(seen[each], real[each]) for each in real) < 0.045


def test_frames_events_and_results_come_down_one_socket(server: Server, schema):
    world = server.create(duel())
    with Socket(world, schema) as socket:
        key = socket.next("frame")
        assert (key.compact.base, agent_rows(key), list(key.templates)) == (0, 9, world.get("/frame")["templates"])
        socket.send(events={"type": ["AGENT_DIED"]})
        assert list(socket.next("events").events) == []
        assert socket.call(order=MOVE).order.count == 9
        assert socket.call(inputs=[{"damage": {"agents": {"ids": [1]}, "amount": 1}}]).inputs.results[0].count == 1
        world.post("/agents:damage", {"agents": {"ids": [1]}, "amount": 1e6})
        world.step(1)
        assert [event.agent for event in socket.next("events").events] == [1]
        world.step(2)
        frame = socket.frame_where(lambda each: each.tick == 3)
        assert (frame.compact.base, agent_rows(frame), list(frame.templates)) == (frame.compact.number - 1, 8, [])
        world.post(":reset")
        assert socket.frame_where(lambda each: each.epoch > key.epoch).compact.base == 0
        world.delete()
        ending = socket.ending()
        assert (ending.code, ending.error["status"]) == (4005, "NOT_FOUND") and ending.reason == ending.error["message"]


def test_a_refused_call_gets_a_result_and_a_repeated_one_counts_once(server: Server, schema):
    world = server.create(duel())
    with Socket(world, schema) as socket:
        assert "order.command" in socket.call(order={**MOVE, "command": "mvoe"}).error.message
        assert socket.call(order={**MOVE, "command": "mvoe"}).error_field == "order.command"
        assert "two calls" in socket.call(order=MOVE, inputs=[{"order": MOVE}]).error.message
        assert not socket.call().HasField("error")
        first = socket.call(order=MOVE, requestId="once").order
    with Socket(world, schema) as socket:
        assert socket.call(order=MOVE, requestId="once").order == first
    assert world.get()["sequence"] == first.stamp.sequence


@pytest.mark.parametrize("running", [False, True])
def test_a_view_can_change_as_fast_as_a_camera_moves(server: Server, schema, running):
    world = server.create({**APART, "running": running})
    with Socket(world, schema, "maxAgents=1") as socket:
        assert agent_rows(socket.next("frame")) == 1
        for most in [2, 3] * 50 + [4]:
            socket.send(view={"maxAgents": most})
        socket.frame_where(lambda frame: agent_rows(frame) == 4)
        socket.send(view={"include": ["LOOT"], "everyTicks": 1000000})
        assert socket.frame_where(lambda frame: agent_rows(frame) == 0).agent_count == 5
    eventually(lambda: server.metrics()["muster_streams"] == 0)


def test_a_view_that_changes_just_before_a_pause_is_still_shown(server: Server, schema):
    world = server.create(APART)
    world.post(":resume", {"speed": 0.01})
    with Socket(world, schema) as socket:
        socket.next("frame")
        socket.send(view={"maxAgents": 2})
        socket.call()
        world.post(":pause")
        socket.frame_where(lambda frame: agent_rows(frame) == 2)


def test_a_reader_that_is_behind_gets_the_newest_frame_next(server: Server, schema):
    world = server.create(duel())
    with Socket(world, schema) as socket:
        first = socket.receive().frame
        for _ in range(20):
            world.step(1)
        time.sleep(0.5)
        socket.send(call={"id": 7})
        assert socket.receive().result.id == 7
        socket.send(acknowledge=first.compact.number)
        second = socket.receive().frame
        assert (second.tick, second.compact.number) == (20, 2)


MISTAKES = {
    "not protobuf": (lambda _: framed(b"\xff\xff\xff"), 4003, "not a whole"),
    "text": (lambda _: framed(b"{}", FINAL | TEXT), 1003, "binary"),
    "too large": (lambda _: framed(bytes(200_000)), 1009, "131072 bytes"),
    "too large in parts": (lambda _: framed(bytes(70_000), BINARY_DATA) + framed(bytes(70_000), FINAL), 1009, "limit"),
    "endless": (lambda _: struct.pack(">BBQ", FINAL | BINARY_DATA, 255, 1 << 62) + bytes(9), 1009, "limit"),
    "unmasked": (lambda _: bytes([FINAL | BINARY_DATA, 0]), 1002, ""),
    "a stray part": (lambda _: framed(b"", FINAL | CONTINUATION), 1002, ""),
    "a frame never sent": (lambda s: framed(s.encode(acknowledge=99)), 4003, "acknowledge: frame 99"),
    "a wrong column": (lambda s: framed(s.encode(view={"columns": ["helth"]})), 4003, 'did you mean "health"'),
    "a wrong precision": (lambda s: framed(s.encode(view={"precision": 0})), 4003, "view.precision"),
    "plain frames": (lambda s: framed(s.encode(view={"encoding": "PLAIN"})), 4003, "view.encoding"),
    "a wrong filter": (lambda s: framed(s.encode(events={"visibleTo": 999})), 4003, "events.visibleTo"),
    "another world": (lambda s: framed(s.encode(world="other")), 4003, "one world"),
}


def test_a_bad_message_closes_its_own_socket_with_a_reason(server: Server, schema):
    world = server.create(duel())
    with Socket(world, schema) as bystander:
        for name, (make, code, part) in MISTAKES.items():
            with Socket(world, schema) as socket:
                socket.connection.sendall(make(socket))
                ending = socket.ending()
                assert ending.code == code and part in ending.reason, (name, ending)
        assert bystander.call(order=MOVE).order.count == 9
    eventually(lambda: server.metrics()["muster_streams"] == 0)


def test_fragments_pings_and_closing_follow_the_protocol(server: Server, schema):
    with Socket(server.create(duel()), schema) as socket:
        socket.receive()
        message = socket.encode(call={"id": 5})
        socket.connection.sendall(framed(message[:1], BINARY_DATA) + framed(b"there?", FINAL | PING))
        assert socket.read_frame() == (PONG, b"there?")
        socket.connection.sendall(framed(message[1:], FINAL | CONTINUATION))
        assert socket.receive().result.id == 5
        socket.connection.sendall(framed((1000).to_bytes(2), FINAL | CLOSE))
        assert socket.ending().code == 1000 and socket.stream.read() == b""


def test_a_flood_is_slowed_and_nothing_in_it_is_lost(server: Server, schema):
    world = server.create(duel())
    with Socket(world, schema) as flooder, Socket(world, schema) as other:
        started = time.monotonic()
        flooder.connection.sendall(b"".join(framed(flooder.encode(call={"id": n})) for n in range(1, 1601)))
        assert other.call(order=MOVE).order.count == 9
        assert [flooder.next("result").id for _ in range(1600)] == list(range(1, 1601))
        assert time.monotonic() - started > 1


def test_sockets_that_vanish_at_any_moment_leave_nothing_behind(server: Server, schema):
    world = server.create(duel(60, 60, running=True, tickRate=120))
    messages = [{"view": {"maxAgents": 3}}, {"view": {"visibleTo": 1}}, {"events": {"after": 0}}, {"acknowledge": 1}]
    messages += [{"call": {"order": MOVE}}, {"acknowledge": 99}]

    def visit(seed):
        chance = random.Random(seed)
        with Socket(world, schema) as socket, suppress(ConnectionError):
            for _ in range(chance.randrange(12)):
                socket.send(**chance.choice(messages))
            time.sleep(chance.random() / 100)
        if seed % 40 == 0:
            world.post(":reset")

    with ThreadPoolExecutor(8) as visitors:
        list(visitors.map(visit, range(160)))
    eventually(lambda: server.metrics()["muster_streams"] == server.metrics()["muster_stream_frame_bytes"] == 0)


def test_a_silent_socket_is_dropped_and_one_that_answers_pings_is_not():
    with Server("--idle-timeout", 2) as server, Grpc(server) as schema:
        world = server.create(duel())
        with Socket(world, schema) as silent, Socket(world, schema) as alive:
            for _ in range(6):
                while alive.read_frame()[0] != PING:
                    continue
                alive.connection.sendall(framed(b"", FINAL | PONG))
            assert not alive.call().HasField("error")
            assert silent.stream.read() and server.metrics()["muster_streams"] == 1


def test_a_refusal_is_the_same_with_and_without_the_upgrade(guarded):
    server, schema = guarded
    player = server.as_holder_of(PLAYER)
    for world, query, status in [
        (server.as_holder_of(None).world("apart"), "", 401),
        (server.world("nowhere"), "", 404),
        (server.world("apart"), "maxAgnets=1", 400),
        (player.world("other"), "", 403),
        (player.world("apart"), "visibleTo=2", 403),
    ]:
        with Socket(world, schema, query) as socket:
            assert socket.status == world.refusal("GET", f":connect?{query}")["code"] == status
    assert server.world("apart").refusal("GET", ":connect")["code"] == 426
    with Socket(server.world("apart"), schema, Origin="http://elsewhere.example") as socket:
        assert socket.status == 403


def test_a_socket_has_only_its_tokens_rights(guarded):
    server, schema = guarded
    with Socket(server.as_holder_of(READER).world("apart"), schema) as socket:
        assert agent_rows(socket.next("frame")) == 5
        assert socket.call(order=MOVE).error.status == "PERMISSION_DENIED"
    anonymous = server.as_holder_of(None).world("apart")
    for forbidden in ({"view": {"visibleTo": 2}}, {"events": {"visibleTo": 2}}):
        with Socket(anonymous, schema, f"token={PLAYER}") as socket:
            assert agent_rows(socket.next("frame")) == 2
            socket.send(view={"columns": ["x"]})
            assert agent_rows(socket.frame_where(lambda frame: frame.compact.tables[0].fresh)) == 2
            socket.send(events={"after": 0})
            assert {event.team for event in socket.next("events").events} == {1}
            assert socket.call(order=MOVE).order.count == 2
            hidden = {**MOVE, "command": "attack", "target": {"agent": 5}}
            assert "sees no such agent" in socket.call(order=hidden).error.message
            socket.call(inputs=[{"despawn": {"agents": {"all": True, "team": 2}}}])
            socket.send(**forbidden)
            assert socket.ending().error["status"] == "PERMISSION_DENIED"
    assert server.world("apart").get()["agentCount"] == 5


def test_a_player_uses_its_further_rights_on_the_socket_until_its_token_expires(guarded):
    server, schema = guarded
    world, squad = server.world("apart"), {"id": "van"}
    plain, leader = (world.post("/tokens", {"team": 1, **more}) for more in ({}, {"allow": ["SQUADS", "SESSIONS"]}))
    session = {"plan": {"batches": [{"intent": "Intent.Attack"}]}, "assigneeSources": [{"team": {}}]}
    changes = {"squad": squad, "update": {"agents": {"all": True}, "squad": "van"}, "session": session}
    with Socket(server.as_holder_of(plain["token"]).world("apart"), schema) as socket:
        for name, change in changes.items():
            assert socket.call(**{name: change}).error.status == "PERMISSION_DENIED"
    with Socket(server.as_holder_of(leader["token"]).world("apart"), schema) as socket:
        results = {name: socket.call(**{name: change}) for name, change in changes.items()}
        assert [each.error.message for each in results.values()] == [""] * 3
        assert (results["squad"].squad.id, results["update"].update.count) == ("van", 2)
        assert socket.call(spawn={"template": "soldier"}).error.status == "PERMISSION_DENIED"
    with Socket(world, schema) as socket:
        assert socket.call(spawn={"template": "soldier"}).spawn.first_id == 6
    with Socket(
        server.as_holder_of(world.post("/tokens", {"team": 1, "ttl": 2})["token"]).world("apart"), schema
    ) as socket:
        assert socket.status == 401 or socket.ending().code == 4016


def test_a_socket_ends_when_its_token_is_deleted_and_no_other_does(guarded):
    server, schema = guarded
    world = server.world("apart")
    doomed, spared = (world.post("/tokens", {"team": 1}) for _ in range(2))
    players = [server.as_holder_of(each["token"]).world("apart") for each in (doomed, spared)]
    with Socket(players[0], schema) as ending, Socket(players[1], schema) as lasting:
        assert ending.call(order=MOVE).order.count == 2
        world.delete(f"/tokens/{doomed['id']}")
        assert ending.ending().code == 4016
        assert lasting.call(order=MOVE).order.count == 2
    with Socket(players[0], schema) as socket:
        assert socket.status == 401 or socket.ending().code == 4016


def test_each_of_one_tokens_many_views_gets_its_turn_beside_anothers(guarded):
    server, schema = guarded
    world = server.world("apart")
    players = [server.as_holder_of(world.post("/tokens", {"team": team})["token"]).world("apart") for team in (1, 2)]
    with ExitStack() as held:
        sockets = [held.enter_context(Socket(players[view // 8], schema, f"maxAgents={view}")) for view in range(10)]
        for tick in range(3):
            for socket in sockets:
                assert socket.next("frame").tick == tick
            world.step()


def test_it_works_over_tls_and_says_when_the_server_stops(tmp_path):
    chain, key = make_certificate(tmp_path)
    with Server("--tls-cert", chain, "--tls-key", key, tls=ssl.create_default_context(cafile=chain)) as server:
        crowd = {"template": "soldier", "team": 1, "count": 20000, "at": at(150, 150), "jitter": 0.3}
        world = server.create({"terrain": {"width": 300, "height": 300}, "spawns": [crowd]})
        url = socket_url(world, "precision=0.001").replace("127.0.0.1", "localhost")
        with watching(url, "--tls-ca", chain, "--topic", "frame/") as lines:
            assert_shows(next(lines), world)
        with Grpc(server, credentials=grpc.ssl_channel_credentials(chain.read_bytes())) as schema:
            with Socket(world, schema) as socket:
                socket.send(acknowledge=99)
                assert socket.ending().code == 4003
            with Socket(world, schema) as socket:
                assert socket.call(order={**MOVE, "agents": {"ids": [1]}}).order.count == 1
                assert server.stop() == 0
                assert socket.ending().error["status"] == "UNAVAILABLE"


@pytest.mark.parametrize("ending", ["silence", "stop"])
def test_a_socket_over_tls_that_is_never_read_is_still_closed(tmp_path, ending):
    chain, key = make_certificate(tmp_path)
    flags = ["--tls-cert", chain, "--tls-key", key, *(["--idle-timeout", 1] if ending == "silence" else [])]
    with Server(*flags, tls=ssl.create_default_context(cafile=chain)) as server:
        crowd = {"template": "soldier", "team": 1, "count": 40000, "at": at(250, 250), "jitter": 0.3}
        world = server.create({"terrain": {"width": 500, "height": 500}, "spawns": [crowd]})
        with (
            Grpc(server, credentials=grpc.ssl_channel_credentials(chain.read_bytes())) as schema,
            Socket(world, schema, "precision=0.001", buffer_bytes=2048) as socket,
        ):
            assert len(socket.stream.read(10)) == 10
            if ending == "silence":
                eventually(lambda: server.metrics()["muster_http_connections"] == 1)
            assert server.stop() == 0


def test_watch_prints_decoded_frames_and_events_and_why_it_was_refused(server: Server):
    world = server.create(duel(id="w"))
    with watching(socket_url(world)) as lines:
        assert {next(lines)["topic"] for _ in range(2)} == {"frame/w", "events/w"}
        world.step(30)
        assert_shows(next(line for line in lines if line.get("tick") == 30), world)
    refused = muster("watch", socket_url(server.world("nowhere")))
    assert refused.returncode == 1 and '"nowhere"' in refused.stderr


def test_the_same_connection_is_a_grpc_method(server: Server, schema):
    world, requests = server.create(duel()), queue.Queue()
    requests.put({"world": world.id, "call": {"id": 1, "order": MOVE}})
    responses = schema.stub("Connect", "stream_stream")(
        schema.request("Connect", each) for each in iter(requests.get, None)
    )
    first = {each.WhichOneof("content"): each for each in (next(responses), next(responses))}
    assert agent_rows(first["frame"].frame) == first["result"].result.order.count == 9
    requests.put({"acknowledge": 2})
    with pytest.raises(grpc.RpcError, match="has not been sent"):
        next(responses)
    requests.put(None)


def test_a_connection_on_grpc_has_a_sockets_limit_on_a_message(server: Server, schema):
    requests = queue.Queue()
    requests.put({"world": server.create(duel()).id})
    responses = schema.stub("Connect", "stream_stream")(
        schema.request("Connect", each) for each in iter(requests.get, None)
    )
    next(responses)
    requests.put({"call": {"requestId": "x" * (128 << 10)}})
    with pytest.raises(grpc.RpcError, match="limit of 131072 bytes"):
        next(responses)
    requests.put(None)


def test_compact_frames_on_grpc_and_nng_are_differences_from_a_regular_key_frame(server: Server, schema):
    world = server.create(duel(id="w", stream={"encoding": "COMPACT"}))
    frames = schema.stream("WatchFrames", world="w", view={"encoding": "COMPACT", "precision": 0.5})
    seen = [next(frames)]
    for _ in range(8):
        tick = world.step(10)["tick"]
        while seen[-1].tick < tick:
            seen.append(next(frames))
    frames.cancel()
    assert 3 <= sum(frame.compact.base == 0 for frame in seen) <= 5
    key = seen[0]
    for frame in seen:
        key = frame if frame.compact.base == 0 else key
        assert frame is key or (frame.compact.base == key.compact.number and not frame.compact.becomes_base)

    with Subscriber(world.get()["streams"]["websocket"], "frame/") as subscriber:
        assert schema.type("Frame").FromString(subscriber.receive()[1]).compact.tables[0].fresh
    with watching(server.nng_url, "--topic", "frame/w") as lines:
        assert_shows(next(lines), world)
        world.step(3)
        assert_shows(next(line for line in lines if line["tick"] == 83), world)


def test_a_slow_reader_of_compact_frames_never_misses_a_key_frame(server: Server):
    crowd = {"template": "soldier", "team": 1, "count": 4000, "at": at(100, 100), "jitter": 0.3}
    world = server.create({"terrain": {"width": 200, "height": 200}, "tickRate": 4, "spawns": [crowd]})
    world.post("/agents:order", MOVE)
    with world.watch("/frames:watch?encoding=COMPACT&precision=0.001") as stream:
        for _ in range(42):
            world.step(1)
        key, count = 0, 0
        for frame in stream:
            count += 1
            key = frame["compact"]["number"] if frame["compact"]["base"] == 0 else key
            assert frame["compact"]["base"] in (0, key)
            if frame["tick"] == 42:
                break
    assert count < 42


def test_answers_are_gzipped_for_those_who_accept_it(server: Server):
    world = server.create(duel(400, 10))
    for route in ("/agents?pageSize=5", "/agents?pageSize=1000"):
        plain = server.request("GET", world.path + route)
        packed = server.request("GET", world.path + route, headers={"Accept-Encoding": "br, GZIP;q=0.5"})
        assert packed.headers["Content-Encoding"] == "gzip" and "Accept-Encoding" in packed.headers["Vary"]
        assert gzip.decompress(packed.body) == plain.body and len(packed.body) < len(plain.body) / 2
        assert server.request("GET", world.path + route, headers={"Accept-Encoding": "gzip;q=0"}).body == plain.body


def test_an_event_stream_is_gzipped_with_nothing_held_back():
    with Server("--idle-timeout", 2) as server:
        world, inflater = server.create(duel()), zlib.decompressobj(wbits=31)
        with world.watch("/frames:watch", {"Accept-Encoding": "gzip"}) as stream:

            def read_until(ending):
                text = b""
                while ending not in text:
                    piece = stream.response.read1()
                    assert piece
                    text += inflater.decompress(piece)
                return text

            assert stream.response.headers["Content-Encoding"] == "gzip"
            assert json.loads(read_until(b"}\n\n").split(b"\n")[0].removeprefix(b"data:")) == world.get("/frame")
            read_until(b":\n\n")
            world.step(1)
            read_until(b'"tick":1,')
            world.delete()
            assert b"event: error" in inflater.decompress(stream.response.read()) and inflater.eof
