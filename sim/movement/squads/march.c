#include "sim/movement/squads/march.h"

#include "muster/v1/squads.pb-c.h"
#include "sim/movement/squads/squad.h"
#include "sim/movement/squads/squads.h"

enum {
    ROUTING_BUDGET = 20000
}; /* the router's work in a tick, after which other squads wait */

static const float MARCH_PACE = 0.85F; /* of the slowest member's speed, which leaves stragglers some in hand */
static const float LEAST_PACE = 0.2F;  /* of that, however far they trail: nobody can hold a squad up for good */
static const float LAG_SPACINGS = 3;   /* of lag beyond the slack, at which the march is at its slowest */
static const float DEFAULT_SPACING_RADII = 3;
static const float HALTING_SHARE = 0.3F; /* of its front rank: when so many fight from their slots, the march halts */
static const float BRAKING_SHARE = 0.5F; /* of the members' least acceleration */
static const float ABOUT_TURN =
    -0.7071F; /* the cosine of 135 degrees: it faces about before it wheels further than this */
static const float LEAST_WHEEL = 0.01F; /* degrees */
static const float RADIANS_PER_DEGREE = 0.017453292F;
static const float SLOT_REACH = 0.2F; /* metres */

static vec2 place_of(vec2 centre, vec2 heading, vec2 offset)
{
    return vec2_add(centre, vec2_rotate(offset, heading));
}

/* A slot beyond a wall is drawn in to this side of it, so a formation narrows for a door. */
static vec2 draw_in(const terrain *ground, const squad *group, vec2 centre, vec2 slot)
{
    float clear = group->flies || terrain_is_open(ground) ? 1 : terrain_sweep(ground, centre, slot);
    vec2 out = vec2_subtract(slot, centre);

    if (clear >= 1)
        return slot;
    return vec2_advance(centre, out, max_float(clear - group->radius / max_float(vec2_length(out), 1e-3F), 0));
}

static vec2 end_of_march(const squads *self, const squad *group)
{
    vec2 destination = {group->plan.destination.x, group->plan.destination.y};

    return group->slot == SLOT_MARCHING ? terrain_clamp(self->ground, destination) : group->centre;
}

static vec2 marching_slot(const terrain *ground, const squad *group, vec2 offset)
{
    return draw_in(ground, group, group->centre,
                   terrain_clamp(ground, place_of(group->centre, group->heading, offset)));
}

/* The way that it should face on its way to a place. */
static vec2 heading_for(const squad *group, vec2 place)
{
    const vec2 way = vec2_subtract(place, group->centre);

    if (group->plan.has_facing)
        return vec2_from_degrees(group->plan.facing);
    return vec2_length(way) > group->radius * 2 ? vec2_unit(way, group->heading) : group->heading;
}

static vec2 outward_of(const squad *group, vec2 offset)
{
    if (group->layout.shape == PB__FORMATION__SHAPE__CIRCLE)
        return vec2_unit(vec2_rotate(offset, group->heading), group->heading);
    return group->heading;
}

static void place_member(const squads *self, const squad *group, squad_member *member)
{
    vec2 end = end_of_march(self, group);
    bool wheeling = squad_wheels(&group->plan) && group->slot == SLOT_MARCHING;

    member->slot = group->slot;
    member->raw =
        terrain_clamp(self->ground, place_of(end, wheeling ? heading_for(group, end) : group->heading, member->offset));
    if (terrain_blocked(self->ground, member->raw) && !terrain_blocked(self->ground, end))
        member->raw = draw_in(self->ground, group, end, member->raw);
    member->smoothed = group->slot == SLOT_MARCHING ? marching_slot(self->ground, group, member->offset) : member->raw;
    member->outward = outward_of(group, member->offset);
}

/* ---- Dealing ---- */

/* The members of one squad that can move, by rising id. */
typedef struct mover_list {
    uint32_t count;
    mu_view *views;
    vec2 *offsets;
} mover_list;

static squad_member *member_of(const squads *self, mu_view agent)
{
    return ecs_view_get(agent, self->member_column);
}

static vec2 position_of(const squads *self, mu_view agent)
{
    return *(const vec2 *)ecs_view_get(agent, self->position_column);
}

