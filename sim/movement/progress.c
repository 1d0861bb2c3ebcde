#include "sim/movement/progress.h"

#include "sim/core/worker_lists.h"
#include "sim/space/terrain/relief.h"

enum {
    REVIEWS_A_SECOND = 2,
    SPOT_RADII = 4,     /* an agent that gets no further than this, and its stopping distance, is on one spot */
    COMPANY_RADII = 6,  /* walkers within this share its queue, or are what it makes way for */
    BARRIER_RADII = 24, /* within which it takes those who stand for part of what bars its way */
    RETURN_RADII = 16,  /* one that was carried further does not walk back */
    MOST_WEIGHINGS = 512,
    MOST_QUEUE_COST = 32,
    MOST_BARRIERS = 256, /* agents who mark one in a review */
};

/* Seconds. */
static const float JAM_SECONDS = 2;    /* on one spot, after which an agent is held up */
static const float PRESS_SECONDS = 5;  /* the same for a chaser in a queue, since the press of any fight is as slow */
static const float PATIENCE = 10;      /* of being held up, with nobody to wait for, before it gives up */
static const float TURN_SECONDS = 30;  /* that it waits in a queue, for itself and for each walker about it */
static const float RETURN_SECONDS = 3; /* that it waits for its old place to come free */

/* What an agent has been doing between reviews. */
typedef struct progress_record {
    vec2 spot;      /* that it has not got away from; or, if it stands idle, where it came to rest */
    vec2 place;     /* of its goal */
    float seconds;  /* on the spot */
    float nearest;  /* the least distance from the place at which it has been held up; 0 if it has not */
    float wearied;  /* rises while it is held up no nearer than that. At 1 it gives up */
    uint8_t status; /* a record_status */
} progress_record;

typedef enum record_status {
    RECORD_NONE,
    RECORD_WALKING,
    RECORD_RESTING,
    RECORD_MADE_WAY,
} record_status;

#define PLACES MU_RANGE(-1e10, 1e10)

static const mu_element RECORD = {
    .name = "progress",
    .layout = MU_LAYOUT(
        progress_record, MU_FLOATS(progress_record, spot, PLACES), MU_FLOATS(progress_record, place, PLACES),
        MU_FIELD(progress_record, seconds, MU_RANGE(0, UINT16_MAX)),
        MU_FIELD(progress_record, nearest, MU_RANGE(0, 1e11)), MU_FIELD(progress_record, wearied, MU_RANGE(0, 1)),
        MU_FIELD(progress_record, status, MU_RANGE(0, RECORD_MADE_WAY))),
    .needs = {&STRIDE},
};

typedef enum finding_kind {
    FINDING_QUEUE,   /* it waits behind others on its route */
    FINDING_BARRIER, /* bodies that stand bar its way */
    FINDING_GIVE_UP,
    FINDING_RETURN,
    FINDING_RETURNED,
} finding_kind;

/* What an agent cannot act on while others are looking at it. */
typedef struct finding {
    uint32_t id;
    uint32_t kind; /* a finding_kind */
} finding;

struct progress_watch {
    uint32_t steps; /* saved: since the last review */

    const movement *bodies;
    const party_table *parties;
    obstruction *jams;
    mu_query *movers, *unrecorded;
    uint32_t review_steps;
    float review_seconds;

    /* Scratch. */
    worker_lists findings;
    id_list ids;
};

static const mu_resource PROGRESS = {.name = "reviews",
                                     .layout = MU_LAYOUT(progress_watch, MU_FIELD(progress_watch, steps))};

/* One agent under review. */
typedef struct mover {
    const progress_watch *progress;
    uint32_t id, worker, party;
    vec2 position;
    float radius;
    const goal *goal;
    const mobility *mobility;
    waypoint *waypoint;
    progress_record *record;
    bool flies;
    bool breaks_in; /* its route leads through a building */
} mover;

static void report(const mover *self, finding_kind kind)
{
    finding *found = worker_lists_add(&self->progress->findings, self->worker, sizeof *found);

    if (found != NULL)
        *found = (finding){self->id, kind};
}

static float spot_range(const mobility *mobility, float radius)
{
    return SPOT_RADII * radius + mobility_stopping_distance(mobility);
}

/* ---- Looking about ---- */

