#include "sim/movement/navigation.h"

#include "sim/agents/fragments.h"
#include "sim/core/sort.h"
#include "sim/core/table.h"
#include "sim/core/worker_lists.h"
#include "sim/movement/route.h"
#include "sim/movement/stepping.h"

enum {
    BREACH_KIND_SHIFT = 48, /* above the router's part of a sharing key */
    MAX_URGENCY = 2047,
    PREFETCH_WALKERS = 8,
    LEAST_CROWD = 4,
    SWEEP_STEPS = 32,       /* between two sweeps for corners that are no longer needed */
    WORK_PER_NEW_ROUTE = 6, /* giving an agent the fragment, and its first look for a straight way */
    WIDEST_STREAM = 24,     /* radii */
    CROWD_SHIFT = 4,        /* those who set out from one block of 16 by 16 cells are a crowd */
    WORK_PER_JOURNEY = 24   /* about the least, which bounds how many requests a tick need look at */
};

#define NO_REQUEST UINT32_MAX

/* An agent that wants a route. */
typedef struct request {
    uint32_t id;
    uint32_t urgency;
    uint64_t sharing_key;
    vec2 place;
    uint32_t block; /* that it stands in; and then that block's company */
    uint32_t next;  /* the next most urgent with the same key */
} request;

/* Agents who set out together, or for one goal. Sums are taken in order of urgency, so they are the same everywhere. */
typedef struct company {
    uint32_t count;
    vec2 first; /* where one of them stands; the sums are from there, to keep them precise */
    vec2 sum;
    float squares;
} company;

struct navigation {
    /* Saved. */
    uint32_t clock; /* steps in which any agent had a route */
    int64_t debt;   /* work done beyond the budget */
    bool backlog;   /* the budget ran out, so a tick in mid-step has work to do */

    mu_memory *memory;
    const world_clock *world_clock;
    mu_family *agents;
    terrain *ground;
    router *router;
    breaches breaches;
    obstruction *obstruction;
    mu_query *movers, *routed, *cornered;
    mu_query *unrouted, *unrouted_on_detours, *routed_without_detours;
    float step_seconds;
    float budget_seconds; /* between two calls */
    uint32_t check_ticks; /* a power of two */

    /* One tick's. */
    id_list ids;
    worker_lists filed;
    request *requests;    /* those, by id */
    uint64_t *queue;      /* sort keys, and as much room again to sort them in */
    table groups, blocks; /* to the first request with a sharing key; to a company */
    LIST(company) companies;
    LIST(journey) journeys;
};

static const mu_resource NAVIGATION = {
    .name = "navigation",
    .layout = MU_LAYOUT(navigation, MU_FIELD(navigation, clock), MU_FIELD(navigation, debt, MU_RANGE(0, 1e12)),
                        MU_FIELD(navigation, backlog)),
};

/* ---- Who has a route ---- */

static void list_ids(mu_chunk *chunk)
{
    navigation *self = chunk->context;

    memcpy(self->ids.items + chunk->offset, chunk->ids, chunk->count * sizeof *chunk->ids);
}

static bool collect(navigation *self, mu_query *query)
{
    uint32_t count = mu_query_count(query);

    if (count == 0 || !LIST_RESIZE(self->memory, &self->ids, count))
        return false;
    mu_query_each(query, list_ids, self);
    return true;
}

static void clear_waypoints(mu_chunk *chunk)
{
    memset(mu_chunk_write(chunk, &WAYPOINT), 0, chunk->count * sizeof(waypoint));
}

static void hand_out_routes(navigation *self)
{
    bool plain = terrain_is_plain(self->ground);

    if (plain && collect(self, self->routed_without_detours)) {
        mu_query_each(self->routed_without_detours, clear_waypoints, self);
        mu_remove_batch(self->agents, self->ids.items, self->ids.count, &ROUTE);
        mu_remove_batch(self->agents, self->ids.items, self->ids.count, &CORNERS);
    }
    if (collect(self, plain ? self->unrouted_on_detours : self->unrouted)) {
        mu_add_batch(self->agents, self->ids.items, self->ids.count, &ROUTE, NULL);
        self->debt += (int64_t)self->ids.count * WORK_PER_NEW_ROUTE;
    }
    if (self->ids.items)
        LIST_FREE(self->memory, &self->ids);
}

