"""The dashboard, in a real browser against the real service."""

import json
import re
import signal
import socket
import ssl
from urllib.parse import urlsplit

import pytest
from harness import Server, at, duel, eventually, example, make_certificate
from page import PHONE_WIDTH, Page
from scenes import standoff
from selenium.webdriver import Keys

MARKUP = "<img src=x onerror=document.title=1>"
FULL_TOKEN, PLAYER_TOKEN = "full+token/0123456789=", "player-token-0123456789"


def test_an_example_is_created_moves_pauses_and_steps(server: Server, page: Page):
    page.open(server.url)
    page.wait_for("#banner", "Choose an example")
    page.click("[data-action=example][data-value=ford]")
    page.wait_for("#worlds", "running")
    page.wait_for("#overview", "Team 2")
    page.wait_for_transport("WebSocket")
    first_tick, first_picture = eventually(page.tick), page.picture()
    eventually(lambda: page.tick() > first_tick + 15)
    assert page.picture() != first_picture

    page.click("#play")
    ford = server.world("ford")
    eventually(lambda: ford.get()["state"] == "PAUSED")
    paused_at = ford.get()["tick"]
    eventually(lambda: page.tick() == paused_at)
    page.click("#step")
    eventually(lambda: page.tick() == paused_at + 1)
    assert ford.get()["tick"] == paused_at + 1

    page.find("#speed").send_keys("4")
    page.click("#play")
    eventually(lambda: (ford.get()["state"], ford.get()["speed"]) == ("RUNNING", 4))


def test_an_agent_shows_its_attributes_buffs_and_abilities(server: Server, page: Page):
    rally = {"cooldown": 9, "cost": {"mana": 2.5}, "impact": {"addBuffs": ["zeal", "zeal"]}}
    world = server.create(
        {
            "teams": [{"team": 1, "attributes": [{"id": "gold", "initial": 1200}]}],
            "buffs": [{"id": "zeal", "maxStacks": 2}],
            "commands": [{"id": "rally", "action": "CAST", "ability": rally}],
            "templates": [{"id": "mage", "abilities": ["rally"], "attributes": [{"id": "mana", "initial": 10}]}],
            "spawns": [{"template": "mage", "team": 1}],
            "orders": [{"agents": {"all": True}, "command": "rally"}],
        }
    )
    world.step(31)
    page.watch(server.url, world.id)
    page.wait_for("#overview", "gold 1,200")
    page.wait_for("#overview", "cast rally")
    page.point_at().click().perform()
    for text in ("mana 7.5", "zeal \N{MULTIPLICATION SIGN} 2", "rally in 8.0 s"):
        page.wait_for("#agent", text)


def test_objectives_squads_trees_and_an_agent_s_account_are_shown(server: Server, page: Page):
    either = {"anyOf": {"conditions": [{"attribute": "morale", "max": 20}, {"time": {}, "min": 60}]}}
    states = [
        {"name": "stand", "transitions": [{"to": "rout", "when": [either]}]},
        {"name": "rout", "tasks": [{"squad": {"stance": "WITHDRAW"}}]},
    ]
    world = server.create(
        {
            "squads": [{"id": "guard", "attributes": [{"id": "morale", "initial": 70}]}],
            "stateTrees": [{"id": "nerve", "squad": "guard", "states": states}],
            "spawns": [{"template": "soldier", "team": 1, "squad": "guard"}],
            "objectives": [{"id": "dawn", "team": 1, "when": [{"time": {}, "min": 2}]}],
        }
    )
    world.step(30)
    page.watch(server.url, world.id)
    page.wait_for("#overview", "dawn")
    page.wait_for("#overview", "time in seconds is 1, and must be at least 2")
    page.point_at().click().perform()
    page.wait_for("#agent", 'the attribute "morale" is 70, and must be at most 20')
    page.click("#tab-behaviour")
    page.wait_for("#behaviour [aria-current] b", "stand")
    for text in ("squad guard", "(morale ≤ 20 or time ≥ 60)", "withdraw"):
        page.wait_for("#behaviour", text)
    world.step(30)
    page.wait_for("#banner", "Decided by dawn")


