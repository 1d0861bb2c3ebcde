/* What the engine borrows from the program around it. It starts no thread and reads no clock of its own. */
#ifndef MUSTER_HOST_H
#define MUSTER_HOST_H

#include <stddef.h>
#include <stdint.h>

#include "muster/status.h"

/* One of the tasks of a parallel-for. `worker` is below the host's `workers`, and no two tasks of the same
 * parallel-for that run at once have the same. */
typedef void mu_task(void *context, uint32_t index, uint32_t worker);

/* A zeroed host is valid: everything runs on the calling thread, and nothing is timed. No result depends on it. */
typedef struct mu_host {
    void *context;
    uint32_t workers;

    /* Runs task(task_context, index, worker) for each index below `count`, in any order, and returns when all have. */
    void (*parallel_for)(void *context, uint32_t count, mu_task *task, void *task_context);

    /* A steady clock, used for timings alone. */
    uint64_t (*nanoseconds)(void *context);

    uint64_t reserved[2];
} mu_host;

/* A world's memory account. Any thread may use it. An allocation that fails returns NULL and is remembered: the caller
 * need only stop safely, and the world then reports itself broken. */
typedef struct mu_memory mu_memory;

/* An account of your own, for mu_ecs_create; a world's comes from mu_ecs_memory. `limit` is in bytes, and 0 is none.
 * Free its blocks before you destroy it. */
MU_API mu_memory *mu_memory_create(size_t limit);
MU_API void mu_memory_destroy(mu_memory *memory);

/* `count` zeroed items of `size` bytes, aligned to 16. */
MU_API void *mu_allocate(mu_memory *memory, size_t count, size_t size);

/* Keeps the contents, and does not zero what it adds. `block` may be NULL. On failure the old block stays valid. */
MU_API void *mu_reallocate(mu_memory *memory, void *block, size_t count, size_t size);

MU_API void mu_free(mu_memory *memory, void *block);

#endif
