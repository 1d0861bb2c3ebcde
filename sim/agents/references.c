#include "sim/agents/references.h"

#include "sim/agents/attributes.h"

void references_declare(agent_store *agents, const Pb__Scenario *scenario)
{
    agents->scenario = scenario;
    if (scenario == NULL)
        return;
    for (size_t index = 0; index < scenario->n_templates; index++)
        attribute_names_add(&agents->attribute_names, ATTRIBUTES_OF(scenario->templates[index]), HOLDER_AGENT);
    for (size_t index = 0; index < scenario->n_squads; index++)
        attribute_names_add(&agents->attribute_names, ATTRIBUTES_OF(scenario->squads[index]), HOLDER_SQUAD);
    for (size_t index = 0; index < scenario->n_teams; index++)
        attribute_names_add(&agents->attribute_names, ATTRIBUTES_OF(scenario->teams[index]), HOLDER_TEAM);
    for (size_t index = 0; index < scenario->n_buffs; index++) {
        Pb__Buff empty = *PB_DEFAULT(Buff);

        empty.id = scenario->buffs[index]->id;
        if (references_check_buff(agents, &empty, NULL, NULL))
            buff_table_store(&agents->buffs, &empty);
    }
}

/* ---- Impacts ---- */

static bool check_buff_names(const agent_store *agents, const Pb__Impact *impact, const mu_path *path, mu_error *error)
{
    const definitions defined = buff_table_definitions(&agents->buffs);

    for (size_t index = 0; index < impact->n_add_buffs; index++) {
        const char *id = impact->add_buffs[index];
        const mu_path *item = PATH_ITEM(path, "addBuffs", index);

        if (buff_table_find(&agents->buffs, id) < BUFF_FIRST_DEFINED)
            return mu_invalid(error, item, NULL, "\"%s\" comes only from an attack; define a buff of your own", id);
        if (definitions_resolve(defined, id, item, NULL, error) == DEFINITION_NONE)
            return false;
    }
    for (size_t index = 0; index < impact->n_remove_buffs; index++) {
        const char *id = impact->remove_buffs[index];

        if (buff_table_find(&agents->buffs, id) == BUFF_NONE &&
            definitions_resolve(defined, id, PATH_ITEM(path, "removeBuffs", index), NULL, error) == DEFINITION_NONE)
            return false;
    }
    return true;
}

static bool check_key(const agent_store *agents, attribute_holder holders, const char *key, const mu_path *path,
                      const char *map, mu_error *error)
{
    return attributes_check_name(agents, holders, key, PATH_FIELD(path, map), key, error);
}

/* `coming` are attributes that the definition at hand is about to give agents. */
static bool check_impact(const agent_store *agents, const Pb__Impact *impact, attribute_list coming,
                         const mu_path *path, mu_error *error)
{
    if (impact == NULL)
        return true;
    for (size_t index = 0; index < impact->n_attributes; index++) {
        const char *key = impact->attributes[index]->key;

        if (attribute_list_find(coming, key) == coming.count &&
            !check_key(agents, HOLDER_AGENT, key, path, "attributes", error))
            return false;
    }
    for (size_t index = 0; index < impact->n_squad_attributes; index++)
        if (!check_key(agents, HOLDER_SQUAD, impact->squad_attributes[index]->key, path, "squadAttributes", error))
            return false;
    for (size_t index = 0; index < impact->n_team_attributes; index++)
        if (!check_key(agents, HOLDER_TEAM, impact->team_attributes[index]->key, path, "teamAttributes", error))
            return false;
    return check_buff_names(agents, impact, path, error);
}

bool impacts_check(const agent_store *agents, const Pb__Impact *impact, const mu_path *path, mu_error *error)
{
    return check_impact(agents, impact, (attribute_list){0}, path, error);
}

static bool is_listed(char *const *ids, size_t count, const char *id)
{
    for (size_t index = 0; index < count; index++)
        if (strcmp(ids[index], id) == 0)
            return true;
    return false;
}

bool impact_names_buff(const Pb__Impact *impact, const char *id)
{
    return impact != NULL && (is_listed(impact->add_buffs, impact->n_add_buffs, id) ||
                              is_listed(impact->remove_buffs, impact->n_remove_buffs, id));
}

