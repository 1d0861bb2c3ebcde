#include "sim/core/random.h"
#include "sim/movement/route.h"
#include "sim/space/paths/grid_path.h"
#include "sim/world/parts.h"
#include "tests/support/terrains.h"
#include "tests/support/worlds.h"

#define BOX(id, x0, y0, x1, y1)                                                                                        \
    "{'id':'" id "','box':{'min':{'x':" #x0 ",'y':" #y0 "},'max':{'x':" #x1 ",'y':" #y1 "}}}"

/* A wall down the middle, with a door of 2 m at y = 20 and one of 6 m at y = 50. */
#define TWO_DOORS BOX("low", 30, 0, 32, 19) "," BOX("middle", 30, 21, 32, 47) "," BOX("high", 30, 53, 32, 60)
#define WHOLE_WALL BOX("wall", 30, 0, 32, 60)

static world *yard_with(const char *obstacles)
{
    return test_world("{'terrain':{'width':60,'height':60,'obstacles':[%s]},'templates':["
                      "{'id':'walker','movement':{},'health':{},'body':{'radius':0.4}},"
                      "{'id':'giant','extends':'walker','body':{'radius':1.5}},"
                      "{'id':'tower','health':{'max':30},'body':{'radius':3,'blocks':true}}]}",
                      obstacles);
}

static uint32_t spawn(world *yard, const char *template, uint32_t team, uint32_t count, vec2 at)
{
    return test_input(yard, "{'spawn':{'template':'%s','team':%u,'count':%u,'at':{'x':%g,'y':%g}}}", template, team,
                      count, at.x, at.y)
        ->first_id;
}

static void send(world *yard, const char *command, vec2 to)
{
    test_input(yard, "{'order':{'agents':{'all':true},'command':'%s','target':{'location':{'x':%g,'y':%g}}}}", command,
               to.x, to.y);
}

static const route *route_of(const world *yard, uint32_t id)
{
    return mu_get(yard->agents->family, id, &ROUTE);
}

static uint32_t still_ordered(const world *yard)
{
    uint32_t count = 0;

    for (uint32_t id = 0; (id = mu_family_after(yard->agents->family, id));)
        count += agents_task(yard->agents, agents_view(yard->agents, id))->source == TASK_ORDERED;
    return count;
}

/* Steps until every order has ended, and returns the seconds that took. */
static float finish(world *yard, float most_seconds)
{
    uint32_t ticks = 0;

    for (; still_ordered(yard) > 0 && (float)ticks < most_seconds * 30; ticks += 3)
        test_step(yard, 3);
    CHECK_EQUAL(still_ordered(yard), 0);
    return (float)ticks / 30;
}

static uint32_t outcomes(world *yard, Pb__Event__Outcome outcome)
{
    const Pb__ListEventsResponse *listed = test_read(yard, METHOD_LIST_EVENTS, "{'pageSize':10000}");
    uint32_t count = 0;

    for (size_t i = 0; i < listed->n_events; i++)
        count += listed->events[i]->type == PB__EVENT__TYPE__ORDER_FINISHED && listed->events[i]->outcome == outcome;
    return count;
}

/* The y at which an agent first passes x = 31. */
static float crossing_of(world *yard, uint32_t id)
{
    for (uint32_t tick = 0; tick < 1500 && test_position(yard, id).x < 31; tick += 3)
        test_step(yard, 3);
    return test_position(yard, id).y;
}

TEST(agents_have_routes_only_while_there_is_something_to_walk_round)
{
    world *yard = yard_with("");

    spawn(yard, "walker", 1, 1, (vec2){10, 10});
    send(yard, "move", (vec2){50, 10});
    test_step(yard, 2);
    CHECK(!route_of(yard, 1));
    test_input(yard, "{'putObstacle':" WHOLE_WALL "}");
    test_step(yard, 30);
    CHECK(route_of(yard, 1));
    test_input(yard, "{'deleteObstacle':'wall'}");
    finish(yard, 20);
    CHECK(!route_of(yard, 1) && outcomes(yard, PB__EVENT__OUTCOME__SUCCEEDED) == 1);
}

