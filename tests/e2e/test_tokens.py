"""The life of a player's token that is issued at run time."""

import base64
import gzip
import ssl
import string
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import grpc
import pytest
from clients import Grpc, plain_get, websocket_status
from harness import ROOT, EventSource, Json, Server, World, at, duel, eventually, make_certificate, muster

HOST, READER = "host" * 8, "read" * 8
HOLD = {"agents": {"all": True}, "command": "hold", "target": {"offset": at(1, 0)}}


@contextmanager
def guarded(folder: Path, *flags: object, **options: Any) -> Iterator[Server]:
    (folder / "tokens").write_text(f"{HOST}\n{READER} read-only\n")
    with Server("--token-file", folder / "tokens", *flags, token=HOST, **options) as server:
        yield server


@pytest.fixture
def server(tmp_path: Path) -> Iterator[Server]:
    with guarded(tmp_path) as running:
        yield running


def held(server: Server, token: Json, world: str = "m") -> World:
    return server.as_holder_of(token["token"]).world(world)


def status(server: Server, token: Json, world: str = "m") -> int:
    """The same on a read, a change, a stream and the route that names no world."""
    client, path = server.as_holder_of(token["token"]), f"/v1/worlds/{world}"
    asked = [("GET", path, None), ("POST", path + "/agents:order", HOLD), ("HEAD", path + "/frames:watch", None)]
    (found,) = {client.request(*each).status for each in [*asked, ("GET", "/v1/server", None)]}
    return found


def last_error(stream: EventSource) -> str:
    return stream.response.read().decode().rpartition("event: error\ndata: ")[2]


def test_a_token_is_shown_once_and_listed_without_its_secret(server: Server) -> None:
    world = server.create(duel(id="m"))
    before = world.get()
    made = world.post("/tokens", {"team": 1, "player": "ann", "allow": ["SQUADS", "drive"]})
    left = datetime.fromisoformat(made["expireTime"]) - datetime.now(UTC)
    assert 86300 < left.total_seconds() <= 86400 and made["allow"] == ["SQUADS", "DRIVE"]
    assert server.as_holder_of(READER).world("m").all("tokens") == [made | {"token": ""}]
    assert world.post("/tokens", {"team": 1, "player": "ann", "allow": ["SQUADS", "DRIVE"]})["token"] != made["token"]
    assert (world.hash(), world.get()["sequence"]) == (before["hash"], before["sequence"])
    assert made["token"] not in server.log() + world.refusal("DELETE", f"/tokens/{made['token']}")["message"]


def test_only_a_full_token_issues_or_deletes(server: Server) -> None:
    made = server.create(duel(id="m")).post("/tokens", {"team": 1, "allow": ["SQUADS", "SESSIONS", "SPAWN", "FOLLOW"]})
    for holder in (made["token"], READER):
        world = server.as_holder_of(holder).world("m")
        assert world.refusal("POST", "/tokens", {"team": 2})["code"] == 403
        assert world.refusal("DELETE", f"/tokens/{made['id']}")["code"] == 403
    assert held(server, made).refusal("GET", "/tokens")["code"] == 403
    assert websocket_status(f"{server.websocket_url}/worlds/m?token={made['token']}") == 403


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({}, "team"),
        ({"team": 256}, "team"),
        ({"team": 0, "ttl": 0}, "ttl"),
        ({"team": 0, "ttl": 1e9}, "ttl"),
        ({"team": 0, "allow": ["FLY"]}, "allow[0]"),
        ({"team": 0, "allow": [0]}, "allow[0]"),
        ({"team": 0, "player": "p" * 129}, "player"),
    ],
)
def test_a_wrong_request_names_its_field(server: Server, body: Json, field: str) -> None:
    world = server.create({})
    assert world.refusal("POST", "/tokens", body)["message"].startswith(field + ":")
    assert world.all("tokens") == []


def test_the_longest_token_works_on_each_transport(server: Server) -> None:
    name, player = "w" * 63, "é" * 64
    world = server.create({"id": name, "spawns": [{"template": "soldier", "team": 255, "player": player}]})
    made = world.post("/tokens", {"team": 255, "player": player, "allow": ["FOLLOW"]})
    assert set(made["token"]) <= set(string.ascii_letters + string.digits + "._-")
    assert held(server, made, name).post("/agents:order", HOLD)["count"] == 1
    assert server.as_holder_of(None).request("GET", f"{world.path}?token={made['token']}").status == 200
    followed = muster("follow", name, "--server", server.grpc_address, "--token", made["token"], "--until-tick", 0)
    assert followed.returncode == 0, followed.stderr
    assert server.refusal("POST", f"/v1/worlds/{'w' * 900}/tokens", {"team": 1})["code"] == 404


