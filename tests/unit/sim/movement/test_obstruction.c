/* Bodies in the way: immovable ones, jams, enemies and friends. */
#include <stdlib.h>

#include "sim/core/random.h"
#include "sim/world/parts.h"
#include "tests/support/walks.h"

#define SUCCEEDED PB__EVENT__OUTCOME__SUCCEEDED
#define UNREACHABLE PB__EVENT__OUTCOME__UNREACHABLE
#define HOLD_HERE "'command':'hold','target':{'offset':{}}"

/* Gates of 3 m at y = 50.5 and y = 70.5. */
#define ONE_GATE WALL(48, 0, 52, 49) "," WALL(48, 52, 52, 100)
#define TWO_GATES WALL(48, 0, 52, 49) "," WALL(48, 52, 52, 69) "," WALL(48, 72, 52, 100)

static void put_kind(world *field, float radius, float speed)
{
    test_input(field, "{'putTemplate':{'id':'kind','extends':'soldier','body':{'radius':%g},'movement':{'speed':%g}}}",
               (double)radius, (double)speed);
}

TEST(any_body_goes_round_a_row_of_posts_of_any_length_without_stopping)
{
    static const float RADII[] = {0.3F, 0.5F, 1.5F}, SPEEDS[] = {1.5F, 3, 9};
    static const uint32_t LENGTHS[] = {2, 5, 40};

    FOR_EACH_RATE (rate)
        for (uint32_t trial = 0; trial < 9; trial++) {
            world *field = walk_world(rate, "");
            const uint32_t length = LENGTHS[trial / 3];
            float speed = SPEEDS[(trial + trial / 3) % 3], half = 0.6F * (float)length + 3;

            put_kind(field, RADII[trial % 3], speed);
            walk_spawn_block(field, "post", 1, (vec2){50, 50}, 1, LENGTHS[trial / 3], 1.2F);
            walk_group walker = walk_spawn(field, "kind", 1, (vec2){40, 50.1F});
            walk_move(field, walker, (vec2){60, 50.1F});
            CHECK_THAT(walk_finish(field, walker, 60) < 2.3F * vec2_length((vec2){10, half}) / speed + 3,
                       "trial %u is slow at %u Hz", trial, rate);
            CHECK_EQUAL(walk_outcomes(field, SUCCEEDED), 1);
        }
}

TEST(a_walker_finds_the_one_gap_in_a_fence_however_it_lies_on_the_cells)
{
    FOR_EACH_RATE (rate)
        for (uint32_t trial = 0; trial < 10; trial++) {
            world *field = walk_world(rate, WALL(48, 0, 52, 38) "," WALL(48, 62, 52, 100));
            vec2 gap = {49.5F + 0.17F * (float)trial, 54 + 0.1F * (float)trial};

            walk_spawn_block(field, "post", 1, (vec2){gap.x, gap.y + 1.2F + 3.6F}, 1, 7, 1.2F);
            walk_spawn_block(field, "post", 1, (vec2){gap.x, gap.y - 1.2F - 7.8F}, 1, 14, 1.2F);
            walk_group walker = walk_spawn(field, "walker", 1, (vec2){40, 44});
            walk_move(field, walker, (vec2){60, 44});
            CHECK_THAT(walk_finish(field, walker, 60) < 20 && walk_outcomes(field, SUCCEEDED) == 1, "trial %u at %u Hz",
                       trial, rate);
        }
}

TEST(an_attacker_goes_round_posts_and_gives_up_on_a_target_that_they_fence_in)
{
    FOR_EACH_RATE (rate)
        for (uint32_t fenced = 0; fenced <= 1; fenced++) {
            world *field = walk_world(rate, "");
            walk_group prey = walk_spawn(field, "dummy", 2, (vec2){53.3F, 50});

            walk_spawn_block(field, "post", 1, (vec2){50, 50}, 1, 7, 1.1F);
            for (uint32_t side = 0; side < 2; side++)
                walk_spawn_block(field, "post", 1, (vec2){53.3F, side ? 46.7F : 53.3F}, 5, 1, 1.1F);
            if (fenced)
                walk_spawn_block(field, "post", 1, (vec2){56.6F, 50}, 1, 7, 1.1F);
            walk_group soldiers = walk_spawn_block(field, "soldier", 1, (vec2){40, 50}, 3, 4, 1.5F);
            walk_order(field, soldiers, "'command':'attack','target':{'agent':%u}", prey.first);
            CHECK_THAT(walk_finish(field, soldiers, 90) < (fenced ? 90 : 15), "%u at %u Hz", fenced, rate);
            CHECK_EQUAL(walk_outcomes(field, UNREACHABLE), fenced * 12);
            CHECK_EQUAL(test_agent(field, prey.first) != NULL, fenced);
        }
}

