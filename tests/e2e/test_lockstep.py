"""Histories and followers, through `muster replay`, `muster follow` and a stock gRPC client."""

import ctypes
import json
import queue
import struct
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import grpc
from clients import Grpc, Message
from harness import BINARY, PATIENCE, Server, at, duel, environment, muster

WAVE = {"template": "archer", "team": 2, "count": 4, "at": at(30, 20)}


def read_history(client: Grpc, data: bytes) -> list[Message]:
    parts, offset = [], len(b"MUSTHIS1")
    while size := struct.unpack_from("<I", data, offset)[0]:
        parts.append(client.type("HistoryPart").FromString(data[offset + 12 : offset + 12 + size]))
        offset += 12 + size
    return parts


def write_history(parts: list[Message]) -> bytes:
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
    xxh3.argtypes, xxh3.restype = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64], ctypes.c_uint64
    data, checksum = b"MUSTHIS1", 0
    for packed in [*(part.SerializeToString() for part in parts), b""]:
        checksum = xxh3(packed, len(packed), checksum)
        data += struct.pack("<IQ", len(packed), checksum) + packed
    return data


def test_a_history_replays_from_a_file_or_a_live_store_and_a_changed_input_is_found(tmp_path: Path) -> None:
    store, file = tmp_path / "muster.db", tmp_path / "duel.history"
    with Server("--store", store) as server, Grpc(server) as client:
        world = server.create(duel(id="duel"))
        world.step(20)
        world.post("/agents:spawn", WAVE)
        world.step(7)
        last = world.step(60)
        file.write_bytes(server.request("GET", world.path + "/history").body)
        for words in ([file], ["--store", store, "duel"]):
            assert json.loads(muster("replay", "--json", *words).stdout)["hash"] == last["hash"]
        assert "ticks 0 to 87 replayed" in muster("replay", file).stdout
        parts = read_history(client, file.read_bytes())
    next(entry for part in parts for entry in part.entries if entry.HasField("input")).input.spawn.at.x = 31
    file.write_bytes(write_history(parts))
    changed = muster("replay", file)
    assert changed.returncode == 1 and "(last agreed at tick 20)" in changed.stderr
    file.write_bytes(file.read_bytes()[:-20])
    assert muster("replay", file).returncode == 1
    assert 'no world "other"' in muster("replay", "--store", store, "other").stderr


class Follower:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process, self.said = process, ""

    def wait_for(self, words: str) -> str:
        assert self.process.stdout
        for line in self.process.stdout:
            self.said += line
            if words in line:
                return line
        raise AssertionError(f"it never said {words!r}: {self.said}")


@contextmanager
def following(address: str, *words: object) -> Iterator[Follower]:
    command = ["timeout", str(PATIENCE), BINARY, "follow", "--server", address, *map(str, words)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment()
    ) as run:
        try:
            yield Follower(run)
        finally:
            run.terminate()


def test_a_follower_joins_late_outlasts_a_crash_and_ends_with_the_servers_hash(tmp_path: Path) -> None:
    with Server("--store", tmp_path / "muster.db") as first:
        first.create(duel(id="duel")).step(50)
        with following(first.grpc_address, "duel", "--until-tick", 140) as follower:
            assert "tick 50, epoch 1" in follower.wait_for("caught up")
            first.world("duel").step(40, inputs=[{"executeTick": 100, "spawn": WAVE}])
            first.kill()
            with Server("--store", tmp_path / "muster.db", *first.same_ports()) as second:
                assert "tick 90, epoch 2" in follower.wait_for("joined")
                assert second.world("duel").step(50)["hash"] in follower.wait_for("stopped")
            assert follower.process.wait() == 0 and "mismatch" not in follower.said


def test_a_follower_that_was_sent_a_wrong_input_names_the_fields_and_resynchronises(server: Server) -> None:
    world = server.create(duel(id="duel"))
    with Grpc(server) as client, ThreadPoolExecutor() as threads:

        def relay_with_a_harder_hit(requests: Iterator[Message], _: object) -> Iterator[bytes]:
            for part in client.stub("Follow", "stream_stream")(requests):
                for entry in part.entries:
                    if entry.input.HasField("damage"):
                        entry.input.damage.amount += 1
                yield part.SerializeToString()

        follow = grpc.stream_stream_rpc_method_handler(relay_with_a_harder_hit, client.type("FollowRequest").FromString)
        relay = grpc.server(threads, [grpc.method_handlers_generic_handler("muster.v1.Muster", {"Follow": follow})])
        port = relay.add_insecure_port("127.0.0.1:0")
        relay.start()
        with following(f"127.0.0.1:{port}", "duel", "--hash-every", 5) as follower:
            follower.wait_for("caught up")
            world.step(7)
            world.post("/agents:damage", {"agents": {"ids": [1]}, "amount": 10})
            now = world.step(5)
            mismatch = follower.wait_for("mismatch")
            assert "at tick 10 (last agreed at tick 5)" in mismatch and "health" in mismatch
            assert now["hash"] in follower.wait_for("caught up")
        relay.stop(0).wait()


def test_a_spawn_for_a_player_is_held_until_the_follower_reports(server: Server) -> None:
    world = server.create(duel(id="duel"))
    reports: queue.Queue[Message] = queue.Queue()
    with Grpc(server) as client, ThreadPoolExecutor() as threads:
        reports.put(client.request("Follow", {"world": "duel", "player": "ann"}))
        parts = client.stub("Follow", "stream_stream")(iter(reports.get, None))
        assert next(parts).start.world == "duel"
        spawn = threads.submit(world.post, "/agents:spawn", {**WAVE, "player": "ann"})
        world.step(9)
        assert not spawn.done()
        reports.put(client.request("Follow", {"caughtUp": True}))
        assert spawn.result()["stamp"]["issuedTick"] == 9
        assert next(entry for part in parts for entry in part.entries).input.spawn.player == "ann"
        reports.put(None)
        parts.cancel()


def test_following_ends_with_the_world_and_a_wrong_name_is_an_error(server: Server) -> None:
    world = server.create(duel(id="duel", running=True))
    with following(server.grpc_address, "duel") as follower:
        follower.wait_for("caught up")
        world.delete()
        follower.wait_for("deleted")
        assert follower.process.wait() == 0
    missing = muster("follow", "--server", server.grpc_address, "duel")
    assert missing.returncode == 1 and 'no world "duel"' in missing.stderr
