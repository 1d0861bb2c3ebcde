/* What a stored world writes: its history and head, laid out as archive.h says. Writes gather in a batch that is
 * submitted when the turn settles, and finished calls are held back until what they show is stored. */
#ifndef SERVICE_HOST_STORAGE_JOURNAL_H
#define SERVICE_HOST_STORAGE_JOURNAL_H

#include "service/host/jobs.h"
#include "service/host/storage/archive.h"
#include "service/store/committer.h"

typedef void outcome_handler(hosted_world *hosted, const mu_error *outcome);

/* A commit whose outcome the owner acts on. A world has one at a time. */
typedef struct awaited_commit {
    commit commit;
    inbox_item item;
    outcome_handler *then; /* NULL while there is none */
} awaited_commit;

typedef struct journal {
    store_batch batch; /* not submitted yet */
    bool is_urgent;    /* the batch should not wait for a caller */
    commit_chain chain;
    awaited_commit awaited;
    Pb__StoredHead head; /* as last written */
    uint64_t next_position;
    int64_t progress_due_ns;
    int64_t unhashed_work_ns;
    int64_t hash_cost_ns;
} journal;

void journal_init(journal *journal);
void journal_free(journal *journal);

/* Carries on from what was read from the store. */
void journal_resume(hosted_world *hosted, const Pb__StoredHead *head);

/* ---- Writing ---- */

/* For other parts to add their rows to. An error in its outcome rolls the world back. */
store_batch *journal_batch(hosted_world *hosted);

/* Has the batch submitted when this turn settles. */
void journal_make_urgent(hosted_world *hosted);

/* That of the next entry. */
uint64_t journal_position(const hosted_world *hosted);

/* Adds a packed HistoryPart to the history, and tells the followers. */
void journal_add_input(hosted_world *hosted, ProtobufCBinaryData part);

/* The entry for the present hash, as a packed HistoryPart; NULL data on failure. */
ProtobufCBinaryData journal_pack_hash(hosted_world *hosted, bool with_fields, arena *arena);

/* With fields, it returns the time that it took. */
int64_t journal_add_hash(hosted_world *hosted, bool with_fields);
void journal_add_hash_if_due(hosted_world *hosted);

/* Counts time that a replay would have to spend again. */
void journal_add_work(hosted_world *hosted, int64_t work_ns);
void journal_add_head(hosted_world *hosted);

/* ---- Committing ---- */

/* Completes the finished calls, or submits what they wait for. */
void journal_settle(hosted_world *hosted, int64_t now_ns);

/* Submits the batch, with the head if that has moved, and with the finished calls to be completed after it. */
void journal_flush(hosted_world *hosted);

/* Starts the job once all that the world has done is in the store, or has failed to get there. */
void journal_flush_then_start(hosted_world *hosted, job *job);

/* Submits the batch as it is, and calls `then` on the owner. */
void journal_commit_then(hosted_world *hosted, outcome_handler *then);

/* The same for the deletion of the world. `key`, unless NULL, is a commit to go in the same transaction. */
void journal_delete_then(hosted_world *hosted, commit *key, outcome_handler *then);

/* Why a commit has failed, or NULL. All later ones fail too, until the failure is cleared. */
const mu_error *journal_failure(const hosted_world *hosted);
void journal_clear_failure(hosted_world *hosted);

#endif
