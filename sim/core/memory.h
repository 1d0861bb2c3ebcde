/* A world's memory account: every block that the engine holds is counted here. See muster/host.h for the basics.
 *
 * Blocks are state, which lasts until it is freed, or scratch, which lasts for one tick, input or read. Large scratch
 * is on loan from the account's source, and memory_release_scratch hands it back for other worlds to use. */
#ifndef SIM_CORE_MEMORY_H
#define SIM_CORE_MEMORY_H

#include <stdatomic.h>

#include "muster/host.h"
#include "proto/support/arena.h"

enum {
    MEMORY_CACHE_LINE = 64
};

enum {
    MEMORY_NOTED_BLOCKS = 192,
    MEMORY_NOTED_BYTES = 32 << 10,
    MEMORY_SCRATCH_LISTS = 48 /* two for each router, and one more */
};

/* Where a world's first small blocks are, for memory_prefetch, and its scratch lists. A zeroed one is empty. */
typedef struct memory_notes {
    _Atomic uint64_t taken[MEMORY_NOTED_BLOCKS / 64];
    uint16_t sizes[MEMORY_NOTED_BLOCKS];
    const char *blocks[MEMORY_NOTED_BLOCKS];
    void *scratch_lists[MEMORY_SCRATCH_LISTS];
    uint32_t scratch_list_count;
} memory_notes;

/* How the program around the engine interrupts long work. It may sleep while other work runs, and it cancels the work
 * by giving the account up. Any of the work's threads may call it. */
typedef void memory_yield_hook(mu_memory *memory);

/* A zeroed one is ready for use. */
struct mu_memory {
    atomic_size_t used;
    atomic_size_t peak;
    atomic_bool failed;
    atomic_bool has_scratch; /* There may be some to release. */
    atomic_bool loans_locked;
    struct memory_loan *loans;
    memory_source source;     /* While the account holds blocks, it may change only to one that shares its count. */
    memory_notes *notes;      /* Optional; set before the first allocation. */
    memory_yield_hook *yield; /* Optional. An account for part of a world's work takes the world's. */
    size_t limit;             /* Allocations fail beyond this many bytes; 0 for no limit. */
    atomic_uint_fast64_t
        failures; /* For fault injection: if not 0, counts down, and the allocation that ends it fails. */
};

#define MEMORY_NEW(memory, type, count) ((type *)mu_allocate((memory), (count), sizeof(type)))

/* Not zeroed, and aligned to a cache line. It is freed by mu_free, and cannot be reallocated. */
void *memory_aligned(mu_memory *memory, size_t count, size_t size);

/* Points `pointer` at an aligned scratch block of at least `count` items: the one that it has if that will do, else a
 * new one with some room to grow. The contents are not kept. On failure it is NULL.
 *
 * Releasing scratch sets `pointer` to NULL, so it must stay at one address until the block is freed, with mu_free. */
#define MEMORY_SCRATCH(memory, pointer, count)                                                                         \
    memory_scratch((memory), (void *)&(pointer), (count), sizeof *(pointer), 0)

/* The same for the pointer at `owner`, keeping the first `kept_bytes`. If there are any, failure changes nothing. */
bool memory_scratch(mu_memory *memory, void *owner, size_t count, size_t size, size_t kept_bytes);

/* Says that a LIST holds nothing of use between ticks, so releasing may empty it. Remove it before it goes. */
void memory_add_scratch_list(mu_memory *memory, void *list);
void memory_remove_scratch_list(mu_memory *memory, const void *list);

/* Frees all scratch of MEMORY_LARGE_BLOCK bytes or more, and says if there was any. Nothing may allocate meanwhile. */
bool memory_release_scratch(mu_memory *memory);

/* Asks the processor for all the noted blocks at once. A small world that has left the cache then waits for memory
 * once, and not at each pointer that its tick follows. Nothing may allocate meanwhile. */
void memory_prefetch(const mu_memory *memory);

/* Moves a block from mu_allocate or mu_reallocate out of an account that was opened beside `to`.
 * It returns the block, which may be NULL. */
void *memory_hand_over(mu_memory *from, mu_memory *to, void *block);

/* The bytes that were asked for. */
size_t memory_block_size(const void *block);

void *memory_copy(mu_memory *memory, const void *bytes, size_t size);
char *memory_text(mu_memory *memory, const char *text);

/* A deep copy of a protobuf message in one block. NULL gives NULL. */
void *memory_message(mu_memory *memory, const void *message);

static inline bool memory_failed(const mu_memory *memory)
{
    return atomic_load_explicit(&memory->failed, memory_order_relaxed);
}

/* A yield point, for any loop that can take more than about a millisecond. Every allocation is one too. False once the
 * account has failed, and then the caller need only stop safely. */
static inline bool memory_yield(mu_memory *memory)
{
    if (memory->yield != NULL)
        memory->yield(memory);
    return !memory_failed(memory);
}

/* For a change that cannot be finished because other memory, such as an arena, has run out. */
static inline void memory_give_up(mu_memory *memory)
{
    atomic_store_explicit(&memory->failed, true, memory_order_relaxed);
}

/* For when the allocations that failed were scratch alone, and no state has changed. */
static inline void memory_clear_failure(mu_memory *memory)
{
    atomic_store_explicit(&memory->failed, false, memory_order_relaxed);
}

/* An arena that is counted in the account. If it fails, so does the account. */
arena memory_arena(mu_memory *memory);

/* Readies a zeroed account for work that may fail without breaking the world, such as a read. It has the source and
 * yield hook of `other`, and what that one's limit leaves. */
void memory_open_beside(mu_memory *memory, const mu_memory *other);

/* Readies a zeroed account for work that lasts longer than a tick. All that it holds, arenas included, is counted in
 * `other` as state, and none is on loan. */
void memory_open_within(mu_memory *memory, mu_memory *other);

static inline size_t memory_used(const mu_memory *memory)
{
    return atomic_load_explicit(&memory->used, memory_order_relaxed);
}

#endif
