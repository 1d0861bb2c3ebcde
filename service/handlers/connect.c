/* Connect: one connection's frames, events and calls. Each is an inner call of the method that does the same alone, so
 * nothing here decides what a token may see or do.
 *
 * Listeners only note what has happened, under the lock, and wake the connection's task. The task alone starts and
 * cancels the streams, encodes frames, and finishes the call. It runs on the token's share of the pool. */
#include <pthread.h>
#include <string.h>

#include "api/clock.h"
#include "api/inner.h"
#include "muster/v1/connect.pb-c.h"
#include "proto/support/text.h"
#include "service/compact/encoder.h"
#include "service/handlers/methods.h"
#include "service/streams/pacing.h"
#include "sim/core/list.h"
#include "sim/view/frames.h"

enum {
    MAX_CALLS = 256,    /* in progress */
    MAX_BACKLOG = 1024, /* beyond this the client is making calls and not reading their results */
    EVENTS_BACKLOG = 4, /* beyond this events are left in the world's log */
    QUICK_AGENTS = 20000,
};

/* One of the two inner streams. */
typedef struct inner_stream {
    api_call *call;
    bool has_delivered;
    arena memory;
    const ProtobufCMessage *next_request; /* in `memory`; it is to take the present one's place */
} inner_stream;

typedef struct held_frame {
    api_payload *payload;
    const Pb__Frame *frame;
    float precision;
} held_frame;

typedef struct player_connection {
    exchange *request;
    pool_task task;
    atomic_uint calls;

    /* The task's own. */
    bool started;
    compact_encoder encoder;

    pthread_mutex_t lock;
    bool posted; /* it stays so once the call is finished */
    bool woken;
    mu_error outcome; /* once it is to end */
    inner_stream frames, events;
    float precision; /* of the present frame stream */
    held_frame newest;
    frame_pacing pacing;
} player_connection;

/* With the lock held. */
static void wake(player_connection *self)
{
    const bool heavy = self->newest.frame != NULL && self->newest.frame->agents->n_id > QUICK_AGENTS;

    self->woken = true;
    if (!self->posted)
        pool_post(self->request->service->pool, &self->task, heavy ? POOL_HEAVY : POOL_QUICK);
    self->posted = true;
}

/* With the lock held. */
static void end_locked(player_connection *self, const mu_error *reason)
{
    if (self->outcome.code == MU_OK)
        self->outcome = *reason;
    wake(self);
}

static void end(player_connection *self, const mu_error *reason)
{
    pthread_mutex_lock(&self->lock);
    end_locked(self, reason);
    pthread_mutex_unlock(&self->lock);
}

/* Takes over the payload, which may be NULL. `complete` is false if memory ran out in filling it. */
static void send_payload(player_connection *self, api_payload *payload, bool complete)
{
    mu_error error;

    if (complete) {
        streams_count_payload(self->request->service->streams, payload);
        api_stream_send(self->request->caller, payload);
    } else {
        error_out_of_memory(&error);
        end(self, &error);
    }
    api_payload_release(payload);
}

/* An empty response, which is already in the payload. NULL without memory. */
static Pb__ConnectResponse *add_response(api_payload *payload, Pb__ConnectResponse__ContentCase content)
{
    Pb__ConnectResponse *response = payload != NULL ? PB_NEW(api_payload_arena(payload), ConnectResponse) : NULL;

    if (response == NULL || !api_payload_add(payload, &response->base, 0))
        return NULL;
    response->content_case = content;
    return response;
}

/* ---- Calls ---- */

/* A field of ConnectCall. The method's request and ConnectResult each have a field of the same name. */
typedef struct call_kind {
    const char *field;
    int method;
} call_kind;

static const call_kind CALL_KINDS[] = {
    {"order", METHOD_ORDER_AGENTS},   {"inputs", METHOD_SUBMIT_INPUTS}, {"spawn", METHOD_SPAWN_AGENTS},
    {"update", METHOD_UPDATE_AGENTS}, {"squad", METHOD_PUT_SQUAD},      {"session", METHOD_START_SESSION},
};

