#include "sim/tactics/sessions/spread.h"

#include <assert.h>
#include <xxhash.h>

#include "sim/movement/stepping.h"
#include "sim/tactics/evaluation/batch.h"
#include "sim/tactics/sessions/frozen.h"
#include "sim/tactics/sessions/gather.h"

enum {
    FEWEST_TICKS = 3, /* one to read, one to choose and one to commit */
    USUAL_EFFORT_PER_ITEM = 24,
};

/* The work so far. Its batch points into the evaluation, and both into the world's definitions. */
typedef struct spread_progress {
    evaluation work;
    batch_run batch; /* open if it has an evaluation */
    uint32_t batches_done;
    uint64_t effort;
    uint64_t fingerprint; /* of those definitions' blocks */
} spread_progress;

struct spread_evaluation {
    uint32_t serial; /* of its session; 0 if none is under way */
    uint32_t first_tick;
    uint32_t commit_tick;
    uint64_t definitions; /* their digest, as it began */
    frozen_evaluation frozen;

    tactics *planner;
    spread_progress *progress; /* NULL until it is needed */
};

/* ---- Which evaluations are spread ---- */

static bool batch_reads_world(const Pb__Batch *batch)
{
    for (size_t index = 0; index < batch->n_assignee_filters; index++)
        if (batch->assignee_filters[index]->custom != NULL ||
            batch->assignee_filters[index]->distance_to_desired_location != NULL)
            return true;
    for (size_t index = 0; index < batch->n_target_filters; index++)
        if (batch->target_filters[index]->custom != NULL)
            return true;
    return batch->resolver != NULL || (batch->allocator != NULL && batch->allocator->custom != NULL);
}

static bool has_custom_score(const Pb__Command *command)
{
    for (size_t index = 0; index < command->n_variants; index++)
        if (PB_OR_DEFAULT(command->variants[index]->score, Score)->custom != NULL)
            return true;
    return PB_OR_DEFAULT(command->score, Score)->custom != NULL;
}

/* Such batches need the world as it is while they run, which cannot be saved for them. */
static bool batches_read_world(const tactics *planner, const Pb__Plan *plan)
{
    const command_table *commands = &planner->agents->commands;

    for (size_t index = 0; index < plan->n_batches; index++)
        if (batch_reads_world(plan->batches[index]))
            return true;
    for (uint32_t index = 0; index < commands->definitions.count; index++)
        if (commands->definitions.items[index] != NULL && has_custom_score(commands->definitions.items[index]))
            return true;
    return false;
}

static bool is_large(const tactics *planner, const session *running)
{
    return running->work > planner->settings->spread_above;
}

/* The large sessions take turns, and each should have one in every interval. */
uint32_t spread_ticks(const tactics *planner, const session *running)
{
    if (planner->spread == NULL || !is_large(planner, running))
        return 0;

    const Pb__Plan *plan = session_plan(planner, running);
    const uint32_t interval = clock_ticks(planner->agents->clock, plan->reevaluation_interval);
    uint32_t large = 0;

    for (uint32_t index = 0; index < planner->sessions.count; index++)
        large += is_large(planner, &planner->sessions.items[index]);

    const uint32_t turn = interval / max_u32(large, 1);
    uint32_t ticks = min_u32(planner->settings->spread_ticks, turn);

    /* One that begins in mid-step takes effect in mid-step, and the next begins two ticks after that. */
    if (walking_pairs_ticks(planner->agents->clock))
        ticks = max_u32(min_u32(ticks + 1, turn) & ~1U, 1) - 1;
    return ticks >= FEWEST_TICKS && !batches_read_world(planner, plan) ? ticks : 0;
}

bool spread_suits_tick(const tactics *planner)
{
    const world_clock *clock = planner->agents->clock;

    return !walking_pairs_ticks(clock) || walking_is_midstep(clock);
}

/* ---- The definitions that the batches read ---- */

static uint64_t fold(uint64_t digest, uint64_t part)
{
    return random_mix(digest + part);
}

/* Its bytes hold its address too. */
static uint64_t fingerprint_of(const void *message)
{
    return message != NULL ? XXH3_64bits(message, memory_block_size(message)) : 0;
}

