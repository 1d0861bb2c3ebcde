#include <stdio.h>

#include "tests/support/battles.h"

/* Agent 1 is a mage at (40, 50), with 10 mana, whose ability is `spell`. */
static world *mage_with(const char *ability, const char *more)
{
    world *battle = test_world("{'commands': [{'id': 'spell', 'action': 'CAST', 'ability': {%s}}],"
                               " 'buffs': [{'id': 'stun', 'duration': 1, 'tags': ['State.Stunned']}, {'id': 'ward'}],"
                               " 'teams': [{'team': 1, 'attributes': [{'id': 'gold', 'initial': 3}]}],"
                               " 'templates': [{'id': 'dummy', 'health': {'max': 1000}},"
                               "   {'id': 'mage', 'extends': 'dummy', 'movement': {}, 'abilities': ['spell'],"
                               "    'attributes': [{'id': 'mana', 'initial': 10}], 'intents': [{'intent': "
                               "'Intent.Cast', 'command': 'spell'}]}]"
                               " %s}",
                               ability, more);

    test_spawn(battle, "mage", 1, 40, 50);
    return battle;
}

static const Pb__InputResult *cast_at(world *battle, uint32_t target)
{
    return test_order(battle, 1, "'command': 'spell', 'target': {'agent': %u}", target);
}

static size_t casts(world *battle)
{
    return test_events(battle, "ABILITY_CAST")->n_events;
}

static Pb__Event__Outcome last_outcome(world *battle)
{
    const Pb__ListEventsResponse *ended = test_events(battle, "ORDER_FINISHED");

    REQUIRE(ended->n_events > 0);
    return ended->events[ended->n_events - 1]->outcome;
}

static double mana(world *battle)
{
    return test_agent(battle, 1)->attributes[0]->value;
}

static void plan_casts(world *battle, double interval, const char *target_sources)
{
    test_input(battle,
               "{'startSession': {'id': 's', 'team': 1, 'assigneeSources': [{'team': {}}], 'targetSources': [%s],"
               " 'plan': {'reevaluationInterval': %g, 'batches': [{'intent': 'Intent.Cast'}]}}}",
               target_sources, interval);
}

#define ENEMIES "{'team': {'team': 2}}"

TEST(a_caster_walks_into_range_winds_up_pays_and_cools_down)
{
    world *battle =
        mage_with("'range': 10, 'windup': 1, 'cooldown': 5, 'cost': {'mana': 4}, 'impact': {'damage': 30}", "");
    const uint32_t victim = test_spawn(battle, "dummy", 2, 57, 50);

    CHECK_EQUAL(cast_at(battle, victim)->count, 1);
    test_step(battle, 80);
    CHECK(casts(battle) == 0 && mana(battle) == 10);
    test_step(battle, 30);
    CHECK(test_health(battle, victim) == 970 && mana(battle) == 6);
    CHECK_NEAR(test_position(battle, 1).x, 46.5, 0.8);
    CHECK_EQUAL(last_outcome(battle), PB__EVENT__OUTCOME__SUCCEEDED);
    CHECK_NEAR(test_agent(battle, 1)->cooldowns[0]->value, 4.5, 0.5);
    CHECK_EQUAL(test_agent(battle, 1)->damage_dealt, 30);

    const Pb__Event *made = test_events(battle, "ABILITY_CAST")->events[0];

    CHECK(made->agent == 1 && made->other == victim && made->position->x == 57);
    CHECK_TEXT(made->command, "spell");
}

TEST(one_that_is_cooling_down_cannot_pay_or_lacks_the_ability_refuses_the_order)
{
    world *battle = mage_with("'range': 10, 'cooldown': 1, 'cost': {'mana': 4}, 'impact': {'damage': 1}", "");
    const uint32_t victim = test_spawn(battle, "dummy", 2, 45, 50);

    CHECK_EQUAL(test_order(battle, victim, "'command': 'spell'")->refused, 1);
    for (int round = 0; round < 2; round++) {
        CHECK_EQUAL(cast_at(battle, victim)->count, 1);
        test_step(battle, 29);
        CHECK_EQUAL(cast_at(battle, victim)->refused, 1);
        test_step(battle, 2);
    }
    CHECK_EQUAL(cast_at(battle, victim)->refused, 1);
    CHECK_EQUAL(mana(battle), 2);
}

