/* A binary heap of 64-bit numbers, least first, in an array that the caller owns. Put a key above an index or id. */
#ifndef SIM_CORE_HEAP_H
#define SIM_CORE_HEAP_H

#include <stdint.h>

/* The array must have room for one more. */
static inline void heap_push(uint64_t *items, uint32_t *count, uint64_t item)
{
    uint32_t hole = (*count)++;

    for (; hole > 0 && items[(hole - 1) / 2] > item; hole = (hole - 1) / 2)
        items[hole] = items[(hole - 1) / 2];
    items[hole] = item;
}

/* The heap must not be empty. The hole sinks to the bottom first, which needs no branch that is hard to predict. */
static inline uint64_t heap_pop(uint64_t *items, uint32_t *count)
{
    uint64_t least = items[0];
    uint32_t last = --*count;
    uint32_t hole = 0;

    for (uint32_t child = 1; child < last; child = 2 * hole + 1) {
        child += items[child + 1] < items[child];
        items[hole] = items[child];
        hole = child;
    }
    if (hole != last)
        heap_push(items, &hole, items[last]);
    return least;
}

#endif
