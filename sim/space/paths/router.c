#include "sim/space/paths/router.h"

#include <string.h>

#include "sim/space/paths/funnel.h"
#include "sim/space/paths/route_shape.h"

enum {
    SHARING_SHIFT = 2, /* goals in one block of 4 by 4 cells */
    JOURNEY_WORK = 4,
    SAME_SIDE_CELLS = 12, /* those who start this near each other make for one side of a goal that is walled in */
};

struct router {
    const terrain *ground;
    mesh_account account;
    mesh_search search;
    mesh meshes[FIT_MAX_SPAN];
};

/* A point on a body's grid, with its area. */
typedef struct spot {
    mesh_area *area;
    vec2 point;
} spot;

/* ---- The cache ---- */

static void forget_cells(void *context, cell_box cells, bool closed)
{
    router *self = context;

    (void)closed;
    for (int32_t i = 0; i < FIT_MAX_SPAN; i++)
        if (self->meshes[i].tiles)
            mesh_forget(&self->meshes[i], cells);
}

static void forget_all(router *self)
{
    for (int32_t i = 0; i < FIT_MAX_SPAN; i++)
        mesh_close(&self->meshes[i]);
    self->account.bytes = 0;
}

router *router_create(terrain *ground)
{
    router *self = MEMORY_NEW(ground->memory, router, 1);

    if (self) {
        self->ground = ground;
        self->search.memory = ground->memory;
        memory_add_scratch_list(ground->memory, &self->search.nodes);
        memory_add_scratch_list(ground->memory, &self->search.queue);
        terrain_listen(ground, (terrain_listener){forget_cells, self});
    }
    return self;
}

void router_destroy(router *self)
{
    if (!self)
        return;
    forget_all(self);
    memory_remove_scratch_list(self->search.memory, &self->search.nodes);
    memory_remove_scratch_list(self->search.memory, &self->search.queue);
    mesh_search_release(&self->search);
    mu_free(self->search.memory, self);
}

void router_begin_round(router *self)
{
    if (self->account.bytes > ROUTER_CACHE_BYTES)
        forget_all(self);
    self->account.round++;
    self->account.work = 0;
}

int64_t router_work(const router *self)
{
    return self->account.work;
}

uint64_t router_sharing_key(const terrain *ground, vec2 to, float radius)
{
    cell at = terrain_cell_of(ground, to);
    return (uint64_t)fit_of(ground, radius).span << 32 | (uint64_t)(at.y >> SHARING_SHIFT) << 16 |
           (uint64_t)(at.x >> SHARING_SHIFT);
}

/* ---- Ends ---- */

/* How far a body keeps from the edges of its grid's free cells: what its span leaves over, and a little more. */
static float margin_of(const mesh *over, float radius)
{
    float over_span = radius * over->body.ground->cells_per_metre - (float)(over->body.span - 1) / 2;
    return clamp_float(1.25f * over_span, 0.125f, 0.484375f);
}

/* Where a body stands on its grid. One that is too near a wall for that takes the nearest cell that it can see. */
static spot locate(mesh *over, vec2 place, float margin)
{
    const terrain *ground = over->body.ground;
    vec2 point = fit_from_place(over->body, place);
    cell at = terrain_cell_at(ground, point);
    spot best = {mesh_area_at(over, at), point};
    int32_t reach = best.area || over->body.span == 1 ? -1 : over->body.span / 2 + 1;
    float least = INFINITY;

    for (int32_t y = at.y - reach; y <= at.y + reach; y++)
        for (int32_t x = at.x - reach; x <= at.x + reach; x++) {
            mesh_area *area = mesh_area_at(over, (cell){x, y});
            vec2 inside = area ? mesh_area_clamp(area, point, margin) : point;
            float squared = vec2_distance_squared(inside, point);

            over->account->work++;
            if (area && squared < least && terrain_line_of_sight(ground, place, fit_to_place(over->body, inside))) {
                least = squared;
                best.area = area;
            }
        }
    if (best.area)
        best.point = mesh_area_clamp(best.area, point, margin);
    return best;
}

/* The nearest place to its goal at which a traveller's body is clear of the walls. */
static vec2 standing_place(const terrain *ground, const journey *wanted_route)
{
    vec2 place;

    terrain_nearest_free(ground, wanted_route->to, 0, &place);
    return terrain_slide(ground, place, place, wanted_route->radius);
}

/* Whether its goal is so deep in a wall that no place is within reach of it. */
static bool falls_short(const mesh *over, const journey *wanted_route)
{
    return wanted_route->reach > 0 && vec2_distance(wanted_route->last, wanted_route->to) >
                                          wanted_route->reach + TERRAIN_SKIN * over->body.ground->cell_size;
}

/* ---- Answers ---- */

/* A body in a gap that is too narrow for it goes first to where its search started, if it can see no further. */
static void lead_out(const mesh *over, const journey *wanted_route, funnel_path *path)
{
    if (over->body.span == 1 || terrain_line_of_sight(over->body.ground, wanted_route->from, path->corners[0]))
        return;
    path->complete &= path->count < FUNNEL_MAX_CORNERS;
    path->count = min_u32(path->count + 1, FUNNEL_MAX_CORNERS);
    memmove(path->corners + 1, path->corners, (path->count - 1) * sizeof path->corners[0]);
    path->corners[0] = fit_to_place(over->body, wanted_route->start);
}

