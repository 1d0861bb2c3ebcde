/* Evaluations that are spread over several ticks. These worlds spread even the smallest, over five ticks. */
#include "sim/core/list.h"
#include "sim/core/random.h"
#include "sim/tactics/sessions/frozen.h"
#include "sim/tactics/sessions/gather.h"
#include "sim/world/parts.h"
#include "tests/support/battles.h"
#include "tests/support/walks.h"
#include "tests/unit/sim/tactics/planning.h"

#define ATTACK "{'intent': 'Intent.Attack'}"
#define SPREAD "'tactics': {'maxAssigneesPerTarget': 1, 'spreadAbove': 0, 'spreadTicks': 5}"
#define DESPAWN(id) "{'despawn': {'agents': {'ids': [" #id "]}}}"

enum {
    INTERVAL = 15,             /* half a second */
    FIRST_READ = INTERVAL + 1, /* the first tick in mid-step after that */
    FIRST_COMMIT = FIRST_READ + 4
};

/* Session "a" has 1 on 3 and 2 on 4. It has just begun an evaluation that has 1 on 5 and 2 on 6. Nobody can walk. */
static world *in_mid_evaluation(void)
{
    world *battle = planning_world(SPREAD);

    test_input(battle, "{'putTemplate': {'id': 'tower', 'health': {}, 'attack': {}}}");
    place_agent(battle, "tower", 1, 10, 10, "");
    place_agent(battle, "tower", 1, 10, 50, "");
    place_agent(battle, "walker", 2, 30, 10, "");
    place_agent(battle, "walker", 2, 30, 50, "");
    start_session(battle, "a", ATTACK, AGAINST_TEAM_2);
    place_agent(battle, "walker", 2, 20, 10, "");
    place_agent(battle, "walker", 2, 20, 50, "");
    test_step(battle, FIRST_READ);
    REQUIRE(get_session(battle, "a")->commit_tick == FIRST_COMMIT);
    return battle;
}

static const char *after_commit(const char *input)
{
    world *battle = in_mid_evaluation();

    test_step(battle, 2);
    test_input(battle, "%s", input);
    test_step(battle, 2);
    CHECK(!PB_HAS(get_session(battle, "a"), commit_tick));
    return active_assignments(battle);
}

TEST(a_spread_evaluation_reads_at_one_tick_and_takes_effect_at_a_fixed_later_one)
{
    world *battle = in_mid_evaluation();

    place_agent(battle, "walker", 2, 14, 10, "");
    test_step(battle, 3);
    CHECK_TEXT(active_assignments(battle), "1>agent/3 2>agent/4");
    CHECK_EQUAL(get_session(battle, "a")->replan_count, 1);
    test_step(battle, 1);
    CHECK_TEXT(all_assignments(battle), "1>agent/3(replaced) 1>agent/5 2>agent/4(replaced) 2>agent/6");
    CHECK(get_session(battle, "a")->replan_count == 2 && get_session(battle, "a")->report->tick == FIRST_COMMIT);
    test_step(battle, INTERVAL);
    CHECK_TEXT(active_assignments(battle), "1>agent/7 2>agent/6");
    CHECK_EQUAL(get_session(battle, "a")->report->tick, 2 * INTERVAL + 4);
}

TEST(a_pick_that_has_been_overtaken_is_dropped)
{
    CHECK_TEXT(after_commit(DESPAWN(1)), "2>agent/6");
    CHECK_TEXT(after_commit(DESPAWN(6)), "1>agent/5");
    CHECK_TEXT(after_commit(DESPAWN(3)), "1>agent/5 2>agent/6");
    CHECK_TEXT(after_commit("{'order': {'agents': {'ids': [2]}, 'command': 'attack', 'target': {'agent': 3}}}"),
               "1>agent/5");
    CHECK_TEXT(after_commit(TEXT("{'startSession': %s}", session_text("b", "{'intent': 'Intent.Follow'}",
                                                                      "'assigneeSources': [{'agents': {'ids': [3]}}],"
                                                                      " 'targetSources': [{'agents': {'ids': [5]}}]"))),
               "2>agent/6 3>agent/5");
}