static void list_needless_corners(mu_chunk *chunk)
{
    navigation *self = chunk->context;
    const route *routes = mu_chunk_read(chunk, &ROUTE);

    for (uint32_t row = 0; row < chunk->count; row++)
        if (!route_has_corners(&routes[row]))
            LIST_PUSH(self->memory, &self->ids, chunk->ids[row]);
}

static void sweep_corners(navigation *self)
{
    mu_query_each(self->cornered, list_needless_corners, self);
    mu_remove_batch(self->agents, self->ids.items, self->ids.count, &CORNERS);
    LIST_FREE(self->memory, &self->ids);
}

/* ---- Following ---- */

static detour *if_under_way(detour *aside)
{
    return aside && aside->kind != DETOUR_NONE ? aside : NULL;
}

static const terrain *ground_for(const navigation *self, const breach *own)
{
    const breach_kind *kind = breaches_kind_of(&self->breaches, own);

    return kind != NULL ? &kind->map->view : self->ground;
}

static uint64_t sharing_key_of(const walker *agent)
{
    const uint64_t kind = agent->ground->solid != NULL ? agent->breach->kind : 0;

    return kind << BREACH_KIND_SHIFT | router_sharing_key(agent->ground, walker_destination(agent), agent->radius);
}

/* Those who stand waiting go before those who can walk on, by about a second. Requests are sorted afterwards. */
static void file_request(navigation *self, const walker *agent, uint32_t worker)
{
    const route *way = agent->route;
    const uint32_t urgency = min_u32(way->waited + (way->need == NEED_NOW ? 4 * self->check_ticks : 0), MAX_URGENCY);
    const cell at = terrain_cell_of(self->ground, agent->place);
    request *filed = worker_lists_add(&self->filed, worker, sizeof *filed);

    if (filed != NULL)
        *filed = (request){agent->id,
                           urgency,
                           sharing_key_of(agent),
                           agent->place,
                           (uint32_t)(at.y >> CROWD_SHIFT << 16 | at.x >> CROWD_SHIFT),
                           NO_REQUEST};
}

static inline bool is_due_for_checks(const navigation *self, uint32_t id)
{
    return ((self->clock + id) & (self->check_ticks - 1)) == 0;
}

/* Most agents stand, or walk straight on. The tests are joined without branches, which would be mispredicted. */
static uint32_t rows_to_follow(const navigation *self, mu_chunk *chunk, uint16_t *rows)
{
    const goal *goals = mu_chunk_read(chunk, &GOAL);
    const route *routes = mu_chunk_read(chunk, &ROUTE);
    const waypoint *waypoints = mu_chunk_read(chunk, &WAYPOINT);
    const bool plain = !mu_chunk_has(chunk, &DETOUR) && !mu_chunk_has(chunk, &BREACH);
    const float cell_size = self->ground->cell_size;
    uint32_t count = 0;

    for (uint32_t row = 0; row < chunk->count; row++) {
        const bool idle = (goals[row].kind == GOAL_NONE) & (waypoints[row].kind == WAYPOINT_DIRECT) &
                          (routes[row].method == METHOD_NONE);
        const bool due = is_due_for_checks(self, chunk->ids[row]);
        const bool straight = route_goes_straight_on(&routes[row], &goals[row], cell_size);

        rows[count] = (uint16_t)row;
        count += !(idle | (plain & !due & straight));
    }
    return count;
}

/* In mid-step an agent's goal may have gone since it asked. */
static uint32_t rows_still_asking(mu_chunk *chunk, uint16_t *rows)
{
    const goal *goals = mu_chunk_read(chunk, &GOAL);
    const route *routes = mu_chunk_read(chunk, &ROUTE);
    uint32_t count = 0;

    for (uint32_t row = 0; row < chunk->count; row++)
        if (routes[row].need != NEED_NOTHING && goals[row].kind != GOAL_NONE)
            rows[count++] = (uint16_t)row;
    return count;
}

/* A snapshot may say that a route has corners, and give none. */
static const route_points *corners_of(const navigation *self, const route *way, uint32_t id)
{
    static const route_points NONE;
    const route_points *points = route_has_corners(way) ? mu_get(self->agents, id, &CORNERS) : NULL;

    return points != NULL ? points : &NONE;
}

