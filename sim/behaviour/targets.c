#include "sim/behaviour/targets.h"

#include "sim/agents/buffs.h"
#include "sim/behaviour/breaching.h"
#include "sim/combat/damage.h"
#include "sim/perception/threats.h"
#include "sim/perception/vantage.h"

/* Penalties, in metres. The large ones outweigh any distance, and HARMLESS comes between them. */
#define OUT_OF_REACH 40000.0F /* for one that cannot walk */
#define DOOMED 2500.0F
#define OWN_ATTACKER (-2.0F)
#define PRESENT_FOE (-1.0F) /* for one with priorities, which goes on looking while it fights */

#define WALLED_SECONDS 3.0F /* for which it ignores those behind walls, once it has found no way to any */

enum {
    MOST_WALLED = 4 /* candidates behind walls that one look seeks a way to */
};

bool targets_look_is_due(const actor *self)
{
    const agent_store *agents = self->agents;
    attention *attention = self->attention;
    uint32_t wait = self->kind->look_ticks;

    if (self->tick < attention->look_tick)
        return false;
    /* By chance and not by id, so that neither spawn order nor team sees first. */
    if (attention->look_tick == 0)
        wait =
            1 + random_below(random_bits(agents->clock->seed, self->id, 0, RANDOM_PURPOSE('l', 'o', 'o', 'k')), wait);
    attention->look_tick = self->tick + wait;
    return true;
}

float targets_shortcoming_by_priorities(const actor *self, mu_view foe)
{
    const Pb__Perception *sight = self->kind->definition->perception;
    const agent_profile profile = agents_profile(self->agents, foe);
    float metres = 0;

    for (size_t index = 0; index < sight->n_priorities; index++) {
        const float bonus = sight->priorities[index]->bonus;

        metres += max_float(agents_hold(self->agents, profile, sight->priorities[index]->tag) ? -bonus : bonus, 0);
    }
    return metres;
}

typedef struct target_search {
    const actor *self;
    bool for_patient;
    bool by_sight; /* or else by reach */
    float range;
    vec2 post;

    const vantage *ways; /* with one, it takes only those behind walls; without, only those in the open */
    uint32_t walled;     /* how many of the former it has met */

    uint32_t best;
    float cost;
} target_search;

/* An attack that does no damage to anybody is there for something else, and so is one that leaves something behind. */
static bool can_hurt(const actor *self, mu_view foe)
{
    const Pb__Attack *attack = self->kind->attack;
    const Pb__Health *defences = agents_template_of(self->agents, foe)->health;
    blow best = {self->id, self->weapon->multiplier, self->version, self->team, attack->crit_chance > 0, UINT16_MAX};
    const bool armored = defences->armor > 0 || defences->shield_armor > 0 ||
                         buffs_affect(agents_identity(self->agents, foe), PB__MODIFIER__STAT__ARMOR);

    if ((!armored && defences->n_resistances == 0) || attack->damage == 0 || attack->slow != NULL ||
        attack->impact != NULL)
        return true;
    if (attack->over_time != NULL && damage_unresisted(agents_template_of(self->agents, foe), attack->type) > 0)
        return true;
    damage_apply_stats(self->agents, agents_view(self->agents, self->id), &best);
    return damage_of_blow(self->agents, &best, foe) > 0;
}

/* Once a chase has failed, it leaves alone for a while those with a fence of bodies before them. */
static bool is_fenced_off(const target_search *search, const bearing *other)
{
    const actor *self = search->self;
    const terrain *ground = self->agents->terrain;
    const float walk = other->distance - other->contact - search->range - ground->cell_size;

    if (self->tick >= self->attention->wary_tick || agents_flies(self->agents, agents_view(self->agents, self->id)) ||
        !terrain_is_congested(ground) || is_within(other, search->range))
        return false;
    return !terrain_way_uncongested(
        ground, self->position,
        vec2_advance(self->position, other->toward, max_float(walk, self->radius) / other->distance), 0,
        CONGESTION_FIRM);
}

/* An agent that imagines itself elsewhere, and a candidate. */
typedef struct line_of_fire {
    const terrain *ground;
    stature own, other;
    float contact, range;
    bool lobbed;
} line_of_fire;

