#include <inttypes.h>
#include <stdlib.h>

#include "service/host/hosted_world.h"

#define RETRY_NS SECOND_NS

/* A load that does not fit waits this many times what it took before it is tried again, so that retries cost little. */
#define RETRY_SPACING 10
#define FIRST_ROOM_WAIT_NS (10 * MILLISECOND_NS)

typedef enum gate_place {
    GATE_OUTSIDE,
    GATE_SIDE_BY_SIDE,
    GATE_CLAIMED,
    GATE_ALONE,
} gate_place;

typedef struct load_job {
    job job;
    bool at_start;
    bool vanished; /* the store does not have the world */
    bool store_is_away;
    arena arena;
    const Pb__StoredHead *head;
    const Pb__StoredOrigin *origin;
    checkpoint_list checkpoints;
    keys keys;
    token_set tokens;
    follower *follower;
    int64_t replay_ns;
    int64_t cost_ns;
    memory_share share;
    gate_place place;
    bool must_be_alone;
} load_job;

void recovery_init(recovery_state *recovery)
{
    recovery->retry_due_ns = NEVER_NS;
}

void recovery_free(recovery_state *recovery)
{
    store_batch_clear(&recovery->probe);
}

void recovery_cancel_retry(hosted_world *hosted)
{
    hosted->recovery.retry_due_ns = NEVER_NS;
}

int64_t recovery_due_ns(const hosted_world *hosted)
{
    return hosted->recovery.retry_due_ns;
}

bool recovery_is_probing(const hosted_world *hosted)
{
    return hosted->recovery.is_probing;
}

bool recovery_awaits_store(const hosted_world *hosted)
{
    return hosted->phase == PHASE_FAILED && hosted->recovery.store_is_away;
}

static bool add_checkpoint(void *context, const store_row *row, mu_error *error)
{
    load_job *self = context;

    return LIST_PUSH(&self->job.hosted->memory, &self->checkpoints,
                     (checkpoint){row->position, row->tick, row->size}) ||
           error_out_of_memory(error);
}

static bool is_absent(store_view *view, const store_world *record)
{
    store_world found;
    mu_error error;

    return archive_find(view, record->name, &found, &error) ? found.uid != record->uid : error.code == MU_NOT_FOUND;
}

static bool read_world(load_job *self, store_view *view, mu_error *error)
{
    const store_world *record = &self->job.hosted->record;

    self->origin = archive_read_origin(view, record->uid, &self->arena, error);
    if (self->origin == NULL) {
        self->vanished = is_absent(view, record);
        return false;
    }
    self->head = archive_read_head(view, record->uid, &self->arena, error);
    return self->head != NULL &&
           store_list_rows(view, record->uid, store_whole_shelf(STORE_CHECKPOINTS), add_checkpoint, self, error) &&
           store_read_rows(view, record->uid, store_whole_shelf(STORE_ANSWERS), keys_load, &self->keys, error) &&
           store_read_rows(view, record->uid, store_whole_shelf(STORE_TOKENS), tokens_load, &self->tokens, error) &&
           archive_read_history(view, &(archive_span){record, self->head, self->head->tick}, history_to_follower,
                                self->follower, error);
}

static bool read_store(load_job *self, mu_error *error)
{
    host *host = self->job.hosted->host;
    world_options options = budget_world_options(host, &self->share);

    options.copy_source = self->must_be_alone ? (memory_source){0} : options.source;
    self->arena.budget = FOLLOWER_MAX_SNAPSHOT_BYTES;
    self->follower = follower_create(&options, error);
    store_view *view = self->follower != NULL ? store_view_open(host->options.store, error) : NULL;
    self->store_is_away = self->follower != NULL && view == NULL && error->code == MU_UNAVAILABLE;
    if (view == NULL)
        return false;
    bool read = read_world(self, view, error);
    store_view_close(view);
    return read && follower_advance(self->follower, 0, error) < FOLLOWER_DIVERGED;
}

/* False if the load has to wait. */
static bool pass_gate(load_job *self)
{
    host *host = self->job.hosted->host;
    load_gate *gate = &host->loads;

    pthread_mutex_lock(&host->lock);
    if (self->place == GATE_OUTSIDE && !gate->is_claimed) {
        self->place = self->must_be_alone ? GATE_CLAIMED : GATE_SIDE_BY_SIDE;
        gate->is_claimed = self->must_be_alone;
        gate->side_by_side += !self->must_be_alone;
    }
    if (self->place == GATE_CLAIMED && gate->side_by_side == 0)
        self->place = GATE_ALONE;
    pthread_mutex_unlock(&host->lock);
    return self->place == GATE_SIDE_BY_SIDE || self->place == GATE_ALONE;
}