TEST(queued_casts_wait_for_the_cooldown_and_end_when_the_funds_do)
{
    world *battle = mage_with("'cooldown': 1, 'cost': {'mana': 4}, 'impact': {'addBuffs': ['ward']}", "");

    for (int round = 0; round < 3; round++)
        CHECK_EQUAL(test_order(battle, 1, "'command': 'spell', 'queue': 'APPEND'")->count, 1);
    test_step(battle, 20);
    CHECK(casts(battle) == 1 && test_agent(battle, 1)->n_buffs == 1);
    test_step(battle, 20);
    CHECK_EQUAL(casts(battle), 2);
    test_step(battle, 30);
    CHECK_EQUAL(last_outcome(battle), PB__EVENT__OUTCOME__CANNOT_OBEY);
}

TEST(repeating_the_order_does_not_restart_the_windup_and_another_order_breaks_it_off)
{
    world *battle = mage_with("'windup': 1, 'cost': {'mana': 1}", "");

    for (int tick = 0; tick < 31; tick++) {
        test_order(battle, 1, "'command': 'spell'");
        test_step(battle, 1);
    }
    CHECK_EQUAL(casts(battle), 1);
    test_order(battle, 1, "'command': 'spell'");
    test_step(battle, 20);
    test_order(battle, 1, "'command': 'stop'");
    test_order(battle, 1, "'command': 'spell'");
    test_step(battle, 20);
    CHECK(casts(battle) == 1 && mana(battle) == 9);
}

TEST(a_stun_breaks_off_a_windup_which_then_starts_again)
{
    world *battle = mage_with("'windup': 1", "");

    test_order(battle, 1, "'command': 'spell'");
    test_step(battle, 20);
    test_input(battle, "{'impact': {'agents': {'ids': [1]}, 'impact': {'addBuffs': ['stun']}}}");
    test_step(battle, 55);
    CHECK_EQUAL(casts(battle), 0);
    test_step(battle, 10);
    CHECK_EQUAL(casts(battle), 1);
}

TEST(a_target_that_dies_during_the_windup_costs_nothing)
{
    world *battle = mage_with("'range': 10, 'windup': 1, 'cost': {'mana': 1}, 'impact': {'damage': 1}", "");

    cast_at(battle, test_spawn(battle, "dummy", 2, 45, 50));
    test_step(battle, 10);
    test_update(battle, 2, "'health': 0");
    test_step(battle, 40);
    CHECK(casts(battle) == 0 && mana(battle) == 10);
    CHECK_EQUAL(last_outcome(battle), PB__EVENT__OUTCOME__TARGET_LOST);
}

TEST(casters_that_share_a_purse_never_overdraw_it)
{
    world *battle = mage_with("'cost': {'gold': 2}", "");

    test_spawn(battle, "mage", 1, 30, 50);
    CHECK_EQUAL(test_input(battle, "{'order': {'agents': {'all': true}, 'command': 'spell'}}")->count, 2);
    test_step(battle, 2);
    CHECK(casts(battle) == 1 && test_summary(battle)->teams[0]->attributes[0]->value == 1);
    CHECK_EQUAL(last_outcome(battle), PB__EVENT__OUTCOME__CANNOT_OBEY);
}

TEST(a_caster_goes_round_a_wall_and_the_wall_shelters_from_the_area)
{
    world *battle = mage_with("'range': 30, 'area': {'radius': 6}, 'impact': {'damage': 10}", "");
    const uint32_t exposed = test_spawn(battle, "dummy", 2, 60, 50);
    const uint32_t sheltered = test_spawn(battle, "dummy", 2, 54, 50);
    const uint32_t friend = test_spawn(battle, "dummy", 1, 59, 48);

    test_wall(battle, 44, 56);
    test_order_to(battle, 1, "spell", 58, 50);
    test_step(battle, 30);
    CHECK_EQUAL(casts(battle), 0);
    test_step(battle, 300);
    CHECK(test_health(battle, exposed) == 990 && test_health(battle, sheltered) == 1000);
    CHECK_EQUAL(test_health(battle, friend), 1000);
}

TEST(a_thrown_ability_works_where_it_lands_and_survives_a_snapshot_in_flight)
{
    static const char *const MOTIONS[] = {"STRAIGHT", "BALLISTIC", "TRACKING"};

    for (size_t index = 0; index < COUNT_OF(MOTIONS); index++) {
        world *battle = mage_with(arena_print(test_arena(),
                                              "'range': 30, 'area': {'radius': 2}, 'impact': {'damage': 10},"
                                              "'projectile': {'motion': '%s', 'speed': 10}",
                                              MOTIONS[index]),
                                  "");
        const uint32_t victim = test_spawn(battle, "dummy", 2, 60, 52);

        test_order_to(battle, 1, "spell", 60, 50);
        test_step(battle, 30);
        CHECK(casts(battle) == 1 && test_health(battle, victim) == 1000);

        world *twin = test_restored(battle);

        test_step(battle, 40);
        test_step(twin, 40);
        CHECK_EQUAL(test_health(battle, victim), 990);
        CHECK(world_hash(battle) == world_hash(twin));
    }
}

