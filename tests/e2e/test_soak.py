"""Many clients create, step, watch and delete worlds, and the server neither errs nor grows.

SOAK_SECONDS sets the length: `SOAK_SECONDS=600 make e2e ONLY=soak`.
"""

import itertools
import os
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from clients import Grpc, Subscriber
from harness import Server, World, duel, eventually, is_sanitized

CLIENTS = 64
SECONDS = float(os.environ.get("SOAK_SECONDS", 3))
IDLE = ("muster_agents", "muster_world_memory_bytes", "muster_calls_in_progress", "muster_stream_frame_bytes")


def watch_frames(world: World, _: Grpc) -> None:
    with world.watch("/frames:watch?visibleTo=1") as frames:
        tick = world.step(20)["tick"]
        assert any(frame["tick"] == tick for frame in frames)


def watch_events(world: World, client: Grpc) -> None:
    batches = client.stream("WatchEvents", world=world.id, after=0, type=["WORLD_DECIDED"])
    client.call("BatchStepWorlds", requests=[{"world": world.id, "untilDecided": True}])
    assert any(batch.events for batch in batches)
    batches.cancel()


def subscribe(world: World, _: Grpc) -> None:
    with Subscriber(world.post(":resume", {"speed": 4})["streams"]["websocket"], "frame/") as subscriber:
        subscriber.receive()


def reset_under_a_stream(world: World, client: Grpc) -> None:
    """The stream is still open when the world is deleted."""
    frames = client.stream("WatchFrames", world=world.id)
    epoch = next(frames).epoch
    world.spawn("archer", 2)
    world.post(":reset", {"seed": 5})
    assert any(frame.epoch > epoch for frame in frames)


def work(server: Server, client: Grpc, number: int, stop: threading.Event) -> int:
    ways = [watch_frames, watch_events, subscribe, reset_under_a_stream]
    for done in itertools.count():
        if stop.is_set():
            break
        world = server.create(duel(id=f"client-{number}-{done % 3}", seed=done, ephemeral=done % 3 == 0))
        ways[(number + done) % len(ways)](world, client)
        world.delete()
    return done


def test_soak(tmp_path):
    with Server("--store", tmp_path / "muster.db") as server, Grpc(server) as client:
        descriptors = server.metrics()["process_open_fds"]
        stop, resident = threading.Event(), []
        with Subscriber(server.nng_url), ThreadPoolExecutor(CLIENTS) as threads:
            workers = [threads.submit(work, server, client, number, stop) for number in range(CLIENTS)]
            deadline = time.monotonic() + SECONDS
            try:
                while time.monotonic() < deadline and not any(worker.done() for worker in workers):
                    time.sleep(SECONDS / 60)
                    resident.append(server.metrics()["process_resident_memory_bytes"])
            finally:
                stop.set()
            rounds = sum(worker.result() for worker in workers)

        eventually(lambda: not any(map(server.metrics().get, (*IDLE, "muster_nng_subscribers"))))
        spare = 8  # The store opens its further files as it needs them.
        eventually(lambda: server.metrics()["process_open_fds"] <= descriptors + spare)
        middle, end = (statistics.median(resident[len(resident) * n // 4 :][: len(resident) // 4 + 1]) for n in (1, 3))
        print(f"{rounds} worlds; resident memory {middle / 2**20:.0f} MiB, then {end / 2**20:.0f} MiB")
        assert rounds >= CLIENTS and '"level":"error"' not in server.log() and '"level":"warning"' not in server.log()
        # A sanitizer holds on to freed memory, and finds leaks by itself. A short run is still warming up.
        if not is_sanitized():
            assert end < middle * 1.1 + (4 if SECONDS >= 60 else 32) * 2**20
