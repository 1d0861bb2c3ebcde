#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <xxhash.h>

#include "service/host/hosted_world.h"
#include "sim/core/random.h"
#include "sim/core/sort.h"

void registry_init(world_registry *registry)
{
    pthread_cond_init(&registry->count_fell, NULL);
}

void registry_free(host *host)
{
    world_registry *registry = &host->registry;

    assert(registry->unfreed_count == 0);
    for (uint32_t index = 0; index < registry->shares.count; index++)
        pool_share_release(host->options.pool, registry->shares.items[index]);
    LIST_FREE(&registry->memory, &registry->shares);
    table_free(&registry->memory, &registry->share_of_token);
    LIST_FREE(&registry->memory, &registry->worlds);
    pthread_cond_destroy(&registry->count_fell);
}

uint64_t host_random_bits(void)
{
    uint64_t bits = 0;

    if (getrandom(&bits, sizeof bits, 0) != sizeof bits)
        bits = random_mix((uint64_t)clock_read_ns(CLOCK_REALTIME));
    return bits;
}

/* A share is never freed, and tokens can be issued without end. So two of them may, rarely, have one share. */
#define MOST_SHARES (1U << 18)

/* Under the lock. Callers with no token have one share between them. */
static pool_share *share_of(world_registry *registry, const char *token)
{
    uint64_t hash = token != NULL ? XXH3_64bits(token, strlen(token)) % MOST_SHARES : 0;
    uint32_t index = table_get(&registry->share_of_token, hash);

    if (index != TABLE_ABSENT)
        return registry->shares.items[index];
    index = registry->shares.count;
    pool_share *share = LIST_RESERVE(&registry->memory, &registry->shares, (size_t)index + 1) &&
                                table_reserve(&registry->memory, &registry->share_of_token, (size_t)index + 1)
                            ? pool_share_create()
                            : NULL;
    if (share != NULL) {
        LIST_PUSH(&registry->memory, &registry->shares, share);
        table_put(&registry->memory, &registry->share_of_token, hash, index);
    }
    return share;
}

pool_share *host_token_share(host *self, const char *token)
{
    pthread_mutex_lock(&self->lock);
    pool_share *share = share_of(&self->registry, token);
    pthread_mutex_unlock(&self->lock);
    return share;
}

static const char *id_at(const void *worlds, uint32_t index)
{
    return ((hosted_world *const *)worlds)[index]->record.name;
}

/* Under the lock. `index` gets where the world is, or belongs. */
static hosted_world *search(const world_registry *registry, const char *id, uint32_t *index)
{
    hosted_world *const *all = registry->worlds.items;

    *index = sorted_name_position(all, registry->worlds.count, id_at, id);
    return *index < registry->worlds.count && strcmp(id_at(all, *index), id) == 0 ? all[*index] : NULL;
}

hosted_world *registry_find(host *host, const char *id)
{
    uint32_t index = 0;

    pthread_mutex_lock(&host->lock);
    hosted_world *found = search(&host->registry, id, &index);
    if (found != NULL)
        hosted_retain(found);
    pthread_mutex_unlock(&host->lock);
    return found;
}

bool host_has_world(host *self, const char *id)
{
    uint32_t index = 0;

    pthread_mutex_lock(&self->lock);
    bool has = search(&self->registry, id, &index) != NULL;
    pthread_mutex_unlock(&self->lock);
    return has;
}

void registry_visit(host *host, void (*visit)(hosted_world *hosted, void *context), void *context)
{
    pthread_mutex_lock(&host->lock);
    for (uint32_t index = 0; index < host->registry.worlds.count; index++)
        visit(host->registry.worlds.items[index], context);
    pthread_mutex_unlock(&host->lock);
}

