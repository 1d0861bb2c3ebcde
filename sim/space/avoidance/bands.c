#include "sim/space/avoidance/bands.h"

#include <assert.h>

#include "sim/space/grid/neighbour_sort.h"

enum {
    RANGE_BODIES = 1024,
    BAND_BODIES_A_WORKER = 8192,
    LEAST_BAND_LAGS = 8, /* or moving what one band leaves for the next would cost more than bands save */
    SAMPLE_BODIES = AVOIDANCE_OUTCOME_BODIES,
    PASSING_COLUMNS = 22 + AVOIDANCE_CONTACT_COLUMNS,
    STACK_FLOATS = 8192,
    MOST_PASSES = 5,
};

/* Of a body's sight and the two radii: it allows for the rounding in a search of the grid. */
static const float SEARCH_REACH = 1.5F;

/* All in bodies. */
typedef struct band_shape {
    uint32_t length;
    uint32_t lag;    /* of each pass behind the one before */
    uint32_t behind; /* the last pass, that it may still read */
    uint32_t room;   /* in the columns */
} band_shape;

/* How far apart in the grid's order two bodies can be, if a look of `metres` from one takes in the other. */
static uint32_t index_reach(const neighbours *grid, const size_class *size, float metres)
{
    const int64_t rows = (int64_t)(metres * size->rows_per_metre + 0.999F);
    const int64_t keys = rows * size->columns + (int64_t)(metres * size->columns_per_metre) + 2;
    uint32_t most = 0;

    for (uint32_t first = 0; first < grid->count; first += SAMPLE_BODIES) {
        const uint32_t last = min_u32(first + SAMPLE_BODIES, grid->count) - 1;
        const int64_t least = (int64_t)(grid->entries[first] >> 32) - keys;
        const int64_t greatest = (int64_t)(grid->entries[last] >> 32) + keys;
        const uint32_t low = least > 0 ? (uint32_t)(least >> grid->bucket_shift) : 0;
        const uint32_t high = min_u32((uint32_t)(greatest >> grid->bucket_shift), grid->bucket_count);

        most = max_u32(most, max_u32(first - grid->bucket_first[low], grid->bucket_first[high + 1] - last - 1));
    }
    return (most + SAMPLE_BODIES - 1) / SAMPLE_BODIES * SAMPLE_BODIES;
}

/* The class of all the bodies, or NULL if they are of several. */
static const size_class *only_class(const neighbours *grid)
{
    const size_class *found = NULL;

    for (const size_class *size = grid->classes; size < grid->classes + grid->class_count; size++) {
        if (size->count > 0 && found != NULL)
            return NULL;
        if (size->count > 0)
            found = size;
    }
    return found;
}

static band_shape shape_bands(const neighbours *grid, uint32_t passes, uint32_t workers)
{
    const band_shape whole = {.length = grid->count, .room = grid->count};
    const uint32_t least = BAND_BODIES_A_WORKER * workers;
    const size_class *size = grid->count > 2 * least ? only_class(grid) : NULL;

    if (size == NULL)
        return whole;

    const float sight = size->widest + neighbours_sight(size->widest) + size->widest;
    band_shape shape = {.lag = index_reach(grid, size, sight), .behind = index_reach(grid, size, SEARCH_REACH * sight)};

    while (shape.lag * (passes - 1) < shape.behind)
        shape.lag += SAMPLE_BODIES;
    shape.length = max_u32(least, LEAST_BAND_LAGS * shape.lag);
    shape.room = shape.length + (passes - 1) * shape.lag + shape.behind;
    return shape.room < grid->count ? shape : whole;
}

/* A part of the crowd's passing columns, which the crowd sees at the grid's own indexes. */
typedef struct column_window {
    float *block;
    size_t stride;
    uint32_t first;
} column_window;

