#include "sim/agents/perception.h"

#include "sim/core/sort.h"

enum {
    LEAF_WATCHERS = 8,
    MAX_NODES_ASKED = 256, /* about one place, nearest first, so that a crowd with its back turned is not quadratic */
    MAX_DEPTH = 32,
};

typedef struct watcher {
    vec2 eye;
    vec2 facing;
    float radius;
    const template_version *kind;
} watcher;

/* Where some watchers stand, and how far the keenest of them sees; negative if there are none. */
typedef struct outlook {
    vec2 low, high;
    float sight;
} outlook;

/* A complete binary tree over the watchers in Z order. Node n has the children 2n and 2n + 1. */
struct watchers {
    const agents *world;
    watcher *items;
    outlook *nodes;
    uint32_t count;
    uint32_t leaves;
    uint8_t team;
};

bool perception_reaches(const agents *self, const template_version *observer, vec2 eye, vec2 facing, float radius,
                        vec2 place, float footprint)
{
    vec2 toward = vec2_subtract(place, eye);
    float distance = vec2_length(toward);

    if (distance > observer->sight_radius)
        return false;
    if (observer->sight_cosine > -1 && vec2_dot(facing, toward) < (observer->sight_cosine - 1e-6F) * distance)
        return false;
    return !observer->needs_line_of_sight ||
           terrain_sight_between(self->terrain, eye, observer->blocks ? radius : 0, place, footprint);
}

static bool is_observer(const agents *self, mu_view agent)
{
    return (agents_template_of(self, agent)->traits & TRAIT_PERCEPTION) &&
           !(*(const uint8_t *)ecs_view_get(agent, self->columns.status) & STATE_SLEEPING);
}

static watcher watcher_of(const agents *self, mu_view agent)
{
    return (watcher){.eye = agents_position(self, agent),
                     .facing = *(const vec2 *)ecs_view_get(agent, self->columns.facing),
                     .radius = agents_radius(self, agent),
                     .kind = agents_template_of(self, agent)};
}

static bool watcher_sees(const agents *self, const watcher *one, vec2 place, float footprint)
{
    return perception_reaches(self, one->kind, one->eye, one->facing, one->radius, place, footprint);
}

bool perception_sees(const agents *self, mu_view observer, mu_view other)
{
    watcher one = watcher_of(self, observer);

    return is_observer(self, observer) &&
           watcher_sees(self, &one, agents_position(self, other), perception_footprint(self, other));
}

/* ---- Fog of war ---- */

static uint32_t spread_bits(float share)
{
    uint32_t bits = (uint32_t)clamp_float(share * 65535, 0, 65535);

    bits = (bits | bits << 8) & 0x00ff00ffU;
    bits = (bits | bits << 4) & 0x0f0f0f0fU;
    bits = (bits | bits << 2) & 0x33333333U;
    return (bits | bits << 1) & 0x55555555U;
}

static uint32_t z_order(const terrain *ground, vec2 place)
{
    float side = max_float(ground->end.x - ground->origin.x, ground->end.y - ground->origin.y);

    return spread_bits((place.x - ground->origin.x) / side) | spread_bits((place.y - ground->origin.y) / side) << 1;
}

static outlook outlook_join(outlook a, outlook b)
{
    if (a.sight < 0 || b.sight < 0)
        return a.sight < 0 ? b : a;
    return (outlook){{min_float(a.low.x, b.low.x), min_float(a.low.y, b.low.y)},
                     {max_float(a.high.x, b.high.x), max_float(a.high.y, b.high.y)},
                     max_float(a.sight, b.sight)};
}

static void build_tree(watchers *team)
{
    for (uint32_t leaf = 0; leaf < team->leaves; leaf++)
        team->nodes[team->leaves + leaf] = (outlook){.sight = -1};
    for (uint32_t index = 0; index < team->count; index++) {
        const watcher *one = &team->items[index];
        outlook *leaf = &team->nodes[team->leaves + index / LEAF_WATCHERS];

        *leaf = outlook_join(*leaf, (outlook){one->eye, one->eye, one->kind->sight_radius});
    }
    for (uint32_t node = team->leaves - 1; node > 0; node--)
        team->nodes[node] = outlook_join(team->nodes[2 * node], team->nodes[2 * node + 1]);
}