static line_of_fire line_to(const target_search *search, mu_view view, const bearing *other)
{
    const actor *self = search->self;

    return (line_of_fire){self->agents->terrain,
                          stature_of(self->agents, agents_view(self->agents, self->id)),
                          stature_of(self->agents, view),
                          other->contact,
                          max_float(search->range, TOUCHING_GAP),
                          !search->for_patient && self->kind->lobs};
}

static bool is_within_from(const line_of_fire *line, const stature *own)
{
    return stature_within(own, &line->other, vec2_distance(own->place, line->other.place) - line->contact, line->range);
}

/* The place is known to be within range over the ground. */
static bool hits_from(void *context, vec2 place)
{
    const line_of_fire *line = context;
    const stature own = stature_moved(line->ground, line->own, place);

    return stature_gap(&own, &line->other) <= line->range &&
           stature_exposure(line->ground, &own, &line->other, line->lobbed) > 0;
}

typedef enum target_access {
    ACCESS_NONE,
    ACCESS_OPEN, /* it can hit the other now, or go straight to where it can */
    ACCESS_WALLED,
} target_access;

static target_access access_in_height(const target_search *search, mu_view view, const bearing *other, bool may_move)
{
    const line_of_fire line = line_to(search, view, other);

    if (is_within_from(&line, &line.own) && stature_exposure(line.ground, &line.own, &line.other, line.lobbed) > 0)
        return ACCESS_OPEN;
    if (!may_move)
        return ACCESS_NONE;

    const stature beside = stature_moved(line.ground, line.own, other->place);

    if (!is_within_from(&line, &beside))
        return ACCESS_NONE;
    return line.own.flies || is_unwalled(search->self, view, other) ? ACCESS_OPEN : ACCESS_WALLED;
}

static target_access access_to(const target_search *search, mu_view view, const bearing *other)
{
    const actor *self = search->self;
    const bool may_move = search->by_sight && self->goal != NULL;

    if (heights_matter(self, view))
        return access_in_height(search, view, other, may_move);
    if (is_unwalled(self, view, other))
        return ACCESS_OPEN;
    return may_move ? ACCESS_WALLED : ACCESS_NONE;
}

static bool can_get_at(target_search *search, mu_view view, const bearing *other)
{
    const target_access way = access_to(search, view, other);

    if (way != ACCESS_WALLED)
        return way == ACCESS_OPEN && search->ways == NULL && !is_fenced_off(search, other);
    if (++search->walled > MOST_WALLED || search->ways == NULL)
        return false;

    line_of_fire line = line_to(search, view, other);

    return vantage_may_hit(search->ways, perception_silhouette(search->self->agents, view),
                           other->contact + search->range, hits_from, &line);
}

static float penalty_of(const target_search *search, mu_view view, bool in_reach)
{
    const actor *self = search->self;
    float penalty = !in_reach && self->goal == NULL ? OUT_OF_REACH : 0;

    if (search->for_patient)
        return penalty;
    penalty += targets_shortcoming(self, view);
    if (targets_is_doomed(agents_health(self->agents, view), self->tick))
        penalty += DOOMED;
    return penalty;
}

/* A straggler still is, after its squad has arrived. */
static bool is_marching(const actor *self)
{
    if (self->member == NULL || !squad_has_destination(self->member))
        return false;
    return self->member->slot == SLOT_MARCHING || (self->goal->kind == GOAL_HOLD && goal_is_under_way(self->goal));
}

/* A breacher with somewhere to go breaks only the walls in its way, and does not stop for each one that it passes. */
static bool is_mere_wall(const actor *self, mu_view view)
{
    if (!self->kind->breaches)
        return false;

    const bool on_its_way =
        task_is_running(self->task) ? self->task->action == PB__COMMAND__ACTION__ATTACK_MOVE : is_marching(self);

    return on_its_way && ecs_view_get(view, self->agents->columns.weapon) == NULL && breaching_takes(self, view);
}

