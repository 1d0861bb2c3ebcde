/* What avoidance guarantees at any density. */
#include "service/runtime/pool.h"
#include "sim/core/random.h"
#include "tests/support/test.h"
#include "tests/support/yard.h"

static yard *open_yard(uint32_t side)
{
    return test_defer(yard_destroy, yard_create(side, NULL, SIMD_AUTO));
}

/* A wall across the middle, with a door in it. */
static yard *yard_with_door(float width)
{
    yard *field = open_yard(100);

    yard_wall(field, (vec2){50, 0}, (vec2){52, 48});
    yard_wall(field, (vec2){50, 48 + width}, (vec2){52, 100});
    return field;
}

static void send_block(yard *field, body_kind kind, vec2 from, uint32_t side, goal_kind how, vec2 to)
{
    uint32_t first = yard_add_block(field, kind, from, side, side * side, kind.radius * 3);

    for (uint32_t id = first; id < first + side * side; id++)
        goal_set(yard_goal(field, id), how, to, 0.5F);
}

static void shift_block(yard *field, body_kind kind, vec2 from, uint32_t side, vec2 shift)
{
    uint32_t first = yard_add_block(field, kind, from, side, side * side, kind.radius * 3);

    for (uint32_t id = first; id < first + side * side; id++)
        goal_set(yard_goal(field, id), GOAL_HOLD, vec2_add(yard_position(field, id), shift), 0.5F);
}

/* Steps until nobody is under way, checking walls as it goes. Returns the worst overlap that it saw. */
static float finish_within(yard *field, uint32_t seconds)
{
    float worst = 0;

    for (uint32_t second = 0; second < seconds && yard_under_way(field) > 0; second++) {
        yard_step(field, YARD_TICK_RATE);
        worst = max_float(worst, yard_worst_overlap(field));
        for (uint32_t id = 0; (id = mu_family_after(field->agents, id));)
            REQUIRE(!terrain_blocked(field->ground, yard_position(field, id)));
    }
    CHECK_EQUAL(yard_under_way(field), 0);
    return worst;
}

static float furthest_from_goal(const yard *field)
{
    float furthest = 0;

    for (uint32_t id = 0; (id = mu_family_after(field->agents, id));)
        furthest = max_float(furthest, vec2_distance(yard_position(field, id), yard_goal(field, id)->place));
    return furthest;
}

static uint64_t hash_of_motion(const yard *field)
{
    static const mu_element *const FRAGMENTS[] = {&POSITION, &VELOCITY, &FACING};
    uint64_t hash = 0;

    for (uint32_t id = 0; (id = mu_family_after(field->agents, id));)
        for (size_t index = 0; index < COUNT_OF(FRAGMENTS); index++) {
            uint64_t bits;

            memcpy(&bits, mu_get(field->agents, id, FRAGMENTS[index]), sizeof bits);
            hash = random_mix(hash ^ bits);
        }
    return hash;
}

static void check_stands_still(yard *field)
{
    uint64_t before = hash_of_motion(field);

    yard_step(field, 31);
    CHECK(hash_of_motion(field) == before);
}

TEST(crowds_cross_without_passing_through_each_other)
{
    yard *field = open_yard(128);

    shift_block(field, YARD_WALKER, (vec2){46, 64}, 22, (vec2){34.5F, 0});
    shift_block(field, YARD_WALKER, (vec2){80.5F, 64}, 22, (vec2){-34.5F, 0});
    CHECK(finish_within(field, 34) < 0.3F);
    CHECK(furthest_from_goal(field) < 1);
}

TEST(crowds_of_different_sizes_speeds_and_masses_cross)
{
    yard *field = open_yard(100);

    shift_block(field, (body_kind){0.25F, 5, 0.3F}, (vec2){25, 50}, 8, (vec2){50, 0});
    shift_block(field, (body_kind){1.5F, 2, 20}, (vec2){70, 50}, 3, (vec2){-45, 0});
    shift_block(field, YARD_WALKER, (vec2){50, 20}, 8, (vec2){0, 55});
    shift_block(field, (body_kind){0.6F, 1, 1}, (vec2){50, 58}, 6, (vec2){0, -30});
    CHECK(finish_within(field, 70) < 0.4F);
    CHECK(furthest_from_goal(field) < 1);
}