def test_an_agent_tells_why_it_has_or_lacks_an_assignment(server: Server, page: Page):
    world = server.create(standoff())
    world.step(2)
    page.watch(server.url, world.id)
    page.point_at().click().perform()
    page.wait_for("#agent", "soldier #1")
    page.wait_for("#doing", "The session west")
    page.wait_for("#doing", "assigned it to attack #3")
    page.wait_for("#agent", "A forecast: if the session evaluated now, it would keep it as it is")
    assert not re.search(r"batch \d|agent/|\d\.\d{3}", page.text("#agent"))
    page.wait_for("#agent .chosen", "at them")

    page.press("n")
    page.wait_for("#agent", "soldier #2")
    page.wait_for("#agent .verdicts", "no capacity")
    page.wait_for("#agent .verdicts", "Held by #1")
    page.click("#tab-tactics")
    page.wait_for("#tactics", "1 of 1")


def test_it_says_when_the_server_has_gone_and_carries_on_when_it_is_back(page: Page, tmp_path):
    store = ["--store", tmp_path / "muster.db"]
    with Server(*store) as first:
        first.create(standoff()).step(5)
        page.watch(first.url, "standoff")
    page.wait_for("#connection", "Disconnected")
    with Server(*store, *first.same_ports()) as second:
        page.wait_for("#connection", "Live")
        second.world("standoff").step(7)
        eventually(lambda: page.tick() == 12)
        assert page.text("#banner") == ""


def test_markup_from_a_client_is_shown_as_text(server: Server, page: Page):
    plan = {"id": "charge", "batches": [{"debugName": MARKUP, "intent": "Intent.Attack"}]}
    world = server.create(standoff(plans=[plan]))
    world.post("/agents:update", {"agents": {"ids": [1]}, "bindingKey": MARKUP, "player": MARKUP})
    world.step(2)
    page.watch(server.url, world.id)
    page.press("n")
    page.wait_for("#agent dl", MARKUP)
    page.wait_for("#agent .verdicts", MARKUP)
    page.click("#tab-overview")
    page.wait_for("#overview .key + .key", MARKUP)
    page.click("#tab-tactics")
    page.wait_for("#tactics", MARKUP)
    # No tag may look like this, so as a tag it comes back only in the server's refusal.
    page.edit("plans", "charge", json.dumps({"batches": [{"intent": MARKUP}]}))
    page.click("#design-save")
    page.wait_for("#design-error", MARKUP)
    assert page.driver.execute_script("return [document.images.length, document.title]") == [1, "standoff · Muster"]


def test_the_mouse_spawns_selects_and_orders(server: Server, page: Page):
    world = server.create({"id": "field", "terrain": {"width": 40, "height": 40}})
    page.watch(server.url, world.id)
    page.click("[data-value=spawn]")
    page.wait_for("#spawn-template", "soldier")
    page.type("#spawn-count", "4")
    page.point_at().click().perform()
    page.wait_for("#census", "4 agents")
    assert all(abs(agent["position"]["x"] - 20) < 2 for agent in world.all("agents"))

    page.click("[data-value=select]")
    box = page.point_at(-60, -60).key_down(Keys.SHIFT).click_and_hold().move_by_offset(120, 120)
    box.release().key_up(Keys.SHIFT).perform()
    page.wait_for("#agent", "4 selected agents")
    page.point_at(100, -100).context_click().perform()
    page.wait_for("#notice", "Ordered 4 agents to move")
    for agent in world.all("agents"):
        assert agent["target"]["location"]["x"] > 25 and agent["target"]["location"]["y"] > 25


