#include "tests/unit/sim/tactics/planning.h"

#define HOLD "{'intent': 'Intent.Hold'}"
#define STOP "{'intent': 'Intent.Stop'}"

/* Every score ties, so agents and targets are paired in the order in which they were gathered. */
#define IN_ORDER "{'intent': 'Intent.Hold', 'scoreAdjustment': {'multiplier': 0}}"
#define THREE_POSTS POSTS(POST(1, 0) "," POST(2, 0) "," POST(3, 0))

/* 1 to 3 are of team 1, and 4 to 6 of team 2. */
static world *two_teams(void)
{
    world *battle = planning_world(ONE_EACH);

    place_agent(battle, "walker", 1, 10, 10, "'squad': 'alpha', 'role': 'Role.Front'");
    place_agent(battle, "walker", 1, 14, 10, "'squad': 'alpha', 'role': 'Role.Front.Left'");
    place_agent(battle, "walker", 1, 18, 10, "");
    place_agent(battle, "walker", 2, 50, 10, "'squad': 'bravo', 'role': 'Role.Front'");
    place_agent(battle, "walker", 2, 40, 10, "'squad': 'bravo'");
    place_agent(battle, "walker", 2, 30, 10, "");
    return battle;
}

static const char *assignees_from(world *battle, const char *sources)
{
    return try_session(battle, IN_ORDER, TEXT("'assigneeSources': [%s], " THREE_POSTS, sources));
}

static const char *targets_from(world *battle, const char *sources)
{
    return try_session(battle, IN_ORDER, TEXT(OWN_TEAM ", 'targetSources': [%s]", sources));
}

TEST(listed_agents_come_as_listed_and_the_dead_are_skipped)
{
    world *battle = two_teams();

    test_input(battle, "{'despawn': {'agents': {'ids': [2]}}}");
    CHECK_TEXT(assignees_from(battle, "{'agents': {'ids': [5, 2, 1]}}"), "1>cell/2,0,0 5>cell/1,0,0");
    CHECK_TEXT(targets_from(battle, "{'agents': {'ids': [6, 2, 4]}}"), "1>agent/6 3>agent/4");
    CHECK_TEXT(targets_from(battle, "{'targets': {'items': [{'agent': 2}, {'agent': 5}]}}"), "1>agent/5");
}

TEST(a_team_comes_by_id_however_it_is_stored)
{
    world *battle = two_teams();

    world_shuffle(battle, 5);
    CHECK_TEXT(assignees_from(battle, "{'team': {}}"), "1>cell/1,0,0 2>cell/2,0,0 3>cell/3,0,0");
    CHECK_TEXT(assignees_from(battle, "{'team': {'team': 2}}"), "4>cell/1,0,0 5>cell/2,0,0 6>cell/3,0,0");
    CHECK_TEXT(assignees_from(battle, "{'team': {'team': 0}}"), "");
    CHECK_TEXT(targets_from(battle, "{'team': {'team': 2}}"), "1>agent/4 2>agent/5 3>agent/6");
}

TEST(sources_are_joined_keeping_first_appearances)
{
    world *battle = two_teams();

    CHECK_TEXT(assignees_from(battle, "{'agents': {'ids': [3, 3]}}, {'team': {}}"),
               "1>cell/2,0,0 2>cell/3,0,0 3>cell/1,0,0");
    CHECK_TEXT(targets_from(battle, "{'agents': {'ids': [6]}}, {'team': {'team': 2}}"),
               "1>agent/6 2>agent/4 3>agent/5");
}

TEST(a_squad_source_needs_a_name_even_with_a_context_agent)
{
    world *battle = two_teams();

    CHECK_TEXT(assignees_from(battle, "{'squad': {'squad': 'bravo'}}"), "4>cell/1,0,0 5>cell/2,0,0");
    CHECK_TEXT(try_session(battle, STOP, "'contextAgent': 1, 'assigneeSources': [{'squad': {}}]"), "");
    CHECK_TEXT(targets_from(battle, "{'squad': {'squad': 'bravo'}}"), "1>agent/4 2>agent/5");
}