TEST(agents_at_rest_that_nobody_touches_do_not_drift)
{
    yard *field = open_yard(100);

    yard_wall(field, (vec2){60, 0}, (vec2){62, 100});
    yard_add_block(field, YARD_WALKER, (vec2){50, 50}, 10, 100, 1.2F);
    yard_add(field, YARD_WALKER, (vec2){59.9F, 20});
    check_stands_still(field);

    uint32_t bystander = yard_add(field, YARD_WALKER, (vec2){20, 21.2F});
    send_block(field, YARD_WALKER, (vec2){10, 20}, 1, GOAL_GO, (vec2){30, 20});
    finish_within(field, 10);
    CHECK(vec2_equal(yard_position(field, bystander), (vec2){20, 21.2F}));
}

TEST(a_crowd_sent_to_one_point_settles_round_it_and_stops_dead)
{
    for (goal_kind how = GOAL_GO; how <= GOAL_HOLD; how++) {
        yard *field = open_yard(100);

        send_block(field, YARD_WALKER, (vec2){25, 50}, 17, how, (vec2){60, 50});
        finish_within(field, 60);
        yard_step(field, 20 * YARD_TICK_RATE);
        CHECK(furthest_from_goal(field) < 14);
        CHECK_NEAR(yard_worst_overlap(field), 0, 0.02F);
        check_stands_still(field);
    }
}

TEST(a_crowd_bound_for_one_point_travels_at_nearly_full_speed)
{
    yard *field = open_yard(200);

    send_block(field, YARD_WALKER, (vec2){20, 100}, 10, GOAL_GO, (vec2){190, 100});
    yard_step(field, 20 * YARD_TICK_RATE);
    CHECK(furthest_from_goal(field) < 177 - 0.9F * 3 * 20);
}

TEST(a_crowd_gets_through_a_door)
{
    yard *field = yard_with_door(4);

    send_block(field, YARD_WALKER, (vec2){25, 50}, 20, GOAL_GO, (vec2){78, 50});
    finish_within(field, 150);
    CHECK(furthest_from_goal(field) < 20);
}

TEST(two_crowds_get_through_one_narrow_door_in_opposite_directions)
{
    const body_kind slim = {0.45F, 3, 1};
    yard *field = yard_with_door(1);

    send_block(field, slim, (vec2){40, 50}, 5, GOAL_GO, (vec2){70, 50});
    send_block(field, slim, (vec2){62, 50}, 5, GOAL_GO, (vec2){30, 50});
    finish_within(field, 120);
    CHECK(furthest_from_goal(field) < 6);
}

TEST(a_crowd_gets_round_the_end_of_a_wall)
{
    yard *field = open_yard(100);

    yard_wall(field, (vec2){50, 0}, (vec2){51, 60});
    send_block(field, YARD_WALKER, (vec2){38, 40}, 12, GOAL_GO, (vec2){62, 35});
    finish_within(field, 90);
    CHECK(furthest_from_goal(field) < 11);
}

TEST(no_pressure_pushes_a_centre_into_a_wall)
{
    yard *field = open_yard(40);

    yard_wall(field, (vec2){0, 8}, (vec2){9, 9});
    yard_wall(field, (vec2){8, 0}, (vec2){9, 9});
    yard_add_block(field, YARD_WALKER, (vec2){4, 4}, 25, 600, 0.1F);
    for (int tick = 0; tick < 120; tick++) {
        yard_step(field, 1);
        for (uint32_t id = 1; id <= 600; id++) {
            vec2 place = yard_position(field, id);

            REQUIRE(place.x >= 0 && place.x < 8 && place.y >= 0 && place.y < 8);
        }
    }
}

TEST(a_pile_on_one_spot_spreads_until_nobody_overlaps)
{
    yard *field = open_yard(100);

    yard_add_block(field, YARD_WALKER, (vec2){50, 50}, 1, 400, 0);
    yard_step(field, 25 * YARD_TICK_RATE);
    CHECK_NEAR(yard_worst_overlap(field), 0, 0.05F);
}

/* If this were quadratic it would take hours. */
TEST(a_hundred_thousand_on_one_spot_start_to_spread_every_way)
{
    yard *field = open_yard(100);
    uint32_t quadrants[4] = {0};

    yard_add_block(field, YARD_WALKER, (vec2){50, 50}, 1, 100000, 0);
    yard_step(field, 4);
    for (uint32_t id = 1; id <= 100000; id++) {
        vec2 moved = vec2_subtract(yard_position(field, id), (vec2){50, 50});

        quadrants[(moved.x > 0) + 2 * (moved.y > 0)] += vec2_length(moved) > 0.03F;
    }
    for (int quadrant = 0; quadrant < 4; quadrant++)
        CHECK(quadrants[quadrant] > 20000);
}

