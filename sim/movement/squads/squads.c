#include "sim/movement/squads/squads.h"

#include <assert.h>
#include <stdio.h>

#include "proto/support/text.h"
#include "sim/core/definitions.h"
#include "sim/core/tags.h"
#include "sim/movement/squads/march.h"
#include "sim/movement/squads/squad.h"
#include "sim/space/shapes.h"

/* ---- Names ---- */

const char *squads_name(const squads *self, uint32_t id)
{
    const squad *group = squad_of(self, id);

    return group ? group->plan.name : "";
}

uint32_t squads_count(const squads *self)
{
    return self->by_name.count;
}

const char *squads_name_at(const squads *self, uint32_t index)
{
    return squads_name(self, self->by_name.items[index]);
}

static const char *name_at(const void *self, uint32_t index)
{
    return squads_name_at(self, index);
}

static const definition_kind SQUAD_KIND = {"squad", SQUADS_MAX, true, name_at};

static definitions squad_table(const squads *self)
{
    return (definitions){&SQUAD_KIND, self, self->by_name.count};
}

static uint32_t id_at(const squads *self, uint32_t index)
{
    return index == DEFINITION_NONE ? SQUAD_NONE : self->by_name.items[index];
}

uint32_t squads_find(const squads *self, const char *name)
{
    return id_at(self, definitions_find(squad_table(self), name));
}

static bool index_name(squads *self, uint32_t id)
{
    uint32_t at = definitions_place(squad_table(self), squads_name(self, id));

    return LIST_INSERT(self->memory, &self->by_name, at, id);
}

bool squads_resolve(const squads *self, const char *name, const mu_path *path, const char *field, uint32_t *id,
                    mu_error *error)
{
    *id = id_at(self, definitions_resolve(squad_table(self), name, path, field, error));
    return *id != SQUAD_NONE;
}

/* ---- Definitions ---- */

static squad_plan plan_of(const Pb__Squad *definition)
{
    const Pb__Formation *form = PB_OR_DEFAULT(definition->formation, Formation);
    const Pb__Vector *destination = PB_OR_DEFAULT(definition->destination, Vector);
    squad_plan plan = {
        .destination = {destination->x, destination->y, destination->z},
        .facing = PB_HAS(definition, facing) ? definition->facing : 0,
        .spacing = PB_HAS(form, spacing) ? form->spacing : 1,
        .shape = (uint8_t)(form->shape != 0 ? form->shape : PB__FORMATION__SHAPE__GRID),
        .turn_rate = PB_HAS(definition, turn_rate) ? definition->turn_rate : 0,
        .files = PB_HAS(form, files) ? form->files : 0,
        .stance = (uint8_t)definition->stance,
        .has_destination = definition->destination != NULL,
        .has_facing = PB_HAS(definition, facing),
        .has_spacing = PB_HAS(form, spacing),
    };

    (void)snprintf(plan.name, sizeof plan.name, "%s", definition->id);
    return plan;
}

static bool same_formation(const squad_plan *a, const squad_plan *b)
{
    return a->has_spacing == b->has_spacing && a->spacing == b->spacing && a->shape == b->shape && a->files == b->files;
}

static bool same_march(const squad_plan *a, const squad_plan *b)
{
    return a->has_destination == b->has_destination && a->destination.x == b->destination.x &&
           a->destination.y == b->destination.y && a->has_facing == b->has_facing && a->facing == b->facing;
}

static void tell_stance(const squads *self, uint32_t id, uint8_t stance)
{
    const mu_ids members = squad_members(self, id);

    for (uint32_t index = 0; index < members.count; index++)
        ((squad_member *)ecs_get(self->agents, members.items[index], self->member_column))->stance = stance;
}

static void change_plan(squads *self, uint32_t id, const squad_plan *plan)
{
    squad *group = squad_of(self, id);
    const squad_plan former = group->plan;

    group->plan = *plan;
    if (plan->stance != former.stance) {
        tell_stance(self, id, plan->stance);
        group->engaged = 0;
    }

    /* One that stops wheeling may be part of the way round. */
    if (!same_formation(&former, plan) || (squad_wheels(&former) && !squad_wheels(plan)))
        squad_needs(self, id, DUE_RESTART);
    else if (!same_march(&former, plan))
        squads_redirect(self, id);
    squads_deal_slots(self);
}