static void follow_routes(mu_chunk *chunk)
{
    navigation *self = chunk->context;
    const bool midstep = walking_is_midstep(self->world_clock);
    uint16_t rows[MU_CHUNK_ROWS];
    const uint32_t count = midstep ? rows_still_asking(chunk, rows) : rows_to_follow(self, chunk, rows);

    if (count == 0)
        return;

    const vec2 *places = mu_chunk_read(chunk, &POSITION);
    const vec2 *velocities = mu_chunk_read(chunk, &VELOCITY);
    const float *radii = mu_chunk_read(chunk, &RADIUS);
    const mobility *mobilities = mu_chunk_read(chunk, &MOBILITY);
    goal *goals = mu_chunk_write(chunk, &GOAL);
    route *routes = mu_chunk_write(chunk, &ROUTE);
    waypoint *waypoints = mu_chunk_write(chunk, &WAYPOINT);
    detour *detours = mu_chunk_write(chunk, &DETOUR);
    breach *breaching = mu_chunk_write(chunk, &BREACH);
    const uint32_t revision = obstruction_revision(self->obstruction);

    for (uint32_t index = 0; index < count; index++) {
        const uint32_t row = rows[index];
        breach *own = breaching != NULL ? &breaching[row] : NULL;
        walker agent = {.ground = ground_for(self, own),
                        .breach = own,
                        .revision = revision,
                        .id = chunk->ids[row],
                        .place = places[row],
                        .velocity = velocities[row],
                        .radius = radii[row],
                        .step_seconds = self->step_seconds,
                        .mobility = &mobilities[row],
                        .goal = &goals[row],
                        .detour = if_under_way(detours ? &detours[row] : NULL),
                        .route = &routes[row],
                        .points = corners_of(self, &routes[row], chunk->ids[row]),
                        .waypoint = &waypoints[row]};

        __builtin_prefetch(&mobilities[rows[min_u32(index + PREFETCH_WALKERS, count - 1)]]);
        if (!midstep && own != NULL)
            breach_review(&agent, self->clock);
        if (!midstep)
            route_follow(&agent, is_due_for_checks(self, agent.id) ? self->check_ticks : 0);
        if (routes[row].need == NEED_NOTHING)
            continue;
        file_request(self, &agent, chunk->worker);
        routes[row].waited = (uint16_t)min_u32(routes[row].waited + !midstep, MAX_URGENCY);
    }
}

/* ---- Finding ---- */

static request *queued(const navigation *self, uint32_t place)
{
    return &self->requests[(uint32_t)self->queue[place]];
}

static void join_company(company *band, vec2 place)
{
    if (band->count++ == 0)
        band->first = place;
    band->sum = vec2_add(band->sum, vec2_subtract(place, band->first));
    band->squares += vec2_distance_squared(place, band->first);
}

/* Chains the requests that may share a search, and counts those who set out together. */
static bool group_requests(navigation *self, uint32_t count)
{
    table_clear(&self->groups);
    table_clear(&self->blocks);
    self->companies.count = 0;
    for (uint32_t place = count; place-- > 0;) {
        request *asking = queued(self, place);
        uint32_t band = table_get(&self->blocks, asking->block);

        if (band == TABLE_ABSENT &&
            (!table_put(self->memory, &self->blocks, asking->block, band = self->companies.count) ||
             !LIST_PUSH(self->memory, &self->companies, (company){0})))
            return false;
        join_company(&self->companies.items[band], asking->place);
        asking->block = band;
        asking->next = table_get(&self->groups, asking->sharing_key);
        table_put(self->memory, &self->groups, asking->sharing_key, place);
    }
    return true;
}

static walker walker_of(const navigation *self, uint32_t id)
{
    mu_view view = mu_view_of(self->agents, id);

    return (walker){.ground = ground_for(self, mu_view_get(view, &BREACH)),
                    .id = id,
                    .breach = mu_view_get(view, &BREACH),
                    .revision = obstruction_revision(self->obstruction),
                    .place = *(const vec2 *)mu_view_get(view, &POSITION),
                    .radius = *(const float *)mu_view_get(view, &RADIUS),
                    .step_seconds = self->step_seconds,
                    .mobility = mu_view_get(view, &MOBILITY),
                    .goal = mu_view_get(view, &GOAL),
                    .detour = if_under_way(mu_view_get(view, &DETOUR)),
                    .route = mu_view_get(view, &ROUTE),
                    .waypoint = mu_view_get(view, &WAYPOINT)};
}

