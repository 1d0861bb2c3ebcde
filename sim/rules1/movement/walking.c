/* One step of movement: load agents into columns in the grid's order, run avoidance, and store what came of it. */
#include "sim/rules1/movement/walking.h"

#include "sim/core/parallel.h"
#include "sim/rules1/movement/step.h"

enum {
    RANGE_BODIES = 2048,
    LASTING_COLUMNS = 2,
    STACK_FLOATS = 8192,
    BATCH_BODIES = AVOIDANCE_OUTCOME_BODIES
};

/* An agent that lingers on one spot. */
enum {
    LINGER_WEDGED_SECONDS = 8, /* after which it counts as wedged, if it is by a wall */
    LINGER_TURN_SECONDS = 30,  /* that it waits for itself and for each walker about it, before it gives up */
    LINGER_COMPANY_RADII = 6,
    LINGER_WEIGHINGS = 512,
};

static const float STUCK_SECONDS = 10;      /* after which an agent that resting bodies hold up makes do */
static const float PATIENCE_RETURN = 0.25F; /* a second, while nothing is in the way */
static const float KNOCK_RATE = 10;         /* a knockback dies away at this rate, a second */
static const float KNOCK_SPEED = 30;        /* metres a second, at most */
static const float KNOCK_END = 0.02F;       /* metres: the rest is taken in one step */
static const float MOST_STALL_RATE = 3;     /* seconds of being wedged that one of being pushed back counts as */
static const float WALL_REST = 0.03F;       /* of its speed: a body does not creep along a wall more slowly */

/* Only the new places outlast the step. A small world keeps the rest on the stack, which is in the cache already
 * when one thread ticks many worlds in turn. */
static bool reserve_columns(walking *self, float stack[STACK_FLOATS])
{
    crowd *bodies = &self->crowd;
    uint32_t **contacts = bodies->contacts;
    uint32_t count = self->movement->sort.grid.count;
    void *const columns[] = {&bodies->moved_x,  &bodies->moved_y,    &bodies->stance,     &bodies->place_x,
                             &bodies->place_y,  &bodies->want_x,     &bodies->want_y,     &bodies->remaining,
                             &bodies->reach,    &bodies->velocity_x, &bodies->velocity_y, &bodies->speed,
                             &bodies->cruise,   &bodies->give,       &bodies->squeeze,    &bodies->acceleration,
                             &bodies->parted_x, &bodies->parted_y,   &bodies->margin,     &bodies->flow,
                             &contacts[0],      &contacts[1],        &contacts[2],        &contacts[3],
                             &contacts[4],      &contacts[5],        &contacts[6],        &contacts[7]};

    _Static_assert(AVOIDANCE_CONTACT_COLUMNS == 8, "each is listed above");
    const uint32_t passing = COUNT_OF(columns) - LASTING_COLUMNS;
    const bool small = neighbour_column_stride(count) * passing <= STACK_FLOATS;

    if (small)
        neighbour_columns_within(stack, count, columns + LASTING_COLUMNS, passing);
    return neighbour_columns(self->movement->memory, &self->columns, count, columns,
                             small ? LASTING_COLUMNS : COUNT_OF(columns)) &&
           MEMORY_SCRATCH(self->movement->memory, self->range_slack, count / RANGE_BODIES + 1);
}

static void load_range(void *context, uint32_t first, uint32_t end, uint32_t worker)
{
    walking *self = context;

    (void)worker;
    SIMD_CHOOSE(self->movement->sort.simd, rules1_walking_load)(self, first, end);
}

static void steer_range(void *context, uint32_t first, uint32_t end, uint32_t worker)
{
    const walking *self = context;

    (void)worker;
    SIMD_CHOOSE(self->movement->sort.simd, rules1_avoidance_steer)(&self->crowd, first, end);
}

static void part_range(void *context, uint32_t first, uint32_t end, uint32_t worker)
{
    const walking *self = context;

    (void)worker;
    SIMD_CHOOSE(self->movement->sort.simd, rules1_avoidance_part)(&self->crowd, first, end);
}

/* ---- The few agents to whom more happens than a step ---- */

static inline waypoint_kind route_of(const mover_run *run, uint32_t row)
{
    return run->waypoint ? run->waypoint[row].kind : WAYPOINT_DIRECT;
}

static inline uint32_t lingered_of(const mover_run *run, uint32_t row)
{
    return run->waypoint ? run->waypoint[row].lingered : 0;
}

/* Where an agent steers. A goal off the terrain is approached as nearly as the edge allows. */
static inline vec2 target_of(const terrain *ground, const mover_run *run, uint32_t row)
{
    return route_of(run, row) == WAYPOINT_DIRECT ? terrain_clamp(ground, run->goal[row].place)
                                                 : run->waypoint[row].point;
}