static bool add_squad(squads *self, const squad_plan *plan, mu_error *error)
{
    mu_builder *builder = mu_builder_create(self->ecs);
    squad group = {.plan = *plan, .layout = {plan->shape, plan->spacing, 0}, .heading = {1, 0}};
    uint32_t id = builder && mu_builder_add(builder, &SQUAD, &group) ? mu_create(self->family, builder, 1) : 0;

    if (builder)
        mu_builder_destroy(builder);
    return (id != 0 && index_name(self, id)) || error_out_of_memory(error);
}

bool squads_put(squads *self, const Pb__Squad *definition, const mu_path *path, mu_error *error)
{
    if (text_is_empty(definition->id))
        return mu_invalid(error, path, "id", "is required, for example \"alpha\"");
    if (!text_is_empty(definition->player) && !PB_HAS(definition, team))
        return mu_invalid(error, path, "player", "needs a `team`");
    if (definition->destination &&
        !terrain_check_place(self->ground, vector_ground(definition->destination), path, "destination", error))
        return false;

    const squad_plan plan = plan_of(definition);
    const uint32_t id = squads_find(self, plan.name);

    if (plan.files > 0 && plan.shape != PB__FORMATION__SHAPE__GRID && plan.shape != PB__FORMATION__SHAPE__LINE)
        return mu_invalid(error, PATH_FIELD(path, "formation"), "files",
                          "is only for a GRID or a LINE; leave it out, or change the shape");
    if (!definitions_check_room(squad_table(self), plan.name, path, error))
        return false;
    if (id != SQUAD_NONE)
        change_plan(self, id, &plan);
    else if (!add_squad(self, &plan, error))
        return false;
    squad_set_owner(self, squads_find(self, plan.name), definition);
    return true;
}

bool squads_delete(squads *self, const char *name, mu_error *error)
{
    uint32_t index = definitions_require(squad_table(self), name, error);
    uint32_t id = id_at(self, index);

    if (id == SQUAD_NONE)
        return false;

    mu_ids members = squads_members(self, id);
    mu_remove_batch(self->agents, members.items, members.count, &SQUAD_MEMBER);
    LIST_REMOVE(&self->by_name, index, 1);
    mu_destroy(self->family, id);
    return true;
}

Pb__Squad *squads_describe_at(const squads *self, uint32_t index, arena *arena)
{
    const squad *group = squad_of(self, self->by_name.items[index]);
    const squad_plan *plan = &group->plan;
    Pb__Squad *answer = PB_NEW(arena, Squad);

    if (!answer || !(answer->formation = PB_NEW(arena, Formation)))
        return NULL;
    answer->id = arena_text(arena, plan->name);
    answer->formation->shape = plan->shape;
    if (plan->has_spacing)
        PB_SET(answer->formation, spacing, plan->spacing);
    if (plan->files > 0)
        PB_SET(answer->formation, files, plan->files);
    if (plan->turn_rate > 0)
        PB_SET(answer, turn_rate, plan->turn_rate);
    answer->stance = plan->stance;
    if (plan->has_facing)
        PB_SET(answer, facing, plan->facing);
    if (plan->has_destination &&
        (answer->destination = vector_message(arena, (vec2){plan->destination.x, plan->destination.y}, 0)))
        answer->destination->z = plan->destination.z;
    if (group->slot >= SLOT_MARCHING)
        answer->center = vector_message(arena, group->centre, 0);
    answer->member_count = squads_members(self, self->by_name.items[index]).count;
    squads_describe_owner(self, self->by_name.items[index], arena, answer);
    answer->arrived = group->slot == SLOT_STANDING;
    return answer;
}

bool squads_get(const squads *self, const char *name, arena *arena, Pb__Squad **answer, mu_error *error)
{
    uint32_t index = definitions_require(squad_table(self), name, error);

    if (index == DEFINITION_NONE)
        return false;
    *answer = squads_describe_at(self, index, arena);
    return *answer != NULL || error_out_of_memory(error);
}

void squads_list_slots(const squads *self, Pb__Squad *answer, arena *arena)
{
    const mu_ids members = squad_members(self, squads_find(self, answer->id));

    answer->slots = arena_take(arena, min_u32(members.count, SQUADS_MAX_LISTED_SLOTS) + 1, sizeof(Pb__Slot *));
    for (uint32_t index = 0; index < members.count && answer->n_slots < SQUADS_MAX_LISTED_SLOTS; index++) {
        const squad_member *member = ecs_get(self->agents, members.items[index], self->member_column);

        if (member->slot == SLOT_NONE)
            continue;
        Pb__Slot *slot = PB_NEW(arena, Slot);
        if (arena->failed)
            return;
        slot->agent = members.items[index];
        slot->position = vector_message(arena, member->smoothed, 0);
        slot->destination = vector_message(arena, member->raw, 0);
        slot->yaw = vec2_degrees(member->outward);
        answer->slots[answer->n_slots++] = slot;
    }
}

