/*
 * The first pass of a step: copies agents out of storage in the grid's order, with no decisions, and then works out in
 * vectors where each wants to go and which way it turns.
 */
#include "sim/movement/step.h"

#include "sim/space/grid/neighbour_vectors.h"
#include "sim/space/terrain/relief.h"

enum {
    BATCH = 64,
    PREFETCH_ROWS = 16,
    PREFETCH_LEAD = 64, /* rows */
};

static const float BRAKING = 0.8F;       /* the share of its acceleration that an agent plans to stop with */
static const float MAX_OVERSHOOT = 0.4F; /* metres inside its goal's reach at which it plans to have stopped */
static const float LEAST_SPARE = 0.1F;   /* of its speed: closing more slowly than this is no interception */
static const float CLOSE_CHASE = 0.5F; /* metres beyond its reach, within which a chaser faces its quarry as it runs */
static const float KEEP_UP_DEPTH = 0.15F; /* metres inside its reach at which a chaser runs with its quarry */
static const float KEEP_UP_RATE = 5;      /* times a second that it would close the gap to that place */
static const float FOLLOWING_RATE = 0.3F; /* the same for followers, who would otherwise overrun their leader */
static const float COASTING_SPEED = 1;    /* metres a second */
static const float SQUEEZE_DELAY = 1;     /* seconds of being wedged */
static const float ROUNDING = 0.01F;      /* metres taken off every margin */

/* The bits of `state`: a goal's kind, progress and manner, a waypoint's kind, and the gait. */
enum {
    KIND_SHIFT = 0,
    PROGRESS_SHIFT = 8,
    ROUTE_SHIFT = 16,
    MANNER_SHIFT = 24,
    PASSING = MANNER_PASSING << MANNER_SHIFT,
    FOLLOWING = MANNER_FOLLOWING << MANNER_SHIFT,
    MORTAL = 1 << 26,
    GAIT_SHIFT = 27,
    NO_HEADWAY = GAIT_NO_HEADWAY << GAIT_SHIFT,
    FORWARD_ONLY = GAIT_FORWARD_ONLY << GAIT_SHIFT,
    HELD = 1 << 30
};

/* Numbers that are stored side by side are copied as pairs. */
typedef struct agent_batch {
    vec2 velocity[BATCH], facing[BATCH], gaze[BATCH], place[BATCH], drift[BATCH], knock[BATCH], point[BATCH];
    vec2 reach_and_leash[BATCH], speed_and_acceleration[BATCH], turn_and_pace[BATCH];
    float patience[BATCH], stall[BATCH], mass[BATCH], beyond[BATCH];
    uint32_t state[BATCH], party[BATCH];
    float facing_x[2][BATCH], facing_y[2][BATCH]; /* after one tick's turn, and after two */
    vec2 *facing_home[2][BATCH];
    vec2 nobody; /* the home of the facings that are not wanted back */
} agent_batch;

LANES_INLINE void copy_agent(agent_batch *agents, uint32_t slot, const goal *goal, const mobility *mobility)
{
    agents->place[slot] = goal->place;
    agents->drift[slot] = goal->drift;
    agents->reach_and_leash[slot] = (vec2){goal->reach, goal->leash};
    agents->patience[slot] = goal->patience;
    agents->state[slot] = (uint32_t)goal->kind << KIND_SHIFT | (uint32_t)goal->progress << PROGRESS_SHIFT |
                          (uint32_t)goal->manner << MANNER_SHIFT | (uint32_t)mobility->gait << GAIT_SHIFT;
    agents->speed_and_acceleration[slot] = (vec2){mobility->speed, mobility->acceleration};
    agents->turn_and_pace[slot] = (vec2){mobility->turn, mobility->pace};
    agents->stall[slot] = mobility->stall;
    agents->knock[slot] = mobility->knock;
}