/* One agent as the step leaves it. */
typedef struct {
    const mover_run *run;
    uint32_t row;
    uint32_t stance;
    vec2 from, to, velocity;
    float radius, headway;
    obstacle obstacle;
} stepped;

static vec2 take_knock(vec2 *knock, float seconds)
{
    float length = vec2_length(*knock);
    float share = length <= KNOCK_END ? 1 : min_float(min_float(KNOCK_RATE, KNOCK_SPEED / length) * seconds, 1);
    vec2 step = vec2_scale(*knock, share);

    *knock = vec2_subtract(*knock, step);
    return step;
}

/* Slides an agent along walls, which also take from its velocity, and notes whether they have it wedged. */
static void meet_walls(const walking *self, stepped *agent)
{
    const float seconds = self->movement->step_seconds;
    const vec2 step = vec2_subtract(agent->to, agent->from);
    const bool bound_through = agent->stance & STANCE_SETTLING || route_of(agent->run, agent->row) == WAYPOINT_VIA;
    float *stall = &agent->run->mobility[agent->row].stall;
    bool wedged = false;

    if ((step.x != 0 || step.y != 0 || agent->stance & STANCE_WALKING) &&
        terrain_near_wall(self->movement->ground, agent->from, agent->radius * 2 + fabsf(step.x) + fabsf(step.y))) {
        vec2 slid = terrain_slide(self->movement->ground, agent->from, agent->to, agent->radius);
        vec2 normal = vec2_unit(vec2_subtract(slid, agent->to), (vec2){0, 0});
        float full_step = agent->run->mobility[agent->row].speed * seconds;

        agent->velocity = vec2_advance(agent->velocity, normal, max_float(-vec2_dot(agent->velocity, normal), 0));
        agent->headway = min_float(agent->headway, vec2_distance(slid, agent->from) / max_float(full_step, 1e-6F));
        agent->to = slid;
        wedged = agent->stance & STANCE_WALKING && bound_through &&
                 (agent->headway < AVOIDANCE_STUCK || lingered_of(agent->run, agent->row) >= LINGER_WEDGED_SECONDS);
    }
    /* Ground lost counts too, or one that rattles to and fro would seem to be free for half of the time. */
    float rate = wedged ? clamp_float(1 - agent->headway / AVOIDANCE_STUCK, 1, MOST_STALL_RATE) : -1;
    *stall = clamp_float(*stall + rate * seconds, 0, MOBILITY_MAX_STALL);
}

static void stop_short(const terrain *ground, const stepped *agent, float distance)
{
    goal *goal = &agent->run->goal[agent->row];
    vec2 nearest = terrain_clamp(ground, goal->place);
    bool reachable = route_of(agent->run, agent->row) != WAYPOINT_DEAD_END &&
                     vec2_distance(nearest, goal->place) <= max_float(goal->reach, WALKING_LEAST_REACH);

    goal->progress = reachable ? GOAL_ARRIVED : GOAL_UNREACHABLE;
    goal->leash = distance;
    goal->patience = 0;
    goal->met_crowd = false;
}

/*
 * An agent that meets the crowd at its goal has a second to work its way in or round, and then settles against it. One
 * that anything else at rest holds up makes do after longer.
 */
static void lose_patience(const walking *self, const stepped *agent, float distance_squared)
{
    goal *goal = &agent->run->goal[agent->row];
    float near = goal->reach + agent->radius * 2;
    bool at_crowd = agent->obstacle == OBSTACLE_CROWD;
    bool nearly_there = distance_squared < near * near && route_of(agent->run, agent->row) != WAYPOINT_VIA;
    bool stuck = goal->kind == GOAL_GO && (agent->obstacle == OBSTACLE_RESTING || nearly_there) &&
                 agent->headway < AVOIDANCE_STUCK && agent->run->mobility[agent->row].pace > 0;

    goal->met_crowd |= at_crowd;

    float rate = goal->met_crowd ? 1 : stuck ? 1 / STUCK_SECONDS : -PATIENCE_RETURN;
    goal->patience = clamp_float(goal->patience + rate * self->movement->step_seconds, 0, 1);
    if (goal->patience < 1 || !(at_crowd || stuck))
        return;

    bool as_near_as_may_be = goal->met_crowd || nearly_there;
    stop_short(self->movement->ground, agent, sqrtf(distance_squared) + agent->radius * 2);
    if (!as_near_as_may_be)
        goal->progress = GOAL_UNREACHABLE;
}

/* Whether it has long been wedged in a gap that is too narrow for it, where it was spawned, pushed or walled in. */
static bool is_trapped(const terrain *ground, const stepped *agent)
{
    const float squeezed = agent->radius * 0.75F;

    return agent->run->mobility[agent->row].stall == MOBILITY_MAX_STALL &&
           terrain_clearance(ground, agent->to, squeezed) < squeezed;
}

