/* The schema's vectors and regions, as the engine uses them. */
#ifndef SIM_SPACE_SHAPES_H
#define SIM_SPACE_SHAPES_H

#include "muster/v1/common.pb-c.h"
#include "proto/support/message.h"
#include "sim/core/maths.h"

/* NULL gives zero. */
static inline vec2 vector_ground(const Pb__Vector *vector)
{
    return vector != NULL ? (vec2){vector->x, vector->y} : (vec2){0, 0};
}

Pb__Vector *vector_message(arena *arena, vec2 ground, float z);

/* A region needs a shape, and a box's corners in order. NULL passes. */
bool region_check(const Pb__Region *region, const mu_path *path, mu_error *error);

/* NULL contains everything. */
bool region_contains(const Pb__Region *region, vec2 place);

#endif
