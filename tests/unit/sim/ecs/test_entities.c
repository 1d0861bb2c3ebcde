#include "sim/ecs/access.h"
#include "tests/support/entities.h"
#include "tests/support/test.h"

TEST(a_stale_handle_or_id_never_names_another_entity)
{
    toys *toys = toys_create(1);
    uint32_t first = TOYS_ADD(toys, 1, &TOY_SCORE);
    mu_handle handle = mu_handle_of(toys->family, first);

    CHECK(mu_handle_resolve(toys->ecs, handle) == toys->family);
    mu_destroy(toys->family, first);
    CHECK_EQUAL(TOYS_ADD(toys, 1, &TOY_SCORE), first + 1);
    CHECK(mu_handle_resolve(toys->ecs, handle) == NULL);
    CHECK(mu_handle_resolve(toys->ecs, (mu_handle){99, 2}) == NULL);
    CHECK(!toy_score(toys, first) && !toy_score(toys, 0) && !toy_score(toys, UINT32_MAX));
}

static void score_by_place(mu_chunk *chunk)
{
    int32_t *score = mu_chunk_write(chunk, &TOY_SCORE);

    for (uint32_t row = 0; row < chunk->count; row++)
        score[row] = (int32_t)(chunk->offset + row);
}

TEST(reserved_ids_are_built_later_and_only_once)
{
    toys *toys = toys_create(1);
    uint32_t first = mu_reserve(toys->family, 2000);

    CHECK_EQUAL(TOYS_ADD(toys, 1, &TOY_SCORE), 2001);
    CHECK(!mu_alive(toys->family, first));
    CHECK_EQUAL(mu_family_after(toys->family, 0), 2001);
    CHECK(mu_build(toys->family, toys->builder, first, 1999, score_by_place, NULL));
    CHECK_EQUAL(*toy_score(toys, 1999), 1998);
    mu_destroy(toys->family, 2000);
    CHECK(!mu_build(toys->family, toys->builder, 2000, 1, NULL, NULL));
    CHECK_CONTAINS(toys_misuse(toys), "toy 2000 cannot be built");
}

TEST(a_family_that_keeps_turning_over_does_not_grow)
{
    toys *toys = toys_create(1);
    uint32_t ids[700];
    size_t settled = 0;

    for (int round = 0; round < 200; round++) {
        uint32_t first = TOYS_ADD(toys, 700, &TOY_SCORE, &TOY_POISON);

        for (uint32_t index = 0; index < 700; index++)
            ids[index] = first + index;
        mu_destroy_batch(toys->family, ids, 700);
        settled = round == 20 ? memory_used(&toys->memory) : settled;
    }
    CHECK(memory_used(&toys->memory) <= settled + 64);
}

TEST(a_small_world_takes_little_memory)
{
    toys *toys = toys_create(1);

    TOYS_ADD(toys, 16, &TOY_SCORE, &TOY_SPOT, &TOY_BAG);
    CHECK(memory_used(&toys->memory) < 16 << 10);
}

TEST(columns_are_aligned_and_the_inline_look_up_agrees)
{
    toys *toys = toys_create(1);
    ecs_column spot = ecs_column_of(toys->ecs, &TOY_SPOT);

    TOYS_ADD(toys, 1000, &TOY_SCORE, &TOY_SPOT);
    TOYS_ADD(toys, 1, &TOY_SCORE);
    CHECK_EQUAL((uintptr_t)ecs_get(toys->family, 1, spot) % 64, 0);
    for (uint32_t id = 0; id < 1003; id++)
        CHECK(ecs_get(toys->family, id, spot) == mu_get(toys->family, id, &TOY_SPOT));
    CHECK(ecs_get(toys->family, 1001, spot) == NULL);
}

TEST(equal_shared_values_are_stored_once_whatever_their_padding)
{
    toys *toys = toys_create(1);
    toy_style styles[3];

    TOYS_ADD(toys, 3, &TOY_SCORE);
    mu_add(toys->family, 2, &TOY_RED, NULL);
    for (uint32_t index = 0; index < 3; index++) {
        memset(&styles[index], (int)index, sizeof styles[index]);
        styles[index].kind = 1;
        styles[index].weight = index / 2;
        mu_add(toys->family, index + 1, &TOY_STYLE, &styles[index]);
    }
    CHECK(mu_get(toys->family, 1, &TOY_STYLE) == mu_get(toys->family, 2, &TOY_STYLE));
    CHECK(mu_get(toys->family, 1, &TOY_STYLE) != mu_get(toys->family, 3, &TOY_STYLE));
}

TEST(a_write_to_a_shared_value_reaches_all_its_entities_and_dies_with_the_last)
{
    toys *toys = toys_create(1);

    TOYS_ADD(toys, 2, &TOY_PURSE);
    *(int32_t *)mu_get(toys->family, 1, &TOY_PURSE) = 40;
    mu_add(toys->family, 2, &TOY_RED, NULL);
    mu_destroy(toys->family, 1);
    CHECK_EQUAL(*(int32_t *)mu_get(toys->family, 2, &TOY_PURSE), 40);
    mu_destroy(toys->family, 2);
    CHECK_EQUAL(*(int32_t *)mu_get(toys->family, TOYS_ADD(toys, 1, &TOY_PURSE), &TOY_PURSE), 0);
}

