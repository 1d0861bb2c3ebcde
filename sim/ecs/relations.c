/*
 * Relations. Each end keeps a sorted list of the other's ids in a sparse fragment. The source's list is saved state,
 * and the target's is an index that is rebuilt from it.
 */
#include <stdio.h>
#include <string.h>

#include "sim/core/sort.h"
#include "sim/ecs/processor.h"

enum {
    SOURCE,
    TARGET
};

typedef struct ends {
    id_list ids;
} ends;

typedef struct side {
    mu_family *family;
    uint32_t element;
    bool destroys_others; /* those at the other end, when this one goes */
    mu_element def;
    mu_field fields[2];
    char name[ECS_NAME_BYTES];
} side;

typedef struct ecs_relation {
    const mu_relation *def;
    side sides[2];
    mu_resource resource;
} ecs_relation;

static const ecs_relation *find(const mu_ecs *ecs, const mu_relation *def)
{
    for (uint32_t index = 0; index < ecs->relations.count; index++) {
        if (ecs->relations.items[index]->def == def)
            return ecs->relations.items[index];
    }
    return NULL;
}

static id_list *list_of(const side *side, uint32_t id)
{
    return sparse_value(side->family, side->element, id);
}

static bool contains(const uint32_t *ids, uint32_t count, uint32_t id)
{
    uint32_t at = sorted_position(ids, count, id);

    return at < count && ids[at] == id;
}

static void attach(const side *side, uint32_t id, uint32_t other)
{
    sparse_insert(side->family, side->element, id);

    id_list *list = list_of(side, id);
    if (!list || contains(list->items, list->count, other))
        return;

    uint32_t at = sorted_position(list->items, list->count, other);
    LIST_INSERT(side->family->ecs->memory, list, at, other);
}

/* Takes the sorted `others` out of the entity's list. Says whether that emptied it. */
static bool detach(const side *side, uint32_t id, const uint32_t *others, uint32_t count)
{
    id_list *list = list_of(side, id);

    if (!list)
        return false;

    uint32_t kept = sorted_position(list->items, list->count, others[0]);
    uint32_t end = sorted_position(list->items, list->count, others[count - 1] + 1);
    for (uint32_t index = kept; index < end; index++) {
        if (!contains(others, count, list->items[index]))
            list->items[kept++] = list->items[index];
    }
    if (kept < end)
        LIST_REMOVE(list, kept, end - kept);
    return list->count == 0 && sparse_erase(side->family, side->element, id);
}

static const ecs_relation *find_for_change(mu_ecs *ecs, const mu_relation *def, const char *call)
{
    const ecs_relation *relation = find(ecs, def);

    if (!relation)
        ecs_misuse(ecs, "relation \"%s\" is not registered; call mu_ecs_add_relation", def->name);
    return relation && ecs_may_change(ecs, call) ? relation : NULL;
}

static void unlink_both(const ecs_relation *relation, uint32_t source, uint32_t target)
{
    detach(&relation->sides[SOURCE], source, &target, 1);
    detach(&relation->sides[TARGET], target, &source, 1);
}

void mu_link(mu_ecs *ecs, const mu_relation *relation, uint32_t source, uint32_t target)
{
    const ecs_relation *found = find_for_change(ecs, relation, "mu_link");

    if (!found || !mu_alive(found->sides[SOURCE].family, source) || !mu_alive(found->sides[TARGET].family, target))
        return;

    const id_list *old = list_of(&found->sides[SOURCE], source);
    if (relation->exclusive && old && old->count)
        unlink_both(found, source, old->items[0]);
    attach(&found->sides[SOURCE], source, target);
    attach(&found->sides[TARGET], target, source);
}

void mu_unlink(mu_ecs *ecs, const mu_relation *relation, uint32_t source, uint32_t target)
{
    const ecs_relation *found = find_for_change(ecs, relation, "mu_unlink");

    if (found && mu_alive(found->sides[SOURCE].family, source) && mu_alive(found->sides[TARGET].family, target))
        unlink_both(found, source, target);
}

static mu_ids others_of(const mu_ecs *ecs, const mu_relation *def, int end, uint32_t id)
{
    const ecs_relation *relation = find(ecs, def);
    const id_list *list = relation ? list_of(&relation->sides[end], id) : NULL;

    return list ? (mu_ids){list->items, list->count} : (mu_ids){NULL, 0};
}

mu_ids mu_targets(const mu_ecs *ecs, const mu_relation *relation, uint32_t source)
{
    return others_of(ecs, relation, SOURCE, source);
}

