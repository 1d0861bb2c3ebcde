/* Calls to a host that the caller waits for. It needs no test framework, so benchmarks use it too. */
#ifndef TESTS_SUPPORT_CALLS_H
#define TESTS_SUPPORT_CALLS_H

#include <semaphore.h>

#include "service/host/host.h"

typedef struct awaited_call {
    host_call call;
    arena memory;
    sem_t done;
} awaited_call;

static inline void awaited_call_done(host_call *call)
{
    sem_post(&CONTAINER_OF(call, awaited_call, call)->done);
}

/* The caller clears `memory` afterwards. */
static inline host_call *awaited_call_open(awaited_call *self, const char *world)
{
    *self = (awaited_call){.call = {.world = world, .arena = &self->memory, .done = awaited_call_done}};
    sem_init(&self->done, 0, 0);
    return &self->call;
}

static inline mu_code call_await(host_call *call)
{
    sem_t *done = &CONTAINER_OF(call, awaited_call, call)->done;

    sem_wait(done);
    sem_post(done);
    return call->error.code;
}

static inline int call_completions(host_call *call)
{
    int completions = 0;

    sem_getvalue(&CONTAINER_OF(call, awaited_call, call)->done, &completions);
    return completions;
}

static inline bool call_is_done(host_call *call)
{
    sem_t *done = &CONTAINER_OF(call, awaited_call, call)->done;

    return sem_trywait(done) == 0 && sem_post(done) == 0;
}

#endif