static void copy_fixture(agent_batch *agents, uint32_t slot)
{
    copy_agent(agents, slot, &(goal){0}, &(mobility){0});
    agents->state[slot] = HELD;
    agents->velocity[slot] = agents->facing[slot] = agents->gaze[slot] = agents->point[slot] = (vec2){0, 0};
    agents->mass[slot] = 1;
    agents->beyond[slot] = 0;
    agents->facing_home[0][slot] = agents->facing_home[1][slot] = &agents->nobody;
}

LANES_INLINE void copy_batch(agent_batch *agents, const mover_run *runs, const uint64_t *entries, uint32_t count,
                             bool routed, bool halved)
{
    for (uint32_t slot = 0; slot < count; slot++) {
        const mover_run *run = &runs[neighbour_run(entries[slot])];
        const uint32_t row = neighbour_row(entries[slot]);

        if (!run->mobility) {
            copy_fixture(agents, slot);
            continue;
        }
        copy_agent(agents, slot, &run->goal[row], &run->mobility[row]);
        agents->velocity[slot] = run->velocity[row];
        agents->facing_home[0][slot] = &run->facing[row];
        agents->facing_home[1][slot] = halved && run->stride != NULL ? &run->stride[row].facing : &run->facing[row];
        agents->facing[slot] = run->facing[row];
        agents->gaze[slot] = run->gaze[row];
        agents->mass[slot] = run->mass[row];
        agents->state[slot] |= (run->walks ? 0 : HELD) | (run->mortal ? MORTAL : 0);
        if (routed) {
            agents->point[slot] = run->waypoint[row].point;
            agents->beyond[slot] = run->waypoint[row].beyond;
            agents->state[slot] |= (uint32_t)run->waypoint[row].kind << ROUTE_SHIFT;
        }
    }
    for (uint32_t slot = count; slot % LANES != 0; slot++)
        copy_fixture(agents, slot);
}

LANES_INLINE void prefetch_rows(const void *column, size_t row_bytes, uint32_t row)
{
    for (size_t offset = 0; offset < PREFETCH_ROWS * row_bytes; offset += MEMORY_CACHE_LINE)
        __builtin_prefetch((const char *)column + row * row_bytes + offset);
}

#define PREFETCH(column, row) prefetch_rows((column), sizeof *(column), (row))

/* A few chunks are read side by side, each roughly in order: more streams than a processor follows by itself. */
LANES_INLINE void prefetch_beyond(const walking *self, const uint64_t *entries, uint32_t count)
{
    uint64_t leaders = 0;

    for (uint32_t slot = 0; slot < count; slot++)
        leaders |= (uint64_t)(entries[slot] % PREFETCH_ROWS == 0) << slot;
    for (; leaders != 0; leaders &= leaders - 1) {
        uint64_t entry = entries[__builtin_ctzll(leaders)];
        const body_run *bodies = &self->sort->runs.items[neighbour_run(entry)];
        const mover_run *movers = &self->movement->runs.items[neighbour_run(entry)];
        uint32_t row = neighbour_row(entry) + PREFETCH_LEAD;

        if (row + PREFETCH_ROWS > bodies->count || !movers->mobility)
            continue;
        PREFETCH(bodies->position, row);
        PREFETCH(bodies->radius, row);
        PREFETCH(bodies->id, row);
        PREFETCH(bodies->team, row);
        PREFETCH(movers->velocity, row);
        PREFETCH(movers->facing, row);
        PREFETCH(movers->mass, row);
        PREFETCH(movers->goal, row);
        PREFETCH(movers->mobility, row);
        PREFETCH(movers->gaze, row);
        if (movers->waypoint != NULL)
            PREFETCH(movers->waypoint, row);
        if (movers->stride != NULL)
            PREFETCH(movers->stride, row);
    }
}

