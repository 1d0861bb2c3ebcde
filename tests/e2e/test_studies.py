"""`muster run` with varied fields, CSV, equal bytes and recordings."""

import csv
import json

import pytest
from harness import ROOT, Server, example, muster, run_offline

MIRROR = ROOT / "examples/mirror.json"
DAMAGE = "templates.swordsman.attack.damage"


def run(*flags, scenario=MIRROR):
    done = muster("run", scenario, "--until-decided", "--ticks", 2000, *flags)
    assert done.returncode == 0, done.stderr
    return done


def rows(*flags):
    return list(csv.DictReader(run("--csv", *flags).stdout.splitlines()))


def test_each_variant_is_the_scenario_edited_by_hand_and_has_the_same_seeds():
    battles = rows("--vary", f"{DAMAGE}=10:20:10", "--vary", "spawns[2].count=4, 8", "--seeds", "3..4")
    assert [(row[DAMAGE], row["spawns[2].count"], row["seed"]) for row in battles[::2]] == [
        (damage, count, seed) for damage in ("10", "20") for count in ("4", "8") for seed in ("3", "4")
    ]
    edited = example("mirror", seed=4)
    edited["templates"][0]["attack"]["damage"] = 10
    edited["spawns"][2]["count"] = 4
    (world,) = run_offline(edited, "--until-decided")
    assert (battles[2]["hash"], battles[2]["won"], int(battles[2]["alive"])) == (
        world["hash"],
        "1",
        world["teams"][0]["alive"],
    )


def test_a_summary_gives_each_variants_change_from_the_first_seed_by_seed():
    flags = ("--vary", "spawns.2.count=8,3,8", "--seeds", "1..12")
    wins = [row for row in rows(*flags, "--summary") if row["team"] == "1"]
    assert wins[0]["change"] == "" and float(wins[1]["rate"]) == 1
    assert float(wins[1]["change"]) == pytest.approx(1 - float(wins[0]["rate"]), abs=1e-5)
    assert float(wins[2]["change"]) == 0 and float(wins[2]["changeHigh"]) < float(wins[2]["high"]) - float(
        wins[2]["rate"]
    )
    lines = [json.loads(line) for line in run(*flags, "--json", "--summary").stdout.splitlines()]
    assert [line["values"]["spawns.2.count"] for line in lines if line["kind"] == "variant"] == ["8", "3", "8"]
    assert [line["rate"] for line in lines if line["kind"] == "change"][0] == float(wins[1]["change"])
    assert run(*flags).stdout.count("team 1 wins") == 3


def test_a_path_may_make_a_missing_trait_and_a_json_battle_is_labelled_with_its_values():
    path = "templates.slinger.health.armor"
    worlds = [json.loads(line) for line in run("--vary", f"{path}=0,5", "--json").stdout.splitlines()]
    assert [world["labels"] for world in worlds] == [{path: "0"}, {path: "5"}]
    assert worlds[0]["teams"] != worlds[1]["teams"]


def test_csv_keeps_a_formula_as_text():
    assert [row["spawns.0.player"] for row in rows("--vary", 'spawns.0.player==1+1,a"b,-2')[::2]] == [
        "'=1+1",
        'a"b',
        "-2",
    ]


@pytest.mark.parametrize(
    ("vary", "complaint"),
    [
        (DAMAGE, "needs a path and values"),
        (f"{DAMAGE}=8:5:1", "is no range"),
        (f"{DAMAGE}=5:8:0", "10000 values"),
        (f"{DAMAGE}=5:8:x", "is no range"),
        (f"{DAMAGE}=5,-1", "attack.damage"),
        (f"{DAMAGE}=five", "five"),
        ("templates.marine.attack.damage=5", 'has no "marine"'),
        ("templates.swordsman.attack.damag=5", "damag"),
        ("templates.swordsman=5", "whole Template"),
        ("seed=1,2", "--seeds"),
    ],
)
def test_a_bad_variation_is_refused_before_any_battle(vary, complaint):
    done = muster("run", MIRROR, "--ticks", 1, "--csv", "--vary", vary)
    assert done.returncode != 0 and complaint in done.stderr and done.stdout == ""


def test_it_warns_of_times_that_round_alike_and_of_seeds_that_change_nothing(tmp_path):
    cooldown = "templates.swordsman.attack.cooldown"
    assert "0.7 and 0.71 are both 21 ticks" in run("--vary", f"{cooldown}=0.7:0.72:0.01").stderr
    assert run("--vary", f"{cooldown}=0.7,0.8", "--seeds", "1..3").stderr == ""
    still = tmp_path / "still.json"
    still.write_text(json.dumps({"spawns": [{"template": "soldier", "team": 1}]}))
    assert "nothing that matters draws on the seed" in run("--seeds", "1..3", scenario=still).stderr


@pytest.mark.parametrize("flags", [(), ("--json", "--seeds", "1..4")])
def test_without_timing_two_runs_print_equal_bytes_on_any_threads(flags):
    assert run("--no-timing", "--threads", 1, *flags).stdout == run("--no-timing", "--threads", 3, *flags).stdout


def test_a_run_and_a_replay_record_the_same_frames(tmp_path):
    store = tmp_path / "muster.db"
    with Server("--store", store) as server:
        server.create(example("mirror")).step(25)
    assert muster("run", MIRROR, "--ticks", 25, "--record", tmp_path / "ran", "--record-every", 10).returncode == 0
    muster("replay", "--store", store, "mirror", "--record", tmp_path / "replayed", "--record-every", 10)
    terrain, *lines = map(json.loads, (tmp_path / "ran").read_text().splitlines())
    assert terrain["terrain"]["width"] == 48 and [line["frame"]["tick"] for line in lines] == [0, 10, 20, 25]
    assert (tmp_path / "ran").read_text() == (tmp_path / "replayed").read_text()


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (("--record", "/"), "cannot write /"),
        (("--record", "/dev/full"), "No space"),
        (("--record", "x", "--seeds", "1..2"), "one battle"),
    ],
)
def test_a_recording_that_cannot_be_made_says_why(flags, complaint):
    done = muster("run", MIRROR, "--ticks", 5, *flags)
    assert done.returncode != 0 and complaint in done.stderr


@pytest.mark.parametrize("words", [("run", MIRROR, "--ticks", 5), ("replay", "a.history")])
def test_an_interval_with_nothing_to_record_is_refused(words):
    done = muster(*words, "--record-every", 2)
    assert done.returncode == 2 and "give --record FILE" in done.stderr