static mover_list list_movers(const squads *self, uint32_t id)
{
    mu_ids ids = squad_members(self, id);
    mover_list movers = {0, MEMORY_NEW(self->memory, mu_view, ids.count + 1),
                         MEMORY_NEW(self->memory, vec2, ids.count + 1)};

    for (uint32_t index = 0; movers.views && movers.offsets && index < ids.count; index++) {
        mu_view agent = ecs_view(self->agents, ids.items[index]);
        const mobility *mobility = ecs_view_get(agent, self->mobility_column);

        member_of(self, agent)->rooted = !mobility || mobility->speed == 0;
        if (member_of(self, agent)->rooted)
            member_of(self, agent)->slot = SLOT_NONE;
        else
            movers.views[movers.count++] = agent;
    }
    return movers;
}

static void measure_members(const squads *self, squad *group, const mover_list *movers)
{
    float acceleration = 1e6F;

    group->speed = AGENT_MAX_SPEED;
    group->radius = 0;
    group->flies = movers->count > 0;
    for (uint32_t index = 0; index < movers->count; index++) {
        const mobility *mobility = ecs_view_get(movers->views[index], self->mobility_column);
        const float *radius = ecs_view_get(movers->views[index], self->radius_column);

        group->speed = min_float(group->speed, mobility->speed * MARCH_PACE);
        group->radius = max_float(group->radius, *radius);
        group->flies &= mu_view_has(movers->views[index], &ALTITUDE);
        acceleration = min_float(acceleration, mobility->acceleration);
    }

    /* An agent stays its braking distance behind a place that moves. */
    group->slack = group->radius + group->speed * (self->tick_seconds + group->speed / max_float(acceleration, 0.01F));
    group->braking = self->predicts_slots ? acceleration * BRAKING_SHARE : 0;
}

/* Puts the centre among the members, and not in a wall between them. */
static void restart(const squads *self, squad *group, const mover_list *movers)
{
    double x = 0;
    double y = 0;
    const bool wheels =
        squad_wheels(&group->plan) && group->plan.has_destination && group->slot >= SLOT_MARCHING && group->set_off;

    for (uint32_t index = 0; index < movers->count; index++) {
        x += (double)position_of(self, movers->views[index]).x;
        y += (double)position_of(self, movers->views[index]).y;
    }
    group->centre = terrain_clamp(self->ground, (vec2){(float)(x / movers->count), (float)(y / movers->count)});
    if (!group->flies && terrain_blocked(self->ground, group->centre))
        group->centre = terrain_clamp(self->ground, position_of(self, movers->views[0]));
    group->slot = group->plan.has_destination ? SLOT_MARCHING : SLOT_RALLY;
    group->set_off = wheels;
    group->corner_count = group->next_corner = 0;

    const vec2 wanted = heading_for(group, end_of_march(self, group));
    if (!wheels)
        group->heading = wanted;
    else if (vec2_dot(wanted, group->heading) < ABOUT_TURN)
        group->heading = vec2_scale(group->heading, -1);
}

void squads_redirect(squads *self, uint32_t id)
{
    squad *group = squad_of(self, id);
    const vec2 destination = {group->plan.destination.x, group->plan.destination.y};
    const bool in_order = group->slot >= SLOT_MARCHING && group->set_off && group->idle == 0;

    if (!squad_wheels(&group->plan) || !group->plan.has_destination || !in_order ||
        vec2_dot(heading_for(group, destination), group->heading) < ABOUT_TURN) {
        squad_needs(self, id, DUE_RESTART);
        return;
    }

    /* Everybody keeps its slot. */
    group->slot = SLOT_MARCHING;
    group->corner_count = group->next_corner = 0;
    squad_needs(self, id, DUE_CLOSE_UP);
}

static bool holds_its_front(const squad *group)
{
    return group->plan.stance == PB__SQUAD__STANCE__KEEP_RANKS && group->layout.shape == PB__FORMATION__SHAPE__GRID;
}