/* A vector of agents, and what has been worked out about them so far. */
typedef struct loading {
    const agent_batch *agents;
    int32_t slot, first; /* in the batch, and in the grid */
    ints state;
    lane_mask held, under_way, walking, falls_short;
    lane_vectors at, place, toward; /* `toward` runs from the agent to the point that it steers at */
    floats distance, reach, leash;
    lane_vectors drift;
    lane_mask keeps_up; /* with a place that drifts. It walks on inside its reach, and so does not stop and start */
} loading;

LANES_INLINE lane_mask state_is(const loading *own, int shift, int32_t value)
{
    return words_less((words)((own->state >> shift & 0xFF) - value), (words)ints_of(1));
}

LANES_INLINE lane_mask state_has(const loading *own, int32_t flag)
{
    return ints_less(ints_of(0), own->state & flag);
}

LANES_INLINE loading take_bearings(const walking *self, const agent_batch *agents, int32_t slot, int32_t first,
                                   bool routed)
{
    const terrain *ground = self->movement->ground;
    const lane_vectors limits = vectors_load_pairs(agents->reach_and_leash + slot);
    loading own = {.agents = agents, .slot = slot, .first = first, .state = ints_load(agents->state + slot)};

    own.held = ints_less(ints_of(HELD - 1), own.state);
    own.at = vectors_load(self->sort->grid.x, self->sort->grid.y, first);
    own.place = vectors_load_pairs(agents->place + slot);
    own.reach = floats_max(limits.x, floats_of(WALKING_LEAST_REACH));
    own.leash = limits.y;

    lane_vectors target = {floats_clamp(own.place.x, ground->inner_low.x, ground->inner_high.x),
                           floats_clamp(own.place.y, ground->inner_low.y, ground->inner_high.y)};
    const lane_vectors beyond_edge = vectors_subtract(own.place, target);
    own.falls_short = state_is(&own, ROUTE_SHIFT, WAYPOINT_DEAD_END) |
                      floats_less(own.reach * own.reach, vectors_dot(beyond_edge, beyond_edge));
    if (routed)
        target = vectors_select(state_is(&own, ROUTE_SHIFT, WAYPOINT_DIRECT), target,
                                vectors_load_pairs(agents->point + slot));
    own.toward = vectors_subtract(target, own.at);
    own.distance = vectors_length(own.toward);
    own.under_way = state_is(&own, PROGRESS_SHIFT, GOAL_UNDER_WAY);
    own.walking = own.under_way & (floats_less(own.reach, own.distance) | state_is(&own, ROUTE_SHIFT, WAYPOINT_VIA));
    own.drift = vectors_load_pairs(agents->drift + slot);
    own.keeps_up = own.under_way & state_is(&own, ROUTE_SHIFT, WAYPOINT_DIRECT) &
                   floats_less(floats_of(0), floats_min(vectors_dot(own.drift, own.drift), own.distance));
    own.walking = mask_without(own.walking | own.keeps_up, own.held | state_is(&own, KIND_SHIFT, GOAL_NONE) |
                                                               state_is(&own, ROUTE_SHIFT, WAYPOINT_WAIT));
    return own;
}

/* One that cannot be killed does not stand firm, or it could bar a way for ever. A nudged holder still holds. */
LANES_INLINE ints footing_of(const walking *self, const loading *own)
{
    const floats radius = floats_load(self->sort->grid.radius + own->first);
    const lane_vectors off = vectors_subtract(own->place, own->at);
    const floats near = own->reach + radius;
    lane_mask holds = state_is(own, KIND_SHIFT, GOAL_HOLD) & floats_less(vectors_dot(off, off), near * near);
    ints party = ints_load(own->agents->party + own->slot);
    ints loner = PARTY_NONE + (ints_load(self->sort->grid.id + own->first) & PARTY_ID_MASK);

    party = ints_select(ints_less(party, ints_of(PARTY_NONE)), party, loner);

    ints footing =
        ints_select(holds, ints_of(STANCE_HOLDING), ints_select(own->walking, ints_of(0), ints_of(STANCE_STANDING)));
    return party << STANCE_PARTY_SHIFT | ints_select(state_has(own, MORTAL), footing, ints_of(0));
}

