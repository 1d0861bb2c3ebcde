"""Record this release in a folder of its own, for all later ones to be tested against. Run `make record-release`."""

import gzip
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import interface
from harness import BINARY, Server
from stored import KEY, WAVE, answers

HERE = Path(__file__).resolve().parent
SCENARIO = HERE.parent / "determinism/everything.json"


def keep(folder, name, data):
    (folder / f"{name}.gz").write_bytes(gzip.compress(data, mtime=0))


def main():
    with tempfile.TemporaryDirectory() as scratch, Server("--store", f"{scratch}/muster.db") as server:
        folder = HERE / "releases" / server.call("GET", "/v1/server")["version"]
        folder.mkdir(parents=True)
        shutil.copy(SCENARIO, folder / "scenario.json")
        world = server.create({**json.loads(SCENARIO.read_text()), "id": "kept", "labels": {"since": folder.name}})
        world.step(370)
        wave = world.post("/agents:spawn", WAVE, KEY)
        world.step(30)
        keep(folder, "answers.json", json.dumps({"wave": wave, **answers(world)}).encode())
        for kind in ("snapshot", "history"):
            (folder / f"kept.{kind}").write_bytes(server.request("GET", f"/v1/worlds/kept/{kind}").body)
        # A copy of a live store has inputs after its last checkpoint, as one that a crash left does.
        subprocess.run([BINARY, "backup", "--store", f"{scratch}/muster.db", f"{scratch}/live.db"], check=True)
        server.stop()
        keep(folder, "live.db", Path(scratch, "live.db").read_bytes())
        keep(folder, "stopped.db", Path(scratch, "muster.db").read_bytes())
    keep(folder, "schema.pb", interface.DESCRIPTOR_SET.read_bytes())
    for name in ("flags", "symbols", "declarations"):
        (folder / f"{name}.txt").write_text("".join(f"{fact}\n" for fact in sorted(getattr(interface, name)())))


if __name__ == "__main__":
    main()
