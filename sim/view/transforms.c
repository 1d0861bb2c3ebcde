#include "sim/view/transforms.h"

static mu_rotation yaw_of(mu_rotation rotation)
{
    return rotation_out(quat_unit((quat){0, 0, rotation.z, rotation.w}));
}

mu_rotation rotation_with_yaw(mu_rotation tilted, mu_rotation yawed)
{
    return rotation_multiply(rotation_multiply(tilted, rotation_inverse(yaw_of(tilted))), yaw_of(yawed));
}

mu_vector rotation_to_turn(mu_rotation rotation)
{
    mu_vector axis = {rotation.x, rotation.y, rotation.z};
    float sine = vector_length(axis);
    if (sine < 1e-9f)
        return (mu_vector){0, 0, 0};
    float degrees = 2 * vec2_degrees((vec2){fabsf(rotation.w), sine});
    return vector_advance((mu_vector){0, 0, 0}, axis, (rotation.w < 0 ? -degrees : degrees) / sine);
}

mu_rotation rotation_from_turn(mu_vector turn)
{
    float degrees = vector_length(turn);
    vec2 half = vec2_from_degrees(degrees / 2);
    float share = degrees < 1e-9f ? 0 : half.y / degrees;
    return (mu_rotation){turn.x * share, turn.y * share, turn.z * share, half.x};
}

mu_vector vector_shrink(mu_vector vector, mu_vector scale)
{
    return (mu_vector){scale.x != 0 ? vector.x / scale.x : vector.x, scale.y != 0 ? vector.y / scale.y : vector.y,
                       scale.z != 0 ? vector.z / scale.z : vector.z};
}

mu_transform transform_relative(const mu_transform *parent, const mu_transform *child)
{
    mu_rotation back = rotation_inverse(parent->rotation);
    return (mu_transform){
        vector_shrink(rotation_apply(back, vector_between(parent->location, child->location)), parent->scale),
        rotation_multiply(back, child->rotation), vector_shrink(child->scale, parent->scale)};
}

float mu_center_height(const mu_body *body, const mu_transform *transform)
{
    mu_vector up = rotation_apply(rotation_multiply(transform->rotation, body->rotation), (mu_vector){0, 0, 1});
    return body->half_height * transform->scale.z * fabsf(up.z) +
           body->radius * max_float(transform->scale.x, transform->scale.y) - body->ground_offset;
}

static mu_transform raised(const mu_transform *transform, float height)
{
    mu_transform moved = *transform;
    moved.location = vector_advance(moved.location, rotation_apply(moved.rotation, (mu_vector){0, 0, 1}), height);
    return moved;
}

mu_transform mu_foot_to_center(const mu_body *body, const mu_transform *foot)
{
    return raised(foot, mu_center_height(body, foot));
}

mu_transform mu_center_to_foot(const mu_body *body, const mu_transform *center)
{
    return raised(center, -mu_center_height(body, center));
}
