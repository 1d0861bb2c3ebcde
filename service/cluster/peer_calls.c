/* A routed call's calls to nodes, made with the caller's own token. */
#include "service/cluster/routed_call.h"

/* Messages on their way to a caller. Beyond this the owner is left to hold the rest, as for a slow reader
 * of its own. */
#define STREAM_WINDOW 4

static void on_left(void *context, api_call *caller)
{
    (void)caller;
    for (peer_call *each = ((routed_call *)context)->latest; each != NULL; each = each->earlier)
        api_link_cancel(each->link);
}

static void on_drained(void *context, api_call *caller)
{
    const peer_call *latest = ((routed_call *)context)->latest;

    (void)caller;
    api_link_resume(latest->link);
}

static void on_later_request(void *context, api_call *caller, const ProtobufCMessage *request)
{
    const peer_call *latest = ((routed_call *)context)->latest;

    (void)caller;
    api_link_send(latest->link, request);
}

/* The parts of a frame go together or not at all, and replace any frame that the caller has not begun to read. */
static bool pass_frame(peer_call *self, const Pb__Frame *part, arena *memory)
{
    if (self->frame == NULL && (self->frame = api_payload_create()) == NULL)
        return false;
    arena_absorb(api_payload_arena(self->frame), memory);
    if (!api_payload_add(self->frame, &part->base, 0))
        return false;
    if (++self->frame_parts < part->part_count)
        return true;
    streams_count_payload(self->routed->exchange->service->streams, self->frame);
    if (part->compact != NULL && part->compact->base == 0)
        api_payload_mark_key(self->frame);
    api_stream_replace(self->routed->exchange->caller, self->frame);
    api_payload_release(self->frame);
    self->frame = NULL;
    self->frame_parts = 0;
    return true;
}

static bool pass_message(const peer_call *self, const void *answer, arena *memory)
{
    streams *account = self->routed->exchange->service->streams;
    api_payload *payload = api_payload_create();

    if (payload == NULL)
        return false;
    arena_absorb(api_payload_arena(payload), memory);
    const bool added = self->method == METHOD_WATCH_EVENTS ? streams_add_events(account, payload, answer)
                                                           : api_payload_add(payload, answer, 0);
    if (self->method == METHOD_CONNECT)
        streams_count_payload(account, payload);
    if (added)
        api_stream_send(self->routed->exchange->caller, payload);
    api_payload_release(payload);
    return added;
}

static bool on_answer(void *context, ProtobufCMessage *answer, arena *memory)
{
    peer_call *self = context;
    const bool is_frame = self->method == METHOD_WATCH_FRAMES;

    if (!schema_methods[self->method].server_streams) {
        self->answer = answer;
        arena_absorb(&self->memory, memory);
        return true;
    }
    self->has_streamed = true;
    if (!(is_frame ? pass_frame(self, (const void *)answer, memory) : pass_message(self, answer, memory)))
        api_link_cancel(self->link);
    return is_frame || api_stream_backlog(self->routed->exchange->caller) < STREAM_WINDOW;
}

static void finish_peer_call(routed_call *self)
{
    if (atomic_fetch_sub(&self->unfinished_peer_calls, 1) != 1)
        return;
    EACH_PEER_CALL(self, each)
    {
        arena_absorb(self->exchange->call.arena, &each->memory);
    }
    self->next(self);
}

/* gRPC has several words for a connection that broke, and a caller should have to know only one. */
static void on_ended(void *context, const mu_error *outcome, bool delivered)
{
    peer_call *self = context;
    cluster *cluster = self->routed->cluster;

    self->error = *outcome;
    self->untouched = !delivered || host_says_elsewhere(outcome->code, outcome->message);
    if (!delivered || outcome->code == MU_UNKNOWN ||
        (outcome->code == MU_CANCELLED && !api_call_left(self->routed->exchange->caller)))
        mu_fail(&self->error, MU_UNAVAILABLE, "another node of the cluster did not answer: %s", outcome->message);
    if (outcome->code == MU_OK && self->answer == NULL && !schema_methods[self->method].server_streams)
        mu_fail(&self->error, MU_UNAVAILABLE, "another node's answer could not be read");
    api_payload_release(self->frame);
    cluster->failed_forwards += self->error.code == MU_UNAVAILABLE;
    cluster->forwarding--;
    finish_peer_call(self->routed);
}

peer_call *routed_add_peer_call(routed_call *self, uint64_t node, int method, const void *request)
{
    arena *memory = self->exchange->call.arena;
    peer_call *added = ARENA_NEW(memory, peer_call, 1);
    api_link *link = api_link_create(self->cluster->relay, memory);

    if (added == NULL || link == NULL)
        return NULL;
    *added = (peer_call){self->latest, self, link, node, method, request};
    self->latest = added;
    return added;
}

static void start_peer_call(peer_call *self)
{
    static const api_link_listener LISTENER = {on_answer, on_ended};
    cluster *cluster = self->routed->cluster;
    const api_call *caller = self->routed->exchange->caller;
    char address[API_URL_SIZE];

    cluster->forwarded++;
    cluster->forwarding++;
    if (api_call_left(caller) || !roster_address(cluster, self->node, address)) {
        on_ended(self, &(mu_error){MU_UNAVAILABLE, .message = "it has left"}, false);
        return;
    }
    api_link_start(self->link, &(api_link_options){.peer = self->node,
                                                   .address = address,
                                                   .method = &schema_methods[self->method],
                                                   .token = api_call_rights(caller)->token,
                                                   .request = self->request,
                                                   .whole_messages = !api_stream_limits_message_size(caller),
                                                   .listener = &LISTENER,
                                                   .context = self});
}

void routed_launch(routed_call *self, routed_step *then)
{
    static const api_call_listener LISTENER = {on_left, on_drained, on_later_request};

    self->spent = self->launched;
    self->launched = self->latest;
    self->next = then;
    self->unfinished_peer_calls = 1; /* So that the routed call outlasts this loop. */
    if (!self->listening && self->latest != NULL) {
        self->listening = true;
        api_call_listen(self->exchange->caller, &LISTENER, self);
    }
    EACH_PEER_CALL(self, each)
    {
        self->unfinished_peer_calls++;
        start_peer_call(each);
    }
    finish_peer_call(self);
}