static void leave_gate(load_job *self)
{
    host *host = self->job.hosted->host;

    pthread_mutex_lock(&host->lock);
    if (self->place == GATE_SIDE_BY_SIDE)
        host->loads.side_by_side--;
    else if (self->place != GATE_OUTSIDE)
        host->loads.is_claimed = false;
    pthread_mutex_unlock(&host->lock);
    self->place = GATE_OUTSIDE;
}

static void drop_loaded(load_job *self)
{
    follower_destroy(self->follower);
    self->follower = NULL;
    LIST_FREE(&self->job.hosted->memory, &self->checkpoints);
    keys_free(&self->keys);
    tokens_free(&self->tokens);
    arena_clear(&self->arena);
    self->head = NULL;
    self->origin = NULL;
    leave_gate(self);
}

static bool read_and_replay(load_job *self)
{
    if (self->follower == NULL && !read_store(self, &self->job.error))
        return true;

    int64_t start_ns = clock_now_ns() - pool_paused_ns();
    bool over = job_replay(&self->job, self->follower);
    self->replay_ns += clock_now_ns() - pool_paused_ns() - start_ns;
    return over;
}

static bool load_some(job *job)
{
    load_job *self = CONTAINER_OF(job, load_job, job);

    job->waits = !pass_gate(self);
    if (job->waits || !pool_yield())
        return false;

    int64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    memory_share_begin_turn(&self->share);
    bool over = read_and_replay(self);
    memory_share_end_turn(&self->share);
    self->cost_ns += clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    if (job->error.code == MU_OK || !atomic_load(&self->share.refused))
        return over;
    if (self->must_be_alone) {
        mu_fail(&job->error, MU_UNAVAILABLE,
                "there is no room to load it within the limit of %" PRIu64 " MiB of memory (--max-memory); raise "
                "that, or delete other worlds",
                job->hosted->host->options.limits.max_memory_bytes >> 20);
        return true;
    }
    drop_loaded(self);
    job->error = (mu_error){0};
    self->replay_ns = 0;
    self->must_be_alone = true;
    return false;
}

static void fail_world(hosted_world *hosted, const mu_error *cause)
{
    bool is_news = strcmp(cause->message, hosted->failure.message) != 0;

    hosted_enter(hosted, PHASE_FAILED, cause);
    hosted_set_world(hosted, NULL);
    hosted->view.running = false;
    /* Some of them may answer for changes that never reached the store. */
    if (hosted->stored)
        keys_free(&hosted->keys);
    if (hosted->stored && cause->code == MU_UNAVAILABLE)
        hosted->recovery.retry_due_ns = clock_now_ns() + RETRY_NS;
    hosted->view.refusal = hosted->recovery.retry_due_ns != NEVER_NS ? MU_UNAVAILABLE : MU_FAILED_PRECONDITION;
    if (is_news)
        api_log_print(&hosted->host->options.log, API_LOG_ERROR, "world \"%s\" %s: %s", hosted->view.id,
                      recovery_awaits_store(hosted) ? "is waiting for its store" : "has failed", cause->message);
    hosted_announce(hosted);
}

static void take_stored_state(hosted_world *hosted, load_job *self)
{
    const follower_progress *replayed = follower_get_progress(self->follower);

    journal_resume(hosted, self->head);
    checkpoints_take(hosted, &self->checkpoints, replayed->ticks + replayed->inputs > 0 ? self->replay_ns : 0);
    keys_free(&hosted->keys);
    hosted->keys = self->keys;
    self->keys = (keys){0};
    tokens_free(&hosted->tokens);
    hosted->tokens = self->tokens;
    self->tokens = (token_set){0};
}

/* A checkpoint that is overdue is part of the probe: a world with no room for one would only fail again. */
static void hold(hosted_world *hosted, load_job *self)
{
    store_batch *probe = &hosted->recovery.probe;
    mu_error cause = hosted->failure;

    take_stored_state(hosted, self);
    hosted->view.epoch = (self->head->epoch > hosted->view.epoch ? self->head->epoch : hosted->view.epoch) + 1;
    hosted_set_world(hosted, follower_take_world(self->follower));
    ticking_set_clock(hosted, self->head->running && !hosted->recovery.must_pause, self->head->speed);
    if (!self->at_start && checkpoint_is_due(hosted))
        checkpoint_if_room(hosted);
    journal_add_head(hosted);
    store_batch_clear(probe);
    *probe = *journal_batch(hosted);
    *journal_batch(hosted) = (store_batch){0};
    if (probe->outcome.code != MU_OK) {
        fail_world(hosted, &probe->outcome);
        return;
    }
    hosted_enter(hosted, PHASE_HELD, &cause);
    hosted_announce(hosted);
    if (cause.code == MU_OK || cause.code == MU_RESOURCE_EXHAUSTED)
        recovery_retry(hosted);
    else
        hosted->recovery.retry_due_ns = clock_now_ns() + RETRY_NS;
}

