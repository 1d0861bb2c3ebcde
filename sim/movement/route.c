#include "sim/movement/route.h"

#include "sim/agents/fragments.h"
#include "sim/space/paths/fit.h"
#include "sim/space/terrain/congestion.h"

enum {
    LOOK_AHEAD_CELLS = 16, /* a walker notices a wall in its way when it is this near */
    STALLS_BEFORE_ASKING = 6,
    JAM_RADII = 4,    /* within which congestion is what slows it */
    JAM_STAGGER = 13, /* checks */
    JAM_FILES = 3,    /* in which they leave it */
};

/* Shares of its speed. */
static const float STALLED_PACE = 0.2F;
static const float JAMMED_PACE = 0.5F;

#define ANYWHERE MU_RANGE(-AGENT_MAX_COORDINATE, AGENT_MAX_COORDINATE)
#define GOALS MU_RANGE(-1e10, 1e10) /* as for the goal that it is copied from */

const mu_element CORNERS = {
    .name = "corners",
    .storage = MU_SPARSE,
    .layout = MU_LAYOUT(route_points, MU_FLOATS(route_points, items, ANYWHERE),
                        MU_FIELD(route_points, beyond, MU_RANGE(0, 1e12)),
                        MU_FIELD(route_points, count, MU_RANGE(0, ROUTE_MAX_POINTS)),
                        MU_FIELD(route_points, ending, MU_RANGE(0, ROUTE_COMPLETE))),
};

static const mu_layout STREAM = MU_LAYOUT(stream_place, MU_FIELD(stream_place, width, MU_RANGE(0, 1e4)),
                                          MU_FIELD(stream_place, side, MU_RANGE(0, 1)));

const mu_element ROUTE = {
    .name = "routing",
    .layout = MU_LAYOUT(
        route, MU_FLOATS(route, goal, GOALS), MU_FLOATS(route, last_seen, ANYWHERE), MU_STRUCT(route, stream, &STREAM),
        MU_FIELD(route, revision), MU_FIELD(route, waited), MU_FIELD(route, method, MU_RANGE(0, METHOD_FIELD)),
        MU_FIELD(route, need, MU_RANGE(0, NEED_NOW)), MU_FIELD(route, next, MU_RANGE(0, ROUTE_MAX_POINTS - 1)),
        MU_FIELD(route, stalls), MU_FIELD(route, detoured), MU_FIELD(route, standing), MU_FIELD(route, tight)),
};

static bool on_last_point(const walker *self)
{
    return self->route->next + 1 >= self->points->count;
}

static bool on_last_stretch(const walker *self)
{
    return on_last_point(self) && self->points->ending == ROUTE_COMPLETE;
}

static bool destination_moves(const walker *self)
{
    return !self->detour && goal_moves(self->goal);
}

/* The metres that it can walk in a tick. */
static float stride_of(const walker *self)
{
    return self->mobility->speed * self->mobility->pace * self->step_seconds;
}

/* ---- What movement is told ---- */

static float length_after_next(const walker *self)
{
    float length = self->points->beyond;

    for (uint32_t i = self->route->next + 1U; i < self->points->count; i++)
        length += vec2_distance(self->points->items[i - 1], self->points->items[i]);
    return length;
}

/* Movement brakes for what is left. A sharp turn into a narrow gap, taken at full speed, would miss the gap. */
static float room_after_next(const walker *self)
{
    route *way = self->route;

    if (on_last_point(self))
        return length_after_next(self);

    vec2 corner = self->points->items[way->next];
    vec2 out = vec2_subtract(self->points->items[way->next + 1], corner);
    vec2 gap = vec2_advance(corner, vec2_unit(out, out), min_float(self->ground->cell_size, vec2_length(out)));
    float run_out = 2 * mobility_stopping_distance(self->mobility) + self->radius;
    float share = terrain_sweep(
        self->ground, gap, vec2_advance(gap, vec2_unit(vec2_subtract(corner, self->place), (vec2){0, 0}), run_out));

    way->tight = share < 1;
    return way->tight ? self->goal->reach + max_float(share * run_out - self->radius, 0) / 2 : length_after_next(self);
}

/* Movement must not take a detour's place for the goal, and arrive there. */
static waypoint last_waypoint(const walker *self)
{
    const route *way = self->route;
    bool straight = way->method == METHOD_STRAIGHT;
    vec2 end = straight ? way->goal : self->points->items[way->next];
    bool falls_short =
        vec2_distance(end, way->goal) > max_float(0.99f * walker_reach(self), TERRAIN_SKIN * self->ground->cell_size);

    if (!self->detour)
        return falls_short ? (waypoint){end, 0, WAYPOINT_DEAD_END} : (waypoint){.kind = WAYPOINT_DIRECT};
    self->detour->blocked = falls_short;
    return (waypoint){end, vec2_distance(end, self->goal->place), WAYPOINT_VIA};
}