/* `path` is that of the area's owner. */
static bool check_area(const Pb__Area *area, const mu_path *path, mu_error *error)
{
    if (area == NULL)
        return true;
    if (area->any_attitude && area->attitude != PB__ATTITUDE__ATTITUDE_UNSPECIFIED)
        return mu_invalid(error, path, "area.attitude", "cannot go with `anyAttitude`; keep one");
    return tags_check(area->tags, PATH_FIELD(path, "area.tags"), error);
}

/* ---- Buffs ---- */

/* Whether the buff `from` adds the buff `to`, by way of any others. Each is searched once. */
static bool leads_to(const buff_table *buffs, const char *from, const char *to, bool searched[BUFFS_MAX])
{
    uint16_t buff = buff_table_find(buffs, from);

    if (strcmp(from, to) == 0)
        return true;
    if (buff == BUFF_NONE || buff < BUFF_FIRST_DEFINED || searched[buff - BUFF_FIRST_DEFINED])
        return false;
    searched[buff - BUFF_FIRST_DEFINED] = true;

    const Pb__Impact *impact = PB_OR_DEFAULT(buff_table_kind(buffs, buff)->definition->impact, Impact);
    for (size_t index = 0; index < impact->n_add_buffs; index++)
        if (leads_to(buffs, impact->add_buffs[index], to, searched))
            return true;
    return false;
}

bool references_check_buff(const agent_store *agents, const Pb__Buff *definition, const mu_path *path, mu_error *error)
{
    const mu_path *impact_path = PATH_FIELD(path, "impact");
    Pb__Impact impact = *PB_OR_DEFAULT(definition->impact, Impact);
    char *removed[IMPACT_MAX_BUFFS];
    bool searched[BUFFS_MAX] = {false};

    if (text_is_empty(definition->id))
        return mu_invalid(error, path, "id", "is required, for example \"haste\"");
    if (buff_table_find(&agents->buffs, definition->id) < BUFF_FIRST_DEFINED)
        return mu_invalid(error, path, "id", "\"%s\" is what an attack gives; choose another id", definition->id);
    if (definition->impact == NULL && PB_HAS(definition, every))
        return mu_invalid(error, path, "every", "needs an `impact` to repeat; give one, or leave this out");
    if (definition->impact != NULL && definition->duration > 0 && definition->every > definition->duration)
        return mu_invalid(error, path, "every",
                          "is %g, so the buff would end before its first impact; make it at most %g", definition->every,
                          definition->duration);
    for (size_t index = 0; index < impact.n_add_buffs; index++)
        if (leads_to(&agents->buffs, impact.add_buffs[index], definition->id, searched))
            return mu_invalid(error, PATH_ITEM(impact_path, "addBuffs", index), NULL,
                              "\"%s\" makes a cycle, in which \"%s\" adds itself; take one link out, or give it no "
                              "`duration` to make it last",
                              impact.add_buffs[index], definition->id);

    /* It may remove itself, though it does not exist yet. Any name that does exist can stand in for it. */
    for (size_t index = 0; index < impact.n_remove_buffs; index++)
        removed[index] = strcmp(impact.remove_buffs[index], definition->id) == 0 ? (char *)BUILT_IN_BUFFS[BUFF_SLOW].id
                                                                                 : impact.remove_buffs[index];
    impact.remove_buffs = removed;
    return impacts_check(agents, &impact, impact_path, error) &&
           definitions_check_room(buff_table_definitions(&agents->buffs), definition->id, path, error);
}

static bool template_names_buff(const Pb__Template *definition, const char *id)
{
    for (size_t index = 0; index < definition->n_auras; index++)
        if (impact_names_buff(definition->auras[index]->impact, id))
            return true;
    return impact_names_buff(PB_OR_DEFAULT(definition->attack, Attack)->impact, id) ||
           impact_names_buff(PB_OR_DEFAULT(definition->on_death, DeathImpact)->impact, id);
}

static bool refuse_deletion(const char *user_kind, const char *user, const char *kind, const char *id, mu_error *error)
{
    return mu_fail(error, MU_FAILED_PRECONDITION, "%s \"%s\" names %s \"%s\"; change the %s first", user_kind, user,
                   kind, id, user_kind);
}

