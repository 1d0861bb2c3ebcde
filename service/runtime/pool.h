/* Worker threads that run tasks, now or at a given time, and help with each other's parallel loops.
 *
 * No task can keep the others waiting, whatever it turns out to cost:
 *
 * - A task runs in a slot. There are `threads` slots for any work, and one more for quick tasks alone.
 * - Waiting tasks get slots in a fair order (fair_queue.h), by the time that they and their shares have used.
 * - A supervisor thread looks on while any task waits. It counts a quick task that overruns as heavy, and asks a heavy
 *   one that has had its turn to give way.
 * - A task gives way in pool_yield: its thread sleeps, and another thread takes the slot. One that never yields loses
 *   its slot all the same, and shares the processors as the system sees fit.
 *
 * So a started task keeps its thread to its end, and spare threads come and go as they are needed. Every function may
 * be called from any thread. */
#ifndef SERVICE_RUNTIME_POOL_H
#define SERVICE_RUNTIME_POOL_H

#include "muster/host.h"
#include "muster/status.h"
#include "service/runtime/fair_queue.h"

enum {
    POOL_MAX_THREADS = 64,
    POOL_MAX_WORKERS = 1024, /* spare ones included; with so many tasks under way, further ones wait */
    POOL_SHARE_BACKLOG = 16, /* a share's heavy tasks wait while it has this many more under way than `threads` */
};

/* A task that runs for longer than this is heavy. */
#define POOL_QUICK_NS (4 * MILLISECOND_NS)

typedef struct pool pool;

/* Who is charged for a task's time: a token, or a world. Shares that want more than there is get equal time. */
typedef struct pool_share pool_share;

/* Where a task starts. A wrong weight costs a few milliseconds, so use what the same work took last time. */
typedef enum pool_weight {
    POOL_QUICK,
    POOL_HEAVY,
} pool_weight;

/* Embed one, zeroed, in whatever it works on, and set `run`. It is posted once at a time; from the moment that `run` is
 * called the pool does not touch it, so `run` may post it again or free it. */
typedef struct pool_task {
    void (*run)(struct pool_task *task);
    pool_share *share; /* NULL for the server's own. Change it only while the task is not posted */

    /* The pool's own. */
    fair_entry entry;
    bool timed;
} pool_task;

/* The processors that this process may use, by its affinity and its cgroup's quota. */
unsigned pool_default_threads(void);

/* `threads` is from 1 to POOL_MAX_THREADS, or 0 for the default. Workers inherit the caller's signal mask. */
pool *pool_create(unsigned threads, mu_error *error);

/* Runs the tasks that are ready, and those that they post; forgets timers that are not due; then ends the workers. */
void pool_destroy(pool *pool);

unsigned pool_threads(const pool *pool);

/* NULL without memory. Release it when none of its tasks is waiting; some may still be running. */
pool_share *pool_share_create(void);
void pool_share_release(pool *pool, pool_share *share);

void pool_post(pool *pool, pool_task *task, pool_weight weight);

/* Runs the task once clock_now_ns() reaches `due_ns`. */
void pool_post_at(pool *pool, pool_task *task, pool_weight weight, int64_t due_ns);

/* True if the task was waiting for its time, and now will not run. False if it is ready, running or not posted. */
bool pool_cancel(pool *pool, pool_task *task);

/* The same, but it also takes back a task that is ready. */
bool pool_withdraw(pool *pool, pool_task *task);

/* The parallel-for and timer to lend to the engine; valid as long as the pool. Whoever starts a loop takes part in it
 * and finishes it alone if every worker is busy, so loops may nest, and may be started by threads outside the pool. */
const mu_host *pool_as_host(pool *pool);

/* ---- For the task that the calling thread is running. Outside a task they do nothing. ---- */

/* Says whether a task's work is no longer wanted. It is also called on other threads, under the pool's lock, while the
 * task sleeps in pool_yield, so it must only read. */
typedef bool pool_cancel_test(const void *context);

/* It holds until the task ends. */
void pool_cancel_when(pool_cancel_test *test, const void *context);

/* Sleeps while other tasks have their turn, if the task has been asked to; otherwise it takes a few nanoseconds. False
 * if the task is cancelled, and then it wakes at once. */
bool pool_yield(void);

/* How long this thread has slept in pool_yield in all, for timings to leave out. */
int64_t pool_paused_ns(void);

#endif
