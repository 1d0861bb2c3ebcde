/* Files, wheeling, stances and slots. */
#include "sim/world/parts.h"
#include "tests/support/walks.h"

#define LINE_OF_TEN "'formation':{'files':10,'spacing':1.5}"

static void put_squad(world *field, const char *id, vec2 destination, const char *rest)
{
    test_input(field, "{'putSquad':{'id':'%s','destination':{'x':%g,'y':%g},%s}}", id, (double)destination.x,
               (double)destination.y, rest);
}

/* Ranks of ten, across x. */
static walk_group enlist(world *field, const char *id, const char *template, uint32_t team, vec2 at, uint32_t ranks)
{
    const Pb__InputResult *made = test_input(
        field,
        "{'spawn':{'template':'%s','team':%u,'squad':'%s','at':{'x':%g,'y':%g},'columns':%u,'count':%u,'spacing':1.5}}",
        template, team, id, (double)at.x, (double)at.y, ranks, ranks * 10);

    return (walk_group){made->first_id, ranks * 10};
}

static const Pb__Squad *read_squad(world *field, const char *id)
{
    return test_read(field, METHOD_GET_SQUAD, "{'id':'%s'}", id);
}

static vec2 flat(const Pb__Vector *vector)
{
    return (vec2){vector->x, vector->y};
}

/* The furthest that a member is from its slot. */
static float disorder_of(world *field, const char *id)
{
    const Pb__Squad *squad = read_squad(field, id);
    float most = 0;

    for (size_t index = 0; index < squad->n_slots; index++)
        most = max_float(
            most, vec2_distance(walk_place(field, squad->slots[index]->agent), flat(squad->slots[index]->position)));
    return most;
}

static uint32_t slots_at_x(const Pb__Squad *squad, float x)
{
    uint32_t count = 0;

    for (size_t index = 0; index < squad->n_slots; index++)
        count += fabsf(squad->slots[index]->position->x - x) < 0.1F;
    return count;
}

TEST(files_set_the_width_and_get_squad_lists_the_slots)
{
    world *field = walk_world(30, "");

    put_squad(field, "a", (vec2){70, 50}, "'formation':{'shape':'LINE','files':15,'spacing':2},'facing':0");
    walk_group men = enlist(field, "a", "walker", 1, (vec2){30, 50}, 3);
    walk_wait(field, 5);

    const Pb__Squad *squad = read_squad(field, "a");
    CHECK_EQUAL(squad->formation->files, 15);
    CHECK_EQUAL(squad->n_slots, men.count);
    CHECK_EQUAL(squad->slots[7]->agent, men.first + 7);
    CHECK_EQUAL(slots_at_x(squad, squad->center->x + 1), 15);
    CHECK_NEAR(squad->slots[7]->destination->x - squad->slots[7]->position->x, 70 - squad->center->x, 0.01);
    CHECK_EQUAL(((const Pb__ListSquadsResponse *)test_read(field, METHOD_LIST_SQUADS, "{}"))->squads[0]->n_slots, 0);
    CHECK_CONTAINS(
        test_input_refused(field, "{'putSquad':{'id':'b','formation':{'shape':'WEDGE','files':3}}}")->message,
        "formation.files: is only for a GRID or a LINE");
}

TEST(members_march_on_their_slots_and_stop_on_them)
{
    FOR_EACH_RATE (rate)
        for (uint32_t mounted = 0; mounted <= 1; mounted++) {
            world *field = walk_world(rate, "");

            test_input(field, "{'putTemplate':{'id':'horse','movement':{'speed':9,'acceleration':3,'turnRate':90,'"
                              "forwardOnly':true}}}");
            put_squad(field, "a", (vec2){85, 50}, LINE_OF_TEN);
            walk_group men = enlist(field, "a", mounted ? "horse" : "walker", 1, (vec2){10, 50}, 1);
            walk_wait(field, 9);
            CHECK_NEAR(disorder_of(field, "a"), 0, mounted ? 3 : 0.35);
            for (uint32_t second = 0; second < 25; second++) {
                walk_wait(field, 1);
                CHECK_EQUAL(walk_count_beyond(field, men, 86), 0);
            }
            CHECK(read_squad(field, "a")->arrived);
            CHECK_NEAR(disorder_of(field, "a"), 0, 0.3);
        }
}

