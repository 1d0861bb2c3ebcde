/* Linear probing, at most half full. Removal shifts later keys back, so there are no tombstones. */
#include "sim/core/table.h"

#include <string.h>

#include "sim/core/random.h"

enum {
    SMALLEST_CAPACITY = 16
};

struct __attribute__((packed, aligned(4))) table_slot {
    uint64_t key;
    uint32_t value;
};

static uint32_t home_of(const table *table, uint64_t key)
{
    return (uint32_t)random_mix(key) & (table->capacity - 1);
}

/* The key's slot, or the empty one where it would go. */
static uint32_t find(const table *table, uint64_t key)
{
    uint32_t at = home_of(table, key);
    while (table->slots[at].value != TABLE_ABSENT && table->slots[at].key != key)
        at = (at + 1) & (table->capacity - 1);
    return at;
}

uint32_t table_get(const table *table, uint64_t key)
{
    return table->count == 0 ? TABLE_ABSENT : table->slots[find(table, key)].value;
}

bool table_reserve(mu_memory *memory, table *table, size_t count)
{
    if (count * 2 <= table->capacity)
        return true;
    size_t capacity = SMALLEST_CAPACITY;
    while (capacity < count * 2)
        capacity *= 2;
    struct table grown = {mu_reallocate(memory, NULL, capacity > UINT32_MAX ? SIZE_MAX : capacity, sizeof *grown.slots),
                          table->count, (uint32_t)capacity};
    if (grown.slots == NULL)
        return false;
    memset(grown.slots, 0xff, capacity * sizeof *grown.slots);
    for (uint32_t at = 0; at < table->capacity; at++) {
        if (table->slots[at].value != TABLE_ABSENT)
            grown.slots[find(&grown, table->slots[at].key)] = table->slots[at];
    }
    mu_free(memory, table->slots);
    *table = grown;
    return true;
}

bool table_put(mu_memory *memory, table *table, uint64_t key, uint32_t value)
{
    if (!table_reserve(memory, table, (size_t)table->count + 1))
        return false;
    struct table_slot *slot = &table->slots[find(table, key)];
    table->count += slot->value == TABLE_ABSENT;
    *slot = (struct table_slot){key, value};
    return true;
}

void table_remove(table *table, uint64_t key)
{
    if (table_get(table, key) == TABLE_ABSENT)
        return;
    uint32_t mask = table->capacity - 1;
    uint32_t hole = find(table, key);
    for (uint32_t at = (hole + 1) & mask; table->slots[at].value != TABLE_ABSENT; at = (at + 1) & mask) {
        if (((at - home_of(table, table->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            table->slots[hole] = table->slots[at];
            hole = at;
        }
    }
    table->slots[hole].value = TABLE_ABSENT;
    table->count--;
}

void table_clear(table *table)
{
    if (table->count > 0)
        memset(table->slots, 0xff, table->capacity * sizeof *table->slots);
    table->count = 0;
}

void table_free(mu_memory *memory, table *table)
{
    mu_free(memory, table->slots);
    *table = (struct table){0};
}