TEST(a_request_ends_the_evaluation_that_is_under_way)
{
    world *battle = in_mid_evaluation();

    place_agent(battle, "walker", 2, 14, 10, "");
    CHECK(!PB_HAS(replan_session(battle, "a"), commit_tick));
    test_step(battle, 10);
    CHECK_TEXT(active_assignments(battle), "1>agent/7 2>agent/6");

    battle = in_mid_evaluation();
    test_step(battle, 1);
    test_input(battle, "{'stopSession': 'a'}");
    test_step(battle, 10);
    CHECK_TEXT(active_assignments(battle), "");
}

TEST(a_changed_definition_has_the_session_evaluated_at_once_and_a_repeated_one_does_not)
{
    static const char *const CHANGES[] = {"{'putCommand': {'id': 'attack', 'action': 'ATTACK', 'maxRange': 5}}",
                                          "{'setAttitude': {'team': 1, 'toward': 2, 'attitude': 'NEUTRAL'}}"};

    for (size_t index = 0; index < COUNT_OF(CHANGES); index++) {
        world *battle = in_mid_evaluation();

        test_step(battle, 1);
        test_input(battle, "%s", CHANGES[index]);
        test_step(battle, 1);
        CHECK(get_session(battle, "a")->report->tick == FIRST_READ + 2 &&
              get_session(battle, "a")->assignment_count == 0);

        battle = in_mid_evaluation();
        test_input(battle, "%s", CHANGES[index]);
        test_step(battle, INTERVAL + 2);
        test_input(battle, "%s", CHANGES[index]);
        test_step(battle, 1);
        CHECK(PB_HAS(get_session(battle, "a"), commit_tick));
    }
}

TEST(large_sessions_take_turns_and_each_keeps_its_interval)
{
    world *battle = planning_world("'tactics': {'spreadAbove': 3}");

    place_agent(battle, "fighter", 1, 10, 10, "");
    place_agent(battle, "walker", 2, 90, 90, "");
    start_session(battle, "a", ATTACK, AGAINST_TEAM_2);
    start_session(battle, "b", ATTACK, AGAINST_TEAM_2);
    start_session(battle, "small", "{'intent': 'Intent.Stop'}", OWN_TEAM);
    test_step(battle, FIRST_READ);
    CHECK_EQUAL(get_session(battle, "a")->commit_tick, FIRST_READ + 4);
    CHECK_EQUAL(get_session(battle, "b")->last_result, PB__SESSION__RESULT__DEFERRED);
    CHECK_EQUAL(get_session(battle, "small")->replan_count, 2);
    test_step(battle, 10 * INTERVAL - 2);
    CHECK(get_session(battle, "a")->replan_count == 11 && get_session(battle, "b")->replan_count == 11);
}

TEST(a_session_that_a_tree_starts_is_spread_from_its_first_evaluation)
{
    world *battle =
        planning_world(SPREAD ", 'stateTrees': [{'id': 't', 'team': 1, 'states': [{'name': 'hunt', 'tasks': "
                              "[{'session': {'plan': {'batches': [" ATTACK "]}, " AGAINST_TEAM_2 "}}]}]}]");

    place_agent(battle, "fighter", 1, 10, 10, "");
    place_agent(battle, "walker", 2, 90, 90, "");
    test_step(battle, 4);
    CHECK_TEXT(active_assignments(battle), "");
    test_step(battle, 1);
    CHECK_TEXT(active_assignments(battle), "1>agent/2");
}

TEST(what_cannot_be_spread_is_evaluated_at_once)
{
    static const char *const CASES[][2] = {
        {"'rulesVersion': 1", ATTACK},
        {"'seed': 1", ATTACK},
        {"'tactics': {'spreadAbove': 0, 'spreadTicks': 0}", ATTACK},
        {SPREAD, "{'intent': 'Intent.Attack', 'assigneeFilters': [{'distanceToDesiredLocation': {}}]}"},
    };

    for (size_t index = 0; index < COUNT_OF(CASES); index++) {
        world *battle = planning_world(CASES[index][0]);

        place_agent(battle, "fighter", 1, 10, 10, "");
        start_session(battle, "a", CASES[index][1], AGAINST_TEAM_2);
        test_step(battle, FIRST_READ);
        CHECK_EQUAL(get_session(battle, "a")->replan_count, 2);
    }
}

/* ---- Seeded battles ---- */

