#include "tests/unit/sim/tactics/planning.h"

static const char *assignees_passing(world *battle, const char *filters)
{
    return try_session(battle, TEXT("{'intent': 'Intent.Stop', 'assigneeFilters': [%s]}", filters), OWN_TEAM);
}

static world *squad_of_four(void)
{
    world *battle = planning_world("");

    place_agent(battle, "fighter", 1, 10, 10, "'squad': 'alpha', 'role': 'Role.Front.Left', 'tags': ['Gear.Shield']");
    place_agent(battle, "walker", 1, 12, 10, "'squad': 'alpha', 'role': 'Role.Support', 'tags': ['Gear.Shielded']");
    place_agent(battle, "fighter", 1, 30, 10, "'squad': 'bravo'");
    place_agent(battle, "walker", 1, 16, 10, "");
    return battle;
}

TEST(owned_tags_are_the_templates_the_agents_and_the_engines)
{
    world *battle = squad_of_four();

    test_input(battle, "{'update': {'agents': {'ids': [4]}, 'health': 50}}");
    CHECK_TEXT(assignees_passing(battle, "{'ownedTags': {'required': ['unit']}}"), "1> 3>");
    CHECK_TEXT(assignees_passing(battle, "{'ownedTags': {'blocked': ['Gear.Shield']}}"), "2> 3> 4>");
    CHECK_TEXT(assignees_passing(battle, "{'ownedTags': {'query': {'any': ['State.Wounded', 'Gear']}}}"), "1> 2> 4>");
}

TEST(an_agent_in_no_squad_has_neither_a_role_nor_none)
{
    world *battle = squad_of_four();

    CHECK_TEXT(assignees_passing(battle, "{'hasRole': {}}"), "1> 2>");
    CHECK_TEXT(assignees_passing(battle, "{'noRole': {}}"), "3>");
}

TEST(a_role_query_needs_a_role)
{
    world *battle = squad_of_four();

    CHECK_TEXT(assignees_passing(battle, "{'roleQuery': {}}"), "1> 2>");
    CHECK_TEXT(assignees_passing(battle, "{'roleQuery': {'query': {'any': ['Role.Front']}}}"), "1>");
    CHECK_TEXT(assignees_passing(battle, "{'roleQuery': {'query': {'none': ['Role.Front']}}}"), "2>");
}

TEST(every_filter_must_pass)
{
    CHECK_TEXT(assignees_passing(squad_of_four(), "{'hasRole': {}}, {'ownedTags': {'required': ['Unit']}}"), "1>");
}

TEST(slot_distance_needs_a_destination_and_includes_its_ends)
{
    world *battle = squad_of_four();

    CHECK_TEXT(assignees_passing(battle, "{'distanceToDesiredLocation': {}}"), "");
    test_input(battle, "{'putSquad': {'id': 'bravo', 'destination': {'x': 60, 'y': 10}}}");
    CHECK_TEXT(assignees_passing(battle, "{'distanceToDesiredLocation': {}}"), "3>");
    CHECK_TEXT(assignees_passing(battle, "{'distanceToDesiredLocation': {'raw': true, 'minimum': 30, 'maximum': 30}}"),
               "3>");
    CHECK_TEXT(assignees_passing(battle, "{'distanceToDesiredLocation': {'raw': true, 'maximum': 29}}"), "");
    CHECK_TEXT(assignees_passing(battle, "{'distanceToDesiredLocation': {'minimum': 20}}"), "");

    test_input(battle, "{'update': {'agents': {'ids': [3]}, 'transform': {'position': {'x': 30, 'y': 10, 'z': 40}}}}");
    CHECK_TEXT(assignees_passing(battle, "{'distanceToDesiredLocation': {'raw': true, 'minimum': 50}}"), "");
    CHECK_TEXT(assignees_passing(battle, "{'distanceToDesiredLocation': {'raw': true, 'minimum': 50, 'use3d': true}}"),
               "3>");
}

/* As many agents as targets, who pair off in order. */
static const char *targets_passing(const char *filter)
{
    world *battle = planning_world(ONE_EACH ", 'attitudes': [{'team': 1, 'toward': 3, 'attitude': 'NEUTRAL'},"
                                            " {'team': 2, 'toward': 1, 'attitude': 'FRIENDLY'}]");

    test_input(battle, "{'spawn': {'template': 'walker', 'team': 1, 'count': 4}}");
    place_agent(battle, "fighter", 2, 10, 10, "");
    place_agent(battle, "walker", 3, 20, 10, "");
    return try_session(
        battle, TEXT("{'intent': 'Intent.Hold', 'scoreAdjustment': {'multiplier': 0}, 'targetFilters': [%s]}", filter),
        OWN_TEAM ", " POSTS("{'agent': 5, 'sourceTag': 'Source.Enemy.Marked'},"
                            "{'agent': 6, 'sourceTag': 'Source.Enemy', 'tags': ['Vip']}, {'agent': 1},"
                            "{'location': {}, 'sourceTag': 'Source.Cover', 'tags': ['Vip']}"));
}

TEST(a_targets_tags_count_only_if_it_has_an_agent)
{
    CHECK_TEXT(targets_passing("{'ownedTags': {'query': {'any': ['Vip', 'Unit']}}}"), "1>agent/5 2>agent/6");
    CHECK_TEXT(targets_passing("{'ownedTags': {'blocked': ['Unit']}}"), "1>agent/6 2>agent/1");
}

TEST(an_attitude_is_the_sessions_toward_the_target)
{
    CHECK_TEXT(targets_passing("{'teamAttitude': {}}"), "1>agent/5");
    CHECK_TEXT(targets_passing("{'teamAttitude': {'attitude': 'NEUTRAL'}}"), "1>agent/6");
    CHECK_TEXT(targets_passing("{'teamAttitude': {'attitude': 'FRIENDLY'}}"), "1>agent/1");
}

TEST(a_blocked_source_tag_outranks_an_allowed_one)
{
    CHECK_TEXT(targets_passing("{'sourceTag': {'allowed': ['source.enemy']}}"), "1>agent/5 2>agent/6");
    CHECK_TEXT(targets_passing("{'sourceTag': {'blocked': ['Source.Enemy']}}"), "1>agent/1 2>cell/0,0,0");
    CHECK_TEXT(targets_passing("{'sourceTag': {'allowed': ['Source'], 'blocked': ['Source.Enemy.Marked']}}"),
               "1>agent/6 2>cell/0,0,0");
}

TEST(targets_are_told_apart_by_whether_they_have_an_agent)
{
    CHECK_TEXT(targets_passing("{'hasAgent': {}}"), "1>agent/5 2>agent/6 3>agent/1");
    CHECK_TEXT(targets_passing("{'hasNoAgent': {}}"), "1>cell/0,0,0");
}
