/* Random numbers with no state: each is a function of the world's seed, an id, a tick and a purpose. So every agent has
 * its own stream, there is nothing to save, and reading one disturbs no other. */
#ifndef SIM_CORE_RANDOM_H
#define SIM_CORE_RANDOM_H

#include <stdint.h>

/* A purpose is four letters that no other draw uses: RANDOM_PURPOSE('c', 'r', 'i', 't'). */
#define RANDOM_PURPOSE(a, b, c, d) ((uint32_t)(a) << 24 | (uint32_t)(b) << 16 | (uint32_t)(c) << 8 | (uint32_t)(d))

/* A one-to-one scramble, with the constants of SplitMix64. */
static inline uint64_t random_mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

static inline uint64_t random_bits(uint64_t seed, uint32_t id, uint32_t tick, uint32_t purpose)
{
    uint64_t stream = random_mix(seed + 0x9e3779b97f4a7c15U * ((uint64_t)purpose + 1));
    return random_mix(stream + random_mix((uint64_t)id << 32 | tick));
}

/* From 0 up to, but not including, 1. It uses the top 24 bits, so `bits << 24` gives a second, unrelated number. */
static inline float random_unit(uint64_t bits)
{
    return (float)(bits >> 40) * 0x1p-24f;
}

static inline float random_between(uint64_t bits, float low, float high)
{
    return low + (high - low) * random_unit(bits);
}

static inline uint32_t random_below(uint64_t bits, uint32_t bound)
{
    return (uint32_t)((bits >> 32) * bound >> 32);
}

/* A plain sequence, for shuffles and tests: advances `state` and returns the next bits. */
static inline uint64_t random_next(uint64_t *state)
{
    *state += 0x9e3779b97f4a7c15U;
    return random_mix(*state);
}

#endif
