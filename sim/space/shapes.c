#include "sim/space/shapes.h"

Pb__Vector *vector_message(arena *arena, vec2 ground, float z)
{
    Pb__Vector *vector = PB_NEW(arena, Vector);
    if (vector != NULL) {
        vector->x = ground.x;
        vector->y = ground.y;
        vector->z = z;
    }
    return vector;
}

bool region_check(const Pb__Region *region, const mu_path *path, mu_error *error)
{
    if (region == NULL || region->shape_case == PB__REGION__SHAPE_CIRCLE)
        return true;
    if (region->shape_case != PB__REGION__SHAPE_BOX)
        return mu_invalid(error, path, NULL, "needs a \"box\" or a \"circle\"");
    if (region->box->min->x > region->box->max->x || region->box->min->y > region->box->max->y)
        return mu_invalid(error, path, "box.min", "is beyond \"max\"; give the corner with the least x and y first");
    return true;
}

bool region_contains(const Pb__Region *region, vec2 place)
{
    if (region == NULL)
        return true;
    if (region->shape_case == PB__REGION__SHAPE_CIRCLE)
        return vec2_distance(place, vector_ground(region->circle->center)) <= region->circle->radius;
    const Pb__Box *box = region->box;
    return place.x >= box->min->x && place.x <= box->max->x && place.y >= box->min->y && place.y <= box->max->y;
}