def test_a_token_that_is_altered_or_another_servers_is_refused(server: Server) -> None:
    token = server.create(duel(id="m")).post("/tokens", {"team": 1})["token"]
    altered = [token[:at] + ("A" if token[at] != "A" else "B") + token[at + 1 :] for at in range(len(token))]
    with Server() as other:
        foreign = other.create(duel(id="m")).post("/tokens", {"team": 1})["token"]
    for each in [*altered, token[:-1], token + "A", token[:4], token * 9, foreign]:
        assert server.as_holder_of(each).request("GET", "/v1/worlds/m").status == 401


def test_a_token_dies_when_deleted_and_its_streams_end(server: Server) -> None:
    world = server.create(duel(id="m"))
    doomed, kept = (world.post("/tokens", {"team": 1, "allow": ["FOLLOW"]}) for _ in range(2))
    with (
        held(server, doomed).watch("/frames:watch") as frames,
        held(server, kept).watch("/frames:watch") as others,
        Grpc(server, doomed["token"]) as client,
    ):
        follow = client.stub("Follow", "stream_stream")(iter([client.request("Follow", {"world": "m"})]))
        events = client.stream("WatchEvents", world="m")
        next(frames), next(others), next(events), next(follow)
        world.delete(f"/tokens/{doomed['id']}")
        assert "the token has been deleted" in last_error(frames)
        for stream in (events, follow):
            with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
                list(stream)
        world.step()
        assert next(others)["tick"] == 1
    assert (status(server, doomed), status(server, kept)) == (401, 200)
    assert world.refusal("DELETE", f"/tokens/{doomed['id']}")["code"] == 404


def test_a_deleted_token_cannot_read_the_openapi_document(server: Server) -> None:
    world = server.create(duel(id="m"))
    made = world.post("/tokens", {"team": 1})
    player = server.as_holder_of(made["token"])
    assert player.call("GET", "/openapi.json") == server.call("GET", "/openapi.json")
    world.delete(f"/tokens/{made['id']}")
    assert player.request("GET", "/openapi.json").status == 401


def test_a_deleted_token_does_not_get_the_answer_to_its_key(server: Server) -> None:
    world = server.create(duel(id="m"))
    first, second = (world.post("/tokens", {"team": 1}) for _ in range(2))
    key = {"Idempotency-Key": "k"}
    stamps = [held(server, each).post("/agents:order", HOLD, key)["stamp"] for each in (first, second, first)]
    assert stamps[0] == stamps[2] != stamps[1]
    world.delete(f"/tokens/{first['id']}")
    assert server.as_holder_of(first["token"]).request("POST", world.path + "/agents:order", HOLD, key).status == 401


def test_a_token_dies_at_its_expiry_and_its_streams_end(server: Server) -> None:
    world = server.create(duel(id="m"))
    brief = world.post("/tokens", {"team": 1, "ttl": 2})
    with held(server, brief).watch("/events:watch") as batches:
        assert "the token has expired" in last_error(batches)
    assert datetime.now(UTC) >= datetime.fromisoformat(brief["expireTime"])
    assert status(server, brief) == 401 and world.all("tokens") == []


@pytest.mark.parametrize("ephemeral", [False, True])
def test_a_token_lasts_through_a_reset_and_is_in_no_copy_or_later_world(server: Server, ephemeral: bool) -> None:
    world = server.create(duel(id="m", ephemeral=ephemeral))
    made = world.post("/tokens", {"team": 1})
    world.post(":reset")
    assert status(server, made) == 200
    assert server.world(world.post(":fork", {"id": "fork"})["id"]).all("tokens") == []
    assert held(server, made, "fork").refusal("GET", "")["code"] == 403
    snapshot = server.request("GET", world.path + "/snapshot").body
    world.delete()
    assert status(server, made) == 401
    server.call("POST", "/v1/worlds:import?id=m", snapshot)
    assert status(server, made) == 401 and world.all("tokens") == []


