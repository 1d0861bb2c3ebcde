/*
 * What a session's agents could not reach, and what an evaluation therefore keeps from them.
 *
 * A failure bars its own pair for a while. If a wall parts the two, it also confines the agent to the targets of its
 * own island for as long as that is so, or else the agent would try an army behind the wall one at a time. Both hold
 * only for the actions that have failed, and an archer keeps what it can shoot from that island. An island with a
 * confined agent is a *zone* of the evaluation.
 */
#include "sim/agents/buffs.h"
#include "sim/space/paths/islands.h"
#include "sim/space/terrain/sightlines.h"
#include "sim/tactics/sessions/gather.h"

enum {
    MOST_FAILURES_AN_AGENT = 32,
    CELLS_PER_STEP = 256,
    STEPS_TO_FIND_ISLAND = 4,
    STEPS_PER_FAILURE = 16,
    FIRING_DIRECTIONS = 16,
};

/* Bodies in the way come and go with no change of the terrain. */
static const float FAILURE_SECONDS = 30.0f;

/* Metres. A target that has gone further than this from where it could not be reached is tried again. */
static const float FAILURE_RADIUS = 1.0f;

typedef struct zone {
    int32_t span;
    float reach; /* metres from which its agents strike or heal over low walls, or 0 */
    island_set where;
} zone;

typedef struct failure_review {
    evaluation *work;
    const uint32_t *next_on_key; /* by target */
    islands by_span[FIT_MAX_SPAN + 1];
    zone zones[MOST_ZONES];
    uint32_t zone_count;
    table kinds; /* from a kind, with a zone and failed actions, to its copy that has them */
    LIST(scored_pair) barred;
} failure_review;

/* One assignee, as its failures are reviewed. */
typedef struct failed_agent {
    uint32_t assignee;
    const islands *ground; /* NULL if it does not walk, or that is not known */
    island_set where;
    float reach;
    uint32_t failed_actions;
    bool is_confined;
} failed_agent;

/* NULL if they cannot be afforded. */
static const islands *islands_for(failure_review *self, mu_view agent)
{
    evaluation *work = self->work;
    const terrain *ground = work->agents->terrain;
    const fit body = fit_of(ground, agents_radius(work->agents, agent));
    islands *found = &self->by_span[body.span];

    if (found->body.ground == NULL &&
        evaluation_spend(work, (uint64_t)ground->width * ground->height / CELLS_PER_STEP) &&
        islands_find(found, &work->memory, body))
        work->steps += found->runs.count;
    return found->body.ground != NULL && evaluation_has_memory(work) ? found : NULL;
}

static failed_agent open_agent(failure_review *self, uint32_t assignee)
{
    const agent_store *agents = self->work->agents;
    mu_view agent = agents_view(agents, self->work->assignees.ids[assignee]);
    const template_version *kind = agents_template_of(agents, agent);
    const float range =
        max_float(agents_stat(agents, agent, PB__MODIFIER__STAT__RANGE, kind->attack_range), kind->heal_range);
    failed_agent opened = {.assignee = assignee};

    if (!terrain_is_two_dimensional(agents->terrain) && range > agents->terrain->cell_size)
        opened.reach = range;
    if (kind->traits & TRAIT_MOVEMENT)
        opened.ground = islands_for(self, agent);
    if (opened.ground != NULL)
        opened.where = islands_beside(opened.ground, self->work->assignees.places[assignee]);
    return opened;
}

/* Bars the agent from each target that is the failure's and has not moved. False if there is none. */
static bool bar_targets(failure_review *self, uint32_t assignee, const failure *known)
{
    evaluation *work = self->work;
    uint32_t key = gather_find_key(work, known->target);
    uint32_t had = self->barred.count;

    for (uint32_t target = key != NOBODY ? work->keys.items[key].first_target : NOBODY; target != NOBODY;
         target = target != work->no_target ? self->next_on_key[target] : NOBODY) {
        if (!evaluation_spend(work, 1))
            break;
        if (target_equal(work->gathered.items[target].target, known->target) &&
            vec2_distance(work->targets.places[target], known->place) <= FAILURE_RADIUS)
            LIST_PUSH(&work->memory, &self->barred, (scored_pair){assignee, target, 0.0f});
    }
    return self->barred.count > had;
}

