"""The client against a real server, in a process that also has the engine."""

import queue
import re

import muster
import pytest
from harness import ROOT, Server, make_certificate


@pytest.fixture
def client():
    with Server() as server, muster.Client(server.grpc_address, timeout=60) as connected:
        yield connected


def test_it_has_every_method(client):
    methods = re.findall(r"rpc (\w+)\(", (ROOT / "proto/muster/v1/muster.proto").read_text())
    assert {method.lower() for method in methods} <= {name.replace("_", "") for name in dir(client)}


def test_a_servers_world_and_a_local_one_agree_and_exchange_snapshots(client):
    assert client.create_world("2s3z", id="w", seed=2**63)["seed"] == 2**63
    stepped = client.step_world({"world": "w"}, ticks=40, view={})
    local = muster.World("2s3z", seed=2**63)
    local.step(40)
    assert (stepped["world"]["hash"], stepped["world"]["state"], stepped["world"]["winners"]) == (
        local.hash,
        "PAUSED",
        [],
    )
    assert muster.Frame.from_message(stepped["frame"])["x"].tolist() == local.frame()["x"].tolist()
    assert muster.World.from_snapshot(client.export_snapshot(world="w").read()).hash == local.hash
    assert client.import_snapshot(local.snapshot(), id="again")["hash"] == local.hash
    assert muster.draw_frame(local.frame(), client.get_terrain(world="w")).size == (640, 320)


def test_streams_run_until_they_are_closed(client):
    client.create_world("3m", id="w")
    with client.watch_frames(world="w") as frames:
        assert next(frames)["tick"] == 0
        client.step_world(world="w")
        assert next(frames)["tick"] == 1
    assert list(frames) == []
    requests = queue.Queue()
    requests.put({"world": "w"})
    with client.follow(iter(requests.get, None)) as parts:
        assert next(parts)
        requests.put(None)


def test_a_compact_frame_is_not_taken_for_an_empty_one(client):
    client.create_world("3m", id="w")
    with client.watch_frames(world="w", view={"encoding": "COMPACT"}) as frames:
        with pytest.raises(muster.MusterError, match="plain frames"):
            muster.Frame.from_message(next(frames))


def test_refusals_are_musters_errors(client):
    with pytest.raises(muster.MusterError, match="nowhere") as refusal:
        client.get_world(world="nowhere")
    assert refusal.value.status == "NOT_FOUND"
    with pytest.raises(muster.MusterError, match="solder") as refusal:
        client.create_world({"spawns": [{"template": "solder"}]})
    assert refusal.value.field.endswith("spawns[0].template")
    with pytest.raises(muster.MusterError, match="nowhere"):
        next(client.watch_events(world="nowhere"))
    with pytest.raises(muster.MusterError, match="wrold"):
        client.get_world(wrold="w")
    with pytest.raises(muster.MusterError, match="wrold"):
        next(client.follow([{"wrold": "w"}]))
    with pytest.raises(AttributeError, match="get_wrold"):
        client.get_wrold()


def test_it_takes_a_token_and_a_certificate(tmp_path):
    certificate, key = make_certificate(tmp_path)
    token = "a-token-that-is-long-enough-to-pass"
    (tmp_path / "tokens").write_text(token + "\n")
    with Server("--tls-cert", certificate, "--tls-key", key, "--token-file", tmp_path / "tokens") as server:
        with muster.Client(server.grpc_address, token=token, authority=certificate.read_bytes()) as client:
            assert client.get_server()["version"] == muster.__version__
        with muster.Client(server.grpc_address, authority=certificate.read_bytes()) as client:
            with pytest.raises(muster.MusterError) as refusal:
                client.list_worlds()
    assert refusal.value.status == "UNAUTHENTICATED"
