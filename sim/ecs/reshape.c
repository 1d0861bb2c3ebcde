/* One entity: reaching its elements, and adding and removing them. */
#include "sim/ecs/internal.h"
#include "sim/ecs/value.h"

bool entity_has(mu_view view, uint32_t element)
{
    const ecs_element *info = &view.family->ecs->elements[element];

    if (info->storage == MU_SPARSE)
        return sparse_has(ecs_page_of(view.family, view.id), info->slot, view.id);
    return view.block && mask_has(&view.block->group->archetype->mask, element);
}

void *entity_value(mu_view view, uint32_t element)
{
    const ecs_element *info = &view.family->ecs->elements[element];

    if (info->storage == MU_FRAGMENT)
        return ecs_view_get(view, (ecs_column){element, info->size});
    if (info->storage == MU_SPARSE)
        return sparse_value(view.family, element, view.id);
    return view.block ? block_value(view.family->ecs, view.block, element, view.row) : NULL;
}

mu_view mu_view_of(const mu_family *family, uint32_t id)
{
    return ecs_view(family, id);
}

void *mu_view_get(mu_view view, const mu_element *element)
{
    return entity_value(view, ecs_index_of(view.family->ecs, element));
}

bool mu_view_has(mu_view view, const mu_element *element)
{
    return entity_has(view, ecs_index_of(view.family->ecs, element));
}

bool mu_alive(const mu_family *family, uint32_t id)
{
    const ecs_page *page = ecs_page_of(family, id);

    return page && page->locations[id % ECS_PAGE_IDS] > ECS_RESERVED;
}

bool mu_has(const mu_family *family, uint32_t id, const mu_element *element)
{
    return mu_view_has(ecs_view(family, id), element);
}

void *mu_get(const mu_family *family, uint32_t id, const mu_element *element)
{
    uint32_t index = ecs_index_of(family->ecs, element);

    if (element->storage == MU_FRAGMENT)
        return ecs_get(family, id, (ecs_column){index, element->layout.size});
    if (element->storage == MU_SPARSE)
        return sparse_value(family, index, id);
    return entity_value(ecs_view(family, id), index);
}

static void move_entity(mu_family *family, mu_view view, ecs_group *to, uint32_t removed)
{
    mu_ecs *ecs = family->ecs;
    ecs_group *from = view.block->group;
    uint32_t one = 1;
    ecs_block *block = block_append(to, &one);

    if (!block)
        return;

    uint32_t row = block->count - 1;
    for (uint32_t index = 0; index < to->archetype->column_count; index++) {
        const ecs_archetype_column *column = &to->archetype->columns[index];
        const void *old = ecs_view_get(view, (ecs_column){column->element, column->size});

        if (old)
            value_move(block_cell(block, column, row), old, column->size);
        else
            value_initialise(&ecs->elements[column->element].def->layout, block_cell(block, column, row));
    }
    if (ecs->elements[removed].owns)
        mu_value_release(ecs->memory, &ecs->elements[removed].def->layout, entity_value(view, removed));
    block_ids(block)[row] = view.id;
    *directory_location(family, view.id) = block_location(block, row);
    block_remove(view.block, view.row);
    group_retire(from);
}

/* The entity has `remove`, if that is given. Neither element is sparse. */
static void reshape_dense(mu_family *family, mu_view view, uint32_t remove, uint32_t add, const void *value)
{
    mu_ecs *ecs = family->ecs;
    const ecs_group *from = view.block->group;
    ecs_mask mask = from->archetype->mask;
    ecs_shared *shared[MU_MAX_SHARED_ELEMENTS];
    ecs_shared *taken = NULL;

    memcpy((void *)shared, (const void *)from->shared, sizeof shared);
    mask_remove(&mask, remove);
    mask_add(&mask, add);
    if (ecs_is_shared(&ecs->elements[remove]))
        shared[ecs->elements[remove].slot] = NULL;
    if (ecs_is_shared(&ecs->elements[add])) {
        taken = shared[ecs->elements[add].slot] = shared_acquire(ecs, add, value);
        if (!taken)
            return;
    }

    ecs_group *to = group_find(family, &mask, shared);
    shared_release(ecs, taken);
    if (to && to != from)
        move_entity(family, view, to, remove);
}

static void reshape(mu_family *family, mu_view view, uint32_t remove, uint32_t add, const void *value)
{
    const ecs_element *elements = family->ecs->elements;

    if (elements[remove].storage == MU_SPARSE) {
        sparse_erase(family, remove, view.id);
        remove = 0;
    }
    if (elements[add].storage == MU_SPARSE) {
        sparse_insert(family, add, view.id);
        add = 0;
    }
    if (remove || add)
        reshape_dense(family, view, remove, add, value);
}

