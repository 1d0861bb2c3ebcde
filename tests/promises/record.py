"""Record this release in a folder of its own, for all later ones to be tested against. Run `make record-release`."""

import gzip
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import interface
from harness import BINARY, Server, muster
from rig import Postgres, dump
from stored import KEY, WAVE, answers, recorded

HERE = Path(__file__).resolve().parent
SCENARIO = HERE.parent / "determinism/everything.json"


def keep(folder, name, data):
    (folder / f"{name}.gz").write_bytes(gzip.compress(data, mtime=0))


def play(server, folder):
    world = server.create({**json.loads(SCENARIO.read_text()), "id": "kept", "labels": {"since": folder.name}})
    world.step(370)
    wave = world.post("/agents:spawn", WAVE, KEY)
    world.step(30)
    server.create({"id": "gone"})
    server.call("DELETE", "/v1/worlds/gone", None, KEY)
    return {"wave": wave, **answers(world)}


def record_sqlite(folder, scratch, env):
    with Server("--store", f"{scratch}/muster.db", env=env) as server:
        keep(folder, "answers.json", json.dumps(play(server, folder)).encode())
        for kind in ("snapshot", "history"):
            (folder / f"kept.{kind}").write_bytes(server.request("GET", f"/v1/worlds/kept/{kind}").body)
        # A copy of a live store has inputs after its last checkpoint, as one that a crash left does.
        subprocess.run([BINARY, "backup", "--store", f"{scratch}/muster.db", f"{scratch}/live.db"], check=True)
    keep(folder, "live.db", Path(scratch, "live.db").read_bytes())
    keep(folder, "stopped.db", Path(scratch, "muster.db").read_bytes())


def record_postgres(folder, env):
    with Postgres() as postgres:
        with Server("--store", postgres.url, env=env) as node:
            assert play(node, folder) == recorded(folder)
            keep(folder, "live.sql", dump(postgres.url))
        keep(folder, "stopped.sql", dump(postgres.url))


def main():
    folder = HERE / "releases" / muster("--version").stdout.split()[1]
    folder.mkdir(parents=True)
    shutil.copy(SCENARIO, folder / "scenario.json")
    with tempfile.TemporaryDirectory() as scratch:
        env = {"LD_PRELOAD": f"{scratch}/far_future.so"}
        subprocess.run(["cc", "-shared", "-fPIC", "-o", env["LD_PRELOAD"], HERE / "far_future.c"], check=True)
        record_sqlite(folder, scratch, env)
        record_postgres(folder, env)
    keep(folder, "schema.pb", interface.DESCRIPTOR_SET.read_bytes())
    for name, facts in interface.LISTS.items():
        (folder / f"{name}.txt").write_text("".join(f"{fact}\n" for fact in sorted(facts())))


if __name__ == "__main__":
    main()