LANES_INLINE ints stance_of(const loading *own)
{
    lane_mask settles =
        state_is(own, KIND_SHIFT, GOAL_GO) | state_is(own, KIND_SHIFT, GOAL_HOLD) | state_has(own, FOLLOWING);
    ints walker = ints_select(settles, ints_of(STANCE_SETTLING | STANCE_WALKING), ints_of(STANCE_WALKING)) |
                  ints_select(state_is(own, KIND_SHIFT, GOAL_MARCH) | state_has(own, NO_HEADWAY),
                              ints_of(STANCE_IN_RANKS), ints_of(0)) |
                  ints_select(own->falls_short, ints_of(STANCE_FALLING_SHORT), ints_of(0));
    ints at_rest = ints_select(mask_without(state_is(own, PROGRESS_SHIFT, GOAL_UNREACHABLE), own->held),
                               ints_of(STANCE_GAVE_UP), ints_of(STANCE_SETTLED));

    return ints_select(mask_without(own->under_way, own->held), ints_select(own->walking, walker, ints_of(0)), at_rest);
}

/*
 * A chaser takes its quarry's velocity, and closes along the line between them with the speed that it has to spare. So
 * the line keeps its bearing, which is the quickest way to meet. One that is too slow for that runs straight at it.
 */
LANES_INLINE lane_vectors intercept(const loading *own, lane_vectors want, floats braking, floats cruise)
{
    const lane_vectors drift = own->drift;
    const lane_mask chases = own->walking & own->keeps_up;

    if (!mask_any(chases))
        return want;

    lane_vectors line = vectors_scale(own->toward, 1 / own->distance);
    floats across = vectors_cross(line, drift);
    floats spare = floats_sqrt(floats_max(cruise * cruise - across * across, floats_of(0))) - vectors_dot(line, drift);
    floats easing = (own->distance - floats_max(own->reach - KEEP_UP_DEPTH, floats_of(0))) *
                    floats_select(state_has(own, FOLLOWING), floats_of(FOLLOWING_RATE), floats_of(KEEP_UP_RATE));
    lane_vectors meeting = vectors_add(drift, vectors_scale(line, floats_min(floats_min(braking, easing), spare)));

    return vectors_select(
        chases, vectors_select(floats_less(cruise * LEAST_SPARE, spare), meeting, vectors_scale(line, cruise)), want);
}

/* Full speed, until it is time to brake for the goal. */
LANES_INLINE lane_vectors preferred_velocity(const crowd *bodies, const loading *own, bool routed)
{
    const lane_vectors mobility = vectors_load_pairs(own->agents->speed_and_acceleration + own->slot);
    const floats speed = floats_select(own->held, floats_of(0), mobility.x);
    const floats cruise = speed * vectors_load_pairs(own->agents->turn_and_pace + own->slot).y;
    floats remaining = floats_max(own->distance - own->reach, floats_of(0));

    if (routed)
        remaining = floats_select(
            state_is(own, ROUTE_SHIFT, WAYPOINT_VIA),
            own->distance + floats_max(floats_load(own->agents->beyond + own->slot) - own->reach, floats_of(0)),
            remaining);

    floats to_stop = remaining + floats_min(own->reach * 0.6F, floats_of(MAX_OVERSHOOT));
    floats braking = floats_min(floats_sqrt(to_stop * mobility.y * (2 * BRAKING)), to_stop * (1 / bodies->seconds));
    lane_mask passes = mask_without(state_has(own, PASSING), state_is(own, ROUTE_SHIFT, WAYPOINT_VIA) |
                                                                 state_is(own, ROUTE_SHIFT, WAYPOINT_DEAD_END));

    braking = floats_select(passes, cruise, braking);

    lane_vectors want =
        vectors_scale(own->toward, floats_where(own->walking, floats_min(braking, cruise)) / own->distance);

    want = intercept(own, want, braking, cruise);
    vectors_store(bodies->want_x, bodies->want_y, own->first, want);
    floats_store(bodies->remaining + own->first, remaining);
    floats_store(bodies->speed + own->first, speed);
    floats_store(bodies->cruise + own->first, cruise);
    floats_store(bodies->acceleration + own->first, mobility.y);

    /* A body cannot be pushed faster than it can walk, so a slow one stands its ground as a heavy one does. */
    floats_store(bodies->give + own->first, speed / floats_load(own->agents->mass + own->slot));
    return want;
}

