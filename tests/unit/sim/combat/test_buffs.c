#include <string.h>

#include "tests/support/battles.h"

/* Agent 1 is a soldier with 1,000 health at (50, 50), which does nothing of its own accord. */
static world *world_with(const char *buffs)
{
    world *battle = test_world("{'buffs': [%s], 'templates': [{'id': 'dummy', 'health': {'max': 1000}},"
                               " {'id': 'calm', 'extends': 'soldier', 'health': {'max': 1000},"
                               "  'perception': {'autoEngage': false}, 'attributes': [{'id': 'heat'}]}]}",
                               buffs);

    test_spawn(battle, "calm", 1, 50, 50);
    return battle;
}

static void give(world *battle, uint32_t id, const char *buff)
{
    test_input(battle, "{'impact': {'agents': {'ids': [%u]}, 'impact': {'addBuffs': ['%s']}}}", id, buff);
}

static void take_away(world *battle, uint32_t id, const char *buff)
{
    test_input(battle, "{'impact': {'agents': {'ids': [%u]}, 'impact': {'removeBuffs': ['%s']}}}", id, buff);
}

static uint32_t stacks(world *battle, uint32_t id, const char *buff)
{
    const Pb__Agent *agent = test_agent(battle, id);

    for (size_t index = 0; index < agent->n_buff_stacks; index++)
        if (strcmp(agent->buff_stacks[index]->key, buff) == 0)
            return agent->buff_stacks[index]->value;
    return 0;
}

static world *modified(const char *modifiers)
{
    world *battle = world_with(arena_print(test_arena(), "{'id': 'b', 'modifiers': [%s]}", modifiers));

    give(battle, 1, "b");
    return battle;
}

/* What agent 1 deals in ten seconds to a dummy, which it is told to attack. */
static double dealt_in_ten_seconds(world *battle, double x)
{
    test_order_attack(battle, 1, test_spawn(battle, "dummy", 2, x, 50));
    test_step(battle, 300);
    return test_agent(battle, 1)->damage_dealt;
}

TEST(modifiers_change_an_attack)
{
    world *far = modified("{'stat': 'RANGE', 'add': 20}");

    CHECK_EQUAL(dealt_in_ten_seconds(modified(""), 51.2), 100);
    CHECK_EQUAL(dealt_in_ten_seconds(modified("{'stat': 'DAMAGE', 'multiply': 2}, {'stat': 'DAMAGE', 'add': 5}"), 51.2),
                300);
    CHECK_EQUAL(dealt_in_ten_seconds(modified("{'stat': 'DAMAGE', 'add': -50}"), 51.2), 0);
    CHECK_EQUAL(dealt_in_ten_seconds(modified("{'stat': 'COOLDOWN', 'add': -0.5}"), 51.2), 200);
    CHECK_EQUAL(dealt_in_ten_seconds(modified("{'stat': 'ACCURACY', 'multiply': 0}"), 51.2), 0);
    CHECK_EQUAL(dealt_in_ten_seconds(far, 68), 100);
    CHECK_EQUAL(test_position(far, 1).x, 50);
}

TEST(modifiers_change_armor_and_health_and_give_them_back)
{
    world *battle = modified("{'stat': 'ARMOR', 'add': 50}, {'stat': 'MAX_HEALTH', 'multiply': 2}");

    test_input(battle, "{'damage': {'agents': {'ids': [1]}, 'amount': 550}}");
    CHECK(test_health(battle, 1) == 1500 && test_agent(battle, 1)->max_health == 2000);
    take_away(battle, 1, "b");
    CHECK(test_health(battle, 1) == 750 && test_agent(battle, 1)->max_health == 1000);
}

static uint32_t seen_by_team_1(world *battle)
{
    return ((Pb__ListAgentsResponse *)test_read(battle, METHOD_LIST_AGENTS, "{'visibleTo': 1}"))->total_size;
}

TEST(a_buff_to_sight_lifts_the_fog_and_starts_a_fight)
{
    world *battle = world_with("{'id': 'keen', 'modifiers': [{'stat': 'SIGHT', 'multiply': 2.5}]}");
    const uint32_t watcher = test_spawn(battle, "soldier", 1, 50, 52);
    const uint32_t far = test_spawn(battle, "dummy", 2, 72, 52);

    test_step(battle, 30);
    CHECK(seen_by_team_1(battle) == 2 && test_agent(battle, watcher)->engaged == 0);
    give(battle, watcher, "keen");
    CHECK_EQUAL(seen_by_team_1(battle), 3);
    test_step(battle, 30);
    CHECK_EQUAL(test_agent(battle, watcher)->engaged, far);
}

