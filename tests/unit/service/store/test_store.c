/* What every back end must do. Each check runs against each of them: against PostgreSQL when
 * MUSTER_TEST_POSTGRES is the URL of a database to play in, as it is in `make cluster`. */
#include "service/store/store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "service/store/postgres_session.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

/* The address of an empty schema, or NULL. */
static const char *fresh_postgres(void)
{
    static const char RENEW[] = "DROP SCHEMA IF EXISTS conformance CASCADE; CREATE SCHEMA conformance";
    postgres_session session = {getenv("MUSTER_TEST_POSTGRES"), 60000};

    if (session.url == NULL)
        return NULL;
    REQUIRE(postgres_connect(&session, NULL, NULL) && postgres_done(postgres_query(&session, RENEW, NULL, 0, NULL)));
    postgres_disconnect(&session);
    return arena_print(test_arena(), "%s?options=-csearch_path%%3Dconformance", session.url);
}

static void on_every_back_end(void (*check)(store *))
{
    const char *addresses[] = {"memory", scratch_path("muster.db"), fresh_postgres()};

    for (size_t each = 0; each < sizeof addresses / sizeof *addresses && addresses[each] != NULL; each++) {
        store *store = store_open(addresses[each], STORE_READ_WRITE, NULL);

        REQUIRE(store != NULL);
        check(store);
        store_close(store);
    }
}

