#include "sim/tactics/key_map.h"

static uint32_t open_page(mu_memory *memory, key_map *map, uint64_t number)
{
    if (map->free_pages.count == 0 && !LIST_PUSH(memory, &map->pages, (key_page){0}))
        return TABLE_ABSENT;

    uint32_t page = map->free_pages.count > 0 ? map->free_pages.items[--map->free_pages.count] : map->pages.count - 1;
    memset(map->pages.items[page].values, 0xff, sizeof map->pages.items[page].values);
    return table_put(memory, &map->index, number, page) ? page : TABLE_ABSENT;
}

bool key_map_add(mu_memory *memory, key_map *map, uint64_t key, uint32_t value)
{
    map->count++;
    if (key > UINT32_MAX)
        return table_put(memory, &map->index, key, value);

    uint32_t page = table_get(&map->index, key / KEY_PAGE_SIZE);
    if (page == TABLE_ABSENT && (page = open_page(memory, map, key / KEY_PAGE_SIZE)) == TABLE_ABSENT)
        return false;
    map->pages.items[page].values[key % KEY_PAGE_SIZE] = value;
    map->pages.items[page].count++;
    return true;
}

void key_map_remove(mu_memory *memory, key_map *map, uint64_t key)
{
    map->count--;
    if (key > UINT32_MAX) {
        table_remove(&map->index, key);
        return;
    }
    uint32_t page = table_get(&map->index, key / KEY_PAGE_SIZE);
    map->pages.items[page].values[key % KEY_PAGE_SIZE] = TABLE_ABSENT;
    if (--map->pages.items[page].count == 0) {
        table_remove(&map->index, key / KEY_PAGE_SIZE);
        LIST_PUSH(memory, &map->free_pages, page);
    }
}

void key_map_free(mu_memory *memory, key_map *map)
{
    table_free(memory, &map->index);
    LIST_FREE(memory, &map->pages);
    LIST_FREE(memory, &map->free_pages);
}
