#include "sim/movement/breaches.h"

#include <assert.h>

#include "sim/core/random.h"
#include "sim/space/paths/fit.h"

#define SECONDS_BETWEEN_DOUBTS 4.0F /* after which one that is breaking in asks if another way has opened */
#define SPREAD_SLANT 2.5F           /* metres to the side, at most, for each that it stands back from the wall */

enum {
    LONGEST_SPREAD = 64 /* cells along a wall */
};

_Static_assert(2 * (BREACHES_MAX_KINDS + 3) < MEMORY_SCRATCH_LISTS, "the routers of kinds, squads and navigation fit");

/* ---- Maps ---- */

static void close_map(breach_kind *kind)
{
    router_destroy(kind->router);
    breach_map_destroy(kind->map);
    *kind = (breach_kind){kind->key};
}

static void on_terrain_changed(void *context, cell_box cells, bool closed)
{
    const breaches *self = context;

    (void)closed;
    for (uint32_t index = 0; index < self->count; index++)
        if (self->kinds[index].map != NULL)
            breach_map_refresh(self->kinds[index].map, cells);
}

void breaches_create(breaches *self, terrain *ground)
{
    self->ground = ground;
    terrain_listen(ground, (terrain_listener){on_terrain_changed, self});
}

void breaches_destroy(breaches *self)
{
    breaches_set_kinds(self, NULL, 0);
}

void breaches_set_kinds(breaches *self, const uint32_t *keys, uint32_t count)
{
    breaches before = *self;
    uint32_t old = 0;

    assert(count <= BREACHES_MAX_KINDS);
    for (self->count = 0; self->count < count; self->count++) {
        const uint32_t key = keys[self->count];

        while (old < before.count && before.kinds[old].key < key)
            close_map(&before.kinds[old++]);
        self->kinds[self->count] =
            old < before.count && before.kinds[old].key == key ? before.kinds[old++] : (breach_kind){key};
    }
    while (old < before.count)
        close_map(&before.kinds[old++]);
}

void breaches_set_buildings(breaches *self, uint32_t kind, const breakable *buildings, uint32_t count)
{
    breach_kind *own = &self->kinds[kind];

    if (count > 0 && own->map == NULL && !memory_failed(self->ground->memory)) {
        own->map = breach_map_create(self->ground);
        own->router = own->map != NULL ? router_create(&own->map->view) : NULL;
    }
    if (count == 0 || own->router == NULL)
        close_map(own);
    else
        breach_map_set(own->map, buildings, count);
}

void breaches_begin_round(breaches *self)
{
    for (uint32_t index = 0; index < self->count; index++) {
        if (self->kinds[index].map == NULL)
            continue;
        breach_map_borrow(self->kinds[index].map);
        router_begin_round(self->kinds[index].router);
    }
}

int64_t breaches_work(const breaches *self)
{
    int64_t work = 0;

    for (uint32_t index = 0; index < self->count; index++)
        work += self->kinds[index].map != NULL ? router_work(self->kinds[index].router) : 0;
    return work;
}

/* ---- One agent ---- */

/* Looks along a leg of the route, `offset` metres to its left. */
static float meet_building(const terrain *view, vec2 from, vec2 to, float offset, cell *met)
{
    const vec2 way = vec2_unit(vec2_subtract(to, from), (vec2){1, 0});
    const vec2 shift = {-way.y * offset, way.x * offset};
    const terrain_hit hit = terrain_first_wall(view->solid, vec2_add(from, shift), vec2_add(to, shift));

    *met = hit.wall;
    return hit.fraction < 1 && !cell_bits_test(&view->blocked, met->x, met->y) ? hit.fraction : 1;
}

/* A body that is wider than a cell may be in need of a gap that its middle already fits. */
static bool plan_leg(const walker *agent, vec2 from, vec2 to)
{
    const terrain *view = agent->ground;
    const int32_t sides = fit_of(view, agent->radius).span / 2;
    const float spacing = sides > 0 ? fit_slimmed(view, agent->radius, 0.75F) / (float)sides : 0;
    float first = 1;

    for (int32_t side = -sides; side <= sides; side++) {
        cell met;
        const float fraction = meet_building(view, from, to, (float)side * spacing, &met);

        if (fraction < first) {
            first = fraction;
            agent->breach->place = terrain_cell_center(view, met);
        }
    }
    return first < 1;
}

