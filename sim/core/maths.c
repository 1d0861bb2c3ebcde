#include "sim/core/maths.h"

static const double RADIANS_PER_DEGREE = 3.14159265358979323846 / 180;

/* Taylor's series by Horner's rule: the cosine if `power` is 0, and the sine over its angle if it is 1. */
static double alternating_series(double radians, int power)
{
    double sum = 1;
    for (int term = 12 + power; term > power; term -= 2)
        sum = 1 - sum * radians * radians / (double)(term * (term - 1));
    return sum;
}

vec2 vec2_from_degrees(float degrees)
{
    double bounded = clamp_float(degrees, -1e9f, 1e9f);
    int64_t quarters = (int64_t)(bounded / 90 + (bounded < 0 ? -0.5 : 0.5));
    double radians = (bounded - (double)quarters * 90) * RADIANS_PER_DEGREE;
    float cosine = (float)alternating_series(radians, 0);
    float sine = (float)(radians * alternating_series(radians, 1));
    /* Subtracting from zero, where negating would do, keeps -0 out of the state. */
    const vec2 turned[] = {{cosine, sine}, {0 - sine, cosine}, {0 - cosine, 0 - sine}, {sine, 0 - cosine}};
    return turned[quarters & 3];
}

/* For a ratio from 0 to 1. Halving the angle twice makes the series short. */
static double arctangent_degrees(double ratio)
{
    for (int halving = 0; halving < 2; halving++)
        ratio /= 1 + sqrt(1 + ratio * ratio);
    double sum = 0;
    for (int term = 13; term >= 1; term -= 2)
        sum = 1 / (double)term - sum * ratio * ratio;
    return 4 * ratio * sum / RADIANS_PER_DEGREE;
}

float vec2_degrees(vec2 direction)
{
    double x = fabs((double)direction.x);
    double y = fabs((double)direction.y);
    if (x == 0 && y == 0)
        return 0;
    double degrees = y <= x ? arctangent_degrees(y / x) : 90 - arctangent_degrees(x / y);
    float rounded = (float)(direction.x < 0 ? 180 - degrees : degrees);
    return direction.y < 0 && rounded < 180 ? 0 - rounded : rounded;
}

quat quat_multiply(quat a, quat b)
{
    return (quat){a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y, a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
                  a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w, a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z};
}

quat quat_unit(quat rotation)
{
    float length =
        sqrtf(rotation.x * rotation.x + rotation.y * rotation.y + rotation.z * rotation.z + rotation.w * rotation.w);
    if (length < 1e-9f)
        return QUAT_IDENTITY;
    return (quat){rotation.x / length, rotation.y / length, rotation.z / length, rotation.w / length};
}

vec3 quat_rotate(quat rotation, vec3 v)
{
    quat turned = quat_multiply(quat_multiply(rotation, (quat){v.x, v.y, v.z, 0}), quat_inverse(rotation));
    return (vec3){turned.x, turned.y, turned.z};
}

quat quat_from_facing(vec2 facing)
{
    /* Two forms of the half angle's direction, each used where it does not vanish. */
    if (facing.x >= 0)
        return quat_unit((quat){0, 0, facing.y, 1 + facing.x});
    float side = facing.y < 0 ? -1.0f : 1.0f;
    return quat_unit((quat){0, 0, side * (1 - facing.x), side * facing.y});
}

uint32_t seconds_to_ticks(float seconds, uint32_t tick_rate)
{
    if (seconds <= 0)
        return 0;
    double ticks = (double)seconds * tick_rate + 0.5;
    return ticks >= INT32_MAX ? INT32_MAX : max_u32(1, (uint32_t)ticks);
}
