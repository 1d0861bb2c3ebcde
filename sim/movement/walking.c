/* One step of movement: load agents into columns in the grid's order, run avoidance, and store what came of it. */
#include "sim/movement/walking.h"

#include "sim/core/parallel.h"
#include "sim/movement/follow_up.h"
#include "sim/movement/progress.h"
#include "sim/movement/riding.h"
#include "sim/movement/step.h"
#include "sim/movement/strides.h"

enum {
    BATCH_BODIES = AVOIDANCE_OUTCOME_BODIES
};

static void load_range(void *context, uint32_t first, uint32_t end, uint32_t worker)
{
    walking *self = context;

    (void)worker;
    SIMD_CHOOSE(self->sort->simd, walking_load)(self, first, end);
}

static void steer_range(void *context, uint32_t first, uint32_t end, uint32_t worker)
{
    const walking *self = context;

    (void)worker;
    SIMD_CHOOSE(self->sort->simd, avoidance_steer)(&self->crowd, first, end);
    if (atomic_load_explicit(&self->has_riders, memory_order_relaxed))
        riding_steer(self->movement, &self->crowd, first, end);
}

/* ---- Storing what came of it ---- */

static inline vec2 halfway(vec2 from, vec2 to)
{
    return vec2_scale(vec2_add(from, to), 0.5F);
}

/* What a halved step's midpoints are worked out from. A copy on the stack need not be read again after each store. */
typedef struct step_view {
    const float *midway_x, *midway_y, *velocity_x, *velocity_y;
    float tick_seconds;
} step_view;

static inline step_view view_of(const walking *self)
{
    const crowd *bodies = &self->crowd;

    return (step_view){bodies->midway_x, bodies->midway_y, bodies->velocity_x, bodies->velocity_y,
                       self->movement->tick_seconds};
}

static inline vec2 midway_velocity(const step_view *step, uint32_t index)
{
    return (vec2){step->midway_x[index], step->midway_y[index]};
}

/* What pushed it is spread over both ticks. */
static inline vec2 steered_midpoint(const step_view *step, uint32_t index, vec2 from, vec2 end)
{
    const vec2 steered = {step->velocity_x[index], step->velocity_y[index]};

    return vec2_advance(halfway(from, end), vec2_subtract(midway_velocity(step, index), steered),
                        step->tick_seconds / 2);
}

static inline bool is_in_fringe(const walking *self, uint32_t index)
{
    return self->in_fringe != NULL && self->in_fringe[index];
}

/* Where an agent is after the first of a step's two ticks. */
typedef enum midpoint {
    MIDPOINT_AS_STEERED, /* on the curve of its changing velocity */
    MIDPOINT_HALFWAY,    /* something has stood in its way */
    MIDPOINT_AT_END,     /* it has gone round a corner, and halfway is in the wall */
} midpoint;

static midpoint follow_up_in_outcome(const walking *self, uint32_t first, uint32_t slot, crowd_outcome *outcome)
{
    const neighbours *grid = &self->sort->grid;
    const crowd *bodies = &self->crowd;
    const uint32_t index = first + slot;
    stepped agent = {
        .run = &self->movement->runs.items[neighbour_run(grid->entries[index])],
        .row = neighbour_row(grid->entries[index]),
        .index = index,
        .stance = bodies->stance[index],
        .from = neighbour_position(grid, index),
        .to = {bodies->moved_x[index], bodies->moved_y[index]},
        .velocity = {outcome->velocity_x[slot], outcome->velocity_y[slot]},
        .radius = grid->radius[index],
        .headway = outcome->headway[slot],
        .at_crowd = outcome->at_crowd[slot / 64] >> slot % 64 & 1,
        .pressing = outcome->pressing[slot / 64] >> slot % 64 & 1,
    };

    if (is_in_fringe(self, index))
        return MIDPOINT_AS_STEERED;
    if (!agent.run->walks) {
        if (agent.run->mobility)
            agent.run->mobility[agent.row].knock = (vec2){0, 0};
        return MIDPOINT_AS_STEERED;
    }
    follow_up(self, &agent);

    const bool hindered = agent.to.x != bodies->moved_x[index] || agent.to.y != bodies->moved_y[index];

    bodies->moved_x[index] = agent.to.x;
    bodies->moved_y[index] = agent.to.y;
    outcome->velocity_x[slot] = agent.velocity.x;
    outcome->velocity_y[slot] = agent.velocity.y;
    if (self->crowd.halved) {
        const terrain *ground = self->movement->ground;
        const bool walled = self->crowd.walled && !agent.run->flies;
        const step_view step = view_of(self);
        const vec2 middle = steered_midpoint(&step, index, agent.from, agent.to);

        if (walled && terrain_blocked(ground, halfway(agent.from, agent.to)))
            return MIDPOINT_AT_END;
        if (!terrain_contains(ground, middle) || (walled && terrain_blocked(ground, middle)))
            return MIDPOINT_HALFWAY;
    }
    return hindered ? MIDPOINT_HALFWAY : MIDPOINT_AS_STEERED;
}

