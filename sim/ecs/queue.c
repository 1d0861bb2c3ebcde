/* Queueing deferred changes, from any worker. */
#include <string.h>

#include "sim/ecs/deferred.h"

enum {
    FIRST_PAGE_BYTES = 512,
    LARGEST_PAGE_BYTES = 64 << 10,
    KEPT_CHANGES = 4096
};

bool deferred_create(mu_ecs *ecs)
{
    ecs->buffers = mu_allocate(ecs->memory, ecs->workers, sizeof *ecs->buffers);
    return ecs->buffers != NULL;
}

void changes_release(mu_ecs *ecs, const ecs_change_list *changes)
{
    for (uint32_t index = 0; index < changes->count; index++) {
        const ecs_change *change = &changes->items[index];

        if (change->data && (change->stage == STAGE_ADD || change->stage == STAGE_SET))
            mu_value_release(ecs->memory, &change->element->layout, change->data);
    }
}

void buffers_reset(mu_ecs *ecs)
{
    for (uint32_t worker = 0; worker < ecs->workers; worker++) {
        ecs_buffer *buffer = &ecs->buffers[worker];

        changes_release(ecs, &buffer->changes);
        buffer->changes.count = 0;
        if (buffer->changes.capacity > KEPT_CHANGES)
            LIST_FREE(ecs->memory, &buffer->changes);
        while (buffer->pages && buffer->pages->next) {
            ecs_data_page *older = buffer->pages->next;

            buffer->pages->next = older->next;
            mu_free(ecs->memory, older);
        }
        if (buffer->pages)
            buffer->pages->used = 0;
    }
    atomic_store_explicit(&ecs->deferred, 0, memory_order_relaxed);
}

void deferred_free(mu_ecs *ecs)
{
    buffers_reset(ecs);
    for (uint32_t worker = 0; worker < ecs->workers; worker++) {
        LIST_FREE(ecs->memory, &ecs->buffers[worker].changes);
        mu_free(ecs->memory, ecs->buffers[worker].pages);
    }
    mu_free(ecs->memory, ecs->buffers);
}

static void *take_data(mu_memory *memory, ecs_buffer *buffer, uint32_t size)
{
    ecs_data_page *page = buffer->pages;

    size = ecs_aligned(size);
    if (!page || page->size - page->used < size) {
        uint32_t room = !page                             ? FIRST_PAGE_BYTES
                        : page->size < LARGEST_PAGE_BYTES ? page->size * 2
                                                          : LARGEST_PAGE_BYTES;

        room = room < size ? size : room;
        page = mu_reallocate(memory, NULL, 1, sizeof *page + room);
        if (!page)
            return NULL;
        page->next = buffer->pages;
        page->used = 0;
        page->size = room;
        buffer->pages = page;
    }
    page->used += size;
    return page->bytes + page->used - size;
}

/* Returns the change's own copy of the data. */
static void *push(mu_queue queue, ecs_change change, const void *data, uint32_t size)
{
    mu_ecs *ecs = queue.ecs;

    if (queue.worker >= ecs->workers) {
        ecs_misuse(ecs, "a change was queued for worker %u, but there are %u", queue.worker, ecs->workers);
        return NULL;
    }

    ecs_buffer *buffer = &ecs->buffers[queue.worker];
    if (data && size) {
        change.data = take_data(ecs->memory, buffer, size);
        if (!change.data)
            return NULL;
        memcpy(change.data, data, size);
    }
    change.order = queue.order;
    change.sequence = atomic_fetch_add_explicit(&ecs->deferred, 1, memory_order_relaxed);
    return LIST_PUSH(ecs->memory, &buffer->changes, change) ? change.data : NULL;
}

static void push_value(mu_queue queue, ecs_change change, const void *value)
{
    void *copy = push(queue, change, value, change.element->layout.size);

    if (copy)
        mu_value_copy(queue.ecs->memory, &change.element->layout, copy, value);
}

