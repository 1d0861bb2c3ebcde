/* Steer round neighbours by their preferred velocities, keep headway, move, and then part twice. */
#include "sim/space/avoidance.h"

#include "sim/space/pairings.h"

static const float BRAKING = 0.8F;         /* the share of its acceleration that a body plans to stop with */
static const float MAX_OVERSHOOT = 0.4F;   /* metres inside its goal's reach at which it plans to have stopped */
static const float SIDESTEP = 2.0F;        /* sideways speed for each unit of closing speed */
static const float SIDE_SHARPNESS = 6.0F;  /* how soon a near miss counts as wholly on one side */
static const float SIDE_BIAS = 0.05F;      /* breaks an exact head-on tie */
static const float HEADWAY_SECONDS = 0.3F; /* to the body ahead */
static const float HEADWAY_WIDTH = 0.8F;   /* of the two radii: a body further to the side is not ahead */
static const float CRAWL = 1.0F / 3;       /* the share of its speed that headway leaves a body that is clear */
static const float PRESSED = 0.15F;        /* of its sight: the overlap at which a body has all but stopped shoving */
static const float LEAST_SHOVE = 0.1F;     /* of a crawl */
static const float PARTING = 0.6F;         /* the share of an overlap that two bodies undo in one pass */
static const float FEEDBACK = 0.1F;        /* the share of a push that a walker keeps as velocity */
static const float SLOP = 0.01F;           /* radii of overlap that are let be, so that a crowd comes to rest */
static const float TOUCH = 0.1F;           /* radii of gap that still count as touching */
static const float BURIED = 0.6F;          /* of the two radii: a neighbour nearer than this is on top of a body */
static const float BURIED_COUNT = 3.5F;    /* more such neighbours than this make a pile */
static const float SQUEEZE = 0.9F;         /* how much of their size two wedged bodies can give up to get by */

/*
 * Steering notes each block's pairings that could come to touch, so that parting need not search. A block's words are
 * a count, the lanes that are in a pile, and then an offset and its lanes for each pairing that fits.
 */
enum {
    CONTACT_HEADER = 2,
    MAX_CONTACTS = (LANES * AVOIDANCE_CONTACT_WORDS - CONTACT_HEADER) / 2
};

LANES_INLINE uint32_t *contacts_of(const crowd *bodies, int32_t first)
{
    return bodies->contacts + (size_t)first * AVOIDANCE_CONTACT_WORDS;
}

LANES_INLINE lane_mask has_stance(const crowd *bodies, int32_t first, stance wanted)
{
    return ints_less(ints_of(0), ints_load(bodies->stance + first) & (int32_t)wanted);
}

LANES_INLINE block block_at(const crowd *bodies, int32_t first)
{
    const neighbours *grid = bodies->grid;
    floats radius = floats_load(grid->radius + first);

    return (block){first, floats_less(floats_of(0), floats_load(bodies->speed + first)),
                   vectors_load(grid->x, grid->y, first), radius,
                   floats_min(radius * NEIGHBOURS_SIGHT_RADII, floats_of(NEIGHBOURS_MAX_SIGHT))};
}

/* A point of the unit disc for each number. */
LANES_INLINE lane_vectors scatter(ints numbers)
{
    words bits = (words)numbers * 0x9E3779B1U;

    bits = (bits ^ bits >> 15) * 0x85EBCA77U;
    bits ^= bits >> 13;

    floats x = (floats_from_ints((ints)(bits >> 16)) - 32767.5F) * (1.0F / 32768);
    floats y = (floats_from_ints((ints)(bits & 0xFFFF)) - 32767.5F) * (1.0F / 32768);
    lane_vectors square = {x, y};

    return vectors_scale(square, floats_max(floats_abs(x), floats_abs(y)) / vectors_length(square));
}

/* ---- Aiming ---- */

