#include "sim/rules1/movement/route.h"

#include "sim/agents/fragments.h"
#include "sim/space/paths/fit.h"

enum {
    LOOK_AHEAD_CELLS = 16, /* a walker notices a wall in its way when it is this near */
    STALLS_BEFORE_ASKING = 6,
    HAUNT_RADII = 4,
};

#define ANYWHERE MU_RANGE(-AGENT_MAX_COORDINATE, AGENT_MAX_COORDINATE)
#define GOALS MU_RANGE(-1e10, 1e10) /* as for the goal that it is copied from */

static const mu_layout POINTS =
    MU_LAYOUT(route_points, MU_FLOATS(route_points, items, ANYWHERE), MU_FIELD(route_points, beyond, MU_RANGE(0, 1e12)),
              MU_FIELD(route_points, count, MU_RANGE(0, ROUTE_MAX_POINTS)),
              MU_FIELD(route_points, ending, MU_RANGE(0, ROUTE_COMPLETE)));

static const mu_layout STREAM = MU_LAYOUT(stream_place, MU_FIELD(stream_place, width, MU_RANGE(0, 1e4)),
                                          MU_FIELD(stream_place, side, MU_RANGE(0, 1)));

static const mu_layout HAUNT =
    MU_LAYOUT(haunt, MU_FLOATS(haunt, place, ANYWHERE), MU_FIELD(haunt, seconds, MU_RANGE(0, UINT16_MAX)));

const mu_element RULES1_ROUTE = {
    .name = "route",
    .layout = MU_LAYOUT(
        route, MU_FLOATS(route, goal, GOALS), MU_FLOATS(route, last_seen, ANYWHERE), MU_STRUCT(route, stream, &STREAM),
        MU_STRUCT(route, haunt, &HAUNT), MU_FIELD(route, revision), MU_FIELD(route, waited),
        MU_FIELD(route, method, MU_RANGE(0, METHOD_FIELD)), MU_FIELD(route, need, MU_RANGE(0, NEED_NOW)),
        MU_FIELD(route, next, MU_RANGE(0, ROUTE_MAX_POINTS - 1)), MU_FIELD(route, stalls), MU_FIELD(route, detoured),
        MU_FIELD(route, standing), MU_FIELD(route, tight), MU_STRUCT(route, points, &POINTS)),
};

static bool on_last_point(const route *way)
{
    return way->next + 1 >= way->points.count;
}

static bool on_last_stretch(const route *way)
{
    return on_last_point(way) && way->points.ending == ROUTE_COMPLETE;
}

static bool goal_moves(const walker *self)
{
    return !self->detour && (self->goal->kind == GOAL_CHASE || self->goal->kind == GOAL_MARCH);
}

static float reach_of(const walker *self)
{
    return self->detour ? 2 * self->radius + self->ground->cell_size : self->goal->reach;
}

/* The metres that it can walk in a tick, and that it takes to stop. */
static float stride_of(const walker *self)
{
    return self->mobility->speed * self->mobility->pace * self->step_seconds;
}

static float braking_of(const walker *self)
{
    return self->mobility->speed * self->mobility->speed / max_float(2 * self->mobility->acceleration, 1);
}

/* ---- What movement is told ---- */

static float length_after_next(const route *way)
{
    float length = way->points.beyond;

    for (uint32_t i = way->next + 1U; i < way->points.count; i++)
        length += vec2_distance(way->points.items[i - 1], way->points.items[i]);
    return length;
}

/* Movement brakes for what is left. A sharp turn into a narrow gap, taken at full speed, would miss the gap. */
static float room_after_next(const walker *self)
{
    route *way = self->route;

    if (on_last_point(way))
        return length_after_next(way);

    vec2 corner = way->points.items[way->next];
    vec2 out = vec2_subtract(way->points.items[way->next + 1], corner);
    vec2 gap = vec2_advance(corner, vec2_unit(out, out), min_float(self->ground->cell_size, vec2_length(out)));
    float run_out = 2 * braking_of(self) + self->radius;
    float share = terrain_sweep(
        self->ground, gap, vec2_advance(gap, vec2_unit(vec2_subtract(corner, self->place), (vec2){0, 0}), run_out));

    way->tight = share < 1;
    return way->tight ? self->goal->reach + max_float(share * run_out - self->radius, 0) / 2 : length_after_next(way);
}