TEST(an_ability_spawns_on_its_casters_team_even_at_the_edge)
{
    world *battle = mage_with("'range': 100, 'spawn': {'template': 'dummy', 'count': 9}", "");

    test_order_to(battle, 1, "spell", 0, 50);
    test_step(battle, 30);
    CHECK_EQUAL(test_summary(battle)->agent_count, 10);
    CHECK(test_agent(battle, 10)->team == 1 && test_distance(battle, 10, 0, 50) < 5);
}

TEST(what_an_ability_spawns_belongs_to_its_casters_player_unless_it_names_one)
{
    static const struct {
        const char *ability, *player;
    } CASES[] = {{"'spawn': {'template': 'dummy'}", "ann"},
                 {"'spawn': {'template': 'dummy'}, 'projectile': {}", "ann"},
                 {"'spawn': {'template': 'dummy', 'player': 'wild'}", "wild"}};

    for (size_t index = 0; index < COUNT_OF(CASES); index++) {
        char ability[128];

        snprintf(ability, sizeof ability, "'range': 20, %s", CASES[index].ability);
        world *battle = mage_with(ability, "");

        test_update(battle, 1, "'player': 'ann'");
        test_order_to(battle, 1, "spell", 45, 50);
        test_step(battle, 60);
        CHECK_TEXT(test_agent(battle, 2)->player, CASES[index].player);
    }
}

TEST(a_spawn_that_cannot_be_made_says_why)
{
    world *battle = mage_with("'spawn': {'template': 'dummy', 'squad': 'gone'}", "");

    test_order(battle, 1, "'command': 'spell'");
    test_step(battle, 2);
    REQUIRE(test_events(battle, "SPAWN_FAILED")->n_events == 1);
    CHECK_CONTAINS(test_events(battle, "SPAWN_FAILED")->events[0]->detail, "gone");
}

TEST(a_spawn_whose_state_tree_is_missing_makes_nobody_and_says_why)
{
    world *battle = mage_with("'spawn': {'template': 'dummy'}", "");

    test_input(battle, "{'putTemplate': {'id': 'dummy', 'health': {}, 'stateTree': 'missing'}}");
    test_order(battle, 1, "'command': 'spell'");
    test_step(battle, 2);
    REQUIRE(test_events(battle, "SPAWN_FAILED")->n_events == 1);
    CHECK_CONTAINS(test_events(battle, "SPAWN_FAILED")->events[0]->detail, "has the stateTree \"missing\"");
    CHECK_EQUAL(world_agent_count(battle), 1);
}

TEST(a_tick_makes_a_bounded_number_of_spawning_casts_and_loses_none)
{
    world *battle = mage_with("'spawn': {'template': 'dummy'}", "");

    test_input(battle, "{'spawn': {'template': 'mage', 'team': 1, 'count': 299, 'spacing': 4}}");
    test_input(battle, "{'order': {'agents': {'all': true}, 'command': 'spell'}}");
    test_step(battle, 1);
    CHECK_EQUAL(test_summary(battle)->agent_count, 300 + 256);
    test_step(battle, 1);
    CHECK_EQUAL(test_summary(battle)->agent_count, 600);
}

TEST(a_row_of_actions_with_no_target_casts_on_the_agent_itself)
{
    world *battle = mage_with("'impact': {'attributes': {'mana': 5}}", "");

    test_input(battle, "{'actions': {'agent': [1], 'commands': ['spell']}}");
    test_step(battle, 1);
    CHECK_EQUAL(mana(battle), 15);
    test_input(battle, "{'actions': {'agent': [1], 'commands': ['spell'], 'x': [9], 'y': [9]}}");
    test_step(battle, 1);
    CHECK_EQUAL(mana(battle), 20);
}