bool references_check_buff_unused(const agent_store *agents, const char *id, mu_error *error)
{
    for (uint32_t index = 0; index < agents->templates.definitions.count; index++)
        if (template_names_buff(agents->templates.definitions.items[index], id))
            return refuse_deletion("template", agents->templates.definitions.items[index]->id, "buff", id, error);
    for (uint32_t index = 0; index < agents->commands.definitions.count; index++) {
        const Pb__Ability *ability = commands_ability(&agents->commands, (uint16_t)index);

        if (ability != NULL && impact_names_buff(ability->impact, id))
            return refuse_deletion("command", commands_name(&agents->commands, (uint16_t)index), "buff", id, error);
    }
    for (uint32_t index = 0; index < agents->buffs.definitions.count; index++) {
        const Pb__Buff *other = agents->buffs.definitions.items[index];

        if (other != NULL && strcmp(other->id, id) != 0 && impact_names_buff(other->impact, id))
            return refuse_deletion("buff", other->id, "buff", id, error);
    }
    return true;
}

/* ---- Commands ---- */

static bool check_summons(const agent_store *agents, const Pb__Spawn *spawn, const mu_path *path, mu_error *error)
{
    const char *extra = spawn->team != 0                     ? "team"
                        : spawn->at != NULL                  ? "at"
                        : spawn->n_positions > 0             ? "positions"
                        : !text_is_empty(spawn->binding_key) ? "bindingKey"
                                                             : NULL;

    if (extra != NULL)
        return mu_invalid(error, path, extra,
                          "cannot be set here, since each cast makes new agents at its target, on the caster's team; "
                          "leave it out");
    if (spawn->count > ABILITY_MAX_SPAWNED)
        return mu_invalid(error, path, "count", "is %u; the limit for an ability is %d", spawn->count,
                          ABILITY_MAX_SPAWNED);
    for (size_t index = 0; agents->scenario != NULL && index < agents->scenario->n_templates; index++)
        if (strcmp(agents->scenario->templates[index]->id, spawn->template_) == 0)
            return true;
    return templates_named(&agents->templates, spawn->template_, path, "template", error) != NULL;
}

/* Outside a scenario, a new ability has to come before the template that holds what it costs. */
static bool check_cost(const agent_store *agents, const Pb__Command *definition, const mu_path *path, mu_error *error)
{
    if (agents->scenario == NULL && templates_with_ability(&agents->templates, definition->id) == NULL)
        return true;
    for (size_t index = 0; index < definition->ability->n_cost; index++)
        if (!check_key(agents, HOLDER_ANY, definition->ability->cost[index]->key, path, "cost", error))
            return false;
    return true;
}

static bool check_score(const agent_store *agents, const Pb__Score *score, const mu_path *path, mu_error *error)
{
    for (size_t index = 0; score != NULL && index < score->n_attribute_weights; index++)
        if (!check_key(agents, HOLDER_AGENT, score->attribute_weights[index]->key, PATH_FIELD(path, "score"),
                       "attributeWeights", error))
            return false;
    return true;
}

static bool check_scores(const agent_store *agents, const Pb__Command *definition, const mu_path *path, mu_error *error)
{
    for (size_t index = 0; index < definition->n_variants; index++)
        if (!check_score(agents, definition->variants[index]->score, PATH_ITEM(path, "variants", index), error))
            return false;
    return check_score(agents, definition->score, path, error);
}

bool references_check_command(const agent_store *agents, const Pb__Command *definition, const mu_path *path,
                              mu_error *error)
{
    const Pb__Ability *ability = definition->ability;
    const Pb__Template *user = templates_with_ability(&agents->templates, definition->id);
    const mu_path *own = PATH_FIELD(path, "ability");

    if (!check_scores(agents, definition, path, error))
        return false;
    if ((ability != NULL) != (definition->action == PB__COMMAND__ACTION__CAST))
        return mu_invalid(error, path, "ability", "%s",
                          ability != NULL ? "is only for the action CAST; make it that, or leave this out"
                                          : "is required for a CAST, such as {\"impact\": {\"damage\": 10}}");
    if (ability == NULL && user != NULL)
        return mu_refuse(error, MU_FAILED_PRECONDITION, path, "action",
                         "must be CAST while template \"%s\" has it among its abilities; change the template first",
                         user->id);
    if (ability == NULL)
        return true;
    if (ability->spawn != NULL && !check_summons(agents, ability->spawn, PATH_FIELD(own, "spawn"), error))
        return false;
    if (ability->impact == NULL && ability->area != NULL)
        return mu_invalid(error, own, "impact", "is required with an `area`, such as {\"damage\": 10}");
    return check_cost(agents, definition, own, error) && check_area(ability->area, own, error) &&
           impacts_check(agents, ability->impact, PATH_FIELD(own, "impact"), error);
}

