/* Group commit: one thread that takes all the batches waiting and commits them together, so that many worlds share one
 * sync of the disk and no tick waits for it.
 *
 * Commits are finished in the order submitted. Those of one chain (a world) depend on each other: once one has failed
 * the rest fail too, untried, until the chain's owner has gone back to what is stored and mended the chain. */
#ifndef SERVICE_STORE_COMMITTER_H
#define SERVICE_STORE_COMMITTER_H

#include <stdatomic.h>

#include "service/store/store.h"

typedef struct committer committer;

/* Starts zeroed. */
typedef struct commit_chain {
    atomic_uint unfinished;
    atomic_bool failed;
    mu_error failure; /* may be read once `failed` is seen */
} commit_chain;

/* One with no writes is a barrier: it only waits for those before it. */
typedef struct commit_request {
    store_batch batch;
    commit_chain *chain;
    /* On the committer's thread, so it must be quick. The outcome is in the batch, whose writes are already freed. */
    void (*finished)(struct commit_request *commit);
    struct commit_request *next; /* NULL, or another commit that must share this one's transaction */
} commit;

typedef struct commit_counts {
    uint64_t transactions;
    uint64_t batches;
    uint64_t failures; /* of batches */
    uint64_t bytes;
} commit_counts;

/* The store is lent. */
committer *committer_create(store *store, mu_error *error);

/* Finishes what was submitted first. */
void committer_destroy(committer *committer);

void committer_submit(committer *committer, commit *commit);
commit_counts committer_counts(committer *committer);

/* Whether all that was submitted on the chain is durable. */
static inline bool commit_chain_is_settled(commit_chain *chain)
{
    return atomic_load(&chain->unfinished) == 0 && !atomic_load(&chain->failed);
}

#endif
