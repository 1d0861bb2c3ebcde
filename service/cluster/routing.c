/* The way in, and the trip of a call for one world that exists. */
#include "service/cluster/trip.h"

static void end_as_unknown(trip *self, const char *id)
{
    host_fail_as_unknown(id, &self->exchange->call.error);
    trip_end(self);
}

static bool is_full(cluster *self)
{
    const host_statistics now = host_get_statistics(self->host);

    return now.paused_worlds + now.running_worlds + now.failed_worlds >= now.limits.max_worlds;
}

/* 0 to try again later. Whoever forwarded the call has chosen this node, by counts that may be a beat old. A new world
 * with nowhere to go gets the host's own refusal. */
static uint64_t choose_node(trip *self, const lease_standing *standing)
{
    cluster *cluster = self->cluster;
    const uint64_t chosen = api_call_forwarded(self->exchange->caller) ? cluster->node : roster_choose(cluster);

    if (chosen == 0)
        return standing->stored ? 0 : cluster->node;
    return chosen == cluster->node && is_full(cluster) ? 0 : chosen;
}

void routing_follow(trip *self, lease_standing *standing, trip_step *here)
{
    cluster *cluster = self->cluster;
    const uint64_t own = cluster->node;
    uint64_t node = standing->owner != 0 ? standing->owner : choose_node(self, standing);

    if (node == own && standing->owner == 0 && !cluster->leaving) {
        if (!leases_take(&cluster->directory.session, own, standing, &self->exchange->call.error)) {
            trip_end(self);
            return;
        }
        node = standing->owner;
    }
    roster_learn(cluster, standing);
    if (node != 0 && node != own)
        trip_forward(self, node);
    else if (node == 0 || cluster->leaving || (standing->stored && !directory_adopt(cluster, standing)))
        trip_wait(self);
    else
        here(self);
}

void routing_locate(trip *self, const char *id, trip_step *here)
{
    cluster *cluster = self->cluster;
    lease_standing standing = {id};

    if (text_is_id(id) && !leases_find(&cluster->directory.session, &standing, 1, &self->exchange->call.error))
        trip_end(self);
    else if (!standing.stored &&
             (standing.owner == 0 || (standing.owner == cluster->node && !host_has_world(cluster->host, id))))
        end_as_unknown(self, id);
    else
        routing_follow(self, &standing, here);
}

static void look_up(trip *self)
{
    routing_locate(self, self->name, trip_serve);
}

static void attempt(trip *self)
{
    const uint64_t node = api_call_forwarded(self->exchange->caller) ? 0 : roster_recall(self->cluster, self->name);

    if (!trip_check_lease(self))
        return;
    if (cluster_serves(self->cluster, self->name))
        trip_serve(self);
    else if (node != 0)
        trip_forward(self, node);
    else
        trip_consult(self, look_up);
}

static void recall_deletion(trip *self)
{
    if (host_recall_deletion(self->cluster->host, &self->exchange->call))
        trip_end(self);
    else
        attempt(self);
}

/* A deletion's key outlasts its world, and so has no owner to ask. */
static void attempt_keyed_deletion(trip *self)
{
    trip_work(self, recall_deletion);
}

static void route(cluster *self, exchange *call)
{
    const char *id = call->call.world;

    if (!text_is_empty(id) && call->method == METHOD_DELETE_WORLD && !text_is_empty(call->call.request_id))
        trip_begin(self, call, sizeof(trip), attempt_keyed_deletion);
    else if (text_is_empty(id) || cluster_serves(self, id))
        exchange_serve(call);
    else
        trip_begin(self, call, sizeof(trip), attempt);
}

void cluster_dispatch(cluster *self, api_call *caller)
{
    static void (*const BEGINNINGS[METHOD_COUNT])(cluster *, exchange *) = {
        [METHOD_CREATE_WORLD] = founding_begin, [METHOD_IMPORT_SNAPSHOT] = founding_begin,
        [METHOD_FORK_WORLD] = founding_begin,   [METHOD_BATCH_STEP_WORLDS] = batches_begin,
        [METHOD_LIST_WORLDS] = lists_begin,
    };
    exchange *call = exchange_open(self->options.service, caller);

    if (call != NULL)
        (BEGINNINGS[call->method] != NULL ? BEGINNINGS[call->method] : route)(self, call);
}
