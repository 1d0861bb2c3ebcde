/* The agents' bodies in the grid's order, for the systems that move them. movement.h is for everybody else. */
#ifndef SIM_MOVEMENT_BODIES_H
#define SIM_MOVEMENT_BODIES_H

#include <stdatomic.h>

#include "sim/agents/fragments.h"
#include "sim/agents/motion.h"
#include "sim/movement/eviction.h"
#include "sim/space/grid/neighbour_sort.h"
#include "sim/space/terrain/terrain.h"

/* One chunk's columns, beside the sort's run of the same index. The last four are NULL for bodies that cannot move. */
typedef struct mover_run {
    vec2 *position, *velocity, *facing;
    const float *mass;
    bool walks; /* it can move, and is neither driven nor thrown */
    bool flies, driven;
    bool mortal; /* it has health */
    goal *goal;
    mobility *mobility;
    const waypoint *waypoint; /* NULL also while nobody is routed */
    const vec2 *gaze;
    stride *stride; /* NULL unless it walks; and under rules 1 */
} mover_run;

typedef struct movement movement;

struct movement {
    mu_memory *memory;
    mu_family *agents;
    terrain *ground;
    float tick_seconds, step_seconds;
    mu_query *bodies, *detoured;

    /* All the rest is scratch. */
    neighbour_sort sort;
    LIST(mover_run) runs;
    bool routed;         /* the terrain is not plain, or an agent can be sent on a detour: waypoints count */
    bool surveyed;       /* the grid shows the agents exactly as they stand */
    atomic_uint version; /* see movement_version */
    eviction eviction;
    uint32_t ticks_since_tidy;
    uint32_t tidy_spread; /* how far chunks were spread through the grid just after storage was last put in order */
};

/*
 * Sorts them, and leaves the grid to be filled, by a step or by movement_fill. Now and then, if it may, it takes as
 * long as a tick to put storage in the same order. False if there are none, or memory has run out.
 */
bool movement_sort(movement *self, bool may_tidy);
void movement_fill(movement *self);

#endif
