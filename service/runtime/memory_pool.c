#include "service/runtime/memory_pool.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "api/clock.h"
#include "service/runtime/pool.h"
#include "service/runtime/spare_blocks.h"
#include "service/runtime/trimmer.h"

#define TIDY_INTERVAL_NS SECOND_NS

/* How long a request waits: for others to give back their loans; for another share to stop growing; and when all who
 * hold loans are waiting too. Meanwhile it wakes now and then, to give way or to be cancelled. */
#define LOAN_WAIT_NS (10 * SECOND_NS)
#define GROWTH_WAIT_NS (2 * SECOND_NS)
#define DEADLOCK_WAIT_NS (100 * MILLISECOND_NS)
#define YIELD_INTERVAL_NS (4 * MILLISECOND_NS)

enum {
    CREDIT_STEP = 16 << 10,
    FREE_FRACTION = 8,   /* of what an asker holds, that it must leave free */
    NEED_DECAY = 256,    /* a need is forgotten by this fraction in each turn that needs less */
    SMALL_FRACTION = 32, /* of what state leaves free: smaller needs neither queue to reserve nor wait to grow */
};

struct memory_pool {
    size_t limit;
    atomic_size_t held;
    atomic_size_t lent;         /* of `held`: borrowed or reserved. It changes under the lock */
    atomic_size_t largest_need; /* of a turn, lately */
    atomic_size_t recent_need;  /* the same, since the last tidying */
    atomic_bool asleep;
    _Atomic uint64_t refusals;
    trimmer trimmer;

    pthread_mutex_t lock;
    pthread_cond_t given_back;
    pthread_cond_t untidy;
    spare_blocks spares;
    bool has_queue;             /* a share is waiting to reserve */
    const memory_share *grower; /* the share that is borrowing much more than it reserved */
    int64_t growing_since_ns;
    size_t waiting_bytes; /* of `lent`: held by shares that are waiting for more */
    bool stopping;
    pthread_t thread;
};

size_t memory_pool_state_bytes(const memory_pool *self)
{
    size_t held = atomic_load(&self->held);
    size_t lent = atomic_load(&self->lent);

    return held > lent ? held - lent : 0;
}

/* ---- Giving memory back to the system ---- */

static bool heap_has_excess(const memory_pool *self)
{
    return trimmer_has_excess(&self->trimmer, memory_pool_state_bytes(self));
}

static bool spares_are_in_the_way(const memory_pool *self)
{
    size_t spare_bytes = atomic_load(&self->spares.bytes);

    return spare_bytes > 0 && atomic_load(&self->held) + spare_bytes > self->limit;
}

/* Under the lock. */
static void make_room(memory_pool *self)
{
    while (spares_are_in_the_way(self))
        spares_drop_oldest(&self->spares);
}

/* Under the lock. */
static void wake(memory_pool *self)
{
    if (atomic_exchange(&self->asleep, false))
        pthread_cond_signal(&self->untidy);
}

/* Under the lock, which it lets go of to trim. */
static void tidy(memory_pool *self)
{
    spares_drop_stale(&self->spares);
    atomic_store(&self->largest_need, atomic_exchange(&self->recent_need, 0));
    if (!trimmer_has_excess(&self->trimmer, trimmer_end_period(&self->trimmer, memory_pool_state_bytes(self))))
        return;
    pthread_mutex_unlock(&self->lock);
    trimmer_trim(&self->trimmer, memory_pool_state_bytes(self));
    pthread_mutex_lock(&self->lock);
}

