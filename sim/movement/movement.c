#include "sim/movement/movement.h"

#include "sim/movement/bodies.h"

enum {
    TIDY_INTERVAL_TICKS = 120,
    TIDY_SPREAD = 16384, /* bodies: a chunk that is spread over fewer stays in the cache while they are stepped */
};

_Static_assert((int)MU_CHUNK_ROWS <= (int)BODY_RUN_MAX, "a chunk is one run of the sort");

mobility mobility_make(float speed, float acceleration, float turn_degrees_per_second, float tick_seconds)
{
    vec2 half_turn =
        vec2_from_degrees(min_float(turn_degrees_per_second * movement_step_seconds(tick_seconds), 180) / 2);
    float turn = half_turn.x * MOBILITY_MAX_TURN > half_turn.y ? half_turn.y / half_turn.x : MOBILITY_MAX_TURN;

    return (mobility){
        .speed = speed, .acceleration = acceleration, .turn = min_float(turn, MOBILITY_MAX_TURN), .pace = 1};
}

void movement_add_fragments(mu_builder *builder, mobility settings)
{
    mu_builder_add(builder, &GOAL, NULL);
    mu_builder_add(builder, &WAYPOINT, NULL);
    mu_builder_add(builder, &GAZE, NULL);
    mu_builder_add(builder, &MOBILITY, &settings);
}

static void list_run(mu_chunk *chunk)
{
    movement *self = chunk->context;
    bool thrown = mu_chunk_has(chunk, &FLIGHT);
    mover_run movers = {
        .position = mu_chunk_write(chunk, &POSITION),
        .velocity = mu_chunk_write(chunk, &VELOCITY),
        .facing = mu_chunk_write(chunk, &FACING),
        .mass = mu_chunk_read(chunk, &MASS),
        .flies = mu_chunk_has(chunk, &ALTITUDE),
        .driven = mu_chunk_has(chunk, &DRIVEN),
        .mortal = mu_chunk_has(chunk, &HEALTH),
        .goal = mu_chunk_write(chunk, &GOAL),
        .mobility = mu_chunk_write(chunk, &MOBILITY),
        .waypoint = self->routed ? mu_chunk_read(chunk, &WAYPOINT) : NULL,
        .gaze = mu_chunk_read(chunk, &GAZE),
    };
    body_run bodies = {.count = chunk->count,
                       .position = movers.position,
                       .radius = mu_chunk_read(chunk, &RADIUS),
                       .id = chunk->ids,
                       .team = mu_chunk_read(chunk, &TEAM),
                       .aloft = thrown || movers.flies};

    movers.walks = movers.mobility && !thrown && !movers.driven;
    self->sort.grid.has_flyers |= movers.flies && chunk->count > 0;
    movers.stride = movers.walks ? mu_chunk_write(chunk, &STRIDE) : NULL;
    if (chunk->count > 0 && LIST_PUSH(self->memory, &self->runs, movers) &&
        !LIST_PUSH(self->memory, &self->sort.runs, bodies))
        self->runs.count--;
}

static bool sort_bodies(movement *self)
{
    self->runs.count = self->sort.runs.count = 0;
    self->sort.grid.has_flyers = false;
    self->routed = !terrain_is_plain(self->ground) || mu_query_count(self->detoured) > 0;
    mu_query_each(self->bodies, list_run, self);
    return neighbour_sort_run(&self->sort) && self->sort.grid.count > 0;
}

/* How many of the grid's bodies lie between a chunk's first and its last, on average. */
static uint32_t storage_spread(const neighbour_sort *sort)
{
    const neighbours *grid = &sort->grid;
    uint64_t total = 0;

    for (const body_run *run = sort->runs.items; run < sort->runs.items + sort->runs.count; run++)
        total += (uint64_t)run->count * (grid->bucket_first[(run->greatest_key >> grid->bucket_shift) + 1] -
                                         grid->bucket_first[run->least_key >> grid->bucket_shift]);
    return (uint32_t)(total / grid->count);
}

static void write_storage_keys(const mu_chunk *chunk, uint32_t *keys)
{
    const neighbours *grid = chunk->context;
    const vec2 *position = mu_chunk_read(chunk, &POSITION);
    const size_class *commonest = grid->classes;

    for (uint32_t index = 1; index < grid->class_count; index++)
        if (grid->classes[index].count > commonest->count)
            commonest = &grid->classes[index];
    for (uint32_t row = 0; row < chunk->count; row++)
        keys[row] = neighbour_key(grid, commonest, position[row]);
}

