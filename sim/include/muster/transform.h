/* Places and rotations as hosts see them. The ground is x, y, and z is up; units are metres. */
#ifndef MUSTER_TRANSFORM_H
#define MUSTER_TRANSFORM_H

#include "muster/status.h"

typedef struct mu_vector {
    float x, y, z;
} mu_vector;

/* Of unit length. */
typedef struct mu_rotation {
    float x, y, z, w;
} mu_rotation;

/* Scale applies first, then rotation, then location. An agent's location is its foot. */
typedef struct mu_transform {
    mu_vector location;
    mu_rotation rotation;
    mu_vector scale;
} mu_transform;

/* clang-format off */
#define MU_TRANSFORM_IDENTITY {{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}}
/* clang-format on */

/* An agent's capsule, before scaling: its template's `body`. */
typedef struct mu_body {
    float radius;
    float half_height;
    float ground_offset;
    mu_rotation rotation;
} mu_body;

/* Metres from foot to capsule centre along the agent's up axis: halfHeight x |up.z| + radius - groundOffset, where
 * `up` comes from the agent's rotation combined with its body's, and the radius and half height are scaled. */
MU_API float mu_center_height(const mu_body *body, const mu_transform *transform);

/* The same transform, moved from the foot to the centre, and back. */
MU_API mu_transform mu_foot_to_center(const mu_body *body, const mu_transform *foot);
MU_API mu_transform mu_center_to_foot(const mu_body *body, const mu_transform *center);

#endif