TEST(a_march_goes_straight_past_bodies_and_its_members_go_round_them)
{
    world *field = walk_world(30, "");

    walk_spawn_block(field, "post", 2, (vec2){50, 50}, 1, 5, 1.2F);
    walk_spawn(field, "walker", 1, (vec2){5, 5});
    walk_wait(field, 1);
    put_squad(field, "a", (vec2){70, 50}, LINE_OF_TEN);
    enlist(field, "a", "walker", 1, (vec2){30, 50}, 2);
    for (uint32_t second = 0; second < 40; second++) {
        walk_wait(field, 1);
        CHECK_NEAR(read_squad(field, "a")->center->y, 50, 0.01);
    }
    CHECK_NEAR(disorder_of(field, "a"), 0, 0.3);
    CHECK(read_squad(field, "a")->arrived);
}

TEST(a_line_wheels_at_its_turn_rate_with_everybody_in_place)
{
    FOR_EACH_RATE (rate)
        for (uint32_t quick = 0; quick <= 1; quick++) {
            world *field = walk_world(rate, "");
            const char *orders = quick ? LINE_OF_TEN ",'turnRate':720" : LINE_OF_TEN ",'turnRate':9";
            float seconds = 0;

            put_squad(field, "a", (vec2){50, 50}, arena_print(test_arena(), "%s,'facing':0", orders));
            walk_group men = enlist(field, "a", "walker", 1, (vec2){50, 50}, 3);
            walk_wait(field, 3);

            const vec2 before = vec2_subtract(walk_place(field, men.first), (vec2){50, 50});
            put_squad(field, "a", (vec2){50, 50}, arena_print(test_arena(), "%s,'facing':-90", orders));
            while (!read_squad(field, "a")->arrived && seconds < 30) {
                walk_wait(field, 0.5F);
                CHECK_NEAR(disorder_of(field, "a"), 0, 1);
                field = seconds == 2 ? test_restored(field) : field;
                seconds += 0.5F;
            }
            walk_wait(field, 2);

            /* The quick one is held to the pace of its outermost men, who have 11 m to go. */
            CHECK_NEAR(seconds, quick ? 4.5 : 10, 0.6);
            CHECK_NEAR(vec2_distance(walk_place(field, men.first), (vec2){50 + before.y, 50 - before.x}), 0, 0.5);
            CHECK_NEAR(test_agent(field, men.first)->yaw, -90, 1);
        }
}

TEST(a_line_with_no_facing_wheels_to_its_way_and_faces_about_to_go_back)
{
    world *field = walk_world(30, "");

    put_squad(field, "a", (vec2){40, 30}, LINE_OF_TEN ",'turnRate':15");
    enlist(field, "a", "walker", 1, (vec2){30, 30}, 3);
    walk_wait(field, 8);
    put_squad(field, "a", (vec2){40, 80}, LINE_OF_TEN ",'turnRate':15");
    walk_wait(field, 2);
    CHECK_NEAR(read_squad(field, "a")->slots[0]->yaw, 21, 1);

    /* It pivots on its left end, and its right end walks as fast as it may. */
    CHECK_NEAR(vec2_distance(flat(read_squad(field, "a")->center), (vec2){40, 36.75F}), 6.75, 0.1);
    CHECK(read_squad(field, "a")->center->x > 42);
    walk_wait(field, 35);
    CHECK(read_squad(field, "a")->arrived);

    const float yaw = read_squad(field, "a")->slots[0]->yaw;
    CHECK_NEAR(yaw, 99, 2);
    put_squad(field, "a", (vec2){40, 20}, LINE_OF_TEN ",'turnRate':15");
    CHECK_NEAR(read_squad(field, "a")->slots[0]->yaw, yaw - 180, 1);
    CHECK_NEAR(disorder_of(field, "a"), 0, 0.5);
}

TEST(those_who_keep_ranks_fight_only_what_they_can_reach_from_their_slots)
{
    FOR_EACH_RATE (rate)
        for (uint32_t ranks_kept = 0; ranks_kept <= 1; ranks_kept++) {
            world *field = walk_world(rate, "");

            put_squad(field, "a", (vec2){50, 50},
                      ranks_kept ? LINE_OF_TEN ",'facing':0,'stance':'KEEP_RANKS'" : LINE_OF_TEN ",'facing':0");
            enlist(field, "a", "soldier", 1, (vec2){50, 50}, 1);
            walk_group near = walk_spawn(field, "dummy", 2, (vec2){51.3F, 50.7F});
            walk_group far = walk_spawn(field, "dummy", 2, (vec2){56, 50});
            walk_wait(field, 10);
            CHECK(test_agent(field, near.first) == NULL);
            CHECK_EQUAL(test_agent(field, far.first) != NULL, ranks_kept);
            CHECK_NEAR(disorder_of(field, "a"), 0, 0.3);
        }
}