TEST(a_sparse_element_moves_nothing)
{
    toys *toys = toys_create(1);

    TOYS_ADD(toys, 3, &TOY_SCORE);

    const int32_t *before = toy_score(toys, 1);
    mu_add(toys->family, 1, &TOY_POISON, &(int32_t){3});
    CHECK(toy_score(toys, 1) == before);
    CHECK_EQUAL(*(int32_t *)mu_view_get(mu_view_of(toys->family, 1), &TOY_POISON), 3);
}

TEST(a_value_can_be_copied_from_an_entity_that_the_change_moves)
{
    toys *toys = toys_create(1);

    TOYS_ADD(toys, 16, &TOY_SCORE);
    *toy_score(toys, 5) = 55;

    uint32_t bare = TOYS_ADD(toys, 1, NULL);
    mu_add(toys->family, bare, &TOY_SCORE, toy_score(toys, 5));
    CHECK_EQUAL(*toy_score(toys, bare), 55);
}

TEST(each_entity_gets_its_own_copy_of_what_the_builder_owns)
{
    toys *toys = toys_create(1);

    mu_builder_add(toys->builder, &TOY_BAG, &(toy_bag){{(uint32_t[]){4, 5}, 2, 2}, "gold"});
    mu_create(toys->family, toys->builder, 2);

    const toy_bag *one = mu_get(toys->family, 1, &TOY_BAG);
    const toy_bag *two = mu_get(toys->family, 2, &TOY_BAG);
    CHECK(one->coins.items != two->coins.items && one->label != two->label);
    CHECK_EQUAL(two->coins.items[1], 5);
    CHECK_TEXT(two->label, "gold");
}

static bool build_runner(mu_builder *builder, const void *settings, mu_error *error)
{
    (void)error;
    return mu_builder_add(builder, &TOY_SCORE, settings) != NULL;
}

TEST(a_trait_says_what_it_lacks_until_another_supplies_it)
{
    static const mu_trait RUNNER = {"runner", {&TOY_RED}, {&TOY_SPOT}, build_runner};
    toys *toys = toys_create(1);
    mu_error error;

    CHECK(mu_builder_add_trait(toys->builder, &RUNNER, &(int32_t){12}, &error));
    CHECK(!mu_builder_check(toys->builder, &error));
    CHECK_CONTAINS(error.message, "trait \"runner\" needs \"spot\"");
    CHECK(mu_builder_add_named(toys->builder, "spot", NULL, 0, &error) && mu_builder_check(toys->builder, &error));
    CHECK_EQUAL(*toy_score(toys, mu_create(toys->family, toys->builder, 1)), 12);
    CHECK(mu_has(toys->family, 1, &TOY_RED));
}

TEST(the_generic_trait_checks_names_and_ranges)
{
    toys *toys = toys_create(1);
    mu_error error;

    CHECK(!mu_builder_add_named(toys->builder, "mana", NULL, 0, &error));
    CHECK_CONTAINS(error.message, "\"mana\"");
    CHECK(!mu_builder_add_named(toys->builder, "bag", "coins", 1, &error));
    CHECK(!mu_builder_add_named(toys->builder, "score", "value", 2e6, &error));
    CHECK(!mu_builder_add_named(toys->builder, "score", "value", 0.5, &error));
    CHECK(!mu_builder_has(toys->builder, &TOY_SCORE));
    CHECK(mu_builder_add_named(toys->builder, "score", "value", -9, &error));
    CHECK_EQUAL(*toy_score(toys, mu_create(toys->family, toys->builder, 1)), -9);
}

TEST(an_entity_without_what_its_family_requires_is_not_made)
{
    toys *toys = toys_create(1);

    mu_family_require(toys->family, &TOY_SPOT);
    CHECK_EQUAL(TOYS_ADD(toys, 1, &TOY_SCORE), 0);
    CHECK_CONTAINS(toys_misuse(toys), "requires \"spot\"");
}

TEST(two_elements_cannot_share_a_name)
{
    static const mu_element TWIN = {.name = "red", .storage = MU_MARKER};
    toys *toys = toys_create(1);

    mu_ecs_add_element(toys->ecs, &TWIN);
    CHECK_CONTAINS(toys_misuse(toys), "another element has that name");
}

static void key_by_falling_id(const mu_chunk *chunk, uint32_t *keys)
{
    for (uint32_t row = 0; row < chunk->count; row++)
        keys[row] = ~chunk->ids[row];
}

TEST(sorting_orders_the_rows_and_keeps_each_value_with_its_id)
{
    toys *toys = toys_create(1);
    uint32_t count = 0;

    mu_builder_add(toys->builder, &TOY_SCORE, NULL);
    mu_build(toys->family, toys->builder, mu_reserve(toys->family, 2500), 2500, score_by_place, NULL);

    uint64_t version = mu_family_version(toys->family);
    mu_family_sort(toys->family, key_by_falling_id, NULL);
    CHECK(mu_family_version(toys->family) > version);

    const mu_chunk *chunks = mu_query_chunks(mu_query_create(toys->ecs, &(mu_query_def){toys->family}), &count);
    CHECK_EQUAL(count, 3);
    for (const mu_chunk *chunk = chunks; chunk < chunks + count; chunk++) {
        for (uint32_t row = 0; row < chunk->count; row++) {
            REQUIRE(chunk->ids[row] == 2500 - chunk->offset - row);
            REQUIRE(*toy_score(toys, chunk->ids[row]) == (int32_t)chunk->ids[row] - 1);
        }
    }
}
