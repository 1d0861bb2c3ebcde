#include "sim/agents/effects.h"

#include "sim/agents/agents.h"

#define PLAIN_SECONDS 0.5F

static const uint8_t KIND_OF_TRIGGER[] = {
    [PB__EFFECT_RULE__TRIGGER__TRIGGER_UNSPECIFIED] = EFFECT_HIT,
    [PB__EFFECT_RULE__TRIGGER__HIT] = EFFECT_HIT,
    [PB__EFFECT_RULE__TRIGGER__SPAWN] = EFFECT_SPAWN,
    [PB__EFFECT_RULE__TRIGGER__ATTACK] = EFFECT_ATTACK,
    [PB__EFFECT_RULE__TRIGGER__HEAL] = EFFECT_HEAL,
    [PB__EFFECT_RULE__TRIGGER__DEATH] = EFFECT_DEATH,
    [PB__EFFECT_RULE__TRIGGER__PROJECTILE] = EFFECT_PROJECTILE,
    [PB__EFFECT_RULE__TRIGGER__LOOT] = EFFECT_LOOT,
};

static uint32_t kinds_of_rule(const Pb__EffectRule *rule)
{
    uint32_t kind = KIND_OF_TRIGGER[rule->trigger];

    return 1U << kind | (kind == EFFECT_HIT ? 1U << EFFECT_CRITICAL_HIT : 0);
}

uint32_t effects_ruled_by(const Pb__Visual *visual)
{
    uint32_t kinds = 0;

    for (size_t index = 0; visual != NULL && index < visual->n_effects; index++)
        kinds |= kinds_of_rule(visual->effects[index]);
    return kinds;
}

/* Deaths have room of their own, so that a hail of hits cannot crowd them out. */
static bool has_room(const effect_table *effects, uint8_t kind)
{
    return kind == EFFECT_DEATH ? effects->deaths < EFFECTS_MAX_DEATHS
                                : effects->live.count - effects->deaths < EFFECTS_MAX_OTHERS;
}

static void add(agents *self, effect shown, float seconds)
{
    effect_table *effects = &self->effects;

    if (!has_room(effects, shown.kind))
        return;
    shown.id = ++effects->last_id;
    shown.start_tick = agents_shown_tick(self);
    shown.end_tick = shown.start_tick + max_u32(agents_ticks(self, seconds), 1);
    if (LIST_PUSH(effects->memory, &effects->live, shown))
        effects->deaths += shown.kind == EFFECT_DEATH;
}

void effects_show(agents *self, effect shown)
{
    const template_version *version = agents_template(self, shown.version);
    const Pb__Visual *visual = PB_OR_DEFAULT(version->definition->visual, Visual);

    if (shown.kind == EFFECT_DEATH)
        add(self, shown, max_float(visual->dissolve_time, PLAIN_SECONDS));
    else if (shown.kind < EFFECT_SPAWN)
        add(self, shown, PLAIN_SECONDS);
    for (size_t index = 0; index < visual->n_effects; index++) {
        shown.rule = (uint8_t)(index + 1);
        if (kinds_of_rule(visual->effects[index]) >> shown.kind & 1)
            add(self, shown, visual->effects[index]->duration);
    }
}

void effects_show_on(agents *self, effect_kind kind, mu_view agent)
{
    if (!has_room(&self->effects, (uint8_t)kind))
        return;
    effects_show(self, (effect){
                           .kind = (uint8_t)kind,
                           .parent = agent.id,
                           .place = agents_position(self, agent),
                           .facing = *(const vec2 *)ecs_view_get(agent, self->columns.facing),
                           .size = agents_radius(self, agent),
                           .version = agents_identity(self, agent).version,
                           .team = agents_team(self, agent),
                       });
}

void effects_expire(effect_table *effects, uint32_t tick)
{
    uint32_t kept = 0;

    effects->deaths = 0;
    for (uint32_t index = 0; index < effects->live.count; index++) {
        const effect *shown = &effects->live.items[index];
        if (shown->end_tick <= tick)
            continue;
        effects->deaths += shown->kind == EFFECT_DEATH;
        effects->live.items[kept++] = *shown;
    }
    effects->live.count = kept;
}

static bool restore(void *data, mu_error *error)
{
    (void)error;
    effects_expire(data, 0);
    return true;
}

static const mu_layout EFFECT =
    MU_LAYOUT(effect, MU_FIELD(effect, id), MU_FIELD(effect, start_tick), MU_FIELD(effect, end_tick),
              MU_FIELD(effect, parent), MU_FLOATS(effect, place), MU_FLOATS(effect, facing), MU_FIELD(effect, size),
              MU_FIELD(effect, version, .index_of = "templates.versions"), MU_FIELD(effect, team),
              MU_FIELD(effect, kind, MU_RANGE(EFFECT_HIT, EFFECT_LOOT)), MU_FIELD(effect, rule));

static const mu_resource EFFECTS = {
    .name = "effects",
    .layout = MU_LAYOUT(effect_table,
                        MU_STRUCT_LIST(effect_table, live, &EFFECT, MU_PRESENTATION,
                                       .max_count = EFFECTS_MAX_DEATHS + EFFECTS_MAX_OTHERS),
                        MU_FIELD(effect_table, last_id, MU_PRESENTATION)),
    .restore = restore,
};

void effects_create(effect_table *effects, mu_ecs *ecs)
{
    effects->memory = mu_ecs_memory(ecs);
    mu_ecs_add_resource(ecs, &EFFECTS, effects);
}

void effects_destroy(effect_table *effects)
{
    LIST_FREE(effects->memory, &effects->live);
}