/* What was in the way is often another world's scratch, so the first tries come soon. */
static void wait_for_room(hosted_world *hosted, const load_job *self)
{
    recovery_state *recovery = &hosted->recovery;

    if (recovery->room_wait_ns < RETRY_NS)
        recovery->room_wait_ns = 2 * recovery->room_wait_ns + FIRST_ROOM_WAIT_NS;
    recovery->retry_due_ns = clock_now_ns() + recovery->room_wait_ns + RETRY_SPACING * self->cost_ns;
}

static void take_outcome(hosted_world *hosted, load_job *self)
{
    mu_error *error = &self->job.error;

    hosted->recovery.store_is_away = self->store_is_away;
    if (hosted->origin == NULL && self->origin != NULL && !hosted_set_origin(hosted, self->origin))
        error_out_of_memory(error);
    if (self->vanished) {
        mu_fail(error, MU_NOT_FOUND, "world \"%s\" is not in the store", hosted->view.id);
        hosted_leave(hosted, error);
    } else if (error->code != MU_OK && deletion_is_overdue(hosted)) {
        deletion_abandon(hosted);
    } else if (error->code != MU_OK) {
        fail_world(hosted, error);
        if (hosted->recovery.retry_due_ns != NEVER_NS && atomic_load(&self->share.refused))
            wait_for_room(hosted, self);
    } else {
        hold(hosted, self);
    }
    summary_publish(hosted);
}

static void finish_load(hosted_world *hosted, job *job)
{
    load_job *self = CONTAINER_OF(job, load_job, job);

    if (hosted->phase == PHASE_LOADING && !atomic_load(&hosted->host->stopping))
        take_outcome(hosted, self);
    if (self->at_start)
        registry_note_ready(hosted->host);
    drop_loaded(self);
    free(self);
}

static void begin_load(hosted_world *hosted, bool at_start)
{
    load_job *self = calloc(1, sizeof *self);
    mu_error error;

    if (self == NULL) {
        error_out_of_memory(&error);
        fail_world(hosted, &error);
        if (at_start)
            registry_note_ready(hosted->host);
        return;
    }
    self->job = (job){load_some, finish_load, .blocks_deletion = true};
    self->at_start = at_start;
    self->share = budget_share(hosted->host, MEMORY_FOR_RECOVERY);
    job_start(hosted, &self->job);
}

static void begin_first_load(hosted_world *hosted, inbox_item *item)
{
    (void)item;
    hosted->stored = true;
    begin_load(hosted, true);
}

void recovery_adopt(hosted_world *hosted)
{
    hosted->recovery.adoption.deliver = begin_first_load;
    turns_post(hosted, &hosted->recovery.adoption);
}

/* The store says ABORTED when the world has passed to another owner, or been deleted by one. */
static bool leave_if_fenced(hosted_world *hosted, const mu_error *outcome)
{
    journal_clear_failure(hosted);
    if (hosted->phase != PHASE_GONE && outcome->code == MU_ABORTED)
        hosted_leave(hosted, outcome);
    return hosted->phase == PHASE_GONE;
}

static void load_after_last_write(hosted_world *hosted, const mu_error *outcome)
{
    if (leave_if_fenced(hosted, outcome))
        return;
    if (deletion_is_overdue(hosted))
        deletion_abandon(hosted);
    else
        begin_load(hosted, false);
}

/* What was finished before the world broke is sound, and is still stored if the store will have it. */
void recovery_roll_back(hosted_world *hosted, const mu_error *cause)
{
    mu_error told;

    if (hosted->recovery.must_pause && cause->code == MU_RESOURCE_EXHAUSTED)
        told = *cause;
    else
        mu_fail(&told, MU_UNAVAILABLE, "world \"%s\" went back to what is stored: %s", hosted->view.id, cause->message);
    if (!deletion_explain(hosted, &told)) {
        api_log_print(&hosted->host->options.log, API_LOG_WARNING, "%s", told.message);
        atomic_fetch_add(&hosted->host->counters.rollbacks, 1);
    }
    journal_flush(hosted);
    hosted_enter(hosted, PHASE_LOADING, cause);
    hosted_interrupt(hosted, &told);
    hosted_set_world(hosted, NULL);
    journal_commit_then(hosted, load_after_last_write);
}