#define STORE_TEST(name)                                                                                               \
    static void check_##name(store *store);                                                                            \
    TEST(name)                                                                                                         \
    {                                                                                                                  \
        on_every_back_end(check_##name);                                                                               \
    }                                                                                                                  \
    static void check_##name(store *store)

static void put(store_batch *batch, uint64_t position, const char *text)
{
    store_row row = {.position = position, .tick = 7, .size = strlen(text), .data = (const uint8_t *)text};

    store_batch_put(batch, STORE_ENTRIES, &row);
}

static mu_code commit(store *store, store_batch *batch)
{
    store_commit(store, batch);
    mu_code outcome = batch->outcome.code;
    for (; batch != NULL; batch = batch->next)
        store_batch_clear(batch);
    return outcome;
}

static mu_code write_one(store *store, store_action action, store_world world, uint64_t position, const char *text)
{
    store_batch batch = {.action = action, .world = world};

    put(&batch, position, text);
    return commit(store, &batch);
}

typedef struct listing {
    char text[256];
} listing;

static bool list_row(void *context, const store_row *row, mu_error *error)
{
    listing *list = context;
    size_t used = strlen(list->text);

    (void)error;
    CHECK_EQUAL(row->tick, 7);
    snprintf(list->text + used, sizeof list->text - used, "%d=%.*s/%zu ", (int)row->position,
             row->data != NULL ? (int)row->size : 0, row->data != NULL ? (const char *)row->data : "", row->size);
    return true;
}

static bool list_world(void *context, const store_world *world, mu_error *error)
{
    listing *list = context;
    size_t used = strlen(list->text);

    (void)error;
    snprintf(list->text + used, sizeof list->text - used, "%.20s#%d ", world->name, (int)world->fence);
    return true;
}

static void expect_rows(store *store, uint64_t uid, store_range range, const char *expected)
{
    listing list = {""};
    store_view *view = store_view_open(store, NULL);

    CHECK(store_read_rows(view, uid, range, list_row, &list, NULL));
    store_view_close(view);
    CHECK_TEXT(list.text, expected);
}

static void expect_entries(store *store, uint64_t uid, const char *expected)
{
    expect_rows(store, uid, store_whole_shelf(STORE_ENTRIES), expected);
}

static void expect_worlds(store *store, const char *expected)
{
    listing list = {""};
    store_view *view = store_view_open(store, NULL);

    CHECK(store_list_worlds(view, list_world, &list, NULL));
    store_view_close(view);
    CHECK_TEXT(list.text, expected);
}

static const store_world ALPHA = {UINT64_MAX - 1, 1, "alpha"};
static const store_world BETA = {2, 1, "beta"};

STORE_TEST(rows_come_back_in_order_and_a_put_replaces)
{
    store_batch batch = {.action = STORE_CREATE, .world = ALPHA};

    put(&batch, 5, "five");
    put(&batch, 1, "one");
    put(&batch, 3, "");
    put(&batch, 5, "cinq");
    CHECK_EQUAL(commit(store, &batch), MU_OK);
    expect_entries(store, ALPHA.uid, "1=one/3 3=/0 5=cinq/4 ");
    expect_rows(store, ALPHA.uid, (store_range){STORE_ENTRIES, 2, 3}, "3=/0 ");
    expect_rows(store, ALPHA.uid, store_whole_shelf(STORE_ANSWERS), "");
}

STORE_TEST(listing_rows_gives_sizes_without_data)
{
    listing list = {""};

    write_one(store, STORE_CREATE, ALPHA, 4, "large");
    store_view *view = store_view_open(store, NULL);
    CHECK(store_list_rows(view, ALPHA.uid, store_whole_shelf(STORE_ENTRIES), list_row, &list, NULL));
    store_view_close(view);
    CHECK_TEXT(list.text, "4=/5 ");
}

STORE_TEST(erasing_takes_a_range_of_one_world_in_the_order_written)
{
    store_batch batch = {.action = STORE_CREATE, .world = ALPHA};

    write_one(store, STORE_CREATE, BETA, 2, "b");
    for (uint64_t position = 1; position <= 4; position++)
        put(&batch, position, "a");
    store_batch_erase(&batch, (store_range){STORE_ENTRIES, 2, 4});
    put(&batch, 3, "new");
    CHECK_EQUAL(commit(store, &batch), MU_OK);
    expect_entries(store, ALPHA.uid, "1=a/1 3=new/3 ");
    expect_entries(store, BETA.uid, "2=b/1 ");
}

STORE_TEST(a_name_belongs_to_one_world_until_it_is_deleted)
{
    const store_world namesake = {3, 1, "alpha"};

    write_one(store, STORE_CREATE, BETA, 1, "b");
    write_one(store, STORE_CREATE, ALPHA, 1, "a");
    CHECK_EQUAL(write_one(store, STORE_CREATE, namesake, 1, "n"), MU_ALREADY_EXISTS);
    expect_worlds(store, "alpha#1 beta#1 ");
    CHECK_EQUAL(commit(store, &(store_batch){.action = STORE_DELETE, .world = ALPHA}), MU_OK);
    CHECK_EQUAL(commit(store, &(store_batch){.action = STORE_DELETE, .world = ALPHA}), MU_OK);
    expect_entries(store, ALPHA.uid, "");
    CHECK_EQUAL(write_one(store, STORE_UPDATE, ALPHA, 2, "late"), MU_ABORTED);
    CHECK_EQUAL(write_one(store, STORE_CREATE, namesake, 1, "n"), MU_OK);
    expect_entries(store, namesake.uid, "1=n/1 ");
}

STORE_TEST(a_stale_owner_is_fenced_out_and_the_rest_of_its_group_goes_ahead)
{
    store_batch sound = {.world = BETA};
    store_batch stale = {.next = &sound, .world = ALPHA};

    write_one(store, STORE_CREATE, ALPHA, 1, "old");
    write_one(store, STORE_CREATE, BETA, 1, "b");
    CHECK_EQUAL(write_one(store, STORE_UPDATE, (store_world){ALPHA.uid, 2, "alpha"}, 1, "new"), MU_OK);
    put(&stale, 1, "stale");
    put(&sound, 2, "c");
    CHECK_EQUAL(commit(store, &stale), MU_ABORTED);
    CHECK_EQUAL(sound.outcome.code, MU_OK);
    CHECK_EQUAL(commit(store, &(store_batch){.action = STORE_DELETE, .world = ALPHA}), MU_ABORTED);
    expect_worlds(store, "alpha#2 beta#1 ");
    expect_entries(store, ALPHA.uid, "1=new/3 ");
    expect_entries(store, BETA.uid, "1=b/1 2=c/1 ");
}

STORE_TEST(an_update_that_goes_with_a_deletion_is_refused_with_it)
{
    write_one(store, STORE_CREATE, (store_world){ALPHA.uid, 2, "alpha"}, 1, "a");
    write_one(store, STORE_CREATE, BETA, 1, "b");
    for (uint64_t fence = 1; fence <= 2; fence++) {
        store_batch deletion = {.action = STORE_DELETE, .world = {ALPHA.uid, fence, "alpha"}};
        store_batch update = {.world = BETA, .deletion = &deletion};

        deletion.next = &update;
        put(&update, 1 + fence, "c");
        CHECK_EQUAL(commit(store, &deletion), fence == 1 ? MU_ABORTED : MU_OK);
        CHECK_EQUAL(update.outcome.code, deletion.outcome.code);
    }
    expect_entries(store, BETA.uid, "1=b/1 3=c/1 ");
}

STORE_TEST(a_copy_has_everything_and_never_overwrites)
{
    struct store *target = store_open("memory", STORE_READ_WRITE, NULL);
    store_totals totals;
    mu_error error = {0};

    write_one(store, STORE_CREATE, ALPHA, 1, "one");
    write_one(store, STORE_CREATE, BETA, 2, "two");
    CHECK(store_copy(store, target, &totals, &error));
    CHECK(totals.worlds == 2 && totals.bytes == 6);
    expect_worlds(target, "alpha#1 beta#1 ");
    expect_entries(target, BETA.uid, "2=two/3 ");
    CHECK(!store_copy(target, store, &totals, &error));
    CHECK_EQUAL(error.code, MU_ALREADY_EXISTS);
    store_close(target);
}

static bool count_row(void *context, const store_row *row, mu_error *error)
{
    uint64_t *count = context;

    (void)error;
    return CHECK_EQUAL(row->position, (*count)++);
}

STORE_TEST(a_long_shelf_is_read_whole_and_a_view_sees_one_moment)
{
    store_batch batch = {.action = STORE_CREATE, .world = ALPHA};
    uint64_t count = 0;

    for (uint64_t position = 0; position < 4100; position++)
        put(&batch, position, "a");
    CHECK_EQUAL(commit(store, &batch), MU_OK);
    store_view *view = store_view_open(store, NULL);
    /* The store in memory makes a commit wait for the view instead. */
    if (store_is_durable(store))
        CHECK_EQUAL(write_one(store, STORE_UPDATE, ALPHA, 4100, "later"), MU_OK);
    CHECK(store_read_rows(view, ALPHA.uid, store_whole_shelf(STORE_ENTRIES), count_row, &count, NULL));
    store_view_close(view);
    CHECK_EQUAL(count, 4100);
}
