#include "sim/core/list.h"
#include "sim/core/random.h"
#include "sim/tactics/allocators/allocators.h"
#include "tests/support/plain_greedy.h"
#include "tests/support/test.h"

static const simd_level LEVELS[] = {SIMD_PORTABLE, SIMD_AVX2, SIMD_AVX512};
static const mu_host NO_THREADS;

typedef enum layout {
    MIXED,
    FACING,
    FEW_SPOTS,
    ONE_FAR_AWAY,
    LAYOUT_COUNT
} layout;

static uint32_t below(uint64_t *dice, uint32_t bound)
{
    return random_below(random_next(dice), bound);
}

#define PICK(dice, type, ...) ((type[]){__VA_ARGS__})[below((dice), COUNT_OF(((type[]){__VA_ARGS__})))]

/* On whole metres, so that many distances tie. */
static vec2 *scatter(uint64_t *dice, uint32_t count, layout how, float side)
{
    vec2 *places = ARENA_NEW(test_arena(), vec2, count);
    uint32_t size = how == FEW_SPOTS ? 2 : 24;

    for (uint32_t each = 0; each < count; each++)
        places[each] = (vec2){(float)below(dice, size) + (how == FACING ? side * 60 : 0), (float)below(dice, size)};
    if (how == ONE_FAR_AWAY)
        places[below(dice, count)] = (vec2){1e6f, -1e6f};
    return places;
}

static uint32_t *some_numbers(uint64_t *dice, uint32_t count, uint32_t bound)
{
    uint32_t *numbers = ARENA_NEW(test_arena(), uint32_t, count);

    for (uint32_t each = 0; each < count; each++)
        numbers[each] = bound != 0 ? below(dice, bound) : each;
    return numbers;
}

static uint32_t *members_of(const uint32_t *groups, uint32_t count, uint32_t group, uint32_t *found)
{
    uint32_t *members = ARENA_NEW(test_arena(), uint32_t, count);

    for (uint32_t each = 0; each < count; each++)
        if (groups[each] == group)
            members[(*found)++] = each;
    return members;
}

static void deal_blocks(uint64_t *dice, contest *batch)
{
    uint32_t rows = PICK(dice, uint32_t, 1, 1, 2, 3);
    uint32_t columns = PICK(dice, uint32_t, 1, 1, 2);
    const uint32_t *agent_groups = some_numbers(dice, batch->agent_count, rows + below(dice, 2));
    const uint32_t *target_groups = some_numbers(dice, batch->target_count, columns + below(dice, 2));
    contest_block *blocks = ARENA_NEW(test_arena(), contest_block, (size_t)rows * columns);

    batch->blocks = blocks;
    batch->block_count = rows * columns;
    for (uint32_t index = 0; index < batch->block_count; index++) {
        contest_block *block = &blocks[index];
        float *offsets = ARENA_NEW(test_arena(), float, batch->target_count);
        uint32_t spread = PICK(dice, uint32_t, 1, 1, 2, 40);

        block->falloff.slope = PICK(dice, float, 1, 1, 1, 0, -1, 0.3f, 1e-9f);
        block->falloff.range = PICK(dice, float, INFINITY, INFINITY, 5, 55);
        block->excludes_self = below(dice, 2);
        block->agents = members_of(agent_groups, batch->agent_count, index % rows, &block->agent_count);
        block->targets = members_of(target_groups, batch->target_count, index / rows, &block->target_count);
        for (uint32_t each = 0; each < block->target_count; each++)
            offsets[each] = (float)below(dice, spread);
        block->offsets = offsets;
    }
}

static void deal_kept_pairs(uint64_t *dice, contest *batch)
{
    size_t count = 0;
    const plain_candidate *candidates = plain_candidates(batch, test_arena(), &count);
    kept_pair *kept = ARENA_NEW(test_arena(), kept_pair, batch->agent_count);
    float bonus = PICK(dice, float, 2, 30, -2);

    for (uint32_t agent = 0; agent < batch->agent_count; agent++)
        kept[agent].target = NOBODY;
    for (uint32_t draw = 0; draw < batch->agent_count && count > 0; draw++) {
        plain_candidate pair = candidates[below(dice, 1 + below(dice, (uint32_t)count))];

        kept[pair.agent] = (kept_pair){pair.target, pair.score + bonus};
    }
    batch->kept = kept;
    batch->keeping_costs = bonus < 0;
}

