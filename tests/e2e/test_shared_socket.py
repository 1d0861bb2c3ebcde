"""The shared NNG socket's own side of the wire: greetings, whole messages, and subscribers that leave at any moment."""

import json
import random
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from clients import PUB_GREETING, SUB_GREETING, Subscriber, plain_socket, plain_subscriber
from harness import Server, at, duel, eventually

LARGE_FRAMES = {
    "id": "large",
    "running": True,
    "terrain": {"width": 300, "height": 300},
    "spawns": [{"template": "soldier", "count": 5000, "at": at(150, 150)}],
}


def subscribers(server: Server) -> float:
    return server.metrics()["muster_nng_subscribers"]


def test_a_stock_subscriber_hears_it_on_ipc(tmp_path: Path) -> None:
    with Server("--nng", f"ipc://{tmp_path}/muster.ipc") as server:
        url = server.create(duel(id="w")).get()["streams"]["nng"]
        with Subscriber(url, "stats/") as subscriber:
            assert url.startswith("ipc://") and json.loads(subscriber.receive()[1])["id"] == "w"


def test_a_greeting_may_come_in_pieces(server: Server) -> None:
    with plain_socket(server.nng_url, SUB_GREETING[:3]) as connection:
        assert connection.recv(8, socket.MSG_WAITALL) == PUB_GREETING and subscribers(server) == 0
        connection.sendall(SUB_GREETING[3:])
        eventually(lambda: subscribers(server) == 1)


@pytest.mark.parametrize("greeting", [PUB_GREETING, b"GET / HT", SUB_GREETING + b"x"])
def test_what_is_no_subscriber_is_dropped_unheard(server: Server, greeting: bytes) -> None:
    server.create(duel(running=True))
    with plain_socket(server.nng_url, greeting) as connection:
        assert connection.makefile("rb").read() == PUB_GREETING
    assert subscribers(server) == 0


def test_subscribers_that_leave_in_the_middle_of_a_message_cost_the_others_nothing() -> None:
    def come_and_go(seed: int) -> None:
        chance = random.Random(seed)
        with plain_subscriber(server, buffer_bytes=16384) as connection:
            wanted = chance.randrange(1, 400000)
            assert len(connection.makefile("rb").read(wanted)) == wanted
            if chance.random() < 0.5:
                connection.shutdown(socket.SHUT_WR)
                connection.makefile("rb").read()

    with Server("--nng-budget", "1GiB") as server:
        server.create(LARGE_FRAMES)
        descriptors = server.metrics()["process_open_fds"]
        with plain_subscriber(server, buffer_bytes=4096) as slow, slow.makefile("rb") as stream:
            with ThreadPoolExecutor(24) as threads:
                list(threads.map(come_and_go, range(200)))
            assert stream.read(8) == PUB_GREETING
            topics = {stream.read(struct.unpack(">Q", stream.read(8))[0]).split(b" ")[0] for _ in range(20)}
        assert b"frame/large" in topics <= {b"frame/large", b"stats/large", b"events/large"}
        eventually(lambda: subscribers(server) == 0 and server.metrics()["process_open_fds"] <= descriptors)
