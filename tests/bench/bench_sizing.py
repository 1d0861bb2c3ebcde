"""What a world, its terrain and a stream each add to a server, for docs/sizing.md. Every row has a fresh server."""

import tempfile
import time
from pathlib import Path

from serving import report

# isort: split
from clients import Subscriber, plain_get
from harness import Json, Server, World, at, duel, eventually

TICKS = 30
STREAMS = 200
RUNNING_SECONDS = 2


def resident_kib(server: Server) -> float:
    return server.metrics()["process_resident_memory_bytes"] / 1024


def battle(agents: int, side: int) -> Json:
    """Nobody dies in it, so its cost does not depend on how long a measurement takes."""
    sparrer = {"id": "sparrer", "extends": "soldier", "attack": {"damage": 0}}
    spawns = [
        {"template": "sparrer", "team": team, "count": agents // 2, "spacing": 2.8, "at": at(place, place)}
        for team, place in ((1, side / 2), (2, side / 2 + 1.4))
    ]
    rock = {"circle": {"center": at(5, 5), "radius": 2}}  # Open terrain would have no grid.
    return {"terrain": {"width": side, "height": side, "obstacles": [rock]}, "templates": [sparrer], "spawns": spawns}


def running_tick_us(server: Server, worlds: list[World]) -> float:
    """The whole process's time, so it includes waking each world and storing its ticks and checkpoints."""
    for world in worlds:
        world.post(":resume")
    before = server.metrics()
    time.sleep(RUNNING_SECONDS)
    spent = {name: value - before.get(name, 0) for name, value in server.metrics().items()}
    return 1e6 * spent["process_cpu_seconds_total"] / spent["muster_ticks_total"]


def measure_worlds(count: int, agents: int, side: int) -> None:
    what = f"a stored world of {agents:,} fighting agents on {side:,} m square"
    with tempfile.TemporaryDirectory() as folder, Server("--store", Path(folder, "store"), "--threads", 1) as server:
        server.create(duel()).step(TICKS)  # Pays for what happens only once.
        before = server.metrics()
        worlds = [server.create(battle(agents, side)) for _ in range(count)]
        for world in worlds:
            world.step(TICKS)
        each = {name: (value - before.get(name, 0)) / count for name, value in server.metrics().items()}
        running = running_tick_us(server, worlds)
        assert all(world.get()["agentCount"] == agents for world in worlds)
    report(each["process_resident_memory_bytes"] / 1024, "KiB", f"resident memory of {what}")
    report(each["muster_world_memory_bytes"] / 1024, "KiB", "its memory as --max-memory counts it")
    report(each["muster_tick_seconds_total"] / TICKS * 1e6, "us", f"a tick, over its first {TICKS}")
    report(running, "us", "the server's processor time for a tick, once they all run")
    report(each["muster_store_written_bytes_total"] / 1024, "KiB", "written to the store to make and step it")


def measure_streams() -> None:
    with Server() as server:
        world = server.create(battle(100, 64))
        empty = resident_kib(server)
        readers = [plain_get(server, world.path + "/frames:watch") for _ in range(STREAMS)]
        eventually(lambda: server.metrics()["muster_streams"] == STREAMS)
        report((resident_kib(server) - empty) / STREAMS, "KiB", "resident memory of a REST stream of a small world")
        for reader in readers:
            reader.close()


def measure_frames(agents: int = 10_000) -> None:
    with Server() as server:
        world = server.create(battle(agents, 256))
        world.step(TICKS)
        with Subscriber(world.get()["streams"]["websocket"], "frame/") as subscriber:
            frames = {"JSON": server.request("GET", world.path + "/frame").body, "protobuf": subscriber.receive()[1]}
        for name, frame in frames.items():
            report(len(frame) / world.get()["agentCount"], "bytes", f"an agent in a default frame, as {name}")


def main() -> None:
    with Server() as server:
        report(resident_kib(server) / 1024, "MiB", "resident memory of a server with no world")
    for count, agents, side in ((500, 16, 64), (200, 100, 64), (20, 100, 1024), (10, 10_000, 256)):
        measure_worlds(count, agents, side)
    measure_streams()
    measure_frames()


if __name__ == "__main__":
    main()