static float squared_distance(const terrain *view, cell at, vec2 place)
{
    return vec2_distance_squared(terrain_cell_center(view, at), place);
}

/* Follows a wall that is no tougher than `most_cost` for as long as that leads nearer to a place. */
static cell follow_wall(const terrain *view, cell at, vec2 place, uint32_t most_cost)
{
    for (int32_t step = 0; step < LONGEST_SPREAD; step++) {
        const cell from = at;

        for (int32_t around = 0; around < 9; around++) {
            const cell next = {from.x + around % 3 - 1, from.y + around / 3 - 1};

            if (!terrain_cell_blocked(view, next.x, next.y) && cell_bits_test(&view->solid->blocked, next.x, next.y) &&
                squared_distance(view, next, place) < squared_distance(view, at, place) &&
                breach_cost_under(view, next.x, next.y, 1) <= most_cost)
                at = next;
        }
        if (at.x == from.x && at.y == from.y)
            break;
    }
    return at;
}

/*
 * The best way in is the same for a whole crowd, and only a few can work at it. So each member takes the part of that
 * wall that is nearest to it, or, where it would have to queue, a part to one side.
 */
static void spread_along_wall(const walker *agent, route_points *points)
{
    const terrain *view = agent->ground;
    const cell best = terrain_cell_of(view, agent->breach->place);
    const uint32_t most_cost = BREACH_TOUGHER_FACTOR * breach_cost_under(view, best.x, best.y, 1);
    vec2 own = terrain_cell_center(view, follow_wall(view, best, agent->place, most_cost));
    const vec2 toward = vec2_subtract(own, agent->place);
    cell met;

    if (agent->waypoint->lingered > 0 ||
        !terrain_way_uncongested(view, agent->place, vec2_advance(agent->place, toward, 0.75F), 0, CONGESTION_ANY)) {
        const float side = random_between(random_mix(agent->id), -SPREAD_SLANT, SPREAD_SLANT);
        const vec2 aside = vec2_advance(agent->place, (vec2){-toward.y, toward.x}, side);

        own = terrain_cell_center(view, follow_wall(view, terrain_cell_of(view, own), aside, most_cost));
    }
    if (meet_building(view, agent->place, own, 0, &met) == 1 || breach_cost_under(view, met.x, met.y, 1) > most_cost ||
        !terrain_way_clear(view, agent->place, own, fit_slimmed(view, agent->radius, 0.9F)) ||
        terrain_way_is_costly(view, agent->place, own))
        return;
    agent->breach->place = terrain_cell_center(view, met);
    *points = (route_points){.items = {own}, .beyond = vec2_distance(own, walker_destination(agent)), .count = 1};
}

void breach_plan(const walker *agent, journey *found)
{
    route_points *points = &found->route;

    agent->breach->planned = false;
    if (agent->ground->solid == NULL)
        return;
    for (uint32_t index = 0; index < points->count && !agent->breach->planned; index++)
        agent->breach->planned =
            plan_leg(agent, index > 0 ? points->items[index - 1] : agent->place, points->items[index]);
    if (agent->breach->planned && found->stream.width > 0)
        spread_along_wall(agent, points);
}

void breach_review(const walker *agent, uint32_t clock)
{
    const route *way = agent->route;
    const uint32_t steps = (uint32_t)(SECONDS_BETWEEN_DOUBTS / agent->step_seconds);
    const bool moved = vec2_distance(way->goal, walker_destination(agent)) > 2 * agent->ground->cell_size;
    const bool doubts =
        (way->revision != agent->revision || !agent->breach->planned) && (clock + agent->id) % steps == 0;

    if (way->method == METHOD_NONE || !goal_is_under_way(agent->goal) || agent->ground->solid == NULL ||
        (way->standing && (moved || doubts))) {
        agent->breach->planned = false;
        agent->breach->building = 0;
    }
    agent->breach->planned &= way->method != METHOD_STRAIGHT;
}
