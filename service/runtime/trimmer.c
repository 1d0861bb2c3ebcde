#include "service/runtime/trimmer.h"

#include <malloc.h>

enum {
    SLACK_FRACTION = 64, /* of the memory limit */
    LARGEST_SLACK = 8 << 20,
};

void trimmer_init(trimmer *self, size_t memory_limit)
{
    const size_t slack = memory_limit / SLACK_FRACTION;

    *self = (trimmer){.slack = slack < LARGEST_SLACK ? slack : LARGEST_SLACK};
}

/* A peak that is lost in a race only puts a trim off. */
void trimmer_note_use(trimmer *self, size_t used)
{
    if (used > atomic_load_explicit(&self->peak, memory_order_relaxed))
        atomic_store_explicit(&self->peak, used, memory_order_relaxed);
    if (used > atomic_load_explicit(&self->period_peak, memory_order_relaxed))
        atomic_store_explicit(&self->period_peak, used, memory_order_relaxed);
}

size_t trimmer_resident_bytes(const trimmer *self)
{
    return atomic_load(&self->peak);
}

bool trimmer_has_excess(const trimmer *self, size_t needed)
{
    return trimmer_resident_bytes(self) > needed + self->slack;
}

size_t trimmer_end_period(trimmer *self, size_t used)
{
    return atomic_exchange(&self->period_peak, used);
}

void trimmer_trim(trimmer *self, size_t used)
{
    atomic_store(&self->peak, used);
    malloc_trim(0);
}