TEST(the_method_is_straight_if_clear_a_field_if_shared_and_otherwise_a_search)
{
    world *yard = yard_with(TWO_DOORS);

    spawn(yard, "walker", 1, 1, (vec2){10, 5});
    send(yard, "move", (vec2){50, 5});
    test_step(yard, 2);
    CHECK_EQUAL(route_of(yard, 1)->method, METHOD_SEARCH);
    spawn(yard, "walker", 1, 9, (vec2){20, 5});
    spawn(yard, "walker", 1, 1, (vec2){40, 5});
    send(yard, "move", (vec2){50, 10});
    test_step(yard, 2);
    CHECK_EQUAL(route_of(yard, 2)->method, METHOD_FIELD);
    CHECK_EQUAL(route_of(yard, 11)->method, METHOD_STRAIGHT);
}

static void check_lone_walk(uint64_t seed)
{
    const terrain *drawn = test_terrain_random(&seed, false);
    vec2 from = terrain_cell_center(drawn, terrain_cell_of(drawn, test_free_place(drawn, &seed)));
    vec2 to = terrain_cell_center(drawn, terrain_cell_of(drawn, test_free_place(drawn, &seed)));
    Pb__Scenario *scenario = TEST_MESSAGE(
        Scenario,
        "{'terrain':{'width':%d,'height':%d},'templates':[{'id':'walker','movement':{},'body':{'radius':%g}}]}",
        drawn->width, drawn->height, seed % 2 ? 0.4 : 0.5);
    Pb__GetTerrainResponse described = *PB_DEFAULT(GetTerrainResponse);
    int64_t work = GRID_PATH_MAX_WORK;
    double length = 0;

    terrain_describe(drawn, true, test_arena(), &described, NULL);
    scenario->terrain->obstacles = described.obstacles;
    scenario->terrain->n_obstacles = described.n_obstacles;
    world *yard = test_world_with(&(world_options){0}, scenario);
    bool reachable = grid_path_length(drawn, from, to, &work, &length) == GRID_PATH_FOUND;

    spawn(yard, "walker", 1, 1, from);
    send(yard, "move", to);
    float seconds = finish(yard, 200);
    CHECK_EQUAL(outcomes(yard, PB__EVENT__OUTCOME__SUCCEEDED), reachable);
    CHECK_THAT(!reachable || seconds <= length / 3 * 1.25 + 2, "%g m took %g s", length, seconds);
}

TEST(an_agent_keeps_corners_only_until_soon_after_its_route)
{
    world *yard = yard_with(TWO_DOORS);
    const uint32_t id = spawn(yard, "walker", 1, 1, (vec2){10, 5});

    send(yard, "move", (vec2){20, 5});
    test_step(yard, 4);
    CHECK(!mu_has(yard->agents->family, id, &CORNERS));
    send(yard, "move", (vec2){50, 5});
    test_step(yard, 90);
    CHECK(mu_has(yard->agents->family, id, &CORNERS));
    finish(yard, 30);
    test_step(yard, 90);
    CHECK(!mu_has(yard->agents->family, id, &CORNERS));
}

TEST(a_lone_agent_arrives_in_good_time_on_any_terrain)
{
    for (uint64_t seed = 0; seed < 120; seed++)
        check_lone_walk(seed);
}

TEST(a_sharp_turn_into_a_narrow_gap_is_not_overshot_for_ever)
{
    for (uint32_t trial = 0; trial < 160; trial++) {
        world *yard = yard_with(BOX("low", 30, 0, 34, 20) "," BOX("high", 30, 21, 34, 60));

        test_input(yard, "{'putTemplate':{'id':'walker','body':{'radius':0.4},'movement':{'speed':%u}}}",
                   3 + trial % 4 * 3);
        spawn(yard, "walker", 1, 1, (vec2){29.6f - (float)(trial % 3) / 10, 20.5f - (float)trial / 25});
        send(yard, "move", (vec2){34.5f, 19});
        finish(yard, 8);
    }
}