TEST(a_role_source_matches_exactly_and_defaults_to_the_context_agents_squad)
{
    world *battle = two_teams();

    CHECK_TEXT(assignees_from(battle, "{'squadRole': {'squad': 'alpha', 'role': 'role.front'}}"), "1>cell/1,0,0");
    CHECK_TEXT(assignees_from(battle, "{'squadRole': {'squad': 'bravo', 'role': 'Role'}}"), "");
    CHECK_TEXT(
        try_session(battle, STOP, "'contextAgent': 5, 'assigneeSources': [{'squadRole': {'role': 'Role.Front'}}]"),
        "4>");
}

TEST(a_session_outlives_its_context_agent_and_keeps_its_team)
{
    world *battle = two_teams();

    test_input(battle, "{'startSession': {'id': 'a', 'contextAgent': 5, 'plan': {'batches': [" STOP "]},"
                       " 'assigneeSources': [{'squadRole': {'role': 'Role.Front'}},"
                       "                     {'query': {'agents': {'radius': 11, 'team': 2}}}]}}");
    CHECK_TEXT(active_assignments(battle), "4> 6>");
    test_input(battle, "{'despawn': {'agents': {'ids': [5]}}}");
    CHECK_EQUAL(replan_session(test_restored(battle), "a")->team, 2);
    CHECK_EQUAL(replan_session(battle, "a")->report->assignees, 0);
}

TEST(queries_give_their_items_best_first)
{
    world *battle = two_teams();
    const char *near_the_middle = "{'origin': {'location': {'x': 25, 'y': 10}}, 'agents': {'radius': 20, 'team': 2}}";

    CHECK_TEXT(assignees_from(battle, TEXT("{'query': %s}", near_the_middle)), "5>cell/2,0,0 6>cell/1,0,0");
    CHECK_TEXT(targets_from(battle, TEXT("{'queryAgents': %s}", near_the_middle)), "1>agent/6 2>agent/5");
    CHECK_TEXT(targets_from(battle, "{'queryLocations': {'origin': {'agent': 1}, 'ring': {'radius': 5, 'count': 1}}}"),
               "1>cell/15,10,0");
}

TEST(a_deleted_squad_only_adds_nothing)
{
    world *battle = two_teams();

    start_session(battle, "a", STOP, "'assigneeSources': [{'squad': {'squad': 'alpha'}}, {'agents': {'ids': [3]}}]");
    test_input(battle, "{'deleteSquad': 'alpha'}");
    battle = test_restored(battle);
    replan_session(battle, "a");
    CHECK_TEXT(active_assignments(battle), "3>");
}

TEST(targets_are_the_same_when_agent_location_and_source_tag_are)
{
    world *battle = two_teams();
    const Pb__Session *session = start_session(
        battle, "a", HOLD,
        OWN_TEAM ", 'targetSources': [{'sourceTag': 'Source.A', 'targets': {'items': ["
                 " {'agent': 4, 'tags': ['First']}, {'agent': 4, 'sourceTag': 'source.a'},"
                 " {'agent': 4, 'sourceTag': 'Source.B'}, {'agent': 4, 'sourceTag': 'SOURCE.B'},"
                 " {'agent': 4, 'location': {'x': 90}}, {'agent': 4, 'location': {'x': 90, 'y': -0.0}}]}}]");
    const Pb__Target *target = list_assignments(battle, "")->assignments[0]->target;

    CHECK_EQUAL(session->report->targets, 3);
    CHECK_TEXT(active_assignments(battle), "3>agent/4");
    CHECK_TEXT(target->source_tag, "Source.A");
    CHECK(target->n_tags == 1 && target->location == NULL);
}