mu_queue mu_chunk_queue(const mu_chunk *chunk, uint32_t row)
{
    mu_ecs *ecs = chunk->family->ecs;

    return (mu_queue){ecs, chunk->worker,
                      (uint64_t)(chunk->query ? chunk->query->pass : ecs->pass) << 32 | chunk->ids[row]};
}

mu_queue mu_ecs_queue(mu_ecs *ecs, uint32_t worker, uint32_t source)
{
    return (mu_queue){ecs, worker, (uint64_t)ecs->pass << 32 | source};
}

void mu_queue_create(mu_queue queue, mu_family *family, const mu_builder *builder, mu_chunk_function *fill,
                     const void *data, uint32_t size)
{
    push(queue, (ecs_change){.stage = STAGE_CREATE, .family = family, .builder = builder, .fill = fill}, data, size);
}

void mu_queue_build(mu_queue queue, mu_family *family, uint32_t reserved_id, const mu_builder *builder)
{
    if (reserved_id)
        push(queue, (ecs_change){.stage = STAGE_CREATE, .family = family, .id = reserved_id, .builder = builder}, NULL,
             0);
}

void mu_queue_add(mu_queue queue, mu_family *family, uint32_t id, const mu_element *element, const void *value)
{
    push_value(queue, (ecs_change){.stage = STAGE_ADD, .family = family, .id = id, .element = element}, value);
}

void mu_queue_swap(mu_queue queue, mu_family *family, uint32_t id, const mu_element *from, const mu_element *to)
{
    push(queue, (ecs_change){.stage = STAGE_ADD, .family = family, .id = id, .element = to, .swapped = from}, NULL, 0);
}

void mu_queue_set(mu_queue queue, mu_family *family, uint32_t id, const mu_element *element, const void *value)
{
    push_value(queue, (ecs_change){.stage = STAGE_SET, .family = family, .id = id, .element = element}, value);
}

void mu_queue_remove(mu_queue queue, mu_family *family, uint32_t id, const mu_element *element)
{
    push(queue, (ecs_change){.stage = STAGE_REMOVE, .family = family, .id = id, .element = element}, NULL, 0);
}

void mu_queue_destroy(mu_queue queue, mu_family *family, uint32_t id)
{
    push(queue, (ecs_change){.stage = STAGE_DESTROY, .family = family, .id = id}, NULL, 0);
}

void mu_queue_call(mu_queue queue, mu_deferred_function *function, void *context, const void *data, uint32_t size)
{
    push(queue, (ecs_change){.stage = STAGE_CALL, .function = function, .context = context}, data, size);
}

void mu_queue_link(mu_queue queue, const mu_relation *relation, uint32_t source, uint32_t target)
{
    push(queue, (ecs_change){.stage = STAGE_LINK, .id = source, .number = target, .relation = relation}, NULL, 0);
}

void mu_queue_unlink(mu_queue queue, const mu_relation *relation, uint32_t source, uint32_t target)
{
    push(queue, (ecs_change){.stage = STAGE_UNLINK, .id = source, .number = target, .relation = relation}, NULL, 0);
}

void mu_queue_signal(mu_queue queue, mu_family *family, uint32_t id, const char *name, uint32_t delay_ticks)
{
    push(queue, (ecs_change){.stage = STAGE_SIGNAL, .family = family, .id = id, .number = delay_ticks}, name,
         (uint32_t)strlen(name) + 1);
}

void mu_defer_add(mu_chunk *chunk, uint32_t row, const mu_element *element, const void *value)
{
    mu_queue_add(mu_chunk_queue(chunk, row), chunk->family, chunk->ids[row], element, value);
}

void mu_defer_remove(mu_chunk *chunk, uint32_t row, const mu_element *element)
{
    mu_queue_remove(mu_chunk_queue(chunk, row), chunk->family, chunk->ids[row], element);
}

void mu_defer_destroy(mu_chunk *chunk, uint32_t row)
{
    mu_queue_destroy(mu_chunk_queue(chunk, row), chunk->family, chunk->ids[row]);
}
