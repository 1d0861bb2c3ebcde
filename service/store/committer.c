#include "service/store/committer.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

struct committer {
    store *store;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t submitted;
    commit *first;
    commit *last;
    bool stopping;
    commit_counts counts;
};

static void fail_lane(commit_chain *chain, const mu_error *failure)
{
    if (atomic_load(&chain->failed))
        return;
    chain->failure = *failure;
    atomic_store(&chain->failed, true);
}

/* Links the batches that have something to write. One that failed while it was being built fails its chain now, before
 * the store can see those that follow it. */
static store_batch *gather_batches(commit *group, commit_counts *counts)
{
    store_batch *first = NULL;
    store_batch **link = &first;

    for (commit *commit = group; commit != NULL; commit = commit->next) {
        store_batch *batch = &commit->batch;

        if (batch->outcome.code != MU_OK)
            fail_lane(commit->chain, &batch->outcome);
        if (atomic_load(&commit->chain->failed) || (batch->first_write == NULL && batch->action == STORE_UPDATE))
            continue;
        for (const store_write *write = batch->first_write; write != NULL; write = write->next)
            counts->bytes += write->row.size;
        counts->batches++;
        *link = batch;
        link = &batch->next;
    }
    *link = NULL;
    return first;
}

static void finish(commit *commit, commit_counts *counts)
{
    commit_chain *chain = commit->chain;

    if (commit->batch.outcome.code != MU_OK) {
        fail_lane(chain, &commit->batch.outcome);
        counts->failures++;
    }
    if (atomic_load(&chain->failed))
        commit->batch.outcome = chain->failure;
    store_batch_clear(&commit->batch);
    assert(atomic_load(&chain->unfinished) > 0);
    atomic_fetch_sub(&chain->unfinished, 1);
    commit->finished(commit);
}

static void commit_group(store *store, commit *group, commit_counts *counts)
{
    store_batch *batches = gather_batches(group, counts);

    if (batches != NULL) {
        store_commit(store, batches);
        counts->transactions++;
    }
    while (group != NULL) {
        commit *commit = group;

        group = commit->next;
        commit->next = NULL;
        finish(commit, counts);
    }
}

static void *commit_until_stopped(void *argument)
{
    committer *committer = argument;

    pthread_mutex_lock(&committer->lock);
    while (committer->first != NULL || !committer->stopping) {
        commit *group = committer->first;
        commit_counts counts = committer->counts;

        if (group == NULL) {
            pthread_cond_wait(&committer->submitted, &committer->lock);
            continue;
        }
        committer->first = NULL;
        pthread_mutex_unlock(&committer->lock);
        commit_group(committer->store, group, &counts);
        pthread_mutex_lock(&committer->lock);
        committer->counts = counts;
    }
    pthread_mutex_unlock(&committer->lock);
    return NULL;
}

committer *committer_create(store *store, mu_error *error)
{
    committer *committer = malloc(sizeof *committer);

    if (committer == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    *committer =
        (struct committer){.store = store, .lock = PTHREAD_MUTEX_INITIALIZER, .submitted = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&committer->thread, NULL, commit_until_stopped, committer) != 0) {
        free(committer);
        mu_fail(error, MU_RESOURCE_EXHAUSTED, "cannot start the store's thread");
        return NULL;
    }
    pthread_setname_np(committer->thread, "muster-store");
    return committer;
}

void committer_destroy(committer *committer)
{
    if (committer == NULL)
        return;
    pthread_mutex_lock(&committer->lock);
    committer->stopping = true;
    pthread_cond_signal(&committer->submitted);
    pthread_mutex_unlock(&committer->lock);
    pthread_join(committer->thread, NULL);
    free(committer);
}

void committer_submit(committer *committer, commit *commit)
{
    struct commit_request *last = commit;

    for (struct commit_request *each = commit; each != NULL; each = each->next) {
        assert(each->chain != NULL && each->finished != NULL);
        atomic_fetch_add(&each->chain->unfinished, 1);
        last = each;
    }
    pthread_mutex_lock(&committer->lock);
    *(committer->first != NULL ? &committer->last->next : &committer->first) = commit;
    committer->last = last;
    pthread_cond_signal(&committer->submitted);
    pthread_mutex_unlock(&committer->lock);
}

commit_counts committer_counts(committer *committer)
{
    pthread_mutex_lock(&committer->lock);
    commit_counts counts = committer->counts;
    pthread_mutex_unlock(&committer->lock);
    return counts;
}
