"""What changes and running worlds cost PostgreSQL, on loopback with default durability, and what forwarding adds."""

import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from serving import report

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cluster"))

from clients import Grpc  # noqa: E402
from harness import Server, duel  # noqa: E402
from rig import PROGRAMS, Cluster, Postgres, sql  # noqa: E402

BATCH_WORLDS = 256
RUNNING_WORLDS = 1000
SECONDS = 3
CHANGE = {"ticks": 0, "brief": True, "inputs": [{"damage": {"agents": {"ids": [1]}, "amount": 0.0001}}]}


def database_costs(postgres: Postgres) -> tuple[float, int]:
    """Processor seconds of its live processes, and bytes of write-ahead log, so far."""
    ticks = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = stat.read_text().rsplit(")", 1)[1].split()
        except OSError:
            continue
        if int(fields[1]) == postgres.process.pid:
            ticks += int(fields[11]) + int(fields[12])
    logged = sql(postgres.url, "SELECT pg_current_wal_lsn() - '0/0'")
    return ticks / os.sysconf("SC_CLK_TCK"), int(logged[0][0])


def repeat(work: Callable[[], object], seconds: float = SECONDS) -> list[float]:
    """How long each time took."""
    times, end = [], time.perf_counter() + seconds
    while (started := time.perf_counter()) < end:
        work()
        times.append(time.perf_counter() - started)
    return times


def measure_changes(server: Server, store: str, postgres: Postgres | None = None) -> None:
    with Grpc(server) as client:
        steps = [{"world": client.call("CreateWorld", scenario=duel()).id, **CHANGE} for _ in range(BATCH_WORLDS)]
        batch, step_one = client.request("BatchStepWorlds", {"requests": steps}), client.stub("StepWorld")
        step_all = client.stub("BatchStepWorlds")
        assert all(each.results[0].HasField("stamp") for each in step_all(batch).responses)
        times = repeat(lambda: step_one(batch.requests[0]), 1)
        report(len(times) / sum(times), "changes/s", f"{store}: durable changes, one at a time")
        before = database_costs(postgres) if postgres else (0, 0)
        times = repeat(lambda: step_all(batch))
        changes = len(times) * BATCH_WORLDS
        report(changes / sum(times), "changes/s", f"{store}: durable changes, {BATCH_WORLDS} worlds at a time")
        if postgres:
            seconds, logged = (now - then for now, then in zip(database_costs(postgres), before, strict=True))
            report(1e6 * seconds / changes, "us", "PostgreSQL: its processor time for one of those changes")
            report(logged / changes, "bytes", "PostgreSQL: its log for one of those changes")


def measure_running(node: Server, postgres: Postgres) -> None:
    """A running world stores its tick each second, and a checkpoint now and then."""
    with Grpc(node) as client:
        for _ in range(RUNNING_WORLDS):
            client.call("CreateWorld", scenario=duel(running=True, tickRate=10))
    before, commits, started = database_costs(postgres), node.metrics()["muster_store_commits_total"], time.monotonic()
    time.sleep(2 * SECONDS)
    elapsed, commits = time.monotonic() - started, node.metrics()["muster_store_commits_total"] - commits
    seconds, logged = (now - then for now, then in zip(database_costs(postgres), before, strict=True))
    what = f"{RUNNING_WORLDS} running worlds of 9 agents at 10 Hz"
    report(commits / elapsed, "commits/s", f"{what}: transactions")
    report(1e6 * seconds / elapsed / RUNNING_WORLDS, "us/s", f"{what}: PostgreSQL's processor time for each")
    report(logged / elapsed / RUNNING_WORLDS, "bytes/s", f"{what}: PostgreSQL's log for each")


def measure_forwarding(cluster: Cluster) -> None:
    name = cluster.nodes[0].create(duel()).id
    for node, what in [(cluster.owners()[name], "its owner"), (cluster.stranger_to(name), "another node")]:
        with Grpc(node) as client:
            get, request = client.stub("GetWorld"), client.request("GetWorld", {"world": name})
            times = repeat(lambda get=get, request=request: get(request), 1)
        report(1e6 * statistics.median(times), "us", f"GetWorld through {what}")


def main() -> None:
    if not PROGRAMS.exists():
        print(json.dumps({"benchmark": "postgres", "skipped": "no PostgreSQL; run deploy/install-packages cluster"}))
        return
    with (
        tempfile.TemporaryDirectory() as folder,
        Server("--store", Path(folder, "muster.db"), "--threads", 1) as server,
    ):
        measure_changes(server, "SQLite")
    with Postgres() as postgres:
        with Cluster(postgres.new_database(), 1) as cluster:
            measure_changes(cluster.nodes[0], "PostgreSQL", postgres)
        with Cluster(postgres.new_database(), 1) as cluster:
            measure_running(cluster.nodes[0], postgres)
        with Cluster(postgres.new_database(), 2) as cluster:
            measure_forwarding(cluster)


if __name__ == "__main__":
    main()
