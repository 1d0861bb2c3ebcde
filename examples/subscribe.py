#!/usr/bin/python3
"""Follows one world on NNG until it is decided, and misses no event though PUB sockets drop messages.

    protoc -Iproto --python_out=build proto/muster/v1/*.proto
    PYTHONPATH=build examples/subscribe.py WORLD [--url http://127.0.0.1:8080]

It needs only libnng. With the pynng package, Subscriber is `pynng.Sub0(dial=url, topics="")`.
"""

import argparse
import collections
import ctypes
import json
import urllib.request
from collections.abc import Iterator
from typing import Any

from google.protobuf import json_format  # type: ignore[import]
from muster.v1 import events_pb2, frames_pb2


class Subscriber:
    """It lasts as long as the process, since NNG 1.5 can hang in closing a socket."""

    def __init__(self, url: str) -> None:
        self.nng, self.socket = ctypes.CDLL("libnng.so.1"), ctypes.c_uint32()
        self.nng.nng_strerror.restype = ctypes.c_char_p
        self.check(self.nng.nng_sub0_open(ctypes.byref(self.socket)))
        self.check(self.nng.nng_socket_set(self.socket, b"sub:subscribe", b"", ctypes.c_size_t(0)))
        self.check(self.nng.nng_socket_set_size(self.socket, b"recv-size-max", ctypes.c_size_t(0)))
        self.check(self.nng.nng_socket_set_ms(self.socket, b"recv-timeout", 10000))  # Statistics come each second.
        self.check(self.nng.nng_dial(self.socket, url.encode(), None, 0))

    def check(self, result: int) -> None:
        if result != 0:
            raise ConnectionError(self.nng.nng_strerror(result).decode())

    def recv(self) -> bytes:
        data, size, allocate = ctypes.c_void_p(), ctypes.c_size_t(), 1
        self.check(self.nng.nng_recv(self.socket, ctypes.byref(data), ctypes.byref(size), allocate))
        message = ctypes.string_at(data, size.value)
        self.nng.nng_free(data, size)
        return message


def get(url: str) -> Any:
    with urllib.request.urlopen(url) as response:
        return json.load(response)


class EventLog:
    """Gives each event once and in order, and fetches over REST those that NNG lost."""

    def __init__(self, world_url: str) -> None:
        self.world_url, self.epoch, self.last_index = world_url, 0, 0

    def catch_up(self, epoch: int, index: int) -> Iterator[Any]:
        if epoch != self.epoch:  # A reset or a recovery: events count from 1 again.
            self.epoch, self.last_index = epoch, 0
        while self.last_index < index:
            listed = get(f"{self.world_url}/events?after={self.last_index}")
            page = json_format.ParseDict(listed, events_pb2.ListEventsResponse())
            if page.epoch != epoch:
                return
            if page.missed:
                print(f"{page.missed} events are no longer kept")
            if not page.events:
                return
            self.last_index = page.events[-1].index
            yield from page.events

    def accept(self, batch: Any) -> Iterator[Any]:
        yield from self.catch_up(batch.epoch, batch.events[0].index - 1)
        yield from (event for event in batch.events if event.index > self.last_index)
        self.last_index = max(self.last_index, batch.last_index)


def follow(subscriber: Subscriber, log: EventLog) -> Iterator[Any]:
    """Yields the world's events, and prints its frames' head counts when they change."""
    shown: dict[int, int] = {}
    while True:
        topic, payload = subscriber.recv().split(b" ", 1)
        if topic.startswith(b"frame/"):
            frame = frames_pb2.Frame.FromString(payload)
            if (alive := dict(sorted(collections.Counter(frame.agents.team).items()))) != shown:
                print(f"tick {frame.tick}: alive by team {alive}")
                shown = alive
        elif topic.startswith(b"events/"):
            yield from log.accept(events_pb2.EventBatch.FromString(payload))
        else:  # Statistics show up the loss of the last batch, which no later one would.
            world = json.loads(payload)
            yield from log.catch_up(world["epoch"], int(world["lastEventIndex"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("world")
    parser.add_argument("--url", default="http://127.0.0.1:8080")
    options = parser.parse_args()

    world_url = f"{options.url}/v1/worlds/{options.world}"
    subscriber = Subscriber(get(world_url)["streams"]["websocket"])
    deaths = 0
    for event in follow(subscriber, EventLog(world_url)):
        deaths += event.type == events_pb2.Event.AGENT_DIED
        if event.type == events_pb2.Event.WORLD_DECIDED:
            print(f"decided at tick {event.tick}, after {deaths} deaths")
            break


if __name__ == "__main__":
    main()