void SIMD_NAME(avoidance_aim)(const crowd *shared, uint32_t begin, uint32_t end)
{
    const crowd bodies = *shared;

    for (int32_t first = (int32_t)begin; first < (int32_t)end; first += LANES) {
        lane_vectors toward = vectors_load(bodies.want_x, bodies.want_y, first);
        floats distance = vectors_length(toward);
        floats remaining = floats_max(distance + floats_load(bodies.remaining + first), floats_of(0));
        floats to_stop = remaining + floats_min(floats_load(bodies.reach + first) * 0.6F, floats_of(MAX_OVERSHOOT));
        floats braking = floats_sqrt(to_stop * floats_load(bodies.acceleration + first) * (2 * BRAKING));
        floats pace =
            floats_min(floats_min(braking, to_stop * (1 / bodies.seconds)), floats_load(bodies.cruise + first));
        floats mass = floats_max(floats_load(bodies.give + first), floats_of(1e-6F));

        pace = floats_where(has_stance(&bodies, first, STANCE_WALKING), pace);
        vectors_store(bodies.want_x, bodies.want_y, first, vectors_scale(toward, pace / distance));
        floats_store(bodies.remaining + first, remaining);

        /* A body cannot be pushed faster than it can walk, so a slow one stands its ground as a heavy one does. */
        floats_store(bodies.give + first, floats_load(bodies.speed + first) / mass);
    }
}

/* ---- Steering ---- */

/* A block's neighbours at one offset, as they stood when the tick began. */
typedef struct encounter {
    lane_vectors between;
    floats distance_squared, radii;
} encounter;

LANES_INLINE encounter encounter_at(const crowd *bodies, const block *own, int32_t other)
{
    const neighbours *grid = bodies->grid;
    lane_vectors between = vectors_subtract(vectors_load(grid->x, grid->y, other), own->at);

    return (encounter){between, vectors_dot(between, between), own->radius + floats_load(grid->radius + other)};
}

LANES_INLINE lane_mask nearer_than(const encounter *met, floats distance)
{
    return floats_less(met->distance_squared, distance * distance);
}

/* How far a block's own bodies can close a gap in one tick, to where they count as touching. */
LANES_INLINE floats closing_reach(const crowd *bodies, const block *own)
{
    return floats_load(bodies->speed + own->first) * bodies->seconds + own->radius * TOUCH;
}

LANES_INLINE lane_mask may_touch(const crowd *bodies, floats closing, const encounter *met, int32_t other)
{
    return nearer_than(met, met->radii + closing + floats_load(bodies->speed + other) * bodies->seconds);
}

/* Pairings are sifted by distance first, which is cheap, and those that are left are steered round in batches. */
enum {
    SIGHTINGS = 64
};

typedef struct sighting {
    int32_t other;
    uint32_t lanes;
} sighting;

typedef struct steering {
    const crowd *bodies;
    block own;
    lane_mask walking;
    floats closing;
    lane_vectors want, way; /* the preferred velocity, and its direction */
    floats look_ahead;      /* no further than it has to go: whoever is beyond its goal is not in its way */
    floats per_sight, sharpness;

    lane_vectors sidestep;
    floats least_gap; /* to a body ahead that goes the same way */
    floats buried;
    uint32_t *contacts;
    uint32_t contact_count;
    sighting *sightings;
    uint32_t sighting_count;
} steering;

/* The products are taken before the direction is known, so that they need not wait for the root and the division. */
LANES_INLINE void steer_round(steering *state, int32_t other, lane_mask lanes)
{
    encounter met = encounter_at(state->bodies, &state->own, other);
    floats squared = floats_max(met.distance_squared, floats_of(1e-12F));
    floats distance = floats_sqrt(squared);
    floats per_squared = 1 / squared;
    floats gap = distance - met.radii;
    lane_vectors their_want = vectors_load(state->bodies->want_x, state->bodies->want_y, other);
    lane_vectors relative = vectors_subtract(state->want, their_want);
    floats closing = floats_max(vectors_dot(relative, met.between), floats_of(0));
    floats miss = (vectors_cross(relative, met.between) + closing * SIDE_BIAS) * (state->sharpness * per_squared);
    floats nearness = floats_min((state->look_ahead - gap) * state->per_sight, floats_of(SIDESTEP));
    floats amount = nearness * (closing * per_squared) * floats_clamp(miss * distance, -1, 1);

    state->sidestep.x = floats_select(lanes, state->sidestep.x + amount * met.between.y, state->sidestep.x);
    state->sidestep.y = floats_select(lanes, state->sidestep.y - amount * met.between.x, state->sidestep.y);

    floats along = floats_min(vectors_dot(met.between, state->way), vectors_dot(their_want, state->way));
    floats aside = floats_abs(vectors_cross(met.between, state->way));
    lanes &= floats_less(floats_of(0), along) & floats_less(aside, met.radii * HEADWAY_WIDTH);
    state->least_gap = floats_select(lanes, floats_min(state->least_gap, gap), state->least_gap);
}

LANES_INLINE void steer_round_sightings(steering *state)
{
    for (uint32_t index = 0; index < state->sighting_count; index++)
        steer_round(state, state->sightings[index].other, mask_from_bits(state->sightings[index].lanes));
    state->sighting_count = 0;
}

