/* How assignments end, and what a session does about one that was unreachable, at each of the usual tick rates. */
#include "muster/extensions.h"
#include "tests/support/battles.h"
#include "tests/support/walks.h"
#include "tests/unit/sim/tactics/planning.h"

#define ATTACK "{'intent': 'Intent.Attack'}"
#define OPTIMAL "{'intent': 'Intent.Attack', 'allocator': {'optimal': {}}}"
#define GATE "{'id': 'gate', 'box': {'min': {'x': 50, 'y': 0}, 'max': {'x': 52, 'y': 100}}}"
#define OUTCOME(name) PB__EVENT__OUTCOME__##name

/* A hunter does nothing of its own accord, so whatever it hits, it was assigned to. */
static world *field_of(uint32_t rate, const char *obstacles, const char *more)
{
    return test_world("{'tickRate': %u, 'terrain': {'width': 100, 'height': 100, 'obstacles': [%s]}, 'templates': ["
                      "{'id': 'hunter', 'health': {}, 'movement': {}, 'attack': {}},"
                      "{'id': 'giant', 'extends': 'hunter', 'body': {'radius': 1.9}},"
                      "{'id': 'nurse', 'health': {}, 'movement': {}, 'heal': {}},"
                      "{'id': 'dummy', 'health': {'max': 1e6}},"
                      "{'id': 'hut', 'extends': 'dummy', 'body': {'radius': 2, 'blocks': true}}]%s}",
                      rate, obstacles, more);
}

static const Pb__Assignment *assignment_of(world *field, uint32_t agent)
{
    const Pb__ListAssignmentsResponse *list = list_assignments(field, TEXT("'agent': %u", agent));

    REQUIRE(list->n_assignments == 1);
    return list->assignments[0];
}

static const Pb__ExplainSessionResponse *explain(world *field, uint32_t agent, const char *target)
{
    return test_read(field, METHOD_EXPLAIN_SESSION, "{'id': 'a', 'agent': %u, 'target': '%s'}", agent, target);
}

static bool is_hurt(world *field, uint32_t id)
{
    return test_agent(field, id)->damage_taken > 0;
}

TEST(an_unreachable_assignment_says_so_and_is_tried_again_when_the_way_opens)
{
    FOR_EACH_RATE (rate) {
        world *field = field_of(rate, GATE, "");
        uint32_t hunter = test_spawn(field, "hunter", 1, 44, 15);
        uint32_t prey = test_spawn(field, "dummy", 2, 58, 15);

        start_session(field, "a", ATTACK, AGAINST_TEAM_2);
        CHECK(!PB_HAS(assignment_of(field, hunter), outcome));
        walk_wait(field, 8);
        CHECK(assignment_of(field, hunter)->done && assignment_of(field, hunter)->outcome == OUTCOME(UNREACHABLE));
        CHECK_EQUAL(assignment_of(field, hunter)->since_tick, 0);
        CHECK_EQUAL(explain(field, hunter, "")->batches[0]->stage, PB__VERDICT__STAGE__UNREACHABLE);
        CHECK_CONTAINS(explain(field, hunter, "")->summary,
                       "has found no way to agent/2; having nothing else, it keeps");

        const Pb__AgentExplanation *told = test_read(field, METHOD_EXPLAIN_AGENT, "{'id': %u}", hunter);
        const char *lines = "";
        for (size_t line = 0; line < told->n_lines; line++)
            lines = TEXT("%s %s", lines, told->lines[line]);
        CHECK_CONTAINS(lines, "It found no way to carry out \"attack\"");

        world *copy = test_restored(field);
        for (int twin = 0; twin < 2; twin++) {
            test_input(twin == 0 ? field : copy, "{'deleteObstacle': 'gate'}");
            walk_wait(twin == 0 ? field : copy, 6);
        }
        CHECK_THAT(is_hurt(field, prey) && !assignment_of(field, hunter)->done, "%u Hz", rate);
        CHECK(world_hash(field) == world_hash(copy));
    }
}

TEST(a_way_that_opens_before_the_session_hears_of_the_failure_is_not_missed)
{
    FOR_EACH_RATE (rate) {
        world *field = field_of(rate, GATE, "");
        uint32_t hunter = test_spawn(field, "hunter", 1, 47, 15);
        uint32_t prey = test_spawn(field, "dummy", 2, 56, 15);

        test_input(field, "{'startSession': {'id': 'a', 'team': 1, " AGAINST_TEAM_2
                          ", 'plan': {'reevaluationInterval': 6, 'batches': [" ATTACK "]}}}");
        walk_wait(field, 5);
        REQUIRE(assignment_of(field, hunter)->outcome == OUTCOME(UNREACHABLE));
        test_input(field, "{'deleteObstacle': 'gate'}");
        walk_wait(field, 6);
        CHECK_THAT(is_hurt(field, prey), "%u Hz", rate);
    }
}