/* Folds each stored message that the batches may point into, but for the session's own definition. */
static uint64_t fold_messages(const spread_evaluation *self, const session *running,
                              uint64_t (*hash)(const void *message))
{
    const agent_store *agents = self->planner->agents;
    uint64_t versions[TEMPLATES_MAX_VERSIONS / 64] = {0};
    uint64_t digest = running->definition->plan == NULL ? hash(session_plan(self->planner, running)) : 0;

    for (uint32_t index = 0; index < agents->commands.definitions.count; index++)
        digest = fold(digest, hash(agents->commands.definitions.items[index]));
    for (uint32_t index = 0; index < self->frozen.agent_kinds.count; index++) {
        const uint16_t version = self->frozen.agent_kinds.items[index].version;

        if (!(versions[version / 64] >> version % 64 & 1))
            digest = fold(digest, hash(agents_template(agents, version)->definition));
        versions[version / 64] |= UINT64_C(1) << version % 64;
    }
    return digest;
}

static uint64_t fold_attitudes(const spread_evaluation *self)
{
    bool is_present[TEAMS_MAX] = {false};
    uint8_t teams[TEAMS_MAX];
    uint32_t count = 0;
    uint64_t digest = 0;

    is_present[self->frozen.team] = true;
    for (uint32_t index = 0; index < self->frozen.agent_kinds.count; index++)
        is_present[self->frozen.agent_kinds.items[index].team] = true;
    for (uint32_t team = 0; team < TEAMS_MAX; team++)
        if (is_present[team])
            teams[count++] = (uint8_t)team;
    for (uint32_t one = 0; one < count; one++)
        for (uint32_t other = 0; other < count; other++)
            digest = fold(digest, teams_attitude(&self->planner->agents->teams, teams[one], teams[other]));
    return digest;
}

/* It is the same in every copy of the world. */
static uint64_t digest_of_definitions(const spread_evaluation *self, const session *running)
{
    return fold(fold_messages(self, running, message_hash), fold_attitudes(self));
}

/* It is quicker, and changes too when a definition is only stored again. */
static uint64_t fingerprint_of_definitions(const spread_evaluation *self, const session *running)
{
    return fold(fold_messages(self, running, fingerprint_of), fold_attitudes(self));
}

/* ---- The work ---- */

static void forget_progress(spread_evaluation *self)
{
    spread_progress *progress = self->progress;

    if (progress == NULL)
        return;
    if (progress->batch.evaluation != NULL)
        batch_close(&progress->batch);
    frozen_end(&self->frozen, &progress->work);
    mu_free(self->planner->memory, progress);
    self->progress = NULL;
}

static void forget(spread_evaluation *self)
{
    forget_progress(self);
    mu_value_release(self->planner->memory, &FROZEN_LAYOUT, &self->frozen);
    *self = (spread_evaluation){.planner = self->planner};
}

static bool is_finished(const spread_progress *progress)
{
    return progress->batches_done == progress->work.plan->n_batches || !evaluation_has_memory(&progress->work);
}

/* `effort` and the result are as for batch_advance. */
static uint64_t do_part(spread_progress *progress, uint64_t effort)
{
    batch_run *batch = &progress->batch;

    if (batch->evaluation == NULL)
        batch_start(batch, &progress->work, progress->batches_done);

    const uint64_t spent = batch_advance(batch, effort);
    if (batch->phase == BATCH_CHOSEN) {
        batch_close(batch);
        batch->evaluation = NULL;
        progress->batches_done++;
    }
    return spent;
}

/* A tick's effort, to finish somewhat early if this evaluation is like the last. `ticks_left` counts this one. */
static uint64_t pace(const spread_evaluation *self, const session *running, uint32_t ticks_left)
{
    const uint64_t items = (uint64_t)self->frozen.assignee_ids.count + self->frozen.gathered.count;
    const uint64_t usual = running->effort != 0 ? running->effort : USUAL_EFFORT_PER_ITEM * items;
    const uint64_t expected = usual + usual / 4;
    const uint64_t done = self->progress->effort;
    const uint64_t even = expected / (self->commit_tick - self->first_tick - 1) + 1;
    const uint64_t needed = (done < expected ? expected - done : done) / ticks_left;

    if (!spread_suits_tick(self->planner))
        return 0;
    return (needed > even ? needed : even) * (walking_pairs_ticks(self->planner->agents->clock) ? 2 : 1);
}

/* Returns the effort that it took. */
static uint64_t open_progress(spread_evaluation *self, const session *running, uint64_t fingerprint)
{
    self->progress = MEMORY_NEW(self->planner->memory, spread_progress, 1);
    if (self->progress == NULL)
        return 0;
    self->progress->fingerprint = fingerprint;
    if (!frozen_open(&self->frozen, &self->progress->work, self->planner, running))
        memory_give_up(self->planner->memory);
    return self->frozen.assignee_ids.count + self->frozen.gathered.count / 2;
}

