/* One tick of movement: load agents into columns in the grid's order, run avoidance, and store what came of it. */
#include "sim/agents/movement_internal.h"

#include "sim/core/parallel.h"

enum {
    RANGE_BODIES = 2048,
    BATCH_BODIES = AVOIDANCE_OUTCOME_BODIES
};

static const float LEAST_REACH = 0.01F;     /* metres */
static const float STUCK = 0.1F;            /* making good less than this share of its pace is getting nowhere */
static const float STUCK_SECONDS = 10;      /* after which an agent that resting bodies hold up makes do */
static const float PATIENCE_RETURN = 0.25F; /* a second, while nothing is in the way */
static const float SQUEEZE_DELAY = 1;       /* seconds of being wedged */
static const float KNOCK_RATE = 10;         /* a knockback dies away at this rate, a second */
static const float KNOCK_SPEED = 30;        /* metres a second, at most */
static const float KNOCK_END = 0.02F;       /* metres: the rest is taken in one step */

static bool reserve_columns(movement *self)
{
    crowd *bodies = &self->crowd;
    uint32_t count = self->sort.grid.count;
    void *const columns[] = {&bodies->stance,     &bodies->place_x,      &bodies->place_y, &bodies->want_x,
                             &bodies->want_y,     &bodies->remaining,    &bodies->reach,   &bodies->velocity_x,
                             &bodies->velocity_y, &bodies->speed,        &bodies->cruise,  &bodies->give,
                             &bodies->squeeze,    &bodies->acceleration, &bodies->moved_x, &bodies->moved_y,
                             &bodies->parted_x,   &bodies->parted_y};

    self->columns = neighbour_columns(self->memory, self->columns, count, columns, COUNT_OF(columns));
    return self->columns && MEMORY_SCRATCH(self->memory, self->range_slack, count / RANGE_BODIES + 1) &&
           MEMORY_SCRATCH(self->memory, bodies->contacts, (size_t)(count + NEIGHBOURS_GROUP) * AVOIDANCE_CONTACT_WORDS);
}

/* ---- Loading ---- */

static inline waypoint_kind route_of(const mover_run *run, uint32_t row)
{
    return run->waypoint ? run->waypoint[row].kind : WAYPOINT_DIRECT;
}

/* Where an agent steers. A goal off the terrain is approached as nearly as the edge allows. */
static inline vec2 target_of(const terrain *ground, const mover_run *run, uint32_t row)
{
    return route_of(run, row) == WAYPOINT_DIRECT ? terrain_clamp(ground, run->goal[row].place)
                                                 : run->waypoint[row].point;
}

static inline uint32_t stance_of(const goal *aim, waypoint_kind route)
{
    static const uint8_t UNDER_WAY[] = {
        [GOAL_GO] = STANCE_WALKING | STANCE_SETTLING,
        [GOAL_HOLD] = STANCE_WALKING | STANCE_SETTLING,
        [GOAL_CHASE] = STANCE_WALKING,
        [GOAL_MARCH] = STANCE_WALKING | STANCE_IN_RANKS,
    };

    if (aim->progress != GOAL_UNDER_WAY)
        return STANCE_SETTLED;
    return route == WAYPOINT_WAIT ? 0 : UNDER_WAY[aim->kind];
}

static inline void load_walker(const crowd *bodies, const terrain *ground, uint32_t index, const mover_run *run,
                               uint32_t row)
{
    const goal aim = run->goal[row];
    const mobility legs = run->mobility[row];
    const waypoint_kind route = route_of(run, row);
    const vec2 toward = vec2_subtract(target_of(ground, run, row), run->position[row]);
    const vec2 velocity = run->velocity[row];
    const float reach = max_float(aim.reach, LEAST_REACH);
    float remaining = -reach;

    if (route == WAYPOINT_VIA)
        remaining = max_float(run->waypoint[row].beyond - reach, 0);
    bodies->stance[index] = stance_of(&aim, route);
    bodies->place_x[index] = aim.place.x;
    bodies->place_y[index] = aim.place.y;
    bodies->want_x[index] = toward.x;
    bodies->want_y[index] = toward.y;
    bodies->remaining[index] = remaining;
    bodies->reach[index] = reach;
    bodies->velocity_x[index] = velocity.x;
    bodies->velocity_y[index] = velocity.y;
    bodies->speed[index] = legs.speed;
    bodies->cruise[index] = legs.speed * legs.pace;
    bodies->acceleration[index] = legs.acceleration;
    bodies->give[index] = run->mass[row];
    if (bodies->walled)
        bodies->squeeze[index] = max_float(legs.stall - SQUEEZE_DELAY, 0) / (MOVEMENT_MAX_STALL - SQUEEZE_DELAY);
}

