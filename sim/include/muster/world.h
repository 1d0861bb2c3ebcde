/* A world inside your own program: one that you step, or a local copy that follows a server's.
 *
 * Requests and answers are the JSON of the service's API. One thread at a time may use a world and its bindings. Text
 * and bytes that a world returns are its own, and last until the next call on it. */
#ifndef MUSTER_WORLD_H
#define MUSTER_WORLD_H

#include "muster/extensions.h"

typedef struct mu_world mu_world;

/* All zeros, or NULL, will do. None of it changes a result. */
typedef struct mu_world_def {
    uint32_t threads;                /* above 1, the world starts this many of its own */
    mu_host host;                    /* or it borrows yours, if this has a parallel_for */
    size_t memory_limit;             /* bytes; 0 for none */
    const mu_extensions *extensions; /* they must outlive the world */
    uint64_t reserved[8];
} mu_world_def;

typedef struct mu_bytes {
    const void *data; /* NULL on failure */
    size_t size;
} mu_bytes;

/* The library's release, such as "0.2.0". */
MU_API const char *mu_version(void);

/* From the JSON of a Scenario. The fields that concern a service, such as `running`, have no effect. */
MU_API mu_world *mu_world_create(const char *scenario, const mu_world_def *def, mu_error *error);

/* It frees the bindings that are left, and leaves their agents as they are. */
MU_API void mu_world_destroy(mu_world *world);

MU_API bool mu_world_step(mu_world *world, uint32_t ticks, mu_error *error);

/* Runs at most so many ticks, and none once the world is decided. */
MU_API bool mu_world_step_until_decided(mu_world *world, uint32_t ticks, mu_error *error);

/* Applies an Input, and returns its InputResult. A follower sends it to the server at the next poll, and returns
 * {"scheduled": true} with no stamp. */
MU_API const char *mu_world_submit(mu_world *world, const char *input, mu_error *error);

/* Answers a method that only reads, such as "ListAssignments", "GetFrame" or "GetWorld". `request` may be NULL. */
MU_API const char *mu_world_read(mu_world *world, const char *method, const char *request, mu_error *error);

MU_API uint32_t mu_world_tick(const mu_world *world);
MU_API uint64_t mu_world_hash(mu_world *world);
MU_API bool mu_world_decided(const mu_world *world);

/* For reading agents without JSON; change a world only through inputs. It is another object after each restore or
 * resynchronisation, and NULL while a follower has yet to join. */
MU_API mu_engine *mu_world_engine(const mu_world *world);

/* The same format as the service's. A restore that fails leaves the world as it was. */
MU_API mu_bytes mu_world_snapshot(mu_world *world, mu_error *error);
MU_API bool mu_world_restore(mu_world *world, const void *snapshot, size_t size, mu_error *error);

/* ---- Copies, for search ---- */

/* A new world in the same state. Its `def` needs the same extensions as the original's. */
MU_API mu_world *mu_world_clone(mu_world *world, const mu_world_def *def, mu_error *error);

/* Gives `to` the whole state of `from`, which has the same extensions. It costs a few ticks if the two have the same
 * definitions and terrain, as a clone has, and otherwise as much as a clone. If memory runs out, only destroy `to`. */
MU_API bool mu_world_copy(mu_world *to, mu_world *from, mu_error *error);

/* Makes every later random draw come from this seed. Until then a copy draws just what its original would. */
MU_API bool mu_world_reseed(mu_world *world, uint64_t seed, mu_error *error);

/* ---- Following a server ---- */

typedef struct mu_follow_def {
    const char *address; /* of its gRPC listener: "host:port" */
    const char *world;
    const char *player; /* optional: the server holds spawns for this player until the follower has caught up */
    const char *token;  /* optional */
    bool tls;
    const char *authority_path; /* optional: PEM certificates to trust, in place of the system's */
    uint64_t reserved[8];
} mu_follow_def;

typedef enum mu_news {
    MU_NO_NEWS,
    MU_JOINED,       /* a snapshot was loaded, at the start or to resynchronise */
    MU_CAUGHT_UP,    /* for the first time since then */
    MU_DIVERGED,     /* the error names the tick and the fields; it resynchronises by itself */
    MU_DISCONNECTED, /* the error says why; it goes on trying */
    MU_REFUSED,      /* the error says why the server did not take an input */
    MU_ENDED,        /* the error says why; only destroy the world */
} mu_news;

/* It connects at its first poll. It cannot be stepped or restored. */
MU_API mu_world *mu_world_follow(const mu_follow_def *follow, const mu_world_def *def, mu_error *error);

/* Sends the inputs that wait, and runs at most `max_ticks` of the ticks that have arrived; a large number
 * fast-forwards. It waits, at most `wait_ms`, only if there is nothing to run. */
MU_API mu_news mu_world_poll(mu_world *world, uint32_t wait_ms, uint32_t max_ticks, mu_error *error);

#endif
