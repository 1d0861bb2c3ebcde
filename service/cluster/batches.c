/* Routes a BatchStepWorlds whose worlds are not all here. It goes in rounds: each sends every node a batch of the
 * steps that are its own and still have no outcome. */
#include "service/cluster/routed_call.h"
#include "service/handlers/methods.h"

typedef Pb__BatchStepWorldsResponse__Response step_outcome;

typedef struct routed_batch {
    routed_call routed;
    size_t count;
    Pb__StepWorldRequest **steps;
    step_outcome **outcomes; /* NULL for a step that is pending */
    uint64_t *nodes;         /* where each pending step goes this round, or 0; and 0 for the others */
    lease_standing *unknown; /* room for the worlds to look up */
} routed_batch;

static routed_batch *batch_of(routed_call *self)
{
    return CONTAINER_OF(self, routed_batch, routed);
}

static arena *arena_of(const routed_batch *self)
{
    return self->routed.exchange->call.arena;
}

static void fail_step(routed_batch *self, size_t index, const mu_error *error)
{
    step_outcome *outcome = PB_NEW(arena_of(self), BatchStepWorldsResponse__Response);
    Pb__Status *status = host_describe_error(error, arena_of(self));

    if (outcome == NULL || status == NULL)
        return;
    outcome->status = status;
    self->outcomes[index] = outcome;
}

static void answer(routed_batch *self)
{
    Pb__BatchStepWorldsResponse *response = PB_NEW(arena_of(self), BatchStepWorldsResponse);
    mu_error pending;

    host_fail_as_elsewhere(&pending);
    for (size_t index = 0; index < self->count; index++) {
        if (self->outcomes[index] == NULL)
            fail_step(self, index, &pending);
    }
    if (response != NULL) {
        response->responses = self->outcomes;
        response->n_responses = self->count;
    }
    self->routed.exchange->call.response = (ProtobufCMessage *)response;
    routed_end(&self->routed);
}

static void take_outcomes(routed_batch *self, const peer_call *from)
{
    const Pb__BatchStepWorldsResponse *response = from->error.code == MU_OK ? from->answer : NULL;
    size_t taken = 0;

    for (size_t index = 0; index < self->count; index++) {
        if (self->nodes[index] != from->node)
            continue;
        step_outcome *given = response != NULL && taken < response->n_responses ? response->responses[taken++] : NULL;
        const Pb__Status *status = PB_OR_DEFAULT(given != NULL ? given->status : NULL, Status);
        const bool has_key = !text_is_empty(self->steps[index]->request_id);

        if (from->untouched || host_says_elsewhere((mu_code)status->code, status->message) ||
            (has_key && from->error.code == MU_UNAVAILABLE))
            roster_forget(self->routed.cluster, self->steps[index]->world);
        else if (response != NULL)
            self->outcomes[index] = given;
        else
            fail_step(self, index, &from->error);
    }
}

static void end_round(routed_call *base)
{
    routed_batch *self = batch_of(base);
    bool has_pending = false;

    EACH_PEER_CALL(base, each)
    {
        take_outcomes(self, each);
    }
    for (size_t index = 0; index < self->count; index++)
        has_pending = has_pending || self->outcomes[index] == NULL;
    if (!has_pending || !routed_retry(base))
        answer(self);
}

static void add_peer_call(routed_batch *self, uint64_t node)
{
    Pb__BatchStepWorldsRequest *request = PB_NEW(arena_of(self), BatchStepWorldsRequest);
    size_t count = 0;

    for (size_t index = 0; index < self->count; index++)
        count += self->nodes[index] == node;
    if (request == NULL || (request->requests = ARENA_NEW(arena_of(self), Pb__StepWorldRequest *, count)) == NULL)
        return;
    for (size_t index = 0; index < self->count; index++) {
        if (self->nodes[index] == node)
            request->requests[request->n_requests++] = self->steps[index];
    }
    routed_add_peer_call(&self->routed, node, METHOD_BATCH_STEP_WORLDS, request);
}

