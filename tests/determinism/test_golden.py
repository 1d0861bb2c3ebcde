"""One scenario gives one hash from every compiler, optimisation level, vector width, storage order and processor."""

import os
import subprocess
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2, json_format, message_factory

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
TICKS = 600
# A released version's hash never changes. The newest one's changes with its rules, until they are released.
GOLDEN = {
    HERE.parent / "promises/rules/1/everything.json": "d31d78fb63c65ec1",
    HERE / "everything.json": "1593fccd12e74ccb",
}
BUILDS = {
    "gcc-O2": [BUILD / "checked/golden"],
    "gcc-O0": [BUILD / "gcc-O0/golden"],
    "clang-O2": [BUILD / "clang-O2/golden"],
    "clang-O0": [BUILD / "clang-O0/golden"],
    "arm64": ["qemu-aarch64", BUILD / "arm64/golden"],
}


@pytest.fixture(scope="module", params=GOLDEN, ids=lambda path: path.parent.name)
def source(request):
    return request.param


@pytest.fixture(scope="module")
def scenario_type():
    files = descriptor_pb2.FileDescriptorSet.FromString((BUILD / "generated/schema.pb").read_bytes()).file
    return message_factory.GetMessages(files)["muster.v1.Scenario"]


@pytest.fixture(scope="module")
def scenario(source, scenario_type, tmp_path_factory):
    message = scenario_type()
    path = tmp_path_factory.mktemp("golden") / "everything.pb"
    path.write_bytes(json_format.Parse(source.read_text(), message).SerializeToString())
    return os.fspath(path)


@pytest.mark.parametrize("build", BUILDS)
def test_every_build_gives_the_golden_hash_however_it_is_run(build, source, scenario):
    printed = subprocess.run([*BUILDS[build], scenario, str(TICKS)], check=True, stdout=subprocess.PIPE, text=True)
    hashes = dict(line.split() for line in printed.stdout.splitlines())
    assert {"scalar", "shuffled", "restored"} <= hashes.keys()
    assert hashes == dict.fromkeys(hashes, GOLDEN[source])