typedef struct pending_call {
    player_connection *connection;
    uint32_t id;
    const call_kind *kind; /* NULL if it has no change */
} pending_call;

static void send_result(const pending_call *pending, const mu_error *outcome, const ProtobufCMessage *answer)
{
    api_payload *payload = api_payload_create();
    Pb__ConnectResponse *response = add_response(payload, PB__CONNECT_RESPONSE__CONTENT_RESULT);
    Pb__ConnectResult result = *PB_DEFAULT(ConnectResult);
    Pb__Status status = *PB_DEFAULT(Status);

    result.id = pending->id;
    if (outcome->code != MU_OK) {
        status.code = outcome->code;
        status.status = (char *)mu_code_name(outcome->code);
        status.message = (char *)outcome->message;
        result.error = &status;
        result.error_field = (char *)outcome->field;
    } else if (answer != NULL) {
        *(const void **)request_member(&result, pending->kind->field) = answer;
    }
    if (response != NULL)
        response->result = PB_CLONE(api_payload_arena(payload), ConnectResult, &result);
    send_payload(pending->connection, payload, response != NULL && response->result != NULL);
}

static void on_call_ended(void *context, api_call *inner, const mu_error *outcome, const ProtobufCMessage *answer)
{
    const pending_call *pending = context;

    (void)inner;
    pending->connection->calls--;
    send_result(pending, outcome, answer);
}

static const ProtobufCFieldDescriptor *field_for(const ProtobufCMessage *message, const call_kind *kind)
{
    return protobuf_c_message_descriptor_get_field_by_name(message->descriptor, kind->field);
}

static bool find_kind(const Pb__ConnectCall *wanted, const call_kind **found, mu_error *error)
{
    for (const call_kind *kind = CALL_KINDS; kind < CALL_KINDS + COUNT_OF(CALL_KINDS); kind++) {
        if (!field_is_set(&wanted->base, field_for(&wanted->base, kind)))
            continue;
        if (*found != NULL)
            return mu_invalid(error, PATH_FIELD(NULL, "call"), kind->field, "cannot go with `%s`; send two calls",
                              (*found)->field);
        *found = kind;
    }
    return true;
}

/* It points into `wanted`. NULL without memory. */
static ProtobufCMessage *request_for(const pending_call *pending, const Pb__ConnectCall *wanted, arena *memory)
{
    ProtobufCMessage *request = message_new(memory, schema_methods[pending->kind->method].request);

    if (request == NULL)
        return NULL;
    const ProtobufCFieldDescriptor *from = field_for(&wanted->base, pending->kind);
    const ProtobufCFieldDescriptor *to = field_for(request, pending->kind);
    *(const char **)request_member(request, "world") = pending->connection->request->call.world;
    *(char **)request_member(request, "request_id") = wanted->request_id;
    *(void **)field_member(request, to) = *(void **)field_member(&wanted->base, from);
    if (field_is_repeated(to))
        *field_length(request, to) = *field_length(&wanted->base, from);
    return request;
}

static bool start_call(const pending_call *pending, const Pb__ConnectCall *wanted, arena *scratch, mu_error *error)
{
    static const api_inner_listener LISTENER = {.ended = on_call_ended};
    player_connection *self = pending->connection;
    const ProtobufCMessage *request = request_for(pending, wanted, scratch);

    if (request == NULL)
        return error_out_of_memory(error);
    if (self->calls >= MAX_CALLS)
        return mu_fail(error, MU_RESOURCE_EXHAUSTED, "this connection has its limit of %d calls in progress",
                       MAX_CALLS);
    api_call *inner = api_inner_create(self->request->caller, &schema_methods[pending->kind->method], request, error);
    if (inner == NULL)
        return false;
    pending_call *kept = arena_copy(api_call_arena(inner), pending, sizeof *pending);
    if (kept != NULL) {
        self->calls++;
        api_inner_start(inner, &LISTENER, kept);
    }
    api_inner_release(inner);
    return kept != NULL || error_out_of_memory(error);
}

