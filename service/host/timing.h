/* What a world's ticks have cost, in constant space. A zeroed one has seen none. */
#ifndef SERVICE_HOST_TIMING_H
#define SERVICE_HOST_TIMING_H

#include "muster/v1/world.pb-c.h"

/* Buckets are an eighth of a doubling wide, up to 2^40 ns. */
enum {
    TIMING_STEP_BITS = 3,
    TIMING_BUCKETS = 40 << TIMING_STEP_BITS
};

typedef struct timing {
    uint32_t ticks;
    uint32_t overruns;
    int64_t total_ns;
    int64_t longest_ns;
    int64_t latest_ns;
    int64_t previous_ns;
    uint32_t buckets[TIMING_BUCKETS];
} timing;

void timing_add(timing *timing, int64_t tick_ns);

/* All but `processors`. */
void timing_describe(const timing *timing, Pb__World__Timing *description);

#endif