static void commit(spread_evaluation *self, session *running)
{
    spread_progress *progress = self->progress;

    while (!is_finished(progress))
        progress->effort += do_part(progress, BATCH_WHOLE);
    batches_finish(&progress->work);
    running->effort = progress->effort;
    evaluation_catch_up(&progress->work);
    evaluation_commit(&progress->work, self->planner, running);
    forget(self);
}

spread_state spread_advance(tactics *planner, session *running)
{
    spread_evaluation *self = planner->spread;
    const uint32_t now = clock_shown_tick(planner->agents->clock);
    uint64_t spent = 0;

    assert(self->serial == running->serial);
    if (now == self->first_tick)
        return SPREAD_GOING;

    const uint64_t fingerprint = fingerprint_of_definitions(self, running);
    if (self->progress == NULL || self->progress->fingerprint != fingerprint) {
        forget_progress(self);
        if (digest_of_definitions(self, running) != self->definitions) {
            forget(self);
            return SPREAD_ABANDONED;
        }
        spent = open_progress(self, running, fingerprint);
    }
    if (memory_failed(planner->memory))
        return SPREAD_GOING;

    spread_progress *progress = self->progress;
    progress->work.session = running; /* the list of sessions may have moved */
    if (now >= self->commit_tick) {
        commit(self, running);
        return SPREAD_COMMITTED;
    }
    for (const uint64_t effort = pace(self, running, self->commit_tick - now); spent < effort;) {
        if (is_finished(progress))
            break;
        spent += do_part(progress, effort - spent);
    }
    progress->effort += spent;
    if (!evaluation_has_memory(&progress->work))
        memory_give_up(planner->memory);
    return SPREAD_GOING;
}

void spread_begin(tactics *planner, const session *running, evaluation *work, uint32_t ticks)
{
    spread_evaluation *self = planner->spread;

    assert(self->serial == 0 && ticks >= FEWEST_TICKS);
    self->serial = running->serial;
    self->first_tick = clock_shown_tick(planner->agents->clock);
    self->commit_tick = self->first_tick + ticks - 1;
    frozen_take(&self->frozen, planner->memory, work);
    if (memory_failed(planner->memory))
        forget(self);
    else
        self->definitions = digest_of_definitions(self, running);
}

uint32_t spread_session(const tactics *planner)
{
    return planner->spread != NULL ? planner->spread->serial : 0;
}

uint32_t spread_commit_tick(const tactics *planner, const session *running)
{
    return spread_session(planner) == running->serial && running->serial != 0 ? planner->spread->commit_tick : 0;
}

void spread_cancel(tactics *planner, const session *running)
{
    if (spread_commit_tick(planner, running) != 0)
        forget(planner->spread);
}

/* ---- Saved state ---- */

static bool restore(void *data, mu_error *error)
{
    spread_evaluation *self = data;
    const tactics *planner = self->planner;
    const session *running = sessions_find_serial(planner, self->serial);
    const uint32_t now = planner->agents->clock->tick;

    if (self->serial == 0) {
        forget(self);
        return true;
    }
    if (running == NULL || self->first_tick > now || self->commit_tick <= now ||
        self->commit_tick - self->first_tick < FEWEST_TICKS - 1)
        return mu_invalid(error, NULL, "evaluation", "is of no session, or is not under way at this tick");

    /* Batches whose definitions have changed are never run. */
    bool is_abandoned = digest_of_definitions(self, running) != self->definitions;
    if (!frozen_is_whole(&self->frozen, planner, running) ||
        (!is_abandoned && batches_read_world(planner, session_plan(planner, running))))
        return mu_invalid(error, NULL, "evaluation", "does not fit its session");
    return true;
}

static const mu_resource SPREAD_RESOURCE = {
    .name = "evaluation",
    .layout = MU_LAYOUT(spread_evaluation, MU_FIELD(spread_evaluation, serial), MU_FIELD(spread_evaluation, first_tick),
                        MU_FIELD(spread_evaluation, commit_tick), MU_FIELD(spread_evaluation, definitions),
                        MU_STRUCT(spread_evaluation, frozen, &FROZEN_LAYOUT)),
    .restore = restore,
};

void spread_create(tactics *planner)
{
    if (!planner->agents->rules->spreads_evaluations)
        return;
    planner->spread = MEMORY_NEW(planner->memory, spread_evaluation, 1);
    if (planner->spread == NULL)
        return;
    planner->spread->planner = planner;
    mu_ecs_add_resource(planner->agents->ecs, &SPREAD_RESOURCE, planner->spread);
}

void spread_destroy(tactics *planner)
{
    if (planner->spread != NULL)
        forget(planner->spread);
    mu_free(planner->memory, planner->spread);
}