/* Movement must not take a detour's place for the goal, and arrive there. */
static waypoint last_waypoint(const walker *self)
{
    const route *way = self->route;
    bool straight = way->method == METHOD_STRAIGHT;
    vec2 end = straight ? way->goal : way->points.items[way->next];
    bool falls_short =
        vec2_distance(end, way->goal) > max_float(0.99f * reach_of(self), TERRAIN_SKIN * self->ground->cell_size);

    if (!self->detour)
        return falls_short ? (waypoint){end, 0, WAYPOINT_DEAD_END} : (waypoint){.kind = WAYPOINT_DIRECT};
    self->detour->blocked = falls_short;
    return (waypoint){end, vec2_distance(end, self->goal->place), WAYPOINT_VIA};
}

static void point_the_way(const walker *self)
{
    route *way = self->route;

    way->tight = false;
    if (way->method == METHOD_NONE)
        *self->waypoint = (waypoint){.kind = way->need == NEED_NOTHING ? WAYPOINT_DIRECT : WAYPOINT_WAIT};
    else if (way->method == METHOD_STRAIGHT || on_last_stretch(way))
        *self->waypoint = last_waypoint(self);
    else
        *self->waypoint = (waypoint){way->points.items[way->next], room_after_next(self), WAYPOINT_VIA};
    self->waypoint->lingered = (uint16_t)way->haunt.seconds;
}

static void start_route(const walker *self, route_method method, const route_points *points, stream_place stream)
{
    *self->route = (route){.goal = walker_destination(self),
                           .last_seen = self->place,
                           .stream = stream,
                           .haunt = self->route->haunt,
                           .revision = self->ground->revision,
                           .method = (uint8_t)method,
                           .detoured = self->detour != NULL,
                           .points = *points};
    point_the_way(self);
    if (self->goal->progress == GOAL_UNREACHABLE && self->waypoint->kind != WAYPOINT_DEAD_END)
        self->goal->progress = GOAL_UNDER_WAY;
}

void rules1_route_take(const walker *self, const journey *found, route_method method)
{
    start_route(self, method, &found->route, found->stream);
}

/* ---- Asking ---- */

static void ask(route *way, route_need need)
{
    way->need = (uint8_t)max_u32(way->need, need);
}

/* Stands still until a route comes, keeping its place in the queue. */
static void drop_route(const walker *self)
{
    *self->route = (route){.goal = walker_destination(self),
                           .stream = self->route->stream,
                           .haunt = self->route->haunt,
                           .waited = self->route->waited,
                           .need = NEED_NOW,
                           .detoured = self->detour != NULL};
    point_the_way(self);
}

/* A goal in a wall, such as a building, or one beside a wall, need only be walked to within its reach. */
static bool can_walk_straight(const walker *self)
{
    float body = fit_slimmed(self->ground, self->radius, 0.9f);
    vec2 end = walker_destination(self);

    if (!terrain_contains(self->ground, end))
        return false;
    if (terrain_near_wall(self->ground, end, body)) {
        vec2 back = vec2_subtract(self->place, end);
        vec2 stop = vec2_advance(end, vec2_unit(back, back), min_float(0.9f * reach_of(self), vec2_length(back)));

        if (terrain_clearance(self->ground, stop, body) < body)
            return false;
        end = terrain_blocked(self->ground, end) ? stop : end;
    }
    return terrain_way_plain(self->ground, self->place, end, body);
}

static bool try_straight(const walker *self)
{
    if (!can_walk_straight(self))
        return false;
    start_route(self, METHOD_STRAIGHT, &(route_points){.count = 0}, self->route->stream);
    return true;
}

/* ---- A goal that has moved ---- */

