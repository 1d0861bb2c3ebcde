#include "sim/agents/fragments.h"
#include "tests/support/battles.h"

#define WALKER "{'id': 'walker', 'health': {}, 'movement': {}}"

/* The outcomes of all the orders that have ended, a letter each: succeeded, unreachable, target lost, cancelled. */
static const char *outcomes(world *battle)
{
    const Pb__ListEventsResponse *ended = test_events(battle, "ORDER_FINISHED");
    char *letters = ARENA_NEW(test_arena(), char, ended->n_events + 1);

    for (size_t index = 0; index < ended->n_events; index++)
        letters[index] = "?SULC"[ended->events[index]->outcome];
    return letters;
}

TEST(a_move_sets_off_in_the_next_tick_and_ends_on_arrival)
{
    world *battle = test_world_of(WALKER);
    uint32_t id = test_spawn(battle, "walker", 1, 50, 50);

    test_order(battle, id, "'command': 'move', 'target': {'offset': {'x': 6}}");
    const Pb__Agent *agent = test_agent(battle, id);
    CHECK(agent->ordered && agent->target->location->x == 56);
    CHECK_TEXT(agent->command, "move");
    test_step(battle, 1);
    CHECK(test_position(battle, id).x > 50);
    test_step(battle, 90);
    agent = test_agent(battle, id);
    CHECK(!agent->ordered && agent->command[0] == '\0' && agent->target == NULL);
    CHECK(test_distance(battle, id, 56, 50) <= 0.5F);
    CHECK_TEXT(outcomes(battle), "S");
}

TEST(an_order_refuses_a_target_with_a_score)
{
    world *battle = test_world_of(WALKER);
    const mu_error *refusal = test_input_refused(
        battle, "{'order': {'agents': {'all': true}, 'command': 'move', 'target': {'location': {}, 'score': 2}}}");

    CHECK_CONTAINS(refusal->message, "target.score: is only for a session");
}

TEST(orders_replace_append_and_prepend)
{
    world *battle = test_world_of(WALKER);
    uint32_t id = test_spawn(battle, "walker", 1, 50, 50);

    test_order_to(battle, id, "move", 10, 10);
    test_order(battle, id, "'command': 'move', 'target': {'location': {'x': 9}}, 'queue': 'APPEND'");
    test_order_to(battle, id, "move", 53, 50);
    test_order(battle, id, "'command': 'move', 'target': {'location': {'x': 53, 'y': 53}}, 'queue': 'APPEND'");
    test_order(battle, id, "'command': 'move', 'target': {'location': {'x': 47, 'y': 50}}, 'queue': 'PREPEND'");
    CHECK_EQUAL(test_agent(battle, id)->queued_orders, 2);
    test_step(battle, 25);
    CHECK(test_position(battle, id).x < 49);
    battle = test_restored(battle);
    test_step(battle, 200);
    CHECK(test_distance(battle, id, 53, 53) <= 0.6F);
    CHECK_TEXT(outcomes(battle), "CCSSS");
}

TEST(a_full_queue_refuses_the_order)
{
    world *battle = test_world("{'spawns': [{'template': 'soldier'}]}");

    for (int index = 0; index <= AGENT_MAX_ORDERS; index++)
        CHECK_EQUAL(test_order(battle, 1, "'command': 'hold', 'target': {'offset': {}}, 'queue': 'APPEND'")->refused,
                    index == AGENT_MAX_ORDERS);
}

