#include "tests/support/battles.h"

enum {
    WALLS = 80 /* agents 1 to 80, along x = 50.5 from y = 0. The way round them is 10 m wide */
};

/* A zombie breaks 10 health a second. */
static world *walled(double health, const char *wall, const char *zombie)
{
    world *battle =
        test_world("{'terrain': {'width': 100, 'height': 90}, 'templates': [{'id': 'dummy', 'health': {'max': 1e6}},"
                   "{'id': 'wall', 'tags': ['Wall'], 'body': {'blocks': true}, 'health': {'max': %g %s}},"
                   "{'id': 'walker', 'health': {}, 'attack': {}, 'perception': {'autoEngage': false}, 'movement': "
                   "{'breach': {'targets': "
                   "{'required': ['Wall']}}}},"
                   "{'id': 'zombie', 'extends': 'walker' %s}]}",
                   health, wall, zombie);

    test_input(battle,
               "{'spawn': {'template': 'wall', 'team': 1, 'count': %d, 'columns': 1, 'spacing': 1, 'at': {'x': 50.5, "
               "'y': 40}}}",
               WALLS);
    return battle;
}

static uint32_t fallen(world *battle)
{
    uint32_t count = 0;

    for (uint32_t id = 1; id <= WALLS; id++)
        count += test_agent(battle, id) == NULL;
    return count;
}

/* Seconds until a zombie gets from (40, 10) to (60, 10), or 100 if it does not. */
static uint32_t seconds_to_cross(world *battle, const char *command)
{
    const uint32_t zombie = test_spawn(battle, "zombie", 2, 40, 10);
    uint32_t seconds = 0;

    test_order_to(battle, zombie, command, 60, 10);
    for (; seconds < 100 && test_distance(battle, zombie, 60, 10) > 1; seconds++)
        test_step(battle, 30);
    return seconds;
}

/* Each kind has a router of its own, which goes with its last member. A server releases scratch after every turn. */
TEST(kinds_of_breacher_come_and_go_in_a_world_whose_scratch_is_released)
{
    world *battle = walled(1e6, "", "");

    for (uint32_t round = 0; round < 4; round++) {
        for (uint32_t team = 2; team < 22; team++)
            test_order_to(battle, test_spawn(battle, "zombie", team, 30, 3 * team), "move", 60, 3 * team);
        test_step(battle, 10);
        world_release_scratch(battle);
        CHECK_EQUAL(world_agent_count(battle), WALLS + 20);
        for (uint32_t team = 2; team < 22; team++)
            test_input(battle, "{'despawn': {'agents': {'all': true, 'team': %u}}}", team);
        test_step(battle, 2);
        world_release_scratch(battle);
        CHECK_EQUAL(world_agent_count(battle), WALLS);
    }
}

TEST(a_breacher_breaks_one_wall_and_goes_on_whatever_its_order)
{
    static const char *const COMMANDS[] = {"move", "attackMove", "hold"};

    for (size_t index = 0; index < COUNT_OF(COMMANDS); index++) {
        world *battle = walled(30, "", "");

        CHECK(seconds_to_cross(battle, COMMANDS[index]) <= 11);
        CHECK_EQUAL(fallen(battle), 1);
    }
}

TEST(it_breaks_a_wall_only_when_that_is_quicker_than_going_round)
{
    world *weak = walled(300, "", ""), *strong = walled(600, "", "");

    CHECK(seconds_to_cross(weak, "move") < 40 && fallen(weak) == 1);
    CHECK(seconds_to_cross(strong, "move") < 52 && test_summary(strong)->teams[1]->damage_dealt == 0);
}

TEST(it_goes_round_what_it_may_not_or_cannot_break)
{
    world *battles[] = {walled(30, ", 'armor': 10", ""),
                        walled(30, "", ", 'movement': {'breach': {'targets': {'required': ['Gate']}}}"),
                        walled(30, "", ""), walled(30, "", "")};

    test_input(battles[2], "{'update': {'agents': {'all': true}, 'team': 2}}");
    test_input(battles[3], "{'putObstacle': {'box': {'min': {'x': 50}, 'max': {'x': 51, 'y': 80}}}}");
    for (size_t index = 0; index < COUNT_OF(battles); index++)
        CHECK_THAT(seconds_to_cross(battles[index], "move") < 52 && fallen(battles[index]) == 0, "case %zu", index);
}

TEST(with_no_way_round_it_breaks_in_until_a_gate_opens)
{
    world *battle = walled(1e5, "", "");

    test_input(battle,
               "{'putObstacle': {'id': 'gate', 'box': {'min': {'x': 50, 'y': 80}, 'max': {'x': 51, 'y': 90}}}}");
    CHECK(seconds_to_cross(battle, "move") == 100 && test_summary(battle)->teams[1]->damage_dealt > 900);
    test_input(battle, "{'deleteObstacle': 'gate'}");
    test_step(battle, 30 * 55);
    CHECK(test_distance(battle, WALLS + 1, 60, 10) < 1);
}

