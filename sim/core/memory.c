#include "sim/core/memory.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "muster/fields.h"
#include "proto/support/message.h"

#define NO_NOTE UINT32_MAX
#define ON_LOAN (UINT32_MAX - 1)

enum {
    BLOCK_OVERHEAD = 32 /* bytes of headers, ours and the heap's, which the source is charged for */
};

/* Stands just before each block. */
typedef struct header {
    _Alignas(16) size_t size;
    uint32_t padding; /* Bytes between what the system gave and this header. */
    uint32_t note;    /* Its place in the account's notes, NO_NOTE, or ON_LOAN. */
} header;

/* Stands just before the header of large scratch. */
typedef struct memory_loan {
    struct memory_loan *previous, *next;
    void *owner;  /* the address of the pointer to the block */
    size_t taken; /* bytes, from the source */
} memory_loan;

static header *header_of(void *block)
{
    return (header *)block - 1;
}

static void *fail(mu_memory *memory)
{
    memory_give_up(memory);
    return NULL;
}

/* Whether the account's own limit allows a block of `bytes` in place of one of `freed`. */
static bool admit(mu_memory *memory, size_t bytes, size_t freed)
{
    memory_yield(memory);
    if (bytes > SIZE_MAX / 4)
        return false;
    if (atomic_load_explicit(&memory->failures, memory_order_relaxed) != 0 &&
        atomic_fetch_sub(&memory->failures, 1) == 1)
        return false;
    return memory->limit == 0 || memory_used(memory) - freed + bytes <= memory->limit;
}