static void take_call(player_connection *self, const Pb__ConnectCall *wanted)
{
    pending_call pending = {self, wanted->id};
    mu_error outcome = {MU_OK};
    arena scratch = {0};

    if (api_stream_backlog(self->request->caller) > MAX_BACKLOG) {
        mu_fail(&outcome, MU_RESOURCE_EXHAUSTED, "over %d results are waiting to be read", MAX_BACKLOG);
        end(self, &outcome);
        return;
    }
    const bool has_change = find_kind(wanted, &pending.kind, &outcome) && pending.kind != NULL;
    if (!has_change || !start_call(&pending, wanted, &scratch, &outcome))
        send_result(&pending, &outcome, NULL);
    arena_clear(&scratch);
}

/* ---- The inner streams ---- */

static bool on_frame(void *context, api_call *inner, api_payload *payload, const ProtobufCMessage *frame)
{
    player_connection *self = context;
    api_payload *skipped = NULL;

    pthread_mutex_lock(&self->lock);
    if (inner == self->frames.call) {
        skipped = self->newest.payload;
        self->newest = (held_frame){api_payload_retain(payload), (const void *)frame, self->precision};
        self->frames.has_delivered = true;
        wake(self);
    }
    pthread_mutex_unlock(&self->lock);
    api_payload_release(skipped);
    return true;
}

static void release_payload(void *payload)
{
    api_payload_release(payload);
}

static bool on_events(void *context, api_call *inner, api_payload *source, const ProtobufCMessage *batch)
{
    player_connection *self = context;

    pthread_mutex_lock(&self->lock);
    const bool is_wanted = inner == self->events.call;
    pthread_mutex_unlock(&self->lock);
    if (!is_wanted)
        return true;
    api_payload *payload = api_payload_create();
    Pb__ConnectResponse *response = add_response(payload, PB__CONNECT_RESPONSE__CONTENT_EVENTS);
    if (response != NULL) {
        response->events = (Pb__EventBatch *)(void *)batch;
        api_payload_on_release(payload, release_payload, api_payload_retain(source));
    }
    send_payload(self, payload, response != NULL);
    return api_stream_backlog(self->request->caller) < EVENTS_BACKLOG;
}

static void on_stream_ended(void *context, api_call *inner, const mu_error *outcome, const ProtobufCMessage *answer)
{
    static const mu_error ENDED = {.code = MU_UNAVAILABLE, .message = "the world's stream has ended; connect again"};
    player_connection *self = context;
    mu_error reason = outcome->code != MU_OK ? *outcome : ENDED;

    (void)answer;
    pthread_mutex_lock(&self->lock);
    if (inner == self->events.call && reason.field[0] != '\0')
        error_move_under(&reason, PATH_FIELD(NULL, "events"));
    if (inner == self->frames.call || inner == self->events.call)
        end_locked(self, &reason);
    pthread_mutex_unlock(&self->lock);
}

static void drop_stream(api_call *inner)
{
    if (inner == NULL)
        return;
    api_inner_cancel(inner);
    api_inner_release(inner);
}

/* Entered and left with the lock held, as are the task's other steps. */
static void restart_stream(player_connection *self, inner_stream *stream)
{
    static const api_inner_listener FRAMES = {on_frame, on_stream_ended};
    static const api_inner_listener EVENTS = {on_events, on_stream_ended};
    const bool is_frames = stream == &self->frames;
    const schema_method *method = &schema_methods[is_frames ? METHOD_WATCH_FRAMES : METHOD_WATCH_EVENTS];
    api_call *old = stream->call;
    mu_error error;
    api_call *inner = api_inner_create(self->request->caller, method, stream->next_request, &error);

    if (is_frames)
        self->precision = ((const Pb__FrameRequest *)(const void *)stream->next_request)->view->precision;
    arena_clear(&stream->memory);
    *stream = (inner_stream){inner};
    if (inner == NULL)
        end_locked(self, &error);
    pthread_mutex_unlock(&self->lock);
    if (inner != NULL && old != NULL)
        api_inner_mark_continuing(inner);
    if (inner != NULL)
        api_inner_start(inner, is_frames ? &FRAMES : &EVENTS, self);
    drop_stream(old);
    pthread_mutex_lock(&self->lock);
}

