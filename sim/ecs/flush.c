/* Applying deferred changes. What is deferred during a flush is applied by a further round of the same flush. */
#include <stdlib.h>
#include <string.h>

#include "sim/ecs/deferred.h"

static void apply_create(mu_ecs *ecs, const ecs_change *change)
{
    uint32_t id = change->id ? change->id : entities_reserve(change->family, 1);

    (void)ecs;
    if (id)
        entities_build(change->family, change->builder, id, 1, change->fill, change->data);
}

static void apply_add(mu_ecs *ecs, const ecs_change *change)
{
    uint32_t element = ecs_register(ecs, change->element);

    if (change->swapped)
        entity_swap(change->family, change->id, ecs_register(ecs, change->swapped), element);
    else
        entity_reshape(change->family, change->id, 0, element, change->data);
}

static void apply_set(mu_ecs *ecs, const ecs_change *change)
{
    if (mu_has(change->family, change->id, change->element))
        apply_add(ecs, change);
}

static void apply_link(mu_ecs *ecs, const ecs_change *change)
{
    mu_link(ecs, change->relation, change->id, change->number);
}

static void apply_call(mu_ecs *ecs, const ecs_change *change)
{
    (void)ecs;
    change->function(change->context, change->data);
}

static void apply_signal(mu_ecs *ecs, const ecs_change *change)
{
    (void)ecs;
    mu_signal(change->family, change->id, change->data, change->number);
}

static void apply_unlink(mu_ecs *ecs, const ecs_change *change)
{
    mu_unlink(ecs, change->relation, change->id, change->number);
}

static void announce_remove(mu_ecs *ecs, const ecs_change *change)
{
    observers_note(change->family, MU_ON_REMOVE, ecs_index_of(ecs, change->element), change->id);
}

static void apply_remove(mu_ecs *ecs, const ecs_change *change)
{
    entity_reshape(change->family, change->id, ecs_index_of(ecs, change->element), 0, NULL);
}

static void apply_destroy(mu_ecs *ecs, const ecs_change *change)
{
    LIST_PUSH(ecs->memory, &change->family->doomed, change->id);
}

typedef void change_function(mu_ecs *ecs, const ecs_change *change);

static const struct {
    change_function *announce; /* for observers that must hear beforehand */
    change_function *apply;
    bool in_any_order;
} STAGES[STAGE_COUNT] = {
    [STAGE_CREATE] = {.apply = apply_create},
    [STAGE_ADD] = {.apply = apply_add},
    [STAGE_SET] = {.apply = apply_set},
    [STAGE_LINK] = {.apply = apply_link},
    [STAGE_CALL] = {.apply = apply_call},
    [STAGE_SIGNAL] = {.apply = apply_signal},
    [STAGE_UNLINK] = {.apply = apply_unlink},
    [STAGE_REMOVE] = {.announce = announce_remove, .apply = apply_remove},
    [STAGE_DESTROY] = {.apply = apply_destroy, .in_any_order = true},
};

static int by_order(const void *one, const void *other)
{
    const ecs_change *left = one;
    const ecs_change *right = other;

    if (left->order != right->order)
        return left->order < right->order ? -1 : 1;
    return (left->sequence > right->sequence) - (left->sequence < right->sequence);
}

static void put_in_order(ecs_change *changes, uint32_t count)
{
    for (uint32_t index = 1; index < count; index++) {
        if (by_order(&changes[index - 1], &changes[index]) > 0) {
            qsort(changes, count, sizeof *changes, by_order);
            return;
        }
    }
}

static void apply_each(mu_ecs *ecs, change_function *function, const ecs_change *changes, uint32_t count)
{
    for (uint32_t index = 0; index < count && !memory_failed(ecs->memory); index++)
        function(ecs, &changes[index]);
    for (uint32_t index = 0; index < ecs->family_count; index++)
        observers_notify(ecs->families[index]);
}

/* Moves all the waiting changes into one list, stage by stage. `ends` gets where each stage ends. */
static bool gather(mu_ecs *ecs, ecs_change_list *round, uint32_t ends[STAGE_COUNT])
{
    uint32_t counts[STAGE_COUNT] = {0};
    uint32_t total = 0;

    for (const ecs_buffer *buffer = ecs->buffers; buffer < ecs->buffers + ecs->workers; buffer++) {
        for (uint32_t index = 0; index < buffer->changes.count; index++)
            counts[buffer->changes.items[index].stage]++;
    }
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        ends[stage] = total;
        total += counts[stage];
    }
    if (total == 0 || !LIST_RESERVE(ecs->memory, round, total))
        return false;
    for (ecs_buffer *buffer = ecs->buffers; buffer < ecs->buffers + ecs->workers; buffer++) {
        for (uint32_t index = 0; index < buffer->changes.count; index++)
            round->items[ends[buffer->changes.items[index].stage]++] = buffer->changes.items[index];
        buffer->changes.count = 0;
    }
    round->count = total;
    return true;
}

static void apply_round(mu_ecs *ecs, const ecs_change_list *round, const uint32_t ends[STAGE_COUNT])
{
    for (uint32_t stage = 0, first = 0; stage < STAGE_COUNT; first = ends[stage++]) {
        ecs_change *changes = round->items + first;
        uint32_t count = ends[stage] - first;

        if (count == 0)
            continue;
        if (!STAGES[stage].in_any_order)
            put_in_order(changes, count);
        if (STAGES[stage].announce)
            apply_each(ecs, STAGES[stage].announce, changes, count);
        apply_each(ecs, STAGES[stage].apply, changes, count);
    }
    entities_destroy_doomed(ecs);
    changes_release(ecs, round);
}

static void report_loop(mu_ecs *ecs)
{
    if (ecs->last_observer)
        ecs_misuse(ecs, "observer \"%s\" is in a loop: changes were still causing changes after %d rounds",
                   ecs->last_observer, MU_MAX_OBSERVER_DEPTH);
    else
        ecs_misuse(ecs, "deferred calls are in a loop: they were still deferring changes after %d rounds",
                   MU_MAX_OBSERVER_DEPTH);
}

void mu_ecs_flush(mu_ecs *ecs)
{
    if (ecs->flushing || !ecs_may_change(ecs, "mu_ecs_flush") ||
        atomic_load_explicit(&ecs->deferred, memory_order_relaxed) == 0)
        return;

    ecs_change_list round = {0};
    uint32_t ends[STAGE_COUNT];
    ecs->flushing = true;
    for (int depth = 0; gather(ecs, &round, ends); depth++) {
        if (depth == MU_MAX_OBSERVER_DEPTH) {
            report_loop(ecs);
            changes_release(ecs, &round);
            break;
        }
        apply_round(ecs, &round, ends);
    }
    LIST_FREE(ecs->memory, &round);
    buffers_reset(ecs);
    ecs->flushing = false;
    ecs->last_observer = NULL;
}
