/*
 * A map from reservation keys to 32-bit values. A zeroed one is empty. Agents with nearby ids share a page, so going
 * through an army touches little memory, where a hash table would miss the cache at every step.
 */
#ifndef SIM_TACTICS_KEY_MAP_H
#define SIM_TACTICS_KEY_MAP_H

#include "sim/core/list.h"
#include "sim/core/table.h"

enum {
    KEY_PAGE_SIZE = 32
};

typedef struct key_page {
    uint32_t values[KEY_PAGE_SIZE];
    uint32_t count;
} key_page;

typedef struct key_map {
    table index; /* an agent's page, or a cell's value */
    LIST(key_page) pages;
    id_list free_pages;
    uint32_t count;
} key_map;

/* TABLE_ABSENT for a key that it lacks. */
static inline uint32_t key_map_get(const key_map *map, uint64_t key)
{
    if (key > UINT32_MAX)
        return table_get(&map->index, key);

    uint32_t page = table_get(&map->index, key / KEY_PAGE_SIZE);
    return page != TABLE_ABSENT ? map->pages.items[page].values[key % KEY_PAGE_SIZE] : TABLE_ABSENT;
}

/* The key must be new. False when memory runs out. */
bool key_map_add(mu_memory *memory, key_map *map, uint64_t key, uint32_t value);

/* The key must be there. */
void key_map_remove(mu_memory *memory, key_map *map, uint64_t key);

void key_map_free(mu_memory *memory, key_map *map);

#endif