LANES_INLINE void steer_pairing(void *context, int32_t offset, lane_mask lanes, lane_mask sampled)
{
    steering *state = context;
    int32_t other = state->own.first + offset;
    encounter met = encounter_at(state->bodies, &state->own, other);
    uint32_t touching = mask_bits(lanes & may_touch(state->bodies, state->closing, &met, other));
    uint32_t seen = mask_bits(lanes & state->walking & nearer_than(&met, met.radii + state->look_ahead));
    uint32_t *contact = state->contacts + CONTACT_HEADER + (size_t)min_u32(state->contact_count, MAX_CONTACTS - 1) * 2;

    contact[0] = (uint32_t)offset;
    contact[1] = touching;
    state->contact_count += touching != 0;
    state->sightings[state->sighting_count] = (sighting){other, seen};
    state->sighting_count += seen != 0;
    if (__builtin_expect(mask_any(sampled), 0))
        state->buried += floats_where(lanes & sampled & nearer_than(&met, met.radii * BURIED), floats_of(1));
    if (__builtin_expect(state->sighting_count == SIGHTINGS, 0))
        steer_round_sightings(state);
}

/* A body slows to a crawl behind another, and stops shoving once it presses into it: that keeps doors from crushing. */
LANES_INLINE lane_vectors desired_velocity(const steering *state, floats pace)
{
    const crowd *bodies = state->bodies;
    int32_t first = state->own.first;
    floats cruise = floats_load(bodies->cruise + first);
    floats behind = (state->least_gap - state->own.radius * (2 * TOUCH)) * (1 / HEADWAY_SECONDS);
    floats crawl =
        cruise * CRAWL * floats_clamp(1 + state->least_gap / (state->own.sight * PRESSED + 1e-6F), LEAST_SHOVE, 1);
    floats capped = floats_min(pace, floats_max(behind, crawl));
    floats forward = floats_select(has_stance(bodies, first, STANCE_IN_RANKS), pace, capped);
    lane_vectors desired = vectors_add(vectors_scale(state->way, forward), state->sidestep);

    return vectors_limit(desired, floats_where(state->walking, cruise));
}

LANES_INLINE void steer_block(const crowd *bodies, int32_t first)
{
    const block own = block_at(bodies, first);
    floats speed = floats_load(bodies->speed + first);
    lane_vectors want = vectors_load(bodies->want_x, bodies->want_y, first);
    floats pace = vectors_length(want);
    sighting sightings[SIGHTINGS];
    steering state = {
        .bodies = bodies,
        .own = own,
        .walking = has_stance(bodies, first, STANCE_WALKING),
        .closing = closing_reach(bodies, &own),
        .want = want,
        .way = vectors_scale(want, 1 / pace),
        .look_ahead = floats_min(own.sight, floats_load(bodies->remaining + first)),
        .per_sight = SIDESTEP / floats_max(own.sight, floats_of(1e-3F)),
        .sharpness = SIDE_SHARPNESS / floats_max(speed, floats_of(1e-3F)),
        .least_gap = floats_of(1e6F),
        .contacts = contacts_of(bodies, first),
        .sightings = sightings,
    };

    if (mask_any(own.active))
        for_each_pairing(bodies->grid, &own, steer_pairing, &state);
    steer_round_sightings(&state);

    /* Pushes cancel inside a pile. Its bodies fly apart instead, each at a velocity of its own, until it is thin. */
    lane_mask piled = floats_less(floats_of(BURIED_COUNT), state.buried);
    lane_vectors desired = desired_velocity(&state, pace);
    if (mask_any(piled))
        desired = vectors_select(piled, vectors_scale(scatter(ints_load(bodies->grid->id + first)), speed), desired);
    state.contacts[0] = state.contact_count;
    state.contacts[1] = mask_bits(piled);

    lane_vectors velocity = vectors_load(bodies->velocity_x, bodies->velocity_y, first);
    floats most_change = floats_load(bodies->acceleration + first) * bodies->seconds;
    velocity =
        vectors_limit(vectors_add(velocity, vectors_limit(vectors_subtract(desired, velocity), most_change)), speed);
    vectors_store(bodies->velocity_x, bodies->velocity_y, first, velocity);
    vectors_store(bodies->moved_x, bodies->moved_y, first,
                  vectors_add(own.at, vectors_scale(velocity, floats_of(bodies->seconds))));
}