def test_a_token_can_be_deleted_during_a_long_step(server: Server) -> None:
    world = server.create({"id": "m", "spawns": [{"template": "soldier", "count": 2000}]})
    made = world.post("/tokens", {"team": 1})
    stepping = server.send("POST", world.path + ":step", {"ticks": 1000000})
    eventually(lambda: world.get()["tick"])
    world.delete(f"/tokens/{made['id']}")
    assert held(server, made).refusal("GET", "")["code"] == 401
    stepping.close()


def test_tokens_outlast_a_kill_and_a_backup_and_are_stored_only_as_hashes(tmp_path: Path) -> None:
    store, copy = tmp_path / "muster.db", tmp_path / "copy.db"
    with guarded(tmp_path, "--store", store) as server:
        world = server.create(duel(id="m"))
        kept, deleted = (world.post("/tokens", {"team": 1}, {"Idempotency-Key": "k"}) for _ in range(2))
        world.delete(f"/tokens/{deleted['id']}")
        listed = world.all("tokens")
        assert muster("backup", "--store", store, copy).returncode == 0
        server.kill()
    written = b"".join(each.read_bytes() for each in tmp_path.glob("*.db*"))
    body = kept["token"].split(".")[1]
    assert body[:16].encode() not in written and base64.urlsafe_b64decode(body[:16]) not in written
    for each in (store, copy):
        with guarded(tmp_path, "--store", each) as server:
            assert (status(server, kept), status(server, deleted)) == (200, 401)
            assert server.world("m").all("tokens") == listed
            assert server.call("GET", "/v1/worlds")["totalSize"] == 1


def test_a_store_of_the_first_release_takes_tokens(tmp_path: Path) -> None:
    store = tmp_path / "muster.db"
    store.write_bytes(gzip.decompress((ROOT / "tests/promises/releases/0.1.0/stopped.db.gz").read_bytes()))
    with guarded(tmp_path, "--store", store) as server:
        name = server.call("GET", "/v1/worlds")["worlds"][0]["id"]
        made = server.world(name).post("/tokens", {"team": 1})
    with guarded(tmp_path, "--store", store) as server:
        assert status(server, made, name) == 200


def test_a_token_is_confined_even_where_none_is_needed() -> None:
    with Server() as server:
        made = server.create(duel(id="m")).post("/tokens", {"team": 1})
        assert held(server, made).refusal("POST", ":step")["code"] == 403
        assert server.as_holder_of("anything-else-at-all").world("m").step()["tick"] == 1


def test_a_token_works_over_tls(tmp_path: Path) -> None:
    chain, key = make_certificate(tmp_path)
    flags = ["--tls-cert", chain, "--tls-key", key, "--advertise", "localhost"]
    with guarded(tmp_path, *flags, tls=ssl.create_default_context(cafile=chain)) as server:
        made = server.create(duel(id="m")).post("/tokens", {"team": 1})
        with Grpc(server, made["token"], grpc.ssl_channel_credentials(chain.read_bytes())) as client:
            assert client.call("OrderAgents", world="m", order=HOLD).count == 6
        assert status(server, made) == 200


def test_each_token_has_its_own_share_of_streams(tmp_path: Path) -> None:
    with guarded(tmp_path, "--max-streams", 32) as server, ExitStack() as open_streams:
        world = server.create(duel(id="m"))

        def admitted() -> int:
            path = f"{world.path}/events:watch?token={world.post('/tokens', {'team': 1})['token']}"
            return [open_streams.enter_context(plain_get(server, path)).recv(12)[-3:] for _ in range(10)].count(b"200")

        assert [admitted(), admitted(), admitted()] == [8, 6, 4]


def test_a_world_holds_4096_tokens_and_their_deletions_end_no_later_stream(server: Server) -> None:
    world = server.create(duel(id="m", ephemeral=True))
    with Grpc(server) as host:
        ids = [host.call("CreateToken", world="m", token={"team": 1}).id for _ in range(4096)]
        assert "limit of 4096 tokens" in world.refusal("POST", "/tokens", {"team": 1})["message"]
        made = server.create(duel(id="other")).post("/tokens", {"team": 1, "ttl": 600})
        for each in ids:
            host.call("DeleteToken", world="m", id=each)
    with Grpc(server, made["token"]) as client:
        frames = client.stream("WatchFrames", world="other")
        next(frames)
        server.world("other").delete(f"/tokens/{made['id']}")
        with pytest.raises(grpc.RpcError, match="the token has been deleted"):
            next(frames)
