#include "api/freeing.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LARGE_BUFFER_BYTES = 1 << 20,
    LARGE_ARENA_BYTES = 8 << 20,
    HALF_A_HEAP_BYTES = 31 << 20 /* of a thread's heap, and too small for malloc to map by itself */
};

/* Only the pages that lie wholly inside the block, since its neighbours share the others. */
static void drop_pages(void *block)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t before = -(uintptr_t)block % page;
    const size_t size = malloc_usable_size(block);

    if (size >= before + page)
        madvise((char *)block + before, (size - before) / page * page, MADV_DONTNEED);
}

void api_give_back_buffer(api_buffer *buffer)
{
    if (buffer->size >= LARGE_BUFFER_BYTES)
        drop_pages(buffer->data);
    api_buffer_free(buffer);
}

static void free_block(void *block)
{
    drop_pages(block);
    free(block);
}

void api_give_back_arena(arena *memory)
{
    arena_clear_with(memory, memory->used >= LARGE_ARENA_BYTES ? free_block : free);
}

/* malloc_trim leaves the free space at the end of a thread's heap, so that is taken, and then given back. */
void api_give_back_freed_memory(void)
{
    void *halves[] = {malloc(HALF_A_HEAP_BYTES), malloc(HALF_A_HEAP_BYTES)};

    malloc_trim(0);
    free_block(halves[0]);
    free_block(halves[1]);
}