static void answer(router *self, mesh *over, journey *wanted_route, const mesh_area *last_area)
{
    float margin = margin_of(over, wanted_route->radius);
    vec2 end = mesh_area_clamp(last_area, fit_from_place(over->body, wanted_route->last), margin);
    mesh_departure way;
    funnel_path path;

    if (!mesh_search_depart(&self->search, over, wanted_route->area, wanted_route->start, &way))
        return;
    funnel_pull(&self->search, &way, wanted_route->start, end, margin, &path);
    for (uint32_t i = 0; i < path.count; i++)
        path.corners[i] = fit_to_place(over->body, path.corners[i]);
    if (path.complete)
        path.corners[path.count - 1] = wanted_route->last;
    lead_out(over, wanted_route, &path);

    self->account.work +=
        path.work / 2 + route_shape(self->ground, &path, way.cost * self->ground->cell_size, wanted_route);
    wanted_route->answered = true;
}

static void answer_in_place(journey *wanted_route)
{
    wanted_route->route = (route_points){.items = {wanted_route->from}, .count = 1, .ending = ROUTE_COMPLETE};
    wanted_route->answered = true;
}

static void want_journeys(router *self, journey *journeys, uint32_t count, bool confined)
{
    mesh_search_begin(&self->search, confined);
    for (uint32_t i = 0; i < count; i++)
        if (journeys[i].area)
            mesh_search_want(&self->search, journeys[i].area, journeys[i].start);
}

/* Gives an area to each journey that can share the first one's search: those whose goals are in the same area. */
static spot gather(mesh *over, journey *journeys, uint32_t count, int64_t budget)
{
    spot goal = {0};

    for (uint32_t i = 0; i < count; i++)
        journeys[i].area = NULL;
    for (uint32_t i = 0; i < count && (i == 0 || over->account->work < budget); i++) {
        journey *wanted_route = &journeys[i];
        float margin = margin_of(over, wanted_route->radius);

        if (i > 0 && vec2_equal(wanted_route->to, wanted_route[-1].to) &&
            wanted_route->radius == wanted_route[-1].radius)
            wanted_route->last = wanted_route[-1].last;
        else
            wanted_route->last = standing_place(over->body.ground, wanted_route);

        spot end = locate(over, wanted_route->last, margin);
        goal = i == 0 ? end : goal;
        spot start = end.area == goal.area ? locate(over, wanted_route->from, margin) : (spot){0};
        wanted_route->area = start.area;
        wanted_route->start = start.point;
        over->account->work += JOURNEY_WORK;
    }
    return goal;
}

static bool within_budget(const router *self, uint32_t index, int64_t budget)
{
    return index == 0 || self->account.work < budget;
}

static void answer_reachable(router *self, mesh *over, journey *journeys, uint32_t count, spot goal, int64_t budget)
{
    int64_t before = self->account.work;
    mesh_search_run(&self->search, over, goal.area, goal.point);

    /* A search that took the whole budget is still worth as much again in answers. */
    budget += self->account.work - before;
    for (uint32_t i = 0; i < count && within_budget(self, i, budget); i++)
        if (journeys[i].area)
            answer(self, over, &journeys[i], goal.area);
}

/*
 * Sends the first journey, and those that are shut in with it, as near to its goal as they can get. In a maze that is
 * too large for one flood, that is only the end of a stage, from which they ask again.
 */
static void answer_shut_in(router *self, mesh *over, journey *journeys, uint32_t count, int64_t budget, bool sparing)
{
    float margin = margin_of(over, journeys->radius);
    vec2 goal = fit_from_place(over->body, journeys->to);
    spot end = {.area = sparing
                            ? mesh_search_approach(&self->search, over, journeys->area, journeys->start, goal, margin)
                            : mesh_search_flood(&self->search, over, journeys->area, goal, margin)};
    bool staged = mesh_search_cut_short(&self->search) && end.area != journeys->area;

    const bool short_first = falls_short(over, journeys);

    end.point = mesh_area_clamp(end.area, goal, margin);
    for (uint32_t i = 0; i < count; i++) {
        if (journeys[i].answered || (journeys[i].area && !mesh_search_visited(&self->search, journeys[i].area)))
            journeys[i].area = NULL;
        if (sparing && (falls_short(over, &journeys[i]) != short_first ||
                        vec2_distance(journeys[i].start, journeys->start) > SAME_SIDE_CELLS))
            journeys[i].area = NULL;
        journeys[i].last = fit_to_place(over->body, end.point);
    }
    want_journeys(self, journeys, count, true);
    answer_reachable(self, over, journeys, count, end, budget);
    for (uint32_t i = 0; i < count && staged; i++)
        if (journeys[i].area)
            journeys[i].route.ending = ROUTE_GOES_ON;
}

uint32_t router_answer(router *self, journey *journeys, uint32_t count, int64_t budget)
{
    fit body = fit_of(self->ground, journeys->radius);
    mesh *over = &self->meshes[body.span - 1];
    uint32_t answered = 0;

    if (!over->tiles && !mesh_open(over, body, &self->account))
        return 0;

    int64_t before = self->account.work;
    spot goal = gather(over, journeys, count, budget);
    bool sparing = journeys->reach > 0;
    if (goal.area && journeys->area && !falls_short(over, journeys)) {
        for (uint32_t i = 1; i < count; i++)
            if (journeys[i].area && falls_short(over, &journeys[i]))
                journeys[i].area = NULL;
        want_journeys(self, journeys, count, false);
        answer_reachable(self, over, journeys, count, goal, budget);
        sparing &= !mesh_search_cut_short(&self->search);
    }
    if (!journeys->answered && journeys->area)
        answer_shut_in(self, over, journeys, count, budget + self->account.work - before, sparing);
    if (!journeys->answered)
        answer_in_place(journeys);

    for (uint32_t i = 0; i < count; i++)
        answered += journeys[i].answered;
    return answered;
}