static size_t bytes_of(size_t count, size_t size)
{
    size_t bytes = 0;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

static void add_used(mu_memory *memory, size_t bytes)
{
    size_t used = atomic_fetch_add_explicit(&memory->used, bytes, memory_order_relaxed) + bytes;
    if (used > atomic_load_explicit(&memory->peak, memory_order_relaxed))
        atomic_store_explicit(&memory->peak, used, memory_order_relaxed);
}

static void subtract_used(mu_memory *memory, size_t bytes)
{
    atomic_fetch_sub_explicit(&memory->used, bytes, memory_order_relaxed);
}

/* ---- Notes ---- */

static uint32_t take_note(memory_notes *notes, const header *head, size_t bytes)
{
    for (uint32_t word = 0; notes != NULL && bytes <= MEMORY_NOTED_BYTES && word < MEMORY_NOTED_BLOCKS / 64; word++) {
        for (uint64_t taken = atomic_load(&notes->taken[word]); taken != UINT64_MAX;) {
            uint32_t note = word * 64 + (uint32_t)__builtin_ctzll(~taken);

            if (atomic_compare_exchange_weak(&notes->taken[word], &taken, taken | (taken + 1))) {
                notes->blocks[note] = (const char *)head;
                notes->sizes[note] = (uint16_t)(sizeof *head + bytes);
                return note;
            }
        }
    }
    return NO_NOTE;
}

static void drop_note(memory_notes *notes, header *head)
{
    if (notes != NULL && head->note != NO_NOTE)
        atomic_fetch_and(&notes->taken[head->note / 64], ~(UINT64_C(1) << head->note % 64));
    head->note = NO_NOTE;
}

void memory_prefetch(const mu_memory *memory)
{
    const memory_notes *notes = memory->notes;

    for (uint32_t word = 0; notes != NULL && word < MEMORY_NOTED_BLOCKS / 64; word++) {
        for (uint64_t taken = atomic_load(&notes->taken[word]); taken != 0; taken &= taken - 1) {
            uint32_t note = word * 64 + (uint32_t)__builtin_ctzll(taken);

            for (uint32_t at = 0; at < notes->sizes[note]; at += MEMORY_CACHE_LINE)
                __builtin_prefetch(notes->blocks[note] + at);
        }
    }
}

/* ---- The account as a source, for its arenas and its scratch ---- */

static bool charge(void *context, size_t bytes, size_t held)
{
    mu_memory *memory = context;

    (void)held;
    if (!admit(memory, bytes, 0) || !memory_source_charge(memory->source, bytes, memory_used(memory))) {
        memory_give_up(memory);
        return false;
    }
    add_used(memory, bytes);
    return true;
}

static void refund(void *context, size_t bytes)
{
    mu_memory *memory = context;

    subtract_used(memory, bytes);
    memory_source_refund(memory->source, bytes);
}

static void *borrow(void *context, size_t *bytes, size_t held)
{
    mu_memory *memory = context;
    void *block = admit(memory, *bytes, 0) ? memory_source_take(memory->source, bytes, memory_used(memory)) : NULL;

    (void)held;
    if (block == NULL)
        return fail(memory);
    add_used(memory, *bytes);
    return block;
}

static void give_back(void *context, void *block, size_t bytes)
{
    mu_memory *memory = context;

    subtract_used(memory, bytes);
    memory_source_free(memory->source, block, bytes);
}

arena memory_arena(mu_memory *memory)
{
    static const memory_source_methods METHODS = {charge, refund, borrow, give_back};

    return (arena){.source = {&METHODS, memory}};
}

void memory_open_beside(mu_memory *memory, const mu_memory *other)
{
    size_t used = memory_used(other);

    memory->source = other->source;
    memory->yield = other->yield;
    if (other->limit != 0)
        memory->limit = used < other->limit ? other->limit - used : 1; /* since 0 would be no limit */
}

static void *borrow_from_heap(void *context, size_t *bytes, size_t held) /* NOLINT(readability-non-const-parameter) */
{
    if (!charge(context, *bytes, held))
        return NULL;

    void *block = malloc(*bytes);
    if (block == NULL)
        refund(context, *bytes);
    return block;
}

static void give_back_to_heap(void *context, void *block, size_t bytes)
{
    free(block);
    refund(context, bytes);
}

void memory_open_within(mu_memory *memory, mu_memory *other)
{
    static const memory_source_methods METHODS = {charge, refund, borrow_from_heap, give_back_to_heap};

    memory->source = (memory_source){&METHODS, other};
    memory->yield = other->yield;
}

/* ---- Scratch ---- */

/* A tick's workers borrow side by side, but seldom, and each holds the lock for a few instructions. */
static void lock_loans(mu_memory *memory)
{
    while (atomic_exchange_explicit(&memory->loans_locked, true, memory_order_acquire))
        continue;
}

static void unlock_loans(mu_memory *memory)
{
    atomic_store_explicit(&memory->loans_locked, false, memory_order_release);
}

static void *pointer_at(const void *owner)
{
    void *pointer = NULL;

    memcpy((void *)&pointer, owner, sizeof pointer);
    return pointer;
}

static void set_pointer(void *owner, void *pointer)
{
    memcpy(owner, (const void *)&pointer, sizeof pointer);
}

static void *begin_loan(mu_memory *memory, void *owner, size_t bytes)
{
    const size_t front = sizeof(memory_loan) + sizeof(header);
    size_t taken = bytes > SIZE_MAX / 4 ? SIZE_MAX : front + MEMORY_CACHE_LINE + bytes;
    char *raw = borrow(memory, &taken, 0);
    if (raw == NULL)
        return NULL;

    size_t offset = front + (0 - ((uintptr_t)raw + front)) % MEMORY_CACHE_LINE;
    header *head = header_of(raw + offset);
    memory_loan *loan = (memory_loan *)(void *)head - 1;

    *head = (header){taken - offset, (uint32_t)(offset - sizeof *head), ON_LOAN};
    lock_loans(memory);
    *loan = (memory_loan){NULL, memory->loans, owner, taken};
    if (loan->next != NULL)
        loan->next->previous = loan;
    memory->loans = loan;
    unlock_loans(memory);
    atomic_store_explicit(&memory->has_scratch, true, memory_order_relaxed);
    return head + 1;
}

static void end_loan(mu_memory *memory, header *head)
{
    const memory_loan *loan = (memory_loan *)(void *)head - 1;

    lock_loans(memory);
    *(loan->previous != NULL ? &loan->previous->next : &memory->loans) = loan->next;
    if (loan->next != NULL)
        loan->next->previous = loan->previous;
    unlock_loans(memory);
    give_back(memory, (char *)head - head->padding, loan->taken);
}

bool memory_scratch(mu_memory *memory, void *owner, size_t count, size_t size, size_t kept_bytes)
{
    void *old = pointer_at(owner);
    size_t bytes = bytes_of(count, size);

    if (old != NULL && bytes <= header_of(old)->size)
        return true;
    if (old != NULL && bytes < SIZE_MAX / 4)
        bytes += bytes / 4;
    if (kept_bytes == 0) {
        mu_free(memory, old);
        set_pointer(owner, NULL);
    }

    void *block = bytes < MEMORY_LARGE_BLOCK ? memory_aligned(memory, 1, bytes) : begin_loan(memory, owner, bytes);
    if (block == NULL)
        return false;
    if (kept_bytes != 0) {
        assert(old != NULL && kept_bytes <= header_of(old)->size);
        memcpy(block, old, kept_bytes);
        mu_free(memory, old);
    }
    set_pointer(owner, block);
    return true;
}

void memory_add_scratch_list(mu_memory *memory, void *list)
{
    memory_notes *notes = memory->notes;

    if (notes == NULL)
        return;
    assert(notes->scratch_list_count < MEMORY_SCRATCH_LISTS);
    notes->scratch_lists[notes->scratch_list_count++] = list;
}

void memory_remove_scratch_list(mu_memory *memory, const void *list)
{
    memory_notes *notes = memory->notes;

    for (uint32_t index = 0; notes != NULL && index < notes->scratch_list_count; index++)
        if (notes->scratch_lists[index] == list)
            notes->scratch_lists[index] = notes->scratch_lists[--notes->scratch_list_count];
}

static bool release_list(mu_memory *memory, void *list)
{
    mu_list shape;

    memcpy(&shape, list, sizeof shape);
    if (shape.items == NULL || header_of(shape.items)->size < MEMORY_LARGE_BLOCK)
        return false;
    mu_free(memory, shape.items);
    memset(list, 0, sizeof shape);
    return true;
}

bool memory_release_scratch(mu_memory *memory)
{
    if (!atomic_load_explicit(&memory->has_scratch, memory_order_relaxed))
        return false;

    bool released = memory->loans != NULL;
    for (memory_loan *loan = memory->loans, *next; loan != NULL; loan = next) {
        header *head = (header *)(void *)(loan + 1);

        assert(pointer_at(loan->owner) == head + 1);
        next = loan->next;
        set_pointer(loan->owner, NULL);
        end_loan(memory, head);
    }
    for (uint32_t index = 0; memory->notes != NULL && index < memory->notes->scratch_list_count; index++)
        released |= release_list(memory, memory->notes->scratch_lists[index]);
    atomic_store_explicit(&memory->has_scratch, false, memory_order_relaxed);
    return released;
}

/* ---- Blocks from the heap ---- */

/* Whether the account and its source allow a new block. If so, the source is charged. */
static bool admit_block(mu_memory *memory, size_t bytes)
{
    return admit(memory, bytes, 0) && memory_source_charge(memory->source, bytes + BLOCK_OVERHEAD, memory_used(memory));
}

static void *write_header(mu_memory *memory, char *raw, size_t padding, size_t bytes)
{
    header *head = (header *)(void *)(raw + padding);

    *head = (header){bytes, (uint32_t)padding, take_note(memory->notes, head, bytes)};
    return head + 1;
}

static void *open_block(mu_memory *memory, char *raw, size_t padding, size_t bytes)
{
    if (raw == NULL) {
        memory_source_refund(memory->source, bytes + BLOCK_OVERHEAD);
        return fail(memory);
    }
    add_used(memory, bytes);
    return write_header(memory, raw, padding, bytes);
}

static void *resize_block(mu_memory *memory, header *head, size_t bytes)
{
    size_t had = head->size;
    size_t more = bytes > had ? bytes - had : 0;

    assert(head->padding == 0 && head->note != ON_LOAN);
    if (!admit(memory, bytes, had) || !memory_source_charge(memory->source, more, memory_used(memory)))
        return fail(memory);
    drop_note(memory->notes, head);

    char *raw = realloc(head, sizeof *head + bytes);
    if (raw == NULL) {
        memory_source_refund(memory->source, more);
        return fail(memory);
    }
    if (bytes < had)
        refund(memory, had - bytes);
    else
        add_used(memory, more);
    return write_header(memory, raw, 0, bytes);
}

mu_memory *mu_memory_create(size_t limit)
{
    mu_memory *memory = calloc(1, sizeof *memory);
    if (memory != NULL)
        memory->limit = limit;
    return memory;
}

void mu_memory_destroy(mu_memory *memory)
{
    free(memory);
}

void *mu_allocate(mu_memory *memory, size_t count, size_t size)
{
    size_t bytes = bytes_of(count, size);
    if (!admit_block(memory, bytes))
        return fail(memory);
    return open_block(memory, calloc(1, sizeof(header) + bytes), 0, bytes);
}

void *mu_reallocate(mu_memory *memory, void *block, size_t count, size_t size)
{
    size_t bytes = bytes_of(count, size);

    if (bytes >= MEMORY_LARGE_BLOCK) /* It may be a scratch list's. */
        atomic_store_explicit(&memory->has_scratch, true, memory_order_relaxed);
    if (block != NULL)
        return resize_block(memory, header_of(block), bytes);
    if (!admit_block(memory, bytes))
        return fail(memory);
    return open_block(memory, malloc(sizeof(header) + bytes), 0, bytes);
}

void mu_free(mu_memory *memory, void *block)
{
    if (block == NULL)
        return;
    header *head = header_of(block);
    if (head->note == ON_LOAN) {
        end_loan(memory, head);
        return;
    }
    subtract_used(memory, head->size);
    memory_source_refund(memory->source, head->size + BLOCK_OVERHEAD);
    drop_note(memory->notes, head);
    free((char *)head - head->padding);
}

void *memory_aligned(mu_memory *memory, size_t count, size_t size)
{
    size_t bytes = bytes_of(count, size);
    if (!admit_block(memory, bytes))
        return fail(memory);
    char *raw = malloc(MEMORY_CACHE_LINE + bytes);
    size_t padding = (0 - ((uintptr_t)raw + sizeof(header))) % MEMORY_CACHE_LINE;
    return open_block(memory, raw, padding, bytes);
}

/* ---- Copies ---- */

void *memory_hand_over(mu_memory *from, mu_memory *to, void *block)
{
    if (block == NULL)
        return NULL;
    drop_note(from->notes, header_of(block));
    subtract_used(from, header_of(block)->size);
    add_used(to, header_of(block)->size);
    return block;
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
