#include "tests/support/entities.h"
#include "tests/support/test.h"

typedef struct listener {
    toys *toys;
    const char *heard; /* such as "(1 2)(5)" */
    int32_t scores;
} listener;

static void listen(void *context, const uint32_t *ids, uint32_t count)
{
    listener *self = context;

    for (uint32_t index = 0; index < count; index++) {
        const int32_t *score = toy_score(self->toys, ids[index]);

        self->scores += score ? *score : 0;
        self->heard = arena_print(test_arena(), "%s%s%u%s", self->heard, index ? " " : "(", ids[index],
                                  index + 1 == count ? ")" : "");
    }
}

static listener *observe(toys *toys, mu_change change, const mu_element *one, const mu_element *other)
{
    listener *made = arena_copy(test_arena(), &(listener){toys, "", 0}, sizeof *made);

    mu_ecs_add_observer(toys->ecs, &(mu_observer_def){"listener", toys->family, change, {one, other}, listen, made});
    return made;
}

TEST(adding_includes_creation_and_a_batch_notifies_once)
{
    toys *toys = toys_create(1);
    listener *added = observe(toys, MU_ON_ADD, &TOY_RED, &TOY_DAZED);
    listener *created = observe(toys, MU_ON_CREATE, NULL, NULL);

    TOYS_ADD(toys, 2, &TOY_RED, &TOY_DAZED);
    TOYS_ADD(toys, 3, &TOY_BLUE);
    mu_add_batch(toys->family, (uint32_t[]){4, 1, 3}, 3, &TOY_DAZED, NULL);
    mu_swap(toys->family, 5, &TOY_BLUE, &TOY_RED);
    CHECK_TEXT(added->heard, "(1 2)(3 4)(5)");
    CHECK_TEXT(created->heard, "(1 2)(3 4 5)");
}

TEST(removal_includes_destruction_and_is_heard_while_values_can_be_read)
{
    toys *toys = toys_create(1);
    listener *removed = observe(toys, MU_ON_REMOVE, &TOY_SCORE, NULL);
    listener *destroyed = observe(toys, MU_ON_DESTROY, NULL, NULL);
    mu_queue queue = mu_ecs_queue(toys->ecs, 0, 0);

    TOYS_ADD(toys, 5, &TOY_SCORE);
    mu_queue_destroy(queue, toys->family, 5);
    mu_queue_destroy(queue, toys->family, 1);
    mu_queue_destroy(queue, toys->family, 5);
    mu_queue_remove(queue, toys->family, 2, &TOY_SCORE);
    mu_queue_remove(queue, toys->family, 1, &TOY_SCORE);
    mu_ecs_flush(toys->ecs);
    mu_remove(toys->family, 2, &TOY_SCORE);
    CHECK_TEXT(removed->heard, "(1 2)(5)");
    CHECK_EQUAL(removed->scores, 21);
    CHECK_TEXT(destroyed->heard, "(1 5)");
}

static void flip_colour(void *context, const uint32_t *ids, uint32_t count)
{
    toys *toys = context;
    bool red = mu_has(toys->family, ids[count - 1], &TOY_RED);

    mu_queue_swap(mu_ecs_queue(toys->ecs, 0, 0), toys->family, ids[count - 1], red ? &TOY_RED : &TOY_BLUE,
                  red ? &TOY_BLUE : &TOY_RED);
}

TEST(what_an_observer_defers_is_applied_straight_after)
{
    toys *toys = toys_create(1);

    mu_ecs_add_observer(toys->ecs, &(mu_observer_def){"flip", toys->family, MU_ON_ADD, {&TOY_RED}, flip_colour, toys});
    CHECK(mu_has(toys->family, TOYS_ADD(toys, 1, &TOY_RED), &TOY_BLUE));
    CHECK_TEXT(toys_misuse(toys), "");
}

TEST(an_observer_loop_without_end_is_an_error)
{
    toys *toys = toys_create(1);

    mu_ecs_add_observer(toys->ecs,
                        &(mu_observer_def){"flip", toys->family, MU_ON_ADD, {&TOY_RED, &TOY_BLUE}, flip_colour, toys});
    TOYS_ADD(toys, 1, &TOY_RED);
    CHECK_CONTAINS(toys_misuse(toys), "observer \"flip\" is in a loop");
}

TEST(a_relation_is_looked_up_both_ways_and_an_exclusive_link_replaces_the_last)
{
    toys *toys = toys_create(1);

    mu_ecs_add_relation(toys->ecs, &TOY_CHILD_OF);
    TOYS_ADD(toys, 5, NULL);
    mu_link(toys->ecs, &TOY_CHILD_OF, 5, 1);
    mu_link(toys->ecs, &TOY_CHILD_OF, 4, 1);
    mu_link(toys->ecs, &TOY_CHILD_OF, 3, 1);
    mu_link(toys->ecs, &TOY_CHILD_OF, 4, 2);

    mu_ids children = mu_sources(toys->ecs, &TOY_CHILD_OF, 1);
    CHECK(children.count == 2 && children.items[0] == 3 && children.items[1] == 5);
    CHECK_EQUAL(mu_targets(toys->ecs, &TOY_CHILD_OF, 4).items[0], 2);
    mu_unlink(toys->ecs, &TOY_CHILD_OF, 4, 2);
    CHECK_EQUAL(mu_sources(toys->ecs, &TOY_CHILD_OF, 2).count + mu_targets(toys->ecs, &TOY_CHILD_OF, 4).count, 0);
}

TEST(a_long_chain_of_children_goes_with_its_root_even_in_a_ring)
{
    toys *toys = toys_create(1);

    mu_ecs_add_relation(toys->ecs, &TOY_CHILD_OF);
    TOYS_ADD(toys, 20001, NULL);
    for (uint32_t id = 1; id <= 20000; id++)
        mu_link(toys->ecs, &TOY_CHILD_OF, id % 20000 + 1, id);
    mu_destroy(toys->family, 1);
    CHECK_EQUAL(mu_family_count(toys->family), 1);
    CHECK_TEXT(toys_misuse(toys), "");
}

TEST(a_target_can_go_with_its_last_source_and_leave_other_links_cut)
{
    static const mu_relation MEMBER_OF = {"member_of", "toy", "club", .destroy_target = true};
    toys *toys = toys_create(1);
    mu_family *clubs = mu_ecs_add_family(toys->ecs, "club");

    mu_ecs_add_relation(toys->ecs, &MEMBER_OF);
    TOYS_ADD(toys, 2, NULL);
    mu_create(clubs, toys->builder, 2);
    for (uint32_t link = 0; link < 4; link++)
        mu_link(toys->ecs, &MEMBER_OF, 1 + link / 2, 1 + link % 2);
    mu_destroy(clubs, 2);
    CHECK_EQUAL(mu_targets(toys->ecs, &MEMBER_OF, 1).count, 1);
    mu_destroy(toys->family, 1);
    CHECK(mu_alive(clubs, 1));
    mu_destroy(toys->family, 2);
    CHECK(!mu_alive(clubs, 1));
}