/* ---- Templates ---- */

bool references_check_template_unused(const agent_store *agents, const char *id, mu_error *error)
{
    for (uint32_t index = 0; index < agents->commands.definitions.count; index++) {
        const Pb__Ability *ability = commands_ability(&agents->commands, (uint16_t)index);

        if (ability != NULL && ability->spawn != NULL && strcmp(ability->spawn->template_, id) == 0)
            return refuse_deletion("command", commands_name(&agents->commands, (uint16_t)index), "template", id, error);
    }
    return true;
}

enum {
    LATER_ACTIVITIES_SINCE = 2 /* the rules version that brought APPEAR and those after it */
};

static bool check_ability_held(const agent_store *agents, const Pb__Template *resolved, const char *id,
                               const mu_path *path, mu_error *error)
{
    uint16_t command = COMMAND_NONE;

    if (!commands_resolve(&agents->commands, id, path, NULL, &command, error))
        return false;

    const Pb__Ability *ability = commands_ability(&agents->commands, command);
    if (ability == NULL)
        return mu_invalid(error, path, NULL, "command \"%s\" is no ability; give it the action CAST and an `ability`",
                          id);
    for (size_t index = 0; index < ability->n_cost; index++) {
        const char *key = ability->cost[index]->key;

        if (attribute_list_find(ATTRIBUTES_OF(resolved), key) == resolved->n_attributes &&
            !attribute_names_have(&agents->attribute_names, HOLDER_SQUAD | HOLDER_TEAM, key))
            return mu_invalid(error, path, NULL,
                              "the `cost` of \"%s\" is in \"%s\", which neither this template nor any squad or team "
                              "has; add it to `attributes`",
                              id, key);
    }
    return true;
}

static bool check_attack(const agent_store *agents, const Pb__Template *definition, const mu_path *path,
                         mu_error *error)
{
    const Pb__Attack *attack = PB_OR_DEFAULT(definition->attack, Attack);

    for (size_t index = 0; index < attack->n_bonuses; index++) {
        const Pb__Attack__Bonus *bonus = attack->bonuses[index];

        if (text_is_empty(bonus->tag) && !bonus_depends_on_approach(bonus))
            return mu_invalid(error, PATH_ITEM(path, "bonuses", index), "tag",
                              "is required, unless the bonus has an `arc`, a `minSpeed` or a `minHeight`");
    }
    return tags_check(attack->targets, PATH_FIELD(path, "targets"), error) &&
           check_impact(agents, attack->impact, ATTRIBUTES_OF(definition), PATH_FIELD(path, "impact"), error);
}

static bool check_death(const agent_store *agents, const Pb__Template *resolved, const mu_path *path, mu_error *error)
{
    const Pb__DeathImpact *death = resolved->on_death;

    if (death == NULL)
        return true;
    if (death->impact == NULL)
        return mu_invalid(error, path, "impact", "is required, for example {\"damage\": 10}");

    const Pb__Impact *impact = death->impact;
    bool needs_victims = impact->damage > 0 || impact->heal > 0 || impact->knockback > 0 ||
                         impact->n_add_buffs + impact->n_remove_buffs + impact->n_attributes > 0;
    if (death->area == NULL && needs_victims)
        return mu_invalid(error, path, "area",
                          "is required for this impact, since without one a death can change only `squadAttributes` "
                          "and `teamAttributes`; give one, such as {\"radius\": 3}");
    return check_area(death->area, path, error) &&
           check_impact(agents, impact, ATTRIBUTES_OF(resolved), PATH_FIELD(path, "impact"), error);
}