TEST(a_walker_takes_a_short_cut_when_the_posts_in_it_have_gone)
{
    FOR_EACH_RATE (rate) {
        world *field = walk_world(rate, "");

        walk_spawn_block(field, "post", 2, (vec2){50, 50}, 1, 70, 1.2F);
        walk_group walker = walk_spawn(field, "walker", 1, (vec2){40, 50});
        walk_move(field, walker, (vec2){60, 50});
        walk_wait(field, 1);
        test_input(field, "{'despawn':{'agents':{'all':true,'team':2}}}");
        CHECK(walk_finish(field, walker, 30) < 9);
        CHECK(terrain_is_plain(field->terrain));
    }
}

static float seconds_through_doors(uint32_t rate, const char *walls)
{
    world *field = walk_world(rate, walls);
    walk_group crowd = walk_spawn_block(field, "walker", 1, (vec2){36, 50}, 15, 15, 1.3F);
    uint32_t seconds = 0;

    walk_move(field, crowd, (vec2){85, 50});
    for (; seconds < 200 && walk_count_beyond(field, crowd, 52) < crowd.count; seconds++)
        walk_wait(field, 1);
    return (float)seconds;
}

TEST(a_crowd_that_jams_one_door_uses_another)
{
    FOR_EACH_RATE (rate) {
        float one = seconds_through_doors(rate, WALL(50, 0, 52, 49) "," WALL(50, 51, 52, 100));
        float two = seconds_through_doors(rate, WALL(50, 0, 52, 49) "," WALL(50, 51, 52, 60) "," WALL(50, 65, 52, 100));

        CHECK_THAT(two < 0.75F * one, "%g s against %g s at %u Hz", (double)two, (double)one, rate);
    }
}

TEST(attackers_who_wait_behind_a_fight_in_one_gate_go_round_by_another)
{
    FOR_EACH_RATE (rate) {
        world *field = walk_world(rate, TWO_GATES);

        test_input(field, "{'putTemplate':{'id':'guard','movement':{},'health':{'max':1000000}}}");
        walk_group guards = walk_spawn_block(field, "guard", 2, (vec2){50, 50.5F}, 1, 3, 1);
        walk_order(field, guards, HOLD_HERE);
        walk_group soldiers = walk_spawn_block(field, "soldier", 1, (vec2){38, 50.5F}, 5, 6, 1.5F);
        walk_order(field, soldiers, "'command':'attack','target':{'agent':%u}", guards.first + 1);
        walk_wait(field, 45);
        CHECK_THAT(walk_count_beyond(field, soldiers, 50.5F) >= 3, "at %u Hz", rate);
    }
}

TEST(enemies_hold_a_gate_until_they_are_killed)
{
    FOR_EACH_RATE (rate)
        for (uint32_t trial = 0; trial < 4; trial++) {
            world *field = walk_world(rate, ONE_GATE);
            walk_group guards = walk_spawn_block(field, "walker", 2, (vec2){50, 50.5F}, 1, 3, 1);

            test_input(field, "{'putTemplate':{'id':'runner','movement':{'speed':%u}}}", trial < 2 ? 3 : 8);
            if (trial > 0)
                walk_order(field, guards, HOLD_HERE);
            walk_group runners = walk_spawn_block(field, "runner", 1, (vec2){38, 50.5F}, trial % 2 ? 6 : 1, 5, 1.5F);
            walk_order(field, runners, "'command':'hold','target':{'location':{'x':70,'y':50.5}}");
            walk_wait(field, 30);
            CHECK_THAT(walk_count_beyond(field, runners, 50) == 0, "trial %u at %u Hz", trial, rate);
            test_input(field, "{'despawn':{'agents':{'all':true,'team':2}}}");
            walk_wait(field, 25);
            CHECK_EQUAL(walk_count_beyond(field, runners, 52), runners.count);
        }
}

