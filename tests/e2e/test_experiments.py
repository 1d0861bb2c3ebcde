"""What a researcher does: steps with actions and observations, batches, resets and sweeps."""

import json
import statistics

import pytest
from clients import Grpc
from harness import Server, at, duel, eventually, example, muster, run_offline

ENDLESS = {"id": "long", "ephemeral": True, "spawns": [{"template": "soldier", "count": 3000, "spacing": 0.5}]}


def batch(server: Server, *requests):
    return server.call("POST", "/v1/worlds:batchStep", {"requests": requests})["responses"]


def test_a_step_acts_runs_and_observes_and_a_refused_input_stops_nothing(server: Server):
    world = server.create(duel())
    answer = world.post(
        ":step",
        {
            "ticks": 5,
            "inputs": [{"spawn": {"template": "soldier", "team": 999}}, {"spawn": {"template": "soldier", "team": 1}}],
            "actions": {"agent": [1, 2], "commands": ["move", "stop"], "command": [0, 1], "x": [3, 0], "y": [3, 0]},
            "view": {"columns": ["action"]},
            "includeEvents": True,
        },
    )
    refused, spawned, acted = answer["results"]
    assert refused["error"]["message"].startswith("inputs[0].spawn.team")
    assert (spawned["firstId"], acted["count"], answer["world"]["tick"]) == (10, 2, 5)
    assert answer["frame"] == world.get("/frame", columns="action")
    assert answer["events"] == world.all("events", after=2) and len(answer["events"]) == 2
    assert world.get("/agents/1")["command"] == "move"


def test_a_step_of_no_ticks_only_looks_and_a_brief_one_leaves_out_what_costs(server: Server):
    world = server.create(duel())
    answer = world.post(":step", {"ticks": 0, "brief": True, "view": {}})
    assert (answer["frame"]["tick"], answer["world"]["hash"], len(answer["world"]["teams"])) == (0, "", 2)
    assert not {"timing", "streams"} & set(answer["world"])


def test_a_steps_events_keep_to_its_views_fog_of_war(server: Server):
    step = {"untilDecided": True, "includeEvents": True, "view": {"visibleTo": 1}}
    events = server.create(duel(9, 1)).post(":step", step)["events"]
    assert [event["type"] for event in events] == ["WORLD_DECIDED"]


def test_damage_adds_up_by_agent_and_by_team(server: Server):
    answer = server.create(duel()).post(
        ":step", {"ticks": 60, "view": {"columns": ["team", "damageDealt", "damageTaken"]}}
    )
    agents, teams = answer["frame"]["agents"], answer["world"]["teams"]
    assert teams[0]["damageDealt"] == teams[1]["damageTaken"] > 0
    for team in teams:
        for column in ("damageDealt", "damageTaken"):
            rows = zip(agents[column], agents["team"], strict=True)
            assert sum(points for points, side in rows if side == team["team"]) == team[column]


def test_a_reset_is_the_scenario_again_with_its_seed_or_another(server: Server):
    world, other = server.create(duel(seed=1)), server.create(duel(seed=0))
    start = world.get()
    world.step(100)
    assert world.post(":reset", {"seed": 0})["hash"] == other.hash() != start["hash"]
    again = world.post(":reset")
    assert (again["hash"], again["tick"], again["epoch"]) == (start["hash"], 0, start["epoch"] + 2)


def test_a_batch_gives_what_single_steps_give_in_the_order_asked(server: Server):
    names = [server.create(duel(seed=seed)).id for seed in range(20)][::-1]
    step = {"ticks": 40, "view": {}, "includeEvents": True, "actions": {"agent": [1], "commands": ["stop"]}}
    for name, response in zip(names, batch(server, *({"world": name, **step} for name in names)), strict=True):
        server.world(name).post(":reset")
        alone = server.world(name).post(":step", step)
        assert (response["status"]["status"], response["world"]["id"]) == ("OK", name)
        assert (response["world"]["hash"], response["events"]) == (alone["world"]["hash"], alone["events"])
        assert response["frame"]["agents"] == alone["frame"]["agents"]


def test_one_failing_world_does_not_fail_its_batch(server: Server):
    for name in ("good", "running", "asks-too-much", "bad-view"):
        server.create(duel(id=name, running=name == "running"))
    responses = batch(
        server,
        {"world": "absent"},
        {"world": "running"},
        {"world": "asks-too-much", "ticks": 2000000},
        {"world": "bad-view", "view": {"columns": ["helth"]}},
        {},
        {"world": "good"},
    )
    statuses = [response["status"]["status"] for response in responses]
    assert statuses == ["NOT_FOUND", "FAILED_PRECONDITION", *["INVALID_ARGUMENT"] * 3, "OK"]
    assert [server.world(name).get()["tick"] for name in ("good", "bad-view")] == [1, 0]


def test_a_batch_that_is_too_large_or_repeats_a_world_is_refused_whole(server: Server):
    world = server.create(duel(id="0"))
    limit = int(server.call("GET", "/v1/server")["limits"]["stepsPerBatch"])
    requests = [{"world": str(index)} for index in range(limit + 1)]
    for refused, said in ((requests, str(limit)), (requests[:1] * 2, "twice"), ([], "required")):
        assert said in server.refusal("POST", "/v1/worlds:batchStep", {"requests": refused})["message"]
    assert world.get()["tick"] == 0
    assert len(batch(server, *requests[:limit])) == limit and world.get()["tick"] == 1