TEST(an_unreachable_goal_fails_the_order_at_the_nearest_point)
{
    world *yard = yard_with(WHOLE_WALL "," BOX("screen", 15, 5, 16, 60));

    spawn(yard, "walker", 1, 1, (vec2){5, 40});
    send(yard, "move", (vec2){50, 40});
    finish(yard, 40);
    CHECK_EQUAL(outcomes(yard, PB__EVENT__OUTCOME__UNREACHABLE), 1);
    CHECK(vec2_distance(test_position(yard, 1), (vec2){29.5f, 40}) < 0.6f);

    send(yard, "move", (vec2){15.7f, 20});
    finish(yard, 20);
    CHECK_NEAR(test_position(yard, 1).x, 16.4, 0.6);
    CHECK_NEAR(test_position(yard, 1).y, 20, 0.6);
}

TEST(every_order_of_a_crowd_that_is_shut_in_ends)
{
    world *yard = yard_with(WHOLE_WALL);

    spawn(yard, "walker", 1, 60, (vec2){10, 10});
    send(yard, "move", (vec2){50, 40});
    finish(yard, 40);
    CHECK_EQUAL(outcomes(yard, PB__EVENT__OUTCOME__UNREACHABLE), 60);
}

TEST(a_wide_agent_does_not_try_a_door_that_it_cannot_pass)
{
    world *yard = yard_with(TWO_DOORS);

    spawn(yard, "walker", 1, 1, (vec2){20, 20});
    spawn(yard, "giant", 1, 1, (vec2){10, 20});
    send(yard, "move", (vec2){50, 20});
    CHECK_NEAR(crossing_of(yard, 1), 20, 1);
    CHECK_NEAR(crossing_of(yard, 2), 50, 1.6);
    CHECK(world_current_tick(yard) < 15 * 30);
}

TEST(an_agent_takes_another_way_when_a_door_shuts_and_a_shorter_one_when_a_door_opens)
{
    world *yard = yard_with(TWO_DOORS);

    spawn(yard, "walker", 1, 1, (vec2){5, 15});
    send(yard, "move", (vec2){50, 15});
    test_step(yard, 30);
    test_input(yard, "{'putObstacle':" BOX("door", 30, 19, 32, 21) "}");
    test_step(yard, 120);
    CHECK(test_position(yard, 1).y > 22);
    test_input(yard, "{'deleteObstacle':'door'}");
    CHECK_NEAR(crossing_of(yard, 1), 20, 1);
}

TEST(an_agent_that_is_carried_off_its_route_finds_its_way_again)
{
    world *yard = yard_with(TWO_DOORS "," BOX("pen", 0, 30, 25, 31));

    spawn(yard, "walker", 1, 1, (vec2){10, 10});
    send(yard, "move", (vec2){50, 10});
    test_step(yard, 30);
    test_input(yard, "{'update':{'agents':{'all':true},'transform':{'position':{'x':3,'y':35}}}}");
    finish(yard, 25);
    CHECK(vec2_distance(test_position(yard, 1), (vec2){50, 10}) < 0.6f);
}

TEST(an_agent_walks_round_costly_ground_only_if_that_is_cheaper)
{
    for (uint32_t cost = 2; cost <= 20; cost += 18) {
        world *yard = test_world("{'terrain':{'costs':[{'box':{'min':{'x':29},'max':{'x':33,'y':40}},'cost':%u}]},"
                                 "'spawns':[{'template':'soldier','at':{'x':10,'y':20}}]}",
                                 cost);

        send(yard, "move", (vec2){50, 20});
        CHECK_NEAR(crossing_of(yard, 1), cost == 2 ? 20 : 41, 1.5);
    }
}

TEST(an_attacker_follows_a_moving_target_round_walls)
{
    world *yard = yard_with(TWO_DOORS);

    spawn(yard, "walker", 2, 1, (vec2){40, 5});
    send(yard, "move", (vec2){40, 58});
    spawn(yard, "soldier", 1, 1, (vec2){10, 35});
    test_input(yard, "{'order':{'agents':{'ids':[2]},'command':'attack','target':{'agent':1}}}");
    finish(yard, 36);
    CHECK(!test_agent(yard, 1));
}

