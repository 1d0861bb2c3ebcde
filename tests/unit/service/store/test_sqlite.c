#include <sqlite3.h>
#include <string.h>

#include "api/buffer.h"
#include "service/store/store.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

static void store_one_row(store *store, store_action action, uint64_t position)
{
    store_batch batch = {.action = action, .world = {1, 1, "only"}};

    store_batch_put(&batch, STORE_ENTRIES,
                    &(store_row){.position = position, .size = 2, .data = (const uint8_t *)"ab"});
    store_commit(store, &batch);
    store_batch_clear(&batch);
    CHECK_EQUAL(batch.outcome.code, MU_OK);
}

static const char *file_with_one_row(void)
{
    const char *path = scratch_path("muster.db");
    store *store = store_open(path, STORE_READ_WRITE, NULL);

    REQUIRE(store != NULL);
    store_one_row(store, STORE_CREATE, 1);
    store_close(store);
    return path;
}

static void alter(const char *path, const char *statement)
{
    sqlite3 *connection = NULL;

    sqlite3_open(path, &connection);
    CHECK_EQUAL(sqlite3_exec(connection, statement, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(connection);
}

static bool count_row(void *count, const store_row *row, mu_error *error)
{
    (void)row;
    (void)error;
    ++*(int *)count;
    return true;
}

static int count_rows(store_view *view, mu_error *error)
{
    int count = 0;

    return store_read_rows(view, 1, store_whole_shelf(STORE_ENTRIES), count_row, &count, error) ? count : -1;
}

static void expect_refused_and_untouched(const char *path, const char *cause)
{
    api_buffer before = {0};
    api_buffer after = {0};
    mu_error error = {0};

    REQUIRE(api_buffer_add_file(&before, path, 1 << 20, NULL));
    CHECK(store_open(path, STORE_READ_WRITE, &error) == NULL);
    CHECK_CONTAINS(error.message, cause);
    CHECK(api_buffer_add_file(&after, path, 1 << 20, NULL) && after.size == before.size &&
          memcmp(before.data, after.data, before.size) == 0);
    api_buffer_free(&before);
    api_buffer_free(&after);
}

TEST(a_second_writer_is_refused_and_a_reader_sees_one_moment)
{
    const char *path = file_with_one_row();
    store *server = store_open(path, STORE_READ_WRITE, NULL);
    store *reader = store_open(path, STORE_READ_ONLY, NULL);
    mu_error error = {0};

    REQUIRE(server != NULL && reader != NULL);
    store_view *view = store_view_open(reader, NULL);
    store_one_row(server, STORE_UPDATE, 2);
    CHECK_EQUAL(count_rows(view, NULL), 1);
    store_view_close(view);
    view = store_view_open(reader, NULL);
    CHECK_EQUAL(count_rows(view, NULL), 2);
    store_view_close(view);
    CHECK(store_open(path, STORE_READ_WRITE, &error) == NULL);
    CHECK_CONTAINS(error.message, "in use by another server");
    store_close(reader);
    store_close(server);
}

TEST(a_file_that_is_not_a_usable_store_is_refused_and_left_alone)
{
    const char *foreign = scratch_path("notes.db");
    const char *newer = file_with_one_row();

    expect_refused_and_untouched(scratch_write(scratch_folder(), "text", "These are somebody's notes."), "damaged");
    alter(foreign, "CREATE TABLE notes (text)");
    expect_refused_and_untouched(foreign, "not a Muster store");
    alter(newer, "PRAGMA user_version = 99");
    expect_refused_and_untouched(newer, "newer release");
}

TEST(a_changed_or_misplaced_row_is_reported_as_damage)
{
    const char *changes[] = {"UPDATE shelves SET data = x'6163'", "UPDATE shelves SET position = 2"};

    for (size_t each = 0; each < 2; each++) {
        const char *path = file_with_one_row();
        mu_error error = {0};

        alter(path, changes[each]);
        store *store = store_open(path, STORE_READ_ONLY, NULL);
        REQUIRE(store != NULL);
        store_view *view = store_view_open(store, NULL);
        CHECK_EQUAL(count_rows(view, &error), -1);
        CHECK_EQUAL(error.code, MU_DATA_LOSS);
        store_view_close(view);
        store_close(store);
    }
}

TEST(reading_a_missing_store_does_not_create_it)
{
    mu_error error = {0};

    CHECK(store_open(scratch_path("missing.db"), STORE_READ_ONLY, &error) == NULL);
    CHECK_CONTAINS(error.message, "No such file");
}
