"""Programs written against a release keep working, and what it stored opens whole. Never edit releases/."""

import gzip
import json
from pathlib import Path

import interface
import pytest
from harness import Server, muster
from stored import KEY, WAVE, answers

RELEASES = sorted(Path(__file__).with_name("releases").iterdir())


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def unpacked(release, name, folder):
    (folder / name).write_bytes(gzip.decompress((release / f"{name}.gz").read_bytes()))
    return folder / name


def recorded(release):
    return json.loads(gzip.decompress((release / "answers.json.gz").read_bytes()))


def narrowed(now, then):
    """Leave out the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: narrowed(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [narrowed(*pair) for pair in zip(now, then, strict=True)]
    return now


def has_same_rules(server, release):
    return server.call("GET", "/v1/server")["rulesVersion"] == recorded(release)["rules"]["rulesVersion"]


def check_whole(server, world, release):
    then, now = recorded(release), answers(world)
    for kind in now.keys() - ({"rules"} if not has_same_rules(server, release) else set()):
        assert narrowed(now[kind], then[kind]) == then[kind], kind
    assert world.step(100)["tick"] == then["world"]["tick"] + 100


def test_this_release_is_recorded():
    assert muster("--version").stdout.split()[1] in [folder.name for folder in RELEASES]


def test_every_field_value_method_and_route_is_kept(release, tmp_path):
    then = interface.schema_facts(unpacked(release, "schema.pb", tmp_path))
    assert len(then) > 500
    assert then - interface.schema_facts(interface.DESCRIPTOR_SET) == set()


@pytest.mark.parametrize("kind", ["flags", "symbols", "declarations"])
def test_every_flag_and_function_is_kept(release, kind):
    then = set((release / f"{kind}.txt").read_text().splitlines())
    assert len(then) > 50
    assert then - getattr(interface, kind)() == set()


def test_its_store_opens_whole(release, tmp_path):
    with Server("--store", unpacked(release, "stopped.db", tmp_path)) as server:
        world = server.world("kept")
        assert world.get()["labels"] == {"since": release.name}
        assert world.post("/agents:spawn", WAVE, KEY) == recorded(release)["wave"]
        check_whole(server, world, release)


def test_the_inputs_after_its_last_checkpoint_are_replayed(release, tmp_path):
    with Server("--store", unpacked(release, "live.db", tmp_path)) as server:
        world, then = server.world("kept"), recorded(release)["world"]
        assert (world.get()["tick"], world.get()["sequence"]) == (then["tick"], then["sequence"])
        if has_same_rules(server, release):
            check_whole(server, world, release)


def test_its_snapshot_opens_whole(release):
    with Server() as server:
        server.call("POST", "/v1/worlds:import?id=kept", (release / "kept.snapshot").read_bytes())
        check_whole(server, server.world("kept"), release)


def test_its_history_replays_or_is_refused_for_its_rules(release):
    done = muster("replay", release / "kept.history")
    with Server() as server:
        if has_same_rules(server, release):
            assert recorded(release)["rules"]["hash"] in done.stdout
        else:
            assert "rules" in done.stderr


def test_its_scenario_runs(release):
    assert muster("run", release / "scenario.json", "--ticks", 30).returncode == 0
