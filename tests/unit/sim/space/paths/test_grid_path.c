#include "sim/space/paths/grid_path.h"
#include "tests/support/terrains.h"
#include "tests/support/test.h"

static Pb__FindPathResponse find(const terrain *ground, vec2 from, vec2 to, float radius, mu_error *error)
{
    Pb__FindPathRequest request = *PB_DEFAULT(FindPathRequest);
    Pb__FindPathResponse response = *PB_DEFAULT(FindPathResponse);

    request.from = vector_message(test_arena(), from, 0);
    request.to = vector_message(test_arena(), to, 0);
    request.radius = radius;
    CHECK(grid_path_find(ground, &request, test_arena(), &response, error) || error);
    return response;
}

static void check_points(const terrain *ground, const Pb__FindPathResponse *path, vec2 from, vec2 to)
{
    REQUIRE(path->n_points >= 2);
    CHECK(vec2_equal(vector_ground(path->points[0]), from));
    CHECK(vec2_equal(vector_ground(path->points[path->n_points - 1]), to));
    CHECK(path->length <= path->grid_length + 1.5);
    for (size_t i = 1; i < path->n_points; i++)
        CHECK(terrain_line_of_sight(ground, vector_ground(path->points[i - 1]), vector_ground(path->points[i])));
}

static void check_against_dijkstra(uint64_t seed, bool with_costs, int32_t span)
{
    const terrain *ground = test_terrain_random(&seed, with_costs);
    vec2 shift = {(float)(span - 1) / 2, (float)(span - 1) / 2};
    vec2 from = terrain_clamp(ground, vec2_add(test_free_place(ground, &seed), shift));
    const double *costs = test_plain_costs(ground, terrain_cell_of(ground, vec2_subtract(from, shift)), span);

    for (int32_t i = 0; i < 20; i++) {
        vec2 to = terrain_clamp(ground, vec2_add(test_free_place(ground, &seed), shift));
        cell end = terrain_cell_of(ground, vec2_subtract(to, shift));
        double expected = costs[end.y * ground->width + end.x];
        Pb__FindPathResponse path = find(ground, from, to, (float)span / 2, NULL);

        if (CHECK_EQUAL(path.found, !isinf(expected)) && path.found) {
            CHECK_NEAR(path.grid_length, expected, 1e-4);
            check_points(ground, &path, from, to);
        }
    }
}

TEST(grid_length_is_dijkstras_for_any_walls_costs_and_width)
{
    for (uint64_t seed = 0; seed < 90; seed++)
        check_against_dijkstra(seed, seed % 2, seed % 3 == 0 ? 2 + (int32_t)(seed % 4) : 1);
}

TEST(a_path_over_open_ground_is_its_two_ends_and_is_measured_in_metres)
{
    const terrain *ground = test_terrain_of("{'cellSize':2,'origin':{'x':-100}}");
    Pb__FindPathResponse path = find(ground, (vec2){-99.5f, 1}, (vec2){-79, 9}, 0, NULL);
    int64_t work = 0;
    double length = 0;

    CHECK_EQUAL(path.n_points, 2);
    CHECK_NEAR(path.grid_length, 2 * (6 + 4 * sqrt(2)), 1e-9);
    CHECK_EQUAL(grid_path_length(ground, (vec2){-99.5f, 1}, (vec2){-79, 9}, &work, &length), GRID_PATH_FOUND);
    CHECK_NEAR(length, path.grid_length, 1e-9);
    CHECK_EQUAL(find(ground, (vec2){1, 1}, (vec2){1, 1}, 0, NULL).n_points, 2);
}

TEST(an_end_in_a_wall_is_not_found_and_one_off_the_terrain_is_refused)
{
    const terrain *ground = test_terrain_of("{'obstacles':[{'circle':{'center':{'x':9,'y':9},'radius':2}}]}");
    mu_error error = {0};

    CHECK(!find(ground, (vec2){1, 1}, (vec2){9, 9}, 0, NULL).found);
    CHECK(!find(ground, (vec2){9, 9}, (vec2){1, 1}, 0, NULL).found);
    find(ground, (vec2){1, 1}, (vec2){1, 257}, 0, &error);
    CHECK_TEXT(error.message, "to: (1, 257) is off the terrain, which runs from (0, 0) to (256, 256)");
}

TEST(the_largest_terrain_can_be_crossed_within_the_limit_and_a_search_stops_at_its_limit)
{
    const terrain *ground = test_terrain_of("{'width':4096,'height':4096,"
                                            "'obstacles':[{'box':{'min':{'x':2000},'max':{'x':2001,'y':4090}}}]}");
    int64_t work = 100000;
    double length = 0;

    CHECK_EQUAL(find(ground, (vec2){1, 1}, (vec2){4000, 1}, 0, NULL).n_points, 4);
    CHECK_EQUAL(grid_path_length(ground, (vec2){1, 1}, (vec2){4000, 1}, &work, &length), GRID_PATH_TOO_HARD);
    CHECK(work <= 0);
}