TEST(bodies_at_the_limits_of_size_speed_and_mass_stay_on_the_terrain)
{
    static const float RADII[] = {AGENT_MIN_RADIUS, 0.05F, 0.5F, 4, AGENT_MAX_RADIUS};
    static const float SPEEDS[] = {0, 1e-30F, 3, AGENT_MAX_SPEED};
    static const float MASSES[] = {0.001F, 1, 1e6F};
    yard *field = yard_with_door(4);

    for (uint32_t index = 0; index < 240; index++) {
        uint32_t id = yard_add(field, (body_kind){RADII[index % 5], SPEEDS[index % 4], MASSES[index % 3]},
                               (vec2){index % 7 == 0 ? 0 : 45, 50});

        if (yard_goal(field, id))
            goal_set(yard_goal(field, id), (goal_kind)(index / 4 % 5), (vec2){index % 11 == 0 ? 1e9F : 70, 50}, 0);
    }
    yard_step(field, 40);
    for (uint32_t id = 1; id <= 240; id++) {
        CHECK(terrain_contains(field->ground, yard_position(field, id)));
        CHECK(!terrain_blocked(field->ground, yard_position(field, id)));
        CHECK_NEAR(vec2_length(*(const vec2 *)mu_get(field->agents, id, &FACING)), 1, 1e-4);
    }
}

/* Every path of the kernels: a crossing, all sizes, posts, a wall, a pile, and enough bodies to split every pass. */
static uint64_t hash_after_medley(unsigned threads, simd_level simd, bool shuffled)
{
    mu_error error = {0};
    pool *workers = pool_create(threads, &error);

    REQUIRE(workers != NULL);
    yard *field = yard_create(1000, pool_as_host(workers), simd);
    yard_wall(field, (vec2){300, 300}, (vec2){302, 320});
    shift_block(field, YARD_WALKER, (vec2){100, 100}, 90, (vec2){50, 0});
    shift_block(field, YARD_WALKER, (vec2){140, 100.7F}, 90, (vec2){-50, 0});
    shift_block(field, (body_kind){2, 5, 9}, (vec2){100, 100}, 6, (vec2){0, 50});
    send_block(field, (body_kind){0.15F, 4, 0.1F}, (vec2){297, 310}, 12, GOAL_GO, (vec2){299, 310});
    yard_add_block(field, YARD_POST, (vec2){150, 150}, 7, 49, 3);
    yard_add_block(field, YARD_WALKER, (vec2){900, 900}, 1, 333, 0);
    for (uint32_t tick = 0; tick < 8; tick++) {
        if (shuffled && tick % 4 == 0)
            mu_ecs_shuffle(field->ecs, tick);
        yard_step(field, 1);
    }

    uint64_t hash = hash_of_motion(field);
    yard_destroy(field);
    pool_destroy(workers);
    return hash;
}

/* One size class, in rows that differ in length, with fast bodies pressing on posts, and a pile. */
static uint64_t hash_after_bands(unsigned threads, simd_level simd)
{
    mu_error error = {0};
    pool *workers = pool_create(threads, &error);

    REQUIRE(workers != NULL);
    yard *field = yard_create(1000, pool_as_host(workers), simd);
    shift_block(field, YARD_WALKER, (vec2){200, 200}, 120, (vec2){50, 20});
    shift_block(field, YARD_WALKER, (vec2){230, 260.7F}, 120, (vec2){-50, -20});
    shift_block(field, (body_kind){0.6F, 60, 1}, (vec2){600, 300}, 90, (vec2){0, 200});
    yard_add_block(field, (body_kind){0.5F, 0, 1}, (vec2){600.7F, 300.7F}, 30, 900, 4.5F);
    yard_add_block(field, YARD_WALKER, (vec2){900, 250}, 1, 333, 0);
    yard_step(field, 12);

    uint64_t hash = hash_of_motion(field);
    yard_destroy(field);
    pool_destroy(workers);
    return hash;
}

/* A band is longer with more threads, and with five this crowd is one. */
TEST(where_the_bands_of_a_large_crowd_fall_changes_nothing)
{
    const uint64_t whole = hash_after_bands(5, SIMD_AUTO);

    CHECK(hash_after_bands(1, SIMD_AUTO) == whole);
    CHECK(hash_after_bands(1, SIMD_PORTABLE) == whole);
    CHECK(hash_after_bands(2, SIMD_AVX2) == whole);
}

TEST(one_hash_for_every_width_thread_count_and_storage_order)
{
    uint64_t expected = hash_after_medley(1, SIMD_PORTABLE, false);

    CHECK(hash_after_medley(1, SIMD_AVX2, false) == expected);
    CHECK(hash_after_medley(1, SIMD_AVX512, false) == expected);
    CHECK(hash_after_medley(2, SIMD_AUTO, true) == expected);
    CHECK(hash_after_medley(5, SIMD_AUTO, false) == expected);
}