TEST(a_new_order_takes_it_away_from_the_wall)
{
    world *battle = walled(300, "", "");
    const uint32_t zombie = test_spawn(battle, "zombie", 2, 45, 10);

    test_order_to(battle, zombie, "move", 60, 10);
    test_step(battle, 150);
    CHECK(test_agent(battle, zombie)->damage_dealt > 0);

    const Pb__AgentExplanation *said = test_read(battle, METHOD_EXPLAIN_AGENT, "{'id': %u}", zombie);

    CHECK_CONTAINS(said->doing, "breaking through agent");
    test_order_to(battle, zombie, "move", 40, 10);
    test_step(battle, 150);
    CHECK(test_distance(battle, zombie, 40, 10) < 1);
}

TEST(a_wide_breacher_makes_a_wide_gap_and_a_shooter_stands_off)
{
    world *wide = walled(30, "", ", 'body': {'radius': 1.4}");
    world *shooter = walled(30, "", ", 'attack': {'range': 8, 'projectile': {}}");

    CHECK(seconds_to_cross(wide, "move") < 25 && fallen(wide) >= 3 && fallen(wide) <= 4);
    CHECK(seconds_to_cross(shooter, "move") <= 13 && fallen(shooter) == 1);
}

/* It arrives 14 m wide, and its best way in is a single wall. */
TEST(a_horde_spreads_along_a_wall_and_plays_the_same_when_restored)
{
    world *battle = walled(400, "", "");
    uint32_t struck = 0;

    test_input(battle, "{'putObstacle': {'box': {'min': {'x': 50, 'y': 80}, 'max': {'x': 51, 'y': 90}}}}");
    test_input(battle,
               "{'spawn': {'template': 'zombie', 'team': 2, 'count': 200, 'columns': 20, 'at': {'x': 30, 'y': 40}}}");
    test_order_to(battle, test_spawn(battle, "zombie", 2, 10, 40), "move", 80, 40);
    test_input(battle, "{'order': {'agents': {'all': true, 'team': 2}, 'command': 'attackMove', 'target': {'location': "
                       "{'x': 80, 'y': 40}}}}");
    test_step(battle, 450);

    world *twin = test_restored(battle);

    test_step(battle, 300);
    test_step(twin, 300);
    CHECK(world_hash(battle) == world_hash(twin));
    for (uint32_t id = 1; id <= WALLS; id++)
        struck += test_health(battle, id) < 400;
    CHECK_THAT(struck >= 22, "%u walls were struck", struck);
    test_step(battle, 1500);
    for (uint32_t id = WALLS + 1; id <= WALLS + 201; id++)
        CHECK(test_position(battle, id).x > 51);
}

/* Twelve zombies, which would attack any wall that they saw, march from (35, 20) to (70, 20). */
static world *marching(double health, const char *squad)
{
    world *battle = walled(health, "", ", 'perception': {'autoEngage': true}");

    test_input(battle, "{'putSquad': {'id': 's', 'destination': {'x': 70, 'y': 20}, %s}}", squad);
    test_input(battle,
               "{'spawn': {'template': 'zombie', 'team': 2, 'count': 12, 'squad': 's', 'at': {'x': 35, 'y': 20}}}");
    return battle;
}

static bool has_arrived(world *battle)
{
    const Pb__Squad *squad = test_read(battle, METHOD_GET_SQUAD, "{'id': 's'}");
    bool in_place = squad->arrived;

    for (size_t index = 0; index < squad->n_slots; index++) {
        const Pb__Slot *slot = squad->slots[index];

        in_place &=
            slot->position->x > 60 && test_distance(battle, slot->agent, slot->position->x, slot->position->y) < 1;
    }
    return in_place;
}

TEST(a_squad_of_breachers_marches_through_a_wall_and_plays_the_same_when_restored)
{
    static const char *const SQUADS[] = {"'stance': 'FREE'",
                                         "'stance': 'KEEP_RANKS', 'turnRate': 45",
                                         "'stance': 'WITHDRAW'",
                                         "'formation': {'shape': 'LINE'}",
                                         "'formation': {'shape': 'WEDGE'}",
                                         "'formation': {'files': 1}"};

    for (size_t index = 0; index < COUNT_OF(SQUADS); index++) {
        world *battle = marching(100, SQUADS[index]);
        uint32_t seconds = 0;

        for (; seconds < 60 && !has_arrived(battle); seconds++) {
            world *twin = test_restored(battle);

            test_step(battle, 30);
            test_step(twin, 30);
            CHECK(world_hash(battle) == world_hash(twin));
        }
        CHECK_THAT(seconds <= 40, "%s took %u s", SQUADS[index], seconds);
        CHECK_THAT(fallen(battle) >= 1 && fallen(battle) <= 14, "%s broke %u", SQUADS[index], fallen(battle));
    }
}

TEST(a_squad_goes_round_a_strong_wall_or_if_a_member_cannot_breach)
{
    world *battles[] = {marching(5000, "'stance': 'FREE'"), marching(100, "'stance': 'FREE'")};

    test_input(battles[1], "{'putTemplate': {'id': 'porter', 'movement': {}}}");
    test_input(battles[1], "{'spawn': {'template': 'porter', 'team': 2, 'squad': 's', 'at': {'x': 30, 'y': 20}}}");
    for (size_t index = 0; index < COUNT_OF(battles); index++) {
        test_step(battles[index], 90 * 30);
        CHECK_THAT(has_arrived(battles[index]), "battle %zu", index);
        CHECK(test_summary(battles[index])->teams[1]->damage_dealt == 0);
    }
}
