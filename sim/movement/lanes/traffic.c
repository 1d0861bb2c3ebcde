/* One tick on the lanes. Whatever depends on who goes first is sorted by id, since storage order must not matter. */
#include "sim/movement/lanes/traffic.h"

#include "sim/core/random.h"
#include "sim/movement/navigation.h"

enum {
    EXIT_STEPS = 4,  /* walkers whose exits are in the same quarter of a lane share a survey */
    SURVEY_WORK = 8, /* for each lane */
};

#define RECONSIDER_SECONDS 0.5f
#define SLOT_SPACING 2.5f /* radii */

#define GOALS MU_RANGE(-1e10, 1e10) /* as for the goal that it is copied from */

const mu_element LANE_WALK = {
    .name = "lane_walk",
    .layout = MU_LAYOUT(lane_walk, MU_FLOATS(lane_walk, goal, GOALS), MU_FIELD(lane_walk, exit_along, MU_RANGE(0, 1e6)),
                        MU_FIELD(lane_walk, layout), MU_FIELD(lane_walk, slot, MU_RANGE(0, AGENTS_MAX)),
                        MU_FIELD(lane_walk, exit_lane), MU_FIELD(lane_walk, arc), MU_FIELD(lane_walk, next_arc),
                        MU_FIELD(lane_walk, stage, MU_RANGE(0, STAGE_WAITING))),
    .needs = {&DETOUR, &GOAL},
};

typedef struct lane_walker {
    lane_graph *graph;
    const terrain *ground;
    uint32_t id;
    vec2 place;
    float radius;
    lane_walk *walk;
    detour *detour;
} lane_walker;

static lane_walker walker_of(lanes *self, uint64_t key)
{
    mu_view view = agents_view(self->agents, (uint32_t)key);

    return (lane_walker){&self->graph,
                         self->agents->terrain,
                         view.id,
                         agents_position(self->agents, view),
                         agents_radius(self->agents, view),
                         mu_view_get(view, &LANE_WALK),
                         mu_view_get(view, &DETOUR)};
}

static void enlist(lanes *self, key_list *list, uint32_t key, uint32_t id)
{
    LIST_PUSH(self->agents->memory, list, (uint64_t)key << 32 | id);
}

static void sort_keys(lanes *self, key_list *list)
{
    if (LIST_RESERVE(self->agents->memory, &self->spare, list->count))
        sort_u64(list->items, self->spare.items, list->count);
}

/* ---- Counting ---- */

static bool has_next(const lane_graph *graph, const lane_walk *walk)
{
    return walk->next_arc / 2U < graph->lanes.count;
}

/* False once the lanes have been renumbered, and for numbers that an import made up. */
static bool knows_its_lanes(const lanes *self, const lane_walk *walk)
{
    const lane_graph *graph = &self->graph;

    return walk->layout == self->layout && walk->arc / 2U < graph->lanes.count &&
           walk->exit_lane < graph->lanes.count && walk->exit_along <= graph->lanes.items[walk->exit_lane].length &&
           (has_next(graph, walk) || (walk->stage != STAGE_WAITING && walk->next_arc >= ARC_LEAVE));
}

static bool lanes_serve(const goal *goal)
{
    return goal->kind == GOAL_GO || goal->kind == GOAL_HOLD;
}

static bool is_on_a_lane(const lanes *self, const lane_walk *walk, const goal *goal)
{
    return walk->stage >= STAGE_CHOOSING && lanes_serve(goal) && goal->progress == GOAL_UNDER_WAY &&
           vec2_equal(walk->goal, goal->place) && knows_its_lanes(self, walk);
}

/* Those who wait are no part of any lane's occupancy, or two full lanes could wait for each other for ever. */
static void count_chunk(mu_chunk *chunk)
{
    const lanes *self = chunk->context;
    const lane_walk *walks = mu_chunk_read(chunk, &LANE_WALK);
    const goal *goals = mu_chunk_read(chunk, &GOAL);

    for (uint32_t row = 0; row < chunk->count; row++) {
        const lane_walk *walk = &walks[row];

        if (!is_on_a_lane(self, walk, &goals[row]))
            continue;
        if (walk->stage == STAGE_WAITING) {
            arc_lane(&self->graph, walk->arc)->queued[walk->arc % 2]++;
            arc_lane(&self->graph, walk->next_arc)->waiting++;
        } else {
            arc_lane(&self->graph, walk->arc)->occupancy++;
        }
    }
}

void lane_traffic_count(lanes *self)
{
    if (self->graph_stale)
        lane_graph_build(&self->graph, self->definitions.items, self->definitions.count);
    self->graph_stale = false;
    for (uint32_t i = 0; i < self->graph.lanes.count; i++) {
        lane *street = &self->graph.lanes.items[i];
        street->occupancy = street->waiting = street->queued[0] = street->queued[1] = 0;
    }
    mu_query_each(self->walkers, count_chunk, self);
}