static void load_fixture(const crowd *bodies, uint32_t index, vec2 position)
{
    float *const unused[] = {bodies->want_x,     bodies->want_y,       bodies->remaining, bodies->reach,
                             bodies->velocity_x, bodies->velocity_y,   bodies->speed,     bodies->cruise,
                             bodies->give,       bodies->acceleration, bodies->squeeze};

    bodies->stance[index] = STANCE_SETTLED;
    bodies->place_x[index] = position.x;
    bodies->place_y[index] = position.y;
    for (size_t column = 0; column < COUNT_OF(unused); column++)
        unused[column][index] = 0;
}

static void load_range(void *context, uint32_t range_first, uint32_t range_end, uint32_t worker)
{
    movement *self = context;
    const crowd bodies = self->crowd;
    const uint64_t *entries = self->sort.grid.entries;

    (void)worker;
    for (uint32_t first = range_first; first < range_end; first += BATCH_BODIES) {
        uint32_t end = min_u32(first + BATCH_BODIES, range_end);

        neighbour_sort_fill(&self->sort, first, end);
        for (uint32_t index = first; index < end; index++) {
            const mover_run *run = &self->runs.items[neighbour_run(entries[index])];
            uint32_t row = neighbour_row(entries[index]);

            if (run->walks)
                load_walker(&bodies, self->ground, index, run, row);
            else
                load_fixture(&self->crowd, index, run->position[row]);
        }
        SIMD_CHOOSE(self->sort.simd, avoidance_aim)(&self->crowd, first, end);
    }
}

static void steer_range(void *context, uint32_t first, uint32_t end, uint32_t worker)
{
    const movement *self = context;

    (void)worker;
    SIMD_CHOOSE(self->sort.simd, avoidance_steer)(&self->crowd, first, end);
}

static void part_range(void *context, uint32_t first, uint32_t end, uint32_t worker)
{
    const movement *self = context;

    (void)worker;
    SIMD_CHOOSE(self->sort.simd, avoidance_part)(&self->crowd, first, end);
}

/* ---- Storing ---- */

/* One agent as the step leaves it. */
typedef struct stepped {
    const mover_run *run;
    uint32_t row;
    uint32_t stance;
    vec2 from, to, velocity, heading;
    float radius, headway;
    obstacle obstacle;
} stepped;

static inline void turn_toward(vec2 *facing, vec2 way, float turn)
{
    const vec2 now = *facing;
    const float squared = turn * turn;

    if (vec2_dot(now, way) * (1 + squared) >= 1 - squared)
        *facing = way;
    else
        *facing =
            vec2_unit(vec2_rotate(now, (vec2){1 - squared, vec2_cross(now, way) < 0 ? -2 * turn : 2 * turn}), way);
}

static inline void turn_at_rest(const mover_run *run, uint32_t row)
{
    vec2 way = run->gaze[row];

    if (way.x == 0 && way.y == 0 && run->goal[row].kind == GOAL_CHASE)
        way = vec2_subtract(run->goal[row].place, run->position[row]);

    float length = vec2_length(way);
    if (length > 1e-6F)
        turn_toward(&run->facing[row], vec2_scale(way, 1 / length), run->mobility[row].turn);
}

static vec2 take_knock(vec2 *knock, float seconds)
{
    float length = vec2_length(*knock);
    float share = length <= KNOCK_END ? 1 : min_float(min_float(KNOCK_RATE, KNOCK_SPEED / length) * seconds, 1);
    vec2 step = vec2_scale(*knock, share);

    *knock = vec2_subtract(*knock, step);
    return step;
}