TEST(stacks_have_their_own_times_and_one_too_many_renews_the_oldest)
{
    world *battle = world_with("{'id': 'b', 'duration': 2, 'maxStacks': 2, 'tags': ['State.Angry']}");

    for (int round = 0; round < 3; round++) {
        give(battle, 1, "b");
        test_step(battle, 10);
    }
    test_step(battle, 39);
    CHECK_EQUAL(stacks(battle, 1, "b"), 2);
    test_step(battle, 1);
    CHECK(stacks(battle, 1, "b") == 1 && test_holds(battle, 1, "State.Angry"));
    test_step(battle, 10);
    CHECK(stacks(battle, 1, "b") == 0 && !test_holds(battle, 1, "State.Angry"));
    CHECK(test_events(battle, "BUFF_ADDED")->n_events == 1 && test_events(battle, "BUFF_ENDED")->n_events == 1);
}

TEST(a_buffs_impact_repeats_and_is_credited_to_its_giver)
{
    world *battle = world_with("{'id': 'b', 'duration': 3, 'impact': {'damage': 4, 'attributes': {'heat': 1}}}");
    const uint32_t giver = test_spawn(battle, "dummy", 2, 90, 90);

    test_input(battle, "{'impact': {'agents': {'ids': [1]}, 'source': %u, 'impact': {'addBuffs': ['b']}}}", giver);
    test_step(battle, 200);
    CHECK(test_health(battle, 1) == 988 && test_agent(battle, 1)->attributes[0]->value == 3);
    CHECK_EQUAL(test_agent(battle, giver)->damage_dealt, 12);
}

TEST(a_buffs_tags_leave_the_agents_own_alone)
{
    world *battle = world_with("{'id': 'b', 'tags': ['Shared', 'Lent']}");

    give(battle, 1, "b");
    test_update(battle, 1, "'addTags': ['Shared', 'Own']");
    CHECK(test_holds(battle, 1, "Lent") && test_holds(battle, 1, "Own"));
    take_away(battle, 1, "b");
    CHECK(test_holds(battle, 1, "Shared") && !test_holds(battle, 1, "Lent"));
}

#define STUN "{'id': 'stun', 'duration': 2, 'tags': ['State.Stunned']}"

TEST(a_stunned_agent_stands_takes_orders_and_carries_them_out_afterwards)
{
    world *battle = world_with(STUN);

    test_order_to(battle, 1, "move", 90, 50);
    test_step(battle, 60);

    const float x = test_position(battle, 1).x;

    give(battle, 1, "stun");
    test_step(battle, 20);
    CHECK_NEAR(test_position(battle, 1).x, x, 0.2);
    test_order_to(battle, 1, "move", 50, 60);
    test_step(battle, 39);
    CHECK(test_distance(battle, 1, x, 50) < 0.2);
    test_step(battle, 200);
    CHECK(test_distance(battle, 1, 50, 60) < 0.6);
}

TEST(a_stunned_agent_loses_its_blow_and_strikes_again_afterwards)
{
    world *battle = world_with(STUN);

    test_order_attack(battle, 1, test_spawn(battle, "dummy", 2, 51.2, 50));
    test_step(battle, 5);
    give(battle, 1, "stun");
    test_step(battle, 65);
    CHECK_EQUAL(test_health(battle, 2), 1000);
    test_step(battle, 10);
    CHECK_EQUAL(test_health(battle, 2), 990);
}

TEST(the_tag_stuns_however_it_is_held_but_not_under_rules_1)
{
    for (uint32_t rules = 1; rules <= 2; rules++) {
        world *battle = test_world("{'rulesVersion': %u}", rules);

        test_spawn_with(battle, "soldier", 1, 50, 50, ", 'tags': ['State.Stunned']");
        test_order_to(battle, 1, "move", 60, 50);
        test_step(battle, 30);
        CHECK_EQUAL(test_position(battle, 1).x > 50, rules == 1);
    }
}

TEST(redefining_or_deleting_a_buff_reaches_those_who_hold_it)
{
    world *battle = modified("{'stat': 'MAX_HEALTH', 'add': 500}");

    test_input(battle, "{'putBuff': {'id': 'b', 'tags': ['New'], 'modifiers': [{'stat': 'MAX_HEALTH', 'add': 100}]}}");
    CHECK(test_agent(battle, 1)->max_health == 1100 && test_holds(battle, 1, "New"));
    test_input(battle, "{'deleteBuff': 'b'}");
    CHECK(test_agent(battle, 1)->max_health == 1000 && test_agent(battle, 1)->n_buffs == 0);
    CHECK(world_hash(test_restored(battle)) == world_hash(battle));
}