TEST(one_failure_turns_an_agent_from_all_that_are_behind_the_wall)
{
    static const char *const BEHIND[] = {"dummy", "hut", "dummy"};

    FOR_EACH_RATE (rate) {
        world *field = field_of(rate, GATE, ", " ONE_EACH);
        uint32_t hunter = test_spawn(field, "hunter", 1, 47, 50);
        uint32_t prey = test_spawn(field, "dummy", 2, 20, 50);
        walk_group walled = walk_spawn_block(field, BEHIND[rate % 7 % 3], 2, (vec2){65, 50}, 4, 6, 5);

        start_session(field, "a", rate == 30 ? OPTIMAL : ATTACK, AGAINST_TEAM_2);
        CHECK(assignment_of(field, hunter)->target->agent != prey);
        walk_wait(field, 14);
        CHECK_THAT(is_hurt(field, prey), "%u Hz", rate);
        CHECK_EQUAL(count_events(field, "ASSIGNMENT_STALE"), 1);
        CHECK_CONTAINS(explain(field, hunter, TEXT("%u", walled.first))->summary, "is beyond walls");

        /* A change that opens no way does not call it away from its fight. */
        test_input(field, "{'putObstacle': " WALL(5, 5, 6, 6) "}");
        walk_wait(field, 2);
        CHECK_EQUAL(assignment_of(field, hunter)->target->agent, prey);
    }
}

/* The nearest are out of its range. Behind a wall with no top, so are all the others. */
TEST(an_archer_that_fails_across_a_moat_is_offered_those_in_range_of_its_bank)
{
    FOR_EACH_RATE (rate)
        for (int low = 0; low < 2; low++) {
            world *field = field_of(
                rate, TEXT("{'box': {'min': {'x': 50}, 'max': {'x': 54, 'y': 100}}%s}", low ? ", 'height': 0.1" : ""),
                "");

            test_input(field, "{'putTemplate': {'id': 'bowman', 'extends': 'hunter', 'attack': {'range': 10}}}");
            uint32_t archer = test_spawn(field, "bowman", 1, 47, 50);
            uint32_t on_the_bank = test_spawn(field, "dummy", 2, 57, 80);
            uint32_t behind = test_spawn(field, "dummy", 2, 5, 50);

            walk_spawn_block(field, "dummy", 2, (vec2){68, 50}, 3, 6, 2);
            start_session(field, "a", ATTACK, AGAINST_TEAM_2);
            CHECK(assignment_of(field, archer)->target->agent > behind);
            walk_wait(field, 25);
            CHECK_THAT(is_hurt(field, low ? on_the_bank : behind), "%u Hz, low %d", rate, low);
            CHECK_EQUAL(count_events(field, "ASSIGNMENT_STALE"), 1);
        }
}

TEST(a_gap_that_is_too_narrow_is_a_wall_only_for_the_wide)
{
    FOR_EACH_RATE (rate) {
        world *field = field_of(rate, WALL(50, 0, 52, 49) "," WALL(50, 51, 52, 100), "");
        uint32_t giant = test_spawn(field, "giant", 1, 46, 44);
        uint32_t hunter = test_spawn(field, "hunter", 1, 47, 52);
        uint32_t prey = test_spawn(field, "dummy", 2, 20, 44);

        walk_spawn_block(field, "dummy", 2, (vec2){62, 50}, 6, 8, 2);
        start_session(field, "a", ATTACK, AGAINST_TEAM_2);
        walk_wait(field, 9);
        CHECK_THAT(assignment_of(field, giant)->target->agent == prey, "%u Hz", rate);
        CHECK(assignment_of(field, hunter)->target->agent != prey && test_agent(field, hunter)->damage_dealt > 0);
    }
}

TEST(an_unreachable_place_gives_way_to_a_later_batch_and_its_outcome_is_listed)
{
    FOR_EACH_RATE (rate) {
        world *field = field_of(rate, GATE, "");
        uint32_t hunter = test_spawn(field, "hunter", 1, 47, 50);

        start_session(field, "a",
                      "{'intent': 'Intent.Move', 'targetFilters': [{'sourceTag': {'allowed': ['Front']}}]},"
                      "{'intent': 'Intent.Move'}",
                      OWN_TEAM ", " POSTS("{'location': {'x': 60, 'y': 50}, 'sourceTag': 'Front'}, " POST(35, 50)));
        for (uint32_t tick = 0; tick < 6 * rate && assignment_of(field, hunter)->batch == 0; tick++)
            test_step(field, 1);
        CHECK_TEXT(all_assignments(field), "1>cell/60,50,0(stale) 1>cell/35,50,0");
        CHECK_EQUAL(list_assignments(field, "'includeEnded': true")->assignments[0]->outcome, OUTCOME(UNREACHABLE));
        walk_wait(field, 8);
        CHECK(assignment_of(field, hunter)->outcome == OUTCOME(SUCCEEDED) && test_distance(field, hunter, 35, 50) < 1);
        CHECK_CONTAINS(explain(field, hunter, "")->summary, "it has that command already, which has finished");
    }
}