static contest deal(uint64_t seed, uint32_t most)
{
    uint64_t *dice = &seed;
    layout how = (layout)below(dice, LAYOUT_COUNT);
    contest batch = {.agent_count = 1 + below(dice, most)};

    batch.target_count = 1 + below(dice, most);
    batch.agent_places = scatter(dice, batch.agent_count, how, 0);
    batch.target_places = scatter(dice, batch.target_count, how, 1);
    batch.agent_ids = some_numbers(dice, batch.agent_count, 0);
    batch.target_ids = some_numbers(dice, batch.target_count, 1 + below(dice, batch.agent_count));
    batch.key_count = batch.target_count;
    batch.target_keys = some_numbers(dice, batch.target_count, below(dice, 3) ? 0 : 1 + batch.target_count / 4);

    uint32_t *room = some_numbers(dice, batch.key_count, 4);
    uint32_t usual = PICK(dice, uint32_t, 1, 1, 1, 2, 3, UNLIMITED_ROOM);
    bool uniform = below(dice, 2);
    for (uint32_t key = 0; key < batch.key_count; key++)
        room[key] = uniform || below(dice, 3) ? usual : below(dice, 9) ? room[key] : UNLIMITED_ROOM;
    batch.room = room;
    deal_blocks(dice, &batch);
    if (below(dice, 3) == 0)
        deal_kept_pairs(dice, &batch);
    return batch;
}

static allocation fresh_run(const contest *batch, simd_level level)
{
    return (allocation){.scratch = test_arena(),
                        .host = &NO_THREADS,
                        .simd = simd_available(level),
                        .step_limit = UINT32_MAX,
                        .chosen = take_nobodies(test_arena(), batch->agent_count)};
}

static score_rows rows_of(const contest *batch)
{
    score_rows rows;

    REQUIRE(contest_rows(batch, test_arena(), &rows));
    return rows;
}

static bool same_choice(const contest *batch, const uint32_t *one, const uint32_t *other)
{
    return memcmp(one, other, batch->agent_count * sizeof *one) == 0;
}

TEST(greedy_chooses_what_listing_and_sorting_does_ties_included)
{
    for (uint64_t seed = 0; seed < 900; seed++) {
        contest batch = deal(seed, seed % 30 == 0 ? 600 : seed % 3 == 0 ? 150 : 30);
        const uint32_t *expected = plain_greedy(&batch, test_arena());
        score_rows rows = rows_of(&batch);
        allocation listed = fresh_run(&batch, SIMD_AUTO);
        uint64_t steps = 0;

        for (size_t level = 0; level < COUNT_OF(LEVELS); level++) {
            allocation run = fresh_run(&batch, LEVELS[level]);

            CHECK_THAT(allocate_greedy(&batch, &run) && same_choice(&batch, run.chosen, expected), "seed %d",
                       (int)seed);
            CHECK_THAT(level == 0 || run.steps == steps, "seed %d: the steps depend on the width", (int)seed);
            steps = run.steps;
        }
        CHECK(allocate_greedy_listed(&rows, &listed) && same_choice(&batch, listed.chosen, expected));
        arena_clear(test_arena());
    }
}

typedef struct outcome {
    uint32_t assigned;
    double total;
} outcome;

/* The best that the agents from `agent` on can do, by trying everything. */
static outcome try_everything(const contest *batch, const plain_candidate *list, size_t count, uint32_t *room,
                              uint32_t agent)
{
    if (agent == batch->agent_count)
        return (outcome){0, 0};

    outcome best = try_everything(batch, list, count, room, agent + 1);
    for (const plain_candidate *each = list; each != list + count; each++) {
        uint32_t *left = &room[batch->target_keys[each->target]];

        if (each->agent != agent || *left == 0)
            continue;
        --*left;
        outcome rest = try_everything(batch, list, count, room, agent + 1);
        ++*left;
        rest = (outcome){rest.assigned + 1, rest.total + each->score};
        if (rest.assigned > best.assigned || (rest.assigned == best.assigned && rest.total > best.total))
            best = rest;
    }
    return best;
}

/* A choice that is not a candidate, or that overfills a key, fails the test. */
static outcome outcome_of(const contest *batch, const plain_candidate *list, size_t count, const uint32_t *chosen)
{
    uint32_t *claims = ARENA_NEW(test_arena(), uint32_t, batch->key_count);
    outcome result = {0, 0};
    uint32_t claimed = 0;

    for (const plain_candidate *each = list; each != list + count; each++) {
        uint32_t key = batch->target_keys[each->target];

        if (chosen[each->agent] == each->target) {
            result = (outcome){result.assigned + 1, result.total + each->score};
            CHECK(++claims[key] <= batch->room[key]);
        }
    }
    for (uint32_t agent = 0; agent < batch->agent_count; agent++)
        claimed += chosen[agent] != NOBODY;
    CHECK_EQUAL(claimed, result.assigned);
    return result;
}

