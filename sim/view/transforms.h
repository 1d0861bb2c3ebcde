/* Arithmetic on the public transforms. It is presentation, so nothing here need be exact. */
#ifndef SIM_VIEW_TRANSFORMS_H
#define SIM_VIEW_TRANSFORMS_H

#include "muster/transform.h"
#include "sim/core/maths.h"

static inline quat rotation_in(mu_rotation rotation)
{
    return (quat){rotation.x, rotation.y, rotation.z, rotation.w};
}

static inline mu_rotation rotation_out(quat rotation)
{
    return (mu_rotation){rotation.x, rotation.y, rotation.z, rotation.w};
}

/* All zeros gives the identity. */
static inline mu_rotation rotation_unit(mu_rotation rotation)
{
    return rotation_out(quat_unit(rotation_in(rotation)));
}

/* First `b`, then `a`. */
static inline mu_rotation rotation_multiply(mu_rotation a, mu_rotation b)
{
    return rotation_out(quat_unit(quat_multiply(rotation_in(a), rotation_in(b))));
}

static inline mu_rotation rotation_inverse(mu_rotation rotation)
{
    return rotation_out(quat_inverse(rotation_in(rotation)));
}

static inline mu_vector rotation_apply(mu_rotation rotation, mu_vector vector)
{
    vec3 turned = quat_rotate(rotation_in(rotation), (vec3){vector.x, vector.y, vector.z});
    return (mu_vector){turned.x, turned.y, turned.z};
}

/* from + direction * amount */
static inline mu_vector vector_advance(mu_vector from, mu_vector direction, float amount)
{
    return (mu_vector){from.x + direction.x * amount, from.y + direction.y * amount, from.z + direction.z * amount};
}

static inline mu_vector vector_between(mu_vector from, mu_vector to)
{
    return vector_advance(to, from, -1);
}

static inline mu_vector vector_stretch(mu_vector vector, mu_vector scale)
{
    return (mu_vector){vector.x * scale.x, vector.y * scale.y, vector.z * scale.z};
}

static inline float vector_length(mu_vector vector)
{
    return sqrtf(vector.x * vector.x + vector.y * vector.y + vector.z * vector.z);
}

/* The tilt of one rotation with the yaw of another. */
mu_rotation rotation_with_yaw(mu_rotation tilted, mu_rotation yawed);

/* Along the short arc, as a vector along its axis whose length is in degrees; and back. */
mu_vector rotation_to_turn(mu_rotation rotation);
mu_rotation rotation_from_turn(mu_vector turn);

/* `child`, in world space, as seen from `parent`. A scale of zero is taken as one. */
mu_transform transform_relative(const mu_transform *parent, const mu_transform *child);

/* Divides, taking a divisor of zero as one. */
mu_vector vector_shrink(mu_vector vector, mu_vector scale);

static inline bool vector_is_near(mu_vector a, mu_vector b)
{
    return vector_length(vector_between(a, b)) < 1e-4f;
}

#endif