TEST(an_ability_that_would_reach_nobody_is_not_cast_at_a_place)
{
    world *battle = mage_with("'range': 10, 'impact': {'damage': 5}", "");
    const mu_error *error = test_input_refused(
        battle, "{'order': {'agents': {'ids': [1]}, 'command': 'spell', 'target': {'offset': {'x': 3}}}}");

    CHECK_CONTAINS(error->message, "has no `area`");
    plan_casts(battle, 0.5, "{'targets': {'items': [{'location': {'x': 43, 'y': 50}}]}}");
    test_step(battle, 30);
    CHECK_EQUAL(casts(battle), 0);
}

TEST(a_plan_assigns_an_ability_again_whether_its_cooldown_is_long_or_short)
{
    static const double COOLDOWNS[] = {0, 0.2, 2};

    for (size_t index = 0; index < COUNT_OF(COOLDOWNS); index++) {
        world *battle = mage_with(
            arena_print(test_arena(), "'range': 10, 'cooldown': %g, 'cost': {'mana': 3}, 'impact': {'damage': 10}",
                        COOLDOWNS[index]),
            "");

        test_spawn(battle, "dummy", 2, 45, 50);
        plan_casts(battle, 0.5, ENEMIES);
        test_step(battle, 300);
        CHECK(test_health(battle, 2) == 970 && test_health(battle, 1) == 1000);
    }
}

TEST(an_assignment_that_could_not_be_paid_for_survives_a_snapshot)
{
    world *battle = mage_with("'cost': {'gold': 2}", "");

    test_spawn(battle, "mage", 1, 30, 50);
    plan_casts(battle, 0.5, "");
    test_step(battle, 20);
    CHECK_EQUAL(casts(battle), 1);
    CHECK(world_hash(test_restored(battle)) == world_hash(battle));
}

TEST(a_plan_explains_a_cooldown_and_a_cost)
{
    world *battle = mage_with("'range': 10, 'cooldown': 2, 'cost': {'mana': 6}, 'impact': {'damage': 10}", "");

    test_spawn(battle, "dummy", 2, 45, 50);
    plan_casts(battle, 0.5, ENEMIES);
    test_step(battle, 30);
    CHECK_CONTAINS(
        ((Pb__ExplainSessionResponse *)test_read(battle, METHOD_EXPLAIN_SESSION, "{'id': 's', 'agent': 1}"))->summary,
        "cooling down");
    test_step(battle, 60);
    CHECK_CONTAINS(
        ((Pb__ExplainSessionResponse *)test_read(battle, METHOD_EXPLAIN_SESSION, "{'id': 's', 'agent': 1}"))->summary,
        "has 4 mana");
}

TEST(a_plan_keeps_a_ranged_ability_for_a_target_and_gives_one_with_no_range_none)
{
    world *ranged = mage_with("'range': 10, 'impact': {'damage': 10}", "");
    world *own = mage_with("'impact': {'addBuffs': ['ward']}", "");
    world *sourceless = mage_with("'range': 10, 'impact': {'addBuffs': ['ward']}", "");

    test_spawn(own, "dummy", 2, 41, 50);
    plan_casts(ranged, 0.5, ENEMIES);
    plan_casts(own, 0.5, ENEMIES);
    plan_casts(sourceless, 0.5, "");
    test_step(ranged, 30);
    test_step(own, 30);
    test_step(sourceless, 30);
    CHECK_EQUAL(casts(ranged), 0);
    CHECK(test_agent(own, 1)->n_buffs == 1 && test_agent(own, 2)->n_buffs == 0);
    CHECK_EQUAL(test_agent(sourceless, 1)->n_buffs, 1);
}

TEST(a_plan_that_keeps_changing_its_target_still_casts)
{
    world *battle = mage_with("'range': 10, 'windup': 1, 'cooldown': 9, 'impact': {'damage': 10}", "");

    test_spawn(battle, "dummy", 2, 45, 51);
    test_spawn(battle, "dummy", 2, 45, 49);
    test_input(battle, "{'startSession': {'id': 's', 'team': 1, 'assigneeSources': [{'team': {}}],"
                       " 'targetSources': [" ENEMIES "], 'plan': {'reevaluationInterval': 0.2,"
                       " 'batches': [{'intent': 'Intent.Cast', 'keepBonus': -100}]}}}");
    test_step(battle, 45);
    CHECK_EQUAL(casts(battle), 1);
}

TEST(level_of_detail_does_not_delay_a_cast)
{
    world *battle = mage_with("'windup': 0.5", ", 'lod': {'levels': [{'thinkEveryTicks': 100}]}");

    test_step(battle, 30);
    test_order(battle, 1, "'command': 'spell'");
    test_step(battle, 16);
    CHECK_EQUAL(casts(battle), 1);
}
