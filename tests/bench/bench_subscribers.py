"""What 50 subscribers, 10 of them stalled, cost a running world of 10,000 agents, and whether memory stays flat.

Spells with and without them alternate, each over the same ticks of the same battle. A tick's cost includes the copying
that its thread does for the streams. The subscribers stand for other machines, so they run in a process of their own
that gets only the processor time which the server leaves. BENCH_SECONDS shortens the minute of watching memory.
"""

import contextlib
import multiprocessing
import os
import selectors
import statistics
import threading
import time
from collections.abc import Iterator

from serving import report

# isort: split
import grpc
from clients import plain_get, plain_subscriber
from harness import Server, World, at, eventually

SPELLS = 3
SPELL_SECONDS = 2
MEMORY_SECONDS = float(os.environ.get("BENCH_SECONDS", 60))
READING = {"nng": 16, "sse": 12, "grpc": 12}
STALLED = {"nng": 4, "sse": 3, "grpc": 3}
SCENARIO = {
    "id": "watched",
    "ephemeral": True,
    "terrain": {"width": 260, "height": 260},
    "templates": [{"id": "veteran", "extends": "soldier", "health": {"max": 10000}}],
    "spawns": [
        {"template": "veteran", "team": team, "count": 5000, "spacing": 2.8, "jitter": 0.2, "at": at(place, place)}
        for team, place in ((1, 129), (2, 130.4))
    ],
}


def grpc_frames(server: Server):
    """A stream of undecoded frames, on a connection of its own."""
    options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
    channel = grpc.insecure_channel(server.grpc_address, options)
    return channel, channel.unary_stream("/muster.v1.Muster/WatchFrames")(b"\x0a\x07watched")


def subscribe(server: Server, received) -> None:
    os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    connect = {
        "nng": lambda: plain_subscriber(server),
        "sse": lambda: plain_get(server, "/v1/worlds/watched/frames:watch"),
        "grpc": lambda: grpc_frames(server),
    }
    kept = [connect[kind]() for kind, count in STALLED.items() for _ in range(count)]

    def count(size: int) -> None:
        with received.get_lock():
            received.value += size

    for _ in range(READING["grpc"]):
        kept.append(connect["grpc"]())
        threading.Thread(target=lambda frames: [count(len(each)) for each in frames], args=[kept[-1][1]]).start()
    selector, buffer = selectors.DefaultSelector(), bytearray(1 << 20)
    for kind in ("nng", "sse"):
        for _ in range(READING[kind]):
            selector.register(connect[kind](), selectors.EVENT_READ)
    while os.getppid() != 1:
        for key, _ in selector.select(1):
            count(key.fileobj.recv_into(buffer))
    os._exit(0)


def subscriber_count(server: Server) -> float:
    metrics = server.metrics()
    return metrics["muster_streams"] + metrics["muster_nng_subscribers"]


@contextlib.contextmanager
def subscribers(server: Server) -> Iterator:
    """Gives the count of the bytes that they have read."""
    context = multiprocessing.get_context("fork")
    received = context.Value("Q", 0)
    process = context.Process(target=subscribe, args=(server, received), daemon=True)
    process.start()
    try:
        eventually(lambda: subscriber_count(server) == sum(READING.values()) + sum(STALLED.values()))
        yield received
    finally:
        process.kill()
        process.join()
    eventually(lambda: subscriber_count(server) == 0)


def spell(server: Server, world: World) -> float:
    """Milliseconds a tick."""
    world.post(":reset")
    before = server.metrics()
    world.post(":resume")
    time.sleep(SPELL_SECONDS)
    world.post(":pause")
    gained = {name: value - before.get(name, 0) for name, value in server.metrics().items()}
    seconds = gained["muster_tick_seconds_total"] + gained["muster_stream_copy_seconds_total"]
    return 1000 * seconds / gained["muster_ticks_total"]


def measure_ticks(server: Server, world: World) -> None:
    alone, watched = [], []
    for _ in range(SPELLS):
        alone.append(spell(server, world))
        with subscribers(server):
            watched.append(spell(server, world))
    report(statistics.median(alone), "ms", "a tick with no subscriber")
    report(statistics.median(watched), "ms", "a tick with 50")
    report(statistics.median(watched) / statistics.median(alone), "times", "what they make it cost", atMost=1.2)


def measure_memory(server: Server, world: World) -> None:
    resident = []
    with subscribers(server) as received:
        start, started = world.post(":resume")["tick"], time.monotonic()
        time.sleep(MEMORY_SECONDS / 10)  # The stalled ones fill their buffers.
        for _ in range(60):
            time.sleep(MEMORY_SECONDS / 60)
            resident.append(server.metrics()["process_resident_memory_bytes"] / 2**20)
        seconds = time.monotonic() - started
        report((world.get()["tick"] - start) / seconds, "ticks/s", "the world's rate, of 30")
        report(received.value / 2**20 / seconds, "MiB/s", "read by the 40 others")
    early, late = statistics.median(resident[:15]), statistics.median(resident[-15:])
    report(late, "MiB", f"resident memory after {MEMORY_SECONDS:g} s")
    report(late / early, "times", "the same, of what it was at the start", atMost=1.1)


def main() -> None:
    # The stalled ones are never timed out, so that they hold all that they can throughout.
    with Server("--threads", 1, "--idle-timeout", 3600) as server:
        world = server.create(SCENARIO)
        measure_ticks(server, world)
        measure_memory(server, world)


if __name__ == "__main__":
    main()
