/* Custom conditions, tasks, generators and tests, and extensions' signals. */
#include <string.h>

#include "muster/extensions.h"
#include "muster/systems.h"
#include "sim/world/parts.h"
#include "tests/support/battles.h"

static bool refuse_bad(void *data, mu_parameters parameters, mu_error *error)
{
    (void)data;
    return mu_parameter_value(parameters, "bad") == NULL || mu_fail(error, MU_INVALID_ARGUMENT, "leave out \"bad\"");
}

static double measure_team(const mu_logic_context *context)
{
    return context->team;
}

/* It lasts until tick 10, and then fails for team 2. Stopping it hurts its agent. */
static mu_task_status dig(const mu_logic_context *context, mu_error *reason)
{
    if (mu_engine_tick(context->engine) < 10)
        return MU_TASK_UNDER_WAY;
    mu_fail(reason, MU_ABORTED, "agent %u struck rock", context->agent);
    return context->team == 2 ? MU_TASK_FAILED : MU_TASK_DONE;
}

static void stop_digging(const mu_logic_context *context)
{
    mu_engine_damage(context->engine, context->agent, 7, NULL, 0);
}

static uint32_t generate(const mu_logic_context *context, mu_spatial_item origin, mu_spatial_item *items, uint32_t room)
{
    const mu_spatial_item made[] = {
        {2, origin.x + 1, origin.y}, {99, NAN, 0}, {2, -5, 0}, {context->agent, origin.x + 2, origin.y}};

    REQUIRE(room >= COUNT_OF(made));
    memcpy(items, made, sizeof made);
    return COUNT_OF(made);
}

static float westward(const mu_logic_context *context, mu_spatial_item origin, mu_spatial_item item)
{
    (void)context;
    return item.x == origin.x ? NAN : origin.x - item.x;
}

static const mu_logic_extension LOGIC[] = {
    {.name = "team", .check = refuse_bad, .measure = measure_team},
    {.name = "dig", .start = dig, .review = dig, .stop = stop_digging},
    {.name = "spots", .generate = generate},
    {.name = "people", .generate = generate, .generates_agents = true},
    {.name = "west", .test = westward},
};
static const mu_extensions EXTENSIONS = {.logic = LOGIC, .logic_count = COUNT_OF(LOGIC)};
static const world_options OPTIONS = {.extensions = &EXTENSIONS};

/* Agents 1 and 2, of teams 1 and 2, run the tree "t". */
static world *with_trees(uint32_t rules_version, const char *trees)
{
    return test_world_with(
        &OPTIONS,
        TEST_MESSAGE(
            Scenario,
            "{'rulesVersion': %u, 'squads': [{'id': 's'}], 'templates': [{'id': 'a', 'health': {}, 'stateTree': 't'}],"
            "'stateTrees': [%s], 'spawns': [{'template': 'a', 'team': 1, 'squad': 's', 'at': {'x': 50, 'y': 50}}, "
            "{'template': 'a', 'team': 2, 'at': {'x': 60, 'y': 50}}]}",
            rules_version, trees));
}

#define LISTENING "'states': [{'name': 'wait', 'transitions': [{'to': 'heard', 'signal': 'alarm'}]}, {'name': 'heard'}]"

TEST(a_custom_task_is_reviewed_until_it_ends_and_stopped_on_leaving)
{
    world *battle = with_trees(2, "{'id': 't', 'states': [{'name': 'dig', 'when': [{'custom': {'name': 'team'}, 'min': "
                                  "1}], 'tasks': [{'custom': {'name': 'dig'}}],"
                                  "'transitions': [{'to': 'rich', 'on': 'DONE'}, {'to': 'poor', 'on': 'FAILED'}]}, "
                                  "{'name': 'rich'}, {'name': 'poor'}]}");
    uint32_t outsider = test_spawn(battle, "a", 0, 9, 9);
    mu_error error;

    test_step(battle, 9);
    CHECK_TEXT(test_agent(battle, 1)->state, "dig");
    CHECK_TEXT(test_agent(battle, outsider)->state, "rich");
    CHECK(test_restored_with(battle, &(world_options){0}, &error) == NULL);
    CHECK_CONTAINS(error.message, "load the plugin");
    battle = test_restored_with(battle, &OPTIONS, &error);
    test_step(battle, 12);
    CHECK_TEXT(test_agent(battle, 1)->state, "rich");
    CHECK_TEXT(test_agent(battle, 2)->state, "poor");
    CHECK_TEXT(test_events(battle, "TASK_FAILED")->events[0]->detail, "dig.tasks[0].custom: agent 2 struck rock");
    CHECK(test_health(battle, 1) == 93 && test_health(battle, outsider) == 100);
    CHECK_CONTAINS(test_input_refused(battle, "{'putObjective': {'id': 'o', 'team': 1, 'when': [{'custom': {'name': "
                                              "'team', 'parameters': {'bad': '1'}}}]}}")
                       ->message,
                   "when[0].custom.parameters: leave out");
}