TEST(bystanders_in_a_gate_are_pushed_aside)
{
    FOR_EACH_RATE (rate)
        for (uint32_t trial = 0; trial < 2; trial++) {
            world *field = walk_world(rate, ONE_GATE);

            for (uint32_t team = 1; team <= 2; team++) {
                test_input(field, "{'setAttitude':{'team':%u,'toward':3,'attitude':'NEUTRAL'}}", team);
                test_input(field, "{'setAttitude':{'team':3,'toward':%u,'attitude':'NEUTRAL'}}", team);
            }
            walk_spawn(field, "walker", 2, (vec2){90, 90});
            walk_spawn_block(field, "walker", 3, (vec2){50, 50.5F}, 1, 3, 1);
            walk_group runners =
                walk_spawn_block(field, "walker", 1, (vec2){38, 50.5F}, 1 + trial * 2, 1 + trial * 3, 1.5F);

            walk_move(field, runners, (vec2){70, 50.5F});
            CHECK_THAT(walk_finish(field, runners, 40) < 40, "trial %u at %u Hz", trial, rate);
            CHECK_EQUAL(walk_outcomes(field, SUCCEEDED), runners.count);
        }
}

TEST(a_move_into_a_gate_that_enemies_hold_takes_another_gate_or_ends)
{
    FOR_EACH_RATE (rate)
        for (uint32_t trial = 0; trial < 4; trial++) {
            world *field = walk_world(rate, trial % 2 ? TWO_GATES : ONE_GATE);

            walk_order(field, walk_spawn_block(field, "walker", 2, (vec2){50, 50.5F}, 2, 3, 1), HOLD_HERE);
            walk_group runners =
                walk_spawn_block(field, "walker", 1, (vec2){38, 50.5F}, 1 + trial / 2 * 2, 1 + trial / 2 * 3, 1.5F);
            walk_move(field, runners, (vec2){70, 50.5F});
            CHECK_THAT(walk_finish(field, runners, 120) < 120, "trial %u at %u Hz", trial, rate);
            CHECK_EQUAL(walk_outcomes(field, trial % 2 ? SUCCEEDED : UNREACHABLE), runners.count);
        }
}

TEST(a_walker_goes_round_a_line_of_enemies_on_open_ground)
{
    FOR_EACH_RATE (rate) {
        world *field = walk_world(rate, "");
        walk_group line = walk_spawn_block(field, "walker", 2, (vec2){50, 50}, 1, 21, 1.1F);
        walk_group walker = walk_spawn(field, "walker", 1, (vec2){40, 50.4F});

        walk_move(field, walker, (vec2){60, 50.4F});
        CHECK(walk_finish(field, walker, 40) < 25 && walk_outcomes(field, SUCCEEDED) == 1);
        CHECK_EQUAL(walk_count_beyond(field, line, 50.1F), 0);
    }
}

TEST(enemies_that_meet_in_a_passage_do_not_squeeze_through_each_other)
{
    FOR_EACH_RATE (rate) {
        world *field = walk_world(rate, WALL(40, 0, 60, 50) "," WALL(40, 51, 60, 100));
        walk_group west = walk_spawn(field, "walker", 1, (vec2){35, 50.5F});
        walk_group east = walk_spawn(field, "walker", 2, (vec2){65, 50.5F});

        walk_move(field, west, (vec2){80, 50.5F});
        walk_move(field, east, (vec2){20, 50.5F});
        CHECK(walk_finish(field, (walk_group){west.first, 2}, 120) < 120);
        CHECK(walk_place(field, west.first).x < walk_place(field, east.first).x);
    }
}

