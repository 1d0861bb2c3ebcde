"""The optimal allocator against SciPy's linear_sum_assignment, on 1,000 agents among 1,000 posts.

Muster's time is a whole ReplanSession over HTTP, scoring included. SciPy is handed its cost matrix ready made.
"""

import math
import statistics
import time

import numpy
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from serving import report

# isort: split
from harness import Server, World, at

COUNT = 1000
SIDE = 100
LAYOUTS = 5
ROUNDS = 5


def post_guards(server: Server, agents: numpy.ndarray, posts: numpy.ndarray) -> World:
    """The posts are agents, which keeps the session's answer short."""
    world = server.create({"ephemeral": True, "tactics": {"maxAssigneesPerTarget": 1}})
    for team, places in ((1, agents), (2, posts)):
        world.spawn("soldier", team, positions=[at(x, y) for x, y in places.tolist()])
    plan = {"batches": [{"intent": "Intent.Hold", "allocator": {"optimal": {}}}]}
    sources = {"assigneeSources": [{"team": {}}], "targetSources": [{"team": {"team": 2}}]}
    world.post("/sessions", {"id": "guard", "team": 1, "plan": plan, **sources})
    return world


def race(server: Server, seed: int) -> tuple[float, float]:
    """Returns Muster's seconds and SciPy's."""
    agents, posts = numpy.random.default_rng(seed).uniform(1, SIDE, (2, COUNT, 2)).astype(numpy.float32)
    world, costs = post_guards(server, agents, posts), cdist(agents, posts)
    ours, theirs = [], []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        world.post("/sessions/guard:replan")
        halfway = time.perf_counter()
        rows, columns = linear_sum_assignment(costs)
        theirs.append(time.perf_counter() - halfway)
        ours.append(halfway - started)
    scores = [each["commandScore"] for each in world.all("assignments")]
    assert len(scores) == COUNT and math.isclose(-sum(scores), costs[rows, columns].sum(), rel_tol=1e-6)
    world.delete()
    return statistics.median(ours), statistics.median(theirs)


def main() -> None:
    with Server() as server:
        ours, theirs = map(statistics.mean, zip(*(race(server, seed) for seed in range(LAYOUTS)), strict=True))
    report(1000 * ours, "ms", "optimal, 1,000 x 1,000 intermixed")
    report(1000 * theirs, "ms", "SciPy's linear_sum_assignment, which reaches the same total")
    report(ours / theirs, "x", "optimal's time against SciPy's", atMost=0.5)


if __name__ == "__main__":
    main()
