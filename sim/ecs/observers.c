/* Observers. Changes are noted as they happen, and each observer then hears of a whole batch at once. */
#include "sim/core/sort.h"
#include "sim/ecs/internal.h"

void ecs_sort_ids(mu_memory *memory, id_list *ids)
{
    uint32_t sorted = 1;

    while (sorted < ids->count && ids->items[sorted - 1] < ids->items[sorted])
        sorted++;
    if (sorted >= ids->count || !LIST_RESERVE(memory, ids, (size_t)ids->count * 2))
        return;
    sort_u32(ids->items, ids->items + ids->count, ids->count);

    uint32_t kept = 1;
    for (uint32_t index = 1; index < ids->count; index++) {
        if (ids->items[index] != ids->items[kept - 1])
            ids->items[kept++] = ids->items[index];
    }
    ids->count = kept;
}

void mu_ecs_add_observer(mu_ecs *ecs, const mu_observer_def *def)
{
    ecs_observer observer = {def->name ? def->name : "", def->change, {{0}}, def->notify, def->context, {0}};
    bool of_elements = def->change == MU_ON_ADD || def->change == MU_ON_REMOVE;

    if (!ecs_may_change(ecs, "mu_ecs_add_observer"))
        return;
    ecs_register_all(ecs, def->elements, &observer.elements);
    if (!def->family || !def->notify || (of_elements && !def->elements[0])) {
        ecs_misuse(ecs, "observer \"%s\" needs a family, a function and, to hear of adding or removing, an element",
                   observer.name);
        return;
    }
    if (of_elements)
        mask_join(&def->family->watched[def->change], &observer.elements);
    LIST_PUSH(ecs->memory, &def->family->observers, observer);
}

void observers_note_life(mu_family *family, mu_change change, const ecs_mask *elements, uint32_t first_id,
                         uint32_t count)
{
    mu_change implied = change == MU_ON_CREATE ? MU_ON_ADD : MU_ON_REMOVE;

    for (uint32_t index = 0; index < family->observers.count; index++) {
        ecs_observer *observer = &family->observers.items[index];
        id_list *pending = &observer->pending;

        if ((observer->change != change && observer->change != implied) ||
            !(mask_empty(&observer->elements) || mask_meets(&observer->elements, elements)))
            continue;
        for (uint32_t id = first_id; id - first_id < count; id++)
            LIST_PUSH(family->ecs->memory, pending, id);
    }
}

void observers_note(mu_family *family, mu_change change, uint32_t element, uint32_t id)
{
    if (!mask_has(&family->watched[change], element) || !entity_has(ecs_view(family, id), element))
        return;
    for (uint32_t index = 0; index < family->observers.count; index++) {
        ecs_observer *observer = &family->observers.items[index];

        if (observer->change == change && mask_has(&observer->elements, element))
            LIST_PUSH(family->ecs->memory, &observer->pending, id);
    }
}

static void notify(mu_ecs *ecs, ecs_observer *observer)
{
    enum {
        KEPT_IDS = 1024
    };
    unsigned deferred = atomic_load_explicit(&ecs->deferred, memory_order_relaxed);

    ecs_sort_ids(ecs->memory, &observer->pending);
    ecs->locks++;
    observer->notify(observer->context, observer->pending.items, observer->pending.count);
    ecs->locks--;
    observer->pending.count = 0;
    if (observer->pending.capacity > KEPT_IDS)
        LIST_FREE(ecs->memory, &observer->pending);
    if (atomic_load_explicit(&ecs->deferred, memory_order_relaxed) != deferred)
        ecs->last_observer = observer->name;
}

void observers_notify(mu_family *family)
{
    for (uint32_t index = 0; index < family->observers.count; index++) {
        if (family->observers.items[index].pending.count && !memory_failed(family->ecs->memory))
            notify(family->ecs, &family->observers.items[index]);
    }
}

void observers_finish(mu_family *family)
{
    observers_notify(family);
    if (family->ecs->last_observer)
        mu_ecs_flush(family->ecs);
}
