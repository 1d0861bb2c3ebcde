#include "sim/space/paths/funnel.h"

#define CROSSING_PLAY 1.0f /* cells to either side */

/*
 * A place along the corridor. Each doorway is passed as two gates, a margin before it and a margin after, which keeps
 * the string off the walls beside it as well as off its ends. The last gate is the end itself.
 */
typedef struct gate {
    vec2 left, right;      /* of the doorway */
    const mesh_node *next; /* of the area beyond; NULL at the end */
    bool after;
} gate;

typedef struct edge {
    vec2 point;
    gate at;
} edge;

/* A string knows nothing of costs, so where they change it is held near to where the search crossed. */
static gate gate_into(const mesh_node *next, float cost_before, vec2 left, vec2 right, vec2 crossing)
{
    vec2 along = vec2_unit(vec2_subtract(right, left), (vec2){0, 0});

    if (next->area->cost != cost_before) {
        left = vec2_advance(left, along, max_float(vec2_distance(left, crossing) - CROSSING_PLAY, 0));
        right = vec2_advance(right, along, -max_float(vec2_distance(right, crossing) - CROSSING_PLAY, 0));
    }
    return (gate){left, right, next, false};
}

static gate next_gate(const mesh_search *search, gate at, vec2 end)
{
    if (!at.after) {
        at.after = true;
        return at;
    }
    if (!at.next->link)
        return (gate){end, end, NULL, false};
    return gate_into(&search->nodes.items[at.next->parent], at.next->area->cost, at.next->link->right,
                     at.next->link->left, at.next->way.corner);
}

static void gate_posts(gate at, float margin, vec2 *left, vec2 *right)
{
    vec2 along = {clamp_float(at.right.x - at.left.x, -margin, margin),
                  clamp_float(at.right.y - at.left.y, -margin, margin)};
    vec2 forward = at.after ? (vec2){-along.y, along.x} : (vec2){along.y, -along.x};

    *left = vec2_add(vec2_add(at.left, forward), along);
    *right = vec2_subtract(vec2_add(at.right, forward), along);
}

/* Positive when `point` is to the left of the ray from `apex` through `through`. */
static float side_of(vec2 apex, vec2 through, vec2 point)
{
    return vec2_cross(vec2_subtract(through, apex), vec2_subtract(point, apex));
}

/* Narrows the funnel from an apex until one edge crosses the other, which is then a corner. False at the end. */
static bool find_corner(const mesh_search *search, edge *apex, vec2 end, float margin, uint32_t *work)
{
    edge left = *apex, right = *apex;

    for (gate at = apex->at;; at = next_gate(search, at, end)) {
        vec2 left_post, right_post;

        gate_posts(at, margin, &left_post, &right_post);
        ++*work;
        if (side_of(apex->point, left.point, right_post) > 0 && side_of(apex->point, right.point, right_post) >= 0) {
            *apex = left;
            return true;
        }
        if (side_of(apex->point, right.point, left_post) < 0 && side_of(apex->point, left.point, left_post) <= 0) {
            *apex = right;
            return true;
        }
        if (!at.next)
            return false;
        if (side_of(apex->point, left.point, left_post) <= 0)
            left = (edge){left_post, at};
        if (side_of(apex->point, right.point, right_post) >= 0)
            right = (edge){right_post, at};
    }
}

void funnel_pull(const mesh_search *search, const mesh_departure *way, vec2 start, vec2 end, float margin,
                 funnel_path *path)
{
    edge apex = {start, {end, end, NULL, false}};

    if (way->link)
        apex.at = gate_into(way->node, way->own_cost, way->link->left, way->link->right, way->crossing);
    path->count = path->work = 0;
    path->complete = false;
    while (path->count < FUNNEL_MAX_CORNERS && !path->complete) {
        path->complete = !find_corner(search, &apex, end, margin, &path->work);
        path->corners[path->count++] = path->complete ? end : apex.point;
        if (!path->complete)
            apex.at = next_gate(search, apex.at, end);
    }
}