/* Returns whether nobody further away could be better. `known` says that it need not be perceived. */
static bool consider(target_search *search, mu_view view, bool known)
{
    const actor *self = search->self;

    if (search->for_patient ? !is_patient(self, view) : !is_foe(self, view) || is_mere_wall(self, view))
        return false;

    const bearing other = bearing_of(self, view);
    const bool in_reach = is_within(&other, search->range);
    const float penalty = penalty_of(search, view, in_reach);
    float cost = other.distance - other.contact + penalty;

    if (known &&
        ((const tally *)ecs_get(self->agents->family, self->id, self->agents->columns.tally))->last_attacker == view.id)
        cost += OWN_ATTACKER;
    if (self->kind->has_priorities && view.id == self->attention->subject)
        cost += PRESENT_FOE;
    if (search->best != 0 && (cost > search->cost || (cost == search->cost && view.id >= search->best)))
        return penalty == 0;
    if (!in_reach && (!search->by_sight || !targets_within_leash(self, search->post, &other, search->range)))
        return false;
    if (search->by_sight && !known &&
        !perception_reaches(self->agents, self->id, self->kind, self->position, *self->facing, self->radius,
                            perception_silhouette(self->agents, view)))
        return false;
    if ((!search->for_patient && !can_hurt(self, view)) || !can_get_at(search, view, &other))
        return false;
    search->best = view.id;
    search->cost = cost;
    return penalty == 0;
}

static bool consider_neighbour(void *context, uint32_t index)
{
    target_search *search = context;

    return consider(search, agents_view(search->self->agents, search->self->grid->id[index]), false);
}

static void look_about(target_search *search)
{
    const actor *self = search->self;
    const terrain *ground = self->agents->terrain;
    const team_record *team = &self->agents->teams.records.items[self->team];
    const uint32_t threat = search->for_patient ? 0 : threats_known(self->agents->clock, self->attention);
    float radius = self->radius + max_float(search->range, TOUCHING_GAP) +
                   (ground->footprints.count > 0 ? 3 * ground->cell_size : 0);

    if (search->by_sight)
        radius = min_float(perception_range(self->agents, self->kind, self->radius),
                           vec2_distance(self->position, search->post) + self->kind->chase_radius + radius);
    if (self->kind->has_priorities && self->attention->subject != 0)
        consider(search, agents_view(self->agents, self->attention->subject), false);
    if (threat != 0)
        consider(search, agents_view(self->agents, threat), true);

    /* Nobody costs less than the gap to it. A building's gap is less than the grid knows. */
    if (search->best != 0 && ground->footprints.count == 0)
        radius = clamp_float(search->cost + self->radius + TOUCHING_GAP, 0, radius);
    scouting_nearest(self->scouts, (nearest_search){.centre = self->position,
                                                    .radius = radius,
                                                    .to_edge = true,
                                                    .teams = search->for_patient ? &team->friendly : &team->hostile,
                                                    .accept = consider_neighbour,
                                                    .context = search,
                                                    .nearest_first = true});
}

/* It has a frame of its own, since few looks come to this. */
static __attribute__((noinline)) void look_behind_walls(target_search *search)
{
    const actor *self = search->self;
    vantage ways;

    vantage_flood(&ways, self->agents->terrain, self->position, search->post, self->kind->chase_radius);
    search->ways = &ways;
    search->walled = 0;
    look_about(search);
    search->ways = NULL;
}

static uint32_t choose(const actor *self, bool by_sight, vec2 post)
{
    target_search searches[] = {{self, true, by_sight, self->kind->heal_range, post},
                                {self, false, by_sight, self->kind->attack_range, post}};
    const bool able[] = {self->heal_tick != NULL, self->weapon != NULL};
    bool walled_off = false;

    for (size_t index = 0; index < COUNT_OF(searches); index++) {
        target_search *search = &searches[index];

        if (able[index])
            look_about(search);
        if (search->best == 0 && search->walled > 0 && self->tick >= self->attention->wary_tick) {
            look_behind_walls(search);
            walled_off = true;
        }
        if (search->best != 0)
            return search->best;
    }
    if (walled_off)
        self->attention->wary_tick = self->tick + clock_ticks(self->agents->clock, WALLED_SECONDS);
    return 0;
}

uint32_t targets_choose(const actor *self, vec2 post)
{
    return choose(self, true, post);
}

uint32_t targets_choose_in_reach(const actor *self)
{
    return choose(self, false, self->position);
}

static bool is_another(void *context, uint32_t index)
{
    const actor *self = context;

    return self->grid->id[index] != self->id;
}

bool targets_disturb(const actor *self)
{
    return scouting_nearest(self->scouts,
                            (nearest_search){.centre = self->position,
                                             .radius = self->kind->sleep->wake_radius,
                                             .to_edge = true,
                                             .teams = &self->agents->teams.records.items[self->team].hostile,
                                             .accept = is_another,
                                             .context = (void *)self}) != 0;
}
