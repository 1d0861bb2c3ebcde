#include "sim/core/memory.h"

#include <stdlib.h>
#include <string.h>

#include "proto/support/message.h"

/* Stands just before each block. */
typedef struct header {
    _Alignas(16) size_t size;
    size_t padding; /* Bytes between what the system gave and this header. */
} header;

static header *header_of(void *block)
{
    return (header *)block - 1;
}

static void *fail(mu_memory *memory)
{
    memory_give_up(memory);
    return NULL;
}

/* Gives the size of the block in bytes, if it may be allocated in place of one of `freed` bytes. */
static bool admit(mu_memory *memory, size_t count, size_t size, size_t freed, size_t *bytes)
{
    if (__builtin_mul_overflow(count, size, bytes) || *bytes > SIZE_MAX / 4)
        return false;
    if (atomic_load_explicit(&memory->failures, memory_order_relaxed) != 0 &&
        atomic_fetch_sub(&memory->failures, 1) == 1)
        return false;
    return memory->limit == 0 || memory_used(memory) - freed + *bytes <= memory->limit;
}

static void *account(mu_memory *memory, char *raw, size_t padding, size_t bytes, size_t freed)
{
    if (raw == NULL)
        return fail(memory);
    header *head = (header *)(void *)(raw + padding);
    *head = (header){bytes, padding};
    size_t used = atomic_fetch_add_explicit(&memory->used, bytes - freed, memory_order_relaxed) + bytes - freed;
    if (used > atomic_load_explicit(&memory->peak, memory_order_relaxed))
        atomic_store_explicit(&memory->peak, used, memory_order_relaxed);
    return head + 1;
}

void *mu_allocate(mu_memory *memory, size_t count, size_t size)
{
    size_t bytes = 0;
    if (!admit(memory, count, size, 0, &bytes))
        return fail(memory);
    return account(memory, calloc(1, sizeof(header) + bytes), 0, bytes, 0);
}

void *mu_reallocate(mu_memory *memory, void *block, size_t count, size_t size)
{
    size_t freed = block == NULL ? 0 : header_of(block)->size;
    size_t bytes = 0;
    if (!admit(memory, count, size, freed, &bytes))
        return fail(memory);
    return account(memory, realloc(block == NULL ? NULL : header_of(block), sizeof(header) + bytes), 0, bytes, freed);
}

void mu_free(mu_memory *memory, void *block)
{
    if (block == NULL)
        return;
    header *head = header_of(block);
    atomic_fetch_sub_explicit(&memory->used, head->size, memory_order_relaxed);
    free((char *)head - head->padding);
}

void *memory_aligned(mu_memory *memory, size_t count, size_t size)
{
    size_t bytes = 0;
    if (!admit(memory, count, size, 0, &bytes))
        return fail(memory);
    char *raw = malloc(MEMORY_CACHE_LINE + bytes);
    size_t padding = (0 - ((uintptr_t)raw + sizeof(header))) % MEMORY_CACHE_LINE;
    return account(memory, raw, padding, bytes, 0);
}

void *memory_scratch(mu_memory *memory, void *block, size_t count, size_t size)
{
    size_t bytes = 0;
    if (block != NULL && !__builtin_mul_overflow(count, size, &bytes) && bytes <= header_of(block)->size)
        return block;
    mu_free(memory, block);
    return memory_aligned(memory, block == NULL ? count : count + count / 4, size);
}

size_t memory_block_size(const void *block)
{
    return header_of((void *)block)->size;
}

void *memory_copy(mu_memory *memory, const void *bytes, size_t size)
{
    void *copy = mu_reallocate(memory, NULL, 1, size);
    return copy == NULL || size == 0 ? copy : memcpy(copy, bytes, size);
}

char *memory_text(mu_memory *memory, const char *text)
{
    return memory_copy(memory, text, strlen(text) + 1);
}

void *memory_message(mu_memory *memory, const void *message)
{
    void *block = message == NULL ? NULL : mu_reallocate(memory, NULL, 1, message_flat_size(message));
    return block == NULL ? NULL : message_flatten(message, block);
}
