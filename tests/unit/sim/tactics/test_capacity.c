#include "tests/unit/sim/tactics/planning.h"

#define HOLD "{'intent': 'Intent.Hold'}"
#define ONLY(ids) "'assigneeSources': [{'agents': {'ids': [" ids "]}}]"

static const char *reservations_text(world *battle, uint32_t page_size)
{
    const char *text = "";
    const char *token = "";

    do {
        const Pb__ListReservationsResponse *page =
            test_read(battle, METHOD_LIST_RESERVATIONS, "{'pageSize': %u, 'pageToken': '%s'}", page_size, token);

        for (size_t index = 0; index < page->n_reservations; index++) {
            const Pb__Reservation *each = page->reservations[index];

            text = TEXT("%s%s%s=%u/%s", text, text[0] != '\0' ? " " : "", each->key, each->claims,
                        each->mode == PB__CAPACITY_RULE__MODE__LIMITED ? TEXT("%u", each->max_assignees) : "any");
        }
        token = page->next_page_token;
    } while (token[0] != '\0');
    return text;
}

static world *walkers(const char *settings, uint32_t count)
{
    world *battle = planning_world(TEXT("'tactics': {%s}", settings));

    for (uint32_t index = 0; index < count; index++)
        place_agent(battle, "walker", 1, 10 + 2 * index, 10, "");
    return battle;
}

TEST(the_first_rule_that_a_target_meets_gives_its_capacity)
{
    world *battle = walkers("'maxAssigneesPerTarget': 1, 'capacityRules': ["
                            " {'tags': {'required': ['Shut']}, 'mode': 'BLOCKED'},"
                            " {'tags': {'required': ['Wide']}, 'mode': 'UNLIMITED'},"
                            " {'tags': {'required': ['Pair']}, 'mode': 'LIMITED', 'maxAssignees': 2}]",
                            6);

    start_session(battle, "a", HOLD,
                  OWN_TEAM
                  ", " POSTS("{'location': {'x': 15, 'y': 11}, 'tags': ['Wide', 'Shut']},"
                             "{'location': {'x': 15, 'y': 20}, 'tags': ['Pair']},"
                             "{'location': {'x': 15, 'y': 30}}, {'location': {'y': 90}, 'tags': ['Pair', 'Wide']}"));
    CHECK_TEXT(reservations_text(battle, 0), "cell/0,90,0=3/any cell/15,20,0=2/2 cell/15,30,0=1/1");
}

TEST(a_limited_rule_needs_a_count)
{
    CHECK_CONTAINS(test_world_refused("{'tactics': {'capacityRules': [{'mode': 'LIMITED'}]}}"),
                   "tactics.capacityRules[0].maxAssignees");
}

TEST(cells_round_down_and_reservations_page_in_order)
{
    world *battle = walkers("'maxAssigneesPerTarget': 1, 'locationGridSize': 4", 6);

    start_session(battle, "a", HOLD,
                  OWN_TEAM ", " POSTS("{'location': {'x': 15.9, 'y': -0.1}}, {'location': {'x': 12, 'y': -4}},"
                                      "{'location': {'x': 12, 'y': -4, 'z': 4}}, {'location': {'x': -1}},"
                                      "{'agent': 6, 'location': {}}, {'agent': 2}"));
    for (uint32_t page_size = 1; page_size <= 5; page_size += 2)
        CHECK_TEXT(reservations_text(battle, page_size),
                   "agent/2=1/1 agent/6=1/1 cell/-1,0,0=1/1 cell/3,-1,0=1/1 cell/3,-1,1=1/1");
    CHECK_CONTAINS(test_read_refused(battle, METHOD_LIST_RESERVATIONS, "{'pageToken': 'cell/1'}")->message,
                   "pageToken");
}

TEST(sessions_share_capacity_and_a_sessions_own_claims_do_not_count)
{
    world *battle = walkers("'maxAssigneesPerTarget': 2", 3);

    start_session(battle, "a", HOLD, ONLY("1") ", " POSTS(POST(50.2, 50)));
    start_session(battle, "b", HOLD, ONLY("2, 3") ", " POSTS(POST(50.7, 50)));
    CHECK_EQUAL(replan_session(battle, "a")->assignment_count, 1);
    CHECK_EQUAL(replan_session(battle, "b")->assignment_count, 1);
    test_input(battle, "{'stopSession': 'a'}");
    CHECK_EQUAL(replan_session(battle, "b")->assignment_count, 2);
}

