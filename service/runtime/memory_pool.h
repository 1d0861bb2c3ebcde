/* The memory that all of a server's worlds share, and its limit.
 *
 * Worlds draw on it through shares. State comes from the heap, and is only counted here. Large temporary blocks are the
 * pool's own: one that is given back is kept for whoever asks next (spare_blocks.h). Spares give way to anything else.
 * Once they have lain unused for a second the pool's thread returns them to the system, and likewise the heap's free
 * pages (trimmer.h).
 *
 * What is counted, with the spares, never passes the limit. Any thread may call any function. */
#ifndef SERVICE_RUNTIME_MEMORY_POOL_H
#define SERVICE_RUNTIME_MEMORY_POOL_H

#include <stdatomic.h>

#include "proto/support/error.h"
#include "proto/support/memory_source.h"

typedef struct memory_pool memory_pool;

/* How far a share may fill the pool. An asker must leave free an eighth of what it would then hold, so the largest runs
 * out first, and smaller ones go on. To grow its state it must also leave room for the largest
 * recent tick's scratch. */
typedef enum memory_priority {
    MEMORY_FOR_WORLDS,
    MEMORY_FOR_NEW_WORLDS, /* only to memory_pool_admission_limit, so that they cannot crowd out those that run */
    MEMORY_FOR_RECOVERY,   /* to the limit, leaving nothing free */
} memory_priority;

/* It must outlive the blocks that it gave. They may be freed through any share of the pool. */
typedef struct memory_share {
    memory_pool *pool;
    memory_priority priority;

    /* The rest is for a share that takes turns. */
    bool in_turn;
    atomic_bool refused;  /* in this turn */
    atomic_size_t credit; /* counted ahead for the heap, so that small blocks need not touch the pool */
    size_t needed;        /* the most borrowed in the latest turns that reserved */
    bool has_reserved;
    bool has_asked; /* to reserve, in this turn */

    /* Under the pool's lock, while a turn's threads may be borrowing. */
    size_t reserved; /* counted ahead for borrowing */
    size_t borrowed;
    size_t claim;         /* what those two are kept up to, in this turn */
    size_t most_borrowed; /* in this turn */
    size_t waiting_bytes; /* its part of the pool's */
    uint32_t waiting_threads;
    bool is_first_in_queue;
    bool has_grown; /* much past what it reserved, in this turn */
} memory_share;

typedef struct memory_usage {
    size_t held;  /* state, and temporary blocks in use */
    size_t lent;  /* those blocks alone */
    size_t spare; /* beside these */
    uint64_t refusals;
} memory_usage;

memory_pool *memory_pool_create(size_t limit, mu_error *error);

/* All that it gave must have been given back. */
void memory_pool_destroy(memory_pool *self);

memory_usage memory_pool_usage(memory_pool *self);

/* What is held, but for temporary blocks. */
size_t memory_pool_state_bytes(const memory_pool *self);

/* Seven eighths of the limit. */
size_t memory_pool_admission_limit(const memory_pool *self);

/* Counts a change in memory that could not be refused. */
void memory_pool_adjust(memory_pool *self, ptrdiff_t bytes);

memory_source memory_share_source(memory_share *share);

/* A turn is a spell of one world's work, which gives back all that it borrows. In one, a request that does not fit
 * waits if it would fit once others have given back their loans. */
void memory_share_begin_turn(memory_share *share);
void memory_share_end_turn(memory_share *share);

/* Sets aside, for this turn, rather more than was borrowed in the last ones that did so. False if that does not fit
 * until others have given back theirs. The first share to be told so is served first, as long as it asks
 * in every turn. */
bool memory_share_reserve(memory_share *share, size_t held);

/* Stops counting what a turn has counted ahead for the heap. Its end does this too. */
void memory_share_return_credit(memory_share *share);

#endif