TEST(a_mistake_in_a_session_is_refused_by_its_path)
{
    static const char *const CASES[][3] = {
        {HOLD, "", "assigneeSources: needs at least one"},
        {HOLD, "'assigneeSources': [{}]", "assigneeSources[0]: names 0 kinds"},
        {HOLD, "'assigneeSources': [{'team': {}, 'squad': {}}]", "assigneeSources[0]: names 2 kinds"},
        {HOLD, "'assigneeSources': [{'agents': {'ids': [1, 99]}}]", "assigneeSources[0].agents.ids[1]"},
        {HOLD, "'assigneeSources': [{'squad': {'squad': 'zulu'}}]", "assigneeSources[0].squad.squad"},
        {HOLD, "'assigneeSources': [{'squadRole': {'squad': 'alpha'}}]", "assigneeSources[0].squadRole.role"},
        {HOLD, "'assigneeSources': [{'squadRole': {'role': 'Role'}}]", "assigneeSources[0].squadRole.squad"},
        {HOLD, "'assigneeSources': [{'query': {'agents': {'radius': 1}}}]", "assigneeSources[0].query.origin"},
        {HOLD, "'contextAgent': 1, 'assigneeSources': [{'query': {'ring': {'radius': 1}}}]", "query: yields locations"},
        {HOLD, "'contextAgent': 1, " OWN_TEAM ", 'targetSources': [{'queryLocations': {'agents': {'radius': 1}}}]",
         "targetSources[0].queryLocations: yields agents"},
        {HOLD, "'contextAgent': 99, " OWN_TEAM, "contextAgent"},
        {HOLD, "'planId': 'other', " OWN_TEAM, "exactly one of plan and planId"},
        {HOLD, OWN_TEAM ", 'targetSources': [{'sourceTag': 'A'}]", "targetSources[0]: names 0 kinds"},
        {HOLD, OWN_TEAM ", 'targetSources': [{'team': {}}]", "targetSources[0].team.team"},
        {HOLD, OWN_TEAM ", 'targetSources': [{'squad': {}}]", "targetSources[0].squad.squad"},
        {HOLD, OWN_TEAM ", " POSTS(POST(1, 1) ", {'tags': ['A']}"), "targets.items[1]: needs an agent"},
        {HOLD, OWN_TEAM ", " POSTS("{'agent': 99}"), "targets.items[0].agent"},
        {HOLD, OWN_TEAM ", " POSTS("{'offset': {'x': 1}}"), "targets.items[0].offset"},
        {"", OWN_TEAM, "plan.batches"},
        {HOLD ", {}", OWN_TEAM, "plan.batches[1].intent"},
        {"{'intent': 'A', 'assigneeFilters': [{'hasRole': {}, 'noRole': {}}]}", OWN_TEAM,
         "assigneeFilters[0]: names 2"},
        {"{'intent': 'A', 'targetFilters': [{'hasAgent': {}}, {}]}", OWN_TEAM, "targetFilters[1]: names 0"},
        {"{'intent': 'A', 'assigneeFilters': [{'distanceToDesiredLocation': {'minimum': 2, 'maximum': 1}}]}", OWN_TEAM,
         "distanceToDesiredLocation.maximum"},
        {"{'intent': 'A', 'allocator': {'greedy': {}, 'optimal': {}}}", OWN_TEAM, "batches[0].allocator: names 2"},
    };
    world *battle = two_teams();

    start_session(battle, "a", HOLD, OWN_TEAM ", " THREE_POSTS);
    for (size_t index = 0; index < sizeof CASES / sizeof *CASES; index++) {
        const char *const *each = CASES[index];

        CHECK_CONTAINS(test_input_refused(battle, "{'startSession': %s}", session_text("b", each[0], each[1]))->message,
                       each[2]);
        CHECK_CONTAINS(
            test_input_refused(battle, "{'updateSession': %s}", session_text("a", each[0], each[1]))->message, each[2]);
    }
    CHECK_CONTAINS(
        test_input_refused(battle, "{'startSession': {'plan': {'batches': [" HOLD "]}, " OWN_TEAM "}}")->message,
        "team: is required");
    CHECK_EQUAL(test_input_refused(battle, "{'startSession': %s}", session_text("a", HOLD, OWN_TEAM))->code,
                MU_ALREADY_EXISTS);
}

TEST(the_letter_case_of_targets_tags_changes_no_hash)
{
    uint64_t hashes[2];

    for (int mixed = 0; mixed < 2; mixed++) {
        world *battle = planning_world(ONE_EACH ", 'spawns': [{'template': 'walker', 'team': 1, 'count': 2}]");

        start_session(battle, "s", "{'intent': 'Intent.Move'}",
                      TEXT(OWN_TEAM ", " POSTS("{'location': {'x': 5}, 'sourceTag': 'Post', 'tags': ['High']},"
                                               "{'location': {'x': 9}, 'sourceTag': '%s', 'tags': ['%s']}"),
                           mixed ? "POST" : "Post", mixed ? "high" : "High"));
        hashes[mixed] = world_hash(battle);
    }
    CHECK_EQUAL(hashes[0], hashes[1]);
}