mu_ids mu_sources(const mu_ecs *ecs, const mu_relation *relation, uint32_t target)
{
    return others_of(ecs, relation, TARGET, target);
}

/* Each list at the other end is filtered once, however many of its entries go. */
static void forget_side(const ecs_relation *relation, int end, const uint32_t *ids, uint32_t count)
{
    const side *own = &relation->sides[end];
    const side *other = &relation->sides[!end];
    mu_memory *memory = own->family->ecs->memory;
    id_list touched = {0};

    for (uint32_t index = 0; index < count; index++) {
        const id_list *list = list_of(own, ids[index]);

        for (uint32_t at = 0; list && at < list->count; at++)
            LIST_PUSH(memory, &touched, list->items[at]);
    }
    ecs_sort_ids(memory, &touched);
    for (uint32_t index = 0; index < touched.count; index++) {
        bool emptied = detach(other, touched.items[index], ids, count);

        if (own->destroys_others && (emptied || end == TARGET))
            LIST_PUSH(memory, &other->family->doomed, touched.items[index]);
    }
    LIST_FREE(memory, &touched);
}

void relations_forget(mu_family *family, const uint32_t *ids, uint32_t count)
{
    /* No entity has the largest id, and leaving it out keeps "the id after the last" from wrapping. */
    count -= count && ids[count - 1] == UINT32_MAX;
    for (uint32_t index = 0; index < family->ecs->relations.count; index++) {
        const ecs_relation *relation = family->ecs->relations.items[index];

        for (int end = SOURCE; end <= TARGET; end++) {
            if (relation->sides[end].family == family)
                forget_side(relation, end, ids, count);
        }
    }
}

static bool restore_index(void *data, mu_error *error)
{
    const ecs_relation *relation = data;
    const side *source = &relation->sides[SOURCE];

    for (uint32_t id = 0; (id = mu_sparse_after(source->family, &source->def, id));) {
        const id_list *targets = list_of(source, id);

        for (uint32_t at = 0; at < targets->count; at++) {
            if (at && targets->items[at - 1] >= targets->items[at])
                return mu_fail(error, MU_INVALID_ARGUMENT, "%s of %s %u is not in rising order", source->name,
                               source->family->name, id);
            attach(&relation->sides[TARGET], targets->items[at], id);
        }
    }
    return true;
}

static void side_create(side *side, mu_family *family, const char *name, const char *suffix, mu_use use)
{
    (void)snprintf(side->name, sizeof side->name, "relation.%s%s", name, suffix);
    side->family = family;
    side->fields[0] = (mu_field)MU_LIST(ends, ids);
    side->def = (mu_element){side->name, MU_SPARSE, {sizeof(ends), side->fields, NULL}, use, {NULL}};
    side->element = ecs_register(family->ecs, &side->def);
    family->related = true;
}

void mu_ecs_add_relation(mu_ecs *ecs, const mu_relation *relation)
{
    mu_family *sources = mu_ecs_find_family(ecs, relation->source_family);
    mu_family *targets = mu_ecs_find_family(ecs, relation->target_family);

    if (!sources || !targets || ecs->sparse_count + 2 > MU_MAX_SPARSE_ELEMENTS) {
        ecs_misuse(ecs, "relation \"%s\" needs families \"%s\" and \"%s\" to be added first, and two sparse elements",
                   relation->name, relation->source_family, relation->target_family);
        return;
    }

    ecs_relation *made = find(ecs, relation) ? NULL : mu_allocate(ecs->memory, 1, sizeof *made);
    if (!made || !LIST_PUSH(ecs->memory, &ecs->relations, made)) {
        mu_free(ecs->memory, made);
        return;
    }
    made->def = relation;
    side_create(&made->sides[SOURCE], sources, relation->name, "", MU_USE_SIMULATED);
    side_create(&made->sides[TARGET], targets, relation->name, ".sources", MU_USE_SCRATCH);
    made->sides[SOURCE].destroys_others = relation->destroy_target;
    made->sides[TARGET].destroys_others = relation->destroy_sources;

    mu_field *saved = &made->sides[SOURCE].fields[0];
    saved->family = targets->name;
    saved->required = saved->alive = true;
    saved->max_count = relation->exclusive ? 1 : 0;
    made->resource = (mu_resource){.name = made->sides[SOURCE].name, .restore = restore_index};
    mu_ecs_add_resource(ecs, &made->resource, made);
}

void relations_free(mu_ecs *ecs)
{
    for (uint32_t index = 0; index < ecs->relations.count; index++)
        mu_free(ecs->memory, ecs->relations.items[index]);
    LIST_FREE(ecs->memory, &ecs->relations);
}