static void deal(const squads *self, squad *group, mover_list *movers, bool afresh)
{
    const vec2 unturn = {group->heading.x, -group->heading.y};

    for (uint32_t index = 0; index < movers->count; index++) {
        const squad_member *member = member_of(self, movers->views[index]);
        vec2 from_centre = vec2_subtract(position_of(self, movers->views[index]), group->centre);

        movers->offsets[index] =
            afresh || member->slot == SLOT_NONE ? vec2_rotate(from_centre, unturn) : member->offset;
    }
    group->layout.shape = group->plan.files > 0 ? PB__FORMATION__SHAPE__GRID : group->plan.shape;
    group->layout.files = group->plan.files;
    group->layout.spacing = group->plan.has_spacing ? group->plan.spacing : group->radius * DEFAULT_SPACING_RADII;
    group->dealt = movers->count;

    const float front = group->layout.front;
    formation_deal(self->memory, &group->layout, movers->offsets, movers->count);

    /* Ranks that have thinned do not fall back from the fight. */
    if (!afresh && group->due == DUE_CLOSE_UP && holds_its_front(group)) {
        for (uint32_t index = 0; index < movers->count; index++)
            movers->offsets[index].x += front - group->layout.front;
        group->layout.front = front;
    }
}

static void arrange(const squads *self, squad *group, mover_list *movers)
{
    bool afresh = group->due == DUE_RESTART || group->slot == SLOT_NONE || (group->due == DUE_DEAL && !group->set_off);

    measure_members(self, group, movers);
    if (afresh)
        restart(self, group, movers);
    if (afresh || group->due == DUE_DEAL || movers->count * 2 <= group->dealt) {
        deal(self, group, movers, afresh);
    } else {
        for (uint32_t index = 0; index < movers->count; index++)
            movers->offsets[index] = member_of(self, movers->views[index])->offset;
        formation_close_up(self->memory, &group->layout, movers->offsets, movers->count);
        if (holds_its_front(group))
            formation_fill_front(self->memory, &group->layout, movers->offsets, movers->count);
    }
    group->width = group->extent = 0;
    for (uint32_t index = 0; index < movers->count; index++) {
        squad_member *member = member_of(self, movers->views[index]);

        member->offset = movers->offsets[index];
        group->width = max_float(group->width, 2 * fabsf(member->offset.y));
        if (self->predicts_slots)
            group->extent = max_float(group->extent, vec2_length(member->offset));
        place_member(self, group, member);
    }
}

static void disband_slots(const squads *self, squad *group, uint32_t id)
{
    mu_ids ids = squad_members(self, id);

    for (uint32_t index = 0; group->slot != SLOT_NONE && index < ids.count; index++)
        member_of(self, ecs_view(self->agents, ids.items[index]))->slot = SLOT_NONE;
    group->slot = SLOT_NONE;
}

static void bring_up_to_date(const squads *self, squad *group, uint32_t id, bool wants_slots)
{
    mover_list movers = wants_slots ? list_movers(self, id) : (mover_list){0};

    if (movers.count > 0)
        arrange(self, group, &movers);
    else
        disband_slots(self, group, id);
    group->due = DUE_NOTHING;
    mu_free(self->memory, movers.views);
    mu_free(self->memory, movers.offsets);
}

/* A squad's slots depend on no other's, so the order does not matter. */
void squads_deal_slots(squads *self)
{
    for (uint32_t index = 0; index < self->due.count; index++) {
        uint32_t id = self->due.items[index];
        squad *group = squad_of(self, id);

        if (group != NULL && group->due != DUE_NOTHING)
            bring_up_to_date(self, group, id, group->plan.has_destination || group->slot == SLOT_RALLY);
    }
    self->due.count = 0;
}

/* ---- Marching ---- */

static bool is_in_rear_rank(const squad *group, const squad_member *member)
{
    return group->layout.shape == PB__FORMATION__SHAPE__GRID &&
           member->offset.x < group->layout.front - group->layout.spacing / 2;
}

static void measure_lag(mu_chunk *chunk)
{
    const squads *self = chunk->context;
    const vec2 *position = mu_chunk_read(chunk, &POSITION);
    squad_member *members = mu_chunk_write(chunk, &SQUAD_MEMBER);

    for (uint32_t row = 0; row < chunk->count; row++) {
        members[row].velocity = (vec2){0, 0};
        if (!members[row].following)
            continue;
        squad *group = squad_of(self, members[row].squad);
        float lag = max_float(vec2_distance(position[row], members[row].smoothed) - group->slack, 0);

        group->followers++;
        group->fighters += members[row].fighting;
        group->is_entered |= members[row].fighting && is_in_rear_rank(group, &members[row]);
        group->lag += (uint64_t)(min_float(lag, group->layout.spacing * LAG_SPACINGS * 2) * 1000);
        members[row].in_step = lag == 0;
        members[row].following = members[row].fighting = false;
    }
}

