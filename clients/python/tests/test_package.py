"""The package as it is installed, its examples, and its pages of the manual."""

import ctypes
import os
import re
import subprocess
import sys
from pathlib import Path

import muster
import pytest
from harness import ROOT, Server
from muster import _native
from PIL import Image

STRUCTS = {
    "mu_error": _native.Error,
    "mu_world_def": _native.WorldDef,
    "mu_host": _native.Host,
    "mu_bytes": _native.Bytes,
    "mu_column": _native.Column,
    "mu_frame": _native.Frame,
    "mu_envs_def": _native.EnvsDef,
    "mu_envs_shape": _native.EnvsShape,
    "mu_envs_buffers": _native.EnvsBuffers,
    "mu_plan_assignees": _native.PlanAssignees,
    "mu_plan_targets": _native.PlanTargets,
    "mu_plan_pairs": _native.PlanPairs,
    "mu_plan_request": _native.PlanRequest,
    "mu_plan_answer": _native.PlanAnswer,
}
ONLY_NUMPY = """
import sys
for name in ("grpc", "google", "PIL", "gymnasium", "pettingzoo"):
    sys.modules[name] = None
import muster
muster.VectorEnv("3m").reset()
for use in (muster.Client, lambda: muster.parallel_env("3m"), lambda: muster.draw_frame(muster.World("3m"))):
    try:
        use()
    except ModuleNotFoundError as missing:
        print(missing)
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libprotobuf-c" in line or "libgrpc" in line})
"""


def python(*words, folder, program=sys.executable, **more):
    return subprocess.run(
        [program, *map(str, words)], cwd=folder, check=True, text=True, stdout=subprocess.PIPE, **more
    ).stdout


def test_the_structs_are_laid_out_as_the_headers_say():
    lines = ['#include "muster/muster.h"']
    for name, struct in STRUCTS.items():
        relation = ">=" if name == "mu_frame" else "=="  # It is the engine's, and only its start is read.
        lines.append(f'_Static_assert(sizeof({name}) {relation} {ctypes.sizeof(struct)}, "{name}");')
        for member, _ in struct._fields_:
            lines.append(f'_Static_assert(offsetof({name}, {member}) == {getattr(struct, member).offset}, "{member}");')
    compiler = ["cc", "-fsyntax-only", "-Isim/include", "-Iproto/include", "-xc", "-"]
    assert subprocess.run(compiler, cwd=ROOT, input="\n".join(lines), text=True).returncode == 0


def test_it_needs_only_numpy_carries_its_libraries_and_names_a_missing_extra(tmp_path):
    *missing, loaded = python("-c", ONLY_NUMPY, folder=tmp_path).splitlines()
    assert [re.findall(r"\[(\w+)\]", line) for line in missing] == [["client"], ["pettingzoo"], ["pictures"]]
    assert Path(loaded).parent == _native.FOLDER and (Path(muster.__file__).parent / "py.typed").exists()


@pytest.mark.skipif("MUSTER_GIT_INSTALL" not in os.environ, reason="it compiles the engine; set MUSTER_GIT_INSTALL=1")
def test_pip_installs_it_from_a_git_url(tmp_path):
    clean = {"PATH": os.environ["PATH"], "OPTIMISE": "-O0"}  # It compiles sooner, and gives the same hash.
    python("-m", "venv", "--system-site-packages", "venv", folder=tmp_path, env=clean)
    inside = {"program": tmp_path / "venv/bin/python", "folder": tmp_path, "env": clean}
    url = f"git+file://{ROOT}#subdirectory=clients/python"
    python("-m", "pip", "install", "--no-index", "--no-build-isolation", url, **inside)
    assert python("-c", "import muster; print(muster.World('3m').hash)", **inside).strip() == muster.World("3m").hash


def test_a_few_updates_of_training_raise_the_return_and_leave_pictures(tmp_path):
    printed = python(ROOT / "examples/train.py", "--updates", 8, "--envs", 32, "--episodes", 4, folder=tmp_path)
    returns = [float(each) for each in re.findall(r"return +([\d.]+)", printed)]
    assert returns[-1] > returns[0] + 1
    for name in ("curve.png", "episode.png", "episode.gif"):
        with Image.open(tmp_path / "runs" / name) as picture:
            assert len(picture.convert("RGB").getcolors(1 << 16)) > 2


def test_a_scripted_policy_beats_a_random_one(tmp_path):
    row = python(ROOT / "examples/scripted.py", "3m", "--episodes", 20, folder=tmp_path).splitlines()[-1]
    random, _, weakest, _ = map(int, re.findall(r"(\d+)%", row))
    assert random == 0 < weakest


@pytest.mark.parametrize("page", ["python.md", "environments.md"])
def test_the_manuals_python_runs(page, tmp_path):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)
    assert blocks
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    with Server() as server:
        python("-c", "".join(blocks).replace("localhost:50051", server.grpc_address), folder=tmp_path)
