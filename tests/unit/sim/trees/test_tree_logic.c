/* Squads' trees, the tasks that change the world, the conditions that look at it, and explanations. */
#include "sim/trees/trees.h"
#include "tests/support/battles.h"

#define NINE "{'template': 'soldier', 'team': 4, 'count': 9, 'squad': 's', 'at': {'x': 50, 'y': 50}}"
#define STOP "{'command': {'command': 'stop'}}"

/* Agent 1 stands at 50, 50 and runs a tree of these states. */
static world *with_agent_tree(const char *states)
{
    return test_world("{'squads': [{'id': 's'}], 'templates': [{'id': 'post', 'health': {}}, {'id': 'a', 'extends': "
                      "'soldier', 'stateTree': 't'}],"
                      "'stateTrees': [{'id': 't', 'states': [%s]}], 'spawns': [{'template': 'a', 'team': 1, 'at': "
                      "{'x': 50, 'y': 50}}]}",
                      states);
}

/* Agents 1 to 9 are the squad, and agent 10 is of their team but not of the squad. */
static world *with_squad_tree(const char *states)
{
    return test_world("{'squads': [{'id': 's'}], 'stateTrees': [{'id': 't', 'squad': 's', 'states': [%s]}],"
                      "'spawns': [" NINE ", {'template': 'soldier', 'team': 4, 'at': {'x': 9, 'y': 9}}]}",
                      states);
}

static const char *state_of(world *battle)
{
    return ((Pb__StateTree *)test_read(battle, METHOD_GET_STATE_TREE, "{'id': 't'}"))->state;
}

static const char *failure(world *battle)
{
    const Pb__ListEventsResponse *failed = test_events(battle, "TASK_FAILED");

    return failed->n_events > 0 ? failed->events[failed->n_events - 1]->detail : "";
}

static const char *explained(world *battle, const char *request)
{
    const uint64_t hash = world_hash(battle);
    const Pb__AgentExplanation *answer = test_read(battle, METHOD_EXPLAIN_AGENT, "{%s}", request);
    const char *text = "";

    CHECK(world_hash(battle) == hash);
    for (size_t i = 0; i < answer->n_lines; i++)
        text = arena_print(test_arena(), "%s%s\n", text, answer->lines[i]);
    return text;
}

TEST(a_squad_marches_when_it_has_lost_a_third_and_its_task_ends_on_arrival)
{
    world *battle =
        with_squad_tree("{'name': 'stand', 'transitions': [{'to': 'march', 'when': [{'strength': {}, 'max': 0.7}]}]},"
                        "{'name': 'march', 'tasks': [{'squad': {'destination': {'x': 70, 'y': 50}, 'facing': 90}}], "
                        "'transitions': [{'to': 'there', 'on': 'DONE'}]},"
                        "{'name': 'there', 'tasks': [{'update': {'addTags': ['Home']}}]}");

    test_step(battle, 1);
    test_input(battle, "{'despawn': {'agents': {'ids': [1, 2]}}}");
    test_step(battle, 30);
    CHECK_TEXT(state_of(battle), "stand");
    test_input(battle, "{'despawn': {'agents': {'ids': [3]}}}");
    test_step(battle, 60);
    CHECK_TEXT(state_of(battle), "march");
    CHECK_CONTAINS(explained(battle, "'id': 4"), "keeps with its squad \"s\".\nThe tree \"t\" has been in \"march\"");
    battle = test_restored(battle);
    test_step(battle, 400);
    CHECK_TEXT(state_of(battle), "there");
    CHECK(test_distance(battle, 4, 70, 50) < 3 && test_holds(battle, 4, "Home") && !test_holds(battle, 10, "Home"));

    const Pb__Event *entered = test_events(battle, "STATE_ENTERED")->events[0];
    CHECK(entered->team == 4 && entered->agent == 0 && strcmp(entered->state_tree, "t") == 0);
}

TEST(a_member_that_leaves_the_march_to_fight_is_said_to_do_so_of_its_own_accord)
{
    world *battle = with_squad_tree("{'name': 'march', 'tasks': [{'squad': {'destination': {'x': 90, 'y': 50}}}]}");

    test_spawn(battle, "soldier", 2, 50, 55);
    test_step(battle, 10);
    CHECK_CONTAINS(explained(battle, "'id': 8"), " agent 11.\nIt has no command, and acts of its own accord.");
}