typedef struct {
    const uint32_t *stance;
    uint32_t walkers;
} walker_count;

static bool count_walker(void *context, uint32_t index)
{
    walker_count *near = context;

    near->walkers += (near->stance[index] & STANCE_WALKING) != 0;
    return true;
}

/* Whether it has got nowhere for longer than a queue of the walkers about it would explain. */
static bool has_lingered_too_long(const walking *self, const stepped *agent)
{
    const uint32_t seconds = lingered_of(agent->run, agent->row);
    walker_count near = {self->crowd.stance, 0};

    if (seconds == 0 || seconds % LINGER_TURN_SECONDS != 0 || agent->run->goal[agent->row].kind != GOAL_GO)
        return false;
    neighbours_touching_among(&self->movement->sort.grid, agent->from, agent->radius * LINGER_COMPANY_RADII,
                              LINGER_WEIGHINGS, count_walker, &near);
    return seconds >= LINGER_TURN_SECONDS * near.walkers;
}

static inline void judge_progress(const walking *self, const stepped *agent)
{
    goal *goal = &agent->run->goal[agent->row];
    const waypoint_kind route = route_of(agent->run, agent->row);
    const bool last_stretch = route == WAYPOINT_DIRECT || route == WAYPOINT_DEAD_END;
    const float reach = max_float(goal->reach, WALKING_LEAST_REACH);
    const vec2 target = last_stretch ? target_of(self->movement->ground, agent->run, agent->row) : goal->place;
    const float distance_squared = vec2_distance_squared(agent->to, target);

    if (goal->progress != GOAL_UNDER_WAY) {
        if (goal->kind != GOAL_GO && distance_squared > goal->leash * goal->leash) {
            goal->progress = GOAL_UNDER_WAY;
            /* Holders that shoved their way back in would push others out, who would do the same for ever. */
            goal->patience = goal->kind == GOAL_HOLD ? 1 : 0;
        }
    } else if (last_stretch && distance_squared <= reach * reach) {
        stop_short(self->movement->ground, agent, goal->kind == GOAL_HOLD ? reach + agent->radius * 0.1F : reach);
    } else if (is_trapped(self->movement->ground, agent) || has_lingered_too_long(self, agent)) {
        stop_short(self->movement->ground, agent, sqrtf(distance_squared) + agent->radius * 2);
        goal->progress = GOAL_UNREACHABLE;
        agent->run->mobility[agent->row].stall = 0;
    } else if (agent->stance & STANCE_SETTLING) {
        if (goal->kind == GOAL_GO && agent->run->mobility[agent->row].speed == 0)
            goal->progress = GOAL_UNREACHABLE;
        else if (goal->patience > 0 || agent->obstacle != OBSTACLE_NONE || agent->headway < AVOIDANCE_STUCK)
            lose_patience(self, agent, distance_squared);
    }
}

/* Whether a wall, or the terrain's edge, has undone all but a trace of the push on an agent that stands. */
static bool rests_against_wall(const stepped *agent, vec2 unhindered, float seconds)
{
    return !(agent->stance & STANCE_WALKING) && !vec2_equal(agent->to, unhindered) &&
           vec2_distance(agent->to, agent->from) < agent->run->mobility[agent->row].speed * (WALL_REST * seconds);
}

/* A velocity, with each part reversed that runs against the push of a wall. */
static vec2 bounced(vec2 velocity, vec2 push)
{
    return (vec2){velocity.x * push.x < 0 ? -velocity.x : velocity.x,
                  velocity.y * push.y < 0 ? -velocity.y : velocity.y};
}

static void follow_up(const walking *self, stepped *agent)
{
    const mover_run *run = agent->run;
    mobility *mobility = &run->mobility[agent->row];
    const bool knocked = mobility->knock.x != 0 || mobility->knock.y != 0;

    if (knocked)
        agent->to = vec2_add(agent->to, take_knock(&mobility->knock, self->movement->step_seconds));
    const vec2 unhindered = agent->to, velocity = agent->velocity;
    if (!vec2_equal(agent->to, agent->from) || agent->stance & STANCE_WALKING)
        agent->to = terrain_clamp(self->movement->ground, agent->to);
    if (self->crowd.walled)
        meet_walls(self, agent);
    else
        mobility->stall = 0;
    if (agent->stance & STANCE_PILED)
        agent->velocity = bounced(velocity, vec2_subtract(agent->to, unhindered));
    else if (!knocked && rests_against_wall(agent, unhindered, self->movement->step_seconds))
        agent->to = agent->from;
    if (run->goal[agent->row].kind != GOAL_NONE)
        judge_progress(self, agent);
}