/* Slides an agent along walls, which also take from its velocity, and notes whether they have it wedged. */
static void meet_walls(const movement *self, stepped *agent)
{
    const float seconds = self->tick_seconds;
    const vec2 step = vec2_subtract(agent->to, agent->from);
    const bool bound_through = agent->stance & STANCE_SETTLING || route_of(agent->run, agent->row) == WAYPOINT_VIA;
    float *stall = &agent->run->mobility[agent->row].stall;
    bool wedged = false;

    if ((step.x != 0 || step.y != 0 || agent->stance & STANCE_WALKING) &&
        terrain_near_wall(self->ground, agent->from, agent->radius * 2 + fabsf(step.x) + fabsf(step.y))) {
        vec2 slid = terrain_slide(self->ground, agent->from, agent->to, agent->radius);
        vec2 normal = vec2_unit(vec2_subtract(slid, agent->to), (vec2){0, 0});
        float full_step = agent->run->mobility[agent->row].speed * seconds;

        agent->velocity = vec2_advance(agent->velocity, normal, max_float(-vec2_dot(agent->velocity, normal), 0));
        agent->headway = min_float(agent->headway, vec2_distance(slid, agent->from) / max_float(full_step, 1e-6F));
        agent->to = slid;
        wedged = agent->stance & STANCE_WALKING && bound_through && agent->headway < STUCK;
    }
    *stall = clamp_float(*stall + (wedged ? seconds : -seconds), 0, MOVEMENT_MAX_STALL);
}

static void stop_short(const terrain *ground, const stepped *agent, float distance)
{
    goal *aim = &agent->run->goal[agent->row];
    vec2 nearest = terrain_clamp(ground, aim->place);
    bool reachable = route_of(agent->run, agent->row) != WAYPOINT_DEAD_END &&
                     vec2_distance(nearest, aim->place) <= max_float(aim->reach, LEAST_REACH);

    aim->progress = reachable ? GOAL_ARRIVED : GOAL_UNREACHABLE;
    aim->leash = distance;
    aim->patience = 0;
}

/* An agent makes do after a second against the crowd at its goal, or after longer against anything else at rest. */
static void lose_patience(const movement *self, const stepped *agent, float distance_squared)
{
    goal *aim = &agent->run->goal[agent->row];
    float near = aim->reach + agent->radius * 2;
    bool held_up = agent->obstacle == OBSTACLE_RESTING ||
                   (distance_squared < near * near && route_of(agent->run, agent->row) != WAYPOINT_VIA);
    float rate = -PATIENCE_RETURN;

    if (agent->obstacle == OBSTACLE_CROWD)
        rate = 1;
    else if (aim->kind == GOAL_GO && held_up && agent->headway < STUCK && agent->run->mobility[agent->row].pace > 0)
        rate = 1 / STUCK_SECONDS;
    aim->patience = clamp_float(aim->patience + rate * self->tick_seconds, 0, 1);
    if (aim->patience < 1)
        return;
    stop_short(self->ground, agent, sqrtf(distance_squared) + agent->radius * 2);
    if (agent->obstacle != OBSTACLE_CROWD && distance_squared >= near * near)
        aim->progress = GOAL_UNREACHABLE;
}

static inline void judge_progress(const movement *self, const stepped *agent)
{
    goal *aim = &agent->run->goal[agent->row];
    const waypoint_kind route = route_of(agent->run, agent->row);
    const bool last_leg = route == WAYPOINT_DIRECT || route == WAYPOINT_DEAD_END;
    const float reach = max_float(aim->reach, LEAST_REACH);
    const vec2 target = last_leg ? target_of(self->ground, agent->run, agent->row) : aim->place;
    const float distance_squared = vec2_distance_squared(agent->to, target);

    if (aim->progress != GOAL_UNDER_WAY) {
        if (aim->kind != GOAL_GO && distance_squared > aim->leash * aim->leash)
            aim->progress = GOAL_UNDER_WAY;
    } else if (last_leg && distance_squared <= reach * reach) {
        stop_short(self->ground, agent, aim->kind == GOAL_HOLD ? reach + agent->radius * 0.1F : reach);
    } else if (agent->stance & STANCE_SETTLING) {
        if (aim->kind == GOAL_GO && agent->run->mobility[agent->row].speed == 0)
            aim->progress = GOAL_UNREACHABLE;
        else if (aim->patience > 0 || agent->obstacle != OBSTACLE_NONE || agent->headway < STUCK)
            lose_patience(self, agent, distance_squared);
    }
}