/* Runs a loop backward, and says that it has three workers. */
static void run_backward(void *context, uint32_t count, mu_task *task, void *task_context)
{
    (void)context;
    for (uint32_t index = count; index-- > 0;)
        task(task_context, index, index % 3);
}

/* Two armies, part of one of which is walled in, with a session each and a third that competes with the first. */
static world *random_war(uint64_t seed)
{
    const char *batches =
        TEXT("{'intent': 'Intent.Attack', 'keepBonus': 1, 'assigneeFilters': [{'ownedTags': {'required': ['Keen']}}]},"
             "{'intent': 'Intent.Attack', 'allocator': {'%s': {}}}, {'intent': 'Intent.Hold'}",
             seed % 2 == 0 ? "greedy" : "optimal");
    world *battle = test_world(
        "{'seed': %d, 'tickRate': 10, 'terrain': {'width': 60, 'height': 40, 'obstacles': [" WALL(
            0, 30, 60,
            31) "]},"
                " 'tactics': {'maxAssigneesPerTarget': 2, 'spreadAbove': 0, 'spreadTicks': %d},"
                " 'commands': [{'id': 'attack', 'action': 'ATTACK', 'score': {'attributeWeights': {'fame': 1}}}],"
                " 'templates': [{'id': 'man', 'extends': 'soldier', 'health': {'max': 30},"
                "                'attributes': [{'id': 'fame', 'regeneration': 1}]}],"
                " 'plans': [{'id': 'p', 'reevaluationInterval': 2, 'batches': [%s]}]}",
        (int)seed, (int)(3 + seed % 4), batches);

    for (uint32_t team = 1; team <= 2; team++)
        test_input(battle,
                   "{'spawn': {'template': 'man', 'team': %u, 'count': 24, 'columns': 3, 'spacing': 3, 'jitter': 1,"
                   " 'at': {'x': %u, 'y': 24}}}",
                   team, 10 + 14 * team);
    test_input(battle,
               "{'startSession': {'id': 'few', 'team': 1, 'planId': 'p', 'targetSources': [{'team': {'team': 2}}],"
               " 'assigneeSources': [{'agents': {'ids': [1, 2, 3, 4]}}]}}");
    test_input(battle,
               "{'startSession': {'id': 'a', 'team': 1, 'planId': 'p', " OWN_TEAM ", 'targetSources': [{'team': "
               "{'team': 2}}, {'sourceTag': 'Post', 'targets': {'items': [" POST(5, 5) ", " POST(
                   5, 35) "]}}],"
                          " 'pairScores': {'assignee': [7, 8], 'target': [30, 31], 'score': [9, -9]}}}");
    test_input(battle, "{'startSession': {'id': 'b', 'team': 2, 'planId': 'p', " OWN_TEAM
                       ", 'targetSources': [{'team': {'team': 1}}]}}");
    return battle;
}

static const char *random_input(uint64_t *dice)
{
    const uint32_t agent = 1 + (uint32_t)(random_next(dice) % 48);

    switch (random_next(dice) % 40) {
    case 0:
        return TEXT("{'despawn': {'agents': {'ids': [%u]}}}", agent);
    case 1:
    case 2:
        return TEXT("{'order': {'agents': {'ids': [%u]}, 'command': 'move', 'target': {'offset': {'x': 1}}}}", agent);
    case 3:
    case 4:
    case 5:
        return TEXT("{'update': {'agents': {'ids': [%u]}, 'addTags': ['Keen', 'Number%u']}}", agent, agent);
    case 6:
    case 7:
        return "{'replanSession': 'few'}";
    case 8:
        return TEXT("{'putCommand': {'id': 'spare', 'action': 'MOVE', 'maxRange': %u}}", agent % 2);
    default:
        return NULL;
    }
}

