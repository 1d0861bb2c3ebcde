/* A hash map from any 64-bit key to a 32-bit value, in a world's memory. A zeroed one is empty.
 * It cannot be iterated, so its order never reaches a result. */
#ifndef SIM_CORE_TABLE_H
#define SIM_CORE_TABLE_H

#include "sim/core/memory.h"

/* What a missing key gives. It cannot be stored. */
#define TABLE_ABSENT UINT32_MAX

typedef struct table {
    struct table_slot *slots;
    uint32_t count;
    uint32_t capacity;
} table;

uint32_t table_get(const table *table, uint64_t key);

/* Adds or replaces. False when memory runs out. */
bool table_put(mu_memory *memory, table *table, uint64_t key, uint32_t value);

/* Makes room for `count` keys in all. */
bool table_reserve(mu_memory *memory, table *table, size_t count);

void table_remove(table *table, uint64_t key);

/* Empties it, and keeps its memory. */
void table_clear(table *table);
void table_free(mu_memory *memory, table *table);

#endif