static void point_the_way(const walker *self)
{
    route *way = self->route;
    uint16_t lingered = self->waypoint->lingered;

    way->tight = false;
    if (way->method == METHOD_NONE)
        *self->waypoint = (waypoint){.kind = way->need == NEED_NOTHING ? WAYPOINT_DIRECT : WAYPOINT_WAIT};
    else if (way->method == METHOD_STRAIGHT || on_last_stretch(self))
        *self->waypoint = last_waypoint(self);
    else
        *self->waypoint = (waypoint){self->points->items[way->next], room_after_next(self), WAYPOINT_VIA};
    self->waypoint->lingered = lingered;
}

static void start_route(const walker *self, route_method method, stream_place stream)
{
    *self->route = (route){.goal = walker_destination(self),
                           .last_seen = self->place,
                           .stream = stream,
                           .revision = self->revision,
                           .method = (uint8_t)method,
                           .detoured = self->detour != NULL};
    point_the_way(self);
    if (self->goal->progress == GOAL_UNREACHABLE && self->waypoint->kind != WAYPOINT_DEAD_END)
        self->goal->progress = GOAL_UNDER_WAY;
}

void route_take(const walker *self, const journey *found, route_method method)
{
    start_route(self, method, found->stream);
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
                           .waited = self->route->waited,
                           .need = NEED_NOW,
                           .detoured = self->detour != NULL};
    point_the_way(self);
}

/* A goal in a wall, such as a building, or one beside a wall, need only be walked to within its reach. */
static bool can_walk_straight(const walker *self)
{
    const terrain *ground = terrain_solid(self->ground);
    float body = fit_slimmed(ground, self->radius, 0.9f);
    vec2 end = walker_destination(self);

    if (!terrain_contains(ground, end))
        return false;
    if (terrain_near_wall(ground, end, body)) {
        vec2 back = vec2_subtract(self->place, end);
        vec2 stop = vec2_advance(end, vec2_unit(back, back), min_float(0.9f * walker_reach(self), vec2_length(back)));

        if (terrain_clearance(ground, stop, body) < body)
            return false;
        end = terrain_blocked(ground, end) ? stop : end;
    }
    return terrain_way_plain(ground, self->place, end, body);
}

/* Whoever stands on its goal, or within reach of that, is not in its way. */
static bool is_straight_way_uncongested(const walker *self)
{
    if (!terrain_is_congested(self->ground))
        return true;

    vec2 toward = vec2_subtract(walker_destination(self), self->place);
    float length = vec2_length(toward) - walker_reach(self);
    return length <= self->radius ||
           terrain_way_uncongested(self->ground, self->place,
                                   vec2_advance(self->place, vec2_unit(toward, toward), length), 0.9f * self->radius,
                                   CONGESTION_ANY);
}

static void go_straight(const walker *self)
{
    start_route(self, METHOD_STRAIGHT, self->route->stream);
}

/* Where only bodies are in the way, it sets off while it asks for a route round them. */
static bool try_straight(const walker *self)
{
    route *way = self->route;
    uint16_t waited = way->waited;

    if (!can_walk_straight(self))
        return false;
    go_straight(self);
    if (!is_straight_way_uncongested(self)) {
        way->waited = waited;
        ask(way, NEED_SOON);
    }
    return true;
}

/* For one that has a route, and leaves it only for a way that is wholly clear. */
static bool try_short_cut(const walker *self)
{
    if (!can_walk_straight(self) || !is_straight_way_uncongested(self))
        return false;
    go_straight(self);
    return true;
}

/* ---- A goal that has moved ---- */

static void follow_goal(const walker *self)
{
    route *way = self->route;
    float cell = self->ground->cell_size;

    if (!destination_moves(self)) {
        way->stream = self->detour ? way->stream : (stream_place){0};
        if (!try_straight(self))
            drop_route(self);
        return;
    }

    const bool straight = way->method == METHOD_STRAIGHT;

    if (straight && route_outlasts_move(way, self->goal, cell))
        return;

    float moved = vec2_distance(way->goal, walker_destination(self));
    float slack = straight || on_last_stretch(self)
                      ? cell
                      : max_float(2 * cell, vec2_distance(self->place, way->goal) * ROUTE_STRAY_SHARE);
    if (moved <= slack || (way->need != NEED_NOTHING && moved <= 4 * slack))
        return;
    if (straight || moved > 4 * slack) {
        if (!try_straight(self))
            drop_route(self);
    } else if (!try_short_cut(self)) {
        ask(way, NEED_SOON);
    }
}

/* ---- Corners ---- */

static void pass_corner(const walker *self)
{
    route *way = self->route;

    way->next++;
    if (self->points->ending == ROUTE_GOES_ON && way->next + 2 >= self->points->count)
        ask(way, NEED_SOON);
    point_the_way(self);
}

/* A corner that lies against a body may be out of anybody's reach, so there only walls count. */
static bool sees_point_after(const walker *self, float share_of_radius, congestion_level avoided)
{
    const vec2 *corner = &self->points->items[self->route->next];
    float body = fit_slimmed(self->ground, self->radius, share_of_radius);

    if (!terrain_way_plain(self->ground, self->place, corner[1], body))
        return false;
    if (terrain_way_uncongested(self->ground, self->place, corner[1], body, avoided))
        return true;
    return vec2_distance(self->place, *corner) < self->radius + self->ground->cell_size / 2 &&
           terrain_any_near(self->ground, &self->ground->congested[CONGESTION_FIRM], *corner, self->radius / 2);
}

