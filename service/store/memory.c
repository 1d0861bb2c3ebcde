/* The store that ends with the process: sorted arrays under one lock, which a view holds while it is open. */
#include <stdlib.h>
#include <string.h>

#include "service/store/backend.h"

typedef struct shelf {
    store_write **rows; /* by position */
    size_t count;
    size_t capacity;
} shelf;

typedef struct held_world {
    struct held_world *next; /* by name */
    store_world world;
    shelf shelves[STORE_SHELF_COUNT];
} held_world;

typedef struct memory_store {
    store store;
    pthread_mutex_t lock;
    held_world *worlds;
} memory_store;

/* The link to the world, or to where the name belongs. */
static held_world **link_by_name(memory_store *memory, const char *name)
{
    held_world **link = &memory->worlds;

    while (*link && strcmp((*link)->world.name, name) < 0)
        link = &(*link)->next;
    return link;
}

static held_world *find_world(memory_store *memory, uint64_t uid, const char *or_name)
{
    held_world *held = memory->worlds;

    while (held && held->world.uid != uid && !(or_name && strcmp(held->world.name, or_name) == 0))
        held = held->next;
    return held;
}

static size_t first_at_or_after(const shelf *shelf, uint64_t position)
{
    size_t low = 0;

    for (size_t high = shelf->count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (shelf->rows[middle]->row.position < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Takes the rows of a range away, and puts `row`, if there is one, in their place. */
static void splice(shelf *shelf, store_range range, store_write *row)
{
    size_t start = first_at_or_after(shelf, range.first);
    size_t end = start;
    size_t added = row ? 1 : 0;

    while (end < shelf->count && shelf->rows[end]->row.position <= range.last)
        free(shelf->rows[end++]);
    if (end < shelf->count)
        memmove(shelf->rows + start + added, shelf->rows + end, (shelf->count - end) * sizeof(store_write *));
    if (row)
        shelf->rows[start] = row;
    shelf->count = shelf->count - (end - start) + added;
}

static void free_world(held_world *held)
{
    for (store_shelf each = 0; each < STORE_SHELF_COUNT; each++) {
        splice(&held->shelves[each], store_whole_shelf(each), NULL);
        free(held->shelves[each].rows);
    }
    free(held);
}

/* Done before the first change, so that a batch is applied whole or not at all. */
static bool make_room(held_world *held, const store_batch *batch)
{
    size_t added[STORE_SHELF_COUNT] = {0};

    for (const store_write *write = batch->first_write; write; write = write->next)
        added[write->range.shelf]++;
    for (store_shelf each = 0; each < STORE_SHELF_COUNT; each++) {
        shelf *shelf = &held->shelves[each];
        size_t needed = shelf->count + added[each];

        if (needed <= shelf->capacity)
            continue;
        store_write **rows = realloc(shelf->rows, 2 * needed * sizeof(store_write *));
        if (!rows)
            return false;
        shelf->rows = rows;
        shelf->capacity = 2 * needed;
    }
    return true;
}

/* The rows move from the batch to the shelves, uncopied. */
static void apply_writes(held_world *held, store_batch *batch)
{
    while (batch->first_write) {
        store_write *write = batch->first_write;
        bool erases = write->erases;

        batch->first_write = write->next;
        splice(&held->shelves[write->range.shelf], write->range, erases ? NULL : write);
        if (erases)
            free(write);
    }
    batch->last_write = NULL;
    held->world.fence = batch->world.fence;
}

static bool create_world(memory_store *memory, store_batch *batch)
{
    held_world **link = link_by_name(memory, batch->world.name);
    held_world *held = calloc(1, sizeof *held);

    if (!held)
        return false;
    if (!make_room(held, batch)) {
        free_world(held);
        return false;
    }
    held->world = batch->world;
    held->next = *link;
    *link = held;
    apply_writes(held, batch);
    return true;
}

static bool apply_batch(memory_store *memory, store_batch *batch)
{
    held_world *held = find_world(memory, batch->world.uid, batch->action == STORE_CREATE ? batch->world.name : NULL);

    if (!store_admit(batch, held ? &held->world : NULL))
        return true;
    if (!held)
        return create_world(memory, batch);
    if (batch->action == STORE_DELETE) {
        *link_by_name(memory, held->world.name) = held->next;
        free_world(held);
        return true;
    }
    if (!make_room(held, batch))
        return false;
    apply_writes(held, batch);
    return true;
}

static bool commit(store *store, store_batch *batches, mu_error *error)
{
    memory_store *memory = (memory_store *)store;
    bool applied = true;

    pthread_mutex_lock(&memory->lock);
    for (store_batch *batch = batches; batch && applied; batch = batch->next)
        applied = apply_batch(memory, batch);
    pthread_mutex_unlock(&memory->lock);
    return applied || mu_fail(error, MU_UNAVAILABLE, "the store is out of memory; delete some worlds");
}

static bool begin_view(store *store, mu_error *error)
{
    (void)error;
    pthread_mutex_lock(&((memory_store *)store)->lock);
    return true;
}

static void end_view(store *store)
{
    pthread_mutex_unlock(&((memory_store *)store)->lock);
}

static bool list_worlds(store *store, store_world_visitor *visit, void *context, mu_error *error)
{
    for (held_world *held = ((memory_store *)store)->worlds; held; held = held->next)
        if (!visit(context, &held->world, error))
            return false;
    return true;
}

static bool scan_rows(store *store, const store_scan *scan, mu_error *error)
{
    const held_world *held = find_world((memory_store *)store, scan->uid, NULL);

    if (!held)
        return true;
    const shelf *shelf = &held->shelves[scan->range.shelf];
    for (size_t index = first_at_or_after(shelf, scan->range.first); index < shelf->count; index++) {
        store_row row = shelf->rows[index]->row;

        if (row.position > scan->range.last)
            break;
        if (!scan->with_data)
            row.data = NULL;
        if (!scan->visit(scan->context, &row, error))
            return false;
    }
    return true;
}

static void close_store(store *store)
{
    memory_store *memory = (memory_store *)store;

    while (memory->worlds) {
        held_world *held = memory->worlds;

        memory->worlds = held->next;
        free_world(held);
    }
    pthread_mutex_destroy(&memory->lock);
    free(memory);
}

store *memory_store_open(mu_error *error)
{
    static const store_backend backend = {false, commit, begin_view, end_view, list_worlds, scan_rows, close_store};
    memory_store *memory = calloc(1, sizeof *memory);

    if (!memory) {
        error_out_of_memory(error);
        return NULL;
    }
    store_init(&memory->store, &backend);
    pthread_mutex_init(&memory->lock, NULL);
    return &memory->store;
}