TEST(idle_friends_make_way_and_go_back_to_where_they_stood)
{
    FOR_EACH_RATE (rate) {
        world *field = walk_world(rate, "");
        walk_group friends = walk_spawn_block(field, "walker", 1, (vec2){50, 50}, 3, 5, 1.3F);
        vec2 places[15];
        float furthest = 0;

        for (uint32_t index = 0; index < friends.count; index++)
            places[index] = walk_place(field, friends.first + index);
        test_input(field, "{'putTemplate':{'id':'cart','movement':{},'body':{'radius':1.5,'mass':20}}}");
        walk_move(field, walk_spawn(field, "cart", 1, (vec2){40, 50.3F}), (vec2){70, 50.3F});
        for (uint32_t second = 0; second < 20; second++) {
            walk_wait(field, 1);
            for (uint32_t index = 0; index < friends.count; index++)
                furthest = max_float(furthest, vec2_distance(places[index], walk_place(field, friends.first + index)));
        }
        CHECK(furthest > 1.2F);
        for (uint32_t index = 0; index < friends.count; index++)
            CHECK_NEAR(vec2_distance(places[index], walk_place(field, friends.first + index)), 0, 0.6);
    }
}

TEST(jams_and_posts_are_the_same_across_restores)
{
    uint64_t hashes[2];

    for (uint32_t restored = 0; restored <= 1; restored++) {
        world *field = walk_world(30, TWO_GATES);

        walk_spawn_block(field, "dummy", 2, (vec2){44, 60}, 1, 9, 1.2F);
        walk_spawn_block(field, "walker", 2, (vec2){50, 50.5F}, 1, 3, 1);
        walk_move(field, walk_spawn_block(field, "soldier", 1, (vec2){38, 50}, 8, 8, 1.3F), (vec2){70, 50});
        for (uint32_t round = 0; round < 30; round++) {
            test_step(field, 23);
            if (round == 15)
                test_input(field, "{'despawn':{'agents':{'ids':[3,4]}}}");
            field = restored ? test_restored(field) : field;
        }
        hashes[restored] = world_hash(field);
    }
    CHECK(hashes[0] == hashes[1]);
}

/* ---- Random maps ---- */

enum {
    SIDE = 48,
    FINE = 4, /* points to a metre, in the search that says what can be reached */
    FINE_SIDE = SIDE * FINE,
    TRAVELLERS = 6,
};

static vec2 random_place(uint64_t *random)
{
    return (vec2){random_between(random_next(random), 6, SIDE - 6), random_between(random_next(random), 6, SIDE - 6)};
}

/* Walls, buildings, lone immovable bodies and fences of them. */
static world *random_town(uint64_t *random, uint32_t rate)
{
    world *field = test_world("{'tickRate':%u,'terrain':{'width':%d,'height':%d}}", rate, SIDE, SIDE);

    for (uint32_t piece = 0; piece < 28; piece++) {
        vec2 at = random_place(random);
        uint32_t length = 2 + random_below(random_next(random), 8);
        bool upright = random_below(random_next(random), 2);
        float radius = random_between(random_next(random), 0.3F, piece % 4 == 1 ? 0.6F : 2);

        test_input(field, "{'putTemplate':{'id':'piece','body':{'radius':%g,'blocks':%s}}}", (double)radius,
                   piece % 4 == 2 ? "true" : "false");
        if (piece < 7)
            test_input(field, "{'putObstacle':{'box':{'min':{'x':%g,'y':%g},'max':{'x':%g,'y':%g}}}}", (double)at.x,
                       (double)at.y, (double)at.x + (upright ? 1 : 3 * length),
                       (double)at.y + (upright ? 3 * length : 1));
        else if (piece % 4 == 1 || piece % 4 == 3)
            walk_spawn_block(field, "piece", 1, at, upright || radius > 0.6F ? 1 : length,
                             upright && radius <= 0.6F ? length : 1, 1.3F);
        else
            walk_spawn(field, "piece", 1, at);
    }
    return field;
}