/* A member of a crowd keeps its place across the stream, once it has one, so that nobody's way crosses another's. */
static journey journey_of(const navigation *self, const request *asking, const company *group)
{
    walker agent = walker_of(self, asking->id);
    const company *block = &self->companies.items[asking->block];
    const company *band = group->count >= block->count ? group : block;
    journey wanted_route = {agent.place, walker_destination(&agent), agent.radius,
                            .reach = max_float(walker_reach(&agent), TERRAIN_SKIN), .stream = agent.route->stream};

    if (wanted_route.stream.width == 0 && band->count >= LEAST_CROWD) {
        vec2 mean = vec2_scale(band->sum, 1 / (float)band->count);
        float variance = max_float(band->squares / (float)band->count - vec2_dot(mean, mean), 0);

        wanted_route.stream.width = min_float(2 * sqrtf((float)band->count), WIDEST_STREAM) * agent.radius;
        wanted_route.crowd_center = vec2_add(band->first, mean);
        wanted_route.crowd_width = sqrtf(6 * variance) + agent.radius; /* that of a square with the same variance */
    }
    return wanted_route;
}

static int64_t work_done(const navigation *self)
{
    return router_work(self->router) + breaches_work(&self->breaches);
}

static router *router_for(const navigation *self, const request *asking)
{
    const uint64_t kind = asking->sharing_key >> BREACH_KIND_SHIFT;

    return kind != 0 ? self->breaches.kinds[kind - 1].router : self->router;
}

/* Answers the request at `first` and what it can of its group, and leaves the rest of the group chained. */
static void serve_group(navigation *self, uint32_t first, int64_t budget)
{
    router *finder = router_for(self, queued(self, first));
    int64_t left = budget - work_done(self);
    int64_t most = 1 + left / WORK_PER_JOURNEY;
    company group = {0};
    uint32_t index = 0;

    for (uint32_t place = first; place != NO_REQUEST; place = queued(self, place)->next)
        join_company(&group, queued(self, place)->place);
    uint32_t count = group.count < most ? group.count : (uint32_t)most;
    if (!LIST_RESIZE(self->memory, &self->journeys, count))
        return;
    for (uint32_t place = first; index < count; place = queued(self, place)->next)
        self->journeys.items[index++] = journey_of(self, queued(self, place), &group);

    route_method method = router_answer(finder, self->journeys.items, count, router_work(finder) + left) > 1
                              ? METHOD_FIELD
                              : METHOD_SEARCH;
    uint32_t *link = &first;
    for (index = 0; index < count; index++) {
        request *asking = queued(self, *link);

        if (self->journeys.items[index].answered) {
            walker agent = walker_of(self, asking->id);

            if (agent.breach != NULL)
                breach_plan(&agent, &self->journeys.items[index]);
            agent.points = &self->journeys.items[index].route;
            mu_add(self->agents, agent.id, &CORNERS, agent.points);
            route_take(&agent, &self->journeys.items[index], method);
            asking->id = 0;
            *link = asking->next;
        } else {
            link = &asking->next;
        }
    }
}

static void find_routes(navigation *self, uint32_t count, int64_t budget)
{
    if (!MEMORY_SCRATCH(self->memory, self->queue, 2 * (size_t)count))
        return;
    for (uint32_t index = 0; index < count; index++)
        self->queue[index] = (uint64_t)(MAX_URGENCY - self->requests[index].urgency) << 32 | index;
    sort_by_high_half(self->queue, self->queue + count, count);
    if (count > budget / WORK_PER_JOURNEY)
        count = (uint32_t)(budget / WORK_PER_JOURNEY) + 1;
    if (!group_requests(self, count))
        return;

    for (uint32_t place = 0; place < count && work_done(self) < budget && !memory_failed(self->memory); place++)
        if (queued(self, place)->id != 0)
            serve_group(self, place, budget);
}