/* The pool's thread. It sleeps while there is nothing to give back. */
static void *keep_tidy(void *context)
{
    memory_pool *self = context;

    pthread_mutex_lock(&self->lock);
    while (!self->stopping) {
        atomic_store(&self->asleep, true);
        if (self->spares.count == 0 && atomic_load(&self->largest_need) == 0 && !heap_has_excess(self)) {
            pthread_cond_wait(&self->untidy, &self->lock);
            continue;
        }
        atomic_store(&self->asleep, false);
        if (!clock_wait_until(&self->untidy, &self->lock, clock_now_ns() + TIDY_INTERVAL_NS))
            tidy(self);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* ---- Counting ---- */

size_t memory_pool_admission_limit(const memory_pool *self)
{
    return self->limit - self->limit / FREE_FRACTION;
}

/* The most that the pool may hold once the asker has `asker_bytes` in all. */
static size_t ceiling_for(const memory_share *share, size_t asker_bytes)
{
    const memory_pool *self = share->pool;
    size_t left_free = asker_bytes < self->limit ? asker_bytes / FREE_FRACTION : self->limit;

    if (share->priority == MEMORY_FOR_RECOVERY)
        return self->limit;
    return share->priority == MEMORY_FOR_NEW_WORLDS ? memory_pool_admission_limit(self) : self->limit - left_free;
}

/* Scratch is given back between turns, and another world's state must not take its place. Small worlds are spared. */
static bool leaves_room_for_ticks(const memory_share *share, size_t bytes, size_t asker_bytes)
{
    size_t need = atomic_load_explicit(&share->pool->largest_need, memory_order_relaxed);

    if (share->priority == MEMORY_FOR_RECOVERY)
        return true;
    return memory_pool_state_bytes(share->pool) + bytes + (need < asker_bytes ? need : asker_bytes) <=
           ceiling_for(share, asker_bytes);
}

static bool try_to_count(const memory_share *share, size_t bytes, size_t asker_bytes)
{
    memory_pool *self = share->pool;
    size_t ceiling = ceiling_for(share, asker_bytes);
    size_t held = atomic_load_explicit(&self->held, memory_order_relaxed);

    while (bytes <= ceiling && held <= ceiling - bytes)
        if (atomic_compare_exchange_weak(&self->held, &held, held + bytes))
            return true;
    return false;
}

static bool refuse(memory_share *share)
{
    atomic_store(&share->refused, true);
    atomic_fetch_add(&share->pool->refusals, 1);
    return false;
}

static size_t on_loan(const memory_share *share)
{
    return share->borrowed + share->reserved;
}

static bool is_small(const memory_pool *self, size_t bytes)
{
    size_t state = memory_pool_state_bytes(self);

    return state < self->limit && bytes <= (self->limit - state) / SMALL_FRACTION;
}

/* Under the lock, which it lets go of for a moment. False if the work has been cancelled. */
static bool wait_a_moment(memory_share *share)
{
    memory_pool *self = share->pool;

    if (share->waiting_threads++ == 0) {
        share->waiting_bytes = on_loan(share);
        self->waiting_bytes += share->waiting_bytes;
    }
    clock_wait_until(&self->given_back, &self->lock, clock_now_ns() + YIELD_INTERVAL_NS);
    pthread_mutex_unlock(&self->lock);
    bool is_wanted = pool_yield();
    pthread_mutex_lock(&self->lock);
    if (--share->waiting_threads == 0)
        self->waiting_bytes -= share->waiting_bytes;
    return is_wanted;
}

/* Under the lock. When all who hold loans are waiting, one must be refused: at once if it holds more than the rest. */
static bool count_or_wait(memory_share *share, size_t bytes, size_t asker_bytes)
{
    memory_pool *self = share->pool;
    int64_t start_ns = 0;
    int64_t others_went_on_ns = 0;

    while (!try_to_count(share, bytes, asker_bytes)) {
        size_t own = on_loan(share);
        size_t lent = atomic_load(&self->lent);
        int64_t now_ns = clock_now_ns();
        bool others_go_on = lent > self->waiting_bytes + (share->waiting_threads == 0 ? own : 0);

        start_ns = start_ns != 0 ? start_ns : now_ns;
        others_went_on_ns = others_go_on || others_went_on_ns == 0 ? now_ns : others_went_on_ns;
        if (!share->in_turn || atomic_load(&share->refused) || now_ns - start_ns > LOAN_WAIT_NS ||
            memory_pool_state_bytes(self) + own + bytes > ceiling_for(share, asker_bytes))
            return refuse(share);
        if (!others_go_on && (lent <= 2 * own || now_ns - others_went_on_ns > DEADLOCK_WAIT_NS))
            return refuse(share);
        if (!wait_a_moment(share))
            return false;
    }
    return true;
}

/* In this turn. It never falls, so two shares do not keep passing each other. */
static size_t most_on_loan(const memory_share *share)
{
    return share->most_borrowed > share->claim ? share->most_borrowed : share->claim;
}

static bool is_behind_grower(const memory_share *share)
{
    const memory_share *grower = share->pool->grower;

    return grower != NULL && grower != share && most_on_loan(grower) >= most_on_loan(share);
}

/* Long work holds nobody up for long, and least of all if it leaves most of the room. */
static bool has_grown_too_long(const memory_pool *self)
{
    bool is_modest = memory_pool_state_bytes(self) + 4 * most_on_loan(self->grower) < self->limit;

    return clock_now_ns() - self->growing_since_ns > (is_modest ? GROWTH_WAIT_NS : LOAN_WAIT_NS);
}

/* Under the lock. Shares that each took part of what they need could leave too little for any of them. So only the one
 * that has taken the most goes on to borrow much that it did not reserve, and the others wait for its turn to end. */
static void wait_to_grow(memory_share *share, size_t bytes)
{
    memory_pool *self = share->pool;

    if (!share->in_turn || bytes <= share->reserved || is_small(self, share->borrowed + bytes))
        return;
    share->has_grown = true;

    bool is_wanted = true;
    while (is_wanted && is_behind_grower(share) && !has_grown_too_long(self))
        is_wanted = wait_a_moment(share);
    if (self->grower == share || is_behind_grower(share))
        return;
    self->grower = share;
    self->growing_since_ns = clock_now_ns();
}

static void note_heap_growth(memory_pool *self)
{
    trimmer_note_use(&self->trimmer, memory_pool_state_bytes(self));
    if (!spares_are_in_the_way(self))
        return;
    pthread_mutex_lock(&self->lock);
    make_room(self);
    pthread_mutex_unlock(&self->lock);
}

static void uncount_heap(memory_pool *self, size_t bytes)
{
    atomic_fetch_sub(&self->held, bytes);
    if (!atomic_load(&self->asleep) || !heap_has_excess(self))
        return;
    pthread_mutex_lock(&self->lock);
    wake(self);
    pthread_mutex_unlock(&self->lock);
}

void memory_pool_adjust(memory_pool *self, ptrdiff_t bytes)
{
    if (bytes < 0) {
        uncount_heap(self, (size_t)-bytes);
        return;
    }
    atomic_fetch_add(&self->held, (size_t)bytes);
    note_heap_growth(self);
}

/* ---- A share as a source ---- */

static bool spend_credit(memory_share *share, size_t bytes)
{
    size_t credit = atomic_load_explicit(&share->credit, memory_order_relaxed);

    while (credit >= bytes)
        if (atomic_compare_exchange_weak(&share->credit, &credit, credit - bytes))
            return true;
    return false;
}

static bool charge(void *context, size_t bytes, size_t held)
{
    memory_share *share = context;
    memory_pool *self = share->pool;
    bool counted = true;

    if (spend_credit(share, bytes))
        return true;
    if (!leaves_room_for_ticks(share, bytes, held + bytes))
        return refuse(share);
    if (share->in_turn && try_to_count(share, bytes + CREDIT_STEP, held + bytes)) {
        atomic_fetch_add(&share->credit, CREDIT_STEP);
    } else if (!try_to_count(share, bytes, held + bytes)) {
        pthread_mutex_lock(&self->lock);
        counted = count_or_wait(share, bytes, held + bytes);
        pthread_mutex_unlock(&self->lock);
    }
    note_heap_growth(self);
    return counted;
}

static void refund(void *context, size_t bytes)
{
    memory_share *share = context;

    if (share->in_turn && atomic_load_explicit(&share->credit, memory_order_relaxed) + bytes <= (size_t)4 * CREDIT_STEP)
        atomic_fetch_add(&share->credit, bytes);
    else
        uncount_heap(share->pool, bytes);
}

/* Under the lock. What was reserved is used first. */
static bool count_loan(memory_share *share, size_t bytes, size_t held)
{
    size_t prepaid = share->reserved < bytes ? share->reserved : bytes;

    share->reserved -= prepaid;
    share->borrowed += prepaid;
    if (prepaid < bytes && !count_or_wait(share, bytes - prepaid, held + bytes)) {
        share->reserved += prepaid;
        share->borrowed -= prepaid;
        return false;
    }
    atomic_fetch_add(&share->pool->lent, bytes - prepaid);
    share->borrowed += bytes - prepaid;
    if (share->borrowed > share->most_borrowed)
        share->most_borrowed = share->borrowed;
    return true;
}

/* Under the lock. */
static void uncount_lent(memory_pool *self, size_t bytes)
{
    atomic_fetch_sub(&self->held, bytes);
    atomic_fetch_sub(&self->lent, bytes);
    pthread_cond_broadcast(&self->given_back);
}

/* Under the lock. A turn keeps its claim on what it reserved. */
static void uncount_loan(memory_share *share, size_t bytes)
{
    share->borrowed -= bytes < share->borrowed ? bytes : share->borrowed;
    if (share->has_reserved && on_loan(share) < share->claim) {
        size_t kept = share->claim - on_loan(share);

        kept = kept < bytes ? kept : bytes;
        share->reserved += kept;
        bytes -= kept;
    }
    uncount_lent(share->pool, bytes);
}

/* The heap's free pages are resident too, so they go first if the new block would not fit beside them. */
static void *map_block(memory_pool *self, size_t bytes)
{
    if (trimmer_resident_bytes(&self->trimmer) + atomic_load(&self->lent) + atomic_load(&self->spares.bytes) >
            self->limit &&
        heap_has_excess(self))
        trimmer_trim(&self->trimmer, memory_pool_state_bytes(self));
    return spares_map_block(bytes);
}

/* Under the lock. A spare may be larger than was asked for, and is passed over if the share cannot afford it. */
static void *borrow_spare(memory_share *share, size_t *bytes, size_t held)
{
    memory_pool *self = share->pool;
    const spare_block *spare = spares_find(&self->spares, *bytes);

    if (spare == NULL)
        return NULL;

    size_t size = spare->bytes;
    size_t prepaid = share->reserved < size ? share->reserved : size;
    if (prepaid < size && !try_to_count(share, size - prepaid, held + size))
        return NULL;
    atomic_fetch_add(&self->lent, size - prepaid);
    share->reserved += size - prepaid;
    count_loan(share, size, held);
    *bytes = size;
    return spares_take(&self->spares, spare);
}

static void *borrow(void *context, size_t *bytes, size_t held)
{
    memory_share *share = context;
    memory_pool *self = share->pool;

    *bytes = spares_round_size(*bytes);
    pthread_mutex_lock(&self->lock);
    wait_to_grow(share, *bytes);
    void *block = borrow_spare(share, bytes, held);
    bool maps = block == NULL && count_loan(share, *bytes, held);
    if (maps)
        make_room(self);
    pthread_mutex_unlock(&self->lock);
    if (!maps)
        return block;

    block = map_block(self, *bytes);
    if (block == NULL) {
        pthread_mutex_lock(&self->lock);
        uncount_loan(share, *bytes);
        pthread_mutex_unlock(&self->lock);
    }
    return block;
}

static void give_back(void *context, void *block, size_t bytes)
{
    memory_share *share = context;
    memory_pool *self = share->pool;

    pthread_mutex_lock(&self->lock);
    spares_add(&self->spares, block, bytes);
    uncount_loan(share, bytes);
    wake(self);
    pthread_mutex_unlock(&self->lock);
}

static bool yield(void *context)
{
    (void)context;
    return pool_yield();
}

memory_source memory_share_source(memory_share *share)
{
    static const memory_source_methods METHODS = {charge, refund, borrow, give_back, yield};

    return (memory_source){&METHODS, share};
}

/* ---- Turns ---- */

void memory_share_begin_turn(memory_share *share)
{
    assert(!share->in_turn);
    share->in_turn = true;
    atomic_store_explicit(&share->refused, false, memory_order_relaxed);
}

/* Under the lock. */
static void leave_queue(memory_share *share)
{
    if (share->is_first_in_queue)
        share->pool->has_queue = false;
    share->is_first_in_queue = false;
}

/* The most that a share with this much state could borrow if nobody else had any loan. */
static size_t most_to_borrow(const memory_pool *self, size_t held)
{
    size_t taken = memory_pool_state_bytes(self) + held / FREE_FRACTION + CREDIT_STEP;

    return taken < self->limit ? (self->limit - taken) / (FREE_FRACTION + 1) * FREE_FRACTION : 0;
}

/* Under the lock. It claims half as much again as it needed, since two that each fell short could not both go on. Where
 * waiting cannot help, the turn goes on with nothing set aside, and may need less this time. */
static bool reserve_or_wait(memory_share *share, size_t held)
{
    memory_pool *self = share->pool;
    size_t own = on_loan(share);
    size_t most = most_to_borrow(self, held);

    leave_queue(share);
    share->claim = share->needed + share->needed / 2 < most ? share->needed + share->needed / 2 : most;
    if (share->claim <= own)
        return true;

    size_t bytes = share->claim - own;
    if (self->has_queue && !is_small(self, bytes))
        return false;
    if (try_to_count(share, bytes, held + bytes)) {
        atomic_fetch_add(&self->lent, bytes);
        share->reserved += bytes;
        return true;
    }
    if (atomic_load(&self->lent) == own)
        return true;
    share->is_first_in_queue = !self->has_queue;
    self->has_queue = true;
    return false;
}

bool memory_share_reserve(memory_share *share, size_t held)
{
    bool may_go_on = true;

    assert(share->in_turn);
    share->has_asked = share->needed > on_loan(share);
    if (share->has_asked) {
        pthread_mutex_lock(&share->pool->lock);
        may_go_on = reserve_or_wait(share, held);
        pthread_mutex_unlock(&share->pool->lock);
    }
    share->has_reserved |= may_go_on;
    return may_go_on;
}

static void raise_to(atomic_size_t *peak, size_t bytes)
{
    if (bytes > atomic_load_explicit(peak, memory_order_relaxed))
        atomic_store_explicit(peak, bytes, memory_order_relaxed);
}

/* What a turn that was refused took is no guide to what the world needs. */
static void note_need(memory_share *share)
{
    size_t fading = share->needed > MEMORY_LARGE_BLOCK ? share->needed - share->needed / NEED_DECAY : 0;

    if (atomic_load(&share->refused)) {
        share->needed = 0;
        return;
    }
    share->needed = share->most_borrowed > fading ? share->most_borrowed : fading;
    raise_to(&share->pool->largest_need, share->most_borrowed);
    raise_to(&share->pool->recent_need, share->most_borrowed);
}

void memory_share_return_credit(memory_share *share)
{
    size_t credit = atomic_load_explicit(&share->credit, memory_order_relaxed);

    if (credit == 0)
        return;
    atomic_store_explicit(&share->credit, 0, memory_order_relaxed);
    uncount_heap(share->pool, credit);
}

void memory_share_end_turn(memory_share *share)
{
    memory_pool *self = share->pool;
    bool leaves_queue = share->is_first_in_queue && !share->has_asked;

    if (share->has_reserved && share->needed + share->most_borrowed > 0)
        note_need(share);
    share->in_turn = share->has_reserved = share->has_asked = false;
    memory_share_return_credit(share);
    if (share->reserved == 0 && !leaves_queue && !share->has_grown) {
        share->most_borrowed = share->claim = 0;
        return;
    }
    pthread_mutex_lock(&self->lock);
    leave_queue(share);
    if (self->grower == share)
        self->grower = NULL;
    share->has_grown = false;
    share->most_borrowed = share->claim = 0;
    uncount_lent(self, share->reserved);
    share->reserved = 0;
    pthread_mutex_unlock(&self->lock);
}

/* ---- The pool ---- */

memory_usage memory_pool_usage(memory_pool *self)
{
    return (memory_usage){atomic_load(&self->held), atomic_load(&self->lent), atomic_load(&self->spares.bytes),
                          atomic_load(&self->refusals)};
}

memory_pool *memory_pool_create(size_t limit, mu_error *error)
{
    memory_pool *self = malloc(sizeof *self);

    if (self == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    *self = (memory_pool){.limit = limit < SIZE_MAX / 4 ? limit : SIZE_MAX / 4, .lock = PTHREAD_MUTEX_INITIALIZER};
    trimmer_init(&self->trimmer, self->limit);
    api_clock_init_condition(&self->given_back);
    api_clock_init_condition(&self->untidy);
    int failure = pthread_create(&self->thread, NULL, keep_tidy, self);
    if (failure == 0)
        return self;
    free(self);
    mu_fail(error, MU_UNAVAILABLE, "cannot start a thread: %s", strerror(failure));
    return NULL;
}

void memory_pool_destroy(memory_pool *self)
{
    if (self == NULL)
        return;
    assert(atomic_load(&self->held) == 0);
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_signal(&self->untidy);
    while (self->spares.count > 0)
        spares_drop_oldest(&self->spares);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->thread, NULL);
    free(self);
}
