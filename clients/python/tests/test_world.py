"""Worlds, the planner, pictures and scenario files."""

import copy
import json
import pickle

import muster
import numpy as np
import pytest
from harness import ROOT, example, run_offline
from harness import muster as command
from PIL import Image
from test_elevation_file import COLOUR, SAVED, png

MIRROR = ROOT / "examples/mirror.json"


@pytest.mark.parametrize("name", muster.scenarios.names())
def test_a_built_in_scenario_has_its_credit_and_the_hash_that_muster_run_gives(name):
    scenario = muster.scenarios.load(name)
    world = muster.World(name, seed=2**64 - 1)
    world.step(20)
    assert world.hash == run_offline(scenario, "--ticks", 20, "--seed", 2**64 - 1)[0]["hash"]
    assert "SMAClite" in scenario["labels"]["credit"]


def test_a_frame_has_the_apis_columns_as_arrays_by_rising_id():
    world = muster.World("MMM2")
    world.step(100)
    names = ["default", "shield", "rotation", "attributes.energy"]
    frame = world.frame(names)
    from_json = muster.Frame.from_message(world.read("GetFrame", view={"columns": names}))
    assert set(frame) == set(from_json) and frame.tick == 100
    for name in frame:
        assert frame[name].dtype == from_json[name].dtype and np.array_equal(frame[name], from_json[name])
    assert (np.diff(frame["id"].astype(int)) > 0).all() and frame["rotation"].shape == (len(frame["id"]), 4)
    assert frame.templates[frame["template"][0]] == "medivac" and frame["attributes.energy"][0] > 50
    assert len(muster.World("3m").frame(visible_to=1)["x"]) == 3
    assert muster.World({}).frame()["x"].shape == (0,)


def test_inputs_take_numpy_values_and_a_refusal_has_musters_message():
    world = muster.World({})
    assert world.submit({"spawn": {"template": "soldier", "count": np.int64(3)}})["firstId"] == 1
    assert world.submit({"actions": {"agent": np.arange(1, 4), "commands": ["stop"]}})["count"] == 3
    with pytest.raises(muster.MusterError, match="solder") as refusal:
        world.submit({"spawn": {"template": "solder"}})
    assert (refusal.value.status, refusal.value.field) == ("INVALID_ARGUMENT", "spawn.template")
    with pytest.raises(muster.MusterError, match="spawn.at.x"):
        world.submit({"spawn": {"template": "soldier", "at": {"x": np.nan}}})
    for ticks, fault in ((-1, ValueError), (2**32, ValueError), (1.5, TypeError)):
        with pytest.raises(fault, match="ticks"):
            world.step(ticks)
    world.close()
    with pytest.raises(muster.MusterError, match="closed"):
        world.step()