static bool has_peer_call(const routed_call *self, uint64_t node)
{
    const peer_call *each = self->latest;

    while (each != self->launched && each->node != node)
        each = each->earlier;
    return each != self->launched;
}

static void launch(routed_batch *self)
{
    for (size_t index = 0; index < self->count && !arena_of(self)->failed; index++) {
        if (self->nodes[index] != 0 && !has_peer_call(&self->routed, self->nodes[index]))
            add_peer_call(self, self->nodes[index]);
    }
    routed_launch(&self->routed, end_round);
}

static bool is_unplaced(const routed_batch *self, size_t index)
{
    return self->outcomes[index] == NULL && self->nodes[index] == 0;
}

/* A stored world with no owner stays pending, until a survey takes it up. */
static void look_up(routed_call *base)
{
    routed_batch *self = batch_of(base);
    size_t count = 0;
    mu_error error;

    for (size_t index = 0; index < self->count; index++) {
        if (is_unplaced(self, index))
            self->unknown[count++] = (lease_standing){self->steps[index]->world};
    }
    const bool found = leases_find(&base->cluster->directory.session, self->unknown, count, &error);
    const lease_standing *standing = self->unknown;
    for (size_t index = 0; index < self->count; index++) {
        if (!is_unplaced(self, index))
            continue;
        if (found && standing->owner == 0 && !standing->stored)
            host_fail_as_unknown(standing->name, &error);
        if (!found || (standing->owner == 0 && !standing->stored))
            fail_step(self, index, &error);
        else
            roster_learn(base->cluster, standing);
        self->nodes[index] = (standing++)->owner;
    }
    launch(self);
}

static uint64_t guess_node(routed_batch *self, size_t index)
{
    cluster *cluster = self->routed.cluster;
    const char *id = self->steps[index]->world;
    mu_error error;

    if (self->outcomes[index] != NULL)
        return 0;
    if (text_is_id(id))
        return cluster_serves(cluster, id) ? cluster->node : roster_recall(cluster, id);
    if (check_step(self->steps[index], &error))
        host_fail_as_unknown(id, &error);
    fail_step(self, index, &error);
    return 0;
}

static void begin_round(routed_call *base)
{
    routed_batch *self = batch_of(base);
    bool needs_lookup = false;

    for (size_t index = 0; index < self->count; index++) {
        self->nodes[index] = guess_node(self, index);
        needs_lookup = needs_lookup || is_unplaced(self, index);
    }
    if (needs_lookup && !arena_of(self)->failed)
        routed_on_directory(base, look_up);
    else
        launch(self);
}

static void begin_batch(routed_call *base)
{
    routed_batch *self = batch_of(base);
    const Pb__BatchStepWorldsRequest *request = base->exchange->request;

    self->count = request->n_requests;
    self->steps = request->requests;
    self->outcomes = ARENA_NEW(arena_of(self), step_outcome *, self->count);
    self->nodes = ARENA_NEW(arena_of(self), uint64_t, self->count);
    self->unknown = ARENA_NEW(arena_of(self), lease_standing, self->count);
    base->attempt = begin_round;
    if (arena_of(self)->failed)
        routed_end(base);
    else if (routed_check_lease(base))
        begin_round(base);
}

/* In a batch that was forwarded, the host says which steps are not its own. */
void batches_begin(cluster *cluster, exchange *call)
{
    const Pb__BatchStepWorldsRequest *request = call->request;
    size_t here = 0;
    mu_error ignored;

    while (here < request->n_requests && cluster_serves(cluster, request->requests[here]->world))
        here++;
    if (here == request->n_requests || api_call_forwarded(call->caller) || !check_batch(call->request, &ignored))
        exchange_serve(call);
    else
        routed_begin(cluster, call, sizeof(routed_batch), begin_batch);
}