def test_the_timeline_shows_the_past_and_forks_from_it(server: Server, page: Page):
    world = server.create(duel(id="duel"))
    hash_then = world.step(38)["hash"]
    world.step(2)
    page.watch(server.url, world.id)
    eventually(lambda: page.find("#timeline").get_attribute("max") == "40")
    page.find("#timeline").send_keys(Keys.LEFT, Keys.LEFT)
    eventually(lambda: page.tick() == 38)
    page.wait_for("#banner", "The past")
    page.click("#fork")
    page.wait_for("#title", "duel-at-38")
    assert server.world("duel-at-38").hash() == hash_then
    eventually(lambda: [each["id"] for each in server.call("GET", "/v1/worlds")["worlds"]] == ["duel", "duel-at-38"])


def test_trees_lanes_levels_of_detail_and_events_are_shown(server: Server, page: Page):
    lod = {"focus": [{"agent": 1}], "levels": [{"distance": 25}, {"thinkEveryTicks": 7}]}
    lane = {"id": "high-street", "from": at(5, 5), "to": at(50, 5), "closed": True}
    world = server.create(example("state-tree", lod=lod, lanes=[lane]))
    world.step(20)
    page.watch(server.url, world.id)
    page.find("#tab-overview").send_keys(Keys.LEFT, Keys.LEFT)
    page.wait_for("#events", "Team 1's raid entered advance")
    page.press(Keys.LEFT)
    page.wait_for("#behaviour [aria-current] [aria-current] b", "advance")
    for part in ("high-street", "closed", "within 25 m", "7 ticks"):
        page.wait_for("#behaviour", part)


@pytest.mark.parametrize(
    ("token", "census"),
    [(FULL_TOKEN, "3 agents"), (PLAYER_TOKEN, "2 agents")],
)
def test_it_asks_for_a_token_and_a_player_sees_only_its_own_side(page: Page, tmp_path, token, census):
    (tmp_path / "tokens").write_text(f"{FULL_TOKEN}\n{PLAYER_TOKEN} player standoff 1\n")
    with Server("--token-file", tmp_path / "tokens", token=FULL_TOKEN) as server:
        server.create(standoff())
        page.open(server.url, "standoff")
        page.type("#token", "not-the-right-token" + Keys.ENTER)
        page.find("#token-refused")
        page.type("#token", token + Keys.ENTER)
        page.wait_for("#census", census)
        page.wait_for("#ruler", " m")
        page.wait_for_transport("WebSocket")


def test_the_key_names_what_is_on_the_map_and_a_condition_names_its_tags(server: Server, page: Page):
    world = server.create(example("frontier", running=False))
    world.step(2)
    page.watch(server.url, world.id)
    page.wait_for("#overview .key", "pikeman")
    page.wait_for("#overview .key + .key", "take the north")
    assert "soldier" not in page.text("#overview .key")
    page.click("#tab-behaviour")
    page.wait_for("#behaviour", "send-north if Front.North + Unit.Melee ≤ 34")


def test_the_first_batches_of_two_plans_have_different_lines(server: Server, page: Page):
    world = server.create(example("focus-fire", running=False))
    world.step(2)
    page.watch(server.url, world.id)
    page.wait_for("#overview .key + .key", "shoot the nearest")
    colours = page.driver.execute_script(
        "return [...document.querySelectorAll('#overview .key .batch path')].map((line) => line.getAttribute('stroke'))"
    )
    assert len(set(colours)) == len(colours) == 3


def test_the_key_says_when_assignments_are_left_out(server: Server, page: Page):
    world = server.create(standoff(terrain={"width": 200, "height": 200}, tactics={"maxAssigneesPerTarget": 3000}))
    world.step(2)
    page.watch(server.url, world.id)
    page.wait_for("#overview .key + .key", "at them")
    assert "only the first" not in page.text("#overview")
    world.post("/agents:spawn", {"template": "soldier", "team": 1, "count": 2100, "at": at(100, 100)})
    world.step(60)
    page.wait_for("#overview .key + .key", "only the first 2,000 are drawn")


