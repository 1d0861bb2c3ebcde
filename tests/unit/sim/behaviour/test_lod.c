#include "tests/support/worlds.h"

#define ROW "'spawns': [{'template': 'soldier', 'positions': [{'x': 5}, {'x': 9}, {'x': 15}, {'x': 50}]}]"

static const char *counts(world *battle)
{
    const Pb__Lod *lod = test_read(battle, METHOD_GET_LOD, "{}");
    const char *text = "";
    for (size_t i = 0; i < lod->n_levels; i++)
        text = arena_print(test_arena(), "%s%u", text, lod->levels[i]->agent_count);
    return text;
}

static void move_second_agent(world *battle, double x)
{
    test_input(battle, "{'update': {'agents': {'ids': [2]}, 'transform': {'position': {'x': %g, 'y': 1}}}}", x);
    test_step(battle, 15);
}

TEST(agents_take_the_level_of_their_distance_with_hysteresis)
{
    world *battle = test_world(
        "{" ROW ", 'lod': {'focus': [{'location': {}}], 'levels': [{'distance': 10}, {'distance': 20}, {}]}}");
    CHECK_TEXT(counts(battle), "211");
    move_second_agent(battle, 10.5);
    CHECK_TEXT(counts(battle), "211");
    move_second_agent(battle, 11.5);
    CHECK_TEXT(counts(battle), "121");
    battle = test_restored(battle);
    move_second_agent(battle, 10.5);
    CHECK_TEXT(counts(battle), "121");
}

TEST(a_full_level_passes_its_furthest_agents_on)
{
    world *battle = test_world(
        "{" ROW ", 'lod': {'focus': [{'agent': 1}, {'agent': 4}], 'levels': [{'distance': 99, 'maxAgents': 2},"
        "{'distance': 100, 'maxAgents': 1}, {}]}}");
    CHECK_TEXT(counts(battle), "211");
    test_input(battle, "{'despawn': {'agents': {'ids': [1, 4]}}}");
    test_step(battle, 1);
    CHECK_TEXT(counts(battle), "002");
}

TEST(far_agents_think_less_often_until_it_is_turned_off)
{
    world *battle = test_world(
        "{'spawns': [{'template': 'soldier', 'team': 1, 'positions': [{'x': 10, 'y': 9}, {'x': 90, 'y': 9}]},"
        "{'template': 'soldier', 'team': 2, 'positions': [{'x': 14, 'y': 9}, {'x': 94, 'y': 9}]}],"
        "'lod': {'focus': [{'agent': 1}], 'levels': [{'distance': 20}, {'thinkEveryTicks': 100}]}}");
    test_step(battle, 50);
    CHECK(test_agent(battle, 1)->engaged == 3 && test_agent(battle, 2)->engaged == 0);
    world *relieved = test_restored(battle);
    test_step(battle, 50);
    CHECK_EQUAL(test_agent(battle, 2)->engaged, 4);
    test_input(relieved, "{'putLod': {}}");
    test_step(relieved, 1);
    CHECK_EQUAL(test_agent(relieved, 2)->engaged, 4);
}

TEST(wrong_levels_are_refused_at_their_field)
{
    CHECK_CONTAINS(test_world_refused("{'lod': {'levels': [{'distance': 5}]}}"),
                   "lod.levels[0].distance: cannot bound the last");
    CHECK_CONTAINS(test_world_refused("{'lod': {'levels': [{'distance': 5}, {'distance': 5}, {}]}}"),
                   "lod.levels[1].distance");
    CHECK_CONTAINS(test_world_refused("{'lod': {'focus': [{}]}}"), "lod.focus[0]");
}

TEST(hysteresis_and_interval_say_how_far_and_how_soon_an_agent_changes_level)
{
    world *battle = test_world("{" ROW ", 'lod': {'focus': [{'location': {}}], 'hysteresis': 0.4, 'interval': 1,"
                               "'levels': [{'distance': 10}, {}]}}");
    move_second_agent(battle, 13);
    CHECK_TEXT(counts(battle), "22");
    move_second_agent(battle, 17);
    CHECK_TEXT(counts(battle), "22");
    test_step(battle, 1);
    CHECK_TEXT(counts(battle), "13");
}
