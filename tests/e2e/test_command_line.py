"""The program's commands, other than serving."""

import json
import os
import pty
import re
import subprocess

import pytest
from harness import BINARY, PATIENCE, ROOT, Server, at, duel, environment, example, muster, run_offline

FORD = ROOT / "examples/ford.json"
MAP = "type octile\nheight 4\nwidth 6\nmap\n......\n..@@..\n..@@..\n......\n"


def test_help_lists_the_commands_and_each_describes_itself():
    commands = re.findall(r"^  (\w+) ", muster("--help").stdout, re.MULTILINE)
    assert {"serve", "run", "check", "watch"} <= set(commands)
    for name in commands:
        done = muster(name, "--help")
        assert (done.returncode, done.stdout.split()[:3]) == (0, ["Usage:", "muster", name])
        assert muster("help", name).stdout == done.stdout


def test_the_manual_has_every_option():
    manual = (ROOT / "docs/operating.md").read_text()
    for name in re.findall(r"^  (\w+) ", muster("--help").stdout, re.MULTILINE):
        for flag in re.findall(r"^  (--[\w-]+)", muster(name, "--help").stdout, re.MULTILINE):
            assert f"`{flag}" in manual


def test_the_version_is_the_servers(server: Server):
    described = server.call("GET", "/v1/server")
    assert muster("--version").stdout == f"muster {described['version']} (rules version {described['rulesVersion']})\n"