TEST(a_building_is_walked_round_while_it_stands_and_can_be_attacked)
{
    world *yard = yard_with("");

    spawn(yard, "tower", 2, 1, (vec2){31, 30});
    spawn(yard, "walker", 1, 1, (vec2){10, 30});
    send(yard, "move", (vec2){50, 30});
    CHECK(fabsf(crossing_of(yard, 2) - 30) > 3);
    spawn(yard, "soldier", 1, 1, (vec2){20, 41});
    test_input(yard, "{'order':{'agents':{'ids':[3]},'command':'attack','target':{'agent':1}}}");
    finish(yard, 12);
    CHECK(!test_agent(yard, 1) && terrain_is_open(yard->terrain));
}

TEST(a_crowd_rounds_a_corner_as_a_stream_and_not_in_single_file)
{
    world *yard = yard_with(BOX("wall", 30, 0, 32, 35));
    uint32_t wide = 0;
    bool passed[101] = {false};

    spawn(yard, "walker", 1, 100, (vec2){15, 12});
    send(yard, "move", (vec2){47, 12});
    for (uint32_t tick = 0; tick < 25 * 30; tick += 5) {
        test_step(yard, 5);
        for (uint32_t id = 1; id <= 100; id++) {
            vec2 at = agents_position(yard->agents, agents_view(yard->agents, id));

            wide += !passed[id] && at.x > 31 && at.y > 37.5f;
            passed[id] |= at.x > 31;
        }
    }
    CHECK_THAT(wide > 40, "only %u kept clear of the corner", wide);
    finish(yard, 40);
}

/* Each agent gets a goal of its own, since the offset is from where it stands. */
static world *busy_yard(uint32_t count)
{
    world *yard = test_world("{'tickRate':240,'terrain':{'width':200,'height':120,'obstacles':[" BOX(
        "a", 70, 0, 72, 100) "," BOX("b", 90, 20, 92, 120) "]}}");

    spawn(yard, "soldier", 1, count, (vec2){35, 60});
    test_input(yard, "{'order':{'agents':{'all':true},'command':'move','target':{'offset':{'x':100}}}}");
    return yard;
}

static uint32_t without_routes(const world *yard)
{
    uint32_t count = 0;

    for (uint32_t id = 0; (id = mu_family_after(yard->agents->family, id));)
        count += route_of(yard, id)->method == METHOD_NONE;
    return count;
}

TEST(a_tick_finds_only_so_many_routes_and_nobody_waits_for_ever)
{
    world *yard = busy_yard(1600);

    test_step(yard, 10);
    CHECK(without_routes(yard) > 1000 && without_routes(yard) < 1600);
    test_step(yard, 240);
    CHECK_EQUAL(without_routes(yard), 0);
}

TEST(a_world_restored_with_cold_caches_and_routes_pending_gives_the_same_hashes)
{
    world *yard = busy_yard(900);

    test_step(yard, 10);
    REQUIRE(without_routes(yard) > 0);
    world *restored = test_restored(yard);
    for (uint32_t round = 0; round < 10; round++) {
        for (uint32_t i = 0; i < 2; i++) {
            world *each = i ? restored : yard;

            test_input(each, "{'putObstacle':{'id':'a','circle':{'center':{'x':%u,'y':60},'radius':4}}}",
                       60 + 3 * round);
            test_step(each, 11); /* so that it is restored in mid-step too */
        }
        CHECK(world_hash(yard) == world_hash(restored));
        restored = test_restored(restored);
    }
}

TEST(a_body_a_little_too_wide_for_a_door_does_not_try_it_head_on)
{
    world *yard = yard_with(TWO_DOORS);

    test_input(yard, "{'putTemplate':{'id':'stout','extends':'walker','body':{'radius':1.1}}}");
    uint32_t id = spawn(yard, "stout", 1, 1, (vec2){20, 20});
    send(yard, "move", (vec2){40, 20});
    test_step(yard, 150);
    CHECK(test_position(yard, id).y > 28);
}

TEST(the_order_of_a_body_that_is_wedged_in_a_slot_ends)
{
    for (int depth = 1; depth <= 4; depth++) {
        world *yard =
            yard_with(BOX("low", 20, 10, 30, 20) "," BOX("high", 20, 21, 30, 31) "," BOX("end", 20, 20, 25, 21));

        spawn(yard, "giant", 1, 1, (vec2){30.5f - (float)depth, 20.5f});
        send(yard, "move", (vec2){10, 25});
        finish(yard, 40);
    }
}