/* ---- Places on a lane ---- */

/* The width that traffic one way has to itself, which ends at the lane's right side. */
static float own_width(const lane *street)
{
    return street->one_way ? street->width : street->width / 2;
}

/* Each walker keeps the same share of the way across, so that a crowd fills its lane and does not weave. */
static vec2 own_place(const lane_walker *agent, float along)
{
    const lane *street = arc_lane(agent->graph, agent->walk->arc);
    float room = max_float(own_width(street) - 2 * agent->radius, 0);
    float share = random_unit(random_bits(0, agent->id, 0, RANDOM_PURPOSE('l', 'a', 'n', 'e')));

    return arc_place(street, agent->walk->arc, along, (street->width - own_width(street)) / 2 + room * (share - 0.5f));
}

static uint32_t slots_in_a_row(const lane_walker *agent)
{
    return (uint32_t)max_float(own_width(arc_lane(agent->graph, agent->walk->arc)) / (SLOT_SPACING * agent->radius), 1);
}

/* How far before the end of its lane a slot is. The first row leaves the junction clear. */
static float slot_depth(const lane_walker *agent, uint32_t slot)
{
    uint32_t row = slot / slots_in_a_row(agent);
    return arc_lane(agent->graph, agent->walk->next_arc)->width / 2 +
           ((float)row + 0.5f) * SLOT_SPACING * agent->radius;
}

static void head_for(const lane_walker *agent, lane_stage stage, detour_kind kind, vec2 place)
{
    agent->walk->stage = (uint8_t)stage;
    if (agent->detour->kind != kind || !vec2_equal(agent->detour->place, place))
        *agent->detour = (detour){place, (uint8_t)kind};
}

static void leave_lanes(const lane_walker *agent, lane_stage stage)
{
    *agent->walk = (lane_walk){.goal = agent->walk->goal, .stage = (uint8_t)stage};
    *agent->detour = (detour){0};
}

static void take_slot(const lane_walker *agent, uint32_t slot)
{
    const lane *street = arc_lane(agent->graph, agent->walk->arc);
    uint32_t columns = slots_in_a_row(agent);
    float right = street->width / 2 - ((float)(slot % columns) + 0.5f) * own_width(street) / (float)columns;

    agent->walk->slot = slot;
    head_for(agent, STAGE_WAITING, DETOUR_WAIT,
             arc_place(street, agent->walk->arc, street->length - slot_depth(agent, slot), right));
}

/* Where along its arc a walker stops following it. */
static float last_along(const lane_walker *agent)
{
    const lane *street = arc_lane(agent->graph, agent->walk->arc);
    return agent->walk->next_arc == ARC_LEAVE ? arc_along(street, agent->walk->arc, agent->walk->exit_along)
                                              : street->length;
}

/* A place on the walker's own line that moves on in steps, and to the lane's end if a wall is in its way. */
static vec2 place_ahead(const lane_walker *agent, float along)
{
    float step = max_float(arc_lane(agent->graph, agent->walk->arc)->width / 2, 6 * agent->radius);
    float ahead = step * (float)(floor_to_int(max_float(along, 0) / step) + 2);
    vec2 place = own_place(agent, min_float(ahead, last_along(agent)));

    if (terrain_near_wall(agent->ground, place, agent->radius / 2))
        return own_place(agent, last_along(agent));
    return place;
}

/* Puts a walker on an arc, so far along it. */
static void join_arc(const lane_walker *agent, uint32_t arc, float along)
{
    const lane *street = arc_lane(agent->graph, arc);
    lane_walk *walk = agent->walk;
    bool last = arc / 2 == walk->exit_lane && arc_along(street, arc, walk->exit_along) >= along;

    walk->arc = (uint16_t)arc;
    walk->next_arc = last ? ARC_LEAVE : ARC_UNDECIDED;
    walk->slot = 0;
    head_for(agent, STAGE_JOINING, DETOUR_PASS, place_ahead(agent, along));
}

/* ---- Each walker ---- */

static uint32_t exit_key(const lane_graph *graph, const lane_walk *walk)
{
    float share = walk->exit_along / graph->lanes.items[walk->exit_lane].length;
    return walk->exit_lane * (uint32_t)EXIT_STEPS + min_u32((uint32_t)(share * EXIT_STEPS), EXIT_STEPS - 1);
}