TEST(a_target_that_comes_out_from_behind_the_wall_is_attacked)
{
    FOR_EACH_RATE (rate) {
        world *field = field_of(rate, GATE, "");
        uint32_t prey = test_spawn(field, "dummy", 2, 58, 15);

        test_spawn(field, "hunter", 1, 47, 15);
        start_session(field, "a", ATTACK, AGAINST_TEAM_2);
        walk_wait(field, 5);
        test_update(field, prey, "'transform': {'position': {'x': 42, 'y': 15}}");
        walk_wait(field, 5);
        CHECK_THAT(is_hurt(field, prey), "%u Hz", rate);
    }
}

TEST(a_patient_that_is_wounded_again_between_evaluations_is_healed_again)
{
    FOR_EACH_RATE (rate) {
        world *field = field_of(rate, "", "");
        uint32_t nurse = test_spawn(field, "nurse", 1, 20, 20);
        uint32_t patient = test_spawn(field, "hunter", 1, 21, 20);

        test_update(field, patient, "'health': 99");
        test_input(field,
                   "{'startSession': {'id': 'a', 'team': 1, " OWN_TEAM ", 'targetSources': [{'team': {'team': 1}}],"
                   " 'plan': {'reevaluationInterval': 4, 'batches': [{'intent': 'Intent.Heal'}]}}}");
        walk_wait(field, 3);
        CHECK_EQUAL(assignment_of(field, nurse)->outcome, OUTCOME(SUCCEEDED));
        test_update(field, patient, "'health': 99");
        walk_wait(field, 4);
        CHECK_THAT(test_health(field, patient) == 100, "%u Hz", rate);
    }
}

/* It finds no way to any place west of x = 30, and counts how often it is asked to. */
static mu_outcome refuse_the_west(const mu_action_context *context)
{
    *(uint32_t *)context->data += context->location.x < 30;
    return context->location.x < 30 ? MU_UNREACHABLE : MU_SUCCEEDED;
}

TEST(a_custom_actions_failure_bars_only_its_own_target_and_for_a_time)
{
    FOR_EACH_RATE (rate) {
        uint32_t *attempts = ARENA_NEW(test_arena(), uint32_t, 1);
        mu_action_extension *dig = ARENA_NEW(test_arena(), mu_action_extension, 1);
        mu_extensions *extensions = ARENA_NEW(test_arena(), mu_extensions, 1);

        *dig = (mu_action_extension){.name = "dig", .data = attempts, .perform = refuse_the_west};
        *extensions = (mu_extensions){.actions = dig, .action_count = 1};

        world *field = test_world_with(
            &(world_options){.extensions = extensions},
            planning_scenario(TEXT("'tickRate': %u, " ONE_EACH
                                   ", 'commands': [{'id': 'move', 'action': 'MOVE', 'custom': {'name': 'dig'}}]",
                                   rate)));
        uint32_t digger = place_agent(field, "walker", 1, 20, 20, "");

        start_session(field, "a",
                      rate == 30 ? "{'intent': 'Intent.Move', 'allocator': {'optimal': {}}}"
                                 : "{'intent': 'Intent.Move'}",
                      OWN_TEAM ", " POSTS(POST(21, 20) "," POST(24, 20) "," POST(40, 20)));
        test_step(field, 1);
        CHECK_EQUAL(assignment_of(field, digger)->outcome, OUTCOME(UNREACHABLE));
        walk_wait(field, 25);
        CHECK_TEXT(active_assignments(field), "1>cell/40,20,0");
        CHECK(assignment_of(field, digger)->outcome == OUTCOME(SUCCEEDED) && *attempts == 2);
        walk_wait(field, 10);
        CHECK_EQUAL(*attempts, 4);
    }
}

TEST(under_rules_1_an_unreachable_assignment_stays_done)
{
    world *field = field_of(30, GATE, ", 'rulesVersion': 1");
    uint32_t hunter = test_spawn(field, "hunter", 1, 47, 15);

    test_spawn(field, "dummy", 2, 58, 15);
    test_spawn(field, "dummy", 2, 20, 15);
    start_session(field, "a", ATTACK, AGAINST_TEAM_2);
    walk_wait(field, 10);
    CHECK_TEXT(active_assignments(field), "1>agent/2");
    CHECK(assignment_of(field, hunter)->done && !PB_HAS(assignment_of(field, hunter), outcome));
}