TEST(a_squad_s_tree_waits_for_a_member_and_then_refills_the_squad_on_that_team)
{
    world *battle = test_world("{'squads': [{'id': 's'}], 'stateTrees': [{'id': 't', 'squad': 's', 'states': ["
                               "{'name': 'full', 'transitions': [{'to': 'refill', 'when': [{'count': {'all': true, "
                               "'squad': 's'}, 'max': 0}]}]},"
                               "{'name': 'refill', 'tasks': [{'spawn': {'template': 'soldier', 'count': 2}}], "
                               "'transitions': [{'to': 'full', 'on': 'DONE'}]}]}]}");

    test_step(battle, 20);
    CHECK_TEXT(state_of(battle), "");
    test_spawn_with(battle, "soldier", 6, 9, 9, ", 'squad': 's'");
    test_step(battle, 1);
    test_update(battle, 1, "'health': 0");
    battle = test_restored(battle);
    test_step(battle, 40);
    CHECK(world_agent_count(battle) == 2 && test_agent(battle, 3)->team == 6);
    CHECK_TEXT(test_agent(battle, 3)->squad, "s");
    test_input(battle, "{'deleteSquad': 's'}");
    test_step(battle, 40);
    CHECK_TEXT(state_of(battle), "full");
}

TEST(a_squad_s_tree_hears_its_squad_s_signals_and_plans_for_its_members)
{
    world *battle = with_squad_tree("{'name': 'wait', 'transitions': [{'to': 'hunt', 'signal': 'go'}]},"
                                    "{'name': 'hunt', 'tasks': [{'session': {'plan': {'reevaluationInterval': 0.5, "
                                    "'batches': [{'intent': 'Intent.Attack'}]},"
                                    " 'assigneeSources': [{'self': {}}], 'targetSources': [{'team': {'team': 2}}]}}],"
                                    " 'transitions': [{'to': 'tired', 'when': [{'replanCount': {}, 'min': 3}, "
                                    "{'lastResult': 'ASSIGNED'}]}]}, {'name': 'tired'}");

    test_spawn(battle, "soldier", 2, 12, 40);
    test_step(battle, 1);
    CHECK_EQUAL(test_input(battle, "{'signal': {'name': 'go', 'team': 4}}")->count, 0);
    CHECK_EQUAL(test_input(battle, "{'signal': {'name': 'go', 'squad': 's'}}")->count, 1);
    test_step(battle, 20);
    CHECK_TEXT(state_of(battle), "hunt");
    CHECK_TEXT(test_agent(battle, 10)->command, "");

    const Pb__ListAssignmentsResponse *given = test_read(battle, METHOD_LIST_ASSIGNMENTS, "{}");
    REQUIRE(given->n_assignments > 0);
    CHECK_CONTAINS(explained(battle, arena_print(test_arena(), "'id': %u", given->assignments[0]->agent)),
                   "on agent 11, from the session \"session-1\" of the state tree \"t\".");
    test_step(battle, 30);
    CHECK_TEXT(state_of(battle), "tired");
}

TEST(an_agent_that_its_own_task_kills_does_nothing_more)
{
    world *battle = with_agent_tree("{'name': 'a', 'tasks': [{'update': {'health': 0}}, " STOP "], 'states': ["
                                    "{'name': 'b', 'when': [{'found': {'ring': {'radius': 2}}}]}, {'name': 'c'}]}");

    test_step(battle, 3);
    CHECK(world_agent_count(battle) == 0 && test_events(battle, "AGENT_DIED")->n_events == 1);
    CHECK(test_events(battle, "STATE_ENTERED")->n_events == 1 && test_events(battle, "TASK_FAILED")->n_events == 0);
}

