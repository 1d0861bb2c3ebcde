/* Builds the neighbour grid from bodies that are stored in runs, with a counting sort spread over the host's threads.
 */
#ifndef SIM_SPACE_GRID_NEIGHBOUR_SORT_H
#define SIM_SPACE_GRID_NEIGHBOUR_SORT_H

#include "sim/core/list.h"
#include "sim/core/simd.h"
#include "sim/space/grid/neighbours.h"

enum {
    BODY_RUN_BITS = 10,
    BODY_RUN_MAX = 1 << BODY_RUN_BITS
};

typedef struct body_bounds {
    vec2 low, high;
    float narrowest, widest;
} body_bounds;

static inline body_bounds body_bounds_join(body_bounds a, body_bounds b)
{
    return (body_bounds){{min_float(a.low.x, b.low.x), min_float(a.low.y, b.low.y)},
                         {max_float(a.high.x, b.high.x), max_float(a.high.y, b.high.y)},
                         min_float(a.narrowest, b.narrowest),
                         max_float(a.widest, b.widest)};
}

/* From 1 to BODY_RUN_MAX bodies that are stored together. */
typedef struct body_run {
    uint32_t count;
    const vec2 *position;
    const float *radius;
    const uint32_t *id;
    const uint8_t *team;
    bool aloft;

    /* The sort's own. */
    uint32_t *keys;
    uint32_t least_key, greatest_key;
    body_bounds bounds;
} body_run;

/* Zero it, set the first three members, and list the runs before each sort. It owns the grid's memory. */
typedef struct neighbour_sort {
    mu_memory *memory;
    const mu_host *host;
    simd_level simd;
    LIST(body_run) runs;
    neighbours grid;
    uint32_t *keys; /* in storage order */
    float *columns;
} neighbour_sort;

/* Orders the bodies, and leaves the grid's columns to neighbour_sort_fill. Out of memory leaves an empty grid. */
bool neighbour_sort_run(neighbour_sort *sort);

/* Copies bodies into the grid's columns. `first` is a multiple of NEIGHBOURS_GROUP; ranges may be filled at once. */
void neighbour_sort_fill(neighbour_sort *sort, uint32_t first, uint32_t end);

void neighbour_sort_fill_all(neighbour_sort *sort);

/* Leaves `part` as if only the bodies with these rising indexes had been sorted. False when memory has run out. */
bool neighbour_sort_select(neighbour_sort *part, const neighbour_sort *whole, const uint32_t *indexes, uint32_t count);

void neighbour_sort_free(neighbour_sort *sort);

/*
 * Points each of `columns` at room for `count` four-byte values in `block`, which is scratch.
 * Two vectors of zeros follow each column. False when memory has run out.
 */
bool neighbour_columns(mu_memory *memory, float **block, uint32_t count, void *const *columns, uint32_t column_count);

/* The same in a block of the caller's, with room for a stride of floats a column. */
size_t neighbour_column_stride(uint32_t count);
void neighbour_columns_within(float *block, uint32_t count, void *const *columns, uint32_t column_count);

/* Writes those two vectors of zeros. In one piece, it would compile to a string instruction, which is slow to start. */
static inline void neighbour_column_pad(float *end)
{
    memset(end, 0, NEIGHBOURS_GROUP * sizeof *end);
    memset(end + NEIGHBOURS_GROUP, 0, NEIGHBOURS_GROUP * sizeof *end);
}

/* The key of a place among the bodies of a size class. */
static inline uint32_t neighbour_key(const neighbours *grid, const size_class *size, vec2 place)
{
    return size->base + (uint32_t)(size_class_row(size, place.y - grid->origin.y) * size->columns +
                                   size_class_column(size, place.x - grid->origin.x));
}

static inline uint32_t neighbour_run(uint64_t entry)
{
    return (uint32_t)entry >> BODY_RUN_BITS;
}

static inline uint32_t neighbour_row(uint64_t entry)
{
    return (uint32_t)entry % BODY_RUN_MAX;
}

/* In neighbour_keys.kernel.c. The second is for a run that is all of one size class. */
SIMD_DECLARE(void, body_run_measure, body_run *run);
SIMD_DECLARE(void, body_run_write_keys, body_run *run, const neighbours *grid, const size_class *size);

#endif
