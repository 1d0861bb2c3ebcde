"""PostgreSQL as a store: the conformance tests, moving in and out, and what is refused."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import BINARY, PATIENCE, ROOT, Server, duel, environment, eventually, muster
from rig import PASSWORD, Cluster, Postgres, dump, free_port, proxy_to, psql, sql, status_of

ANY_PORTS = ["--http", "127.0.0.1:0", "--grpc", "127.0.0.1:0", "--nng", "off", "--ws", "off"]


def test_it_passes_the_same_store_tests_as_sqlite(postgres: Postgres) -> None:
    command = [Path(BINARY).with_name("unit"), "test_store"]
    subprocess.run(command, env=environment(MUSTER_TEST_POSTGRES=postgres.url), check=True, timeout=PATIENCE)
    assert sql(postgres.url, "SELECT count(*) > 0 FROM conformance.muster_shelves") == [["t"]]


def test_a_backup_moves_a_sqlite_store_in_and_a_live_cluster_out(database: str, tmp_path: Path) -> None:
    with Server("--store", tmp_path / "old.db") as old:
        world = old.create(duel(id="moved", labels={"from": "sqlite"}))
        hashes = [world.step(20)["hash"], world.step(20)["hash"]]
    moved = muster("backup", "--store", tmp_path / "old.db", database)
    assert moved.returncode == 0 and "copied 1 world" in moved.stdout and PASSWORD not in moved.stdout
    assert "already holds worlds" in muster("backup", "--store", tmp_path / "old.db", database).stderr
    with Cluster(database, 1) as cluster:
        node = cluster.nodes[0]
        assert [each["labels"] for each in node.call("GET", "/v1/worlds")["worlds"]] == [{"from": "sqlite"}]
        assert node.world("moved").hash() == hashes[1]
        assert node.world("moved").post(":fork", {"tick": 20})["hash"] == hashes[0]
        latest = node.world("moved").step(5)["hash"]
        assert muster("replay", "--store", database, "moved").returncode == 0
        assert muster("backup", "--store", database, tmp_path / "new.db").returncode == 0
    with Server("--store", tmp_path / "new.db") as new:
        assert new.world("moved").hash() == latest


def test_a_database_that_a_node_has_used_takes_a_backup_once_its_tables_are_dropped(
    database: str, tmp_path: Path
) -> None:
    with Server("--store", tmp_path / "old.db") as old, Cluster(database, 1):
        old.create(duel())
    assert "a server has already used" in muster("backup", "--store", tmp_path / "old.db", database).stderr
    sql(database, "DROP TABLE muster_format, muster_worlds, muster_shelves, muster_nodes, muster_leases")
    assert "copied 1 world" in muster("backup", "--store", tmp_path / "old.db", database).stdout


def test_a_node_on_a_restored_dump_never_calls_the_cluster_that_was_dumped(postgres: Postgres) -> None:
    with Cluster(postgres.restore(b""), 1, "--lease-seconds", 2) as original:
        world = original.nodes[0].create(duel())
        url = postgres.restore(dump(original.url))
        eventually(lambda: sql(url, "SELECT 1 FROM muster_nodes WHERE expires < now()"))
        with Cluster(url, 0, "--lease-seconds", 2) as copy:
            assert copy.add().world(world.id).step(5)["tick"] == 5
        assert world.get()["tick"] == 0


@pytest.mark.parametrize(
    ("url", "complaint"),
    [
        ("postgresql://muster:wrong-secret@127.0.0.1:{port}/postgres", "authentication failed"),
        ("postgresql://muster:a-secret@127.0.0.1:{closed}/postgres", "refused"),
        ("postgresql://muster:a-secret%zz@127.0.0.1:{port}/postgres", "is not like postgresql://"),
        ("postgresql://muster:a@secret@127.0.0.1:{port}/postgres", "write @ as %40"),
        ("postgresql://muster:secret/x@127.0.0.1:{port}/postgres", "write @ as %40"),
        ("postgresql:/muster:a-secret@127.0.0.1:{port}/postgres", "is not like postgresql://"),
        ("postgress://muster:a-secret@127.0.0.1:{port}/postgres", "is not like postgresql://"),
        ("host=127.0.0.1 port={port} password=a-secret", "is not like postgresql://"),
    ],
)
def test_a_url_that_does_not_work_is_explained_without_its_password(
    postgres: Postgres, url: str, complaint: str
) -> None:
    with_ports = url.format(port=postgres.port, closed=free_port())
    refused = muster("serve", *ANY_PORTS, "--store", with_ports)
    assert refused.returncode == 1 and complaint in refused.stderr
    assert "secret" not in refused.stdout + refused.stderr


def test_a_database_that_is_empty_or_from_a_newer_release_is_named_as_such(database: str, tmp_path: Path) -> None:
    assert "holds no Muster store" in muster("backup", "--store", database, tmp_path / "copy.db").stderr
    with Cluster(database, 1):
        sql(database, "UPDATE muster_format SET version = 2")
    for command in (["serve", *ANY_PORTS], ["backup", tmp_path / "copy.db"]):
        refused = muster(*command, "--store", database)
        assert refused.returncode == 1 and "format 2, and this release reads up to 1; use a newer" in refused.stderr
    sql(database, "DELETE FROM muster_format")
    assert "muster_format is empty" in muster("serve", *ANY_PORTS, "--store", database).stderr
    assert "--grpc cannot be off" in muster("serve", *ANY_PORTS, "--grpc", "off", "--store", database).stderr


def test_nodes_that_start_together_on_a_new_database_load_a_scenario_once(database: str) -> None:
    with Cluster(database, 0, "--lease-seconds", 3) as cluster, ThreadPoolExecutor() as threads:
        nodes = list(threads.map(lambda _: cluster.add("--load", ROOT / "examples/ford.json"), range(3)))
        assert sum("made a world" in node.log() for node in nodes) == 1
        assert [node.call("GET", "/v1/worlds")["totalSize"] for node in nodes] == [1, 1, 1]


def test_a_write_is_refused_by_the_fence_even_while_the_node_believes_in_its_lease(database: str) -> None:
    with Cluster(database, 1) as cluster:
        world = cluster.nodes[0].create(duel())
        before = world.step(3)
        sql(database, "UPDATE muster_worlds SET fence = fence + 1 WHERE name NOT LIKE '(%'")
        assert "passed to another owner" in world.refusal("POST", ":step", {"ticks": 1})["message"]
        assert eventually(lambda: world.client.request("GET", world.path).status == 200)
        assert (world.get()["tick"], world.hash()) == (3, before["hash"])


def test_a_deletion_that_the_fence_refused_is_not_remembered_as_done(database: str) -> None:
    with Cluster(database, 1) as cluster:
        node, key = cluster.nodes[0], {"Idempotency-Key": "k"}
        world = node.create(duel())
        sql(database, "UPDATE muster_worlds SET fence = fence + 1 WHERE name NOT LIKE '(%'")
        assert "passed to another owner" in node.refusal("DELETE", world.path, None, key)["message"]
        eventually(lambda: node.request("DELETE", world.path, None, key).status == 200)
        assert world.refusal("GET", "")["status"] == "NOT_FOUND"


def test_a_node_lets_go_of_a_world_whose_lease_went_behind_its_back(database: str) -> None:
    """As when a release that it gave up on lands late. The fence alone would leave it showing the past."""
    with Cluster(database, 1, "--lease-seconds", 3) as cluster:
        former = cluster.nodes[0]
        world, kept, other = former.create(duel()), former.create(duel()), cluster.add()
        heir = f"SELECT id FROM muster_nodes WHERE address = '{other.grpc_address}'"
        sql(database, f"UPDATE muster_leases SET node = ({heir}) WHERE name = '{world.id}'")
        assert other.world(world.id).step(4)["tick"] == 4
        eventually(lambda: status_of(former, world.path) == 200 and world.get()["tick"] == 4)
        assert kept.get()["epoch"] == 1


def test_a_commit_that_was_given_up_on_cannot_land_later(database: str, tmp_path: Path) -> None:
    """A lock holds the commit while its connection is cut. The world goes back, so that commit must be dead."""
    port, waiting = free_port(), "SELECT 1 FROM pg_locks WHERE NOT granted"
    with Cluster(database, 0) as cluster, subprocess.Popen(psql(database), stdin=subprocess.PIPE, text=True) as holder:
        with proxy_to(database, tmp_path, port) as (_, by_proxy):
            node = cluster.add("--store", by_proxy)
            world = node.create(duel())
            print("BEGIN; LOCK muster_shelves IN SHARE MODE;", file=holder.stdin, flush=True)
            eventually(lambda: sql(database, "SELECT 1 FROM pg_locks WHERE mode = 'ShareLock' AND relation > 0"))
            step = node.send("POST", world.path + ":step", {"ticks": 7})
            eventually(lambda: sql(database, waiting))
        assert step.getresponse().status == 503 and sql(database, waiting)
        with proxy_to(database, tmp_path, port):
            eventually(lambda: node.request("GET", world.path + "/frame").status == 200)
            holder.communicate("COMMIT;")
            assert world.get()["tick"] == 0 and sql(database, "SELECT max(tick) FROM muster_shelves") == [["0"]]
            assert world.step(2)["tick"] == 2
            assert muster("replay", "--store", database, world.id).returncode == 0