/* ---- Members and roles ---- */

mu_ids squads_members(const squads *self, uint32_t id)
{
    return squad_members(self, id);
}

static void on_members_leaving(void *context, const uint32_t *ids, uint32_t count)
{
    squads *self = context;

    for (uint32_t index = 0; index < count; index++) {
        const squad_member *member = ecs_get(self->agents, ids[index], self->member_column);

        if (member && member->slot != SLOT_NONE)
            squad_needs(self, member->squad, DUE_CLOSE_UP);
    }
}

static void leave(squads *self, const uint32_t *agents, uint32_t count)
{
    for (uint32_t index = count; index-- > 0;) {
        const squad_member *member = ecs_get(self->agents, agents[index], self->member_column);

        if (member)
            mu_unlink(self->ecs, &MEMBER_OF, agents[index], member->squad);
    }
    mu_remove_batch(self->agents, agents, count, &SQUAD_MEMBER);
}

void squads_join(squads *self, const uint32_t *agents, uint32_t count, uint32_t id)
{
    assert(id == SQUAD_NONE || mu_alive(self->family, id));
    if (id == SQUAD_NONE) {
        leave(self, agents, count);
        return;
    }
    mu_add_batch(self->agents, agents, count, &SQUAD_MEMBER, NULL);
    for (uint32_t index = 0; index < count; index++) {
        squad_member *member = ecs_get(self->agents, agents[index], self->member_column);

        if (!member || member->squad == id)
            continue;
        on_members_leaving(self, &agents[index], 1);
        *member = (squad_member){.squad = id, .role = member->role, .stance = squad_of(self, id)->plan.stance};
        mu_link(self->ecs, &MEMBER_OF, agents[index], id);
        squad_needs(self, id, DUE_DEAL);
    }
}

uint32_t squads_role_count(const squads *self)
{
    return self->roles.count;
}

const char *squads_role_name(const squads *self, uint32_t role)
{
    return role != ROLE_NONE && role <= self->roles.count ? self->roles.items[role - 1] : "";
}

/* `key` gets the key that the role has or would have: the first from its hash on that no other role has taken. */
static uint32_t look_up_role(const squads *self, const char *name, uint64_t *key)
{
    for (*key = text_hash_folded(name);; ++*key) {
        uint32_t role = table_get(&self->role_by_hash, *key);

        if (role == TABLE_ABSENT)
            return ROLE_NONE;
        if (tag_equals(squads_role_name(self, role), name))
            return role;
    }
}

static void index_role(squads *self, uint32_t role)
{
    uint64_t key = 0;

    if (look_up_role(self, squads_role_name(self, role), &key) == ROLE_NONE)
        table_put(self->memory, &self->role_by_hash, key, role);
}

uint32_t squads_find_role(const squads *self, const char *role)
{
    uint64_t key = 0;

    return role != NULL ? look_up_role(self, role, &key) : ROLE_NONE;
}

bool squads_check_role(const squads *self, const char *role, const mu_path *path, mu_error *error)
{
    return text_is_empty(role) || self->roles.count < SQUADS_MAX_ROLES || squads_find_role(self, role) != ROLE_NONE ||
           mu_refuse(error, MU_RESOURCE_EXHAUSTED, path, "role",
                     "a world has at most %d different roles; use one that it has", SQUADS_MAX_ROLES);
}

void squads_set_role(squads *self, const uint32_t *agents, uint32_t count, const char *name)
{
    uint32_t role = squads_find_role(self, name);

    if (role == ROLE_NONE && !text_is_empty(name) && LIST_RESERVE(self->memory, &self->roles, self->roles.count + 1)) {
        char *copy = memory_text(self->memory, name);

        if (copy && LIST_PUSH(self->memory, &self->roles, copy)) {
            role = self->roles.count;
            index_role(self, role);
        }
    }
    for (uint32_t index = 0; index < count; index++) {
        squad_member *member = ecs_get(self->agents, agents[index], self->member_column);

        if (member)
            member->role = role;
    }
}

/* ---- The module ---- */

/* Each link must be mirrored by a member's fragment. Adds the links to `total`. */
static bool check_members(const squads *self, uint32_t id, uint32_t *total, mu_error *error)
{
    mu_ids members = squads_members(self, id);

    for (uint32_t index = 0; index < members.count; index++) {
        const squad_member *member = ecs_get(self->agents, members.items[index], self->member_column);

        if (!member || member->squad != id || member->role > self->roles.count)
            return mu_invalid(error, NULL, "squads", "agent %u does not match its squad", members.items[index]);
    }
    *total += members.count;
    return true;
}

