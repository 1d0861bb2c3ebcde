/*
 * Takes a crowd's passes through the grid together, a band of bodies at a time. Each pass keeps far enough behind the
 * one before to find its neighbours done. So the crowd's columns need hold only one band, and what a pass writes is
 * still in the cache for the next. Where the bands fall never reaches a result.
 *
 * Neighbours are near in the grid's order only if all are of one size class. Any other crowd is one band.
 */
#ifndef SIM_SPACE_AVOIDANCE_BANDS_H
#define SIM_SPACE_AVOIDANCE_BANDS_H

#include "sim/core/parallel.h"
#include "sim/space/avoidance/avoidance.h"

/* The caller's passes, which come before and after parting. Each range starts at a multiple of NEIGHBOURS_GROUP. */
typedef struct crowd_passes {
    parallel_range_task *load;   /* fills the grid's columns, and the crowd's inputs */
    parallel_range_task *steer;  /* with avoidance_steer */
    parallel_range_task *finish; /* with avoidance_finish. It may search the grid as far as a body's sight */
    void *context;
} crowd_passes;

/* Zero it. Both blocks are scratch. */
typedef struct crowd_memory {
    float *moved, *passing;
} crowd_memory;

/* Gives the crowd its columns, and runs a step. Only moved_x and moved_y outlast it. False if memory has run out. */
bool bands_run_step(crowd *bodies, const crowd_passes *passes, crowd_memory *blocks, mu_memory *memory,
                    const mu_host *host);

void crowd_memory_free(crowd_memory *blocks, mu_memory *memory);

#endif