void navigation_step(void *context)
{
    navigation *self = context;
    const bool midstep = walking_is_midstep(self->world_clock);
    uint32_t count = 0;

    if (midstep && !self->backlog)
        return;
    self->backlog = false;
    if (mu_query_count(self->movers) > 0)
        obstruction_watch_fixtures(self->obstruction);
    hand_out_routes(self);

    const uint32_t agents = mu_query_count(self->routed);
    if (agents == 0)
        return;
    if (!midstep && ++self->clock % SWEEP_STEPS == 0)
        sweep_corners(self);
    breaches_begin_round(&self->breaches);
    mu_query_each_parallel(self->routed, follow_routes, self);
    self->requests = worker_lists_merge(&self->filed, &count);

    const float per_second = NAVIGATION_WORK_PER_SECOND + NAVIGATION_WORK_PER_AGENT_SECOND * (float)agents;
    const int64_t budget = (int64_t)(per_second * self->budget_seconds) - self->debt;

    router_begin_round(self->router);
    if (budget > 0 && count > 0)
        find_routes(self, count, budget);
    self->debt = work_done(self) > budget ? work_done(self) - budget : 0;
    self->backlog = work_done(self) >= budget;
}

void navigation_add_fragments(mu_builder *builder, const terrain *ground)
{
    if (!terrain_is_plain(ground))
        mu_builder_add(builder, &ROUTE, NULL);
}

obstruction *navigation_obstruction(const navigation *self)
{
    return self->obstruction;
}

breaches *navigation_breaches(navigation *self)
{
    return &self->breaches;
}

static void create_queries(navigation *self, mu_ecs *ecs)
{
    mu_family *agents = self->agents;

    self->routed = mu_query_create(ecs, &(mu_query_def){.family = agents,
                                                        .read = {&POSITION, &VELOCITY, &RADIUS, &MOBILITY},
                                                        .write = {&GOAL, &ROUTE, &WAYPOINT},
                                                        .optional_write = {&DETOUR, &BREACH}});
    self->cornered = mu_query_create(ecs, &(mu_query_def){.family = agents, .read = {&ROUTE}, .all = {&CORNERS}});
    self->movers = mu_query_create(ecs, &(mu_query_def){.family = agents, .all = {&GOAL}});
    self->unrouted =
        mu_query_create(ecs, &(mu_query_def){.family = agents, .all = {&GOAL}, .none = {&ROUTE, &ALTITUDE}});
    self->unrouted_on_detours =
        mu_query_create(ecs, &(mu_query_def){.family = agents, .all = {&GOAL, &DETOUR}, .none = {&ROUTE, &ALTITUDE}});
    self->routed_without_detours = mu_query_create(
        ecs, &(mu_query_def){.family = agents, .write = {&WAYPOINT}, .all = {&ROUTE}, .none = {&DETOUR}});
}

navigation *navigation_create(mu_ecs *ecs, mu_family *agents, terrain *ground, const world_clock *clock)
{
    navigation *self = MEMORY_NEW(mu_ecs_memory(ecs), navigation, 1);

    if (!self)
        return NULL;
    self->memory = mu_ecs_memory(ecs);
    self->agents = agents;
    self->ground = ground;
    self->world_clock = clock;
    self->step_seconds = walking_step_seconds(clock);
    self->budget_seconds = movement_step_seconds(clock->tick_seconds);
    for (self->check_ticks = 1; (float)self->check_ticks * self->step_seconds < 0.18f;)
        self->check_ticks *= 2;

    MU_ADD_ELEMENTS(ecs, &ROUTE, &CORNERS, &DETOUR, &GOAL, &WAYPOINT, &MOBILITY, &ALTITUDE, &BREACH);
    mu_ecs_add_resource(ecs, &NAVIGATION, self);
    create_queries(self, ecs);
    worker_lists_create(&self->filed, self->memory, mu_ecs_host(ecs), sizeof(request));

    self->obstruction = obstruction_create(ecs, agents, ground);
    self->router = router_create(ground);
    breaches_create(&self->breaches, ground);
    if (!self->obstruction || !self->router) {
        navigation_destroy(self);
        return NULL;
    }
    return self;
}

void navigation_destroy(navigation *self)
{
    if (!self)
        return;
    router_destroy(self->router);
    breaches_destroy(&self->breaches);
    obstruction_destroy(self->obstruction);
    LIST_FREE(self->memory, &self->ids);
    LIST_FREE(self->memory, &self->journeys);
    table_free(self->memory, &self->groups);
    table_free(self->memory, &self->blocks);
    LIST_FREE(self->memory, &self->companies);
    worker_lists_destroy(&self->filed);
    mu_free(self->memory, self->queue);
    mu_free(self->memory, self);
}