static bool is_on_terrain(const squads *self, const squad *group)
{
    bool within = group->slot == SLOT_NONE || terrain_contains(self->ground, group->centre);

    for (uint32_t corner = 0; corner < group->corner_count; corner++)
        within &= terrain_contains(self->ground, group->corners[corner]);
    return within;
}

static bool restore(void *data, mu_error *error)
{
    squads *self = data;
    uint32_t links = 0;

    if (mu_family_count(self->family) > SQUADS_MAX)
        return mu_invalid(error, NULL, "squads", "there are more than %d", SQUADS_MAX);
    for (uint32_t index = 0; index < self->roles.count; index++) {
        if (!text_is_tag(self->roles.items[index]))
            return mu_invalid(error, NULL, "squads.roles", "role %u is not a tag", index + 1);
        index_role(self, index + 1);
    }
    for (uint32_t id = 0; (id = mu_family_after(self->family, id));) {
        if (!text_is_id(squads_name(self, id)) || squads_find(self, squads_name(self, id)) != SQUAD_NONE)
            return mu_invalid(error, NULL, "squads", "squad %u has no proper name of its own", id);
        if (!is_on_terrain(self, squad_of(self, id)))
            return mu_invalid(error, NULL, "squads", "squad %u is off the terrain", id);
        if (!check_members(self, id, &links, error))
            return false;
        if (!index_name(self, id) ||
            (squad_of(self, id)->due != DUE_NOTHING && !LIST_PUSH(self->memory, &self->due, id)))
            return error_out_of_memory(error);
    }
    return links == mu_query_count(self->members) ||
           mu_invalid(error, NULL, "squads", "a member is not linked to its squad");
}

static const mu_resource SQUADS_RESOURCE = {
    .name = "squads",
    .layout =
        MU_LAYOUT(squads, MU_LIST(squads, roles, .any_case = true, .max_count = SQUADS_MAX_ROLES, .required = true)),
    .restore = restore,
};

squads *squads_create(mu_ecs *ecs, mu_family *agents, terrain *ground, const rules *rules, float tick_seconds)
{
    squads *self = MEMORY_NEW(mu_ecs_memory(ecs), squads, 1);

    if (!self)
        return NULL;
    *self = (squads){
        .memory = mu_ecs_memory(ecs),
        .ecs = ecs,
        .agents = agents,
        .family = mu_ecs_add_family(ecs, "squad"),
        .ground = ground,
        .tick_seconds = tick_seconds,
        .predicts_slots = rules->predicts_slots,
        .router = router_create(ground),
    };
    if (!self->family || !self->router) {
        squads_destroy(self);
        return NULL;
    }
    self->squad_column = ecs_column_of(ecs, &SQUAD);
    self->member_column = ecs_column_of(ecs, &SQUAD_MEMBER);
    self->position_column = ecs_column_of(ecs, &POSITION);
    self->radius_column = ecs_column_of(ecs, &RADIUS);
    self->mobility_column = ecs_column_of(ecs, &MOBILITY);
    mu_family_require(self->family, &SQUAD);
    MU_ADD_ELEMENTS(ecs, &SQUAD_OWNER);
    mu_ecs_add_relation(ecs, &MEMBER_OF);
    mu_ecs_add_resource(ecs, &SQUADS_RESOURCE, self);
    self->members = mu_query_create(ecs, &(mu_query_def){agents, .read = {&POSITION}, .write = {&SQUAD_MEMBER}});
    mu_ecs_add_observer(ecs,
                        &(mu_observer_def){"squads", agents, MU_ON_REMOVE, {&SQUAD_MEMBER}, on_members_leaving, self});
    return self;
}

void squads_use_breaches(squads *self, breaches *maps)
{
    self->breaches = maps;
    self->breachers = mu_query_create(
        self->ecs, &(mu_query_def){self->agents, .read = {&BREACH, &TASK, &POSITION}, .write = {&SQUAD_MEMBER}});
}

bool squads_have_breachers(const squads *self)
{
    return self->breachers != NULL && mu_query_count(self->breachers) > 0;
}

void squads_destroy(squads *self)
{
    if (!self)
        return;
    router_destroy(self->router);
    mu_value_release(self->memory, &SQUADS_RESOURCE.layout, self);
    LIST_FREE(self->memory, &self->by_name);
    LIST_FREE(self->memory, &self->due);
    table_free(self->memory, &self->role_by_hash);
    mu_free(self->memory, self);
}
