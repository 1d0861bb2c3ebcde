#include "sim/agents/perception.h"

#include "sim/core/random.h"

/* Observers are filed in cells as wide as their sight, a level for each doubling, so nine cells of a level hold all
 * that might see a place. */
enum {
    NEAREST_LEVEL_METRES = 4,
    LEVELS = 9,      /* up to 1,024 m */
    MAX_ASKED = 512, /* observers of one cell that are asked about one place, so that a pile is not quadratic */
};

typedef struct watcher {
    vec2 eye;
    vec2 facing;
    float radius;
    uint32_t next; /* in its bucket, from 1; 0 ends */
    const template_version *kind;
} watcher;

struct watchers {
    const agents *world;
    watcher *items;
    uint32_t *buckets;
    uint32_t bucket_mask;
    uint32_t levels; /* a bit for each that has anybody */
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

static uint32_t *bucket_near(const watchers *team, uint32_t level, vec2 place, int32_t right, int32_t up)
{
    float width = (float)(NEAREST_LEVEL_METRES << level);
    uint32_t column = (uint32_t)(floor_to_int(place.x / width) + right);
    uint32_t row = (uint32_t)(floor_to_int(place.y / width) + up);

    return &team->buckets[(column + random_mix((uint64_t)level << 32 | row)) & team->bucket_mask];
}

static void file_watcher(watchers *team, uint32_t index)
{
    watcher *one = &team->items[index];
    uint32_t level = 0;

    while (level + 1 < LEVELS && (float)(NEAREST_LEVEL_METRES << level) < one->kind->sight_radius)
        level++;
    uint32_t *bucket = bucket_near(team, level, one->eye, 0, 0);
    one->next = *bucket;
    *bucket = index + 1;
    team->levels |= 1U << level;
}

const watchers *perception_watchers(const agents *self, uint8_t team, arena *arena)
{
    uint32_t members = team < self->teams.records.count ? self->teams.records.items[team].alive : 0;
    uint32_t buckets = 16;
    uint32_t count = 0;

    while (buckets < 2 * members)
        buckets *= 2;
    watchers *made = ARENA_NEW(arena, watchers, 1);
    if (made == NULL)
        return NULL;
    *made = (watchers){.world = self,
                       .items = arena_take(arena, members + 1, sizeof(watcher)),
                       .buckets = ARENA_NEW(arena, uint32_t, buckets),
                       .bucket_mask = buckets - 1,
                       .team = team};
    if (made->items == NULL || made->buckets == NULL)
        return NULL;
    for (uint32_t id = 0; count < members && (id = mu_family_after(self->family, id)) != 0;) {
        mu_view agent = agents_view(self, id);
        if (agents_team(self, agent) != team || !is_observer(self, agent))
            continue;
        made->items[count] = watcher_of(self, agent);
        file_watcher(made, count++);
    }
    return made;
}

static bool bucket_sees(const watchers *team, uint32_t first, vec2 place, float footprint)
{
    for (uint32_t at = first, asked = 0; at != 0 && asked < MAX_ASKED; at = team->items[at - 1].next, asked++)
        if (watcher_sees(team->world, &team->items[at - 1], place, footprint))
            return true;
    return false;
}

static bool is_watched(const watchers *team, vec2 place, float footprint)
{
    static const int8_t STEPS[] = {0, -1, 1}; /* its own cell first, where it is most likely to be seen from */

    for (uint32_t level = 0; team->levels >> level != 0; level++)
        for (uint32_t near = 0; (team->levels >> level & 1) && near < 9; near++)
            if (bucket_sees(team, *bucket_near(team, level, place, STEPS[near % 3], STEPS[near / 3]), place, footprint))
                return true;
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
