#!/usr/bin/python3
"""Steps many small worlds over gRPC, as a learner would: observe, act for each agent, collect rewards, reset.

    protoc -Iproto --python_out=build proto/muster/v1/*.proto
    PYTHONPATH=build examples/batch_learning.py [--address 127.0.0.1:50051] [--worlds 256] [--steps 200]

Team 1 is ours, and team 2 fights by itself. Half of the worlds try each of two policies.
"""

import argparse
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import grpc
from google.protobuf import json_format, symbol_database  # type: ignore[import]
from muster.v1 import muster_pb2, world_pb2

OURS, THEIRS = 1, 2
TICKS_PER_STEP = 10
EPISODE_TICKS = 900

SCENARIO: dict[str, Any] = {
    "ephemeral": True,  # Nothing is written to the store.
    "idleTimeout": 60,  # Should this script die, its worlds go too.
    "labels": {"experiment": "batch-learning"},
    "terrain": {"width": 32, "height": 32},
    "templates": [{"id": "bowman", "extends": "archer", "health": {"max": 40}, "attack": {"critChance": 0.1}}],
    "spawns": [
        {"template": "bowman", "team": OURS, "count": 8, "columns": 2, "jitter": 0.5, "at": {"x": 12, "y": 16}},
        {"template": "bowman", "team": THEIRS, "count": 8, "columns": 2, "jitter": 0.5, "at": {"x": 20, "y": 16}},
    ],
}

# From a frame's agent columns, the row of one of ours and the rows of the enemies, to the row of its target.
Policy = Callable[[Any, int, list[int]], int]


def weakest(agents: Any, row: int, enemies: list[int]) -> int:
    return min(enemies, key=lambda enemy: (agents.health[enemy], agents.id[enemy]))


def nearest(agents: Any, row: int, enemies: list[int]) -> int:
    return min(enemies, key=lambda enemy: math.hypot(agents.x[enemy] - agents.x[row], agents.y[enemy] - agents.y[row]))


class Client:
    def __init__(self, address: str) -> None:
        self.channel = grpc.insecure_channel(address)

    def start(self, method: str, request: Any) -> grpc.Future:
        answer = muster_pb2.DESCRIPTOR.services_by_name["Muster"].methods_by_name[method].output_type
        parse = symbol_database.Default().GetSymbol(answer.full_name).FromString
        stub = self.channel.unary_unary(f"/muster.v1.Muster/{method}", type(request).SerializeToString, parse)
        return stub.future(request)

    def call_all(self, method: str, requests: list[Any]) -> list[Any]:
        return [future.result() for future in [self.start(method, request) for request in requests]]


@dataclass
class Environment:
    world: str
    policy: Policy
    agents: Any = None  # The latest observation, or None at the start of an episode.
    score: float = 0
    rewards: list[float] = field(default_factory=list)
    wins: list[bool] = field(default_factory=list)

    def ask(self, request: Any) -> None:
        """Fills in this world's step. The first of an episode runs no tick, and only looks."""
        request.world, request.brief, request.until_decided = self.world, True, True
        request.ticks = 0 if self.agents is None else TICKS_PER_STEP
        request.view.columns.extend(["x", "y", "team", "health"])
        if self.agents is None:
            return
        teams = list(self.agents.team)
        enemies = [row for row, team in enumerate(teams) if team == THEIRS]
        request.actions.commands.append("attack")
        for row in (row for row, team in enumerate(teams) if team == OURS):
            request.actions.agent.append(self.agents.id[row])
            request.actions.target.append(self.agents.id[self.policy(self.agents, row, enemies)])

    def hear(self, response: Any) -> bool:
        """Takes the step's answer, and returns whether the episode is over."""
        for status in [response.status, *(result.error for result in response.results)]:
            if status.code != 0:
                raise RuntimeError(f"{self.world}: {status.message}")
        ours = next(team for team in response.world.teams if team.team == OURS)
        score = ours.damage_dealt - ours.damage_taken
        self.rewards.append(score - self.score)
        self.score, self.agents = score, response.frame.agents
        if not response.world.decided and response.world.tick < EPISODE_TICKS:
            return False
        self.wins.append(OURS in response.world.winners)
        self.score, self.agents = 0, None
        return True


def play(client: Client, environments: list[Environment], steps: int) -> None:
    seeds = iter(range(len(environments), 1 << 62))
    for _ in range(steps):
        batch = world_pb2.BatchStepWorldsRequest()
        for each in environments:
            each.ask(batch.requests.add())
        responses = client.start("BatchStepWorlds", batch).result().responses
        over = [each for each, response in zip(environments, responses, strict=True) if each.hear(response)]
        client.call_all(
            "ResetWorld", [world_pb2.ResetWorldRequest(world=each.world, seed=next(seeds)) for each in over]
        )


def report(environments: list[Environment], policy: Policy) -> None:
    tried = [each for each in environments if each.policy is policy]
    wins = [won for each in tried for won in each.wins]
    rewards = [reward for each in tried for reward in each.rewards]
    print(
        f"{policy.__name__}: won {sum(wins)} of {len(wins)} episodes, reward {sum(rewards) / len(rewards):.2f} a step"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--address", default="127.0.0.1:50051")
    parser.add_argument("--worlds", type=int, default=256)
    parser.add_argument("--steps", type=int, default=200)
    options = parser.parse_args()

    client, policies = Client(options.address), [weakest, nearest]
    scenarios = [{"scenario": {**SCENARIO, "seed": seed}} for seed in range(options.worlds)]
    worlds = client.call_all(
        "CreateWorld", [json_format.ParseDict(s, world_pb2.CreateWorldRequest()) for s in scenarios]
    )
    environments = [Environment(world.id, policies[index % 2]) for index, world in enumerate(worlds)]
    started = time.monotonic()
    try:
        play(client, environments, options.steps)
    finally:
        client.call_all("DeleteWorld", [world_pb2.DeleteWorldRequest(world=world.id) for world in worlds])
    print(f"{options.worlds * options.steps / (time.monotonic() - started):.0f} steps a second")
    for policy in policies[: options.worlds]:
        report(environments, policy)


if __name__ == "__main__":
    main()