void SIMD_NAME(avoidance_steer)(const crowd *shared, uint32_t begin, uint32_t end)
{
    const neighbours grid = *shared->grid;
    crowd bodies = *shared;

    bodies.grid = &grid;
    for (int32_t first = (int32_t)begin; first < (int32_t)end; first += LANES)
        steer_block(&bodies, first);
}

/* ---- Parting ---- */

typedef struct parting {
    const crowd *bodies;
    block own;
    const float *x, *y; /* where everybody is before this pass */
    lane_vectors at;
    floats give, per_radius;
    lane_mask settling;

    lane_vectors push;
    ints obstacle;
} parting;

/* Two bodies on one spot part in opposite directions that their ids choose. */
LANES_INLINE lane_vectors tell_apart(const parting *state, lane_vectors between, int32_t offset)
{
    const uint32_t *ids = state->bodies->grid->id + state->own.first;
    lane_vectors apart = scatter(ints_load(ids) ^ ints_load(ids + offset));

    return vectors_select(floats_less(vectors_dot(between, between), floats_of(1e-12F)),
                          vectors_scale(apart, floats_of(offset > 0 ? 1e-3F : -1e-3F)), between);
}

/* Bodies that are wedged by a wall get narrower to each other, sooner if they are going opposite ways. */
LANES_INLINE floats squeezed(const parting *state, floats radii, int32_t other)
{
    const crowd *bodies = state->bodies;
    int32_t first = state->own.first;
    floats squeeze = floats_max(floats_load(bodies->squeeze + first), floats_load(bodies->squeeze + other));
    floats agreement = vectors_dot(vectors_load(bodies->want_x, bodies->want_y, first),
                                   vectors_load(bodies->want_x, bodies->want_y, other));
    lane_vectors apart = vectors_subtract(vectors_load(bodies->place_x, bodies->place_y, other),
                                          vectors_load(bodies->place_x, bodies->place_y, first));
    lane_mask opposed = floats_less(agreement, floats_of(0)) & floats_less(radii * radii, vectors_dot(apart, apart));
    floats late = floats_max(squeeze - 0.5F, floats_of(0));
    lane_mask both_move = floats_less(floats_of(0), floats_load(bodies->speed + other));

    squeeze = floats_select(opposed, floats_min(squeeze * 3, floats_of(1)), late);
    return radii * (1 - floats_where(both_move, squeeze) * SQUEEZE);
}

LANES_INLINE void note_obstacles(parting *state, lane_vectors between, floats radii, int32_t other, lane_mask touching)
{
    const crowd *bodies = state->bodies;
    int32_t first = state->own.first;
    lane_mask resting = mask_without(touching & state->settling, has_stance(bodies, other, STANCE_WALKING));

    if (!mask_any(resting))
        return;
    resting &= floats_less(floats_of(0), vectors_dot(between, vectors_load(bodies->want_x, bodies->want_y, first)));

    lane_vectors apart = vectors_subtract(vectors_load(bodies->place_x, bodies->place_y, other),
                                          vectors_load(bodies->place_x, bodies->place_y, first));
    floats same = floats_max(radii * 0.5F, radii - floats_load(bodies->reach + first));
    lane_mask there = has_stance(bodies, other, STANCE_SETTLED) & floats_less(vectors_dot(apart, apart), same * same);
    ints found = ints_select(there, ints_of(OBSTACLE_CROWD), ints_of(OBSTACLE_RESTING));

    state->obstacle = ints_select(resting, ints_max(state->obstacle, found), state->obstacle);
}

LANES_INLINE void part_pairing(parting *state, int32_t offset, lane_mask lanes)
{
    const crowd *bodies = state->bodies;
    int32_t other = state->own.first + offset;
    lane_vectors between = vectors_subtract(vectors_load(state->x, state->y, other), state->at);
    floats radii = state->own.radius + floats_load(bodies->grid->radius + other);

    if (mask_any(lanes & floats_less(vectors_dot(between, between), floats_of(1e-12F))))
        between = tell_apart(state, between, offset);

    floats distance = vectors_length(between);
    floats overlap = (bodies->walled ? squeezed(state, radii, other) : radii) - distance;

    /* However heavy it is, a body does not walk right over another. */
    floats share = state->give / (state->give + floats_load(bodies->give + other));
    share = floats_max(share, floats_min(overlap * state->per_radius, floats_of(0.5F)));

    lane_vectors pushed = vectors_subtract(state->push, vectors_scale(between, overlap * share * PARTING / distance));
    state->push = vectors_select(lanes & floats_less(state->own.radius * SLOP, overlap), pushed, state->push);
    if (mask_any(state->settling))
        note_obstacles(state, between, radii, other, lanes & floats_less(distance, radii + state->own.radius * TOUCH));
}

