/* Archetypes, their groups, and the shared values that tell groups apart. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "sim/ecs/internal.h"
#include "sim/ecs/value.h"

static void lay_out(ecs_archetype *archetype)
{
    const mu_ecs *ecs = archetype->family->ecs;

    archetype->row_bytes = sizeof(uint32_t);
    for (uint32_t index = 0; (index = mask_after(&archetype->mask, index));) {
        const ecs_element *element = &ecs->elements[index];

        archetype->has_shared |= ecs_is_shared(element);
        if (element->storage == MU_CHUNK_FRAGMENT)
            archetype->chunk_bytes += ecs_aligned(element->size);
        if (element->storage != MU_FRAGMENT)
            continue;
        archetype->columns[archetype->column_count++] =
            (ecs_archetype_column){archetype->row_bytes, (uint16_t)element->size, (uint8_t)index, element->owns};
        archetype->offsets[index] = archetype->row_bytes;
        archetype->row_bytes += element->size;
        archetype->owns |= element->owns;
    }
}

static ecs_archetype *archetype_create(mu_family *family, const ecs_mask *mask, uint64_t hash)
{
    mu_memory *memory = family->ecs->memory;
    size_t size = sizeof(ecs_archetype);

    for (uint32_t index = 0; (index = mask_after(mask, index));)
        size += sizeof(ecs_archetype_column);

    ecs_archetype *archetype = mu_allocate(memory, 1, size);
    if (!archetype || !LIST_PUSH(memory, &family->archetypes, archetype)) {
        mu_free(memory, archetype);
        return NULL;
    }
    archetype->family = family;
    archetype->mask = *mask;
    lay_out(archetype);
    for (uint32_t index = 0; index < family->queries.count; index++)
        query_offer(family->queries.items[index], archetype);
    return set_insert(memory, &family->archetype_set, &archetype->link, hash) ? archetype : NULL;
}

static ecs_archetype *archetype_find(mu_family *family, const ecs_mask *mask)
{
    uint64_t hash = XXH3_64bits(mask, sizeof *mask);

    for (ecs_link *link = set_chain(&family->archetype_set, hash); link; link = link->next) {
        ecs_archetype *archetype = (ecs_archetype *)link;

        if (memcmp(&archetype->mask, mask, sizeof *mask) == 0)
            return archetype;
    }
    return archetype_create(family, mask, hash);
}

static ecs_group *group_create(ecs_archetype *archetype, ecs_shared *const shared[MU_MAX_SHARED_ELEMENTS],
                               uint64_t hash)
{
    mu_family *family = archetype->family;
    mu_memory *memory = family->ecs->memory;
    ecs_group *group = mu_allocate(memory, 1, sizeof *group);

    if (!group || !LIST_RESERVE(memory, &archetype->groups, archetype->groups.count + 1) ||
        !set_insert(memory, &family->group_set, &group->link, hash)) {
        mu_free(memory, group);
        return NULL;
    }
    group->archetype = archetype;
    group->index = archetype->groups.count;
    archetype->groups.items[archetype->groups.count++] = group;
    for (int slot = 0; slot < MU_MAX_SHARED_ELEMENTS; slot++) {
        group->shared[slot] = shared[slot];
        if (shared[slot])
            shared[slot]->users++;
    }
    return group;
}

ecs_group *group_find(mu_family *family, const ecs_mask *mask, ecs_shared *const shared[MU_MAX_SHARED_ELEMENTS])
{
    ecs_archetype *archetype = archetype_find(family, mask);

    if (!archetype)
        return NULL;
    if (!archetype->has_shared && archetype->groups.count)
        return archetype->groups.items[0];

    size_t size = MU_MAX_SHARED_ELEMENTS * sizeof(ecs_shared *);
    uint64_t hash = XXH3_64bits((const void *)shared, size) ^ archetype->link.hash;
    for (ecs_link *link = set_chain(&family->group_set, hash); link; link = link->next) {
        ecs_group *group = (ecs_group *)link;

        if (group->archetype == archetype && memcmp((void *)group->shared, (const void *)shared, size) == 0)
            return group;
    }
    return group_create(archetype, shared, hash);
}

static void group_free(ecs_group *group)
{
    mu_ecs *ecs = group->archetype->family->ecs;

    blocks_free(group);
    for (int slot = 0; slot < MU_MAX_SHARED_ELEMENTS; slot++)
        shared_release(ecs, group->shared[slot]);
    mu_free(ecs->memory, group);
}

void group_retire(ecs_group *group)
{
    ecs_archetype *archetype = group->archetype;

    if (group->count || !archetype->has_shared)
        return;

    ecs_group *last = archetype->groups.items[--archetype->groups.count];
    archetype->groups.items[group->index] = last;
    last->index = group->index;
    set_remove(&archetype->family->group_set, &group->link);
    group_free(group);
}

void archetypes_free(mu_family *family)
{
    mu_memory *memory = family->ecs->memory;

    for (uint32_t index = 0; index < family->archetypes.count; index++) {
        ecs_archetype *archetype = family->archetypes.items[index];

        for (uint32_t group = 0; group < archetype->groups.count; group++)
            group_free(archetype->groups.items[group]);
        LIST_FREE(memory, &archetype->groups);
        mu_free(memory, archetype);
    }
    LIST_FREE(memory, &family->archetypes);
    mu_free(memory, (void *)family->archetype_set.buckets);
    mu_free(memory, (void *)family->group_set.buckets);
}

static ecs_shared *shared_create(mu_ecs *ecs, uint32_t index, const char *key, uint64_t hash)
{
    const ecs_element *element = &ecs->elements[index];
    size_t head = ecs_aligned(sizeof(ecs_shared));
    size_t value_at = element->storage == MU_SHARED ? ecs_aligned(element->size) : 0;
    ecs_shared *shared = mu_allocate(ecs->memory, 1, head + value_at + element->size);

    if (!shared || !set_insert(ecs->memory, &ecs->shared_set, &shared->link, hash)) {
        mu_free(ecs->memory, shared);
        return NULL;
    }
    shared->element = index;
    shared->users = 1;
    shared->key = (char *)shared + head;
    shared->value = shared->key + value_at;
    memcpy(shared->key, key, element->size);
    memcpy(shared->value, key, element->size);
    return shared;
}

ecs_shared *shared_acquire(mu_ecs *ecs, uint32_t element, const void *value)
{
    const mu_layout *layout = &ecs->elements[element].def->layout;
    char key[MU_MAX_VALUE_BYTES];

    memset(key, 0, layout->size);
    if (value || layout->initial)
        value_without_padding(layout, key, value ? value : layout->initial);

    uint64_t hash = XXH3_64bits(key, layout->size) + element;
    for (ecs_link *link = set_chain(&ecs->shared_set, hash); link; link = link->next) {
        ecs_shared *shared = (ecs_shared *)link;

        if (shared->element == element && memcmp(shared->key, key, layout->size) == 0) {
            shared->users++;
            return shared;
        }
    }
    return shared_create(ecs, element, key, hash);
}

void shared_release(mu_ecs *ecs, ecs_shared *shared)
{
    if (!shared || --shared->users)
        return;
    set_remove(&ecs->shared_set, &shared->link);
    mu_free(ecs->memory, shared);
}