/* A walker is at the gate when it should turn into the next lane, or, if that is barred, take the next free slot. */
static void walk_lane(lanes *self, const lane_walker *agent)
{
    const lane_walk *walk = agent->walk;
    const lane *street = arc_lane(agent->graph, walk->arc);
    float along = arc_progress(street, walk->arc, agent->place);
    float left = last_along(agent) - along;
    float gate = max_float(street->width / 2, 2 * agent->radius);
    vec2 middle = arc_place(street, walk->arc, clamp_float(along, 0, street->length), 0);

    if (walk->stage == STAGE_JOINING && vec2_distance(agent->place, middle) > gate + agent->radius)
        return;
    head_for(agent, STAGE_WALKING, DETOUR_PASS, place_ahead(agent, along));
    if (has_next(agent->graph, walk) && lane_is_barred(arc_lane(agent->graph, walk->next_arc)))
        gate = max_float(gate, slot_depth(agent, street->queued[walk->arc % 2]) + 4 * agent->radius);

    if (left <= gate && walk->next_arc == ARC_LEAVE)
        leave_lanes(agent, STAGE_DONE);
    else if (left <= gate && has_next(agent->graph, walk))
        enlist(self, &self->at_gates, 0, agent->id);
}

static void step_walker(lanes *self, const lane_walker *agent, uint32_t reconsider_ticks)
{
    const lane_walk *walk = agent->walk;
    uint32_t key = exit_key(agent->graph, walk);

    if (agent->detour->blocked && walk->stage != STAGE_WAITING) {
        leave_lanes(agent, STAGE_DONE);
        return;
    }
    if (walk->next_arc == ARC_UNDECIDED ||
        (walk->next_arc != ARC_LEAVE && (self->agents->clock->tick + key) % reconsider_ticks == 0))
        enlist(self, &self->choosing, key, agent->id);
    if (walk->stage == STAGE_WAITING)
        enlist(self, &self->waiting, walk->slot, agent->id);
    else if (walk->stage != STAGE_CHOOSING)
        walk_lane(self, agent);
}

static void step_chunk(mu_chunk *chunk)
{
    lanes *self = chunk->context;
    const vec2 *places = mu_chunk_read(chunk, &POSITION);
    const float *radii = mu_chunk_read(chunk, &RADIUS);
    const goal *goals = mu_chunk_read(chunk, &GOAL);
    lane_walk *walks = mu_chunk_write(chunk, &LANE_WALK);
    detour *detours = mu_chunk_write(chunk, &DETOUR);
    uint32_t reconsider_ticks = clock_ticks(self->agents->clock, RECONSIDER_SECONDS);

    for (uint32_t row = 0; row < chunk->count; row++) {
        lane_walker agent = {&self->graph, self->agents->terrain, chunk->ids[row], places[row],
                             radii[row],   &walks[row],           &detours[row]};
        const goal *goal = &goals[row];

        if (is_on_a_lane(self, agent.walk, goal)) {
            step_walker(self, &agent, reconsider_ticks);
        } else if (!lanes_serve(goal)) {
            leave_lanes(&agent, STAGE_IDLE);
        } else if (goal->progress != GOAL_UNDER_WAY) {
            leave_lanes(&agent, STAGE_DONE);
        } else if (agent.walk->stage != STAGE_DONE || !vec2_equal(agent.walk->goal, goal->place)) {
            *agent.walk = (lane_walk){.goal = goal->place, .layout = self->layout, .next_arc = ARC_UNDECIDED};
            head_for(&agent, STAGE_SEEKING, DETOUR_WAIT, agent.place);
            enlist(self, &self->seeking, 0, agent.id);
        }
    }
}

/* ---- Gates ---- */

static void enter_next(const lane_walker *agent)
{
    uint32_t arc = agent->walk->next_arc;
    lane *street = arc_lane(agent->graph, arc);
    bool turns_back = arc == (agent->walk->arc ^ 1U);
    float along = turns_back ? clamp_float(arc_progress(street, arc, agent->place), 0, street->length) : 0;

    street->occupancy++;
    join_arc(agent, arc, arc / 2 == agent->walk->exit_lane ? 0 : along);
}

/* Those who have waited go first, front rows first, and the rest close up. */
static void open_gates(lanes *self)
{
    for (uint32_t i = 0; i < self->graph.lanes.count; i++)
        self->graph.lanes.items[i].queued[0] = self->graph.lanes.items[i].queued[1] = 0;
    sort_keys(self, &self->waiting);
    sort_keys(self, &self->at_gates);

    for (uint32_t i = 0; i < self->waiting.count + self->at_gates.count; i++) {
        bool waited = i < self->waiting.count;
        lane_walker agent =
            walker_of(self, waited ? self->waiting.items[i] : self->at_gates.items[i - self->waiting.count]);
        lane *street = arc_lane(agent.graph, agent.walk->arc);

        street->occupancy -= !waited;
        if (lane_is_barred(arc_lane(agent.graph, agent.walk->next_arc)))
            take_slot(&agent, street->queued[agent.walk->arc % 2]++);
        else
            enter_next(&agent);
    }
}

/* ---- Choosing ---- */