const watchers *perception_watchers(const agents *self, uint8_t team, arena *arena)
{
    uint32_t members = team < self->teams.records.count ? self->teams.records.items[team].alive : 0;
    uint64_t *order = arena_take(arena, 2 * members + 1, sizeof order[0]);
    watchers made = {.world = self, .leaves = 1, .team = team};

    for (uint32_t id = 0; order != NULL && made.count < members && (id = mu_family_after(self->family, id)) != 0;) {
        mu_view agent = agents_view(self, id);
        if (agents_team(self, agent) == team && is_observer(self, agent))
            order[made.count++] = (uint64_t)z_order(self->terrain, agents_position(self, agent)) << 32 | id;
    }
    while (made.leaves * LEAF_WATCHERS < made.count)
        made.leaves *= 2;
    made.items = arena_take(arena, made.count + 1, sizeof made.items[0]);
    made.nodes = arena_take(arena, 2 * made.leaves, sizeof made.nodes[0]);
    if (order == NULL || made.items == NULL || made.nodes == NULL)
        return NULL;
    sort_u64(order, order + made.count, made.count);
    for (uint32_t index = 0; index < made.count; index++)
        made.items[index] = watcher_of(self, agents_view(self, (uint32_t)order[index]));
    build_tree(&made);
    return arena_copy(arena, &made, sizeof made);
}

/* How much further the keenest could see than it needs to; negative if none of them can see the place. */
static inline float margin(const outlook *node, vec2 place)
{
    vec2 nearest = {clamp_float(place.x, node->low.x, node->high.x), clamp_float(place.y, node->low.y, node->high.y)};

    return node->sight - vec2_distance(nearest, place);
}

static bool leaf_sees(const watchers *team, uint32_t leaf, vec2 place, float footprint)
{
    for (uint32_t index = leaf * LEAF_WATCHERS; index < min_u32((leaf + 1) * LEAF_WATCHERS, team->count); index++)
        if (watcher_sees(team->world, &team->items[index], place, footprint))
            return true;
    return false;
}

static bool is_watched(const watchers *team, vec2 place, float footprint)
{
    uint32_t waiting[MAX_DEPTH] = {1};
    uint32_t count = margin(&team->nodes[1], place) >= 0;

    for (uint32_t asked = 0; count > 0 && asked < MAX_NODES_ASKED; asked++) {
        uint32_t node = waiting[--count];

        if (node >= team->leaves) {
            if (leaf_sees(team, node - team->leaves, place, footprint))
                return true;
            continue;
        }
        float margins[] = {margin(&team->nodes[2 * node], place), margin(&team->nodes[2 * node + 1], place)};
        uint32_t better = margins[1] > margins[0];
        if (margins[!better] >= 0)
            waiting[count++] = 2 * node + !better;
        if (margins[better] >= 0)
            waiting[count++] = 2 * node + better;
    }
    return false;
}

bool perception_watched(const watchers *team, vec2 place)
{
    return is_watched(team, place, 0);
}

bool perception_visible(const watchers *team, mu_view agent)
{
    const agents *self = team->world;

    return agents_team(self, agent) == team->team ||
           is_watched(team, agents_position(self, agent), perception_footprint(self, agent));
}

mu_ids perception_visible_to(const agents *self, uint8_t team, arena *arena)
{
    const watchers *viewers = perception_watchers(self, team, arena);
    uint32_t *ids = arena_take(arena, mu_family_count(self->family) + 1, sizeof ids[0]);
    uint32_t count = 0;

    for (uint32_t id = 0; viewers != NULL && ids != NULL && (id = mu_family_after(self->family, id)) != 0;)
        if (perception_visible(viewers, agents_view(self, id)))
            ids[count++] = id;
    return (mu_ids){ids, count};
}
