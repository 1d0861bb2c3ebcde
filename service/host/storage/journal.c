#include <stdlib.h>

#include "service/host/hosted_world.h"

/* A running world's tick is written this often: by the clock's own seconds, so that all worlds share one commit. */
#define PROGRESS_NS SECOND_NS

/* The history gets a hash once the work since the last has cost this many times what one does. */
#define HASH_SPACING 50

typedef struct answering_commit {
    commit commit;
    hosted_world *hosted;
    item_queue calls;
    job *job;
} answering_commit;

void journal_init(journal *journal)
{
    pb__stored_head__init(&journal->head);
}

void journal_free(journal *journal)
{
    assert(journal->awaited.then == NULL);
    store_batch_clear(&journal->batch);
}

void journal_resume(hosted_world *hosted, const Pb__StoredHead *head)
{
    journal *journal = &hosted->journal;

    journal->head = *head;
    journal->head.base = PB_DEFAULT(StoredHead)->base; /* without unknown fields, which are in the caller's arena */
    journal->next_position = head->next_position;
}

store_batch *journal_batch(hosted_world *hosted)
{
    assert(turns_is_owner(hosted));
    return &hosted->journal.batch;
}

void journal_make_urgent(hosted_world *hosted)
{
    hosted->journal.is_urgent = true;
}

uint64_t journal_position(const hosted_world *hosted)
{
    return hosted->journal.next_position;
}

const mu_error *journal_failure(const hosted_world *hosted)
{
    const commit_chain *chain = &hosted->journal.chain;

    return atomic_load(&chain->failed) ? &chain->failure : NULL;
}

void journal_clear_failure(hosted_world *hosted)
{
    atomic_store(&hosted->journal.chain.failed, false);
}

static void add_entry(hosted_world *hosted, ProtobufCBinaryData part)
{
    journal *journal = &hosted->journal;
    store_row row = {journal->next_position, hosted->tick, .size = part.len, .data = part.data};

    store_batch_put(&journal->batch, STORE_ENTRIES, &row);
    journal->next_position = archive_position_after(row.position, row.size);
}

void journal_add_input(hosted_world *hosted, ProtobufCBinaryData part)
{
    assert(hosted->phase == PHASE_LIVE);
    if (hosted->stored)
        add_entry(hosted, part);
    followers_add_input(hosted, part);
}

ProtobufCBinaryData journal_pack_hash(hosted_world *hosted, bool with_fields, arena *arena)
{
    Pb__HistoryPart part = PB__HISTORY_PART__INIT;
    Pb__HistoryEntry *entry = follower_hash_entry(hosted->view.world, hosted_hash(hosted), with_fields, arena);

    if (entry == NULL || world_is_broken(hosted->view.world))
        return (ProtobufCBinaryData){0};
    part.entries = &entry;
    part.n_entries = 1;
    return message_pack(arena, &part);
}

int64_t journal_add_hash(hosted_world *hosted, bool with_fields)
{
    journal *journal = &hosted->journal;
    int64_t start_ns = with_fields ? clock_read_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
    arena scratch = {0};
    ProtobufCBinaryData packed = journal_pack_hash(hosted, with_fields, &scratch);

    if (packed.data == NULL)
        error_out_of_memory(&journal->batch.outcome);
    else
        add_entry(hosted, packed);
    arena_clear(&scratch);
    if (with_fields) {
        journal->hash_cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
        journal->unhashed_work_ns = 0;
    }
    return journal->hash_cost_ns;
}

void journal_add_hash_if_due(hosted_world *hosted)
{
    if (hosted->stored && hosted->journal.unhashed_work_ns > HASH_SPACING * hosted->journal.hash_cost_ns)
        journal_add_hash(hosted, true);
}

void journal_add_work(hosted_world *hosted, int64_t work_ns)
{
    checkpoints_add_work(hosted, work_ns);
    hosted->journal.unhashed_work_ns += work_ns;
}

static bool head_has_moved(const hosted_world *hosted)
{
    const Pb__StoredHead *head = &hosted->journal.head;

    return head->tick != hosted->tick || head->next_position != hosted->journal.next_position ||
           head->epoch != hosted->view.epoch || head->running != hosted->view.running ||
           head->speed != ticking_speed(hosted);
}

void journal_add_head(hosted_world *hosted)
{
    journal *journal = &hosted->journal;
    Pb__StoredHead *head = &journal->head;

    head->epoch = hosted->view.epoch;
    head->tick = hosted->tick;
    head->next_position = journal->next_position;
    head->running = hosted->view.running;
    head->speed = ticking_speed(hosted);
    head->rules_version = world_rules_version(hosted->view.world);
    uint8_t *bytes =
        store_batch_reserve(&journal->batch, STORE_HEAD, 0, head->tick, pb__stored_head__get_packed_size(head));
    if (bytes != NULL)
        pb__stored_head__pack(head, bytes);
}