/* A large world runs from the cache only while those who stand together are stored together. */
static bool tidy_storage(movement *self)
{
    if (self->sort.grid.count <= TIDY_SPREAD || self->ticks_since_tidy++ % TIDY_INTERVAL_TICKS != 0 ||
        storage_spread(&self->sort) <= max_u32(TIDY_SPREAD, self->tidy_spread * 2))
        return true;
    mu_family_sort(self->agents, write_storage_keys, &self->sort.grid);
    if (!sort_bodies(self))
        return false;
    self->tidy_spread = storage_spread(&self->sort);
    return true;
}

bool movement_sort(movement *self, bool may_tidy)
{
    movement_disturb(self);
    return sort_bodies(self) && (!may_tidy || tidy_storage(self));
}

void movement_fill(movement *self)
{
    neighbour_sort_fill_all(&self->sort);
    self->surveyed = true;
}

const neighbours *movement_grid(const movement *self)
{
    return &self->sort.grid;
}

const neighbours *movement_survey(movement *self)
{
    if (!self->surveyed && sort_bodies(self))
        neighbour_sort_fill_all(&self->sort);
    self->surveyed = true;
    return &self->sort.grid;
}

static void outdate(movement *self)
{
    self->surveyed = false;
    atomic_fetch_add_explicit(&self->version, 1, memory_order_relaxed);
}

uint32_t movement_version(const movement *self)
{
    return atomic_load_explicit(&self->version, memory_order_relaxed);
}

void movement_disturb(movement *self)
{
    outdate(self);
    eviction_forget(&self->eviction);
}

static void on_bodies_made(void *context, const uint32_t *ids, uint32_t count)
{
    movement *self = context;

    outdate(self);
    eviction_note_newcomers(&self->eviction, ids, count);
}

static void on_bodies_gone(void *context, const uint32_t *ids, uint32_t count)
{
    (void)ids;
    (void)count;
    outdate(context);
}

static void on_terrain_changed(void *context, cell_box cells, bool closed)
{
    if (closed)
        eviction_note_closure(&((movement *)context)->eviction, cells);
}

void movement_evict(movement *self)
{
    if (!self->eviction.is_due)
        return;
    if (eviction_run(&self->eviction))
        outdate(self);
    terrain_forget_closing(self->ground);
}

static void watch_bodies(mu_ecs *ecs, movement *self)
{
    static const mu_change CHANGES[] = {MU_ON_CREATE, MU_ON_DESTROY};

    for (size_t index = 0; index < COUNT_OF(CHANGES); index++)
        mu_ecs_add_observer(
            ecs, &(mu_observer_def){.name = "movement",
                                    .family = self->agents,
                                    .change = CHANGES[index],
                                    .notify = CHANGES[index] == MU_ON_CREATE ? on_bodies_made : on_bodies_gone,
                                    .context = self});
    terrain_listen(self->ground, (terrain_listener){on_terrain_changed, self});
}

movement *movement_create(mu_ecs *ecs, mu_family *agents, terrain *ground, float tick_seconds, float step_seconds,
                          simd_level simd)
{
    movement *self = MEMORY_NEW(mu_ecs_memory(ecs), movement, 1);

    if (!self)
        return NULL;
    *self = (movement){.memory = mu_ecs_memory(ecs),
                       .agents = agents,
                       .ground = ground,
                       .tick_seconds = tick_seconds,
                       .step_seconds = step_seconds};
    self->sort = (neighbour_sort){.memory = self->memory, .host = mu_ecs_host(ecs), .simd = simd_available(simd)};
    MU_ADD_ELEMENTS(ecs, &GOAL, &WAYPOINT, &MOBILITY, &GAZE, &FLIGHT, &ALTITUDE, &BREACH, &DRIVEN, &DETOUR, &HEALTH,
                    &STRIDE);
    self->detoured = mu_query_create(ecs, &(mu_query_def){.family = agents, .all = {&DETOUR}});
    self->bodies = mu_query_create(ecs, &(mu_query_def){.family = agents,
                                                        .read = {&RADIUS, &MASS, &TEAM},
                                                        .write = {&POSITION, &VELOCITY, &FACING},
                                                        .optional_read = {&WAYPOINT, &GAZE},
                                                        .optional_write = {&GOAL, &MOBILITY, &STRIDE}});
    self->eviction = (eviction){ground, agents, self->bodies};
    memory_add_scratch_list(self->memory, &self->eviction.occupied);
    watch_bodies(ecs, self);
    return self;
}

void movement_destroy(movement *self)
{
    if (!self)
        return;
    eviction_free(&self->eviction);
    neighbour_sort_free(&self->sort);
    LIST_FREE(self->memory, &self->runs);
    mu_free(self->memory, self);
}