static void follow_goal(const walker *self)
{
    route *way = self->route;
    float cell = self->ground->cell_size;
    float moved = vec2_distance(way->goal, walker_destination(self));
    bool near_the_end = way->method == METHOD_STRAIGHT || on_last_stretch(way);

    if (!goal_moves(self)) {
        way->stream = self->detour ? way->stream : (stream_place){0};
        way->haunt = (haunt){0};
        if (!try_straight(self))
            drop_route(self);
        return;
    }

    /* The farther off a quarry is, the more it can stray before the first part of the way to it changes. */
    float slack = near_the_end ? cell : max_float(2 * cell, vec2_distance(self->place, way->goal) / 5);
    if (moved <= slack || (way->need != NEED_NOTHING && moved <= 4 * slack) || try_straight(self))
        return;
    if (way->method == METHOD_STRAIGHT || moved > 4 * slack)
        drop_route(self);
    else
        ask(way, NEED_SOON);
}

/* ---- Corners ---- */

static void pass_corner(const walker *self)
{
    route *way = self->route;

    way->next++;
    if (way->points.ending == ROUTE_GOES_ON && way->next + 2 >= way->points.count)
        ask(way, NEED_SOON);
    point_the_way(self);
}

static bool sees_point_after(const walker *self, float share_of_radius)
{
    float body = fit_slimmed(self->ground, self->radius, share_of_radius);

    return terrain_way_plain(self->ground, self->place, self->route->points.items[self->route->next + 1], body);
}

/*
 * A corner is done with on reaching it, or a little sooner if the way on is clear, which rounds the turn. At a tight
 * one the agent turns as soon as its speed will carry it there.
 */
static void turn_corner(const walker *self)
{
    const route *way = self->route;
    float distance = vec2_distance(self->place, way->points.items[way->next]);
    float drift =
        way->tight ? vec2_dot(self->velocity, self->velocity) / max_float(1.5f * self->mobility->acceleration, 1) : 0;
    bool reached = distance < max_float(max_float(stride_of(self), drift),
                                        min_float(self->radius, self->ground->cell_size / 2) / 2);

    if (on_last_point(way)) {
        if (reached && way->points.ending == ROUTE_GOES_ON)
            drop_route(self);
    } else if (reached || (distance < 2 * self->radius + 4 * stride_of(self) && sees_point_after(self, 0.75f))) {
        pass_corner(self);
    }
}

/* ---- The dearer checks, a few times a second ---- */

/* Far more forgiving than the test for taking a way, since a body slides along walls. */
static bool can_head_for(const walker *self, vec2 point)
{
    vec2 toward = vec2_subtract(point, self->place);
    float far = min_float(vec2_length(toward), LOOK_AHEAD_CELLS * self->ground->cell_size + 2 * self->radius);

    return terrain_way_clear(self->ground, self->place, vec2_advance(self->place, vec2_unit(toward, toward), far),
                             max_float(0, self->radius - self->ground->cell_size) / 2);
}

/* One that a crowd holds up, or has carried past a corner, does not insist on its own place at that corner. */
static bool may_skip_corner(const walker *self)
{
    const route *way = self->route;
    vec2 corner = way->points.items[way->next];
    vec2 onward = vec2_subtract(way->points.items[way->next + 1], corner);

    if (way->stalls == STALLS_BEFORE_ASKING || vec2_dot(vec2_subtract(self->place, corner), onward) > 0)
        return sees_point_after(self, 0.5f);
    return way->stream.width == 0 && sees_point_after(self, 1);
}

static void check_corners(const walker *self)
{
    route *way = self->route;

    if (!on_last_point(way) && may_skip_corner(self)) {
        pass_corner(self);
    } else if (!can_head_for(self, way->points.items[way->next])) {
        /* Given the same wide berth again, it could cut it short in the same way for ever. */
        way->stream.width *= way->need == NEED_NOW ? 1 : 0.75f;
        ask(way, NEED_NOW);
    }
}

static void check_progress(const walker *self, uint32_t check_ticks)
{
    route *way = self->route;
    bool stalled = vec2_distance(self->place, way->last_seen) < stride_of(self) * (float)check_ticks / 5;

    way->last_seen = self->place;
    way->stalls = stalled ? (uint8_t)min_u32(way->stalls + 1U, STALLS_BEFORE_ASKING) : 0;
    if (way->stalls == STALLS_BEFORE_ASKING && terrain_near_wall(self->ground, self->place, 1.125f * self->radius))
        ask(way, NEED_SOON);
}

