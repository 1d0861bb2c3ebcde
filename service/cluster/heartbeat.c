/* Keeps the lease, and tells the host how long it may serve. */
#include <math.h>

#include "service/cluster/state.h"

#define RETRY_NS (200 * MILLISECOND_NS)

static uint32_t measure_load(cluster *self, int64_t now_ns)
{
    const host_statistics now = host_get_statistics(self->host);
    const double thread_ns = (double)(now_ns - self->measured_at_ns) * pool_threads(self->options.service->pool);
    const double ticking = (double)(now.tick_ns - self->measured_tick_ns) / thread_ns;
    const double memory = (double)now.memory_bytes / (double)now.limits.max_memory_bytes;
    const double worlds = (double)(now.paused_worlds + now.running_worlds + now.failed_worlds) / now.limits.max_worlds;

    self->measured_at_ns = now_ns;
    self->measured_tick_ns = now.tick_ns;
    return memory >= 1 ? LOAD_FULL : (uint32_t)(10 * fmin(1, fmax(ticking, fmax(memory, worlds))));
}

/* Whatever was begun under the old membership must be over first. */
static bool join(cluster *self, mu_error *error)
{
    if (cluster_is_pinned(self, NULL))
        return mu_fail(error, MU_UNAVAILABLE, "worlds are still being made");
    host_end_lease(self->host, true);
    self->record.id = host_random_bits() | 1;
    if (!leases_join(&self->heartbeat.session, &self->record, self->options.lease_seconds, error))
        return false;
    self->node = self->record.id;
    return true;
}

static void note_lease(cluster *self)
{
    if (self->had_lease == host_has_lease(self->host))
        return;
    self->had_lease = !self->had_lease;
    if (!self->had_lease) {
        api_log_print(&self->options.log, API_LOG_WARNING, "the lease has lapsed, so this node serves no world");
        self->lapses++;
        self->settled = false;
        self->steady_since_ns = NEVER_NS;
        host_end_lease(self->host, false);
    } else if (self->lapses > 0) {
        api_log_print(&self->options.log, API_LOG_INFO, "this node has a lease again");
        cluster_wake(self, &self->directory);
    }
    self->options.lease_changed(self->options.context);
}

static void note_store(cluster *self)
{
    if (self->store_was_behind == store_is_behind(self->options.store))
        return;
    self->store_was_behind = !self->store_was_behind;
    if (self->store_was_behind)
        api_log_print(&self->options.log, API_LOG_ERROR, POSTGRES_IS_BEHIND ": " POSTGRES_BEHIND_CURE);
    self->options.lease_changed(self->options.context);
}

static void note_failure(cluster *self, const mu_error *error)
{
    if (self->steady_since_ns != NEVER_NS || error->code == MU_NOT_FOUND)
        api_log_print(&self->options.log, API_LOG_WARNING, "cannot renew the lease: %s", error->message);
    self->failed_renewals++;
    self->steady_since_ns = NEVER_NS;
    if (error->code != MU_NOT_FOUND)
        return;
    self->node = 0;
    host_end_lease(self->host, true);
}

/* The lease is counted from before the request, and a tenth short, so that it ends here before it does
 * in the database. */
bool heartbeat_renew(cluster *self, mu_error *error)
{
    const int64_t start_ns = clock_now_ns();

    note_lease(self);
    self->record.load_tenths = measure_load(self, start_ns);
    note_store(self);
    self->record.draining = self->draining || self->store_was_behind;
    const bool renewed = self->node != 0
                             ? leases_renew(&self->heartbeat.session, &self->record, self->options.lease_seconds, error)
                             : join(self, error);
    if (renewed) {
        note_lease(self); /* It may have lapsed meanwhile. */
        host_extend_lease(self->host, start_ns + self->lease_ns / 10 * 9);
        self->renewals++;
        if (self->steady_since_ns == NEVER_NS)
            self->steady_since_ns = start_ns;
    } else {
        note_failure(self, error);
    }
    note_lease(self);
    return renewed;
}

void *heartbeat_run(void *argument)
{
    cluster *self = argument;
    cluster_thread *thread = &self->heartbeat;
    int64_t due_ns = clock_now_ns() + cluster_beat_ns(self);
    mu_error error;

    pthread_mutex_lock(&self->lock);
    while (!thread->stopping) {
        const int64_t now_ns = clock_now_ns();

        if (now_ns < due_ns && !thread->woken) {
            cluster_wait(self, thread, due_ns);
            continue;
        }
        thread->woken = false;
        pthread_mutex_unlock(&self->lock);
        due_ns = now_ns + (heartbeat_renew(self, &error) ? cluster_beat_ns(self) : RETRY_NS);
        pthread_mutex_lock(&self->lock);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}
