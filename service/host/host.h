/* The worlds of one server: who owns each, when it ticks, and how it is stored.
 *
 * A world is a task on the pool with an inbox, so it has one owner at a time and is never locked. Everything that a
 * handler wants of a world is a call: the handler fills in a host_call and passes it to one of the functions here,
 * which returns at once. The call's callbacks run on the world's owner, between two ticks, and `done` runs exactly once
 * when what the answer shows is durable. Every function may be called from any thread, callbacks included. */
#ifndef SERVICE_HOST_HOST_H
#define SERVICE_HOST_HOST_H

#include "api/log.h"
#include "service/host/call.h"
#include "service/store/store.h"

enum {
    HOST_DEFAULT_MAX_WORLDS = 4096,
    HOST_DEFAULT_MAX_AGENTS = 2000000,
    HOST_DEFAULT_HISTORY_BYTES = 256 << 20,
    HOST_DEFAULT_VOLATILE_HISTORY_BYTES = 16 << 20, /* when the store is memory */
    HOST_DEFAULT_SPAWN_HOLD_MS = 10000,
    HOST_DELETION_PATIENCE_MS = 100,
    HOST_MAX_STEP_TICKS = 1000000,
    HOST_MAX_WAITING_CALLS = 16384, /* of one world */
    HOST_MAX_KEYS = 10000,          /* idempotency keys of one world; see storage/keys.h for which go first */
    HOST_MAX_KEY_BYTES = 16 << 20,  /* of their answers */
    HOST_MAX_TOKENS = 4096,         /* that one world has issued */
    HOST_MAX_DELAYED_INPUTS = 256,  /* of one player, waiting out a world's input delay */
    HOST_TOKEN_ID_SIZE = 17,
    HOST_KEY_SECONDS = 24 * 60 * 60,
};

typedef enum host_detail {
    HOST_HASH = 1,
    HOST_TIMING = 2,
} host_detail;

/* All of a World but `streams` and the details that are not asked for. NULL without memory. */
Pb__World *host_describe(const host_view *view, unsigned details, arena *arena);

/* The error as one item of an answer carries it. NULL without memory. */
Pb__Status *host_describe_error(const mu_error *error, arena *arena);

typedef enum host_news {
    HOST_TICKED,    /* after every tick, of a step too */
    HOST_STEPPED,   /* a step has ended */
    HOST_CHANGED,   /* inputs were applied, or the world was paused or resumed */
    HOST_RESTARTED, /* a new epoch: `view->world` is another object, or NULL */
} host_news;

/* How streams hear of every world. Each callback is optional and runs on the world's owner, so it should only copy what
 * it needs. What it sees is provisional: it may not be durable yet. */
typedef struct host_observer {
    void *(*opened)(void *context, const host_view *view);
    void (*notify)(void *context, const host_view *view, host_news news);
    bool (*watched)(void *context, const host_view *view); /* true keeps the world from timing out as idle */
    /* The world was deleted (NOT_FOUND) or the host is stopping (UNAVAILABLE). The last callback for this world. */
    void (*closed)(void *context, const host_view *view, const mu_error *reason);
    void *context;
} host_observer;

/* 0 stands for the default. */
typedef struct host_limits {
    uint32_t max_worlds;
    uint32_t max_agents;       /* in one world */
    uint64_t max_memory_bytes; /* of all worlds; by default 75% of what the machine or its cgroup allows */
    uint64_t history_bytes;    /* of one world */
    uint32_t spawn_hold_ms;    /* how long a spawn waits for a follower who is catching up */
} host_limits;

/* The pool and the store are lent, and must outlast the host. */
typedef struct host_options {
    pool *pool;
    store *store;
    host_limits limits;
    world_options worlds; /* for `simd` and `extensions`; the host sets the rest */
    host_observer observer;
    api_log log;
    bool shared;            /* other hosts use the store too: see shared.h */
    uint32_t rules_version; /* a new default for the store's worlds, or 0 to keep the one that it has */
    uint8_t *signing_key;   /* or NULL; it gets the store's key for players' tokens, of API_SIGNING_KEY_BYTES */
} host_options;

/* Finds the stored worlds and starts to load them. Calls may be made at once: they wait for their world. */
host *host_open(const host_options *options, mu_error *error);

/* The rules of a new world whose scenario names none. */
uint32_t host_default_rules(const host *self);

