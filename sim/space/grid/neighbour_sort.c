#include "sim/space/grid/neighbour_sort.h"

#include "sim/core/parallel.h"

enum {
    BUCKETS_PER_BODY = 2,
    BUCKET_PADDING = 64, /* for the two that end the table, and for prefetches beyond them */
    MAX_BUCKET_SHIFT = 16,
    MAX_ROWS = 1 << 15,
    MAX_COLUMNS = 1 << 22, /* a float holds each exactly */
    RUNS_PER_TASK = 16,
    FILL_GRAIN = 8192,
    BODIES_PER_BAND = 8192,
    MAX_BANDS = 64,
    SHORT_BUCKET = 24, /* up to this many are sorted by insertion alone */
};

/* Within a size class, the widest body is less than this many times the narrowest. */
static const float CLASS_RATIO = 2.5F;

/* A sort under way. A band is a range of buckets, which one task sorts. */
typedef struct sorting {
    neighbour_sort *sort;
    neighbours *grid;
    float class_limits[NEIGHBOURS_MAX_CLASSES]; /* the least radius that is too wide for each class on the ground */
    uint32_t ground_classes;
    uint32_t band_count, buckets_per_band;
    uint32_t band_first[MAX_BANDS + 1];
    bool band_has_long_bucket[MAX_BANDS];
} sorting;

/* An odd number of cache lines, so that columns fall in different sets. */
size_t neighbour_column_stride(uint32_t count)
{
    size_t groups = (count + NEIGHBOURS_GROUP - 1) / NEIGHBOURS_GROUP;

    return ((groups + 2) | 1) * NEIGHBOURS_GROUP;
}

void neighbour_columns_within(float *block, uint32_t count, void *const *columns, uint32_t column_count)
{
    for (uint32_t column = 0; column < column_count; column++) {
        float *first = block + column * neighbour_column_stride(count);

        neighbour_column_pad(first + count);
        memcpy(columns[column], (const void *)&first, sizeof first);
    }
}

bool neighbour_columns(mu_memory *memory, float **block, uint32_t count, void *const *columns, uint32_t column_count)
{
    if (!MEMORY_SCRATCH(memory, *block, neighbour_column_stride(count) * column_count))
        return false;
    neighbour_columns_within(*block, count, columns, column_count);
    return true;
}

/* `spread` is how many bodies the buckets are shared out for. */
static bool reserve(neighbour_sort *sort, uint32_t count, uint32_t spread)
{
    neighbours *grid = &sort->grid;
    void *const columns[] = {&grid->x, &grid->y, &grid->radius, &grid->id, &sort->keys};

    return neighbour_columns(sort->memory, &sort->columns, count, columns, COUNT_OF(columns)) &&
           MEMORY_SCRATCH(sort->memory, grid->team, count + NEIGHBOURS_GROUP) &&
           MEMORY_SCRATCH(sort->memory, grid->entries, count) &&
           MEMORY_SCRATCH(sort->memory, grid->group_teams, count / NEIGHBOURS_GROUP + 1) &&
           MEMORY_SCRATCH(sort->memory, grid->bucket_first,
                          spread * BUCKETS_PER_BODY + NEIGHBOURS_MAX_CLASSES + BUCKET_PADDING);
}

static void measure_runs(void *context, uint32_t first, uint32_t end, uint32_t worker)
{
    neighbour_sort *sort = context;

    (void)worker;
    for (uint32_t run = first; run < end; run++)
        SIMD_CHOOSE(sort->simd, body_run_measure)(&sort->runs.items[run]);
}

static size_class *class_of(const sorting *work, const body_run *run, float radius)
{
    uint32_t index = run->aloft ? work->ground_classes : 0;

    while (index + 1 < work->ground_classes && radius >= work->class_limits[index])
        index++;
    return &work->grid->classes[index];
}

/* NULL unless the whole run is of one class. */
static size_class *class_of_run(const sorting *work, const body_run *run)
{
    size_class *size = class_of(work, run, run->bounds.narrowest);

    return size == class_of(work, run, run->bounds.widest) ? size : NULL;
}

static void enrol(size_class *size, uint32_t count, float narrowest, float widest)
{
    size->narrowest = size->count > 0 ? min_float(size->narrowest, narrowest) : narrowest;
    size->widest = max_float(size->widest, widest);
    size->count += count;
}