LANES_INLINE ints flow_of(const loading *own, lane_vectors velocity)
{
    /* Never zero, since the hash would then make it a denormal number, and slow. */
    floats speed = floats_max(vectors_dot(velocity, own->toward) / own->distance, floats_of(0)) + 1e-3F;
    words hash = ((words)own->place.x * 0x9E3779B1U ^ (words)own->place.y) * 0x85EBCA77U >> 16;

    /* Those who pass a waypoint side by side each have a place of their own, but they are one pack. */
    return ((ints)speed & ~FLOW_PLACE_BITS) | ints_select(state_has(own, PASSING), ints_of(0), (ints)hash);
}

/* One that is near a wall minds it whenever it walks or is pushed. Any other has room for a step of some length. */
LANES_INLINE floats wall_margin_of(const walking *self, const loading *own)
{
    const terrain *ground = self->movement->ground;
    const floats none = floats_where(own->walking, floats_of(-1));

    if (self->near_walls == NULL)
        return none;

    const ints x = ints_from_floats(
        floats_clamp((own->at.x - ground->origin.x) * ground->cells_per_metre, 0, (float)(ground->width - 1)));
    const ints y = ints_from_floats(
        floats_clamp((own->at.y - ground->origin.y) * ground->cells_per_metre, 0, (float)(ground->height - 1)));
    const ints word = ints_gather(self->near_walls->words, y * self->near_walls->stride + (x >> CELL_WORD_SHIFT));
    const floats radius = floats_load(self->sort->grid.radius + own->first);

    /* Walking looks two radii and both parts of the step away. */
    const floats room = (WALL_MARGIN_CELLS * ground->cell_size - 2 * radius) * 0.7F - ROUNDING;

    return floats_select(ints_less(ints_of(0), word >> (x & CELL_WORD_MASK) & 1), none, floats_max(room, none));
}

/* How far an agent can move with no need to look at its goal, the walls or the terrain's edge. */
LANES_INLINE floats margin_of(const walking *self, const loading *own)
{
    const terrain *ground = self->movement->ground;
    const lane_vectors knock = vectors_load_pairs(own->agents->knock + own->slot);
    floats pending = floats_abs(knock.x) + floats_abs(knock.y) + floats_load(own->agents->stall + own->slot) +
                     floats_where(own->walking, floats_load(own->agents->patience + own->slot));
    floats to_edge = floats_min(floats_min(own->at.x - ground->inner_low.x, ground->inner_high.x - own->at.x),
                                floats_min(own->at.y - ground->inner_low.y, ground->inner_high.y - own->at.y));
    floats to_change = floats_select(own->under_way, own->distance - own->reach, own->leash - own->distance);
    lane_mask finished =
        state_is(own, KIND_SHIFT, GOAL_NONE) | mask_without(state_is(own, KIND_SHIFT, GOAL_GO), own->under_way);
    lane_mask on_route = state_is(own, ROUTE_SHIFT, WAYPOINT_VIA) | state_is(own, ROUTE_SHIFT, WAYPOINT_WAIT);
    floats margin = to_edge - ROUNDING;

    if (self->crowd.walled)
        margin = floats_min(margin, wall_margin_of(self, own));
    /* One that is on its way along a route cannot arrive yet. */
    margin = floats_select(finished | own->held | mask_without(on_route & own->under_way, state_has(own, FOLLOWING)),
                           margin, floats_min(margin, floats_select(on_route, floats_of(-1), to_change - ROUNDING)));
    margin = floats_select(mask_without(state_has(own, FOLLOWING), finished),
                           floats_min(margin, own->distance - own->reach + GOAL_FOLLOWING_SLACK), margin);
    return floats_select(floats_less(floats_of(0), pending), floats_of(-1), margin);
}