static inline void store_walker(const movement *self, stepped *agent)
{
    const mover_run *run = agent->run;
    const uint32_t row = agent->row;
    mobility *legs = &run->mobility[row];

    if (legs->knock.x != 0 || legs->knock.y != 0)
        agent->to = vec2_add(agent->to, take_knock(&legs->knock, self->tick_seconds));
    if (!terrain_contains(self->ground, agent->to) || agent->stance & STANCE_WALKING)
        agent->to = terrain_clamp(self->ground, agent->to);
    if (self->crowd.walled)
        meet_walls(self, agent);
    run->position[row] = agent->to;
    run->velocity[row] = agent->velocity;
    if (run->goal[row].kind != GOAL_NONE)
        judge_progress(self, agent);
    if (!(agent->stance & STANCE_WALKING))
        turn_at_rest(run, row);
    else if (vec2_dot(agent->heading, agent->heading) > 0.99F)
        turn_toward(&run->facing[row], agent->heading, legs->turn);
}

/* Returns the square of the furthest that one of them moved. */
static float store_batch(const movement *self, uint32_t first, uint32_t end, const crowd_outcome *outcome)
{
    const neighbours *grid = &self->sort.grid;
    const crowd *bodies = &self->crowd;
    float furthest = 0;

    for (uint32_t index = first, slot = 0; index < end; index++, slot++) {
        const mover_run *run = &self->runs.items[neighbour_run(grid->entries[index])];
        uint32_t row = neighbour_row(grid->entries[index]);

        if (!run->walks) {
            if (run->mobility) {
                run->mobility[row].knock = (vec2){0, 0};
                turn_at_rest(run, row);
            }
            continue;
        }
        stepped agent = {
            .run = run,
            .row = row,
            .stance = bodies->stance[index],
            .from = run->position[row],
            .to = {bodies->moved_x[index], bodies->moved_y[index]},
            .velocity = {outcome->velocity_x[slot], outcome->velocity_y[slot]},
            .heading = {outcome->heading_x[slot], outcome->heading_y[slot]},
            .radius = grid->radius[index],
            .headway = outcome->headway[slot],
            .obstacle = outcome->obstacle[slot],
        };
        store_walker(self, &agent);
        bodies->moved_x[index] = agent.to.x;
        bodies->moved_y[index] = agent.to.y;
        furthest = max_float(furthest, vec2_distance_squared(agent.from, agent.to));
    }
    return furthest;
}

static void finish_range(void *context, uint32_t range_first, uint32_t range_end, uint32_t worker)
{
    const movement *self = context;
    crowd_outcome outcome;
    float furthest = 0;

    (void)worker;
    for (uint32_t first = range_first; first < range_end; first += BATCH_BODIES) {
        uint32_t end = min_u32(first + BATCH_BODIES, range_end);

        SIMD_CHOOSE(self->sort.simd, avoidance_finish)(&self->crowd, first, end, &outcome);
        furthest = max_float(furthest, store_batch(self, first, end, &outcome));
    }
    self->range_slack[range_first / RANGE_BODIES] = furthest;
}

void movement_step(movement *self)
{
    static parallel_range_task *const PASSES[] = {load_range, steer_range, part_range, finish_range};
    neighbours *grid = &self->sort.grid;
    float furthest = 0;

    if (!reserve_columns(self)) {
        grid->count = grid->class_count = 0;
        return;
    }
    self->crowd.grid = grid;
    self->crowd.seconds = self->tick_seconds;
    self->crowd.walled = !terrain_is_open(self->ground);
    for (size_t pass = 0; pass < COUNT_OF(PASSES); pass++)
        parallel_ranges(self->sort.host, grid->count, RANGE_BODIES, PASSES[pass], self);

    for (uint32_t range = 0; range * RANGE_BODIES < grid->count; range++)
        furthest = max_float(furthest, self->range_slack[range]);
    grid->slack = sqrtf(furthest);
    grid->x = self->crowd.moved_x;
    grid->y = self->crowd.moved_y;
}
