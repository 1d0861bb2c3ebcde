/* Sets of elements, by their index in one ECS. */
#ifndef SIM_ECS_MASK_H
#define SIM_ECS_MASK_H

#include "muster/ecs.h"

enum {
    ECS_MASK_WORDS = MU_MAX_ELEMENTS / 64
};

typedef struct ecs_mask {
    uint64_t words[ECS_MASK_WORDS];
} ecs_mask;

static inline bool mask_has(const ecs_mask *mask, uint32_t element)
{
    return (mask->words[element / 64] >> (element % 64)) & 1;
}

/* Element zero stands for none, and is in no set. */
static inline void mask_add(ecs_mask *mask, uint32_t element)
{
    mask->words[element / 64] |= (uint64_t)(element != 0) << (element % 64);
}

static inline void mask_remove(ecs_mask *mask, uint32_t element)
{
    mask->words[element / 64] &= ~(UINT64_C(1) << (element % 64));
}

static inline void mask_join(ecs_mask *mask, const ecs_mask *other)
{
    for (int word = 0; word < ECS_MASK_WORDS; word++)
        mask->words[word] |= other->words[word];
}

static inline bool mask_meets(const ecs_mask *mask, const ecs_mask *other)
{
    uint64_t common = 0;

    for (int word = 0; word < ECS_MASK_WORDS; word++)
        common |= mask->words[word] & other->words[word];
    return common != 0;
}

static inline bool mask_covers(const ecs_mask *mask, const ecs_mask *part)
{
    uint64_t missing = 0;

    for (int word = 0; word < ECS_MASK_WORDS; word++)
        missing |= part->words[word] & ~mask->words[word];
    return missing == 0;
}

static inline bool mask_empty(const ecs_mask *mask)
{
    return !mask_meets(mask, mask);
}

/* The lowest element above `after`, or zero. */
static inline uint32_t mask_after(const ecs_mask *mask, uint32_t after)
{
    for (uint32_t from = after + 1; from < MU_MAX_ELEMENTS; from = (from | 63) + 1) {
        uint64_t rest = mask->words[from / 64] >> (from % 64);

        if (rest)
            return from + (uint32_t)__builtin_ctzll(rest);
    }
    return 0;
}

#endif