/* ---- Frames ---- */

static bool add_frame(const player_connection *self, api_payload *payload, const Pb__Frame *frame)
{
    const size_t part_bytes = api_stream_limits_message_size(self->request->caller) ? FRAME_PART_BYTES : SIZE_MAX;
    size_t count = 0;
    Pb__Frame **parts = compact_split(frame, part_bytes, api_payload_arena(payload), &count);

    for (size_t i = 0; parts != NULL && i < count; i++) {
        Pb__ConnectResponse *response = add_response(payload, PB__CONNECT_RESPONSE__CONTENT_FRAME);

        if (response == NULL)
            return false;
        response->frame = parts[i];
    }
    return parts != NULL;
}

static void send_newest(player_connection *self)
{
    const held_frame plain = self->newest;

    self->newest = (held_frame){0};
    pthread_mutex_unlock(&self->lock);
    api_payload *payload = api_payload_create();
    const Pb__Frame *frame = payload == NULL
                                 ? NULL
                                 : streams_encode_compact(self->request->service->streams, &self->encoder, plain.frame,
                                                          plain.precision, COMPACT_CHAINED, api_payload_arena(payload));
    send_payload(self, payload, frame != NULL && add_frame(self, payload, frame));
    api_payload_release(plain.payload);
    pthread_mutex_lock(&self->lock);
}

/* ---- What the client says ---- */

static bool want_stream(inner_stream *stream, const void *request, mu_error *error)
{
    arena_clear(&stream->memory);
    stream->next_request = message_clone(&stream->memory, request);
    return stream->next_request != NULL || error_out_of_memory(error);
}

static bool want_view(player_connection *self, const Pb__View *wanted, mu_error *error)
{
    Pb__FrameRequest request = *PB_DEFAULT(FrameRequest);
    Pb__View view = *wanted;

    if (!frames_check_view(wanted, PATH_FIELD(NULL, "view"), error))
        return false;
    if (view.encoding == PB__VIEW__ENCODING__PLAIN)
        return mu_invalid(error, NULL, "view.encoding",
                          "is always COMPACT on a connection; WatchFrames has plain frames");
    /* The inner stream's frames are plain, and shared with all who have the same view. */
    view.encoding = PB__VIEW__ENCODING__ENCODING_UNSPECIFIED;
    request.world = (char *)self->request->call.world;
    request.view = &view;
    return want_stream(&self->frames, &request, error);
}

static bool want_events(player_connection *self, const Pb__WatchEventsRequest *wanted, mu_error *error)
{
    Pb__WatchEventsRequest request = *wanted;

    request.world = (char *)self->request->call.world;
    return want_stream(&self->events, &request, error);
}

static bool check_world(const player_connection *self, const char *world, const char *field, mu_error *error)
{
    if (text_is_empty(world) || strcmp(world, self->request->call.world) == 0)
        return true;
    return mu_invalid(error, NULL, field, "a connection is to one world; leave the field out");
}

/* With the lock held. */
static bool note_request(player_connection *self, const Pb__ConnectRequest *request, mu_error *error)
{
    if (!check_world(self, request->world, "world", error))
        return false;
    if (!pacing_acknowledge(&self->pacing, request->acknowledge, clock_now_ns()))
        return mu_invalid(error, NULL, "acknowledge", "frame %u has not been sent", request->acknowledge);
    if (request->view != NULL && !want_view(self, request->view, error))
        return false;
    if (request->events == NULL)
        return true;
    return check_world(self, request->events->world, "events.world", error) &&
           want_events(self, request->events, error);
}