/* Returns the square of the furthest that any of them has moved. */
static float store_batch(const walking *shared, uint32_t first, uint32_t count, const crowd_outcome *outcome,
                         const uint8_t *midpoints)
{
    const step_view step = view_of(shared);
    const mover_run *runs = shared->movement->runs.items;
    const uint64_t *entries = shared->sort->grid.entries + first;
    const float *from_x = shared->sort->grid.x + first, *from_y = shared->sort->grid.y + first;
    const uint8_t *in_fringe = shared->in_fringe != NULL ? shared->in_fringe + first : NULL;
    const bool halved = shared->crowd.halved;
    float *x = shared->crowd.moved_x + first, *y = shared->crowd.moved_y + first;
    float furthest = 0;

    for (uint32_t slot = 0; slot < count; slot++) {
        const mover_run *run = &runs[neighbour_run(entries[slot])];
        const uint32_t row = neighbour_row(entries[slot]);
        const vec2 from = {from_x[slot], from_y[slot]};
        const vec2 end = {x[slot], y[slot]};
        vec2 place = end;
        vec2 velocity = {outcome->velocity_x[slot], outcome->velocity_y[slot]};

        if (!run->walks || (in_fringe != NULL && in_fringe[slot]))
            continue;

        stride *own = &run->stride[row];
        vec2 *position = &run->position[row], *stored_velocity = &run->velocity[row];

        own->stayed = (from.x == end.x) & (from.y == end.y);
        if (halved) {
            own->velocity = velocity;
            if (__builtin_expect(midpoints[slot] == MIDPOINT_AS_STEERED, 1)) {
                place = steered_midpoint(&step, first + slot, from, end);
                velocity = midway_velocity(&step, first + slot);
            } else if (midpoints[slot] == MIDPOINT_HALFWAY) {
                place = halfway(from, end);
            }
            own->rest = vec2_subtract(end, place);
            x[slot] = place.x;
            y[slot] = place.y;
        }
        *position = place;
        *stored_velocity = velocity;
        furthest = max_float(furthest, vec2_distance_squared(from, place));
    }
    return furthest;
}

/* The rows that a batch will write have left the cache since they were loaded, and can come back while it is parted. */
__attribute__((always_inline)) static inline void prefetch_homes(const walking *self, uint32_t first, uint32_t count)
{
    for (uint32_t index = first; index < first + count; index += 2) {
        const mover_run *run = &self->movement->runs.items[neighbour_run(self->sort->grid.entries[index])];
        const uint32_t row = neighbour_row(self->sort->grid.entries[index]);

        if (!run->walks)
            continue;
        __builtin_prefetch(&run->stride[row], 1);
        __builtin_prefetch(&run->position[row], 1);
        __builtin_prefetch(&run->velocity[row], 1);
    }
}

__attribute__((always_inline)) static inline void prefetch_eventful(const walking *self, uint32_t first,
                                                                    const crowd_outcome *outcome)
{
    for (uint32_t word = 0; word < COUNT_OF(outcome->eventful); word++)
        for (uint64_t bits = outcome->eventful[word]; bits != 0; bits &= bits - 1) {
            const uint64_t entry = self->sort->grid.entries[first + word * 64 + (uint32_t)__builtin_ctzll(bits)];
            const mover_run *run = &self->movement->runs.items[neighbour_run(entry)];

            if (!run->walks)
                continue;
            __builtin_prefetch(&run->mobility[neighbour_row(entry)], 1);
            __builtin_prefetch(&run->goal[neighbour_row(entry)], 1);
            if (run->waypoint != NULL)
                __builtin_prefetch(&run->waypoint[neighbour_row(entry)]);
        }
}

static void finish_range(void *context, uint32_t range_first, uint32_t range_end, uint32_t worker)
{
    const walking *self = context;
    const bool outgrows_cache = self->sort->grid.count > WALKING_CACHED_BODIES;
    crowd_outcome outcome;
    float furthest = 0;

    for (uint32_t first = range_first; first < range_end; first += BATCH_BODIES) {
        const uint32_t count = min_u32(BATCH_BODIES, range_end - first);
        uint8_t midpoints[BATCH_BODIES] = {MIDPOINT_AS_STEERED};

        if (outgrows_cache)
            prefetch_homes(self, first, count);
        SIMD_CHOOSE(self->sort->simd, avoidance_finish)(&self->crowd, first, first + count, &outcome);
        if (outgrows_cache)
            prefetch_eventful(self, first, &outcome);
        for (uint32_t word = 0; word < COUNT_OF(outcome.eventful); word++)
            for (uint64_t bits = outcome.eventful[word]; bits != 0; bits &= bits - 1) {
                const uint32_t slot = word * 64 + (uint32_t)__builtin_ctzll(bits);

                midpoints[slot] = (uint8_t)follow_up_in_outcome(self, first, slot, &outcome);
            }
        furthest = max_float(furthest, store_batch(self, first, count, &outcome, midpoints));
    }
    self->furthest[worker] = max_float(self->furthest[worker], furthest);
}