/* A walker faces the way that it goes, with some of the way that it wants mixed in, so that a jam does not spin it. */
LANES_INLINE lane_vectors way_to_face(const loading *own, lane_vectors velocity, lane_vectors want)
{
    lane_vectors gaze = vectors_load_pairs(own->agents->gaze + own->slot);
    lane_mask at_quarry =
        mask_without(state_is(own, KIND_SHIFT, GOAL_CHASE), floats_less(floats_of(0), vectors_dot(gaze, gaze)));

    lane_mask close = state_is(own, KIND_SHIFT, GOAL_CHASE) & state_is(own, ROUTE_SHIFT, WAYPOINT_DIRECT) &
                      floats_less(own->distance, own->reach + CLOSE_CHASE);

    return vectors_select(mask_without(own->walking, close),
                          vectors_add(velocity, vectors_scale(want, floats_of(0.5F))),
                          vectors_select(at_quarry, vectors_subtract(own->place, own->at), gaze));
}

/* With t the tangent of half an angle, its cosine and sine are in proportion to 1 - t * t and 2 * t. */
LANES_INLINE lane_vectors turn(const loading *own, lane_vectors now, lane_vectors way, lane_mask *unfinished)
{
    const floats most = vectors_load_pairs(own->agents->turn_and_pace + own->slot).x;
    const floats length = vectors_length(way);
    floats cosine = 1 - most * most;
    floats sine = floats_select(floats_less(vectors_cross(now, way), floats_of(0)), -2 * most, 2 * most);
    lane_mask too_far = floats_less(vectors_dot(now, way) * (1 + most * most), cosine * length);

    *unfinished = too_far;
    way = vectors_select(too_far, (lane_vectors){now.x * cosine - now.y * sine, now.x * sine + now.y * cosine}, way);
    return vectors_select(floats_less(floats_of(1e-6F), length), vectors_scale(way, 1 / vectors_length(way)), now);
}

/* Steering is to give their desired velocities whole, for riding.h to turn and speed them toward. Returns the way to
 * face meanwhile. */
LANES_INLINE lane_vectors prepare_riders(const crowd *bodies, const loading *own, lane_mask rides, lane_vectors way)
{
    const ints stances = ints_load(bodies->stance + own->first);
    const lane_vectors velocity = vectors_load_pairs(own->agents->velocity + own->slot);
    const lane_mask coasts =
        rides & floats_less(floats_of(COASTING_SPEED * COASTING_SPEED), vectors_dot(velocity, velocity));

    ints_store(bodies->stance + own->first, stances | ints_select(rides, ints_of(STANCE_RIDING), ints_of(0)) |
                                                ints_select(coasts, ints_of(STANCE_COASTING), ints_of(0)));
    floats_store(bodies->acceleration + own->first,
                 floats_select(rides, floats_of(1e9F), floats_load(bodies->acceleration + own->first)));
    return vectors_select(rides & own->walking, (lane_vectors){floats_of(0), floats_of(0)}, way);
}