static void on_request(void *context, api_call *caller, const ProtobufCMessage *message)
{
    player_connection *self = context;
    const Pb__ConnectRequest *request = (const void *)message;
    mu_error error;

    (void)caller;
    pthread_mutex_lock(&self->lock);
    if (self->outcome.code == MU_OK && !note_request(self, request, &error))
        end_locked(self, &error);
    const bool goes_on = self->outcome.code == MU_OK;
    if (self->newest.payload != NULL || request->view != NULL || request->events != NULL)
        wake(self);
    pthread_mutex_unlock(&self->lock);
    if (goes_on && request->call != NULL)
        take_call(self, request->call);
}

static void on_left(void *context, api_call *caller)
{
    static const mu_error LEFT = {.code = MU_CANCELLED, .message = "the caller has left"};

    (void)caller;
    end(context, &LEFT);
}

static void on_drained(void *context, api_call *caller)
{
    player_connection *self = context;

    (void)caller;
    pthread_mutex_lock(&self->lock);
    if (self->events.call != NULL)
        api_inner_resume(self->events.call);
    pthread_mutex_unlock(&self->lock);
}

static void on_released(void *context)
{
    pthread_mutex_destroy(&((player_connection *)context)->lock);
}

/* ---- The task ---- */

static void start(player_connection *self)
{
    static const api_call_listener LISTENER = {on_left, on_drained, on_request, on_released};
    Pb__ConnectRequest first = *(const Pb__ConnectRequest *)self->request->request;

    self->started = true;
    first.view = (Pb__View *)PB_OR_DEFAULT(first.view, View);
    on_request(self, self->request->caller, &first.base);
    api_call_listen(self->request->caller, &LISTENER, self);
}

/* Entered with the lock held. The connection may be gone when it returns. */
static void finish(player_connection *self)
{
    inner_stream streams[] = {self->frames, self->events};
    api_payload *unsent = self->newest.payload;

    self->frames = self->events = (inner_stream){0};
    self->newest = (held_frame){0};
    pthread_mutex_unlock(&self->lock);
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        drop_stream(streams[i].call);
        arena_clear(&streams[i].memory);
    }
    api_payload_release(unsent);
    streams_clear_encoder(self->request->service->streams, &self->encoder);
    api_call_fail(self->request->caller, &self->outcome);
}

static void run(pool_task *task)
{
    player_connection *self = CONTAINER_OF(task, player_connection, task);

    if (!self->started)
        start(self);
    pthread_mutex_lock(&self->lock);
    if (self->outcome.code != MU_OK) {
        finish(self);
        return;
    }
    self->woken = false;
    /* A view lasts for at least one frame, so that a camera which never stops still gets them. */
    if (self->frames.next_request != NULL && (self->frames.call == NULL || self->frames.has_delivered))
        restart_stream(self, &self->frames);
    if (self->events.next_request != NULL)
        restart_stream(self, &self->events);
    if (self->newest.payload != NULL && pacing_try_send(&self->pacing, clock_now_ns()))
        send_newest(self);
    self->posted = false;
    if (self->woken)
        wake(self);
    pthread_mutex_unlock(&self->lock);
}

/* The inner calls check the rest, and a call that is wrong gets a result like any other. */
bool check_connect(void *request, mu_error *error)
{
    return frames_check_view(((const Pb__ConnectRequest *)request)->view, PATH_FIELD(NULL, "view"), error);
}

void handle_connect(exchange *request)
{
    player_connection *self = ARENA_NEW(request->call.arena, player_connection, 1);

    if (self == NULL) {
        error_out_of_memory(&request->call.error);
        exchange_reply(&request->call);
        return;
    }
    self->request = request;
    self->task = (pool_task){run, host_token_share(request->service->host, request->call.token)};
    self->posted = true;
    pthread_mutex_init(&self->lock, NULL);
    pool_post(request->service->pool, &self->task, POOL_QUICK);
}
