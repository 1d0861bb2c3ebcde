/* Between the schema's Vector and the engine's vec2. */
#ifndef SIM_CORE_VECTORS_H
#define SIM_CORE_VECTORS_H

#include "muster/v1/common.pb-c.h"
#include "proto/support/message.h"
#include "sim/core/maths.h"

/* The place on the ground under a vector. NULL gives zero. */
static inline vec2 vec2_read(const Pb__Vector *vector)
{
    return vector ? (vec2){vector->x, vector->y} : (vec2){0, 0};
}

/* NULL when the arena has failed. */
static inline Pb__Vector *vec2_write(arena *arena, vec2 place)
{
    Pb__Vector *vector = PB_NEW(arena, Vector);

    if (vector) {
        vector->x = place.x;
        vector->y = place.y;
    }
    return vector;
}

#endif
