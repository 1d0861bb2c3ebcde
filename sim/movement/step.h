/* What the passes of a step of walking share. */
#ifndef SIM_MOVEMENT_STEP_H
#define SIM_MOVEMENT_STEP_H

#include <stdatomic.h>

#include "sim/movement/bodies.h"
#include "sim/movement/parties.h"
#include "sim/movement/resting.h"
#include "sim/movement/stepping.h"
#include "sim/movement/wall_margins.h"
#include "sim/space/avoidance/bands.h"

#define WALKING_LEAST_REACH 0.01F /* metres */

enum {
    WALKING_CACHED_BODIES = 16384 /* a step of up to this many needs no prefetching */
};

typedef struct walking {
    movement *movement;
    struct navigation *navigation;
    struct progress_watch *progress;
    const team_table *teams;
    const world_clock *clock;
    mu_query *striders;
    mu_query *searchers; /* the agents on whose behalf later processors may search the grid */

    /* Scratch. */
    party_table parties;
    wall_margins margins;
    const cell_bits *near_walls; /* from those, for this step; or NULL */
    resting resting;
    neighbour_sort *sort;     /* of the bodies in this step: all, or those that are awake */
    const uint8_t *in_fringe; /* for each of the latter, whether it is to stay as it is; or NULL */
    crowd crowd;
    atomic_bool has_riders; /* the load has met one in this step */
    crowd_memory columns;
    float *furthest; /* for each worker, the square of the furthest that it has moved a body in this step */
} walking;

/* Fills a range of the grid's and the crowd's columns from the agents, and turns those. */
SIMD_DECLARE(void, walking_load, walking *self, uint32_t first, uint32_t end);

#endif