TEST(a_custom_generator_s_bad_items_are_dropped_and_a_custom_test_scores_the_rest)
{
    world *battle = with_trees(2, "{'id': 't', " LISTENING "}");
    const Pb__RunQueryResponse *spots = test_read(
        battle, METHOD_RUN_QUERY,
        "{'agent': 1, 'query': {'custom': {'name': 'spots'}, 'tests': [{'custom': {'name': 'west'}, 'weight': 3}]}}");
    const Pb__RunQueryResponse *people =
        test_read(battle, METHOD_RUN_QUERY,
                  "{'agent': 1, 'query': {'custom': {'name': 'people'}, 'tests': [{'health': {}, 'min': 1}]}}");
    const Pb__RunQueryResponse *measured = test_read(
        battle, METHOD_RUN_QUERY,
        "{'agent': 1, 'query': {'custom': {'name': 'people'}, 'tests': [{'custom': {'name': 'west'}, 'weight': 1}]}}");

    REQUIRE(spots->n_items == 2 && people->n_items == 2 && measured->n_items == 1);
    CHECK(spots->items[0]->location->x == 51 && spots->items[0]->score == 3 && spots->items[1]->score == 0);
    CHECK(people->items[0]->agent == 1 && people->items[1]->location->x == 60 && measured->items[0]->agent == 2);
    CHECK_CONTAINS(
        test_read_refused(battle, METHOD_RUN_QUERY, "{'agent': 1, 'query': {'custom': {'name': 'west'}}}")->message,
        "query.custom.name: there is no generator");
}

TEST(an_extension_s_signal_reaches_an_agent_s_tree_at_its_time_from_rules_2)
{
    for (uint32_t rules_version = 1; rules_version <= 2; rules_version++) {
        world *battle = with_trees(rules_version, "{'id': 't', " LISTENING "}");
        const char *heard = rules_version == 2 ? "heard" : "wait";

        test_step(battle, 2);
        mu_signal(mu_engine_agents(world_engine(battle)), 2, "alarm", 5);
        mu_signal(mu_engine_agents(world_engine(battle)), 1, "alarm", 0);
        battle = test_restored(battle);
        test_step(battle, 1);
        CHECK_TEXT(test_agent(battle, 1)->state, heard);
        test_step(battle, 4);
        CHECK_TEXT(test_agent(battle, 2)->state, "wait");
        test_step(battle, 1);
        CHECK_TEXT(test_agent(battle, 2)->state, heard);
    }
}

TEST(an_extension_signals_the_trees_of_a_team_or_a_squad)
{
    world *battle = with_trees(2, "{'id': 't', " LISTENING "}, {'id': 'whole', 'team': 1, " LISTENING
                                  "}, {'id': 'part', 'squad': 's', " LISTENING "}");

    test_step(battle, 2);
    mu_engine_signal_team(world_engine(battle), 1, "alarm");
    mu_engine_signal_squad(world_engine(battle), "nobody", "alarm");
    test_step(battle, 2);
    CHECK_TEXT(((Pb__StateTree *)test_read(battle, METHOD_GET_STATE_TREE, "{'id': 'whole'}"))->state, "heard");
    CHECK_TEXT(((Pb__StateTree *)test_read(battle, METHOD_GET_STATE_TREE, "{'id': 'part'}"))->state, "wait");
    mu_engine_signal_squad(world_engine(battle), "s", "alarm");
    test_step(battle, 2);
    CHECK_TEXT(((Pb__StateTree *)test_read(battle, METHOD_GET_STATE_TREE, "{'id': 'part'}"))->state, "heard");
    CHECK_TEXT(test_agent(battle, 1)->state, "wait");
}

TEST(an_extension_cannot_spawn_a_template_whose_tree_is_missing)
{
    world *battle = with_trees(2, "{'id': 't', " LISTENING "}");
    const mu_queue queue = mu_ecs_queue(mu_engine_ecs(world_engine(battle)), 0, 0);

    test_input(battle, "{'putTemplate': {'id': 'b', 'health': {}, 'stateTree': 'missing'}}");
    mu_queue_spawn(queue, &(mu_spawn){"b", .at = {20, 20, 0}});
    mu_queue_spawn(queue, &(mu_spawn){"a", .at = {30, 30, 0}});
    test_step(battle, 3);

    const Pb__ListEventsResponse *rejected = test_read(battle, METHOD_LIST_EVENTS, "{'type': ['INPUT_REJECTED']}");
    REQUIRE(rejected->n_events == 1);
    CHECK_CONTAINS(rejected->events[0]->detail, "has the stateTree \"missing\"");
    CHECK(world_agent_count(battle) == 3);
    CHECK_TEXT(test_agent(battle, 3)->state, "wait");
}