@pytest.mark.parametrize(
    "words, said",
    [
        ([], "Usage"),
        (["srve"], 'did you mean "serve"'),
        (["run"], "SCENARIO"),
        (["run", FORD], "--ticks N, --until-decided"),
        (["run", FORD, FORD, "--ticks", 1], "no use for"),
        (["run", FORD, "--tiks", 1], "did you mean --ticks"),
        (["run", FORD, "--ticks"], "--ticks needs a value"),
        (["run", FORD, "--ticks", "--json"], "--ticks needs a value"),
        (["run", FORD, "--ticks=-1"], "whole number"),
        (["run", FORD, "--ticks", "1e3"], "whole number"),
        (["run", FORD, "--ticks", 1, "--seed", 2**64], "whole number"),
        (["run", FORD, "--ticks", 1, "--threads", 0], "from 1 to 64"),
        (["run", FORD, "--ticks", 1, "--simd", "mmx"], "auto|scalar"),
        (["run", FORD, "--ticks", 1, "--seeds", "9..1"], "rising range"),
        (["run", FORD, "--ticks", 1, "--seeds", f"0..{2**64 - 1}"], "at most"),
        (["run", FORD, "--ticks", 1, "--seeds", "1..2", "--seed", 1], "not both"),
        (["serve", "--max-memory", "12 parsecs"], "64MiB"),
        (["serve", "--max-memory", "99999999999T"], "64MiB"),
        (["serve", "--http", "127.0.0.1"], "--http"),
        (["serve", "--tls-key", "key.pem"], "give both"),
        (["watch", "somewhere"], "tcp://"),
        (["watch", "inproc://nothing", "--topic", "frames/a"], "frame/WORLD"),
    ],
)
def test_wrong_usage_says_what_to_do_and_exits_with_2(words, said):
    done = muster(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr


def test_a_run_ends_as_the_same_world_does_on_a_server(server: Server):
    scenario = duel(id="same", seed=4, labels={"mode": "duel"})
    (offline,) = run_offline(scenario, "--until-decided")
    hosted = server.create(scenario).post(":step", {"untilDecided": True})["world"]
    for field in ("id", "labels", "hash", "tick", "seed", "teams", "decided", "winners", "lastEventIndex"):
        assert offline[field] == hosted[field]
    assert offline["timing"]["ticks"] == offline["tick"] and offline["timing"]["processors"]


def test_threads_and_vector_widths_give_one_hash():
    ways = [(1, "scalar"), (2, "avx2"), (5, "avx512"), (2, "auto")]
    runs = [run_offline(example("ford"), "--ticks", 300, "--threads", n, "--simd", simd) for n, simd in ways]
    assert len({ended["hash"] for (ended,) in runs}) == 1


def test_the_letter_case_of_tags_changes_no_hash():
    tag_fields = {"tags", "addTags", "tag", "role", "sourceTag", "intent", "required", "blocked", "allowed"}

    def respelt(value, is_tag=False):
        if isinstance(value, dict):
            return {name: respelt(each, name in tag_fields) for name, each in value.items()}
        if isinstance(value, list):
            return [respelt(each, is_tag) for each in value]
        return value.swapcase() if is_tag else value

    scenario = json.loads((ROOT / "tests/determinism/everything.json").read_text())
    assert respelt(scenario) != scenario
    for ticks in (0, 100, 400):
        plain, other = (run_offline(each, "--ticks", ticks)[0]["hash"] for each in (scenario, respelt(scenario)))
        assert plain == other


def test_ticks_caps_a_run_until_decided():
    (ended,) = run_offline(duel(), "--until-decided", "--ticks", 10)
    assert (ended["tick"], ended["decided"]) == (10, False)


def test_a_run_tells_people_who_won():
    printed = muster("run", "-", "--until-decided", stdin=json.dumps(duel())).stdout
    assert printed.startswith("Won by team 1 at tick")
    assert re.search(r"2 +soldier +3 +0\n", printed)


def test_check_covers_a_scenarios_environment(tmp_path):
    maps = sorted((ROOT / "clients/python/muster/scenarios").glob("*.json"))
    scenario = json.loads(maps[0].read_text())
    scenario["environment"]["types"] = ["soldeir"]
    (tmp_path / "typo.json").write_text(json.dumps(scenario))
    done = muster("check", tmp_path / "typo.json", *maps)
    assert done.returncode == 1 and "typo.json: environment.types[0]" in done.stderr
    assert done.stdout.count(": ok") == len(maps)


def test_check_names_each_bad_file_and_its_field(tmp_path):
    (tmp_path / "field.json").write_text(json.dumps({"spawns": [{"template": "soldeir"}]}))
    (tmp_path / "syntax.json").write_text('{\n"seed": 1,\n}')
    (tmp_path / "view.json").write_text(json.dumps({"stream": {"columns": ["helth"]}}))
    done = muster("check", *(tmp_path / f"{name}.json" for name in ("field", "syntax", "view", "absent")), FORD)
    assert done.returncode == 1
    field, syntax, view, absent = done.stderr.splitlines()
    assert "field.json: spawns[0].template" in field and '"soldier"' in field
    assert "syntax.json" in syntax and "line 3" in syntax
    assert "stream.columns[0]" in view
    assert "absent.json" in absent and "No such file" in absent
    assert re.fullmatch(r".*ford.json: ok, \d+ agents, hash [0-9a-f]{16}\n", done.stdout)


@pytest.mark.parametrize("encoding, line_end", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_scenario_and_the_map_beside_it_read_the_same_however_they_were_saved(tmp_path, encoding, line_end):
    spawns = [{"template": "soldier", "at": at(2.5, 1.5)}]
    scenario = json.dumps({"terrain": {"mapFile": "room.map"}, "spawns": spawns}, indent=1)
    for name, text in (("room.map", MAP + "\n"), ("room.json", scenario)):
        (tmp_path / name).write_bytes(text.replace("\n", line_end).encode(encoding))
    (clean,) = run_offline({"terrain": {"map": MAP}, "spawns": spawns}, "--ticks", 0)
    assert clean["hash"] in muster("check", tmp_path / "room.json").stdout


@pytest.mark.parametrize(
    "terrain, said",
    [
        ({"mapFile": "absent.map"}, "No such file"),
        ({"mapFile": "empty.map"}, "empty"),
        ({"mapFile": "empty.map", "map": MAP}, "one of the two"),
    ],
)
def test_a_bad_map_file_is_named(tmp_path, terrain, said):
    (tmp_path / "empty.map").touch()
    (tmp_path / "room.json").write_text(json.dumps({"terrain": terrain}))
    done = muster("run", tmp_path / "room.json", "--ticks", 1)
    assert done.returncode == 1 and "terrain.mapFile" in done.stderr and said in done.stderr


@pytest.mark.parametrize("blank", [b"", b"\xef\xbb\xbf \r\n"])
def test_a_scenario_file_with_nothing_in_it_is_refused(tmp_path, blank):
    (tmp_path / "failed.json").write_bytes(blank)
    done = muster("check", tmp_path / "failed.json")
    assert done.returncode == 1 and "failed.json: is empty" in done.stderr


def test_no_request_can_name_a_map_file(server: Server, tmp_path):
    (tmp_path / "room.map").write_text(MAP)
    error = server.refusal("POST", "/v1/worlds", {"terrain": {"mapFile": str(tmp_path / "room.map")}})
    assert error["message"].startswith("terrain.mapFile")


@pytest.mark.parametrize("flags, shown", [(["--seeds", "1..4"], r"\] 1/4 seeds"), ([], r"\] 1/20 ticks")])
def test_progress_is_shown_on_a_terminal_and_only_there(flags, shown):
    reader, terminal = pty.openpty()
    words = ["run", FORD, "--ticks", "20", "--json", *flags]
    subprocess.run([BINARY, *words], stdout=subprocess.DEVNULL, stderr=terminal, check=True, timeout=PATIENCE)
    drawn = os.read(reader, 65536).decode()
    os.close(reader)
    os.close(terminal)
    assert re.search(shown, drawn) and drawn.endswith("\r\033[K")
    assert muster(*words).stderr == ""


def test_output_that_cannot_be_written_is_a_failure():
    for flags in (["--json"], []):
        with open("/dev/full", "w") as full:
            done = subprocess.run([BINARY, "run", FORD, "--ticks", "1", *flags], stdout=full, stderr=subprocess.PIPE)
        assert done.returncode == 1 and b"write" in done.stderr


def watched(*words):
    done = muster("watch", *words)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_watch_prints_each_kind_of_stream_as_json_lines(server: Server):
    world = server.create(duel(3, 3, id="a", running=True))
    server.create(duel(id="ab", running=True))
    for url in (server.nng_url, world.get()["streams"]["websocket"], f"grpc://{server.grpc_address}"):
        frames = watched(url, "--topic", "frame/a", "--count", 3)
        assert [(frame["topic"], frame["world"], len(frame["agents"]["x"])) for frame in frames] == [
            ("frame/a", "a", 6)
        ] * 3
    assert watched(server.nng_url, "--topic", "stats/", "--count", 1)[0]["state"] == "RUNNING"
    assert watched(f"grpc://{server.grpc_address}", "--topic", "events/a", "--count", 1)[0]["lastIndex"] != "0"
    done = muster("watch", f"grpc://{server.grpc_address}", "--topic", "frame/absent")
    assert done.returncode == 1 and "absent" in done.stderr


def test_watch_ends_quietly_when_its_reader_does(server: Server):
    server.create(duel(running=True))
    pipe = subprocess.PIPE
    with subprocess.Popen([BINARY, "watch", server.nng_url], stdout=pipe, stderr=pipe, env=environment()) as watcher:
        watcher.stdout.readline()
        watcher.stdout.close()
        assert (watcher.wait(PATIENCE), watcher.stderr.read()) == (0, b"")
