/* Large blocks that are mapped from the system, and kept after use so that the next user neither maps nor clears pages.
 * The memory pool does the locking. */
#ifndef SERVICE_RUNTIME_SPARE_BLOCKS_H
#define SERVICE_RUNTIME_SPARE_BLOCKS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_SPARE_BLOCKS = 256
};

typedef struct spare_block {
    void *start;
    size_t bytes;
    bool stale; /* it was there at the last spares_drop_stale */
} spare_block;

/* A zeroed one is empty. */
typedef struct spare_blocks {
    spare_block items[MAX_SPARE_BLOCKS]; /* oldest first */
    uint32_t count;
    atomic_size_t bytes; /* of them all; it may be read without the lock */
} spare_blocks;

/* Rounds a size up to one of a few, so that a block fits again when needs change a little. */
size_t spares_round_size(size_t bytes);

/* A new block of a rounded size, or NULL. It needs no lock. */
void *spares_map_block(size_t bytes);

/* Keeps a block. If there are too many, the oldest goes back to the system. */
void spares_add(spare_blocks *self, void *block, size_t bytes);

/* The smallest that is large enough and at most half as large again, or NULL. It is valid until the next change. */
const spare_block *spares_find(const spare_blocks *self, size_t bytes);
void *spares_take(spare_blocks *self, const spare_block *found);

/* These give blocks back to the system. The stale ones are those that have lain unused since the call before. */
void spares_drop_oldest(spare_blocks *self);
void spares_drop_stale(spare_blocks *self);

#endif