static void classify(sorting *work, body_bounds all)
{
    neighbours *grid = work->grid;
    float limit = all.narrowest;

    do {
        limit *= CLASS_RATIO;
        work->class_limits[work->ground_classes++] = limit;
    } while (limit <= all.widest && work->ground_classes + 1 < NEIGHBOURS_MAX_CLASSES);
    grid->class_count = work->ground_classes + 1;
    for (uint32_t index = 0; index < grid->class_count; index++)
        grid->classes[index] = (size_class){.aloft = index == work->ground_classes};

    for (uint32_t index = 0; index < work->sort->runs.count; index++) {
        const body_run *run = &work->sort->runs.items[index];
        size_class *size = class_of_run(work, run);

        if (size)
            enrol(size, run->count, run->bounds.narrowest, run->bounds.widest);
        for (uint32_t row = 0; !size && row < run->count; row++)
            enrol(class_of(work, run, run->radius[row]), 1, run->radius[row], run->radius[row]);
    }
}

/* Cuts the bodies' bounding box into at most `keys` cells. */
static void shape_class(size_class *size, vec2 extent, uint32_t keys)
{
    float height = 2 * size->widest + neighbours_sight(size->widest);
    uint32_t most_rows = min_u32(MAX_ROWS, keys / 4);

    height = max_float(height, extent.y / (float)(most_rows - 1));
    size->rows_per_metre = 1 / height;
    size->rows = min_i32((int32_t)(extent.y * size->rows_per_metre) + 1, (int32_t)most_rows);
    size->columns = (int32_t)min_u32(keys / (uint32_t)size->rows, MAX_COLUMNS);
    size->columns_per_metre = (float)size->columns / max_float(extent.x, height);
}

/* Each class gets buckets, and so keys, in proportion to its bodies. Keys stay below 2^30. */
static void share_out_keys(neighbours *grid)
{
    uint32_t most_buckets = grid->count * BUCKETS_PER_BODY + NEIGHBOURS_MAX_CLASSES;

    grid->bucket_shift = min_u32(MAX_BUCKET_SHIFT, (uint32_t)__builtin_clz(most_buckets) - 2);
    grid->bucket_count = 0;
    for (size_class *size = grid->classes; size < grid->classes + grid->class_count; size++) {
        uint32_t buckets = size->count * BUCKETS_PER_BODY + 1;

        if (size->count == 0)
            continue;
        size->base = grid->bucket_count << grid->bucket_shift;
        shape_class(size, grid->extent, buckets << grid->bucket_shift);
        grid->bucket_count += buckets;
    }
}

static void write_keys(void *context, uint32_t first, uint32_t end, uint32_t worker)
{
    const sorting *work = context;

    (void)worker;
    for (body_run *run = work->sort->runs.items + first; run < work->sort->runs.items + end; run++) {
        const size_class *size = class_of_run(work, run);

        if (size)
            SIMD_CHOOSE(work->sort->simd, body_run_write_keys)(run, work->grid, size);
        for (uint32_t row = 0; !size && row < run->count; row++)
            run->keys[row] = neighbour_key(work->grid, class_of(work, run, run->radius[row]), run->position[row]);
        run->least_key = neighbour_key(work->grid, class_of(work, run, run->bounds.narrowest), run->bounds.low);
        run->greatest_key = neighbour_key(work->grid, class_of(work, run, run->bounds.widest), run->bounds.high);
    }
}

typedef struct band {
    uint32_t first_bucket, buckets, shift;
    uint32_t *table; /* from its first bucket */
} band;

static band band_at(const sorting *work, uint32_t index)
{
    const neighbours *grid = work->grid;
    uint32_t first = min_u32(index * work->buckets_per_band, grid->bucket_count);

    return (band){first, min_u32(work->buckets_per_band, grid->bucket_count - first), grid->bucket_shift,
                  grid->bucket_first + first};
}

/* Storage is roughly in the grid's order, so a band can pass over most runs. */
static bool band_meets(band part, const body_run *run)
{
    return run->greatest_key >> part.shift >= part.first_bucket &&
           run->least_key >> part.shift < part.first_bucket + part.buckets;
}