static bool is_walled_off(const failed_agent *agent, const failure *known)
{
    if (agent->ground == NULL || !target_is_set(known->target))
        return false;

    island_set there = islands_beside(agent->ground, known->place);
    return !island_sets_may_meet(&agent->where, &there);
}

/* Keeps it for the next evaluation, if it still holds. */
static void review_failure(failure_review *self, failed_agent *agent, const failure *known)
{
    evaluation *work = self->work;
    bool walled_off = is_walled_off(agent, known);
    bool is_recent = !work->terrain_changed &&
                     tactics_now(work->planner) - known->tick < clock_ticks(work->agents->clock, FAILURE_SECONDS);
    bool bars = (walled_off || is_recent) && bar_targets(self, agent->assignee, known);

    work->steps += STEPS_PER_FAILURE;
    if (!walled_off && !bars)
        return;
    agent->is_confined |= walled_off;
    agent->failed_actions |= 1U << known->action;
    LIST_PUSH(&work->memory, &work->failures, *known);
}

/* False unless the assignee's command has ended UNREACHABLE, and its target is still gathered. */
static bool latest_failure(const evaluation *work, uint32_t assignee, failure *latest)
{
    const holding *held = &work->holdings[assignee];
    const uint32_t id = work->assignees.ids[assignee];

    if (work->assignees.tasks[assignee] != TASK_THWARTED || held->target == NOBODY)
        return false;
    *latest = (failure){.agent = id,
                        .target = work->gathered.items[held->target].target,
                        .place = work->targets.places[held->target],
                        .tick = tactics_now(work->planner),
                        .action = agents_task(work->agents, agents_view(work->agents, id))->action};
    return true;
}

static bool is_same_zone(const zone *one, const zone *other)
{
    return one->span == other->span && one->reach == other->reach &&
           memcmp(&one->where, &other->where, sizeof one->where) == 0;
}

/* Counts from 1. It is 0 if there is no room for another. */
static uint8_t zone_of(failure_review *self, const failed_agent *agent)
{
    const zone wanted = {agent->ground->body.span, agent->reach, agent->where};

    for (uint32_t index = 0; index < self->zone_count; index++)
        if (is_same_zone(&self->zones[index], &wanted))
            return (uint8_t)(index + 1);
    if (self->zone_count == MOST_ZONES)
        return 0;
    self->zones[self->zone_count++] = wanted;
    return (uint8_t)self->zone_count;
}

static void change_kind(failure_review *self, const failed_agent *agent)
{
    evaluation *work = self->work;
    uint32_t *kind = &work->assignees.kinds[agent->assignee];
    agent_kind changed = work->agent_kinds.items[*kind];

    changed.failed_actions = (uint16_t)agent->failed_actions;
    changed.zone = agent->is_confined ? zone_of(self, agent) : 0;

    uint64_t code = (uint64_t)*kind << 32 | (uint64_t)changed.zone << 16 | changed.failed_actions;
    if (table_get(&self->kinds, code) == TABLE_ABSENT && LIST_PUSH(&work->memory, &work->agent_kinds, changed))
        table_put(&work->memory, &self->kinds, code, work->agent_kinds.count - 1);
    if (evaluation_has_memory(work))
        *kind = table_get(&self->kinds, code);
}

/* `known` are the agent's, oldest first. */
static void review_agent(failure_review *self, uint32_t assignee, const failure *known, uint32_t count)
{
    failed_agent agent = open_agent(self, assignee);
    failure latest;
    bool is_new = latest_failure(self->work, assignee, &latest);

    for (uint32_t index = 0; is_new && index < count; index++)
        is_new = !target_equal(known[index].target, latest.target) || known[index].action != latest.action;
    for (uint32_t index = is_new && count >= MOST_FAILURES_AN_AGENT; index < count; index++)
        review_failure(self, &agent, &known[index]);
    if (is_new)
        review_failure(self, &agent, &latest);
    if (agent.failed_actions != 0)
        change_kind(self, &agent);
}

