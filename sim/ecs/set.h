/* A hash set of structs that begin with an ecs_link. It owns its buckets only; callers compare the candidates. */
#ifndef SIM_ECS_SET_H
#define SIM_ECS_SET_H

#include "muster/ecs.h"

typedef struct ecs_link {
    struct ecs_link *next;
    uint64_t hash;
} ecs_link;

typedef struct ecs_set {
    ecs_link **buckets;
    uint32_t capacity;
    uint32_t count;
} ecs_set;

/* The chain that holds every member with this hash, among others. */
static inline ecs_link *set_chain(const ecs_set *set, uint64_t hash)
{
    return set->capacity ? set->buckets[hash & (set->capacity - 1)] : NULL;
}

bool set_insert(mu_memory *memory, ecs_set *set, ecs_link *link, uint64_t hash);
void set_remove(ecs_set *set, const ecs_link *link);

#endif