static bool has_room(const world *field, uint32_t fixtures, vec2 place, float room)
{
    if (min_float(place.x, place.y) < room || max_float(place.x, place.y) > SIDE - room ||
        terrain_clearance(field->terrain, place, room) < room)
        return false;
    for (uint32_t id = 1; id <= fixtures; id++)
        if (vec2_distance(walk_place(field, id), place) <
            room + agents_radius(field->agents, agents_view(field->agents, id)))
            return false;
    return true;
}

static vec2 fine_place(uint32_t point)
{
    const uint32_t row = point / FINE_SIDE;

    return (vec2){(float)(point % FINE_SIDE) / FINE, (float)row / FINE};
}

/* For each point, 0 if it lacks this much room, or else a number that it shares with those that are joined to it. */
static uint32_t *label_regions(const world *field, uint32_t fixtures, float room)
{
    const uint32_t points = FINE_SIDE * FINE_SIDE;
    uint32_t *labels = arena_take(test_arena(), points, sizeof *labels);
    uint32_t *stack = arena_take(test_arena(), points, sizeof *stack);

    for (uint32_t point = 0; point < points; point++)
        labels[point] = has_room(field, fixtures, fine_place(point), room) ? UINT32_MAX : 0;
    for (uint32_t seed = 0, count = 0; seed < points; seed++) {
        if (labels[seed] == UINT32_MAX)
            labels[stack[count++] = seed] = seed;
        while (count > 0) {
            const uint32_t at = stack[--count], beside[] = {at - 1, at + 1, at - FINE_SIDE, at + FINE_SIDE};

            for (size_t side = 0; side < COUNT_OF(beside); side++)
                if (labels[beside[side]] == UINT32_MAX)
                    labels[stack[count++] = beside[side]] = seed;
        }
    }
    return labels;
}

static uint32_t random_open_point(const uint32_t *labels, uint64_t *random)
{
    for (;;) {
        uint32_t point = random_below(random_next(random), FINE_SIDE * FINE_SIDE);

        if (labels[point] != 0)
            return point;
    }
}

/* Routes are made of whole cells, so a way counts as open if it leaves a third of a cell to either side. */
TEST(on_random_maps_every_order_ends_and_a_goal_that_can_be_reached_is_reached)
{
    static const uint32_t RATES[] = {10, 30, 60};
    static const float RADII[] = {0.5F, 0.3F, 0.5F, 1};
    const char *asked = getenv("MUSTER_TOWN_SEEDS");
    uint32_t reachable = 0, seeds = asked != NULL ? (uint32_t)strtoul(asked, NULL, 10) : 12;

    for (uint32_t seed = 0; seed < seeds; seed++) {
        uint64_t random = seed;
        world *field = random_town(&random, RATES[seed % 3]);
        const uint32_t fixtures = mu_family_count(field->agents->family);
        const uint32_t *labels = label_regions(field, fixtures, max_float(RADII[seed % 4], 0.5F) + 0.33F);
        vec2 goals[TRAVELLERS];
        bool joined[TRAVELLERS];

        put_kind(field, RADII[seed % 4], random_between(random_next(&random), 2, 7));
        for (uint32_t index = 0; index < 2 * TRAVELLERS; index++) {
            uint32_t from = random_open_point(labels, &random), to = random_open_point(labels, &random);
            walk_group walker = walk_spawn(field, "kind", 1, fine_place(from));

            if (index < TRAVELLERS) {
                goals[index] = fine_place(to);
                joined[index] = labels[from] == labels[to];
            }
            walk_move(field, walker, index < TRAVELLERS ? goals[index] : random_place(&random));
        }
        CHECK_THAT(walk_finish(field, (walk_group){fixtures + 1, 2 * TRAVELLERS}, 200) < 200, "seed %u never ends",
                   seed);
        for (uint32_t index = 0; index < TRAVELLERS; index++) {
            float off = vec2_distance(walk_place(field, fixtures + 1 + index), goals[index]);

            CHECK_THAT(!joined[index] || off < 0.5F + 4 * RADII[seed % 4], "seed %u: %u ends %g m off", seed,
                       fixtures + 1 + index, (double)off);
            reachable += joined[index];
        }
    }
    CHECK(reachable > seeds * TRAVELLERS / 2);
}
