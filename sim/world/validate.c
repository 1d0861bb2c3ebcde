/* Checks each index and count that a world derives against the state that it is derived from. */
#include "sim/ecs/validate.h"
#include "sim/movement/squads/squad.h"
#include "sim/tactics/tactics.h"
#include "sim/world/parts.h"

static bool wrong(mu_error *error, const char *index, uint32_t which)
{
    return mu_fail(error, MU_INTERNAL, "the index of %s is wrong at %u", index, which);
}

static bool validate_teams(const agent_store *agents, mu_error *error)
{
    const team_table *teams = &agents->teams;
    uint32_t alive[TEAMS_MAX] = {0};
    uint32_t mortal[TEAMS_MAX] = {0};

    for (uint32_t id = mu_family_after(agents->family, 0); id != 0; id = mu_family_after(agents->family, id)) {
        mu_view agent = agents_view(agents, id);

        alive[agents_team(agents, agent)]++;
        mortal[agents_team(agents, agent)] += agents_health(agents, agent) != NULL;
    }
    for (uint32_t team = 0; team < teams->records.count; team++) {
        const team_record *record = &teams->records.items[team];

        if (record->alive != alive[team] || record->mortal != mortal[team] ||
            team_set_has(&teams->present, (uint8_t)team) != (alive[team] > 0))
            return wrong(error, "teams", team);
    }
    return true;
}

static bool validate_keys(const agent_store *agents, mu_error *error)
{
    const mu_family *family = agents->family;

    for (uint32_t id = mu_sparse_after(family, &BINDING_KEY, 0); id != 0;
         id = mu_sparse_after(family, &BINDING_KEY, id))
        if (binding_keys_find(&agents->keys, binding_keys_name(&agents->keys, id, &BINDING_KEY)) != id)
            return wrong(error, "binding keys", id);
    if (agents->keys.holders.count != mu_sparse_count(family, &BINDING_KEY))
        return wrong(error, "binding keys", 0);
    return true;
}

static bool validate_tag_sets(const tag_set_table *sets, mu_error *error)
{
    uint32_t used = 0;

    for (uint32_t set = 1; set < sets->sets.count; set++) {
        if (sets->sets.items[set].tags.count > 0)
            used++;
        else if (set < sets->first_free)
            return wrong(error, "tag sets", set);
    }
    return used == sets->by_hash.count || wrong(error, "tag sets", 0);
}

static bool validate_squads(const squads *all, mu_error *error)
{
    uint32_t linked = 0;

    for (uint32_t id = mu_family_after(all->family, 0); id != 0; id = mu_family_after(all->family, id)) {
        mu_ids members = squads_members(all, id);

        if (squads_find(all, squads_name(all, id)) != id)
            return wrong(error, "squads", id);
        for (uint32_t index = 0; index < members.count; index++, linked++) {
            const squad_member *member = ecs_get(all->agents, members.items[index], all->member_column);

            if (member == NULL || member->squad != id)
                return wrong(error, "squad members", members.items[index]);
        }
    }
    if (squads_count(all) != mu_family_count(all->family) || linked != mu_query_count(all->members))
        return wrong(error, "squads", 0);
    return true;
}

static bool validate_effects(const effect_table *effects, mu_error *error)
{
    uint32_t deaths = 0;
    uint32_t lasting = 0;

    for (uint32_t index = 0; index < effects->live.count; index++) {
        const effect *shown = &effects->live.items[index];

        lasting += shown->end_tick == EFFECT_LASTS;
        deaths += shown->end_tick != EFFECT_LASTS && shown->kind == EFFECT_DEATH;
    }
    return (deaths == effects->deaths && lasting == effects->lasting) || wrong(error, "effects", deaths);
}

static bool validate_schedule(const schedule *inputs, mu_error *error)
{
    uint64_t agents = 0;
    size_t bytes = 0;

    for (uint32_t index = inputs->taken; index < inputs->waiting.count; index++) {
        agents += world_input_agents(inputs->waiting.items[index].input);
        bytes += message_flat_size(inputs->waiting.items[index].input);
    }
    return (agents == inputs->agents && bytes == inputs->bytes) || wrong(error, "scheduled inputs", 0);
}

static bool validate_terrain(const terrain *ground, mu_error *error)
{
    uint32_t blocked = 0;

    for (uint32_t index = 1; index < ground->footprints.count; index++)
        if (ground->footprints.items[index].owner <= ground->footprints.items[index - 1].owner)
            return wrong(error, "footprints", index);
    for (int32_t y = 0; ground->blocked_count > 0 && y < ground->height; y++)
        for (int32_t word = 0; word * 32 < ground->width; word++)
            blocked += (uint32_t)__builtin_popcount(cell_bits_row(&ground->blocked, y)[word]);
    return blocked == ground->blocked_count || wrong(error, "blocked cells", blocked);
}

bool world_validate(const world *self, mu_error *error)
{
    return ecs_validate(self->ecs, error) && state_check(self->ecs, error) && validate_terrain(self->terrain, error) &&
           validate_teams(self->agents, error) && validate_keys(self->agents, error) &&
           validate_tag_sets(&self->agents->tag_sets, error) && validate_squads(self->squads, error) &&
           validate_effects(&self->effects, error) && validate_schedule(&self->schedule, error) &&
           tactics_validate(self->tactics, error);
}