static float trait_distance(const lanes *self, uint32_t id)
{
    return PB_OR_DEFAULT(agents_template_of(self->agents, agents_view(self->agents, id))->definition->lanes, LaneUse)
        ->max_distance;
}

/* Lanes are no use to a walker that is nearer to its goal than the walks to and from them add up to. */
static void seek_lanes(lanes *self, const lane_walker *agent)
{
    lane_exit entry, exit;
    float to_entry, from_exit;

    if (!lane_graph_nearest(agent->graph, agent->place, false, &entry, &to_entry) ||
        !lane_graph_nearest(agent->graph, agent->walk->goal, true, &exit, &from_exit) ||
        max_float(to_entry, from_exit) > trait_distance(self, agent->id) ||
        to_entry + from_exit >= vec2_distance(agent->place, agent->walk->goal)) {
        leave_lanes(agent, STAGE_DONE);
        return;
    }
    agent->walk->stage = STAGE_CHOOSING;
    agent->walk->arc = (uint16_t)(2 * entry.lane);
    agent->walk->exit_lane = (uint16_t)exit.lane;
    agent->walk->exit_along = exit.along;
    arc_lane(agent->graph, agent->walk->arc)->occupancy++;
    enlist(self, &self->choosing, exit_key(agent->graph, agent->walk), agent->id);
}

static void choose(const lane_walker *agent)
{
    lane_walk *walk = agent->walk;
    lane_exit exit = {walk->exit_lane, walk->exit_along};

    if (walk->stage == STAGE_CHOOSING) {
        const lane *street = arc_lane(agent->graph, walk->arc);
        lane_exit here = {walk->arc / 2U, clamp_float(arc_progress(street, 0, agent->place), 0, street->length)};
        uint32_t arc = lane_graph_choose_way(agent->graph, here, exit);

        if (arc == ARC_NOWHERE) {
            leave_lanes(agent, STAGE_DONE);
            return;
        }
        join_arc(agent, arc, arc_along(street, arc, here.along));
    }
    if (walk->stage > STAGE_CHOOSING && walk->next_arc != ARC_LEAVE &&
        (walk->next_arc = (uint16_t)lane_graph_choose_next(agent->graph, walk->arc)) == ARC_NOWHERE)
        leave_lanes(agent, STAGE_DONE);
}

/* Exit by exit, starting where the last tick's work ran out, so that none is passed over for ever. */
static void choose_ways(lanes *self, int64_t work)
{
    const key_list *list = &self->choosing;
    uint32_t first = 0, surveyed = UINT32_MAX;

    sort_keys(self, &self->choosing);
    while (first < list->count && list->items[first] >> 32 < self->next_exit)
        first++;
    self->next_exit = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        uint64_t item = list->items[(first + i) % list->count];
        uint32_t key = (uint32_t)(item >> 32);
        lane_walker agent = walker_of(self, item);

        if (key != surveyed) {
            float length = self->graph.lanes.items[key / EXIT_STEPS].length;

            if (work <= 0) {
                self->next_exit = key;
                return;
            }
            work -= SURVEY_WORK * (int64_t)self->graph.lanes.count;
            lane_graph_survey(&self->graph,
                              (lane_exit){key / EXIT_STEPS, ((float)(key % EXIT_STEPS) + 0.5f) * length / EXIT_STEPS});
            surveyed = key;
        }
        choose(&agent);
    }
}

/* ---- The tick ---- */

static void enrol_new_agents(lanes *self)
{
    const agent_store *agents = self->agents;
    id_list ids = {0};

    for (uint32_t id = self->last_seen; (id = mu_family_after(agents->family, id)); self->last_seen = id) {
        mu_view view = agents_view(agents, id);

        if (agents_template_of(agents, view)->definition->lanes && mu_view_has(view, &GOAL))
            LIST_PUSH(agents->memory, &ids, id);
    }
    if (ids.count > 0) {
        mu_add_batch(agents->family, ids.items, ids.count, &DETOUR, NULL);
        mu_add_batch(agents->family, ids.items, ids.count, &LANE_WALK, NULL);
    }
    LIST_FREE(agents->memory, &ids);
}

void lane_traffic_run(void *context)
{
    lanes *self = context;
    int64_t work = LANES_WORK_PER_TICK;

    if (self->layout == 0)
        return;
    enrol_new_agents(self);
    lane_traffic_count(self);
    self->seeking.count = self->choosing.count = self->waiting.count = self->at_gates.count = 0;
    mu_query_each(self->walkers, step_chunk, self);
    open_gates(self);

    sort_keys(self, &self->seeking);
    for (uint32_t i = 0; i < self->seeking.count && work > 0; i++, work -= self->graph.lanes.count) {
        lane_walker agent = walker_of(self, self->seeking.items[i]);
        seek_lanes(self, &agent);
    }
    choose_ways(self, LANES_WORK_PER_TICK);
}
