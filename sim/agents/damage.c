/* How much a blow hurts, and whom. */
#include "proto/support/text.h"
#include "sim/agents/combat.h"

float damage_unresisted(const template_version *victim, const char *type)
{
    const Pb__Health *defences = victim->health;

    for (size_t index = 0; index < defences->n_resistances; index++)
        if (text_compare_folded(defences->resistances[index]->key, text_is_empty(type) ? "normal" : type) == 0)
            return 1 - defences->resistances[index]->value;
    return 1;
}

float damage_after_defences(const template_version *victim, float damage, const char *type, float critical_multiplier)
{
    return max_float(damage * damage_unresisted(victim, type) * critical_multiplier - victim->health->armor, 0);
}

static void post_hit(const agents *self, uint32_t worker, const blow *struck, mu_view victim, vec2 direction)
{
    const template_version *attacker = agents_template(self, struck->version);
    const Pb__Attack *attack = attacker->attack;
    float damage = attack->damage;

    for (size_t index = 0; index < attack->n_bonuses; index++)
        if (agents_hold(self, agents_profile(self, victim), attack->bonuses[index]->tag))
            damage += attack->bonuses[index]->damage;
    combat_post(self, worker,
                (hit){.victim = victim.id,
                      .source = struck->source,
                      .amount = damage_after_defences(agents_template_of(self, victim), damage * struck->multiplier,
                                                      attack->type, struck->critical ? attack->crit_multiplier : 1),
                      .multiplier = struck->multiplier,
                      .direction = direction,
                      .version = struck->version,
                      .kind = HIT_ATTACK,
                      .team = struck->team,
                      .mark = attacker->mark,
                      .credited = true,
                      .critical = struck->critical});
}

typedef struct splashing {
    const agents *world;
    const neighbours *grid;
    const blow *struck;
    uint32_t worker;
    uint32_t spared; /* the one that was hit directly */
    vec2 centre;
    vec2 direction;
    uint32_t visits;
    uint32_t victims;
} splashing;

static bool splash_body(void *context, uint32_t index)
{
    splashing *splash = context;
    const agents *self = splash->world;
    uint32_t id = splash->grid->id[index];

    if (teams_attitude(&self->teams, splash->struck->team, splash->grid->team[index]) == PB__ATTITUDE__HOSTILE &&
        id != splash->spared && id != splash->struck->source && agents_health(self, agents_view(self, id)) != NULL) {
        vec2 outward = vec2_subtract(neighbour_position(splash->grid, index), splash->centre);

        post_hit(self, splash->worker, splash->struck, agents_view(self, id), vec2_unit(outward, splash->direction));
        splash->victims++;
    }
    return ++splash->visits < COMBAT_MAX_SPLASH_VISITS && splash->victims < COMBAT_MAX_SPLASHED;
}

void combat_strike(const agents *self, uint32_t worker, const blow *struck, mu_view victim, vec2 place, vec2 direction)
{
    float radius = agents_template(self, struck->version)->attack->splash_radius;

    if (agents_health(self, victim) != NULL)
        post_hit(self, worker, struck, victim, direction);
    if (radius == 0)
        return;

    splashing splash = {self, movement_grid(self->movement), struck, worker, victim.id, place, direction};
    neighbours_touching(splash.grid, place, radius, splash_body, &splash);
    combat_post(self, worker,
                (hit){.source = struck->source,
                      .amount = radius,
                      .direction = place,
                      .version = struck->version,
                      .kind = HIT_SPLASH,
                      .team = struck->team});
}