typedef enum activity {
    ACTIVITY_STANDING,
    ACTIVITY_FIGHTING, /* it stands, and faces somebody */
    ACTIVITY_WALKING,
    ACTIVITY_RETURNING,
    ACTIVITY_ELSEWHERE, /* one of the two is in the air */
} activity;

static activity activity_of(const movement *bodies, uint32_t index, bool aloft)
{
    const uint64_t entry = bodies->sort.grid.entries[index];
    const mover_run *run = &bodies->runs.items[neighbour_run(entry)];
    const uint32_t row = neighbour_row(entry);

    if (bodies->sort.runs.items[neighbour_run(entry)].aloft != aloft)
        return ACTIVITY_ELSEWHERE;
    if (!run->walks)
        return ACTIVITY_STANDING;
    if (run->goal[row].kind == GOAL_RETURN)
        return ACTIVITY_RETURNING;
    if (goal_is_under_way(&run->goal[row]))
        return ACTIVITY_WALKING;
    return vec2_equal(run->gaze[row], (vec2){0, 0}) ? ACTIVITY_STANDING : ACTIVITY_FIGHTING;
}

typedef struct surroundings {
    const mover *self;
    vec2 way;       /* a unit vector */
    uint32_t ahead; /* a bit for the activity of each body that is just in front of it */
    uint32_t walkers;
    uint32_t passers; /* of those, friends who are not joining it at its own place */
    bool spot_taken;
    bool hopeless; /* one of them has given up on the same place */
} surroundings;

/* The body's goal, if that is or last was at this place. */
static const goal *goal_at(const movement *bodies, uint32_t index, vec2 place)
{
    const uint64_t entry = bodies->sort.grid.entries[index];
    const goal *goals = bodies->runs.items[neighbour_run(entry)].goal;

    if (goals == NULL || vec2_distance(goals[neighbour_row(entry)].place, place) >= bodies->sort.grid.radius[index])
        return NULL;
    return &goals[neighbour_row(entry)];
}

static bool note_neighbour(void *context, uint32_t index)
{
    surroundings *seen = context;
    const mover *self = seen->self;
    const neighbours *grid = &self->progress->bodies->sort.grid;
    const vec2 place = neighbour_position(grid, index), toward = vec2_subtract(place, self->position);
    const float distance = vec2_length(toward);

    if (grid->id[index] == self->id)
        return true;

    const activity doing = activity_of(self->progress->bodies, index, self->flies);
    const goal *shared = goal_at(self->progress->bodies, index, self->goal->place);
    if (distance < 2 * self->radius + grid->radius[index] && vec2_dot(toward, seen->way) > distance / 4)
        seen->ahead |= 1U << doing;
    if (doing == ACTIVITY_WALKING) {
        seen->walkers++;
        seen->passers +=
            shared == NULL && party_of(self->progress->parties, grid->team[index], grid->id[index]) == self->party;
    }
    if (doing <= ACTIVITY_FIGHTING && vec2_distance(place, self->record->spot) < self->radius / 2 + grid->radius[index])
        seen->spot_taken = true;
    seen->hopeless |= shared != NULL && shared->progress == GOAL_UNREACHABLE;
    return true;
}

static surroundings look_about(const mover *self, vec2 way, float metres)
{
    surroundings seen = {.self = self, .way = way};

    neighbours_touching_among(&self->progress->bodies->sort.grid, self->position, metres, MOST_WEIGHINGS,
                              note_neighbour, &seen);
    return seen;
}

/* ---- Those who walk ---- */

static bool is_on_route(const mover *self)
{
    return self->progress->bodies->routed && self->waypoint->kind == WAYPOINT_VIA;
}

/* On open ground a queue has no way round that avoidance would not find. Nor has a crowd that gathers at its goal. */
static bool may_go_round(const mover *self)
{
    const terrain *ground = self->progress->bodies->ground;

    if (is_on_route(self))
        return true;
    if (vec2_distance(self->position, self->goal->place) > BARRIER_RADII * self->radius)
        return !terrain_is_open(ground) && !self->goal->met_crowd;
    return self->goal->kind == GOAL_CHASE && terrain_near_wall(ground, self->position, 2 * self->radius);
}

static void weary(const mover *self, float seconds_of_patience)
{
    progress_record *past = self->record;
    float distance = vec2_distance(self->position, self->goal->place);

    if (past->nearest == 0 || distance < past->nearest - spot_range(self->mobility, self->radius)) {
        past->nearest = distance;
        past->wearied = 0;
    }
    past->wearied = min_float(past->wearied + self->progress->review_seconds / seconds_of_patience, 1);
    if (past->wearied == 1)
        report(self, FINDING_GIVE_UP);
}