def test_loot_is_counted_once_some_is_collected(server: Server, page: Page):
    world = server.create(example("frontier", running=False))
    page.watch(server.url, world.id)
    page.wait_for("#overview table", "Losses")
    assert "Loot" not in page.text("#overview table")
    world.step(900)
    page.wait_for("#overview table", "Loot")


def test_it_works_over_tls(page: Page, tmp_path):
    chain, key = make_certificate(tmp_path)
    with Server("--tls-cert", chain, "--tls-key", key, tls=ssl.create_default_context(cafile=chain)) as server:
        world = server.create(standoff())
        page.watch(server.url, world.id)
        page.wait_for_transport("WebSocket")
        world.step(3)
        eventually(lambda: page.tick() == 3)


@pytest.mark.parametrize("port", ["refuses", "never answers"])
def test_events_stand_in_for_a_socket_that_is_out_of_reach(server: Server, page: Page, port):
    with socket.socket() as dead_end:
        dead_end.bind(("127.0.0.1", 0))
        if port == "never answers":
            dead_end.listen()
        page.open(server.url)
        page.divert_sockets(dead_end.getsockname()[1])
        world = server.create(standoff())
        page.watch(server.url, world.id)
        page.wait_for_transport("server-sent events")
        world.step(3)
        eventually(lambda: page.tick() == 3)


def test_a_server_that_falls_silent_is_noticed_even_without_a_socket(page: Page):
    with Server() as server:
        page.open(server.url)
        page.divert_sockets(urlsplit(server.websocket_url).port)
        world = server.create(standoff())
        page.watch(server.url, world.id)
        page.wait_for_transport("server-sent events")
        server.process.send_signal(signal.SIGSTOP)
        page.wait_for("#connection", "Disconnected")
        server.process.send_signal(signal.SIGCONT)
        world.step(2)
        eventually(lambda: page.tick() == 2)


def test_a_hidden_tab_lets_go_of_the_world_and_catches_up(server: Server, page: Page):
    world = server.create(standoff())
    page.watch(server.url, world.id)
    eventually(lambda: server.metrics()["muster_streams"] == 1)
    page.driver.switch_to.new_window("tab")
    eventually(lambda: server.metrics()["muster_streams"] == 0)
    world.step(4)
    page.driver.close()
    page.driver.switch_to.window(page.driver.window_handles[0])
    eventually(lambda: page.tick() == 4)


def test_a_narrow_window_keeps_the_worlds_in_a_drawer(server: Server, page: Page):
    server.create(standoff())
    server.create(duel(id="duel"))
    with page.on_a_phone():
        page.watch(server.url, "standoff")
        assert page.driver.execute_script("return document.documentElement.scrollWidth") <= PHONE_WIDTH
        page.click("#menu")
        page.click("#worlds a[href='#duel']")
        page.wait_for("#title", "duel")
        assert page.find("#menu").get_attribute("aria-expanded") == "false"

        page.wait_for("#census", "9 agents")
        page.wait_for("#overview .key", "soldier")
        page.click("[data-value=spawn]")
        page.click("#menu")
        page.point_at(150, 100).click().perform()
        assert page.find("#menu").get_attribute("aria-expanded") == "false"
        page.point_to(1, 20).click().perform()
        page.wait_for("#notice", "They would not all be on the map")
        assert server.world("duel").get()["agentCount"] == 9
        page.driver.execute_script("scrollTo(0, 9999)")
        assert 0 < page.box_of("#notice p")["top"] < page.box_of("#notice p")["bottom"] < 700


def test_the_page_is_open_to_all_under_a_strict_policy(server: Server):
    reply = server.request("GET", "/")
    assert reply.status == 200 and reply.headers["Content-Type"].startswith("text/html")
    policy = reply.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert server.refusal("GET", "/nothing.js")["status"] == "NOT_FOUND"