/* What changed nothing is simply tried again, against the world as it is stored. */
static void complete_calls(item_queue *calls, const mu_error *outcome)
{
    for (host_call *call; (call = calls_pop(calls)) != NULL;) {
        if (outcome->code != MU_OK && !call->state.changed) {
            call_retry(call);
            continue;
        }
        /* A call that passed the memory limit is the cause, and has been told so. */
        if (outcome->code != MU_OK && call->error.code != MU_RESOURCE_EXHAUSTED)
            mu_fail(&call->error, outcome->code == MU_ALREADY_EXISTS ? MU_ALREADY_EXISTS : MU_UNAVAILABLE,
                    "the change could not be stored: %s", outcome->message);
        call_complete(call);
    }
}

static void answer_after_commit(commit *commit)
{
    answering_commit *self = CONTAINER_OF(commit, answering_commit, commit);

    if (commit->batch.outcome.code != MU_OK)
        turns_wake(self->hosted);
    complete_calls(&self->calls, &commit->batch.outcome);
    if (self->job != NULL)
        job_launch(self->job);
    hosted_release(self->hosted);
    free(self);
}

static void submit(hosted_world *hosted, commit *commit, void (*finished)(struct commit_request *))
{
    journal *journal = &hosted->journal;

    commit->batch = journal->batch;
    commit->batch.world = hosted->record;
    commit->chain = &journal->chain;
    commit->finished = finished;
    journal->batch = (store_batch){0};
    journal->is_urgent = false;
    hosted_retain(hosted);
    committer_submit(hosted->host->committer, commit);
}

static void flush(hosted_world *hosted, job *job)
{
    answering_commit *self = calloc(1, sizeof *self);

    if (self == NULL) {
        item_queue finished = calls_take_finished(hosted);
        mu_error cause;

        error_out_of_memory(&cause);
        complete_calls(&finished, &cause);
        hosted->journal.batch.outcome = cause;
        if (job != NULL)
            job_launch(job);
        return;
    }
    if (hosted_is_writing(hosted)) {
        ticking_mark_cut_short(hosted);
        if (head_has_moved(hosted))
            journal_add_head(hosted);
    }
    self->hosted = hosted;
    self->job = job;
    self->calls = calls_take_finished(hosted);
    submit(hosted, &self->commit, answer_after_commit);
}

void journal_flush(hosted_world *hosted)
{
    flush(hosted, NULL);
}

void journal_flush_then_start(hosted_world *hosted, job *job)
{
    job_prepare(hosted, job);
    if (hosted_is_writing(hosted))
        flush(hosted, job);
    else
        job_launch(job);
}

static void deliver_outcome(hosted_world *hosted, inbox_item *item)
{
    awaited_commit *awaited = CONTAINER_OF(item, awaited_commit, item);
    mu_error outcome = awaited->commit.batch.outcome;
    outcome_handler *then = awaited->then;

    awaited->then = NULL;
    then(hosted, &outcome);
}

static void post_outcome(commit *commit)
{
    hosted_world *owner = CONTAINER_OF(commit, hosted_world, journal.awaited.commit);

    turns_post(owner, &owner->journal.awaited.item);
    hosted_release(owner);
}

void journal_commit_then(hosted_world *hosted, outcome_handler *then)
{
    awaited_commit *awaited = &hosted->journal.awaited;

    assert(awaited->then == NULL);
    awaited->then = then;
    awaited->item.deliver = deliver_outcome;
    submit(hosted, &awaited->commit, post_outcome);
}

void journal_delete_then(hosted_world *hosted, commit *key, outcome_handler *then)
{
    journal *journal = &hosted->journal;

    assert(hosted->phase == PHASE_DELETING);
    if (key != NULL) {
        key->chain = &journal->chain;
        key->batch.deletion = &journal->awaited.commit.batch;
    }
    journal->batch.action = hosted->stored ? STORE_DELETE : STORE_UPDATE;
    journal->awaited.commit.next = key;
    journal_commit_then(hosted, then);
}

static bool progress_is_due(hosted_world *hosted, int64_t now_ns)
{
    journal *journal = &hosted->journal;

    if (now_ns < journal->progress_due_ns || !head_has_moved(hosted))
        return false;
    journal->progress_due_ns = (now_ns / PROGRESS_NS + 1) * PROGRESS_NS;
    return true;
}

/* Writes that nobody waits for, such as hashes, go with the next commit. */
static bool needs_commit(hosted_world *hosted, int64_t now_ns)
{
    journal *journal = &hosted->journal;
    bool is_shown = calls_have_finished(hosted);
    bool is_still = !hosted->view.running && ticking_step(hosted) == NULL;

    return progress_is_due(hosted, now_ns) || journal->is_urgent ||
           ((is_shown || is_still) && head_has_moved(hosted)) ||
           (is_shown && (journal->batch.first_write != NULL || !commit_chain_is_settled(&journal->chain)));
}

/* Only a live world has changes to store. Whatever takes it out of that phase has flushed them first. */
void journal_settle(hosted_world *hosted, int64_t now_ns)
{
    calls_complete_provisional(hosted);
    if (hosted_is_writing(hosted))
        checkpoint_if_due(hosted);
    if (hosted_is_writing(hosted) && needs_commit(hosted, now_ns)) {
        journal_flush(hosted);
    } else if (calls_have_finished(hosted)) {
        item_queue finished = calls_take_finished(hosted);

        complete_calls(&finished, &(mu_error){0});
    }
}