LANES_INLINE void load_block(walking *self, agent_batch *agents, int32_t slot, int32_t first, bool routed)
{
    const crowd *bodies = &self->crowd;
    const loading own = take_bearings(self, agents, slot, first, routed);
    const lane_vectors velocity = vectors_load_pairs(agents->velocity + slot);
    const lane_vectors want = preferred_velocity(bodies, &own, routed);

    ints_store(bodies->stance + first, bodies->contested ? stance_of(&own) | footing_of(self, &own) : stance_of(&own));
    vectors_store(bodies->place_x, bodies->place_y, first, vectors_select(own.held, own.at, own.place));
    vectors_store(bodies->velocity_x, bodies->velocity_y, first, velocity);
    ints_store(bodies->flow + first, flow_of(&own, velocity));
    floats_store(bodies->reach + first, own.reach);
    floats_store(bodies->margin + first, margin_of(self, &own));
    if (bodies->walled)
        floats_store(bodies->squeeze + first,
                     floats_max(floats_load(agents->stall + slot) - SQUEEZE_DELAY, floats_of(0)) *
                         (1 / (MOBILITY_MAX_STALL - SQUEEZE_DELAY)));

    lane_vectors way = way_to_face(&own, velocity, want);
    lane_mask rides = mask_without(state_has(&own, FORWARD_ONLY), own.held);
    if (mask_any(rides)) {
        atomic_store_explicit(&self->has_riders, true, memory_order_relaxed);
        way = prepare_riders(bodies, &own, rides, way);
    }

    lane_mask turning, still_turning;
    lane_vectors facing = turn(&own, vectors_load_pairs(agents->facing + slot), way, &turning);

    vectors_store(agents->facing_x[0], agents->facing_y[0], slot, facing);
    if (bodies->halved && mask_any(turning))
        facing = vectors_select(turning, turn(&own, facing, way, &still_turning), facing);
    vectors_store(agents->facing_x[1], agents->facing_y[1], slot, facing);
}

/* Slow ground takes from an agent's pace, which leaves it as easy to push as before. Fast ground adds to its speed. */
static void feel_ground(const walking *self, agent_batch *agents, uint32_t first, uint32_t count)
{
    const neighbours *grid = &self->sort->grid;
    const uint32_t end = min_u32(first + count, neighbours_first_aloft(grid));

    for (uint32_t index = first, slot = 0; index < end; index++, slot++) {
        const float pace = terrain_pace(self->movement->ground, neighbour_position(grid, index), agents->facing[slot]);

        agents->turn_and_pace[slot].y *= min_float(pace, 1);
        agents->speed_and_acceleration[slot].x *= max_float(pace, 1);
    }
}

void SIMD_NAME(walking_load)(walking *self, uint32_t range_first, uint32_t range_end)
{
    const bool routed = self->movement->routed;
    agent_batch agents;

    for (uint32_t first = range_first; first < range_end; first += BATCH) {
        uint32_t count = min_u32(BATCH, range_end - first);

        if (self->sort->grid.count > WALKING_CACHED_BODIES)
            prefetch_beyond(self, self->sort->grid.entries + first, count);
        neighbour_sort_fill(self->sort, first, first + count);
        copy_batch(&agents, self->movement->runs.items, self->sort->grid.entries + first, count, routed,
                   self->crowd.halved);
        if (terrain_changes_pace(self->movement->ground))
            feel_ground(self, &agents, first, count);
        if (self->crowd.contested)
            for (uint32_t slot = 0; slot < (count + LANES - 1) / LANES * LANES; slot++)
                agents.party[slot] = slot < count ? self->parties.of_team[self->sort->grid.team[first + slot]] : 0;
        if (self->crowd.contested && self->parties.some_at_peace)
            for (uint32_t slot = 0; slot < count; slot++)
                if (!team_set_has(&self->parties.at_war, self->sort->grid.team[first + slot]))
                    agents.state[slot] &= ~(uint32_t)MORTAL;
        for (uint32_t slot = 0; slot < count; slot += LANES)
            load_block(self, &agents, (int32_t)slot, (int32_t)(first + slot), routed);
        for (uint32_t slot = 0; slot < count; slot++) {
            *agents.facing_home[0][slot] = (vec2){agents.facing_x[0][slot], agents.facing_y[0][slot]};
            *agents.facing_home[1][slot] = (vec2){agents.facing_x[1][slot], agents.facing_y[1][slot]};
        }
    }
}