TEST(stop_finishes_at_once_and_hands_the_agent_back_to_its_session)
{
    world *battle = test_world("{'spawns': [{'template': 'soldier', 'team': 1}], 'sessions': [{'id': 's', 'team': 1,"
                               "'plan': {'batches': [{'intent': 'Intent.Hold'}]}, 'assigneeSources': [{'team': {}}],"
                               "'targetSources': [{'targets': {'items': [{'location': {'x': 100, 'y': 128}}]}}]}]}");

    test_order_to(battle, 1, "hold", 160, 128);
    test_step(battle, 45);
    CHECK(test_position(battle, 1).x > 131);
    test_order(battle, 1, "'command': 'stop'");
    CHECK(!test_agent(battle, 1)->ordered);
    CHECK_TEXT(outcomes(battle), "CS");
    test_step(battle, 90);
    CHECK(test_position(battle, 1).x < 128 && !test_agent(battle, 1)->ordered);
    CHECK_TEXT(test_agent(battle, 1)->command, "hold");
}

TEST(an_order_that_cannot_get_there_fails_at_the_nearest_point)
{
    world *battle = test_world_of(WALKER);
    uint32_t walled = test_spawn(battle, "walker", 1, 50, 50);
    uint32_t edged = test_spawn(battle, "walker", 1, 5, 90);
    uint32_t fighter = test_spawn(battle, "soldier", 1, 50, 120);

    test_wall(battle, 0, 256);
    test_order_to(battle, walled, "move", 60, 50);
    test_order_to(battle, edged, "move", -20, 90);
    test_order_attack(battle, fighter, test_spawn(battle, "dummy", 2, 70, 120));
    test_step(battle, 150);
    CHECK_TEXT(outcomes(battle), "UUU");
    CHECK(test_position(battle, walled).x > 53 && test_position(battle, edged).x < 1.1F);
}

TEST(an_attack_succeeds_with_a_kill_and_is_lost_with_its_target)
{
    world *battle = test_world_of("{'id': 'frail', 'health': {'max': 20}}");
    uint32_t id = test_spawn(battle, "soldier", 1, 50, 50);
    uint32_t near = test_spawn(battle, "dummy", 2, 48.8, 50);

    test_order_attack(battle, id, test_spawn(battle, "frail", 2, 65, 50));
    test_step(battle, 240);
    CHECK(test_agent(battle, 3) == NULL && test_health(battle, near) == 1000);
    test_order_attack(battle, id, near);
    test_update(battle, near, "'team': 1");
    test_step(battle, 1);
    CHECK_TEXT(outcomes(battle), "SL");
}

TEST(a_heal_goes_to_its_patient_and_ends_when_that_is_whole)
{
    world *battle = test_world_of("{'id': 'nurse', 'movement': {}, 'heal': {'amount': 30, 'range': 1, 'cooldown': 2}}");
    uint32_t nurse = test_spawn(battle, "nurse", 1, 50, 50);
    uint32_t patient = test_spawn(battle, "dummy", 1, 55, 50);

    CHECK_EQUAL(test_order(battle, nurse, "'command': 'heal', 'target': {'agent': 2}")->refused, 1);
    test_update(battle, patient, "'health': 950");
    CHECK_EQUAL(test_order(battle, nurse, "'command': 'heal', 'target': {'agent': 2}")->count, 1);
    test_step(battle, 80);
    CHECK(test_health(battle, patient) == 980 && test_distance(battle, nurse, 55, 50) <= 2);
    test_step(battle, 30);
    CHECK_EQUAL(test_health(battle, patient), 1000);
    CHECK_TEXT(outcomes(battle), "S");
}

TEST(a_follower_keeps_up_until_its_leader_goes)
{
    world *battle = test_world_of(WALKER);
    uint32_t leader = test_spawn(battle, "walker", 1, 50, 50);
    uint32_t follower = test_spawn(battle, "walker", 1, 45, 50);

    test_order(battle, follower, "'command': 'follow', 'target': {'agent': %u}", leader);
    test_order_to(battle, leader, "move", 60, 60);
    test_step(battle, 240);
    CHECK(test_distance(battle, follower, 60, 60) < 3 && test_agent(battle, follower)->ordered);
    test_input(battle, "{'despawn': {'agents': {'ids': [%u]}}}", leader);
    test_step(battle, 1);
    CHECK_TEXT(outcomes(battle), "SL");
}