def test_one_call_takes_a_stated_number_of_inputs(server: Server):
    world = server.create({})
    limit = int(server.call("GET", "/v1/server")["limits"]["inputsPerCall"])
    spawn = {"spawn": {"template": "soldier", "at": at(5, 5)}}
    for route in (":step", "/inputs"):
        assert str(limit) in world.refusal("POST", route, {"inputs": [spawn] * (limit + 1)})["message"]
        assert len(world.post(route, {"inputs": [spawn] * limit})["results"]) == limit
    assert world.get()["agentCount"] == 2 * limit


@pytest.mark.parametrize("ending", ["pause", "hang up", "cancel the batch"])
def test_a_long_step_serves_reads_refuses_changes_and_can_be_ended(server: Server, ending):
    world = server.create(ENDLESS)
    with Grpc(server) as client:
        if ending == "cancel the batch":
            request = client.request("BatchStepWorlds", {"requests": [{"world": "long", "ticks": 1000000}]})
            call = client.channel.unary_unary("/muster.v1.Muster/BatchStepWorlds").future(request.SerializeToString())
        else:
            connection = server.send("POST", world.path + ":step", {"ticks": 1000000})
        eventually(lambda: world.get()["tick"] > 0)
        assert world.refusal("POST", "/agents:spawn", {"template": "soldier"})["status"] == "ABORTED"
        if ending == "pause":
            assert world.post(":pause")["tick"] == json.load(connection.getresponse())["world"]["tick"]
        call.cancel() if ending == "cancel the batch" else connection.close()
        eventually(lambda: server.request("POST", world.path + ":step").status == 200)
    assert world.get()["tick"] < 1000000


def test_a_sweep_prints_a_world_a_seed_in_order_on_any_number_of_threads():
    sweeps = [run_offline(duel(), "--until-decided", "--seeds", "7..18", "--threads", threads) for threads in (1, 5)]
    assert [ended["seed"] for ended in sweeps[1]] == [str(seed) for seed in range(7, 19)]
    assert [ended["hash"] for ended in sweeps[0]] == [ended["hash"] for ended in sweeps[1]]
    assert run_offline(duel(), "--until-decided", "--seed", 9)[0]["hash"] == sweeps[0][2]["hash"]


def test_a_sweeps_summary_is_what_its_battles_add_up_to():
    flags = ("--until-decided", "--ticks", 420, "--seeds", "1..30")
    worlds, (sweep, *rows) = run_offline(duel(4, 4), *flags), run_offline(duel(4, 4), *flags, "--summary")
    assert (sweep["battles"], sweep["meanTicks"]) == (30, pytest.approx(statistics.mean(w["tick"] for w in worlds)))
    outcomes = [
        ("undecided", None) if not w["decided"] else ("win", *w["winners"]) if w["winners"] else ("draw", None)
        for w in worlds
    ]
    for row in rows[:4]:
        assert row["battles"] == outcomes.count((row["kind"], row.get("team")))
        assert row["low"] <= row["rate"] == pytest.approx(row["battles"] / 30, abs=1e-6)
    for index, row in enumerate(rows[4:]):
        alive = [world["teams"][index]["alive"] for world in worlds]
        assert (row["template"], row["atStart"], row["mean"]) == ("soldier", 4, pytest.approx(statistics.mean(alive)))
        assert row["high"] - row["mean"] == pytest.approx(2.045 * statistics.stdev(alive) / 30**0.5, rel=1e-3)
    table = muster("run", "-", *flags, stdin=json.dumps(duel(4, 4))).stdout
    assert f"{rows[0]['rate']:.1%}" in table.split("team 1 wins")[1].splitlines()[0]


def test_a_seed_that_fails_is_named():
    scenario = {"terrain": {"width": 8, "height": 8}, "spawns": [{"template": "soldier", "at": at(99, 4)}]}
    done = muster("run", "-", "--ticks", 1, "--seeds", "3..99", stdin=json.dumps(scenario))
    assert done.returncode == 1 and "with seed 3: spawns[0]" in done.stderr


def test_a_sweep_warns_once_of_a_wave_that_was_rejected():
    def warnings(template: str) -> list[str]:
        scenario = duel(inputs=[{"executeTick": 5, "spawn": {"template": template, "team": 2}}])
        done = muster("run", "-", "--ticks", 9, "--seeds", "3..6", stdin=json.dumps(scenario))
        assert done.returncode == 0
        return done.stderr.splitlines()

    (warning,) = warnings("solder")
    assert "4 of 4 battles" in warning and "with seed 3, an input for tick 5" in warning
    assert 'did you mean "soldier"?' in warning
    assert warnings("soldier") == []


def test_mirrored_armies_win_equally_often():
    rows = run_offline(example("mirror"), "--until-decided", "--ticks", 9000, "--seeds", "1..400", "--summary")
    wins = [row for row in rows if row["kind"] == "win"]
    decisive = sum(row["battles"] for row in wins)
    assert decisive > 380
    # A change of the rules draws these battles anew, so the interval is widened to one that a fair game passes 99.9% of
    # the time.
    for row in wins:
        assert abs(row["battles"] / decisive - 0.5) < (row["high"] - row["low"]) / 2 * 3.29 / 1.96
