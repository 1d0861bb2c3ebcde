/* The neighbour sort's passes over bodies as they are stored. */
#include "sim/space/grid/neighbour_sort.h"
#include "sim/space/grid/neighbour_vectors.h"

typedef struct extremes {
    floats least, greatest;
} extremes;

/* Lane n covers the values whose index is n modulo `period`, which is 1 or 2 and divides `count`. */
LANES_INLINE extremes extremes_of(const float *values, uint32_t count, uint32_t period)
{
    floats last = floats_of(0);

    if (count >= LANES)
        last = floats_load(values + count - LANES);
    else
        for (uint32_t lane = 0; lane < LANES; lane++)
            last[lane] = values[lane < count ? lane : lane % period];

    extremes found = {last, last};
    for (uint32_t index = 0; index + LANES < count; index += LANES) {
        floats some = floats_load(values + index);

        found = (extremes){floats_min(found.least, some), floats_max(found.greatest, some)};
    }
    return found;
}

void SIMD_NAME(body_run_measure)(body_run *run)
{
    extremes places = extremes_of((const float *)run->position, run->count * 2, 2);
    extremes radii = extremes_of(run->radius, run->count, 1);
    const lane_mask is_y = ints_less(ints_of(0), ints_rising() & 1);
    const floats none = floats_of(-INFINITY);

    /* The sums with zero make any zero a positive one, whichever the width has chosen. */
    run->bounds = (body_bounds){{0.0F - floats_greatest(floats_select(is_y, none, -places.least)),
                                 0.0F - floats_greatest(floats_select(is_y, -places.least, none))},
                                {floats_greatest(floats_select(is_y, none, places.greatest)) + 0.0F,
                                 floats_greatest(floats_select(is_y, places.greatest, none)) + 0.0F},
                                -floats_greatest(-radii.least),
                                floats_greatest(radii.greatest)};
}

void SIMD_NAME(body_run_write_keys)(body_run *run, const neighbours *grid, const size_class *size)
{
    const size_class own = *size;
    const vec2 origin = grid->origin;
    uint32_t row = 0;

    for (; row + LANES <= run->count; row += LANES) {
        lane_vectors places = vectors_load_pairs(run->position + row);

        ints_store(run->keys + row, (int32_t)own.base + size_class_rows(&own, places.y - origin.y) * own.columns +
                                        size_class_columns(&own, places.x - origin.x));
    }
    for (; row < run->count; row++)
        run->keys[row] = neighbour_key(grid, size, run->position[row]);
}