/* Before measure_lag, which forgets who follows. */
static void count_breachers(mu_chunk *chunk)
{
    const squads *self = chunk->context;
    squad_member *members = mu_chunk_write(chunk, &SQUAD_MEMBER);
    const vec2 *position = mu_chunk_read(chunk, &POSITION);
    const task *tasks = mu_chunk_read(chunk, &TASK);
    const breach *own = mu_chunk_read(chunk, &BREACH);

    for (uint32_t row = 0; row < chunk->count; row++) {
        squad *group = squad_of(self, members[row].squad);

        /* One that swings at a building does not think of its slot in that tick. */
        if (members[row].slot == SLOT_MARCHING && own[row].building != 0 && !task_is_running(&tasks[row]))
            members[row].following = group->is_breaking = true;
        if (!members[row].following || breaches_kind_of(self->breaches, &own[row]) == NULL)
            continue;
        if (!group->is_accompanied)
            group->is_accompanied = terrain_line_of_sight(self->ground, position[row], group->centre);
        if (group->breachers++ == 0 || own[row].kind < group->breach_kind)
            group->breach_kind = own[row].kind;
    }
}

/* NULL unless all who follow can breach: the rest would be left behind. */
static const breach_kind *breach_kind_of(const squads *self, const squad *group)
{
    return group->breachers == group->followers ? &self->breaches->kinds[group->breach_kind - 1] : NULL;
}

/* Slots are not drawn in from the buildings that the centre is about to pass, so that their members break them. */
static void look_for_buildings(const squads *self, squad *group)
{
    const vec2 way = vec2_subtract(group->corners[group->next_corner], group->centre);
    const float metres = min_float(vec2_length(way), group->extent + group->layout.spacing);
    const vec2 ahead = vec2_advance(group->centre, vec2_unit(way, group->heading), metres);

    if (breach_kind_of(self, group) != NULL && terrain_sweep(self->ground, group->centre, ahead) < 1)
        group->enters_as = group->breach_kind;
}

static void move_slot(const squads *self, const squad *group, squad_member *member)
{
    const vec2 before = member->smoothed;
    const terrain *ground =
        group->enters_as != 0 ? &self->breaches->kinds[group->enters_as - 1].map->view : self->ground;

    member->smoothed = marching_slot(ground, group, member->offset);
    if (!self->predicts_slots)
        return;

    /* One that a wall draws in or lets out jumps, which is no velocity to match. */
    const vec2 velocity = vec2_scale(vec2_subtract(member->smoothed, before), 1 / self->tick_seconds);
    if (vec2_length(velocity) <= group->speed / MARCH_PACE)
        member->velocity = velocity;
    member->outward = outward_of(group, member->offset);
}

static void move_slots(mu_chunk *chunk)
{
    const squads *self = chunk->context;
    squad_member *members = mu_chunk_write(chunk, &SQUAD_MEMBER);

    for (uint32_t row = 0; row < chunk->count; row++) {
        if (members[row].slot != SLOT_MARCHING)
            continue;
        const squad *group = squad_of(self, members[row].squad);

        if (group->slot == SLOT_MARCHING)
            move_slot(self, group, &members[row]);
        else
            place_member(self, group, &members[row]);
    }
}

/* Bodies alone do not turn a march aside: they may be the enemy that it is sent at, and its members find their own
 * ways. */
static bool goes_straight(const terrain *ground, const journey *march)
{
    return terrain_is_plain(ground) ||
           (terrain_is_congested(ground) && terrain_way_plain(ground, march->from, march->to, march->radius));
}

static bool ask_router(const squads *self, router *finder, journey *march)
{
    const int64_t done = router_work(self->router) + (squads_have_breachers(self) ? breaches_work(self->breaches) : 0);

    return done < ROUTING_BUDGET && router_answer(finder, march, 1, router_work(finder) + ROUTING_BUDGET - done) > 0;
}

