/* Segments across the terrain: sight, room for a body, and the first wall met. All sums here are in cells. */
#include "sim/space/terrain/relief.h"
#include "sim/space/terrain/terrain.h"

enum {
    SMALL_BOX_ROWS = 6
};

/* A segment, given from its lower end and widened to a band. */
typedef struct line_band {
    vec2 start;
    float slope;      /* x for each y */
    float half_width; /* along x */
    float least_x, most_x;
} line_band;

static line_band band_of(vec2 low, vec2 high, float radius)
{
    vec2 along = vec2_subtract(high, low);
    line_band result = {low, 0, 2 * TERRAIN_MAX_SIDE, min_float(low.x, high.x) - radius,
                        max_float(low.x, high.x) + radius};

    if (along.y > 1e-3f) {
        result.slope = along.x / along.y;
        result.half_width = radius > 0 ? radius * vec2_length(along) / along.y : 0;
    }
    return result;
}

/* The first and last column that the band touches in `rows` rows from `y`, as x and y. */
static inline cell band_columns(const terrain *ground, const line_band *strip, int32_t y, int32_t rows)
{
    float enter = strip->start.x + ((float)y - strip->start.y) * strip->slope;
    float leave = strip->start.x + ((float)(y + rows) - strip->start.y) * strip->slope;
    float first = clamp_float(min_float(enter, leave) - strip->half_width, strip->least_x, strip->most_x);
    float last = clamp_float(max_float(enter, leave) + strip->half_width, strip->least_x, strip->most_x);
    float limit = (float)(ground->width - 1);

    return (cell){(int32_t)clamp_float(first, 0, limit), (int32_t)clamp_float(last, 0, limit)};
}

static bool band_meets_marked_tile(const terrain *ground, const cell_bits *tiles, const line_band *strip, int32_t y,
                                   int32_t rows)
{
    cell columns = band_columns(ground, strip, y, rows);
    return cell_bits_any(tiles, y >> CELL_WORD_SHIFT, columns.x >> CELL_WORD_SHIFT, columns.y >> CELL_WORD_SHIFT);
}

/* Whether a box of a few rows, at most two words wide, is known to be clear. False for any other box. */
static inline bool is_small_clear_box(const cell_bits *bits, cell low, cell high)
{
    const int32_t first = low.x >> CELL_WORD_SHIFT, last = high.x >> CELL_WORD_SHIFT;
    uint64_t walls = 0;

    if (bits->words == NULL)
        return true;
    if (last - first > 1 || high.y - low.y >= SMALL_BOX_ROWS)
        return false;

    /* Repeating the last row costs less than a mispredicted end of the loop. */
    for (int32_t step = 0; step < SMALL_BOX_ROWS; step++) {
        const uint32_t *row = cell_bits_row(bits, min_i32(low.y + step, high.y));

        walls |= row[first] | (uint64_t)row[last] << CELL_WORD_BITS;
    }
    return walls >> (low.x & CELL_WORD_MASK) << (63 - (high.x - low.x)) == 0;
}

/* Neighbouring rows always share a column, so a line cannot slip between two cells that meet at a corner. */
static bool band_meets(const terrain *ground, const cell_bits *bits, const cell_bits *tiles, vec2 from, vec2 to,
                       float radius)
{
    const cell least =
        terrain_cell_at(ground, (vec2){min_float(from.x, to.x) - radius, min_float(from.y, to.y) - radius});
    const cell most =
        terrain_cell_at(ground, (vec2){max_float(from.x, to.x) + radius, max_float(from.y, to.y) + radius});

    if (is_small_clear_box(bits, least, most))
        return false;

    const line_band strip = from.y <= to.y ? band_of(from, to, radius) : band_of(to, from, radius);
    const int32_t last = most.y;

    for (int32_t y = least.y; y <= last;) {
        int32_t end = (y | CELL_WORD_MASK) < last ? (y | CELL_WORD_MASK) + 1 : last + 1;

        if (band_meets_marked_tile(ground, tiles, &strip, y, end - y))
            for (; y < end; y++) {
                cell columns = band_columns(ground, &strip, y, 1);
                if (cell_bits_any(bits, y, columns.x, columns.y))
                    return true;
            }
        y = end;
    }
    return false;
}