def test_a_copy_foresees_its_original_unless_it_is_reseeded():
    world = muster.World(MIRROR)
    world.step(30)
    same = [world.copy(), copy.deepcopy(world), pickle.loads(pickle.dumps(world)), world.copy(into=muster.World("3m"))]
    reseeded = [world.copy(seed=7), world.copy(seed=7, into=world.copy())]
    for each in (world, *same, *reseeded):
        each.step(9000, until_decided=True)
    assert world.decided and world.tick < 9000 and len(world.winners) <= 1
    assert {each.hash for each in same} == {world.hash}
    assert reseeded[0].hash == reseeded[1].hash and reseeded[0].describe()["teams"] != world.describe()["teams"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_scenario_file_and_its_map_are_read_however_they_were_saved(tmp_path, encoding):
    (tmp_path / "a.map").write_text("type octile\nheight 2\nwidth 3\nmap\n.@.\n...\n", encoding, newline="\r\n")
    (tmp_path / "a.json").write_text('{\n"terrain": {"mapFile": "a.map"}}\n', encoding, newline="\r\n")
    terrain = muster.World(tmp_path / "a.json").terrain()
    assert (terrain["width"], terrain["height"]) == (3, 2) and terrain["blocked"]


@pytest.mark.parametrize(
    ("saved", "complaint"),
    [
        (b"", "not JSON"),
        (b'{"seed": 1,}', "line 1"),
        (b'{"seed": 1, "seed": 2}', "twice"),
        (b"[]", "object"),
        (b'{"id": "\xe9"}', "UTF-8"),
    ],
)
def test_a_bad_scenario_file_is_named_with_its_fault(tmp_path, saved, complaint):
    (tmp_path / "bad.json").write_bytes(saved)
    with pytest.raises(muster.MusterError, match=f"bad.json.*{complaint}"):
        muster.World(tmp_path / "bad.json")


def test_an_unknown_name_lists_the_built_in_ones():
    with pytest.raises(muster.MusterError, match="2s3z, 3m"):
        muster.World("3M")


def test_the_optimal_allocator_beats_the_greedy_one_and_a_keep_bonus_holds():
    assignees, targets = np.array([[0, 0], [3, 0], [50, 0]]), [[2, 0], [6, 0]]
    assert muster.plan(assignees, targets, capacity=1, allocator="greedy").target.tolist() == [1, 0, -1]
    best = muster.plan(assignees, targets, capacity=1, allocator="optimal", explain=[2])
    assert best.target.tolist() == [0, 1, -1] and best.commands[best.command[0]] == "attack" and best.explanations
    assert muster.plan(assignees, targets, previous=best, keep_bonus=5).target.tolist() == [0, 1, 1]
    assert muster.plan(assignees, targets, scores=[[0, 99], [0, 0], [99, 0]]).target.tolist() == [1, 0, 0]
    assert muster.plan(assignees, []).target.tolist() == [-1] * 3 and muster.plan([], targets).target.size == 0


@pytest.mark.parametrize(
    ("more", "fault"),
    [
        ({"capacity": [1]}, ValueError),
        ({"capacity": 1.5}, TypeError),
        ({"capacity": 2**40}, ValueError),
        ({"scores": [[1]]}, ValueError),
        ({"target_kinds": [0, 5]}, muster.MusterError),
        ({"target_scores": [np.nan, 0]}, muster.MusterError),
        ({"allocator": "best"}, muster.MusterError),
    ],
)
def test_a_bad_plan_raises(more, fault):
    with pytest.raises(fault):
        muster.plan([[0, 0]], [[1, 0], [2, 0]], **more)


def test_a_picture_has_north_up_with_its_walls_and_teams():
    wall = {"box": {"min": {"x": 100, "y": -10}, "max": {"x": 104, "y": -6}}}
    terrain = {"origin": {"x": 100, "y": -10}, "width": 20, "height": 10, "obstacles": [wall]}
    world = muster.World(
        {"terrain": terrain, "spawns": [{"template": "soldier", "team": 2, "at": {"x": 115, "y": -2}}]}
    )
    picture = muster.draw_frame(world, size=400)
    assert picture.size == (400, 200)
    assert [picture.getpixel(at) for at in ((20, 180), (300, 40))] == [muster.pictures.WALL, (0xE6, 0x9F, 0x00)]


def test_a_recording_of_muster_run_is_the_worlds_own_and_makes_a_gif(tmp_path):
    file = tmp_path / "battle.jsonl"
    assert command("run", MIRROR, "--ticks", 100, "--record", file, "--record-every", 30).returncode == 0
    loaded, own = muster.Trajectory.load(file), muster.World(example("mirror")).record(100, every=30)
    assert [frame.tick for frame in loaded.frames] == [frame.tick for frame in own.frames] == [0, 30, 60, 90, 100]
    assert muster.draw_trajectory(loaded).tobytes() == muster.draw_trajectory(own).tobytes()
    muster.save_gif(loaded, tmp_path / "battle.gif", size=96, speed=2)
    with Image.open(tmp_path / "battle.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (5, 500)
    file.write_text(file.read_text()[:-40])
    with pytest.raises(muster.MusterError, match="line 6"):
        muster.Trajectory.load(file)
    file.write_text(json.dumps(example("mirror")))
    with pytest.raises(muster.MusterError, match="line 1"):
        muster.Trajectory.load(file)


def test_the_planner_takes_sparse_scores_and_a_matrix_with_no_places():
    soldiers, enemies = [[0, 0], [9, 0]], [[1, 0], [8, 0]]
    assert muster.plan(soldiers, enemies).target.tolist() == [0, 1]
    assert muster.plan(soldiers, enemies, pair_scores=([0], [1], [100])).target.tolist() == [1, 1]
    assert muster.plan(scores=[[5, 4, 0], [5, 1, 0]], capacity=1, allocator="optimal").target.tolist() == [1, 0]
    with pytest.raises(muster.MusterError, match=r"pairScores.target\[0\]"):
        muster.plan(soldiers, enemies, pair_scores=([0], [2], [1]))
    with pytest.raises(ValueError, match=r"pair_scores\[2\]"):
        muster.plan(soldiers, enemies, pair_scores=([0], [1], [1, 2]))
    with pytest.raises(ValueError, match="both"):
        muster.plan(soldiers)


def scenario_on(folder, picture, **terrain):
    (folder / "land.png").write_bytes(picture)
    spawn = {"template": "soldier", "at": {"x": 1.2, "y": 0.7}}
    scenario = {"terrain": {"elevationFile": "land.png", "maxSlope": 90, **terrain}, "spawns": [spawn]}
    (folder / "a.json").write_text(json.dumps(scenario))
    return folder / "a.json"


FINE = png([b"\x00\x01\x12\x34\x56\x78", b"\x9a\xbc\xde\xf0\xff\xff"], depth=16)


@pytest.mark.parametrize("terrain", [{}, {"elevationScale": 0.7, "width": 3}])
@pytest.mark.parametrize("picture", [FINE, *SAVED.values()], ids=["every bit", *SAVED])
def test_an_elevation_file_gives_the_hash_that_the_command_line_does(tmp_path, picture, terrain):
    file = scenario_on(tmp_path, picture, **terrain)
    world = muster.World(file)
    assert world.terrain()["highest"] > 0
    assert command("check", file).stdout.split()[-1] == world.hash


@pytest.mark.parametrize(
    ("picture", "terrain", "complaint"),
    [
        (b"", {}, "not a PNG"),
        (FINE[:45], {}, "damaged"),
        (FINE, {"elevationFile": "absent.png"}, "No such file"),
        (FINE, {"width": 2, "height": 3}, "a pixel for each cell"),
        (FINE, {"elevations": [1]}, "keep one"),
        (FINE, {"elevationScale": "tall"}, "elevationScale: must be a number"),
        (png([], size=(5000, 1)), {}, "too large"),
        (png([bytes(range(9))] * 2, COLOUR), {}, "has colour, first at column 0 of row 0"),
        (png([bytes(18)] * 2, COLOUR, depth=16), {}, "save it as greyscale"),
    ],
)
def test_an_elevation_file_that_will_not_do_says_why(tmp_path, picture, terrain, complaint):
    with pytest.raises(muster.MusterError, match=complaint) as refusal:
        muster.World(scenario_on(tmp_path, picture, **terrain))
    assert refusal.value.field.startswith("terrain.elevation")
