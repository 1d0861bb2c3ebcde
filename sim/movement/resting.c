#include "sim/movement/resting.h"

enum {
    BODIES_FOR_EACH_RESTLESS = 8, /* with fewer, the step would leave out too few to pay */
    TILES_A_BODY = 2,
    TOUCHED_TILES = 1, /* from a restless body's own */
    FRINGE_TILES = 2,
};

/* What a tile holds. */
enum {
    TILE_AT_REST,
    TILE_FRINGE,
    TILE_TOUCHED,
};

#define TURNED 1e-4F /* radians, within which an agent faces the way that it should */

static inline bool is_zero(vec2 vector)
{
    return (vector.x == 0) & (vector.y == 0);
}

/* The tests are joined without branches, since nearly all are made for every body. */
static inline bool is_restless(const mover_run *run, uint32_t row)
{
    const goal *own = &run->goal[row];
    const vec2 facing = run->facing[row], gaze = run->gaze[row];
    const bool bound = (own->kind == GOAL_CHASE) | ((own->kind != GOAL_NONE) & (own->progress == GOAL_UNDER_WAY));
    const bool turning = fabsf(vec2_cross(facing, gaze)) > TURNED * vec2_dot(facing, gaze);
    const bool moving = !is_zero(run->velocity[row]);
    const bool knocked = !is_zero(run->mobility[row].knock);

    return bound | turning | moving | knocked | !run->stride[row].stayed | (run->mobility[row].stall > 0);
}

/* The restless, as far as there is room for them. */
typedef struct restless_list {
    vec2 *places;
    uint32_t count, most;
    float top_speed;
} restless_list;

/* One that is driven or thrown could be anywhere next. */
static bool list_restless(restless_list *list, const movement *bodies)
{
    for (uint32_t index = 0; index < bodies->runs.count; index++) {
        const mover_run *run = &bodies->runs.items[index];
        const body_run *stored = &bodies->sort.runs.items[index];
        const bool walks = run->mobility != NULL && run->walks;
        const uint32_t count = run->mobility != NULL || run->driven ? stored->count : 0;

        for (uint32_t row = 0; row < count; row++) {
            if (walks && !is_restless(run, row))
                continue;
            if (list->count == list->most)
                return false;
            list->places[list->count++] = run->position[row];
            if (walks)
                list->top_speed = max_float(list->top_speed, run->mobility[row].speed);
        }
    }
    return true;
}

/* Squares over the grid's bounds, with a border that nobody is in. */
typedef struct tile_map {
    uint8_t *tiles;
    vec2 origin;
    float per_metre;
    int32_t width, height;
} tile_map;

/* A tile is at least as wide as the distance between two bodies that could meet in a step. */
static tile_map shape_tiles(const neighbours *grid, float stride)
{
    float widest = 0;

    for (uint32_t index = 0; index < grid->class_count; index++)
        widest = max_float(widest, grid->classes[index].widest);

    const float most = (float)(grid->count * TILES_A_BODY);
    const float sight = neighbours_sight(widest);
    const float sparse =
        max_float(sqrtf(grid->extent.x * grid->extent.y / most), (grid->extent.x + grid->extent.y) / most);
    const float per_metre = 1 / max_float(2 * widest + max_float(sight, 2 * stride), sparse);

    return (tile_map){NULL, grid->origin, per_metre, (int32_t)(grid->extent.x * per_metre) + 2 * FRINGE_TILES + 1,
                      (int32_t)(grid->extent.y * per_metre) + 2 * FRINGE_TILES + 1};
}

static inline uint8_t *tile_at(const tile_map *map, vec2 place)
{
    const int32_t x = (int32_t)((place.x - map->origin.x) * map->per_metre) + FRINGE_TILES;
    const int32_t y = (int32_t)((place.y - map->origin.y) * map->per_metre) + FRINGE_TILES;

    return map->tiles + (ptrdiff_t)y * map->width + x;
}

static void wake_about(const tile_map *map, vec2 place)
{
    uint8_t *middle = tile_at(map, place);

    for (int32_t y = -FRINGE_TILES; y <= FRINGE_TILES; y++) {
        uint8_t *row = middle + (ptrdiff_t)y * map->width;

        for (int32_t x = -FRINGE_TILES; x <= FRINGE_TILES; x++) {
            const bool touched = x >= -TOUCHED_TILES && x <= TOUCHED_TILES && y >= -TOUCHED_TILES && y <= TOUCHED_TILES;

            row[x] = (uint8_t)max_u32(row[x], touched ? TILE_TOUCHED : TILE_FRINGE);
        }
    }
}

static uint32_t list_awake(resting *self, const neighbours *grid, const tile_map *map)
{
    uint32_t count = 0;

    for (uint32_t index = 0; index < grid->count; index++) {
        const uint8_t tile = *tile_at(map, neighbour_position(grid, index));

        self->indexes[count] = index;
        self->in_fringe[count] = tile == TILE_FRINGE;
        count += tile != TILE_AT_REST;
    }
    return count;
}

bool resting_choose(resting *self, movement *bodies, uint32_t step_number)
{
    const neighbours *grid = &bodies->sort.grid;
    restless_list restless = {.most = grid->count / BODIES_FOR_EACH_RESTLESS};

    if (grid->count < RESTING_LEAST_BODIES || !MEMORY_SCRATCH(bodies->memory, self->restless, restless.most))
        return false;
    restless.places = self->restless;
    if (!list_restless(&restless, bodies))
        return false;

    tile_map map = shape_tiles(grid, restless.top_speed * bodies->step_seconds);
    const size_t tile_count = (size_t)map.width * (size_t)map.height;

    if (!MEMORY_SCRATCH(bodies->memory, self->tiles, tile_count) ||
        !MEMORY_SCRATCH(bodies->memory, self->indexes, grid->count) ||
        !MEMORY_SCRATCH(bodies->memory, self->in_fringe, grid->count))
        return false;
    map.tiles = memset(self->tiles, TILE_AT_REST, tile_count);
    neighbour_sort_fill_all(&bodies->sort);

    const uint32_t share = grid->count / RESTING_ROUND_STEPS + 1;
    const uint32_t first = step_number % RESTING_ROUND_STEPS * share;

    for (uint32_t index = first; index < min_u32(first + share, grid->count); index++)
        wake_about(&map, neighbour_position(grid, index));
    for (uint32_t index = 0; index < restless.count; index++)
        wake_about(&map, restless.places[index]);
    return neighbour_sort_select(&self->awake, &bodies->sort, self->indexes, list_awake(self, grid, &map));
}

void resting_merge(const resting *self, movement *bodies)
{
    const neighbours *awake = &self->awake.grid;
    neighbours *grid = &bodies->sort.grid;

    for (uint32_t index = 0; index < awake->count; index++) {
        if (self->in_fringe[index])
            continue;
        grid->x[self->indexes[index]] = awake->x[index];
        grid->y[self->indexes[index]] = awake->y[index];
    }
    grid->slack = awake->slack;
}

void resting_free(resting *self, mu_memory *memory)
{
    self->awake.memory = memory;
    neighbour_sort_free(&self->awake);
    mu_free(memory, self->indexes);
    mu_free(memory, self->in_fringe);
    mu_free(memory, self->restless);
    mu_free(memory, self->tiles);
}
