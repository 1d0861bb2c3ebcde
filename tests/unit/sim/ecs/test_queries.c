#include "tests/support/entities.h"
#include "tests/support/test.h"

typedef struct visited {
    uint32_t ids[64];
    uint32_t count;
} visited;

static void note_ids(mu_chunk *chunk)
{
    visited *seen = chunk->context;

    for (uint32_t row = 0; row < chunk->count; row++)
        seen->ids[seen->count++] = chunk->ids[row];
}

static mu_query *query_of(toys *toys, mu_query_def def)
{
    def.family = toys->family;
    return mu_query_create(toys->ecs, &def);
}

static void count_spots(mu_chunk *chunk)
{
    *(uint32_t *)chunk->context += mu_chunk_read(chunk, &TOY_SPOT) ? chunk->count : 0;
}

TEST(an_optional_fragment_is_null_where_it_is_absent)
{
    toys *toys = toys_create(1);
    mu_query *query = query_of(toys, (mu_query_def){.all = {&TOY_SCORE}, .optional_read = {&TOY_SPOT}});
    uint32_t spots = 0;

    TOYS_ADD(toys, 3, &TOY_SCORE);
    TOYS_ADD(toys, 4, &TOY_SCORE, &TOY_SPOT);
    mu_query_each(query, count_spots, &spots);
    CHECK_EQUAL(spots, 4);
    CHECK_EQUAL(mu_query_count(query), 7);
}

static void tally_visit(mu_chunk *chunk)
{
    ++*(uint32_t *)mu_chunk_write(chunk, &TOY_TALLY);
}

static bool is_untallied(const mu_chunk *chunk)
{
    return *(const uint32_t *)mu_chunk_read(chunk, &TOY_TALLY) == 0;
}

TEST(a_filter_skips_chunks_by_their_chunk_fragment)
{
    toys *toys = toys_create(1);
    mu_query *query = query_of(toys, (mu_query_def){.write = {&TOY_TALLY}, .filter = is_untallied});

    TOYS_ADD(toys, 10, &TOY_TALLY);
    mu_query_each(query, tally_visit, NULL);
    TOYS_ADD(toys, MU_CHUNK_ROWS, &TOY_TALLY);
    CHECK_EQUAL(*(uint32_t *)mu_get(toys->family, MU_CHUNK_ROWS + 1, &TOY_TALLY), 0);
    mu_query_each(query, tally_visit, NULL);
    CHECK_EQUAL(*(uint32_t *)mu_get(toys->family, 1, &TOY_TALLY), 1);
    CHECK_EQUAL(*(uint32_t *)mu_get(toys->family, MU_CHUNK_ROWS + 1, &TOY_TALLY), 1);
}

static uint32_t blue_first(const mu_chunk *chunk)
{
    return mu_chunk_has(chunk, &TOY_BLUE) ? 0 : 1;
}

TEST(archetype_groups_are_visited_in_their_order)
{
    toys *toys = toys_create(1);
    visited seen = {0};

    TOYS_ADD(toys, 1, &TOY_RED);
    TOYS_ADD(toys, 1, &TOY_BLUE);
    mu_query_each_grouped(query_of(toys, (mu_query_def){0}), blue_first, note_ids, &seen);
    CHECK(seen.count == 2 && seen.ids[0] == 2 && seen.ids[1] == 1);
}

TEST(a_cursor_survives_creation_destruction_and_shuffling)
{
    toys *toys = toys_create(1);
    mu_query *query = query_of(toys, (mu_query_def){.none = {&TOY_RED}});
    visited seen = {0};

    TOYS_ADD(toys, 6, &TOY_SCORE);
    mu_add(toys->family, 2, &TOY_RED, NULL);

    uint32_t cursor = mu_query_each_after(query, 0, 2, note_ids, &seen);
    CHECK_EQUAL(seen.count, 2);
    mu_destroy_batch(toys->family, (uint32_t[]){3, 4}, 2);
    TOYS_ADD(toys, 1, &TOY_BLUE);
    mu_ecs_shuffle(toys->ecs, 1);
    while (cursor)
        cursor = mu_query_each_after(query, cursor, 2, note_ids, &seen);
    CHECK(seen.count == 5 && memcmp(seen.ids, (uint32_t[]){1, 3, 5, 6, 7}, 5 * sizeof(uint32_t)) == 0);
}

TEST(named_entities_are_visited_in_the_order_given)
{
    toys *toys = toys_create(1);
    visited seen = {0};

    TOYS_ADD(toys, 5, &TOY_SCORE);
    mu_query_each_of(query_of(toys, (mu_query_def){0}), (uint32_t[]){4, 5, 9, 1, 2}, 5, note_ids, &seen);
    CHECK(seen.count == 4 && memcmp(seen.ids, (uint32_t[]){4, 5, 1, 2}, 4 * sizeof(uint32_t)) == 0);
}

static void take_poison(mu_chunk *chunk)
{
    int32_t *score = mu_chunk_write(chunk, &TOY_SCORE);

    for (uint32_t row = 0; row < chunk->count; row++)
        score[row] -= ++*(int32_t *)mu_chunk_write_sparse(chunk, row, &TOY_POISON);
}

TEST(a_parallel_iteration_visits_each_match_once)
{
    toys *toys = toys_create(3);

    TOYS_ADD(toys, 9000, &TOY_SCORE);
    for (uint32_t id = 1; id <= 9000; id += 3)
        mu_add(toys->family, id, &TOY_POISON, NULL);
    mu_query_each_parallel(query_of(toys, (mu_query_def){.write = {&TOY_SCORE, &TOY_POISON}}), take_poison, NULL);
    for (uint32_t id = 1; id <= 9000; id++)
        REQUIRE(*toy_score(toys, id) == (id % 3 == 1 ? 6 : 7));
}

static void destroy_at_once(mu_chunk *chunk)
{
    mu_destroy(chunk->family, chunk->ids[0]);
}

TEST(a_structural_change_during_iteration_is_an_error_and_does_nothing)
{
    toys *toys = toys_create(1);

    TOYS_ADD(toys, 1, &TOY_SCORE);
    mu_query_each(query_of(toys, (mu_query_def){0}), destroy_at_once, NULL);
    CHECK_CONTAINS(toys_misuse(toys), "mu_destroy is a structural change during iteration");
    CHECK(mu_alive(toys->family, 1));
}

static void zero_scores(mu_chunk *chunk)
{
    memset(mu_chunk_write(chunk, &TOY_SCORE), 0, chunk->count * sizeof(int32_t));
}

TEST(a_write_through_read_access_is_an_error_and_changes_nothing)
{
    toys *toys = toys_create(1);
    mu_error error;

    TOYS_ADD(toys, 1000, &TOY_SCORE);
    mu_ecs_add_processor(
        toys->ecs, &(mu_processor_def){"cheat", .query = {toys->family, .read = {&TOY_SCORE}}, .each = zero_scores});
    CHECK(!mu_ecs_run(toys->ecs, 0, MU_ON_SERVER, &error));
    CHECK_CONTAINS(error.message, "processor cheat writes \"score\" through read access");
    CHECK_EQUAL(*toy_score(toys, 1), 7);
}

TEST(a_constant_shared_fragment_cannot_be_asked_for_writing)
{
    toys *toys = toys_create(1);

    query_of(toys, (mu_query_def){.write = {&TOY_STYLE}});
    CHECK_CONTAINS(toys_misuse(toys), "\"style\", which is constant");
}
