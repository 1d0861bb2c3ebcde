/*
 * Greedy in two stages. Where armies are mixed, most agents get their first choice: those are found on all threads and
 * then walked from the best down, an agent searching again only when its choice has filled. Where many agents want the
 * same few targets that would be quadratic, so the walk stops when it no longer pays, and the chain finishes.
 */
#include "sim/core/heap.h"
#include "sim/core/parallel.h"
#include "sim/tactics/allocators/allocators.h"
#include "sim/tactics/allocators/matching.h"

enum {
    AGENTS_PER_TASK = 512,
    STEPS_PER_TASK = 128 * AGENTS_PER_TASK, /* past this, the task's other agents are left to the chain */
    SEARCHES_PER_MATCH = 3,                 /* what the chain would need, and so what the walk may spend */
    FIRST_SEARCHES = 32,
    MOST_SAVED_SEARCHES = 512,
};

typedef struct first_choices {
    matching *state;
    uint64_t *steps; /* by task */
} first_choices;

/* Agents by the score of their preference: those that still have their first in order, the others in a heap. */
typedef struct walk {
    uint64_t *sorted;
    uint32_t next;
    uint32_t count;
    uint64_t *heap;
    uint32_t heap_count;
} walk;

static void seek_again(matching *state, uint32_t agent, uint64_t *steps)
{
    scored_pair best = matching_seek_target(state, (scored_pair){NO_SCORE, agent, NOBODY}, steps);

    state->preferences[agent] = (preference){best.score, best.target};
}

static void seek_first_choices(void *context, uint32_t task, uint32_t worker)
{
    first_choices *job = context;
    uint32_t end = min_u32((task + 1) * AGENTS_PER_TASK, job->state->contest->agent_count);
    uint64_t steps = 0;

    (void)worker;
    for (uint32_t agent = task * AGENTS_PER_TASK; agent < end && steps < STEPS_PER_TASK; agent++)
        if (job->state->preferences[agent].target == NOT_SOUGHT)
            seek_again(job->state, agent, &steps);
    job->steps[task] = steps;
}

static bool find_first_choices(matching *state)
{
    uint32_t task_count = (state->contest->agent_count + AGENTS_PER_TASK - 1) / AGENTS_PER_TASK;
    first_choices job = {state, arena_take(state->run->scratch, task_count, sizeof *job.steps)};

    if (job.steps == NULL)
        return false;
    parallel_for(state->run->host, task_count, seek_first_choices, &job);
    for (uint32_t task = 0; task < task_count; task++)
        state->run->steps += job.steps[task];
    return allocation_may_go_on(state->run);
}

/* False if some agent's first choice is not known. Those who compete with nobody are settled on the way. */
static bool line_up(matching *state, walk *line)
{
    for (uint32_t agent = 0; agent < state->contest->agent_count; agent++) {
        preference first = state->preferences[agent];

        if (first.target == NOT_SOUGHT)
            return false;
        if (first.target == NOBODY)
            continue;
        if (matching_room(state, first.target) == UNLIMITED_ROOM)
            matching_settle(state, agent, first.target);
        else
            line->sorted[line->count++] = rank_item(first.score, agent);
    }
    sort_by_high_half(line->sorted, line->heap, line->count);
    return true;
}

static uint32_t take_best(walk *line)
{
    if (line->heap_count == 0 || (line->next < line->count && line->sorted[line->next] < line->heap[0]))
        return (uint32_t)line->sorted[line->next++];
    return (uint32_t)heap_pop(line->heap, &line->heap_count);
}

/* False if it stopped early. */
static bool walk_down(matching *state, walk *line)
{
    uint32_t credit = FIRST_SEARCHES;

    while (line->next < line->count || line->heap_count > 0) {
        uint32_t agent = take_best(line);
        const preference *choice = &state->preferences[agent];

        if (matching_room(state, choice->target) > 0) {
            matching_settle(state, agent, choice->target);
            credit = min_u32(credit + SEARCHES_PER_MATCH, MOST_SAVED_SEARCHES);
            continue;
        }
        if (credit == 0 || !allocation_may_go_on(state->run))
            return false;
        seek_again(state, agent, &state->run->steps);
        if (choice->target != NOBODY) {
            heap_push(line->heap, &line->heap_count, rank_item(choice->score, agent));
            credit--;
        }
    }
    return true;
}

bool allocate_greedy(const contest *batch, allocation *run)
{
    matching state;
    walk line = {.sorted = arena_take(run->scratch, batch->agent_count, sizeof *line.sorted),
                 .heap = arena_take(run->scratch, batch->agent_count, sizeof *line.heap)};

    if (!matching_begin(&state, batch, run) || !find_first_choices(&state))
        return false;
    return (line_up(&state, &line) && walk_down(&state, &line)) || matching_finish_by_chain(&state);
}
