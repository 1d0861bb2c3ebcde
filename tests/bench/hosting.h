/* A host on a real store, for benchmarks. A call that fails ends the run. */
#ifndef TESTS_BENCH_HOSTING_H
#define TESTS_BENCH_HOSTING_H

#include "tests/support/calls.h"

typedef struct hosting {
    char folder[64];
    char path[96];
    host_options options;
    host *host;
    arena arena; /* for the benchmark's own use */
} hosting;

/* On a new SQLite file under /var/tmp, which is on a disk where /tmp may not be. */
void hosting_open(hosting *self);
void hosting_close(hosting *self);

/* Armies that fight for ever, since their blows do no harm, so that a tick costs the same at any age. */
Pb__Scenario *hosting_endless_battle(hosting *self, const char *id, uint32_t agents);

void hosting_create(hosting *self, const Pb__Scenario *scenario);
void hosting_step(hosting *self, const char *id, uint32_t ticks);
void hosting_resume(hosting *self, const char *id, float speed);

/* Read from the list, which does not disturb the world. */
uint32_t hosting_tick(hosting *self, const char *id);

typedef struct hosting_usage {
    double seconds;
    double cpu_seconds; /* of the whole process */
    double ticks;       /* of all worlds */
} hosting_usage;

/* Leaves the worlds to themselves for so long. */
hosting_usage hosting_watch(hosting *self, double seconds);

/* A fleet is the worlds "NAME0", "NAME1" and so on. */
const char *hosting_name(hosting *self, const char *fleet, int index);

/* Resumes a paused fleet, watches it, and pauses it. */
hosting_usage hosting_run(hosting *self, const char *fleet, int count, double seconds);

#endif