/* False while the squad must wait for a route. */
static bool find_route(squads *self, squad *group)
{
    const breach_kind *breaker = breach_kind_of(self, group);
    journey wanted_route = {.from = group->centre,
                            .to = end_of_march(self, group),
                            .radius = group->radius,
                            .stream = {group->width, 0.5F}};

    if (group->flies || goes_straight(self->ground, &wanted_route))
        wanted_route.route = (route_points){.items = {wanted_route.to}, .count = 1, .ending = ROUTE_COMPLETE};
    else if (!ask_router(self, breaker != NULL ? breaker->router : self->router, &wanted_route))
        return false;
    memset(group->corners, 0, sizeof group->corners);
    for (uint32_t corner = 0; corner < wanted_route.route.count; corner++)
        group->corners[corner] = terrain_clamp(self->ground, wanted_route.route.items[corner]);
    group->corner_count = wanted_route.route.count;
    group->next_corner = 0;
    group->last_corner_ends = wanted_route.route.ending == ROUTE_COMPLETE;
    group->terrain_revision = self->ground->revision;
    return wanted_route.route.count > 0;
}

/* A halt outlasts the fighting a little, or two lines would march into each other while their next ranks step up. */
static void weigh_fighting(const squads *self, squad *group)
{
    const float front_rank = min_float(group->width / group->layout.spacing + 1, (float)group->followers);
    const float now = group->is_entered ? 1 : (float)group->fighters / (front_rank * HALTING_SHARE);

    group->engaged = now >= 1 ? SQUAD_MAX_ENGAGED : max_float(now, group->engaged - self->tick_seconds);
}

/* The share of its speed that stragglers and fighting leave it. */
static float pace_of(const squad *group)
{
    const float mean_lag = (float)group->lag / (float)group->followers / 1000;
    const float pace = clamp_float(1 - mean_lag / (group->layout.spacing * LAG_SPACINGS), LEAST_PACE, 1);

    return pace * max_float(1 - group->engaged, 0);
}

/*
 * How far from its centre the formation pivots. With room and a long way to go it pivots on its inner end, so that
 * nobody walks backward.
 */
static float pivot_of(const squads *self, const squad *group, float step)
{
    const vec2 corner = group->corners[group->next_corner];
    const vec2 ahead = vec2_advance(group->centre, group->heading, step);

    if (group->plan.has_facing || vec2_distance(group->centre, corner) < 2 * group->width ||
        !terrain_contains(self->ground, ahead) || !terrain_line_of_sight(self->ground, group->centre, ahead) ||
        !terrain_way_plain(self->ground, ahead, corner, group->radius))
        return 0;
    return group->width / 2;
}

/*
 * Turns the formation no faster than its outermost member can walk, and takes what that costs out of the step. With no
 * facing of its own it turns first and marches after. Returns whether it faces the way that it should.
 */
static bool wheel(const squads *self, squad *group, float *step)
{
    const vec2 wanted = heading_for(group, group->corners[group->next_corner]);
    const float cosine = vec2_dot(group->heading, wanted), sine = vec2_cross(group->heading, wanted);
    const float needed = vec2_degrees((vec2){cosine, fabsf(sine)});
    const float pivot = needed > LEAST_WHEEL ? pivot_of(self, group, *step) : 0;
    const float metres_a_degree = (max_float(group->extent, group->radius) + pivot) * RADIANS_PER_DEGREE;
    const float most = min_float(group->plan.turn_rate * self->tick_seconds, *step / metres_a_degree);
    const float turn = min_float(needed, most);

    *step = max_float(*step - turn * metres_a_degree, 0);
    group->centre =
        terrain_clamp(self->ground, vec2_advance(group->centre, group->heading, turn * RADIANS_PER_DEGREE * pivot));
    if (needed <= most) {
        group->heading = wanted;
        return true;
    }
    group->heading = vec2_unit(vec2_rotate(group->heading, vec2_from_degrees(sine < 0 ? -turn : turn)), wanted);
    if (!group->plan.has_facing)
        *step *= max_float(2 * cosine - 1, 0);
    return false;
}