TEST(an_update_reaches_the_agents_that_its_task_selects)
{
    world *battle = with_agent_tree(
        "{'name': 'a', 'tasks': [{'update': {'team': 1, 'squad': 's'}, 'agents': {'all': true, 'template': 'post'}}]}");
    uint32_t post = test_spawn(battle, "post", 2, 9, 9);

    test_step(battle, 1);
    CHECK(test_agent(battle, post)->team == 1 && world_is_decided(battle));
    CHECK(strcmp(test_agent(battle, post)->squad, "s") == 0 && strcmp(test_agent(battle, 1)->squad, "") == 0);
}

TEST(a_failed_task_says_which_it_is_and_why)
{
    static const char *const CASES[][2] = {
        {"{'command': {'command': 'attack', 'anchor': {'relative': 'NEAREST_HOSTILE'}}}",
         "a.tasks[1].command: there is nobody at its anchor"},
        {"{'command': {'command': 'attack', 'query': {'agents': {'radius': 5}}}}",
         "a.tasks[1].command: its query found nothing"},
        {"{'command': {'command': 'heal', 'target': {'agent': 1}}}", "a.tasks[1].command: no agent can obey \"heal\""},
        {"{'squad': {'facing': 5}}", "a.tasks[1].squad: its agent is in no squad"},
        {"{'squad': {'id': 's', 'destination': {'x': 5, 'y': 5}}}", "a.tasks[1].squad: the squad \"s\" has no members"},
        {"{'signal': {'name': 'x', 'agents': {'ids': [9]}}}", "a.tasks[1].signal: agents.ids[0]: "},
    };

    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        world *battle = with_agent_tree(arena_print(
            test_arena(),
            "{'name': 'a', 'tasks': [" STOP ", %s], 'transitions': [{'to': 'b', 'on': 'FAILED'}]}, {'name': 'b'}",
            CASES[i][0]));

        test_step(battle, 3);
        CHECK_TEXT(test_agent(battle, 1)->state, "b");
        CHECK_CONTAINS(failure(battle), CASES[i][1]);
        CHECK_EQUAL(((Pb__ListEventsResponse *)test_read(battle, METHOD_LIST_EVENTS,
                                                         "{'type': ['TASK_FAILED'], 'visibleTo': 2}"))
                        ->n_events,
                    0);
    }
}

TEST(an_order_that_loses_its_target_fails_its_task)
{
    world *battle = with_agent_tree(
        "{'name': 'a', 'tasks': [{'command': {'command': 'follow', 'anchor': {'relative': 'NEAREST_HOSTILE'}}}]}");
    uint32_t post = test_spawn(battle, "post", 2, 200, 200);

    test_step(battle, 5);
    CHECK_CONTAINS(explained(battle, "'id': 1"),
                   "It has the command \"follow\" on agent 2, from the state tree \"t\".");
    test_update(battle, post, "'health': 0");
    test_step(battle, 5);
    CHECK_CONTAINS(failure(battle), "a.tasks[0].command: the order lost its target");
}

TEST(any_of_counts_the_conditions_that_hold)
{
    static const struct {
        const char *bounds;
        uint32_t tick;
    } CASES[] = {{"", 30}, {", 'min': 2", 60}, {", 'max': 0", 1}};

    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        world *battle = with_agent_tree(
            arena_print(test_arena(),
                        "{'name': 'a', 'transitions': [{'to': 'b', 'when': [{'anyOf': {'conditions': ["
                        "{'time': {}, 'min': 2}, {'chance': 0}, {'time': {}, 'min': 1}]}%s}]}]}, {'name': 'b'}",
                        CASES[i].bounds));

        test_step(battle, CASES[i].tick);
        CHECK_TEXT(test_agent(battle, 1)->state, "a");
        test_step(battle, 9);
        CHECK_TEXT(test_agent(battle, 1)->state, "b");
    }
}

TEST(each_agent_and_each_chance_has_its_own_draw)
{
    world *battle = with_agent_tree(
        "{'name': 'a', 'when': [{'chance': 0.5}]}, {'name': 'b', 'when': [{'chance': 0.5}]}, {'name': 'c'}");
    uint32_t counts[3] = {0};

    test_input(battle, "{'spawn': {'template': 'a', 'team': 1, 'count': 999}}");
    test_step(battle, 1);

    const Pb__ListAgentsResponse *all = test_read(battle, METHOD_LIST_AGENTS, "{}");
    for (size_t i = 0; i < all->n_agents; i++)
        counts[all->agents[i]->state[0] - 'a']++;
    CHECK_NEAR(counts[0], 500, 60);
    CHECK_NEAR(counts[1], 250, 50);
    CHECK_NEAR(counts[2], 250, 50);
}