TEST(ranks_step_up_into_gaps_and_never_fall_back)
{
    world *field = walk_world(30, "");

    put_squad(field, "a", (vec2){50, 50}, LINE_OF_TEN ",'facing':0,'stance':'KEEP_RANKS'");
    enlist(field, "a", "walker", 1, (vec2){50, 50}, 3);
    walk_wait(field, 2);
    test_input(
        field,
        "{'despawn':{'agents':{'all':true,'region':{'box':{'min':{'x':40,'y':48.5},'max':{'x':60,'y':51.5}}}}}}");
    walk_wait(field, 5);
    CHECK_EQUAL(read_squad(field, "a")->member_count, 24);
    CHECK_EQUAL(slots_at_x(read_squad(field, "a"), 51.5F), 10);
    CHECK_NEAR(disorder_of(field, "a"), 0, 0.3);
    test_input(field,
               "{'despawn':{'agents':{'all':true,'region':{'box':{'min':{'x':51,'y':0},'max':{'x':60,'y':99}}}}}}");
    walk_wait(field, 5);
    CHECK_EQUAL(slots_at_x(read_squad(field, "a"), 51.5F), 10);
}

TEST(lines_that_keep_ranks_halt_where_they_meet_and_the_winner_marches_on)
{
    FOR_EACH_RATE (rate) {
        world *field = walk_world(rate, "");

        put_squad(field, "a", (vec2){80, 50}, LINE_OF_TEN ",'stance':'KEEP_RANKS'");
        put_squad(field, "b", (vec2){20, 50}, LINE_OF_TEN ",'stance':'KEEP_RANKS'");
        walk_group west = enlist(field, "a", "soldier", 1, (vec2){40, 50}, 4);
        enlist(field, "b", "soldier", 2, (vec2){60, 50}, 2);
        walk_wait(field, 8);
        CHECK_EQUAL(walk_count_beyond(field, west, 52), 0);
        CHECK_NEAR(disorder_of(field, "a"), 0, 1.2);
        walk_wait(field, 60);
        CHECK_EQUAL(read_squad(field, "b")->member_count, 0);
        CHECK(read_squad(field, "a")->arrived);
    }
}

TEST(a_squad_that_has_withdrawn_fights_back_but_starts_no_fight)
{
    FOR_EACH_RATE (rate) {
        world *field = walk_world(rate, "");

        test_input(field, "{'putTemplate':{'id':'bully','extends':'archer','health':{'max':100000},"
                          "'attack':{'damage':1},'perception':{'autoEngage':false}}}");
        put_squad(field, "a", (vec2){40, 50}, LINE_OF_TEN ",'facing':0,'stance':'WITHDRAW'");
        walk_group men = enlist(field, "a", "archer", 1, (vec2){50, 50}, 1);
        walk_group bully = walk_spawn(field, "bully", 2, (vec2){46, 59});

        walk_order(field, bully, "'command':'attack','target':{'agent':%u}", men.first + 9);
        walk_wait(field, 3);
        CHECK(test_agent(field, men.first + 9)->damage_taken > 0 && !read_squad(field, "a")->arrived);
        CHECK(test_agent(field, bully.first)->damage_taken == 0);
        walk_wait(field, 10);
        CHECK(read_squad(field, "a")->arrived && test_agent(field, bully.first)->damage_taken > 0);
        CHECK_EQUAL(walk_count_beyond(field, men, 41), 0);

        walk_order(field, bully, "'command':'stop'");
        walk_wait(field, 8);

        const double taken = test_agent(field, bully.first)->damage_taken;
        walk_wait(field, 5);
        CHECK(test_agent(field, bully.first)->damage_taken == taken);
    }
}

TEST(a_squad_that_withdraws_leaves_the_fight_and_strikes_no_more)
{
    FOR_EACH_RATE (rate) {
        world *field = walk_world(rate, "");

        test_input(field, "{'putTemplate':{'id':'rock','health':{'max':100000}}}");
        put_squad(field, "a", (vec2){50, 50}, LINE_OF_TEN ",'facing':0,'turnRate':1");
        walk_group men = enlist(field, "a", "soldier", 1, (vec2){50, 50}, 2);
        walk_group rock = walk_spawn(field, "rock", 2, (vec2){55, 50});
        walk_wait(field, 5);

        const double taken = test_agent(field, rock.first)->damage_taken;
        put_squad(field, "a", (vec2){20, 20}, LINE_OF_TEN ",'turnRate':1,'stance':'WITHDRAW'");
        field = test_restored(field);
        walk_wait(field, 25);
        CHECK(taken > 0 && test_agent(field, rock.first)->damage_taken == taken);
        CHECK_EQUAL(walk_count_beyond(field, men, 27), 0);
        CHECK_EQUAL(read_squad(field, "a")->stance, PB__SQUAD__STANCE__WITHDRAW);
    }
}