/* What a token's work is charged to, for work that needs no world. NULL, the server's own, without memory. */
pool_share *host_token_share(host *self, const char *token);

/* The yield hook of the engine's memory accounts. It lets other work run, and fails the account if its own work is
 * cancelled. */
void host_yield(mu_memory *memory);

/* For a world that lasts only for one call and is not hosted. Its memory counts towards the limit, and it yields. If
 * its work fails for want of memory, host_explain_memory has the error name the limit. */
world_options host_passing_world_options(host *self);
void host_explain_memory(host *self, mu_error *error);

/* Whether every stored world has loaded or failed; and the same, blocking until so, for a thread outside the pool. */
bool host_is_ready(host *self);
void host_wait_until_ready(host *self);

/* Ends steps and streams, checkpoints every world and blocks until every call is done. Later calls get UNAVAILABLE. */
void host_stop(host *self);

/* Stops, if that has not been done, and frees the host. No call may be made during or after it. */
void host_close(host *self);

/* Runs `answer`. It is served during a long step too. */
void host_read(host *host, host_call *call);

/* One bare input, whose refusal fails the call. `field` is the change's place in the request, such as "spawn", or NULL.
 * On a running world the call waits out the input delay, unless the input has an `executeTick` of its own. */
void host_change(host *host, host_call *call, const Pb__Input *input, const char *field);

/* Several at one boundary. A refusal is in that input's result, with a path such as "inputs[2].spawn.count". */
void host_submit(host *host, host_call *call, Pb__Input *const *inputs, size_t count);

/* Applies `inputs` and `actions`, and runs the ticks; the rest of the request is for `answer`. A pause ends the step
 * early with success; a deletion, with ABORTED. */
void host_step(host *host, host_call *call, const Pb__StepWorldRequest *request);

void host_pause(host *host, host_call *call);
void host_resume(host *host, host_call *call, float speed);

void host_reset(host *host, host_call *call, const Pb__ResetWorldRequest *request);

/* It waits no longer than HOST_DELETION_PATIENCE_MS for the world's other work, which then fails with ABORTED. */
void host_delete(host *host, host_call *call);

/* The callbacks of these three run on the new world. An empty id is made up; with a key, the same one each time. Paths
 * in a scenario's errors start with "scenario". */
void host_create(host *host, host_call *call, const Pb__Scenario *scenario);
void host_import(host *host, host_call *call, const Pb__ImportSnapshotRequest *request);
void host_fork(host *host, host_call *call, const Pb__ForkWorldRequest *request);

/* It sets `response` by itself. */
void host_rollout(host *host, host_call *call, const Pb__RolloutRequest *request);

/* A world's tokens for players. These are served during a long step too. The listing sets `response` by itself. */
void host_add_token(host *host, host_call *call, const Pb__StoredToken *token);
void host_delete_token(host *host, host_call *call, const char *id);
void host_list_tokens(host *host, host_call *call, const Pb__ListTokensRequest *request);

/* An issued token's id is its api_rights' number, written out. */
void host_write_token_id(uint64_t number, char id[HOST_TOKEN_ID_SIZE]);
uint64_t host_token_number(const char *id);

/* Both set `bytes`, and use neither callback. */
void host_export_snapshot(host *host, host_call *call);
void host_export_history(host *host, host_call *call);

/* Every world by id, as it last stood, without `hash`, `teams`, `winners`, `streams` or `timing`. It waits for no
 * world. NULL without memory. */
Pb__World **host_list(host *host, arena *arena, size_t *count);

typedef struct host_statistics {
    host_limits limits; /* with the defaults filled in */
    uint32_t paused_worlds;
    uint32_t running_worlds;
    uint32_t failed_worlds;
    uint64_t agents;
    uint64_t memory_bytes;  /* the worlds' state, and what is promised to their agents */
    uint64_t scratch_bytes; /* in use, or spare */
    /* Since the host opened. */
    uint64_t ticks;
    uint64_t tick_ns;
    uint64_t overruns;
    uint64_t inputs;
    uint64_t checkpoints;
    uint64_t rollbacks;
    uint64_t memory_refusals; /* of allocations */
    uint64_t commits;
    uint64_t failed_writes;
    uint64_t written_bytes;
} host_statistics;

host_statistics host_get_statistics(host *host);

#endif