TEST(optimal_assigns_the_most_agents_and_then_the_highest_total)
{
    for (uint64_t seed = 0; seed < 1500; seed++) {
        contest batch = deal(seed, 6);
        size_t count = 0;
        const plain_candidate *list = plain_candidates(&batch, test_arena(), &count);
        uint32_t *room = arena_copy(test_arena(), batch.room, batch.key_count * sizeof *room);
        outcome best = try_everything(&batch, list, count, room, 0);
        score_rows rows = rows_of(&batch);
        allocation run = fresh_run(&batch, LEVELS[seed % COUNT_OF(LEVELS)]);

        REQUIRE(allocate_optimal(&rows, &run));
        outcome found = outcome_of(&batch, list, count, run.chosen);
        CHECK_THAT(found.assigned == best.assigned && fabs(found.total - best.total) < 1e-6, "seed %d", (int)seed);
        arena_clear(test_arena());
    }
}

TEST(optimal_is_the_same_at_every_width_and_never_worse_than_greedy)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        contest batch = deal(seed, 100);
        size_t count = 0;
        const plain_candidate *list = plain_candidates(&batch, test_arena(), &count);
        outcome greedy = outcome_of(&batch, list, count, plain_greedy(&batch, test_arena()));
        score_rows rows = rows_of(&batch);
        allocation runs[COUNT_OF(LEVELS)];

        for (size_t level = 0; level < COUNT_OF(LEVELS); level++) {
            runs[level] = fresh_run(&batch, LEVELS[level]);
            CHECK(allocate_optimal(&rows, &runs[level]) && same_choice(&batch, runs[level].chosen, runs[0].chosen));
        }
        outcome found = outcome_of(&batch, list, count, runs[0].chosen);
        CHECK(found.assigned > greedy.assigned ||
              (found.assigned == greedy.assigned && found.total >= greedy.total - 1e-4));
    }
}

/* One block of everything, with one place on each target. */
static contest duel(uint32_t count, layout how, float slope, uint32_t bonuses)
{
    uint64_t dice = count;
    contest_block *block = ARENA_NEW(test_arena(), contest_block, 1);
    const uint32_t *everyone = some_numbers(&dice, count, 0);
    float *offsets = ARENA_NEW(test_arena(), float, count);
    uint32_t *room = ARENA_NEW(test_arena(), uint32_t, count);

    for (uint32_t each = 0; each < count; each++) {
        offsets[each] = (float)below(&dice, bonuses);
        room[each] = 1;
    }
    *block = (contest_block){everyone, everyone, offsets, count, count, {slope, INFINITY}, false};
    const vec2 *agent_places = scatter(&dice, count, how, 0);
    const vec2 *target_places = scatter(&dice, count, how, 1);
    return (contest){count,    agent_places, everyone, NULL, false, count, target_places,
                     everyone, everyone,     count,    room, 1,     block};
}

TEST(greedy_takes_a_few_steps_an_agent_even_when_all_scores_tie)
{
    enum {
        COUNT = 4000
    };

    for (layout how = MIXED; how < LAYOUT_COUNT; how++) {
        for (int slope = -1; slope <= 1; slope++) {
            contest batch = duel(COUNT, how, (float)slope, slope == 0 && how != MIXED ? 3 : 1);
            allocation run = fresh_run(&batch, SIMD_AUTO);

            CHECK(allocate_greedy(&batch, &run));
            CHECK_THAT(run.steps < (uint64_t)COUNT * 80, "layout %d, slope %d: %d steps an agent", how, slope,
                       (int)(run.steps / COUNT));
        }
    }
}

TEST(allocators_stop_at_their_step_limit)
{
    contest batch = duel(300, FACING, 1, 1);
    score_rows rows = rows_of(&batch);
    allocation runs[] = {fresh_run(&batch, SIMD_AUTO), fresh_run(&batch, SIMD_AUTO), fresh_run(&batch, SIMD_AUTO)};

    runs[0].step_limit = 3000;
    runs[1].step_limit = runs[2].step_limit = 30000;
    CHECK(!allocate_greedy(&batch, &runs[0]));
    CHECK(!allocate_greedy_listed(&rows, &runs[1]));
    CHECK(!allocate_optimal(&rows, &runs[2]));
    CHECK(runs[0].steps < 6000 && runs[2].steps < 32000);
}
