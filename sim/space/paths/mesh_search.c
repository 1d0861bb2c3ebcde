#include "sim/space/paths/mesh_search.h"

/* Overrating the distance still to go gives up a little length for far fewer areas visited. */
#define HASTE 1.1f

void mesh_search_release(mesh_search *self)
{
    LIST_FREE(self->memory, &self->nodes);
    LIST_FREE(self->memory, &self->queue);
}

void mesh_search_begin(mesh_search *self)
{
    self->visit++;
    self->nodes.count = self->queue.count = self->unreached = 0;
    self->low = (vec2){INFINITY, INFINITY};
    self->high = (vec2){-INFINITY, -INFINITY};
}

void mesh_search_want(mesh_search *self, mesh_area *area, vec2 point)
{
    self->unreached += area->wanted != self->visit;
    area->wanted = self->visit;
    self->low = (vec2){min_float(self->low.x, point.x), min_float(self->low.y, point.y)};
    self->high = (vec2){max_float(self->high.x, point.x), max_float(self->high.y, point.y)};
}

/* ---- Geometry. Doorways lie along an axis ---- */

static inline vec2 onto_doorway(vec2 left, vec2 right, vec2 point)
{
    return (vec2){clamp_float(point.x, min_float(left.x, right.x), max_float(left.x, right.x)),
                  clamp_float(point.y, min_float(left.y, right.y), max_float(left.y, right.y))};
}

static inline float off_doorway(const mesh_link *link, vec2 point)
{
    return fabsf(link->left.x == link->right.x ? point.x - link->left.x : point.y - link->left.y);
}

/* Where the shortest way from `from` to `to` that touches the doorway's line does so. */
static inline vec2 crossing(const mesh_link *link, vec2 from, vec2 to)
{
    float before = off_doorway(link, from);
    return vec2_advance(from, vec2_subtract(to, from), before / (before + off_doorway(link, to) + 1e-6f));
}

/* Cuts the doorway down to what lies between the rays of a sight. False, with the side, if none of it does. */
static inline bool narrow(const sight *from, vec2 *left, vec2 *right, bool *to_the_left)
{
    vec2 left_ray = vec2_subtract(from->left, from->corner), right_ray = vec2_subtract(from->right, from->corner);
    vec2 near = vec2_subtract(*left, from->corner), far = vec2_subtract(*right, from->corner);
    vec2 along = vec2_subtract(*right, *left);
    float left_out = vec2_cross(left_ray, near), right_in = vec2_cross(left_ray, far);
    float right_out = vec2_cross(far, right_ray), left_in = vec2_cross(near, right_ray);

    *to_the_left = left_out >= 0 && right_in >= 0;
    if (*to_the_left || (right_out >= 0 && left_in >= 0))
        return false;
    if (left_out > 0)
        *left = vec2_advance(*left, along, left_out / (left_out - right_in));
    if (right_out > 0)
        *right = vec2_advance(*right, along, right_out / (left_in - right_out));
    return true;
}

static inline void turn_at(sight *way, vec2 corner, float cost)
{
    way->cost += cost * vec2_distance(way->corner, corner);
    way->corner = corner;
}

/* Whether the way to `target` leaves the sight by the side on which it was narrowed, and so should turn sooner. */
static inline bool leaves_sight(const mesh_link *link, const sight *way, vec2 target, bool *to_the_left)
{
    vec2 best = crossing(link, way->corner, target);
    vec2 along = vec2_subtract(link->right, link->left);

    *to_the_left = !vec2_equal(way->left, link->left) && vec2_dot(vec2_subtract(best, way->left), along) < 0;
    return *to_the_left ||
           (!vec2_equal(way->right, link->right) && vec2_dot(vec2_subtract(best, way->right), along) > 0);
}

/* Carries a sight across an area of the given cost and through one of its doorways, on the way to `target`. */
static inline sight pass(const sight *from, float cost, const mesh_link *link, vec2 target, float haste)
{
    sight way = {from->corner, from->cost, 0, link->left, link->right, false};
    bool to_the_left = false;

    if (!from->whole &&
        (!narrow(from, &way.left, &way.right, &to_the_left) || leaves_sight(link, &way, target, &to_the_left))) {
        turn_at(&way, to_the_left ? from->left : from->right, cost);
        way.left = link->left;
        way.right = link->right;
    }

    vec2 through = onto_doorway(way.left, way.right, crossing(link, way.corner, target));
    way.whole = link->to->cost != cost || off_doorway(link, way.corner) < 1e-3f;
    if (way.whole)
        turn_at(&way, through, cost);
    way.score = way.cost + cost * vec2_distance(way.corner, through) + haste * vec2_distance(through, target);
    return way;
}