TEST(every_order_of_a_crowd_sent_to_an_agent_finishes)
{
    world *battle =
        test_world("{'spawns': [{'template': 'soldier', 'at': {'x': 145, 'y': 128}},"
                   "{'template': 'soldier', 'count': 40, 'tags': ['Crowd']}], 'orders': ["
                   "{'agents': {'all': true, 'tag': 'Crowd'}, 'command': 'move', 'target': {'agent': 1}}]}");

    test_step(battle, 600);
    CHECK_EQUAL(test_events(battle, "ORDER_FINISHED")->n_events, 40);
}

TEST(a_move_ignores_enemies_and_an_attack_move_fights_them_on_the_way)
{
    static const char *const COMMANDS[] = {"move", "attackMove"};

    for (size_t fights = 0; fights < 2; fights++) {
        world *battle = test_world_of("{'id': 'frail', 'health': {'max': 20}}");
        uint32_t id = test_spawn(battle, "soldier", 1, 30, 50);
        uint32_t enemy = test_spawn(battle, "frail", 2, 45, 54);

        test_order_to(battle, id, COMMANDS[fights], 60, 50);
        test_step(battle, 450);
        CHECK_EQUAL(test_health(battle, enemy), fights ? 0 : 20);
        CHECK(test_distance(battle, id, 60, 50) <= 0.6F);
        CHECK_TEXT(outcomes(battle), "S");
    }
}

TEST(a_holder_fights_what_is_in_reach_and_returns_when_moved)
{
    world *battle = test_world_of("{'id': 'guard', 'movement': {}, 'attack': {}}");
    uint32_t guard = test_spawn(battle, "guard", 1, 50, 50);
    uint32_t near = test_spawn(battle, "dummy", 2, 50, 51.3);
    uint32_t far = test_spawn(battle, "dummy", 2, 54, 50);

    test_order_to(battle, guard, "hold", 50, 50);
    test_step(battle, 60);
    CHECK(test_health(battle, near) == 980 && test_health(battle, far) == 1000);
    test_update(battle, guard, "'transform': {'position': {'x': 45, 'y': 50}}");
    test_step(battle, 90);
    CHECK(test_distance(battle, guard, 50, 50) <= 0.6F && test_agent(battle, guard)->ordered);
}

TEST(regroup_needs_a_squad_and_gathers_it)
{
    world *battle = test_world("{'squads': [{'id': 'a'}], 'spawns': [{'template': 'soldier', 'at': {'x': 9, 'y': 9}},"
                               "{'template': 'soldier', 'count': 4, 'spacing': 12, 'squad': 'a'}]}");
    const Pb__InputResult *result = test_input(battle, "{'order': {'agents': {'all': true}, 'command': 'regroup'}}");

    CHECK(result->count == 4 && result->refused == 1);
    test_step(battle, 240);
    CHECK_TEXT(outcomes(battle), "SSSS");
    CHECK(vec2_distance(test_position(battle, 2), test_position(battle, 5)) < 5);
}

TEST(an_order_survives_being_hit)
{
    world *battle = test_world_of("{'id': 'turret', 'perception': {}, 'attack': {'damage': 1, 'range': 8}}");
    uint32_t runner = test_spawn(battle, "soldier", 1, 40, 50);

    test_spawn(battle, "turret", 2, 50, 53);
    test_order_to(battle, runner, "move", 70, 50);
    test_step(battle, 330);
    CHECK(test_health(battle, runner) < 100 && test_distance(battle, runner, 70, 50) < 0.6F);
}

