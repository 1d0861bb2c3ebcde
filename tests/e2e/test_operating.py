"""Starting, configuring, observing and stopping a server."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess

import grpc
import pytest
from clients import Grpc, Subscriber, plain_get
from harness import BINARY, PATIENCE, ROOT, Server, duel, environment, eventually, muster

TOKEN = "0123456789abcdef0123456789abcdef"
NO_LISTENERS = ["--http", "off", "--grpc", "off", "--nng", "off", "--ws", "off"]


def log_lines(server: Server):
    return [json.loads(line) for line in server.log().splitlines()]


@pytest.mark.parametrize("flag, scheme", [("--http", ""), ("--grpc", ""), ("--nng", "tcp://"), ("--ws", "")])
def test_a_port_in_use_is_named_and_leaves_the_store_alone(tmp_path, flag, scheme):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        done = muster("serve", *NO_LISTENERS, "--store", tmp_path / "muster.db", flag, scheme + address)
    assert done.returncode == 1 and address in done.stderr and "in use" in done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("flag", ["--http", "--grpc", "--nng", "--ws"])
def test_an_address_beyond_loopback_needs_tokens_or_consent(flag):
    done = muster("serve", *NO_LISTENERS, "--store", "memory", flag, "0.0.0.0:0")
    assert (
        done.returncode == 2 and flag in done.stderr and "--token-file" in done.stderr and "--insecure" in done.stderr
    )


def test_with_tokens_the_shared_socket_is_off_unless_asked_for(tmp_path):
    (tmp_path / "tokens").write_text(TOKEN)
    flags = ["--http", "127.0.0.1:0", "--grpc", "off", "--ws", "off", "--store", "memory"]
    command = [BINARY, "serve", *flags, "--token-file", tmp_path / "tokens"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment()) as process:
        banner = os.read(process.stdout.fileno(), 4096)
        process.terminate()
    assert b"REST" in banner and b"NNG" not in banner
    with Server("--token-file", tmp_path / "tokens") as server:
        assert any(line["level"] == "warning" and "NNG" in line["message"] for line in log_lines(server))


def test_a_server_works_with_listeners_off():
    with Server("--nng", "off", "--ws", "off", "--grpc", "OFF") as server:
        world = server.create(duel(running=True))
        assert world.get()["streams"] == {"nng": "", "websocket": ""}
        with world.watch("/frames:watch") as frames:
            assert next(frames)["tick"] < next(frames)["tick"]


def test_each_option_is_also_a_variable_and_the_flag_wins(tmp_path):
    for name in ("a", "b"):
        (tmp_path / f"{name}.json").write_text("{}")
    variables = {
        "MUSTER_MAX_WORLDS": "7",
        "MUSTER_MAX_AGENTS": "5",
        "MUSTER_MAX_MEMORY": "3 GiB",
        "MUSTER_MAX_BODY": "64k",
        "MUSTER_SIMD": "SCALAR",
        "MUSTER_THREADS": "",
        "MUSTER_LOAD": f"{tmp_path}/a.json, {tmp_path}/b.json",
    }
    with Server("--max-agents=9", "--threads", 3, env=variables) as server:
        described = server.call("GET", "/v1/server")
        limits = [
            int(described["limits"][name]) for name in ("worlds", "agentsPerWorld", "memoryBytes", "requestBytes")
        ]
        assert (limits, described["simd"], described["threads"]) == ([7, 9, 3 << 30, 64 << 10], "scalar", 3)
        assert [world["id"] for world in server.call("GET", "/v1/worlds")["worlds"]] == ["a", "b"]
        assert (
            "9" in server.world("a").refusal("POST", "/agents:spawn", {"template": "soldier", "count": 10})["message"]
        )
    done = muster("serve", *NO_LISTENERS, env={"MUSTER_INSECURE": "perhaps"})
    assert done.returncode == 2 and "MUSTER_INSECURE needs true or false" in done.stderr


def test_load_leaves_a_stored_world_alone_and_a_bad_file_stops_the_start(tmp_path):
    flags = ("--store", tmp_path / "muster.db", "--load", ROOT / "examples/mirror.json")
    with Server(*flags) as server:
        stepped = server.world("mirror").step(20)
    with Server(*flags) as server:
        assert server.world("mirror").hash() == stepped["hash"]
    (tmp_path / "bad.json").write_text(json.dumps({"spawns": [{"template": "soldier", "bindingKey": "one"}] * 2}))
    done = muster("serve", *NO_LISTENERS, "--store", "memory", "--load", tmp_path / "bad.json")
    assert done.returncode == 1 and "bad.json" in done.stderr and "spawns[1].bindingKey" in done.stderr


def test_it_is_alive_but_not_ready_until_its_worlds_are_loaded(tmp_path):
    with Server() as earlier:
        ports = earlier.same_ports()
    os.mkfifo(tmp_path / "slow.json")
    command = [BINARY, "serve", "--store", "memory", *ports, "--load", tmp_path / "slow.json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment()) as process:
        try:
            with open(tmp_path / "slow.json", "w") as scenario, Grpc(earlier) as client:
                check = client.channel.unary_unary("/grpc.health.v1.Health/Check")
                assert [earlier.request("GET", path).status for path in ("/healthz", "/readyz")] == [200, 503]
                assert (check(b""), earlier.metrics()["muster_ready"]) == (b"\x08\x02", 0)
                scenario.write("{}")
                scenario.close()
                process.stdout.readline()
                assert (earlier.request("GET", "/readyz").status, check(b"")) == (200, b"\x08\x01")
                assert earlier.world("slow").get()["tick"] == 0
        finally:
            process.terminate()
    assert process.returncode == 0


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_cleanly_with_streams_and_a_step_open(stop):
    with Server() as server, Grpc(server) as client:
        crowd = {"spawns": [{"template": "soldier", "count": 3000, "spacing": 0.5}]}
        world, stepped = server.create({**crowd, "running": True}), server.create(crowd)
        step = server.send("POST", stepped.path + ":step", {"ticks": 1000000})
        frames = client.stream("WatchFrames", world=world.id, view={"maxAgents": 1})
        with world.watch("/events:watch") as batches, Subscriber(server.nng_url) as subscriber:
            with plain_get(server, world.path + "/frames:watch", buffer_bytes=4096):
                next(frames), next(batches), subscriber.receive()
                eventually(lambda: stepped.get()["tick"] > 0)
                assert server.stop(stop) == 0
            assert list(batches)[-1]["error"]["status"] == "UNAVAILABLE"
        with pytest.raises(grpc.RpcError) as ended:
            list(frames)
        assert (ended.value.code().name, step.getresponse().status) == ("UNAVAILABLE", 503)
        assert [line["message"] for line in log_lines(server)][-2:] == ["stopping", "stopped"]


def test_logs_are_json_lines_from_a_level_up_and_hold_no_token(tmp_path):
    (tmp_path / "tokens").write_text(TOKEN)
    with Server("--token-file", tmp_path / "tokens", "--log-level", "debug") as server:
        server.request("GET", f"/v1/worlds/absent?token={TOKEN}")
        server.request("GET", f"/v1/worlds?token={TOKEN[:-1]}")
        eventually(lambda: server.log().count('"call"') == 2)
        lines = log_lines(server)
        assert TOKEN[:-1] not in server.log()
    assert all(re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", line["time"]) for line in lines)
    assert [line["http"] for line in lines if line["message"] == "ready"] == [server.url]
    calls = [line for line in lines if line["message"] == "call"]
    assert sorted(call["code"] for call in calls) == ["NOT_FOUND", "UNAUTHENTICATED"]
    assert all(call["level"] == "debug" and call["transport"] == "rest" and call["seconds"] > 0 for call in calls)
    with Server("--log-level", "warning") as server:
        server.create({})
        assert server.log() == ""


def test_metrics_count_what_happened(server: Server):
    server.create(duel(id="w")).step(25)
    server.create(duel(1, 1)).refusal("POST", ":step", {"ticks": -1})
    with Grpc(server) as client:
        client.call("StepWorld", world="w", ticks=5)
    expected = {
        'muster_calls_total{method="StepWorld",transport="rest",code="OK"}': 1,
        'muster_calls_total{method="StepWorld",transport="rest",code="INVALID_ARGUMENT"}': 1,
        'muster_calls_total{method="StepWorld",transport="grpc",code="OK"}': 1,
        'muster_call_duration_seconds_bucket{method="StepWorld",le="+Inf"}': 3,
        'muster_call_duration_seconds_count{method="StepWorld"}': 3,
        'muster_worlds{state="paused"}': 2,
        "muster_agents": 11,
        "muster_ticks_total": 30,
        "muster_ready": 1,
    }
    eventually(lambda: expected.items() <= server.metrics().items())
    assert server.metrics()["process_resident_memory_bytes"] > server.metrics()["muster_world_memory_bytes"] > 0


def test_no_client_can_add_a_label_to_the_metrics(server: Server):
    server.create({"id": "chosen", "labels": {"chosen": "chosen"}}).step(1)
    for path in ("/chosen", "/v1/chosen", "/v1/worlds/chosen2", "/v1/worlds/chosen:chosen"):
        server.request("GET", path)
    with Grpc(server) as client, pytest.raises(grpc.RpcError):
        client.channel.unary_unary("/muster.v1.Muster/chosen")(b"")
    assert "chosen" not in server.curl("/metrics")


def test_the_manual_has_every_metric_and_limit(server: Server):
    manual = (ROOT / "docs/operating.md").read_text()
    names = re.findall(r"^# TYPE (\w+)", server.curl("/metrics"), re.MULTILINE)
    assert [name for name in [*names, *server.call("GET", "/v1/server")["limits"]] if f"`{name}`" not in manual] == []


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is in Debian's prometheus package")
def test_promtool_accepts_the_metrics(server: Server):
    server.create(duel()).step(1)
    check = ["promtool", "check", "metrics"]
    done = subprocess.run(check, input=server.curl("/metrics"), capture_output=True, text=True, timeout=PATIENCE)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
