/* Inside navigation: an agent's route, following it, and asking for the next. */
#ifndef SIM_MOVEMENT_ROUTE_H
#define SIM_MOVEMENT_ROUTE_H

#include "sim/agents/motion.h"
#include "sim/space/paths/router.h"

#define ROUTE_STRAY_SHARE 0.2F /* of the distance to a quarry */

typedef enum route_method {
    METHOD_NONE, /* it has no goal, or is waiting for a way there */
    METHOD_STRAIGHT,
    METHOD_SEARCH, /* of its own */
    METHOD_FIELD,  /* shared with others */
} route_method;

typedef enum route_need {
    NEED_NOTHING,
    NEED_SOON, /* it can walk on meanwhile */
    NEED_NOW,
} route_need;

/* The ROUTE fragment. All zeros is no route. */
typedef struct route {
    vec2 goal;      /* the place that it was found for */
    vec2 last_seen; /* where the agent stood at its last check */
    stream_place stream;
    uint32_t revision; /* obstruction_revision when it was found */
    uint16_t waited;   /* ticks since the need arose */
    uint8_t method;    /* a route_method */
    uint8_t need;      /* a route_need */
    uint8_t next;      /* of the points */
    uint8_t stalls;    /* checks in a row at which it had hardly moved */
    bool detoured;     /* it leads to a detour's place */
    bool standing;     /* at that place */
    bool tight;        /* the next corner leads into a narrow gap */
} route;

extern const mu_element ROUTE;

/* Sparse, a route_points. Most ways are straight: an agent has it only while its route has corners, and just after. */
extern const mu_element CORNERS;

static inline bool route_has_corners(const route *way)
{
    return way->method > METHOD_STRAIGHT;
}

static inline bool goal_moves(const goal *current)
{
    return (current->kind == GOAL_CHASE) | (current->kind == GOAL_MARCH);
}

/* For a straight way to a goal that moves. The further off a quarry is, the more it can stray without mattering. */
static inline bool route_outlasts_move(const route *way, const goal *current, float cell_size)
{
    const float share = current->kind == GOAL_CHASE ? ROUTE_STRAY_SHARE : 0;
    const float allowed =
        max_float(cell_size * cell_size, vec2_distance_squared(way->last_seen, way->goal) * (share * share));

    return vec2_distance_squared(way->goal, current->place) <= allowed;
}

/* For one with no detour and no breach: whether route_follow would change nothing, short of its dearer checks. */
static inline bool route_goes_straight_on(const route *way, const goal *current, float cell_size)
{
    const bool moves = goal_moves(current), outlasts = route_outlasts_move(way, current, cell_size);
    const bool holds = ((way->goal.x == current->place.x) & (way->goal.y == current->place.y)) | (moves & outlasts);

    return holds & (current->kind != GOAL_NONE) & (current->progress == GOAL_UNDER_WAY) &
           (way->method == METHOD_STRAIGHT) & (way->need == NEED_NOTHING) & !way->detoured & !way->standing;
}

/* One agent, for one tick. */
typedef struct walker {
    const terrain *ground;
    uint32_t revision;
    uint32_t id;
    vec2 place, velocity;
    float radius;
    float step_seconds;
    const mobility *mobility;
    goal *goal;
    detour *detour; /* NULL unless it is on one */
    breach *breach; /* NULL unless it is a breacher */
    route *route;
    const route_points *points; /* they mean nothing unless the route has corners */
    waypoint *waypoint;
} walker;

static inline vec2 walker_destination(const walker *self)
{
    return self->detour ? self->detour->place : self->goal->place;
}

static inline float walker_reach(const walker *self)
{
    return self->detour ? 2 * self->radius + self->ground->cell_size : self->goal->reach;
}

/* Keeps the route in step with the agent. `check_ticks` is 0, except when its turn for the dearer checks has come. */
void route_follow(const walker *self, uint32_t check_ticks);

/* Starts the agent on a route that has just been found for its goal. Its CORNERS must have the same points. */
void route_take(const walker *self, const journey *found, route_method method);

#endif