/* What a template only inherits is passed over, so that one can extend another and turn a trait off. */
static bool check_breach(const Pb__Movement *movement, const Pb__Template *resolved, const mu_path *path,
                         mu_error *error)
{
    if (movement == NULL || movement->breach == NULL)
        return true;
    if (resolved->attack == NULL)
        return mu_invalid(error, path, "movement.breach",
                          "needs an `attack` to break with; give one, or leave this out");
    if (resolved->movement->altitude > 0)
        return mu_invalid(error, path, "movement.breach",
                          "cannot go with `altitude`, since a flyer passes over; keep one");
    return tags_check(movement->breach->targets, PATH_FIELD(path, "movement.breach.targets"), error);
}

static bool check_animation(const Pb__Animation *clip, uint32_t rules_version, const mu_path *path, mu_error *error)
{
    if (clip->activity >= PB__ANIMATION__ACTIVITY__APPEAR && rules_version < LATER_ACTIVITIES_SINCE)
        return message_needs_rules(error, path, "activity", LATER_ACTIVITIES_SINCE, rules_version);
    if (PB_HAS(clip, speed) && clip->activity != PB__ANIMATION__ACTIVITY__MOVE)
        return mu_invalid(error, path, "speed", "is only for MOVE; leave it out, and use `playRate`");
    if (PB_HAS(clip, strike_frame) && clip->activity != PB__ANIMATION__ACTIVITY__ATTACK)
        return mu_invalid(error, path, "strikeFrame", "is only for ATTACK; leave it out");
    return true;
}

static bool check_visual(const Pb__Visual *visual, uint32_t rules_version, const mu_path *path, mu_error *error)
{
    for (size_t index = 0; index < visual->n_animations; index++)
        if (!check_animation(visual->animations[index], rules_version, PATH_ITEM(path, "animations", index), error))
            return false;
    for (size_t index = 0; index < visual->n_effects; index++)
        if (visual->effects[index]->lasting && visual->effects[index]->trigger == PB__EFFECT_RULE__TRIGGER__DEATH)
            return mu_invalid(error, PATH_ITEM(path, "effects", index), "lasting",
                              "is not for DEATH, which leaves no parent; give a `duration`");
    return true;
}

static bool check_template(const agent_store *agents, const Pb__Template *definition, const Pb__Template *resolved,
                           const mu_path *path, mu_error *error)
{
    if (!attribute_names_check_list(&agents->attribute_names, ATTRIBUTES_OF(definition), path, error))
        return false;
    for (size_t index = 0; index < definition->n_abilities; index++)
        if (!check_ability_held(agents, resolved, definition->abilities[index], PATH_ITEM(path, "abilities", index),
                                error))
            return false;
    for (size_t index = 0; index < definition->n_auras; index++) {
        const Pb__Aura *aura = definition->auras[index];
        const mu_path *item = PATH_ITEM(path, "auras", index);

        if (!check_area(aura->area, item, error) ||
            !check_impact(agents, aura->impact, ATTRIBUTES_OF(definition), PATH_FIELD(item, "impact"), error))
            return false;
    }
    for (size_t index = 0; index < definition->n_cost; index++)
        if (!check_key(agents, HOLDER_TEAM, definition->cost[index]->key, path, "cost", error))
            return false;
    if (definition->body != NULL && PB_HAS(definition->body, block_height) && !resolved->body->blocks)
        return mu_invalid(error, path, "body.blockHeight",
                          "is only for a building; set `blocks`, or use `halfHeight` for another body");
    return check_breach(definition->movement, resolved, path, error) &&
           check_visual(PB_OR_DEFAULT(definition->visual, Visual), agents->rules->version, PATH_FIELD(path, "visual"),
                        error) &&
           check_attack(agents, definition, PATH_FIELD(path, "attack"), error) &&
           check_death(agents, resolved, PATH_FIELD(path, "onDeath"), error);
}

bool references_put_template(agent_store *agents, const Pb__Template *definition, const mu_path *path, mu_error *error)
{
    arena scratch = memory_arena(agents->memory);
    const Pb__Template *resolved = templates_check(&agents->templates, definition, &scratch, path, error);
    bool valid = resolved != NULL && check_template(agents, definition, resolved, path, error);

    arena_clear(&scratch);
    if (!valid)
        return false;
    templates_store(&agents->templates, definition);
    attribute_names_add(&agents->attribute_names, ATTRIBUTES_OF(definition), HOLDER_AGENT);
    return true;
}