/* A chaser waits for as long as it takes behind those who fight. Holders, marchers and breachers never give up. */
static void review_held_up(const mover *self)
{
    const bool chases = self->goal->kind == GOAL_CHASE;
    const vec2 target = is_on_route(self) ? self->waypoint->point : self->goal->place;
    const surroundings seen =
        look_about(self, vec2_unit(vec2_subtract(target, self->position), (vec2){0, 0}), self->radius * COMPANY_RADII);
    const bool behind_fight = chases && (seen.ahead & 1U << ACTIVITY_FIGHTING);
    const bool queues = behind_fight || (seen.ahead & 1U << ACTIVITY_WALKING);

    if (queues && !self->flies && may_go_round(self) && (!chases || self->record->seconds >= PRESS_SECONDS))
        report(self, FINDING_QUEUE);
    else if (!queues && !self->flies && seen.ahead != 0 && !self->goal->met_crowd)
        report(self, FINDING_BARRIER);
    if (!self->breaks_in && (self->goal->kind == GOAL_GO || (chases && !behind_fight)))
        weary(self, queues && !seen.hopeless ? TURN_SECONDS * (float)(seen.walkers + 1) : PATIENCE - JAM_SECONDS);
}

/* Time counts for less if it is slow to get away or to turn, and for nothing while it is made to wait. */
static float briskness_of(const mover *self, float range)
{
    const mobility *mobility = self->mobility;

    if (self->progress->bodies->routed && self->waypoint->kind == WAYPOINT_WAIT)
        return 0;

    const float most =
        mobility->gait & GAIT_FORWARD_ONLY ? min_float(mobility->turn / self->progress->bodies->step_seconds, 1) : 1;
    const vec2 target = is_on_route(self) ? self->waypoint->point : self->goal->place;
    const terrain *ground = self->progress->bodies->ground;
    float speed = mobility->speed * mobility->pace;

    if (terrain_changes_pace(ground) && !self->flies)
        speed *= terrain_pace(ground, self->position, vec2_unit(vec2_subtract(target, self->position), (vec2){0, 0}));
    return min_float(min_float(speed, mobility->acceleration) / range, most);
}

/* Staying on one spot takes in going to and fro, and in circles. */
static void review_walker(const mover *self)
{
    progress_record *past = self->record;
    const float range = spot_range(self->mobility, self->radius);
    const float briskness = briskness_of(self, range);

    if (past->status != RECORD_WALKING || vec2_distance_squared(past->place, self->goal->place) > range * range) {
        *past = (progress_record){.spot = self->position, .place = self->goal->place, .status = RECORD_WALKING};
    } else if (vec2_distance_squared(self->position, past->spot) > range * range) {
        past->spot = self->position;
        past->seconds = 0;
    } else {
        past->seconds = min_float(past->seconds + self->progress->review_seconds * briskness, UINT16_MAX);
    }
    if (past->seconds >= JAM_SECONDS && briskness > 0)
        review_held_up(self);
}

/* ---- Those who stand idle ---- */

static void review_returning(const mover *self)
{
    self->record->seconds = min_float(self->record->seconds + self->progress->review_seconds, UINT16_MAX);
    if (self->goal->progress != GOAL_UNDER_WAY ||
        self->record->seconds * self->mobility->speed > 2 * RETURN_RADII * self->radius)
        report(self, FINDING_RETURNED);
}

static void review_displaced(const mover *self, float distance)
{
    progress_record *past = self->record;
    const surroundings seen = look_about(self, (vec2){0, 0}, max_float(self->radius * COMPANY_RADII, distance));

    if (seen.passers > 0) {
        past->status = RECORD_MADE_WAY;
        past->seconds = 0;
    } else if (past->status != RECORD_MADE_WAY || past->seconds >= RETURN_SECONDS ||
               !terrain_line_of_sight(self->progress->bodies->ground, self->position, past->spot)) {
        past->status = RECORD_NONE;
    } else if (seen.spot_taken) {
        past->seconds += self->progress->review_seconds;
    } else {
        report(self, FINDING_RETURN);
    }
}

