/* The limits that depend on the machine: agents, and memory.
 *
 * Two things keep the worlds within their memory. Admission refuses a new world or an input that is not likely to fit,
 * before anything changes. It is checked before an input is stamped and never when it applies, so that a replay, a fork
 * or a follower elsewhere takes whatever the world took. Behind it, the pool (runtime/memory_pool.h) refuses the
 * allocation that would pass the limit. That breaks the world that asked, and recovery.h says what happens next. */
#ifndef SERVICE_HOST_BUDGET_H
#define SERVICE_HOST_BUDGET_H

#include "service/host/call.h"
#include "service/runtime/memory_pool.h"

typedef struct host_budget {
    memory_pool *pool;
    memory_share temporary;          /* captures, snapshots being read, and work that has no world */
    _Atomic uint64_t promised_bytes; /* admitted, and not yet taken from the pool */
} host_budget;

typedef struct budget_state {
    memory_share share;
    uint64_t promised_bytes; /* this world's part of the host's */
    uint64_t service_bytes;  /* what the service keeps for it, which the pool is told of afterwards */
    int64_t tick_retry_ns;   /* when a tick that is waiting for scratch asks again, or 0 */
} budget_state;

/* ---- For any thread ---- */

bool budget_open(host *host, mu_error *error);
void budget_close(host *host);

memory_share budget_share(const host *host, memory_priority priority);

/* For a world that draws on `share` until a hosted world takes it over. */
world_options budget_world_options(host *host, memory_share *share);

/* The worlds' state, and what is promised to them. */
uint64_t budget_committed_bytes(const host *host);

/* Whether the worlds' state has grown past what admission allows. What is kept for them must then not grow. */
bool budget_is_short(const host *host);

/* The same for three quarters of the limit, from where histories that are kept in memory give way. */
bool budget_is_filling(const host *host);

/* Sets the error that names the limit, and returns false. */
bool budget_refuse(host *host, const mu_path *path, mu_error *error);

/* ---- For the owner ---- */

void budget_init(hosted_world *hosted);

void budget_begin_turn(hosted_world *hosted);
void budget_end_turn(hosted_world *hosted);

/* Moves a world that was just made or loaded to the hosted world's share. */
void budget_adopt(hosted_world *hosted, world *world);

/* Gives back the world's scratch, and brings the host's totals up to date. */
void budget_count(hosted_world *hosted);

/* Sets aside the scratch that the world's last ticks took. False if it must wait for other worlds to give theirs back,
 * until budget_tick_retry_ns. */
bool budget_reserve_ticks(hosted_world *hosted);
int64_t budget_tick_retry_ns(const hosted_world *hosted);

/* Whether the pool has refused this world anything in this turn; and if that is the error's cause, has it say so. */
bool budget_was_refused(const hosted_world *hosted);
void budget_explain(hosted_world *hosted, mu_error *error);

/* For an input's decoded copy, and the like. */
arena budget_scratch_arena(hosted_world *hosted);

bool budget_admit_input(hosted_world *hosted, const Pb__Input *input, input_source source, mu_error *error);
bool budget_admit_key(hosted_world *hosted, request_mark mark, mu_error *error);
bool budget_admit_scenario(hosted_world *hosted, const Pb__Scenario *scenario, const mu_path *path, mu_error *error);
bool budget_admit_copy(hosted_world *hosted, mu_error *error);

/* For a world that has just been made. */
bool budget_admit_world(hosted_world *hosted, mu_error *error);

/* These go around the making of a world from its origin. If that failed on the limit, the end has the error say so. */
world_options budget_begin_making(hosted_world *hosted);
void budget_end_making(hosted_world *hosted, bool made, mu_error *error);

#endif