TEST(a_copy_made_at_any_tick_goes_on_as_the_world_does)
{
    const world_options threaded = {.host = {.workers = 3, .parallel_for = run_backward}};
    uint32_t copies_under_way = 0;

    for (uint64_t seed = 0; seed < 6; seed++) {
        world *battle = random_war(seed);
        world *copy = test_restored(battle);
        uint64_t dice = seed;

        for (uint32_t tick = 0; tick < 120; tick++) {
            const char *input = random_input(&dice);
            mu_error error = {0};

            if (input != NULL) {
                test_input(battle, "%s", input);
                test_input(copy, "%s", input);
            }
            if (random_next(&dice) % 4 == 0) {
                copy = tick % 2 == 0 ? test_restored(copy) : test_restored_with(copy, &threaded, &error);
                CHECK_THAT(copy != NULL, "%s", error.message);
                REQUIRE(copy != NULL);
                copies_under_way += PB_HAS(get_session(copy, "a"), commit_tick);
            }
            test_step(battle, 1);
            test_step(copy, 1);
            if (!CHECK_THAT(world_hash(battle) == world_hash(copy), "seed %d, tick %u", (int)seed, tick))
                break;
        }
    }
    CHECK(copies_under_way >= 10);
}

/* Between the reading and the commit nothing happens that would end an assignment. */
TEST(a_spread_evaluation_chooses_what_one_done_at_once_would)
{
    for (uint64_t seed = 0; seed < 8; seed++) {
        world *battle = random_war(seed);

        test_input(battle, "{'stopSession': 'few'}");
        test_input(battle, "{'stopSession': 'b'}");
        test_input(battle, "{'putTemplate': {'id': 'rock', 'health': {}}}");
        test_input(battle, "{'despawn': {'agents': {'all': true, 'team': 2}}}");
        test_input(battle, "{'update': {'agents': {'ids': [2, 3, 5, 7, 11]}, 'addTags': ['Keen']}}");
        test_step(battle, 19);
        test_input(battle,
                   "{'spawn': {'template': 'rock', 'team': 2, 'count': 9, 'jitter': 2, 'at': {'x': 50, 'y': 9}}}");
        test_step(battle, 1);

        world *twin = test_restored(battle);
        replan_session(twin, "a");
        test_step(battle, get_session(battle, "a")->commit_tick - 20);
        CHECK_CONTAINS(active_assignments(battle), ">agent/");
        CHECK_TEXT(active_assignments(battle), active_assignments(twin));
    }
}

/* Each number of these lists is an index, or must fit one. */
TEST(a_frozen_evaluation_with_an_index_out_of_range_is_not_whole)
{
    world *battle = random_war(1);
    const session *running = &battle->tactics->sessions.items[1];
    frozen_evaluation frozen;
    evaluation work;

    REQUIRE(evaluation_begin(&work, battle->tactics, running));
    frozen_take(&frozen, battle->tactics->memory, &work);
    evaluation_end(&work);

    uint32_t *const numbers[] = {&frozen.assignee_kinds.items[3],     &frozen.kinds_of_targets.items[3],
                                 &frozen.target_keys.items[3],        &frozen.holdings.items[9].assignment,
                                 &frozen.holdings.items[9].target,    &frozen.gathered.items[3].label,
                                 &frozen.keys.items[3].first_target,  &frozen.keys.items[3].claims,
                                 &frozen.target_kinds.items[1].agent, &frozen.target_kinds.items[1].label,
                                 &frozen.labels.items[1].source,      &frozen.pair_scores.items[0].agent,
                                 &frozen.pair_scores.items[0].target, &frozen.tasks.count,
                                 &frozen.attribute_scores.count};
    for (size_t index = 0; index < COUNT_OF(numbers); index++) {
        const uint32_t sound = *numbers[index];

        CHECK(frozen_is_whole(&frozen, battle->tactics, running));
        *numbers[index] = 1000;
        CHECK_THAT(!frozen_is_whole(&frozen, battle->tactics, running), "number %zu", index);
        *numbers[index] = sound;
    }
    mu_value_release(battle->tactics->memory, &FROZEN_LAYOUT, &frozen);
}

TEST(running_out_of_memory_at_any_point_of_a_spread_evaluation_is_reported)
{
    bool failed = true;

    for (uint64_t countdown = 1; failed; countdown++) {
        world *battle = in_mid_evaluation();
        mu_memory *memory = battle->tactics->memory;
        mu_error error = {0};

        memory->failures = countdown;
        failed = false;
        for (uint32_t tick = 0; tick < FIRST_READ + 1 && !failed; tick++)
            failed = !world_tick(battle, &error);
        CHECK(failed == (memory->failures == 0));
        memory->failures = 0;
    }
}
