/* Decides when malloc's free pages are worth giving back to the system. malloc keeps what is freed, so the most that
 * has been in use since the last trim is about what it has resident. Any thread may call these, with no lock. */
#ifndef SERVICE_RUNTIME_TRIMMER_H
#define SERVICE_RUNTIME_TRIMMER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct trimmer {
    size_t slack;              /* fewer free bytes are not worth giving back */
    atomic_size_t peak;        /* since the last trim */
    atomic_size_t period_peak; /* since the last trimmer_end_period */
} trimmer;

void trimmer_init(trimmer *self, size_t memory_limit);

/* For whenever the bytes in use have grown. */
void trimmer_note_use(trimmer *self, size_t used);

size_t trimmer_resident_bytes(const trimmer *self);

/* Whether malloc has much more resident than it needs for this many bytes. */
bool trimmer_has_excess(const trimmer *self, size_t needed);

/* Starts a new period, and returns the most that was in use in the one that has ended. */
size_t trimmer_end_period(trimmer *self, size_t used);

/* It can take some milliseconds. */
void trimmer_trim(trimmer *self, size_t used);

#endif
