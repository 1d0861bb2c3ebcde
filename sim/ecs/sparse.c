/* Sparse elements: a bit beside the id's location and, if there is a value, a place in the family's pool. */
#include "sim/ecs/internal.h"
#include "sim/ecs/value.h"

/* A free place must hold the link to the next. */
static size_t stride_of(const ecs_element *element)
{
    return element->size < sizeof(uint32_t) ? sizeof(uint32_t) : element->size;
}

static bool pool_take(mu_memory *memory, ecs_pool *pool, size_t stride, uint32_t *place)
{
    if (pool->next_free) {
        *place = pool->next_free - 1;
        memcpy(&pool->next_free, pool->values + *place * stride, sizeof pool->next_free);
        return true;
    }
    if (pool->used == pool->capacity) {
        uint32_t capacity = pool->capacity + pool->capacity / 2 + 8;
        char *values = mu_reallocate(memory, pool->values, capacity, stride);

        if (!values)
            return false;
        pool->values = values;
        pool->capacity = capacity;
    }
    *place = pool->used++;
    return true;
}

uint32_t sparse_slots(const ecs_page *page, uint32_t id, uint32_t among)
{
    uint32_t slots = 0;

    for (among &= page && page->sparse ? page->sparse->ever : 0; among; among &= among - 1) {
        uint32_t slot = (uint32_t)__builtin_ctz(among);

        slots |= (uint32_t)sparse_has(page, slot, id) << slot;
    }
    return slots;
}

void *sparse_value(const mu_family *family, uint32_t element, uint32_t id)
{
    const ecs_element *info = &family->ecs->elements[element];
    const ecs_page *page = ecs_page_of(family, id);

    if (!info->size || !sparse_has(page, info->slot, id))
        return NULL;
    return family->pools[info->slot].values + page->sparse->places[info->slot][id % ECS_PAGE_IDS] * stride_of(info);
}

static bool give_value(mu_family *family, const ecs_element *info, ecs_sparse_page *sparse, uint32_t id)
{
    mu_memory *memory = family->ecs->memory;
    ecs_pool *pool = &family->pools[info->slot];
    uint32_t **places = &sparse->places[info->slot];

    if (!*places)
        *places = mu_reallocate(memory, NULL, ECS_PAGE_IDS, sizeof **places);
    if (!*places || !pool_take(memory, pool, stride_of(info), &(*places)[id % ECS_PAGE_IDS]))
        return false;
    value_initialise(&info->def->layout, pool->values + (*places)[id % ECS_PAGE_IDS] * stride_of(info));
    return true;
}

static inline __attribute__((always_inline)) bool insert(mu_family *family, const ecs_element *info, uint32_t id)
{
    ecs_page *page = ecs_page_of(family, id);

    if (!sparse_can_take(page, info->slot, id))
        return false;
    if (!page->sparse)
        page->sparse = mu_allocate(family->ecs->memory, 1, sizeof *page->sparse);
    if (!page->sparse || (info->size && !give_value(family, info, page->sparse, id)))
        return false;
    sparse_mark(family, page->sparse, info->slot, id);
    return true;
}

static void drop_value(mu_family *family, const ecs_element *info, uint32_t place)
{
    ecs_pool *pool = &family->pools[info->slot];
    char *value = pool->values + place * stride_of(info);

    if (info->owns)
        mu_value_release(family->ecs->memory, &info->def->layout, value);
    memcpy(value, &pool->next_free, sizeof pool->next_free);
    pool->next_free = place + 1;
}

static inline bool erase(mu_family *family, const ecs_element *info, uint32_t id)
{
    const ecs_page *page = ecs_page_of(family, id);

    if (!sparse_has(page, info->slot, id))
        return false;
    if (info->size)
        drop_value(family, info, page->sparse->places[info->slot][id % ECS_PAGE_IDS]);
    page->sparse->bits[info->slot][id % ECS_PAGE_IDS / 64] &= ~(UINT64_C(1) << (id % 64));
    family->pools[info->slot].count--;
    family->version++;
    return true;
}

bool sparse_insert(mu_family *family, uint32_t element, uint32_t id)
{
    return insert(family, &family->ecs->elements[element], id);
}

bool sparse_erase(mu_family *family, uint32_t element, uint32_t id)
{
    return erase(family, &family->ecs->elements[element], id);
}

void sparse_insert_batch(mu_family *family, uint32_t element, const uint32_t *ids, uint32_t count)
{
    const ecs_element info = family->ecs->elements[element];

    for (uint32_t index = 0; index < count; index++)
        insert(family, &info, ids[index]);
}

void sparse_erase_batch(mu_family *family, uint32_t element, const uint32_t *ids, uint32_t count)
{
    const ecs_element info = family->ecs->elements[element];

    for (uint32_t index = 0; index < count; index++)
        erase(family, &info, ids[index]);
}

void sparse_erase_all(mu_family *family, const ecs_page *page, uint32_t id)
{
    for (uint32_t slots = sparse_slots(page, id, UINT32_MAX); slots; slots &= slots - 1)
        sparse_erase(family, family->ecs->sparse_elements[__builtin_ctz(slots)], id);
}

uint32_t sparse_after(const mu_family *family, uint32_t slot, uint32_t after)
{
    uint64_t start = (uint64_t)family->directory.first_page << ECS_PAGE_SHIFT;
    uint64_t end = family->pools[slot].count ? start + ((uint64_t)family->directory.page_count << ECS_PAGE_SHIFT) : 0;

    end = end < family->next_id ? end : family->next_id;
    for (uint64_t id = after < start ? start : (uint64_t)after + 1; id < end; id = (id | 63) + 1) {
        const ecs_page *page = ecs_page_of(family, (uint32_t)id);

        if (!page || !page->sparse || !((page->sparse->ever >> slot) & 1)) {
            id |= ECS_PAGE_IDS - 1;
            continue;
        }

        uint64_t rest = page->sparse->bits[slot][id % ECS_PAGE_IDS / 64] >> (id % 64);
        if (rest)
            return (uint32_t)id + (uint32_t)__builtin_ctzll(rest);
    }
    return 0;
}

uint32_t mu_sparse_after(const mu_family *family, const mu_element *sparse, uint32_t after)
{
    const ecs_element *info = &family->ecs->elements[ecs_index_of(family->ecs, sparse)];

    return info->storage == MU_SPARSE ? sparse_after(family, info->slot, after) : 0;
}

uint32_t mu_sparse_count(const mu_family *family, const mu_element *sparse)
{
    const ecs_element *info = &family->ecs->elements[ecs_index_of(family->ecs, sparse)];

    return info->storage == MU_SPARSE ? family->pools[info->slot].count : 0;
}
