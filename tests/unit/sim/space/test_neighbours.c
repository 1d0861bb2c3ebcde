#include "sim/core/random.h"
#include "sim/space/grid/team_extents.h"
#include "tests/support/test.h"
#include "tests/support/yard.h"

enum {
    SIDE = 4096
};

/* Clusters of every width of body, anywhere on a large terrain, in four teams. */
static yard *scattered_bodies(uint64_t seed, uint32_t count)
{
    yard *field = test_defer(yard_destroy, yard_create(SIDE, NULL, SIMD_AUTO));
    vec2 cluster = {0, 0};

    for (uint32_t index = 0; index < count; index++) {
        static const float RADII[] = {0.5F, 0.5F, 0.5F, 0.4F, 0.05F, 2, 20};

        if (index == 0 || random_below(random_next(&seed), 200) == 0)
            cluster =
                (vec2){random_between(random_next(&seed), 50, 4000), random_between(random_next(&seed), 50, 4000)};

        /* Whole metres, so that many are equally far from a centre. */
        vec2 offset = {(float)random_below(random_next(&seed), 40), (float)random_below(random_next(&seed), 40)};
        body_kind kind = {RADII[random_below(random_next(&seed), COUNT_OF(RADII))], 6, 1};
        uint32_t id = yard_add(field, kind, vec2_add(cluster, offset));

        *(uint8_t *)mu_get(field->agents, id, &TEAM) = (uint8_t)(random_below(random_next(&seed), 4) * 16);
    }
    return field;
}

static float radius_of(const yard *field, uint32_t id)
{
    return *(const float *)mu_get(field->agents, id, &RADIUS);
}

typedef struct census {
    const neighbours *grid;
    uint64_t sum; /* of scrambled ids, so that a repeat shows */
} census;

static bool count_body(void *context, uint32_t index)
{
    census *seen = context;

    seen->sum += random_mix(seen->grid->id[index]);
    return true;
}

static void check_disc(const yard *field, const neighbours *grid, vec2 centre, float radius, bool to_edge)
{
    census found = {grid, 0};
    uint64_t expected = 0;

    for (uint32_t id = 1; id <= grid->count; id++) {
        float limit = to_edge ? radius + radius_of(field, id) : radius;

        if (vec2_distance_squared(yard_position(field, id), centre) <= limit * limit)
            expected += random_mix(id);
    }
    (to_edge ? neighbours_touching : neighbours_within)(grid, centre, radius, count_body, &found);
    CHECK(found.sum == expected);
}

static bool has_odd_id(void *grid, uint32_t index)
{
    return ((const neighbours *)grid)->id[index] % 2 == 1;
}

static void check_nearest(const yard *field, const neighbours *grid, vec2 centre, float radius, bool to_edge)
{
    neighbours copy = *grid;
    team_set teams = {0};
    uint32_t expected = 0;
    float least = radius;

    team_set_add(&teams, 48);
    for (uint32_t id = 1; id <= grid->count; id += 2) {
        float distance = vec2_distance(yard_position(field, id), centre) - (to_edge ? radius_of(field, id) : 0);

        if (*(const uint8_t *)mu_get(field->agents, id, &TEAM) == 48 &&
            (distance < least || (distance == least && expected == 0))) {
            least = distance;
            expected = id;
        }
    }

    for (int nearest_first = 0; nearest_first <= 1; nearest_first++) {
        const nearest_search search = {centre, radius, to_edge, &teams, has_odd_id, &copy, nearest_first};
        const uint32_t found = neighbours_nearest(grid, &search);

        CHECK_EQUAL(found == NEIGHBOUR_NONE ? 0 : grid->id[found], expected);
    }
}

static void check_searches(const yard *field, const neighbours *grid, uint64_t seed)
{
    static const float RADII[] = {0, 1, 5, 10, 60, 10000};

    for (uint32_t round = 0; round < 36; round++) {
        vec2 centre = yard_position(field, 1 + random_below(random_next(&seed), grid->count));

        centre.y += (float)random_below(random_next(&seed), 3);
        check_disc(field, grid, centre, RADII[round / 2 % COUNT_OF(RADII)], round % 2 == 0);
        check_nearest(field, grid, centre, RADII[round / 2 % COUNT_OF(RADII)], round % 2 == 0);
    }
}

TEST(searches_find_what_a_scan_of_everybody_finds)
{
    static const uint32_t COUNTS[] = {1, 2, 16, 100, 700, 2000};

    for (uint32_t seed = 0; seed < COUNT_OF(COUNTS); seed++) {
        yard *field = scattered_bodies(seed, COUNTS[seed]);

        check_searches(field, movement_survey(field->movement), seed);
    }
}

TEST(the_grid_that_a_tick_leaves_has_everybody_where_they_moved_to)
{
    yard *field = scattered_bodies(7, 1500);

    for (uint32_t id = 1; id <= 1500; id += 3)
        ((mobility *)mu_get(field->agents, id, &MOBILITY))->knock = (vec2){id % 2 == 0 ? 40 : -40, 40};
    mu_add(field->agents, 5, &FLIGHT, &(flight){1, 10});
    yard_step(field, 3);
    CHECK(movement_grid(field->movement)->slack > 0.9F);
    check_searches(field, movement_grid(field->movement), 7);
}