static void review_idler(const mover *self, bool busy)
{
    progress_record *past = self->record;
    const float distance = vec2_distance(self->position, past->spot);

    if (busy || past->status < RECORD_RESTING || distance > RETURN_RADII * self->radius)
        *past = (progress_record){.spot = self->position, .status = busy ? RECORD_NONE : RECORD_RESTING};
    else if (distance > self->radius)
        review_displaced(self, distance);
}

static void review_chunk(mu_chunk *chunk)
{
    const progress_watch *self = chunk->context;
    const vec2 *position = mu_chunk_read(chunk, &POSITION);
    const vec2 *velocity = mu_chunk_read(chunk, &VELOCITY);
    const vec2 *gaze = mu_chunk_read(chunk, &GAZE);
    const float *radius = mu_chunk_read(chunk, &RADIUS);
    const uint8_t *team = mu_chunk_read(chunk, &TEAM);
    const goal *goals = mu_chunk_read(chunk, &GOAL);
    const mobility *mobilities = mu_chunk_read(chunk, &MOBILITY);
    waypoint *waypoints = mu_chunk_write(chunk, &WAYPOINT);
    progress_record *records = mu_chunk_write(chunk, &RECORD);
    const breach *breaches = mu_chunk_read(chunk, &BREACH);
    const bool flies = mu_chunk_has(chunk, &ALTITUDE);
    const vec2 none = {0, 0};

    for (uint32_t row = 0; row < chunk->count; row++) {
        const mover agent = {self,
                             chunk->ids[row],
                             chunk->worker,
                             party_of(self->parties, team[row], chunk->ids[row]),
                             position[row],
                             radius[row],
                             &goals[row],
                             &mobilities[row],
                             &waypoints[row],
                             &records[row],
                             flies,
                             breaches != NULL && breaches[row].planned};

        if (goals[row].kind == GOAL_RETURN)
            review_returning(&agent);
        else if (goal_is_under_way(&goals[row]))
            review_walker(&agent);
        else
            review_idler(&agent, goals[row].kind != GOAL_NONE || !vec2_equal(gaze[row], none) ||
                                     !vec2_equal(velocity[row], none) || !vec2_equal(mobilities[row].knock, none));
        if (self->bodies->routed)
            waypoints[row].lingered = records[row].status == RECORD_WALKING ? (uint16_t)records[row].seconds : 0;
    }
}

/* ---- Acting on the findings, in the order of ids ---- */

static bool mark_barrier(void *context, uint32_t index)
{
    const progress_watch *self = context;
    const neighbours *grid = &self->bodies->sort.grid;
    const mover_run *run = &self->bodies->runs.items[neighbour_run(grid->entries[index])];

    /* Routes know the fixtures already. */
    if (activity_of(self->bodies, index, false) > ACTIVITY_FIGHTING || run->mobility == NULL)
        return true;
    return obstruction_mark_jam(self->jams, neighbour_position(grid, index), grid->radius[index], CONGESTION_MAX_COST);
}

/* One that is wedged in a fence would otherwise find it no dearer to go on than to back out. */
static void mark_way_ahead(const progress_watch *self, const mover *agent, const goal *current)
{
    const vec2 toward = vec2_subtract(is_on_route(agent) ? agent->waypoint->point : current->place, agent->position);
    const float metres = agent->radius + self->bodies->ground->cell_size;

    obstruction_mark_jam(self->jams, vec2_advance(agent->position, vec2_unit(toward, toward), metres), metres / 2,
                         CONGESTION_MAX_COST);
}

/* One that is all but there, or has met the crowd that is, makes do. */
static void give_up(const mover *self, goal *goal)
{
    float distance = vec2_distance(self->position, goal->place);
    bool near = goal->met_crowd || distance < goal->reach + 2 * self->radius;
    bool makes_do = goal->kind == GOAL_GO && near && !is_on_route(self) && self->waypoint->kind != WAYPOINT_DEAD_END;

    goal_end(goal, makes_do ? GOAL_ARRIVED : GOAL_UNREACHABLE, distance + 2 * self->radius);
    self->record->status = RECORD_NONE;
}

