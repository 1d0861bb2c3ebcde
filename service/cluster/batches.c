/* The trip of a BatchStepWorlds whose worlds are not all here. It goes in rounds: each sends every node a batch of the
 * steps that are its own and still have no outcome. */
#include "service/cluster/trip.h"
#include "service/handlers/methods.h"

typedef Pb__BatchStepWorldsResponse__Response step_outcome;

typedef struct batch {
    trip trip;
    size_t count;
    Pb__StepWorldRequest **steps;
    step_outcome **outcomes; /* NULL for a step that is pending */
    uint64_t *nodes;         /* where each pending step goes this round, or 0; and 0 for the others */
    lease_standing *unknown; /* room for the worlds to look up */
} batch;

static batch *batch_of(trip *self)
{
    return CONTAINER_OF(self, batch, trip);
}

static arena *arena_of(const batch *self)
{
    return self->trip.exchange->call.arena;
}

static void fail_step(batch *self, size_t index, const mu_error *error)
{
    step_outcome *outcome = PB_NEW(arena_of(self), BatchStepWorldsResponse__Response);
    Pb__Status *status = PB_NEW(arena_of(self), Status);

    if (outcome == NULL || status == NULL)
        return;
    status->code = error->code;
    status->status = (char *)mu_code_name(error->code);
    status->message = arena_text(arena_of(self), error->message);
    outcome->status = status;
    self->outcomes[index] = outcome;
}

static void answer(batch *self)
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
    self->trip.exchange->call.response = (ProtobufCMessage *)response;
    trip_end(&self->trip);
}

static void take_outcomes(batch *self, const leg *from)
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
            roster_forget(self->trip.cluster, self->steps[index]->world);
        else if (response != NULL)
            self->outcomes[index] = given;
        else
            fail_step(self, index, &from->error);
    }
}

static void end_round(trip *base)
{
    batch *self = batch_of(base);
    bool has_pending = false;

    TRIP_EACH_LEG(base, each)
    {
        take_outcomes(self, each);
    }
    for (size_t index = 0; index < self->count; index++)
        has_pending = has_pending || self->outcomes[index] == NULL;
    if (!has_pending || !trip_retry(base))
        answer(self);
}

static void add_leg(batch *self, uint64_t node)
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
    trip_add_leg(&self->trip, node, METHOD_BATCH_STEP_WORLDS, request);
}

static bool has_leg(const trip *self, uint64_t node)
{
    const leg *each = self->latest;

    while (each != self->launched && each->node != node)
        each = each->earlier;
    return each != self->launched;
}

static void launch(batch *self)
{
    for (size_t index = 0; index < self->count && !arena_of(self)->failed; index++) {
        if (self->nodes[index] != 0 && !has_leg(&self->trip, self->nodes[index]))
            add_leg(self, self->nodes[index]);
    }
    trip_launch(&self->trip, end_round);
}

static bool is_unplaced(const batch *self, size_t index)
{
    return self->outcomes[index] == NULL && self->nodes[index] == 0;
}

/* A stored world with no owner stays pending, until a survey takes it up. */
static void look_up(trip *base)
{
    batch *self = batch_of(base);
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

static uint64_t guess_node(batch *self, size_t index)
{
    cluster *cluster = self->trip.cluster;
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

static void begin_round(trip *base)
{
    batch *self = batch_of(base);
    bool needs_lookup = false;

    for (size_t index = 0; index < self->count; index++) {
        self->nodes[index] = guess_node(self, index);
        needs_lookup = needs_lookup || is_unplaced(self, index);
    }
    if (needs_lookup && !arena_of(self)->failed)
        trip_consult(base, look_up);
    else
        launch(self);
}

static void set_out(trip *base)
{
    batch *self = batch_of(base);
    const Pb__BatchStepWorldsRequest *request = base->exchange->request;

    self->count = request->n_requests;
    self->steps = request->requests;
    self->outcomes = ARENA_NEW(arena_of(self), step_outcome *, self->count);
    self->nodes = ARENA_NEW(arena_of(self), uint64_t, self->count);
    self->unknown = ARENA_NEW(arena_of(self), lease_standing, self->count);
    base->attempt = begin_round;
    if (arena_of(self)->failed)
        trip_end(base);
    else if (trip_check_lease(base))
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
        trip_begin(cluster, call, sizeof(batch), set_out);
}