/* Unlike a stall, this notices one that goes to and fro or in circles. Time counts for less if it is slow to get away.
 */
static void check_lingering(const walker *self, uint32_t check_ticks)
{
    haunt *spot = &self->route->haunt;
    float range = HAUNT_RADII * self->radius + braking_of(self);

    if (goal_moves(self) || (self->detour && self->detour->kind == DETOUR_WAIT) ||
        vec2_distance_squared(self->place, spot->place) > range * range) {
        *spot = (haunt){self->place, 0};
    } else {
        float briskness =
            2 * min_float(self->mobility->speed * self->mobility->pace, self->mobility->acceleration) / range;
        float seconds = (float)check_ticks * self->step_seconds * min_float(briskness, 1);

        spot->seconds = min_float(spot->seconds + seconds, UINT16_MAX);
    }
    self->waypoint->lingered = (uint16_t)spot->seconds;
}

static void check_route(const walker *self, uint32_t check_ticks)
{
    route *way = self->route;
    bool stale = way->revision != self->ground->revision;

    check_progress(self, check_ticks);
    check_lingering(self, check_ticks);
    if (way->method == METHOD_STRAIGHT) {
        if ((stale || !can_head_for(self, walker_destination(self))) && !try_straight(self))
            drop_route(self);
        return;
    }
    if ((stale || (goal_moves(self) && way->stream.width == 0)) && way->stalls == 0 && try_straight(self))
        return;
    if (stale)
        ask(way, NEED_SOON);
    check_corners(self);
}

/* ---- Each tick ---- */

static void rest(const walker *self)
{
    route *way = self->route;

    if (way->haunt.seconds > 0) {
        way->haunt.seconds = 0;
        self->waypoint->lingered = 0;
    }
    if (self->goal->progress == GOAL_UNREACHABLE && way->revision != self->ground->revision) {
        ask(way, NEED_SOON);
    } else if (way->need != NEED_NOTHING) {
        way->need = NEED_NOTHING;
        way->waited = 0;
        point_the_way(self);
    }
}

/* One that stands sets off again only if it is pushed well away, so that it does not fidget. */
static bool should_stand(const walker *self)
{
    const route *way = self->route;

    if (!self->detour || self->detour->kind != DETOUR_WAIT)
        return false;
    float near = max_float(braking_of(self), self->radius / 2) + (way->standing ? self->radius : 0);
    return vec2_distance(self->place, self->detour->place) < near ||
           (way->method > METHOD_STRAIGHT && on_last_stretch(way) && vec2_equal(way->goal, self->detour->place) &&
            vec2_distance(self->place, way->points.items[way->next]) < near);
}

void rules1_route_follow(const walker *self, uint32_t check_ticks)
{
    route *way = self->route;
    bool stands = should_stand(self);

    if (way->detoured != (self->detour != NULL) || (way->standing && !stands))
        *way = (route){.detoured = self->detour != NULL};

    if (self->goal->kind == GOAL_NONE) {
        *way = (route){0};
        *self->waypoint = (waypoint){0};
    } else if (stands) {
        way->standing = true;
        way->need = NEED_NOTHING;
        *self->waypoint = (waypoint){.kind = WAYPOINT_WAIT};
    } else if (self->goal->progress != GOAL_UNDER_WAY) {
        rest(self);
    } else if (way->method == METHOD_NONE) {
        if ((way->need == NEED_NOTHING || !vec2_equal(way->goal, walker_destination(self))) && !try_straight(self))
            drop_route(self);
    } else {
        if (!vec2_equal(way->goal, walker_destination(self)))
            follow_goal(self);
        else if (self->waypoint->kind == WAYPOINT_DEAD_END && way->revision != self->ground->revision)
            drop_route(self);
        if (way->method > METHOD_STRAIGHT)
            turn_corner(self);
        if (way->method != METHOD_NONE && check_ticks > 0)
            check_route(self, check_ticks);
    }
}