static void finish_probe(hosted_world *hosted, const mu_error *outcome)
{
    mu_error told;

    hosted->recovery.is_probing = false;
    if (leave_if_fenced(hosted, outcome))
        return;
    if (outcome->code != MU_OK) {
        mu_fail(&told, MU_UNAVAILABLE, "world \"%s\" is holding still: %s", hosted->view.id, outcome->message);
        hosted_enter(hosted, PHASE_HELD, outcome);
        hosted->recovery.retry_due_ns = clock_now_ns() + RETRY_NS;
        calls_refuse_changes(hosted, &told);
        return;
    }
    if (hosted->failure.code != MU_OK && !hosted->recovery.must_pause)
        api_log_print(&hosted->host->options.log, API_LOG_INFO, "world \"%s\" carries on", hosted->view.id);
    hosted->recovery.must_pause = false;
    hosted->recovery.room_wait_ns = 0;
    store_batch_clear(&hosted->recovery.probe);
    hosted_enter(hosted, PHASE_LIVE, NULL);
    ticking_set_clock(hosted, hosted->view.running, ticking_speed(hosted));
}

/* Each try writes the same, since one that failed may have been stored all the same. */
static void send_probe(hosted_world *hosted)
{
    store_batch *batch = journal_batch(hosted);

    for (const store_write *write = hosted->recovery.probe.first_write; write != NULL; write = write->next) {
        if (write->erases)
            store_batch_erase(batch, write->range);
        else
            store_batch_put(batch, write->range.shelf, &write->row);
    }
    hosted->recovery.is_probing = true;
    journal_commit_then(hosted, finish_probe);
}

void recovery_retry(hosted_world *hosted)
{
    hosted->recovery.retry_due_ns = NEVER_NS;
    if (hosted->phase == PHASE_HELD && !hosted->recovery.is_probing) {
        send_probe(hosted);
    } else if (hosted->phase == PHASE_FAILED) {
        mu_error cause = hosted->failure;

        hosted_enter(hosted, PHASE_LOADING, &cause);
        begin_load(hosted, false);
    }
}

static bool has_run_out(const hosted_world *hosted)
{
    return hosted->view.world != NULL && memory_failed(world_memory(hosted->view.world));
}

void recovery_explain_shortage(hosted_world *hosted, mu_error *error)
{
    if (!has_run_out(hosted) || !budget_was_refused(hosted))
        return;
    mu_fail(error, MU_RESOURCE_EXHAUSTED,
            "at tick %" PRIu32 ", world \"%s\" would have taken the worlds past their limit of %" PRIu64 " MiB of "
            "memory (--max-memory)%s",
            hosted->tick, hosted->view.id, hosted->host->options.limits.max_memory_bytes >> 20,
            hosted->stored ? ", so it went back to what is stored and paused; make room, or ask less of it" : "");
}

const mu_error *recovery_shown_failure(const hosted_world *hosted)
{
    return hosted->failure.code != MU_OK ? &hosted->failure : &hosted->recovery.shortage;
}

void recovery_forget_pause(hosted_world *hosted)
{
    hosted->recovery.shortage.code = MU_OK;
}

void recovery_lose_world(hosted_world *hosted, const mu_error *cause)
{
    mu_error told;

    if (hosted->stored) {
        recovery_roll_back(hosted, cause);
    } else if (deletion_is_overdue(hosted)) {
        deletion_abandon(hosted);
    } else {
        mu_fail(&told, cause->code, "%s; the world is ephemeral, so reset or delete it", cause->message);
        hosted_enter(hosted, PHASE_FAILED, NULL);
        hosted_interrupt(hosted, &told);
        fail_world(hosted, &told);
    }
}

static bool find_fault(hosted_world *hosted, mu_error *cause)
{
    if (journal_failure(hosted) != NULL)
        *cause = *journal_failure(hosted);
    else if (!world_check_sound(hosted->view.world, cause))
        cause->code = MU_UNAVAILABLE;
    else if (hosted->stored && journal_batch(hosted)->outcome.code != MU_OK)
        *cause = journal_batch(hosted)->outcome;
    else
        return false;
    return true;
}

void recovery_check(hosted_world *hosted)
{
    bool is_at_rest = hosted->phase == PHASE_LIVE || (hosted->phase == PHASE_HELD && !hosted->recovery.is_probing);
    mu_error cause;

    if (!is_at_rest || !find_fault(hosted, &cause))
        return;
    if (has_run_out(hosted)) {
        recovery_explain_shortage(hosted, &cause);
        hosted->recovery.must_pause = true;
        hosted->recovery.shortage = cause;
    }
    recovery_lose_world(hosted, &cause);
}