TEST(a_dead_target_or_agent_frees_its_reservation_at_once)
{
    world *battle = walkers("'maxAssigneesPerTarget': 2", 4);

    start_session(battle, "a", HOLD, ONLY("1") ", " POSTS("{'agent': 4}"));
    start_session(battle, "b", HOLD, ONLY("2, 3") ", " POSTS("{'agent': 4}, " POST(50, 50)));
    test_input(battle, "{'despawn': {'agents': {'ids': [2]}}}");
    CHECK_TEXT(reservations_text(battle, 0), "agent/4=2/2");
    test_input(battle, "{'damage': {'agents': {'ids': [4]}, 'amount': 1000}}");
    test_step(battle, 1);
    CHECK_TEXT(reservations_text(battle, 0), "");
    CHECK_TEXT(all_assignments(battle), "1>agent/4(stale) 2>cell/50,50,0(stale) 3>agent/4(stale)");
    CHECK_TEXT(test_agent(battle, 1)->command, "");
    CHECK_EQUAL(count_events(battle, "ASSIGNMENT_STALE"), 3);
    CHECK_EQUAL(get_session(battle, "b")->assignment_count, 0);
}

TEST(a_capacity_is_fixed_while_it_is_claimed_even_across_a_restore)
{
    world *battle = walkers("'maxAssigneesPerTarget': 1, 'capacityRules': ["
                            " {'tags': {'required': ['Vip']}, 'mode': 'LIMITED', 'maxAssignees': 3}]",
                            4);
    const char *escort = ONLY("1, 2, 3") ", " POSTS("{'agent': 4}");

    start_session(battle, "a", HOLD, escort);
    test_input(battle, "{'update': {'agents': {'ids': [4]}, 'addTags': ['Vip']}}");
    battle = test_restored(battle);
    CHECK_EQUAL(replan_session(battle, "a")->assignment_count, 1);
    test_input(battle, "{'stopSession': 'a'}");
    CHECK_EQUAL(start_session(battle, "b", HOLD, escort)->assignment_count, 3);
}

static void check_claims(world *battle, uint32_t capacity)
{
    const Pb__ListAssignmentsResponse *list = list_assignments(battle, "");
    const Pb__ListReservationsResponse *held = test_read(battle, METHOD_LIST_RESERVATIONS, "{}");
    uint32_t attackers[64] = {0};
    size_t claims = 0;

    for (size_t index = 0; index < list->n_assignments; index++) {
        uint32_t target = list->assignments[index]->target->agent;

        REQUIRE(++attackers[target] <= capacity && test_agent(battle, target) != NULL);
    }
    for (size_t index = 0; index < held->n_reservations; index++)
        claims += held->reservations[index]->claims;
    REQUIRE(claims == list->n_assignments);
}

TEST(no_target_is_overfilled_at_any_tick_of_a_battle_between_several_sessions)
{
    world *battle = planning_world("'tactics': {'maxAssigneesPerTarget': 2}");

    test_input(
        battle,
        "{'spawn': {'template': 'fighter', 'team': 1, 'count': 12, 'at': {'x': 45, 'y': 50}, 'squad': 'alpha'}}");
    test_input(battle, "{'spawn': {'template': 'archer', 'team': 1, 'count': 12, 'at': {'x': 40, 'y': 50}}}");
    test_input(battle, "{'spawn': {'template': 'soldier', 'team': 2, 'count': 9, 'at': {'x': 53, 'y': 50}}}");
    start_session(battle, "a", "{'intent': 'Intent.Attack'}",
                  "'assigneeSources': [{'squad': {'squad': 'alpha'}}], 'targetSources': [{'team': {'team': 2}}]");
    test_step(battle, 7);
    start_session(battle, "b", "{'intent': 'Intent.Attack'}", AGAINST_TEAM_2);
    for (int tick = 0; tick < 400; tick++) {
        test_step(battle, 1);
        check_claims(battle, 2);
    }
    CHECK(count_events(battle, "ASSIGNMENT_STALE") > 4);
}