static world *afflicted(uint32_t rules)
{
    world *battle =
        test_world("{'rulesVersion': %u, 'templates': [{'id': 'runner', 'health': {}, 'movement': {}},"
                   " {'id': 'adder', 'attack': {'damage': 0, 'range': 50, 'cooldown': 100, 'type': 'poison',"
                   "  'slow': {'duration': 4}, 'overTime': {'damage': 20, 'parts': 4}}}]}",
                   rules);

    test_spawn(battle, "runner", 1, 50, 50);
    test_order_to(battle, 1, "move", 200, 50);
    test_order_attack(battle, test_spawn(battle, "adder", 2, 40, 50), 1);
    test_step(battle, 50);
    return battle;
}

TEST(slows_and_damage_over_time_are_buffs_that_can_be_removed)
{
    world *battle = afflicted(2);

    CHECK(stacks(battle, 1, "attack.slow") == 1 && stacks(battle, 1, "attack.overTime") == 1);
    take_away(battle, 1, "attack.slow");
    take_away(battle, 1, "attack.overTime");
    test_step(battle, 150);
    CHECK(test_health(battle, 1) == 95 && !test_holds(battle, 1, "State.Slowed"));
    CHECK_NEAR(test_agent(battle, 1)->velocity->x, 3, 0.01);
}

TEST(afflictions_of_rules_1_run_the_same_course_after_a_fork_onto_rules_2)
{
    world *old = afflicted(1);
    world *moved = test_migrated(old, 2, NULL);

    REQUIRE(moved != NULL);
    CHECK_EQUAL(stacks(moved, 1, "attack.slow"), 1);
    for (int tick = 0; tick < 100; tick++) {
        test_step(old, 1);
        test_step(moved, 1);
        CHECK_EQUAL(test_health(moved, 1), test_health(old, 1));
        CHECK_EQUAL(test_holds(moved, 1, "State.Slowed"), test_holds(old, 1, "State.Slowed"));
        CHECK_EQUAL(test_holds(moved, 1, "State.Poisoned"), test_holds(old, 1, "State.Poisoned"));
    }
    CHECK(test_health(moved, 1) == 80 && test_agent(moved, 2)->damage_dealt == 20);
    CHECK_NEAR(test_position(moved, 1).x, test_position(old, 1).x, 0.1);
}

TEST(a_stun_stops_a_patrol_a_march_a_follower_and_one_on_a_lane)
{
    world *battle = test_world("{'buffs': [" STUN "], 'squads': [{'id': 's', 'destination': {'x': 200, 'y': 80}}],"
                               " 'lanes': [{'id': 'road', 'from': {'x': 20, 'y': 20}, 'to': {'x': 200, 'y': 20}}],"
                               " 'templates': [{'id': 'guard', 'movement': {}, 'patrol': {'radius': 30, 'pause': 0}},"
                               "               {'id': 'carter', 'movement': {}, 'lanes': {}}]}");
    vec2 places[5];

    test_spawn(battle, "guard", 1, 100, 150);
    test_spawn_with(battle, "soldier", 1, 20, 80, ", 'squad': 's'");
    test_order_to(battle, test_spawn(battle, "carter", 1, 18, 22), "move", 202, 22);
    test_order(battle, test_spawn(battle, "soldier", 1, 10, 50), "'command': 'follow', 'target': {'agent': 1}");
    test_step(battle, 60);
    test_input(battle, "{'impact': {'agents': {'all': true}, 'impact': {'addBuffs': ['stun']}}}");
    for (uint32_t id = 1; id <= 4; id++)
        places[id] = test_position(battle, id);
    test_step(battle, 59);
    for (uint32_t id = 1; id <= 4; id++)
        CHECK_THAT(vec2_distance(test_position(battle, id), places[id]) < 0.2F, "agent %u moved", id);
    test_step(battle, 60);
    for (uint32_t id = 1; id <= 4; id++)
        CHECK_THAT(vec2_distance(test_position(battle, id), places[id]) > 1, "agent %u did not go on", id);
}

TEST(the_inspector_names_each_stacks_buff)
{
    world *battle = world_with("{'id': 'unused'}, {'id': 'haste'}");
    const char *names = "";

    give(battle, 1, "haste");
    test_input(battle, "{'impact': {'agents': {'ids': [1]}, 'impact': {'damage': 1, 'type': 'fire'}}}");

    const Pb__Inspection *shown = test_read(battle, METHOD_INSPECT_AGENT, "{'id': 1}");

    for (size_t element = 0; element < shown->n_elements; element++)
        for (size_t index = 0; index < shown->elements[element]->n_fields; index++) {
            const Pb__Inspection__Field *field = shown->elements[element]->fields[index];

            if (field->n_texts == 1 && field->n_numbers == 0)
                names = arena_print(test_arena(), "%s %s=%s", names, field->name, field->texts[0]);
        }
    CHECK_CONTAINS(names, "stacks[0].buff=haste stacks[1].buff=attack.type.fire");
}
