"""Runs the tests in games/, each a function of a C program that has only the installed headers, and the viewer."""

import functools
import json
import re
import struct
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import Server, at, environment, example

GAMES = Path(__file__).with_name("games")
ROOT = GAMES.parents[2]
TESTS = {
    name: source
    for source in sorted(GAMES.glob("*.c"))
    for name in re.findall(r"^TEST\((\w+)", source.read_text(), re.M)
}


def finish(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, timeout=120, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def command(build):
    """The words that run the one test whose name starts so."""
    made = functools.cache(lambda source: build(source, f"-I{GAMES}", "-ffp-contract=off"))

    def words_for(start):
        (name,) = (name for name in TESTS if name.startswith(start))
        return [made(TESTS[name]), name]

    return words_for


@pytest.fixture(scope="module")
def play(command):
    return lambda start, *arguments: finish(*command(start), *arguments)


@pytest.fixture
def guarded(tmp_path):
    token = "the-hosts-token-0123456789abcdef"
    (tmp_path / "tokens").write_text(token)
    with Server("--token-file", tmp_path / "tokens", token=token) as server:
        yield server


@pytest.mark.parametrize("name", [name for name in TESTS if not name.startswith(("served_", "given_"))])
def test_game(play, name):
    play(name)


def test_the_example_plugin_flocks_with_one_hash(play, plugin):
    play("given_the_example_plugin", plugin, (ROOT / "examples/plugin/flock.json").read_text())


def test_a_binding_works_for_a_players_token(play, guarded):
    world = guarded.create(
        {
            "id": "arena",
            "running": True,
            "teams": [{"team": 1, "attributes": [{"id": "gold", "initial": 10}]}],
            "templates": [
                {"id": "hero", "extends": "soldier", "cost": {"gold": 10}},
                {"id": "post", "health": {"max": 10}},
                {"id": "tower", "perception": {"radius": 30}},
            ],
            "spawns": [
                {"template": "tower", "team": 1, "at": at(15, 15)},
                {"template": "post", "team": 2, "positions": [at(36, 20), at(200, 200)]},
            ],
        }
    )
    world.post(":resume", {"speed": 4})
    token = world.post("/tokens", {"team": 1, "player": "ann", "allow": ["FOLLOW", "DRIVE", "SPAWN"]})["token"]
    play("served_a_player", guarded.grpc_address, "arena", token)


def test_a_player_watches_compact_frames(play, guarded):
    scenario = {
        "id": "plain",
        "seed": 1,
        "running": True,
        "templates": [{"id": "scout", "extends": "soldier", "visual": {"mesh": "scout"}}],
        "spawns": [
            {"template": "scout", "team": 1, "count": 40, "at": at(20, 20)},
            {"template": "soldier", "team": 2, "count": 40, "at": at(200, 200)},
        ],
        "orders": [{"agents": {"all": True, "team": 1}, "command": "move", "target": {"offset": at(150, 0)}}],
    }
    token = guarded.create(scenario).post("/tokens", {"team": 1})["token"]
    play("served_a_compact", guarded.grpc_address, "plain", token, json.dumps(scenario))


def test_a_watch_outlasts_a_restart(command, tmp_path):
    with Server("--store", tmp_path / "muster.db") as server:
        server.create({"id": "three", "spawns": [{"template": "soldier", "count": 3}]})
        words = ["timeout", "60", *command("served_a_watch"), server.grpc_address, "three"]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as client:
            assert client.stdout.readline() == "news\n"
            ports = server.same_ports()
            server.kill()
            with Server("--store", tmp_path / "muster.db", *ports):
                assert client.wait() == 0


@pytest.fixture(scope="module")
def viewer(build):
    made = build(ROOT / "examples/viewer.c", library="muster sdl2")
    return lambda *flags: finish(made, *map(str, flags), env=environment(SDL_VIDEODRIVER="dummy"))


def colours_of(picture):
    data = picture.read_bytes()
    start, _, width, height = struct.unpack_from("<4I", data, 10)
    assert (width, height) == (1280, 720)
    return Counter(f"{red:02x}{green:02x}{blue:02x}" for blue, green, red in struct.iter_unpack("3B", data[start:]))


def test_the_viewer_draws_a_hero_who_runs_into_a_battle(viewer, tmp_path):
    said = viewer("--frames", 420, "--hold", "d ", "--picture", tmp_path / "battle.bmp").stdout
    _, figures, _, effects, x, _, hits, kills = map(float, re.findall(r"\d+(?:\.\d+)?", said))
    assert (figures > 50, effects > 1, x > 45, hits > 5, kills > 0) == (True,) * 5, said
    colours = colours_of(tmp_path / "battle.bmp")
    assert min(colours["4d9bff"], colours["ff5d4d"]) > 1000
    assert len(colours) > 200


def test_the_viewer_defines_its_hero_where_another_template_only_mentions_one(viewer):
    with Server() as server:
        scenario = example("ford", running=True)
        scenario.setdefault("templates", []).append({"id": "statue", "visual": {"mesh": "hero"}})
        world = server.create(scenario)
        done = viewer("--follow", server.grpc_address, "ford", "--frames", 60)
        heroes = [agent["template"] for agent in world.all("agents") if agent["bindingKey"] == "viewer-hero"]
    assert (done.stderr, heroes) == ("", ["hero"])


def test_the_viewer_drives_a_hero_on_a_server(viewer, tmp_path):
    with Server() as server:
        world = server.create(example("ford", running=True))
        done = viewer(
            "--follow", server.grpc_address, "ford", "--frames", 120, "--hold", "s", "--picture", tmp_path / "ford.bmp"
        )
        (hero,) = (agent for agent in world.all("agents") if agent["bindingKey"] == "viewer-hero")
    x, y = map(float, re.search(r"at ([\d.]+), ([\d.]+),", done.stdout).groups())
    assert (done.stderr, hero["position"]["x"]) == ("", pytest.approx(x, abs=0.1))
    assert y - 0.1 <= hero["position"]["y"] < 20
    assert colours_of(tmp_path / "ford.bmp")["ffd24a"] > 100