/*
 * A corner is done with on reaching it, or a little sooner if the way on is clear, which rounds the turn. At a tight
 * one the agent turns as soon as its speed will carry it there.
 */
static void turn_corner(const walker *self)
{
    const route *way = self->route;
    float distance = vec2_distance(self->place, self->points->items[way->next]);
    float drift =
        way->tight ? vec2_dot(self->velocity, self->velocity) / max_float(1.5f * self->mobility->acceleration, 1) : 0;
    bool reached = distance < max_float(max_float(stride_of(self), drift),
                                        min_float(self->radius, self->ground->cell_size / 2) / 2);

    if (on_last_point(self)) {
        if (reached && self->points->ending == ROUTE_GOES_ON)
            drop_route(self);
    } else if (reached ||
               (distance < 2 * self->radius + 4 * stride_of(self) && sees_point_after(self, 0.75f, CONGESTION_FIRM))) {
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
    vec2 corner = self->points->items[way->next];
    vec2 onward = vec2_subtract(self->points->items[way->next + 1], corner);

    if (way->stalls >= STALLS_BEFORE_ASKING || vec2_dot(vec2_subtract(self->place, corner), onward) > 0)
        return sees_point_after(self, 0.5f, CONGESTION_FIRM);
    return way->stream.width == 0 && sees_point_after(self, 1, CONGESTION_ANY);
}

static void check_corners(const walker *self)
{
    route *way = self->route;

    if (!on_last_point(self) && may_skip_corner(self)) {
        pass_corner(self);
    } else if (!can_head_for(self, self->points->items[way->next])) {
        /* Given the same wide berth again, it could cut it short in the same way for ever. */
        way->stream.width *= way->need == NEED_NOW ? 1 : 0.75f;
        ask(way, NEED_NOW);
    }
}

/* One that is stuck at a wall asks again, and so does one that is slow in a jam. */
static void check_progress(const walker *self, uint32_t check_ticks)
{
    route *way = self->route;
    const float share =
        vec2_distance(self->place, way->last_seen) / max_float(stride_of(self) * (float)check_ticks, 1e-6F);
    const bool jammed = share < JAMMED_PACE && congestion_near(self->ground, self->place, JAM_RADII * self->radius);
    const bool stalled = jammed || (share < STALLED_PACE && stride_of(self) > 0);

    way->last_seen = self->place;
    way->stalls = stalled ? (uint8_t)min_u32(way->stalls + 1U, UINT8_MAX) : 0;

    /* If all in a jam asked at once, they would all leave it for the same other way. */
    if (way->stalls < STALLS_BEFORE_ASKING + (jammed ? self->id % JAM_STAGGER : 0))
        return;

    /* The wide berth that a stream gives a corner would take it back out of the jam the way that it came. */
    if (jammed)
        way->stream = (stream_place){2 * JAM_FILES * self->radius, (float)(self->id % JAM_FILES) / JAM_FILES};
    if (jammed || terrain_near_wall(self->ground, self->place, 1.125F * self->radius))
        ask(way, NEED_SOON);
}

static void check_route(const walker *self, uint32_t check_ticks)
{
    route *way = self->route;
    bool stale = way->revision != self->revision;

    check_progress(self, check_ticks);
    if (way->method == METHOD_STRAIGHT) {
        if ((stale || !can_head_for(self, walker_destination(self))) && !try_straight(self))
            drop_route(self);
        return;
    }
    if ((stale || (destination_moves(self) && way->stream.width == 0)) && way->stalls == 0 && try_short_cut(self))
        return;
    if (stale)
        ask(way, NEED_SOON);
    check_corners(self);
}

/* ---- Each tick ---- */

static void rest(const walker *self)
{
    route *way = self->route;

    if (self->goal->progress == GOAL_UNREACHABLE && way->revision != self->revision) {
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

    if (self->breach != NULL && self->breach->building != 0)
        return true;
    if (!self->detour || self->detour->kind != DETOUR_WAIT)
        return false;
    float near =
        max_float(mobility_stopping_distance(self->mobility), self->radius / 2) + (way->standing ? self->radius : 0);
    return vec2_distance(self->place, self->detour->place) < near ||
           (route_has_corners(way) && on_last_stretch(self) && vec2_equal(way->goal, self->detour->place) &&
            vec2_distance(self->place, self->points->items[way->next]) < near);
}

void route_follow(const walker *self, uint32_t check_ticks)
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
        else if (self->waypoint->kind == WAYPOINT_DEAD_END && way->revision != self->revision)
            drop_route(self);
        if (route_has_corners(way))
            turn_corner(self);
        if (way->method != METHOD_NONE && check_ticks > 0)
            check_route(self, check_ticks);
    }
}
