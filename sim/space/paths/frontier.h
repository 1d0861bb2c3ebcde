/* The queue of a best-first search: node numbers by score. Of equal scores the newest comes first. */
#ifndef SIM_SPACE_PATHS_FRONTIER_H
#define SIM_SPACE_PATHS_FRONTIER_H

#include "sim/core/heap.h"
#include "sim/core/list.h"
#include "sim/core/sort.h"

typedef LIST(uint64_t) frontier;

/* A node whose score improves is pushed again; whoever pops it later passes over it. */
static inline void frontier_push(mu_memory *memory, frontier *queue, float score, uint32_t node)
{
    if (LIST_RESERVE(memory, queue, (size_t)queue->count + 1))
        heap_push(queue->items, &queue->count, (uint64_t)sort_key_of_float(score) << 32 | (uint32_t)~node);
}

/* The queue must not be empty. */
static inline uint32_t frontier_pop(frontier *queue)
{
    return ~(uint32_t)heap_pop(queue->items, &queue->count);
}

#endif