LANES_INLINE void part_if_near(void *context, int32_t offset, lane_mask lanes, lane_mask sampled)
{
    parting *state = context;
    int32_t other = state->own.first + offset;
    encounter met = encounter_at(state->bodies, &state->own, other);

    (void)sampled;
    lanes &= may_touch(state->bodies, closing_reach(state->bodies, &state->own), &met, other);
    if (mask_any(lanes))
        part_pairing(state, offset, lanes);
}

/* For a block with more contacts than it had room to note. */
static __attribute__((noinline)) parting part_by_search(parting state)
{
    for_each_pairing(state.bodies->grid, &state.own, part_if_near, &state);
    return state;
}

/* Backs the block off from its overlaps, and leaves the result in `at`, at most a step from where it began the tick. */
LANES_INLINE parting part_block(const crowd *bodies, int32_t first, const float *x, const float *y, lane_mask settling)
{
    const uint32_t *contacts = contacts_of(bodies, first);
    parting state = {.bodies = bodies, .own = block_at(bodies, first), .x = x, .y = y, .settling = settling};

    state.at = vectors_load(x, y, first);
    if (contacts[0] == 0)
        return state;
    state.own.active = mask_without(state.own.active, mask_from_bits(contacts[1]));
    state.give = floats_load(bodies->give + first);
    state.per_radius = 1 / state.own.radius;
    if (contacts[0] >= MAX_CONTACTS)
        state = part_by_search(state);
    else
        for (const uint32_t *contact = contacts + CONTACT_HEADER, *end = contact + (size_t)contacts[0] * 2;
             contact < end; contact += 2)
            part_pairing(&state, (int32_t)contact[0], state.own.active & mask_from_bits(contact[1]));

    lane_vectors step = vectors_subtract(vectors_add(state.at, state.push), state.own.at);
    step = vectors_limit(step, floats_load(bodies->speed + first) * bodies->seconds);
    state.at = vectors_select(floats_less(floats_of(0), vectors_dot(state.push, state.push)),
                              vectors_add(state.own.at, step), state.at);
    return state;
}

void SIMD_NAME(avoidance_part)(const crowd *bodies, uint32_t begin, uint32_t end)
{
    for (int32_t first = (int32_t)begin; first < (int32_t)end; first += LANES)
        vectors_store(bodies->parted_x, bodies->parted_y, first,
                      part_block(bodies, first, bodies->moved_x, bodies->moved_y, mask_from_bits(0)).at);
}

void SIMD_NAME(avoidance_finish)(const crowd *bodies, uint32_t begin, uint32_t end, crowd_outcome *outcome)
{
    const float per_second = 1 / bodies->seconds;

    for (int32_t first = (int32_t)begin, slot = 0; first < (int32_t)end; first += LANES, slot += LANES) {
        parting parted =
            part_block(bodies, first, bodies->parted_x, bodies->parted_y, has_stance(bodies, first, STANCE_SETTLING));
        lane_vectors correction = vectors_subtract(parted.at, vectors_load(bodies->moved_x, bodies->moved_y, first));
        floats kept = floats_where(has_stance(bodies, first, STANCE_WALKING), floats_of(FEEDBACK * per_second));
        lane_vectors velocity =
            vectors_add(vectors_load(bodies->velocity_x, bodies->velocity_y, first), vectors_scale(correction, kept));
        lane_vectors want = vectors_load(bodies->want_x, bodies->want_y, first);

        /* Part of the preferred velocity is mixed in, so that a body in a jam does not look this way and that. */
        lane_vectors heading = vectors_add(velocity, vectors_scale(want, floats_of(0.5F)));
        floats made_good = vectors_dot(vectors_subtract(parted.at, parted.own.at), want) * per_second;

        vectors_store(bodies->moved_x, bodies->moved_y, first, parted.at);
        vectors_store(outcome->velocity_x, outcome->velocity_y, slot, velocity);
        vectors_store(outcome->heading_x, outcome->heading_y, slot,
                      vectors_scale(heading, 1 / vectors_length(heading)));
        floats_store(outcome->headway + slot, made_good / floats_max(vectors_dot(want, want), floats_of(1e-12F)));
        ints_store(outcome->obstacle + slot, parted.obstacle);
    }
}
