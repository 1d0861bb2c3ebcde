/* Saved state, tried on the whole engine. */
#include "sim/core/random.h"
#include "sim/view/frames.h"
#include "sim/world/parts.h"
#include "tests/support/worlds.h"

static world *eventful_world(void)
{
    return test_world_with(&(world_options){0}, test_scenario_file("tests/determinism/everything.json"));
}

static bool check_same_fields(world *original, world *copy)
{
    size_t count = 0;
    const world_field_hash *expected = world_field_hashes(original, test_arena(), &count);
    const world_field_hash *actual = world_field_hashes(copy, test_arena(), &count);
    bool same = true;

    for (size_t index = 0; index < count; index++)
        same &= CHECK_THAT(actual[index].hash == expected[index].hash, "%s differs at tick %u", actual[index].name,
                           world_current_tick(original));
    return same;
}

static bool same_bytes(const void *one, const void *other)
{
    ProtobufCBinaryData left = message_pack(test_arena(), one);
    ProtobufCBinaryData right = message_pack(test_arena(), other);

    return left.len == right.len && (left.len == 0 || memcmp(left.data, right.data, left.len) == 0);
}

/* A frame's rows come in any order, so this ignores the order of its bytes. */
static uint64_t frame_digest(world *battle)
{
    ProtobufCBinaryData bytes = message_pack(test_arena(), frames_take(battle, NULL, test_arena()));
    uint64_t digest = 0;

    for (size_t index = 0; index < bytes.len; index++)
        digest += random_mix(bytes.data[index] + 1);
    return digest;
}

/* The hash would not show lost presentation, or an index that was rebuilt wrongly. */
static void check_same_answers(world *original, world *copy)
{
    static const int METHODS[] = {METHOD_LIST_AGENTS,   METHOD_LIST_ASSIGNMENTS, METHOD_LIST_RESERVATIONS,
                                  METHOD_LIST_SESSIONS, METHOD_LIST_SQUADS,      METHOD_LIST_EVENTS,
                                  METHOD_LIST_INPUTS,   METHOD_LIST_TEMPLATES,   METHOD_LIST_OBSTACLES,
                                  METHOD_GET_TERRAIN};

    for (size_t index = 0; index < COUNT_OF(METHODS); index++)
        CHECK_THAT(same_bytes(test_read(original, METHODS[index], "{'world': 'w'}"),
                              test_read(copy, METHODS[index], "{'world': 'w'}")),
                   "%s differs at tick %u", schema_methods[METHODS[index]].name, world_current_tick(original));
    CHECK_EQUAL(frame_digest(copy), frame_digest(original));
}

TEST(every_state_of_a_battle_keeps_to_its_tables)
{
    world *battle = eventful_world();
    mu_error error;

    for (int tick = 0; tick < 600; tick++) {
        if (!CHECK_THAT(state_check(battle->ecs, &error), "tick %d: %s", tick, error.message))
            return;
        test_step(battle, 1);
    }
}

TEST(a_shuffled_copy_from_any_point_of_a_battle_has_the_same_fields_and_answers)
{
    world *original = eventful_world();

    for (uint32_t ticks = 1; ticks <= 30; ticks++) {
        world *copy = test_restored(original);

        REQUIRE(check_same_fields(original, copy));
        check_same_answers(original, copy);
        test_step(original, ticks);
        test_step(copy, ticks);
        REQUIRE(check_same_fields(original, copy));
        check_same_answers(original, copy);
    }
}

TEST(the_hash_is_the_same_at_every_vector_width)
{
    world *battle = eventful_world();

    test_step(battle, 40);
    CHECK_EQUAL(state_hash_with(battle->ecs, SIMD_AVX2), state_hash_with(battle->ecs, SIMD_PORTABLE));
    CHECK_EQUAL(state_hash_with(battle->ecs, SIMD_AVX512), state_hash_with(battle->ecs, SIMD_PORTABLE));
}