static void count_band(void *context, uint32_t index, uint32_t worker)
{
    sorting *work = context;
    const band part = band_at(work, index);
    uint32_t total = 0;
    uint32_t sizes = 0;

    (void)worker;
    memset(part.table, 0, part.buckets * sizeof *part.table);
    for (uint32_t at = 0; at < work->sort->runs.count; at++) {
        const body_run *run = &work->sort->runs.items[at];
        const uint32_t *keys = run->keys;

        for (uint32_t row = 0, count = band_meets(part, run) ? run->count : 0; row < count; row++) {
            uint32_t bucket = (keys[row] >> part.shift) - part.first_bucket;

            if (bucket < part.buckets) {
                sizes |= ++part.table[bucket];
                total++;
            }
        }
    }
    work->band_first[index + 1] = total;
    work->band_has_long_bucket[index] = sizes > SHORT_BUCKET;
}

static inline bool comes_before(const body_run *runs, uint64_t a, uint64_t b)
{
    if (a >> 32 != b >> 32)
        return a < b;
    return runs[neighbour_run(a)].id[neighbour_row(a)] < runs[neighbour_run(b)].id[neighbour_row(b)];
}

static inline void insertion_pass(const body_run *runs, uint64_t *entries, uint32_t count, uint32_t gap)
{
    for (uint32_t next = gap; next < count; next++) {
        uint64_t entry = entries[next];
        uint32_t at = next;

        if (entry >> 32 > entries[at - gap] >> 32)
            continue;
        for (; at >= gap && comes_before(runs, entry, entries[at - gap]); at -= gap)
            entries[at] = entries[at - gap];
        entries[at] = entry;
    }
}

/* The wide passes of a Shell sort, after which insertion has little left to do. */
static void presort_long_buckets(const sorting *work, band part, uint32_t band_end)
{
    for (uint32_t bucket = 0; bucket < part.buckets; bucket++) {
        uint32_t first = part.table[bucket];
        uint32_t count = (bucket + 1 < part.buckets ? part.table[bucket + 1] : band_end) - first;

        for (uint32_t gap = count > SHORT_BUCKET ? count * 4 / 9 : 0; gap > 2; gap = gap * 4 / 9)
            insertion_pass(work->sort->runs.items, work->grid->entries + first, count, gap | 1);
    }
}

static void place_band(void *context, uint32_t index, uint32_t worker)
{
    const sorting *work = context;
    const band part = band_at(work, index);
    const uint32_t first = work->band_first[index];
    uint64_t *entries = work->grid->entries;
    uint32_t end = first;

    (void)worker;
    for (uint32_t bucket = 0; bucket < part.buckets; bucket++)
        part.table[bucket] = end += part.table[bucket];

    /* Filling each bucket from its end leaves the table at its start. */
    for (uint32_t at = work->sort->runs.count; at-- > 0;) {
        const body_run *run = &work->sort->runs.items[at];
        const uint32_t *keys = run->keys;

        for (uint32_t row = band_meets(part, run) ? run->count : 0; row-- > 0;) {
            uint32_t bucket = (keys[row] >> part.shift) - part.first_bucket;

            if (bucket < part.buckets)
                entries[--part.table[bucket]] = (uint64_t)keys[row] << 32 | at << BODY_RUN_BITS | row;
        }
    }
    if (work->band_has_long_bucket[index])
        presort_long_buckets(work, part, end);
    insertion_pass(work->sort->runs.items, entries + first, end - first, 1);
}

static void sort_keys(sorting *work)
{
    neighbours *grid = work->grid;
    const mu_host *host = work->sort->host;
    uint32_t workers = parallel_workers(host);

    work->band_count = min_u32(min_u32(workers > 1 ? workers * 2 : 1, MAX_BANDS), grid->count / BODIES_PER_BAND + 1);
    work->buckets_per_band = grid->bucket_count / work->band_count + 1;
    parallel_for(host, work->band_count, count_band, work);
    work->band_first[0] = 0;
    for (uint32_t index = 0; index < work->band_count; index++)
        work->band_first[index + 1] += work->band_first[index];
    parallel_for(host, work->band_count, place_band, work);
    grid->bucket_first[grid->bucket_count] = grid->bucket_first[grid->bucket_count + 1] = grid->count;
}