static void review_agents(failure_review *self)
{
    evaluation *work = self->work;
    const failure *known = work->session->failures.items;
    const uint32_t count = work->session->failures.count;
    uint32_t next = 0;

    for (uint32_t rank = 0; rank < work->assignees.count; rank++) {
        const uint32_t assignee = (uint32_t)work->by_id[rank];
        const uint32_t id = work->assignees.ids[assignee];

        while (next < count && known[next].agent < id)
            next++;

        const uint32_t first = next;
        while (next < count && known[next].agent == id)
            next++;
        if (next == first && work->assignees.tasks[assignee] != TASK_THWARTED)
            continue;
        if (!evaluation_spend(work, STEPS_TO_FIND_ISLAND))
            return;
        review_agent(self, assignee, next > first ? &known[first] : NULL, next - first);
    }
}

/* Whether the zone has ground within its reach of a place, with no endless wall between. */
static bool overlooks(evaluation *work, const islands *ground, const zone *from, vec2 place)
{
    const terrain *map = ground->body.ground;

    for (int32_t turn = 0; turn < FIRING_DIRECTIONS && evaluation_spend(work, STEPS_TO_FIND_ISLAND); turn++) {
        const vec2 way = vec2_from_degrees(360.0F * (float)turn / FIRING_DIRECTIONS);
        const vec2 stand = terrain_clamp(map, vec2_advance(place, way, from->reach));

        if (terrain_blocked(map, stand))
            continue;

        const island_set there = islands_beside(ground, stand);
        const sightline shot = {stand, place, .to_margin = terrain_depth_in_wall(map, place, stand)};

        if (island_sets_may_meet(&from->where, &there) && terrain_horizon(map, &shot) < INFINITY)
            return true;
    }
    return false;
}

static void mark_zones(const failure_review *self, const islands *ground, uint32_t *zones)
{
    evaluation *work = self->work;

    for (uint32_t target = 0; target < work->no_target && evaluation_spend(work, STEPS_TO_FIND_ISLAND); target++) {
        const vec2 place = work->targets.places[target];
        island_set there = islands_beside(ground, place);

        for (uint32_t index = 0; index < self->zone_count; index++) {
            const zone *each = &self->zones[index];

            if (each->span == ground->body.span && (island_sets_may_meet(&each->where, &there) ||
                                                    (each->reach > 0 && overlooks(work, ground, each, place))))
                zones[target] |= 1U << index;
        }
    }
}

static void place_targets(const failure_review *self)
{
    evaluation *work = self->work;
    uint64_t spans = 0;

    if (self->zone_count == 0 || !LIST_RESIZE(&work->memory, &work->target_zones, work->targets.count))
        return;
    work->target_zones.items[work->no_target] = UINT32_MAX;
    for (uint32_t index = 0; index < self->zone_count; index++)
        spans |= UINT64_C(1) << self->zones[index].span;
    for (; spans != 0; spans &= spans - 1)
        mark_zones(self, &self->by_span[__builtin_ctzll(spans)], work->target_zones.items);
}

bool failures_review(evaluation *work)
{
    if (work->session->failures.count == 0 &&
        (work->assignees.count == 0 || memchr(work->assignees.tasks, TASK_THWARTED, work->assignees.count) == NULL))
        return true;

    failure_review self = {.work = work, .next_on_key = gather_link_targets(work)};
    work->terrain_changed = work->session->terrain_revision != work->agents->terrain->revision;
    if (self.next_on_key == NULL)
        return false;
    review_agents(&self);
    place_targets(&self);
    pair_table_sort(&work->barred, self.barred.items, self.barred.count, work->assignees.count, &work->scratch);
    for (size_t span = 0; span < COUNT_OF(self.by_span); span++)
        islands_free(&self.by_span[span], &work->memory);
    table_free(&work->memory, &self.kinds);
    LIST_FREE(&work->memory, &self.barred);
    return evaluation_has_memory(work);
}

void failures_keep(const evaluation *work, tactics *planner, session *running)
{
    running->terrain_revision = planner->agents->terrain->revision;
    if (work->failures.count == 0)
        LIST_FREE(planner->memory, &running->failures);
    else if (LIST_RESIZE(planner->memory, &running->failures, work->failures.count))
        memcpy(running->failures.items, work->failures.items, work->failures.count * sizeof(failure));
}
