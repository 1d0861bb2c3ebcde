/* Running a tick's processors, together where they allow it. */
#include "sim/core/parallel.h"
#include "sim/ecs/processor.h"

/* Neighbouring processors that do not conflict. */
typedef struct batch {
    mu_ecs *ecs;
    ecs_processor *const *members;
    uint32_t count;
} batch;

static uint64_t now(const mu_ecs *ecs)
{
    return ecs->timed ? ecs->host->nanoseconds(ecs->host->context) : 0;
}

static bool runs_in(const ecs_processor *processor, mu_place place)
{
    return processor->place == MU_EVERYWHERE || processor->place == place;
}

static void run_here(mu_ecs *ecs, const ecs_processor *processor, mu_place place)
{
    if (processor->inbox)
        inbox_run(ecs, processor, runs_in(processor, place));
    else if (!runs_in(processor, place))
        return;
    else if (processor->run)
        processor->run(processor->context);
    else
        mu_query_each(processor->query, processor->each, processor->context);
}

static void run_task(void *context, uint32_t task, uint32_t worker)
{
    const batch *batch = context;
    ecs_processor *const *member = batch->members;

    for (; task >= (*member)->tasks; member++)
        task -= (*member)->tasks;

    ecs_processor *processor = *member;
    uint64_t start = now(batch->ecs);
    query_run_collected(processor->query, task * processor->chunks_per_task, processor->chunks_per_task,
                        processor->each, worker);
    if (batch->ecs->timed)
        atomic_fetch_add_explicit(&processor->busy_nanoseconds, now(batch->ecs) - start, memory_order_relaxed);
}

/* Timings add up to the time that passed, so a batch's is shared out by how busy each member was. */
static void share_time(const batch *batch, uint64_t elapsed)
{
    double busy = 0;

    for (uint32_t index = 0; index < batch->count; index++)
        busy += (double)atomic_load(&batch->members[index]->busy_nanoseconds);
    for (uint32_t index = 0; busy > 0 && index < batch->count; index++) {
        ecs_processor *member = batch->members[index];

        member->nanoseconds +=
            (uint64_t)((double)elapsed * (double)atomic_exchange(&member->busy_nanoseconds, 0) / busy);
    }
}

static void run_together(batch *batch, mu_place place)
{
    uint64_t start = now(batch->ecs);
    uint32_t tasks = 0;

    for (uint32_t index = 0; index < batch->count; index++) {
        ecs_processor *member = batch->members[index];

        member->tasks = 0;
        if (!runs_in(member, place))
            continue;
        query_collect(member->query, member->context);

        uint32_t chunks = member->query->chunks.count;
        member->chunks_per_task = member->in_one_task ? chunks : query_chunks_per_task(member->query);
        member->tasks = chunks ? (chunks + member->chunks_per_task - 1) / member->chunks_per_task : 0;
        tasks += member->tasks;
    }
    ecs_run_parallel(batch->ecs, tasks, run_task, batch);
    share_time(batch, now(batch->ecs) - start);
}

static bool is_worth_spreading(const batch *batch)
{
    uint64_t rows = 0;

    if (batch->ecs->workers == 1 || batch->members[0]->alone)
        return false;
    for (uint32_t index = 0; index < batch->count; index++) {
        const mu_query *query = batch->members[index]->query;

        rows += query->family->count >= MU_CHUNK_ROWS ? query_upper_count(query) : 0;
    }
    return rows >= ECS_PARALLEL_ROWS;
}

static inline bool is_sound(mu_ecs *ecs)
{
    return !atomic_load_explicit(&ecs->misused, memory_order_relaxed) && memory_yield(ecs->memory);
}

static inline bool has_nothing_to_do(const ecs_processor *processor)
{
    return processor->query != NULL && processor->inbox == NULL && processor->query->matches.count == 0;
}

static void run_in_turn(const batch *batch, mu_place place)
{
    for (uint32_t index = 0; index < batch->count; index++) {
        if (has_nothing_to_do(batch->members[index]))
            continue;

        uint64_t start = now(batch->ecs);

        run_here(batch->ecs, batch->members[index], place);
        batch->members[index]->nanoseconds += now(batch->ecs) - start;
    }
}

/* A processor with no entities needs nothing. */
static void prepare(mu_ecs *ecs, ecs_processor *processor, mu_place place)
{
    if (!processor->prepare || !runs_in(processor, place) ||
        (processor->query && query_upper_count(processor->query) == 0))
        return;

    uint64_t start = now(ecs);
    processor->prepare(processor->context);
    processor->nanoseconds += now(ecs) - start;
}

static void flush_after(mu_ecs *ecs, ecs_processor *processor)
{
    uint64_t start = now(ecs);

    mu_ecs_flush(ecs);
    processor->nanoseconds += now(ecs) - start;
}

bool mu_ecs_check(mu_ecs *ecs, mu_error *error)
{
    if (!ecs || memory_failed(ecs->memory))
        return error_out_of_memory(error);
    if (!ecs->ordered)
        processors_order(ecs);
    return is_sound(ecs) || mu_fail(error, ecs->misuse.code, "%s", ecs->misuse.message);
}

bool mu_ecs_run(mu_ecs *ecs, uint64_t tick, mu_place place, mu_error *error)
{
    if (ecs->running || ecs->locks || ecs->flushing)
        ecs_misuse(ecs, "mu_ecs_run was called from inside a tick, an iteration or a flush");
    if (!mu_ecs_check(ecs, error))
        return false;

    ecs_processor *const *all = ecs->processors.items;
    ecs->tick = tick;
    ecs->running = true;
    mu_ecs_flush(ecs);
    ecs->pass = 0;
    for (uint32_t next = 0; next < ecs->processors.count && is_sound(ecs);) {
        batch batch = {ecs, all + next, all[next]->companions + 1};

        prepare(ecs, all[next], place);
        if (all[next]->run != NULL && all[next]->place == MU_EVERYWHERE && !ecs->timed)
            all[next]->run(all[next]->context);
        else if (is_worth_spreading(&batch))
            run_together(&batch, place);
        else
            run_in_turn(&batch, place);
        next += batch.count;
        ecs->pass++;

        ecs_processor *last = all[next - 1];
        if (atomic_load_explicit(&ecs->deferred, memory_order_relaxed) != 0 &&
            (last->flush || next == ecs->processors.count || all[next]->phase != last->phase))
            flush_after(ecs, last);
    }
    ecs->running = false;
    ecs->tick = tick + 1;
    return mu_ecs_check(ecs, error);
}

void mu_ecs_set_timing(mu_ecs *ecs, bool on)
{
    ecs->timed = on && ecs->host->nanoseconds;
}

uint32_t mu_ecs_timings(const mu_ecs *ecs, mu_timing *timings, uint32_t capacity)
{
    for (uint32_t index = 0; index < ecs->processors.count && index < capacity; index++) {
        const ecs_processor *processor = ecs->processors.items[index];

        timings[index] = (mu_timing){processor->name, processor->group, processor->phase, processor->nanoseconds};
    }
    return ecs->processors.count;
}