static void follow_up_in_outcome(const walking *self, uint32_t first, uint32_t slot, crowd_outcome *outcome)
{
    const neighbours *grid = &self->movement->sort.grid;
    const crowd *bodies = &self->crowd;
    const uint32_t index = first + slot;
    stepped agent = {
        .run = &self->movement->runs.items[neighbour_run(grid->entries[index])],
        .row = neighbour_row(grid->entries[index]),
        .stance = bodies->stance[index],
        .from = neighbour_position(grid, index),
        .to = {bodies->moved_x[index], bodies->moved_y[index]},
        .velocity = {outcome->velocity_x[slot], outcome->velocity_y[slot]},
        .radius = grid->radius[index],
        .headway = outcome->headway[slot],
        .obstacle = outcome->obstacle[slot],
    };

    if (!agent.run->walks) {
        if (agent.run->mobility)
            agent.run->mobility[agent.row].knock = (vec2){0, 0};
        return;
    }
    follow_up(self, &agent);
    bodies->moved_x[index] = agent.to.x;
    bodies->moved_y[index] = agent.to.y;
    outcome->velocity_x[slot] = agent.velocity.x;
    outcome->velocity_y[slot] = agent.velocity.y;
    outcome->furthest = max_float(outcome->furthest, vec2_distance(agent.from, agent.to));
}

/* ---- Everybody ---- */

static void store_batch(const walking *self, uint32_t first, uint32_t count, const crowd_outcome *outcome)
{
    const mover_run *runs = self->movement->runs.items;
    const uint64_t *entries = self->movement->sort.grid.entries + first;
    const float *x = self->crowd.moved_x + first;
    const float *y = self->crowd.moved_y + first;

    for (uint32_t slot = 0; slot < count; slot++) {
        const mover_run *run = &runs[neighbour_run(entries[slot])];
        uint32_t row = neighbour_row(entries[slot]);

        if (run->walks) {
            run->position[row] = (vec2){x[slot], y[slot]};
            run->velocity[row] = (vec2){outcome->velocity_x[slot], outcome->velocity_y[slot]};
        }
    }
}

static void finish_range(void *context, uint32_t range_first, uint32_t range_end, uint32_t worker)
{
    const walking *self = context;
    crowd_outcome outcome;
    float furthest = 0;

    (void)worker;
    for (uint32_t first = range_first; first < range_end; first += BATCH_BODIES) {
        uint32_t count = min_u32(BATCH_BODIES, range_end - first);

        SIMD_CHOOSE(self->movement->sort.simd, rules1_avoidance_finish)(&self->crowd, first, first + count, &outcome);
        for (uint32_t word = 0; word < COUNT_OF(outcome.eventful); word++)
            for (uint64_t bits = outcome.eventful[word]; bits != 0; bits &= bits - 1)
                follow_up_in_outcome(self, first, word * 64 + (uint32_t)__builtin_ctzll(bits), &outcome);
        store_batch(self, first, count, &outcome);
        furthest = max_float(furthest, outcome.furthest);
    }
    self->range_slack[range_first / RANGE_BODIES] = furthest;
}

/* Moves every body that has been sorted, and brings the grid up to date. */
static void take_step(walking *self)
{
    static parallel_range_task *const PASSES[] = {load_range, steer_range, part_range, finish_range};
    neighbours *grid = &self->movement->sort.grid;
    float furthest = 0;
    _Alignas(MEMORY_CACHE_LINE) float stack[STACK_FLOATS];

    if (!reserve_columns(self, stack)) {
        grid->count = grid->class_count = 0;
        return;
    }
    self->crowd.grid = grid;
    self->crowd.seconds = self->movement->step_seconds;
    self->crowd.walled = !terrain_is_open(self->movement->ground);
    for (size_t pass = 0; pass < COUNT_OF(PASSES); pass++)
        parallel_ranges(self->movement->sort.host, grid->count, RANGE_BODIES, PASSES[pass], self);

    for (uint32_t range = 0; range * RANGE_BODIES < grid->count; range++)
        furthest = max_float(furthest, self->range_slack[range]);
    grid->slack = furthest;
    grid->x = self->crowd.moved_x;
    grid->y = self->crowd.moved_y;
}

void rules1_walking_run(void *context)
{
    walking *self = context;

    for (uint32_t step = 0; step < movement_step_count(self->movement->tick_seconds); step++) {
        if (step > 0)
            rules1_navigation_step(self->navigation);
        if (movement_sort(self->movement, true))
            take_step(self);
    }
}

walking *rules1_walking_create(movement *bodies, navigation *routes)
{
    walking *self = MEMORY_NEW(bodies->memory, walking, 1);

    if (self != NULL)
        *self = (walking){.movement = bodies, .navigation = routes};
    return self;
}

void rules1_walking_destroy(walking *self)
{
    if (self == NULL)
        return;
    mu_free(self->movement->memory, self->columns);
    mu_free(self->movement->memory, self->range_slack);
    mu_free(self->movement->memory, self);
}