/* Moves both ends of a segment inward, as far as its middle. */
static void shorten(vec2 *from, float from_by, vec2 *to, float to_by)
{
    vec2 along = vec2_subtract(*to, *from);
    float length = max_float(vec2_length(along), from_by + to_by);

    *from = vec2_add(*from, vec2_scale(along, from_by / length));
    *to = vec2_subtract(*to, vec2_scale(along, to_by / length));
}

/* The band has square ends, so it is drawn back: a body may start or end beside a wall that it then leaves. */
static bool way_meets(const terrain *ground, const cell_bits *bits, const cell_bits *tiles, vec2 from, vec2 to,
                      float radius)
{
    if (radius > 0)
        shorten(&from, radius, &to, radius);
    return band_meets(ground, bits, tiles, terrain_to_cells(ground, from), terrain_to_cells(ground, to),
                      radius * ground->cells_per_metre);
}

bool terrain_way_clear(const terrain *ground, vec2 from, vec2 to, float radius)
{
    return terrain_is_open(ground) || !way_meets(ground, &ground->blocked, &ground->marked_tiles, from, to, radius);
}

bool terrain_way_is_costly(const terrain *ground, vec2 from, vec2 to)
{
    return ground->costly_count > 0 && way_meets(ground, &ground->costly, &ground->marked_tiles, from, to, 0);
}

bool terrain_way_plain(const terrain *ground, vec2 from, vec2 to, float radius)
{
    return terrain_way_clear(terrain_solid(ground), from, to, radius) && !terrain_way_is_costly(ground, from, to) &&
           !terrain_way_wastes_climb(ground, from, to);
}

bool terrain_way_uncongested(const terrain *ground, vec2 from, vec2 to, float radius, congestion_level level)
{
    return !terrain_is_congested(ground) ||
           !way_meets(ground, &ground->congested[level], &ground->congested_tiles, from, to, radius);
}

bool terrain_line_of_sight(const terrain *ground, vec2 from, vec2 to)
{
    return terrain_way_clear(ground, from, to, 0);
}

bool terrain_sight_between(const terrain *ground, vec2 from, float from_footprint, vec2 to, float to_footprint)
{
    if (from_footprint > 0 || to_footprint > 0) {
        float from_by = terrain_footprint_reach(ground, from_footprint);
        float to_by = terrain_footprint_reach(ground, to_footprint);

        if (vec2_distance(from, to) <= from_by + to_by)
            return true;
        shorten(&from, from_by, &to, to_by);
    }
    return terrain_line_of_sight(ground, from, to);
}

/* The fraction of a move along one axis at which it leaves its cell. */
static float leaves_at(float start, float along, int32_t at)
{
    return ((float)(along > 0 ? at + 1 : at) - start) / along;
}

terrain_hit terrain_first_wall(const terrain *ground, vec2 from, vec2 to)
{
    vec2 start = terrain_to_cells(ground, from);
    vec2 along = vec2_subtract(terrain_to_cells(ground, to), start);
    cell at = terrain_cell_of(ground, from);
    cell last = terrain_cell_of(ground, to);
    terrain_hit hit = {.before = at};

    while (!cell_bits_test(&ground->blocked, at.x, at.y)) {
        if (at.x == last.x && at.y == last.y)
            return (terrain_hit){.fraction = 1, .before = at};
        float across_x = at.x != last.x ? leaves_at(start.x, along.x, at.x) : 2;
        float across_y = at.y != last.y ? leaves_at(start.y, along.y, at.y) : 2;

        hit.before = at;
        hit.along_x = at.y == last.y || (at.x != last.x && across_x <= across_y);
        hit.fraction = clamp_float(hit.along_x ? across_x : across_y, 0, 0.99999f);
        if (hit.along_x)
            at.x += last.x > at.x ? 1 : -1;
        else
            at.y += last.y > at.y ? 1 : -1;
    }
    hit.wall = at;
    return hit;
}

float terrain_sweep(const terrain *ground, vec2 from, vec2 to)
{
    return terrain_is_open(ground) ? 1 : terrain_first_wall(ground, from, to).fraction;
}