void entity_reshape(mu_family *family, uint32_t id, uint32_t remove, uint32_t add, const void *value)
{
    const ecs_element *added = &family->ecs->elements[add];
    mu_view view = ecs_view(family, id);
    _Alignas(16) char copy[MU_MAX_VALUE_BYTES];

    if (!view.block)
        return;

    /* The value may be another entity's, which the move is about to shift. */
    bool assign = value && added->size && !ecs_is_shared(added);
    if (assign)
        mu_value_copy(family->ecs->memory, &added->def->layout, copy, value);

    bool is_new = add && !entity_has(view, add);
    remove = remove != add && entity_has(view, remove) ? remove : 0;
    reshape(family, view, remove, is_new || (value && ecs_is_shared(added)) ? add : 0, value);
    if (is_new)
        observers_note(family, MU_ON_ADD, add, id);
    if (!assign)
        return;

    void *stored = entity_value(ecs_view(family, id), add);
    mu_value_release(family->ecs->memory, &added->def->layout, stored ? stored : copy);
    if (stored)
        memcpy(stored, copy, added->size);
}

static bool is_quiet_sparse(const mu_family *family, mu_change change, uint32_t element)
{
    return family->ecs->elements[element].storage == MU_SPARSE && !mask_has(&family->watched[change], element);
}

void mu_add_batch(mu_family *family, const uint32_t *ids, uint32_t count, const mu_element *element, const void *value)
{
    uint32_t index = ecs_may_change(family->ecs, "mu_add") ? ecs_register(family->ecs, element) : 0;
    _Alignas(16) char copy[MU_MAX_VALUE_BYTES];

    if (!index)
        return;
    if (!value && is_quiet_sparse(family, MU_ON_ADD, index)) {
        sparse_insert_batch(family, index, ids, count);
        return;
    }

    bool keep = value && count > 1;
    if (keep)
        mu_value_copy(family->ecs->memory, &element->layout, copy, value);
    for (uint32_t at = 0; at < count; at++)
        entity_reshape(family, ids[at], 0, index, keep ? copy : value);
    if (keep)
        mu_value_release(family->ecs->memory, &element->layout, copy);
    observers_finish(family);
}

static __attribute__((noinline)) void *add_one(mu_family *family, uint32_t id, const mu_element *element,
                                               const void *value)
{
    mu_add_batch(family, &id, 1, element, value);
    return mu_get(family, id, element);
}

/* Sparse markers are toggled often enough to earn a short cut. */
void *mu_add(mu_family *family, uint32_t id, const mu_element *element, const void *value)
{
    uint32_t index = ecs_index_of(family->ecs, element);
    ecs_page *page = ecs_page_of(family, id);

    if (element->layout.size || family->ecs->locks || !is_quiet_sparse(family, MU_ON_ADD, index) || !page ||
        !page->sparse)
        return add_one(family, id, element, value);
    if (sparse_can_take(page, family->ecs->elements[index].slot, id))
        sparse_mark(family, page->sparse, family->ecs->elements[index].slot, id);
    return NULL;
}

void mu_remove_batch(mu_family *family, const uint32_t *ids, uint32_t count, const mu_element *element)
{
    uint32_t index = ecs_may_change(family->ecs, "mu_remove") ? ecs_index_of(family->ecs, element) : 0;

    if (!index)
        return;
    if (is_quiet_sparse(family, MU_ON_REMOVE, index)) {
        sparse_erase_batch(family, index, ids, count);
        return;
    }
    for (uint32_t at = 0; at < count; at++)
        observers_note(family, MU_ON_REMOVE, index, ids[at]);
    observers_notify(family);
    for (uint32_t at = 0; at < count; at++)
        entity_reshape(family, ids[at], index, 0, NULL);
    observers_finish(family);
}

void mu_remove(mu_family *family, uint32_t id, const mu_element *element)
{
    mu_remove_batch(family, &id, 1, element);
}

void entity_swap(mu_family *family, uint32_t id, uint32_t from, uint32_t to)
{
    if (from != to && mask_has(&family->watched[MU_ON_REMOVE], from)) {
        observers_note(family, MU_ON_REMOVE, from, id);
        observers_notify(family);
    }
    entity_reshape(family, id, from, to, NULL);
}

void mu_swap(mu_family *family, uint32_t id, const mu_element *from, const mu_element *to)
{
    if (!ecs_may_change(family->ecs, "mu_swap"))
        return;
    entity_swap(family, id, ecs_register(family->ecs, from), ecs_register(family->ecs, to));
    observers_finish(family);
}
