#include "sim/ecs/set.h"

#include "sim/core/memory.h"

static void push(ecs_set *set, ecs_link *link)
{
    ecs_link **bucket = &set->buckets[link->hash & (set->capacity - 1)];

    link->next = *bucket;
    *bucket = link;
    set->count++;
}

static bool grow(mu_memory *memory, ecs_set *set)
{
    ecs_set larger = {.capacity = set->capacity ? set->capacity * 2 : 8};

    larger.buckets = (ecs_link **)mu_allocate(memory, larger.capacity, sizeof(ecs_link *));
    if (!larger.buckets)
        return false;
    for (uint32_t bucket = 0; bucket < set->capacity; bucket++) {
        for (ecs_link *link = set->buckets[bucket], *next; link; link = next) {
            next = link->next;
            push(&larger, link);
        }
    }
    mu_free(memory, (void *)set->buckets);
    *set = larger;
    return true;
}

bool set_insert(mu_memory *memory, ecs_set *set, ecs_link *link, uint64_t hash)
{
    if (set->count == set->capacity && !grow(memory, set))
        return false;
    link->hash = hash;
    push(set, link);
    return true;
}

void set_remove(ecs_set *set, const ecs_link *link)
{
    ecs_link **place = &set->buckets[link->hash & (set->capacity - 1)];

    while (*place != link)
        place = &(*place)->next;
    *place = link->next;
    set->count--;
}