/* ---- Searching ---- */

static inline bool add_node(mesh_search *self, mesh_node node)
{
    if (!LIST_PUSH(self->memory, &self->nodes, node))
        return false;
    node.area->visit = self->visit;
    node.area->node = self->nodes.count - 1;
    return true;
}

static void follow(mesh_search *self, uint32_t parent, const mesh_link *link)
{
    mesh_area *area = link->to;
    bool visited = mesh_search_visited(self, area);

    if (visited && self->nodes.items[area->node].settled)
        return;

    const mesh_node *from = &self->nodes.items[parent];
    vec2 middle = vec2_scale(vec2_add(area->low, area->high), 0.5f);
    vec2 target = onto_doorway(self->low, self->high, middle);
    mesh_node node = {area, link, parent, false, pass(&from->way, from->area->cost, link, target, HASTE)};

    if (visited ? node.way.score >= self->nodes.items[area->node].way.score : !add_node(self, node))
        return;
    self->nodes.items[area->node] = node;
    frontier_push(self->memory, &self->queue, node.way.score, area->node);
}

static bool may_go_on(const mesh_search *self)
{
    return self->queue.count > 0 && self->nodes.count < MESH_SEARCH_MAX_AREAS;
}

/* The next area to look beyond, with its links ready and paid for; NULL if the queue held an old entry. */
static mesh_area *settle_next(mesh_search *self, mesh *over)
{
    mesh_node *node = &self->nodes.items[frontier_pop(&self->queue)];

    if (node->settled)
        return NULL;
    node->settled = true;
    mesh_link_area(over, node->area);
    over->account->work += node->area->link_count;
    return node->area;
}

void mesh_search_run(mesh_search *self, mesh *over, mesh_area *area, vec2 goal)
{
    if (add_node(self, (mesh_node){.area = area, .way = {.corner = goal, .whole = true}}))
        frontier_push(self->memory, &self->queue, 0, 0);

    while (self->unreached > 0 && may_go_on(self)) {
        if (!(area = settle_next(self, over)))
            continue;
        self->unreached -= area->wanted == self->visit;
        for (uint32_t i = 0; i < area->link_count; i++)
            follow(self, area->node, &area->links[i]);
    }
}

/* An area has one node but may have several ways out, and which is best depends on where in it one stands. */
bool mesh_search_depart(const mesh_search *self, mesh *over, const mesh_area *area, vec2 point, mesh_departure *way)
{
    if (!mesh_search_visited(self, area))
        return false;
    if (area->node == 0) {
        *way = (mesh_departure){.cost = area->cost * vec2_distance(point, self->nodes.items[0].way.corner)};
        return true;
    }

    *way = (mesh_departure){.cost = INFINITY};
    mesh_link_area(over, area);
    over->account->work += area->link_count;
    for (uint32_t i = 0; i < area->link_count; i++) {
        const mesh_link *link = &area->links[i];
        const mesh_node *node = mesh_search_visited(self, link->to) ? &self->nodes.items[link->to->node] : NULL;
        mesh_link back = {(mesh_area *)area, link->right, link->left};

        if (!node || node->parent == area->node)
            continue;
        float cost = pass(&node->way, link->to->cost, &back, point, area->cost).score;
        if (cost < way->cost)
            *way = (mesh_departure){link, node, cost};
    }
    return way->link != NULL;
}

/* Nearest first, so that a flood that is cut short has still gone the right way. */
static void flood_into(mesh_search *self, mesh_area *area, vec2 goal, float margin)
{
    float score = vec2_distance(mesh_area_clamp(area, goal, margin), goal);

    if (!mesh_search_visited(self, area) && add_node(self, (mesh_node){.area = area, .way.score = score}))
        frontier_push(self->memory, &self->queue, score, area->node);
}

mesh_area *mesh_search_flood(mesh_search *self, mesh *over, mesh_area *from, vec2 goal, float margin)
{
    mesh_area *nearest = from;

    mesh_search_begin(self);
    flood_into(self, from, goal, margin);
    while (may_go_on(self)) {
        mesh_area *area = settle_next(self, over);

        if (self->nodes.items[area->node].way.score < self->nodes.items[nearest->node].way.score)
            nearest = area;
        for (uint32_t i = 0; i < area->link_count; i++)
            flood_into(self, area->links[i].to, goal, margin);
    }
    return nearest;
}