/* ---- Steps ---- */

/* Moves the bodies of the step's sort, and brings its grid up to date. */
static void take_step(walking *self)
{
    neighbours *grid = &self->sort->grid;
    mu_memory *memory = self->movement->memory;
    const uint32_t workers = parallel_workers(self->sort->host);
    const crowd_passes passes = {load_range, steer_range, finish_range, self};

    atomic_store(&self->has_riders, false);
    self->crowd.grid = grid;
    self->crowd.seconds = self->movement->step_seconds;
    self->crowd.halved = walking_pairs_ticks(self->clock);
    self->crowd.walled = !terrain_is_open(self->movement->ground);
    self->crowd.contested = self->parties.several && (self->parties.mortal || self->crowd.walled);
    self->near_walls = wall_margins_for(&self->margins, self->movement->ground, self->movement->sort.grid.count);
    memset(self->furthest, 0, workers * sizeof *self->furthest);
    if (!bands_run_step(&self->crowd, &passes, &self->columns, memory, self->sort->host)) {
        grid->count = grid->class_count = 0;
        return;
    }
    for (uint32_t worker = 0; worker < workers; worker++)
        grid->slack = max_float(grid->slack, sqrtf(self->furthest[worker]));
    grid->x = self->crowd.moved_x;
    grid->y = self->crowd.moved_y;
}

static void step_those_awake(walking *self, uint32_t step_number)
{
    const bool partial = resting_choose(&self->resting, self->movement, step_number);

    self->sort = partial ? &self->resting.awake : &self->movement->sort;
    self->in_fringe = partial ? self->resting.in_fringe : NULL;
    take_step(self);
    if (partial)
        resting_merge(&self->resting, self->movement);
}

/* If so, storage is tidied then, in the lighter of a step's two ticks. */
static bool sorts_in_midstep(const walking *self)
{
    return walking_pairs_ticks(self->clock) && mu_query_count(self->searchers) > 0;
}

/* Where nobody can notice or be hurt, nobody searches the grid, so it is left empty. */
static void finish_step(walking *self)
{
    strides_finish(self->striders, self->movement->ground);
    movement_disturb(self->movement);
    if (!sorts_in_midstep(self))
        self->movement->sort.grid.count = self->movement->sort.grid.class_count = 0;
    else if (movement_sort(self->movement, true))
        movement_fill(self->movement);
}

void walking_run(void *context)
{
    walking *self = context;

    movement_evict(self->movement);
    if (walking_is_midstep(self->clock)) {
        finish_step(self);
        return;
    }
    parties_form(&self->parties, self->teams);

    const uint32_t steps = movement_step_count(self->movement->tick_seconds);
    const uint32_t steps_before = walking_pairs_ticks(self->clock) ? self->clock->tick / 2 : self->clock->tick * steps;

    for (uint32_t step = 0; step < steps; step++) {
        if (step > 0)
            navigation_step(self->navigation);
        progress_prepare(self->progress);
        if (!memory_failed(self->movement->memory) && movement_sort(self->movement, !sorts_in_midstep(self)))
            step_those_awake(self, steps_before + step);
        if (!memory_failed(self->movement->memory))
            progress_review(self->progress);
    }
}

void walking_add_fragments(mu_builder *builder)
{
    progress_add_fragment(builder);
    mu_builder_add(builder, &STRIDE, NULL);
}

walking *walking_create(mu_ecs *ecs, movement *bodies, navigation *routes, const team_table *teams,
                        const world_clock *clock)
{
    walking *self = MEMORY_NEW(bodies->memory, walking, 1);

    if (self == NULL)
        return NULL;
    *self = (walking){.movement = bodies, .navigation = routes, .teams = teams, .clock = clock};
    self->striders = strides_query(ecs, bodies->agents);
    self->searchers = mu_query_create(
        ecs, &(mu_query_def){.family = bodies->agents, .any = {&ATTENTION, &HEALTH, &COLLECTOR, &HAS_AURAS}});
    self->progress = progress_create(ecs, bodies, &self->parties, navigation_obstruction(routes));
    self->furthest = MEMORY_NEW(bodies->memory, float, parallel_workers(mu_ecs_host(ecs)));
    if (self->progress == NULL || self->furthest == NULL) {
        walking_destroy(self);
        return NULL;
    }
    return self;
}

void walking_destroy(walking *self)
{
    if (self == NULL)
        return;
    progress_destroy(self->progress);
    resting_free(&self->resting, self->movement->memory);
    wall_margins_free(&self->margins, self->movement->memory);
    crowd_memory_free(&self->columns, self->movement->memory);
    mu_free(self->movement->memory, self->furthest);
    mu_free(self->movement->memory, self);
}