static void show_window(const column_window *window, crowd *bodies)
{
    uint32_t **contacts = bodies->contacts;
    void *const columns[] = {
        &bodies->stance,    &bodies->place_x,  &bodies->place_y,    &bodies->want_x,       &bodies->want_y,
        &bodies->remaining, &bodies->reach,    &bodies->velocity_x, &bodies->velocity_y,   &bodies->speed,
        &bodies->cruise,    &bodies->give,     &bodies->squeeze,    &bodies->acceleration, &bodies->parted_x,
        &bodies->parted_y,  &bodies->margin,   &bodies->flow,       &bodies->steered_x,    &bodies->steered_y,
        &bodies->midway_x,  &bodies->midway_y, &contacts[0],        &contacts[1],          &contacts[2],
        &contacts[3],       &contacts[4],      &contacts[5],        &contacts[6],          &contacts[7]};

    _Static_assert(COUNT_OF(columns) == PASSING_COLUMNS, "each is listed above");
    for (size_t index = 0; index < PASSING_COLUMNS; index++) {
        /* It may point outside the block, which is why it is worked out as a number. */
        const uintptr_t zeroth = (uintptr_t)(window->block + index * window->stride) - window->first * sizeof(float);

        memcpy(columns[index], &zeroth, sizeof zeroth);
    }
}

/* Vectors read beyond the last body, and drop what they find there. It must only not be slow to compute with. */
static void pad_window(const column_window *window, uint32_t end)
{
    for (size_t index = 0; index < PASSING_COLUMNS; index++)
        neighbour_column_pad(window->block + index * window->stride + (end - window->first));
}

static void slide_window(column_window *window, uint32_t first, uint32_t end)
{
    for (size_t index = 0; index < PASSING_COLUMNS; index++) {
        float *column = window->block + index * window->stride;

        memmove(column, column + (first - window->first), (end - first) * sizeof *column);
    }
    window->first = first;
}

typedef struct pass {
    parallel_range_task *task;
    void *context;
    uint32_t done; /* bodies */
} pass;

static void run_range(void *context, uint32_t first, uint32_t end, uint32_t worker)
{
    const pass *self = context;

    self->task(self->context, self->done + first, self->done + end, worker);
}

static void part_range(void *context, uint32_t first, uint32_t end, uint32_t worker)
{
    const crowd *bodies = context;

    (void)worker;
    SIMD_CHOOSE(bodies->grid->simd, avoidance_part)(bodies, first, end);
}

static uint32_t less_or_zero(uint32_t value, uint32_t less)
{
    return value - min_u32(value, less);
}

static void run_bands(crowd *bodies, pass *passes, uint32_t count, band_shape shape, column_window *window,
                      const mu_host *host)
{
    const uint32_t total = bodies->grid->count;

    for (uint32_t end = 0; end < total;) {
        if (end > 0)
            slide_window(window, less_or_zero(passes[count - 1].done, shape.behind), end);
        end = min_u32(end + shape.length, total);
        assert(end - window->first <= shape.room);
        show_window(window, bodies);
        pad_window(window, end);
        for (uint32_t index = 0; index < count; index++) {
            const uint32_t until = end == total ? total : less_or_zero(end, index * shape.lag);

            bodies->pass = less_or_zero(index, 2);
            parallel_ranges(host, until - passes[index].done, RANGE_BODIES, run_range, &passes[index]);
            passes[index].done = until;
        }
    }
}

/* A small world keeps its passing columns on the stack, which is in the cache when one thread ticks many in turn. */
bool bands_run_step(crowd *bodies, const crowd_passes *given, crowd_memory *blocks, mu_memory *memory,
                    const mu_host *host)
{
    _Alignas(MEMORY_CACHE_LINE) float stack[STACK_FLOATS];
    void *const moved[] = {&bodies->moved_x, &bodies->moved_y};
    pass passes[MOST_PASSES] = {{given->load, given->context}, {given->steer, given->context}};
    uint32_t count = 2;

    for (uint32_t parting = 0; parting < avoidance_parting_passes(bodies); parting++)
        passes[count++] = (pass){part_range, bodies};
    passes[count++] = (pass){given->finish, given->context};

    const band_shape shape = shape_bands(bodies->grid, count, parallel_workers(host));
    column_window window = {stack, neighbour_column_stride(shape.room)};

    if (!neighbour_columns(memory, &blocks->moved, bodies->grid->count, moved, COUNT_OF(moved)))
        return false;
    if (window.stride * PASSING_COLUMNS > STACK_FLOATS) {
        if (!MEMORY_SCRATCH(memory, blocks->passing, window.stride * PASSING_COLUMNS))
            return false;
        window.block = blocks->passing;
    }
    run_bands(bodies, passes, count, shape, &window, host);
    return true;
}

void crowd_memory_free(crowd_memory *blocks, mu_memory *memory)
{
    mu_free(memory, blocks->moved);
    mu_free(memory, blocks->passing);
}