TEST(an_explanation_names_what_keeps_a_tree_where_it_is_but_not_to_a_player)
{
    world *battle =
        with_agent_tree("{'name': 'calm', 'transitions': [{'to': 'flee', 'when': [{'health': {}, 'max': 0.5}, {'tags': "
                        "{'required': ['Coward']}}, {'time': {}}]},"
                        " {'to': 'flee', 'after': 5}, {'to': 'flee', 'signal': 'boo'}], 'states': [{'name': 'nap', "
                        "'when': [{'count': {'all': true}, 'min': 5}]}]}, {'name': 'flee'}");

    test_spawn(battle, "post", 2, 200, 200);
    test_order_to(battle, 1, "move", 90, 50);
    test_step(battle, 30);
    CHECK_TEXT(explained(battle, "'id': 1"),
               "Agent 1 is walking to (90.0, 50.0).\n"
               "It has the command \"move\" at (90.0, 50.0), from a direct order.\n"
               "The tree \"t\" has been in \"calm\" since tick 0.\n"
               "To \"flee\": the share of health is 1, and must be at most 0.5; it lacks the required tag \"Coward\".\n"
               "To \"flee\": it waits for 5 s in the state, of which 1.00 have passed.\n"
               "To \"flee\": it waits for the signal \"boo\".\n"
               "To \"nap\": the count of agents is 2, and must be at least 5.\n");
    CHECK(strstr(explained(battle, "'id': 1, 'visibleTo': 1"), "To ") == NULL);
    CHECK_TEXT(test_read_refused(battle, METHOD_EXPLAIN_AGENT, "{'id': 2, 'visibleTo': 1}")->message,
               "team 1 has no agent 2");
    CHECK_TEXT(test_read_refused(battle, METHOD_EXPLAIN_AGENT, "{'id': 3, 'visibleTo': 1}")->message,
               "team 1 has no agent 3");
}

TEST(a_wrong_task_is_refused_at_its_field)
{
    static const char *const CASES[][3] = {
        {"'squad': 'z',", STOP, "putStateTree.squad: there is no squad \"z\""},
        {"'team': 1,", "{'squad': {'facing': 0}}", "tasks[0].squad.id: is required"},
        {"", "{'squad': {}}", "tasks[0].squad: changes nothing"},
        {"", "{'squad': {'destination': {'x': -9}}}", "tasks[0].squad.destination"},
        {"", "{'update': {}}", "tasks[0].update: changes nothing"},
        {"", "{'update': {'squad': 'z'}}", "tasks[0].update.squad"},
        {"", "{'command': {'command': 'stop'}, 'agents': {'all': true}}", "tasks[0].agents: is only for"},
        {"", "{'command': {'command': 'attack', 'anchor': {'relative': 'SQUAD'}}}", "command.anchor: must be an agent"},
        {"", "{'command': {'command': 'move', 'target': {}, 'anchor': {'agent': 1}}}",
         "command.anchor: cannot go with"},
        {"", "{'command': {'command': 'move', 'target': {'location': {}, 'score': 1}}}", "command.target.score"},
        {"", "{'signal': {'name': 'x', 'squad': 'z'}}", "tasks[0].signal.squad"},
        {"", "{'impact': {}}", "tasks[0].impact: changes nothing"},
        {"", "{'impact': {'addBuffs': ['haste']}}", "tasks[0].impact.addBuffs[0]: there is no buff"},
        {"", "{'custom': {'name': 'dig'}}", "tasks[0].custom.name: there is no task \"dig\""},
    };
    world *battle = test_world("{}");

    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        CHECK_CONTAINS(test_input_refused(battle,
                                          "{'putStateTree': {'id': 't', %s 'states': [{'name': 's', 'tasks': [%s]}]}}",
                                          CASES[i][0], CASES[i][1])
                           ->message,
                       CASES[i][2]);
}