/* `barriers` counts down how many more agents may look for one. */
static void act(progress_watch *self, finding found, uint32_t *barriers)
{
    const mu_view view = mu_view_of(self->bodies->agents, found.id);
    goal *current = mu_view_get(view, &GOAL);
    const mover agent = {.progress = self,
                         .position = *(const vec2 *)mu_view_get(view, &POSITION),
                         .radius = *(const float *)mu_view_get(view, &RADIUS),
                         .mobility = mu_view_get(view, &MOBILITY),
                         .waypoint = mu_view_get(view, &WAYPOINT),
                         .record = mu_view_get(view, &RECORD)};

    switch ((finding_kind)found.kind) {
    case FINDING_QUEUE:
        obstruction_mark_jam(self->jams, agent.position, 2 * agent.radius,
                             min_u32((uint32_t)(agent.record->seconds * 1.5F), MOST_QUEUE_COST));
        break;
    case FINDING_BARRIER:
        if (*barriers == 0)
            break;
        --*barriers;
        mark_way_ahead(self, &agent, current);
        neighbours_touching_among(&self->bodies->sort.grid, agent.position, BARRIER_RADII * agent.radius,
                                  4 * MOST_WEIGHINGS, mark_barrier, self);
        break;
    case FINDING_GIVE_UP:
        give_up(&agent, current);
        break;
    case FINDING_RETURN:
        agent.record->place = current->place;
        agent.record->seconds = 0;
        goal_set(current, GOAL_RETURN, agent.record->spot, agent.radius / 2);
        break;
    case FINDING_RETURNED:
        *current = (goal){.place = agent.record->place, .progress = GOAL_ARRIVED};
        agent.record->status = RECORD_NONE;
        break;
    }
}

void progress_review(progress_watch *self)
{
    uint32_t count = 0;
    uint32_t barriers = MOST_BARRIERS;

    if (self->steps++ % self->review_steps != 0)
        return;
    self->steps = 1;
    mu_query_each_parallel(self->movers, review_chunk, self);

    const finding *findings = worker_lists_merge(&self->findings, &count);
    for (uint32_t index = 0; index < count; index++)
        act(self, findings[index], &barriers);
    obstruction_update_jams(self->jams);
}

static void list_ids(mu_chunk *chunk)
{
    progress_watch *self = chunk->context;

    memcpy(self->ids.items + chunk->offset, chunk->ids, chunk->count * sizeof *chunk->ids);
}

void progress_add_fragment(mu_builder *builder)
{
    mu_builder_add(builder, &RECORD, NULL);
}

void progress_prepare(progress_watch *self)
{
    uint32_t count = mu_query_count(self->unrecorded);

    if (count == 0 || !LIST_RESIZE(self->bodies->memory, &self->ids, count))
        return;
    mu_query_each(self->unrecorded, list_ids, self);
    mu_add_batch(self->bodies->agents, self->ids.items, count, &RECORD, NULL);
    mu_add_batch(self->bodies->agents, self->ids.items, count, &STRIDE, NULL);
    LIST_FREE(self->bodies->memory, &self->ids);
}

progress_watch *progress_create(mu_ecs *ecs, const movement *bodies, const party_table *parties, obstruction *jams)
{
    progress_watch *self = MEMORY_NEW(bodies->memory, progress_watch, 1);

    if (self == NULL)
        return NULL;
    *self = (progress_watch){.bodies = bodies, .parties = parties, .jams = jams};
    self->review_steps = (uint32_t)(1 / (REVIEWS_A_SECOND * bodies->step_seconds) + 0.25F);
    self->review_seconds = (float)self->review_steps * bodies->step_seconds;
    MU_ADD_ELEMENTS(ecs, &RECORD);
    mu_ecs_add_resource(ecs, &PROGRESS, self);
    self->unrecorded =
        mu_query_create(ecs, &(mu_query_def){.family = bodies->agents, .all = {&GOAL}, .none = {&RECORD}});
    self->movers =
        mu_query_create(ecs, &(mu_query_def){.family = bodies->agents,
                                             .read = {&POSITION, &VELOCITY, &RADIUS, &TEAM, &GAZE, &GOAL, &MOBILITY},
                                             .optional_read = {&BREACH},
                                             .write = {&WAYPOINT, &RECORD},
                                             .none = {&FLIGHT, &DRIVEN}});
    worker_lists_create(&self->findings, bodies->memory, mu_ecs_host(ecs), sizeof(finding));
    return self;
}

void progress_destroy(progress_watch *self)
{
    if (self == NULL)
        return;
    worker_lists_destroy(&self->findings);
    mu_free(self->bodies->memory, self);
}