bool neighbour_sort_run(neighbour_sort *sort)
{
    neighbours *grid = &sort->grid;
    body_run *runs = sort->runs.items;
    uint32_t count = 0;

    grid->count = grid->class_count = 0;
    grid->slack = 0;
    grid->simd = sort->simd;
    for (uint32_t run = 0; run < sort->runs.count; run++)
        count += runs[run].count;
    if (count == 0 || !reserve(sort, count, count))
        return count == 0;

    parallel_ranges(sort->host, sort->runs.count, RUNS_PER_TASK, measure_runs, sort);
    body_bounds all = runs[0].bounds;
    for (uint32_t run = 0; run < sort->runs.count; run++) {
        all = body_bounds_join(all, runs[run].bounds);
        runs[run].keys = sort->keys + grid->count;
        grid->count += runs[run].count;
    }
    grid->origin = all.low;
    grid->extent = vec2_subtract(all.high, all.low);

    sorting work; /* its tables are filled as they are needed, and clearing them would slow a small world */

    work.sort = sort;
    work.grid = grid;
    work.ground_classes = 0;
    classify(&work, all);
    share_out_keys(grid);
    parallel_ranges(sort->host, sort->runs.count, RUNS_PER_TASK, write_keys, &work);
    sort_keys(&work);
    return true;
}

void neighbour_sort_fill(neighbour_sort *sort, uint32_t first, uint32_t end)
{
    const neighbours grid = sort->grid;
    const body_run *runs = sort->runs.items;

    for (uint32_t group = first; group < end; group += NEIGHBOURS_GROUP) {
        uint32_t teams = 0;

        for (uint32_t index = group; index < min_u32(group + NEIGHBOURS_GROUP, end); index++) {
            const body_run *run = &runs[neighbour_run(grid.entries[index])];
            uint32_t row = neighbour_row(grid.entries[index]);
            uint8_t team = run->team[row];

            grid.x[index] = run->position[row].x;
            grid.y[index] = run->position[row].y;
            grid.radius[index] = run->radius[row];
            grid.id[index] = run->id[row];
            grid.team[index] = team;
            teams |= 1U << team % 32;
        }
        grid.group_teams[group / NEIGHBOURS_GROUP] = teams;
    }
}

static void fill_range(void *context, uint32_t first, uint32_t end, uint32_t worker)
{
    (void)worker;
    neighbour_sort_fill(context, first, end);
}

void neighbour_sort_fill_all(neighbour_sort *sort)
{
    parallel_ranges(sort->host, sort->grid.count, FILL_GRAIN, fill_range, sort);
}

static void select_classes(neighbours *part, const neighbours *whole, const uint32_t *indexes)
{
    uint32_t class_end = 0;
    uint32_t next = 0;

    part->class_count = whole->class_count;
    for (uint32_t index = 0; index < whole->class_count; index++) {
        const uint32_t first = next;

        class_end += whole->classes[index].count;
        while (next < part->count && indexes[next] < class_end)
            next++;
        part->classes[index] = whole->classes[index];
        part->classes[index].count = next - first;
    }
}

bool neighbour_sort_select(neighbour_sort *part, const neighbour_sort *whole, const uint32_t *indexes, uint32_t count)
{
    neighbours *grid = &part->grid;
    uint32_t bucket = 0;

    part->memory = whole->memory;
    part->host = whole->host;
    part->simd = whole->simd;
    if (!reserve(part, count, whole->grid.count) || !LIST_RESIZE(part->memory, &part->runs, whole->runs.count))
        return false;
    memcpy(part->runs.items, whole->runs.items, whole->runs.count * sizeof *whole->runs.items);
    grid->count = count;
    grid->simd = whole->simd;
    grid->origin = whole->grid.origin;
    grid->extent = whole->grid.extent;
    grid->slack = 0;
    grid->has_flyers = whole->grid.has_flyers;
    grid->bucket_count = whole->grid.bucket_count;
    grid->bucket_shift = whole->grid.bucket_shift;
    select_classes(grid, &whole->grid, indexes);
    for (uint32_t index = 0; index < count; index++) {
        const uint64_t entry = whole->grid.entries[indexes[index]];

        grid->entries[index] = entry;
        for (; bucket <= entry >> 32 >> grid->bucket_shift; bucket++)
            grid->bucket_first[bucket] = index;
    }
    for (; bucket < grid->bucket_count + 2; bucket++)
        grid->bucket_first[bucket] = count;
    return true;
}

void neighbour_sort_free(neighbour_sort *sort)
{
    void *const blocks[] = {sort->columns, sort->grid.team, sort->grid.entries, sort->grid.group_teams,
                            sort->grid.bucket_first};

    for (size_t index = 0; index < COUNT_OF(blocks); index++)
        mu_free(sort->memory, blocks[index]);
    LIST_FREE(sort->memory, &sort->runs);
}
