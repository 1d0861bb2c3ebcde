#include "service/runtime/spare_blocks.h"

#include <assert.h>
#include <sanitizer/asan_interface.h>
#include <string.h>
#include <sys/mman.h>

enum {
    PAGE_BYTES = 4096,
    SIZE_BITS = 4, /* the significant bits of a block's size */
};

size_t spares_round_size(size_t bytes)
{
    assert(bytes >= PAGE_BYTES);
    size_t step = (size_t)1 << (64 - __builtin_clzll(bytes) - SIZE_BITS);

    step = step > PAGE_BYTES ? step : PAGE_BYTES;
    return (bytes + step - 1) / step * step;
}

void *spares_map_block(size_t bytes)
{
    void *block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (block == MAP_FAILED)
        return NULL;
    (void)madvise(block, bytes, MADV_HUGEPAGE); /* only a hint: large ticks take fewer page faults and misses */
    return block;
}

void spares_add(spare_blocks *self, void *block, size_t bytes)
{
    ASAN_POISON_MEMORY_REGION(block, bytes);
    if (self->count == MAX_SPARE_BLOCKS)
        spares_drop_oldest(self);
    self->items[self->count++] = (spare_block){block, bytes};
    atomic_fetch_add(&self->bytes, bytes);
}

/* Among equals it takes the newest, which is the most likely to be cached. */
const spare_block *spares_find(const spare_blocks *self, size_t bytes)
{
    const spare_block *best = NULL;
    size_t largest = bytes + bytes / 2;

    for (const spare_block *each = self->items; each < self->items + self->count; each++) {
        if (each->bytes >= bytes && each->bytes <= largest) {
            best = each;
            largest = each->bytes;
        }
    }
    return best;
}

void *spares_take(spare_blocks *self, const spare_block *found)
{
    const size_t index = (size_t)(found - self->items);

    assert(index < self->count);
    const spare_block taken = *found;
    self->count--;
    memmove(&self->items[index], &self->items[index + 1], (self->count - index) * sizeof taken);
    atomic_fetch_sub(&self->bytes, taken.bytes);
    ASAN_UNPOISON_MEMORY_REGION(taken.start, taken.bytes);
    return taken.start;
}

void spares_drop_oldest(spare_blocks *self)
{
    const size_t bytes = self->items[0].bytes;

    munmap(spares_take(self, &self->items[0]), bytes);
}

void spares_drop_stale(spare_blocks *self)
{
    while (self->count > 0 && self->items[0].stale)
        spares_drop_oldest(self);
    for (uint32_t index = 0; index < self->count; index++)
        self->items[index].stale = true;
}