TEST(a_survey_notices_spawns_and_despawns)
{
    yard *field = test_defer(yard_destroy, yard_create(64, NULL, SIMD_AUTO));
    nearest_search anybody = {.centre = {5, 5}, .radius = 100};

    CHECK_EQUAL(neighbours_nearest(movement_survey(field->movement), &anybody), NEIGHBOUR_NONE);
    yard_add(field, YARD_POST, (vec2){9, 9});
    CHECK_EQUAL(neighbours_nearest(movement_survey(field->movement), &anybody), 0);
    mu_destroy(field->agents, 1);
    CHECK_EQUAL(neighbours_nearest(movement_survey(field->movement), &anybody), NEIGHBOUR_NONE);
}

TEST(memory_does_not_grow_with_the_area_that_bodies_are_spread_over)
{
    yard *near = test_defer(yard_destroy, yard_create(SIDE, NULL, SIMD_AUTO));
    yard *far = test_defer(yard_destroy, yard_create(SIDE, NULL, SIMD_AUTO));

    yard_add_block(near, YARD_WALKER, (vec2){2000, 2000}, 10, 100, 1.5F);
    yard_add_block(far, YARD_WALKER, (vec2){2000, 2000}, 10, 100, 400);
    yard_step(near, 1);
    yard_step(far, 1);
    CHECK_EQUAL(memory_used(&far->memory), memory_used(&near->memory));
}

TEST(a_bounded_search_counts_the_bodies_that_it_weighs_and_passes_over)
{
    yard *field = test_defer(yard_destroy, yard_create(100, NULL, SIMD_AUTO));

    for (uint32_t index = 0; index < 100; index++)
        yard_add(field, YARD_POST, (vec2){50, 50});
    uint32_t last = yard_add(field, YARD_POST, (vec2){55, 55});
    census found = {movement_survey(field->movement), 0};

    neighbours_touching_among(found.grid, (vec2){55, 55}, 5, 100, count_body, &found);
    CHECK(found.sum == 0);
    neighbours_touching_among(found.grid, (vec2){55, 55}, 5, 101, count_body, &found);
    CHECK(found.sum == random_mix(last));
}

static bool count_and_refuse(void *asked, uint32_t index)
{
    (void)index;
    ++*(uint32_t *)asked;
    return false;
}

static bool count_and_take_the_sixth(void *asked, uint32_t index)
{
    ++*(uint32_t *)asked;
    return index == 5;
}

TEST(a_search_that_asks_the_nearest_first_asks_nobody_twice)
{
    yard *field = test_defer(yard_destroy, yard_create(100, NULL, SIMD_AUTO));
    uint32_t asked = 0;

    yard_add_block(field, YARD_POST, (vec2){50, 50}, 10, 10, 2);

    const neighbours *grid = movement_survey(field->movement);
    nearest_search search = {neighbour_position(grid, 5), 30, .accept = count_and_take_the_sixth, .context = &asked,
                             .nearest_first = true};

    CHECK(neighbours_nearest(grid, &search) == 5 && asked == 1);
    search.centre = neighbour_position(grid, 0);
    CHECK(neighbours_nearest(grid, &search) == 5 && asked == 1 + 6);
}

TEST(the_extents_of_teams_are_exact_at_every_width)
{
    yard *field = scattered_bodies(3, 701);
    const neighbours *grid = movement_survey(field->movement);

    for (simd_level level = SIMD_PORTABLE; level <= SIMD_AVX512; level++) {
        box_node found[UINT8_MAX + 1], expected[UINT8_MAX + 1];

        for (size_t team = 0; team < COUNT_OF(found); team++)
            found[team] = expected[team] = (box_node){{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
        for (uint32_t index = 0; index < grid->count; index++)
            expected[grid->team[index]] = box_node_join(expected[grid->team[index]], box_of_body(grid, index));
        SIMD_CHOOSE(simd_available(level), team_extents_grow)(grid, 0, grid->count, found);
        for (size_t team = 0; team < COUNT_OF(found); team++)
            CHECK(vec2_equal(found[team].low, expected[team].low) && vec2_equal(found[team].high, expected[team].high));
    }
}

TEST(a_search_for_the_nearest_weighs_little_of_a_pile_and_still_sees_into_it_and_past_it)
{
    yard *field = test_defer(yard_destroy, yard_create(100, NULL, SIMD_AUTO));
    uint32_t asked = 0;
    team_set strangers = {0};

    yard_add_block(field, YARD_POST, (vec2){50, 50}, 100, 10000, 0.01F);
    uint32_t beyond = yard_add(field, YARD_POST, (vec2){50, 58});
    *(uint8_t *)mu_get(field->agents, beyond, &TEAM) = 7;
    team_set_add(&strangers, 7);
    const neighbours *grid = movement_survey(field->movement);

    neighbours_nearest(grid, &(nearest_search){{50, 50}, 10, .accept = count_and_refuse, .context = &asked});
    CHECK(asked > 0 && asked < 100);

    uint32_t found = neighbours_nearest(grid, &(nearest_search){{55, 50}, 10});
    REQUIRE(found != NEIGHBOUR_NONE);
    CHECK(grid->x[found] > 50.4F);

    found = neighbours_nearest(grid, &(nearest_search){{50, 50}, 10, .teams = &strangers});
    CHECK(found != NEIGHBOUR_NONE && grid->id[found] == beyond);
}
