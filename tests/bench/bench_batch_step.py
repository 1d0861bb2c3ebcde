"""256 worlds of 16 agents, stepped from Python's grpcio by one BatchStepWorlds and by one StepWorld a world."""

import statistics
import time

from serving import report

# isort: split
from clients import Grpc
from harness import Server, duel

WORLDS = 256
ROUNDS = 15
STEPS = {
    "a plain step": {},
    "with actions and a view, brief": {
        "brief": True,
        "actions": {"agent": list(range(1, 9)), "commands": ["attack"], "target": list(range(9, 17))},
        "view": {"columns": ["x", "y", "team", "health"]},
    },
}


def seconds_of(work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def compare(client: Grpc, names: list[str], what: str, step: dict) -> None:
    """Both ways include the client's own encoding and decoding."""
    batch = client.request("BatchStepWorlds", {"requests": [{"world": name, **step} for name in names]})
    step_one, step_all = client.stub("StepWorld"), client.stub("BatchStepWorlds")
    assert all(response.status.code == 0 for response in step_all(batch).responses)
    singly, together = [], []
    for _ in range(ROUNDS):
        singly.append(seconds_of(lambda: [step_one(request) for request in batch.requests]))
        together += [seconds_of(lambda: step_all(batch)) for _ in range(3)]
    report(WORLDS / statistics.median(singly), "steps/s", f"{what}: one call a world")
    report(WORLDS / statistics.median(together), "steps/s", f"{what}: one batch")
    report(statistics.median(singly) / statistics.median(together), "times", f"{what}: the batch's gain", atLeast=10)


def main() -> None:
    with Server() as server, Grpc(server) as client:
        scenarios = [duel(8, 8, seed=seed, ephemeral=True) for seed in range(WORLDS)]
        names = [client.call("CreateWorld", scenario=scenario).id for scenario in scenarios]
        for what, step in STEPS.items():
            compare(client, names, what, step)
            for name in names:
                client.call("ResetWorld", world=name)


if __name__ == "__main__":
    main()