TEST(the_requirements_and_range_of_a_command_decide_who_takes_it)
{
    world *battle = test_world("{'commands': [{'id': 'snipe', 'action': 'ATTACK', 'maxRange': 20,"
                               "'obey': {'blocked': ['State.Wounded']}, 'target': {'required': ['Vip']}}]}");
    uint32_t id = test_spawn(battle, "archer", 1, 50, 50);
    uint32_t plain = test_spawn(battle, "medic", 2, 60, 50);
    uint32_t distant = test_spawn_with(battle, "medic", 2, 75, 50, ", 'tags': ['Vip']");

    CHECK_EQUAL(test_order(battle, id, "'command': 'snipe', 'target': {'agent': %u}", plain)->refused, 1);
    CHECK_EQUAL(test_order(battle, id, "'command': 'snipe', 'target': {'agent': %u}", distant)->refused, 1);
    CHECK_EQUAL(test_order(battle, id, "'command': 'snipe', 'target': {'agent': 2, 'tags': ['Vip']}")->count, 1);
    test_update(battle, id, "'health': 1");
    CHECK_EQUAL(test_order(battle, id, "'command': 'snipe', 'target': {'agent': 2, 'tags': ['Vip']}")->refused, 1);
    CHECK_TEXT(test_agent(battle, id)->command, "snipe");
}

TEST(a_wrong_order_or_action_is_refused_at_its_field)
{
    static const char *const CASES[][2] = {
        {"'order': {'agents': {'all': true}, 'command': 'atack'}", "did you mean \"attack\""},
        {"'order': {'agents': {'all': true}, 'command': 'move'}", "order.target:"},
        {"'order': {'agents': {'all': true}, 'command': 'attack', 'target': {'location': {}}}", "target.agent"},
        {"'order': {'agents': {'all': true}, 'command': 'attack', 'target': {'agent': 9}}", "target.agent"},
        {"'order': {'agents': {'all': true}, 'command': 'move', 'target': {'location': {}, 'offset': {}}}", "offset"},
        {"'actions': {'agent': [1, 2], 'command': [4]}", "actions.command:"},
        {"'actions': {'agent': [1], 'command': [4], 'x': [1]}", "actions.y"},
        {"'actions': {'agent': [1], 'x': [1], 'y': [1]}", "actions.command: is missing"},
        {"'actions': {'agent': [1], 'target': [2]}", "actions.command: is missing"},
        {"'actions': {'agent': [1, 9]}", "agent[1]"},
        {"'actions': {'agent': [1, 2], 'command': [4, 8], 'x': [1, 1], 'y': [1, 1]}", "command[1]"},
        {"'actions': {'agent': [1, 2], 'command': [4, 1], 'x': [1, 1], 'y': [1, 1]}", "target[1]"},
        {"'actions': {'agent': [1], 'commands': ['dance']}", "commands[0]"},
    };
    world *battle = test_world("{'spawns': [{'template': 'soldier', 'count': 2}]}");

    for (size_t index = 0; index < COUNT_OF(CASES); index++)
        CHECK_CONTAINS(test_input_refused(battle, "{%s}", CASES[index][0])->message, CASES[index][1]);
}

TEST(packed_actions_do_what_separate_orders_do)
{
    static const char *const SCENARIO = "{'spawns': [{'template': 'soldier', 'team': 1, 'count': 4},"
                                        "{'template': 'soldier', 'team': 2, 'at': {'x': 140, 'y': 128}}],"
                                        "'inputs': [{'despawn': {'agents': {'ids': [4]}}}]}";
    world *packed = test_world("%s", SCENARIO);
    world *separate = test_world("%s", SCENARIO);
    const Pb__InputResult *result =
        test_input(packed, "{'actions': {'agent': [1, 2, 3, 4, 5], 'command': [1, 4, 2, 0, 6], 'relative': true,"
                           "'target': [5, 0, 1, 0, 0], 'x': [0, -3, 0, 0, 2], 'y': [0, 1, 0, 0, 0]}}");

    CHECK(result->count == 3 && result->refused == 1);
    test_order_attack(separate, 1, 5);
    test_order(separate, 2, "'command': 'move', 'target': {'offset': {'x': -3, 'y': 1}}");
    test_order(separate, 5, "'command': 'hold', 'target': {'offset': {'x': 2}}");
    CHECK(world_hash(packed) == world_hash(separate));
}