static void advance(squads *self, squad *group)
{
    float step = group->speed * pace_of(group) * self->tick_seconds;

    if (group->next_corner >= group->corner_count || group->terrain_revision != self->ground->revision)
        if (!find_route(self, group) && group->next_corner >= group->corner_count)
            return;
    look_for_buildings(self, group);

    /* Once there is a gap it goes on, and narrows for it as for a door. */
    if (group->is_breaking && (group->enters_as != 0 || !group->is_accompanied))
        return;

    const bool faces = !squad_wheels(&group->plan) || wheel(self, group, &step);
    const vec2 way = vec2_subtract(group->corners[group->next_corner], group->centre);
    const float distance = vec2_length(way);
    const bool last = group->next_corner + 1 == group->corner_count && group->last_corner_ends;

    if (last && group->braking > 0)
        step = min_float(step, sqrtf(2 * group->braking * distance) * self->tick_seconds);
    group->set_off = true;
    if (distance > step) {
        group->centre = terrain_clamp(self->ground, vec2_advance(group->centre, way, step / distance));
        return;
    }
    group->centre = group->corners[group->next_corner];
    if (last && !faces)
        return;
    group->next_corner++;
    if (last)
        group->slot = SLOT_STANDING;
}

static bool stopped_short(const squads *self, const squad *group)
{
    vec2 destination = terrain_clamp(self->ground, (vec2){group->plan.destination.x, group->plan.destination.y});

    return vec2_distance(group->centre, destination) > group->radius * 2;
}

/* Returns whether the squad's slots have moved. */
static bool lead(squads *self, squad *group, uint32_t id)
{
    bool followed = group->followers > 0;
    bool was_left = followed && group->idle >= SQUAD_MAX_IDLE && group->slot == SLOT_MARCHING;
    bool may_go_on =
        group->slot == SLOT_STANDING && group->terrain_revision != self->ground->revision && stopped_short(self, group);

    group->idle = followed ? 0 : min_float(group->idle + self->tick_seconds, SQUAD_MAX_IDLE);
    if (!group->plan.has_destination && followed != (group->slot == SLOT_RALLY)) {
        bring_up_to_date(self, group, id, followed);
    } else if (was_left || may_go_on) {
        group->due = DUE_RESTART;
        bring_up_to_date(self, group, id, true);
    } else if (followed && group->slot == SLOT_MARCHING) {
        weigh_fighting(self, group);
        advance(self, group);
        return true;
    }
    return false;
}

void squads_march(void *context)
{
    squads *self = context;
    bool moved = false;

    if (self->by_name.count == 0)
        return;
    squads_deal_slots(self);
    if (squads_have_breachers(self)) {
        breaches_begin_round(self->breaches);
        mu_query_each(self->breachers, count_breachers, self);
    }
    mu_query_each(self->members, measure_lag, self);
    router_begin_round(self->router);
    for (uint32_t id = 0; (id = mu_family_after(self->family, id));) {
        squad *group = squad_of(self, id);

        group->enters_as = 0;
        moved |= lead(self, group, id);
        group->followers = group->fighters = group->breachers = 0;
        group->is_entered = group->is_breaking = group->is_accompanied = false;
        group->lag = 0;
    }
    if (moved)
        mu_query_each_parallel(self->members, move_slots, self);
}

/* ---- Members ---- */

goal_progress squad_regroup(squad_member *member, goal *current, vec2 *gaze)
{
    member->following = !member->rooted;
    if (member->slot == SLOT_NONE) {
        goal_clear(current);
        return member->rooted ? GOAL_UNREACHABLE : GOAL_UNDER_WAY;
    }
    *gaze = member->outward;
    if (member->slot == SLOT_MARCHING) {
        goal_set(current, GOAL_MARCH, member->smoothed, 0);
        return member->in_step ? GOAL_ARRIVED : GOAL_UNDER_WAY;
    }
    goal_set(current, GOAL_HOLD, member->raw, SLOT_REACH);
    return current->progress;
}

bool squad_follow(squad_member *member, goal *current, vec2 *gaze)
{
    if (!squad_has_destination(member))
        return false;
    squad_regroup(member, current, gaze);
    return true;
}