/* Under the lock. The caller posts the world's first item before unlocking, so that nothing comes ahead of it. */
static hosted_world *insert(host *host, const store_world *record, uint32_t index, mu_error *error)
{
    world_registry *registry = &host->registry;
    hosted_world *added = LIST_RESERVE(&registry->memory, &registry->worlds, (size_t)registry->worlds.count + 1)
                              ? hosted_create(host, record)
                              : NULL;

    if (added == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    LIST_INSERT(&registry->memory, &registry->worlds, index, added);
    registry->unfreed_count++;
    return added;
}

bool host_adopt(host *self, const store_world *record, mu_error *error)
{
    hosted_world *added = NULL;
    uint32_t index = 0;

    pthread_mutex_lock(&self->lock);
    if (atomic_load(&self->stopping) || search(&self->registry, record->name, &index) != NULL)
        mu_fail(error, MU_UNAVAILABLE, "world \"%s\" cannot be loaded now", record->name);
    else
        added = insert(self, record, index, error);
    if (added != NULL) {
        self->registry.unready_count++;
        recovery_adopt(added);
    }
    pthread_mutex_unlock(&self->lock);
    return added != NULL;
}

void registry_remove(hosted_world *hosted)
{
    host *host = hosted->host;
    uint32_t index = 0;

    pthread_mutex_lock(&host->lock);
    const hosted_world *found = search(&host->registry, hosted->record.name, &index);
    assert(found == hosted);
    LIST_REMOVE(&host->registry.worlds, index, 1);
    pthread_mutex_unlock(&host->lock);
    hosted_release(hosted);
}

static void count_down(host *host, uint32_t *count)
{
    pthread_mutex_lock(&host->lock);
    assert(*count > 0);
    if (--*count == 0)
        pthread_cond_broadcast(&host->registry.count_fell);
    pthread_mutex_unlock(&host->lock);
}

static void wait_for_zero(host *host, const uint32_t *count)
{
    pthread_mutex_lock(&host->lock);
    while (*count > 0)
        pthread_cond_wait(&host->registry.count_fell, &host->lock);
    pthread_mutex_unlock(&host->lock);
}

void registry_note_ready(host *host)
{
    count_down(host, &host->registry.unready_count);
}

void registry_note_freed(host *host)
{
    count_down(host, &host->registry.unfreed_count);
}

void registry_wait_until_empty(host *host)
{
    wait_for_zero(host, &host->registry.unfreed_count);
}

void host_wait_until_ready(host *self)
{
    wait_for_zero(self, &self->registry.unready_count);
}

bool host_is_ready(host *self)
{
    pthread_mutex_lock(&self->lock);
    bool ready = self->registry.unready_count == 0;
    pthread_mutex_unlock(&self->lock);
    return ready;
}

/* Under the lock. */
static bool add_new_world(host *host, host_call *call, uint32_t index)
{
    uint32_t limit = host->options.limits.max_worlds;
    store_world record = {.uid = host_random_bits(), .fence = 1};

    if (host->registry.worlds.count >= limit)
        return mu_fail(&call->error, MU_RESOURCE_EXHAUSTED,
                       "the server holds its limit of %" PRIu32 " worlds (--max-worlds); delete one first", limit);
    snprintf(record.name, sizeof record.name, "%s", call->state.target);
    hosted_world *added = insert(host, &record, index, &call->error);
    if (added == NULL)
        return false;
    call->state.item.deliver = creation_make_world;
    turns_post(added, &call->state.item);
    return true;
}

bool host_fail_as_dead_token(mu_error *error)
{
    return mu_fail(error, MU_UNAUTHENTICATED, "the token has been deleted, or its world has");
}

bool host_fail_as_unknown(const char *id, mu_error *error)
{
    return mu_refuse(error, MU_NOT_FOUND, NULL, "world", "there is no world \"%.64s\"", id);
}

/* Under the lock. False if the call is over. `found` gets the world to post it to, with a reference, if
 * there is one. */
static bool route(host *host, host_call *call, hosted_world **found)
{
    call_state *state = &call->state;
    uint32_t index = 0;

    if (host->options.shared && (atomic_load(&host->stopping) || !host_has_lease(host)))
        return host_fail_as_elsewhere(&call->error);
    if (atomic_load(&host->stopping))
        return mu_fail(&call->error, MU_UNAVAILABLE, "the server is stopping");
    state->item.sender = share_of(&host->registry, call->token);
    if (state->creation.fork_id != NULL)
        copies_direct_fork(call, search(&host->registry, state->creation.fork_id, &index) != NULL);
    hosted_world *existing = search(&host->registry, state->target, &index);
    if (deletion_repeat(call, existing != NULL))
        return false;
    if (existing == NULL && state->operation->creates)
        return add_new_world(host, call, index);
    if (existing == NULL && host->options.shared && !state->saw_deletion)
        return host_fail_as_elsewhere(&call->error);
    if (existing == NULL && call->issued != NULL)
        return host_fail_as_dead_token(&call->error);
    if (existing == NULL)
        return host_fail_as_unknown(state->target, &call->error);
    if (!call_admit(existing, call))
        return false;
    hosted_retain(existing);
    *found = existing;
    return true;
}

void call_dispatch(host_call *call)
{
    host *host = call->state.host;
    bool deletes = call->state.operation->deletes;
    hosted_world *found = NULL;

    pthread_mutex_lock(&host->lock);
    bool routed = route(host, call, &found);
    pthread_mutex_unlock(&host->lock);
    if (!routed)
        call_complete(call);
    if (found == NULL)
        return;
    call->state.item.deliver = call_deliver;
    turns_post(found, &call->state.item);
    if (deletes)
        turns_hurry(found);
    hosted_release(found);
}
